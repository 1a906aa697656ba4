"""Absolute error: Σ |y − f|, for real y and f. It drops N log 2b and the scale 1/b."""

from sympy import Abs, Symbol, exp, log

from lossproof import Derivation, p

from ._shared import noise, supervised, theorem
from .least_squares import M, Theta, X, Z, h, i, model, prediction, residual, xi, y, yi

b = Symbol("b", positive=True)

d = Derivation("absolute_error", "Laplace noise gives the absolute error")
supervised(d)
noise(d, h(X[i], Theta, M) + Z[i], exp(-Abs(Z[i]) / b) / (2 * b))
d.step("8", log(p(yi | xi, model)), -log(2 * b) - Abs(residual) / b)
theorem(d, Abs(residual))
d.as_loss("theorem", prediction=prediction, target=y[i])
