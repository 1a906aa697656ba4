"""The refuter's public functions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from sympy import Basic, Indexed

from lossproof.language import Optimum, Statement, strict
from lossproof.refuter.assumptions import components
from lossproof.refuter.counterexample import Counterexample
from lossproof.refuter.display import describe
from lossproof.refuter.evaluator import compiled, name_of
from lossproof.refuter.failures import Question
from lossproof.refuter.hunt import Search
from lossproof.refuter.limits import GAVE_UP, NO_VALUE, Abstain, budget, meter
from lossproof.refuter.numbers.reals import Ball, enclose
from lossproof.refuter.probability.model import Model
from lossproof.refuter.shrink import shrink
from lossproof.refuter.worlds.examples import Component, is_inhabited
from lossproof.refuter.worlds.sampling import Sampler
from lossproof.refuter.worlds.world import Point, World

_QUICK, _QUICK_WITH_DENSITIES, _THOROUGH = 2_000, 4_000, 400_000
_QUICK_WITH_INTEGRALS = 8_000


def has_example(statement: Statement) -> bool:
    """Whether some values were found that certainly meet all assumptions and declarations."""
    sides = [s.objective if isinstance(s, Optimum) else s for s in (statement.lhs, statement.rhs)]
    try:
        with budget(_THOROUGH):
            if not all(is_inhabited(compiled(side).variables) for side in sides):
                return False
            return all(component.witness() for component in components(statement.given))
    except GAVE_UP:
        return False


def find_counterexample(statement: Statement, *, thorough: bool) -> Counterexample | None:
    """A small certified counterexample, or None. None is no evidence that the step holds."""
    if not has_example(statement):
        return None
    try:
        with budget(2 * _THOROUGH if thorough else _THOROUGH // 2):
            question = Question(statement)
            search = Search(question, _related(statement, question))
            quick = _QUICK_WITH_DENSITIES if question.has_densities else _QUICK
            if any(program.has_integrals for program in question.programs):
                quick = _QUICK_WITH_INTEGRALS
            found = search.run(_THOROUGH if thorough else quick, thorough=thorough)
        if found is None:
            return None
        found = shrink(search, found)
        with budget(10 * _THOROUGH):
            return describe(search, *found)
    except NO_VALUE:
        return None


def _related(statement: Statement, question: Question) -> list[Component]:
    """The other components have examples, and share nothing with the statement."""
    related: list[Component] = []
    for component in components(statement.given, question.parameters, tuple(question.programs)):
        if isinstance(component, Model) and question.has_densities:
            if any(
                p.differentiated & component.structure.variables.keys() for p in question.programs
            ):
                raise Abstain("a derivative by a constant of a law")
            related.append(component)
        elif component.variables.keys() & question.variables.keys():
            related.append(component)
    return related


def evaluate(expression: Basic, values: Mapping[Basic, Any]) -> Any:
    """The value at these symbols and entries: a flint rational, or a ball that encloses it.

    Raises `Undefined` where there is no real value, and `Abstain` where none can be certified.
    """
    with budget(_THOROUGH):
        program = compiled(expression)
        world = World(program.variables, frozenset(), Sampler(0, "simplest"))
        point, supplied = Point(world), set()
        for variable, value in values.items():
            if isinstance(variable, Indexed):
                name, key = variable.base.name, tuple(map(int, variable.indices))
            else:
                name, key = name_of(variable), ()
            world.tables.setdefault(name, {})[key] = compiled(strict(value))(point)
            supplied.add((name, key))
        result = program(point)
        if missing := [name for name, key in point.reads if (name, key) not in supplied]:
            raise ValueError(f"values: nothing is given for {missing[0]}")
        meter.limit += _THOROUGH
        return enclose(result) if type(result) is Ball else result
