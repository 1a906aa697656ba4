"""Student-t loss: Σ log(1 + (y − f)²/νs²), for real y and f.

It drops the log of the normaliser and the scale (ν + 1)/2.
"""

from sympy import gamma, log, pi, sqrt, symbols

from lossproof import Derivation, p

from ._shared import noise, supervised, theorem
from .least_squares import M, Theta, X, Z, h, i, model, prediction, residual, xi, y, yi

nu, s = symbols("nu s", positive=True)
peak = gamma((nu + 1) / 2) / (gamma(nu / 2) * sqrt(nu * pi))
loss = log(1 + residual**2 / (nu * s**2))

d = Derivation("student_t", "Student-t noise gives a logarithmic loss")
supervised(d)
noise(d, h(X[i], Theta, M) + s * Z[i], peak * (1 + Z[i] ** 2 / nu) ** (-(nu + 1) / 2))
d.step("8", log(p(yi | xi, model)), log(peak / s) - (nu + 1) / 2 * loss)
theorem(d, loss)
d.as_loss("theorem", prediction=prediction, target=y[i], defaults={nu: 4, s: 1})
