"""The sign of a sum of traces, by completing squares."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from lossproof.kernel.logic import Fact
from lossproof.kernel.matrices import (
    Word,
    Words,
    combination,
    expand,
    product,
    rotations,
    shape,
    spelt,
    squared_norm,
    transpose,
    transposed,
)
from lossproof.kernel.terms import NEG, NONNEG, NONPOS, POS, Atom, Term, make
from lossproof.prover.context import Scope
from lossproof.prover.facts import (
    combine,
    infer,
    is_settled,
    meet,
    scaled,
    signs,
    times,
    unknown_sign,
    value,
)
from lossproof.prover.matrices.definiteness import form_sign, norm_sign
from lossproof.prover.matrices.reduction import reduced
from lossproof.prover.matrices.words import base, columns_of, mentions, order, rows_of, word_of
from lossproof.prover.polynomials import NIL, ONE, by_factors

MAX_NESTED_SQUARES = 6
MAX_PIVOTS = 3
_HALF = Fraction(1, 2)


def by_squares(scope: Scope, term: Term, wanted: int, effort: int) -> Fact | None:
    best = unknown_sign(term)
    depth = scope.memo.get("nested squares", 0)
    if depth >= MAX_NESTED_SQUARES:
        return None
    scope.memo["nested squares"] = depth + 1
    for direction, possible in ((1, POS), (-1, NEG)):
        for found in (
            _lower_bounds(scope, term * direction, effort)
            if not wanted or wanted & possible
            else ()
        ):
            best = meet(best, scaled(found, direction))
            if is_settled(best, wanted) or (signs(best) in (NONNEG, NONPOS) and not wanted):
                break
    scope.memo["nested squares"] = depth
    return best


def _lower_bounds(scope: Scope, term: Term, effort: int) -> Iterator[Fact]:
    """Facts that the term is at least 0, or more."""
    for square in _at_a_distance(scope, term):
        if same := scope.equal(term, square.claim.gap):
            yield combine(term, NIL, (1, same), (1, square))
    for squares in (_around_a_word, _in_a_symbol, _cauchy_schwarz):
        for square in squares(scope, term):
            rest = scope.sign(term - square.claim.gap, NONNEG, effort)
            if not signs(rest) & NEG:
                yield combine(term, NIL, (1, square), (1, rest))


def _traces(term: Term) -> Iterator[tuple[Word, Term]]:
    """The words whose traces the term is linear in, each with its coefficient."""
    for monomial, c in by_factors(term, lambda a: a.head == "trace").items():
        if len(monomial) == 1 == monomial[0][1] and (word := word_of(monomial[0][0].args[0])):
            yield word, c


def _readings(scope: Scope, word: Word) -> list[Word]:
    """The words with the same trace."""
    mirror = (
        word_of(value(reduced(scope, transpose(spelt(word, ONE)))))
        if rows_of(word[0]) != ONE
        else None
    )
    if rows_of(word[0]) == ONE:
        return [word, _mirror(scope, word)]
    return rotations(word) + rotations(mirror or ())


def _mirror(scope: Scope, word: Word) -> Word:
    """The transposed word, with symmetric letters left as they are."""
    return tuple(
        a if scope.tidy(b.term) == a.term else b
        for a, b in zip(word[::-1], transposed(word), strict=True)
    )


def _around_a_word(scope: Scope, term: Term) -> Iterator[Fact]:
    """Take a term c·hᵀMh, and draw in every term gᵀMh."""
    traces = sorted(_traces(term), key=lambda trace: order(trace[0]), reverse=True)
    pivots = [
        (
            word,
            c,
            reading[len(reading) // 2 : -(len(reading) // 2)],
            reading[-(len(reading) // 2) :],
        )
        for word, c in traces
        if len(word) > 1 and scope.has(c, POS, 2)
        for reading in dict.fromkeys(_readings(scope, word))
        if _mirror(scope, reading) == reading
    ]
    for pivot, c, middle, half in pivots[:MAX_PIVOTS]:
        size, parts, ending = (rows_of(half[0]), columns_of(half[-1])), [(half, ONE)], middle + half
        for word, d in traces:
            fits = (u for u in _readings(scope, word) if u[-len(ending) :] == ending)
            if word != pivot and (reading := next(fits, None)):
                parts.append((transposed(reading[: -len(ending)]), d * make("inv", c * 2)))
        outer = Words.of(size, parts).term
        square = form_sign(scope, spelt(middle, ONE), outer) if middle else norm_sign(scope, outer)
        if square and len(parts) > 1:
            yield times((scope.sign(c, POS, 2), 1), (square, 1))


def _quadratic(scope: Scope, term: Term, symbol: Atom) -> tuple[Term, Term] | None:
    """(H, G), where the term is tr VᵀHV + 2 tr GᵀV and a part without the symbol V."""
    (rows, columns), name = shape(symbol.term), symbol.args[0].atoms[0]
    square, linear = [], []
    for monomial, c in by_factors(term, lambda a: name in a.free).items():
        words = [
            word_of(a.args[0]) if a.head == "trace" and n <= 2 else None
            for a, n in monomial
            for _ in range(min(2, max(1, int(n))))
        ]
        ends = [
            next((u[:-1] for u in _readings(scope, word) if u[-1] is symbol), None)
            if word
            else None
            for word in words
        ]
        if None in ends or len(ends) > 2 or (len(ends) == 2 and columns != ONE):
            return None
        if not ends:
            continue
        word = (
            (ends[0] or ())
            if len(ends) == 1
            else transposed((symbol,)) + transposed(ends[0] or ()) + (ends[1] or ())
        )
        if not mentions(word, name):
            linear.append((transposed(word), c * _HALF))
        elif word[:1] == transposed((symbol,)) and not mentions(word[1:], name):
            square += [(word[1:], c * _HALF), (transposed(word[1:]), c * _HALF)]
        else:
            return None
    if not square:
        return None
    parts = Words.of((rows, rows), square), Words.of((rows, columns), linear)
    return value(reduced(scope, parts[0].term)), value(reduced(scope, parts[1].term))


def _symbols(term: Term) -> list[Atom]:
    words = (word_of(a.args[0]) or () for a in term.atoms if a.head == "trace")
    return list(dict.fromkeys(base(a) for word in words for a in word if base(a).head == "matrix"))


def _in_a_symbol(scope: Scope, term: Term) -> Iterator[Fact]:
    """vᵀHv + 2gᵀv = (v + H⁻¹g)ᵀH(v + H⁻¹g) - gᵀH⁻¹g."""
    for symbol in _symbols(term):
        if found := _quadratic(scope, term, symbol):
            (middle, linear), outer = found, symbol.term
            if expand(linear).parts:
                if not scope.has(make("lowest", middle), POS):
                    continue
                shift = product(make("inverse", middle), linear)
                outer = combination(shape(outer), (1, outer), (1, shift))
            if square := form_sign(scope, middle, outer):
                yield square


def _at_a_distance(scope: Scope, term: Term) -> Iterator[Fact]:
    """tr DᵀHD > 0, where D is assumed not to be 0 and H is the term's curvature in it."""
    for fact in _distances(scope):
        gap = fact.claim.gap.atoms[0].args[0].atoms[0].args[1]
        for word in expand(gap).parts:
            found = len(word) == 1 and word[0].head == "matrix" and _quadratic(scope, term, word[0])
            if found and (square := form_sign(scope, found[0], gap, fact)):
                yield square


