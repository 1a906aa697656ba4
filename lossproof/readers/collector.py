"""Gathers a document's formulas, comments and prose as a format's reader comes upon them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

from lossproof.errors import InputError
from lossproof.readers.formulas import Comment, Formula, Span, Token, Unreadable
from lossproof.readers.includes import Includes, source_of
from lossproof.readers.macros import Macros
from lossproof.readers.tokens import DIRECTIVE, MAX_TOKENS, tokenise

MAX_FORMULAS, MAX_FAULTS = 20_000, 100
DISPLAYS = (
    "equation|align|alignat|flalign|gather|multline|eqnarray|IEEEeqnarray|displaymath|dmath"
    "|aligned|gathered|split"
)
MACROS_FILE = re.compile(r"macros\b[\s:]*(.+?)\s*")  # a comment that names one


class Collector:
    def __init__(self, macros: Macros, includes: Includes) -> None:
        self.macros, self.includes, self._faults = macros, includes, 0
        self._parts: list[Formula | Comment] = []
        self._prose: list[list[str]] = [[]]  # before each formula, and after the last

    def prose(self, text: str) -> None:
        self._prose[-1].append(text)

    def comment(self, span: Span) -> None:
        try:
            if named := MACROS_FILE.fullmatch(span.text):
                self.macros.learn(source_of(self.includes.require([named[1]], span), span))
            self._parts.append(Comment(span, self.macros.expanded(tokenise(span))))
        except Unreadable as fault:
            self.fault(fault)

    def latex_comment(self, token: Token) -> bool:
        """Take the token if it is a `% lossproof:` comment."""
        if match := DIRECTIVE.match(token.text):
            self.comment(token.span._replace(start=token.span.start + match.end()))
        return bool(match)

    def formula(self, tokens: Iterable[Token], span: Span, display: bool, label: str = "") -> None:
        try:
            written = [token for token in tokens if not self.latex_comment(token)]
            if len(written) > MAX_TOKENS:
                raise Unreadable(f"it is longer than the limit of {MAX_TOKENS:,} tokens", span)
            self._add(Formula(self.macros.expanded(written), span, display, label=label))
        except Unreadable as fault:
            self._add(Formula((), span, display, fault=fault))

    def fault(self, fault: Unreadable) -> None:
        self._add(Formula((), fault.span, True, fault=fault))

    def _add(self, formula: Formula) -> None:
        self._faults += formula.fault is not None
        if len(self._parts) > MAX_FORMULAS or self._faults > MAX_FAULTS:
            limits = f"{MAX_FORMULAS:,} formulas, of which {MAX_FAULTS} may be broken"
            raise InputError(f"{formula.span.source.file} is past the limit of {limits}")
        self._parts.append(formula)
        self._prose.append([])

    def parts(self) -> tuple[Formula | Comment, ...]:
        prose = [" ".join("".join(pieces).split()) for pieces in self._prose]
        around, found = pairwise(prose), []
        for part in self._parts:
            if isinstance(part, Formula):
                before, after = next(around)
                part = replace(part, before=before, after=after)
            found.append(part)
        return tuple(found)
