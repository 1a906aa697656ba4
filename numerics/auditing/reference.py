"""The audit's own flexible model of the mean and the spread. The noise is what it leaves."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from numerics.auditing.basis import SELF_FITTED, Basis
from numerics.auditing.evidence import quantile, rms
from numerics.auditing.regression import (
    FARTHEST_SIZE,
    GlmLink,
    fit_log_size,
    fit_plainly,
)
from numerics.auditing.rows import AuditRows, chunks
from numerics.auditing.selection import Coordinates, Smooth, select
from numerics.auditing.target import Target
from numerics.auditing.terms import CONSTANT, Products
from numerics.auditing.thresholds import RowCount
from numerics.inputs import Array, Mask
from numerics.parallel import parallel_map

LEAST_SCALE = 0.2  # of the typical one, in weights: the quietest rows must not drown the rest
PREDICTED_MEAN = "the predicted mean"
Features = Callable[[slice], Array]


@dataclass(frozen=True)
class Mean:
    """A fitted mean, `offset + smooth(features)` or a link's, and its residuals on every row."""

    smooth: Smooth
    link: GlmLink | None
    fitted: Array
    residual: Array  # rescaled by leverage to have the noise's variance
    held_out: Array  # of a fit that did not see the row
    informative: Mask  # false where a row all but fits itself
    variance: float  # of the noise, without its outliers

    @classmethod
    def additive(
        cls,
        rows: AuditRows,
        target: Target,
        features: Features,
        offset: Array | float,
        weight: Array,
    ) -> "Mean":
        """Fit the sample, whose rows `weight` weighs, then go over the remaining rows."""
        sample = slice(len(weight))
        response = (rows.y - offset)[sample]
        smooth = select(features(sample), response, rows.take(sample), target.fitter, weight=weight)
        return cls.from_smooth(smooth, None, rows, target, features, offset)

    @classmethod
    def linked(cls, rows: AuditRows, target: Target, link: GlmLink) -> "Mean":
        """A generalised linear model, with terms selected on its working response."""
        x, y, equal = rows.inputs(), rows.y, np.ones(len(rows))

        def fitted(basis: Basis, guess: Array) -> tuple[Array, float]:
            predictor = link.fit(basis.columns, y, guess)
            return predictor, link.loss(y, link.mean(predictor)).sum()

        guess = link.predictor(y if link.power == 2 else (y + y.mean()) / 2)
        lines = (CONSTANT, Products.lines(x.shape[1]))
        starts = [
            (*fitted(Basis.of(lines, coordinates(x), equal), guess), coordinates)
            for coordinates in (Coordinates.of(x), Coordinates.unskewed(x))
        ]
        predictor, _, coordinates = min(starts, key=lambda start: start[1])
        residual, weight = link.working(y, predictor)
        smooth = select(
            x, predictor + residual, rows, fit_plainly, weight=weight, coordinates=coordinates
        )
        z = smooth.coordinates(x)
        predictor = fitted(Basis.of(smooth.basis.terms, z, equal), predictor)[0]
        basis = Basis.of(smooth.basis.terms, z, link.working(y, predictor)[1])
        coefficients = (predictor * basis.root_weight) @ basis.columns
        smooth = replace(smooth, basis=basis, coefficients=coefficients)
        return cls.from_smooth(smooth, link, rows, target, rows.inputs, 0.0)

    @classmethod
    def from_smooth(
        cls,
        smooth: Smooth,
        link: GlmLink | None,
        rows: AuditRows,
        target: Target,
        features: Features,
        offset: Array | float,
    ) -> "Mean":
        root, leverage = smooth.basis.root_weight, smooth.basis.leverage
        response = rows.y - offset
        y, free = response[: len(root)], np.maximum(1 - leverage, 1e-6)
        fitted = _mean(smooth.fitted, smooth, link)
        if link is None:
            pull, scale = target.trimmed((y - fitted) * root) / root, 1 / root
        else:
            pull, scale = link.working(y, smooth.fitted)[0], np.sqrt(link.variance(fitted))
        without_row = _mean(smooth.fitted - pull * leverage / free, smooth, link)
        seen = fitted, (y - fitted) / np.sqrt(free), y - without_row, leverage < SELF_FITTED
        noise, scale = seen[1][seen[3]], scale[seen[3]]
        variance = min(target.trimmed(noise / scale).var() * np.mean(scale**2), noise.var())
        typical_weight = 1 / np.mean(root**-2.0)

        def unseen(part: slice) -> tuple[Any, ...]:
            design = smooth.design_at(features(part))
            inflation = 1 + np.einsum("ij,ij->i", design, design) * typical_weight
            mean = _mean(design @ smooth.coefficients, smooth, link)
            error = response[part] - mean
            return mean, error / np.sqrt(inflation), error, inflation < 2

        rest = parallel_map(unseen, chunks(len(rows), start=len(root)))
        fitted, residual, held_out, informative = map(np.concatenate, zip(seen, *rest, strict=True))
        return cls(smooth, link, fitted + offset, residual, held_out, informative, float(variance))

    def at(self, rows: AuditRows) -> Array:
        """The mean at other rows, if it was fitted to the inputs alone."""
        parts = [self.smooth(rows.inputs(part)) for part in chunks(len(rows))]
        return _mean(np.concatenate(parts), self.smooth, self.link)

    @property
    def curved(self) -> bool:
        return bool(self.link or self.smooth.found)

    @cached_property
    def noise(self) -> Array:
        return self.residual[self.informative]


