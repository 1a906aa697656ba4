"""The convergence test: is a point a minimum? If a lower point is close by, move there."""

from typing import Any

import numpy as np

from numerics.curve import degeneracy
from numerics.curve.curvature import Probes
from numerics.curve.degeneracy import (
    SearchHistory,
    has_diverged,
    has_drifted,
    is_plateau,
    is_saturated,
)
from numerics.curve.function import generic
from numerics.curve.linearisation import Linearisation
from numerics.curve.problems import CurveBatch, pick, put
from numerics.inputs import Array, Mask
from numerics.matrices import apply, norms

MINIMUM = ""
MOVED = "moved"
NOT_FINITE = "the model or its slope is not finite at the start"
OUT_OF_STEPS = (
    "the steps ran out while the sum of squares was still falling; "
    "the best fit may lie at infinity, or need a closer start or a larger max_steps"
)
NO_EFFECT = (
    "the model does not respond to {names} here, so this is a plateau; "
    "start where every parameter changes the curve within the range of x"
)
DIVERGED = (
    "the sum of squares falls only as {names} run off to a limit; "
    "the data may not determine this model, or it needs a closer start"
)
STALLED = (
    "no step lowers the sum of squares, though its slope is not zero; the fit may have reached a "
    "jump, a plateau or the edge of the model's domain, so try another start or other parameters"
)

TOLERANCE = 1e-6  # in standard errors; refinement goes far below it where rounding allows
COARSEST = 1e-4  # a model with more relative noise than this is not believed
EXACT = 8  # in roundings: a residual this small is zero
NEARLY_STATIONARY = 1e-5  # the share of the residual that a step may remove, once steps run out
ILL_CONDITIONED = 1e-4  # the least singular value, with unit columns
NORM_ROUNDING = 1e-13  # relative changes in the residual's norm below this are not believed

# Measuring the model's own rounding.
NOISE_STEP = 1e-12  # beside each parameter
MAX_NOISE = 1e-8  # beside y

# Refinement.
REFINEMENTS = 6
MIN_CONTRACTION = 0.9  # of the gradient, in one step
FAR_IN_NORM = 0.99  # beyond these three, the point has moved and is tested again
FAR_IN_PARAMETER = 0.1
FAR_BESIDE_START = 1e-6


def diagnose(
    curves: CurveBatch, local: Linearisation, history: SearchHistory, has_steps: Mask
) -> Any:
    """Return why each problem stopped. `local` moves, in place, to the best point."""
    reason = np.where(local.finite, OUT_OF_STEPS, NOT_FINITE).astype(object)
    rounding = _rounding(curves, local, history.y_norm)
    exact = local.norm <= EXACT * rounding
    reason[exact] = MINIMUM
    if exact.any():
        here = pick(local, exact)
        _refine(curves.take(exact), here, [], rounding[exact])
        put(local, exact, here)
    promising = has_steps | (local.gain <= NEARLY_STATIONARY * local.norm)
    if len(rest := np.flatnonzero(local.finite & ~exact & promising)):
        here = pick(local, rest)
        reason[rest] = _examine(curves.take(rest), here, pick(history, rest), rounding[rest])
        put(local, rest, here)
    return reason


