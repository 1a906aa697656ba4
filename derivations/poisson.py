"""Poisson loss: Σ f − y log f, for counts y and rates f > 0. It drops Σ log y!."""

from sympy import Function, IndexedBase, exp, factorial, log

from lossproof import Derivation, Law, Random, p

from . import least_squares as base
from ._shared import supervised, theorem, total_chance
from .least_squares import M, Theta, X, i, m, model, theta, x, xi

y, Y = IndexedBase("y", integer=True, nonnegative=True), Random("Y", "discrete")
h = Function("h", positive=True)
rate, f = h(X[i], Theta, M), h(x[i], theta, m)
counts = {base.y: y, base.Y[i]: Y[i]}
loss = f - y[i] * log(f)

d = Derivation("poisson", "Poisson counts give the Poisson loss")
supervised(d, counts)
mass = rate ** Y[i] * exp(-rate) / factorial(Y[i])
law = Law(Y[i], mass, given=(X[i], Theta, M), where=Y[i] >= 0)
d.assume("6", law)
total_chance(d, law, 0)
d.step("7", log(p(Y[i].at(y[i]) | xi, model)), -loss - log(factorial(y[i])))
theorem(d, loss, counts)
d.as_loss("theorem", prediction=f, target=y[i])
