"""Where J is nearly singular: tell a plateau, divergence and a flat minimum from redundancy."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from numerics.curve.function import nearby
from numerics.curve.linearisation import Linearisation
from numerics.curve.problems import CurveBatch
from numerics.inputs import Array, Indices, Mask
from numerics.matrices import apply, norms

COARSE = 1e-8  # a relative error in the slopes, as of a model in float32
DISTANT_FACTORS = (0, *np.outer((1, -1), 100.0 ** np.arange(-8, 9)).ravel())
DRIFT, COARSE_DRIFT = 1e3, 10  # a parameter's change in size, from which it may be diverging
LARGE_TERM = 10  # beside y
OTHER_SCALES = (1, 0.1, 0.01)  # of the start, where a redundancy must show too
SIDE_STEP = 1e-3  # beside the start
CONCENTRATED = 0.4  # the sum of fourth powers of a unit column that lies on one or two rows

# The profile search, along directions too flat for finite differences to show their slope.
MAX_UNCERTAINTY = 0.01  # in standard errors: how far the slopes' errors may hide the minimum
STRIDES = 0.01 * 3.0 ** np.arange(26)  # in standard errors, at the steepest the profile can be
CORRECTIONS = 4
OFF_PROFILE = 0.03  # beside the change in the residuals
SHORTER, SMOOTH = 0.93, 0.3  # a stride this much shorter changes the residuals by at most this
CLEAR_RISE = 10  # in margins


class SearchHistory(NamedTuple):
    start: Array
    y_norm: Array
    top_rank: Any  # the highest rank that J has had


def has_drifted(local: Linearisation, history: SearchHistory) -> Mask:
    """Which parameters have changed size a thousandfold, or make terms that cancel."""
    change = np.abs(local.params / history.start)
    # Coarse slopes lose sight of divergence long before it has gone that far.
    far = np.where(local.errors.max(axis=-1, keepdims=True) > COARSE, COARSE_DRIFT, DRIFT)
    drifted = (history.start != 0) & ((change > far) | (change < 1 / far))
    return drifted | (np.abs(local.params) * local.sizes > LARGE_TERM * history.y_norm[:, None])


def is_saturated(local: Linearisation, start: Array, least: Array) -> Any:
    """Whether some parameter has not shrunk, yet doubling it would change next to nothing."""
    faint = np.abs(local.params) * local.sizes < least[:, None]
    grown = np.abs(local.params) >= np.where(start == 0, 1, np.abs(start))
    return (faint & grown & (local.sizes > 0)).any(axis=-1)


def has_diverged(curves: CurveBatch, local: Linearisation, history: SearchHistory) -> Mask:
    """Whether parameters merged only by heading for a limit, or by closing in on one row."""
    loose = ~local.spectrum.identified() & (local.sizes > 0)
    suspect = (loose & has_drifted(local, history)).any(axis=-1)
    if suspect.any():
        # A redundancy in the model itself would show at every other point too.
        rank, structural = local.kept.sum(axis=-1), history.top_rank <= local.kept.sum(axis=-1)
        for factor in OTHER_SCALES:
            other = Linearisation.afresh(curves, factor * nearby(history.start))
            structural &= (other.kept.sum(axis=-1) <= rank) & ~_acts_on_few_rows(curves, other)
        suspect &= ~structural
    return suspect | _acts_on_few_rows(curves, local)


def is_plateau(
    curves: CurveBatch, local: Linearisation, history: SearchHistory, margin: Array
) -> Mask:
    """Whether a parameter has no slope here, yet matters elsewhere and is not at a minimum."""
    base = np.where(history.start == 0, 1, history.start)
    inactive = local.sizes == 0
    plateau = inactive.all(axis=-1)
    each = np.eye(inactive.shape[1], dtype=bool)
    for one in each[inactive.any(axis=0)]:
        sides = (
            norms(curves.residuals(local.params + k * base * one)) for k in (SIDE_STEP, -SIDE_STEP)
        )
        inactive &= ~(one & (np.minimum(*sides) > local.norm + margin)[:, None])
    plateau &= inactive.any(axis=-1)

    residuals = curves.residuals(local.params)
    for chosen in (inactive, *(inactive & one for one in each)):
        for factor in DISTANT_FACTORS:
            if not (chosen.any(axis=-1) & ~plateau).any():
                break
            elsewhere = np.where(chosen, factor * base, local.params)
            plateau |= (curves.residuals(elsewhere) != residuals).any(axis=-1)
    return plateau


def _acts_on_few_rows(curves: CurveBatch, local: Linearisation) -> Mask:
    """Whether a parameter that is not identified acts on only one or two of many rows."""
    # Without the weights, or one heavy row would count as that.
    unweighted = curves if curves.scale is None else replace(curves, scale=np.sign(curves.scale))
    columns = unweighted.linearised(local.params, local.steps)[:, :-1]
    columns = columns / norms(columns)[..., None] * np.sign(local.sizes)[..., None]
    narrow = ((columns**4).sum(axis=-1) > CONCENTRATED) & ~local.spectrum.identified()
    return narrow.any(axis=-1) & (curves.y.shape[1] > 2 * local.params.shape[1])


def uncertainty(local: Linearisation) -> Array:
    """Return how far the slopes' errors can shift the minimum along each singular direction."""
    return 4 * local.errors.max(axis=-1, keepdims=True) / np.maximum(local.values, 1e-300)


