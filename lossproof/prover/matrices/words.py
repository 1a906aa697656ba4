"""Ways of looking at words, and short ways to ask the kernel for equations between matrices."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from lossproof.kernel.logic import Fact
from lossproof.kernel.matrices import (
    LETTERS,
    Word,
    combination,
    expand,
    is_matrix,
    shape,
    spelt,
    transpose,
    transposed,
)
from lossproof.kernel.terms import Atom, Number, Term, lift, make
from lossproof.prover.facts import combine, congruence, infer
from lossproof.prover.polynomials import ONE

Part = tuple[Term | Number, Word, Fact, Word]  # a scale, and an equation with letters around it


def add_up(left: Term, right: Term, *parts: Part) -> Fact:
    claims = ((lift(scale), before, fact.claim, after) for scale, before, fact, after in parts)
    return infer("matrix_combine", (left, right, *claims), [fact for _, _, fact, _ in parts])


def alone(fact: Fact, scale: Term | Number = 1) -> Part:
    return scale, (), fact, ()


def within(head: str, equation: Fact) -> Fact:
    """head(M) = head(N), from M = N."""
    return congruence(lambda matrix: make(head, matrix), equation)


def turned(equation: Fact) -> Fact:
    return congruence(transpose, equation)


def multiple(scale: Term | Number, matrix: Term) -> Term:
    return combination(shape(matrix), (scale, matrix))


def sides_of(gap: Term) -> tuple[Term, Term] | None:
    """(M, N), if a claim's gap is M - N for two matrices."""
    if len(gap.parts) != 2 or len(gap.atoms) != 2:
        return None
    first, second = (a.term for a in gap.atoms)
    if not (is_matrix(first) and is_matrix(second)):
        return None
    return next(((u, v) for u, v in ((first, second), (second, first)) if gap == u - v), None)


def as_equation(fact: Fact) -> Fact | None:
    """A fact about a gap, with one matrix on each side."""
    sides = sides_of(fact.claim.gap)
    return sides and (fact if fact.claim.left == sides[0] else combine(*sides, (1, fact)))


def base(letter: Atom) -> Atom:
    return letter.args[0].atoms[0] if letter.head == "transpose" else letter


def is_letter(atom: Atom) -> bool:
    return base(atom).head in LETTERS


def order(word: Word) -> tuple:
    """By length, then by the letters in any order, so that turning a word round changes little."""
    ranks = list(map(_rank, word))
    ties = [base(letter).key for letter in word]
    return len(word), sorted((key for key, _ in ranks), reverse=True), ranks, ties


@lru_cache(maxsize=1 << 12)
def _rank(letter: Atom) -> tuple[int, bool]:
    """Subscripts are left out, so that a rule for every i is spelt as its instances are."""
    inner = base(letter)
    named = inner.args[0] if inner.head in ("matrix", "unit") else inner
    return 0 if inner.head == "unit" else named.key, inner is not letter


def rows_of(letter: Atom) -> Term:
    return shape(letter.term)[0]


def columns_of(letter: Atom) -> Term:
    return shape(letter.term)[1]


def word_of(matrix: Term) -> Word | None:
    """The word that a matrix is, if it is just one."""
    parts = expand(matrix).parts
    return next((word for word, c in parts.items() if len(parts) == 1 and c == ONE), None)


def square_halves(word: Word) -> tuple[Term, Term] | None:
    """A square word as a product of two square matrices."""
    n = rows_of(word[0]) if word else ONE
    at = next((at for at in range(1, len(word)) if rows_of(word[at]) == n), None)
    return None if at is None else (spelt(word[:at], n), spelt(word[at:], n))


def spellings(word: Word) -> Iterator[Word]:
    yield word
    yield transposed(word)


def after_unit(trace: Atom, index: Atom) -> Word | None:
    """The rest of a trace's word, read from an end at which the index picks a row."""
    word = word_of(trace.args[0]) if trace.head == "trace" else None
    for first, *rest in spellings(word) if word else ():
        if first.head == "transpose" and is_unit(base(first), index):
            return tuple(rest)
    return None


def is_unit(letter: Atom, index: Atom) -> bool:
    return letter.head == "unit" and letter.args[1] == index.term


def mentions(word: Word, *indices: Atom) -> bool:
    return any(index in letter.free for letter in word for index in indices)
