"""Linear least squares: the arguments' checks and the predictions."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from numerics.batches import Batched as Batched
from numerics.fit import (
    Fit,
    regular_fit,
    report_failures,
)
from numerics.fit import residual_statistics as residual_statistics
from numerics.fit import unflatten as unflatten
from numerics.inputs import (
    Array,
    batch_shape,
    column_labels,
    holds_columns,
    in_fitted_order,
    per_row,
    real_array,
    require_aligned,
    require_finite,
    stacked_columns,
)
from numerics.inputs import checked_weights as checked_weights
from numerics.linear import careful, routes, small
from numerics.linear.stack import BLOCK as BLOCK
from numerics.linear.stack import LinearSolution as LinearSolution
from numerics.linear.stack import Stack as Stack
from numerics.parallel import even_slices as even_slices
from numerics.parallel import parallel_map as parallel_map
from numerics.weights import Weighting


def fit_linear(
    X: Any, y: Any, *, weights: Any = None, sigma: Any = None, intercept: bool = False
) -> Fit:
    """Minimise Σ w·(y − X·params)², for one problem or a batch.

    Args:
        X: The design, (..., n, p); a vector is one column, and a tuple holds columns.
        y: The targets, (..., n). The leading axes of X, y and weights broadcast.
        weights: Non-negative, (..., n); 1/σᵢ² for noise of known relative size.
        sigma: In place of weights, the known standard deviation of the noise, or of each row's.
        intercept: Whether to add a constant column. Its parameter comes first.

    Where several solutions fit equally well, the result is the shortest once every column is
    scaled to unit length, and `Fit.unidentified` names the parameters that could differ.

    >>> t = 1.7e9 + np.arange(100)
    >>> fit_linear(t, 3 + 2 * (t - 1.7e9), intercept=True).params.tolist()
    [-3399999997.0, 2.0]
    """
    if not isinstance(intercept, bool | np.bool_):
        raise TypeError(f"intercept must be True or False, not {intercept!r}")
    intercept = bool(intercept)
    in_columns = holds_columns(X, y) and np.ndim(X[0]) == 1  # matrices make a batch
    x = stacked_columns("X", X, y=y, weights=weights, sigma=sigma) if in_columns else _design(X)
    rows, given = x.shape[-2:]
    if not rows or not given + intercept or 0 in x.shape[:-2]:
        raise ValueError(f"X is empty: its shape is {x.shape}")
    targets = per_row("y", y, rows, "X", convert=False)
    weighting = Weighting.checked(weights, sigma, targets, "X")
    w = weighting.weights
    require_aligned(X=X, y=y, weights=weights, sigma=sigma)
    labels = column_labels(X)
    names = ("intercept",) * intercept + tuple(
        map(str, labels) if labels else map("x{}".format, range(given))
    )
    predictor = _LinearPredictor(intercept, labels, in_columns)

    with np.errstate(all="ignore"):
        single = x.ndim == 2 and targets.ndim == 1 and (w is None or w.ndim == 1)
        is_small = single and len(names) <= small.MAX_COLUMNS and x.size <= small.MAX_ENTRIES
        if is_small and (found := small.solve(x, targets, w, intercept)):
            return regular_fit(*found, rows, weighting, names, predictor)
        try:
            fields = routes.solve(x, targets, weighting, intercept)
        except careful.NotFiniteError:
            require_finite("X", x, row_axis=-2)
            require_finite("y", targets)
            raise ValueError("the norm of y or of a column of X overflows float64") from None
    return report_failures(Fit(**fields, names=names, _predictor=predictor))


@dataclass(frozen=True)
class _LinearPredictor:
    intercept: bool
    labels: tuple[Any, ...] | None
    in_columns: bool

    def values(self, params: Array, X: Any) -> Array:
        slopes, x = params[..., self.intercept :], self._design(params, X)
        values = slopes @ x.T if x.ndim <= 2 else (x @ slopes[..., None])[..., 0]
        if self.intercept:
            values += params[..., :1] if x.ndim > 1 else params[..., 0]
        return values

    def gradients(self, params: Array, X: Any) -> Array:
        x = np.atleast_2d(self._design(params, X))
        return np.insert(x, 0, 1, axis=-1) if self.intercept else x

    def _design(self, params: Array, X: Any) -> Array:
        width = params.shape[-1] - self.intercept
        given = stacked_columns("X", X) if self.in_columns else in_fitted_order("X", X, self.labels)
        x = real_array("X", given, row_axis=-2)
        if x.ndim < 2 and width == 1:
            x = x[..., None]
        if x.shape[-1:] != (width,):
            raise ValueError(f"X has shape {x.shape}, but the fit was made on {width} columns")
        batch_shape(X=x.shape[:-2], fit=params.shape[:-1])
        return x


def _design(X: Any) -> Array:
    x = real_array("X", X, row_axis=-2, convert=False)
    if not x.ndim:
        raise ValueError(f"X must have shape (..., rows, columns), but is the scalar {X!r}")
    return x[:, None] if x.ndim == 1 else x
