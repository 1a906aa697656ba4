"""Gamma deviance: Σ 2 (log(f/y) + y/f − 1), for y > 0 and f > 0.

The noise has mean 1 and shape α. The loss drops what depends on y and α alone, and the scale α/2.
"""

from sympy import Function, IndexedBase, Symbol, exp, gamma, log

from lossproof import Derivation, p

from . import least_squares as base
from ._shared import noise, supervised, theorem
from .least_squares import M, Theta, X, Y, Z, i, m, model, theta, x, xi

alpha = Symbol("alpha", positive=True)
y, h = IndexedBase("y", positive=True), Function("h", positive=True)
yi, f = Y[i].at(y[i]), h(x[i], theta, m)
scale = alpha**alpha / gamma(alpha)

d = Derivation("gamma_deviance", "Multiplicative gamma noise gives the gamma deviance")
supervised(d, {base.y: y})
noise(d, h(X[i], Theta, M) * Z[i], scale * Z[i] ** (alpha - 1) * exp(-alpha * Z[i]), where=Z[i] > 0)
d.step("8", p(yi | xi, model), p(Z[i].at(y[i] / f)) / f, note="The Jacobian is 1/h(x).")
d.step("9", log(p(yi | xi, model)), log(scale / y[i]) - alpha * (log(f / y[i]) + y[i] / f))
theorem(d, 2 * (log(f / y[i]) + y[i] / f - 1), {base.y: y})
d.as_loss("theorem", prediction=f, target=y[i])
