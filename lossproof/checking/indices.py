"""Which indices of a condition are general, so that it holds for all their values."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache

from sympy import And, Basic, Integral, Rel, Symbol
from sympy.core.function import AppliedUndef
from sympy.matrices.expressions.matexpr import MatrixElement

from lossproof.checking.letters import Member, carrier_of, is_variable
from lossproof.checking.line import Line
from lossproof.language import ForAll, Given, Random, is_whole
from lossproof.language.scoping import Ranged, Symbols, parts

_INDEX_NAMES = ("i", "j", "k")


def indices(symbols: Iterable[Symbol], ranged: Collection[Symbol]) -> Iterator[Symbol]:
    """Of these symbols, i, j and k if they are integers, and any that a range runs over."""
    for symbol in symbols:
        if _is_named_as_index(symbol) or (symbol in ranged and is_whole(symbol)):
            yield symbol


def _is_named_as_index(symbol: Symbol) -> bool:
    return bool(symbol.is_integer) and symbol.name in _INDEX_NAMES


class Ranges:
    """The arrays, functions and variables that each sum's index runs through."""

    def __init__(self) -> None:
        self.names: dict[Symbol, set[str]] = {}

    def add(self, *expressions: Basic) -> None:
        for node in parts(*expressions):
            for index in _run_by(node):
                if not _is_named_as_index(index):
                    self.names.setdefault(index, set()).update(_carriers(node, index))

    def spread(self, conditions: Iterable[Basic]) -> None:
        """By Eq(y[n], x[n]), a sum over the y[n] runs through the x[n] too."""
        conditions, before = tuple(conditions), 0
        while before < self._size():
            before = self._size()
            for condition in conditions:
                for index in self.reaching(condition):
                    self.names[index] |= _subscripted(condition)[index]

    def reaching(self, condition: Basic) -> list[Symbol]:
        """Its free symbols that a range runs over. One through other arrays only shares a name."""
        own = _subscripted(condition)
        shared = (index for index in own if index in self.names)
        return [index for index in shared if not own[index] or own[index] & self.names[index]]

    def _size(self) -> int:
        return sum(len(names) + 1 for names in self.names.values())


def _run_by(node: Basic) -> Iterable[Symbol]:
    is_range = isinstance(node, Ranged) and not isinstance(node, Integral)
    return [limits[0] for limits in node.args[1:]] if is_range else []


@lru_cache(maxsize=4096)
def _subscripted(condition: Basic) -> dict[Symbol, set[str]]:
    return {u: _carriers(condition, u) for u in Symbols(condition).free if is_whole(u)}


def _carriers(expression: Basic, index: Symbol) -> set[str]:
    kinds = Member | AppliedUndef | MatrixElement | Random
    found = (u for u in parts(expression) if isinstance(u, kinds) and u.has(index))
    return {carrier_of(u) for u in found if is_variable(u) or isinstance(u, Random)}


def general_indices(condition: Basic, steps: Symbols, ranges: Ranges) -> tuple[Symbol, ...]:
    """A condition with a free index holds for every index.

    Outside a subscript that is so only if the index is not free in the steps, and the condition
    is more than a bound such as i ≤ N.
    """
    own = Symbols(condition)
    return tuple(
        index
        for index in indices(own.free, ranges.reaching(condition))
        if index not in own.sizes
        if index in own.subscripts or not (index in steps.free or is_bound(condition))
    )


def is_bound(condition: Basic) -> bool:
    if isinstance(condition, And):
        return all(map(is_bound, condition.args))
    is_order = isinstance(condition, Rel) and condition.rel_op not in ("==", "!=")
    return is_order and all(
        part.is_Add or part.is_Mul or part.is_Rational or (part.is_Symbol and part.is_integer)
        for part in parts(*condition.args)
    )


def as_givens(condition: Basic, every: tuple[Symbol, ...]) -> tuple[Given, ...]:
    """The condition, with the variables of each `ForAll` in it moved to the front."""
    if isinstance(condition, ForAll):
        wider = tuple(dict.fromkeys((*every, *condition.variables)))
        return as_givens(condition.condition, wider)
    if isinstance(condition, And) and condition.has(ForAll):
        return tuple(given for part in condition.args for given in as_givens(part, every))
    return (Given(condition, every),)


def readings(conditions: Iterable[Basic], sides: Iterable[Basic]) -> dict[Given, Basic]:
    """Each condition as it is understood, and as it was written."""
    conditions, sides = tuple(conditions), tuple(sides)
    steps, ranges = Symbols(*sides), Ranges()
    ranges.add(*sides, *conditions)
    ranges.spread(conditions)
    return {
        given: condition
        for condition in conditions
        for given in as_givens(condition, general_indices(condition, steps, ranges))
    }


def read_in_order(lines: Iterable[Line]) -> dict[str, dict[str, tuple[Given, ...]]]:
    """For each line, the assumptions that it adds or makes more general, by label.

    Only the lines so far count, so a later line never changes an earlier verdict.
    """
    steps, ranges, assumptions = Symbols(), Ranges(), []
    general: dict[Basic, tuple[Symbol, ...]] = {}
    current: dict[str, tuple[Given, ...]] = {}
    changes: dict[str, dict[str, tuple[Given, ...]]] = {}
    for line in lines:
        if line.claim:
            steps.add(*line.parts)
        else:
            assumptions.append(line)
        changes[line.label] = {}
        ranges.add(*line.parts)
        ranges.spread(condition for each in assumptions for condition in each.conditions)
        wider = {c for c, every in general.items() if not set(every).issuperset(ranges.reaching(c))}
        for each in (u for u in assumptions if u is line or not wider.isdisjoint(u.conditions)):
            for condition in each.conditions:
                every = *general.get(condition, ()), *general_indices(condition, steps, ranges)
                general[condition] = tuple(dict.fromkeys(every))
            given = tuple(g for c in each.conditions for g in as_givens(c, general[c]))
            if current.get(each.label) != given:
                current[each.label] = changes[line.label][each.label] = given
    return changes
