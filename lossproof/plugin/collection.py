"""Gives pytest the files that the command would check, whichever of them it walks past."""

from __future__ import annotations

import os
from collections.abc import Generator, Iterator
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from lossproof.errors import InputError
from lossproof.notation.terminal import plain
from lossproof.readers import discovery
from lossproof.readers.source import PythonSource

if TYPE_CHECKING:
    from pluggy import Result

    from lossproof.readers.loading import Loaded

_TEST_FOLDERS = {"test", "tests"}


class DerivationFile(pytest.File):
    def __init__(self, *, found: dict[str, Loaded], **node: Any) -> None:
        super().__init__(**node)
        self._found = found

    def collect(self) -> list[pytest.Collector]:
        from lossproof.plugin.items import derivations_in

        try:
            return list(derivations_in(self, self._found))
        except InputError as error:
            raise self.CollectError(plain(str(error))) from error


class RefusedFolder(pytest.File):
    def __init__(self, *, error: InputError, **node: Any) -> None:
        super().__init__(**node)
        self._error = error

    def collect(self) -> list[pytest.Collector]:
        raise self.CollectError(plain(str(self._error)))


class Collection:
    """Its wrappers are of the older style: the newer would stop any run on a pluggy before 1.1."""

    def __init__(self, names: list[str]) -> None:
        self.names = set(names)
        self.folders: dict[Path, list[Path]] = {}  # those asked for, with their files
        self.refused: dict[Path, InputError] = {}
        self.wanted: set[Path] = set()
        self.collected: set[Path] = set()
        self.found: dict[str, Loaded] = {}

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        self.session, self.config = session, session.config

    @pytest.hookimpl(hookwrapper=True)
    def pytest_ignore_collect(self, collection_path: Path) -> Generator[None, Result, None]:
        outcome = yield
        if collection_path.name in self.names and not outcome.excinfo and not outcome.get_result():
            self.meet(collection_path)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collect_file(
        self, file_path: Path, parent: pytest.Collector
    ) -> Generator[None, Result, None]:
        outcome = yield
        if outcome.excinfo or file_path.suffix.lower() not in discovery.READERS:
            return
        self.meet(file_path.parent)
        if self.session.isinitpath(file_path):
            if not self.is_named_derivation(file_path):
                return
        elif discovery.reader_of(file_path) is discovery.DOCUMENT:
            if not self.is_marked_document(file_path):
                return
        elif file_path not in self.wanted or file_path.name == "__init__.py":
            return  # pytest 7 makes a package's node from that file, so it is added afterwards
        others = outcome.get_result()
        if discovery.reader_of(file_path) is discovery.PYTHON and not _has_tests(file_path):
            # pytest would run the file a second time, without its neighbours, and find no test.
            others = [node for node in others if not isinstance(node, pytest.Module)]
        outcome.force_result([*others, self.node(file_path, parent)])

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        """`norecursedirs` and `testpaths` must not leave a derivation unchecked in silence."""
        config = self.config
        for argument in config.args:
            self.meet(Path(os.path.abspath(config.invocation_params.dir / argument)))
        if config.args_source is config.ArgsSource.TESTPATHS:
            for folder in (config.rootpath / name for name in sorted(self.names)):
                if folder.is_dir() and not self.is_ignored(folder):
                    self.enter(folder, is_own=not discovery.is_project(folder))
        for folder, files in list(self.folders.items()):
            for file in files:
                below = (path for path in (file, *file.parents) if folder in path.parents)
                if file not in self.collected and not any(map(self.is_ignored, below)):
                    items += self.session.genitems(self.node(file, self.session))
        for folder, error in self.refused.items():
            items += self.session.genitems(
                RefusedFolder.from_parent(self.session, path=folder, error=error)
            )

    def node(self, file: Path, parent: pytest.Collector) -> DerivationFile:
        self.collected.add(file)
        return DerivationFile.from_parent(parent, path=file, found=self.found)

    def meet(self, path: Path) -> None:
        """Enter the folder of derivations that this path is in, as far as it was asked for."""
        if self.names.isdisjoint(path.parts) or not path.is_dir():
            return  # nearly every path ends here
        is_asked, home = False, None
        for folder in (*reversed(path.parents), path):
            is_asked |= self.session.isinitpath(folder)
            is_inside = is_asked or folder.is_relative_to(self.config.rootpath)
            if folder.name in self.names and is_inside and not (home and self.is_own(home)):
                home = folder
            if is_asked and home:
                self.enter(folder, is_own=self.is_own(home))
                if self.is_own(home):
                    return
                home = None

    def is_own(self, home: Path) -> bool:
        """Not a whole project, nor a folder under tests/ that mirrors the real one."""
        above = (f.name for f in home.parents if self.config.rootpath in f.parents)
        return not discovery.is_project(home) and _TEST_FOLDERS.isdisjoint(above)

    def enter(self, folder: Path, *, is_own: bool) -> None:
        if folder in self.folders:
            return
        files: list[Path] = []
        if not is_own:
            with suppress(OSError):  # what cannot be read is for pytest itself to report
                files = [
                    *filter(discovery.plainly_holds_derivation, discovery.derivation_files(folder))
                ]
        elif any(map(discovery.is_ours, self.around(folder))):
            try:
                files = discovery.files_to_check(folder)
            except InputError as error:
                self.refused[folder] = error
        self.folders[folder] = files
        self.wanted.update(files)

    def around(self, folder: Path) -> Iterator[Path]:
        """A folder, and the folder of derivations that it is a part of."""
        yield folder
        if home := discovery.home(folder, self.names):
            yield home

    def is_marked_document(self, file: Path) -> bool:
        """It says itself that it is to be checked, in whichever folder it is."""
        root = self.config.rootpath
        try:
            return discovery.is_taken_from(root if root in file.parents else file.parent, file)
        except OSError:
            return False

    def is_named_derivation(self, file: Path) -> bool:
        """Of a file on the command line. Other kinds of document may be named for a doctest."""
        if file.suffix.lower() == ".tex":
            return True
        home = discovery.home(file, self.names)
        if discovery.reader_of(file) is not discovery.PYTHON or not home or not self.is_own(home):
            return file.name != "conftest.py" and discovery.plainly_holds_derivation(file)
        if discovery.is_helper(file, home) or discovery.has_other_purpose(file):
            return PythonSource(file).writes_lines and discovery.is_ours(home)
        return discovery.is_ours(home)

    def is_ignored(self, path: Path) -> bool:
        """On purpose, by `--ignore` or `collect_ignore`, and not just for a name such as dist."""
        config = self.config
        if any(fnmatch(path.name, pattern) for pattern in config.getini("norecursedirs")):
            here = config.invocation_params.dir
            return any(path == here / ignored for ignored in config.getoption("ignore") or ())
        hooks = self.session.gethookproxy(path.parent)
        return bool(hooks.pytest_ignore_collect(collection_path=path, config=config))


def _has_tests(file: Path) -> bool:
    return PythonSource(file).defines_tests or b">>>" in file.read_bytes()
