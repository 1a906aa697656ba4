"""The fast route: the normal equations, refined once, where conditioning makes that safe."""

from typing import Any, NamedTuple

import numpy as np

from numerics.inputs import Array, Mask
from numerics.linear.stack import BLOCK, MANY_COLUMNS, LinearSolution, Stack, add_each
from numerics.matrices import (
    apply,
    column_squares,
    diagonal,
    in_range,
    inflation,
    inverse_root,
    times,
)
from numerics.parallel import borrow_blas_threads

MAX_INFLATION = 1e4
# The Gram matrix's root loses as many digits as the inflation factor has. From here on it is
# corrected by a second Cholesky factorisation (CholeskyQR2), which halves that loss.
REORTHOGONALISE = 100
# Columns this close to orthogonal give as many digits as QR would, without refinement.
NEARLY_ORTHOGONAL = 2
# An intercept that cancels further than this on the way back from the centre is recomputed.
MAX_CANCELLATION = 1e6


class Centre(NamedTuple):
    """An origin amid the data. Moving there changes only the constant column's parameter."""

    column: int
    level: Array  # (d, 1): the constant
    x: Array  # (d, p, 1), zero for the constant column
    y: Array  # (d, k, 1)


def solve(stack: Stack) -> tuple[LinearSolution, Mask]:
    """Return a solution, and the designs for which it can be trusted."""
    centre = _centre(stack)
    start = None
    if stack.sample_step >= 16:
        # Residuals from a sample's solution let one pass over the data do the work of two.
        sample = stack.every(stack.sample_step)
        # On one thread: BLAS's own would keep spinning, and take a core from the full pass.
        with borrow_blas_threads():
            _, gradient, gram = sums(sample, centre, None, 3)
            root = inverse_root(gram)
        sampled = inflation(gram, root)
        if (sampled <= MAX_INFLATION).all():
            start = gradient @ root.mT @ root
        elif not (sampled <= 100 * MAX_INFLATION).any() and diagonal(gram).all():
            return _nothing(stack)

    squares, gradient, gram = sums(stack, centre, start, 3)
    root = inverse_root(gram)
    sizes, variances = np.sqrt(diagonal(gram)), column_squares(root)
    factors = diagonal(gram) * variances
    safe = _all_columns((factors <= MAX_INFLATION) & in_range(sizes))
    if not safe.any():
        return _nothing(stack)

    step, rss = _newton_step(root, squares, gradient)
    params = step if start is None else start + step
    if stack.y.shape[1] > stack.width and factors.max() <= NEARLY_ORTHOGONAL:
        # With many targets the passes over them are all the work.
        if not (rss >= squares / 64).all():
            (rss,) = sums(stack, centre, params, 1)
    elif factors[safe].max() > REORTHOGONALISE:
        squares, gradient, gram = sums(stack, centre, params, 3, root)
        root = inverse_root(gram) @ root
        step, rss = _newton_step(root, squares, gradient)
        params, variances = params + step, column_squares(root)
    elif start is None or not _was_close(step, params, rss, squares, sizes, factors):
        step, rss = _newton_step(root, *sums(stack, centre, params, 2))
        params += step

    residual_norm = np.sqrt(rss)
    usable = in_range(residual_norm + (np.abs(params) @ sizes[..., None])[..., 0])
    if not usable.all():
        usable |= ~stack.y.any(axis=-1)
    safe &= usable.all(axis=-1)
    if centre is not None:
        safe &= _move_back(centre, params, root, variances, residual_norm / stack.rows**0.5)
    full_rank = np.full(len(safe), stack.width)
    identified = np.ones(sizes.shape, bool)
    errors = np.sqrt(variances)
    return LinearSolution(params, residual_norm, errors, full_rank, identified, root, sizes), safe


