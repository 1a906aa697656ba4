"""Assumptions as checks on a world, including those that hold at every integer or every real."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

import sympy
from flint import fmpq
from sympy import Basic, Indexed, IndexedBase, Symbol

from lossproof.language import is_whole
from lossproof.language.scoping import Ranged, Symbols, parts
from lossproof.refuter.evaluator import compiled, name_of
from lossproof.refuter.limits import NO_VALUE, Abstain, meter
from lossproof.refuter.matrices.evaluation import OWN_MEMBERS, OutOfRange
from lossproof.refuter.numbers.functions import integer
from lossproof.refuter.numbers.reals import ONE, ZERO, Ball, Real
from lossproof.refuter.numbers.signs import floor
from lossproof.refuter.worlds.domains import domain_of
from lossproof.refuter.worlds.world import SECOND, Point, Variable, World


def parameter_name(parameter: Basic) -> str:
    if isinstance(parameter, Symbol):
        return name_of(parameter)
    return (parameter.base if isinstance(parameter, Indexed) else parameter).name


def point_in(world: World, second: Sequence[Basic] = ()) -> Point:
    """A point at which the parameters in `second` take their second values."""
    point = Point(world)
    for parameter in second:
        if isinstance(parameter, Indexed):
            key = tuple(integer(compiled(index)(point)) for index in parameter.indices)
            point.second_entries.append((parameter.base.name, key))
    if second:
        point.second = frozenset(parameter_name(p) for p in second if not isinstance(p, Indexed))
    return point


def with_second_values(
    variables: dict[str, Variable], parameters: Sequence[Basic]
) -> dict[str, Variable]:
    extended = dict(variables)
    for parameter in parameters:
        name = parameter_name(parameter)
        if isinstance(parameter, IndexedBase):
            own = {name: Variable("array", domain_of(parameter.assumptions0))}
        else:
            own = compiled(parameter).variables
        extended = own | extended
        extended[name + SECOND] = extended[name]
    return extended


class Condition:
    """A condition for all values of `every`, at the first or the second parameter values."""

    def __init__(self, condition: Basic, every: tuple[Symbol, ...], second: tuple = ()) -> None:
        condition = _with_slopes_in_range(condition, every)
        self.program = compiled(condition, every)
        self.every, self.second = every, second
        self.variables = with_second_values(self.program.variables, second)
        self.is_equation = (
            isinstance(condition, sympy.Eq) or condition in self.program.matrices.gaps
        )
        self.is_universal = any(self.program.uses)
        self.has_slope = condition.has(sympy.Derivative)
        self.domains = [domain_of(index.assumptions0) for index in every]
        self._reals = [variable for variable in every if not is_whole(variable)]
        offsets = _offsets(condition, every) if self.is_universal else ()
        # The index of a sum, as k in x[t + k], has no value outside that sum.
        self._offsets = [u for u in offsets if u.free_symbols <= Symbols(condition).free.keys()]

    def test(self, point: Point, indices: tuple[Real, ...]) -> bool:
        try:
            return bool(self.program(point, *indices))
        except OutOfRange:
            # What holds for every subscript says nothing of entries that do not exist.
            return self.is_universal

    def instances(self, world: World) -> Iterator[Instance]:
        """Finitely many cases that cover all values.

        An integer is in a window or beyond an end. A real number is 0 or of either sign.
        """
        if not self.is_universal:
            yield Instance(self, (ZERO,) * len(self.every))
            return
        low, high = self._window(world)
        meter.spend((high - low + 3) ** sum(self.program.uses))
        axes = []
        for place, (domain, used) in enumerate(zip(self.domains, self.program.uses, strict=True)):
            if self.every[place] in self._reals:
                size = Ball("positive", fmpq(-1 - place))
                axes.append([size * way for way in sorted(domain.signs)] if used else [ZERO])
                continue
            ends = [(high, 1), (low, -1)]
            axis: list[Real] = [
                Ball("far", fmpq(k), fmpq(way)) for k, way in ends if way in domain.signs
            ]
            axis += [fmpq(k) for k in range(low, high + 1) if domain.allows(fmpq(k))]
            axes.append(axis if used else [ZERO])
        for indices in product(*axes):
            yield Instance(self, indices)

    def _window(self, world: World) -> tuple[int, int]:
        """Wide enough, as a rule, that beyond it the condition meets no listed entry."""
        point = point_in(world, self.second)
        marks = [0, 1, *(index for _, key in point.second_entries for index in key)]
        for name, variable in self.variables.items():
            marks += world.listed(name) if variable.kind == "array" else ()
        for size in self.program.matrices.sizes:
            marks += [*OWN_MEMBERS, floor(compiled(size)(point))]
        margin = 0
        for offset in self._offsets:
            program = compiled(offset)
            margin = max(margin, abs(floor(program(point))) + 1)
        return min(marks) - margin, max(marks) + margin


@lru_cache(maxsize=256)
def _with_slopes_in_range(condition: Basic, every: tuple[Symbol, ...]) -> Basic:
    """A derivative by x[j] is 0 beyond the sums through x, where j is not one known number."""
    cases = {}
    for slope in condition.atoms(sympy.Derivative) if every else ():
        entry, body = slope.variables[0], slope.expr
        if len(slope.args) > 2 or not isinstance(entry, Indexed) or entry.args[1] not in every:
            continue
        sums = (u for u in parts(body, stop=sympy.Sum) if isinstance(u, sympy.Sum))
        ranges = {u.limits[0] for u in sums if u.has(entry.base)}
        if len(ranges) == 1 and len(entry.indices) == 1:
            ((index, low, high),) = ranges
            uses = [u for u in parts(body, stop=Indexed) if getattr(u, "base", u) == entry.base]
            scopes = [u for u in parts(body) if isinstance(u, Ranged) and u.has(entry.base)]
            is_summed = all(u.args[1:] == ((index, low, high),) for u in scopes)
            if is_summed and set(uses) == {entry.base[index]} and index not in Symbols(body).free:
                inside = (entry.args[1] >= low) & (entry.args[1] <= high)
                zero = sympy.Mul(0, body, evaluate=False)  # defined only where the body is
                cases[slope] = sympy.Piecewise((slope, inside), (zero, True))
    return condition.xreplace(cases) if cases else condition


def _offsets(node: Basic, every: tuple[Symbol, ...]) -> Iterator[Basic]:
    """What is added to an index, or compared with one."""
    seen, waiting = set(), [node]
    while waiting:
        if id(node := waiting.pop()) in seen:
            continue
        seen.add(id(node))
        waiting += node.args
        if isinstance(node, sympy.Add | sympy.Rel | sympy.KroneckerDelta | sympy.Max | sympy.Min):
            bare = [arg.args[-1] if isinstance(arg, sympy.Mul) else arg for arg in node.args]
            if any(arg in every for arg in bare):
                rest = [arg for arg, core in zip(node.args, bare, strict=True) if core not in every]
                yield from (arg for arg in rest if _is_plain(arg, every))


def _is_plain(node: Basic, every: tuple[Symbol, ...]) -> bool:
    if isinstance(node, sympy.Add | sympy.Mul):
        return all(_is_plain(arg, every) for arg in node.args)
    if isinstance(node, Symbol):
        return node not in every and domain_of(node.assumptions0).whole
    return isinstance(node, sympy.Integer)


class Instance(NamedTuple):
    condition: Condition
    indices: tuple[Real, ...]

    def run(self, world: World, guards: list[Any] | None = None) -> tuple[bool, Point]:
        """Whether this certainly holds, and the point that shows what it read."""
        meter.spent += 4
        point = Point(world)
        try:
            if self.condition.second:
                point = point_in(world, self.condition.second)
            point.guards = guards
            try:
                return self.condition.test(point, self.indices), point
            except Abstain:
                cases = _ordered_cases(self.indices)
                return bool(cases) and all(self.condition.test(point, c) for c in cases), point
        except NO_VALUE:
            return False, point

    def holds(self, world: World) -> bool:
        return self.run(world)[0]


def _ordered_cases(indices: tuple[Real, ...]) -> list[tuple[Real, ...]]:
    """Two indices beyond the same end are equal, or one of them is further out."""
    far = [k for k, index in enumerate(indices) if type(index) is Ball and index.operation == "far"]
    if len(far) != 2 or (first := indices[far[0]]).args != indices[far[1]].args:
        return []
    further = first + Ball("far", ZERO, ONE) * first.args[1]
    return [
        tuple(pair[far.index(k)] if k in far else index for k, index in enumerate(indices))
        for pair in ((first, first), (first, further), (further, first))
    ]


def all_hold(conditions: Sequence[Condition], world: World) -> bool:
    try:
        return all(case.holds(world) for each in conditions for case in each.instances(world))
    except NO_VALUE:
        return False
