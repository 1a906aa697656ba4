"""What it means for a statement to fail in a world."""

from __future__ import annotations

from contextlib import suppress
from math import inf, isfinite
from typing import Any, NamedTuple

from sympy import Basic

from lossproof.language import ArgMax, Optimum, Statement
from lossproof.refuter.evaluator import RELATIONS, Program, compiled_sides
from lossproof.refuter.limits import BITS, GAVE_UP, Abstain, Undefined, meter
from lossproof.refuter.matrices.arithmetic import entries
from lossproof.refuter.numbers.reals import Real, rough, without_integrals
from lossproof.refuter.numbers.signs import sign, sign_within
from lossproof.refuter.worlds.conditions import point_in, with_second_values
from lossproof.refuter.worlds.world import Cell, World, merge_variables


class Evaluation(NamedTuple):
    failure: str | None  # "undefined", "values" or "ranking"; None unless certain
    sides: list[list[Any]]  # each side at each parameter value: a number, Undefined or None
    reads: dict[Cell, Any]
    margin: float = inf  # how comfortably an inequality holds
    order: int | None = None  # how both objectives rank the parameter values
    orders: tuple[int, ...] = ()  # how each does, if they differ: 1 if it prefers the first
    bits: int = BITS

    @property
    def is_defined(self) -> bool:
        values = (value for side in self.sides for value in side)
        return not any(value is None or isinstance(value, Undefined) for value in values)


class Question:
    def __init__(self, statement: Statement) -> None:
        self.statement = statement
        sides = statement.lhs, statement.rhs
        self.parameters: tuple[Basic, ...] = ()
        self.senses = [1 if isinstance(side, ArgMax) else -1 for side in sides]
        if any(isinstance(side, Optimum) for side in sides):
            if not all(isinstance(side, Optimum) for side in sides) or statement.relation != "==":
                raise Abstain("an optimum can only equal another")
            if set(sides[0].over) != set(sides[1].over):
                raise Abstain("optima over different parameters")
            self.parameters = sides[0].over
            sides = sides[0].objective, sides[1].objective
        self.programs = compiled_sides(*sides)
        self.variables = with_second_values(
            merge_variables(program.variables for program in self.programs), self.parameters
        )
        self.has_densities = any(program.randoms for program in self.programs)
        self.constants = list(self.programs[0].constants | self.programs[1].constants)

    def ask(self, world: World, bits: int = BITS, guards: list[Any] | None = None) -> Evaluation:
        meter.spent += 10
        reads: dict[Cell, Any] = {}
        seconds = [(), self.parameters] if self.parameters else [()]
        sides = [
            [_value(program, world, second, reads, guards) for second in seconds]
            for program in self.programs
        ]
        outcome = Evaluation(None, sides, reads, bits=bits)
        values = sides[0] + sides[1]
        if any(isinstance(value, Undefined) for value in values):
            return (
                outcome if self.statement.where_defined else outcome._replace(failure="undefined")
            )
        if any(value is None for value in values):
            return outcome
        if type(values[0]) is list:
            return self._compare_matrices(outcome, guards)
        if self.parameters:
            gaps = [(a - b) * sense for (a, b), sense in zip(sides, self.senses, strict=True)]
        else:
            gaps = [values[0] - values[1]]
        if guards is not None:
            guards += gaps
            return outcome
        try:
            return self._rank(outcome, gaps) if self.parameters else self._compare(outcome, *gaps)
        except GAVE_UP:
            return outcome

    def second_score(self, world: World, side: int) -> Real | None:
        """An objective at the second parameter values, signed so that larger is better."""
        value = _value(self.programs[side], world, self.parameters, {}, None)
        if value is None or isinstance(value, Undefined):
            return None
        return without_integrals(value) * self.senses[side]

    def _compare(self, outcome: Evaluation, gap: Real) -> Evaluation:
        allowed = RELATIONS[self.statement.relation]
        found = sign_within(gap, outcome.bits) if 0 in allowed else sign(gap)
        if found is not None and found not in allowed:
            return outcome._replace(failure="values")
        if self.statement.relation == "==":
            return outcome
        margin = abs(rough(gap)) / (sum(abs(rough(side[0])) for side in outcome.sides) or 1)
        return outcome._replace(margin=margin if isfinite(margin) else inf)

    def _compare_matrices(self, outcome: Evaluation, guards: list[Any] | None) -> Evaluation:
        gaps = [a - b for a, b in zip(*(entries(side) for (side,) in outcome.sides), strict=True)]
        if guards is not None:
            guards.append(gaps[0])
            return outcome
        with suppress(*GAVE_UP):
            if self.statement.relation == "==" and any(sign_within(g, outcome.bits) for g in gaps):
                return outcome._replace(failure="values")
            if self.statement.relation == "!=" and not any(map(sign, gaps)):
                return outcome._replace(failure="values")
        return outcome

    def _rank(self, outcome: Evaluation, gaps: list[Real]) -> Evaluation:
        orders = [sign_within(gap, outcome.bits) for gap in gaps]
        if not any(orders):
            return outcome
        left, right = (sign(g) if o is None else o for g, o in zip(gaps, orders, strict=True))
        if left == right:
            return outcome._replace(order=left)
        return outcome._replace(failure="ranking", orders=(left, right))


def _value(
    program: Program, world: World, second: tuple, reads: dict[Cell, Any], guards: list[Any] | None
) -> Any:
    try:
        point = point_in(world, second)
    except (Undefined, *GAVE_UP):
        return None
    reads.update(point.reads)
    point.reads, point.guards = reads, guards
    try:
        return program(point)
    except Undefined as undefined:
        return undefined.with_traceback(None)
    except GAVE_UP:
        return None
