"""The fast route's steps for one small curve, where the count of NumPy calls decides the time.

It gives up at the first sign of difficulty, and the general routes then begin afresh.
"""

import math

import numpy as np
from scipy.linalg.lapack import dposv, dpotrf, dtrtri

from numerics.curve import marquardt
from numerics.curve.function import ALL, generic
from numerics.curve.problems import CurveBatch
from numerics.inputs import Array
from numerics.matrices import EPS, LARGEST, SMALLEST

MAX_ENTRIES = 1 << 16  # of J
MAX_STEPS = 30


def descend(curves: CurveBatch, start: Array) -> tuple[Array, Array, float] | None:
    """If all goes smoothly, return the minimiser, its unit errors and the residual's norm."""
    function, y, p = curves.function, curves.y, len(start)
    block = np.empty((p + 1, *y.shape))
    slopes, residuals, both = block[:-1], block[-1], block[:, 0]

    def gram_at(params: Array) -> Array:
        np.subtract(y, function.slopes(params[None], ALL, slopes), out=residuals)
        curves.weighted(block)
        return both.dot(both.T)

    y_norm = curves.y_norm().item()
    params, gram, identity = start, gram_at(start), np.eye(p)
    damping, growth, metric = marquardt.FIRST_DAMPING, 4.0, np.full(p, SMALLEST**2)
    largest = np.where(start == 0, np.inf, 0)  # squared
    last_gain, perturbed = 0.0, False
    for _ in range(MAX_STEPS):
        normal, gradient, rss = gram[:p, :p], gram[p, :p], gram.item(p, p)
        squares, norm = normal.diagonal(), math.sqrt(rss)
        metric = np.maximum(metric, squares)
        largest = np.maximum(largest, params * params)
        ridge = damping * (metric + rss / largest)
        _, step, failed = dposv(normal + identity * ridge, gradient)
        predicted = float(step.dot(gradient + ridge * step))
        if failed or not 0 <= predicted < LARGEST**2:
            return None

        near, noise = False, 0.0
        if predicted <= marquardt.NEAR**2 * rss or norm <= marquardt.NEARLY_EXACT * y_norm:
            factor, failed = dpotrf(normal)
            if failed:
                return None
            root, sizes = dtrtri(factor)[0], np.sqrt(squares)
            explained, variances = gradient.dot(root), np.vecdot(root, root)
            gain = math.sqrt(explained.dot(explained))
            rounding = 2 * EPS * (y_norm + float(np.abs(params).dot(sizes)))
            if not (
                squares.dot(variances) <= marquardt.MAX_INFLATION
                and rounding <= marquardt.MAX_ROUNDING * y_norm
            ):
                return None
            enough = max(marquardt.TOLERANCE * norm / y.size**0.5, rounding)
            share = max(2 * gain / last_gain, 0.03) if 2 * gain < last_gain else 2
            if perturbed and gain * share <= enough:
                if not all(SMALLEST < size < LARGEST for size in sizes.tolist()):
                    return None
                return (
                    params + root.dot(explained),
                    np.sqrt(variances),
                    max(rss - gain**2, 0) ** 0.5,
                )
            near, noise, last_gain = predicted >= 0.9 * gain**2, norm * rounding, gain
            if near:
                perturbation = (
                    0 if perturbed else min(marquardt.PERTURBATION * enough, marquardt.NEAR * norm)
                )
                step, noise = (
                    root.dot(explained + perturbation * generic(p)),
                    noise + 4 * perturbation**2,
                )

        trial = gram_at(params + step)
        quality = (rss - trial.item(p, p) + noise) / (predicted or math.ulp(0))
        if quality > marquardt.LEAST_QUALITY:
            params, gram, growth, perturbed = params + step, trial, 4.0, perturbed or near
            damping *= max(1 - (2 * min(quality, 1) - 1) ** 3, marquardt.FASTEST_SHRINK)
        elif near:
            return None
        else:
            damping, growth = damping * growth, 2 * growth
    return None
