"""Run derivation files. They are Python, so loading one executes it."""

from __future__ import annotations

import contextlib
import os
import sys
import traceback
from collections.abc import Iterable, Iterator
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType
from zlib import crc32

from lossproof.checking.derivation import Derivation, collecting
from lossproof.checking.statements import MAX_DEPTH
from lossproof.checking.verdict import Location
from lossproof.errors import InputError, InternalError
from lossproof.kernel import TooLarge
from lossproof.readers.discovery import FOLDER, derivation_files, home, may_make_derivation

_PACKAGE = Path(__file__).resolve().parents[1]
_PRIVATE = "_lossproof_"
# A wheel carries the catalogue inside the package; a checkout has it alongside.
BUNDLED = next(p for p in (_PACKAGE / "bundled", _PACKAGE.parent / FOLDER) if p.is_dir())


def bundled_names() -> list[str]:
    return [path.stem for path in derivation_files(BUNDLED)]


def load(source: str | Path) -> Derivation:
    """One derivation, by its bundled name or the path of its file."""
    named = isinstance(source, str) and source in bundled_names()
    found = load_all([BUNDLED / f"{source}.py" if named else source])
    if len(found) > 1:
        raise InputError(f"{source} holds several derivations: {', '.join(d.name for d in found)}")
    return found[0]


def load_all(paths: Iterable[str | Path] = ()) -> list[Derivation]:
    """Every derivation in these files, folders or bundled names; by default, `./derivations`."""
    files: dict[str, Path] = {}
    for path in list(paths) or [FOLDER if os.path.isdir(FOLDER) else BUNDLED]:
        for file in _files(path):
            files.setdefault(os.path.realpath(file), file)
    return _distinct(derivation for file in files.values() for derivation in load_file(file))


def load_file(file: Path) -> list[Derivation]:
    """The derivations that this file makes or adds to."""
    path = Path(os.path.realpath(file))
    try:
        source = path.read_bytes()
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from error
    try:
        with collecting() as made, _as_script(path) as module:
            exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    except (KeyboardInterrupt, InternalError):
        raise
    except BaseException as error:  # sys.exit(0) and pytest.skip() must not end in a pass
        raise InputError(_explain(error, file, path)) from error
    # What the file merely imports from a neighbour is checked with that neighbour.
    found = [derivation for derivation, running in made if running == str(path)]
    if not found:
        raise _no_derivation(file)
    return _distinct(found)


def _files(source: str | Path) -> list[Path]:
    path = Path(source)
    if source == "":  # Path reads an unset shell variable as the current folder
        raise InputError("a path is empty")
    if not path.exists():
        if str(source) not in bundled_names():
            raise InputError(f"{source}: there is no such file, folder or bundled derivation")
        return [BUNDLED / f"{source}.py"]
    if not path.is_dir():
        return [path]
    if not (files := derivation_files(path)):
        raise InputError(f"{path}: there is no derivation file in this folder")
    for file in files:
        # `lossproof verify .` must not start a project's training script.
        if not home(file.absolute()) and not may_make_derivation(file):
            raise _no_derivation(file)
    return files


def _no_derivation(file: Path) -> InputError:
    return InputError(
        f"{file}: there is no Derivation in this file; if it is a helper, start its name with _"
    )


def _distinct(derivations: Iterable[Derivation]) -> list[Derivation]:
    found: dict[str, Derivation] = {}
    for derivation in derivations:
        first = found.setdefault(derivation.name, derivation)
        if first is not derivation:
            where = f"{first.location.nearby} and {derivation.location.nearby}"
            raise InputError(f"two derivations are named {derivation.name!r}: {where}")
    return list(found.values())


def _explain(error: BaseException, file: Path, path: Path) -> str:
    """The cause, at the last line of the user's own that was running."""
    places = [(f.filename, f.lineno) for f in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno))
        cause = f"syntax error: {error.msg}"
    elif isinstance(error, RecursionError):
        cause = f"something is nested too deeply; the limit for an expression is {MAX_DEPTH}"
    elif isinstance(error, InputError | TooLarge):
        cause = str(error)
    else:
        cause = f"{type(error).__name__}: {error}".removesuffix(": ")
    near = path.parent, home(path)
    own = [(name, line) for name, line in places if Path(name).parent in near]
    name, line = own[-1] if own else (str(path), None)
    where = Location(str(file) if name == str(path) else name, line or 1)
    return f"{where.nearby}: {cause}"


@contextlib.contextmanager
def _as_script(path: Path) -> Iterator[ModuleType]:
    """A module that can import its neighbours, and leaves nothing behind for the next file."""
    folder, top = path.parent, home(path)
    before, finder, bytecode = set(sys.modules), _Catalogue(), sys.dont_write_bytecode
    package = _package_for(folder, top or folder)
    module = ModuleType(f"{package}.{path.stem}:main")
    module.__file__, module.__package__ = str(path), package
    sys.modules[module.__name__] = module  # dataclasses look their module up
    added = [str(folder), *([str(top.parent)] if top else [])]
    sys.path += added  # last, so that a neighbour cannot stand in for a library
    sys.meta_path.append(finder)
    sys.dont_write_bytecode = True  # it hides an edit of equal length made within the second
    try:
        with contextlib.redirect_stdout(sys.stderr), contextlib.chdir("."):
            yield module
    finally:
        sys.dont_write_bytecode = bytecode
        sys.meta_path.remove(finder)
        for entry in filter(sys.path.__contains__, added):
            del sys.path[-1 - sys.path[::-1].index(entry)]
        new = set(sys.modules) - before
        local = {name for name in new if name == FOLDER or _is_neighbour(name, folder)}
        for name in new:
            if name.startswith(_PRIVATE) or name.partition(".")[0] in local:
                del sys.modules[name]


def _is_neighbour(name: str, folder: Path) -> bool:
    spec = getattr(sys.modules[name], "__spec__", None)
    places = spec.submodule_search_locations or [spec.origin] if spec and "." not in name else []
    return any(place and Path(place).parent == folder for place in places)


def _package_for(folder: Path, top: Path) -> str:
    """A private package, so that relative imports work with or without `__init__.py`."""
    if folder == top:
        name = f"{_PRIVATE}{crc32(bytes(folder)):08x}"
    else:
        name = f"{_package_for(folder.parent, top)}.{folder.name.replace('.', '_')}"
    if name not in sys.modules:
        spec = ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations = [str(folder)]
        sys.modules[name] = module_from_spec(spec)
    return name


class _Catalogue(Loader):
    """`from .ridge import ...` finds the bundled file where there is no such neighbour.

    That file runs in its own package, so the user's neighbours cannot stand in for its own.
    """

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        ours = name.startswith(_PRIVATE) and (BUNDLED / f"{name.rpartition('.')[2]}.py").is_file()
        return ModuleSpec(name, self) if ours else None

    def exec_module(self, module: ModuleType) -> None:
        stem = module.__name__.rpartition(".")[2]
        sys.modules[module.__name__] = import_module(f".{stem}", _package_for(BUNDLED, BUNDLED))
