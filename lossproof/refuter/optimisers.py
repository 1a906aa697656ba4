"""Two objectives that rank some values differently may still share their optimiser.

This looks for data at which they do not: a value that is best for one side, and beaten for the
other. Both comparisons are certified. That nothing beats the first is found by search.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain, combinations, islice
from typing import Any, NamedTuple

from flint import fmpq
from sympy import Basic, Derivative
from sympy.core.function import AppliedUndef

from lossproof.language import Event, is_whole
from lossproof.language.scoping import parts
from lossproof.refuter.hunt import Found, Search
from lossproof.refuter.limits import NO_VALUE, Abstain, budget, meter
from lossproof.refuter.numbers.reals import HALF, ONE, Real, rough
from lossproof.refuter.numbers.signs import sign
from lossproof.refuter.worlds.conditions import all_hold
from lossproof.refuter.worlds.repair import repair
from lossproof.refuter.worlds.world import SECOND, Cell, Point, World

WORK, WORK_A_WORLD = 2_500_000, 400_000
SMALL_WORLDS, DRAWN_WORLDS = 4, 38
MAX_CELLS = 6
FAR = 10**6  # an objective that still improves out here has no optimiser
PRECISION = fmpq(1, 2**20)  # of an optimiser, relative to its size or to 1
APART = fmpq(1, 2**10)  # how far apart two optimisers must be
ROUND = 100  # the largest denominator of an optimiser that is said to be exact
AGREEMENT = 1e-7  # of the best values reached from two starts
_SIZES = [(1, 1000), (1, 30), (1, 8), (1, 3), (1, 2), (2, 3), (7, 8), (1, 1), (3, 2), (2, 1)]
_SIZES += [(3, 1), (5, 1), (8, 1), (15, 1), (40, 1), (200, 1), (3000, 1)]
GRID = [fmpq(0), *(fmpq(*size) * way for size in _SIZES for way in (1, -1))]

Values = tuple[fmpq, ...]


class Dispute(NamedTuple):
    """The first parameter values are best for one side, and the other prefers the second."""

    found: Found
    side: int | None  # None if there are no values but these two
    is_exact: bool = True
    is_other_best: bool = False  # whether the second values are the other side's optimiser


class Position(NamedTuple):
    values: Values
    score: Real  # larger is better


def dispute(search: Search, smallest: Found, first: Found) -> Dispute | None:
    with budget(WORK):
        if _has_two_values(search, smallest[0]):
            return Dispute(smallest, None)
        small = (world for world, _ in islice(search.small_failures(), SMALL_WORLDS))
        drawn = map(search.draw, range(DRAWN_WORLDS))
        with suppress(*NO_VALUE):
            for world in chain([smallest[0]], small, [first[0]], drawn):
                if meter.left <= 0:
                    break
                with suppress(*NO_VALUE), meter.at_most(WORK_A_WORLD):
                    if found := _Landscape(search, world.copy()).any_dispute():
                        return found
    return None


def _has_two_values(search: Search, world: World) -> bool:
    """Whether the parameter can be left with the two values that are ranked, and no others."""
    question = search.question
    everywhere = [program.expression for program in question.programs]
    inside = list(parts(*everywhere))
    if world.network and len(question.parameters) == 1:
        for event in (u for u in inside if isinstance(u, Event)):
            name = event.variable.name
            if (
                event.value in question.parameters
                and world.network.structure.families[name].is_table
            ):
                return len(world.network.outcomes(Point(world), name)) == 2
    if question.has_densities or any(isinstance(u, Derivative) for u in inside):
        return False
    # An unknown function may be the same at every value but the second.
    if any(not is_whole(u) for each in search.conditions for u in each.every):
        return False
    conditions = [each.program.expression for each in search.conditions]
    calls = [u for u in parts(*everywhere, *conditions) if isinstance(u, AppliedUndef)]
    places = {(call.name, _places(call, question.parameters)) for call in calls}
    moving = {name for name, at in places if at}
    whole = all(len(at) == len(question.parameters) for name, at in places if name in moving)
    arguments = [u for call in calls for u in call.args if u not in question.parameters]
    outside = parts(*everywhere, *arguments, stop=AppliedUndef)
    is_direct = any(u in question.parameters for u in outside)
    return whole and len(places) == len(dict(places)) and not is_direct


def _places(call: AppliedUndef, parameters: tuple[Basic, ...]) -> tuple[int, ...]:
    return tuple(call.args.index(parameter) for parameter in parameters if parameter in call.args)


class _Landscape:
    """The data stay as they are in the world. Only the parameters' second values move."""

    def __init__(self, search: Search, world: World) -> None:
        self.search, self.world = search, world
        reads = search.question.ask(world).reads
        self.cells: list[Cell] = [
            (name, key)
            for name, key in reads
            if name.endswith(SECOND) and not (isinstance(key, tuple) and None in key)
        ]
        if not 0 < len(self.cells) <= MAX_CELLS or any(
            type(reads[c]) is not fmpq for c in reads if c in self.cells
        ):
            raise Abstain("too many parameters to optimise")
        self.start: Values = tuple(reads[cell] for cell in self.cells)
        self.data = [value for value in reads.values() if type(value) is fmpq]
        self.domains = [world.variables[name].domain for name, _ in self.cells]
        self.conditions = [each for each in search.doubtful(world) if each.second]
        self.has_equations = any(each.is_equation for each in self.conditions)
        self.scores: dict[tuple[int, Values], Real | None] = {}

    def any_dispute(self) -> Dispute | None:
        with suppress(*NO_VALUE):
            if found := self.dispute(0):
                return found
        return self.dispute(1)

    def dispute(self, side: int) -> Dispute | None:
        other = 1 - side
        opposed = self.climb(other, self.scan(other))
        ends = [
            self.climb(side, start) for start in (self.scan(side), self.at(side, opposed.values))
        ]
        best = ends[sign(ends[1].score - ends[0].score) > 0]
        gap = rough(ends[0].score - ends[1].score)
        # A search among several values can stall in a crease, but hardly twice at one height.
        if len(self.cells) > 1 and not abs(gap) <= AGREEMENT * (1 + abs(rough(best.score))):
            return None
        if tied := self.tied(side, best):
            return tied
        best, is_exact = self.settled(side, best)
        here = self.at(other, best.values)
        nearby = [here, *self.neighbours(other, best.values, APART)] if here else []
        if not nearby or (self.has_equations and len(nearby) == 1):
            return None
        for values, is_other_best in self.challengers(other, opposed, best):
            there = self.at(other, values) if _are_apart(values, best.values, APART) else None
            if there and all(sign(there.score - each.score) > 0 for each in nearby):
                found = self.search.confirm(self.world_with(best.values, values), self.search.bits)
                if found and found[1].failure == "ranking":
                    return Dispute(found, side, is_exact, is_other_best)
        return None

    def tied(self, side: int, best: Position) -> Dispute | None:
        """Two values however close, if both are best for this side and the other prefers one."""
        tables = self.world.tables
        first: Any = tuple(tables[name.removesuffix(SECOND)].get(key) for name, key in self.cells)
        if {*map(type, first)} != {fmpq}:
            return None
        middle = tuple((a + b) / 2 for a, b in zip(first, self.start, strict=True))
        points = (self.at(side, values) for values in (first, middle, self.start))
        if not all(point and not sign(point.score - best.score) for point in points):
            return None
        for pair in (first, self.start), (self.start, first):
            found = self.search.confirm(self.world_with(*pair), self.search.bits)
            if found and found[1].orders and found[1].orders[1 - side] < 0:
                return Dispute(found, side)
        return None

    def challengers(
        self, side: int, end: Position, best: Position
    ) -> Iterator[tuple[Values, bool]]:
        """Values that this side may prefer to `best`, and whether each is its own optimiser."""
        with suppress(Abstain):
            own, is_exact = self.settled(side, end)
            yield own.values, is_exact and len(self.cells) == 1
        for stride in (ONE, HALF):
            yield from ((each.values, False) for each in self.neighbours(side, best.values, stride))
        yield from ((values, False) for values in _roundings(end.values))

    def scan(self, side: int) -> Position | None:
        """The best of a coarse grid: along the diagonal, and then along each axis."""
        best = self.at(side, self.start)
        marks = list(dict.fromkeys([*GRID, *self.data]))
        axes = [range(len(self.cells))] + [range(k, k + 1) for k in range(len(self.cells))]
        for axis in dict.fromkeys(axes):
            origin = best.values if best else self.start
            for mark in marks:
                values = tuple(mark if k in axis else v for k, v in enumerate(origin))
                best = _better(best, self.at(side, values))
        return best

    def climb(self, side: int, here: Position | None) -> Position:
        """Hooke and Jeeves's pattern search."""
        if here is None:
            raise Abstain("no allowed value to start from")
        stride = fmpq(1, 2)
        while stride > PRECISION and max(map(abs, here.values)) < FAR:
            there = self.explore(side, here, stride)
            if there is here:
                stride /= 4
            while there is not here and max(map(abs, here.values)) < FAR:
                onward = tuple(2 * b - a for a, b in zip(here.values, there.values, strict=True))
                here, leap = there, self.at(side, onward)
                there = _better(here, leap and self.explore(side, leap, stride)) or here
        return here

    def explore(self, side: int, here: Position, stride: fmpq) -> Position:
        for k in range(len(self.cells)):
            for way in (1, -1):
                there = _better(here, self.moved(side, here.values, {k: stride * way})) or here
                if there is not here:
                    here = there
                    break
        return here

    def settled(self, side: int, end: Position) -> tuple[Position, bool]:
        """The optimiser in round numbers, and whether that is exact. It must be attained."""
        if max(map(abs, end.values)) >= FAR:
            raise Abstain("the objective improves without end")
        if any(_better(end, p) is not end for p in self.neighbours(side, end.values, APART)):
            raise Abstain("the search has stalled")
        for values in _roundings(end.values):
            rounded = self.at(side, values)
            is_near = not _are_apart(values, end.values, 16 * PRECISION)
            if is_near and rounded is None:
                raise Abstain("the objective improves up to an edge that is left out")
            if rounded and (is_near or sign(rounded.score - end.score) >= 0):
                is_round = max(value.q for value in values) <= ROUND
                return rounded, is_round and sign(rounded.score - end.score) >= 0
        return end, False

    def neighbours(self, side: int, values: Values, stride: fmpq) -> Iterator[Position]:
        axes = range(len(self.cells))
        moves = [{k: stride * way} for k in axes for way in (1, -1)]
        for j, k in combinations(axes, 2):
            moves += [{j: stride * a, k: stride * b} for a in (1, -1) for b in (1, -1)]
        return filter(None, (self.moved(side, values, move) for move in moves))

    def moved(self, side: int, values: Values, move: dict[int, fmpq]) -> Position | None:
        changed = list(values)
        for k, stride in move.items():
            step = stride * _scale(values[k])
            if self.domains[k].whole:
                step = fmpq(abs(step).ceil()) * (1 if step > 0 else -1)
            changed[k] += step
        if self.has_equations:
            self.put(tuple(changed))
            loose = {cell for k, cell in enumerate(self.cells) if k not in move}
            listed = {(name, key) for name, table in self.world.tables.items() for key in table}
            trial = self.world.copy()
            if not repair(trial, self.conditions, listed - loose, rounds=2):
                return None
            changed = [trial.tables[name][key] for name, key in self.cells]
        return self.at(side, tuple(changed)) if {*map(type, changed)} == {fmpq} else None

    def at(self, side: int, values: Values) -> Position | None:
        """None where the values are not allowed."""
        meter.spend(5)
        if (side, values) not in self.scores:
            self.put(values)
            pairs = zip(self.domains, values, strict=True)
            allowed = all(d.allows(v) for d, v in pairs) and all_hold(self.conditions, self.world)
            score = self.search.question.second_score(self.world, side) if allowed else None
            self.scores[side, values] = score
        score = self.scores[side, values]
        return None if score is None else Position(values, score)

    def put(self, values: Values) -> None:
        for (name, key), value in zip(self.cells, values, strict=True):
            self.world.tables[name][key] = value

    def world_with(self, first: Values, second: Values) -> World:
        self.put(second)
        world = self.world.copy()
        for (name, key), value in zip(self.cells, first, strict=True):
            world.tables[name.removesuffix(SECOND)][key] = value
        return world


def _better(first: Position | None, second: Position | None) -> Any:
    if first is None or second is None:
        return first or second
    return second if sign(second.score - first.score) > 0 else first


def _are_apart(first: Values, second: Values, distance: fmpq) -> bool:
    return any(abs(a - b) > distance * _scale(b) for a, b in zip(first, second, strict=True))


def _scale(value: fmpq) -> fmpq:
    """A power of two near its size, and at least 1."""
    return max(ONE, fmpq(2) ** (int(abs(value).floor()).bit_length() - 1))


def _roundings(values: Values) -> Iterator[Values]:
    """The roundest first."""
    exact = [Fraction(int(value.p), int(value.q)) for value in values]
    for most in (1, 2, 4, 12, 100, 10**4):
        yield tuple(fmpq(*value.limit_denominator(most).as_integer_ratio()) for value in exact)
    yield tuple(fmpq(round(value * 10**6), 10**6) for value in exact)
    yield values
