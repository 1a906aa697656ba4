"""The rules of integrals and series. `domains` says what their atoms mean.

With `convergence`, a rule concludes its twin: what it shows of convergence, not of the value.
Nothing here splits an integral unless each part converges.
"""

from __future__ import annotations

from fractions import Fraction

from lossproof.kernel.calculus import differentiate
from lossproof.kernel.domains import Domain, converges, total
from lossproof.kernel.logic import Claim, Conditions, Goal, Lemma, rule
from lossproof.kernel.primitives import ROOT_PI
from lossproof.kernel.rules import Range, equal, in_order, within
from lossproof.kernel.terms import (
    NEG,
    NONNEG,
    NONZERO,
    POS,
    Atom,
    Term,
    add,
    bind,
    lift,
    make,
    multiply,
    require,
    substitute,
)

MAX_MOMENT = 64
_NIL, _ONE = lift(0), lift(1)


def _is(domain: Domain, body: Term, value: Term, convergence: bool) -> Claim:
    return equal(total(domain, body, convergence), 1 if convergence else value)


def _same(old: Domain, body: Term, new: Domain, changed: Term, convergence: bool) -> Claim:
    return equal(total(old, body, convergence), total(new, changed, convergence))


def _require_real(domain: Domain, *constants: Term) -> None:
    require(not domain.variable.integer, "not an integral")
    _require_constant(domain, *constants)


def _require_constant(domain: Domain, *constants: Term) -> None:
    require(domain.is_constant(*domain.ends, *constants), "a constant depends on the variable")


def _smooth(domain: Domain, term: Term) -> tuple[list[Goal], Term]:
    """The derivative, and goals that make the term smooth on the domain with its ends."""
    z = domain.variable
    goals, slope = differentiate(term, z, term.free.union(*(end.free for end in domain.ends)))
    return [
        Goal(goal.claim, way.inside(closed=True) + goal.hypotheses, (z, *goal.fresh))
        for goal in dict.fromkeys(goals)
        for way in domain.either_way()
    ], slope


# Linearity and order


@rule
def equal_integrands(
    domain: Domain, cover: Domain, left: Term, right: Term, convergence: bool
) -> Lemma:
    """Only the integrand's values inside the range matter."""
    conditions: Conditions = [*cover.covers(domain), cover.throughout(equal(left, right))]
    return conditions, _same(domain, left, domain, right, convergence)


@rule
def constant_factor(domain: Domain, factor: Term, body: Term, convergence: bool) -> Lemma:
    """A constant factor comes out of an integral."""
    _require_constant(domain, factor)
    if convergence:
        return [Claim(factor, NONZERO)], _same(domain, factor * body, domain, body, True)
    return [], equal(total(domain, factor * body), factor * total(domain, body))


@rule
def linearity(domain: Domain, convergence: bool, *parts: tuple[Term, Term]) -> Lemma:
    """An integral splits into terms, if each of them converges."""
    _require_constant(domain, *(factor for factor, _ in parts))
    whole = add(factor * body for factor, body in parts)
    value = add(factor * total(domain, body) for factor, body in parts)
    return [converges(domain, body) for _, body in parts], _is(domain, whole, value, convergence)


@rule
def sum_comes_out(domain: Domain, span: Range, body: Term, convergence: bool) -> Lemma:
    """A finite sum comes out of an integral, if each of its terms converges."""
    _require_constant(domain, *span[1:], span[0].term)
    require(all(span[0] not in end.free for end in domain.ends), "an end depends on the index")
    each = Goal(converges(domain, body), within(*span), span[:1])
    value = bind("sum", *span, total(domain, body))
    return [in_order(*span[1:]), each], _is(domain, bind("sum", *span, body), value, convergence)


@rule
def fubini(outer: Domain, inner: Domain, body: Term) -> Lemma:
    """Two integrals change places, if the double integral converges absolutely."""
    _require_constant(outer, inner.variable.term, *inner.ends)
    _require_constant(inner, *outer.ends)
    size = total(inner, make("abs", body))
    each = [way.throughout(converges(inner, body)) for way in outer.either_way()]
    claim = equal(total(outer, total(inner, body)), total(inner, total(outer, body)))
    return [*each, converges(outer, size)], claim


