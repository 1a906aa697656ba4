"""Write a term as a sum of known bounds, their products and squares, by linear programming.

The bounds include assumptions and earlier steps, so a chain of any length is followed at once.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from itertools import combinations, combinations_with_replacement, islice
from typing import NamedTuple

from lossproof.kernel.logic import Claim, Fact, Goal
from lossproof.kernel.terms import NEG, NONZERO, POS, Monomial, Number, Term, make, multiply
from lossproof.prover.bounds.constants import enclosures
from lossproof.prover.bounds.inequality import Inequality, from_absurdity
from lossproof.prover.bounds.simplex import conic_weights
from lossproof.prover.context import BY_BOUNDS, BY_CASES, BY_FACTORS, BY_SHAPE, Scope
from lossproof.prover.facts import combine, forward, scaled, signs, square, times
from lossproof.prover.polynomials import NIL, ONE, bindings, quotient, term_of
from lossproof.prover.tactics.inequalities import bounds_of

MAX_BOUNDS = 40
MAX_MULTIPLIED = 10  # bounds whose products in pairs are tried
MAX_SQUARED = 9  # monomials whose sums and differences are squared
MAX_COMPARED = 6
MAX_TERMS = 80
_RATIOS = (1, 2, Fraction(1, 2))
_INCREASING = ("log", "pow", "atan", "erf")
_REDUCIBLE = ("inv", "abs", "pow", "exp", "cos")  # a product of these may not be in normal form


class Summand(NamedTuple):
    """A term that is not negative. Most are never used, so the proof is made on demand."""

    term: Term
    is_positive: bool
    proof: Callable[[], Fact]

    @classmethod
    def of(cls, fact: Fact) -> Summand:
        return cls(fact.claim.gap, signs(fact) == POS, lambda: fact)


def by_combination(goal: Inequality) -> Fact | None:
    scope, term = goal.scope, goal.term
    if len(term.parts) > MAX_TERMS:
        return None
    bounds = _bounds(scope, term)
    summands = [Summand.of(fact) for fact in (combine(ONE, NIL), *bounds)]
    for more in (
        (),
        _multiples(scope, term, bounds),
        _products(scope, bounds),
        _squares(scope, term),
    ):
        count = len(summands)
        summands += more
        if (more == () or len(summands) > count) and (found := _solve(goal, summands)):
            return found
    return None


def _solve(goal: Inequality, summands: list[Summand]) -> Fact | None:
    monomials = {m: None for u in (goal.term, *(s.term for s in summands)) for m in u.parts if m}
    signed = (_oriented(goal.scope.sign(term_of(m), effort=BY_SHAPE)) for m in monomials)
    summands = [*summands, *(Summand.of(fact) for fact in signed if fact)]
    vectors: list[dict] = [dict(summand.term.parts) for summand in summands]
    target: dict = goal.term.parts
    if goal.wanted == POS:
        # Some multiple of the term has a weight of 1 on the positive summands.
        for vector, summand in zip(vectors, summands, strict=True):
            vector |= {"positive": 1} if summand.is_positive else {}
        vectors.append(dict((-goal.term).parts))
        target = {"positive": 1}
    if (weights := conic_weights(target, vectors)) is None:
        return None
    multiple = weights.pop(len(summands), 0) if goal.wanted == POS else 1
    total = combine(
        goal.term * multiple, NIL, *((c, summands[at].proof()) for at, c in weights.items())
    )
    if multiple:
        return scaled(total, Fraction(1) / multiple)
    absurd = goal.scope.by("both", NIL, POS, signs(combine(NIL, NIL)), using=[total])
    return from_absurdity(Claim(goal.term, POS), absurd)


def _oriented(fact: Fact) -> Fact | None:
    side = signs(fact) & NONZERO
    return scaled(fact, 1 if side == POS else -1) if side in (NEG, POS) else None


def _bounds(scope: Scope, term: Term) -> list[Fact]:
    """Facts `g ≥ 0` that share an atom with the term, or with one of them, nearest first."""
    found = [*enclosures(scope, term), *_instances(scope, term), *_images(scope, term)]
    bounds = {fact.claim: fact for fact in found}
    atoms = list(dict.fromkeys([*term.atoms, *(a for fact in found for a in fact.claim.gap.atoms)]))
    for atom in atoms:
        for fact in bounds_of(scope, atom, BY_BOUNDS) if len(bounds) < MAX_BOUNDS else ():
            bounds.setdefault(fact.claim, fact)
            atoms += [a for a in fact.claim.gap.atoms if a not in atoms]
    return list(bounds.values())


def _instances(scope: Scope, term: Term) -> Iterator[Fact]:
    """What holds for all values of several variables, at the values that the term suggests."""
    for fact, variables, guards in scope.schemas:
        general = Goal(fact.claim, guards, variables)
        for values in bindings([fact.claim.gap], variables, [term]) if variables[1:] else ():
            instance = scope.attempt("specialise", general, *values, using=[fact])
            tidy = instance and _oriented(forward(instance, scope.form(instance.claim.gap)))
            if tidy and tidy.claim.gap.number is None:
                yield tidy


def _images(scope: Scope, term: Term) -> Iterator[Fact]:
    """The order of f(u) and f(v) in the term, for increasing f, where that of u and v is known."""
    images = [a.term for a in term.atoms if a.head in _INCREASING and a.free]
    exps = (tuple(f for f in monomial if f[0].head == "exp") for monomial in term.parts)
    images += [term_of(monomial) for monomial in dict.fromkeys(exps) if monomial]
    pairs = (pair for pair in combinations(images, 2) if len({u.atoms[0].head for u in pair}) == 1)
    for first, second in islice(pairs, MAX_COMPARED):
        if fact := _oriented(scope.sign(first - second, effort=BY_CASES)):
            yield fact


def _product(scope: Scope, first: Fact, second: Fact) -> Summand:
    is_positive = signs(first) == signs(second) == POS
    return _tidied(
        scope,
        first.claim.gap * second.claim.gap,
        is_positive,
        partial(times, (first, 1), (second, 1)),
    )


def _tidied(scope: Scope, term: Term, is_positive: bool, proof: Callable[[], Fact]) -> Summand:
    if all(a.head not in _REDUCIBLE for a in term.atoms):
        return Summand(term, is_positive, proof)
    equation = scope.reduce(term)
    return Summand(equation.claim.right, is_positive, lambda: forward(proof(), equation))


def _multiples(scope: Scope, term: Term, bounds: list[Fact]) -> Iterator[Summand]:
    """Each bound, times what turns one of its monomials into one of the term's."""
    for bound in (fact for fact in bounds if len(fact.claim.gap.parts) > 1):
        ratios = (
            quotient(whole, part) for whole in term.parts for part in bound.claim.gap.parts if part
        )
        for ratio in filter(None, dict.fromkeys(ratios)):
            if factor := _oriented(scope.sign(term_of(ratio), effort=BY_FACTORS)):
                yield _product(scope, factor, bound)


