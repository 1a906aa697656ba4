"""Iteratively reweighted least squares, and the three regressions that the audit fits with it.

Each takes a design with orthonormal columns, so that an unweighted step is one product.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from numerics.auditing.evidence import rms, winsorised
from numerics.inputs import Array

MAX_ITERATIONS = 25
TOLERANCE = 0.003  # of a step, relative to the working residual
MAX_LOG_STEP = 3.0
FARTHEST_SIZE = 5  # times the expected size; a larger residual pulls no harder on the spread

# Given a design and a target: the coefficients, and the residual that further terms might explain.
Fitter = Callable[[Array, Array], tuple[Array, Array]]


def reweighted(
    design: Array,
    start: Array,
    working: Callable[[Array], tuple[Array, Array | None]],
    *,
    max_step: float = np.inf,
) -> tuple[Array, Array]:
    """Fisher scoring from a first guess at the linear predictor.

    `working` maps a linear predictor to its working residuals and their weights, or None for
    equal ones. Return the coefficients, and the last working residuals.
    """
    coefficients = start @ design
    predictor = design @ coefficients
    residual, weight = working(predictor)
    for _ in range(MAX_ITERATIONS):
        if weight is None:
            step = residual @ design
        else:
            weighted = design * weight[:, None]
            step = np.asarray(np.linalg.lstsq(weighted.T @ design, residual @ weighted)[0])
        change = design @ step
        damping = min(1.0, max_step / (np.abs(change).max() or 1.0))
        coefficients, predictor = coefficients + damping * step, predictor + damping * change
        residual, weight = working(predictor)
        root = 1.0 if weight is None else np.sqrt(weight)
        if rms(change * root) <= TOLERANCE * rms(residual * root):
            break
    return coefficients, residual


def fit_plainly(design: Array, target: Array) -> tuple[Array, Array]:
    return reweighted(design, target, lambda fitted: (target - fitted, None))


def fit_robustly(design: Array, target: Array) -> tuple[Array, Array]:
    """Huber's M-estimate: far outliers pull no harder than near ones."""
    return reweighted(design, target, lambda fitted: (winsorised(target - fitted), None))


def fit_log_size(design: Array, size: Array, *, farthest: float) -> tuple[Array, Array]:
    """Fit E[size] = exp(design · coefficients), capping sizes at `farthest` times that."""

    def working(log_size: Array) -> tuple[Array, None]:
        return np.minimum(size * np.exp(-log_size), farthest) - 1, None

    start = np.log(size) + 0.4  # the logarithm of a Gaussian's size is this much too low
    return reweighted(design, start, working, max_step=MAX_LOG_STEP)


@dataclass(frozen=True)
class GlmLink:
    """A generalised linear model's link and variance, for u = (y − origin) / unit.

    With a power, the link is the logarithm and the variance is u to that power. Without one, the
    link is the logit and the variance is u (1 − u). Means are kept `margin` inside the bounds.
    """

    origin: float
    unit: float
    power: float | None
    margin: float

    @classmethod
    def log(cls, y: Array, power: float) -> "GlmLink":
        return cls(0.0, y.mean(), power, y.min() / y.mean() / 2 or 1e-3)

    @classmethod
    def logit(cls, y: Array, low: float, high: float) -> "GlmLink":
        rate = (y.mean() - low) / (high - low)
        return cls(low, high - low, None, 1e-3 * min(rate, 1 - rate))

    def scaled(self, y: Array) -> Array:
        highest = 1 - self.margin if self.power is None else np.inf
        return np.clip((y - self.origin) / self.unit, self.margin, highest)

    def predictor(self, mean: Array) -> Array:
        u = self.scaled(mean)
        return special.logit(u) if self.power is None else np.log(u)

    def mean(self, predictor: Array) -> Array:
        u = special.expit(predictor) if self.power is None else np.exp(np.minimum(predictor, 50))
        return self.origin + self.unit * u

    def variance(self, mean: Array) -> Array:
        u = self.scaled(mean)
        return u * (1 - u) if self.power is None else u**self.power

    def working(self, y: Array, predictor: Array) -> tuple[Array, Array]:
        """The working residuals and their weights."""
        mean = self.mean(predictor)
        u, variance = self.scaled(mean), self.variance(mean)
        slope = variance if self.power is None else u
        return (self.scaled(y) - u) / slope, slope**2 / variance

    def fit(self, design: Array, y: Array, guess: Array) -> Array:
        """Return the fitted linear predictor, starting from a guess at it."""

        def working(predictor: Array) -> tuple[Array, Array]:
            return self.working(y, predictor)

        return design @ reweighted(design, guess, working, max_step=MAX_LOG_STEP)[0]

    def loss(self, y: Array, mean: Array) -> Array:
        """Half the deviance of each row, less a part that the mean does not change."""
        observed, u = (y - self.origin) / self.unit, self.scaled(mean)
        if self.power is None:
            return -observed * np.log(u) - (1 - observed) * np.log1p(-u)
        return special.boxcox(u, 2 - self.power) - observed * special.boxcox(u, 1 - self.power)
