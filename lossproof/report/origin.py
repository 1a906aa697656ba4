"""Where a run came from: the version, the commit, and whether the work is the bundled one."""

from __future__ import annotations

import json
import shutil
import subprocess
import tomllib
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple

from lossproof.catalogue import BUNDLED

# The derivations that are ours to take credit for. A file's place cannot tell: in a clone, a
# user's own stands beside them.
# fmt: off
PUBLISHED = {
    "absolute_error", "binary_cross_entropy", "cross_entropy", "diffusion", "elbo", "flat_prior",
    "gamma_deviance", "generalised_least_squares", "huber", "lasso", "learned_variance",
    "least_squares", "least_squares_vector", "log_squared_error", "negative_binomial",
    "normal_equations", "poisson", "preference", "quantile", "remarks", "ridge", "student_t",
    "tweedie", "unknown_sigma", "weighted_least_squares",
}
# fmt: on


class Commit(NamedTuple):
    id: str
    modified: bool = False

    def __str__(self) -> str:
        return f"commit {self.id[:12]}" + (" with uncommitted changes" if self.modified else "")


def is_checkout(folder: Path) -> bool:
    """Whether this is lossproof's own source, and not a project that uses it."""
    try:
        project = tomllib.loads((folder / "pyproject.toml").read_text("utf-8")).get("project", {})
    except (OSError, ValueError):
        return False
    return project.get("name") == "lossproof" and (folder / "derivations").is_dir()


def checkout() -> Path | None:
    """The clone that we stand in, or else the one that we were installed from in place."""
    return next(filter(is_checkout, (Path.cwd(), BUNDLED.parent)), None)


def is_published(file: Path) -> bool:
    folder = file.resolve().parent
    in_clone = folder.name == "derivations" and is_checkout(folder.parent)
    return file.stem in PUBLISHED and (folder == BUNDLED or in_clone)


def default_is_bundled() -> bool:
    return not Path("derivations").is_dir() or is_checkout(Path.cwd())


def own_commit() -> Commit | None:
    """Of the checker that is running. A wheel knows it only if pip built it from a git URL."""
    if is_checkout(BUNDLED.parent):
        return commit_of(BUNDLED.parent / "pyproject.toml")
    origin = json.loads(distribution("lossproof").read_text("direct_url.json") or "{}")
    return Commit(origin["vcs_info"]["commit_id"]) if "vcs_info" in origin else None


def commit_of(file: Path) -> Commit | None:
    """None unless git tracks the file. It is modified if anything in its folder is."""

    def git(*words: str) -> str:
        command = ["git", "--no-optional-locks", "--literal-pathspecs", *words]
        done = subprocess.run(command, cwd=file.parent, capture_output=True)
        return "" if done.returncode else done.stdout.decode(errors="replace").strip()

    if not (shutil.which("git") and file.is_file() and git("ls-files", "--", file.name)):
        return None
    if not (head := git("rev-parse", "--verify", "HEAD")):
        return None
    return Commit(head, bool(git("status", "--porcelain", "--untracked-files=no", "--", ".")))
