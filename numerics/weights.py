"""What a user says of the noise: nothing, relative weights, or known standard deviations."""

from typing import Any, NamedTuple

import numpy as np

from numerics.inputs import Array, checked_weights, per_row, real_array

# A ratio of weights beyond which the heavy rows' rounding can hide the light rows.
STIFF = 1e6
# From this ratio on, a doubtful answer of the ordinary methods is never kept.
VERY_STIFF = 1e12
SIGMA_RANGE = (1e-150, 1e150)  # keeps 1/σ² within float64


class Weighting(NamedTuple):
    weights: Array | None  # (..., n)
    known: bool  # whether the weights are 1/σ² itself, and not only proportional to it
    common: float | None  # the weight of every row, if one was stated for all

    @classmethod
    def checked(cls, weights: Any, sigma: Any, y: Array, source: str) -> "Weighting":
        rows = y.shape[-1]
        if sigma is None:
            if weights is None:
                return UNWEIGHTED
            return cls(checked_weights(weights, rows, source, convert=False), False, None)
        if weights is not None:
            raise ValueError("give sigma for known noise or weights for relative noise, not both")
        if not np.ndim(sigma):
            common = _weights_of(real_array("sigma", sigma))
            return cls(np.full(rows, common), True, float(common))
        given = per_row("sigma", sigma, rows, source)
        if rows > 1 and given.shape == (rows, rows) and y.ndim == 1:
            raise ValueError("sigma must hold a standard deviation for each row, not a covariance")
        return cls(_weights_of(given), True, None)

    def without_rows(self) -> "Weighting":
        """Return what a fit must remember, which does not grow with the data."""
        return self if self.weights is None else self._replace(weights=None)

    def of_new_rows(self, weights: Any, sigma: Any, predictions: Array) -> Array | float:
        """Return the weights of new observations, which are stated as the fitted ones were."""
        name, given, other = (
            ("sigma", sigma, weights) if self.known else ("weights", weights, sigma)
        )
        if other is not None or (given is None and self.common is None):
            raise ValueError(f"this fit needs the noise of the new observations as {name}=")
        if given is None and self.common is not None:
            return self.common
        if weights is not None and not np.ndim(weights):
            weights = np.full(predictions.shape[-1], weights)
        return np.asarray(Weighting.checked(weights, sigma, predictions, "x").weights, np.float64)


UNWEIGHTED = Weighting(None, False, 1.0)


def spread(weights: Array) -> Any:
    """Return each problem's ratio of the largest weight to the smallest that is not zero."""
    weights = weights.astype(np.float64, copy=False)
    return weights.max(axis=-1) / weights.min(axis=-1, where=weights > 0, initial=np.inf)


def _weights_of(sigma: Array) -> Array:
    low, high = SIGMA_RANGE
    if not (usable := (sigma >= low) & (sigma <= high)).all():
        row = f" at row {np.argwhere(~usable)[0, -1]}" if sigma.ndim else ""
        raise ValueError(
            f"sigma is {sigma[~usable][0]}{row}; it must be positive, from {low:g} to {high:g}"
        )
    return 1 / (sigma * sigma)
