"""The normal form of a determinant: that of a letter, or det(I + M) with the least such M."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from lossproof.kernel.logic import Fact
from lossproof.kernel.matrices import (
    Word,
    Words,
    combination,
    expand,
    identity,
    product,
    shape,
    side,
    spelt,
    transpose,
)
from lossproof.kernel.terms import NONZERO, Atom, Term, fresh, make
from lossproof.prover.context import Scope
from lossproof.prover.facts import chain, combine, congruence, flip, infer, replace, same, value
from lossproof.prover.matrices.letters import is_diagonal
from lossproof.prover.matrices.reduction import PLAIN, leading, reduced
from lossproof.prover.matrices.words import add_up, multiple, square_halves, within
from lossproof.prover.polynomials import NIL, ONE

Option = tuple[Fact, Term]  # det M = ... det N, and N in normal form


def step(scope: Scope, atom: Atom) -> Fact | None:
    matrix = atom.args[0]
    if (normal := reduced(scope, matrix)).claim.gap:
        return within("det", normal)
    words, n = expand(matrix), side(matrix)
    if n == ONE:
        return infer("det_written_out", (matrix,))
    if not any(words.parts):
        scale = words.parts.get((), NIL)
        power = scope.attempt("det_of_multiple", scale, n)
        return power and chain(within("det", add_up(matrix, multiple(scale, identity(n)))), power)
    if is_diagonal(words):
        return scope.attempt("det_of_diagonal", matrix, fresh(scope.taken | atom.free))
    if len(words.parts) == 1:
        return _of_one_word(scope, matrix, words) or _least(atom, _mirrored(scope, matrix))
    if common := _common_letter(scope, matrix, words):
        return common
    pivoted = [found for word in words.parts for found in _pivoted(scope, matrix, words, word)]
    if pivoted:
        return _least(atom, pivoted, or_itself=words.parts.get(()) == ONE)
    word = leading(scope, words)
    if word is not None and words.parts[word] != ONE:
        scale = words.parts[word]
        monic = multiple(make("inv", scale), matrix)
        return _factored(scope, matrix, multiple(scale, identity(n)), monic)
    return _least(atom, _mirrored(scope, matrix) + _conjugated(scope, matrix, words))


def _least(atom: Atom, options: list[Option], *, or_itself: bool = True) -> Fact | None:
    def rank(matrix: Term) -> tuple[bool, int]:
        return side(matrix) != ONE, matrix.key

    fact, matrix = min(options, key=lambda option: rank(option[1]))
    return None if or_itself and rank(matrix) >= rank(atom.args[0]) else fact


def _mirrored(scope: Scope, matrix: Term) -> list[Option]:
    normal = reduced(scope, transpose(matrix))
    turned = flip(infer("det_of_transpose", (matrix,)))
    return [(chain(turned, within("det", normal)), value(normal))]


def _factored(scope: Scope, matrix: Term, first: Term, second: Term) -> Fact | None:
    split = scope.equal(matrix, product(first, second), depth=0)
    return split and chain(within("det", split), infer("det_of_product", (first, second)))


def _of_one_word(scope: Scope, matrix: Term, words: Words) -> Fact | None:
    ((word, c),) = words.parts.items()
    n, letter = words.rows, word[0]
    if c != ONE:
        return _factored(scope, matrix, multiple(c, identity(n)), spelt(word, n))
    if halves := square_halves(word):
        return _factored(scope, matrix, *halves)
    if len(word) == 1 and letter.head == "inverse":
        inner, own = make("det", letter.args[0]), make("det", matrix)
        one, unit = _factored(scope, identity(n), letter.args[0], matrix), scope.unit(inner)
        if one and unit:
            inverse = make("inv", inner)
            return combine(own, one.claim.left * inverse, (-inverse, one), (-own, unit))
    if len(word) == 1 and letter.head == "root":
        return _of_root(scope, matrix)
    return None


def _of_root(scope: Scope, root: Term) -> Fact | None:
    """det √M = √det M."""
    own, square = make("det", root), _factored(scope, root.atoms[0].args[0], root, root)
    undone = square and scope.equal(make("pow", own * own, Fraction(1, 2)), own, depth=0)
    if not (square and undone):
        return None
    return flip(chain(congruence(lambda u: make("pow", u, Fraction(1, 2)), square), undone))


def _common_letter(scope: Scope, matrix: Term, words: Words) -> Fact | None:
    """Take out a square letter that every word starts with, or ends with."""
    for end, rest in ((0, slice(1, None)), (-1, slice(-1))):
        letters = {word[end] if word else None for word in words.parts}
        if len(letters) == 1 and (letter := letters.pop()) and shape(letter.term) == words[:2]:
            other = Words.of(words[:2], ((word[rest], c) for word, c in words.parts.items())).term
            halves = (other, letter.term) if end else (letter.term, other)
            return _factored(scope, matrix, *halves)
    return None


def _conjugated(scope: Scope, matrix: Term, words: Words) -> list[Option]:
    """det PNP⁻¹ = det N, for the first letter P of the longest word."""
    first = max(words.parts, key=len)[0].term
    if shape(first) != words[:2] or not scope.has(make("det", first), NONZERO, PLAIN):
        return []
    rest = product(make("inverse", first), matrix)
    split, normal = _factored(scope, matrix, first, rest), reduced(scope, product(rest, first))
    swapped = chain(flip(infer("det_of_product", (rest, first))), within("det", normal))
    return [(chain(split, swapped), value(normal))] if split else []


def _pivoted(scope: Scope, matrix: Term, words: Words, word: Word) -> Iterator[Option]:
    """det(P + Q) = det P · det(I + P⁻¹Q), with the last factor in each of its spellings."""
    scale, letters = words.parts[word], spelt(word, words.rows)
    if not all(scope.has(u, NONZERO, PLAIN) for u in (scale, make("det", letters))):
        return
    pivot = multiple(scale, letters)
    quotient = value(reduced(scope, product(make("inverse", pivot), matrix)))
    unchanged = same(make("det", matrix))
    split = unchanged if quotient == matrix else _factored(scope, matrix, pivot, quotient)
    if split is None or expand(quotient).parts.get(()) is None:
        return
    for start, other in [(same(make("det", quotient)), quotient), *_mirrored(scope, quotient)]:
        for fact, last in _commuted(scope, start, other):
            yield chain(split, replace(value(split), {make("det", quotient).atom: fact})), last


def _commuted(scope: Scope, fact: Fact, matrix: Term) -> Iterator[Option]:
    """By Sylvester's identity, move to the end a letter that every word starts with."""
    seen = set()
    while matrix not in seen:
        seen.add(matrix)
        yield fact, matrix
        words = expand(matrix)
        others = {word: c for word, c in words.parts.items() if word}
        firsts = {word[0] for word in others}
        if len(firsts) != 1 or words.parts.get(()) != ONE:
            return
        first = firsts.pop().term
        size = expand(first).columns, words.rows
        rest = combination(size, *((c, spelt(word[1:], words.rows)) for word, c in others.items()))
        swap = infer("det_commuted", (first, rest))
        before, after = (u.atoms[0].args[0] for u in (swap.claim.left, value(swap)))
        normal = reduced(scope, after)
        fact = chain(fact, within("det", add_up(matrix, before)), swap, within("det", normal))
        matrix = value(normal)
