"""Squared error over D outputs: ½ Σᵢ Σⱼ (yᵢⱼ − fᵢⱼ)², for real y and f.

It drops ND log(√(2π) σ) and the scale 1/σ².
"""

from sympy import Eq, Integral, Product, Sum, log, oo, pi, sqrt

from lossproof import Derivation, Each, Group, Independent, Law, MutuallyIndependent, p

from . import least_squares as base
from ._shared import D, data_by_name, features, supervised, theorem
from .least_squares import M, Theta, X, Y, Z, h, i, j, m, model, normal, sigma, theta, x, xi, y, z

yij, f = Y[i, j].at(y[i, j]), h(x[i], j, theta, m)
yi = Group("y_i", Each(yij, features))
vector = {base.yi: yi, Y[i]: Y[i, j]} | data_by_name
loss = Sum((y[i, j] - f) ** 2, features) / 2

d = Derivation("least_squares_vector", "Gaussian noise on D outputs gives the squared distance")
supervised(d, vector)
d.assume("output", Eq(Y[i, j], h(X[i], j, Theta, M) + Z[i, j]))
d.assume("σ > 0", sigma > 0)
d.assume("6", Law(Z[i, j], normal(Z[i, j])))
d.step("6 mass", Integral(normal(z), (z, -oo, oo)), 1)
d.assume("7", Independent(Z[i, j], (X[i], Theta, M)))
d.assume("white", MutuallyIndependent(Y[i, j], j, given=(X[i], Theta, M)))
d.step("8", p(yi | xi, model), Product(p(yij | xi, model), features))
d.step("9", p(yij | xi, model), normal(y[i, j] - f))
d.step("10", log(p(yi | xi, model)), -D * log(sqrt(2 * pi) * sigma) - loss / sigma**2)
theorem(d, loss, vector)
d.as_loss("theorem", prediction=f, target=y[i, j])
