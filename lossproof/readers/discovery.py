"""Tell derivation files from other Python without running them, and without importing SymPy."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

FOLDER = "derivations"

_IMPORT = re.compile(rb"^[^#\n]*\b(from|import)\s[^#\n]*\blossproof\b", re.MULTILINE)
_HELPER = re.compile(rb"^\s*(from|import)\s+(\.|_[^_])|\bDerivation\b", re.MULTILINE)
_TEST = re.compile(rb"^\s*(async\s+)?(def\s+test|class\s+Test)", re.MULTILINE)


def home(file: Path, names: Collection[str] = (FOLDER,)) -> Path | None:
    """The folder of derivations that holds this file. A whole project never counts as one."""
    for folder in file.parents:
        if any((folder / mark).exists() for mark in ("pyproject.toml", "setup.py")):
            break
        if folder.name in names:
            return folder
    return None


def sources(folder: Path) -> Iterator[Path]:
    """The Python files below a folder, apart from tests, hidden files and environments."""
    for parent, folders, names in os.walk(folder, onerror=_raise, followlinks=True):
        here = Path(parent)
        folders[:] = [f for f in folders if f[0] != "." and not (here / f / "pyvenv.cfg").exists()]
        files = (here / name for name in names if name.endswith(".py") and name[0] != ".")
        yield from (file for file in files if not _is_test(file))


def derivation_files(folder: Path) -> list[Path]:
    """Helpers start with an underscore. Least squares is first, since others borrow from it."""
    files = (
        file
        for file in sources(folder)
        if not any(part.startswith("_") for part in file.relative_to(folder).parts)
    )
    return sorted(files, key=lambda file: (file.stem != "least_squares", file))


def imports_lossproof(file: Path) -> bool:
    return bool(_IMPORT.search(file.read_bytes()))


def may_make_derivation(file: Path) -> bool:
    return imports_lossproof(file) or bool(_HELPER.search(file.read_bytes()))


def plainly_makes_derivation(file: Path) -> bool:
    """Whether it calls `Derivation` outside any function, or would if it could be parsed."""
    if not imports_lossproof(file):
        return False
    source = file.read_bytes()
    try:
        pending: list[ast.AST] = [ast.parse(source)]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return b"Derivation" in source
    while pending:
        match node := pending.pop():
            case ast.Call(func=ast.Name(id="Derivation") | ast.Attribute(attr="Derivation")):
                return True
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
                continue
        pending += ast.iter_child_nodes(node)
    return False


def defines_tests(file: Path) -> bool:
    return bool(_TEST.search(file.read_bytes()))


def _is_test(file: Path) -> bool:
    """The name alone will not do: `t_test.py` and `test_statistic.py` may be mathematics."""
    if file.stem.startswith("test_") or file.stem.endswith("_test"):
        return defines_tests(file) or not plainly_makes_derivation(file)
    return file.name == "conftest.py"


def _raise(error: OSError) -> None:
    raise error
