"""The normal form of a product over a range: the exponential of a sum, where it is positive."""

from __future__ import annotations

from lossproof.kernel.logic import Fact
from lossproof.kernel.rules import Range
from lossproof.kernel.terms import NEG, POS, Atom, Term, make
from lossproof.prover.context import Scope
from lossproof.prover.facts import chain, congruence, flip, infer, signs
from lossproof.prover.normal import ranges
from lossproof.prover.polynomials import NIL, ONE, constant, is_trivial


def step(scope: Scope, atom: Atom) -> Fact | None:
    span, body = scope.open(atom)
    return (
        ranges.tidy_ends(scope, "prod", span, body)
        or _as_exponential(scope, atom, span, body)
        or ranges.tidy_terms(scope, "prod", span, body)
        or _factor_by_factor(scope, span, body)
        or ranges.standard_index("prod", span, body)
        or _peel(scope, span, body)
        or ranges.standard_nesting(scope, atom)
    )


def _as_exponential(scope: Scope, atom: Atom, span: Range, body: Term) -> Fact | None:
    each = scope.over(span).sign(body, POS)
    logs = scope.attempt("log_of_prod", span, body, using=[each]) if signs(each) == POS else None
    if logs is None:
        return None
    positive = infer("prod_sign", (span, each.claim), [each])
    size = chain(
        infer("exp_of_log", (atom.term,), [positive]),
        infer("abs_value", (atom.term, False), [positive]),
    )
    return chain(flip(size), congruence(lambda u: make("exp", u), logs))


def _factor_by_factor(scope: Scope, span: Range, body: Term) -> Fact | None:
    if span[0] not in body.free:
        return scope.attempt("prod_of_constant", span, body)
    inner = scope.over(span)
    equation, factors = inner.factor(body)
    if is_trivial(factors, body):
        if body.atom and body.atom.head in ("inv", "abs"):
            return infer("prod_through", (body.atom.head, span, body.atom.args[0]))
        if not inner.has(body, NEG):
            return None
        factors = [(-ONE, 1), (-body, 1)]
    return chain(
        ranges.termwise(scope, "prod", span, equation), infer("prod_of_product", (span, *factors))
    )


def _peel(scope: Scope, span: Range, body: Term) -> Fact | None:
    """Split off end factors. Unlike a sum, a product cannot have missing ones divided out."""
    _, low, high = span
    middles = [high - 1] * (0 < constant(high) <= ranges.MAX_UNROLLED and high.number is None)
    middles += [NIL] * (low.number is not None and -ranges.MAX_UNROLLED <= low.number < 1)
    return next(
        filter(None, (scope.attempt("split", "prod", span, body, m) for m in middles)), None
    )


def split_at(scope: Scope, term: Term) -> list[Fact]:
    """Ways to split one product in a term where another over the same factors starts or ends."""
    products = [a for a in term.atoms if a.head == "prod"]
    found = []
    for whole in products:
        span, body = scope.open(whole)
        for part in products:
            if part is not whole and part.args[2] == whole.args[2]:
                for middle in (part.args[0] - 1, part.args[1]):
                    if middle not in (span[1] - 1, span[2]):
                        found.append(scope.attempt("split", "prod", span, body, middle))
    return [fact for fact in found if fact]
