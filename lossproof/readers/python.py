"""Run derivation files. They are Python, so loading one executes it."""

from __future__ import annotations

import contextlib
import os
import re
import sys
import traceback
from collections.abc import Iterator
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any
from zlib import crc32

from lossproof import catalogue
from lossproof.catalogue import BUNDLED
from lossproof.checking.derivation import Derivation, collecting
from lossproof.checking.statements import MAX_DEPTH
from lossproof.checking.verdict import Location
from lossproof.errors import InputError, InternalError
from lossproof.kernel import TooLarge
from lossproof.readers.discovery import FOLDER, has_other_purpose, home, is_helper, no_derivation
from lossproof.readers.source import PythonSource

_PRIVATE = "_lossproof_"
_NUMERICS = "numerics"  # a package of ours, whose name a user's module may well have
_OURS = "__main__", "lossproof", _NUMERICS  # neighbours of a file at the top of a checkout


def read(file: Path) -> list[Derivation]:
    """The derivations that this file makes or adds to, and those that its helpers make."""
    path = Path(os.path.realpath(file))
    source = path.read_bytes()
    try:
        with collecting() as made, _as_script(path) as module:
            exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    except (KeyboardInterrupt, InternalError):
        raise
    except BaseException as error:  # sys.exit(0) and pytest.skip() must not end in a pass
        raise InputError(_explain(error, file, path)) from error
    # What the file merely imports from a neighbour is checked with that neighbour.
    own = [one for one, running in made if running in (str(path), "<string>")]
    helpers = [one for one, running in made if _is_helper_of(path, Path(running))]
    if has_other_purpose(file) and PythonSource(path).defines_tests:
        own = list(filter(_has_step, own))  # one with no step is for the tests to fill
    else:
        _require_every_block_ran(file, own)
    if not own and not has_other_purpose(file):
        raise no_derivation(file)
    return list(dict.fromkeys([*filter(_has_step, helpers), *own]))


def _has_step(derivation: Derivation) -> bool:
    return any(line.claim for line in derivation.lines.values())


def _is_helper_of(path: Path, other: Path) -> bool:
    top = home(path) or path.parent
    is_near = other.is_relative_to(top) and top != BUNDLED
    return is_near and is_helper(other, top)


def _require_every_block_ran(file: Path, derivations: list[Derivation]) -> None:
    places = [one.location for one in derivations]
    places += [line.location for one in derivations for line in one.lines.values()]
    real = os.path.realpath(file)
    written = {place.line for place in places if place.file == real}
    source = PythonSource(file)
    for number in source.discarded_verdicts():
        raise InputError(
            f"{file}:{number}: nothing looks at this verdict, so it cannot fail: make it a step"
        )
    for block, name in source.blocks_with_lines():
        if written.isdisjoint(block) and not (name and _is_named_nearby(name, Path(real))):
            raise InputError(
                f"{file}:{block.start}: the steps here are never run, so they cannot be checked. "
                'Run them at the top level of the file, and not under `if __name__ == "__main__"`'
            )


def _is_named_nearby(name: str, path: Path) -> bool:
    """A neighbour may import a function and run it."""
    top = home(path)
    others = top.rglob("*.py") if top else path.parent.glob("*.py")
    word = re.compile(rb"\b%b\b" % re.escape(name.encode()))
    return any(word.search(other.read_bytes()) for other in others if other != path)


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
    cause = re.sub(rf"{_PRIVATE}[0-9a-f]{{8}}", "", cause)  # as the user wrote it: ._helper
    near = path.parent, home(path)
    own = [(name, line) for name, line in places if Path(name).parent in near]
    name, line = own[-1] if own else (str(path), None)
    where = Location(str(file) if name == str(path) else name, line or 1)
    return f"{where.nearby}: {cause}"


@contextlib.contextmanager
def _as_script(path: Path) -> Iterator[ModuleType]:
    """A module that can import its neighbours, and leaves nothing behind for the next file."""
    folder, top = path.parent, home(path)
    added = [str(folder), *([str(top.parent)] if top else [])]
    finder, bytecode = _Finder(added), sys.dont_write_bytecode
    # What it may add lines to is imported afresh, whatever an earlier file or a test has imported.
    stems = {entry.stem for entry in folder.iterdir()} & sys.modules.keys()
    names = [catalogue.__name__, FOLDER, *(stem for stem in stems if _is_neighbour(stem, folder))]
    fresh = tuple(f"{name}." for name in names if name not in _OURS)
    if finder.numerics:
        fresh += (f"{_NUMERICS}.",)
    set_aside = _unload(fresh)
    before = set(sys.modules)
    package = _package_for(folder, top or folder)
    module = ModuleType(f"{package}.{path.stem}:main")
    module.__file__, module.__package__ = str(path), package
    sys.modules[module.__name__] = module  # dataclasses look their module up
    sys.path += added  # last, so that a neighbour cannot stand in for a library
    sys.meta_path.insert(0, finder)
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
        _unload(fresh)
        sys.modules.update(set_aside)


def _unload(prefixes: tuple[str, ...]) -> dict[str, ModuleType]:
    """Forget these modules. The catalogue finds those it has lost when it is asked for them."""
    names = [name for name in sys.modules if f"{name}.".startswith(prefixes)]
    for name in catalogue.__all__:
        vars(catalogue).pop(name, None)
    return {name: sys.modules.pop(name) for name in names if name != catalogue.__name__}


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


class _Finder(Loader):
    """The user's own `numerics`, and the bundled `.ridge` where there is no such neighbour.

    A bundled file runs in its own package, so the user's neighbours cannot stand in for its own.
    """

    def __init__(self, folders: list[str]) -> None:
        spec = PathFinder.find_spec(_NUMERICS, folders)
        places = spec.submodule_search_locations or [] if spec else []
        is_ours = any(Path(place).parent == Path(catalogue.__file__).parents[2] for place in places)
        self.numerics = None if is_ours else spec

    def find_spec(self, name: str, path: Any, target: object = None) -> ModuleSpec | None:
        if name == _NUMERICS:
            return self.numerics
        if not name.startswith(_PRIVATE) or PathFinder.find_spec(name, path):
            return None
        is_bundled = (BUNDLED / f"{name.rpartition('.')[2]}.py").is_file()
        return ModuleSpec(name, self) if is_bundled else None

    def exec_module(self, module: ModuleType) -> None:
        stem = module.__name__.rpartition(".")[2]
        sys.modules[module.__name__] = import_module(f".{stem}", catalogue.__name__)
