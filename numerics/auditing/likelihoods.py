"""The noise model behind each loss. Each fits its few parameters, around a mean that is given."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import optimize, special

from numerics.auditing.evidence import quantile
from numerics.auditing.regression import GlmLink
from numerics.inputs import Array

DEGREES = np.array([1, 1.5, 2, 2.5, 3, 4, 5, 7, 10, 15, 30])
CORNERS = np.array([0.25, 0.5, 0.75, 1, 1.345, 1.75, 2.25])
POWERS = (1.1, 1.3, 1.5, 1.7, 1.9)
SERIES_ROWS = 2000  # enough to fit Tweedie's two parameters, whose density is slow
LOG_ROOT_TAU = 0.5 * np.log(2 * np.pi)


@dataclass(frozen=True)
class HeldOut:
    """Some rows, each with a mean that was fitted without it.

    A probability is compared with a density by spreading it over the values that it stands for.
    That is `step` for a count, and `resolution` for a target at one of its bounds.
    """

    y: Array
    mean: Array
    scale: Array  # the relative spread
    scale_parameters: int
    weight: Array
    link: GlmLink | None
    step: float
    resolution: float

    def average(self, values: Array) -> Array:
        return values @ self.weight / self.weight.sum()

    def bounded(self) -> tuple[GlmLink, Array, Array]:
        """The link, then the target and the mean in its unit."""
        assert self.link is not None
        return self.link, (self.y - self.link.origin) / self.link.unit, self.link.scaled(self.mean)

    def least_spread(self) -> float:
        return self.step / np.sqrt(12) or 1e-6 * float(np.abs(self.y - self.mean).mean())

    def over_cell(
        self, log_density: Callable[[Array], Array], centre: Array, spread: Array
    ) -> Array:
        """The density of y − mean − centre, averaged over what a coarsely rounded y could be."""
        residual = self.y - self.mean - centre
        if self.step < 0.1 * np.min(spread):
            return log_density(residual)
        cell = log_density(residual + self.step * np.linspace(-0.4, 0.4, 5)[:, None])
        return np.logaddexp.reduce(cell) - np.log(len(cell))


@dataclass(frozen=True)
class NoiseFit:
    log_density: Array
    parameters: int
    settings: dict[str, float] = field(default_factory=dict)


def gaussian(rows: HeldOut) -> NoiseFit:
    return gaussian_of_varying_spread(replace(rows, scale=np.ones(len(rows.y)), scale_parameters=1))


def gaussian_of_varying_spread(rows: HeldOut) -> NoiseFit:
    z = (rows.y - rows.mean) / rows.scale
    centre = rows.average(z)
    sigma = np.maximum(np.sqrt(rows.average((z - centre) ** 2)) * rows.scale, rows.least_spread())
    log_density = rows.over_cell(lambda r: _normal(r, sigma), centre * rows.scale, sigma)
    return NoiseFit(log_density, 1 + rows.scale_parameters)


def laplace(rows: HeldOut) -> NoiseFit:
    centre = np.array(quantile(rows.y - rows.mean, 0.5))
    b = np.maximum(rows.average(np.abs(rows.y - rows.mean - centre)), rows.least_spread())
    return NoiseFit(rows.over_cell(lambda r: -np.abs(r) / b - np.log(2 * b), centre, b), 2)


def huber(rows: HeldOut) -> NoiseFit:
    def log_density(r: Array, s: Array, k: Array) -> Array:
        u = np.abs(r) / s
        mass = np.sqrt(2 * np.pi) * special.erf(k / np.sqrt(2)) + 2 * np.exp(-(k**2) / 2) / k
        inner = np.minimum(u, k)
        return -inner * (u - inner / 2) - np.log(s * mass)

    values, s, k = _heavy_tailed(rows, CORNERS, log_density, lambda u, k: u * np.minimum(u, k))
    return NoiseFit(values, 3, {"delta": s * k})


def student_t(rows: HeldOut) -> NoiseFit:
    def log_density(r: Array, s: Array, nu: Array) -> Array:
        constant = special.betaln(nu / 2, 0.5) + np.log(s * np.sqrt(nu))
        return -(nu + 1) / 2 * np.log1p((r / s) ** 2 / nu) - constant

    def pull(u: Array, nu: Array) -> Array:
        return (nu + 1) * u**2 / (nu + u**2)

    values, s, nu = _heavy_tailed(rows, DEGREES, log_density, pull)
    return NoiseFit(values, 3, {"nu": nu, "s": s})


def log_normal(rows: HeldOut) -> NoiseFit:
    _, y, mean = rows.bounded()
    logs = np.log(y / mean)
    logs -= rows.average(logs)
    sigma = np.maximum(np.sqrt(rows.average(logs**2)), 1e-12)
    return NoiseFit(_normal(logs, sigma) - np.log(rows.y), 2)


def gamma(rows: HeldOut) -> NoiseFit:
    _, y, mean = rows.bounded()
    ratio = y / mean / rows.average(y / mean)
    deviance = np.maximum(-rows.average(np.log(ratio)), 1e-12)
    # Minka's closed form for the shape, which is within 1.5% of the maximum.
    shape = (3 - deviance + np.sqrt((deviance - 3) ** 2 + 24 * deviance)) / (12 * deviance)
    scaled = shape * ratio
    return NoiseFit(shape * np.log(scaled) - scaled - special.gammaln(shape) - np.log(rows.y), 2)


def poisson(rows: HeldOut) -> NoiseFit:
    count, rate = _counts(rows)
    return NoiseFit(_poisson(count, rate) - np.log(rows.step), 1)


def negative_binomial(rows: HeldOut) -> NoiseFit:
    count, rate = _counts(rows)

    def log_mass(r: float) -> Array:
        ways = -special.betaln(r, count + 1) - np.log(count + r)
        return ways - r * np.log1p(rate / r) - count * np.log1p(r / rate)

    r = _likeliest(lambda r: rows.average(log_mass(r)), 1e-3, 1e5)
    return NoiseFit(log_mass(r) - np.log(rows.step), 2, {"r": r})


def tweedie(rows: HeldOut) -> NoiseFit:
    link, y, mean = rows.bounded()
    few = slice(SERIES_ROWS)

    def fitted(power: float) -> tuple[float, float, float]:
        def score(dispersion: float) -> Array:
            return _tweedie(y[few], mean[few], power, dispersion).mean()

        dispersion = _likeliest(score, 1e-4, 1e4)
        return float(score(dispersion)), power, dispersion

    _, power, dispersion = max(map(fitted, POWERS))
    width = np.where(y > 0, link.unit, rows.resolution)
    return NoiseFit(_tweedie(y, mean, power, dispersion) - np.log(width), 3, {"p": power})


def bernoulli(rows: HeldOut) -> NoiseFit:
    link = rows.bounded()[0]
    return NoiseFit(-link.loss(rows.y, rows.mean) - np.log(link.unit), 1)


def beta(rows: HeldOut) -> NoiseFit:
    """Its variance is a fixed part of a Bernoulli's, so the same loss fits its mean."""
    link, y, mean = rows.bounded()
    edge = max(rows.resolution / link.unit, 1e-12)
    inside, at_bound = np.clip(y, edge / 2, 1 - edge / 2), (y == 0) | (y == 1)
    towards_bound = np.where(y == 1, 1 - mean, mean)[at_bound]

    def log_density(precision: float) -> Array:
        a, b = precision * mean, precision * (1 - mean)
        values = (a - 1) * np.log(inside) + (b - 1) * np.log1p(-inside) - special.betaln(a, b)
        mass = special.betainc(precision * towards_bound, precision * (1 - towards_bound), edge)
        values[at_bound] = np.log(mass / edge + 1e-300)
        return values - np.log(link.unit)

    return NoiseFit(log_density(_likeliest(lambda v: rows.average(log_density(v)), 1e-2, 1e6)), 2)


