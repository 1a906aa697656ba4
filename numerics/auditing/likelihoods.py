"""The noise model behind each loss that the audit can recommend.

Each function fits its model to some rows and returns the log-density of the target on others.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields

import numpy as np
from scipy import special

from numerics.inputs import Array, Indices, Mask
from numerics.linear import fit_linear

DEGREES = np.array([1, 1.5, 2, 2.5, 3, 4, 5, 7, 10, 15, 30])
CORNERS = np.array([0.25, 0.5, 0.75, 1, 1.345, 1.75, 2.25])
MAX_POWER = 1.5
LOG_ROOT_TAU = 0.5 * np.log(2 * np.pi)


@dataclass(frozen=True)
class Part:
    """Some rows, with a mean that was fitted without each of them."""

    y: Array
    mean: Array
    scale: Array  # the relative spread
    log_design: Array  # for the mean's logarithm: 1, that of `mean`, then the inputs
    weight: Array

    def take(self, which: Mask | Indices) -> "Part":
        return Part(*(getattr(self, field.name)[which] for field in fields(self)))

    def average(self, values: Array) -> Array:
        return values @ self.weight / self.weight.sum()


@dataclass(frozen=True)
class Fitted:
    log_density: Callable[[Part, Array], Array]  # of these values of y, at these rows
    settings: str = ""


def least_squares(part: Part, smallest: float) -> Fitted:
    centre, sigma = _gaussian(part, part.y - part.mean, smallest)
    return Fitted(lambda new, y: _normal(y - new.mean - centre, sigma))


def learned_variance(part: Part, smallest: float) -> Fitted:
    centre, sigma = _gaussian(part, (part.y - part.mean) / part.scale, 1e-300)
    return Fitted(
        lambda new, y: _normal(
            y - new.mean - centre * new.scale, np.maximum(sigma * new.scale, smallest)
        )
    )


def absolute_error(part: Part, smallest: float) -> Fitted:
    centre = np.median(part.y - part.mean)
    b = np.maximum(part.average(np.abs(part.y - part.mean - centre)), smallest)
    return Fitted(lambda new, y: -np.abs(y - new.mean - centre) / b - np.log(2 * b))


def huber(part: Part, smallest: float) -> Fitted:
    def log_density(r: Array, s: Array, k: Array) -> Array:
        u = np.abs(r) / s
        mass = np.sqrt(2 * np.pi) * special.erf(k / np.sqrt(2)) + 2 * np.exp(-(k**2) / 2) / k
        inner = np.minimum(u, k)
        return -inner * (u - inner / 2) - np.log(s * mass)

    density, s, k = _robust(part, smallest, CORNERS, log_density, lambda u, k: u * np.minimum(u, k))
    return Fitted(density, f"δ ≈ {s * k:.2g}")


def student_t(part: Part, smallest: float) -> Fitted:
    def log_density(r: Array, s: Array, nu: Array) -> Array:
        constant = special.betaln(nu / 2, 0.5) + np.log(s * np.sqrt(nu))
        return -(nu + 1) / 2 * np.log1p((r / s) ** 2 / nu) - constant

    def pull(u: Array, nu: Array) -> Array:
        return (nu + 1) * u**2 / (nu + u**2)

    density, s, nu = _robust(part, smallest, DEGREES, log_density, pull)
    return Fitted(density, f"ν ≈ {nu:g} and scale ≈ {s:.2g}")


def log_squared_error(part: Part, smallest: float) -> Fitted:
    coefficients = _fit_logarithm(part, np.log(part.y), part.weight)
    variance = part.average((np.log(part.y) - part.log_design @ coefficients) ** 2)
    sigma = np.maximum(np.sqrt(variance), 1e-12)
    return Fitted(
        lambda new, y: _normal(np.log(y) - new.log_design @ coefficients, sigma) - np.log(y)
    )


def gamma_deviance(part: Part, smallest: float) -> Fitted:
    coefficients = _log_linear(part, variance_power=2)
    ratio = part.y / _exp(part.log_design @ coefficients)
    deviance = np.maximum(part.average(ratio - 1 - np.log(ratio)), 1e-12)
    # Minka's closed form for the shape, which is within 1.5% of the maximum.
    shape = (3 - deviance + np.sqrt((deviance - 3) ** 2 + 24 * deviance)) / (12 * deviance)

    def log_density(new: Part, y: Array) -> Array:
        scaled = shape * y / _exp(new.log_design @ coefficients)
        return shape * np.log(scaled) - scaled - special.gammaln(shape) - np.log(y)

    return Fitted(log_density)


def poisson(part: Part, smallest: float) -> Fitted:
    """The target is in counts here, and the density is level over each count's cell."""
    coefficients = _log_linear(part, variance_power=1)

    def log_density(new: Part, y: Array) -> Array:
        rate, count = _exp(new.log_design @ coefficients), np.round(y)
        return count * np.log(rate) - rate - special.gammaln(count + 1)

    return Fitted(log_density)