def _mean(predictor: Array, smooth: Smooth, link: GlmLink | None) -> Array:
    """An exponential is not followed far beyond the fitted range."""
    if link is None:
        return predictor
    return link.mean(np.clip(predictor, smooth.fitted.min() - 1, smooth.fitted.max() + 1))


@dataclass(frozen=True)
class Spread:
    """How the noise's size changes from row to row."""

    smooth: Smooth  # of the logarithm of the absolute size
    power: float  # of that size, which gives the standard deviation
    names: tuple[str, ...]

    @classmethod
    def of(cls, rows: AuditRows, target: Target, mean: Mean) -> "Spread":
        sample = np.flatnonzero(mean.informative[: RowCount.SAMPLE])
        features = cls.features(rows.inputs(sample), mean.fitted[sample], mean)
        size = np.abs(mean.residual[sample])
        size = size + 1e-3 * (quantile(size, 0.5) or size.mean() or 1.0)
        # Where most rows have one value, the others are rightly many times the expected size.
        fitter = partial(fit_log_size, farthest=FARTHEST_SIZE / (1 - target.mode_share))
        smooth = select(features, size, rows.take(sample), fitter, lines=False)

        # For rare events, the absolute size goes with the variance and not with its root.
        def misfit(power: float) -> float:
            logs = power * (smooth.fitted - smooth.fitted.mean())
            return rms(size * np.exp(-logs))

        power = min((0.5, 0.75, 1.0), key=misfit) if target.discrete else 1.0
        return cls(smooth, power, (*rows.names, PREDICTED_MEAN)[: features.shape[1]])

    @staticmethod
    def features(x: Array, fitted: Array, mean: Mean) -> Array:
        if x.shape[1] == 1 and not mean.curved:
            return x
        return np.column_stack([x, fitted if mean.link is None else mean.link.predictor(fitted)])

    @property
    def varies(self) -> bool:
        return bool(self.smooth.found)

    def scale(self, rows: AuditRows, fitted: Array, mean: Mean) -> Array:
        """The spread at any rows, relative to a typical one and within the range that was seen."""
        if not self.varies:
            return np.ones(len(rows))
        seen = self.smooth.fitted
        parts = (self.features(rows.inputs(each), fitted[each], mean) for each in chunks(len(rows)))
        logs = np.concatenate([self.smooth(part) for part in parts])
        typical = quantile(seen, 0.5)
        lowest = max(quantile(seen, max(0.002, 2 / len(seen))), typical - 5)
        return np.exp(self.power * (np.clip(logs, lowest, seen.max()) - typical))


@dataclass(frozen=True)
class ReferenceModel:
    """`mean` is the best that was found. `additive` is the one that grew from a linear model."""

    target: Target
    mean: Mean
    other_means: list[Mean]
    additive: Smooth
    spread: Spread
    scale: Array

    @classmethod
    def from_inputs(cls, rows: AuditRows, target: Target) -> "ReferenceModel":
        """Fit the inputs alone, so that no predictions can leak the noise into the model."""
        sample = rows.take(slice(RowCount.SAMPLE))

        def additive(weight: Array) -> Mean:
            return Mean.additive(sample, target, sample.inputs, 0.0, weight)

        def on_every_row(mean: Mean) -> Mean:
            if len(rows) == len(sample):
                return mean
            return Mean.from_smooth(mean.smooth, mean.link, rows, target, rows.inputs, 0.0)

        plain = additive(np.ones(len(sample)))
        linked = None if target.link is None else Mean.linked(sample, target, target.link)
        other: Mean | None
        if linked is not None and _clearly_better(linked, plain, sample):
            best, other, spread = linked, plain, Spread.of(sample, target, linked)
        else:
            spread = Spread.of(sample, target, plain)
            if spread.varies:
                plain = additive(weights(spread.scale(sample, plain.fitted, plain)))
                spread = Spread.of(sample, target, plain)
            best, other = plain, linked
        means = [on_every_row(mean) for mean in (best, other) if mean is not None]
        scale = spread.scale(rows, means[0].fitted, means[0])
        return cls(target, means[0], means[1:], plain.smooth, spread, scale)

    def around(self, mean: Mean, rows: AuditRows) -> "ReferenceModel":
        spread = Spread.of(rows, self.target, mean)
        scale, others = spread.scale(rows, mean.fitted, mean), [self.mean, *self.other_means]
        return replace(self, mean=mean, other_means=others, spread=spread, scale=scale)

    def loss(self, rows: AuditRows, mean: Mean) -> Array:
        """Each row's held-out loss under any mean, on a scale that suits the target."""
        if self.target.link is None:
            return self.target.trimmed(mean.held_out / self.scale) ** 2
        return self.target.link.loss(rows.y, rows.y - mean.held_out)

    @cached_property
    def standardised(self) -> Array:
        """The informative rows' noise, in units of its local spread."""
        z = self.mean.noise / self.scale[self.mean.informative]
        return z / (rms(z) or 1.0)

    @cached_property
    def trimmed(self) -> Array:
        return self.target.trimmed(self.standardised)


def _clearly_better(linked: Mean, plain: Mean, rows: AuditRows) -> bool:
    """By a standard error of the held-out deviance."""
    assert linked.link is not None
    ours, theirs = (linked.link.loss(rows.y, rows.y - each.held_out) for each in (linked, plain))
    saved = (theirs - ours)[plain.informative & linked.informative]
    return bool(saved.sum() > saved.std() * np.sqrt(len(saved)))


def weights(scale: Array) -> Array:
    return np.maximum(scale[: RowCount.SAMPLE], LEAST_SCALE) ** -2.0
