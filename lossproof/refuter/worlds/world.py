"""A value for every symbol, array entry and function, drawn when it is first read."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import product
from typing import Any, NamedTuple

from flint import fmpq

from lossproof.refuter.limits import Abstain, meter
from lossproof.refuter.numbers.functions import integer
from lossproof.refuter.numbers.jets import Infinitesimal, Jet, Value, base
from lossproof.refuter.numbers.reals import Ball, Real
from lossproof.refuter.numbers.signs import is_recording, sign
from lossproof.refuter.worlds.domains import AllowedValues
from lossproof.refuter.worlds.sampling import Sampler

# A symbol's key is (). An entry's key is its indices, where None stands for every index that is
# not listed. A function's formula is keyed by its arity, and its exceptions by their arguments.
Key = Any
Cell = tuple[str, Key]
SECOND = "′"  # ends the name of a parameter's second value
DECAYING = 0.75  # the share of an integrated function's formulas that vanish at infinity
SEEN_ENTRIES = (1, 2)  # a function of a whole array depends on these entries


class Variable(NamedTuple):
    kind: str  # "symbol", "array", "matrix", "function", or "table" of a random variable
    domain: AllowedValues
    rank: int = 0
    integrated: frozenset[int] = frozenset()  # the arguments over which a function is integrated

    @property
    def has_subscripts(self) -> bool:
        """Whether it has values at infinitely many indices."""
        return self.kind == "array" or (self.kind == "matrix" and self.rank > 2)


class Tail(NamedTuple):
    """A formula for the entries of an array that are not listed."""

    at: Callable[[list[Real]], Real]
    indices: tuple[Any, ...]
    formula: Any
    constants: dict[Any, Real]


def merge_variables(groups: Iterable[dict[str, Variable]]) -> dict[str, Variable]:
    merged: dict[str, Variable] = {}
    for group in groups:
        for name, variable in group.items():
            if name not in merged or variable.rank > merged[name].rank:
                merged[name] = variable
            if not variable.integrated <= merged[name].integrated:
                places = variable.integrated | merged[name].integrated
                merged[name] = merged[name]._replace(integrated=places)
    return merged


class World:
    """`closed` arrays are subject to a condition at every index, so reading adds no entry.

    A `closed` function has a condition on its slope everywhere, so it can have no exception.
    """

    def __init__(
        self, variables: dict[str, Variable], closed: frozenset[str], sampler: Sampler
    ) -> None:
        self.variables, self.closed, self.sampler = variables, closed, sampler
        self.tables: dict[str, dict[Key, Any]] = {name: {} for name in variables}
        self.network: Any = None

    def copy(self) -> World:
        twin = World(self.variables, self.closed, self.sampler)
        twin.adopt(self)
        return twin

    def adopt(self, other: World) -> None:
        meter.spent += 3 + sum(map(len, other.tables.values())) // 16
        self.tables.update({name: dict(table) for name, table in other.tables.items()})
        self.network = other.network or self.network

    def changed(self, cell: Cell, value: Any) -> World:
        twin = self.copy()
        twin.tables[cell[0]][cell[1]] = value
        return twin

    def draw(self, name: str, key: Key) -> Any:
        meter.spent += 4
        domain = self.variables[name].domain
        if type(key) is int:
            shape = self.sampler.shape(name, domain, key)
            integrated = self.variables[name].integrated
            decays = integrated and self.sampler.random.random() < DECAYING
            return shape._replace(decays=integrated) if decays else shape
        return self.sampler.number(name, domain)

    def settle(self, name: str) -> None:
        """Give an array a few entries and one value for the rest, for a series to be summed."""
        table, variable = self.tables[name], self.variables[name]
        rank, domain = variable.rank, variable.domain
        if (None,) * rank not in table:
            for index in range(3) if name not in self.closed else ():
                table.setdefault((index,) * rank, self.draw(name, ()))
            rest = domain.simple_values()[0], self.draw(name, ())
            table[(None,) * rank] = self.sampler.random.choice(rest)

    def listed(self, name: str) -> list[int]:
        """Every index, on any axis, at which an array has an entry of its own."""
        meter.spent += len(self.tables[name]) // 4
        return [index for key in self.tables[name] for index in key if index is not None]


class Point:
    """One evaluation in a world, and what it looked at."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.slots: dict[object, Value] = {}  # bound indices
        self.reads: dict[Cell, Any] = {}
        self.guards: list[Value] | None = None  # values at whose zeros something changes
        self.steps: list[Infinitesimal] = []
        self.moved: dict[Cell, Value] = {}  # entries under a derivative
        self.second: frozenset[str] = frozenset()  # parameters that take their second value
        self.second_entries: list[Cell] = []
        self.randoms: dict[Any, Any] = {}  # values of random variables
        self.conditioning = False  # whether events are adding to them
        self.outcomes: dict[str, list[Any]] = {}  # of each family, once they are listed
        self.families: dict[str, None] = {}  # those that some density has needed
        self.entries_read: set[Key] = set()  # of a random vector
        self.draw: Any = None  # the outcome so far, where moments are taken
        self.notes: Any = None  # what a probability space has worked out at this point

    def own_name(self, name: str) -> str:
        return name + SECOND if name in self.second else name

    def changed_names(self) -> list[str]:
        return [*self.second, *(name for name, _ in self.second_entries)]

    def read(self, name: str, key: Key) -> Any:
        table = self.world.tables[name]
        if (value := table.get(key)) is None:
            value = table[key] = self.world.draw(name, key)
        self.reads[name, key] = value
        return value

    def symbol(self, name: str) -> Real:
        return self.read(self.own_name(name), ())

    def entry(self, name: str, indices: list[Value]) -> Value:
        key = tuple([self._index(name, index) for index in indices])
        if self.moved and (name, key) in self.moved:
            return self.moved[name, key]
        if name in self.second:
            name += SECOND
        elif (name, key) in self.second_entries:
            return self.read(name + SECOND, key)
        table = self.world.tables[name]
        pattern = key
        if key not in table and (name in self.world.closed or (None,) * len(key) in table):
            patterns = product(*((index, None) for index in key))
            pattern = next((each for each in patterns if each in table), (None,) * len(key))
        value = self.read(name, pattern)
        if type(value) is Tail:
            value = value.at(indices)
            if not self.world.variables[name].domain.allows(value):
                raise Abstain("an array's formula leaves its domain")
        self.reads[name, key] = value
        return value

    def _index(self, name: str, index: Value) -> int | None:
        if type(index) is not Ball or not index.varying:
            return integer(index)
        listed = self.world.listed(self.own_name(name))
        for other, key in (*self.moved, *self.second_entries):
            listed += key if other == name else ()
        has_default = any(set(key) == {None} for key in self.world.tables[self.own_name(name)])
        is_closed = name in self.world.closed or (has_default and is_recording())
        if not is_closed or None in listed:
            raise Abstain("an index that is not fixed")
        if listed and index.operation == "far":
            edge, direction = index.args
            if edge >= max(listed) if direction > 0 else edge <= min(listed):
                return None
        if not listed or sign(index - max(listed)) > 0 or sign(index - min(listed)) < 0:
            return None
        raise Abstain("an index that may be listed")

    def seen_entries(self, name: str) -> list[Value]:
        rank = self.world.variables[name].rank or 1
        return [self.entry(name, [fmpq(index)] * rank) for index in SEEN_ENTRIES]

    def call(self, name: str, args: list[Value]) -> Value:
        """A function is its formula, shifted by a constant near each of its exceptions."""
        value = self.read(name, len(args)).at(args)
        table, place = self.world.tables[name], [base(arg) for arg in args]
        for key in table if len(table) > 1 else ():
            meter.spend(1)
            if type(key) is int or len(key) != len(args):
                continue
            if is_recording() or name in self.world.closed:
                raise Abstain("a function with exceptions has no one formula to integrate")
            if not any(sign(a - fmpq(*b)) for a, b in zip(place, key, strict=True)):
                exception = self.read(name, key)
                if type(value) is not Jet:
                    return exception
                if len(self.world.variables[name].domain.signs) < 3 and not sign(exception):
                    raise Abstain("the shifted function would change sign")
                return value - base(value) + exception
        if Ball not in map(type, place) and name not in self.world.closed:
            self.reads[name, tuple([(int(a.p), int(a.q)) for a in place])] = base(value)
        return value