@rule
def integral_sign(domain: Domain, body: Term, strict: bool) -> Lemma:
    """An integral has the sign of its integrand."""
    signs = POS if strict else NONNEG
    conditions: Conditions = [domain.throughout(Claim(body, signs))]
    if domain.low is not None and domain.high is not None:
        conditions.append(Claim(domain.high, signs, domain.low))
    if strict:
        conditions.append(converges(domain, body))
    return conditions, Claim(total(domain, body), signs)


@rule
def bounded_factor(domain: Domain, cover: Domain, body: Term, factor: Term, bound: Term) -> Lemma:
    """A bounded factor keeps an integral convergent."""
    _require_constant(domain, bound)
    bounded = cover.throughout(Claim(bound * bound, NONNEG, factor * factor))
    conditions: Conditions = [*cover.covers(domain), converges(domain, body), bounded]
    return conditions, converges(domain, body * factor)


# Ranges


@rule
def reversed_range(domain: Domain, body: Term, convergence: bool) -> Lemma:
    """Swapping the ends changes the sign."""
    _require_real(domain)
    require(len(domain.ends) == 2, "an end is infinite")
    reverse = total(Domain(domain.variable, domain.high, domain.low), body, convergence)
    return [], equal(total(domain, body, convergence), reverse if convergence else -reverse)


@rule
def split_range(domain: Domain, body: Term, middle: Term, convergence: bool) -> Lemma:
    """A range splits in two, if both parts converge."""
    _require_real(domain, middle)
    parts = domain._replace(high=middle), domain._replace(low=middle)
    value = add(total(part, body) for part in parts)
    return [converges(part, body) for part in parts], _is(domain, body, value, convergence)


@rule
def restriction(domain: Domain, cover: Domain, body: Term) -> Lemma:
    """What converges on a range converges on a part of it."""
    return [*cover.covers(domain), converges(cover, body)], converges(domain, body)


@rule
def series_start(domain: Domain, body: Term, start: Term, convergence: bool) -> Lemma:
    """A series is its first terms and the rest."""
    require(domain.variable.integer, "not a series")
    rest = domain._replace(low=start)
    if convergence:
        return [], _same(domain, body, rest, body, True)
    value = total(rest, body) + bind("sum", domain.variable, domain.ends[0], start - 1, body)
    return [converges(domain, body)], equal(total(domain, body), value)


# Substitution


@rule
def affine_substitution(
    domain: Domain, body: Term, scale: Term, shift: Term, sign: int, convergence: bool
) -> Lemma:
    """Put a z + b in place of z."""
    z, low, high = domain
    _require_constant(domain, scale, shift)
    require(sign in (NEG, POS), "not the sign of a scale")
    require(not z.integer or scale == _ONE, "an index can only be shifted")
    ends = [None if end is None else (end - shift) * make("inv", scale) for end in (low, high)]
    new = Domain(z, *(ends if sign == POS else reversed(ends)))
    changed = substitute(body, {z: scale * z.term + shift}) * (scale if sign == POS else -scale)
    return [Claim(scale, sign)], _same(domain, body, new, changed, convergence)


@rule
def log_substitution(domain: Domain, body: Term, convergence: bool) -> Lemma:
    """Put log z in place of z."""
    _require_real(domain)
    z, low, high = domain
    new = Domain(z, _NIL if low is None else make("exp", low), _mapped("exp", high))
    changed = substitute(body, {z: make("log", z.term)}) * make("inv", z.term)
    return [], _same(domain, body, new, changed, convergence)


@rule
def exp_substitution(domain: Domain, body: Term, convergence: bool) -> Lemma:
    """Put exp z in place of a positive z."""
    conditions, (z, low, high) = _positive(domain)
    image = make("exp", z.term)
    new = Domain(z, _mapped("log", low), _mapped("log", high))
    return conditions, _same(domain, body, new, substitute(body, {z: image}) * image, convergence)


@rule
def power_substitution(domain: Domain, body: Term, c: Term, sign: int, convergence: bool) -> Lemma:
    """Put z^c in place of a positive z."""
    _require_constant(domain, c)
    require(sign in (NEG, POS), "not the sign of a power")
    conditions, (z, *ends) = _positive(domain)
    low, high = (None if end is None else _power(end, make("inv", c)) for end in ends)
    low, high = (low, high) if sign == POS else (high, low)
    changed = substitute(body, {z: _power(z.term, c)}) * _power(z.term, c - 1) * make("abs", c)
    new = Domain(z, _NIL if low is None else low, high)
    return [Claim(c, sign), *conditions], _same(domain, body, new, changed, convergence)


