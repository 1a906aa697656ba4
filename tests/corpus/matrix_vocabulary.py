"""The matrices that the corpus is written in."""

from sympy import Determinant, Identity, Inverse, MatrixSymbol, Q, Trace, symbols

from lossproof.language.matrices import MatrixFamily

i, j, k = symbols("i j k", integer=True)
N, d, m, n = symbols("N d m n", integer=True, positive=True)
a, t = symbols("a t", real=True)
lam, sigma, tau = symbols("lambda sigma tau", positive=True)

A, B, C, P, S, T = (MatrixSymbol(name, n, n) for name in "ABCPST")
b, mu, u, v, x, z = (MatrixSymbol(name, n, 1) for name in ("b", "mu", "u", "v", "x", "z"))
U, V, R = MatrixSymbol("U", n, m), MatrixSymbol("V", m, n), MatrixSymbol("R", m, m)

# Regression: N rows, d features, m outputs.
X, y, w = MatrixSymbol("X", N, d), MatrixSymbol("y", N, 1), MatrixSymbol("w", d, 1)
Y, W, Sigma = MatrixSymbol("Y", N, m), MatrixSymbol("W", d, m), MatrixSymbol("Sigma", N, N)
xs, covariances = MatrixFamily("p", n, 1), MatrixFamily("K", n, n)

In, Im, Id, IN = map(Identity, (n, m, d, N))
rows, features, entries, samples = (i, 0, N - 1), (j, 0, d - 1), (i, 0, n - 1), (i, 1, N)
tr, det, inv = Trace, Determinant, Inverse
symmetric, definite, invertible = Q.symmetric, Q.positive_definite, Q.invertible


def squares(vector):
    return vector.T * vector
