"""Nonlinear least squares."""

from collections.abc import Callable
from typing import Any

import numpy as np

from numerics.fit import ConvergenceError, Fit
from numerics.inputs import Array, checked_weights, per_row, real_array


def fit_curve(
    model: Any,
    x: Any,
    y: Any,
    start: Any,
    *,
    weights: Any = None,
    jacobian: Callable[..., Any] | None = None,
    max_steps: int = 1000,
    strict: bool = True,
) -> Fit:
    """Minimise Σ w·(y − model(x, *params))² by Levenberg-Marquardt, from `start`.

    `jacobian(x, *params)` returns the (n, p) derivatives of a callable model; the transpose of
    a (p, n) array is fastest. A single fit that reaches no minimum in `max_steps` trial steps
    raises ConvergenceError; with `strict=False` it returns its best point, `converged` false.
    """
    x = real_array("x", x, row_axis=-2)
    y = per_row("y", y, len(x), "x")
    w = np.ones(len(x)) if weights is None else checked_weights(weights, len(x), "x")
    if y.ndim > 1:
        raise NotImplementedError("batches of curves are not supported yet")
    params, root = real_array("start", start), np.sqrt(w)

    def differences(x: Array, *at: float) -> Array:
        steps = np.diag(6e-6 * np.where(np.equal(at, 0), 1, np.abs(at)))
        return np.array([(model(x, *at + h) - model(x, *at - h)) / h.sum() / 2 for h in steps]).T

    slopes = jacobian or getattr(model, "jacobian", differences)
    residual = root * (y - model(x, *params))
    damping, scale, moved, converged = 1e-2, np.full(len(params), 1e-300), True, False
    for _ in range(max_steps):
        if moved:
            j = slopes(x, *params).T if weights is None else slopes(x, *params).T * root
            gram, gradient, rss = j @ j.T, j @ residual, residual @ residual
            scale = np.maximum(scale, gram.diagonal())
            converged = bool(np.all(gradient**2 <= 1e-16 * gram.diagonal() * rss))
            if converged:
                break
        step = np.linalg.solve(gram + np.diag(damping * scale), gradient)
        trial = root * (y - model(x, *(params + step)))
        moved = bool(trial @ trial < rss)
        if moved:
            params, residual = params + step, trial
        damping = max(damping / 3, 1e-14) if moved else damping * 3
        if damping > 1e12:
            converged = bool(np.all(step**2 <= 1e-30 * params**2))
            break
    rss = residual @ residual
    rank = int(np.linalg.matrix_rank(gram / np.sqrt(np.outer(scale, scale))))
    stderr = np.sqrt(np.abs(np.linalg.pinv(gram).diagonal()) * rss / max(len(x) - rank, 1))
    names = tuple(f"p{j}" for j in range(len(params)))
    reason = "" if converged else f"no minimum within {max_steps} steps"
    known = np.full(len(params), rank == len(params))

    def predict(at: Array, x: Any) -> Array:
        return model(real_array("x", x), *at)

    fit = Fit(params, stderr, rss, rss / w.sum(), rank, converged, known, names, reason, predict)
    if strict and not converged:
        raise ConvergenceError(reason, fit)
    return fit
