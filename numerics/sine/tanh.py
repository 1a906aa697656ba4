"""A small tanh network, fitted by `fit_curve`. It is given noisy points and nothing else."""

from dataclasses import dataclass
from math import log

import numpy as np

from numerics import fit_curve, fit_linear
from numerics.sine.data import Array, Sample

WIDTHS = range(2, 9)
BINS = 256


@dataclass(frozen=True)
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


def fit_tanh_network(sample: Sample) -> TanhNetwork:
    """Choose the width by the Bayesian information criterion, then minimise the squared error.

    Each parameter costs σ²/N of error against the true curve, so spare units do harm. The
    widths are tried on the means of narrow bins, which is cheap; the winner is fitted to every
    point.
    """
    points = len(sample.x)

    def criterion(network: TanhNetwork) -> float:
        return points * log(sample.loss(network)) + len(network.params) * log(points)

    means, counts = _bin(sample)
    candidates = (_descend(means, _spread(means, width), counts) for width in WIDTHS)
    return _descend(sample, min(candidates, key=criterion).params)


def curve(x: Array, offset: float, *units: float) -> Array:
    heights, slopes, centres = np.reshape(units, (3, -1, 1))
    return offset + heights[:, 0] @ np.tanh(slopes * (x - centres))


def jacobian(x: Array, offset: float, *units: float) -> Array:
    heights, slopes, centres = np.reshape(units, (3, -1, 1))
    distance = x - centres
    value = np.tanh(slopes * distance)
    steepness = heights * (1 - value**2)
    return np.vstack([np.ones_like(x), value, steepness * distance, steepness * -slopes]).T


def _descend(sample: Sample, start: Array, weights: Array | None = None) -> TanhNetwork:
    # Not strict: with a spare unit the loss often keeps falling as weights grow without bound.
    fit = fit_curve(
        curve, sample.x, sample.y, start,
        weights=weights, jacobian=jacobian, max_steps=300, strict=False,
    )  # fmt: skip
    return TanhNetwork(fit.params, bool(fit.converged))


def _bin(sample: Sample) -> tuple[Sample, Array]:
    """The mean point of each bin that has any, and the number of points behind it."""
    counts, x, y = (
        np.histogram(sample.x, BINS, weights=values)[0]
        for values in (np.ones_like(sample.x), sample.x, sample.y)
    )
    used = counts > 0
    return Sample(x[used] / counts[used], y[used] / counts[used]), counts[used]


def _spread(sample: Sample, width: int) -> Array:
    """A start: units evenly spaced over the inputs, at the heights that then fit best."""
    centres, gap = np.linspace(sample.x.min(), sample.x.max(), width, retstep=True)
    slopes = np.full(width, 2 / gap)
    features = np.tanh(slopes * (sample.x[:, None] - centres))
    return np.concatenate([fit_linear(features, sample.y, intercept=True).params, slopes, centres])
