"""The inline formulas that share a sentence with a display, and so may be conditions on it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from lossproof.proofreading import prose
from lossproof.proofreading.contents import Passage

QUALIFIES = re.compile(r"[\s,]*(for|if|when|whenever|provided|as long as)\b[^.]*$")
_FULL_STOP = re.compile(r"[.?!](\s|$)")
_ENDS_SENTENCE = re.compile(r"\.(\s|\\[,;]|\\(label|tag)\{[^}]*\}|\\end\{\w+\*?\}|\\\]|\$)*$")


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
