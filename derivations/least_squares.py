"""Least squares, from maximum likelihood under additive white Gaussian noise.

The numbering follows Morgan Giraud's post "ML notes: why the Least Square Error?" (2017).
"""

from sympy import (
    Eq,
    Expr,
    Function,
    IndexedBase,
    Integral,
    Ne,
    Sum,
    Symbol,
    exp,
    log,
    oo,
    pi,
    sqrt,
    symbols,
)

from lossproof import (
    IID,
    ArgMax,
    ArgMin,
    Derivation,
    Each,
    Group,
    Independent,
    Law,
    Named,
    Random,
    likelihood,
    p,
)

i, j = symbols("i j", integer=True)
N = Symbol("N", integer=True, positive=True)
theta, m, sigma, z = symbols("theta m sigma z", real=True)
x, y = IndexedBase("x", real=True), IndexedBase("y", real=True)
h = Function("h", real=True)  # any function at all
rows = (i, 1, N)

X, Theta, M = Random("X"), Random("Theta"), Random("M")
Y, Z = Random("Y", "continuous"), Random("Z", "continuous")

xi, yi = X[i].at(x[i]), Y[i].at(y[i])
model = Group("", Theta.at(theta), M.at(m))
di = Group("d_i", xi, yi)
data = Group("D", Each(di, rows))

L = likelihood(model | data)
log_likelihood = Sum(log(p(di | model)), rows)
prediction = h(x[i], theta, m)
residual = y[i] - prediction
squared_norm = Named("‖y − f‖²", Sum(residual**2, rows))


def normal(value: Expr, sd: Expr = sigma) -> Expr:
    return exp(-(value**2) / (2 * sd**2)) / (sqrt(2 * pi) * sd)


d = Derivation("least_squares", "Gaussian noise gives the squared error")

d.assume("i.i.d.", IID((X[i], Y[i]), i, given=(Theta, M)))
d.assume("densities > 0", p(model) > 0, p(di | model) > 0)
d.step("1", ArgMax(L, theta), ArgMax(log_likelihood, theta))

d.define("2", p(di | model), p(xi, yi | model), note="A datum is a pair.")
d.then("3", p(yi | xi, model) * p(xi | model))
d.assume("inputs", Independent(X[i], (Theta, M)), note="The inputs do not depend on the model.")
d.then("4", p(yi | xi, model) * p(xi))
d.step("5", ArgMax(log_likelihood, theta), ArgMax(Sum(log(p(yi | xi, model)), rows), theta))

d.assume("additive", Eq(Y[i], h(X[i], Theta, M) + Z[i]), note="The family holds the true function.")
d.assume("σ > 0", sigma > 0)
d.assume("6", Law(Z[i], normal(Z[i])), note="The noise is Gaussian.")
d.step("6 mass", Integral(normal(z), (z, -oo, oo)), 1)
d.step("6 mean", Integral(z * normal(z), (z, -oo, oo)), 0)
d.step("6 variance", Integral(z**2 * normal(z), (z, -oo, oo)), sigma**2)
d.assume(
    "7",
    Independent(Z[i], Z[j], where=Ne(i, j)),
    Independent(Z[i], (X[i], Theta, M)),
    note="The post has independence from X alone; (9) needs it from X, θ and m jointly.",
)

d.step("8", p(yi | xi, model), p(Z[i].at(y[i] - h(X[i], Theta, M)) | xi, model))
d.then("9", p(Z[i].at(residual)))
d.then("10", normal(residual))
d.step("11", log(p(yi | xi, model)), log(1 / (sqrt(2 * pi) * sigma)) - residual**2 / (2 * sigma**2))
d.step("12", ArgMax(log_likelihood, theta), ArgMin(Sum(residual**2, rows) / 2, theta))

d.define("norm", squared_norm, Sum(residual**2, rows), note="fᵢ is h(xᵢ).")
d.step("theorem", ArgMax(L, theta), ArgMin(squared_norm / 2, theta))
d.then("corollary", ArgMin(squared_norm / N, theta), note="The mean squared error.")

d.as_loss("12", prediction=prediction, target=y[i])
