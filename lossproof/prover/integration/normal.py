"""The normal form of an integral or a series, and of the atom that says that it converges.

It is a closed form if one is found. Otherwise the total is split as far as its parts are known
to converge, and an unknown function in it is taken at the plain variable.
"""

from __future__ import annotations

from lossproof.kernel.domains import Domain
from lossproof.kernel.domains import total as total_term
from lossproof.kernel.logic import Fact
from lossproof.kernel.terms import NEG, NONNEG, NONZERO, POS, Atom, Term, add, multiply, unbind
from lossproof.prover.context import Scope
from lossproof.prover.facts import backward, chain, combine, congruence, same, scaled, signs, value
from lossproof.prover.integration import (
    antiderivatives,
    convergence,
    series,
    standard,
    substitutions,
)
from lossproof.prover.integration.totals import Parts, Total
from lossproof.prover.normal import factoring
from lossproof.prover.polynomials import NIL, ONE, divide, primitive

MAX_TRIALS = 5  # substitutions that may be tried one inside another


def step(scope: Scope, atom: Atom) -> Fact | None:
    total = Total.of(scope, atom)
    if found := _tidy_ends(total) or _start_series(total):
        return found
    tidy = total.within.form(total.body)
    if tidy.claim.gap:
        return total.rewritten(value(tidy), tidy)
    if not total.body:
        return total.by_linearity([])
    return (
        _constant_factor(total)
        or substitutions.standard_argument(total)
        or substitutions.at_kink(total)
        or _evaluate(total)
    )


def _tidy_ends(total: Total) -> Fact | None:
    scope, (z, low, high) = total.scope, total.domain
    forms = [scope.form(end) for end in total.domain.ends]
    forms = [f if value(f).integer or not z.integer else same(f.claim.left) for f in forms]
    if any(fact.claim.gap for fact in forms):

        def build(*ends: Term) -> Term:
            domain = Domain(z, None if low is None else ends[0], None if high is None else ends[-1])
            return total_term(domain, total.body, total.convergence)

        return congruence(build, *forms)
    if low is None or high is None:
        return None
    if low == high and total.body:
        return total.rule("equal_integrands", total.domain, total.body, NIL)
    if scope.has(high - low, NONNEG):
        return None
    is_backwards = scope.has(low - high, NONNEG) or low.key > high.key
    return total.rule("reversed_range", total.body) if is_backwards else None


def _start_series(total: Total) -> Fact | None:
    """A series of known terms starts at 0."""
    if not total.variable.integer or not total.low or total.is_unknown:
        return None
    return total.finished(substitutions.affine(total, ONE, -total.low)) or total.finished(
        substitutions.split(total, NIL)
    )


def _constant_factor(total: Total) -> Fact | None:
    (factor, body), *others = total.parts(total.body)
    if others:
        scale, body = primitive(total.body)
        factor = ONE * scale
    return None if factor == ONE else total.rule("constant_factor", factor, body)


def _evaluate(total: Total) -> Fact | None:
    """Tidying may have split a convergent quotient into parts that diverge, so that is undone."""
    parts = total.parts(total.body)
    joined = _over_one_denominator(total) if len(parts) > 1 else parts
    cancelled = total.within.tidy(add(factor * body for factor, body in joined))
    if _denominators(total, cancelled) < _denominators(total, total.body):
        return total.rewritten(cancelled)
    found = None
    if len(joined) == 1:
        found = _of_product(total, *joined[0])
    if not found and (len(parts) > 1 or parts[0][0] != ONE):
        found = total.by_linearity(parts)
    if not found and joined != parts and len(joined) > 1:
        found = total.by_linearity(joined)
    if found or len(joined) == 1:
        return found or _by_assumption(total)
    return _on_finite_range(total) or _by_assumption(total)


def _denominators(total: Total, term: Term) -> set[Atom]:
    return {a for a in term.atoms if a.head == "inv" and total.varies(a)}


def _over_one_denominator(total: Total) -> Parts:
    if not _denominators(total, total.body):
        return total.parts(total.body)
    _, top, inverses = factoring.together(total.within, total.body)
    return total.parts(top * multiply(u**n for u, n in inverses))


def _of_product(total: Total, factor: Term, product: Term) -> Fact | None:
    method = series if total.variable.integer else standard
    found = method.closed_form(total, factor, product) or _sum_comes_out(total, factor, product)
    found = found or _on_finite_range(total)
    if found is None and not total.is_unknown:
        found = _by_trial(total, product)
    if found is None and total.convergence and len(total.body.parts) == 1:
        found = convergence.without_bounded_factor(total)
    is_wave = any(a.head in ("sin", "cos") for a in product.atoms)
    if found is None and is_wave and not total.convergence and not total.variable.integer:
        found = antiderivatives.closed_form(total)
    return found


def _on_finite_range(total: Total) -> Fact | None:
    if len(total.domain.ends) < 2:
        return None
    if total.convergence:
        return total.attempt("smooth_integrand", total.domain, total.body)
    return antiderivatives.closed_form(total)


def _by_trial(total: Total, product: Term) -> Fact | None:
    premises = total.scope.premises
    if premises.trials == MAX_TRIALS:
        return None
    premises.trials += 1
    try:
        return next(filter(None, map(total.finished, substitutions.trials(total, product))), None)
    finally:
        premises.trials -= 1


def _by_assumption(total: Total) -> Fact | None:
    if total.convergence and (found := convergence.from_assumed(total)):
        return found
    if total.variable.integer and total.low and total.is_unknown:
        return substitutions.split(total, NIL)
    is_plain = any(total.variable.term in a.args for a in total.varying if a.head == "apply")
    return substitutions.affine(total, -ONE, NIL) if total.high == NIL and not is_plain else None


def _sum_comes_out(total: Total, factor: Term, product: Term) -> Fact | None:
    for atom in (a for a in product.atoms if a.head == "sum"):
        index, low, high, inner = unbind(atom, total.within.taken | total.term.free)
        body = factor * divide(product, ((atom, 1),)) * inner
        if out := total.rule("sum_comes_out", (index, low, high), body):
            first = total.rewritten(factor * product)
            return first and chain(first, out)
    return None


def sign(scope: Scope, atom: Atom, effort: int) -> Fact | None:
    """The sign of an integral or a series, from that of its body."""
    return sign_of_total(Total.of(scope, atom), 0, effort)


def sign_of_total(total: Total, wanted: int, effort: int) -> Fact | None:
    scope = total.scope
    if total.cover != total.domain:
        is_backwards = scope.has(total.domain.ends[0] - total.domain.ends[1], NONNEG)
        reverse = total.rule("reversed_range", total.body) if is_backwards else None
        return reverse and backward(reverse, scope.sign(value(reverse), wanted, effort))
    each = total.within.sign(total.body, wanted, effort)
    if signs(each) & NONZERO == NONZERO:
        return None
    way = -1 if signs(each) & NEG else 1
    each, arguments = scaled(each, way), (total.domain, total.body * way)
    strict = signs(each) == POS and total.attempt("integral_sign", *arguments, True, using=[each])
    found = strict or total.attempt("integral_sign", *arguments, False, using=[each])
    out = scope.by("constant_factor", total.domain, ONE * way, total.body, False)
    return found and combine(total.term, NIL, (way, found), (-way, out))
