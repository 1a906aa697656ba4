"""Ridge: Σ (y − f)² + λ Σ θⱼ², for real y, f and θ, with λ = σ²/τ².

It drops the normalisers, the evidence and the scale 1/2σ².
"""

from sympy import Integral, Product, Sum, Symbol, oo

from lossproof import ArgMin, Derivation, Law

from ._shared import Weights, data_by_name, features, weights, with_prior
from .least_squares import M, Theta, h, i, j, m, normal, rows, sigma, theta, x, y, z

tau = Symbol("tau", positive=True)
f = h(x[i], weights, m)
prior = Law(Weights, Product(normal(Weights[j], tau), features), given=M)
penalty = sigma**2 / tau**2 * Sum(weights[j] ** 2, features)

d = Derivation("ridge", "A Gaussian prior gives the ridge penalty")
most_probable = with_prior(d, {theta: weights, Theta: Weights} | data_by_name, prior)
d.step("prior mass", Integral(normal(z, tau), (z, -oo, oo)), 1, note="Of each weight.")
d.step("theorem", most_probable, ArgMin(Sum((y[i] - f) ** 2, rows) + penalty, weights))
d.as_loss("theorem", prediction=f, target=y[i], extra=(weights[j],), defaults={sigma: 1, tau: 1})
