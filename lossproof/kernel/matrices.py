"""Matrices as terms, and their normal form: sums of words in letters that do not commute.

There are as many real matrices as real numbers, so a matrix is a term: the number that codes it.
No rule says which number, only that equal codes are equal matrices. Rows count from 1.

    matrix(A, r, c, *ks)         the r × c matrix of the entries A[*ks, i, j]
    unit(n, i)                   column i of the identity; all 0 unless 1 ≤ i ≤ n
    table(1, r, row(1, c, u))    the matrix of the entries u; both are binders
    inverse(M)                   all 0 if M is singular
    root(M)                      the symmetric root with no negative eigenvalue, or else all 0
    identity(n), transpose(M), product(*Ms), combination(r, c, a, M, b, N, ...)

These are numbers:

    trace(M), det(M)
    lowest(M)                    the least zᵀMz with zᵀz = 1, and 1 if M is empty

A size below 0 counts as 0. The first five heads, and their transposes, are the letters.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache, reduce
from itertools import pairwise
from typing import NamedTuple

from lossproof.kernel.limits import spend
from lossproof.kernel.terms import (
    ZERO,
    Atom,
    Number,
    Term,
    add,
    bind,
    fresh,
    lift,
    make,
    multiply,
    require,
)

Word = tuple[Atom, ...]
LETTERS = ("matrix", "unit", "table", "inverse", "root")
MATRICES = (*LETTERS, "identity", "transpose", "product", "combination")
OF_MATRICES = ("trace", "det", "lowest")
_ONE = lift(1)


def is_matrix(term: Term) -> bool:
    return term.atom is not None and term.atom.head in MATRICES


def shape(matrix: Term) -> tuple[Term, Term]:
    """The numbers of rows and columns. Everything in the matrix must fit as it is written."""
    require(is_matrix(matrix), "not a matrix")
    return _shape(matrix.atoms[0])


def side(matrix: Term) -> Term:
    rows, columns = shape(matrix)
    require(rows == columns, "the matrix is not square")
    return rows


@lru_cache(maxsize=1 << 14)
def _shape(a: Atom) -> tuple[Term, Term]:
    match a.head:
        case "matrix":
            size = a.args[1], a.args[2]
        case "unit":
            size = a.args[0], _ONE
        case "identity":
            size = a.args[0], a.args[0]
        case "inverse" | "root":
            size = side(a.args[0]), side(a.args[0])
        case "transpose":
            size = shape(a.args[0])[::-1]
        case "product":
            sizes = [shape(factor) for factor in a.args]
            require(all(u[1] == v[0] for u, v in pairwise(sizes)), "the factors do not fit")
            size = sizes[0][0], sizes[-1][1]
        case "combination":
            size = a.args[0], a.args[1]
            require(all(shape(u) == size for u in a.args[3::2]), "the terms differ in shape")
        case _:
            row = a.args[2].atom
            is_table = row and row.head == "row" and a.args[0] == row.args[0] == _ONE
            require(is_table, "not a table")
            size = a.args[1], a.args[2].atoms[0].args[1]
            require(size[1].free <= a.free, "the rows differ in length")
    require(all(n.integer for n in size), "a size is not an integer")
    return size


def identity(n: Term) -> Term:
    return make("identity", n)


def transpose(matrix: Term) -> Term:
    return make("transpose", matrix)


def product(*factors: Term) -> Term:
    return factors[0] if len(factors) == 1 else make("product", *factors)


def combination(size: tuple[Term, Term], *parts: tuple[Term | Number, Term]) -> Term:
    return make("combination", *size, *(u for part in parts for u in part))


def difference(left: Term, right: Term) -> Term:
    return combination(shape(left), (1, left), (-1, right))


def unit(n: Term, i: Term) -> Term:
    """For an i between 1 and n."""
    return identity(n) if n == _ONE else make("unit", n, i)


def entry(matrix: Term, row: Term, column: Term) -> Term:
    """For a row and a column that the matrix has."""
    rows, columns = shape(matrix)
    return make("trace", product(transpose(unit(rows, row)), matrix, unit(columns, column)))


def table(size: tuple[Term, Term], row: Atom, column: Atom, value: Term) -> Term:
    return bind("table", row, 1, size[0], bind("row", column, 1, size[1], value))


def summed(span: tuple[Atom, Term, Term], weight: Term, matrix: Term) -> Term:
    """The sum of weight · matrix over a range, as a table."""
    taken = matrix.free | weight.free | span[1].free | span[2].free | {span[0]}
    row = fresh(taken)
    column = fresh(taken | {row})
    total = bind("sum", *span, weight * entry(matrix, row.term, column.term))
    return table(shape(matrix), row, column, total)


def diagonal_part(matrix: Term) -> Term:
    row = fresh(matrix.free)
    column = fresh(matrix.free | {row})
    on_diagonal = make("test", row.term - column.term, label=ZERO)
    return table(shape(matrix), row, column, on_diagonal * entry(matrix, row.term, row.term))


def squared_norm(matrix: Term) -> Term:
    return make("trace", product(transpose(matrix), matrix))


def transposed(word: Word) -> Word:
    return tuple(map(_turned, reversed(word)))


@lru_cache(maxsize=1 << 12)
def _turned(letter: Atom) -> Atom:
    return (letter.args[0] if letter.head == "transpose" else transpose(letter.term)).atoms[0]


def spelt(word: Word, n: Term) -> Term:
    """The product of some letters, or the identity of size n if there are none."""
    return product(*(letter.term for letter in word)) if word else identity(n)


class Words(NamedTuple):
    """A matrix in normal form: each word with its coefficient."""

    rows: Term
    columns: Term
    parts: dict[Word, Term]

    @classmethod
    def of(cls, size: tuple[Term, Term], parts: Iterable[tuple[Word, Term]]) -> Words:
        total: dict[Word, Term] = {}
        for word, c in parts:
            total[word] = total[word] + c if word in total else c
        spend(len(total))
        return cls(*size, {word: c for word, c in total.items() if c})

    def times(self, other: Words) -> Words:
        pairs = self.parts.items(), other.parts.items()
        spend(len(pairs[0]) * len(pairs[1]))
        parts = ((u + v, _times(c, d)) for u, c in pairs[0] for v, d in pairs[1])
        return Words.of((self.rows, other.columns), parts)

    @property
    def term(self) -> Term:
        words = sorted(self.parts, key=spelling)
        parts = [(self.parts[word], spelt(word, self.rows)) for word in words]
        if len(parts) == 1 and parts[0][0] == _ONE:
            return parts[0][1]
        return combination((self.rows, self.columns), *parts)


def spelling(word: Word) -> tuple[int, ...]:
    return tuple(letter.key for letter in word)


def expand(matrix: Term) -> Words:
    """Multiply out, and take transposes down to the letters."""
    size, a = shape(matrix), matrix.atoms[0]
    if a.head in LETTERS:
        return Words(*size, {(a,): _ONE})
    if a.head == "identity":
        return Words(*size, {(): _ONE})
    if a.head == "transpose":
        return Words(*size, {transposed(u): c for u, c in expand(a.args[0]).parts.items()})
    if a.head == "product":
        letters = tuple(factor.atoms[0] for factor in a.args)
        if all(map(_is_letter, letters)):
            return Words(*size, {letters: _ONE})
        return reduce(Words.times, map(expand, a.args))
    terms = zip(a.args[2::2], map(expand, a.args[3::2]), strict=True)
    return Words.of(size, ((u, _times(c, d)) for c, w in terms for u, d in w.parts.items()))


def _is_letter(a: Atom) -> bool:
    return (a.args[0].atoms[0] if a.head == "transpose" else a).head in LETTERS


def _times(first: Term, second: Term) -> Term:
    return second if first is _ONE else first if second is _ONE else first * second


def traced(matrix: Term) -> Term:
    """The trace, word by word. It is unchanged by turning a word round."""
    n = side(matrix)
    return add(_trace_of(word, n) * c for word, c in expand(matrix).parts.items())


def _trace_of(word: Word, n: Term) -> Term:
    if not word:
        return _ONE if n == _ONE else make("trace", identity(n))
    spend(len(word))
    cuts = [at for at, letter in enumerate(word) if _shape(letter)[0] == _ONE]
    if not cuts:
        return make("trace", spelt(least_rotation(word), n))
    # The word is a product of 1 × 1 matrices.
    pieces = ((word * 2)[start:stop] for start, stop in pairwise([*cuts, cuts[0] + len(word)]))
    return multiply(make("trace", spelt(piece, n)) for piece in pieces)


def rotations(word: Word) -> list[Word]:
    return [word[at:] + word[:at] for at in range(len(word))]


def least_rotation(word: Word) -> Word:
    """One that starts with a row, if any does."""
    turns = rotations(word)
    return min(turns, key=lambda u: (_shape(u[0])[0] != _ONE, spelling(u)), default=word)
