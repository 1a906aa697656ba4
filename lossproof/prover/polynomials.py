"""Ways of looking at a term. Nothing here makes or needs a proof."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction

from lossproof.kernel.terms import BOUND, Atom, Monomial, Number, Term, add, lift, substitute

Factors = list[tuple[Term, int]]
ONE = lift(1)
NIL = lift(0)
MAX_BINDINGS = 32
SUBSCRIPTED = ("apply", "matrix", "unit")  # the first argument says what has the subscripts


def term_of(monomial: Iterable[tuple[Atom, Number]], coefficient: Number = 1) -> Term:
    return Term({tuple(monomial): coefficient})


def rank(monomial: Monomial) -> tuple:
    """A lexicographic order on monomials, with the largest atoms first."""
    return tuple((a.key, n) for a, n in reversed(monomial))


def leading(term: Term) -> Monomial:
    return max(term.parts, key=rank)


def primitive(term: Term) -> tuple[Number, Term]:
    """Write a term as a number times one with coprime integer coefficients, the leading one > 0."""
    if term.atom:
        return 1, term
    values = term.parts.values()
    top, bottom = (
        math.gcd(*(c.numerator for c in values)),
        math.lcm(*(c.denominator for c in values)),
    )
    top *= 1 if term.parts[leading(term)] > 0 else -1
    if top == bottom:
        return 1, term
    plain: dict[Monomial, Number] = {
        m: c.numerator * (bottom // c.denominator) // top for m, c in term.parts.items()
    }
    return top if bottom == 1 else Fraction(top, bottom), Term(plain)


def quotient(monomial: Monomial, divisor: Monomial) -> Monomial | None:
    powers = dict(monomial)
    for a, n in divisor:
        have = powers.get(a, 0)
        if (have < n) if n > 0 else (have > n):
            return None
        powers[a] = have - n if type(have) is type(n) is int else constant(lift(have - n))
    return tuple(factor for factor in powers.items() if factor[1])


def divide(term: Term, divisor: Monomial) -> Term:
    """The quotient by a monomial, dropping the remainder."""
    quotients = ((quotient(monomial, divisor), c) for monomial, c in term.parts.items())
    return Term({monomial: c for monomial, c in quotients if monomial is not None})


def select(term: Term, keep: Callable[[Monomial], bool]) -> Term:
    return Term({monomial: c for monomial, c in term.parts.items() if keep(monomial)})


def integer_part(term: Term) -> Term:
    """The monomials that are integers, and the floor of the constant."""
    whole = select(term, lambda m: bool(m) and Term({m: term.parts[m]}).integer)
    return whole + math.floor(constant(term))


def constant(term: Term) -> Number:
    return term.parts.get((), 0)


def by_power(term: Term, atom: Atom) -> dict[Number, Term]:
    """The coefficients of a term, seen as a polynomial in one atom."""
    found: dict[Number, dict[Monomial, Number]] = {}
    for monomial, c in term.parts.items():
        rest = tuple(factor for factor in monomial if factor[0] is not atom)
        found.setdefault(dict(monomial).get(atom, 0), {})[rest] = c
    return {n: Term(parts) for n, parts in found.items()}


def by_factors(term: Term, chosen: Callable[[Atom], bool]) -> dict[Monomial, Term]:
    """The coefficients of a term, seen as a polynomial in the chosen atoms."""
    found: dict[Monomial, list[Term]] = {}
    for monomial, c in term.parts.items():
        rest = Term({tuple(f for f in monomial if not chosen(f[0])): c})
        found.setdefault(tuple(f for f in monomial if chosen(f[0])), []).append(rest)
    return {monomial: add(parts) for monomial, parts in found.items()}


def linear_in(term: Term, variable: Atom) -> tuple[Number, Term] | None:
    """(c, rest) if the term is c · variable + rest, with the rest free of the variable."""
    slope = term.parts.get(((variable, 1),))
    rest = term - variable.term * (slope or 0)
    return (slope, rest) if slope and variable not in rest.free else None


def inside(*terms: Term) -> Iterator[Atom]:
    """Every atom at any depth, once, inner ones first."""
    seen: set[Atom] = set()

    def visit(term: Term) -> Iterator[Atom]:
        for a in term.atoms:
            if a not in seen:
                seen.add(a)
                for arg in a.args:
                    yield from visit(arg)
                yield a

    for term in terms:
        yield from visit(term)


def is_closed(thing: Term | Atom) -> bool:
    """It mentions no index of a binder around it."""
    return thing.free.isdisjoint(BOUND)


def is_branching(term: Term) -> bool:
    return any(a.head in ("test", "abs") for a in inside(term))


def match(pattern: Atom, variables: tuple[Atom, ...], target: Atom) -> list[Term] | None:
    """Values of the variables that turn the pattern into the target."""
    if (pattern.head, pattern.label) != (target.head, target.label):
        return None
    if not pattern.free.difference(variables) <= target.free:
        return None
    for values in bindings(
        [pattern.term], variables, [target.term], ONE if pattern.head == "mean" else None
    ):
        if substitute(pattern.term, dict(zip(variables, values, strict=True))) == target.term:
            return values
    return None


def _subscripted(atom: Atom) -> tuple[Term, ...]:
    """An array and its subscripts, or the like: an event at its value, a mean at its outcome."""
    if atom.head == "mean":
        return ONE, atom.args[0]
    return atom.args if atom.head in (*SUBSCRIPTED, "event") else ()


def bindings(
    patterns: Iterable[Term],
    variables: tuple[Atom, ...],
    targets: Iterable[Term],
    spare: Term | None = None,
) -> Iterator[list[Term]]:
    """Guess values for variables by lining up the subscripts of equally named arrays.

    A variable for which nothing is found takes the `spare` value, if there is one.
    """
    entries = [entry for a in reversed([*inside(*targets)]) if (entry := _subscripted(a))]
    options: dict[Atom, dict[Term, None]] = {variable: {} for variable in variables}
    for pattern in inside(*patterns):
        if pattern.free.isdisjoint(variables) or not (own := _subscripted(pattern)):
            continue
        for entry in entries:
            if entry[0] != own[0] or len(entry) != len(own):
                continue
            for wanted, found in zip(own[1:], entry[1:], strict=True):
                mentioned = [v for v in variables if v in wanted.free]
                line = linear_in(wanted, mentioned[0]) if len(mentioned) == 1 else None
                if line and line[0] in (1, -1):
                    value = (found - line[1]) * line[0]
                    if is_closed(value) and (value.integer or not mentioned[0].integer):
                        options[mentioned[0]][value] = None
    guesses: list[list[Term]] = [[]]
    for variable in variables:
        values = list(options[variable]) or ([] if spare is None else [spare])
        guesses = [[*guess, value] for guess in guesses for value in values]
        del guesses[MAX_BINDINGS:]
    yield from guesses


def is_trivial(factors: Factors, term: Term) -> bool:
    return not factors or factors == [(term, 1)]
