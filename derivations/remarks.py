"""Those of the post's remarks that are theorems, for any noise of mean 0 and variance σ².

Only the last lines take the noise to be Gaussian.
"""

from sympy import Abs, Eq, Expr, Function, MatrixSymbol, Ne, Q, Sum, Symbol, pi, sqrt, symbols

from lossproof import IID, Derivation, Independent, Law, Named, Norm, Normal, Random, RandomMatrix
from lossproof import Expectation as E
from lossproof import Variance as Var

from .least_squares import N, i, j, rows, sigma, y

c, x = symbols("c x", real=True)
h, f, g = symbols("h f g", cls=Function, real=True)  # the truth, a predictor, a trained model
X, Y, Z, D = map(Random, "XYZD")  # D is the training set
noise = Random("epsilon", "continuous")

mean = Named("ȳ", Sum(y[j], (j, 1, N)) / N)
true_mse = Named("MSE", Sum(noise[i] ** 2, rows) / N)  # the true function's, on N points

# A linear model with P parameters, fitted by least squares to data that it could have made.
P = Symbol("P", integer=True, positive=True)
A, beta = MatrixSymbol("A", N, P), MatrixSymbol("beta", P, 1)
outputs = A * beta + RandomMatrix(noise, N, 1)
fit_mse = Named("MSE_fit", Norm(outputs - A * (A.T * A) ** -1 * A.T * outputs) ** 2 / N)


def scatter(centre: Expr) -> Expr:
    return Sum((y[i] - centre) ** 2, rows)


d = Derivation("remarks", "The noise floor, the best predictor, and bias and variance")

d.step("scatter", scatter(c), scatter(mean) + N * (c - mean) ** 2, note="Remark 5.")
d.assume("c ≠ ȳ", Ne(c, mean))
d.step("best constant", scatter(c), scatter(mean), relation=">", note="Remark 5.")
d.step(
    "best predictor",
    E((Y - f(X)) ** 2),
    E((Y - E(Y, given=X)) ** 2),
    relation=">=",
    note="Remark 5: nothing beats the conditional mean, whatever the noise.",
)

d.assume("σ > 0", sigma > 0)
d.assume("additive", Eq(Y, h(X) + Z))
d.assume("noise", Eq(E(Z), 0), Eq(Var(Z), sigma**2), Independent(Z, (X, D)))
d.step("conditional mean", E(Y, given=X), h(X))
d.step("error", E((Y - f(X)) ** 2), E((h(X) - f(X)) ** 2) + sigma**2, note="Remark 2.")
d.step("floor", E((Y - f(X)) ** 2), sigma**2, relation=">=", note="Remark 2.")
d.step("half floor", E((Y - h(X)) ** 2 / 2), sigma**2 / 2, note="The experiment keeps the ½.")
d.step("rms", sqrt(E((Y - h(X)) ** 2)), sigma, note="The error is σ as a root mean square.")
d.step(
    "bias and variance",
    E((h(x) + Z - g(x, D)) ** 2),
    (h(x) - E(g(x, D))) ** 2 + Var(g(x, D)) + sigma**2,
    note="Remark 5, at one input x and over training sets D.",
)

d.assume("sample", IID(noise[i], i), Eq(E(noise[i]), 0), Eq(Var(noise[i]), sigma**2))
d.step("mean MSE", E(true_mse), sigma**2, note="Even the true function scores σ².")
d.step("MSE varies", Var(true_mse), (E(noise[1] ** 4) - sigma**4) / N)
d.assume("full rank", Q.invertible(A.T * A))
d.step("fit MSE", E(fit_mse), sigma**2 * (N - P) / N, note="Each parameter fits some noise.")

d.assume("Gaussian", Law(noise[i], Normal(0, sigma)))
d.step("Gaussian MSE", Var(true_mse), 2 * sigma**4 / N)
d.step("mean absolute", E(Abs(noise[1])), sigma * sqrt(2 / pi), note="On average it is below σ.")
