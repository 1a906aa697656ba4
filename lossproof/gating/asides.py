"""The mathematics in the remarks of a formula: at a brace, in `\\text` or in `\\intertext`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from lossproof.proofreading.context.contents import Contents, MeantChain, Passage
from lossproof.proofreading.reading.rows import interpret
from lossproof.proofreading.reading.usage import survey
from lossproof.readers.chains import Side, chains
from lossproof.readers.directives import SKIP
from lossproof.readers.formulas import Formula, Span, Token, Unreadable
from lossproof.readers.layout import WORDS, simplified
from lossproof.readers.syntax import Node
from lossproof.readers.tokens import Stream, spelled
from lossproof.readers.vocabulary import FONTS, RELATIONS, SIGNS, TEXT, UPRIGHT

_BRACES = ("\\underbrace", "\\overbrace")
_STACKED = ("\\underset", "\\overset")
_PROSE = TEXT | {"\\intertext", "\\shortintertext"}
_CHECKED = frozenset("=≔≕≡<≤>≥≠∈")
_WORD = re.compile(r" \(?[a-zA-Z]{2}")


class Aside(NamedTuple):
    passage: Passage
    is_label: bool  # as the A of `\underbrace{x}_{A}` is, or anything else that cannot be proved

    @property
    def may_define(self) -> bool:
        """Then the rest of its formula may use the name."""
        last = (chain.sides[-1] for chain in self.passage.chains)
        is_named = any(isinstance(side, Node) and side.kind == "symbol" for side in last)
        return is_named or not self.passage.formula.display


def asides(passage: Passage, contents: Contents) -> Iterator[Aside]:
    """What a brace claims is a display of its own. The rest are formulas in prose."""
    blank = replace(passage, chains=(), fault=None, marks={}, is_conclusion=False)
    skipped = [place for place, mark in passage.marks.items() if mark.verb == SKIP]
    read = [side.span for chain in passage.chains for side in chain.written.sides]
    for formula in () if passage.formula.is_comment else _formulas(passage.formula.tokens):
        is_in_text = formula.tokens and not formula.display  # the formula may have read it itself
        if any(
            p.start <= formula.span.start < p.end for p in skipped + (read if is_in_text else [])
        ):
            continue
        own = replace(blank, formula=formula)
        try:
            meant = (MeantChain(c, _meanings(c.sides, contents)) for c in chains(formula))
            yield Aside(replace(own, chains=tuple(meant)), is_label=not formula.tokens)
        except Unreadable as fault:
            yield Aside(replace(own, fault=fault), is_label=False)


def _meanings(sides: Sequence[Side], contents: Contents) -> tuple[Node | Unreadable, ...]:
    nearby = survey(side.tree for side in sides if isinstance(side.tree, Node))
    found: list[Node | Unreadable] = []
    for span, tree in sides:
        try:
            found.append(
                interpret(tree, contents.usage, nearby, span) if isinstance(tree, Node) else tree
            )
        except Unreadable as fault:
            found.append(fault)
    return tuple(found)


def _formulas(tokens: Sequence[Token]) -> Iterator[Formula]:
    stream = Stream(tokens)
    with suppress(Unreadable):  # then the formula itself is unread
        while stream:
            command, start = stream.pop()
            if command in _PROSE:
                yield from _in_words(stream.argument())
            elif command in _BRACES:
                inside = stream.argument()
                if stream.accept("_") or stream.accept("^"):
                    yield from _at_brace(inside, _script(stream), start.through(stream.last.span))
                stream.push(inside)
            elif command in _STACKED:  # as LyX writes a brace
                note, base = stream.argument(), stream.argument()
                if base and base[0].text in _BRACES:
                    inside = Stream(base[1:]).argument()
                    yield from _at_brace(inside, note, start.through(stream.last.span))
                stream.push(base)


def _script(stream: Stream) -> list[Token]:
    found = stream.argument()
    if len(found) == 1 and found[0].text in TEXT | UPRIGHT | FONTS.keys():
        span = found[0].span
        found += [Token("{", span), *stream.argument(), Token("}", stream.last.span)]
    return found


def _in_words(tokens: Sequence[Token]) -> Iterator[Formula]:
    runs = groupby(tokens, lambda token: token.text in ("$", "\\(", "\\)"))
    is_open, before = False, ""
    for is_delimiter, run in ((key, list(run)) for key, run in runs):
        if is_delimiter:
            is_open = not is_open
        elif is_open:
            yield Formula(tuple(run), run[0].span.through(run[-1].span), False, before)
        else:
            before = spelled(run).strip()


def _at_brace(inside: list[Token], script: list[Token], span: Span) -> Iterator[Formula]:
    """`= 0` and a bare 0 are claims. Any other mathematics there is a label, which is listed."""
    said = _without_words(script)
    plain = [token for token in simplified(said) if token.text not in "{}"]
    if not plain or not inside:
        return
    if spelled(plain) == "0":
        yield Formula((*inside, Token("=", plain[0].span), *said), span, True)
    elif plain[0].text in _CHECKED:
        yield Formula((*inside, *said), span, True)
    elif not any(token.text.startswith(WORDS) for token in simplified(script)):
        yield Formula((), span, False)


def _without_words(script: list[Token]) -> list[Token]:
    """The first run of mathematics, which may be set as text, as `\\text{> 0}` is."""
    stream, found = Stream(script), list[Token]()
    while stream:
        token = stream.pop()
        if token.text in ("\\substack", "\\mathclap"):
            stream.push(stream.argument())
        elif token.text in TEXT:
            words = stream.argument()
            if spelled(found).strip():
                break
            if words and SIGNS.get(words[0].text, words[0].text) in RELATIONS:
                starts = (at for at in range(len(words)) if _WORD.match(spelled(words[at:][:4])))
                return words[: next(starts, len(words))]
            stream.push([token for own in list(_in_words(words))[:1] for token in own.tokens])
        elif token.text != "\\\\":
            found.append(token)
    return found
