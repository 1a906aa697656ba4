"""The symbols of these tests."""

from sympy import Function, IndexedBase, Sum, Symbol, symbols

i, j, k, n = symbols("i j k n", integer=True)
N, K = symbols("N K", integer=True, positive=True)
a, b, t, u, w = symbols("a b t u w", real=True)
q, v = Symbol("q", positive=True), Symbol("v", positive=True)
e, f, x, y = symbols("e f x y", cls=IndexedBase, real=True)
g, h = symbols("g h", cls=Function, real=True)
rows, classes = (i, 1, N), (j, 1, K)


def squares(centre):
    return Sum((y[i] - centre) ** 2, rows)


def sizes(centre):
    return Sum(abs(y[i] - centre), rows)
