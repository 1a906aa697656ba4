"""Writes out the tables that an example drew from, and the outcome that it looked at."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import sympy
from sympy import Basic, Symbol

from lossproof.refuter.moments.laws import middle
from lossproof.refuter.moments.outcomes import Continuum, Member, notes_at
from lossproof.refuter.moments.space import Space
from lossproof.refuter.moments.tables import DRAWN_IN, HALF_WIDTH, Row
from lossproof.refuter.probability.structure import SWITCH_NAMES
from lossproof.refuter.worlds.world import Point

Number = Callable[[Any], Basic]
_STATES = {-1: "<", 0: "=", 1: ">"}


def drawn_from(points: Iterable[Point], number: Number) -> dict[str, Basic]:
    found: dict[str, Basic] = {}
    tables: dict[str, Basic] = {}
    for point in points:
        space: Space = point.world.network
        for member, value in point.draw.values.items() if point.draw else ():
            found[_name(member)] = number(value)
        for (name, is_later, states, _), row in notes_at(point).rows.items():
            tables |= _table(point, name, is_later, states, row, number)
        for (member, *inputs), table in notes_at(point).laws.items():
            for (coin, _), _ in zip(space.parents(member), inputs, strict=True):
                if coin in SWITCH_NAMES:
                    tables |= _tilted(space, member[0], coin, table, number)
        for name, steps in space.structure.steps.items():
            for indices, formula in steps:
                found[_name((name, tuple(u.expression for u in indices)))] = formula.expression
    return found | dict(sorted(tables.items()))


def _name(member: Member) -> str:
    name, at = member
    return f"{name}[{', '.join(map(str, at))}]" if at else name


def _general(space: Space, name: str) -> str:
    return _name((name, tuple("ijklmn"[: space.structure.families[name].rank])))


def _coin(space: Space, name: str) -> dict[str, Basic]:
    return {f"p({_general(space, name)})": sympy.Dict({0: sympy.S.Half, 1: sympy.S.Half})}


def _table(
    point: Point, name: str, is_later: int, states: tuple[int, ...], row: Row, number: Number
) -> dict[str, Basic]:
    space: Space = point.world.network
    family = space.structure.families[name]
    found: dict[str, Basic] = {}
    known, inputs, remaining = [], [], list(states)
    for parent in space.design.graph.parents_of((name, (1,) * family.rank)):
        shown = _general(space, parent[0])
        if parent[0] in SWITCH_NAMES:
            known.append(f"{shown}={remaining.pop(0) + 1}")
            found |= _coin(space, parent[0])
        elif (edge := space.threshold(point, parent)) is None:
            known.append(shown)
            inputs.append(Symbol(shown))
        else:
            known.append(f"{shown}{_STATES[remaining.pop(0)]}{number(edge)}")
    if family.rank and space.is_uneven(name):
        known.append("i>1" if is_later else "i<=1")
    centre, spread = row.centre_and_spread(inputs, number)
    chances: dict[Basic, Basic] = {}
    for chance, offset in zip(row.chances, row.offsets, strict=True):
        value = centre + spread * number(offset * DRAWN_IN if family.is_continuous else offset)
        if row.is_normal:
            value = Symbol(f"normal({centre}, {abs(spread)})")
        elif family.is_continuous:
            reach = abs(spread) * number(HALF_WIDTH)
            value = Symbol(f"uniform({value - reach}, {value + reach})")
        chances[value] = chances.get(value, 0) + number(chance)
    label = " | ".join(filter(None, (_general(space, name), ", ".join(known))))
    found[f"p({label})"] = sympy.Dict(chances)
    if name == space.design.graph.tied:
        low, high = (centre + spread * number(offset) for offset in row.offsets)
        agree = sympy.Eq(Symbol(f"{name}[1]"), Symbol(f"{name}[2]"))
        found[f"{name}[3]"] = sympy.Piecewise((low, agree), (high, True))
    return found


def _tilted(space: Space, name: str, coin: str, table: list, number: Number) -> dict[str, Basic]:
    value, first = _general(space, name), table[0][1]
    edge = number(middle(first)) if type(first) is Continuum else number(first) + 1
    above = Symbol(f"[{value}>={edge}]") - Symbol(f"P({value}>={edge})")
    tilt = 1 + (2 * Symbol(_general(space, coin)) - 1) * above
    label = f"p({value} | {_general(space, coin)})"
    return _coin(space, coin) | {label: Symbol(f"p({value})") * tilt}
