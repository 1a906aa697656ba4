"""The rules of algebra, signs, sums, products and rankings.

Each returns its conditions and its conclusion. `terms` says what the atoms mean.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cache, partial

from lossproof.kernel.logic import Assumption, Claim, Conditions, Goal, Lemma, rule
from lossproof.kernel.primitives import BOUNDED, INCREASING, KEEPS_SIGN, ODD, PRIMITIVES
from lossproof.kernel.terms import (
    ANY,
    NEG,
    NONNEG,
    NONPOS,
    NONZERO,
    POS,
    ZERO,
    Atom,
    Number,
    Term,
    add,
    bind,
    lift,
    make,
    multiply,
    require,
    sign_of,
    substitute,
)

Range = tuple[Atom, Term, Term]
_VALUES = {NEG: (-1, -2), ZERO: (0,), POS: (1, 2)}


@cache
def signs_of_sum(first: int, second: int) -> int:
    return sum({sign_of(a + b) for a in _samples(first) for b in _samples(second)})


@cache
def signs_of_product(first: int, second: int) -> int:
    return sum({sign_of(a * b) for a in _samples(first) for b in _samples(second)})


def _samples(signs: int) -> list[int]:
    return [value for sign, values in _VALUES.items() if sign & signs for value in values]


def equal(left: Term | Number, right: Term | Number) -> Claim:
    return Claim(left, ZERO, right)


def within(index: Atom, low: Term, high: Term) -> tuple[Claim, Claim]:
    require(index not in low.free | high.free, "a range mentions its own index")
    return Claim(index.term, NONNEG, low), Claim(high, NONNEG, index.term)


def in_order(low: Term, high: Term) -> Claim:
    """The range may be empty, but is not reversed further."""
    return Claim(high - low + 1, NONNEG)


def _throughout(span: Range, claim: Claim) -> Goal:
    return Goal(claim, within(*span), span[:1])


# Logic


@rule
def instance(assumption: Assumption, *values: Term) -> Lemma:
    """An assumption, at chosen values of its indices."""
    guards, (left, right) = assumption.at("claim", values)
    return guards, Claim(left, assumption.signs, right)


@rule
def specialise(goal: Goal, *values: Term) -> Lemma:
    """What holds for all values holds for these."""
    require(all(variable.head == "var" for variable in goal.fresh), "not a variable")
    chosen = dict(zip(goal.fresh, values, strict=True))
    return [goal, *(h.at(chosen) for h in goal.hypotheses)], goal.claim.at(chosen)


@rule
def congruence(context: Term, *replacements: tuple[Atom, Claim]) -> Lemma:
    """Equals may replace equals."""
    require(all(hole.head == "var" for hole, _ in replacements), "not a variable")
    left = substitute(context, {hole: claim.left for hole, claim in replacements})
    right = substitute(context, {hole: claim.right for hole, claim in replacements})
    return [equal(claim.left, claim.right) for _, claim in replacements], equal(left, right)


@rule
def cases(claim: Claim, term: Term, *branches: int) -> Lemma:
    """What holds for each possible sign of a term holds outright."""
    covered = sum(sign for sign in _VALUES if any(sign & branch for branch in branches))
    return [Claim(term, covered), *(Goal(claim, (Claim(term, b),)) for b in branches)], claim


@rule
def induction(claim: Claim, index: Atom, start: Term, end: Term) -> Lemma:
    """Induction on an integer."""
    require(index.head == "var" and index.integer and index not in start.free, "not an index")
    step = Goal(
        claim.at({index: index.term + 1}), (Claim(index.term, NONNEG, start), claim), (index,)
    )
    return [Claim(end, NONNEG, start), claim.at({index: start}), step], claim.at({index: end})


# Algebra and signs


@rule
def combine(left: Term, right: Term, *parts: tuple[Term, Claim]) -> Lemma:
    """Add multiples of known claims and a number."""
    rest = add([left, -right, *(claim.gap * -scale for scale, claim in parts)]).number
    require(rest is not None, "the parts do not add up")
    signs = sign_of(rest or 0)
    for scale, claim in parts:
        scale_signs = ANY if scale.number is None else sign_of(scale.number)
        signs = signs_of_sum(signs, signs_of_product(scale_signs, claim.signs))
    return [claim for _, claim in parts], Claim(left, signs, right)


@rule
def product_sign(*factors: tuple[Claim, int]) -> Lemma:
    """The sign of a product of powers."""
    signs = POS
    for claim, n in factors:
        require(n > 0, "not a positive power")
        even = claim.signs & ZERO | (POS if claim.signs & NONZERO else 0)
        signs = signs_of_product(signs, claim.signs if n % 2 else even)
    return [claim for claim, _ in factors], Claim(multiply(c.gap**n for c, n in factors), signs)


@rule
def cancel(factor: Term, other: Claim, signs: int) -> Lemma:
    """The sign of a factor, from those of the product and the other factor."""
    possible = sum(sign for sign in _VALUES if signs_of_product(sign, other.signs) & signs)
    return [other, Claim(factor * other.gap, signs)], Claim(factor, possible)


@rule
def both(term: Term, first: int, second: int) -> Lemma:
    """Two sets of possible signs intersect."""
    return [Claim(term, first), Claim(term, second)], Claim(term, first & second)


@rule
def any_sign(term: Term) -> Lemma:
    """A term has some sign."""
    return [], Claim(term, ANY)


@rule
def next_integer(term: Term) -> Lemma:
    """A positive integer is at least 1."""
    require(term.integer, "not an integer")
    return [Claim(term, POS)], Claim(term, NONNEG, 1)


@rule
def ungroup(u: Term) -> Lemma:
    """Brackets change nothing."""
    return [], equal(make("group", u), u)


@rule
def inverse(u: Term) -> Lemma:
    """u · (1/u) = 1."""
    return [Claim(u, NONZERO)], equal(u * make("inv", u), 1)


@rule
def inverse_of_product(*factors: tuple[Term, int]) -> Lemma:
    """1/(ab) = (1/a)(1/b)."""
    inverses = multiply(make("inv", u) ** n for u, n in factors)
    return [], equal(make("inv", multiply(u**n for u, n in factors)), inverses)


@rule
def inverse_of_inverse(u: Term) -> Lemma:
    """1/(1/u) = u."""
    return [], equal(make("inv", make("inv", u)), u)


@rule
def keeps_sign(head: str, u: Term, signs: int) -> Lemma:
    """These functions have the sign of their argument."""
    require(head in ("inv", *KEEPS_SIGN), "not such a function")
    return [Claim(u, signs)], Claim(make(head, u), signs)


@rule
def decide_test(u: Term, label: int, holds: bool) -> Lemma:
    """A condition is true or false."""
    return [Claim(u, label if holds else ~label)], equal(
        make("test", u, label=label), 1 if holds else 0
    )


@rule
def test_parts(u: Term, scale: Number, label: int) -> Lemma:
    """Any condition on a multiple of u, in terms of u > 0 and u = 0."""
    above, at = make("test", u, label=POS), make("test", u, label=ZERO)
    parts = {1: above, 0: at, -1: 1 - above - at}
    holding = add(part for sign, part in parts.items() if sign_of(sign * scale) & label)
    return [], equal(make("test", u * scale, label=label), holding)


@rule
def not_negative(atom: Atom, strict: bool) -> Lemma:
    """|u| ≥ 0, and u^e ≥ 0 for u ≥ 0; both strictly if u is not 0. A condition is 0 or 1."""
    require(atom.head in ("abs", "pow") or (atom.head == "test" and not strict), "not such")
    signs = (NONNEG if atom.head == "pow" else ANY) & (NONZERO if strict else ANY)
    return [Claim(atom.args[0], signs)], Claim(atom.term, POS if strict else NONNEG)


@rule
def abs_value(u: Term, negate: bool) -> Lemma:
    """|u| is u or -u."""
    return [Claim(u, NONPOS if negate else NONNEG)], equal(make("abs", u), -u if negate else u)


@rule
def abs_of_product(*factors: tuple[Term, int]) -> Lemma:
    """|ab| = |a| |b|."""
    sizes = multiply(make("abs", u) ** n for u, n in factors)
    return [], equal(make("abs", multiply(u**n for u, n in factors)), sizes)


@rule
def floor_value(u: Term, whole: Term) -> Lemma:
    """The floor is the integer just below."""
    require(whole.integer, "not an integer")
    return [Claim(u, NONNEG, whole), Claim(u, NEG, whole + 1)], equal(make("floor", u), whole)


@rule
def floor_shift(u: Term, whole: Term) -> Lemma:
    """An integer comes out of a floor."""
    require(whole.integer, "not an integer")
    return [], equal(make("floor", u + whole), make("floor", u) + whole)


# Logarithms, exponentials and powers


@rule
def exp_positive(u: Term) -> Lemma:
    """exp u > 0."""
    return [], Claim(make("exp", u), POS)


@rule
def exp_tangent(u: Term, strict: bool) -> Lemma:
    """exp u ≥ 1 + u, with equality only at 0."""
    return [Claim(u, NONZERO)] * bool(strict), Claim(
        make("exp", u), POS if strict else NONNEG, u + 1
    )


@rule
def exp_of_log(u: Term) -> Lemma:
    """exp log |u| = |u|."""
    return [Claim(u, NONZERO)], equal(make("exp", make("log", u)), make("abs", u))


@rule
def log_of_exp(u: Term) -> Lemma:
    """log exp u = u."""
    return [], equal(make("log", make("exp", u)), u)


@rule
def log_of_product(*factors: tuple[Term, int]) -> Lemma:
    """log |ab| = log |a| + log |b|."""
    whole = multiply(u**n for u, n in factors)
    logs = add(make("log", u) * n for u, n in factors if u.number not in (1, -1))
    return [Claim(whole, NONZERO)], equal(make("log", whole), logs)


@rule
def log_of_inverse(u: Term) -> Lemma:
    """log (1/u) = -log u."""
    return [], equal(make("log", make("inv", u)), -make("log", u))


@rule
def power_value(base: Term, exponent: Term, sign: int) -> Lemma:
    """A power, once the sign of its base is known."""
    size = make("exp", exponent * make("log", base))
    values = {POS: size, ZERO: make("test", exponent, label=ZERO)}
    values[NEG] = make("pow", -1, exponent) * size
    return [Claim(base, sign)], equal(make("pow", base, exponent), values[sign])


@rule
def power_natural(base: Term, n: int) -> Lemma:
    """A natural power is a repeated product."""
    return [], equal(make("pow", base, n), base**n)


@rule
def alternate(exponent: Term, whole: Term) -> Lemma:
    """(-1)^(e + 2n) = (-1)^e."""
    require(whole.integer, "not an integer")
    return [], equal(make("pow", -1, exponent + whole * 2), make("pow", -1, exponent))


@rule
def power_of_sum(base: Term, first: Term, second: Term, nonzero: bool) -> Lemma:
    """b^(m + n) = b^m b^n."""
    conditions = (
        [Claim(base, NONZERO)] if nonzero else [Claim(first, NONNEG), Claim(second, NONNEG)]
    )
    if not (first.integer or second.integer):
        conditions.append(Claim(base, NONNEG))
    split = make("pow", base, first) * make("pow", base, second)
    return conditions, equal(make("pow", base, first + second), split)


@rule
def power_of_product(exponent: Term, *factors: tuple[Term, int]) -> Lemma:
    """(a^m b^n)^e = a^(me) b^(ne)."""
    conditions = [] if exponent.integer else [Claim(u, NONNEG) for u, _ in factors]
    powers = multiply(make("pow", u, exponent * n) for u, n in factors)
    return conditions, equal(make("pow", multiply(u**n for u, n in factors), exponent), powers)


@rule
def power_of_power(base: Term, inner: Term, outer: Term) -> Lemma:
    """(b^m)^n = b^(mn)."""
    conditions = [] if inner.integer and outer.integer else [Claim(base, NONNEG)]
    nested = make("pow", make("pow", base, inner), outer)
    return conditions, equal(nested, make("pow", base, inner * outer))


# Special functions


@rule
def gamma_positive(u: Term) -> Lemma:
    """Γ(u) > 0 for u > 0."""
    return [Claim(u, POS)], Claim(make("gamma", u), POS)


@rule
def gamma_step(u: Term) -> Lemma:
    """Γ(u + 1) = u Γ(u)."""
    return [Claim(u, NONZERO)], equal(make("gamma", u + 1), u * make("gamma", u))


@rule
def inverse_gamma_step(u: Term) -> Lemma:
    """1/Γ(u) = u/Γ(u + 1), also at the poles."""
    return [], equal(make("inv", make("gamma", u)), u * make("inv", make("gamma", u + 1)))


@rule
def polygamma_step(n: int, u: Term) -> Lemma:
    """ψ(u + 1) = ψ(u) + 1/u, and its derivatives."""
    step = make("inv", u) ** (n + 1) * ((-1) ** n * math.factorial(n))
    here, there = (make("polygamma", v, label=n) for v in (u, u + 1))
    return [Claim(u, POS)], equal(there, here + step)


@rule
def known(name: str, u: Term, v: Term) -> Lemma:
    """A standard fact that needs no condition."""
    return [], _KNOWN[name](u, v)


def _odd(head: str, u: Term, v: Term) -> Claim:
    return equal(make(head, u), -make(head, -u))


def _bounded(head: str, signs: int, side: int, u: Term, v: Term) -> Claim:
    return Claim(make(head, u), signs, lift(PRIMITIVES[head].bound or 0) * side)


_HALF = Fraction(1, 2)
_PI = make("pi")
_KNOWN = {
    "pi above": lambda u, v: Claim(_PI, POS, Fraction(333, 106)),
    "pi below": lambda u, v: Claim(_PI, NEG, Fraction(355, 113)),
    "gamma one": lambda u, v: equal(make("gamma", 1), 1),
    "gamma half": lambda u, v: equal(make("gamma", _HALF), make("pow", _PI, _HALF)),
    "floor above": lambda u, v: Claim(make("floor", u), POS, u - 1),
    "floor below": lambda u, v: Claim(make("floor", u), NONPOS, u),
    "abs above": lambda u, v: Claim(make("abs", u), NONNEG, u),
    "abs below": lambda u, v: Claim(make("abs", u), NONNEG, -u),
    "cos even": lambda u, v: equal(make("cos", u), make("cos", -u)),
    "cos zero": lambda u, v: equal(make("cos", 0), 1),
    "sin right angle": lambda u, v: equal(make("sin", _PI * _HALF), 1),
    "cos right angle": lambda u, v: equal(make("cos", _PI * _HALF), 0),
    "atan one": lambda u, v: equal(make("atan", 1) * 4, _PI),
    "delta": lambda u, v: equal(u * make("test", u, label=ZERO), 0),
    "circle": lambda u, v: equal(make("cos", u) ** 2, 1 - make("sin", u) ** 2),
    "sin sum": lambda u, v: equal(
        make("sin", u + v), make("sin", u) * make("cos", v) + make("cos", u) * make("sin", v)
    ),
    "cos sum": lambda u, v: equal(
        make("cos", u + v), make("cos", u) * make("cos", v) - make("sin", u) * make("sin", v)
    ),
}
for _head in ODD:
    _KNOWN[f"{_head} odd"] = partial(_odd, _head)
for _head in BOUNDED:
    _KNOWN[f"{_head} above"] = partial(_bounded, _head, POS, -1)
    _KNOWN[f"{_head} below"] = partial(_bounded, _head, NEG, 1)


# Sums and products


@rule
def termwise(head: str, span: Range, left: Term, right: Term) -> Lemma:
    """Sums or products of equal terms are equal."""
    require(head in ("sum", "prod"), "not a sum or a product")
    conditions = [in_order(*span[1:])] * (head == "sum")
    claim = equal(bind(head, *span, left), bind(head, *span, right))
    return [*conditions, _throughout(span, equal(left, right))], claim


@rule
def termwise_anywhere(span: Range, left: Term, right: Term) -> Lemma:
    """Sums of terms that are equal at every integer are equal, whatever the range."""
    claim = equal(bind("sum", *span, left), bind("sum", *span, right))
    return [Goal(equal(left, right), (), span[:1])], claim


@rule
def sum_sign(span: Range, body: Claim, count: int) -> Lemma:
    """A sum has the sign of its terms."""
    require(count in (POS, NONNEG), "the range must be in order")
    signs = signs_of_sum(body.signs, body.signs) | count & ZERO
    conditions: Conditions = [Claim(span[2] - span[1] + 1, count), _throughout(span, body)]
    return conditions, Claim(bind("sum", *span, body.gap), signs)


@rule
def prod_sign(span: Range, body: Claim) -> Lemma:
    """A product of positive, non-negative or non-zero factors is so too."""
    return [_throughout(span, body)], Claim(bind("prod", *span, body.gap), body.signs | POS)


@rule
def split(head: str, span: Range, body: Term, middle: Term) -> Lemma:
    """A range splits in two."""
    index, low, high = span
    first, second = bind(head, index, low, middle, body), bind(head, index, middle + 1, high, body)
    if head == "sum":
        return [], equal(bind(head, *span, body), first + second)
    require(head == "prod", "not a sum or a product")
    conditions = [in_order(low, middle), in_order(middle + 1, high)]
    return conditions, equal(bind(head, *span, body), first * second)


@rule
def unroll(head: str, span: Range, body: Term) -> Lemma:
    """A range of known length is written out."""
    index, low, high = span
    count = (high - low + 1).number
    require(head in ("sum", "prod") and type(count) is int and count >= 0, "no known length")
    terms = (substitute(body, {index: low + n}) for n in range(int(count or 0)))
    return [], equal(bind(head, *span, body), add(terms) if head == "sum" else multiply(terms))


@rule
def reindex(head: str, span: Range, body: Term, shift: Term, reflect: bool) -> Lemma:
    """Put i + shift, or shift - i, in place of the index i."""
    index, low, high = span
    require(head in ("sum", "prod") and index not in shift.free, "not a shift")
    ends = (shift - high, shift - low) if reflect else (low - shift, high - shift)
    moved = substitute(body, {index: shift - index.term if reflect else shift + index.term})
    return [], equal(bind(head, *span, body), bind(head, index, *ends, moved))


@rule
def reorder(head: str, spans: Sequence[Range], body: Term, order: Sequence[int]) -> Lemma:
    """Sums, or products, over independent ranges commute."""
    indices = {index for index, _, _ in spans}
    require(head in ("sum", "prod") and sorted(order) == [*range(len(indices))], "not an order")
    require(len(indices) == len(spans), "an index is used twice")
    require(all(indices.isdisjoint(a.free | b.free) for _, a, b in spans), "dependent ranges")
    return [], equal(nest(head, spans, body), nest(head, [spans[n] for n in order], body))


def nest(head: str, spans: Sequence[Range], body: Term) -> Term:
    for span in reversed(spans):
        body = bind(head, *span, body)
    return body


@rule
def telescope(span: Range, total: Term) -> Lemma:
    """Σ (F(i) - F(i - 1)) = F(high) - F(low - 1)."""
    index, low, high = span
    before, first, last = (substitute(total, {index: n}) for n in (index.term - 1, low - 1, high))
    return [], equal(bind("sum", *span, total - before), last - first)


@rule
def pick(span: Range, body: Term, place: Term) -> Lemma:
    """A Kronecker delta picks one term, if it is in the range."""
    index, low, high = span
    require(index not in place.free, "the place depends on the index")
    inside = make("test", place - low, label=NONNEG) * make("test", high - place, label=NONNEG)
    picking = bind("sum", *span, make("test", index.term - place, label=ZERO) * body)
    return [in_order(low, high)], equal(picking, inside * substitute(body, {index: place}))


@rule
def binomial_theorem(index: Atom, n: Term, ratio: Term) -> Lemma:
    """Σ r^k / (k! (n - k)!) = (1 + r)^n / n!."""
    require(index not in n.free | ratio.free, "a constant depends on the index")
    k = index.term
    first, second, whole = (make("inv", make("gamma", u + 1)) for u in (k, n - k, n))
    total = bind("sum", index, 0, n, make("pow", ratio, k) * first * second)
    return [], equal(total, make("pow", ratio + 1, n) * whole)


@rule
def prod_of_product(span: Range, *factors: tuple[Term, int]) -> Lemma:
    """Π ab = Π a · Π b."""
    products = multiply(bind("prod", *span, u) ** n for u, n in factors)
    return [], equal(bind("prod", *span, multiply(u**n for u, n in factors)), products)


@rule
def prod_of_constant(span: Range, body: Term) -> Lemma:
    """Π c = c^count."""
    index, low, high = span
    require(index not in body.free, "the factor depends on the index")
    return [in_order(low, high)], equal(
        bind("prod", *span, body), make("pow", body, high - low + 1)
    )


@rule
def prod_through(head: str, span: Range, body: Term) -> Lemma:
    """Π (1/a) = 1/Π a, and Π |a| = |Π a|."""
    require(head in ("inv", "abs"), "not a multiplicative function")
    return [], equal(bind("prod", *span, make(head, body)), make(head, bind("prod", *span, body)))


@rule
def log_of_prod(span: Range, body: Term) -> Lemma:
    """log Π a = Σ log a."""
    conditions: Conditions = [in_order(*span[1:]), _throughout(span, Claim(body, NONZERO))]
    logs = bind("sum", *span, make("log", body))
    return conditions, equal(make("log", bind("prod", *span, body)), logs)


# Rankings


@rule
def order_scaled(a: Term, b: Term, c: Term, d: Term, scale: Term, sign: int) -> Lemma:
    """Adding a constant and scaling keep an order, or reverse it if the scale is negative."""
    direction = {POS: 1, NEG: -1}[sign]
    conditions = [Claim(scale, sign), equal(a - b, scale * make("group", c - d))]
    return conditions, equal(make("order", a, b), make("order", c, d) * direction)


@rule
def order_increasing(head: str, a: Term, b: Term, *exponent: Term) -> Lemma:
    """A strictly increasing function keeps an order."""
    fits = (head, len(exponent)) == ("pow", 1) or (head in INCREASING and not exponent)
    require(fits, "not such a function")
    conditions = [Claim(e, POS) for e in exponent]
    if exponent and (exponent[0].number or 0) % 2 != 1:
        conditions += [Claim(a, NONNEG), Claim(b, NONNEG)]
    mapped = make("order", make(head, a, *exponent), make(head, b, *exponent))
    return conditions, equal(mapped, make("order", a, b))


@rule
def order_value(a: Term, b: Term, value: int) -> Lemma:
    """An order is 1, 0 or -1."""
    require(value in (1, 0, -1), "not a sign")
    return [Claim(a, sign_of(value), b)], equal(make("order", a, b), value)


@rule
def order_sign(a: Term, b: Term, signs: int, forwards: bool) -> Lemma:
    """An order is the sign of a difference."""
    difference, order = Claim(a, signs, b), Claim(make("order", a, b), signs)
    return ([difference], order) if forwards else ([order], difference)
