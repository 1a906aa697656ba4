"""Sums that are products of matrices: over a subscript that stands twice, or beside an inverse."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations

from lossproof.kernel.logic import Fact
from lossproof.kernel.matrices import (
    Word,
    expand,
    product,
    rotations,
    spelt,
    summed,
    transposed,
)
from lossproof.kernel.rules import Range, nest
from lossproof.kernel.terms import Atom, Term, bind, multiply, substitute
from lossproof.prover.context import Scope
from lossproof.prover.facts import chain, flip, infer, value
from lossproof.prover.matrices.reduction import Relations
from lossproof.prover.matrices.words import after_unit, base, is_unit, mentions, rows_of, word_of
from lossproof.prover.normal import ranges
from lossproof.prover.polynomials import ONE, inside


def step(scope: Scope, atom: Atom, span: Range, body: Term) -> Fact | None:
    if not any(a.head == "trace" for a in inside(body)):
        return None
    if total := _as_trace(scope, span, body):
        own, terms = scope.open(value(total).atoms[0])
        terms = substitute(terms, {own[0]: span[0].term})
        each = ranges.terms_scope(scope, "sum", span)[0].equal(body, terms, depth=0)
        if each is None or bind("sum", *span, terms) != value(total):
            return None
        return chain(ranges.termwise(scope, "sum", span, each), flip(total))
    spans, flat = ranges.flatten(scope, atom)
    for at, outer in enumerate(spans[:-1]):
        if nest("sum", spans, flat) == atom.term and _as_trace(scope, outer, flat):
            last = (*(k for k in range(len(spans)) if k != at), at)
            return ranges.reordered("sum", spans, flat, last)
    return None


def _as_trace(scope: Scope, span: Range, body: Term) -> Fact | None:
    """A trace = the sum of those factors of the body that hold the index."""
    ((monomial, _),) = body.parts.items()
    moving = [(a, n) for a, n in monomial if span[0] in a.free]
    traces = [a for a, n in moving if a.head == "trace" for _ in range(min(int(n), 3))]
    if len(traces) == sum(n for _, n in moving) and (word := _joined(span, traces)):
        return infer("trace_as_sum", (spelt(word, ONE), span[0]))
    if not any(map(_inverts_a_table, traces)):
        return None
    for chosen in dict.fromkeys([*combinations(traces, 1), *combinations(traces, 2)]):
        left = (Term({((a, n - chosen.count(a)),): 1}) for a, n in moving if n != chosen.count(a))
        weight = multiply(left)
        for inner, outer in () if _inverts_a_table(*weight.atoms) else _cuts(chosen, span[0]):
            if _cancels(scope, summed(span, weight, inner), outer):
                return infer("trace_of_sum", (span, weight, inner, outer))
    return None


def _joined(span: Range, traces: list[Atom]) -> Word | None:
    """The square word of which the product of these traces is a diagonal entry."""
    index, low, high = span
    halves = [after_unit(a, index) or () for a in traces]
    if low != ONE or not all(halves):
        return None
    if len(halves) == 2:
        word = halves[0] + transposed(halves[1])
    elif len(halves) == 1 and is_unit(halves[0][-1], index):
        word = halves[0][:-1]
    else:
        return None
    if mentions(word, index) or any(base(letter).head == "table" for letter in word):
        return None
    return word if word and rows_of(word[0]) == high else None


def _inverts_a_table(*atoms: Atom) -> bool:
    inverses = (a for a in inside(*(atom.term for atom in atoms)) if a.head == "inverse")
    return any(inner.head == "table" for a in inverses for inner in inside(*a.args))


def _cuts(traces: tuple[Atom, ...], index: Atom) -> Iterator[tuple[Term, Term]]:
    """Ways to write a product of traces as tr WR, where only W holds the index."""
    first, *others = (word_of(a.args[0]) or () for a in traces)
    if others and not all(word and rows_of(word[0]) == ONE for word in (first, *others)):
        return
    for word in (first + others[0], first + transposed(others[0])) if others else (first,):
        for turn in rotations(word):
            last = max(at for at, letter in enumerate(turn) if index in letter.free)
            if index in turn[0].free and turn[last + 1 :]:
                inner, outer = spelt(turn[: last + 1], ONE), spelt(turn[last + 1 :], ONE)
                yield from [] if _inverts_a_table(*inner.atoms) else [(inner, outer)]


def _cancels(scope: Scope, total: Term, outer: Term) -> bool:
    """Whether a relation applies, once the sum stands in the word as one matrix."""
    relations = Relations.of(scope)
    normal = (value(relations.reduce(u, split=False)) for u in (total, outer))
    words = expand(product(*normal)).parts
    return all(any(any(relations.matches(turn)) for turn in rotations(word)) for word in words)
