"""A sum of terms that are not negative is at least any one of them."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING

from lossproof.kernel.logic import Claim, Fact
from lossproof.kernel.rules import Range
from lossproof.kernel.terms import NONNEG, POS, ZERO, Term, add
from lossproof.search import cases, signing, sums
from lossproof.search.facts import combine, infer, informative, signs, value
from lossproof.search.shapes import NIL, bindings, inside

if TYPE_CHECKING:
    from lossproof.search.scope import Scope

MAX_PLACES = 3


def bound(scope: Scope, term: Term, wanted: int, effort: int) -> Fact | None:
    """The sign of a term, from one summand that the term or an assumption singles out."""
    ground = [rule.fact for _, rule in scope.rules if not rule.variables]
    totals = [fact for fact in ground if sums.ends(fact.claim.left)]  # such as Σ p = 1
    known = [source.fact.claim.gap for source in scope.sources if not source.variables]
    for parts in ([], *([(side, total)] for total in totals for side in (1, -1))):
        whole = add([term, *(fact.claim.gap * -side for side, fact in parts)])
        if not (ends := sums.ends(whole)):
            continue
        equation, span, body, rest = sums.regroup(scope, whole, ends[0])
        if any(a.head in ("sum", "prod") and span[0] not in a.free for a in inside(body)):
            continue
        for (place,) in islice(bindings([body], span[:1], [rest, *known]), MAX_PLACES):
            pieces = _around(scope, span, body, place) if _is_fixed(place) else None
            if pieces is None:
                continue
            one = signing.sign(scope, value(pieces[-1]) + rest, 0, effort - 1)
            found = combine(term, NIL, *parts, *((1, fact) for fact in (equation, *pieces, one)))
            if informative(found):
                return (not wanted & ZERO and _strictly(scope, found, span, place)) or found
    return None


def _is_fixed(place: Term) -> bool:
    return all(a.label.tag != "fresh" for a in place.free)


def _around(scope: Scope, span: Range, body: Term, place: Term) -> list[Fact] | None:
    """The signs of the terms before and after a place, and the sum split there."""
    index, low, high = span
    before = signing.over_range(scope, "sum", (index, low, place - 1), body, 0, 2)
    after = before and signing.over_range(scope, "sum", (index, place + 1, high), body, 0, 2)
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
    if not signs(weak) & ZERO or scope.splits <= 0 or not signing.has(scope, high - low, POS):
        return None
    cover = signing.sign(scope, place - low)
    strict = Claim(weak.claim.gap, signs(weak) & ~ZERO)
    return cases.prove(scope, strict, (cover, [ZERO, POS]), 0) if signs(cover) == NONNEG else None
