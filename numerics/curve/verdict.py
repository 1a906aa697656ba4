"""Decide whether a point of rest is a minimum; if a lower point is close by, move there."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from numerics.curve.curves import Curves, pick, put
from numerics.curve.function import generic
from numerics.curve.local import Local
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


class History(NamedTuple):
    start: Array
    y_norm: Array
    top_rank: Any  # the highest rank that J has had


def judge(curves: Curves, local: Local, history: History, has_steps: Mask) -> Any:
    """Return each problem's verdict. `local` moves, in place, to the best point found."""
    reason = np.where(local.finite, OUT_OF_STEPS, NOT_FINITE).astype(object)
    rounding = _rounding(curves, local, history.y_norm)
    exact = local.norm <= 8 * rounding
    reason[exact] = MINIMUM
    promising = has_steps | (local.gain <= 1e-5 * local.norm)
    if len(rest := np.flatnonzero(local.finite & ~exact & promising)):
        here = pick(local, rest)
        reason[rest] = _examine(curves.take(rest), here, pick(history, rest), rounding[rest])
        put(local, rest, here)
    return reason


def _examine(curves: Curves, local: Local, history: History, rounding: Array) -> Any:
    around = Surroundings(curves, local, rounding, history.y_norm)
    lower = _lowest(curves, local, around.escapes(), rounding)
    moved = (lower != local.params).any(axis=-1)
    _polish(curves, local, around.newton_correction(), rounding)

    error = local.norm / curves.y.shape[1] ** 0.5
    weakest = np.where(local.kept, local.values, 1).min(axis=-1)
    blur = np.minimum(4 * local.errors.max(axis=-1) / weakest, 0.01)
    level = local.gain <= (TOLERANCE + blur) * error + 4 * rounding
    # Polishing may have gone where the escape would; only what lies lower still counts.
    moved &= norms(curves.residuals(lower)) < local.norm - _margin(local, rounding)

    if len(rough := np.flatnonzero(~level & ~moved)):
        some, here = curves.take(rough), pick(local, rough)
        steps, level[rough] = Surroundings(
            some, here, rounding[rough], history.y_norm[rough]
        ).kinks()
        lower[rough] = _lowest(some, here, steps, rounding[rough])
        moved[rough] = (lower[rough] != here.params).any(axis=-1)

    reason = np.where(level, MINIMUM, STALLED).astype(object)
    if len(deficient := np.flatnonzero(~moved & ~local.kept.all(axis=-1))):
        dead, runaway = _degenerate(
            curves.take(deficient), pick(local, deficient), pick(history, deficient)
        )
        reason[deficient[runaway]], reason[deficient[dead]] = RUNAWAY, NO_EFFECT
    if moved.any():
        put(local, moved, Local.afresh(curves.take(moved), lower[moved]))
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


def _lowest(curves: Curves, local: Local, steps: Iterable[Array], rounding: Array) -> Array:
    """Return the best point that the steps lead to, if it is lower beyond doubt."""
    best, bar = local.params.copy(), local.norm - _margin(local, rounding)
    for step in steps:
        norm = norms(curves.residuals(local.params + step))
        lower = norm < bar
        best[lower], bar[lower] = (local.params + step)[lower], norm[lower]
    return best


def _polish(curves: Curves, local: Local, correction: Array, rounding: Array) -> None:
    """Drive the gradient down, which still shows progress when the sum of squares cannot."""
    root = local.root
    for inverse in (root.mT @ correction @ root, root.mT @ root):  # Newton, then Gauss-Newton
        live = np.arange(len(root))
        for _ in range(6):
            here = pick(local, live)
            gradient = apply(here.directions.mT, here.values * here.explained) * here.sizes
            there = here.moved(curves.take(live), here.params + apply(inverse[live], gradient))
            better = (there.gain < 0.9 * here.gain) & (there.norm <= here.norm + 4 * rounding[live])
            better &= (there.kept == here.kept).all(axis=-1)
            put(local, live[better], pick(there, better))
            if not len(live := live[better & (there.gain > 1e-13 * there.norm)]):
                break


def _degenerate(curves: Curves, local: Local, history: History) -> tuple[Mask, Mask]:
    """Tell a plateau and a runaway from parameters that are merely redundant."""
    silent = local.sizes == 0
    loose = ~local.spectrum.identified() & ~silent
    columns = curves.linearised(local.params, local.steps)[:, :-1] / local.sizes[..., None]
    one_or_two_rows = (columns**4).sum(axis=-1) > 0.4
    spike = (loose & one_or_two_rows).any(axis=-1) & (curves.y.shape[1] > 2 * silent.shape[1])

    change = np.abs(local.params / history.start)
    drifted = (history.start != 0) & ((change > 1e3) | (change < 1e-3))
    cancelling = np.abs(local.params) * local.sizes > 10 * history.y_norm[:, None]
    lost_rank = local.kept.sum(axis=-1) < history.top_rank
    runaway = spike | (lost_rank & (loose & (drifted | cancelling)).any(axis=-1))

    dead = silent.all(axis=-1)
    if silent.any():
        # A parameter that matters at no size at all is simply unused.
        residuals, base = (
            curves.residuals(local.params),
            np.where(history.start == 0, 1, history.start),
        )
        for chosen in (silent, *(silent & one for one in np.eye(silent.shape[1], dtype=bool))):
            for factor in (0, *np.outer((1, -1), 100.0 ** np.arange(-8, 9)).ravel()):
                if not (chosen.any(axis=-1) & ~dead).any():
                    break
                elsewhere = np.where(chosen, factor * base, local.params)
                dead |= (curves.residuals(elsewhere) != residuals).any(axis=-1)
    return dead, runaway