def binary_cross_entropy(part: Part, smallest: float) -> Fitted:
    """The target is two neighbouring counts here."""
    lower = np.round(part.y.min())

    def log_density(new: Part, y: Array) -> Array:
        chance = np.clip(new.mean - lower, 0.01, 0.99)
        return np.log(np.where(np.round(y) > lower, chance, 1 - chance))

    return Fitted(log_density)


def _gaussian(part: Part, residual: Array, smallest: float) -> tuple[Array, Array]:
    centre = part.average(residual)
    return centre, np.maximum(np.sqrt(part.average((residual - centre) ** 2)), smallest)


def _normal(residual: Array, sigma: Array) -> Array:
    return -0.5 * (residual / sigma) ** 2 - np.log(sigma) - LOG_ROOT_TAU


def _robust(
    part: Part,
    smallest: float,
    shapes: Array,
    log_density: Callable[[Array, Array, Array], Array],
    pull: Callable[[Array, Array], Array],
) -> tuple[Callable[[Part, Array], Array], float, float]:
    """Fit a scale for each shape, by iterating E[u·ρ'(u)] = 1, and keep the likeliest pair."""
    centre = np.median(part.y - part.mean)
    size = np.abs(part.y - part.mean - centre)
    scales = np.full((len(shapes), 1), max(float(np.median(size)), smallest))
    for _ in range(40):
        change = part.average(pull(size / scales, shapes[:, None]))[:, None] ** 0.75
        scales = np.maximum(scales * change, smallest)
        if np.all((np.abs(change - 1) < 0.003) | (scales == smallest)):
            break
    best = part.average(log_density(size, scales, shapes[:, None])).argmax()
    scale, shape = scales[best, 0], shapes[best]
    return lambda new, y: log_density(y - new.mean - centre, scale, shape), scale, shape


def _log_linear(part: Part, *, variance_power: int) -> Array:
    """Fisher scoring for a mean that is exp(linear), with variance proportional to its power."""
    mean = part.y if variance_power == 2 else (part.y + part.y.mean() + 1e-6) / 2
    for _ in range(12):
        working = np.log(mean) + np.minimum(part.y / mean - 1, 30)
        weights = part.weight * mean ** (2 - variance_power)
        coefficients = _fit_logarithm(part, working, weights)
        mean, before = _exp(part.log_design @ coefficients), mean
        if part.average(np.abs(mean - before)) < 0.003 * part.average(mean):
            break
    return coefficients


def _fit_logarithm(part: Part, target: Array, weights: Array) -> Array:
    """Least squares on the log design, with the held-out mean's power kept near 0 to 1.

    A mean fitted without a row leans slightly away from that row's target. A large negative
    power, balanced by the inputs, would read the target off that lean.
    """
    design = part.log_design
    coefficients = fit_linear(design, target, weights=weights).params
    power = np.clip(coefficients[1], 0, MAX_POWER)
    if power == coefficients[1]:
        return coefficients
    rest = fit_linear(np.delete(design, 1, axis=1), target - power * design[:, 1], weights=weights)
    return np.insert(rest.params, 1, power)


def _exp(logarithm: Array) -> Array:
    return np.exp(np.clip(logarithm, -40, 40))  # targets are scaled to be of order one, or counts
