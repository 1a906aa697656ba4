"""What kind of thing the target is, from its values alone. That decides which losses can apply."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from numerics.auditing.evidence import percent, winsorised
from numerics.auditing.regression import Fitter, GlmLink, fit_plainly, fit_robustly
from numerics.auditing.thresholds import Material, RowCount
from numerics.inputs import Array, Indices

MAX_STEPS = 1e6  # a finer grid is as good as none
SMALL_COUNT = 10  # whole numbers that never come this near zero are a rounded amount
POISSON_LIKE = 3  # the variance of counts whose rate varies a little, over their mean
SMALL_SHARE = 0.1  # a proportion that stays under this behaves as an amount
PILE_RATIO = 3  # a pile is this many times as high as any of this many values to either side


class TargetKind(StrEnum):
    BINARY = "binary"
    COUNT = "count"
    PROPORTION = "proportion"
    ZEROS = "amount with many zeros"
    POSITIVE = "positive amount"
    REAL = "real"


@dataclass(frozen=True)
class Target:
    """The kind of a target, and what follows from it for a model.

    Attributes:
        step: Of the grid that the values lie on, or 0.
        link: Keeps a mean within the target's bounds, if it has any.
        discrete: Whether much of the mass is on single values. Rare values are then no outliers.
        mode_share: The share of the rows that have the commonest value.
        censoring: A remark on rows that pile up at the least or greatest value, if they do.
    """

    kind: TargetKind
    step: float
    link: GlmLink | None
    discrete: bool
    mode_share: float
    censoring: str

    @classmethod
    def of(cls, y: Array) -> "Target":
        values, counts = np.unique(y, return_counts=True)
        step = _grid_step(values)
        kind = _kind(y, values, counts, step)
        commonest = int(counts.argmax())
        share = float(counts[commonest] / len(y))
        spike = share >= Material.SPIKE and _piled(counts, commonest)
        discrete = spike or kind in (TargetKind.BINARY, TargetKind.COUNT, TargetKind.ZEROS)
        link = None
        if kind is TargetKind.BINARY:
            link = GlmLink.logit(y, values[0], values[1])
        elif kind is TargetKind.PROPORTION:
            link = GlmLink.logit(y, 0.0, 1.0 if values[-1] <= 1 else 100.0)
        elif kind is not TargetKind.REAL:
            power = {TargetKind.COUNT: 1, TargetKind.ZEROS: 1.5, TargetKind.POSITIVE: 2}[kind]
            link = GlmLink.log(y, power)
        return cls(kind, step, link, bool(discrete), share, _censoring(kind, values, counts))

    @property
    def fitter(self) -> Fitter:
        return fit_plainly if self.discrete else fit_robustly

    def trimmed(self, residuals: Array) -> Array:
        return residuals if self.discrete else winsorised(residuals)

    def dithered(self, noise: Array) -> Array:
        """Spread each value over its cell of the grid.

        With discrete inputs the residuals of a rounded target sit on a few points, which tests
        made for continuous noise would take for a shape.
        """
        if not self.step:
            return noise
        return noise + self.step * np.random.default_rng(0).uniform(-0.5, 0.5, len(noise))


def _kind(y: Array, values: Array, counts: Indices, step: float) -> TargetKind:
    if len(values) == 2:
        return TargetKind.BINARY
    if values[0] < 0:
        return TargetKind.REAL
    if SMALL_SHARE < values[-1] <= 1 or (values[-1] == 100 and _piled(counts, -1)):
        return TargetKind.PROPORTION
    many_zeros = values[0] == 0 and _piled(counts, 0)
    if step and _on_grid(values, step) and _is_count(y / step, step, many_zeros):
        return TargetKind.COUNT
    return TargetKind.ZEROS if many_zeros else TargetKind.POSITIVE


def _is_count(steps: Array, step: float, many_zeros: bool) -> bool:
    """Anything rounded is a number of steps. A count comes near zero and is right-skewed."""
    if steps.min() > SMALL_COUNT or np.mean((steps - steps.mean()) ** 3) <= 0:
        return False
    positive = np.round(steps[steps > 0])
    poisson_like = positive.var() < POISSON_LIKE * positive.mean()
    if step != 1:
        return bool(poisson_like and positive.min() == 1)
    # In a count the zeros shade into ones. In an amount they stand apart.
    return bool(poisson_like or not many_zeros or np.mean(positive == 1) >= Material.PILE)


def _piled(counts: Indices, at: int) -> bool:
    """Whether one value is far commoner than those beside it."""
    at %= len(counts)
    beside = [*counts[max(at - PILE_RATIO, 0) : at], *counts[at + 1 : at + 1 + PILE_RATIO]]
    return bool(counts[at] >= max(Material.PILE * counts.sum(), PILE_RATIO * (max(beside) + 1)))


def _censoring(kind: TargetKind, values: Array, counts: Indices) -> str:
    if kind is TargetKind.BINARY:
        return ""
    ends = {-1: ("capped", "greatest")}
    if values[0] != 0 and kind is not TargetKind.COUNT:
        ends[0] = ("censored", "least")
    return " ".join(
        f"The target looks {verb} at {values[end]:g}, its {which} value, where "
        f"{percent(counts[end] / counts.sum())} of the rows lie. If their true values lie beyond "
        "it, every loss here is biased: use a censored (Tobit) likelihood."
        for end, (verb, which) in ends.items()
        if _piled(counts, end)
    )


def _grid_step(values: Array) -> float:
    """The step of the grid that these sorted values lie on, or 0 if there is none."""
    step = float(np.diff(values).min())
    if step > 1 and _on_grid(values, 1.0) and not _on_grid(values, step):
        return 1.0  # whole numbers, too sparse for two to be neighbours
    return step if _on_grid(values - values[0], step) else 0.0


def _on_grid(values: Array, step: float) -> bool:
    if max(-values[0], values[-1]) > MAX_STEPS * step:
        return False
    steps = values[:: len(values) // RowCount.SAMPLE + 1] / step
    return bool(np.abs(steps - np.round(steps)).max() <= 1e-4)
