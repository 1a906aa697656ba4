"""The careful route: a trust region on QR and the SVD, with a verdict wherever it comes to rest."""

import itertools

import numpy as np

from numerics.curve import verdict
from numerics.curve.curves import Curves, Outcome, pick, put
from numerics.curve.local import Local
from numerics.curve.plateaus import History
from numerics.inputs import Array, Mask
from numerics.matrices import apply, norms

ROUND = 20  # steps between calibrations of finite differences
MAX_RESTS = 12
FEW_PARAMETERS = 16  # with more, a verdict costs more than a round
CRAWL = 1e-6  # a round that takes less than this off the residual's norm is a rest


def descend(
    curves: Curves, start: Array, origin: Array, budget: Array, *, relative: bool
) -> Outcome:
    """Descend from `origin` in at most `budget` steps; `start` is the user's own.

    Steps are measured by their effect on the model, or, if `relative`, against each
    parameter's own size, which is slower but does not fling a weak parameter far away.
    """
    outcome, width = Outcome.blank(origin), start.shape[1]
    local = Local.afresh(curves, origin)
    y_norm = curves.y_norm()
    y_norm = np.where(y_norm > 0, y_norm, norms(curves.residuals(start)))
    top_rank = local.kept.sum(axis=-1)
    metric, radius = local.sizes.copy(), np.full(len(start), np.nan)
    budget, rests = budget.copy(), np.zeros(len(start), int)

    live = np.arange(len(start))
    for round_number in itertools.count(1):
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
        # Where terms cancel a thousandfold, a slow fall is nearly always a runaway.
        cancelling = np.vecdot(np.abs(local.params), local.sizes)[live] > 1e3 * y_norm[live]
        crawl = np.where(cancelling, 100 * CRAWL, CRAWL)
        falling = np.isin(live, walking) & (local.norm[live] < (1 - crawl) * before[live])
        # Gauss-Newton zigzags when residuals are large, so Newton gets a try now and then.
        judged = ~falling | (round_number.bit_count() == 1 and width <= FEW_PARAMETERS)
        going = falling.copy()
        if len(some := live[judged]):
            here, history = pick(local, some), History(start[some], y_norm[some], top_rank[some])
            reason = verdict.judge(curves.take(some), here, history, budget[some] > 0)
            put(local, some, here)
            budget[some] -= 2 * width  # about what a verdict costs
            rests[some] += (~falling * np.where(cancelling, MAX_RESTS // 2, 1))[judged]
            moved = reason == verdict.MOVED
            still_falling = falling[judged] & (reason != verdict.MINIMUM)
            going[judged] = np.where(moved, rests[some] < MAX_RESTS, still_falling)
            if_last = np.where(cancelling[judged], verdict.RUNAWAY, verdict.STALLED)
            outcome.reason[some] = np.where(moved, if_last, reason)
            radius[live[~falling]] = np.nan
        if not len(live := live[going]):
            break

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
    step, predicted, root = _within(local, scales, radius)
    trial, length = local.params + step, norms(scales * step)
    residuals = curves.residuals(trial)
    quality = _quality(residuals, local.norm, predicted)
    if len(bent := np.flatnonzero(quality < 0.75)):
        # Take out the model's curvature along the step, to follow a bending valley.
        some, root = curves.take(bent), root[bent]
        both = some.linearised(local.params[bent], local.steps[bent])
        curvature = residuals[bent] - both[:, -1] + apply(both[:, :-1].mT, step[bent])
        correction = apply(root.mT, apply(root, apply(both[:, :-1], curvature)))
        corrected = trial[bent] + correction
        second = _quality(some.residuals(corrected), local.norm[bent], predicted[bent])
        helps = (second > quality[bent]) & (norms(scales[bent] * correction) < 0.4 * length[bent])
        trial[bent[helps]], quality[bent[helps]] = corrected[helps], second[helps]
    # Below this the sum of squares cannot tell a better point from a worse one.
    resting = ~(predicted > local.rounding(y_norm) / local.norm / curves.y.shape[1] ** 0.5)

    if len(better := np.flatnonzero(quality > 1e-3)):
        there = pick(local, better).moved(curves.take(better), trial[better])
        put(local, better[there.finite], pick(there, there.finite))
        quality[better[~there.finite]] = -1
    shrunk = np.where(quality < -1, 0.25, 0.5) * np.fmin(radius, length)
    grown = np.where(quality > 0.75, np.maximum(radius, 2 * length), radius)
    return np.where(quality < 0.25, shrunk, grown), resting


def _quality(residuals: Array, norm: Array, predicted: Array) -> Array:
    """Return the share of the predicted fall in the RSS that came true."""
    return np.fmax((1 - (norms(residuals) / norm) ** 2) / predicted, -np.inf)


def _within(local: Local, scales: Array, radius: Array) -> tuple[Array, Array, Array]:
    """Return the best linearised step inside the radius, and the share of the RSS it removes.

    Also return W such that WᵀW is the inverse of JᵀJ with the step's damping.
    """
    root = local.root
    target = np.nan_to_num(local.explained / local.norm[:, None])
    step, share = apply(root.mT, local.explained), np.vecdot(target, target)
    far = ~(norms(scales * step) <= radius)
    if not far.any():
        return step, share, root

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
    root[far] = right / np.sqrt(values**2 + damping)[..., None]
    root[far] /= (scales * local.norm[:, None])[far, None]
    share[far] = np.vecdot(values * along, 2 * target - values * along)
    return step, share, root
