"""A trust-region method on QR and the SVD, with a convergence test wherever it stalls."""

import itertools

import numpy as np

from numerics.curve import convergence
from numerics.curve.degeneracy import SearchHistory
from numerics.curve.linearisation import Linearisation
from numerics.curve.problems import CurveBatch, CurveSolution, pick, put
from numerics.inputs import Array, Mask
from numerics.matrices import apply, norms

ROUND = 20  # steps between calibrations of finite differences
MAX_STALLS = 12
CANCELLATION = 1e3  # the size of the model's terms beside y, from which they count as cancelling
CANCELLING_PROGRESS = 1e-4  # MIN_PROGRESS where they do

# The radius.
FIRST_RADIUS = 0.3  # beside the scaled parameters
RADIUS_SLACK = 1.05
MIN_SCALE = 0.1  # beside the start, for relative steps
MAX_ACCELERATION = 0.4  # beside the step
DAMPING_ITERATIONS = 20

# A step's quality is the share of its predicted gain that came true.
ACCEPTABLE, POOR, GOOD = 1e-3, 0.25, 0.75
FEW_PARAMETERS = 16  # with more, a convergence test costs more than a round
MIN_PROGRESS = 1e-6  # a round that takes less than this off the residual's norm is a stall


def descend(
    curves: CurveBatch, start: Array, origin: Array, budget: Array, *, relative: bool
) -> CurveSolution:
    """Descend from `origin` in at most `budget` steps; `start` is the user's own.

    Steps are measured by their effect on the model, or, if `relative`, against each
    parameter's own size, which is slower but does not fling a weak parameter far away.
    """
    solution, width = CurveSolution.blank(origin), start.shape[1]
    local = Linearisation.afresh(curves, origin)
    y_norm = curves.y_norm()
    y_norm = np.where(y_norm > 0, y_norm, norms(curves.residuals(start)))
    top_rank = local.kept.sum(axis=-1)
    metric, radius = local.sizes.copy(), np.full(len(start), np.nan)
    budget, stalls = budget.copy(), np.zeros(len(start), int)

    live = np.arange(len(start))
    for round_number in itertools.count(1):
        before, active = local.norm.copy(), live[local.finite[live] & (budget[live] > 0)]
        for _ in range(ROUND):
            if not len(active):
                break
            here = pick(local, active)
            metric[active] = np.maximum(metric[active], here.sizes)
            scales = _scales(here, metric[active], start[active], y_norm[active], relative)
            radius[active], stalled = _step(
                curves.take(active), here, scales, radius[active], y_norm[active]
            )
            put(local, active, here)
            top_rank[active] = np.maximum(top_rank[active], here.kept.sum(axis=-1))
            budget[active] -= 1
            active = active[~stalled & (budget[active] > 0)]

        if local.steps[live].any() or not curves.function.has_slopes:
            put(local, live, Linearisation.afresh(curves.take(live), local.params[live]))
        # Where terms cancel a thousandfold, a slow fall is nearly always divergence.
        cancelling = (
            np.vecdot(np.abs(local.params), local.sizes)[live] > CANCELLATION * y_norm[live]
        )
        progress = np.where(cancelling, CANCELLING_PROGRESS, MIN_PROGRESS)
        falling = np.isin(live, active) & (local.norm[live] < (1 - progress) * before[live])
        # Gauss-Newton zigzags when residuals are large, so Newton gets a try now and then.
        tested = ~falling | (round_number.bit_count() == 1 and width <= FEW_PARAMETERS)
        going = falling.copy()
        if len(some := live[tested]):
            here, history = (
                pick(local, some),
                SearchHistory(start[some], y_norm[some], top_rank[some]),
            )
            reason = convergence.diagnose(curves.take(some), here, history, budget[some] > 0)
            put(local, some, here)
            budget[some] -= 2 * width  # about what the test costs
            stalls[some] += (~falling * np.where(cancelling, MAX_STALLS // 2, 1))[tested]
            moved = reason == convergence.MOVED
            still_falling = falling[tested] & (reason != convergence.MINIMUM)
            going[tested] = np.where(moved, stalls[some] < MAX_STALLS, still_falling)
            if_last = np.where(cancelling[tested], convergence.DIVERGED, convergence.STALLED)
            solution.reason[some] = np.where(moved, if_last, reason)
            radius[live[~falling]] = np.nan
        if not len(live := live[going]):
            break

    return solution._replace(
        params=local.params,
        residual_norm=local.norm,
        root=local.root,
        sizes=local.sizes,
        rank=local.kept.sum(axis=-1),
        identified=local.spectrum.identified(),
    )


def _scales(
    local: Linearisation, metric: Array, start: Array, y_norm: Array, relative: bool
) -> Array:
    """Return the length of a unit change in each parameter."""
    by_effect = np.where(metric > 0, metric / y_norm[:, None], 1)
    if not relative:
        return by_effect
    return np.where(
        start == 0, by_effect, 1 / np.maximum(np.abs(local.params), MIN_SCALE * np.abs(start))
    )


def _step(
    curves: CurveBatch, local: Linearisation, scales: Array, radius: Array, y_norm: Array
) -> tuple[Array, Mask]:
    """Try one step, updating `local` in place; return the new radius and which have stalled."""
    reach = norms(scales * local.params)
    radius = np.where(np.isnan(radius), FIRST_RADIUS * np.where(reach > 0, reach, 1), radius)
    step, predicted, root = _within(local, scales, radius)
    trial, length = local.params + step, norms(scales * step)
    residuals = curves.residuals(trial)
    quality = _quality(residuals, local.norm, predicted)
    if len(bent := np.flatnonzero(quality < GOOD)):
        # Geodesic acceleration: take out the model's curvature along the step.
        some, root = curves.take(bent), root[bent]
        both = some.linearised(local.params[bent], local.steps[bent])
        curvature = residuals[bent] - both[:, -1] + apply(both[:, :-1].mT, step[bent])
        correction = apply(root.mT, apply(root, apply(both[:, :-1], curvature)))
        corrected = trial[bent] + correction
        second = _quality(some.residuals(corrected), local.norm[bent], predicted[bent])
        helps = (second > quality[bent]) & (
            norms(scales[bent] * correction) < MAX_ACCELERATION * length[bent]
        )
        trial[bent[helps]], quality[bent[helps]] = corrected[helps], second[helps]
    # Below this the sum of squares cannot tell a better point from a worse one.
    stalled = ~(predicted > local.rounding(y_norm) / local.norm / curves.y.shape[1] ** 0.5)

    if len(better := np.flatnonzero(quality > ACCEPTABLE)):
        there = pick(local, better).moved(curves.take(better), trial[better])
        put(local, better[there.finite], pick(there, there.finite))
        quality[better[~there.finite]] = -1
    shrunk = np.where(quality < -1, 0.25, 0.5) * np.fmin(radius, length)
    grown = np.where(quality > GOOD, np.maximum(radius, 2 * length), radius)
    return np.where(quality < POOR, shrunk, grown), stalled


def _quality(residuals: Array, norm: Array, predicted: Array) -> Array:
    """Return the share of the predicted fall in the RSS that came true."""
    return np.fmax((1 - (norms(residuals) / norm) ** 2) / predicted, -np.inf)


def _within(local: Linearisation, scales: Array, radius: Array) -> tuple[Array, Array, Array]:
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
    for _ in range(DAMPING_ITERATIONS):
        along = pull / (values**2 + damping)
        length = norms(along)[:, None]
        if not (length > RADIUS_SLACK * limit).any():
            break
        slope = np.vecdot(along / length, along / length / (values**2 + damping))[:, None]
        damping += np.where(length > RADIUS_SLACK * limit, (length / limit - 1) / slope, 0)
    step[far] = apply(right.mT, along) / scales[far]
    root[far] = right / np.sqrt(values**2 + damping)[..., None]
    root[far] /= (scales * local.norm[:, None])[far, None]
    share[far] = np.vecdot(values * along, 2 * target - values * along)
    return step, share, root
