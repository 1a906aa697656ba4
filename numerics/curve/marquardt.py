"""Levenberg-Marquardt on the normal equations, for all problems at once.

It certifies only a well-conditioned minimum that it converges to quickly, and leaves the rest
where they got to, for the trust region.
"""

from typing import Any, NamedTuple

import numpy as np

from numerics.curve import differences
from numerics.curve.function import ModelFunction, generic, nearby
from numerics.curve.problems import CurveBatch, CurveSolution
from numerics.inputs import Array, Indices, Mask
from numerics.matrices import (
    EPS,
    SMALLEST,
    apply,
    column_squares,
    diagonal,
    in_range,
    inverse_root,
)

MAX_INFLATION = 1e7
MAX_ROUNDING = 1e-9  # beside y; more means that terms cancel
TOLERANCE = 2e-9  # in standard errors
FIRST_DAMPING = 0.1  # bolder first steps land in a wrong basin more often
LEAST_DAMPING = 1e-13
FASTEST_SHRINK = 0.1
LEAST_QUALITY = 0.05  # the share of its predicted gain that a step must deliver
NEAR = 3e-2  # a Gauss-Newton step that removes so little of the residual's norm is taken undamped
NEARLY_EXACT = 1e-4  # and so is a residual this small beside y
PERTURBATION = 1e5  # in tolerances


class Iterate(NamedTuple):
    """The unfinished problems. Arrays are in Fortran order, so inner loops run over the batch."""

    problem: Any
    params: Array
    gram: Array  # of [J r]
    y_norm: Array
    damping: Array
    growth: Array  # of the damping, at the next rejected step
    metric: Array  # the largest squared norm that each column of J has had
    largest: Array  # the largest size that each parameter has had
    restraint: Array  # zero for a parameter whose start gives no size
    last_gain: Array
    perturbed: Mask


class Proposal(NamedTuple):
    step: Array
    predicted: Array  # the fall in the RSS
    allowance: Array  # a rise in the RSS that would not count against the step
    near: Mask


def descend(
    curves: CurveBatch, start: Array, max_steps: int, damping: float = FIRST_DAMPING
) -> tuple[CurveSolution, Array]:
    """Return the solution, and how many steps each problem took."""
    solution, taken = CurveSolution.blank(start), np.zeros(len(start), int)
    state = _first_state(curves, start, damping)
    for steps in range(max_steps + 1):
        plan, leaving = _plan(curves, state, solution, last=steps == max_steps)
        if leaving.any():
            taken[state.problem[leaving]] = steps
            if not len(stay := np.flatnonzero(~leaving)):
                break
            state, plan, curves = _keep(state, stay), _keep(plan, stay), curves.take(stay)
        state = _try_step(curves, state, plan)
    return solution, taken


def _first_state(curves: CurveBatch, start: Array, damping: float) -> Iterate:
    count = len(start)
    never = np.zeros(count, bool)
    gram = _gram(curves, start, np.abs(start), never)
    steep = np.isfinite(gram[:, -1, -1]) & ~np.isfinite(gram[:, -1, :-1]).all(axis=-1)
    if steep.any():  # such as √a at a = 0
        start = np.where(steep[:, None], nearby(start), start)
        gram = _gram(curves, start, np.abs(start), never)
    start = np.array(start, order="F")
    return Iterate(
        np.arange(count),
        start,
        gram,
        curves.y_norm(),
        np.full(count, damping),
        np.full(count, 4.0),
        np.full_like(start, SMALLEST**2),
        np.abs(start),
        np.where(start == 0, 0.0, 1.0),
        np.zeros(count),
        never,
    )