def _examine(
    curves: CurveBatch, local: Linearisation, history: SearchHistory, rounding: Array
) -> Any:
    around = Probes(curves, local, rounding, history.y_norm)
    descent_steps = [local.params + step for step in around.descent_steps()]
    examined, height = local.params.copy(), local.norm.copy()
    _refine(curves, local, [around.newton_correction()], rounding)
    profiled, bracketed = degeneracy.profile_search(curves, local, _margin(local, rounding))
    lowest = _lowest(curves, local, [*descent_steps, profiled], rounding)

    error = local.norm / curves.y.shape[1] ** 0.5
    weakest = np.where(local.kept, local.values, 1).min(axis=-1)
    slack = np.minimum(
        (degeneracy.uncertainty(local) * local.kept).max(axis=-1), degeneracy.MAX_UNCERTAINTY
    )
    level = norms(local.explained * ~bracketed) <= (TOLERANCE + slack) * error + 4 * rounding
    if len(rough := np.flatnonzero(~level)):
        some, here = curves.take(rough), pick(local, rough)
        around = Probes(some, here, rounding[rough], history.y_norm[rough])
        steps, held = around.kinks()
        # To straight probes, the narrow curved valley of a diverging fit looks like a kink.
        valley = (weakest[rough] < ILL_CONDITIONED) & has_drifted(here, pick(history, rough)).any(
            axis=-1
        )
        level[rough] = held & ~valley & ~is_saturated(here, history.start[rough], around.reach)
        points = [lowest[rough], *(here.params + step for step in steps)]
        lowest[rough] = _lowest(some, here, points, rounding[rough])
    moved = (lowest != local.params).any(axis=-1)
    # What was measured around the old point does not hold if refinement went far from it.
    moved |= local.norm < FAR_IN_NORM * height
    close = FAR_IN_PARAMETER * np.abs(examined) + FAR_BESIDE_START * np.abs(history.start)
    moved |= (np.abs(local.params - examined) > close).any(axis=-1)

    reason = np.where(level, MINIMUM, STALLED).astype(object)
    reason[~level & (weakest < ILL_CONDITIONED) & has_drifted(local, history).any(axis=-1)] = (
        DIVERGED
    )
    if len(deficient := np.flatnonzero(~moved & ~local.kept.all(axis=-1))):
        some, here, past = curves.take(deficient), pick(local, deficient), pick(history, deficient)
        reason[deficient[has_diverged(some, here, past)]] = DIVERGED
        reason[deficient[is_plateau(some, here, past, _margin(here, rounding[deficient]))]] = (
            NO_EFFECT
        )
    if moved.any():
        put(local, moved, Linearisation.afresh(curves.take(moved), lowest[moved]))
        reason[moved] = MOVED
    return reason


def _rounding(curves: CurveBatch, local: Linearisation, y_norm: Array) -> Array:
    """Measure the residual's noise too, since a model can cancel digits inside."""
    nudge = NOISE_STEP * local.params * generic(local.params.shape[1])
    behind, centre, ahead = (curves.residuals(local.params + k * nudge) for k in (-1, 0, 1))
    measured = norms(ahead - 2 * centre + behind) / 2
    measured[~(measured < MAX_NOISE * y_norm)] = 0  # a jump is not noise
    return np.minimum(np.maximum(local.rounding(y_norm), measured), COARSEST * y_norm)


def _margin(local: Linearisation, rounding: Array) -> Array:
    return rounding + NORM_ROUNDING * local.norm


def _lowest(
    curves: CurveBatch, local: Linearisation, points: list[Array], rounding: Array
) -> Array:
    """Return the best of the points if it is lower beyond doubt, or else the present one."""
    best, bar = local.params.copy(), local.norm - _margin(local, rounding)
    for point in points:
        norm = norms(curves.residuals(point))
        lower = norm < bar
        best[lower], bar[lower] = point[lower], norm[lower]
    return best


def _refine(
    curves: CurveBatch, local: Linearisation, corrections: list[Array], rounding: Array
) -> None:
    """Drive the gradient down, which still shows progress when the sum of squares cannot."""
    root = local.root
    for correction in (*corrections, np.eye(root.shape[1])):  # Newton, then Gauss-Newton
        live = np.arange(len(root))
        for _ in range(REFINEMENTS):
            here = pick(local, live)
            gradient = apply(here.directions.mT, here.values * here.explained) * here.sizes
            step = apply((root.mT @ correction)[live], apply(root[live], gradient))
            there = here.moved(curves.take(live), here.params + step)
            better = (there.gain < MIN_CONTRACTION * here.gain) & (
                there.norm <= here.norm + 4 * rounding[live]
            )
            better &= (there.kept == here.kept).all(axis=-1)
            put(local, live[better], pick(there, better))
            if not len(live := live[better & (there.gain > NORM_ROUNDING * there.norm)]):
                break
