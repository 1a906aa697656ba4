"""Statements whose meaning is in doubt. These are unknown, whatever the kernel could prove."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from sympy import Basic, IndexedBase, Subs, Symbol

from lossproof.language import (
    BUILT_UNREPAIRED,
    Density,
    DensityFormula,
    Group,
    Named,
    Random,
    Statement,
)
from lossproof.language.scoping import Ranged, Symbols, parts
from lossproof.notation.text import show


def ambiguity(statement: Statement) -> str:
    """Why the statement may not mean what its author did, or nothing."""
    sides = statement.lhs, statement.rhs
    everything = (*sides, *(given.condition for given in statement.given))
    special = [node for expression in everything for node in _special_parts(expression)]
    if BUILT_UNREPAIRED and (sides[0] == sides[1] or _any_unrepaired(everything)):
        return (
            "SymPy can spoil a Mod or a Subs as it builds one, and some were built before "
            "lossproof was loaded: put `from lossproof import prove` above your formulas"
        )
    for node in (node for node in special if isinstance(node, Subs)):
        for at, point in enumerate(node.point):
            if later := Symbols(point).free.keys() & set(node.variables[at + 1 :]):
                return (
                    f"a Subs both brings in {show(min(later, key=str))} and replaces it, so the "
                    "order matters: give the two different names"
                )
    for node in (node for node in special if isinstance(node, DensityFormula)):
        at, is_discrete = node.args[1], getattr(node.distribution, "is_discrete", False)
        if is_discrete and not at.is_integer and not isinstance(at, Random):
            return (
                f"{show(node.distribution)} has mass only at whole numbers, and {show(at)} is not "
                "known to be one: declare it with integer=True"
            )
    return Meanings().clash(everything)


def _any_unrepaired(expressions: Iterable[Basic]) -> bool:
    old = set(map(id, BUILT_UNREPAIRED))
    return any(id(node) in old for node in parts(*expressions))


@lru_cache(maxsize=4096)
def _special_parts(expression: Basic) -> tuple[Any, ...]:
    kinds = Named | Group | Subs | Symbol | IndexedBase | DensityFormula
    return tuple({node: None for node in parts(expression) if isinstance(node, kinds)})


class Meanings:
    """What each name has stood for so far."""

    def __init__(self) -> None:
        self._first: dict[tuple[str, bool], Basic] = {}

    def clash(self, expressions: Iterable[Basic]) -> str:
        """Take in the names of these expressions. Say so if one has a second meaning."""
        found = ""
        for node in (node for each in expressions for node in _special_parts(each)):
            if isinstance(node, Subs | DensityFormula) or not node.name:
                continue
            first = self._first.setdefault((node.name, isinstance(node, Group)), node)
            # Two symbols of one name are for the kernel to refuse, step by step.
            is_name = isinstance(first, Named | Group) or isinstance(node, Named)
            if is_name and first != node and unfolded(first) != unfolded(node):
                both = " and ".join(map(_spelled_out, (first, node)))
                found = found or f"the name {show(node.name)} stands for both {both}"
        return found


def _spelled_out(node: Basic) -> str:
    if isinstance(node, Named | Group):
        return ", ".join(map(show, node.args[1:]))
    return "a symbol"


def unfolded(node: Basic, bound: tuple[Basic, ...] = ()) -> Any:
    """The tree without its names, as plain tuples, so that SymPy simplifies nothing."""
    if isinstance(node, Named):
        return unfolded(node.value, bound)
    if not node.args:
        return bound.index(node) if node in bound else node
    if isinstance(node, Density):
        return tuple(
            frozenset(unfolded(event, bound) for event in side)
            for side in (node.targets, node.conditions)
        )
    if isinstance(node, Group):
        return frozenset(unfolded(event, bound) for event in node.args[1:])
    if isinstance(node, Ranged):
        limits = []
        for index, *ends in reversed(node.args[1:]):
            limits.append(tuple(unfolded(end, bound) for end in ends or [index]))
            bound = (index, *bound) if ends else bound
        return node.func, unfolded(node.args[0], bound), *limits
    inner = [unfolded(part, bound) for part in node.args]
    if (node.is_Add or node.is_Mul) and node.is_commutative:
        return node.func, frozenset(Counter(inner).items())
    return node.func, *inner