def _plan(
    curves: CurveBatch, state: Iterate, solution: CurveSolution, *, last: bool
) -> tuple[Proposal, Mask]:
    """Choose the next steps, and write into `solution` the problems that leave instead."""
    normal, gradient, rss = state.gram[:, :-1, :-1], state.gram[:, -1, :-1], state.gram[:, -1, -1]
    squares, norm = diagonal(normal), np.sqrt(rss)
    metric = np.maximum(state.metric, squares, out=state.metric)
    # Damping relative changes too stops a weak parameter from being flung away or across zero.
    ridge = state.damping[:, None] * (
        metric + state.restraint * rss[:, None] / (state.largest**2 + SMALLEST**2)
    )
    damped = normal.copy(order="F")
    np.einsum("bii->bi", damped)[...] += ridge
    root, damped = inverse_root(normal), inverse_root(damped)
    explained, variances = apply(root, gradient), column_squares(root)
    gain = np.sqrt(_dot(explained, explained))
    step = apply(damped.mT, apply(damped, gradient))
    predicted = _dot(step, gradient + ridge * step)

    tolerance, most_inflation, most_rounding = _limits(curves.function)
    terms = _dot(np.abs(state.params), np.sqrt(squares))
    rounding = 2 * curves.function.precision * (state.y_norm + terms)
    enough = np.maximum(tolerance * norm / curves.y.shape[1] ** 0.5, rounding)
    safe = (_dot(squares, variances) <= most_inflation) & (rounding <= most_rounding * state.y_norm)
    # What will remain after one more step, if the gain goes on shrinking at its last rate.
    rate = gain / state.last_gain
    remaining = gain * np.where(rate < 0.5, np.maximum(2 * rate, 0.03), 2)
    state.last_gain[...] = gain
    done = safe & state.perturbed & (remaining <= enough)

    on_course = state.growth == 4
    near = (predicted <= NEAR**2 * rss) | (norm <= NEARLY_EXACT * state.y_norm)
    near &= safe & on_course & (predicted >= 0.9 * gain**2)
    allowance = norm * rounding
    hopeful = (predicted > np.where(safe, allowance, 1e-9 * rss)) | (safe & on_course)
    leaving = done | last | ~(hopeful & np.isfinite(predicted)) | (state.growth > 1e4)
    if leaving.any():
        done[done] = in_range(np.sqrt(squares[done])).all(axis=-1)
        gone, finished = state.problem[leaving], state.problem[done]
        solution.params[gone] = (state.params + _where(done, apply(root.mT, explained), 0))[leaving]
        solution.residual_norm[gone] = np.sqrt(np.maximum(rss - _where(done, gain**2, 0), 0))[
            leaving
        ]
        solution.root[finished], solution.reason[finished] = root[done], ""

    if near.any():
        # Gauss-Newton reaches a saddle only along a line of symmetry. A push off any such line,
        # which then has to die away, shows that the point attracts from all sides.
        perturbation = np.where(
            near & ~state.perturbed, np.minimum(PERTURBATION * enough, NEAR * norm), 0
        )
        pushed = explained + np.outer(generic(step.shape[1]), perturbation).T
        step, allowance = (
            _where(near, apply(root.mT, pushed), step),
            allowance + 4 * perturbation**2,
        )
    return Proposal(step, predicted, allowance, near), leaving


def _limits(function: ModelFunction) -> tuple[float, float, float]:
    """Return the tolerance, and the most inflation and rounding, that the slopes can bear."""
    if function.precision > EPS:
        return 1e-4, 1e4, 1e-5
    return TOLERANCE if function.has_slopes else 1e-8, MAX_INFLATION, MAX_ROUNDING


def _try_step(curves: CurveBatch, state: Iterate, plan: Proposal) -> Iterate:
    trial = state.params + plan.step
    largest = state.largest
    if not curves.function.has_slopes:
        # A parameter that started at zero has no size of its own, so take one from its effect.
        unsized = (state.restraint == 0) & (state.metric > SMALLEST**2)
        largest = np.maximum(largest, unsized * 3 * state.y_norm[:, None] / np.sqrt(state.metric))
    gram = _gram(curves, trial, largest, plan.near | state.perturbed)
    quality = (state.gram[:, -1, -1] - gram[:, -1, -1] + plan.allowance) / plan.predicted
    accepted = (quality > LEAST_QUALITY) & np.isfinite(np.einsum("bii->b", gram))
    centred = 2 * np.minimum(quality, 1) - 1
    shrink = np.maximum(1 - centred * centred * centred, FASTEST_SHRINK)  # Nielsen's rule
    if len(back := np.flatnonzero(~accepted)):
        trial[back], gram[back] = state.params[back], state.gram[back]
    return state._replace(
        params=trial,
        gram=gram,
        damping=np.maximum(state.damping * np.where(accepted, shrink, state.growth), LEAST_DAMPING),
        growth=np.where(accepted, 4, 2 * state.growth),
        largest=np.maximum(state.largest, np.abs(trial)),
        perturbed=state.perturbed | (accepted & plan.near),
    )


def _gram(curves: CurveBatch, params: Array, largest: Array, precise: Mask) -> Array:
    def by(some: slice, out: Array) -> Array:
        sizes = np.maximum(np.abs(params[some]), 0.03 * largest[some])
        sizes[sizes == 0] = 1
        return differences.quick(curves.function, params[some], sizes, precise[some], out)

    return np.asfortranarray(curves.gram(params, None if curves.function.has_slopes else by))


def _keep(record: Any, problems: Indices) -> Any:
    return type(record)(*(field.T.take(problems, axis=-1).T for field in record))


def _where(problems: Mask, chosen: Array, other: Any) -> Array:
    return np.where(problems, chosen.T, np.transpose(other)).T


def _dot(a: Array, b: Array) -> Array:
    return np.einsum("bi,bi->b", a, b)
