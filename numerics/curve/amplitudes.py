"""Bring a start whose curve is far smaller than the data up to size, by its linear parameters.

From such a start, Gauss-Newton would try to make up the size with rates and positions too.
"""

import numpy as np

from numerics.curve.problems import CurveBatch
from numerics.inputs import Array
from numerics.matrices import apply, inverse_root, norms

FAR_SMALLER = 0.2
RIDGE = 1e-3  # keeps similar terms from cancelling each other
LONG_MOVE = 2.5  # beside the parameter
NONLINEARITY = 1e-4  # the most that a linear parameter may show
MIN_GAIN = 0.95  # the share of the residual's norm that may remain


def rescaled_start(curves: CurveBatch, start: Array) -> Array:
    shared = start[:1] if (start == start[0]).all() else start
    values = curves.function.values(shared)
    size = norms(values if curves.scale is None else values * curves.scale)
    small = np.flatnonzero(size < FAR_SMALLER * curves.y_norm())
    if not len(small):
        return start
    sized = start.copy()
    sized[small] = _with_linear_part_fitted(
        curves.take(small), shared if len(shared) == 1 else start[small]
    )
    return sized


def _with_linear_part_fitted(curves: CurveBatch, start: Array) -> Array:
    function, (count, rows), width = curves.function, curves.y.shape, start.shape[1]
    values, unit = function.values(start), np.where(start == 0, 1, start)
    # A parameter is linear if a long move in it adds the same, whatever the others have added.
    moved, reached, changes = start, values, {}
    for j, one in enumerate(np.eye(width)):
        change = function.values(start + unit * one) - values
        further = function.values(moved + LONG_MOVE * unit * one)
        linear = norms(further - reached - LONG_MOVE * change) < NONLINEARITY * norms(change)
        if linear.any():
            mask = linear[:, None]
            moved, reached = moved + LONG_MOVE * unit * one * mask, np.where(mask, further, reached)
            changes[j] = np.where(mask, change, 0)
    if not changes:
        return start

    block = np.empty((len(changes) + 1, count, rows))
    block[:-1], block[-1] = list(changes.values()), curves.y - values
    block = curves.weighted(block).swapaxes(0, 1)
    lengths = norms(block)
    lengths[lengths == 0] = np.inf
    block /= lengths[..., None]
    gram = block @ block.mT
    root = inverse_root(gram[:, :-1, :-1] + RIDGE * np.eye(len(changes)))
    shares = apply(root.mT, apply(root, gram[:, -1, :-1])) * lengths[:, -1:] / lengths[:, :-1]
    steps = np.zeros((count, width))
    steps[:, list(changes)] = shares
    fitted = start + steps * unit
    # A poor match of shapes says nothing of an amplitude, not even its sign.
    helps = norms(curves.residuals(fitted)) < MIN_GAIN * lengths[:, -1]
    return np.where(helps[:, None], fitted, start)
