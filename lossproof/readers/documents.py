"""Opens a document of any supported format, and finds the documents in a folder."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from lossproof.errors import InputError
from lossproof.readers.collector import Collector
from lossproof.readers.formulas import (
    MAX_BYTES,
    MAX_NOTEBOOK_BYTES,
    NOT_THE_AUTHORS,
    SUFFIXES,
    Document,
    Source,
    Span,
    Unreadable,
    read_source,
)
from lossproof.readers.includes import Includes
from lossproof.readers.latex import LatexReader
from lossproof.readers.macros import Macros
from lossproof.readers.markup import read_markdown, read_notebook, read_restructured_text


def require_document(path: Path) -> Path:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path} is not a document: expected one of {', '.join(SUFFIXES)}")
    return path


def macros_from(files: Iterable[Path]) -> Macros:
    macros = Macros.customary()
    for file in files:
        try:
            macros.learn(read_source(file))
        except Unreadable as fault:
            raise InputError(f"{file}:{fault.span.line}: {fault.cause}") from None
    return macros


def read_document(path: Path, macro_files: Iterable[Path] = ()) -> Document:
    suffix = require_document(path).suffix.lower()

    def read(source: Source) -> None:
        """An included file with another suffix, such as .inc, has the format of the whole."""
        own = Path(source.file).suffix.lower()
        match own if own in SUFFIXES else suffix:
            case ".tex":
                LatexReader(collector).read(source)
            case ".rst":
                read_restructured_text(Span(source, 0, len(source.text)), collector)
            case _:
                (read_notebook if own == ".ipynb" else read_markdown)(source, collector)

    collector = Collector(macros_from(macro_files), Includes(path, read))
    read(read_source(path, MAX_NOTEBOOK_BYTES if suffix == ".ipynb" else MAX_BYTES))
    included = frozenset(collector.includes.seen - {path.resolve()})
    return Document(str(path), collector.parts(), included)


def documents_in(folder: Path) -> Iterator[Path]:
    """In a fixed order, without hidden folders, installed packages and built sites."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(f for f in folders if f[0] != "." and f not in NOT_THE_AUTHORS)
        paths = (Path(parent, name) for name in sorted(names) if name[0] != ".")
        yield from (path for path in paths if path.suffix.lower() in SUFFIXES and path.is_file())
