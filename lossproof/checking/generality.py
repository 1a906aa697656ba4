"""A verdict may hang on how widely an assumption is read. It is then in doubt."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from itertools import combinations, product
from typing import Any, NamedTuple

from sympy import And, Basic, Eq, Implies, Ne, Or, Piecewise, Symbol, Tuple, true
from sympy.core.function import AppliedUndef
from sympy.matrices.expressions.matexpr import MatrixElement

from lossproof.checking.indices import indices, is_bound
from lossproof.checking.letters import (
    Doubt,
    Member,
    both_ways,
    carrier_of,
    conjuncts,
    is_variable,
    letters_in,
)
from lossproof.language import (
    Density,
    Event,
    Given,
    Moment,
    Random,
    Statement,
)
from lossproof.language.measures import shared_measure, without_measure
from lossproof.language.scoping import Ranged, Symbols, parts
from lossproof.notation.text import show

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


class Narrower(NamedTuple):
    """What may have been meant by a general condition. A proved step must hold under it too."""

    given: tuple[Given, ...]
    doubt: str
    needs_proof: bool = True  # otherwise it is enough that the refuter attacks it and fails


def narrower_readings(
    statement: Statement, used: Collection[Given], names: Collection[Basic]
) -> Iterator[Narrower]:
    """Each used condition as the ones beside it restrict it. `names` are those that are defined."""
    free = Symbols(statement.lhs, statement.rhs).free
    for given in (part for whole in used for part in conjuncts(whole) if part.every):
        others = [u for whole in statement.given for u in conjuncts(whole) if u != given]
        bounds = [c for u in others if is_bound(c := u.condition) and c.has(*given.every)]
        for index, (name, value) in product(given.every, both_ways(given)):
            is_alike = value.is_number or (index in free and not value.has(index))
            bound = And(*(bound for bound in bounds if bound.has(index)))
            if isinstance(name, Member) and name.has(index) and is_alike and bound is not true:
                yield Narrower(
                    (*others, replace(given, every=tuple(u for u in given.every if u != index))),
                    f"beside {show(bound)}, {show(given.condition)} may be about one entry or all: "
                    f"write Implies({bound}, ...) for all, or name the index other than i, j or k",
                )
        exceptions = list(_exceptions(given, others))
        if (guard := And(*bounds, *exceptions)) is not true:
            yield Narrower(
                (*others, Given(_only_if(guard, given, names), given.every)),
                f"the step needs {show(given)}, but the conditions beside that suggest only where "
                f"{show(guard)}: write Implies({guard}, ...), or use another index",
                needs_proof=bool(exceptions) or _is_unrolled(given, statement),
            )


def _is_unrolled(given: Given, statement: Statement) -> bool:
    """A recurrence, in a step about single entries. There the refuter's silence shows nothing."""
    slots = (_slots(given.condition, index) for index in given.every)
    recurring = {slot for own in slots for slot, at in own.items() if len(at) > 1}
    entries = _arguments(Tuple(statement.lhs, statement.rhs), {})
    is_single = any(slot in recurring and not at.has(*ranges) for slot, at, ranges in entries)
    return isinstance(given.condition, Eq) and is_single


def _only_if(guard: Basic, given: Given, names: Collection[Basic]) -> Basic:
    for name, value in both_ways(given):
        if name in names:  # a name needs a value everywhere, so it gets another one outside
            return Eq(name, Piecewise((1, guard), (2, True)) * value, evaluate=False)
    if isinstance(condition := given.condition, Implies):
        return Implies(guard & condition.args[0], condition.args[1])
    return Implies(guard, condition)


def _exceptions(given: Given, others: list[Given]) -> Iterator[Basic]:
    """Eq(W[i, i], 1) is an exception to Eq(W[i, j], c). Read as a case of it, it would fix c."""
    for (subject, value), other in product(both_ways(given), others):
        own = [index for index in given.every if subject.has(index)]
        if not both_ways(other) or all(u.is_integer for u in Symbols(value).free):
            continue
        places = {place for _, place, _ in _arguments(other.condition, {})}
        for chosen in product(places, repeat=len(own)):
            case = dict(zip(own, chosen, strict=True))
            if subject.xreplace(case) in both_ways(other)[0]:
                apart = [Ne(u, v) for u, v in combinations(own, 2) if case[u] == case[v]]
                single = (u for u in own if case[u] not in other.every and not value.has(u))
                if unlike := [*apart, *(Ne(u, case[u]) for u in single)]:
                    yield Or(*unlike)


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
    wider = {g: free for g in statement.given if (free := tuple(_at_one_point(g, sides)))}
    letters = dict.fromkeys(letter for free in wider.values() for letter in free)

    def widened(given: Given) -> Given:
        shared = (letter for letter in letters if _slots(given.condition, letter))
        every = dict.fromkeys((*given.every, *wider.get(given, ()), *shared))
        return replace(given, every=tuple(every))

    if wider and not is_refuted(replace(statement, given=tuple(map(widened, statement.given)))):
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


def _at_one_point(given: Given, sides: Basic) -> Iterator[Symbol]:
    """The variable of a function, a sequence or a distribution, if the step needs other values."""
    condition, uses = given.condition, list(_arguments(sides, {}))
    calls = {carrier_of(u) for u in parts(condition) if isinstance(u, AppliedUndef)}
    known, asked = (
        {u for u in parts(each) if isinstance(u, Moment | Density)} for each in (condition, sides)
    )
    values = {u.value for u in parts(*known) if isinstance(u, Event)}
    arguments = Symbols(*known).free.keys() - Symbols(*known).subscripts
    for symbol in (u for u in Symbols(condition).free if u not in given.every):
        slots = _slots(condition, symbol)
        is_formula = isinstance(condition, Eq) and all(u.has(symbol) for u in condition.args)
        is_elsewhere = (
            (u not in at or symbol in ranges)
            and (is_formula or len(at) > 1 or u.has(symbol) or (slot[0] in calls and symbol in at))
            for slot, u, ranges in uses
            if (at := slots.get(slot))
        )
        is_of_law = is_formula and symbol in arguments and not asked <= known
        is_of_density = is_formula and bool(asked) and symbol in values and not sides.has(symbol)
        if any(is_elsewhere) or is_of_law or is_of_density:
            yield symbol


def _require_same_measure(sides: Basic, assumed: tuple[Given, ...]) -> None:
    letters = letters_in(Tuple(*(given.condition for given in assumed)))
    randoms = (u for u in parts(sides) if isinstance(u, Random) and u.name not in letters)
    unassumed = {without_measure(u).name: shared_measure([u]) for u in randoms}
    for given in (given for given in assumed if isinstance(given.condition, Eq)):
        name = given.condition.lhs
        if isinstance(name, Random) and (measure := unassumed.get(name.name)):
            raise Doubt(f"{show(given)} is not assumed under {measure}: write {measure}.of(...)")
