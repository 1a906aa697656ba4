"""Sum a polynomial times a term of the exponential, binomial or logarithmic series."""

from __future__ import annotations

from typing import NamedTuple

from lossproof.kernel.integrals import MAX_MOMENT
from lossproof.kernel.logic import Fact
from lossproof.kernel.terms import POS, Term, add, make, multiply
from lossproof.prover.facts import combine, value
from lossproof.prover.integration.totals import Total, body_of
from lossproof.prover.polynomials import NIL, ONE, term_of

MAX_SHIFT = 8


class _Summand(NamedTuple):
    """factor · k^degree · ratio^k · Π Γ(k + above) / (Π Γ(k + below) · Π (k + poles))."""

    factor: Term
    degree: int
    ratio: Term
    above: list[Term]
    below: list[Term]
    poles: list[Term]


def closed_form(total: Total, factor: Term, product: Term) -> Fact | None:
    """For a series from 0 whose body is `factor · product`."""
    summand = _read(total, product) if total.low == NIL else None
    if summand is None or len(summand.below) > 1 or len(summand.above) > len(summand.below):
        return None
    _, degree, ratio, above, below, poles = summand
    for u in below:  # u Γ(u) = Γ(u + 1)
        while u in poles:
            poles.remove(u)
            below[0] = u = u + 1
    offset = below[0] - 1 if below else poles.pop() if poles else NIL
    if poles or offset.number not in range(MAX_SHIFT) or degree >= MAX_MOMENT:
        return None
    factor *= summand.factor * make("inv", ratio) ** int(offset.number or 0)
    k = total.variable
    rules: list[tuple[Term, tuple]]
    if offset and not below:
        rules = [] if degree else [(ONE, ("log_series", k, ratio))]
    else:
        is_exponential = below and not above
        name = "exponential_series" if is_exponential else "binomial_series"
        order = () if is_exponential else (above[0] - offset if above else ONE,)
        weights = enumerate(_by_falling_factorials(degree, -offset))
        rules = [(weight, (name, k, n, ratio, *order)) for n, weight in weights if weight]
    parts, convergent, values = [], [], []
    for weight, rule in rules:
        converges = _shifted(total, rule, offset, True)
        sums_to = converges if total.convergence else _shifted(total, rule, offset, False)
        if converges is None or sums_to is None:
            return None
        parts.append((factor * weight, body_of(converges.claim.left.atoms[0], k)))
        convergent.append(converges)
        values.append((factor * weight, sums_to))
    split = total.by_linearity(parts, *convergent) if parts else None
    if split is None or total.convergence:
        return split
    return combine(total.term, add(c * value(fact) for c, fact in values), (1, split), *values)


def _read(total: Total, product: Term) -> _Summand | None:
    k, (monomial,) = total.variable, product.parts
    degree, ratios, factors = 0, [], []
    offsets: dict[str, list[Term]] = {"gamma": [], "inv gamma": [], "inv": []}
    for atom, n in monomial:
        inverted = atom.head == "inv" and atom.args[0].atom
        core = inverted if inverted and inverted.head in ("gamma", "pow") else atom
        line = total.polynomial(core.args[-1]) if core.args else None
        if atom is k:
            degree = int(n)
        elif line is None or max(line) != 1:
            return None
        elif core.head == "exp":
            ratios.append(total.at(term_of([(atom, n)]), ONE))
        elif core.head == "pow" and total.domain.is_constant(core.args[0]):
            pair = [make("pow", core.args[0], line.get(at, NIL)) for at in (1, 0)]
            ratio, factor = (u if core is atom else make("inv", u) for u in pair)
            ratios.append(ratio ** int(n))
            factors.append(factor ** int(n))
        elif (kind := atom.head if core is atom else "inv gamma") in offsets and line[1] == ONE:
            offsets[kind] += [line.get(0, NIL)] * int(n)
        else:
            return None
    ratio = total.scope.tidy(multiply(ratios))
    return _Summand(multiply(factors), degree, ratio, *offsets.values())


def _by_falling_factorials(degree: int, shift: Term) -> list[Term]:
    """(j + shift)^degree in terms of 1, j, j (j - 1), ..."""
    weights = [ONE]
    for _ in range(degree):
        pairs = zip([*weights, NIL], [NIL, *weights], strict=True)
        weights = [own * (shift + n) + lower for n, (own, lower) in enumerate(pairs)]
    return weights


def _shifted(total: Total, rule: tuple, offset: Term, convergence: bool) -> Fact | None:
    """From the rule for a standard series of f(j), that of f(k + offset) from 0."""
    scope = total.scope
    standard = scope.attempt(*rule, convergence)
    if standard is None or not offset:
        return standard
    whole = Total.of(scope, standard.claim.left.atoms[0])
    rest = Total(scope, whole.domain._replace(low=offset), whole.body, convergence)
    arguments = whole.domain, whole.body, offset, convergence
    split = scope.by("series_start", *arguments, using=[scope.by(*rule, True)])
    shift = scope.by("affine_substitution", rest.domain, whole.body, ONE, offset, POS, convergence)
    first_terms = value(split) - rest.term
    parts = (1, standard), (-1, split), (-1, shift)
    return combine(value(shift), value(standard) - first_terms, *parts)
