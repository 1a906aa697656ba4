"""Averages over outcomes. A variable is drawn only when an expression first reads it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from flint import fmpq

from lossproof.refuter.integration.totals import integral, series
from lossproof.refuter.integration.tracing import (
    Divergent,
    is_varying,
    parts,
    partwise,
    varying_parts,
)
from lossproof.refuter.limits import Abstain, NoMoment, Undefined, meter
from lossproof.refuter.numbers.functions import integer, inverse
from lossproof.refuter.numbers.jets import Value, add, multiply, side
from lossproof.refuter.numbers.reals import ONE, ZERO, Ball, Real, add_reals, multiply_reals
from lossproof.refuter.worlds.world import Point

Member = tuple[str, tuple[Any, ...]]  # a family and its subscripts
MAX_DEGREE = 32
_FIRST_LABEL = 1000  # those of other "positive" numbers lie below


class Notes:
    """What has been worked out at one point."""

    def __init__(self) -> None:
        self.moments: dict[tuple, Value] = {}
        self.rows: dict[tuple, Any] = {}  # of variables without a law
        self.laws: dict[tuple, Table] = {}
        self.subscripts: dict[Any, None] = {}  # all that were met, no two of them equal
        self.is_general = False  # whether one of these stands for many integers
        self.labels = 0  # how many unknown positive numbers were made


def notes_at(point: Point) -> Notes:
    point.notes = point.notes or Notes()
    return point.notes


class Continuum(NamedTuple):
    """Infinitely many values between two ends. None stands for no end."""

    density: Callable[[Value], Value]
    low: Real
    high: Real
    moment: Callable[[int], Value]
    is_discrete: bool = False

    def anywhere(self, point: Point) -> Ball:
        """A value of which nothing is known but that it lies between the ends."""
        if self.is_discrete:
            return Ball("far", self.low - 1, ONE)
        notes = notes_at(point)
        notes.labels += 2
        other, size = (Ball("positive", fmpq(_FIRST_LABEL + notes.labels + k)) for k in (0, 1))
        if self.low is None:
            return (other if self.high is None else self.high) - size
        if self.high is None:
            return self.low + size
        return self.low + (self.high - self.low) * size * inverse(size + 1)

    def total(self, function: Callable[[Value], Value]) -> Value:
        """The integral or the sum of a function against the density."""

        def weighted(x: Value) -> Value:
            if (height := self.density(x)) == 0:
                return ZERO
            try:
                value = multiply([height, function(x)])
            except Undefined:
                if side(height):
                    raise
                return ZERO
            unfixed = (part for each in parts(value) for part in varying_parts(each))
            if any(part.operation in ("positive", "far") for part in unfixed):
                raise Abstain("an integral that depends on a value that is not fixed")
            return value

        try:
            if self.is_discrete:
                return series(weighted, integer(self.low))
            return integral(weighted, self.low, self.high)
        except Divergent:
            raise NoMoment("a step takes it for granted that its moments exist") from None


Table = list[tuple[Value, Any]]  # each chance, with a value or a Continuum


class Draw:
    """The values drawn so far. Those of the `shared` members are the `outer` draw's."""

    def __init__(self, outer: Draw | None = None, shared: tuple[Member, ...] = ()) -> None:
        self.values: dict[Member, Value] = {}
        self.outer, self.shared = outer, shared
        self.is_chosen = False  # one outcome is looked at, not all of them

    def owner(self, member: Member) -> Draw:
        name, at = member
        for family, start in self.shared:
            if self.outer and family == name and at[: len(start)] == start:
                return self.outer.owner(member)
        return self


class Undrawn(Exception):
    """Whoever made this draw must give the member each of its values, and start again."""

    def __init__(self, draw: Draw, member: Member, table: Table) -> None:
        self.draw, self.member, self.table = draw, member, table


@contextmanager
def drawing(point: Point, draw: Draw) -> Iterator[None]:
    saved = point.draw, point.randoms
    point.draw, point.randoms = draw, {}
    try:
        yield
    finally:
        point.draw, point.randoms = saved


