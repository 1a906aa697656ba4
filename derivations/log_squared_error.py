"""Squared log error: Σ (log y − log f)², for y > 0 and f > 0.

It drops Σ log(√(2π) σ y) and the scale 1/2σ².
"""

from sympy import Function, IndexedBase, Symbol, log, pi, sqrt

from lossproof import Derivation, p

from . import least_squares as base
from ._shared import noise, supervised, theorem
from .least_squares import M, Theta, X, Y, Z, i, m, model, normal, theta, x, xi

sigma = Symbol("sigma", positive=True)
y, h = IndexedBase("y", positive=True), Function("h", positive=True)
yi, f = Y[i].at(y[i]), h(x[i], theta, m)
loss = (log(y[i]) - log(f)) ** 2

d = Derivation("log_squared_error", "Multiplicative log-normal noise gives the squared log error")
supervised(d, {base.y: y})
noise(d, h(X[i], Theta, M) * Z[i], normal(log(Z[i]), sigma) / Z[i], where=Z[i] > 0)
d.step("8", p(yi | xi, model), p(Z[i].at(y[i] / f)) / f, note="The Jacobian is 1/h(x).")
d.step("9", log(p(yi | xi, model)), -log(sqrt(2 * pi) * sigma * y[i]) - loss / (2 * sigma**2))
theorem(d, loss, {base.y: y})
d.as_loss("theorem", prediction=f, target=y[i])
