"""A small tanh network, fitted by `fit_curve`. It is given noisy points and nothing else."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import log

import numpy as np

from numerics import fit_curve, fit_linear
from numerics.sine.data import Array, NoisyPoints

WIDTHS = range(2, 13)
BINS = 256
STEPS = 80  # a width that suits the data needs about 50; one with spare units may never stop


@dataclass(frozen=True, eq=False)
class TanhNetwork:
    """x ↦ offset + Σ height · tanh(slope · (x − centre)).

    `params` holds the offset, then the heights, the slopes and the centres.
    """

    params: Array
    converged: bool

    @property
    def width(self) -> int:
        return len(self.params) // 3

    def __call__(self, x: Array) -> Array:
        return curve(x, *self.params)


def fit_tanh_network(sample: NoisyPoints) -> TanhNetwork:
    """Choose the width by the Bayesian information criterion, then minimise the squared error.

    Each parameter costs σ²/N of error against the true curve, so spare units do harm. The
    network is widened until two more units bring no gain. That search runs on the means of
    narrow bins, which is cheap; the winner is fitted to every point.
    """
    points = len(sample.x)

    def criterion(network: TanhNetwork) -> float:
        return points * log(sample.loss(network)) + len(network.params) * log(points)

    means, counts = _bin(sample)
    scores: dict[TanhNetwork, float] = {}
    for width in WIDTHS:
        for start in _starts(means, width):
            network = _descend(means, start, counts)
            scores[network] = criterion(network)
        best = min(scores, key=scores.__getitem__)
        if width >= best.width + 2:
            break
    return _descend(sample, best.params)


def curve(x: Array, offset: float, *units: float) -> Array:
    heights, slopes, centres = np.reshape(units, (3, -1, 1))
    return offset + heights[:, 0] @ np.tanh(slopes * (x - centres))


def jacobian(x: Array, offset: float, *units: float) -> Array:
    heights, slopes, centres = np.reshape(units, (3, -1, 1))
    distance = x - centres
    value = np.tanh(slopes * distance)
    steepness = heights * (1 - value**2)
    return np.vstack([np.ones_like(x), value, steepness * distance, steepness * -slopes]).T


def _descend(sample: NoisyPoints, start: Array, weights: Array | None = None) -> TanhNetwork:
    # Not strict: with a spare unit the loss often keeps falling as weights grow without bound.
    fit = fit_curve(
        curve, sample.x, sample.y, start,
        weights=weights, jacobian=jacobian, max_steps=STEPS, strict=False,
    )  # fmt: skip
    return TanhNetwork(fit.params, bool(fit.converged))


def _bin(sample: NoisyPoints) -> tuple[NoisyPoints, Array]:
    """The mean point of each bin that has any, and the number of points behind it."""
    counts, x, y = (
        np.histogram(sample.x, BINS, weights=values)[0]
        for values in (np.ones_like(sample.x), sample.x, sample.y)
    )
    used = counts > 0
    return NoisyPoints(x[used] / counts[used], y[used] / counts[used]), counts[used]


def _starts(sample: NoisyPoints, width: int) -> Iterator[Array]:
    """Evenly spaced units at the heights that fit best: once out to the ends, and once inside."""
    low, high = sample.x.min(), sample.x.max()
    for inset in (0, (high - low) / width / 2):
        centres, gap = np.linspace(low + inset, high - inset, width, retstep=True)
        slopes = np.full(width, 2 / gap)
        heights = fit_linear(
            np.tanh(slopes * (sample.x[:, None] - centres)), sample.y, intercept=True
        )
        yield np.concatenate([heights.params, slopes, centres])
