"""Cut a batch of curves into chunks, and pass each problem on until some route settles it."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from numerics.batches import Batched
from numerics.curve import amplitudes, convergence, marquardt, stiff, trust_region
from numerics.curve.function import ModelFunction
from numerics.curve.problems import CurveBatch, CurveSolution, pick, put
from numerics.inputs import Array, Indices
from numerics.matrices import power_of_two_above
from numerics.parallel import even_slices, parallel_map
from numerics.weights import STIFF

CHUNK = 1 << 18  # entries of y, or of the p × p matrices
STEPS = 1000
FAST_STEPS = 60
OTHER_DAMPINGS = (1e3, 1e-3)
LARGE = 1 << 22  # n·p², from which QR costs too much to change routes while there is progress
QR_COST = 4  # of a careful step on a large problem, in fast steps


def solve(
    function: ModelFunction,
    y: Array,
    start: Array,
    weights: Array | None,
    batch: tuple[int, ...],
    max_steps: int | None,
) -> CurveSolution:
    count, rows, width = math.prod(batch), y.shape[-1], start.shape[-1]
    ys, starts = Batched(y, batch, 1), Batched(start, batch, 1)[slice(0, count)].copy()
    ws = None if weights is None else Batched(weights, batch, 1)
    has_gaps = weights is not None and not weights.min() > 0
    large = rows * width**2 >= LARGE
    budget, retry = max_steps or STEPS, max_steps is None and not large
    fast_steps = budget if large else min(budget, FAST_STEPS)
    solution, taken = CurveSolution.blank(starts), np.zeros(count, int)

    def curves_of(problems: slice | Indices) -> CurveBatch:
        scale = None if ws is None else np.sqrt(ws[problems], dtype=np.float64)
        return CurveBatch(function, ys[problems].astype(np.float64, copy=False), scale, has_gaps)

    def quickly(problems: slice) -> None:
        curves = curves_of(problems)
        starts[problems] = first = amplitudes.rescaled_start(curves, starts[problems])
        ended, taken[problems] = marquardt.descend(curves, first, fast_steps)
        put(solution, problems, ended)

    def persistently(problems: Indices) -> None:
        curves, first, best = curves_of(problems), starts[problems], pick(solution, problems)
        for damping in OTHER_DAMPINGS if retry else ():
            if len(left := np.flatnonzero(best.reason != "")):
                other, _ = marquardt.descend(curves.take(left), first[left], FAST_STEPS, damping)
                _keep_lower(best, left, other)
        if len(left := np.flatnonzero(best.reason != "")):
            steps = (budget - taken[problems[left]]) // (QR_COST if large else 1)
            found = _carefully(curves.take(left), first[left], best.params[left], steps, retry)
            put(best, left, found)
        put(solution, problems, best)

    def mildly(curves: CurveBatch, start: Array) -> CurveSolution:
        assert curves.scale is not None
        return solve(function, curves.y, start, curves.scale**2, (len(start),), max_steps)

    def stiffly(problems: slice) -> None:
        given = Batched(start, batch, 1)[problems]
        stiff.repair(curves_of(problems), given, pick(solution, problems), mildly)

    def over(task: Callable[[Any], None], chunks: list[Any]) -> None:
        # A model that is called directly may not be safe in threads.
        list((parallel_map if function.recorded else map)(task, chunks))

    chunk = CHUNK // (rows + width**2)
    over(quickly, even_slices(count, chunk))
    if len(left := np.flatnonzero(solution.reason != "")):
        over(persistently, [left[some] for some in even_slices(len(left), 4 * chunk // width)])
    if weights is not None and weights.max() > STIFF * float(weights.min()):
        over(stiffly, even_slices(count, chunk))
    return solution


def _carefully(
    curves: CurveBatch, start: Array, origin: Array, budget: Array, retry: bool
) -> CurveSolution:
    """Go on from `origin`, with y scaled to length 1; where that fails, begin again."""
    unit = power_of_two_above(curves.y_norm())[:, None]
    scale = np.broadcast_to((1 if curves.scale is None else curves.scale) / unit, curves.y.shape)
    curves = CurveBatch(curves.function, curves.y, scale, curves.has_gaps)

    best = trust_region.descend(curves, start, origin, budget, relative=False)
    failed = np.flatnonzero((best.reason != "") & (best.reason != convergence.NOT_FINITE))
    if retry and len(failed):
        again, steps = start[failed], np.full(len(failed), STEPS)
        other = trust_region.descend(curves.take(failed), again, again, steps, relative=True)
        _keep_lower(best, failed, other)
    return best._replace(
        residual_norm=best.residual_norm * unit[:, 0],
        root=best.root / unit[..., None],
        sizes=best.sizes * unit,
    )


def _keep_lower(best: CurveSolution, which: Indices, other: CurveSolution) -> None:
    """Never trade a lower point for a minimum: that would hide that the minimum is a poor one."""
    allowance = np.where(other.reason == "", 1 + 1e-9, 1)
    lower = other.residual_norm < allowance * best.residual_norm[which]
    put(best, which[lower], pick(other, lower))