def average(point: Point, body: Callable[[], list[Value]]) -> list[Value]:
    """The mean of each of the body's values, over what the current draw leaves open."""
    draw = point.draw
    try:
        return body()
    except Undrawn as undrawn:
        if undrawn.draw is not draw:
            raise
        member, table = undrawn.member, undrawn.table

    def at(value: Value) -> list[Value]:
        draw.values[member] = value
        try:
            return average(point, body)
        finally:
            del draw.values[member]

    rows = []
    for chance, value in table:
        means = _over(point, value, at) if type(value) is Continuum else at(value)
        meter.spend(2 * len(means))
        rows.append([multiply([chance, mean]) for mean in means])
    return [add(list(column)) for column in zip(*rows, strict=True)]


def _over(point: Point, values: Continuum, at: Callable[[Value], list[Value]]) -> list[Value]:
    """A polynomial needs only moments. Anything else is integrated."""
    x = values.anywhere(point)

    def by_moments(part: Real) -> Real:
        terms = enumerate(_coefficients(part, x, {}))
        return add_reals(c * values.moment(n) if n else c for n, c in terms if c != 0)

    with suppress(Abstain):
        return [partwise(by_moments, value) for value in at(x)]
    if point.steps:
        raise Abstain("a derivative under an integral")
    counted: list[Value] = []

    def first(x: Value) -> Value:
        counted[:] = at(x)
        return counted[0]

    means = [values.total(first)]
    if not counted:
        raise Abstain("a law without any mass")
    return means + [values.total(lambda x, k=k: at(x)[k]) for k in range(1, len(counted))]  # type: ignore[misc]


def _coefficients(value: Real, x: Ball, done: dict[Ball, list[Real]]) -> list[Real]:
    """Of a polynomial in x, the constant first."""
    if value is x:
        return [ZERO, ONE]
    if not is_varying(value):
        return [value]
    if value not in done:
        operation, args = value.operation, value.args
        if operation == "whole_power" and 0 < args[1] <= MAX_DEGREE:
            operation, args = "mul", (args[0],) * int(args[1].p)
        if operation not in ("add", "mul"):
            if not set(varying_parts(value)).isdisjoint(_own_unknowns(x)):
                raise Abstain("not a polynomial")
            return [value]
        found, *others = (_coefficients(arg, x, done) for arg in args)
        for other in others:
            found = _plus(found, other) if operation == "add" else _times(found, other)
        done[value] = [value] if len(found) == 1 else found
    return done[value]


def _own_unknowns(x: Ball) -> list[Ball]:
    """x, and the unknowns that were made for it. Any earlier ones belong to its ends."""
    made = [part for part in varying_parts(x) if part.operation == "positive"]
    return [x, *(part for part in made if part.args[0] >= max(u.args[0] for u in made) - 1)]


def _plus(first: list[Real], second: list[Real]) -> list[Real]:
    shared = [add_reals(pair) for pair in zip(first, second, strict=False)]
    return shared + first[len(shared) :] + second[len(shared) :]


def _times(first: list[Real], second: list[Real]) -> list[Real]:
    meter.spend(len(first) * len(second))
    if (size := len(first) + len(second) - 1) > MAX_DEGREE + 1:
        raise Abstain("too high a degree")
    columns: list[list[Real]] = [[] for _ in range(size)]
    for m, a in enumerate(first):
        for n, b in enumerate(second):
            columns[m + n].append(multiply_reals((a, b)))
    return list(map(add_reals, columns))


def _halves(value: Any) -> list[Any]:
    """The sign of x² + 1 is plain on each side of 0, though not on the whole line."""
    if type(value) is Continuum and value.low is None and value.high is None:
        return [value._replace(high=ZERO), value._replace(low=ZERO)]
    return [value]


def each_outcome(
    point: Point, body: Callable[[], Any], path: tuple[int, ...] = (), taken: tuple[int, ...] = ()
) -> Iterator[tuple[tuple[int, ...], Any]]:
    """The body's value at each outcome whose draws start with the path, and those draws."""
    draw = point.draw
    try:
        result = body()
    except Undrawn as undrawn:
        member, table = undrawn.member, undrawn.table
    else:
        yield taken, result
        return
    for place, value in enumerate(half for _, whole in table for half in _halves(whole)):
        if path[len(taken) : len(taken) + 1] in ((), (place,)):
            draw.values[member] = value.anywhere(point) if type(value) is Continuum else value
            try:
                yield from each_outcome(point, body, path, (*taken, place))
            finally:
                del draw.values[member]
