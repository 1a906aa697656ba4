"""Nonlinear least squares: the arguments' checks and the result."""

import inspect
import itertools
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from numerics.curve import routes
from numerics.curve.function import ModelFunction, prepare
from numerics.curve.problems import CurveSolution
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


def fit_curve(
    model: Callable[..., Any],
    x: Any,
    y: Any,
    start: Any,
    *,
    weights: Any = None,
    jacobian: Callable[..., Any] | None = None,
    max_steps: int | None = None,
    strict: bool = True,
) -> Fit:
    """Find a local minimum of Σ w·(y − model(x, *params))², for one curve or a batch.

    Args:
        model: A function written as for SciPy's `curve_fit`, or a `Model`.
        x: The inputs, (n,) or (n, inputs), shared by a batch.
        y: The targets, (..., n). The leading axes of y, start and weights broadcast.
        start: The first guess, (..., p).
        weights: Non-negative, (..., n); 1/σᵢ² for noise of known relative size.
        jacobian: `jacobian(x, *params)` gives the (n, p) derivatives. It helps only a model that
            is not elementwise NumPy arithmetic; those that are get exact derivatives anyway.
        max_steps: A limit on trial steps. By default there are 1,000, and a small fit that fails is
            tried again from the start along other paths.
        strict: If false, failed fits are only flagged in `Fit.converged`.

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
    inputs = _inputs(x)
    if not inputs.size:
        raise ValueError(f"x is empty: its shape is {inputs.shape}")
    require_finite("x", inputs, row_axis=-inputs.ndim)
    if len(inputs) < inputs.shape[-1] and np.shape(y)[-1:] == inputs.shape[1:]:
        raise ValueError(
            f"x has shape {inputs.shape}, but needs a row for each y; pass its transpose"
        )
    targets = per_row("y", y, len(inputs), "x", convert=False)
    require_finite("y", targets)
    w = None if weights is None else checked_weights(weights, len(inputs), "x", convert=False)
    require_aligned(x=x, y=y, weights=weights)
    first = np.atleast_1d(real_array("start", start))
    if not first.size or not np.isfinite(first).all():
        raise ValueError(f"start must hold a finite number for each parameter, not {start!r}")
    names = _parameter_names(model, first.shape[-1])
    batch = batch_shape(
        y=targets.shape[:-1], start=first.shape[:-1], weights=() if w is None else w.shape[:-1]
    )

    with np.errstate(all="ignore"):
        function = prepare(model, inputs, first[(0,) * (first.ndim - 1)], jacobian)
        solution = routes.solve(function, targets, first, w, batch, max_steps)
        fields = _fields(solution, len(inputs), w, batch, names)
    fit = Fit(
        **{name: unflatten(values, batch) for name, values in fields.items()},
        names=names,
        _predict=partial(_predict, model, inputs.shape[1:], column_labels(x)),
    )
    return report_failures(fit) if strict else fit


def _inputs(x: Any) -> Array:
    inputs = real_array("x", x, row_axis=-2)
    if inputs.ndim not in (1, 2):
        raise ValueError(f"x must have shape (rows,) or (rows, inputs), not {inputs.shape}")
    return inputs


def _parameter_names(model: Callable[..., Any], count: int) -> tuple[str, ...]:
    """Read the names from the model's signature, and check that `start` has enough values."""
    if isinstance(
        names := getattr(model, "names", None), tuple
    ):  # a Model, without importing SymPy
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


def _predict(
    model: Callable[..., Any],
    row_shape: tuple[int, ...],
    labels: tuple[Any, ...] | None,
    params: Array,
    x: Any,
) -> Array:
    given = real_array("x", in_fitted_order("x", x, labels), row_axis=-2)
    one_row = given.shape == row_shape
    inputs = given[None] if one_row else given
    if inputs.shape[1:] != row_shape or not inputs.ndim:
        raise ValueError(f"x has shape {given.shape}, but each fitted row had shape {row_shape}")
    flat = params.reshape(-1, params.shape[-1])
    if len(flat) == 1:
        values = ModelFunction(model, inputs).call(flat[0])
    else:
        with np.errstate(all="ignore"):
            values = prepare(model, inputs, flat[0], None).values(flat)
    return np.array(values).reshape(params.shape[:-1] + (() if one_row else (len(inputs),)))


def _fields(
    solution: CurveSolution,
    rows: int,
    weights: Array | None,
    batch: tuple[int, ...],
    names: tuple[str, ...],
) -> dict[str, Any]:
    """Return the numerical fields of a Fit, with one entry for each problem."""
    norm, rank = solution.residual_norm.reshape(*batch, 1), solution.rank.reshape(batch)
    rss, mse, noise = (each.ravel() for each in residual_statistics(norm, rank, rows, weights))
    converged = solution.reason == ""
    stderr = np.where(solution.identified, noise[:, None] * solution.unit_error, np.inf)
    for index in np.flatnonzero(~converged):
        loose = ", ".join(itertools.compress(names, ~solution.identified[index]))
        stderr[index], solution.reason[index] = (
            np.nan,
            solution.reason[index].format(names=loose or "some parameters"),
        )
    fields = {"params": solution.params, "stderr": stderr, "rss": rss, "mse": mse}
    fields |= {"rank": solution.rank, "identified": solution.identified, "reason": solution.reason}
    return fields | {"converged": converged}
