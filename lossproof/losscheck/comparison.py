"""One attempt: a callable against an objective, with every hyperparameter settled."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import sympy as sp

from lossproof.errors import InputError
from lossproof.losscheck.arrays import ArrayType, Precision
from lossproof.losscheck.cases import LENGTHS, Case, draw, planned
from lossproof.losscheck.coded import CodedLoss, Failure
from lossproof.losscheck.gradients import check_gradients
from lossproof.losscheck.layout import FLOAT64, Layout
from lossproof.losscheck.objective import ArrayEntry, Objective
from lossproof.losscheck.ranking import Measurements, judge, measure
from lossproof.losscheck.reference import GUARD, ReferenceLoss

LARGE = 50_000  # numbers in one evaluation, beyond which there are fewer rows
_WORK = 100_000  # numbers in one point of every case, beyond which there are fewer cases
SMALL_ROWS = 4  # on which slips are named and hyperparameters are found
_FEWEST_CASES = 3
_COMPILED_LENGTHS, _COMPILED_WIDTH = (SMALL_ROWS, 4099), 3


@dataclass(frozen=True)
class Comparison:
    code: CodedLoss
    objective: Objective
    hyperparameters: Mapping[sp.Symbol, float]
    precision: Precision
    magnitudes: tuple[float, float]
    lengths: tuple[int, ...] | None  # as the user chose them
    like: Layout | None
    floats: ArrayType = FLOAT64  # where there is no `like`
    guard: float = GUARD

    @property
    def compiles(self) -> bool:
        """JAX does, for each new shape, so few shapes are used."""
        return self.code.returns_library == "JAX"

    @property
    def tried_lengths(self) -> tuple[int, ...]:
        return self.lengths or (_COMPILED_LENGTHS if self.compiles else LENGTHS)

    def run(self) -> list[Measurements]:
        """What was compared, if all is well. Otherwise a `Failure` is raised."""
        cases = list(self.cases())
        count = max(_WORK // self.like.work, _FEWEST_CASES) if self.like else len(cases)
        samples = list(map(self.judged, cases[:count]))
        # The rounding of a long sum hides its small terms, so the cases are run short too.
        if count < len(cases) and (small := self.resized(SMALL_ROWS)).like:
            samples += map(small.judged, cases[: _WORK // small.like.work])
        informative = [sample for sample in samples if sample.clearly_better().any()]
        if not informative:
            raise InputError(
                f"{self.objective.name}: found no two predictions that meet the assumptions and "
                f"that the derived loss tells apart in {self.precision.name}"
            )
        if not any(np.ptp(sample.coded) > 2 * sample.noise.max() for sample in informative):
            first, what = informative[0], "it is constant, up to rounding"
            raise Failure("tied", what, first.reference.layout, first.points[[0, -1]])
        # A gradient is judged by the values, so those come first.
        return [replace(u, gradients=check_gradients(self.code, u)) for u in informative]

    def cases(self) -> Iterator[Case]:
        cases = planned(self.tried_lengths)
        terms, rows = self.objective.terms, self.objective.rows
        chosen = self.like or self.lengths
        return (case for case in cases if chosen or terms({rows: case.rows}, case.width) <= LARGE)

    def ordinary(self, seed: int = 0, rows: int | None = None) -> Case:
        """A small case of middling magnitude."""
        several = sorted((n for n in self.lengths or (4, 5, 6) if n > 1), key=lambda n: abs(n - 4))
        usual = several[seed % min(len(several), 3)]
        long = bool(self.like and self.like.rows > 2 * SMALL_ROWS + 1)
        return Case(rows or usual, 3 + seed % 2, 0.5, False, 1000 + seed, repeats=long)

    def reference(self, case: Case) -> ReferenceLoss:
        width = _COMPILED_WIDTH if self.compiles else case.width
        return self.on(self.like or Layout.plain(self.objective, case.rows, width, self.floats))

    def on(self, layout: Layout) -> ReferenceLoss:
        settings = self.hyperparameters, self.precision, self.magnitudes, self.guard
        return ReferenceLoss(self.objective, layout, *settings)

    def measured(self, case: Case, chosen: slice = slice(None)) -> Measurements:
        reference = self.reference(case)
        nowhere = np.zeros((1, reference.layout.size))
        about_sizes = (c for c in self.objective.conditions if not c.has(ArrayEntry))
        fits = all(reference.met(condition, nowhere).all() for condition in about_sizes)
        return measure(self.code, reference, draw(reference, case)[chosen] if fits else nowhere[:0])

    def judged(self, case: Case) -> Measurements:
        sample = self.measured(case)
        if len(sample.points):
            self._require_masked_out(sample, case)
        return judge(self.code, sample)

    def passes(self, *cases: Case) -> bool:
        try:
            samples = [self.judged(case) for case in cases] if cases else self.run()
        except (Failure, InputError):
            return False
        return any(sample.clearly_better().any() for sample in samples)

    def resized(self, rows: int, widths: Iterable[int | None] = ()) -> Comparison:
        """With `like` cut to these rows and the first of the widths that the callable takes."""
        for width in widths or (max(rows - 2, 2), None):
            with suppress(Failure, InputError):
                other = replace(self, like=self.like and self.like.resized(rows, width))
                other.measured(other.ordinary(), slice(8, 10))
                return other
        return self

    def _require_masked_out(self, sample: Measurements, case: Case) -> None:
        """Ranking would allow a factor or a constant that depends on what is masked."""
        reference, point = sample.reference, sample.points[len(sample.points) // 2]
        layout = reference.layout
        for mask in layout.masks:
            twin, places = point.copy(), layout.masked_places(point, mask)
            twin[places] = draw(reference, case._replace(seed=case.seed + 1), 2)[1, places]
            pair = measure(self.code, reference, np.array([point, twin]))
            same = len(pair.points) == 2 and pair.derived[0] == pair.derived[1]
            if same and np.ptp(pair.coded) > 2 * pair.noise.sum():
                what = f"the {mask.argument.left_out} change its value"
                raise Failure("masked", what, layout, pair.points)
