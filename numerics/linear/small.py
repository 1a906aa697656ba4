"""The fast route for one small problem, where the count of NumPy calls decides the time."""

import math
from operator import mul

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from numerics.inputs import Array
from numerics.linear.fast import MAX_INFLATION, NEARLY_ORTHOGONAL
from numerics.matrices import EPS, LARGEST, SMALLEST

MAX_COLUMNS = 32
MAX_ENTRIES = 1 << 17
# Up to this size the careful route takes under a millisecond, so every digit is worth having.
TINY = 1 << 11
TINY_TOLERANCE = 1e-13


def solve(
    x: Array, y: Array, weights: Array | None, intercept: bool
) -> tuple[Array, Array, float] | None:
    """Return the parameters, their standard errors and the RSS, or None if that is not safe."""
    x, y = x.astype(np.float64, copy=False), y.astype(np.float64, copy=False)
    rows = len(y)
    if intercept:
        columns = np.ones((x.shape[1] + 1, rows))
        columns[1:] = x.T
    else:
        columns = x.T if x.flags.forc else x.T.copy()
    if weights is not None:
        scale = np.sqrt(weights, dtype=np.float64)
        columns, y = np.multiply(columns, scale, order="C"), y * scale
        rows = int(np.count_nonzero(weights))
    degrees = rows - len(columns)

    gram = columns.dot(columns.T)
    factor, failed = dpotrf(gram)
    if failed or degrees < 1:
        return None
    root = dtrtri(factor, overwrite_c=True)[0]
    inverse = root.dot(root.T)
    sizes, unit_error = np.sqrt(gram.diagonal()).tolist(), np.sqrt(inverse.diagonal())
    errors = unit_error.tolist()
    if not all(SMALLEST < size < LARGEST for size in sizes):
        return None
    inflation = (spread := max(map(mul, sizes, errors))) * spread
    if not inflation <= MAX_INFLATION:
        return None

    params = inverse.dot(columns.dot(y))
    residual = params.dot(columns)
    residual -= y
    rss = float(residual.dot(residual))
    if inflation > NEARLY_ORTHOGONAL or x.size <= 16 * TINY:
        gradient = columns.dot(residual)
        step = inverse.dot(gradient)
        params -= step
        rss = max(rss - float(step.dot(gradient)), 0.0)
    magnitudes = list(map(abs, params.tolist()))
    terms = sum(map(mul, sizes, magnitudes))
    if not SMALLEST < terms + math.sqrt(rss) < LARGEST:
        return None

    noise = math.sqrt(rss / degrees)
    if x.size <= TINY:
        # Rounding in the residuals acts as further noise; it must be lost in each parameter.
        rounding = EPS * terms / math.sqrt(rows) / TINY_TOLERANCE
        if rounding > noise and any(
            rounding * error > magnitude
            for error, magnitude in zip(errors, magnitudes, strict=True)
        ):
            return None
    return params, unit_error * noise, rss
