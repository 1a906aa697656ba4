"""The careful route: a trust region on QR and the SVD, with a verdict wherever it comes to rest."""

import numpy as np

from numerics.curve import verdict
from numerics.curve.curves import Curves, Outcome, pick, put
from numerics.curve.local import Local
from numerics.inputs import Array, Mask
from numerics.matrices import apply, norms

ROUND = 20  # steps between calibrations of finite differences
MAX_VERDICTS = 12
CRAWL = 1e-7  # a round that takes less than this off the residual's norm is a rest


def descend(
    curves: Curves, start: Array, origin: Array, budget: Array, *, relative: bool
) -> Outcome:
    """Descend from `origin` in at most `budget` steps; `start` is the user's own.

    Steps are measured by their effect on the model, or, if `relative`, against each
    parameter's own size, which is slower but does not fling a weak parameter far away.
    """
    outcome = Outcome.blank(origin)
    local = Local.afresh(curves, origin)
    y_norm = norms(curves.weighted(curves.y.copy()))
    y_norm = np.where(y_norm > 0, y_norm, norms(curves.residuals(start)))
    top_rank = local.kept.sum(axis=-1)
    if origin is not start:
        top_rank = np.maximum(top_rank, Local.afresh(curves, start).kept.sum(axis=-1))
    metric, radius = local.sizes.copy(), np.full(len(start), np.nan)
    budget, verdicts = budget.copy(), np.zeros(len(start), int)

    live = np.arange(len(start))
    while len(live):
        before, walking = local.norm.copy(), live[local.finite[live] & (budget[live] > 0)]
        for _ in range(ROUND):
            if not len(walking):
                break
            here = pick(local, walking)
            metric[walking] = np.maximum(metric[walking], here.sizes)
            scales = _scales(here, metric[walking], start[walking], y_norm[walking], relative)
            radius[walking], resting = _step(
                curves.take(walking), here, scales, radius[walking], y_norm[walking]
            )
            put(local, walking, here)
            top_rank[walking] = np.maximum(top_rank[walking], here.kept.sum(axis=-1))
            budget[walking] -= 1
            walking = walking[~resting & (budget[walking] > 0)]

        if local.steps[live].any() or not curves.function.has_slopes:
            put(local, live, Local.afresh(curves.take(live), local.params[live]))
        walking = walking[local.norm[walking] < (1 - CRAWL) * before[walking]]
        resting = np.setdiff1d(live, walking)
        if len(resting):
            here = pick(local, resting)
            history = verdict.History(start[resting], y_norm[resting], top_rank[resting])
            reason = verdict.judge(curves.take(resting), here, history, budget[resting] > 0)
            put(local, resting, here)
            verdicts[resting] += 1
            moved = reason == verdict.MOVED
            reason[moved & (verdicts[resting] >= MAX_VERDICTS)] = verdict.STALLED
            outcome.reason[resting], radius[resting] = reason, np.nan
            walking = np.union1d(walking, resting[reason == verdict.MOVED])
        live = walking

    return outcome._replace(
        params=local.params,
        residual_norm=local.norm,
        unit_error=norms(local.root.mT),
        rank=local.kept.sum(axis=-1),
        identified=local.spectrum.identified(),
    )


def _scales(local: Local, metric: Array, start: Array, y_norm: Array, relative: bool) -> Array:
    """Return the length of a unit change in each parameter."""
    by_effect = np.where(metric > 0, metric / y_norm[:, None], 1)
    if not relative:
        return by_effect
    return np.where(
        start == 0, by_effect, 1 / np.maximum(np.abs(local.params), 0.1 * np.abs(start))
    )


def _step(
    curves: Curves, local: Local, scales: Array, radius: Array, y_norm: Array
) -> tuple[Array, Mask]:
    """Try one step, updating `local` in place; return the new radius and who has come to rest."""
    reach = norms(scales * local.params)
    radius = np.where(np.isnan(radius), 0.3 * np.where(reach > 0, reach, 1), radius)
    step, predicted = _within(local, scales, radius)
    trial = local.params + step
    actual = 1 - (norms(curves.residuals(trial)) / local.norm) ** 2
    quality = np.nan_to_num(actual / predicted, nan=-1.0)
    # Below this the sum of squares cannot tell a better point from a worse one.
    resting = ~(predicted > local.rounding(y_norm) / local.norm / curves.y.shape[1] ** 0.5)

    if len(better := np.flatnonzero(quality > 1e-3)):
        there = pick(local, better).moved(curves.take(better), trial[better])
        put(local, better[there.finite], pick(there, there.finite))
        quality[better[~there.finite]] = -1
    length = norms(scales * step)
    shrunk = np.where(quality < -1, 0.25, 0.5) * np.fmin(radius, length)
    grown = np.where(quality > 0.75, np.maximum(radius, 2 * length), radius)
    return np.where(quality < 0.25, shrunk, grown), resting


def _within(local: Local, scales: Array, radius: Array) -> tuple[Array, Array]:
    """Return the best linearised step inside the radius, and the share of the RSS it removes."""
    target = np.nan_to_num(local.explained / local.norm[:, None])
    step, share = apply(local.root.mT, local.explained), np.vecdot(target, target)
    far = ~(norms(scales * step) <= radius)
    if not far.any():
        return step, share

    slopes = (local.values * local.kept)[..., None] * local.directions
    slopes = (slopes * (local.sizes / scales / local.norm[:, None])[:, None])[far]
    left, values, right = np.linalg.svd(np.nan_to_num(slopes, posinf=0, neginf=0))
    target, limit = apply(left.mT, target[far]), radius[far, None]
    # Newton's method on 1/length, which is nearly linear in the damping, approaches from below.
    pull = values * target
    damping = np.maximum((np.abs(pull) / limit - values**2).max(axis=-1, keepdims=True), 1e-300)
    for _ in range(20):
        along = pull / (values**2 + damping)
        length = norms(along)[:, None]
        if not (length > 1.05 * limit).any():
            break
        slope = np.vecdot(along / length, along / length / (values**2 + damping))[:, None]
        damping += np.where(length > 1.05 * limit, (length / limit - 1) / slope, 0)
    step[far] = apply(right.mT, along) / scales[far]
    share[far] = np.vecdot(values * along, 2 * target - values * along)
    return step, share