def _normal(residual: Array, sigma: Array) -> Array:
    return -0.5 * (residual / sigma) ** 2 - np.log(sigma) - LOG_ROOT_TAU


def _counts(rows: HeldOut) -> tuple[Array, Array]:
    link, _, mean = rows.bounded()
    return np.round(rows.y / rows.step), (link.origin + mean * link.unit) / rows.step


def _poisson(count: Array, rate: Array) -> Array:
    return count * np.log(rate) - rate - special.gammaln(count + 1)


def _tweedie(y: Array, mean: Array, power: float, dispersion: float) -> Array:
    """A Poisson number of gamma amounts: the log of its mass at 0, or of its density elsewhere.

    The terms for each number form a bell, which is summed around its peak. Where the bell is wide,
    the trapezoid rule on terms a standard deviation apart is as exact as all of them.
    """
    shape = (2 - power) / (power - 1)
    rate = mean ** (2 - power) / (dispersion * (2 - power))
    values, positive = -rate, y > 0
    y, rate = y[positive], rate[positive]
    scaled = y * rate * shape / mean[positive]
    peak = y ** (2 - power) / (dispersion * (2 - power))
    stride = np.maximum(np.floor(np.sqrt(peak / (1 + shape))), 1)
    number = np.maximum(np.round(peak) - 7 * stride, 1) + stride * np.arange(16)[:, None]
    terms = _poisson(number, rate) + number * shape * np.log(scaled)
    terms -= special.gammaln(number * shape)
    values[positive] = np.logaddexp.reduce(terms) + np.log(stride / y) - scaled
    return values


def _likeliest(score: Callable[[float], Array], low: float, high: float) -> float:
    found = optimize.minimize_scalar(
        lambda log: -score(np.exp(log)), bounds=np.log([low, high]), options={"xatol": 0.02}
    )
    return float(np.exp(found.x))


def _heavy_tailed(
    rows: HeldOut,
    shapes: Array,
    log_density: Callable[[Array, Array, Array], Array],
    pull: Callable[[Array, Array], Array],
) -> tuple[Array, float, float]:
    """Fit a scale for each shape, by iterating E[u·ρ'(u)] = 1, and keep the likeliest pair.

    The fit sees only a fine histogram of the residuals' sizes.
    """
    centre, least = np.array(quantile(rows.y - rows.mean, 0.5)), rows.least_spread()
    size = np.abs(rows.y - rows.mean - centre)
    typical = max(quantile(size, 0.5), least)
    bins = (20 * np.arcsinh(size / typical)).astype(np.intp)
    mass, sums = np.bincount(bins, rows.weight), np.bincount(bins, rows.weight * size)
    size, mass = sums[mass > 0] / mass[mass > 0], mass[mass > 0] / mass.sum()
    scales = np.full(len(shapes), typical)
    for _ in range(40):
        change = (pull(size / scales[:, None], shapes[:, None]) @ mass) ** 0.75
        scales = np.maximum(scales * change, least)
        if np.all((np.abs(change - 1) < 0.003) | (scales == least)):
            break
    best = (log_density(size, scales[:, None], shapes[:, None]) @ mass).argmax()
    scale, shape = scales[best], shapes[best]
    return rows.over_cell(lambda r: log_density(r, scale, shape), centre, scale), scale, shape
