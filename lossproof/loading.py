"""Find derivation files and run them. They are Python, so loading one executes it."""

from __future__ import annotations

import contextlib
import sys
import traceback
from collections.abc import Iterable, Iterator
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType
from zlib import crc32

from lossproof.derivation import Derivation, collecting
from lossproof.errors import InputError
from lossproof.kernel import TooLarge

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries the catalogue inside the package; a checkout has it alongside.
BUNDLED = next(p for p in (_PACKAGE / "bundled", _PACKAGE.parent / "derivations") if p.is_dir())


def bundled_names() -> list[str]:
    return [path.stem for path in python_files(BUNDLED)]


def load(source: str | Path) -> Derivation:
    """One derivation, by its bundled name or the path of its file."""
    named = isinstance(source, str) and source in bundled_names()
    found = load_all([BUNDLED / f"{source}.py" if named else source])
    if len(found) > 1:
        raise InputError(f"{source} holds several derivations: {', '.join(d.name for d in found)}")
    return found[0]


def load_all(paths: Iterable[str | Path] = ()) -> list[Derivation]:
    """Every derivation in these files, folders or bundled names; by default, `./derivations`."""
    default = Path("derivations") if Path("derivations").is_dir() else BUNDLED
    files: dict[Path, list[Derivation]] = {}
    for path in [_resolve(Path(path)) for path in paths] or [default]:
        listed = python_files(path) if path.is_dir() else [path]
        if not listed:
            raise InputError(f"{path}: there is no derivation file in this folder")
        for file in listed:
            if file.resolve() not in files:
                files[file.resolve()] = load_file(file)
    found: dict[str, Derivation] = {}
    for derivation in (d for derivations in files.values() for d in derivations):
        first = found.setdefault(derivation.name, derivation)
        if first is not derivation:
            where = f"{first.location} and {derivation.location}"
            raise InputError(f"two derivations are named {derivation.name!r}: {where}")
    return list(found.values())


def python_files(folder: Path) -> list[Path]:
    """The least-squares derivation comes first, since the others borrow from it."""
    files = (path for path in folder.rglob("*.py") if is_derivation_file(path.relative_to(folder)))
    return sorted(files, key=lambda path: (path.stem != "least_squares", path))


def is_derivation_file(relative: Path) -> bool:
    """Helpers start with an underscore. Tests and hidden folders are not ours to run."""
    skipped = any(part.startswith(("_", ".")) for part in relative.parts)
    tests = relative.name == "conftest.py" or relative.name.startswith("test_")
    return relative.suffix == ".py" and not skipped and not tests


def load_file(file: Path) -> list[Derivation]:
    path = file.resolve()
    module = ModuleType(f"{_package_for(path.parent)}.{path.stem}")
    module.__file__, module.__package__ = str(path), _package_for(path.parent)
    try:
        with collecting() as made, _as_script_in(path.parent):
            exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    except OSError as error:
        raise InputError(f"{file}: {error}") from error
    except SyntaxError as error:
        where = f"{error.filename or file}:{error.lineno or 1}"
        raise InputError(f"{where}: syntax error: {error.msg}") from error
    except (Exception, SystemExit) as error:
        lines = [
            f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)
        ]
        kind = "" if isinstance(error, InputError | TooLarge) else f"{type(error).__name__}: "
        raise InputError(f"{file}:{lines[-1] if lines else 1}: {kind}{error}") from error
    # What the file merely imports from a neighbour is checked with that neighbour.
    found = [derivation for derivation, running in made if running == str(path)]
    if not found:
        raise InputError(
            f"{file}: there is no Derivation in this file; if it is a helper, start its name with _"
        )
    return found


def _resolve(path: Path) -> Path:
    if path.exists():
        return path
    if str(path) in bundled_names():
        return BUNDLED / f"{path}.py"
    raise InputError(f"{path}: there is no such file, folder or bundled derivation")


def _package_for(folder: Path) -> str:
    """A private package, so that `from .least_squares import ...` finds a neighbour or ours."""
    name = f"_lossproof_{crc32(bytes(folder)):08x}"
    if name not in sys.modules:
        spec = ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations = [str(folder), str(BUNDLED)]
        sys.modules[name] = module_from_spec(spec)
    return name


@contextlib.contextmanager
def _as_script_in(folder: Path) -> Iterator[None]:
    """Let a file import its neighbours, and keep what it prints out of our own output."""
    before = set(sys.modules)
    sys.path.append(str(folder))  # last, so that a neighbour cannot stand in for a library
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        sys.path.remove(str(folder))
        for name in set(sys.modules) - before:
            if (
                "." not in name
                and Path(getattr(sys.modules[name], "__file__", None) or "/").parent == folder
            ):
                del sys.modules[name]  # another folder may have a neighbour of the same name
