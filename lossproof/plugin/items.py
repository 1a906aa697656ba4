"""Derivations and their steps, as nodes of pytest's tree."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pytest

from lossproof.checking.derivation import Derivation
from lossproof.checking.line import Line
from lossproof.checking.verification import Step, check_lines
from lossproof.cli import table
from lossproof.errors import InternalError
from lossproof.notation.terminal import encodable, plain
from lossproof.readers.loading import Loaded, load_file


def derivations_in(file: pytest.File, found: dict[str, Loaded]) -> Iterator[DerivationSteps]:
    here = Path.cwd()
    path = file.path.relative_to(here) if file.path.is_relative_to(here) else file.path
    for derivation in load_file(path, found):
        name = _as_id(derivation.name).replace("[", quote("["))
        yield DerivationSteps.from_parent(file, name=name, derivation=derivation)


class DerivationSteps(pytest.Collector):
    """Checks each line once, and no further down than the selected steps need."""

    def __init__(self, *, derivation: Derivation, **node: Any) -> None:
        super().__init__(**node)
        self._lines = list(derivation.lines.values())
        self._labels = list(derivation.lines)
        self._pending = check_lines(derivation)
        self._checked: dict[str, Step] = {}
        self._stopped = False

    def collect(self) -> Iterator[StepItem]:
        for line in self._lines:
            if _is_test(line):
                yield StepItem.from_parent(self, name=_as_id(line.label), line=line, steps=self)

    def failures(self, label: str) -> list[Step]:
        """A step answers for the assumptions just above it, and the last for those below too."""
        place = self._labels.index(label)
        steps = [n for n, line in enumerate(self._lines) if _is_test(line)]
        start = max((n + 1 for n in steps if n < place), default=0)
        checked = map(self._check, self._labels[start : None if place == steps[-1] else place + 1])
        return [step for step in checked if not step.status.holds]

    def _check(self, label: str) -> Step:
        while label not in self._checked:
            if self._stopped:
                above = self._labels[len(self._checked)]
                pytest.fail(f"not checked: the checker stopped at {above!r}", pytrace=False)
            self._stopped = True  # stays so after a bug, or another plugin's timeout
            step = next(self._pending)
            self._checked[step.label], self._stopped = step, False
        return self._checked[label]


class StepItem(pytest.Item):
    def __init__(self, *, line: Line, steps: DerivationSteps, **node: Any) -> None:
        super().__init__(**node)
        self._line, self._steps = line, steps
        self.add_marker("lossproof")

    def runtest(self) -> None:
        if failures := self._steps.failures(self._line.label):
            message = "\n".join(map(table.failure, failures))
            pytest.fail(encodable(message, sys.__stdout__), pytrace=False)
        if self._line.kind == "skipped":
            pytest.skip(encodable(plain(self._line.note or "marked so"), sys.__stdout__))

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, InternalError):
            return plain(f"This is a bug in lossproof. Please report it.\n{excinfo.value}")
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        file, line = self._line.location[:2]
        own = Path(file) == self.path.resolve()  # a borrowed line is written elsewhere
        return self.path, line - 1 if own else 0, f"{self._steps.name}::{self.name}"


def _is_test(line: Line) -> bool:
    """An assumption is no test: it must not count as a proof."""
    return line.claim is not None or line.needs_proof or line.kind == "skipped"


def _as_id(text: str) -> str:
    """Spell out what would keep the id from being typed back at pytest."""
    return re.sub(r":(?=:|$)|\n", lambda found: quote(found[0]), plain(text))
