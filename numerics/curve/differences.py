"""Derivatives by finite differences, with steps that suit the model's own scale and precision."""

from typing import NamedTuple

import numpy as np

from numerics.curve.function import ModelFunction
from numerics.inputs import Array, Mask
from numerics.matrices import EPS, norms

RATIO = 7.3  # between steps tried; not whole, so that a rounded parameter cannot keep pace
MAX_TRIES = 50
UNUSABLE = 0.02  # a relative error that leaves nothing of a slope
MAX_BEND = 1e-3
CENTRAL_STEP, FORWARD_STEP = 0.7, 2  # times the cube root and the square root of the precision
FIRST_STEP, FIRST_STEP_AT_ZERO = 1e-13, 1e-30
NEGLIGIBLE = 1e-13  # a relative change or error
ADEQUATE = 1e-3  # a relative error from which the search stops once errors grow
ERROR_GROWTH = 30
MARGIN = 10  # over what the precision explains


class StepSizes(NamedTuple):
    steps: Array  # (problems, p); zero where the model shows no slope
    errors: Array  # (problems, p), relative


def central(function: ModelFunction, params: Array, steps: Array, out: Array) -> Array:
    """Write slopes into `out`, (p, problems, n), and return the values."""
    values = function.values(params)
    for j, column in enumerate(out):
        ahead, behind = _one_sided(function, params, values, j, steps[:, j], -steps[:, j])
        column[...] = _mean_of_finite(ahead, behind)
        column[steps[:, j] == 0] = 0
    return values


def quick(function: ModelFunction, params: Array, sizes: Array, precise: Mask, out: Array) -> Array:
    """As `central`, with steps that assume the function's `precision` and the parameters' sizes.

    Only the `precise` problems get central differences, and NaN if those belie the assumption.
    """
    values = function.values(params)
    precision = function.precision
    steps = (
        sizes
        * np.where(precise, CENTRAL_STEP * precision ** (1 / 3), FORWARD_STEP * precision**0.5)[
            :, None
        ]
    )
    for j, column in enumerate(out):
        (column[...],) = _one_sided(function, params, values, j, steps[:, j])
        if precise.any():
            ahead = column[precise]
            (behind,) = _one_sided(
                function, params[precise], values[precise], j, -steps[precise, j]
            )
            smooth = norms(ahead - behind) <= max(MAX_BEND, MARGIN * precision ** (1 / 3)) * norms(
                ahead
            )
            column[precise] = np.where(smooth[:, None], (ahead + behind) / 2, np.nan)
    # A change that is mostly rounding would send the parameter far away.
    out[(norms(out) * steps.T < max(NEGLIGIBLE, MARGIN * precision) * norms(values))] = 0
    return values


def calibrate(function: ModelFunction, params: Array) -> StepSizes:
    """Widen each step from next to nothing, and keep the one whose neighbours agree best."""
    values = function.values(params)
    found = [_best_step(function, params, values, j) for j in range(params.shape[1])]
    steps, errors = np.array(found).transpose(1, 2, 0)
    usable = errors < UNUSABLE
    return StepSizes(np.where(usable, steps, 0), np.where(usable, errors, 0))


def _best_step(
    function: ModelFunction, params: Array, values: Array, j: int
) -> tuple[Array, Array]:
    count = len(params)
    step = np.where(params[:, j] == 0, FIRST_STEP_AT_ZERO, FIRST_STEP * np.abs(params[:, j]))
    best_step, best_error = np.zeros(count), np.full(count, np.inf)
    previous, previous_gap = np.full(values.shape, np.nan), np.full(count, np.inf)
    live, heights = np.arange(count), norms(values)
    for _ in range(MAX_TRIES):
        ahead, behind = _one_sided(function, params[live], values[live], j, step, -step)
        slope = np.nan_to_num(_mean_of_finite(ahead, behind))
        size = norms(slope)
        gap = np.nan_to_num(norms(slope - previous) / size, nan=np.inf, posinf=np.inf)
        gap[norms(ahead - behind) > size] = np.inf
        # The error of the step before: rounding falls as 1/step, truncation grows as step².
        error = np.maximum(previous_gap / RATIO, np.where(gap < 0.5, gap / RATIO**2, np.inf))
        error = np.maximum(error, EPS / 4 * heights[live] / (size * step / RATIO))  # not by luck
        error = np.maximum(error, function.precision / 8)
        # Once a step dwarfs the curve, rounding grows with it, and a small gain is only luck.
        wide = (size * step > RATIO * heights[live]) & (best_error[live] < ADEQUATE)
        better = error < np.where(wide, 0.5, 1) * best_error[live]
        best_step[live[better]], best_error[live[better]] = step[better] / RATIO, error[better]
        least = best_error[live]
        going = (
            (least > NEGLIGIBLE)
            & ((least > ADEQUATE) | (error < ERROR_GROWTH * least))
            & (better | ~wide)
        )
        if not going.any():
            break
        step = (step * np.where(size == 0, RATIO**2, RATIO))[going]
        live, previous, previous_gap = live[going], slope[going], gap[going]
    return best_step, best_error


def _one_sided(
    function: ModelFunction, params: Array, values: Array, j: int, *steps: Array
) -> list[Array]:
    slopes = []
    for step in steps:
        moved = params.copy()
        moved[:, j] += step
        slopes.append((function.values(moved) - values) / (moved[:, j] - params[:, j])[:, None])
    return slopes


def _mean_of_finite(ahead: Array, behind: Array) -> Array:
    """At the edge of the model's domain one side has to do."""
    mean = (ahead + behind) / 2
    if np.isfinite(mean).all():
        return mean
    return np.where(np.isfinite(mean), mean, np.where(np.isfinite(ahead), ahead, behind))
