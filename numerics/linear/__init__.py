"""Linear least squares: check the arguments, cut a batch into chunks, and route each problem."""

import math
from functools import partial
from typing import Any

import numpy as np

from numerics.batches import Batched
from numerics.fit import Fit, report_failures, residual_statistics, unflatten
from numerics.inputs import (
    Array,
    batch_shape,
    checked_weights,
    column_labels,
    in_fitted_order,
    per_row,
    real_array,
    require_aligned,
    require_finite,
)
from numerics.linear import careful, fast, small
from numerics.linear.stack import BLOCK, LinearSolution, Stack
from numerics.parallel import even_slices, parallel_map

CHUNK = 4 * BLOCK  # entries


def fit_linear(X: Any, y: Any, *, weights: Any = None, intercept: bool = False) -> Fit:
    """Minimise Σ w·(y − X·params)², for one problem or a batch.

    Args:
        X: The design, (..., n, p); a vector is one column.
        y: The targets, (..., n). The leading axes of X, y and weights broadcast.
        weights: Non-negative, (..., n); 1/σᵢ² for noise of known relative size.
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
    x = _design(X)
    rows, given = x.shape[-2:]
    if not rows or not given + intercept or 0 in x.shape[:-2]:
        raise ValueError(f"X is empty: its shape is {x.shape}")
    targets = per_row("y", y, rows, "X", convert=False)
    w = None if weights is None else checked_weights(weights, rows, "X", convert=False)
    require_aligned(X=X, y=y, weights=weights)
    labels = column_labels(X)
    names = ("intercept",) * intercept + tuple(
        map(str, labels) if labels else map("x{}".format, range(given))
    )
    predict = partial(_predict, intercept, labels)

    with np.errstate(all="ignore"):
        single = x.ndim == 2 and targets.ndim == 1 and (w is None or w.ndim == 1)
        is_small = single and len(names) <= small.MAX_COLUMNS and x.size <= small.MAX_ENTRIES
        if is_small and (found := small.solve(x, targets, w, intercept)):
            params, stderr, rss = found
            mse = rss / (rows if w is None else float(w.sum(dtype=np.float64)))
            known = np.ones(len(names), bool)
            return Fit(params, stderr, rss, mse, len(names), True, known, names, "", predict)
        try:
            fields = _solve_batch(x, targets, w, intercept, tiny=single and x.size <= small.TINY)
        except careful.NotFiniteError:
            require_finite("X", x, row_axis=-2)
            require_finite("y", targets)
            raise ValueError("the norm of y or of a column of X overflows float64") from None
    return report_failures(Fit(**fields, names=names, _predict=predict))


def _design(X: Any) -> Array:
    x = real_array("X", X, row_axis=-2, convert=False)
    if not x.ndim:
        raise ValueError(f"X must have shape (..., rows, columns), but is the scalar {X!r}")
    return x[:, None] if x.ndim == 1 else x


def _predict(intercept: bool, labels: tuple[Any, ...] | None, params: Array, X: Any) -> Array:
    slopes = params[..., intercept:]
    width = slopes.shape[-1]
    x = real_array("X", in_fitted_order("X", X, labels), row_axis=-2)
    if x.ndim < 2 and width == 1:
        x = x[..., None]
    if x.shape[-1:] != (width,):
        raise ValueError(f"X has shape {x.shape}, but the fit was made on {width} columns")
    batch_shape(X=x.shape[:-2], fit=slopes.shape[:-1])
    values = slopes @ x.T if x.ndim <= 2 else (x @ slopes[..., None])[..., 0]
    if intercept:
        values += params[..., :1] if x.ndim > 1 else params[..., 0]
    return values


def _solve_batch(
    x: Array, y: Array, weights: Array | None, intercept: bool, *, tiny: bool
) -> dict[str, Any]:
    """Return the numerical fields of a Fit."""
    rows, width = x.shape[-2], x.shape[-1] + intercept
    weights_batch = () if weights is None else weights.shape[:-1]
    batch = batch_shape(X=x.shape[:-2], y=y.shape[:-1], weights=weights_batch)

    # Along the longest axis on which only y varies, the targets share one factorisation.
    designs = np.broadcast_shapes(x.shape[:-2], weights_batch, (1,) * (len(batch) + 1))
    padded = (1, *batch)
    shared = max(range(len(padded)), key=lambda axis: padded[axis] * (designs[axis] == 1))
    outer = tuple(1 if axis == shared else size for axis, size in enumerate(padded))
    count, targets = math.prod(outer), padded[shared]
    y = np.broadcast_to(y, (*padded, rows))[..., None, :].swapaxes(shared, -2)
    xs, ys = Batched(x, outer, 2), Batched(y, outer, 2)
    ws = None if weights is None else Batched(weights, outer, 1)

    params, stderr = np.empty((2, count, targets, width))
    rss, mse = np.empty((2, count, targets))
    rank, identified = np.empty(rss.shape, int), np.empty(params.shape, bool)

    def solve_chunk(at: tuple[slice, slice]) -> None:
        problems, columns = at
        w = None if ws is None else ws[problems]
        found = _route(Stack(xs[problems], ys[problems][:, columns], w, intercept), tiny)
        params[at], rank[at] = found.params, found.rank[:, None]
        identified[at] = found.identified[:, None]
        rss[at], mse[at], noise = residual_statistics(found.residual_norm, found.rank, rows, w)
        stderr[at] = noise[..., None] * found.unit_error[:, None]

    target_chunks = even_slices(targets, max(2 * CHUNK // rows, 8 * width, 64))
    problem_chunks = even_slices(count, CHUNK // (rows * (width + targets)))
    parallel_map(solve_chunk, [(p, t) for p in problem_chunks for t in target_chunks])

    stderr[~identified] = np.inf
    converged, reason = np.ones(rss.shape, bool), np.full(rss.shape, "", object)
    if not np.isfinite(params).all():
        converged = np.isfinite(params).all(axis=-1)
        reason[~converged] = "a parameter overflows float64; rescale X or y"

    def restored(values: Any) -> Any:
        core = values.shape[2:]
        values = values.reshape(*outer, targets, *core).swapaxes(shared, len(outer))
        return unflatten(values.reshape(-1, *core), batch)

    fields = {"params": params, "stderr": stderr, "rss": rss, "mse": mse, "rank": rank}
    fields |= {"converged": converged, "identified": identified, "reason": reason}
    return {name: restored(values) for name, values in fields.items()}


def _route(stack: Stack, tiny: bool) -> LinearSolution:
    """Solve each design by the fast route if that proves safe, and carefully otherwise."""
    if tiny or stack.rows < stack.width:
        return careful.solve(stack)
    solution, safe = fast.solve(stack)
    if not safe.any():
        return careful.solve(stack)
    if not safe.all():
        for field, values in zip(solution, careful.solve(stack.take(~safe)), strict=True):
            field[~safe] = values
    return solution
