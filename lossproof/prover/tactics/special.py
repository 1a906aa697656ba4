"""Narrow tactics, each of which decides a step or two of the corpus that no general one does.

Prefer widening a general method to adding one here.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import permutations

from lossproof.kernel.logic import Fact
from lossproof.kernel.terms import (
    NONPOS,
    NONZERO,
    POS,
    ZERO,
    Term,
    fresh,
    make,
    sign_of,
    substitute,
)
from lossproof.prover.context import BY_BOUNDS, BY_FACTORS, BY_SHAPE, Scope
from lossproof.prover.facts import cancel, combine, infer, scaled, signs
from lossproof.prover.normal import ranges
from lossproof.prover.polynomials import NIL, constant, integer_part, primitive, select


def by_conjugate(scope: Scope, term: Term, depth: int) -> Fact | None:
    """a √u + b = 0 if a² u = b² and a √u - b is not 0."""
    roots = {a for monomial in term.parts for a, n in monomial if n == Fraction(1, 2)}
    root = max(roots, key=lambda a: a.key, default=None)
    conjugate = term - select(term, lambda m: root in dict(m)) * 2
    if root is None or signs(other := scope.sign(conjugate, NONZERO)) & ZERO:
        return None
    product = scope.equal(term * conjugate, NIL, depth=depth - 1)
    return product and cancel(term, other, product)


def by_squeezing(scope: Scope, term: Term, depth: int) -> Fact | None:
    """Squeezed from both sides, as a is by a ≥ b and a ≤ b."""
    found = scope.sign(term, ZERO, BY_BOUNDS)
    return None if signs(found) & ~ZERO else combine(term, NIL, (1, found))


def by_rounding(scope: Scope, term: Term, wanted: int, effort: int) -> Fact | None:
    """An integer above -1 is not negative."""
    if not term.integer or all(a.head != "floor" for a in term.atoms):
        return None
    for side in (1, -1):
        above = scope.sign(term * side + 1, POS, BY_BOUNDS)
        if signs(above) == POS:
            return scaled(infer("next_integer", (above.claim.gap,), [above]), side)
    return None


def by_steps_between(scope: Scope, term: Term, wanted: int, effort: int) -> Fact | None:
    """x[b] - x[a] is the sum of the steps between, whose sign may be assumed."""
    if len(term.parts) != 2 or len(term.atoms) != 2 or not scope.schemas:
        return None
    for first, last in permutations(term.atoms):
        if {first.head, last.head} != {"apply"} or first.args[:-1] != last.args[:-1]:
            return None
        index, scale = fresh(scope.taken | term.free), term.parts.get(((last, 1),), 0)
        entry = make("apply", *first.args[:-1], index.term, label=first.label) * scale
        span = index, first.args[-1] + 1, last.args[-1]
        if term == (last.term - first.term) * scale and span[1].integer and span[2].integer:
            step = entry - substitute(entry, {index: index.term - 1})
            if steps := ranges.sign_over(scope, "sum", span, step, 0, BY_FACTORS):
                return combine(term, NIL, (1, steps), (-1, infer("telescope", (span, entry))))
    return None


def between_integers(scope: Scope, term: Term) -> Iterator[tuple[Term, tuple[int, ...]]]:
    """2n - 1 is not 0, because n ≤ 0 or n ≥ 1."""
    whole = integer_part(term - constant(term))
    if whole and len(term.parts) <= 3:
        scale, count = primitive(whole)
        yield count - math.floor(-Fraction(constant(term)) / scale), (POS, NONPOS)


def signs_of_products(scope: Scope, fact: Fact) -> Iterator[Fact]:
    """ab > c² gives ab > 0."""
    gap = fact.claim.gap
    for monomial, c in gap.parts.items() if 1 < len(gap.parts) <= 3 else ():
        if len(monomial) > 1 and sign_of(c) & signs(fact):
            part = Term({monomial: c})
            yield combine(part, NIL, (1, fact), (1, scope.sign(part - gap, effort=BY_SHAPE)))