def _positive(domain: Domain) -> tuple[list[Claim], Domain]:
    """Conditions that keep a domain above 0, and the domain with None for a low end of 0."""
    _require_real(domain)
    require(domain.low is not None, "the range is not positive")
    domain = domain._replace(low=domain.low or None)
    return [Claim(end, POS) for end in domain.ends], domain


def _mapped(head: str, end: Term | None) -> Term | None:
    return None if end is None else make(head, end)


@rule
def smooth_substitution(domain: Domain, body: Term, inner: Term) -> Lemma:
    """∫ f(g(z)) g'(z) dz is the integral of a smooth f between the values of g at the ends."""
    _require_real(domain)
    require(len(domain.ends) == 2, "an end is infinite")
    z = domain.variable
    goals, slope = _smooth(domain, inner)
    everywhere = _smooth(Domain(z, None, None), body)[0]
    image = Domain(z, *(substitute(inner, {z: end}) for end in domain.ends))
    claim = _same(domain, substitute(body, {z: inner}) * slope, image, body, False)
    return goals + everywhere, claim


# The fundamental theorem


@rule
def smooth_integrand(domain: Domain, body: Term) -> Lemma:
    """What is smooth on a finite range, with its ends, has an integral."""
    _require_real(domain)
    require(len(domain.ends) == 2, "an end is infinite")
    return _smooth(domain, body)[0], converges(domain, body)


@rule
def antiderivative(domain: Domain, primitive: Term, weighted: bool) -> Lemma:
    """∫ F' = F(b) - F(a). F is 0 at infinity if F' and either F or z F have an integral."""
    _require_real(domain)
    z = domain.variable
    goals, slope = _smooth(domain, primitive)
    conditions: Conditions = [*goals]
    if len(domain.ends) < 2:
        decaying = primitive * z.term if weighted else primitive
        conditions.append(equal(total(domain, slope, True) * total(domain, decaying, True), 1))
    first, last = (_NIL if u is None else substitute(primitive, {z: u}) for u in domain[1:])
    return conditions, equal(total(domain, slope), last - first)


@rule
def constant_slope(cover: Domain, term: Term) -> Lemma:
    """What is 0 throughout an open interval has no slope in it, as with a mass that stays 1."""
    _require_real(cover)
    goals, slope = differentiate(term, cover.variable, term.free)
    conditions: Conditions = [cover.throughout(equal(term, 0)), *cover.inside()]
    return [*conditions, *dict.fromkeys(goals)], equal(slope, 0)


# Standard integrals. Their powers are of positive bases, and so are written with exp and log.


def _power(base: Term, exponent: Term) -> Term:
    return make("exp", exponent * make("log", base))


def _beta(p: Term, q: Term) -> Term:
    return make("gamma", p) * make("gamma", q) * make("inv", make("gamma", p + q))


def _digamma(u: Term) -> Term:
    return make("polygamma", u, label=0)


@rule
def gaussian_integral(z: Atom, n: int, a: Term, b: Term, convergence: bool) -> Lemma:
    """The moments of exp(-a z² + b z)."""
    _require_real(line := Domain(z, None, None), a, b)
    require(n in range(MAX_MOMENT), "no such moment")
    width = make("inv", a) * Fraction(1, 2)
    moments = [_NIL, _ONE]
    for k in range(n):
        moments.append((b * moments[-1] + moments[-2] * k) * width)
    mass = ROOT_PI * _power(a, lift(Fraction(-1, 2))) * make("exp", b * b * width * Fraction(1, 2))
    body = z.term**n * make("exp", b * z.term - a * z.term**2)
    return [Claim(a, POS)], _is(line, body, mass * moments[-1], convergence)


@rule
def gamma_integral(
    z: Atom, shape: Term, rate: Term, c: Term, weights: tuple[Term, Term], convergence: bool
) -> Lemma:
    """Euler's integral for Γ, in z^c, and with a factor u + v log z."""
    _require_real(ray := Domain(z, _NIL, None), shape, rate, c, *weights)
    (u, v), over_c = weights, make("inv", c)
    body = _power(z.term, shape * c - 1) * make("exp", -rate * _power(z.term, c))
    mass = make("gamma", shape) * _power(rate, -shape) * make("abs", over_c)
    body *= u + v * make("log", z.term)
    mean = u + v * (_digamma(shape) - make("log", rate)) * over_c
    conditions = [Claim(shape, POS), Claim(rate, POS), Claim(c, NONZERO)]
    return conditions, _is(ray, body, mass * mean, convergence)