def _products(scope: Scope, bounds: list[Fact]) -> Iterator[Summand]:
    for first, second in combinations_with_replacement(bounds[:MAX_MULTIPLIED], 2):
        if len(first.claim.gap.parts) + len(second.claim.gap.parts) > 2:
            yield _product(scope, first, second)


def _squares(scope: Scope, term: Term) -> Iterator[Summand]:
    """(u ± r v)², for monomials whose squares are in the term or midway between two that are."""
    if any(a.head in _REDUCIBLE and a.head != "exp" for a in term.atoms):
        return
    roots = {root: c for m, c in term.parts.items() if c > 0 and (root := _root(m)) is not None}
    for first, second in combinations(list(roots), 2):
        if (root := _root(*(first * second).parts)) is not None:
            roots.setdefault(root, 1)
    for first, second in combinations(list(roots)[:MAX_SQUARED], 2):
        natural = _rational_root(Fraction(roots[second]) / roots[first])
        for ratio in dict.fromkeys((natural, *_RATIOS)):
            for base in (first - second * ratio, first + second * ratio):
                yield Summand(base * base, False, partial(square, base))


def _root(monomial: Monomial) -> Term | None:
    if any(n % 2 for a, n in monomial if a.head != "exp"):
        return None
    return multiply(
        make("exp", a.args[0] * Fraction(n, 2)) if a.head == "exp" else a.term ** int(n // 2)
        for a, n in monomial
    )


def _rational_root(number: Fraction) -> Number:
    """Exact if there is one, and otherwise close."""
    top, bottom = number.as_integer_ratio()
    return Fraction(math.isqrt(top * bottom * 100**2), bottom * 100)
