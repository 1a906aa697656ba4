"""Assumptions by which a symbol may depend on a variable, though no equation gives it outright.

The kernel would hold such a symbol fixed. The author may not mean that, so the step is unknown.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from sympy import Add, Basic, Derivative, Eq, Implies, Indexed, IndexedBase, MatrixSymbol, Symbol
from sympy.core.function import AppliedUndef

from lossproof.language import Given, Law, Moment, Random, is_random
from lossproof.language.scoping import Ranged, Symbols, parts
from lossproof.notation.text import show

Name = Symbol | Indexed | AppliedUndef | MatrixSymbol


class Doubt(Exception):
    """An equation may be meant to move a symbol, and it is not clear how."""


def advice(given: Given) -> str:
    return (
        f"it is not clear what {show(given.condition)} holds fixed. Write a definition as "
        'Eq(name, value) or Named("name", value), a constraint as Eq(a - b, 0), and the point of '
        "a derivative with Subs"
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
    return str(name.base.name if isinstance(name, Indexed) else name.name)


@lru_cache(maxsize=4096)
def names_in(expression: Basic) -> frozenset[str]:
    kinds = IndexedBase | AppliedUndef | MatrixSymbol
    carriers = (node for node in parts(expression) if isinstance(node, kinds))
    return frozenset(map(carrier_of, (*Symbols(expression).free, *carriers)))


def _unbound_reals(expression: Basic) -> set[str]:
    """What an equation could be solved for: its symbols, and the entries outside its sums."""
    found = parts(expression, stop=Ranged | Indexed | Derivative | AppliedUndef)
    entries = {carrier_of(u) for u in found if isinstance(u, Indexed) and not u.is_integer}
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
            loose, is_point = _unbound_reals(side) - moving, isinstance(other, Name)
            is_sole = len(loose) == 1 and moving.isdisjoint(names_in(side))
            if is_sole and not is_point and (body is None or loose & names_in(body)):
                raise Doubt(advice(given))
            if is_point and not is_sole:
                continue
            loose |= _unbound_reals(other) - moving
            if any(loose & names_in(term) for term in still):
                raise Doubt(advice(given))


def require_no_normaliser(equations: Iterable[Given], moving: frozenset[str], body: Basic) -> None:
    """Σ exp(w y)/Z = 1 defines Z."""
    for given in equations:
        for total, other in both_ways(given):
            loose = _unbound_reals(total) - moving
            is_mass = (
                other == 1
                and any(isinstance(u, Ranged) for u in parts(total))
                and moving & names_in(total)
            )
            if is_mass and len(loose) == 1 and loose & names_in(body):
                raise Doubt(advice(given))


def require_room_to_vary(constraints: Iterable[Given], over: Sequence[Basic]) -> None:
    """An optimum among the stationary points, or the roots of an equation, is seldom meant."""
    names = {carrier_of(parameter) for parameter in over}
    is_one_real = len(over) == 1 and over[0].is_Symbol and not over[0].is_integer
    for given in (given for given in constraints if names & names_in(given.condition)):
        slopes = (u for u in parts(given.condition) if isinstance(u, Derivative))
        if is_one_real or any(names & names_in(u.args[1][0]) for u in slopes):
            raise Doubt(
                f"{show(given.condition)} leaves the optimum only its own solutions to choose "
                "from: take the optimum above that assumption, or without it"
            )


def require_not_random(assumptions: Iterable[Given]) -> None:
    """A symbol is not random, so Eq(u, m + s Z) would make Z constant."""
    for given in assumptions:
        sides = given.condition.args if isinstance(given.condition, Eq) else ()
        for name, value in zip(sides, sides[::-1], strict=True):
            is_real = isinstance(name, Symbol | Indexed) and not name.is_integer
            if is_real and is_random(value) and not isinstance(sides[0], Random):
                raise Doubt(
                    f"{show(name)} is not random, but {show(given.condition)} equates it to "
                    'something that is: make it a Random, or write Named("name", value)'
                )


def require_no_recurrence(equations: Iterable[Given], variables: frozenset[str]) -> None:
    """By Eq(x[2], tanh(x[1])), one entry moves with another that a derivative is taken by."""
    for given in equations:
        for side, other in both_ways(given):
            if isinstance(side, Indexed) and carrier_of(side) in variables & names_in(other):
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
