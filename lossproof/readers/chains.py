"""Cuts a formula into chains of relations, across its rows and around its remarks."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

from lossproof.readers import vocabulary as known
from lossproof.readers.brackets import closes, opens
from lossproof.readers.formulas import Formula, Span, Token, Unreadable
from lossproof.readers.grammar import parse
from lossproof.readers.layout import BEGIN, CITATION, END, LABEL, WORDS, simplified
from lossproof.readers.syntax import Node

_GAPS = ("\\,", "\\quad", "&")
_PUNCTUATION = (",", ".", ";")
_JOINS = known.OPERATORS | known.RELATIONS
_REMARK = re.compile(
    r"\s*[()\[\].,;].*|[^(]*\)\W*|.*\S\s+\S.*"
    r"|\s*(and|or|if|iff|for|with|where|when|then|so|since|as|by|thus|hence|s\.t\.|otherwise)\W*",
    re.DOTALL | re.IGNORECASE,
)


class Side(NamedTuple):
    span: Span
    tree: Node | Unreadable


class Link(NamedTuple):
    sign: str
    span: Span
    cites: tuple[str, ...] = ()


@dataclass(frozen=True)
class Chain:
    """`sides[0] links[0] sides[1] ...`. It may be one expression, with no link."""

    sides: tuple[Side, ...]
    links: tuple[Link, ...]
    lead: str  # the words or the sign, such as "where" or ⇒, that stand before it in the formula
    starts_row: bool
    labels: tuple[str, ...]


@dataclass
class _Draft:
    lead: str
    starts_row: bool
    sides: list[list[Token]] = field(default_factory=lambda: [[]])
    links: list[Link] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)

    @property
    def last(self) -> str:
        """The latest token that is not space."""
        written = (token.text for token in reversed(self.sides[-1]) if token.text not in _GAPS)
        return next(written, self.links[-1].sign if self.links else "")

    def cite(self, label: str) -> None:
        if self.links:
            self.links[-1] = self.links[-1]._replace(cites=(*self.links[-1].cites, label))


def chains(formula: Formula) -> list[Chain]:
    """Raises `Unreadable` only if not even the relations can be found."""
    if formula.fault:
        raise formula.fault
    cutter = _Cutter()
    for row in _rows(simplified(formula.tokens)):
        cutter.row(row)
    drafts = [draft for draft in cutter.drafts if draft.last]
    shared = [formula.label] if formula.label else []
    if len({label for draft in drafts for label in draft.labels} | {*cutter.labels}) == 1:
        shared += cutter.labels + [label for draft in drafts for label in draft.labels]
    kept = [d for d, after in zip_longest(drafts, drafts[1:]) if not _is_range(d, after)]
    return [_finished(draft, shared, formula.span) for draft in kept]


def _rows(tokens: list[Token]) -> Iterator[list[Token]]:
    """Environments that only align are opened up, unless they stand inside something."""
    row: list[Token] = []
    hidden: list[bool] = []  # for each open brace or environment, whether it hides row breaks
    for token in _unwrapped(tokens):
        text = token.text
        if text == "{" or text.startswith(BEGIN):
            hidden.append(text != BEGIN or hidden[-1:] == [True] or _ends_with(row, "\\{"))
            if not hidden[-1]:
                continue
        elif (text == "}" or text.startswith(END)) and hidden and not hidden.pop():
            continue
        if text == "\\\\" and hidden[-1:] != [True]:
            yield row
            row = []
        else:
            row.append(token)
    yield row


def _ends_with(row: list[Token], text: str) -> bool:
    return bool(row) and row[-1].text == text


def _unwrapped(tokens: list[Token]) -> list[Token]:
    """An array that is the whole formula holds rows of equations, and is no matrix."""
    ends = [at for at, token in enumerate(tokens) if token.text in (BEGIN + "array", END + "array")]
    if len(ends) < 2:
        return tokens
    outside = tokens[: ends[0]] + tokens[ends[-1] + 1 :]
    if any(t.text not in (BEGIN, END, *_PUNCTUATION) and LABEL not in t.text for t in outside):
        return tokens
    return [token for at, token in enumerate(tokens) if at not in (ends[0], ends[-1])]


class _Cutter:
    def __init__(self) -> None:
        self.drafts: list[_Draft] = []
        self.main: _Draft | None = None  # the chain that a next row may continue
        self.open: list[str] = []  # brackets, which may close in a later row
        self.labels: list[str] = []  # of rows with nothing else
        self.lead = ""

    def row(self, row: list[Token]) -> None:
        labels = [token.text.removeprefix(LABEL) for token in row if token.text.startswith(LABEL)]
        row = [token for token in row if not token.text.startswith(LABEL)]
        written = [token.text for token in row if token.text not in _GAPS]
        if not written or written == ["…"]:
            self.labels += labels
            return
        draft = self.main if self._continues(row, written) else None
        if draft is None or written[0] in known.RELATIONS:
            self.open.clear()
        elif written[0] == draft.last and written[0] in known.OPERATORS - {"-"}:
            row.remove(next(t for t in row if t.text == written[0]))  # repeated after the break
        self._clauses(row, draft)
        if self.main:
            self.main.labels += labels

    def _continues(self, row: list[Token], written: list[str]) -> bool:
        if self.main is None:
            return False
        if written[0] in known.RELATIONS or self.main.last in _JOINS:
            return True
        depth, relates = len(self.open), False
        for text in written:
            depth += opens(text) - closes(text)
            relates |= depth <= 0 and text in known.RELATIONS
        if self.open and (depth <= 0 or not relates):
            return True
        if self.main is not self.drafts[-1] or self.main.last in _PUNCTUATION:
            return False
        indented = row[0].text in _GAPS
        if written[0] in known.OPERATORS:
            return indented or not relates or written[0] != "-"
        return indented and not relates and not written[0].startswith(WORDS)

    def _clauses(self, row: list[Token], draft: _Draft | None) -> None:
        first, aligned = draft is None, False
        for at, token in enumerate(row):
            text = token.text
            if text.startswith(CITATION):
                if cited := draft or self.main:
                    cited.cite(text.removeprefix(CITATION))
                continue
            if not self.open and self._separates(row, at, draft, aligned):
                if draft and text in _PUNCTUATION:
                    draft.sides[-1].append(token)
                if draft and text == ":" and not draft.links and draft is self.main:
                    first = True  # what came before was a name for the equation
                draft = None
                if text not in _GAPS and text.removeprefix(WORDS).strip() not in (")", "]"):
                    self.lead += " " + text.removeprefix(WORDS).strip()
                continue
            aligned |= text == "&"
            if draft is None:
                if text in _GAPS:
                    continue
                if text in known.RELATIONS and self.main and self.main is self.drafts[-1]:
                    draft, self.lead = self.main, ""
                else:
                    draft = self._start(first)
                first = False
            is_link = text in known.RELATIONS and not self.open and not _is_script(row, at)
            if is_link and not (text == "=" and _lists_givens(draft, row[at + 1 :])):
                if draft.links and draft.links[-1].sign == text and not _trimmed(draft.sides[-1]):
                    draft.links.pop()  # repeated after the break
                    draft.sides.pop()
                draft.links.append(Link(text, token.span))
                draft.sides.append([])
                continue
            draft.sides[-1].append(token)
            self._track(text, row[at + 1 : at + 2])

    def _start(self, starts_row: bool) -> _Draft:
        draft = _Draft(self.lead.strip(), starts_row)
        self.drafts.append(draft)
        if starts_row or self.lead.strip()[-1:] in known.CONNECTIVES:
            self.main = draft
        self.lead = ""
        return draft

    def _track(self, text: str, after: list[Token]) -> None:
        if opens(text):
            self.open.append(text)
        elif closes(text) and self.open:
            self.open.pop()
            if text.startswith(END) and self.open[-1:] == ["\\{"] and not _ends_with(after, "\\}"):
                self.open.pop()  # the brace of a case distinction

    def _separates(self, row: list[Token], at: int, draft: _Draft | None, aligned: bool) -> bool:
        text = row[at].text
        if text not in ("&", "\\quad", ":", "∀", *_PUNCTUATION) and not text.startswith(WORDS):
            return text in known.CONNECTIVES
        following = next((t.text for t in row[at + 1 : at + 20] if t.text not in _GAPS), "")
        if _is_script(row, at):
            return False
        if text == ".":
            return not following.isdigit()
        after_digit = at > 0 and row[at - 1].text.isdigit()
        if (
            text == ","
            and after_digit
            and following.isdigit()
            and row[at + 1].span.start == row[at].span.end
        ):
            return False  # 1,000 is not 1, whatever else it is
        if text == "," and draft and _lists_givens(draft, row[at:]):
            return False
        inside = draft is not None and draft.last in _JOINS
        if text.startswith(WORDS):
            if inside or (draft is None and following in _JOINS) or following in ("_", "^"):
                return False
            spaced = text != WORDS + text[len(WORDS) :].strip() and following not in ("(", "[")
            return (spaced and not after_digit) or bool(_REMARK.fullmatch(text[len(WORDS) :]))
        if text in ("&", "\\quad"):
            between = not inside and following not in _JOINS and draft is not None
            begun = any(token.text not in _GAPS for token in row[:at])
            return between and begun and (aligned or text == "\\quad")
        return True


def _lists_givens(draft: _Draft, rest: list[Token]) -> bool:
    """As the commas of `A ⊥ B | C, D` do, and the comma and the = of `Y | X = x, Θ ∼ …`."""
    depth, bars = 0, 0
    for token in draft.sides[-1]:
        depth += opens(token.text) - closes(token.text)
        bars += not depth and token.text in ("∣", "|")
    ahead = [token.text for token in rest if token.text in known.RELATIONS]
    if not draft.links:
        return bars == 1 and [sign for sign in ahead if sign != "="][:1] == ["∼"]
    goes_on = not ahead and any(token.text[0].isalpha() for token in rest[1:3])
    return bars == 1 and draft.links[-1].sign == "⊥" and goes_on


def _is_script(row: list[Token], at: int) -> bool:
    return at > 0 and row[at - 1].text in ("_", "^")


def _trimmed(tokens: list[Token]) -> list[Token]:
    kept = [at for at, token in enumerate(tokens) if token.text not in (*_GAPS, *_PUNCTUATION)]
    start = next((at for at, token in enumerate(tokens) if token.text not in _GAPS), 0)
    return tokens[start : kept[-1] + 1] if kept else []


def _is_range(draft: _Draft, after: _Draft | None) -> bool:
    """The start of `i = 1, ..., n`, which says nothing of i alone."""
    texts = [[token.text for token in side if token.text not in _GAPS] for side in draft.sides]
    is_of_index = len(texts) == 2 and len(texts[0]) == 1 and texts[0][0] in "ijklmnst"
    goes_on = after is not None and not after.links and not after.starts_row
    return is_of_index and goes_on and bool(re.fullmatch(r"(\d,)+", "".join(texts[1])))


def _finished(draft: _Draft, shared: list[str], whole: Span) -> Chain:
    sides = []
    for at, written in enumerate(draft.sides):
        tokens = _trimmed(written)
        near = draft.links[max(at - 1, 0)].span if draft.links else whole
        span = tokens[0].span.through(tokens[-1].span) if tokens else near
        try:
            if not tokens:
                raise Unreadable(f"a side of {near.text} is missing", near)
            sides.append(Side(span, parse(tokens)))
        except Unreadable as fault:
            sides.append(Side(span, fault))
    labels = tuple(dict.fromkeys(draft.labels + shared))
    return Chain(tuple(sides), tuple(draft.links), draft.lead, draft.starts_row, labels)
