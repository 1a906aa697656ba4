"""The outcomes of each table: the values that the world gives to its events."""

from __future__ import annotations

from typing import Any, NamedTuple

from flint import fmpq
from sympy import Basic, Indexed, IndexedBase

from lossproof.refuter.evaluator import Whole, compiled_value
from lossproof.refuter.limits import Abstain, meter
from lossproof.refuter.numbers.jets import Jet
from lossproof.refuter.numbers.reals import ONE, rough
from lossproof.refuter.numbers.signs import is_whole, sign
from lossproof.refuter.probability.families import Family
from lossproof.refuter.worlds.conditions import point_in
from lossproof.refuter.worlds.world import Point, Tail, World


class EventValue(NamedTuple):
    """A value that some event gives to a family. An `Indexed` one stands for all its entries."""

    family: str
    value: Basic


def same(a: Any, b: Any) -> bool:
    if Jet in (type(a), type(b)):
        raise Abstain("a derivative by the value of a discrete variable")
    if type(a) is not Whole or type(b) is not Whole:
        if Whole in (type(a), type(b)):
            raise Abstain("a variable that is both a number and a vector")
        return not sign(a - b)
    if not all(map(same, a.seen, b.seen)):
        return False
    if a.name != b.name:
        raise Abstain("two arrays that may be equal")
    return True


def outcomes(
    world: World, family: Family, sources: list[EventValue], parameters: tuple, *, spare: bool
) -> list[Any]:
    """Distinct values. Taking them from the world meets most positivity conditions at once."""
    values: list[Any] = []
    for source in sources:
        for second in ((), parameters) if parameters else ((),):
            for value in _values(point_in(world, second), source.value):
                meter.spend(2 + len(values))
                if family.kind == "discrete" and type(value) is not Whole and not is_whole(value):
                    continue
                if not any(same(value, other) for other in values):
                    values.append(value)
    values = values or [ONE]
    if type(values[0]) is Whole:
        return values
    if spare and len(values) == 1 and family.is_table:
        is_fraction = type(values[0]) is fmpq and 0 < values[0] < 1
        values.append(values[0] / 2 if is_fraction else values[0] + 1)
    return sorted(values, key=rough)


def _values(point: Point, value: Basic) -> list[Any]:
    if not isinstance(value, Indexed):
        return [compiled_value(value)(point)]
    array: IndexedBase = value.base
    name = point.own_name(array.name)
    point.read(name, (None,) * len(value.indices))
    entries = list(point.world.tables[name].values())
    return [entry for entry in entries if type(entry) is not Tail]
