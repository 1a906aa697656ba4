"""Generalised least squares: rᵀΣ⁻¹r, for the residuals r = y − f and a known covariance Σ.

The noise of different points is correlated, so the likelihood is no product over them. The loss
drops the normaliser and the scale ½.
"""

from sympy import (
    Determinant,
    Eq,
    Expr,
    FunctionMatrix,
    Identity,
    Inverse,
    Lambda,
    MatMul,
    MatrixSymbol,
    Q,
    Rational,
    Sum,
    Transpose,
    log,
    pi,
)

from lossproof import (
    ArgMax,
    ArgMin,
    AsMatrix,
    Derivation,
    Law,
    MultivariateNormal,
    Named,
    Norm,
    Scalar,
    p,
)

from .least_squares import M, N, Theta, Y, h, i, j, m, residual, rows, sigma, theta, x, y
from .normal_equations import X, w

Sigma, targets = MatrixSymbol("Sigma", N, N), MatrixSymbol("t", N, 1)
precision = Inverse(Sigma)


def column(entry: Expr) -> FunctionMatrix:
    """The vector of an expression's values at i = 1..N. A matrix counts its rows from 0."""
    return FunctionMatrix(N, 1, Lambda((i, j), entry.xreplace({i: i + 1})))


def mahalanobis(vector: Expr) -> Scalar:
    return Scalar(MatMul(Transpose(vector), precision, vector))


predictions, errors = column(h(x[i], Theta, M)), column(residual)
f, r = AsMatrix(Named("f", predictions)), AsMatrix(Named("r", errors))
model = Theta.at(theta), M.at(m)
likelihood = p(Y.at(y) | model[0], model[1])
constant = -N * log(2 * pi) / 2 - log(Determinant(Sigma)) / 2
best = ArgMin(mahalanobis(r), theta)
solution = Inverse(X.T * precision * X) * X.T * precision * targets

d = Derivation("generalised_least_squares", "Correlated noise gives generalised least squares")
d.assume("model", p(*model) > 0)
d.assume("Σ", Q.positive_definite(Sigma))
d.define("f", f.value, predictions)
d.assume("noise", Law(Y, MultivariateNormal(f, Sigma)))
d.define("r", r.value, errors)
d.step("1", log(likelihood), constant - mahalanobis(r) / 2)
d.step("theorem", ArgMax(likelihood, theta), best)
whitened = Sigma ** Rational(-1, 2) * r
d.step("2", mahalanobis(r), Norm(whitened) ** 2, note="Least squares on whitened residuals.")
d.assume("rank", Q.invertible(X.T * X), note="A linear model Xw, for the targets t.")
d.step("linear", ArgMin(mahalanobis(targets - X * w), w), solution)
d.assume("white", sigma > 0, Eq(Sigma, sigma**2 * Identity(N)), note="As in the post.")
d.step("3", best, ArgMin(Sum(residual**2, rows) / 2, theta))
