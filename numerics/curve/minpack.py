"""One small curve, where the count of NumPy calls decides the time: MINPACK, then a certificate.

It gives up at the first sign of difficulty, and the general routes then begin afresh.
"""

import math

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri
from scipy.optimize import leastsq

from numerics.curve.function import ALL, generic
from numerics.curve.marquardt import MAX_INFLATION, MAX_ROUNDING, NEAR, PERTURBATION, TOLERANCE
from numerics.curve.problems import CurveBatch
from numerics.inputs import Array
from numerics.matrices import EPS, LARGEST, SMALLEST

MAX_ENTRIES = 1 << 13  # of J; beyond it, MINPACK's QR costs more than the calls that it saves
MAX_STEPS = 40
FIRST_RADIUS = 0.5  # beside the start; MINPACK's 100 lands in a wrong basin more often
HANDOVER = 0.1  # the share of the RSS that MINPACK's last step may remove
MAX_CONTRACTION = 0.5  # the most of its gain that a Gauss-Newton step may leave
LEAST_CONTRACTION = 0.03  # the least that is assumed


class _Exhausted(Exception):
    """Stops MINPACK without the warning that its own limits give."""


class _Evaluations:
    """The rows of [J r]ᵀ at the last point asked for; one pass over the tape gives both."""

    def __init__(self, curve: CurveBatch, width: int) -> None:
        self.curve, self.left, self.point = curve, 2 * MAX_STEPS, b""
        self.block = np.empty((width + 1, *curve.y.shape))
        self.both = self.block[:, 0]
        self.outputs = self.block[:-1], self.block[-1]

    def at(self, params: Array) -> Array:
        if not self.left:
            raise _Exhausted
        self.left -= 1
        if (point := params.tobytes()) != self.point:
            self.point = point
            curve, (slopes, errors) = self.curve, self.outputs
            np.subtract(curve.function.slopes(params[None], ALL, slopes), curve.y, errors)
            curve.weighted(self.block)
        return self.both

    def errors(self, params: Array) -> Array:
        return self.at(params)[-1].copy()

    def slopes(self, params: Array) -> Array:
        return self.at(params)[:-1]


def solve(curve: CurveBatch, start: Array) -> tuple[Array, Array, float] | None:
    """If all goes smoothly, return the minimiser, the root of (JᵀJ)⁻¹ and the RSS."""
    model = _Evaluations(curve, len(start))
    # Relative changes count too, which stops a weak parameter from being flung across zero.
    lengths = np.sqrt(np.vecdot(both := model.at(start), both))
    scales = np.hypot(lengths[:-1], lengths[-1] / np.where(start, start, np.inf))
    if not 0 < scales.min() <= scales.max() < LARGEST:
        return None
    try:
        params, _ = leastsq(
            model.errors,
            start,
            Dfun=model.slopes,
            col_deriv=True,
            ftol=HANDOVER,
            gtol=TOLERANCE,  # at zero, a start that is already the minimum would get a warning
            diag=scales,
            factor=FIRST_RADIUS,
            maxfev=2 * MAX_STEPS,
        )
        return _certified(model, _with_signs_of(start, model, params))
    except _Exhausted:
        return None


def _with_signs_of(start: Array, model: _Evaluations, params: Array) -> Array:
    """Undo changes of sign that make no difference, as in the width of a peak."""
    for j in (params * start < 0).nonzero()[0]:
        mirrored = params.copy()
        mirrored[j] *= -1
        if (model.errors(params) == model.errors(mirrored)).all():
            params = mirrored
    return params


def _certified(model: _Evaluations, params: Array) -> tuple[Array, Array, float] | None:
    """Take Gauss-Newton steps, and accept a well-conditioned point to which they contract.

    They reach a saddle only along a line of symmetry, so the first is pushed off any such line.
    """
    p, rows, y_norm = len(params), model.both.shape[1], model.curve.y_norm().item()
    last_gain = allowed = math.inf
    while True:
        both = model.at(params)
        gram = both.dot(both.T)
        factor, failed = dpotrf(gram[:p, :p])
        if failed:
            return None
        root, rss = dtrtri(factor)[0], gram.item(p, p)
        explained = gram[p, :p].dot(root)
        gain, norm = math.sqrt(explained.dot(explained)), math.sqrt(rss)
        if not gain < allowed:
            return None
        if last_gain == math.inf:
            rounding = 2 * EPS * (y_norm + np.abs(params).dot(np.sqrt(gram.diagonal()[:p])))
        enough = max(TOLERANCE * norm / math.sqrt(rows), rounding)
        push = min(PERTURBATION * enough, NEAR * norm) if last_gain == math.inf else 0
        params = params - root.dot(explained + push * generic(p) if push else explained)
        # What will remain after this step, if the gain goes on shrinking at its last rate.
        if not push and gain * max(2 * gain / (last_gain or 1), LEAST_CONTRACTION) <= enough:
            break
        last_gain, allowed = gain, MAX_CONTRACTION * gain + 2 * push + enough

    squares = gram.diagonal()[:p]
    safe = squares.dot(np.vecdot(root, root)) <= MAX_INFLATION and rounding <= MAX_ROUNDING * y_norm
    if safe and all(SMALLEST**2 < square < LARGEST**2 for square in squares.tolist()):
        return params, root.T, max(rss - gain * gain, 0)
    return None
