"""Where J lacks rank, tell a plateau or a runaway from parameters that are merely redundant."""

from typing import Any, NamedTuple

import numpy as np

from numerics.curve.curves import Curves
from numerics.curve.function import nearby
from numerics.curve.local import Local
from numerics.inputs import Array, Mask
from numerics.matrices import norms

COARSE = 1e-8  # a relative error in the slopes, as of a model in float32
FAR_AND_WIDE = (0, *np.outer((1, -1), 100.0 ** np.arange(-8, 9)).ravel())


class History(NamedTuple):
    start: Array
    y_norm: Array
    top_rank: Any  # the highest rank that J has had


def has_strayed(local: Local, history: History) -> Mask:
    """Which parameters have changed size a thousandfold, or make terms that cancel."""
    change = np.abs(local.params / history.start)
    # Coarse slopes lose sight of a runaway long before it has gone that far.
    far = np.where(local.errors.max(axis=-1, keepdims=True) > COARSE, 10, 1e3)
    drifted = (history.start != 0) & ((change > far) | (change < 1 / far))
    return drifted | (np.abs(local.params) * local.sizes > 10 * history.y_norm[:, None])


def is_faint(local: Local, start: Array, least: Array) -> Any:
    """Whether some parameter has not shrunk, yet doubling it would change next to nothing."""
    faint = np.abs(local.params) * local.sizes < least[:, None]
    grown = np.abs(local.params) >= np.where(start == 0, 1, np.abs(start))
    return (faint & grown & (local.sizes > 0)).any(axis=-1)


def ran_away(curves: Curves, local: Local, history: History) -> Mask:
    """Whether parameters merged only by heading for a limit, or by closing in on one row."""
    loose = ~local.spectrum.identified() & (local.sizes > 0)
    suspect = (loose & has_strayed(local, history)).any(axis=-1)
    if suspect.any():
        # A redundancy in the model itself would show at every other point too.
        rank, structural = local.kept.sum(axis=-1), history.top_rank <= local.kept.sum(axis=-1)
        for factor in (1, 0.1, 0.01):
            other = Local.afresh(curves, factor * nearby(history.start))
            structural &= (other.kept.sum(axis=-1) <= rank) & ~_is_spike(curves, other)
        suspect &= ~structural
    return suspect | _is_spike(curves, local)


def is_dead(curves: Curves, local: Local, history: History, margin: Array) -> Mask:
    """Whether a parameter has no slope here, yet matters elsewhere and is not at a minimum."""
    base = np.where(history.start == 0, 1, history.start)
    silent = local.sizes == 0
    dead = silent.all(axis=-1)
    each = np.eye(silent.shape[1], dtype=bool)
    for one in each[silent.any(axis=0)]:
        sides = (norms(curves.residuals(local.params + k * base * one)) for k in (1e-3, -1e-3))
        silent &= ~(one & (np.minimum(*sides) > local.norm + margin)[:, None])
    dead &= silent.any(axis=-1)

    residuals = curves.residuals(local.params)
    for chosen in (silent, *(silent & one for one in each)):
        for factor in FAR_AND_WIDE:
            if not (chosen.any(axis=-1) & ~dead).any():
                break
            elsewhere = np.where(chosen, factor * base, local.params)
            dead |= (curves.residuals(elsewhere) != residuals).any(axis=-1)
    return dead


def _is_spike(curves: Curves, local: Local) -> Mask:
    """Whether a parameter that is not identified acts on only one or two of many rows."""
    columns = curves.linearised(local.params, local.steps)[:, :-1] / local.sizes[..., None]
    narrow = ((columns**4).sum(axis=-1) > 0.4) & ~local.spectrum.identified()
    return narrow.any(axis=-1) & (curves.y.shape[1] > 2 * local.params.shape[1])
