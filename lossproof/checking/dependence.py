"""Assumptions by which a symbol may depend on a variable, though no equation gives it outright.

The kernel would hold such a symbol fixed. The author may not mean that, so the step is unknown.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from sympy import (
    Add,
    Basic,
    Derivative,
    Eq,
    Implies,
    Indexed,
    IndexedBase,
    MatrixSymbol,
    Ne,
    S,
    Sum,
    Symbol,
)
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational
from sympy.matrices.expressions.matexpr import MatrixElement

from lossproof.language import Given, Law, Moment, Random, is_random
from lossproof.language.matrices import IndexedMatrix, MatrixVariable
from lossproof.language.scoping import Ranged, Symbols, parts
from lossproof.notation.text import show

Name = Symbol | Indexed | AppliedUndef | MatrixVariable
Member = Indexed | IndexedMatrix


class Doubt(Exception):
    """An equation may be meant to move a symbol, and it is not clear how."""


def advice(given: Given) -> str:
    return (
        f"it is not clear what {show(given.condition)} holds fixed. Write a definition as "
        'Eq(name, value) or Named("name", value), a constraint as Eq(a - b, 0), and the point of '
        "a derivative with Subs"
    )


def lacks_subscript(given: Given, name: Basic) -> str:
    return (
        f"{show(given)} gives {show(name)} one value at every index: add the subscript, or write "
        "Eq(a - b, 0) if that is meant"
    )


def equation_in(given: Given) -> Eq | None:
    condition = given.condition
    condition = condition.args[1] if isinstance(condition, Implies) else condition
    if not isinstance(condition, Eq) or not condition.has(Random):
        return condition if isinstance(condition, Eq) else None
    return condition if condition.has(Moment) and not is_random(condition) else None


def both_ways(given: Given) -> tuple[Any, ...]:
    """Both ways round."""
    sides = tuple(getattr(equation_in(given), "args", ()))
    return sides, sides[::-1]


def carrier_of(name: Any) -> str:
    """The name of a symbol, or of the array, matrix or function that this is a part of."""
    if isinstance(name, MatrixElement):
        return carrier_of(name.parent)
    return str(name.base.name if isinstance(name, Indexed) else name.name)


def is_variable(node: Basic) -> bool:
    """A name, or an entry of a matrix that has one."""
    return isinstance(node.parent if isinstance(node, MatrixElement) else node, Name)


@lru_cache(maxsize=4096)
def names_in(expression: Basic) -> frozenset[str]:
    kinds = IndexedBase | AppliedUndef | MatrixVariable
    carriers = (node for node in parts(expression) if isinstance(node, kinds))
    return frozenset(map(carrier_of, (*Symbols(expression).free, *carriers)))


def _unbound_reals(expression: Basic) -> set[str]:
    """What an equation could be solved for: its symbols, and the entries outside its sums."""
    found = parts(expression, stop=Ranged | Indexed | Derivative | AppliedUndef)
    entries = {
        carrier_of(u) for u in found if isinstance(u, Member | MatrixSymbol) and not u.is_integer
    }
    free = Symbols(expression).free
    found = parts(expression, stop=Indexed | Derivative | AppliedUndef)
    return entries | {u.name for u in found if u in free and not u.is_integer}


def _terms(body: Basic | None) -> Iterator[Basic]:
    """The summands of a differentiated expression, those of its sums included."""
    for term in () if body is None else Add.make_args(body):
        yield from _terms(term.args[0]) if isinstance(term, Ranged) else [term]


def require_no_hidden_name(
    equations: Iterable[Given], moving: frozenset[str], body: Basic | None = None
) -> None:
    """Refuse Eq(σ², mse), which names a square, and Eq(y, θ x + r) where r stands alone.

    `body` is what is differentiated, if anything is.
    """
    still = [term for term in _terms(body) if moving.isdisjoint(names_in(term))]
    for given in equations:
        for side, other in both_ways(given):
            if moving.isdisjoint(names_in(other)):
                continue
            loose, is_point = _unbound_reals(side) - moving, is_variable(other)
            is_sole = len(loose) == 1 and moving.isdisjoint(names_in(side))
            if is_sole and not is_point and (body is None or loose & names_in(body)):
                raise Doubt(advice(given))
            if is_point and not is_sole:
                continue
            loose |= _unbound_reals(other) - moving
            if any(loose & names_in(term) for term in still):
                raise Doubt(advice(given))


def require_no_normaliser(equations: Iterable[Given], moving: frozenset[str], body: Basic) -> None:
    """Σ exp(w y)/Z = 1 defines Z, and p + q = 1 defines q."""
    for given in equations:
        for total, other in both_ways(given):
            loose = _unbound_reals(total) - moving
            has_range = any(isinstance(u, Ranged) for u in parts(total))
            is_total = other == 1 if has_range else other.is_number and other != 0
            is_mass = is_total and moving & names_in(total)
            if is_mass and len(loose) == 1 and loose & names_in(body):
                raise Doubt(advice(given))


def require_room_to_vary(constraints: Iterable[Given], over: Sequence[Basic]) -> None:
    """An optimum among the stationary points, or the roots of an equation, is seldom meant."""
    names = {carrier_of(parameter) for parameter in over}
    is_one_real = len(over) == 1 and over[0].is_Symbol and not over[0].is_integer
    for given in (given for given in constraints if set(over).isdisjoint(given.every)):
        # An equation in unknown functions of the parameter may hold at all its values.
        is_direct = not set(over).isdisjoint(parts(given.condition, stop=AppliedUndef))
        slopes = (u for u in parts(given.condition) if isinstance(u, Derivative))
        is_solved = is_one_real and is_direct and names & names_in(given.condition)
        if is_solved or any(names & names_in(u.args[1][0]) for u in slopes):
            raise Doubt(
                f"{show(given.condition)} leaves the optimum only its own solutions to choose "
                "from: take the optimum above that assumption, or without it"
            )


def require_not_random(assumptions: Iterable[Given]) -> None:
    """A symbol is not random, so Eq(u, m + s Z) would make Z constant."""
    for given in assumptions:
        condition = given.condition
        condition = condition.args[1] if isinstance(condition, Implies) else condition
        sides: tuple[Any, ...] = condition.args if isinstance(condition, Eq) else ()
        for name, value in zip(sides, sides[::-1], strict=True):
            is_real = is_variable(name) and not name.is_integer and not name.has(Random)
            if is_real and is_random(value) and not isinstance(sides[0], Random):
                raise Doubt(
                    f"{show(carrier_of(name))} is not random, but an assumption equates it to "
                    'something that is: make it a Random, or write Named("name", value)'
                )


def require_no_model(
    given: Given, name: Any, value: Basic, moving: frozenset[str], body: Basic
) -> None:
    """Eq(y, X w + r) has the form of a definition of y, but in a fit of y it is r that moves."""
    terms = Add.make_args(value)
    spare = {carrier_of(term) for term in terms if is_variable(term)} - moving
    fitted = [term for term in terms if moving & names_in(term)]
    if not spare or any(term.could_extract_minus_sign() for term in fitted):
        return
    inside = names_in(body)
    if carrier_of(name) in inside:
        is_model = all(_linkable(term) <= inside for term in fitted)
    else:
        is_model = any(spare & names_in(u) and moving.isdisjoint(names_in(u)) for u in _terms(body))
    if is_model:
        raise Doubt(advice(given))


def require_distinct_indices(assumptions: Iterable[Given]) -> None:
    """That x[i] and x[j] are orthogonal for every i and j makes each of them 0."""
    for given in assumptions:
        condition = given.condition
        if not isinstance(condition, Eq) or S.Zero not in condition.args or condition.has(Random):
            continue
        for term in (u for u in parts(condition) if u.is_Mul or u.is_MatMul):
            members = [u for u in parts(term) if isinstance(u, Member)]
            rows = [{(carrier_of(u), k) for k in given.every if k in u.indices} for u in members]
            single = {row.pop() for row in rows if len(row) == 1}
            is_all = len(Add.make_args(max(condition.args, key=lambda u: u != 0))) == 1
            if is_all and len(dict(single)) < len(single):
                raise Doubt(
                    f"{show(given)} includes the case in which the indices are equal: write "
                    "Implies(Ne(i, j), ...) to leave that out"
                )


def require_indices_in_step(assumptions: Iterable[Given]) -> None:
    """A general index in the wrong place makes all entries of an array alike."""
    for given in (given for given in assumptions if given.every):
        condition, every = given.condition, set(given.every)
        sides: tuple[Any, ...] = condition.args if isinstance(condition, Relational) else ()
        general = [every & Symbols(side).free.keys() for side in sides]
        is_copy = isinstance(condition, Eq) and isinstance(sides[0], Random) and is_random(sides[1])
        if is_copy and general[1] - general[0]:
            raise Doubt(lacks_subscript(given, sides[0]))
        is_order = sides and not isinstance(condition, Eq | Ne)
        if is_order and all(isinstance(u, Indexed) and every >= set(u.indices) for u in sides):
            first, second = sides
            if first.base == second.base and general[0] != general[1]:
                raise Doubt(
                    f"{show(given)} holds both ways round, so all entries are equal: write "
                    "Implies(i <= j, ...), or fix an index"
                )
        for total in (u for u in parts(condition) if isinstance(u, Sum) and len(u.args) == 2):
            inside = Symbols(total.args[0]).free.keys()
            if total.args[1][0] not in inside and every & inside:
                raise Doubt(f"{show(given)} sums over an index that its terms do not have")


def require_no_recurrence(equations: Iterable[Given], variables: frozenset[str]) -> None:
    """By Eq(x[2], tanh(x[1])) or Eq(x[1] + x[2], 1), one entry moves with another."""
    for given in equations:
        for side, other in both_ways(given):
            is_part = isinstance(side, Member | MatrixElement) and is_variable(side)
            entries = [u for u in Add.make_args(side) if isinstance(u, Member)]
            is_total = other.is_number and other != 0 and len(entries) > 1
            if is_part and carrier_of(side) in variables & names_in(other):
                raise Doubt(advice(given))
            if is_total and variables.issuperset(map(carrier_of, entries)):
                raise Doubt(advice(given))


def require_unlinked(
    assumptions: Iterable[Given], variables: frozenset[str], body: Basic, *, is_bound: bool
) -> None:
    """Refuse a body that depends on the variable only by way of equations or laws.

    An assumption cannot speak of a bound variable at all, so then any such link is refused.
    """
    inside = _linkable(body)
    if not is_bound and not variables.isdisjoint(names_in(body)):
        return
    links = {g: _linkable(g.condition) - set(map(str, g.every)) for g in assumptions if is_link(g)}
    for first in (given for given, names in links.items() if names & variables):
        reached, before = links[first], frozenset[str]()
        while reached != before:
            before = reached
            reached = reached.union(*(names for names in links.values() if names & reached))
        if inside & (links[first] if is_bound else reached) - variables:
            raise Doubt(_about_a_law(first) if first.condition.has(Law) else advice(first))


def is_link(given: Given) -> bool:
    return bool(given.condition.has(Eq, Law))


def _about_a_law(given: Given) -> str:
    return (
        f"{show(given.condition)} has a constant that is also a variable of this step: make it a "
        "random variable that the law is given, and condition on it"
    )


@lru_cache(maxsize=4096)
def _linkable(expression: Basic) -> frozenset[str]:
    """Sharing only an index or a count is no link."""
    found = list(parts(expression))
    whole = {node.name for node in found if isinstance(node, Symbol) and node.is_integer}
    return names_in(expression) - whole | {node.name for node in found if isinstance(node, Random)}
