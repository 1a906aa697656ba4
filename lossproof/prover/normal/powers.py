"""Powers. Where the base has a known sign they become exponentials; roots of u ≥ 0 remain."""

from __future__ import annotations

from fractions import Fraction

from lossproof.kernel.logic import Fact
from lossproof.kernel.terms import NEG, NONNEG, POS, ZERO, Atom, Term, lift, make
from lossproof.prover.context import Scope
from lossproof.prover.facts import chain, congruence, flip, in_atom, infer, same, signs
from lossproof.prover.polynomials import NIL, is_trivial, leading, term_of

_MINUS_ONE = lift(-1)


def step(scope: Scope, atom: Atom, base: Term, exponent: Term) -> Fact | None:
    n = exponent.number
    if type(n) is int and n >= 0:
        return infer("power_natural", (base, n))
    if base == _MINUS_ONE:
        return _alternating(scope, exponent)
    found = scope.sign(base)
    if signs(found) in (NEG, ZERO, POS):
        return infer("power_value", (base, exponent, signs(found)), [found])
    if signs(found) != NONNEG and not exponent.integer:
        return None
    equation, factors = scope.factor(base)
    if not is_trivial(factors, base):
        if not exponent.integer:
            size = flip(infer("abs_value", (base, False), [found]))
            sizes = (
                congruence(lambda u: make("abs", u), equation),
                infer("abs_of_product", (*factors,)),
            )
            equation, factors = chain(size, *sizes), [(make("abs", u), n) for u, n in factors]
        split = scope.by("power_of_product", exponent, *factors)
        return chain(in_atom(atom, equation, same(exponent)), split)
    if base.atom and base.atom.head == "pow":
        return scope.attempt("power_of_power", *base.atom.args, exponent)
    if n is not None and n.numerator > 1:
        return flip(_power_of_root(scope, base, n.denominator, n.numerator))
    return None


def _power_of_root(scope: Scope, base: Term, degree: int, n: int) -> Fact:
    """(base^(1/degree))^n = base^(n/degree)."""
    exponent = lift(Fraction(1, degree))
    repeated = infer("power_natural", (make("pow", base, exponent), n))
    return chain(flip(repeated), scope.by("power_of_power", base, exponent, lift(n)))


def _alternating(scope: Scope, exponent: Term) -> Fact | None:
    if not exponent.integer:
        return None
    odd = Term({monomial: 1 for monomial, c in exponent.parts.items() if c % 2})
    if odd != exponent:
        return infer("alternate", (odd, (exponent - odd) * Fraction(1, 2)))
    first = term_of(leading(odd))
    return scope.by("power_of_sum", _MINUS_ONE, first, odd - first, True) if odd != first else None


def alternating_square(scope: Scope, atom: Atom) -> Fact:
    """((-1)^e)² = 1, for an integer e."""
    e = atom.args[1]
    doubled = flip(scope.by("power_of_sum", _MINUS_ONE, e, e, True))
    return chain(doubled, infer("alternate", (NIL, e)), infer("power_natural", (_MINUS_ONE, 0)))


def relations(scope: Scope, atom: Atom) -> list[Fact]:
    base, exponent = atom.args
    if base == _MINUS_ONE and exponent.integer:
        return [alternating_square(scope, atom)]
    n = exponent.number
    if n is None or n.numerator != 1 or not scope.has(base, NONNEG):
        return []
    whole = _power_of_root(scope, base, n.denominator, n.denominator)
    return [chain(whole, infer("power_natural", (base, 1)))]