@rule
def beta_integral(
    domain: Domain, p: Term, q: Term, weights: tuple[Term, Term, Term], convergence: bool
) -> Lemma:
    """Euler's integral for B, on (a, b), and with a factor u + v log(z - a) + w log(b - z)."""
    _require_real(domain, p, q, *weights)
    require(len(domain.ends) == 2, "an end is infinite")
    (low, high), z, (u, v, w) = domain.ends, domain.variable.term, weights
    body = _power(z - low, p - 1) * _power(high - z, q - 1)
    body *= u + v * make("log", z - low) + w * make("log", high - z)
    common = make("log", high - low) - _digamma(p + q)
    mean = u + v * (common + _digamma(p)) + w * (common + _digamma(q))
    value = _beta(p, q) * _power(high - low, p + q - 1) * mean
    conditions = [Claim(p, POS), Claim(q, POS), Claim(high, POS, low)]
    return conditions, _is(domain, body, value, convergence)


@rule
def beta_integral_to_infinity(
    z: Atom, p: Term, q: Term, a: Term, c: Term, weights: tuple[Term, Term, Term], convergence: bool
) -> Lemma:
    """B as ∫ z^(pc - 1) / (a + z^c)^(p + q), and with a factor u + v log z + w log(a + z^c)."""
    _require_real(ray := Domain(z, _NIL, None), p, q, a, c, *weights)
    (u, v, w), base, over_c = weights, a + _power(z.term, c), make("inv", c)
    body = _power(z.term, p * c - 1) * _power(base, -p - q)
    body *= u + v * make("log", z.term) + w * make("log", base)
    common = make("log", a) - _digamma(q)
    mean = u + v * (common + _digamma(p)) * over_c + w * (common + _digamma(p + q))
    value = _beta(p, q) * _power(a, -q) * make("abs", over_c) * mean
    conditions = [Claim(p, POS), Claim(q, POS), Claim(a, POS), Claim(c, NONZERO)]
    return conditions, _is(ray, body, value, convergence)


# Standard series, with a factor k (k - 1) ... (k - n + 1)


def _power_series(k: Atom, n: int, x: Term, *constants: Term) -> tuple[Domain, Term]:
    """The naturals, and that factor times x^k."""
    _require_constant(naturals := Domain(k, _NIL, None), x, *constants)
    require(k.integer and n in range(MAX_MOMENT), "no such series")
    return naturals, multiply(k.term - j for j in range(n)) * make("pow", x, k.term)


def _over_factorial(k: Atom) -> Term:
    return make("inv", make("gamma", k.term + 1))


@rule
def exponential_series(k: Atom, n: int, x: Term, convergence: bool) -> Lemma:
    """Σ x^k / k! = exp x, and its derivatives."""
    naturals, body = _power_series(k, n, x)
    return [], _is(naturals, body * _over_factorial(k), x**n * make("exp", x), convergence)


@rule
def binomial_series(k: Atom, n: int, x: Term, r: Term, convergence: bool) -> Lemma:
    """Σ Γ(k + r) x^k / k! = Γ(r) / (1 - x)^r, and its derivatives. At r = 1 it is geometric."""
    naturals, body = _power_series(k, n, x, r)
    body *= make("gamma", k.term + r) * _over_factorial(k)
    value = make("gamma", r + n) * x**n * _power(1 - x, -r - n)
    conditions = [Claim(r, POS), Claim(x, NEG, 1), Claim(x, POS, -1)]
    return conditions, _is(naturals, body, value, convergence)


@rule
def log_series(k: Atom, x: Term, convergence: bool) -> Lemma:
    """Σ x^k / k = -log(1 - x)."""
    naturals, body = _power_series(k, 0, x)
    claim = _is(
        naturals._replace(low=_ONE), body * make("inv", k.term), -make("log", 1 - x), convergence
    )
    return [Claim(x, NEG, 1), Claim(x, POS, -1)], claim
