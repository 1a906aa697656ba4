"""The normal form of a trace.

An entry is the trace of a word with a unit vector at each end, so this covers entries too.
"""

from __future__ import annotations

from collections.abc import Iterator

from lossproof.kernel.logic import Fact
from lossproof.kernel.matrices import (
    Word,
    expand,
    least_rotation,
    rotations,
    side,
    spelt,
    transpose,
    transposed,
)
from lossproof.kernel.terms import NONZERO, Atom, Term, fresh, make
from lossproof.prover.context import Scope
from lossproof.prover.facts import chain, combine, flip, infer, value
from lossproof.prover.matrices.reduction import PLAIN, Relations
from lossproof.prover.matrices.words import (
    base,
    columns_of,
    order,
    rows_of,
    within,
    word_of,
)
from lossproof.prover.polynomials import NIL, ONE, by_power, inside

MAX_ROWS = 16  # of a matrix that is written out


def step(scope: Scope, atom: Atom) -> Fact | None:
    matrix, relations = atom.args[0], Relations.of(scope)
    word = word_of(matrix)
    if word and (listed := _listed_entry(scope, atom, word)):
        return listed
    plain = _by_words(relations.reduce(matrix, split=False))
    if plain.claim.gap or word is None:
        return _solved_for(scope, atom, plain)
    if not word:
        return scope.attempt("trace_of_identity", side(matrix))
    if len(word) == 2 and base(word[0]).head == word[1].head == "unit" and rows_of(word[0]) == ONE:
        return scope.attempt("identity_entry", *base(word[0]).args, word[1].args[1])
    return _respelt(relations, atom, word) or _table_opened(scope, atom, word)


def _solved_for(scope: Scope, atom: Atom, equation: Fact) -> Fact | None:
    """The trace may come back on the right, as in s = (1 - s)·t."""
    if atom not in inside(value(equation)):
        return equation
    powers = by_power(equation.claim.gap, atom)
    slope, rest = powers.get(1, NIL), powers.get(0, NIL)
    is_linear = powers.keys() <= {0, 1} and atom not in inside(slope, rest)
    if not (is_linear and scope.has(slope, NONZERO, PLAIN)):
        return None
    inverse, unit = make("inv", slope), scope.by("inverse", slope)
    return combine(atom.term, -rest * inverse, (inverse, equation), (-atom.term, unit))


def _by_words(equation: Fact) -> Fact:
    """tr M = the traces of N's words, from M = N."""
    words = infer("trace_of_words", (value(equation),))
    return chain(within("trace", equation), words) if equation.claim.gap else words


def _same_trace(matrix: Term, other: Term) -> Fact:
    """tr M = tr N, where N is M turned round."""
    return chain(infer("trace_of_words", (matrix,)), flip(infer("trace_of_words", (other,))))


def _respelt(relations: Relations, atom: Atom, word: Word) -> Fact | None:
    """Turn the word round or transpose it, if that leads to smaller words."""
    matrix, mirror = atom.args[0], transposed(word)
    turns = [] if rows_of(word[0]) == ONE else rotations(word)[1:]
    for other in (*turns, mirror):
        if other is mirror or any(relations.matches(other)):
            rest = relations.rewrite(expand(spelt(other, ONE)), split=False)[0].parts
            results = {least_rotation(u): c for u, c in rest.items()}
            if results.pop(word, None) == ONE or any(order(u) > order(word) for u in results):
                continue
            start = transpose(matrix) if other is mirror else spelt(other, ONE)
            first = (
                flip(infer("trace_of_transpose", (matrix,)))
                if other is mirror
                else _same_trace(matrix, start)
            )
            equation = chain(first, _by_words(relations.reduce(start, split=False)))
            if equation.claim.gap and (found := _solved_for(relations.scope, atom, equation)):
                return found
    return None


def _listed_entry(scope: Scope, atom: Atom, word: Word) -> Fact | None:
    """An entry of a table is looked up."""
    tables = [letter for letter in word if base(letter).head != "unit"]
    if len(tables) != 1 or base(tables[0]).head != "table" or rows_of(word[0]) != ONE:
        return None
    is_turned, table = tables[0].head == "transpose", base(tables[0])
    word = transposed(word) if is_turned else word
    ends = [base(letter).args[1] for letter in word if letter is not table]
    wide = rows_of(table) != ONE, columns_of(table) != ONE
    if len(ends) != sum(wide):
        return None
    place = ends[0] if wide[0] else ONE, ends[-1] if wide[1] else ONE
    found = scope.attempt("table_entry", table, *place)
    if found is None:
        return None
    matrix = transpose(atom.args[0]) if is_turned else atom.args[0]
    found = chain(_same_trace(matrix, found.claim.left.atoms[0].args[0]), found)
    return chain(flip(infer("trace_of_transpose", atom.args)), found) if is_turned else found


def _table_opened(scope: Scope, atom: Atom, word: Word) -> Fact | None:
    """Sum over a subscript of a table, so that its entries can be looked up."""
    turns = (u for u in _at_subscripts(word) if "table" in (base(u[0]).head, base(u[-1]).head))
    return next((_opened(scope, atom, turn) for turn in turns), None)


def written_out(scope: Scope, atom: Atom) -> Fact | None:
    """Sum over a subscript of a trace or a determinant, if its size is a small number."""
    if atom.head == "det":
        return scope.attempt("det_written_out", atom.args[0])
    word = word_of(atom.args[0]) if atom.head == "trace" else None
    turns = (u for u in _at_subscripts(word or ()) if rows_of(u[0]).number in range(MAX_ROWS + 1))
    return next((_opened(scope, atom, turn) for turn in turns), None)


def _at_subscripts(word: Word) -> Iterator[Word]:
    """The word, turned to start at each subscript that its trace sums over."""
    for turn in rotations(word):
        if rows_of(turn[0]) != ONE and "unit" not in (base(turn[0]).head, base(turn[-1]).head):
            yield turn


def _opened(scope: Scope, atom: Atom, turn: Word) -> Fact:
    matrix = spelt(turn, ONE)
    total = infer("trace_as_sum", (matrix, fresh(scope.taken | atom.free)))
    return chain(_same_trace(atom.args[0], matrix), total)
