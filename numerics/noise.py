"""Noise statistics: the mean squared error, and where Gaussian noise lets it lie."""

import math
from typing import Any

import numpy as np
from scipy.special import gammainccinv, gammaincinv, ndtri

from numerics.inputs import batch_shape, checked_weights, per_row, real_array, require_finite

# Beyond this SciPy's lower tail goes wrong, and the Cornish-Fisher series is right to 10 digits.
MANY_DEGREES = 5e5


def mse(prediction: Any, target: Any, *, weights: Any = None) -> Any:
    """Return the mean squared error over the last axis, computed in float64.

    Integers do not wrap around, and a column of predictions is not broadcast against a row
    of targets:

    >>> a, b = np.array([10, 200], np.uint8), np.array([30, 170], np.uint8)
    >>> float(np.mean((a - b) ** 2)), mse(a, b)
    (138.0, 650.0)
    """
    actual = np.atleast_1d(real_array("target", target))
    if actual.ndim == 2 and actual.shape[1] == 1:
        actual = actual[:, 0]
    if not actual.size:
        raise ValueError(f"target is empty: its shape is {actual.shape}")
    rows = actual.shape[-1]
    predicted = real_array("prediction", prediction)
    if predicted.ndim:
        predicted = per_row("prediction", predicted, rows, "target")
    shares = np.ones(()) if weights is None else checked_weights(weights, rows, "target")
    batch_shape(
        prediction=predicted.shape[:-1], target=actual.shape[:-1], weights=shares.shape[:-1]
    )
    require_finite("prediction", predicted)
    require_finite("target", actual)

    if weights is None:
        shares = shares / rows
    else:
        shares = shares / shares.max(axis=-1, keepdims=True)
        shares /= shares.sum(axis=-1, keepdims=True)
    # Each term is scaled before it is squared, so the sum overflows only if the mean does.
    terms = (predicted - actual) * np.sqrt(shares) if weights is not None else predicted - actual
    with np.errstate(over="ignore"):
        mean = np.square(terms).sum(axis=-1) / (rows if weights is None else 1)
    if weights is None and not np.isfinite(mean).all():
        mean = np.square(terms * np.sqrt(shares)).sum(axis=-1)
    return mean if mean.ndim else float(mean)


def chi_square_bounds(degrees: Any, *, false_alarm: float) -> tuple[Any, Any]:
    """Return the interval that a χ² variable leaves with probability `false_alarm`, half a side."""
    degrees = real_array("degrees", degrees)
    if not np.all((degrees > 0) & (degrees < math.inf)):
        raise ValueError(f"degrees of freedom must be positive and finite, not {degrees}")
    if not 0 < false_alarm < 1:
        raise ValueError(f"false_alarm must lie between 0 and 1, not {false_alarm!r}")
    tail = false_alarm / 2
    low = np.where(
        degrees < MANY_DEGREES,
        2 * gammaincinv(degrees / 2, tail),
        _cornish_fisher(np.maximum(degrees, MANY_DEGREES), ndtri(tail)),
    )
    return low[()], 2 * gammainccinv(degrees / 2, tail)


def _cornish_fisher(degrees: Any, z: float) -> Any:
    """Return the χ² quantile that matches the normal quantile z."""
    terms = (
        z,
        2 * (z**2 - 1) / 3,
        (z**3 - 7 * z) / 9,
        -2 * (6 * z**4 + 14 * z**2 - 32) / 405,
        (9 * z**5 + 256 * z**3 - 433 * z) / 2430,
    )
    deviation = np.sqrt(2 * degrees)
    return degrees + sum(term * deviation ** (1 - k) for k, term in enumerate(terms))


def mse_bounds(sigma: float, rows: Any, *, rank: Any = 0, false_alarm: float) -> tuple[Any, Any]:
    """Return exact bounds on the training MSE of a linear fit under 𝒩(0, σ²) noise.

    rows · MSE / σ² is χ² with rows − rank degrees of freedom. Rank 0 gives the bounds for
    predictions that are the true function.
    """
    if not 0 < sigma < math.inf:
        raise ValueError(f"sigma must be positive and finite, not {sigma!r}")
    low, high = chi_square_bounds(np.subtract(rows, rank), false_alarm=false_alarm)
    return sigma**2 * low / rows, sigma**2 * high / rows


def variance_interval(rss: Any, degrees: Any, *, false_alarm: float) -> tuple[Any, Any]:
    """Return the exact confidence interval for σ², given a residual sum of squares."""
    low, high = chi_square_bounds(degrees, false_alarm=false_alarm)
    return rss / high, rss / low
