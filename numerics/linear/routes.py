"""Cut a batch of linear problems into chunks, and send each problem down the route it needs."""

import math
from typing import Any

import numpy as np

from numerics.batches import Batched
from numerics.fit import residual_statistics, unflatten
from numerics.inputs import Array, batch_shape
from numerics.linear import careful, fast, small, stiff
from numerics.linear.stack import BLOCK, LinearSolution, Stack
from numerics.parallel import even_slices, parallel_map
from numerics.uncertainty import Uncertainty
from numerics.weights import Weighting

CHUNK = 4 * BLOCK  # entries


def solve(x: Array, y: Array, weighting: Weighting, intercept: bool) -> dict[str, Any]:
    """Return the numerical fields of a Fit."""
    weights = weighting.weights
    rows, width = x.shape[-2], x.shape[-1] + intercept
    weights_batch = () if weights is None else weights.shape[:-1]
    batch = batch_shape(X=x.shape[:-2], y=y.shape[:-1], weights=weights_batch)

    tiny = not batch and x.size <= small.TINY

    # Along the longest axis on which only y varies, the targets share one factorisation.
    designs = np.broadcast_shapes(x.shape[:-2], weights_batch, (1,) * (len(batch) + 1))
    padded = (1, *batch)
    shared = max(range(len(padded)), key=lambda axis: padded[axis] * (designs[axis] == 1))
    outer = tuple(1 if axis == shared else size for axis, size in enumerate(padded))
    count, targets = math.prod(outer), padded[shared]
    y = np.broadcast_to(y, (*padded, rows))[..., None, :].swapaxes(shared, -2)
    xs, ys = Batched(x, outer, 2), Batched(y, outer, 2)
    ws = None if weights is None else Batched(weights, outer, 1)

    params, stderr = np.empty((2, count, targets, width))
    rss, mse, noise = np.empty((3, count, targets))
    sizes, degrees = np.empty((count, width), order="F"), np.empty((count, 1))
    # One design's root is kept as it comes: a copy would raise the peak of memory by p².
    # In Fortran order the copies run along the batch, and not along a few columns.
    root = np.empty((count if count > 1 else 0, min(rows, width), width), order="F")
    rank, identified = np.empty(rss.shape, int), np.empty(params.shape, bool)

    def solve_chunk(at: tuple[slice, slice]) -> None:
        nonlocal root
        problems, columns = at
        w = None if ws is None else ws[problems]
        found = solve_stack(Stack(xs[problems], ys[problems][:, columns], w, intercept), tiny)
        params[at], rank[at] = found.params, found.rank[:, None]
        identified[at] = found.identified[:, None]
        rss[at], mse[at], noise[at], left = residual_statistics(
            found.residual_norm, found.rank, rows, w, weighting.known
        )
        stderr[at] = noise[at][..., None] * found.unit_error[:, None]
        if not columns.start:
            sizes[problems], degrees[problems] = found.sizes, left
            if count > 1:
                root[problems] = found.root
            else:
                root = found.root

    target_chunks = even_slices(targets, max(2 * CHUNK // rows, 8 * width, 64))
    problem_chunks = even_slices(count, CHUNK // (rows * (width + targets)))
    parallel_map(solve_chunk, [(p, t) for p in problem_chunks for t in target_chunks])

    if not identified.all():
        stderr[~identified] = np.inf
    converged, reason = np.ones(rss.shape, bool), np.empty(rss.shape, object)
    reason.fill("")  # quicker than np.full, which converts the string for each entry
    if not np.isfinite(params).all():
        converged = np.isfinite(params).all(axis=-1)
        reason[~converged] = "a parameter overflows float64; rescale X or y"

    def restored(values: Any) -> Any:
        core = values.shape[2:]
        values = values.reshape(*outer, targets, *core).swapaxes(shared, len(outer))
        return unflatten(values.reshape(-1, *core), batch)

    fields = {"params": params, "stderr": stderr, "rss": rss, "mse": mse, "rank": rank}
    fields |= {"converged": converged, "identified": identified, "reason": reason}
    root, sizes = (each.reshape(outer[1:] + each.shape[1:]) for each in (root, sizes))
    uncertainty = Uncertainty(
        root, sizes, restored(noise), degrees.reshape(outer[1:]), weighting.without_rows()
    )
    return {name: restored(each) for name, each in fields.items()} | {"_uncertainty": uncertainty}


def solve_stack(stack: Stack, tiny: bool = False) -> LinearSolution:
    solution = _in_float64(stack, tiny)
    stiff.repair(stack, solution, _in_float64)
    return solution


def _in_float64(stack: Stack, tiny: bool = False) -> LinearSolution:
    """Solve each design by the fast route if that proves safe, and carefully otherwise."""
    if tiny or stack.rows < stack.width:
        return careful.solve(stack)
    solution, safe = fast.solve(stack)
    if not safe.any():
        return careful.solve(stack)
    if not safe.all():
        for field, values in zip(solution, careful.solve(stack.take(~safe)), strict=True):
            field[~safe] = values
    return solution
