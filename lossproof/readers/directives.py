"""What `lossproof:` comments say: a condition, a mark on a formula, or a new derivation."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from lossproof.readers.brackets import closes, opens
from lossproof.readers.chains import Chain, chains
from lossproof.readers.collector import MACROS_FILE
from lossproof.readers.formulas import Comment, Document, Formula, Mark, Span, Token, Unreadable
from lossproof.readers.layout import WORDS, simplified
from lossproof.readers.vocabulary import RELATIONS, SIGNS, TEXT

ASSUME, SKIP, DEFINE = "assume", "skip", "define"
_VERBS = {"assumed": ASSUME, "skipped": SKIP, "definition": DEFINE} | {
    verb: verb for verb in (ASSUME, SKIP, DEFINE)
}
_MARK = re.compile(rf"({'|'.join(_VERBS)})\b[\s:,.;–—-]*(.*?)\s*", re.IGNORECASE)
_NEW_DERIVATION = re.compile(r"derivation\b[\s:]*(.*?)\s*")
_AND = re.compile(r"(?<= )and(?= [^}]*(\{|$))")  # as in the advice that `proofread` gives
_BRACED = re.compile(r"\{[^{}]*\}")
_BARE_WORD = re.compile(r"(?<![\\a-zA-Z])[a-zA-Z]{3,}")
# What may stand between a mark and its formula: other comments, and what opens a display.
_NOT_PROSE = re.compile(
    r"%.*|<!--.*?-->|\A\s*-->|^\s*(\.\. .*|lossproof:.*|-->|:[\w-]+:.*|(`{3,}|~{3,}).*)"
    r"|:math:`|\\begin\{subequations\}|\\label\{[^}]*\}|[\s>]",
    re.MULTILINE,
)
_OPENS_COMMENT = re.compile(r"(%+|<!--|\.\.)?\s*lossproof\s*:\s*$", re.IGNORECASE)
_OPENS_DISPLAY = re.compile(r"\s*(\\begin\{\w+\*?\}|\\\[|\$\$)(\s*\\(label|tag)\{[^}]*\})*\s*")
_RANGE = re.compile(r"\w=(\d,)+(…|\.\.\.),[^,]+")
_SAID_OF_EACH = frozenset("<>≤≥≠∈∼")


def derivations_in(document: Document) -> Iterator[tuple[str, Document]]:
    """The stretches that `lossproof: derivation NAME` begins, each with its name."""
    name, parts = "", list[Formula | Comment]()
    for part in document.parts:
        if isinstance(part, Comment) and (match := _NEW_DERIVATION.fullmatch(part.span.text)):
            yield name, replace(document, parts=tuple(parts))
            name, parts = match[1] or f"line {part.span.line}", []
        else:
            parts.append(part)
    yield name, replace(document, parts=tuple(parts))


def annotated(document: Document) -> list[Formula]:
    """The formulas with their marks, and among them the comments' conditions and faults."""
    found: list[Formula] = []
    waiting: list[Mark] = []
    for part in document.parts:
        if isinstance(part, Formula):
            placed = [mark for mark in waiting if _belongs_to(mark.span, part.span)]
            found += [_misplaced(mark) for mark in waiting if mark not in placed]
            found.append(replace(part, marks=tuple(placed)))
            waiting = []
        elif mark := _as_mark(part):
            waiting.append(mark)
        elif not any(kind.fullmatch(part.span.text) for kind in (_NEW_DERIVATION, MACROS_FILE)):
            try:
                found += list(_conditions(part))
            except Unreadable as fault:
                found.append(Formula((), part.span, True, fault=fault, is_comment=True))
    return found + list(map(_misplaced, waiting))


def _as_mark(comment: Comment) -> Mark | None:
    """`assume x > 0` is no mark: it states its own condition."""
    if not (match := _MARK.fullmatch(comment.span.text)):
        return None
    verb = _VERBS[match[1].lower()]
    relates = any(SIGNS.get(token.text, token.text) in RELATIONS for token in comment.tokens)
    return Mark(verb, match[2], comment.span) if verb == SKIP or not relates else None


def _before(comment: Span) -> str:
    """What stands on the comment's line in front of it."""
    return _OPENS_COMMENT.sub("", comment.whole_line[: comment.column - 1]).strip(" \t>")


def _belongs_to(comment: Span, formula: Span) -> bool:
    if comment.source is not formula.source:
        return False
    if comment.start >= formula.start:
        return comment.end <= formula.end
    between = comment.source.text[comment.end : formula.start]
    return not _before(comment) and not _NOT_PROSE.sub("", between)


def _misplaced(mark: Mark) -> Formula:
    cause = f"`{mark.verb}` marks nothing here: put it on the line above a display, or inside one"
    return Formula((), mark.span, True, fault=Unreadable(cause, mark.span), is_comment=True)


