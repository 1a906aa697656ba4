"""Nonlinear least squares: the arguments' checks and the result."""

import inspect
import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from numerics.curve import amplitudes, minpack, routes
from numerics.curve.function import ModelFunction, prepare
from numerics.curve.prediction import ByColumns, CurvePredictor
from numerics.curve.problems import CurveBatch, CurveSolution
from numerics.fit import Fit, regular_fit, report_failures, residual_statistics, unflatten
from numerics.inputs import (
    Array,
    batch_shape,
    column_labels,
    holds_columns,
    per_row,
    real_array,
    require_aligned,
    require_finite,
    stacked_columns,
)
from numerics.inputs import checked_weights as checked_weights
from numerics.inputs import in_fitted_order as in_fitted_order
from numerics.matrices import norms
from numerics.uncertainty import Uncertainty
from numerics.weights import STIFF, Weighting, spread


def fit_curve(
    model: Callable[..., Any],
    x: Any,
    y: Any,
    start: Any,
    *,
    weights: Any = None,
    sigma: Any = None,
    jacobian: Callable[..., Any] | None = None,
    max_steps: int | None = None,
    strict: bool = True,
) -> Fit:
    """Find a local minimum of Σ w·(y − model(x, *params))², for one curve or a batch.

    Args:
        model: A function written as for SciPy's `curve_fit`, or a `Model`.
        x: The inputs, (n,) or (n, inputs) or a tuple of inputs, shared by a batch.
        y: The targets, (..., n). The leading axes of y, start and weights broadcast.
        start: The first guess, (..., p).
        weights: Non-negative, (..., n); 1/σᵢ² for noise of known relative size.
        sigma: In place of weights, the known standard deviation of the noise, or of each row's.
        jacobian: `jacobian(x, *params)` gives the (n, p) derivatives. It helps only a model that
            is not elementwise NumPy arithmetic; those that are get exact derivatives anyway.
        max_steps: A limit on trial steps. By default there are 1,000, and a small fit that fails is
            tried again from the start along other paths.
        strict: If false, failed and poor fits are only flagged in the result.

    Raises:
        ConvergenceError: A single fit reached no minimum. A batch warns once instead.

    >>> x = np.linspace(0, 4, 50)
    >>> fit = fit_curve(lambda x, a, k: a * np.exp(-k * x), x, 3e-9 * np.exp(-0.7 * x), (1e-9, 1))
    >>> np.allclose(fit.params, (3e-9, 0.7), rtol=1e-13, atol=0)
    True
    """
    if not callable(model):
        raise TypeError(
            f"model must be a function model(x, *params) or a Model, not {type(model).__name__}; "
            "wrap a SymPy expression as Model(expression, inputs, params)"
        )
    if not (jacobian is None or callable(jacobian)):
        raise TypeError(f"jacobian must be a function jacobian(x, *params), not {jacobian!r}")
    if not (max_steps is None or (isinstance(max_steps, int | np.integer) and max_steps > 0)):
        raise ValueError(f"max_steps must be a positive integer or None, not {max_steps!r}")
    in_columns = holds_columns(x, y)
    inputs = (
        stacked_columns("x", x, y=y, weights=weights, sigma=sigma) if in_columns else _inputs(x)
    )
    if not inputs.size:
        raise ValueError(f"x is empty: its shape is {inputs.shape}")
    require_finite("x", inputs, row_axis=-inputs.ndim)
    if len(inputs) < inputs.shape[-1] and np.shape(y)[-1:] == inputs.shape[1:]:
        raise ValueError(
            f"x has shape {inputs.shape}, but needs a row for each y; pass its transpose, "
            "or tuple(x) for a model written as `u, v = x`"
        )
    targets = per_row("y", y, len(inputs), "x", convert=False)
    require_finite("y", targets)
    weighting = Weighting.checked(weights, sigma, targets, "x")
    w = weighting.weights
    require_aligned(x=x, y=y, weights=weights, sigma=sigma)
    first = np.atleast_1d(real_array("start", start))
    if not first.size or not np.isfinite(first).all():
        raise ValueError(f"start must hold a finite number for each parameter, not {start!r}")
    names = _parameter_names(model, first.shape[-1])
    batch = batch_shape(
        y=targets.shape[:-1], start=first.shape[:-1], weights=() if w is None else w.shape[:-1]
    )

    if in_columns and not hasattr(model, "inputs"):  # a Model names its inputs, and takes rows
        model = ByColumns(model)
    if in_columns and jacobian is not None:
        jacobian = ByColumns(jacobian)
    predictor = CurvePredictor(model, inputs.shape[1:], column_labels(x), in_columns)

    with np.errstate(all="ignore"):
        function = prepare(model, inputs, first[(0,) * (first.ndim - 1)], jacobian)
        is_single = not batch and (max_steps is None or max_steps >= minpack.MAX_STEPS)
        if is_single and (found := _small_curve(function, targets, first, w)):
            better = bool(_beats_constant(targets, w, math.sqrt(found[-1]), len(names)))
            fit = regular_fit(*found, len(inputs), weighting, names, predictor, better)
        else:
            solution = routes.solve(function, targets, first, w, batch, max_steps)
            fields = _fields(solution, targets, weighting, batch, names)
            fit = Fit(**fields, names=names, _predictor=predictor)
    return report_failures(fit) if strict else fit


