"""A checked derivation, arranged for the page."""

from __future__ import annotations

import os
import shlex
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path

from lossproof.catalogue import BUNDLED
from lossproof.checking.verdict import Location, Status
from lossproof.checking.verification import Result, Step
from lossproof.notation.text import show
from lossproof.readers.discovery import plainly_holds_derivation
from lossproof.report import lines
from lossproof.report.anchors import Place, file_stem
from lossproof.report.folder import EXTRAS
from lossproof.report.graph import Diagram, graph
from lossproof.report.origin import Commit, commit_of, is_published
from lossproof.report.proofs import Outline, outline


@dataclass(frozen=True)
class Chapter:
    result: Result
    results: Mapping[str, Result]  # all that are in the report
    anchors: Mapping[Place, str]
    file: Path  # that it was read from

    name = property(lambda self: self.result.derivation.name)
    title = property(lambda self: self.result.derivation.title or self.name)
    anchor = property(lambda self: self.anchors[self.name,])
    latex_file = property(lambda self: f"{EXTRAS}/{file_stem(self.name)}.tex")
    proofs_file = property(lambda self: f"{EXTRAS}/{file_stem(self.name)}.txt")

    @cached_property
    def is_bundled(self) -> bool:
        return is_published(self.file)

    @cached_property
    def commit(self) -> Commit | None:
        return commit_of(self.file)

    @property
    def command(self) -> str:
        """For the folder in which the report was made. A path there would win over a name."""
        if self.file.parent != BUNDLED:
            return shlex.join(["lossproof", "verify", _shown(self.file)])
        if not os.path.exists(self.file.stem):
            return shlex.join(["lossproof", "verify", self.file.stem])
        return shlex.join(["lossproof", "verify", f"lossproof.catalogue.{self.file.stem}"])

    @cached_property
    def _is_collected(self) -> bool:
        return not _is_installed(self.file) and plainly_holds_derivation(self.file)

    def pytest_id(self, step: Step) -> str | None:
        """None for an assumption, which is no test, and for a name that pytest has to respell."""
        names, path = self.name + step.label, _shown(self.file)
        is_plain = names.isprintable() and not {*names} & {*":["} and "[" not in path
        if step.line.claim and is_plain and self._is_collected and not path.startswith(".."):
            return f"{path}::{self.name}::{step.label}"
        return None

    @property
    def tally(self) -> str:
        counts = Counter(step.status for step in self.result.steps)
        return ", ".join(
            f"{counts[status]} {status}"
            + ("s" if status is Status.DEFINITION and counts[status] > 1 else "")
            for status in Status
            if counts[status]
        )

    @cached_property
    def steps(self) -> dict[str, Step]:
        return {step.label: step for step in self.result.steps}

    @cached_property
    def formulas(self) -> dict[str, list[lines.Equation]]:
        folded = {step.label for source, steps in self.passages if source for step in steps}
        return lines.formulas(self.result, folded)

    @cached_property
    def align(self) -> str:
        return lines.align(self.result, self.formulas)

    @cached_property
    def graph(self) -> Diagram | None:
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
        return str(location._replace(file=_shown(Path(location.file))))


def _as_read(step: Step) -> tuple:
    return step.formula, [*map(show, step.line.parts)], step.status, step.uses


def _is_installed(file: Path) -> bool:
    """Bundled, and not in the working folder's own derivations/."""
    return file.parent == BUNDLED and Path("derivations").resolve() != BUNDLED


def _shown(file: Path) -> str:
    """Relative, so that a published page gives away no home folder, and never like an option."""
    if _is_installed(file):
        return f"lossproof/catalogue/{file.name}"
    same_drive = file.absolute().drive == Path.cwd().drive
    path = Path(os.path.relpath(file) if same_drive else file).as_posix()
    return f"./{path}" if path.startswith(("-", "@")) else path
