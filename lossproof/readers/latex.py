"""Finds the formulas of a `.tex` file, following `\\input` and local style files."""

from __future__ import annotations

import re
from contextlib import suppress

from lossproof.readers.collector import DISPLAYS, Collector
from lossproof.readers.formulas import Source, Span, Token, Unreadable
from lossproof.readers.macros import ORIGINAL
from lossproof.readers.tokens import PARAGRAPH, Stream, spelled, tokenise

_DISPLAY = re.compile(rf"({DISPLAYS})\*?")
_HEADING = re.compile(r"\\(chapter|(sub)*section|paragraph)")
_CLOSERS = {"$": "$", "\\(": "\\)", "\\[": "\\]"}
_INPUTS = ("\\input", "\\include", "\\subfile")
# What these hold would otherwise pass for prose, and be left out in silence.
_OTHER_INPUTS = ("\\import", "\\subimport", "\\inputfrom", "\\includefrom", "\\InputIfFileExists")
_OTHER_DISPLAY = re.compile(r"(empheq|(sub)?numcases|x+alignat|dseries|darray|\w+eqnarray|eqn?)\*?")
_PACKAGES = {"\\usepackage": ".sty", "\\RequirePackage": ".sty", "\\documentclass": ".cls"}


class LatexReader:
    def __init__(self, collector: Collector) -> None:
        self.collector, self.macros, self.includes = collector, collector.macros, collector.includes

    def read(self, source: Source) -> None:
        stream = Stream(tokenise(Span(source, 0, len(source.text))))
        reached = 0
        while stream:
            token = stream.pop()
            # Each token of the file itself starts the count of what macros put in afresh.
            if token.text == token.span.text and token.span.start >= reached:
                reached, self.macros.spent = token.span.end, 0
            try:
                self._step(token, stream)
            except Unreadable as fault:
                self.collector.fault(fault)
                stream.drop_within(token.span)

    def _step(self, token: Token, stream: Stream) -> None:
        text = token.text.removesuffix(ORIGINAL)
        if text[0] not in "\\$%":
            self.collector.prose(" " if text in "{}~" else text)
        elif self.collector.latex_comment(token) or self.macros.apply(token, stream):
            return
        elif text == "$" and stream.peek() == "$":
            stream.pop()
            self._formula(token, stream, "$$")
        elif text in _CLOSERS:
            self._formula(token, stream, _CLOSERS[text])
        elif text in ("\\begin", "\\end"):
            name = spelled(stream.argument())
            if text == "\\begin" and (_DISPLAY.fullmatch(name) or name == "math"):
                stream.push([token, *(Token(c, token.span) for c in f"{{{name}}}")])
                self._formula(token, stream, f"\\end{{{name}}}")
            elif text == "\\begin" and _OTHER_DISPLAY.fullmatch(name):
                raise Unreadable(f"the environment {name} is not known", token.span)
            elif (text, name) == ("\\end", "document"):
                stream.drop_within(Span(token.span.source, 0, len(token.span.source.text)))
            else:
                self.collector.prose(f" {text}{{{name}}} ")
        elif text in _INPUTS:
            self._input(token, stream)
        elif text in _OTHER_INPUTS:
            raise Unreadable(f"{text} is not followed: use \\input", token.span)
        elif text in _PACKAGES:
            stream.optional()
            for name in spelled(stream.argument()).split(","):
                self._package(name.strip() + _PACKAGES[text], token.span)
        elif _HEADING.fullmatch(text):  # it is no part of the sentence that follows
            self.collector.prose(f" {text} ")
            stream.accept("*")
            stream.optional()
            stream.push([*stream.argument(), *(Token(c, stream.last.span) for c in ". ")])
        elif text == "\\iffalse":
            _skip_branch(stream)
        else:
            self.collector.prose(f" {text} ")

    def _formula(self, opener: Token, stream: Stream, closer: str) -> None:
        """The closer may come out of a macro, as in `\\be ... \\ee`."""
        found: list[Token] = []
        depth, fault = 0, None
        while stream and stream.peek() != PARAGRAPH:
            token = stream.pop()
            try:
                if self.macros.apply(token, stream):
                    continue
            except Unreadable as error:
                fault = fault or error
                stream.drop_within(token.span)
                continue
            found.append(token)
            depth += (token.text == "{") - (token.text == "}")
            if closer == "$$" and token.text == "$" and depth <= 0 and stream.accept("$"):
                found.pop()
                break
            if token.text == closer and (depth <= 0 or closer != "$"):
                found.pop()
                break
            if token.text == "}" and spelled(found[-len(closer) + 3 :]) == closer:
                break
        else:
            raise Unreadable(f"this formula has no closing {closer}", opener.span)
        if fault:
            raise fault
        inline = closer in ("$", "\\)", "\\end{math}")
        self.collector.formula(found, opener.span.through(stream.last.span), not inline)

    def _input(self, command: Token, stream: Stream) -> None:
        if stream.accept("{"):
            name = spelled(self.macros.expanded(stream.until("}"))).strip()
        else:
            stream.skip_spaces()
            name = ""
            while stream.peek() not in ("", " ", PARAGRAPH):
                name += stream.pop().text
        path = self.includes.require([f"{name}.tex", name], command.span)
        self.includes.follow(path, command.span)

    def _package(self, name: str, at: Span) -> None:
        if (path := self.includes.find([name], at)) and (source := self.includes.load(path, at)):
            with suppress(Unreadable):  # a package may hold any TeX at all
                self.macros.learn(source)


def _skip_branch(stream: Stream) -> None:
    depth = 1
    while stream and depth:
        text = stream.pop().text
        if text.startswith("\\if") and text not in ("\\iff", "\\ifthenelse"):
            depth += 1
        elif text == "\\fi" or (text == "\\else" and depth == 1):
            depth -= 1
