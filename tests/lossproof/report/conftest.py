"""Two sites, each made once by the command: a user's, and a small stand-in for a clone's."""

import io
import shutil
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from unittest.mock import patch

import pytest

from lossproof.catalogue import BUNDLED
from lossproof.cli import main
from numerics.sine import run_experiment
from tests.lossproof.report.sources import CLONE, USERS


@dataclass
class Run:
    folder: Path
    status: int
    output: str

    @property
    def page(self):
        return self.folder / "site" / "index.html"

    @property
    def extras(self):
        return self.folder / "site" / "index_files"


def run_report(folder, files, *arguments):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    output = io.StringIO()
    with chdir(folder), redirect_stdout(output), redirect_stderr(output):
        status = main(["report", *arguments, "--out", "site"])
    return Run(folder, status, output.getvalue())


@pytest.fixture
def report(tmp_path):
    return lambda files, *arguments: run_report(tmp_path, files, *arguments)


@pytest.fixture(scope="session")
def users(tmp_path_factory):
    return run_report(tmp_path_factory.mktemp("project"), USERS)


@pytest.fixture(scope="session")
def bundled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone")
    (folder / "derivations").mkdir()
    for name in ("_shared.py", "least_squares.py", "poisson.py"):
        shutil.copy(BUNDLED / name, folder / "derivations")
    small = partial(run_experiment, training_points=512, epochs=4)
    with patch("lossproof.report.gallery.run_experiment", small):
        return run_report(folder, CLONE)
