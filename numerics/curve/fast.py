"""The fast route: Levenberg-Marquardt on the normal equations, for all problems at once.

It certifies only a well-conditioned minimum that it converges to quickly, and leaves the rest
where they got to, for the careful route.
"""

from typing import Any, NamedTuple

import numpy as np

from numerics.curve import differences
from numerics.curve.curves import Curves, Outcome, pick
from numerics.curve.function import generic
from numerics.inputs import Array, Mask
from numerics.matrices import EPS, apply, column_squares, diagonal, in_range, inverse_root, norms

MAX_INFLATION = 1e7
TOLERANCE = 3e-10  # in standard errors
DIFFERENCES_TOLERANCE = 1e-8
FIRST_DAMPING = 1e-2
LEAST_DAMPING = 1e-13
NEAR = 1e-2  # a Gauss-Newton step that removes so little of the residual's norm is the endgame
KICK = 1e5  # in tolerances


class State(NamedTuple):
    problem: Any
    params: Array
    gram: Array  # of [J r]
    y_norm: Array
    damping: Array
    growth: Array  # of the damping, at the next rejected step
    metric: Array  # the largest squared norm that each column of J has had
    largest: Array  # the largest size that each parameter has had
    last_gain: Array
    kicked: Mask


def descend(curves: Curves, start: Array, max_steps: int) -> tuple[Outcome, Array]:
    """Return the outcome, and how many steps each problem took."""
    count, p = start.shape
    rows = curves.y.shape[1]
    tolerance = TOLERANCE if curves.function.has_slopes else DIFFERENCES_TOLERANCE
    outcome, taken = Outcome.blank(start), np.zeros(count, int)
    never = np.zeros(count, bool)
    state = State(
        np.arange(count),
        start,
        _gram(curves, start, np.abs(start), never),
        norms(curves.weighted(curves.y.copy())),
        np.full(count, FIRST_DAMPING),
        np.full(count, 4.0),
        np.zeros((count, p)),
        np.abs(start),
        np.zeros(count),
        never,
    )
    for steps in range(max_steps + 1):
        normal, gradient, rss = state.gram[:, :p, :p], state.gram[:, p, :p], state.gram[:, p, p]
        squares, norm = diagonal(normal), np.sqrt(rss)
        metric = np.maximum(state.metric, squares)
        ridge = state.damping[:, None] * np.where(metric > 0, metric, 1)
        root, damped = inverse_root(normal), inverse_root(normal + ridge[..., None] * np.eye(p))
        explained = apply(root, gradient)
        gain = np.sqrt(_dot(explained, explained))
        step = apply(damped.mT, apply(damped, gradient))
        predicted = _dot(step, gradient + ridge * step)

        rounding = 2 * EPS * (state.y_norm + _dot(np.abs(state.params), np.sqrt(squares)))
        enough = np.maximum(tolerance * norm / rows**0.5, rounding)
        variances = column_squares(root)
        safe = (_dot(squares, variances) <= MAX_INFLATION) & (rounding <= 1e-9 * state.y_norm)
        rate = gain / state.last_gain
        remaining = gain * np.where(rate < 0.5, np.maximum(2 * rate, 0.03), 2)
        done = safe & state.kicked & (remaining <= enough)
        near = (gain <= NEAR * norm) | (norm <= 1e-5 * state.y_norm)
        near &= safe & (predicted >= 0.9 * gain**2)
        noise = norm * rounding
        stuck = ~(
            near | (predicted > np.where(safe, noise, 1e-9 * rss)) | (safe & (state.growth == 4))
        )
        stuck |= (state.growth > np.where(near, 8, 1e4)) | ~np.isfinite(predicted)

        if (leaving := done | stuck | (steps == max_steps)).any():
            done[done] = in_range(np.sqrt(squares[done])).all(axis=-1)
            outcome.params[state.problem[leaving]] = state.params[leaving]
            taken[state.problem[leaving]] = steps
            finished = state.problem[done]
            outcome.params[finished] += apply(root[done].mT, explained[done])
            outcome.residual_norm[finished] = np.sqrt(np.maximum(rss - gain**2, 0))[done]
            outcome.unit_error[finished], outcome.reason[finished] = np.sqrt(variances[done]), ""
            if leaving.all():
                break

        # Gauss-Newton reaches a saddle only along a line of symmetry. A push off any such line,
        # which then has to die away, shows that the point attracts from all sides.
        kicking = near & ~state.kicked
        if kicking.any():
            kick = np.where(kicking, np.clip(KICK * enough, 0, NEAR * norm), 0)
            step += kick[:, None] * np.where(kicking[:, None], generic(p) @ root, 0)
            noise = noise + 4 * kick**2

        state = state._replace(metric=metric, last_gain=gain)
        if leaving.any():
            stay = np.flatnonzero(~leaving)
            state, curves = pick(state, stay), curves.take(stay)
            step, predicted, noise, near = step[stay], predicted[stay], noise[stay], near[stay]
        state = _try_step(curves, state, step, predicted, noise, near)
    return outcome, taken


def _try_step(
    curves: Curves, state: State, step: Array, predicted: Array, noise: Array, near: Mask
) -> State:
    trial = state.params + step
    gram = _gram(curves, trial, state.largest, near | state.kicked)
    quality = (state.gram[:, -1, -1] - gram[:, -1, -1] + noise) / predicted
    accepted = (quality > 0.05) & np.isfinite(np.einsum("bii->b", gram))
    shrink = np.where(near, 1e-3, np.maximum(1 - (2 * np.minimum(quality, 1) - 1) ** 3, 0.1))
    if not accepted.all():
        trial[~accepted], gram[~accepted] = state.params[~accepted], state.gram[~accepted]
    damping = state.damping * np.where(accepted, shrink, state.growth)
    return state._replace(
        params=trial,
        gram=gram,
        damping=np.maximum(damping, LEAST_DAMPING),
        growth=np.where(accepted, 4, 2 * state.growth),
        largest=np.maximum(state.largest, np.abs(trial)),
        kicked=np.where(accepted, near | state.kicked, state.kicked),
    )


def _gram(curves: Curves, params: Array, largest: Array, precise: Mask) -> Array:
    if curves.function.has_slopes:
        return curves.gram(params, None)
    sizes = np.maximum(np.abs(params), 0.03 * largest)
    sizes[sizes == 0] = 1

    def by(some: slice, out: Array) -> Array:
        return differences.quick(curves.function, params[some], sizes[some], precise[some], out)

    return curves.gram(params, by)


def _dot(a: Array, b: Array) -> Array:
    return np.einsum("bi,bi->b", a, b)
