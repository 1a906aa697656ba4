"""A sum over a subscript that stands twice is a product of matrices."""

from __future__ import annotations

from lossproof.kernel.logic import Fact
from lossproof.kernel.matrices import Word, spelt, transposed
from lossproof.kernel.rules import Range, nest
from lossproof.kernel.terms import Atom, Term
from lossproof.prover.context import Scope
from lossproof.prover.facts import chain, flip, infer, value
from lossproof.prover.matrices.words import after_unit, base, is_unit, mentions, rows_of
from lossproof.prover.normal import ranges
from lossproof.prover.polynomials import ONE


def step(scope: Scope, atom: Atom, span: Range, body: Term) -> Fact | None:
    """Σᵢ Pᵢ Qᵢ = PQ, where i stands just twice, as a subscript, and runs over all of it."""
    if not any(a.head in ("trace", "sum") for a in body.atoms):
        return None
    if word := _joined(span, body):
        total = infer("trace_as_sum", (spelt(word, ONE), span[0]))
        diagonal = scope.open(value(total).atoms[0])[1]
        inner = ranges.terms_scope(scope, "sum", span)[0]
        each = scope.open(value(total).atoms[0])[0] == span and inner.equal(body, diagonal, depth=0)
        return chain(ranges.termwise(scope, "sum", span, each), flip(total)) if each else None
    spans, flat = ranges.flatten(scope, atom)
    for at, outer in enumerate(spans[:-1]):
        if _joined(outer, flat) and nest("sum", spans, flat) == atom.term:
            last = (*(k for k in range(len(spans)) if k != at), at)
            return ranges.reordered("sum", spans, flat, last)
    return None


def _joined(span: Range, body: Term) -> Word | None:
    """The square word whose diagonal entries are the factors that hold the index."""
    index, low, high = span
    ((monomial, _),) = body.parts.items()
    factors = [(a, n) for a, n in monomial if index in a.free]
    if low != ONE or sum(n for _, n in factors) > 2 or any(a.head != "trace" for a, _ in factors):
        return None
    first, *second = [after_unit(a, index) for a, n in factors for _ in range(int(n))] or [None]
    if first and second and second[0]:
        word = first + transposed(second[0])
    elif first and not second and is_unit(first[-1], index):
        word = first[:-1]
    else:
        return None
    has_table = any(base(letter).head == "table" for letter in word)
    return (
        word
        if word and rows_of(word[0]) == high and not mentions(word, index) and not has_table
        else None
    )