def sums(
    stack: Stack,
    centre: Centre | None,
    params: Array | None,
    count: int,
    basis: Array | None = None,
) -> tuple[Array, ...]:
    """Return the first `count` of rᵀr, Xᵀr and XᵀX, for the residual r of `params`.

    The last is taken in the `basis`, if there is one.
    """
    as_given = centre is None and stack.as_given
    wide = as_given and stack.width >= MANY_COLUMNS

    def measure(block: Stack) -> tuple[Array, ...]:
        residual = block.y.astype(np.float64, copy=False)
        scale = None if block.weights is None else np.sqrt(block.weights[:, None], dtype=np.float64)
        if centre is not None:
            columns, residual = block.columns(np.subtract, centre.x), residual - centre.y
            columns[(columns[:, centre.column] != centre.level).any(axis=-1)] = np.nan
            if scale is not None:
                columns *= scale
        elif as_given and (wide or block.x.flags.forc):
            columns = block.x.mT
        else:
            columns = block.columns(np.multiply, 1.0 if scale is None else scale)
        if scale is not None:
            residual = residual * scale
        if params is not None:
            fitted = times(params, columns)
            residual = np.subtract(residual, fitted, out=fitted)
        found = [np.vecdot(residual, residual)]
        if count > 1:
            found.append(times(residual, columns.mT))
        if count > 2:
            columns = columns if basis is None else times(basis, columns)
            found.append(times(columns, columns.mT))
        return tuple(found)

    long_blocks = min(16 * stack.width, 64 * BLOCK // stack.y.shape[1])
    return stack.total(measure, add_each, block_rows=long_blocks if wide else 0)


def _newton_step(root: Array, squares: Array, gradient: Array) -> tuple[Array, Array]:
    if len(root) > root[0].size and gradient.shape[1] == 1:
        # For many small designs, loops along the stack beat a BLAS call for each.
        root = np.asfortranarray(root)
        explained = apply(root, np.asfortranarray(gradient[:, 0]))
        gain = np.einsum("bi,bi->b", explained, explained)[:, None]
        return apply(root.mT, explained)[:, None].copy(), np.maximum(squares - gain, 0)
    explained = gradient @ root.mT
    return explained @ root, np.maximum(squares - np.vecdot(explained, explained), 0)


def _was_close(
    step: Array, params: Array, rss: Array, squares: Array, sizes: Array, factors: Array
) -> bool:
    """Whether a step was so short that its own errors, and the RSS's, are below rounding."""
    moved, length = (np.abs(each * sizes[:, None]).max(axis=-1) for each in (step, params))
    no_cancellation = (rss >= squares / 2) | (moved <= 1e-12 * length)
    return bool((no_cancellation & (moved * factors.max(axis=-1, keepdims=True) <= length)).all())


def _centre(stack: Stack) -> Centre | None:
    """Choose an origin from a few rows, if one column looks constant and it would help.

    A poor choice costs time only: constancy and conditioning are checked on all the data.
    """
    if not (stack.intercept or (stack.x[0, 0] == stack.x[0, -1]).any()):
        return None
    few = stack.every(max(1, stack.rows // 32) | 1)
    first = few.take(slice(1)).columns()[0]
    spread = np.ptp(first, axis=-1)
    constant = np.flatnonzero((spread == 0) & (first[:, 0] != 0))
    if not len(constant):
        return None
    far = (np.abs(first[:, 0]) > 2 * spread) & (spread > 0)
    if not (stack.intercept or far.any()):
        return None
    column, columns = int(constant[0]), few.columns()
    shares = np.ones((1, few.rows)) if few.weights is None else few.weights.astype(np.float64)
    shares = np.nan_to_num(shares / shares.sum(axis=-1, keepdims=True))[..., None]
    x = columns @ shares
    x[:, column] = 0
    return Centre(column, columns[:, column, :1], x, (few.y @ shares).astype(np.float64))


def _move_back(centre: Centre, params: Array, root: Array, variances: Array, noise: Array) -> Any:
    """Restate the constant's parameter and variance, in place; return where that is accurate."""
    j = centre.column
    offsets = centre.x / centre.level[..., None]
    terms = (np.abs(params) @ np.abs(offsets))[..., 0]
    params[..., j] += centre.y[..., 0] / centre.level - (params @ offsets)[..., 0]
    root[..., j] -= (root @ offsets)[..., 0]
    variances[:, j] = np.vecdot(root[..., j], root[..., j])
    yardstick = np.maximum(np.abs(params[..., j]), noise * np.sqrt(variances[:, j, None]))
    return (terms <= MAX_CANCELLATION * yardstick).all(axis=-1)


def _all_columns(flags: Mask) -> Any:
    # Reducing along a short inner axis is slow, and nearly always every flag is set.
    return np.ones(len(flags), bool) if flags.all() else flags.all(axis=-1)


def _nothing(stack: Stack) -> tuple[LinearSolution, Mask]:
    count, targets, _ = stack.y.shape
    return LinearSolution.blank(count, targets, stack.width), np.zeros(count, bool)