def profile_search(curves: CurveBatch, local: Linearisation, margin: Array) -> tuple[Array, Mask]:
    """Return the lowest point found, and the flat directions whose profile rises on both sides."""
    flat = uncertainty(local) > MAX_UNCERTAINTY
    best, bar, bracketed = local.params.copy(), local.norm - margin, flat.copy()
    if not flat.any():
        return best, bracketed
    both = curves.linearised(local.params, local.steps)
    steep = local.root * ~flat[..., None]
    across, centre = steep @ both[:, :-1], both[:, -1]

    def settled(live: Indices, step: Array) -> tuple[Array, Array, Mask]:
        """Step, and refit the other directions; return the point, residuals and success."""
        some, point = curves.take(live), local.params[live] + step
        for left in range(CORRECTIONS, -1, -1):
            residuals = some.residuals(point)
            correction = apply(across[live], residuals)
            off = norms(correction) > OFF_PROFILE * norms(centre[live] - residuals) + margin[live]
            if not (left and off.any()):
                break
            point = point + apply(steep[live].mT, correction * off[:, None])
        return point, residuals, ~off

    error = local.norm[:, None] / curves.y.shape[1] ** 0.5
    units = local.directions / np.where(local.sizes > 0, local.sizes, np.inf)[:, None]
    units *= (error / np.maximum(local.values, local.noise))[..., None]
    for j in np.flatnonzero(flat.any(axis=0)):
        for unit in (units[:, j], -units[:, j]):
            live, rose = np.flatnonzero(flat[:, j] & unit.any(axis=-1)), np.zeros(len(best), bool)
            for stride in STRIDES:
                if not len(live):
                    break
                point, residuals, on_profile = settled(live, stride * unit[live])
                norm = norms(residuals)
                if (lower := norm < bar[live]).any():
                    # Far out, rounding alone can lower the sum; but it does not vary smoothly.
                    _, beside, _ = settled(live, SHORTER * stride * unit[live])
                    lower &= norms(beside - residuals) < SMOOTH * norms(centre[live] - residuals)
                    best[live[lower]], bar[live[lower]] = point[lower], norm[lower]
                ceiling = (local.norm + CLEAR_RISE * margin)[live]
                rose[live] = on_profile & (norm > ceiling)
                live = live[norm <= ceiling]
            bracketed[:, j] &= rose
    return best, bracketed
