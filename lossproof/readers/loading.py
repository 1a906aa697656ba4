"""Derivations from files, folders and bundled names, through the reader for each suffix."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from lossproof.catalogue import BUNDLED, bundled_names
from lossproof.checking.derivation import Derivation
from lossproof.errors import InputError
from lossproof.readers import discovery


class Loaded(NamedTuple):
    derivation: Derivation
    file: Path  # that was read, which need not be where the derivation was begun


def load(source: str | Path) -> Derivation:
    """One derivation, by its bundled name or the path of its file."""
    named = isinstance(source, str) and source in bundled_names()
    found = load_all([BUNDLED / f"{source}.py" if named else source])
    # Those that the file's helpers make are checked with it, but are not what was asked for.
    own = [one for one in found if one.location.file == os.path.realpath(source)] or found
    if len(own) > 1:
        raise InputError(f"{source} holds several derivations: {', '.join(d.name for d in own)}")
    return own[0]


def load_all(paths: Iterable[str | Path] = (), *, macros: Sequence[Path] = ()) -> list[Derivation]:
    """Every derivation in these files, folders or bundled names; by default, `./derivations`.

    Documents may use the macros that the files in `macros` define.
    """
    return [loaded.derivation for loaded in load_with_files(paths, macros)]


def load_with_files(paths: Iterable[str | Path], macros: Sequence[Path] = ()) -> list[Loaded]:
    found: dict[str, Loaded] = {}
    counts: dict[str, int] = {}
    for path in list(paths) or [discovery.FOLDER if os.path.isdir(discovery.FOLDER) else BUNDLED]:
        files = {os.path.realpath(file): file for file in _files(path)}
        for real, file in files.items():
            if real not in counts:
                counts[real] = len(load_file(file, found, macros))
        if not any(counts[real] for real in files):
            raise InputError(f"{path}: there is no Derivation here")
    return list(found.values())


def load_file(
    file: Path, found: dict[str, Loaded], macros: Sequence[Path] = ()
) -> list[Derivation]:
    """The file's derivations. Each is entered by its name among those `found` in this run."""
    read = import_module(reader := discovery.reader_of(file)).read
    try:
        derivations: list[Derivation] = (
            read(file, macros) if reader is discovery.DOCUMENT else read(file)
        )
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from error
    for derivation in derivations:
        loaded = Loaded(derivation, file.absolute())
        first = found.setdefault(derivation.name, loaded).derivation
        if _begins_with(derivation, first):
            found[derivation.name] = loaded
        elif not _begins_with(first, derivation):
            where = f"{first.location.nearby} and {derivation.location.nearby}"
            raise InputError(f"two derivations are named {derivation.name!r}: {where}")
    return derivations


def _begins_with(whole: Derivation, start: Derivation) -> bool:
    """A helper's derivation is made anew for each file that imports it, and may be added to."""
    lines = list(whole.lines.values())[: len(start.lines)]
    return whole.location == start.location and lines == list(start.lines.values())


def _files(source: str | Path) -> list[Path]:
    path = Path(source)
    if source == "":  # Path reads an unset shell variable as the current folder
        raise InputError("a path is empty")
    if path.exists():
        return discovery.files_to_check(path) if path.is_dir() else [path]
    if (name := str(source).removeprefix("lossproof.catalogue.")) not in bundled_names():
        raise InputError(f"{source}: there is no such file, folder or bundled derivation")
    return [BUNDLED / f"{name}.py"]
