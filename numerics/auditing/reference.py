"""The audit's own flexible model of the mean and the spread, which lays the noise bare."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from numerics.auditing.evidence import clipped, rms
from numerics.auditing.rows import SAMPLE_ROWS, Rows, chunks
from numerics.auditing.search import Smooth, search
from numerics.inputs import Array, Mask
from numerics.linear import fit_linear
from numerics.parallel import parallel_map


@dataclass(frozen=True)
class Mean:
    """A fitted mean, `offset + smooth(features)`, and its residuals on every row."""

    smooth: Smooth
    fitted: Array
    residual: Array  # rescaled by leverage to have the noise's variance
    held_out: Array  # of a fit that did not see the row
    informative: Mask  # false where a row all but fits itself

    @classmethod
    def of(
        cls, rows: Rows, features: Callable[[slice], Array], offset: Array | float, weight: Array
    ) -> "Mean":
        """Fit the sample, whose rows `weight` weighs, then go over the remaining rows."""
        sample, target = slice(len(weight)), rows.y - offset
        by_time = rows.take(sample).by_time()
        smooth = search(features(sample), target[sample], weight=weight, by_time=by_time)
        return cls.from_smooth(smooth, rows, features, offset)

    @classmethod
    def from_smooth(
        cls, smooth: Smooth, rows: Rows, features: Callable[[slice], Array], offset: Array | float
    ) -> "Mean":
        weight = smooth.basis.root_weight**2
        sample, target = slice(len(weight)), rows.y - offset
        raw, own = target[sample] - smooth.fitted, smooth.basis.leverage
        free = np.maximum(1 - own, 1e-6)
        tame = clipped(raw * np.sqrt(weight)) / np.sqrt(weight)

        def unseen(part: slice) -> tuple[Any, ...]:
            design = smooth.design_at(features(part))
            inflation = 1 + np.einsum("ij,ij->i", design, design) / np.mean(1 / weight)
            mean = design @ smooth.coefficients
            error = target[part] - mean
            return mean, error / np.sqrt(inflation), error, inflation < 2

        seen = smooth.fitted, raw / np.sqrt(free), raw + tame * own / free, own < 0.9
        rest = parallel_map(unseen, list(chunks(len(rows), start=len(weight))))
        fitted, residual, held_out, informative = map(np.concatenate, zip(seen, *rest, strict=True))
        return cls(smooth, fitted + offset, residual, held_out, informative)

    @property
    def weight(self) -> Array:
        return self.smooth.basis.root_weight**2

    @cached_property
    def noise(self) -> Array:
        return self.residual[self.informative]

    @cached_property
    def tame_variance(self) -> float:
        return float(clipped(self.noise).var())


@dataclass(frozen=True)
class Spread:
    """How the noise's size changes from row to row."""

    smooth: Smooth  # of the logarithm of the scale
    names: tuple[str, ...]

    @classmethod
    def of(cls, rows: Rows, mean: Mean) -> "Spread":
        sample = np.flatnonzero(mean.informative[:SAMPLE_ROWS])
        features = _features(rows.inputs(sample), mean.fitted[sample], mean)
        size = np.abs(mean.residual[sample])
        size = size + 1e-3 * (np.median(size) or size.mean() or 1.0)
        by_time = rows.take(sample).by_time()
        smooth = search(features, size, by_time=by_time, lines=False, fitter=_fit_log_scale)
        return cls(smooth, (*rows.names, "the predicted mean")[: features.shape[1]])

    @property
    def varies(self) -> bool:
        return bool(self.smooth.found)

    def scale(self, rows: Rows, fitted: Array, mean: Mean) -> Array:
        """The spread at any rows, relative to a typical one and within the range that was seen."""
        if not self.varies:
            return np.ones(len(rows))
        seen = self.smooth.fitted
        parts = (_features(rows.inputs(part), fitted[part], mean) for part in chunks(len(rows)))
        logs = np.concatenate([self.smooth(part) for part in parts])
        lowest = max(np.quantile(seen, 0.002), np.median(seen) - 5)
        return np.exp(np.clip(logs, lowest, seen.max()) - np.median(seen))


@dataclass(frozen=True)
class Reference:
    mean: Mean
    spread: Spread
    scale: Array

    @classmethod
    def around(cls, mean: Mean, rows: Rows) -> "Reference":
        spread = Spread.of(rows, mean)
        return cls(mean, spread, spread.scale(rows, mean.fitted, mean))

    @classmethod
    def from_inputs(cls, rows: Rows) -> "Reference":
        """Fit the inputs alone, so that no predictions can leak the noise into the model."""
        sample = rows.take(slice(SAMPLE_ROWS))
        found = cls.around(Mean.of(sample, sample.inputs, 0.0, np.ones(len(sample))), sample)
        if found.spread.varies:
            found = cls.around(Mean.of(sample, sample.inputs, 0.0, weights(found.scale)), sample)
        if len(rows) == len(sample):
            return found
        mean = Mean.from_smooth(found.mean.smooth, rows, rows.inputs, 0.0)
        return cls(mean, found.spread, found.spread.scale(rows, mean.fitted, mean))

    @cached_property
    def standardised(self) -> Array:
        """The informative rows' noise, in units of its local spread."""
        z = self.mean.noise / self.scale[self.mean.informative]
        return z / (rms(z) or 1.0)


def weights(scale: Array) -> Array:
    """Inverse variances, bounded so that the quietest rows do not drown the rest."""
    return np.maximum(scale[:SAMPLE_ROWS], 0.2) ** -2.0


def _features(x: Array, fitted: Array, mean: Mean) -> Array:
    return np.column_stack([x, fitted]) if x.shape[1] > 1 or mean.smooth.found else x


def _fit_log_scale(design: Array, size: Array) -> tuple[Array, Array]:
    """Fisher scoring for E[size] = exp(design · coefficients), with outliers capped."""
    coefficients = fit_linear(design, np.log(size) + 0.4).params
    for _ in range(10):
        ratio = size * np.exp(-np.clip(design @ coefficients, -700, 700))
        residual = np.minimum(ratio, 5) - 1
        step = fit_linear(design, residual).params
        coefficients = coefficients + step
        if rms(design @ step) < 0.005:
            break
    return coefficients, residual
