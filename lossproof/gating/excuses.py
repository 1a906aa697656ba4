"""What an author has said that may rule out a counterexample, though no prover was told of it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from lossproof.gating.entries import Entry
from lossproof.proofreading.printing import show
from lossproof.proofreading.terms import BINDERS, bound_by, parts, symbol
from lossproof.readers.formulas import Span, Token
from lossproof.readers.syntax import Node
from lossproof.readers.vocabulary import SIGNS, plain_letter

_MAY_BE_INDICES = frozenset("lmnst")  # where nothing shows that they are


def letters_in(tokens: Iterable[Token], place: Span) -> frozenset[str]:
    own = (SIGNS.get(t.text, t.text) for t in tokens if place.start <= t.span.start < place.end)
    return frozenset(plain_letter(text) for text in own if text.isalpha())


def excuse(step: Entry, entries: Sequence[Entry]) -> str:
    """Nothing, if a counterexample refutes the step."""
    above = [e for e in entries[: entries.index(step)] if e.is_condition and e.reaches(step)]
    assumed = [entry for entry in above if entry.kind == "assumption"]
    letters = step.letters | {plain_letter(s.text) for s in parts(step.sides, "symbol")}
    while linked := [e.letters for e in assumed if e.letters & letters and e.letters - letters]:
        letters = letters.union(*linked)
    for entry in above:
        if entry.kind in ("unread", "skipped") and (entry.letters & letters or not entry.letters):
            return f"Line {entry.span.line} is {entry.kind}, and may rule out a counterexample."
    for entry in assumed:
        arrays = {s.text.removesuffix("#") for s in parts(entry.sides, "symbol") if s.args}
        for name in parts(step.sides, "symbol"):
            if not name.args and name.text[:-1] in arrays:
                return f"{show(name)} is read as a name, so line {entry.span.line} is not about it."
        for index in _lone_indices(entry, step):
            return f"If line {entry.span.line} is for every {show(index)}, say so with `\\forall`."
    return ""


def _lone_indices(assumption: Entry, step: Entry) -> Iterator[Node]:
    """The c of `y_c = 1`, which is one index, where the step has a y at another."""
    running = [
        v for node in parts([*step.sides, *assumption.sides], *BINDERS) for v in bound_by(node)
    ]
    running += [*assumption.general, *parts(assumption.clauses, "symbol")]
    for own in parts(assumption.sides, "symbol"):
        letter, _, label = own.text.partition("_")
        others = (s for s in parts(step.sides, "symbol") if s != own)
        if any(other.text.startswith(letter + "_") for other in others):
            indices = [symbol(label)] if label in _MAY_BE_INDICES else parts(own.args, "symbol")
            yield from (i for i in indices if i not in running and i.text not in "ijk")
