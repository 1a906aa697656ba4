"""The inline formulas that share a sentence with a display, and so may be conditions on it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import dropwhile

from lossproof.proofreading.context import prose
from lossproof.proofreading.context.contents import Passage
from lossproof.readers.formulas import Formula

QUALIFIES = re.compile(r"[\s,]*(for|if|when|whenever|provided|as long as)\b[^.]*$")
_JOINS = re.compile(r"[\s,]*(and)?\s*")
_NOT_ASSERTED = re.compile(
    r"\b(show\w*|prov(e|es|ing)|want\w*|claim\w*|check\w*|verif\w+|solv\w+|whether|goal)\b"
    r"|\b(then|so|so that|or|since|because)\W*$",
    re.IGNORECASE,
)
_OPENS_PROOF = re.compile(r"\bProof\b|(begin\{|prf:)proof")
_CLOSES_PROOF = re.compile(r"\\end\{proof|\\qed|\\(sub)*section|# |[∎□]|\bQED\b")
_FULL_STOP = re.compile(r"[.?!](?:\s|$)")
_ENDS_SENTENCE = re.compile(r"\.(\s|\\[,;]|\\(label|tag)\{[^}]*\}|\\end\{\w+\*?\}|\\\]|\$)*$")


def with_lead_in(passage: Passage, passages: Sequence[Passage]) -> Passage:
    """In "if a > 0 and b > 0", the word before the first formula governs the second too."""
    formula = passage.formula
    if formula.display or formula.is_comment:
        return passage
    before = formula.before
    for other in reversed(passages[: passage.position]):
        if other.formula.display or other.formula.is_comment or not _JOINS.fullmatch(before):
            break
        before = other.formula.before
    return replace(passage, formula=replace(formula, before=before))


def is_asserted(formula: Formula) -> bool:
    """Not so if it is a goal, a consequence of a case, one of two choices, or denied."""
    sentence = _FULL_STOP.split(formula.before)[-1]
    is_open = _NOT_ASSERTED.search(sentence) or re.match(r"[\s,]*or\b", formula.after)
    return not is_open and not prose.denies(formula)


def display_ahead(passage: Passage, passages: Sequence[Passage]) -> bool:
    """Whether an inline formula's sentence runs on into a display."""
    if passage.formula.is_comment:
        return False
    for other in passages[passage.position + 1 :]:
        if not other.formula.is_comment:
            if _FULL_STOP.search(other.formula.before):
                return False
            if other.formula.display:
                return True
    return False


def same_sentence(display: Passage, passages: Sequence[Passage]) -> Iterator[Passage]:
    """The inline formulas that lead up to a display, and those that go on to explain it."""
    leading, before = list[Passage](), display.formula.before
    for other in reversed(passages[: display.position]):
        if not other.formula.is_comment:
            if other.formula.display or _FULL_STOP.search(before):
                break
            leading.append(other)
            before = other.formula.before
    yield from reversed(leading)
    after = display.formula.after
    is_explained = prose.explains(after) or QUALIFIES.match(after)
    if is_explained and not _ENDS_SENTENCE.search(display.formula.span.text):
        for other in passages[display.position + 1 :]:
            if other.formula.display or _FULL_STOP.search(other.formula.before):
                break
            if not other.formula.is_comment:
                yield other


def end_of_proof(statement: Passage, passages: Sequence[Passage]) -> int | None:
    """The position of the last formula in the proof that follows a theorem's, if one does."""
    last = None
    for other in dropwhile(lambda p: p.is_conclusion, passages[statement.position + 1 :]):
        before = other.formula.before
        if other.is_conclusion or (last is not None and _CLOSES_PROOF.search(before)):
            break
        if not other.formula.is_comment and (last is not None or _OPENS_PROOF.search(before)):
            last = other.position
    return last
