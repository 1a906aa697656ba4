"""Which files of a folder are checked. The command and the pytest plugin both ask here.

Nothing here runs a file or imports SymPy.
"""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from lossproof.errors import InputError
from lossproof.readers.formulas import NOT_THE_AUTHORS, SUFFIXES, Document
from lossproof.readers.includes import MAY_INCLUDE
from lossproof.readers.source import PythonSource

FOLDER = "derivations"
REPORT_STAMP = "lossproof report wrote this"
_COMMENT = re.compile(rb"lossproof\s*:", re.IGNORECASE)


# Each has `read(file: Path) -> list[Derivation]`, and is imported when it is needed.
PYTHON, DOCUMENT = "lossproof.readers.python", "lossproof.gating.documents"
READERS = {".py": PYTHON} | dict.fromkeys(SUFFIXES, DOCUMENT)


def reader_of(file: Path) -> str:
    """By its suffix. A script need not have one, so any other file is taken for Python."""
    return READERS.get(file.suffix.lower(), PYTHON)


def is_project(folder: Path) -> bool:
    return any(os.path.exists(folder / mark) for mark in ("pyproject.toml", "setup.py"))


def home(file: Path, names: Collection[str] = (FOLDER,)) -> Path | None:
    """The folder of derivations that holds this file. A whole project never counts as one."""
    for folder in file.parents:
        if is_project(folder):
            break
        if folder.name in names:
            return folder
    return None


def is_helper(file: Path, folder: Path) -> bool:
    parts = file.relative_to(folder).parts
    if reader_of(file) is DOCUMENT:
        return not set(parts).isdisjoint(NOT_THE_AUTHORS) or _is_included(file, folder)
    return any(part.startswith("_") and part != "__init__.py" for part in parts)


def has_other_purpose(file: Path) -> bool:
    """By its name. That alone will not do: `t_test.py` and `test_error.py` may be mathematics."""
    is_test = file.stem.startswith("test_") or file.stem.endswith("_test")
    return reader_of(file) is PYTHON and (is_test or file.stem in ("conftest", "__init__"))


def files_to_check(folder: Path) -> list[Path]:
    """Raises InputError rather than leave out a file that it cannot judge."""
    try:
        files = derivation_files(folder)
        # `lossproof verify .` must not start a project's training script.
        scripts = [file for file in files if _is_script(file)]
        if scripts and all(reader_of(file) is PYTHON for file in files):
            raise no_derivation(scripts[0])
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from error
    if not files:
        raise InputError(
            f"{folder}: there is no derivation file in this folder, "
            "and no document with a `lossproof:` comment"
        )
    return [file for file in files if file not in scripts]


def _is_script(file: Path) -> bool:
    is_stray = reader_of(file) is PYTHON and not home(file.absolute())
    return is_stray and not PythonSource(file).may_make_derivation


def no_derivation(file: Path) -> InputError:
    return InputError(
        f"{file}: there is no Derivation in this file; if it is a helper, start its name with _"
    )


def derivation_files(folder: Path) -> list[Path]:
    """Least squares is first, since others borrow from it."""
    files = (file for file in _readable(folder) if is_taken_from(folder, file))
    return sorted(files, key=lambda file: (file.stem != "least_squares", file))


def is_taken_from(folder: Path, file: Path) -> bool:
    if reader_of(file) is DOCUMENT:  # nearly all are settled by the first test
        return _is_taken(file) and not is_helper(file, folder)
    return not is_helper(file, folder) and _is_taken(file)


def is_ours(folder: Path) -> bool:
    """Whether it holds derivations, or only shares the name, as one of a parser's might."""
    for file in _readable(folder, strict=False):
        with suppress(OSError):
            if PythonSource(file).uses_lossproof if reader_of(file) is PYTHON else _is_taken(file):
                return True
    return False


def plainly_holds_derivation(file: Path) -> bool:
    """For a file that nothing else speaks for: it must be no test module, and must say so."""
    if reader_of(file) is not PYTHON:
        return _is_taken(file)
    source = PythonSource(file)
    return source.uses_lossproof and source.writes_lines and not source.defines_tests


def _is_taken(file: Path) -> bool:
    if reader_of(file) is PYTHON:
        return not has_other_purpose(file) or PythonSource(file).writes_lines
    text = file.read_bytes()
    mentions = bool(_COMMENT.search(text.replace(b"\0", b"")))
    if REPORT_STAMP.encode() in text[:100] or not (mentions or _may_include(file, text)):
        return False
    document = _document(file)
    # One that cannot be read is taken, so that its fault is reported.
    return bool(document.comments) if document else mentions


def _may_include(file: Path, text: bytes) -> bool:
    return file.suffix.lower() != ".ipynb" and bool(MAY_INCLUDE.search(text.decode("latin-1")))


def _is_included(file: Path, folder: Path) -> bool:
    """Whether it is checked as a part of another document, which may hold its macros."""
    near = (parent for parent in file.parents if parent.is_relative_to(folder))
    others = (other for parent in near for other in parent.iterdir())
    others = (other for other in others if reader_of(other) is DOCUMENT and other.is_file())
    wholes = (_document(other) for other in others if _may_include(other, other.read_bytes()))
    own = _document(file)
    return any(
        file.resolve() in whole.included
        and not (own and Path(whole.path).resolve() in own.included)
        and whole.comments
        for whole in wholes
        if whole
    )


def _document(file: Path) -> Document | None:
    from lossproof.readers.documents import read_document

    try:
        return read_document(file)
    except InputError:
        return None


def _readable(folder: Path, *, strict: bool = True) -> Iterator[Path]:
    """The files that have a reader, apart from hidden ones and those of environments."""
    for parent, folders, names in os.walk(
        folder, onerror=_raise if strict else None, followlinks=True
    ):
        here = Path(parent)
        folders[:] = [name for name in folders if _is_entered(here / name, folder)]
        files = (here / name for name in names if not name.startswith("."))
        yield from (file for file in files if file.suffix.lower() in READERS)


def _is_entered(folder: Path, top: Path) -> bool:
    is_environment = any(os.path.exists(folder / mark) for mark in ("pyvenv.cfg", "conda-meta"))
    above = (parent.resolve() for parent in folder.parents if parent.is_relative_to(top))
    is_loop = folder.is_symlink() and folder.resolve() in above
    return not (folder.name.startswith(".") or is_environment or is_loop)


def _raise(error: OSError) -> None:
    raise error
