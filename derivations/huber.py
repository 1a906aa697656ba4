"""Huber loss: Σ ρ(y − f), for real y and f, where ρ is quadratic up to δ and linear beyond.

It drops the log of the density's normaliser.
"""

from sympy import Abs, Expr, Piecewise, Symbol, erf, exp, log, pi, sqrt

from lossproof import Derivation, p

from ._shared import noise, supervised, theorem
from .least_squares import M, Theta, X, Z, h, i, model, prediction, residual, xi, y, yi

delta = Symbol("delta", positive=True)
mass = sqrt(2 * pi) * erf(delta / sqrt(2)) + 2 * exp(-(delta**2) / 2) / delta


def rho(r: Expr) -> Expr:
    return Piecewise((r**2 / 2, Abs(r) <= delta), (delta * (Abs(r) - delta / 2), True))


d = Derivation("huber", "A Gaussian centre with Laplace tails gives the Huber loss")
supervised(d)
noise(d, h(X[i], Theta, M) + Z[i], exp(-rho(Z[i])) / mass)
d.step("8", log(p(yi | xi, model)), -log(mass) - rho(residual))
theorem(d, rho(residual))
d.as_loss("theorem", prediction=prediction, target=y[i], defaults={delta: 1})
