"""A verdict may hang on how widely an assumption is read. Each check here raises `Doubt` if so."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import product
from typing import Any

from sympy import Basic, Eq, Symbol, Tuple, false, true
from sympy.core.function import AppliedUndef
from sympy.matrices.expressions.matexpr import MatrixElement

from lossproof.checking.indices import indices, is_bound
from lossproof.checking.letters import Doubt, Member, both_ways, carrier_of, is_variable, letters_in
from lossproof.language import Event, Given, Moment, Random, Statement
from lossproof.language.measures import shared_measure, without_measure
from lossproof.language.scoping import Ranged, Symbols, parts
from lossproof.notation.text import show
from lossproof.refuter import find_counterexample

_Slot = tuple[str, int]  # an array or function, and which of its arguments
_Ranges = dict[Symbol, tuple[Basic, ...]]


def _arguments(node: Any, ranges: _Ranges) -> Iterator[tuple[_Slot, Any, _Ranges]]:
    """What stands in each slot, with the ends of the ranges around it."""
    if isinstance(node, Ranged):
        ranges = ranges | {limits[0]: tuple(limits[1:]) for limits in node.args[1:]}
    if isinstance(node, Member | AppliedUndef | Random) or (
        isinstance(node, MatrixElement) and is_variable(node)
    ):
        found = node.args if isinstance(node, AppliedUndef) else node.indices
        yield from (((carrier_of(node), n), u, ranges) for n, u in enumerate(found))
    for part in node.args:
        yield from _arguments(part, ranges)


def _slots(condition: Basic, symbol: Symbol) -> dict[_Slot, set[Any]]:
    """Where the symbol is free in an argument."""
    found: dict[_Slot, set[Any]] = {}
    for slot, argument, ranges in _arguments(condition, {}):
        if symbol in argument.free_symbols and symbol not in ranges:
            found.setdefault(slot, set()).add(argument)
    return found


def require_no_stray_bound(statement: Statement, used: Iterable[Given]) -> None:
    """Beside x[i] > 0, the bound i ≥ 2 narrows nothing. Refuse a proof that goes outside it."""
    bounds = [given for given in statement.given if is_bound(given.condition)]
    sides = Tuple(statement.lhs, statement.rhs)
    for bound, given in product((given.condition for given in bounds), used):
        for index in bound.free_symbols.intersection(given.every).difference(Symbols(sides).free):
            slots = _slots(given.condition, index)
            uses = [(u, ranges) for slot, u, ranges in _arguments(sides, {}) if slot in slots]
            if uses and any(isinstance(u, Member) and v.is_number for u, v in both_ways(given)):
                raise Doubt(
                    f"beside {show(bound)}, {show(given.condition)} may be about one entry or all: "
                    f"write Implies({bound}, ...) for all, or name the index other than i, j or k"
                )
            places = {
                place.xreplace(dict(zip(ranges, ends, strict=True)))
                for place, ranges in uses
                for ends in product(*ranges.values())
            }
            if not all(_is_met(bound.subs(index, place), bounds) for place in places):
                raise Doubt(
                    f"{show(given)} is not narrowed by {show(bound)}, which this step goes "
                    f"outside: write Implies({bound}, ...), or give the bound another index"
                )


def _is_met(bound: Any, others: list[Given]) -> bool:
    if not bound.is_Relational:
        return bound is not false and all(_is_met(part, others) for part in bound.args)
    claim = Statement(bound.lhs, bound.rel_op, bound.rhs, tuple(others))
    return not find_counterexample(claim, thorough=False)


def require_no_other_reading(statement: Statement, is_refuted: Callable[[Statement], bool]) -> str:
    """No refutation counts that an index's range or a "for all", left unsaid, would take away.

    Of a subscript that is no index, the refutation stands, with the advice that is returned.
    """
    sides = Tuple(statement.lhs, statement.rhs)
    _require_same_measure(sides, statement.given)
    if ranges := _unsaid_ranges(sides, statement.given):
        statement = replace(statement, given=(*statement.given, *map(Given, ranges)))
        if not is_refuted(statement):
            advice = f"it fails outside the sum's range: assume {', '.join(map(str, ranges))}"
            if any(indices((bound.lhs for bound in ranges), Symbols(sides).bound)):
                raise Doubt(advice)
            return advice
    wider = {given: free for given in statement.given if (free := _at_one_point(given, sides))}
    general = (replace(g, every=(*g.every, *wider.get(g, ()))) for g in statement.given)
    if wider and not is_refuted(replace(statement, given=tuple(general))):
        given, (variable, *_) = next(iter(wider.items()))
        raise Doubt(
            f"{show(given)} is about one value of {show(variable)}, and the step fails at others: "
            f"write ForAll({variable}, ...) if it holds for all"
        )
    return ""


def _unsaid_ranges(sides: Basic, assumed: tuple[Given, ...]) -> list[Any]:
    """That each free subscript is within the range of the sum through its array."""
    free = set(Symbols(sides).free)
    free -= {u for g in assumed if is_bound(g.condition) for u in g.condition.free_symbols}
    found = list(_arguments(sides, {}))
    ends = {slot: ranges[u] for slot, u, ranges in found if u.is_integer and u in ranges}
    entries = {u: ends[slot] for slot, u, ranges in found if u in free and slot in ends}
    bounds = (b for u, (low, high) in entries.items() for b in (u >= low, u <= high))
    return [bound for bound in bounds if bound is not true and is_bound(bound)]


def _at_one_point(given: Given, sides: Basic) -> tuple[Symbol, ...]:
    """The variable of a function, a recurrence or a conditional mean, if the step needs others."""
    condition, found = given.condition, []
    uses = list(_arguments(sides, {}))
    calls = {carrier_of(u) for u in parts(condition) if isinstance(u, AppliedUndef)}
    moments = (u for u in parts(condition) if isinstance(u, Moment))
    values = {u.value for u in parts(*moments) if isinstance(u, Event)}
    for symbol in (u for u in Symbols(condition).free if u not in given.every):
        slots = _slots(condition, symbol).items()
        own = {slot: at for slot, at in slots if (slot[0] in calls and symbol in at) or len(at) > 1}
        others = (u not in own[slot] or symbol in ranges for slot, u, ranges in uses if slot in own)
        if any(others) or (symbol in values and not sides.has(symbol)):
            found.append(symbol)
    return tuple(found)


def _require_same_measure(sides: Basic, assumed: tuple[Given, ...]) -> None:
    letters = letters_in(Tuple(*(given.condition for given in assumed)))
    randoms = (u for u in parts(sides) if isinstance(u, Random) and u.name not in letters)
    unassumed = {without_measure(u).name: shared_measure([u]) for u in randoms}
    for given in (given for given in assumed if isinstance(given.condition, Eq)):
        name = given.condition.lhs
        if isinstance(name, Random) and (measure := unassumed.get(name.name)):
            raise Doubt(f"{show(given)} is not assumed under {measure}: write {measure}.of(...)")