def _conditions(comment: Comment) -> Iterator[Formula]:
    span, tokens = comment
    if match := _MARK.fullmatch(span.text):
        span = span._replace(start=span.start + match.start(2))
        tokens = tuple(token for token in tokens if token.span.start >= span.start)
    joints = [(span.start + m.start(), span.start + m.end()) for m in _AND.finditer(span.text)]
    tokens = tuple(
        Token(",", t.span) if any(t.span.start == start for start, _ in joints) else t
        for t in tokens
        if not any(start < t.span.start < end for start, end in joints)
    )
    outside = _AND.sub("", span.text)
    while _BRACED.search(outside):
        outside = _BRACED.sub(" ", outside)
    if word := _BARE_WORD.search(outside):
        raise Unreadable(
            f"“{word[0]}” is not understood: a comment is `assume`, `skip`, `define`, "
            "`derivation NAME`, `macros FILE`, or a condition in LaTeX with any words in \\text{…}",
            span,
        )
    for own in _one_for_each_subject(_range_as_set([t for t in tokens if t.text != "$"])):
        words = [t.text.removeprefix(WORDS) for t in simplified(own) if t.text.startswith(WORDS)]
        formula = Formula(tuple(own), span, False, "Let", f"{' '.join(words)}.", is_comment=True)
        cut = chains(formula)
        for side in (side for chain in cut for side in chain.sides):
            if isinstance(side.tree, Unreadable):
                raise side.tree
        if not cut or not (words or any(chain.links for chain in cut)):
            raise Unreadable("this comment states no condition", span)
        yield formula


def _range_as_set(tokens: list[Token]) -> list[Token]:
    """`i = 1, …, n` is `i ∈ {1, …, n}`."""
    spelt = "".join(SIGNS.get(token.text, token.text) for token in tokens).replace(" ", "")
    if not _RANGE.fullmatch(spelt):
        return tokens
    at = next(at for at, token in enumerate(tokens) if token.text == "=")
    opening = (Token(text, tokens[at].span) for text in ("∈", "\\{"))
    return [*tokens[:at], *opening, *tokens[at + 1 :], Token("\\}", tokens[-1].span)]


def _one_for_each_subject(tokens: list[Token]) -> list[list[Token]]:
    """`a, b > 0` is `a > 0` and `b > 0`."""
    subjects, depth = [list[Token]()], 0
    for at, token in enumerate(tokens):
        text = SIGNS.get(token.text, token.text)
        depth += opens(text) - closes(text)
        if depth == 0 and (text in RELATIONS or text in TEXT or text == "∀"):
            said = "".join(t.text for t in tokens[at + 1 : at + 8]).lstrip("{ ")
            if text in _SAID_OF_EACH or (text in TEXT and said.startswith("are ")):
                return [subject + tokens[at:] for subject in subjects]
            if text not in TEXT or not said or len(subjects[-1]) > 1:
                break
        if depth == 0 and text in ("∣", "|") and "∼" in (SIGNS.get(t.text, t.text) for t in tokens):
            break  # what follows the bar is given
        if depth == 0 and text == ",":
            subjects.append([])
        else:
            subjects[-1].append(token)
    return [tokens]


def places(chain: Chain) -> list[Span]:
    """Of each link with what it adds to the chain, or of the one side if there is no link."""
    if not chain.links:
        return [chain.sides[0].span]
    starts = [chain.sides[0].span, *(link.span for link in chain.links[1:])]
    return [start.through(side.span) for start, side in zip(starts, chain.sides[1:], strict=True)]


def marks_by_place(formula: Formula, cut: Sequence[Chain]) -> dict[Span, Mark]:
    """A mark above a display is on all of it. One inside is on its own line, or else the next.

    Raises `Unreadable` if one marks nothing that it can.
    """
    every = [place for chain in cut for place in places(chain)]
    firsts = {places(chain)[0] for chain in cut}
    found: dict[Span, Mark] = {}
    for mark in formula.marks:
        span, meant = mark.span, every
        if span.start >= formula.span.start and not _OPENS_DISPLAY.fullmatch(_before(span)):
            line = span.line
            if not _before(span):
                line = next((place.line for place in every if place.start > span.start), 0)
            meant = [p for p in every if p.line <= line <= p._replace(start=p.end).line]
        if meant and mark.verb != SKIP and firsts.isdisjoint(meant):
            raise Unreadable(
                f"a later link of a chain is a claim, and `{mark.verb}` cannot mark it: "
                "mark it `skip`, or state what it rests on",
                span,
            )
        meant = [place for place in meant if mark.verb == SKIP or place in firsts]
        if not meant:
            raise Unreadable(f"`{mark.verb}` marks nothing here: this line has no formula", span)
        if any(found.setdefault(place, mark).verb != mark.verb for place in meant):
            raise Unreadable(f"`{mark.verb}` contradicts another mark on this formula", span)
    return found
