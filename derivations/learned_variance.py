"""Gaussian negative log-likelihood: Σ log σ + (y − f)²/2σ², for real y and f and σ > 0.

The model predicts σ too, so its log must stay. The loss drops only N log √(2π).
"""

from sympy import Function, S, log, pi

from lossproof import Derivation, p

from ._shared import noise, supervised, theorem
from .least_squares import (
    M,
    Theta,
    X,
    Z,
    h,
    i,
    m,
    model,
    normal,
    prediction,
    residual,
    theta,
    x,
    xi,
    y,
    yi,
)

sigma = Function("sigma", positive=True)
sd = sigma(x[i], theta, m)
loss = log(sd) + residual**2 / (2 * sd**2)

d = Derivation("learned_variance", "A variance that depends on x and θ keeps its logarithm")
supervised(d)
noise(d, h(X[i], Theta, M) + sigma(X[i], Theta, M) * Z[i], normal(Z[i], S.One))
d.step("8", p(yi | xi, model), p(Z[i].at(residual / sd)) / sd, note="The Jacobian is 1/σ.")
d.step("9", log(p(yi | xi, model)), -log(2 * pi) / 2 - loss)
theorem(d, loss)
d.as_loss("theorem", prediction=prediction, target=y[i], extra=(sd,))
