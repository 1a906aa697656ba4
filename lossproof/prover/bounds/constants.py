"""Rational bounds on exp and log of numbers."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction

from lossproof.kernel.logic import Fact
from lossproof.kernel.terms import POS, Term, lift, make, sign_of
from lossproof.prover.context import Scope
from lossproof.prover.facts import combine, forward, infer, times, value
from lossproof.prover.polynomials import NIL, constant

MAX_EXPONENT = 24
_DIGITS = 10**12


def enclosures(scope: Scope, term: Term) -> Iterator[Fact]:
    """Facts `g ≥ 0` that pin down each such constant among the term's own atoms."""
    for atom, n in dict.fromkeys(factor for monomial in term.parts for factor in monomial):
        number = atom.args[0].number if atom.head in ("exp", "log") else None
        if number is None or sign_of(number) != POS:
            continue
        if atom.head == "exp" and abs(Fraction(n)) <= MAX_EXPONENT:
            yield from (_exp_from_below(Fraction(n)), _exp_from_above(Fraction(n)))
        elif atom.head == "log" and abs(estimate := math.log(number)) <= MAX_EXPONENT:
            near = Fraction(round(estimate * 10**5), 10**5)
            yield from (_log_tangent(scope, atom.term, near, side) for side in (1, -1))


def _exp_from_below(exponent: Fraction) -> Fact:
    degree = 19 + 4 * math.ceil(abs(exponent))
    taylor = infer("exp_taylor", (lift(exponent), degree))
    scale = _DIGITS * 3 ** max(0, math.ceil(-exponent))
    rounded = Fraction(math.floor(constant(value(taylor)) * scale) - 1, scale)
    return combine(taylor.claim.left - rounded, NIL, (1, taylor))


def _exp_from_above(exponent: Fraction) -> Fact:
    return times((infer("exp_positive", (lift(exponent),)), 1), (_exp_from_below(-exponent), 1))


def _log_tangent(scope: Scope, log: Term, near: Fraction, side: int) -> Fact:
    """exp u ≥ 1 + u at u = ±(log c - r), with the exponential of r bounded in its turn."""
    tangent = infer("exp_tangent", ((log - near) * side, False))
    tangent = forward(tangent, scope.form(tangent.claim.gap))
    above = _exp_from_above(-near * side)
    (monomial,) = make("exp", -near * side).parts
    scale = -Fraction(tangent.claim.gap.parts[monomial]) / above.claim.gap.parts[monomial]
    return combine(tangent.claim.gap + above.claim.gap * scale, NIL, (1, tangent), (scale, above))
