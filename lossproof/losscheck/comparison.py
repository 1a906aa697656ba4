"""One attempt: a callable against an objective, with every hyperparameter settled."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

import numpy as np
import sympy as sp

from lossproof.errors import InputError
from lossproof.losscheck.arrays import Precision
from lossproof.losscheck.cases import LENGTHS, Case, draw, planned
from lossproof.losscheck.failure import Failure
from lossproof.losscheck.gradients import check_gradient
from lossproof.losscheck.layout import Layout
from lossproof.losscheck.objective import Entry, Objective
from lossproof.losscheck.ranking import Sample, judge, measure
from lossproof.losscheck.reference import Reference
from lossproof.losscheck.subject import Subject

_WORK = 400_000  # numbers in one point of every case, beyond which there are fewer cases


@dataclass(frozen=True)
class Comparison:
    subject: Subject
    objective: Objective
    hyperparameters: Mapping[sp.Symbol, float]
    precision: Precision
    magnitudes: tuple[float, float]
    lengths: tuple[int, ...] | None  # as the user chose them
    like: Layout | None

    def run(self) -> list[Sample]:
        """What was compared, if all is well. Otherwise a `Failure` is raised."""
        samples = [self.judged(case) for case in islice(self.cases(), self._affordable())]
        telling = [sample for sample in samples if sample.clearly_better().any()]
        if not telling:
            raise InputError(
                f"{self.objective.name}: found no two predictions that meet the assumptions and "
                f"that the derived loss tells apart in {self.precision.name}"
            )
        if not any(np.ptp(sample.coded) > 2 * sample.noise.max() for sample in telling):
            what = "it is constant, up to rounding"
            raise Failure("tied", what, telling[0].reference.layout, telling[0].points[[0, -1]])
        return telling

    def cases(self) -> Iterator[Case]:
        return planned(self.lengths or LENGTHS)

    def ordinary(self, seed: int = 0, rows: int | None = None) -> Case:
        """A small case of middling magnitude."""
        several = sorted((n for n in self.lengths or (4, 5, 6) if n > 1), key=lambda n: abs(n - 4))
        usual = several[seed % min(len(several), 3)]
        return Case(rows or usual, 3 + seed % 2, 0.5, False, 1000 + seed, repeats=bool(self.like))

    def reference(self, case: Case) -> Reference:
        return self.on(self.like or Layout.plain(self.objective, case.rows, case.width))

    def on(self, layout: Layout) -> Reference:
        settings = self.hyperparameters, self.precision, self.magnitudes
        return Reference(self.objective, layout, *settings)

    def judged(self, case: Case) -> Sample:
        reference = self.reference(case)
        sample = measure(self.subject, reference, self.points(reference, case))
        sample = judge(self.subject, sample)
        if self.subject.gradient:
            check_gradient(self.subject, sample)
        return sample

    def points(self, reference: Reference, case: Case) -> np.ndarray:
        nowhere = np.zeros((1, reference.layout.size))
        about_sizes = (c for c in self.objective.conditions if not c.has(Entry))
        fits = all(reference.met(condition, nowhere).all() for condition in about_sizes)
        return draw(reference, case) if fits else nowhere[:0]

    def passes(self, *cases: Case) -> bool:
        try:
            samples = [self.judged(case) for case in cases] if cases else self.run()
        except (Failure, InputError):
            return False
        return any(sample.clearly_better().any() for sample in samples)

    def _affordable(self) -> int:
        return max(_WORK // (self.like.size if self.like else 1), 3)
