"""A sum of terms that are not negative is at least any one of them."""

from __future__ import annotations

from itertools import islice

from lossproof.kernel.logic import Claim, Fact
from lossproof.kernel.rules import Range
from lossproof.kernel.terms import NEG, NONNEG, NONZERO, POS, ZERO, Term, bind, fresh, substitute
from lossproof.prover.context import BY_BOUNDS, Scope
from lossproof.prover.facts import combine, infer, informative, meet, signs, value
from lossproof.prover.normal import ranges, sums
from lossproof.prover.polynomials import NIL, bindings, inside, is_closed
from lossproof.prover.tactics import cases

MAX_PLACES = 3


def bound(scope: Scope, term: Term, wanted: int, effort: int) -> Fact | None:
    """The sign of a term, from one summand that the term or an assumption singles out."""
    known = [source.fact.claim.gap for source in scope.sources if not source.variables]
    entries = [a.term for a in inside(term, *known) if a.head == "apply" and _is_fixed(a.term)]
    if not entries or not (ends := sums.ends(term)):
        return None
    equation, span, body, rest = sums.regroup(scope, term, ends[0])
    if any(a.head in ("sum", "prod") and span[0] not in a.free for a in inside(body)):
        return None
    for (place,) in islice(bindings([body], span[:1], entries), MAX_PLACES):
        if pieces := _around(scope, span, body, place):
            one = scope.sign(value(pieces[-1]) + rest, 0, effort - 1)
            found = combine(term, NIL, *((1, fact) for fact in (equation, *pieces, one)))
            if informative(found):
                return (not wanted & ZERO and _strictly(scope, found, span, place)) or found
    return None


def from_total(scope: Scope, total: Fact) -> tuple[Fact, Range] | None:
    """What Σ f ≤ c says of each term, for f ≥ 0: that f ≤ c. So if Σ f = 0, each f is 0."""
    gap = total.claim.gap
    if not (ends := sums.ends(gap)):
        return None
    equation, span, body, rest = sums.regroup(scope, gap, ends[0])
    inner, place = scope.over(span), span[0].term
    moved = sums.per_term(rest, ends[0])
    if signs(inner.sign(body + moved, effort=BY_BOUNDS)) & NONZERO != NONZERO:
        body, rest = body + moved, rest - moved * ends[0]
    each = inner.sign(body, effort=BY_BOUNDS)
    if signs(each) & NONZERO not in (NEG, POS) or signs(each) & signs(total) & NONZERO:
        return None
    other = fresh(inner.taken | gap.free)
    pieces = _around(inner, (other, *span[1:]), substitute(body, {span[0]: other.term}), place)
    if pieces is None:
        return None
    found = combine(body + rest, NIL, (1, total), *((-1, fact) for fact in (equation, *pieces)))
    return found if rest else meet(found, each), span


def at_most_total(scope: Scope, span: Range, body: Term) -> Fact | None:
    """The sign of Σ f - f(i), in a scope where i runs over the range."""
    index = span[0]
    if signs(scope.sign(body, effort=BY_BOUNDS)) & NONZERO == NONZERO:
        return None
    other = (fresh(scope.taken | body.free), *span[1:])
    renamed = substitute(body, {index: other[0].term})
    pieces = _around(scope, other, renamed, index.term)
    rest = bind("sum", *span, body) - body
    return combine(rest, NIL, *((1, fact) for fact in pieces)) if pieces else None


def _is_fixed(place: Term) -> bool:
    return is_closed(place) and all(a.label.tag != "fresh" for a in place.free)


def _around(scope: Scope, span: Range, body: Term, place: Term) -> list[Fact] | None:
    """The signs of the terms before and after a place, and the sum split there."""
    index, low, high = span
    before = ranges.sign_over(scope, "sum", (index, low, place - 1), body, 0, BY_BOUNDS)
    after = before and ranges.sign_over(scope, "sum", (index, place + 1, high), body, 0, BY_BOUNDS)
    if before is None or after is None:
        return None
    return [
        before,
        after,
        infer("split", ("sum", span, body, place - 1)),
        infer("split", ("sum", (index, place, high), body, place)),
        infer("unroll", ("sum", (index, place, place), body)),
    ]


def _strictly(scope: Scope, weak: Fact, span: Range, place: Term) -> Fact | None:
    """With two terms or more, some term comes before the place, or else some come after."""
    _, low, high = span
    if not signs(weak) & ZERO or scope.splits <= 0 or not scope.has(high - low, POS):
        return None
    cover = scope.sign(place - low)
    strict = Claim(weak.claim.gap, signs(weak) & ~ZERO)
    return cases.prove(scope, strict, (cover, [ZERO, POS]), 0) if signs(cover) == NONNEG else None
