"""Cut a batch of curves into chunks, and pass each problem on until some route settles it."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from numerics.batches import Batched
from numerics.curve import amplitudes, careful, fast, single, verdict
from numerics.curve.curves import Curves, Outcome, pick, put
from numerics.curve.function import Function
from numerics.inputs import Array, Indices
from numerics.matrices import power_of_two_above
from numerics.parallel import even_slices, parallel_map

CHUNK = 1 << 18  # entries of y, or of the p × p matrices
STEPS = 1000
FAST_STEPS = 60
OTHER_DAMPINGS = (1e3, 1e-3)
LARGE = 1 << 22  # n·p², from which QR costs too much to change routes while there is progress
QR_COST = 4  # of a careful step on a large problem, in fast steps


def solve(
    function: Function,
    y: Array,
    start: Array,
    weights: Array | None,
    batch: tuple[int, ...],
    max_steps: int | None,
) -> Outcome:
    count, rows, width = math.prod(batch), y.shape[-1], start.shape[-1]
    ys, starts = Batched(y, batch, 1), Batched(start, batch, 1)[slice(0, count)].copy()
    ws = None if weights is None else Batched(weights, batch, 1)
    has_gaps = weights is not None and not weights.min() > 0
    large = rows * width**2 >= LARGE
    budget, retry = max_steps or STEPS, max_steps is None and not large
    fast_steps = budget if large else min(budget, FAST_STEPS)
    is_small = count == 1 and rows * width <= single.MAX_ENTRIES and budget >= single.MAX_STEPS
    outcome, taken = Outcome.blank(starts), np.zeros(count, int)

    def curves_of(problems: slice | Indices) -> Curves:
        scale = None if ws is None else np.sqrt(ws[problems], dtype=np.float64)
        return Curves(function, ys[problems].astype(np.float64, copy=False), scale, has_gaps)

    def quickly(problems: slice) -> None:
        curves = curves_of(problems)
        starts[problems] = first = amplitudes.sized_up(curves, starts[problems])
        if is_small and function.has_slopes and (found := single.descend(curves, first[0])):
            outcome.params[0], outcome.unit_error[0], outcome.residual_norm[0] = found
            outcome.reason[0] = ""
        else:
            ended, taken[problems] = fast.descend(curves, first, fast_steps)
            put(outcome, problems, ended)

    def persistently(problems: Indices) -> None:
        curves, first, best = curves_of(problems), starts[problems], pick(outcome, problems)
        for damping in OTHER_DAMPINGS if retry else ():
            if len(left := np.flatnonzero(best.reason != "")):
                other, _ = fast.descend(curves.take(left), first[left], FAST_STEPS, damping)
                _keep_lower(best, left, other)
        if len(left := np.flatnonzero(best.reason != "")):
            steps = (budget - taken[problems[left]]) // (QR_COST if large else 1)
            found = _carefully(curves.take(left), first[left], best.params[left], steps, retry)
            put(best, left, found)
        put(outcome, problems, best)

    def over(task: Callable[[Any], None], chunks: list[Any]) -> None:
        # A model that is called directly may not be safe in threads.
        list((parallel_map if function.recorded else map)(task, chunks))

    chunk = CHUNK // (rows + width**2)
    over(quickly, even_slices(count, chunk))
    if len(left := np.flatnonzero(outcome.reason != "")):
        over(persistently, [left[some] for some in even_slices(len(left), 4 * chunk // width)])
    return outcome


def _carefully(curves: Curves, start: Array, origin: Array, budget: Array, retry: bool) -> Outcome:
    """Go on from `origin`, with y scaled to length 1; where that fails, begin again."""
    unit = power_of_two_above(curves.y_norm())[:, None]
    scale = np.broadcast_to((1 if curves.scale is None else curves.scale) / unit, curves.y.shape)
    curves = Curves(curves.function, curves.y, scale, curves.has_gaps)

    best = careful.descend(curves, start, origin, budget, relative=False)
    failed = np.flatnonzero((best.reason != "") & (best.reason != verdict.NOT_FINITE))
    if retry and len(failed):
        again, steps = start[failed], np.full(len(failed), STEPS)
        other = careful.descend(curves.take(failed), again, again, steps, relative=True)
        _keep_lower(best, failed, other)
    return best._replace(
        residual_norm=best.residual_norm * unit[:, 0], unit_error=best.unit_error / unit
    )


def _keep_lower(best: Outcome, which: Indices, other: Outcome) -> None:
    """Never trade a lower point for a minimum: that would hide that the minimum is a poor one."""
    allowance = np.where(other.reason == "", 1 + 1e-9, 1)
    lower = other.residual_norm < allowance * best.residual_norm[which]
    put(best, which[lower], pick(other, lower))