def _distances(scope: Scope) -> Iterator[Fact]:
    for fact, variables, _ in scope.sources:
        norm = fact.claim.gap.atom
        inner = norm.args[0].atoms[0] if norm and norm.head == "trace" else None
        is_norm = (
            inner and inner.head == "product" and fact.claim.gap == squared_norm(inner.args[-1])
        )
        if is_norm and signs(fact) == POS and not variables:
            yield fact


def _cauchy_schwarz(scope: Scope, term: Term) -> Iterator[Fact]:
    """Bound an inner product that stands squared, alone, or by its size."""
    for monomial, c in by_factors(term, lambda a: _inner_product(a) is not None).items():
        if len(monomial) != 1 or monomial[0][1] > 2:
            continue
        ((atom, n),) = monomial
        word, weight = _inner_product(atom) or (), scope.sign(c, 0, 2)
        if signs(weight) & POS and (n == 2 or atom.head == "abs" or signs(weight) & NEG):
            continue
        direction = 1 if signs(weight) & POS else -1
        for at in range(1, len(word)):
            first = combination(
                shape(spelt(word[at:], ONE)), (-direction, transpose(spelt(word[:at], ONE)))
            )
            bound = infer(
                "cauchy_schwarz", (first, spelt(word[at:], ONE), "squared" if n == 2 else atom.head)
            )
            yield times((scaled(weight, direction), 1), (bound, 1))


def _inner_product(atom: Atom) -> Word | None:
    inner = atom.args[0].atom if atom.head == "abs" else atom
    word = word_of(inner.args[0]) if inner and inner.head == "trace" else None
    return word if word and len(word) > 1 and word != transposed(word) else None
