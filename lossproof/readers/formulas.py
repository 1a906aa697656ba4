"""A document's text, and the formulas found in it, each with its place."""

from __future__ import annotations

from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from lossproof.errors import InputError

SUFFIXES = (".tex", ".md", ".markdown", ".qmd", ".rmd", ".ipynb", ".rst")
NOT_THE_AUTHORS = ("node_modules", "site-packages", "_build", "_site")  # folders
MAX_BYTES = 2_000_000
MAX_NOTEBOOK_BYTES = 100_000_000  # most of a notebook is its pictures


@dataclass(frozen=True, eq=False)
class Source:
    """The text of a file, or of one cell of a notebook. Cells count from 1."""

    file: str
    text: str = field(repr=False)
    cell: int | None = None

    @cached_property
    def line_starts(self) -> list[int]:
        starts = [0]
        for line in self.text.split("\n"):
            starts.append(starts[-1] + len(line) + 1)
        return starts


class Span(NamedTuple):
    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        return bisect_right(self.source.line_starts, self.start)

    @property
    def column(self) -> int:
        return self.start - self.source.line_starts[self.line - 1] + 1

    @property
    def whole_line(self) -> str:
        starts = self.source.line_starts
        return self.source.text[starts[self.line - 1] : starts[self.line] - 1]

    def through(self, other: Span) -> Span:
        if other.source is not self.source:
            return self
        return Span(self.source, min(self.start, other.start), max(self.end, other.end))


class Token(NamedTuple):
    """A character or a command. What a macro puts in has the span of the macro's use."""

    text: str
    span: Span


class Unreadable(Exception):
    """Part of a document cannot be read. The rest can."""

    def __init__(self, cause: str, span: Span) -> None:
        super().__init__(cause)
        self.cause, self.span = cause, span


class Mark(NamedTuple):
    """A comment that says to assume, to skip or to define."""

    verb: str
    reason: str
    span: Span


@dataclass(frozen=True)
class Formula:
    """Mathematics with its macros expanded. `before` and `after` are the prose next to it."""

    tokens: tuple[Token, ...]
    span: Span
    display: bool
    before: str = ""
    after: str = ""
    label: str = ""  # one given outside the mathematics, as Quarto and Sphinx do
    fault: Unreadable | None = None  # why the tokens are not all there
    marks: tuple[Mark, ...] = ()
    is_comment: bool = False  # a condition in a `lossproof:` comment


class Comment(NamedTuple):
    """What follows `lossproof:` in a comment, as written and as expanded tokens."""

    span: Span
    tokens: tuple[Token, ...]


@dataclass(frozen=True)
class Document:
    """Formulas and `lossproof:` comments in reading order. A comment inside a display is first."""

    path: str
    parts: tuple[Formula | Comment, ...]
    included: frozenset[Path] = frozenset()  # the other files that were read, resolved

    @property
    def formulas(self) -> list[Formula]:
        return [part for part in self.parts if isinstance(part, Formula)]

    @property
    def comments(self) -> list[Comment]:
        return [part for part in self.parts if isinstance(part, Comment)]


def read_source(path: Path, limit: int = MAX_BYTES) -> Source:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    if path.stat().st_size > limit:
        raise InputError(f"{path} is larger than the limit of {limit:,} bytes")
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError(f"{path} has a NUL byte, so it is binary or UTF-16 and not UTF-8")
    return Source(str(path), text)
