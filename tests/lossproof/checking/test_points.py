"""Constraints, first-order conditions and models say where a step is. They define nothing."""

import pytest
from sympy import Derivative, Eq, IndexedBase, MatrixSymbol, Q, Sum, exp, log, sqrt

from lossproof import (
    ArgMax,
    ArgMin,
    Bernoulli,
    Expectation,
    Law,
    Norm,
    Normal,
    Random,
    Scalar,
    prove,
)
from tests.lossproof.checking.symbols import (
    K,
    N,
    a,
    b,
    e,
    f,
    g,
    i,
    j,
    k,
    n,
    q,
    rows,
    squares,
    t,
    u,
    v,
    w,
    x,
    y,
)  # fmt: skip

D, U = Derivative, Random("U", "continuous")
c = IndexedBase("c", positive=True)
A, (z, m, s) = MatrixSymbol("A", N, N), (MatrixSymbol(name, N, 1) for name in "zms")
inside, mean = (j >= 1, j <= K), Sum(y[i], rows) / N
fit, line = squares(w * x[i]), squares(w * x[i] + b)
model, slope = Eq(y[i], w * x[i] + q * e[i]), -2 * Sum(x[i] * (y[i] - w * x[i]), rows)


def total(term):
    return Sum(term, (k, 1, K))


on_simplex = total(x[k] * log(c[k])) - q * (total(c[k]) - 1)

# The left side, its value, its value if the equation were a definition, and the assumptions.
CANCELS = {
    "a total": (
        D(total(x[k] ** 2) + t * (total(x[k]) - a), x[j]), 2 * x[j] + t, 2 * x[j],
        Eq(total(x[k]), a), *inside,
    ),
    "with the letter on the left, and another index": (
        D(total(x[k] ** 2) + t * (total(x[k]) - a), x[j]), 2 * x[j] + t, 2 * x[j],
        Eq(a, Sum(x[i], (i, 1, K))), *inside,
    ),
    "multiplied out": (D(u**2 + t * u + t * w - t * a, u), 2 * u + t, 2 * u, Eq(u + w, a)),
    "under a name": (D(b, u), 2 * u + t, 2 * u, Eq(b, u**2 + t * (u + w - a)), Eq(u + w, a)),
    "a radius": (D(u + t * (u**2 + w**2 - q**2), u), 1 + 2 * t * u, 1, Eq(sqrt(u**2 + w**2), q)),
    "matrices": (
        D(Norm(z) ** 2 + Scalar(m.T * (A * z - s)), z), 2 * z + A.T * m, 2 * z, Eq(A * z, s),
    ),
    "at the best scale": (D(-N * log(q) - v / (2 * q**2), q), 0, -N / q, Eq(N * q**2, v)),
    "at the best rate": (D(a * log(q) - N * q, q), 0, N * log(q), Eq(N * q, a)),
    "a model": (D(fit + w**2, w), slope + 2 * w, 2 * w, model),
    "a model, in an optimum": (
        ArgMin(fit + w**2, w), Sum(x[i] * y[i], rows) / (Sum(x[i] ** 2, rows) + 1), 0, model,
    ),
    "a model of logarithms": (
        D((log(q) - w) ** 2 + w**2, w), 4 * w - 2 * log(q), 2 * w, Eq(q, exp(w + a)),
    ),
}  # fmt: skip

PLAIN = {
    "two first-order conditions": (
        b, Sum(y[i] - w * x[i], rows) / N, Eq(D(line, b), 0), Eq(D(line, w), 0),
    ),
    "a Lagrangian's three": (
        2 * u, 1, *(Eq(D(u**2 + w**2 + t * (u + w - 1), by), 0) for by in (u, w, t)),
    ),
    "one for every entry": (
        x[j] / c[j], q, Eq(D(on_simplex, c[j]), 0), Eq(total(c[k]), 1), *inside,
    ),
    "at an eigenvector": (
        D(Scalar(z.T * A * z) - t * Scalar(z.T * z), z), 2 * A * z - 2 * t * z,
        Q.symmetric(A), Eq(A * z, t * z),
    ),
    "a Hessian at the normal equations": (
        D(Norm(s - A * z) ** 2, z, z), 2 * A.T * A, Eq(A.T * A * z, A.T * s),
    ),
    "a loss as a function": (D(g(w), w), 2 * (w - a), Eq(g(w), (w - a) ** 2)),
    "a law beside a fit": (ArgMin(squares(w), w), mean, Law(U[i], Normal(w, q))),
    "a law beside a slope": (D((a - w) ** 2 / q, w), 2 * (w - a) / q, Law(U, Normal(w, q))),
    "a budget": (ArgMax(u * w, u, w), (q / 2, q / 2), Eq(u + w, q)),
    "an update": (x[n + 1], x[n] - 2 * q * x[n], Eq(x[n + 1], x[n] - q * D(x[n] ** 2, x[n]))),
    "a mean that moves": (
        D(Sum(f[i] * (y[i] - u), rows), y[1]), f[1] - Sum(f[i], rows) / N, Eq(u, mean),
    ),
    "a doubtful slope that is not used": (2 * u, 2 - 2 * w, Eq(u + w, 1), D(u * w, w) > 0),
}  # fmt: skip

NOT_PROVED = {
    "a right condition": (w, 0, Eq(a * w, b), Eq(D(w**2 + t * (a * w - b), w), 0)),
    "a model without noise": (ArgMin(fit + w**2, w), 0, Eq(y[i], w * x[i])),
    "a definition that cancels": (D(u / q, q), -u / q**2, Eq(u, a * q)),
    "an inner optimum moves": (D((w - a) ** 2 + q, q), 1, Eq(D((w - b) ** 2 + q * w**2, w), 0)),
    "a law that constrains": (
        ArgMin((w - 5) ** 2, w), 5, Law(U, Normal(w, 1)), Expectation(U**2) <= 2,
    ),
    "a law's own range": (ArgMin((w - 5) ** 2, w), 5, Law(Random("B", "discrete"), Bernoulli(w))),
    "conditions that no entry meets": (q, 7, Eq(D(total(c[k] ** 2) + q, c[j]), 0)),
    "a slope beyond the sum": (a, 1, Eq(D(total(x[k]), x[j]), a)),
}  # fmt: skip


@pytest.mark.parametrize("name", CANCELS)
def test_an_equation_does_not_wipe_out_its_own_term(name):
    lhs, right, wrong, *given = CANCELS[name]
    assert prove(lhs, right, given).status == "proved"
    assert prove(lhs, wrong, given).status == "refuted"


@pytest.mark.parametrize("name", PLAIN)
def test_a_plain_step_needs_no_fixing(name):
    lhs, rhs, *given = PLAIN[name]
    verdict = prove(lhs, rhs, given)
    assert verdict.status == "proved", verdict


@pytest.mark.parametrize("name", NOT_PROVED)
def test_what_may_move_or_constrain_is_not_set_aside(name):
    lhs, rhs, *given = NOT_PROVED[name]
    assert prove(lhs, rhs, given).status != "proved"
