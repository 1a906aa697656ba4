"""The sign of a sum of traces, by taking squares out of it until what is left has a plain sign."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice

from lossproof.kernel.calculus import differentiate
from lossproof.kernel.logic import Fact
from lossproof.kernel.matrices import (
    Word,
    Words,
    combination,
    difference,
    expand,
    product,
    shape,
    spelt,
    squared_norm,
    table,
    transposed,
)
from lossproof.kernel.terms import (
    ANY,
    NEG,
    NONNEG,
    POS,
    ZERO,
    Atom,
    KernelError,
    Monomial,
    Term,
    fresh,
    make,
)
from lossproof.prover.context import FULL, Scope
from lossproof.prover.facts import backward, combine, infer, scaled, signs, times, value
from lossproof.prover.matrices import bounds
from lossproof.prover.matrices.bounds import has_roots, linear_traces, mirror, readings_of
from lossproof.prover.matrices.definiteness import form_sign, is_test_vector, norm_sign
from lossproof.prover.matrices.reduction import PLAIN, reduced
from lossproof.prover.matrices.words import (
    base,
    columns_of,
    mentions,
    order,
    rows_of,
    word_of,
)
from lossproof.prover.polynomials import NIL, ONE, by_factors, select

MAX_SQUARES = 4
MAX_PIVOTS = 2
_HALF = Fraction(1, 2)


def by_squares(scope: Scope, term: Term, wanted: int, effort: int) -> Fact | None:
    found = _by_taking_out(scope, term, wanted or (ANY if effort >= FULL else 0))
    return found or (_by_squaring(scope, term, wanted) if wanted and has_roots(term) else None)


def _by_taking_out(scope: Scope, term: Term, wanted: int) -> Fact | None:
    for direction, side in ((1, POS), (-1, NEG)):
        if wanted & side:
            for found in _lower_bounds(scope, term * direction, MAX_SQUARES):
                if wanted & ZERO or not signs(found) & ZERO:
                    return scaled(found, direction)
    return None


def _by_squaring(scope: Scope, term: Term, wanted: int) -> Fact | None:
    """For a and b that are not negative and hold norms, a - b has the sign of a² - b²."""
    plus = select(term, lambda monomial: term.parts[monomial] > 0)
    minus = plus - term
    if not (plus and minus and all(scope.has(u, NONNEG, PLAIN) for u in (plus, minus))):
        return None
    squares = [make("pow", u, 2) for u in (plus, minus)]
    normal = scope.form(squares[0] - squares[1])
    found = _by_taking_out(scope, value(normal), wanted)
    if found is None:
        return None
    order = infer("order_sign", (*squares, signs(found), True), [backward(normal, found)])
    link = scope.by("order_increasing", "pow", plus, minus, ONE * 2)
    order = combine(make("order", plus, minus), NIL, (1, order), (-1, link))
    return infer("order_sign", (plus, minus, signs(found), False), [order])


def _lower_bounds(scope: Scope, term: Term, squares: int) -> Iterator[Fact]:
    """Facts that a term in normal form is at least 0, or more."""
    # A matrix's own sign is found with a test vector, so that search must not ask for another.
    is_inner = any(map(is_test_vector, term.free))
    for square in _at_a_distance(scope, term) if squares == MAX_SQUARES and not is_inner else ():
        if same := scope.equal(term, square.claim.gap):
            yield combine(term, NIL, (1, same), (1, square))
    methods = [bounds.log_det, bounds.cauchy_schwarz, _outside_a_projection, _around_a_word] + (
        [] if is_inner else [_in_a_symbol]
    )
    for square in (square for method in methods for square in method(scope, term)):
        normal = scope.form(term - square.claim.gap)
        plain = scope.sign(value(normal), NONNEG, PLAIN)
        if not signs(plain) & NEG:
            rests = iter([plain])
        elif squares > 1 and signs(plain) & POS:
            rests = _lower_bounds(scope, value(normal), squares - 1)
        else:
            continue
        for rest in islice(rests, 1):
            yield combine(term, NIL, (1, square), (1, backward(normal, rest)))


def _around_a_word(scope: Scope, term: Term) -> Iterator[Fact]:
    """Take a term c·hᵀMh, and draw in every term gᵀMh."""
    traces = sorted(linear_traces(term), key=lambda trace: order(trace[0]), reverse=True)
    pivots = (
        (word, c, reading)
        for word, c in traces
        for reading in dict.fromkeys(readings_of(scope, word))
        if len(word) > 1 and mirror(scope, reading) == reading and scope.has(c, POS, PLAIN)
    )
    for pivot, c, reading in islice(pivots, MAX_PIVOTS):
        ending = reading[len(reading) // 2 :]
        middle, half = ending[: len(reading) % 2], ending[len(reading) % 2 :]
        parts = [(half, ONE)]
        for word, d in traces:
            fits = (u for u in readings_of(scope, word) if u[-len(ending) :] == ending)
            if word != pivot and (other := next(fits, None)):
                parts.append((transposed(other[: -len(ending)]), d * make("inv", c * 2)))
        if len(parts) == 1:
            continue
        outer = Words.of((rows_of(half[0]), columns_of(half[-1])), parts).term
        square = form_sign(scope, middle[0].term, outer) if middle else norm_sign(scope, outer)
        if square:
            yield times((scope.sign(c, POS, PLAIN), 1), (square, 1))


def _outside_a_projection(scope: Scope, term: Term) -> Iterator[Fact]:
    """For a term -c·hᵀPh with P² = P, take c·‖h - Ph‖²."""
    for word, c in linear_traces(term):
        if rows_of(word[0]) != ONE or mirror(scope, word) != word or not scope.has(c, NEG, PLAIN):
            continue
        for k in range(1, (len(word) + 1) // 2):
            middle, outer = spelt(word[k:-k], ONE), spelt(word[-k:], ONE)
            if value(reduced(scope, product(middle, middle))) == middle:
                outside = infer("norm_sign", (difference(outer, product(middle, outer)),))
                yield times((scope.sign(-c, POS, PLAIN), 1), (outside, 1))


def _quadratic(scope: Scope, term: Term, symbol: Atom) -> tuple[Term, Term] | None:
    """(H, G), where the term is tr VᵀHV + 2 tr GᵀV and a part without the symbol V."""
    (rows, columns), name = shape(symbol.term), symbol.args[0].atoms[0]
    square, linear = [], []
    for monomial, c in by_factors(term, lambda a: name in a.free).items():
        word = _before(scope, monomial, symbol) if monomial else ()
        if word is None:
            return None
        if word[:1] == transposed((symbol,)) and not mentions(word[1:], name):
            square += [(word[1:], c * _HALF), (transposed(word[1:]), c * _HALF)]
        elif mentions(word, name):
            return None
        elif monomial:
            linear.append((transposed(word), c * _HALF))
    if not square:
        return None
    parts = Words.of((rows, rows), square), Words.of((rows, columns), linear)
    return value(reduced(scope, parts[0].term)), value(reduced(scope, parts[1].term))


def _before(scope: Scope, monomial: Monomial, symbol: Atom) -> Word | None:
    """W, where one trace or the product of two is tr WV for the symbol V."""
    if any(a.head != "trace" for a, _ in monomial) or sum(n for _, n in monomial) > 2:
        return None
    found = []
    for word in (word_of(a.args[0]) for a, n in monomial for _ in range(int(n))):
        readings = readings_of(scope, word) if word else []
        found += [u for u in readings if u[-1] is symbol][:1] or [()]
    if not all(found) or (found[1:] and columns_of(symbol) != ONE):
        return None
    return (transposed(found[1]) if found[1:] else ()) + found[0][:-1]


def _in_a_symbol(scope: Scope, term: Term) -> Iterator[Fact]:
    """vᵀHv + 2gᵀv = (v + H⁻¹g)ᵀH(v + H⁻¹g) - gᵀH⁻¹g."""
    letters = dict.fromkeys(base(letter) for word, _ in linear_traces(term) for letter in word)
    for symbol in (letter for letter in letters if letter.head == "matrix"):
        if found := _quadratic(scope, term, symbol):
            (middle, linear), outer = found, symbol.term
            if expand(linear).parts:
                if not scope.has(make("lowest", middle), POS, PLAIN):
                    continue
                shift = product(make("inverse", middle), linear)
                outer = combination(shape(outer), (1, outer), (1, shift))
            if square := form_sign(scope, middle, outer):
                yield square


def _at_a_distance(scope: Scope, term: Term) -> Iterator[Fact]:
    """tr DᵀHD > 0, where D is assumed not to be 0 and H is the term's curvature in it."""
    for gap, fact in _distances(scope):
        symbols = (u[0] for u in expand(gap).parts if len(u) == 1 and u[0].head == "matrix")
        for middle in filter(None, (_curvature(scope, term, symbol) for symbol in symbols)):
            if square := form_sign(scope, middle, gap, fact):
                yield square


def _curvature(scope: Scope, term: Term, symbol: Atom) -> Term | None:
    """Half the Hessian, if it is constant."""
    if found := _quadratic(scope, term, symbol):
        return found[0]
    name, rows, columns, *member = symbol.args
    if columns != ONE or not any(a.head == "sum" for a in term.atoms):
        return None
    row = fresh(scope.taken | term.free)
    column = fresh(scope.taken | term.free | {row})
    try:
        for index in (row, column):
            place = make("apply", name, *member, index.term, 1, label=()).atoms[0]
            term = differentiate(term, place, term.free | {row, column})[1]
    except KernelError:
        return None
    middle = scope.tidy(table((rows, rows), row, column, term * _HALF))
    return None if name.free <= middle.free else middle


def _distances(scope: Scope) -> Iterator[tuple[Term, Fact]]:
    """The matrices that are assumed not to be 0."""
    for fact, variables, _ in scope.sources:
        norm = fact.claim.gap.atom
        inner = norm.args[0].atoms[0] if norm and norm.head == "trace" else None
        if inner and inner.head == "product" and signs(fact) == POS and not variables:
            yield from [(u, fact) for u in inner.args[-1:] if fact.claim.gap == squared_norm(u)]
