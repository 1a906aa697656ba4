"""Quantile (pinball) loss: Σ max(τ (y − f), (τ − 1)(y − f)), for real y and f and 0 < τ < 1.

It drops N log(τ (1 − τ)/b) and the scale 1/b.
"""

from sympy import Expr, Max, Rational, exp, log, symbols

from lossproof import Derivation, p

from ._shared import noise, supervised, theorem
from .least_squares import M, Theta, X, Z, h, i, model, prediction, residual, xi, y, yi

tau, b = symbols("tau b", positive=True)


def pinball(r: Expr) -> Expr:
    return Max(tau * r, (tau - 1) * r)


d = Derivation("quantile", "Asymmetric Laplace noise gives the quantile loss")
supervised(d)
d.assume("τ < 1", tau < 1)
noise(d, h(X[i], Theta, M) + Z[i], tau * (1 - tau) / b * exp(-pinball(Z[i]) / b))
d.step("8", log(p(yi | xi, model)), log(tau * (1 - tau) / b) - pinball(residual) / b)
theorem(d, pinball(residual))
d.as_loss("theorem", prediction=prediction, target=y[i], defaults={tau: Rational(1, 2)})
