"""Weighted least squares: Σ w (y − f)², for real y and f and known weights w > 0.

Point i has variance σ²/w(xᵢ). The loss drops the normalisers and the scale 1/2σ².
"""

from sympy import Function, log, pi, sqrt

from lossproof import Derivation, p

from ._shared import noise, supervised, theorem
from .least_squares import (
    M,
    Theta,
    X,
    Z,
    h,
    i,
    model,
    normal,
    prediction,
    residual,
    sigma,
    x,
    xi,
    y,
    yi,
)

w = Function("w", positive=True)
loss = w(x[i]) * residual**2

d = Derivation("weighted_least_squares", "Known, unequal variances give weighted least squares")
supervised(d)
d.assume("σ > 0", sigma > 0)
noise(d, h(X[i], Theta, M) + Z[i] / sqrt(w(X[i])), normal(Z[i]))
d.step("8", log(p(yi | xi, model)), log(w(x[i]) / (2 * pi * sigma**2)) / 2 - loss / (2 * sigma**2))
theorem(d, loss)
d.as_loss("theorem", prediction=prediction, target=y[i], extra=(w(x[i]),))