def _inputs(x: Any) -> Array:
    inputs = real_array("x", x, row_axis=-2)
    if inputs.ndim not in (1, 2):
        raise ValueError(f"x must have shape (rows,) or (rows, inputs), not {inputs.shape}")
    return inputs


def _parameter_names(model: Callable[..., Any], count: int) -> tuple[str, ...]:
    """Read the names from the model's signature, and check that `start` has enough values."""
    names: Any = getattr(model, "names", None)
    if isinstance(names, tuple):  # a Model, without importing SymPy
        if count != len(names):
            raise ValueError(f"start has {count} values, but the model's parameters are {names}")
        return names
    try:
        arguments = list(inspect.signature(model).parameters.values())
    except ValueError:  # a built-in
        return tuple(f"p{j}" for j in range(count))
    named = [each for each in arguments if each.kind <= each.POSITIONAL_OR_KEYWORD][1:]
    names = [each.name for each in named]
    open_ended = any(each.kind == each.VAR_POSITIONAL for each in arguments)
    required = sum(each.default is each.empty for each in named)
    if count < required or (count > len(named) and not open_ended):
        raise ValueError(
            f"start has {count} values, but the model has {len(named)} parameters after x: {names}"
        )
    return (*names[:count], *(f"p{j}" for j in range(len(names), count)))


def _small_curve(
    function: ModelFunction, y: Array, start: Array, weights: Array | None
) -> tuple[Array, Array, float] | None:
    rows = len(y) if weights is None else int(np.count_nonzero(weights))
    if not (
        function.has_slopes and rows > len(start) and len(y) * len(start) <= minpack.MAX_ENTRIES
    ):
        return None
    if weights is not None and spread(weights) > STIFF:
        return None
    scale = None if weights is None else np.sqrt(weights[None], dtype=np.float64)
    curve = CurveBatch(function, y[None].astype(np.float64, copy=False), scale, rows < len(y))
    return minpack.solve(curve, amplitudes.rescaled_start(curve, start[None])[0])


def _beats_constant(y: Array, weights: Array | None, norm: Any, rank: Any) -> Any:
    """Compare a curve with the mean by Schwarz's criterion. If y is constant, any curve passes."""
    rows: Any = y.shape[-1]
    if weights is None:
        deviations = y - y.sum(axis=-1, keepdims=True, dtype=np.float64) / rows
    else:
        rows = np.count_nonzero(weights, axis=-1)
        shares = weights / weights.sum(axis=-1, keepdims=True, dtype=np.float64)
        deviations = (y - np.vecdot(y, shares)[..., None]) * np.sqrt(weights, dtype=np.float64)
    better = norms(deviations[None])[0] > norm * rows ** (np.maximum(rank - 1, 1) / (2 * rows))
    return better if better.all() else better | (y == y[..., :1]).all(axis=-1)


def _fields(
    solution: CurveSolution,
    y: Array,
    weighting: Weighting,
    batch: tuple[int, ...],
    names: tuple[str, ...],
) -> dict[str, Any]:
    """Return the numerical fields of a Fit."""
    norm, rank = solution.residual_norm.reshape(batch), solution.rank.reshape(batch)
    rss, mse, noise, degrees = (
        each.ravel()
        for each in residual_statistics(
            norm[..., None], rank, y.shape[-1], weighting.weights, weighting.known
        )
    )
    converged = solution.reason == ""
    noise[~converged] = np.nan
    stderr = np.where(solution.identified, noise[:, None] * norms(solution.root.mT), np.inf)
    stderr[~converged] = np.nan
    for index in np.flatnonzero(~converged):
        loose = ", ".join(itertools.compress(names, ~solution.identified[index]))
        solution.reason[index] = solution.reason[index].format(names=loose or "some parameters")
    fields = {"params": solution.params, "stderr": stderr, "rss": rss, "mse": mse}
    fields |= {"rank": solution.rank, "identified": solution.identified, "reason": solution.reason}
    fields["converged"] = converged
    fields["beats_constant"] = np.ravel(_beats_constant(y, weighting.weights, norm, rank))
    parts = (unflatten(each, batch) for each in (solution.root, solution.sizes, noise, degrees))
    uncertainty = Uncertainty._make((*parts, weighting.without_rows()))
    shaped = {name: unflatten(values, batch) for name, values in fields.items()}
    return shaped | {"_uncertainty": uncertainty}
