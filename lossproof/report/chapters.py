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

from lossproof.loading import BUNDLED
from lossproof.report import lines
from lossproof.report.anchors import Place, file_stem
from lossproof.report.folder import EXTRAS
from lossproof.report.graph import Graph, graph
from lossproof.report.origin import Commit, commit_of
from lossproof.report.proofs import Outline, outline
from lossproof.verdict import Location, Status
from lossproof.verification import Result, Step


@dataclass(frozen=True)
class Chapter:
    result: Result
    results: Mapping[str, Result]  # all that are in the report
    anchors: Mapping[Place, str]
    in_checkout: bool  # of lossproof, whose derivations/ are the bundled ones

    name = property(lambda self: self.result.derivation.name)
    title = property(lambda self: self.result.derivation.title or self.name)
    anchor = property(lambda self: self.anchors[self.name,])
    file = property(lambda self: Path(self.result.derivation.location.file))
    latex_file = property(lambda self: f"{EXTRAS}/{file_stem(self.name)}.tex")
    proofs_file = property(lambda self: f"{EXTRAS}/{file_stem(self.name)}.txt")

    @property
    def is_bundled(self) -> bool:
        return self.file.parent == BUNDLED or self.in_checkout

    @cached_property
    def commit(self) -> Commit | None:
        return commit_of(self.file)

    @property
    def command(self) -> str:
        path = _relative(self.file)
        # A bundled name works from anywhere. A path must not pass for an option.
        target = self.file.stem if self.is_bundled else "./" * path.startswith("-") + path
        return shlex.join(["lossproof", "verify", target])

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
        is_same = (first.line.parts, first.status, first.uses, first.formula) == (
            step.line.parts,
            step.status,
            step.uses,
            step.formula,
        )
        return step.line.borrowed if is_same and not first.line.borrowed else None

    def outline(self, step: Step) -> Outline | None:
        verdict = step.verdict
        if verdict is None or verdict.theorem is None or verdict.statement is None:
            return None
        return outline(verdict.theorem, verdict.statement)

    def where(self, location: Location) -> str:
        file = Path(location.file)
        shown = f"derivations/{file.name}" if file.parent == BUNDLED else _relative(file)
        return f"{shown}:{location.line}"


def _relative(file: Path) -> str:
    """A published page should not give away its author's home folder."""
    same_drive = file.drive == Path.cwd().drive
    return Path(os.path.relpath(file) if same_drive else file).as_posix()
