"""Decide whether a point of rest is a minimum; if a lower point is close by, move there."""

from typing import Any

import numpy as np

from numerics.curve import valleys
from numerics.curve.curves import Curves, pick, put
from numerics.curve.function import generic
from numerics.curve.local import Local
from numerics.curve.plateaus import History, has_strayed, is_dead, is_faint, ran_away
from numerics.curve.surroundings import Surroundings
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
RUNAWAY = (
    "the sum of squares falls only as {names} run off to a limit; "
    "the data may not determine this model, or it needs a closer start"
)
STALLED = (
    "no step lowers the sum of squares, though its slope is not zero; the fit may have reached a "
    "jump, a plateau or the edge of the model's domain, so try another start or other parameters"
)

TOLERANCE = 1e-6  # in standard errors; polishing goes far below it where rounding allows
COARSEST = 1e-4  # a model with more relative noise than this is not believed


def judge(curves: Curves, local: Local, history: History, has_steps: Mask) -> Any:
    """Return each problem's verdict. `local` moves, in place, to the best point found."""
    reason = np.where(local.finite, OUT_OF_STEPS, NOT_FINITE).astype(object)
    rounding = _rounding(curves, local, history.y_norm)
    exact = local.norm <= 8 * rounding
    reason[exact] = MINIMUM
    if exact.any():
        here = pick(local, exact)
        _polish(curves.take(exact), here, [], rounding[exact])
        put(local, exact, here)
    promising = has_steps | (local.gain <= 1e-5 * local.norm)
    if len(rest := np.flatnonzero(local.finite & ~exact & promising)):
        here = pick(local, rest)
        reason[rest] = _examine(curves.take(rest), here, pick(history, rest), rounding[rest])
        put(local, rest, here)
    return reason


def _examine(curves: Curves, local: Local, history: History, rounding: Array) -> Any:
    around = Surroundings(curves, local, rounding, history.y_norm)
    escapes = [local.params + step for step in around.escapes()]
    examined, height = local.params.copy(), local.norm.copy()
    _polish(curves, local, [around.newton_correction()], rounding)
    floor, cupped = valleys.lowest_on_floor(curves, local, _margin(local, rounding))
    lowest = _lowest(curves, local, [*escapes, floor], rounding)

    error = local.norm / curves.y.shape[1] ** 0.5
    weakest = np.where(local.kept, local.values, 1).min(axis=-1)
    blur = np.minimum((valleys.blur(local) * local.kept).max(axis=-1), valleys.MOST_BLUR)
    level = norms(local.explained * ~cupped) <= (TOLERANCE + blur) * error + 4 * rounding
    if len(rough := np.flatnonzero(~level)):
        some, here = curves.take(rough), pick(local, rough)
        around = Surroundings(some, here, rounding[rough], history.y_norm[rough])
        steps, held = around.kinks()
        # To straight probes, the narrow bending valley of a runaway looks like a kink.
        valley = (weakest[rough] < 1e-4) & has_strayed(here, pick(history, rough)).any(axis=-1)
        level[rough] = held & ~valley & ~is_faint(here, history.start[rough], around.reach)
        points = [lowest[rough], *(here.params + step for step in steps)]
        lowest[rough] = _lowest(some, here, points, rounding[rough])
    moved = (lowest != local.params).any(axis=-1)
    # What was measured around the old point does not hold if polishing went far from it.
    moved |= local.norm < 0.99 * height
    close = 0.1 * np.abs(examined) + 1e-6 * np.abs(history.start)
    moved |= (np.abs(local.params - examined) > close).any(axis=-1)

    reason = np.where(level, MINIMUM, STALLED).astype(object)
    reason[~level & (weakest < 1e-4) & has_strayed(local, history).any(axis=-1)] = RUNAWAY
    if len(deficient := np.flatnonzero(~moved & ~local.kept.all(axis=-1))):
        some, here, past = curves.take(deficient), pick(local, deficient), pick(history, deficient)
        reason[deficient[ran_away(some, here, past)]] = RUNAWAY
        reason[deficient[is_dead(some, here, past, _margin(here, rounding[deficient]))]] = NO_EFFECT
    if moved.any():
        put(local, moved, Local.afresh(curves.take(moved), lowest[moved]))
        reason[moved] = MOVED
    return reason


def _rounding(curves: Curves, local: Local, y_norm: Array) -> Array:
    """Measure the residual's noise too, since a model can cancel digits inside."""
    nudge = 1e-12 * local.params * generic(local.params.shape[1])
    behind, centre, ahead = (curves.residuals(local.params + k * nudge) for k in (-1, 0, 1))
    measured = norms(ahead - 2 * centre + behind) / 2
    measured[~(measured < 1e-8 * y_norm)] = 0  # a jump is not noise
    return np.minimum(np.maximum(local.rounding(y_norm), measured), COARSEST * y_norm)


def _margin(local: Local, rounding: Array) -> Array:
    return rounding + 1e-13 * local.norm


def _lowest(curves: Curves, local: Local, points: list[Array], rounding: Array) -> Array:
    """Return the best of the points if it is lower beyond doubt, or else the present one."""
    best, bar = local.params.copy(), local.norm - _margin(local, rounding)
    for point in points:
        norm = norms(curves.residuals(point))
        lower = norm < bar
        best[lower], bar[lower] = point[lower], norm[lower]
    return best


def _polish(curves: Curves, local: Local, corrections: list[Array], rounding: Array) -> None:
    """Drive the gradient down, which still shows progress when the sum of squares cannot."""
    root = local.root
    for correction in (*corrections, np.eye(root.shape[1])):  # Newton, then Gauss-Newton
        live = np.arange(len(root))
        for _ in range(6):
            here = pick(local, live)
            gradient = apply(here.directions.mT, here.values * here.explained) * here.sizes
            step = apply((root.mT @ correction)[live], apply(root[live], gradient))
            there = here.moved(curves.take(live), here.params + step)
            better = (there.gain < 0.9 * here.gain) & (there.norm <= here.norm + 4 * rounding[live])
            better &= (there.kept == here.kept).all(axis=-1)
            put(local, live[better], pick(there, better))
            if not len(live := live[better & (there.gain > 1e-13 * there.norm)]):
                break
