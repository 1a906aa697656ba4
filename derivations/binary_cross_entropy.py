"""Binary cross-entropy: −Σ y log f + (1 − y) log(1 − f), for labels y of 0 or 1 and 0 < f < 1.

It drops nothing.
"""

from sympy import Function, IndexedBase, log

from lossproof import Derivation, Law, Random, p

from . import least_squares as base
from ._shared import supervised, theorem, total_chance
from .least_squares import M, Theta, X, i, m, model, theta, x, xi

y, Y = IndexedBase("y", integer=True, nonnegative=True), Random("Y", "discrete")
h = Function("h", positive=True)
chance, f = h(X[i], Theta, M), h(x[i], theta, m)
labels = {base.y: y, base.Y[i]: Y[i]}
loss = -y[i] * log(f) - (1 - y[i]) * log(1 - f)

d = Derivation("binary_cross_entropy", "Bernoulli labels give the binary cross-entropy")
supervised(d, labels)
d.assume("labels", y[i] <= 1)
d.assume("h < 1", f < 1)
mass = chance ** Y[i] * (1 - chance) ** (1 - Y[i])
law = Law(Y[i], mass, given=(X[i], Theta, M), where=(Y[i] >= 0) & (Y[i] <= 1))
d.assume("6", law)
total_chance(d, law, 0, 1)
d.step("7", log(p(Y[i].at(y[i]) | xi, model)), -loss)
theorem(d, loss, labels)
d.as_loss("theorem", prediction=f, target=y[i])
