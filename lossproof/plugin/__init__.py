"""The pytest plugin: which files hold derivations.

Every pytest run in the environment loads this, so it imports nothing slow. PYTEST_DONT_REWRITE
"""

from __future__ import annotations

from collections.abc import Generator, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from lossproof.readers import discovery

if TYPE_CHECKING:
    from pluggy import Result

_CHECKED = pytest.StashKey[dict[Path, frozenset[Path]]]()


class DerivationFile(pytest.File):
    def collect(self) -> Iterator[pytest.Collector]:
        from lossproof.plugin.items import derivations_in

        return derivations_in(self)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini(
        "derivation_folders",
        "names of the folders that hold lossproof derivations",
        type="args",
        default=[discovery.FOLDER],
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "lossproof: a step of a derivation")


@pytest.hookimpl(tryfirst=True)
def pytest_collection(session: pytest.Session) -> None:
    """`testpaths = ["tests"]` must not leave a project's derivations unchecked in silence."""
    config = session.config
    if config.args_source is not config.ArgsSource.TESTPATHS:
        return
    for name in config.getini("derivation_folders"):
        folder = config.rootpath / name
        listed = any(folder.is_relative_to(config.rootpath / path) for path in config.args)
        if listed or not folder.is_dir():
            continue
        ignored = config.hook.pytest_ignore_collect(collection_path=folder, config=config)
        if not ignored and _checked_in(folder, config):
            config.args.append(str(folder))


# The older style of wrapper, since the newer would stop any run on a pluggy before 1.1.
@pytest.hookimpl(hookwrapper=True)
def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> Generator[None, Result, None]:
    outcome = yield
    if outcome.excinfo or file_path.suffix != ".py":
        return
    others = outcome.get_result()
    if not _is_ours(file_path, parent.session, others):
        return
    if not discovery.defines_tests(file_path) and b">>>" not in file_path.read_bytes():
        # pytest would run the file a second time, without its neighbours, and find no test.
        others = [node for node in others if not isinstance(node, pytest.Module)]
    outcome.force_result([*others, DerivationFile.from_parent(parent, path=file_path)])


def _is_ours(file: Path, session: pytest.Session, others: list[pytest.Collector]) -> bool:
    config, named = session.config, session.isinitpath(file)
    names = config.getini("derivation_folders")
    if not named and not any(name in file.parts for name in names):
        return False  # nearly every file ends here, unread
    inside = [folder for folder in file.parents if folder.is_relative_to(config.rootpath)]
    if not named and not any(folder.name in names for folder in inside):
        return False
    is_module = any(type(node) is pytest.Module for node in others)
    folder = discovery.home(file, names)
    # Under tests/, a folder of that name may just mirror the real one, with helpers of its own.
    if folder and folder in inside and not any(f.name in ("test", "tests") for f in inside):
        if file in _checked_in(folder, config):
            return named or not is_module or discovery.plainly_makes_derivation(file)
        if not named:
            return False
    if file.name == "conftest.py" or (file.name.startswith("_") and not named):
        return False
    has_tests = is_module and discovery.defines_tests(file)
    return not has_tests and discovery.plainly_makes_derivation(file)


def _checked_in(folder: Path, config: pytest.Config) -> frozenset[Path]:
    """What `lossproof verify` would check here; nothing, if the folder only shares our name."""
    known = config.stash.setdefault(_CHECKED, {})
    if folder not in known:
        ours = False
        with suppress(OSError):  # what cannot be read is for pytest itself to report
            files = filter(Path.is_file, discovery.sources(folder))
            ours = any(map(discovery.imports_lossproof, files))
        known[folder] = frozenset(discovery.derivation_files(folder) if ours else ())
    return known[folder]
