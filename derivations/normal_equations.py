"""Where least squares and ridge have their minima, for a linear model Xw of any size."""

from sympy import Derivative, Identity, Inverse, MatrixSymbol, Q, Symbol, symbols

from lossproof import ArgMin, AsMatrix, Derivation, Named, Norm

N, D = symbols("N D", integer=True, positive=True)
X, y, w = MatrixSymbol("X", N, D), MatrixSymbol("y", N, 1), MatrixSymbol("w", D, 1)
penalty = Symbol("lambda", positive=True)

squared_error = Norm(y - X * w) ** 2
solution = Inverse(X.T * X) * X.T * y
best = AsMatrix(Named("ŵ", solution))
ridge_loss = squared_error + penalty * Norm(w) ** 2
ridge_solution = Inverse(X.T * X + penalty * Identity(D)) * X.T * y

d = Derivation("normal_equations", "The solutions of least squares and ridge")
d.step("1", squared_error, y.T * y - 2 * w.T * X.T * y + w.T * X.T * X * w)
d.step("2", Derivative(squared_error, w), 2 * X.T * (X * w - y))
d.step("3", Derivative(squared_error, w, w), 2 * X.T * X)
d.step("4", Derivative(ridge_loss, w), 2 * (X.T * X + penalty * Identity(D)) * w - 2 * X.T * y)
d.step("ridge", ArgMin(ridge_loss, w), ridge_solution, note="This holds for any X.")
d.step("dual", ridge_solution, X.T * Inverse(X * X.T + penalty * Identity(N)) * y)
d.assume("rank", Q.invertible(X.T * X), note="Without a penalty, the columns must be independent.")
d.define("ŵ", best.value, solution)
d.step("5", X.T * X * best, X.T * y, note="The normal equations: the gradient is 0 at ŵ.")
d.step("6", squared_error, Norm(y - X * best) ** 2 + Norm(X * (w - best)) ** 2)
d.step("theorem", ArgMin(squared_error, w), best)
