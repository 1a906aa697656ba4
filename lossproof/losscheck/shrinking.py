"""Make a failure easy to check by hand: few rows, and few digits."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, takewhile

import numpy as np

from lossproof.errors import InputError
from lossproof.losscheck.cases import PRINTED
from lossproof.losscheck.coded import Failure
from lossproof.losscheck.comparison import SMALL_ROWS, Comparison
from lossproof.losscheck.gradients import check_gradients
from lossproof.losscheck.layout import Layout
from lossproof.losscheck.ranking import Measurements, measure

_TRIES = 400
_CLEAR_GAP = 1e-3  # relative, between the two values of an example


def shrink(comparison: Comparison, failure: Failure) -> Failure:
    failure = _shorter_case(comparison, failure)
    if failure.kind in ("gradient", "masked"):
        return failure
    shrinker = _CaseShrinker(comparison, failure)
    shrinker.drop_rows()
    if shrinker.failure.layout.size <= PRINTED:
        for _ in range(2):
            shrinker.recentre()
            shrinker.simplify_numbers()
            shrinker.drop_rows()
    return shrinker.failure


def _shorter_case(comparison: Comparison, failure: Failure) -> Failure:
    """A near tie does not survive the loss of a row, so look for another among short cases."""
    for rows in (SMALL_ROWS,) if comparison.compiles else (2, 3):
        if failure.layout.rows > rows and comparison.like:
            short = comparison.resized(rows)
            try:
                for case in islice(short.cases(), 10):
                    check_gradients(short.code, short.judged(case))
            except Failure as found:
                if found.kind == failure.kind:
                    return found
    return failure


class _CaseShrinker:
    def __init__(self, comparison: Comparison, failure: Failure) -> None:
        self.comparison, self.failure, self.tries = comparison, failure, 0
        # Two values closer than this might be told apart by rounding alone.
        self.gap = 0.0
        if len(failure.points) == 2:
            sample = measure(comparison.code, comparison.on(failure.layout), failure.points)
            self.gap = min(self._gap(sample) / 4, _CLEAR_GAP)

    def drop_rows(self) -> None:
        size = 0 if self.comparison.compiles else self.failure.layout.rows // 2
        while size:
            layout, start = self.failure.layout, 0
            while start < layout.rows > size and self.tries < _TRIES:
                kept = [n for n in range(layout.rows) if not start <= n < start + size]
                points = self.failure.points[:, layout.places_of(kept)]
                allowed = len(kept) >= min(self.comparison.lengths or (1,))
                with suppress(InputError):
                    if allowed and self._accept(layout.resized(len(kept)), points):
                        layout = self.failure.layout
                        continue
                start += size
                if start > 8 * size:
                    break
            size //= 2

    def recentre(self) -> None:
        """Where only the errors matter, the targets can be zero and the errors near 1."""
        layout, points = self.failure.layout, self.failure.points.copy()
        if layout.paired:
            prediction, target = layout.paired
            points[:, prediction] -= points[:, target]
            points[:, target] = 0
            if largest := np.abs(points[:, prediction]).max():
                scaled = points.copy()
                scaled[:, prediction] /= 10 ** np.floor(np.log10(largest))
                snapped = self.comparison.on(layout).snapped
                any(self._accept(layout, snapped(moved)) for moved in (scaled, points))

    def simplify_numbers(self) -> None:
        layout = self.failure.layout
        for place in np.argsort(layout.learned, kind="stable"):
            # Data are shared, so they change in every point at once.
            for which in (
                range(len(self.failure.points)) if layout.learned[place] else [slice(None)]
            ):
                for value in _simpler(np.ravel(self.failure.points[which, place])[0]):
                    points = self.failure.points.copy()
                    points[which, place] = value
                    if self._accept(layout, points):
                        break

    def _accept(self, layout: Layout, points: np.ndarray) -> bool:
        self.tries += 1
        reference, kind = self.comparison.on(layout), self.failure.kind
        if not np.array_equal(reference.snapped(points), points) or self.tries > 4 * _TRIES:
            return False
        try:
            sample = measure(self.comparison.code, reference, points)
        except Failure as failure:
            if failure.kind == kind:
                self.failure = failure
            return failure.kind == kind
        if len(sample.points) < len(points):
            return False
        if kind == "overflows":
            fails = np.isinf(sample.coded[0]) and abs(sample.derived[0]) > sample.tolerance[0]
        elif self.failure.misranks:
            tied = sample.coded[0] == sample.coded[1] and sample.clearly_better()[0, 1]
            wrong = sample.reversed_pairs()[0, 1] if kind == "reversed" else tied
            fails = wrong and np.isfinite(sample.coded).all() and self._gap(sample) >= self.gap
        else:
            fails = False
        if fails:
            self.failure = Failure(kind, self.failure.what, layout, sample.points)
        return bool(fails)

    @staticmethod
    def _gap(sample: Measurements) -> float:
        return float(np.ptp(sample.derived) / np.abs(sample.derived).max())


def _simpler(value: float) -> Iterator[float]:
    """0, 1, a power of ten, and then the value to more and more digits."""
    candidates = [0.0, 1.0]
    if value:
        order = math.floor(math.log10(abs(value)))
        candidates += [math.copysign(float(f"1e{n}"), value) for n in (order, order + 1)]
        for unit in range(order, order - 7, -1):
            ends = (math.floor(value / 10.0**unit), math.ceil(value / 10.0**unit))
            candidates += [float(f"{end}e{unit}") for end in ends]
    return takewhile(lambda candidate: candidate != value, dict.fromkeys(candidates))
