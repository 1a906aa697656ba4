"""A checked derivation, arranged for the page."""

from __future__ import annotations

import linecache
import os
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path

from lossproof.catalogue import BUNDLED
from lossproof.checking.verdict import Location, Status
from lossproof.checking.verification import Result, Step
from lossproof.notation.text import show
from lossproof.report import lines
from lossproof.report.anchors import Place, file_stem
from lossproof.report.folder import EXTRAS
from lossproof.report.graph import Graph, graph
from lossproof.report.origin import Commit, commit_of
from lossproof.report.proofs import Outline, outline


@dataclass(frozen=True)
class Chapter:
    result: Result
    results: Mapping[str, Result]  # all that are in the report
    anchors: Mapping[Place, str]
    paths: Sequence[str]  # that the report was asked for
    is_bundled_work: bool

    name = property(lambda self: self.result.derivation.name)
    title = property(lambda self: self.result.derivation.title or self.name)
    anchor = property(lambda self: self.anchors[self.name,])
    file = property(lambda self: Path(self.result.derivation.location.file))
    latex_file = property(lambda self: f"{EXTRAS}/{file_stem(self.name)}.tex")
    proofs_file = property(lambda self: f"{EXTRAS}/{file_stem(self.name)}.txt")

    @property
    def is_bundled(self) -> bool:
        return self.file.parent == BUNDLED or self.is_bundled_work

    @cached_property
    def commit(self) -> Commit | None:
        return commit_of(self.file)

    @cached_property
    def has_own_file(self) -> bool:
        """A derivation that a function made may belong to another file than the function's."""
        return not linecache.getline(*self.result.derivation.location)[:1].isspace()

    @property
    def command(self) -> str:
        if self.is_bundled:
            return shlex.join(["lossproof", "verify", self.file.stem])
        paths = [self.file] if self.has_own_file else map(Path, self.paths)
        return shlex.join(["lossproof", "verify", *map(_shown, paths)])

    def pytest_id(self, step: Step) -> str | None:
        """None for an assumption, which is no test, and for a name that pytest has to respell."""
        names = self.name + step.label
        if step.line.claim and self.has_own_file and names.isprintable() and not {*names} & {*":["}:
            return f"{_shown(self.file)}::{self.name}::{step.label}"
        return None

    @property
    def tally(self) -> str:
        counts = Counter(step.status for step in self.result.steps)
        return ", ".join(
            f"{counts[status]} {status}"
            + "s" * (status is Status.DEFINITION and counts[status] > 1)
            for status in Status
            if counts[status]
        )

    @cached_property
    def steps(self) -> dict[str, Step]:
        return {step.label: step for step in self.result.steps}

    @cached_property
    def formulas(self) -> dict[str, list[lines.Formula]]:
        folded = {step.label for source, steps in self.passages if source for step in steps}
        return lines.formulas(self.result, folded)

    @cached_property
    def align(self) -> str:
        return lines.align(self.result, self.formulas)

    @cached_property
    def graph(self) -> Graph | None:
        return graph(self.result.steps)

    @cached_property
    def passages(self) -> list[tuple[str | None, list[Step]]]:
        """Runs of steps, each with the derivation that already shows them, if one does."""
        return [(source, list(run)) for source, run in groupby(self.result.steps, self._shown_in)]

    def _shown_in(self, step: Step) -> str | None:
        source = self.results.get(step.line.borrowed or "")
        if source is None or not step.status.holds or step.label not in source.derivation.lines:
            return None
        first = source[step.label]
        is_same = not first.line.borrowed and _as_read(first) == _as_read(step)
        return step.line.borrowed if is_same else None

    def outline(self, step: Step) -> Outline | None:
        verdict = step.verdict
        if verdict is None or verdict.theorem is None or verdict.statement is None:
            return None
        return outline(verdict.theorem, verdict.statement)

    def where(self, location: Location) -> str:
        return f"{_shown(Path(location.file))}:{location.line}"


def _as_read(step: Step) -> tuple:
    return step.formula, [*map(show, step.line.parts)], step.status, step.uses


def _shown(file: Path) -> str:
    """Relative, so that a published page gives away no home folder, and never like an option."""
    if file.parent == BUNDLED:
        return f"derivations/{file.name}"
    same_drive = file.absolute().drive == Path.cwd().drive
    path = Path(os.path.relpath(file) if same_drive else file).as_posix()
    return f"./{path}" if path.startswith(("-", "@")) else path
