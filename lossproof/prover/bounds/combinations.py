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

from lossproof.kernel.logic import Claim, Fact
from lossproof.kernel.terms import (
    NEG,
    NONNEG,
    NONZERO,
    POS,
    Atom,
    Monomial,
    Number,
    Term,
    make,
    multiply,
)
from lossproof.prover.bounds.constants import enclosures
from lossproof.prover.bounds.inequality import Inequality, from_absurdity
from lossproof.prover.bounds.simplex import conic_weights
from lossproof.prover.context import BY_BOUNDS, BY_CASES, BY_FACTORS, BY_SHAPE, Scope
from lossproof.prover.facts import combine, forward, infer, scaled, signs, square, times
from lossproof.prover.polynomials import NIL, ONE, divide, leading, quotient, term_of
from lossproof.prover.tactics.inequalities import bounds_of

MAX_BOUNDS = 40
MAX_MULTIPLIED = 10  # bounds whose products in pairs are tried
MAX_SQUARED = 14  # monomials whose pairs are completed to squares
MAX_COMPARED = 6
MAX_ELIMINATED = 3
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


def by_a_known_bound(goal: Inequality) -> Fact | None:
    """Take away a multiple of an assumption or an earlier step, and prove what is left."""
    for summand in islice(eliminations(goal.scope, goal.term), MAX_ELIMINATED):
        if rest := goal.show(goal.term - summand.term, NONNEG if summand.is_positive else 0):
            return combine(goal.term, NIL, (1, summand.proof()), (1, rest))
    return None


def eliminations(scope: Scope, term: Term) -> Iterator[Summand]:
    """Multiples of bounds that remove an entry, a function or a sum from the term."""
    seen = set()
    for atom in sorted((a for a in term.atoms if a.args), key=lambda a: -a.key):
        for bound in (*scope.bounds_on(atom), *_log_tangent(scope, atom)):
            parts = [(m, c) for m, c in bound.claim.gap.parts.items() if atom in dict(m)]
            if len(parts) != 1 or len(bound.claim.gap.parts) == 1:
                continue
            ratio = divide(term, parts[0][0]) * (Fraction(1) / parts[0][1])
            factor = scope.sign(ratio, NONNEG, BY_BOUNDS)
            if ratio and not signs(factor) & NEG and (bound.claim, ratio) not in seen:
                seen.add((bound.claim, ratio))
                yield _product(scope, factor, bound)


def _log_tangent(scope: Scope, atom: Atom) -> Iterator[Fact]:
    """log u ≤ u - 1, which frees a sum from its logarithm."""
    if atom.head == "log" and any(a.head == "sum" for a in atom.args[0].atoms):
        tangent = infer("exp_tangent", (atom.term, False))
        yield forward(tangent, scope.form(tangent.claim.gap))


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
    found = [*enclosures(scope, term), *_images(scope, term)]
    bounds = {fact.claim: fact for fact in found}
    atoms = list(dict.fromkeys([*term.atoms, *(a for fact in found for a in fact.claim.gap.atoms)]))
    for atom in atoms:
        for fact in bounds_of(scope, atom, BY_BOUNDS) if len(bounds) < MAX_BOUNDS else ():
            bounds.setdefault(fact.claim, fact)
            atoms += [a for a in fact.claim.gap.atoms if a not in atoms]
    return list(bounds.values())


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
    """c (u ± r v)², where c u² and c v² are monomials of the term, or midway between two such."""
    sizes = {m: abs(Fraction(c)) for m, c in term.parts.items()}
    for first, second in combinations(list(sizes)[:MAX_SQUARED], 2):
        if (roots := _roots(first, second)) and len(sizes) < MAX_SQUARED:
            sizes.setdefault(leading(multiply(roots)), Fraction(1))
    for first, second in combinations(list(sizes)[:MAX_SQUARED], 2):
        roots = _roots(first, second)
        if roots and (common := _oriented(scope.sign(roots[0], effort=BY_SHAPE))):
            _, u, v = roots
            for ratio in dict.fromkeys((_rational_root(sizes[second] / sizes[first]), *_RATIOS)):
                for base in (u - v * ratio, u + v * ratio):
                    proof = partial(_times_square, common, base)
                    yield _tidied(scope, common.claim.gap * base * base, False, proof)


def _times_square(factor: Fact, base: Term) -> Fact:
    return times((factor, 1), (square(base), 1))


def _roots(first: Monomial, second: Monomial) -> tuple[Term, Term, Term] | None:
    """(c, u, v) such that the monomials are c u² and c v², with c as small as can be."""
    powers = dict(first), dict(second)
    odd = [{a for a, n in each.items() if a.head != "exp" and n % 2} for each in powers]
    if odd[0] != odd[1]:
        return None

    def root(a: Atom, n: Number) -> Term:
        return make("exp", a.args[0] * Fraction(n, 2)) if a.head == "exp" else a.term ** (n // 2)

    u, v = (multiply(root(a, n) for a, n in monomial) for monomial in (first, second))
    return multiply(a.term for a in odd[0]), u, v


def _rational_root(number: Fraction) -> Number:
    """Exact if there is one, and otherwise close."""
    top, bottom = number.as_integer_ratio()
    return Fraction(math.isqrt(top * bottom * 100**2), bottom * 100)
