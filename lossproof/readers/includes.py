"""The other files that a document names. None is looked for outside its project's folder."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from lossproof.errors import InputError
from lossproof.readers.formulas import Source, Span, Unreadable, read_source

MAX_INCLUDED, MAX_DEPTH = 200, 20
# Text without one of these includes no other document, and need not be parsed to tell.
MAY_INCLUDE = re.compile(
    r"\\(input|subfile)\b|[\\{<#%.] *-? *include(?! \w+\.html)|child *[=:]|--8<--"
)


class Includes:
    """`read` is given the text of each file that is followed."""

    def __init__(self, path: Path, read: Callable[[Source], None]) -> None:
        self.path, self._read = path, read
        folders = path.resolve().parents
        self.project = next((one for one in folders if (one / ".git").exists()), folders[0])
        self.seen = {path.resolve()}
        self._depth = 0

    def find(self, names: Sequence[str], at: Span, from_above: bool = False) -> Path | None:
        """`from_above` is for a path that starts at a site's root, which may be any folder."""
        folders = [self.path.parent, Path(at.source.file).parent]
        if self.path.suffix.lower() != ".tex":  # only TeX starts from the main file's folder
            folders.reverse()
        if from_above:
            folders += (folders[0] / ("../" * up) for up in range(1, MAX_DEPTH))
        for path in (folder / name for folder in folders for name in names):
            with suppress(OSError, ValueError):  # not even a possible name
                if path.resolve().is_relative_to(self.project) and path.is_file():
                    return path
        return None

    def require(self, names: Sequence[str], at: Span, from_above: bool = False) -> Path:
        if path := self.find(names, at, from_above):
            return path
        raise Unreadable(f"{names[-1]} is not a file in the project's folder", at)

    def load(self, path: Path, at: Span) -> Source | None:
        """Each file is read once, so files that include each other come to an end."""
        if path.resolve() in self.seen:
            return None
        if len(self.seen) > MAX_INCLUDED or self._depth >= MAX_DEPTH:
            limits = f"{MAX_INCLUDED} files, {MAX_DEPTH} deep"
            raise Unreadable(f"what is included is past the limit of {limits}", at)
        self.seen.add(path.resolve())
        return source_of(path, at)

    def follow(self, path: Path, at: Span) -> None:
        if source := self.load(path, at):
            self._depth += 1
            self._read(source)
            self._depth -= 1


def source_of(path: Path, at: Span) -> Source:
    try:
        return read_source(path)
    except (InputError, OSError) as error:
        raise Unreadable(str(error), at) from None
