"""The fast route for one small problem, where the count of NumPy calls decides the time."""

import math
from operator import mul
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from numerics.inputs import Array
from numerics.linear.fast import MAX_INFLATION, NEARLY_ORTHOGONAL, REORTHOGONALISE
from numerics.matrices import EPS, LARGEST, SMALLEST
from numerics.weights import STIFF, spread

MAX_COLUMNS = 32
MAX_ENTRIES = 1 << 17
# Up to this size the careful route takes under a millisecond, so every digit is worth having.
TINY = 1 << 11
TINY_TOLERANCE = 1e-13
# A centred fit is kept only if it, and the way back from the centre, lose about a digit at most.
MAX_CENTRED_LOSS = 30


class SmallSolution(NamedTuple):
    params: Array
    root: Array  # root·rootᵀ is the inverse of the Gram matrix
    unit_error: Array
    rss: float
    rounding: float  # the least noise in which the residuals' rounding is lost


def solve(
    x: Array, y: Array, weights: Array | None, intercept: bool
) -> tuple[Array, Array, float] | None:
    """Return the parameters, the root of (XᵀWX)⁻¹ and the RSS, or None if that is not safe."""
    if weights is not None and spread(weights) > STIFF:
        return None
    x, y = x.astype(np.float64, copy=False), y.astype(np.float64, copy=False)
    if intercept:
        columns = np.ones((x.shape[1] + 1, len(y)))
        columns[1:] = x.T
    else:
        columns = x.T if x.flags.forc else x.T.copy()
    rows = len(y) if weights is None else int(np.count_nonzero(weights))
    if (degrees := rows - len(columns)) < 1:
        return None
    found = _normal_equations(columns, y, weights, rows, MAX_INFLATION)
    if not (found := found or _centred(columns, y, weights, rows)):
        return None

    params, root, unit_error, rss, rounding = found
    noise = math.sqrt(rss / degrees)
    # Rounding in the residuals acts as further noise; it must be lost in each parameter.
    if x.size <= TINY and rounding > noise and (rounding * unit_error > np.abs(params)).any():
        return None
    return params, root.T, rss


def _centred(columns: Array, y: Array, weights: Array | None, rows: int) -> SmallSolution | None:
    """Fit around the data's mean, if a column is constant."""
    first = columns[:, 0]
    constant = (columns == first[:, None]).all(axis=1) & (first != 0)
    if not constant[j := constant.argmax()]:
        return None
    shares = np.full(rows, 1 / rows) if weights is None else weights / weights.sum(dtype=np.float64)
    origin, height = columns.dot(shares), float(y.dot(shares))
    origin[j] = 0
    found = _normal_equations(
        columns - origin[:, None], y - height, weights, rows, MAX_CENTRED_LOSS
    )
    # The careful route would give data without noise every digit, and an exact line exactly.
    if not found or found.rounding**2 * rows > found.rss:
        return None
    params, root, unit_error, rss, _ = found
    offsets, height = origin / first[j], height / first[j]
    terms = abs(height) + np.abs(params).dot(np.abs(offsets))
    params[j] += height - params.dot(offsets)
    root[j] -= offsets.dot(root)
    unit_error[j] = math.sqrt(root[j].dot(root[j]))
    yardstick = max(abs(params[j]), unit_error[j] * math.sqrt(rss / rows))
    return found if terms <= MAX_CENTRED_LOSS * yardstick < LARGEST else None


def _normal_equations(
    columns: Array, y: Array, weights: Array | None, rows: int, most_inflation: float
) -> SmallSolution | None:
    if weights is not None:
        scale = np.sqrt(weights, dtype=np.float64)
        columns, y = np.multiply(columns, scale, order="C"), y * scale
    gram = columns.dot(columns.T)
    factor, failed = dpotrf(gram)
    if failed:
        return None
    root = dtrtri(factor, overwrite_c=True)[0]
    inverse = root.dot(root.T)
    sizes, unit_error = np.sqrt(gram.diagonal()).tolist(), np.sqrt(inverse.diagonal())
    errors = unit_error.tolist()
    if not all(SMALLEST < size < LARGEST for size in sizes):
        return None
    inflation = (condition := max(map(mul, sizes, errors))) * condition
    if not inflation <= most_inflation:
        return None

    if inflation > REORTHOGONALISE:
        basis = root.T.dot(columns)
        root = root.dot(dtrtri(dpotrf(basis.dot(basis.T))[0])[0])

    params = inverse.dot(columns.dot(y))
    residual = params.dot(columns)
    residual -= y
    rss = float(residual.dot(residual))
    if inflation > NEARLY_ORTHOGONAL or columns.size <= 16 * TINY:
        gradient = columns.dot(residual)
        step = inverse.dot(gradient)
        params -= step
        rss = max(rss - float(step.dot(gradient)), 0.0)
    magnitudes = list(map(abs, params.tolist()))
    terms = sum(map(mul, sizes, magnitudes))
    if not SMALLEST < terms + math.sqrt(rss) < LARGEST:
        return None
    return SmallSolution(
        params, root, unit_error, rss, EPS * terms / math.sqrt(rows) / TINY_TOLERANCE
    )
