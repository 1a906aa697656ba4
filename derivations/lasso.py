"""Lasso: ½ Σ (y − f)² + λ Σ |θⱼ|, for real y, f and θ, with λ = σ²/b.

It drops the normalisers, the evidence and the scale 1/σ².
"""

from sympy import Abs, Integral, Product, Sum, Symbol, exp, oo

from lossproof import ArgMin, Derivation, Law

from ._shared import Weights, data_by_name, features, weights, with_prior
from .least_squares import M, Theta, h, i, j, m, rows, sigma, theta, x, y, z

b = Symbol("b", positive=True)
f = h(x[i], weights, m)
prior = Law(Weights, Product(exp(-Abs(Weights[j]) / b) / (2 * b), features), given=M)
penalty = sigma**2 / b * Sum(Abs(weights[j]), features)

d = Derivation("lasso", "A Laplace prior gives the lasso penalty")
most_probable = with_prior(d, {theta: weights, Theta: Weights} | data_by_name, prior)
d.step("prior mass", Integral(exp(-Abs(z) / b) / (2 * b), (z, -oo, oo)), 1, note="Of each weight.")
d.step("theorem", most_probable, ArgMin(Sum((y[i] - f) ** 2, rows) / 2 + penalty, weights))
d.as_loss("theorem", prediction=f, target=y[i], extra=(weights[j],), defaults={sigma: 1, b: 1})
