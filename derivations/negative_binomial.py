"""Negative binomial loss: Σ (y + r) log(f + r) − y log f, for counts y and means f > 0.

The variance is f + f²/r, for a known r > 0. The loss drops what depends on y and r alone.
"""

from sympy import Expr, Function, IndexedBase, Sum, Symbol, factorial, gamma, log, oo

from lossproof import Derivation, Law, Random, p

from . import least_squares as base
from ._shared import n, supervised, theorem, total_chance
from .least_squares import M, Theta, X, i, m, model, theta, x, xi

r = Symbol("r", positive=True)
y, Y = IndexedBase("y", integer=True, nonnegative=True), Random("Y", "discrete")
h = Function("h", positive=True)
f = h(x[i], theta, m)
counts = {base.y: y, base.Y[i]: Y[i]}
loss = (y[i] + r) * log(f + r) - y[i] * log(f)


def ways(count: Expr) -> Expr:
    return gamma(count + r) / (gamma(r) * factorial(count))


def chance(count: Expr, mean: Expr) -> Expr:
    return ways(count) * (r / (r + mean)) ** r * (mean / (r + mean)) ** count


d = Derivation("negative_binomial", "Overdispersed counts give the negative binomial loss")
supervised(d, counts)
law = Law(Y[i], chance(Y[i], h(X[i], Theta, M)), given=(X[i], Theta, M), where=Y[i] >= 0)
d.assume("6", law)
total_chance(d, law, 0)
d.step("6 mean", Sum(n * chance(n, f), (n, 0, oo)), f)
d.step("6 variance", Sum((n - f) ** 2 * chance(n, f), (n, 0, oo)), f + f**2 / r)
d.step("7", log(p(Y[i].at(y[i]) | xi, model)), log(ways(y[i])) + r * log(r) - loss)
theorem(d, loss, counts)
d.as_loss("theorem", prediction=f, target=y[i], defaults={r: 1})
