"""Squared error when σ is unknown: Σ (y − f)²/N, for real y and f.

Equation (12) holds for every σ, so θ is the same whichever is true. The best σ² is the MSE.
"""

from sympy import Expr, Ne, Sum, log, pi

from lossproof import ArgMax, ArgMin, Derivation, Named, p

from . import least_squares as base
from .least_squares import N, i, model, prediction, residual, rows, sigma, theta, xi, y, yi

mse = Named("MSE", Sum(residual**2, rows) / N)
conditional = Sum(log(p(yi | xi, model)), rows)


def at(variance: Expr) -> Expr:
    return -N * log(2 * pi * variance) / 2 - N * mse / (2 * variance)


d = Derivation("unknown_sigma", "With σ unknown, θ is unchanged and the best σ² is the MSE")
d.borrow(base.d, through="12")
d.define("MSE", mse, Sum(residual**2, rows) / N)
d.step("13", conditional, at(sigma**2))
d.assume("MSE > 0", mse > 0, note="At a perfect fit the likelihood grows without bound as σ → 0.")
d.step("14", conditional, at(mse), relation="<=", note="No σ does better than σ² = MSE.")
d.step("theorem", ArgMax(at(mse), theta), ArgMin(mse, theta), note="With the best σ for each θ.")
d.assume("σ² ≠ MSE", Ne(sigma**2, mse))
d.step("unique", conditional, at(mse), relation="<", note="Every other σ does worse.")
d.as_loss("theorem", prediction=prediction, target=y[i])
