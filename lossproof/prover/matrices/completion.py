"""Complete the relations between words: where two overlap, their results must agree.

This is Buchberger's algorithm for letters that do not commute. It need not end, so it stops at
the first length of overlap that settles the goal, or at a limit.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from heapq import heappop, heappush
from itertools import count

from lossproof.kernel.logic import Fact
from lossproof.kernel.matrices import Word, Words, difference, expand, transposed
from lossproof.kernel.terms import Term
from lossproof.prover.context import Schema, Scope
from lossproof.prover.facts import value
from lossproof.prover.matrices.reduction import Relation, Relations
from lossproof.prover.matrices.words import Part, alone, columns_of, rows_of, word_of
from lossproof.prover.polynomials import ONE, inside, is_closed

MAX_NEW_RELATIONS = 40
MAX_NUMBER_EQUATIONS = 4
MAX_OVERLAP = 12  # letters


def completing(scope: Scope, goal: Term, attempt: Callable[[Scope], Fact | None]) -> Fact | None:
    """Make the attempt in scopes that know more and more consequences of the relations."""
    if ("completed", goal) in scope.memo:
        return None
    scope.memo["completed", goal] = True
    for relations in _Completion(scope, goal).rounds():
        inner = Scope(scope.premises, scope)
        inner.memo["relations of words"] = Relations(inner, relations)
        if relations.numbers:
            inner.rules = list(scope.rules)
            for equation in relations.numbers[:MAX_NUMBER_EQUATIONS]:
                scope.premises.strategy.adopt(inner, Schema(equation))
                inner.memo = {"relations of words": Relations(inner, relations)}
        if found := attempt(inner):
            return found
    return None


class _Completion:
    def __init__(self, scope: Scope, goal: Term) -> None:
        self.relations = Relations(scope, Relations.of(scope))
        self.paired: dict[Word, Relation] = {}
        self.overlaps: list[tuple[int, int, Relation, Relation, int]] = []
        self.ties = count()
        self.added = 0
        for atom in filter(is_closed, inside(goal)):
            if atom.head in ("inverse", "root", "matrix"):
                for letter in (atom, *transposed((atom,))):
                    self.relations.rewrite(expand(letter.term), split=False)
            word = word_of(atom.args[0]) if atom.head == "trace" else None
            if word and rows_of(word[0]) == ONE:
                both = Words(ONE, ONE, dict.fromkeys((word, transposed(word)), ONE))
                for normal in filter(None, self.relations.rewrite(both, split=False)[0].parts):
                    self.relations.as_number(normal)
        self.closed = dict(self.relations.closed)

    def rounds(self) -> Iterator[Relations]:
        """The relations, after each length of overlap that brings something new."""
        self.pair()
        reported = 0
        while self.overlaps and self.added < MAX_NEW_RELATIONS:
            length, _, first, second, shared = heappop(self.overlaps)
            if self.is_current(first) and self.is_current(second):
                self.resolve(first, second, shared)
            goes_on = self.overlaps and self.overlaps[0][0] <= length
            found = self.added + len(self.relations.numbers)
            if found > reported and (not goes_on or self.added >= MAX_NEW_RELATIONS):
                reported = found
                yield self.relations

    def is_current(self, relation: Relation) -> bool:
        kept = self.relations.by_word.get(relation.word) or self.closed.get(relation.word)
        return kept is relation

    def pair(self) -> None:
        """Queue the overlaps of each relation that is new."""
        for new in [*self.relations.by_word.values(), *self.closed.values()]:
            if self.paired.get(new.word) is new:
                continue
            self.paired[new.word] = new
            for old in self.paired.values():
                self.queue(new, old)
                if old is not new:
                    self.queue(old, new)

    def queue(self, first: Relation, second: Relation) -> None:
        for shared in range(1, min(len(first.word), len(second.word))):
            length = len(first.word) + len(second.word) - shared
            if first.word[-shared:] == second.word[:shared] and length <= MAX_OVERLAP:
                heappush(self.overlaps, (length, next(self.ties), first, second, shared))

    def resolve(self, first: Relation, second: Relation, shared: int) -> None:
        head, tail = first.word[:-shared], second.word[shared:]
        terms = [(u + tail, c) for u, c in first.rest.items()]
        terms += [(head + u, -c) for u, c in second.rest.items()]
        zero = Words.of((rows_of(head[0]), columns_of(tail[-1])), terms)
        parts: list[Part] = [(-1, (), first.fact, tail), (1, head, second.fact, ())]
        self.settle(self.relations.add(zero, parts))
        self.pair()

    def settle(self, new: Relation | None) -> None:
        """Rewrite the relations whose words hold the new one's."""
        if new is None:
            return
        self.added += 1
        for old in list(self.relations.by_word.values()):
            if old is not new and self.is_current(old) and _holds(old.word, new.word):
                del self.relations.by_word[old.word]
                zero = expand(difference(old.fact.claim.left, value(old.fact)))
                self.settle(self.relations.add(zero, [alone(old.fact)]))


def _holds(word: Word, part: Word) -> bool:
    return any(word[at : at + len(part)] == part for at in range(len(word)))
