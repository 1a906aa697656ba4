"""Rewrite a matrix by the known relations between words, such as A·A⁻¹ = I, until none applies."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from lossproof.kernel.limits import spend
from lossproof.kernel.logic import Fact
from lossproof.kernel.matrices import Word, Words, combination, difference, expand, shape, spelt
from lossproof.kernel.terms import NONZERO, Atom, Term, make
from lossproof.prover.context import Schema, Scope
from lossproof.prover.facts import chain, congruence, flip, infer, same, value
from lossproof.prover.matrices.words import (
    Part,
    add_up,
    alone,
    as_equation,
    base,
    columns_of,
    multiple,
    order,
    rows_of,
    turned,
    within,
)
from lossproof.prover.polynomials import NIL, ONE, inside

PLAIN = 2  # the effort at a sign that stops short of completing squares


class Relation(NamedTuple):
    """word = rest."""

    word: Word
    rest: dict[Word, Term]
    fact: Fact


def relation(word: Word, fact: Fact) -> Relation:
    return Relation(word, expand(value(fact)).parts, fact)


def reduced(scope: Scope, matrix: Term) -> Fact:
    """matrix = its normal form."""
    return Relations.of(scope.home(matrix)).reduce(matrix)


class Relations:
    """Those of one scope. Each replaces a word by smaller ones."""

    def __init__(self, scope: Scope, inherited: Relations | None = None) -> None:
        self.scope = scope
        self.by_word: dict[Word, Relation] = dict(inherited.by_word) if inherited else {}
        self.met: set[Atom] = set(inherited.met) if inherited else set()
        self.closed: dict[Word, Relation] = {}  # 1 × 1 words, each with its trace
        self.numbers: list[Fact] = []  # equations between numbers that have followed
        self.letters: dict[Atom, Relation] = {}

    @classmethod
    def of(cls, scope: Scope) -> Relations:
        if "relations of words" not in scope.memo:
            own = cls(scope, cls.of(scope.parent) if scope.parent else None)
            scope.memo["relations of words"] = own
            for source in () if scope.parent else scope.word_equations:
                if not source.variables and _is_relation(scope, source):
                    own.assume(source.fact)
        return scope.memo["relations of words"]

    def assume(self, fact: Fact) -> None:
        for each in (fact, turned(fact)):
            self.add(expand(difference(each.claim.left, value(each))), [alone(each)])

    def add(self, zero: Words, parts: list[Part]) -> Relation | None:
        """Keep what is new in a matrix that these parts show to be zero."""
        rest, steps = self.rewrite(zero, split=True)
        if not any(value(coefficient(self.scope, c)) for c in rest.parts.values()):
            return None
        undone = ((-scale, before, fact, after) for scale, before, fact, after in steps)
        fact = add_up(rest.term, combination(zero[:2]), *parts, *undone)
        tidy = tidied(self.scope, rest)
        fact = add_up(value(tidy), value(fact), alone(fact), alone(tidy, -1))
        if zero.rows == ONE and expand(fact.claim.left).parts.keys() == {()}:
            self.numbers.append(_as_number_equation(fact))
        return self.keep(solved(self.scope, fact))

    def keep(self, found: Relation | None) -> Relation | None:
        if found:
            self.by_word[found.word] = found
        return found

    def reduce(self, matrix: Term, *, split: bool = True) -> Fact:
        """If `split`, 1 × 1 parts of words become numbers."""
        rest, steps = self.rewrite(expand(matrix), split=split)
        first = add_up(matrix, rest.term, *steps) if rest.term != matrix else same(matrix)
        return chain(first, tidied(self.scope, rest))

    def rewrite(self, words: Words, *, split: bool) -> tuple[Words, list[Part]]:
        pending, done = dict(words.parts), []
        steps: list[Part] = []
        while pending:
            spend(1 + len(pending) // 4)
            word = max(pending, key=order)
            c = pending.pop(word)
            at, found = next(self.matches(word, split=split), (0, None)) if c else (0, None)
            if found is None:
                done.append((word, c))
                continue
            before, after = word[:at], word[at + len(found.word) :]
            steps.append((c, before, found.fact, after))
            for middle, d in found.rest.items():
                new = before + middle + after
                pending[new] = pending.get(new, NIL) + c * d
        return Words.of(words[:2], done), steps

    def matches(self, word: Word, *, split: bool = False) -> Iterator[tuple[int, Relation]]:
        spend(len(word))
        for at, letter in enumerate(word):
            if found := self.meet(letter):
                yield at, found
        for length in range(1, len(word) + 1) if self.by_word else ():
            for at in range(len(word) - length + 1):
                if found := self.by_word.get(word[at : at + length]):
                    yield at, found
        start = None
        for at, letter in enumerate(word) if split else ():
            start = at if rows_of(letter) == ONE else start
            if start is not None and columns_of(letter) == ONE:
                yield start, self.as_number(word[start : at + 1])

    def as_number(self, word: Word) -> Relation:
        if word not in self.closed:
            self.closed[word] = relation(word, infer("one_by_one", (spelt(word, ONE),)))
        return self.closed[word]

    def meet(self, letter: Atom) -> Relation | None:
        """How the letter itself is rewritten. If it is not, its relations are kept."""
        if letter not in self.letters:
            normal = self.scope.form(letter.term)
            if normal.claim.gap:
                self.letters[letter] = relation((letter,), normal)
            elif letter not in self.met:
                self.met.add(letter)
                self._introduce(letter)
        return self.letters.get(letter)

    def _introduce(self, letter: Atom) -> None:
        scope = self.scope.home(letter)
        if letter.head in ("inverse", "root"):
            if ("defining", letter) not in scope.memo and (found := _defining(scope, letter)):
                scope.memo["defining", letter] = found
            for each in scope.memo.get(("defining", letter), ()):
                self.keep(each)
        for source in scope.word_equations:
            if source.variables and base(letter).head == "matrix" and _is_relation(scope, source):
                patterns = inside(source.fact.claim.gap)
                instances = (scope.specialise(source, a, base(letter)) for a in patterns)
                if fact := next(filter(None, instances), None):
                    self.assume(as_equation(fact) or fact)


def _as_number_equation(equation: Fact) -> Fact:
    first, last = (infer("trace_of_words", (u,)) for u in (equation.claim.left, value(equation)))
    return chain(flip(first), within("trace", equation), last)


def _is_relation(scope: Scope, source: Schema) -> bool:
    """That a symbol is symmetric is in its normal form, unless the symbol has been replaced."""
    left, right = source.fact.claim.left.atoms[0], value(source.fact).atoms[0]
    if left.head == "transpose" and base(left) is right and right.head == "matrix":
        return bool(scope.form(right.term).claim.gap)
    return True


def _defining(scope: Scope, letter: Atom) -> list[Relation]:
    matrix = letter.args[0]
    if letter.head == "root":
        facts = [scope.attempt("root_squared", matrix)]
    else:
        facts = [scope.attempt("times_inverse", matrix, first) for first in (False, True)]
    zeros = (
        add_up(difference(f.claim.left, value(f)), combination(shape(matrix)), alone(f))
        for f in facts
        if f
    )
    return list(filter(None, (solved(scope, zero) for zero in zeros)))


def coefficient(scope: Scope, c: Term) -> Fact:
    """c = its normal form, which is 0 if it is so over one denominator."""
    if c.number is not None:
        return same(c)
    normal = scope.form(c)
    rest = value(normal)
    may_cancel = len(rest.parts) > 1 and any(a.head == "inv" for a in rest.atoms)
    return (may_cancel and scope.equal(c, NIL, depth=0)) or normal


def tidied(scope: Scope, words: Words) -> Fact:
    """A sum of words = the same with its coefficients in normal form."""
    forms = {word: coefficient(scope, c) for word, c in words.parts.items() if c.number is None}
    return with_coefficients(words, {word: f for word, f in forms.items() if f.claim.gap})


def with_coefficients(words: Words, changes: dict[Word, Fact]) -> Fact:
    if not changes:
        return same(words.term)

    def build(*holes: Term) -> Term:
        return combination(words[:2], *zip(holes, spelled, strict=True))

    spelled = [spelt(word, words.rows) for word in changes]
    new = words.parts | {word: value(fact) for word, fact in changes.items()}
    result = Words.of(words[:2], new.items())
    return add_up(words.term, result.term, alone(congruence(build, *changes.values())))


def leading(scope: Scope, words: Words) -> Word | None:
    """The largest of the longest words whose coefficient is known not to be zero."""
    ranked = sorted(words.parts, key=order, reverse=True)
    longest = (word for word in ranked if len(word) == len(ranked[0]))
    return next((word for word in longest if scope.has(words.parts[word], NONZERO, PLAIN)), None)


def solved(scope: Scope, zero: Fact, word: Word | None = None) -> Relation | None:
    """Solve `matrix = 0` for a word: by default, the leading one."""
    words = expand(zero.claim.left)
    if not (word := word or leading(scope, words)):
        return None
    c, head = words.parts[word], spelt(word, words.rows)
    if c.number is not None:
        scale, parts = ONE * (Fraction(1) / c.number), []
    elif unit := scope.unit(c):
        scale, parts = make("inv", c), [alone(congruence(lambda u: multiple(u, head), unit), -1)]
    else:
        return None
    rest = Words.of(words[:2], ((u, d * -scale) for u, d in words.parts.items() if u != word))
    fact = add_up(head, rest.term, alone(zero, scale), *parts)
    return relation(word, chain(fact, tidied(scope, rest)))
