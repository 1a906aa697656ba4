"""lossproof as a user gets it: built from a git URL, and run far from the checkout."""

import json
import shutil
import sysconfig
import venv
from pathlib import Path

import pytest

from lossproof.catalogue import bundled_names
from tests.lossproof.projects import CHECKOUT, FALSE, derivation, run, write

OFFLINE = "--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir"


def succeeded(done):
    assert done.status == 0, done.out + done.err
    return done.out


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The working tree as it stands, whether or not it is committed."""
    pytest.importorskip("hatchling")
    copy = tmp_path_factory.mktemp("source")
    for name in "lossproof", "numerics", "derivations":
        shutil.copytree(CHECKOUT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in "pyproject.toml", "README.md", "LICENSE", ".gitignore":
        shutil.copy(CHECKOUT / name, copy)
    return copy


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """A fresh environment that borrows every installed package but lossproof."""
    root, borrowed = tmp_path_factory.mktemp("environment"), tmp_path_factory.mktemp("borrowed")
    venv.create(root, symlinks=True)
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if "lossproof" not in entry.name and entry.name != "numerics":
            (borrowed / entry.name).symlink_to(entry)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": root}))
    (packages / "borrowed.pth").write_text(str(borrowed))
    return Path(sysconfig.get_path("scripts", "venv", {"base": root}))


def git_url(source):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    settings = "user.name=test", "user.email=test@example.invalid", "commit.gpgsign=false"
    git = "git", "-C", source, *(word for setting in settings for word in ("-c", setting))
    for words in ("init",), ("add", "."), ("commit", "--no-verify", "-m", "Copy"):
        succeeded(run(*git, *words))
    return f"git+{source.as_uri()}"


def test_installed(source, environment, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    there = environment / "python"
    install = "-m", "pip", "install", *OFFLINE, "--force-reinstall", "--no-compile"
    succeeded(run(there, *install, git_url(source)))

    # A user's own folder is there, and `python -c` puts it first on the path.
    write({"derivations/__init__.py": "", "derivations/least_squares.py": derivation(FALSE)})
    script = """
import numerics, lossproof.catalogue as l
from lossproof.catalogue.ridge import d
print(l.BUNDLED, *l.bundled_names(), sep="|")
"""
    bundled, *names = succeeded(run(there, "-c", script)).strip().split("|")
    assert Path(bundled).is_relative_to(environment.parent) and names == bundled_names()

    done = run(environment / "lossproof", "verify", "ridge", "derivations", "--json")
    standing = {one["name"]: one["ok"] for one in json.loads(done.out)["derivations"]}
    assert (done.status, standing) == (1, {"ridge": True, "mine": False})

    done = run(there, "-m", "pytest", "-q", "-W", "error")
    assert done.status == 1 and "FAILED derivations/least_squares.py::mine::2" in done.out
