"""A letter that assumptions tie to the variable is held fixed only if its author says so."""

import pytest
from sympy import (
    Abs,
    Derivative,
    Eq,
    Implies,
    Integral,
    MatrixSymbol,
    Max,
    Ne,
    Sum,
    Symbol,
    exp,
    log,
)

from lossproof import (
    IID,
    ArgMax,
    ArgMin,
    Derivation,
    Fixed,
    ForAll,
    Law,
    Measure,
    MutuallyIndependent,
    Norm,
    Normal,
    Random,
    Variance,
    prove,
    verify,
)
from lossproof import Expectation as E
from tests.lossproof.checking.symbols import N, a, b, e, g, i, j, n, q, rows, squares, t, u, w, x, y

D, X, U = Derivative, Random("X"), Random("U", "continuous")
A, z, s = MatrixSymbol("A", N, N), MatrixSymbol("z", N, 1), MatrixSymbol("s", N, 1)
m = Symbol("m", integer=True)
margin = e[i] >= 1 - y[i] * w * x[i], e[i] >= 0
mean, by_n = Sum(y[j], (j, 1, N)) / N, (n, 1, N)

# Each is true with the letters of its first entry held fixed, and false if they move.
TIED = {
    "a soft margin": ((e, x, y), ArgMin(w**2 + Sum(e[i], rows), w), ArgMin(w**2, w), *margin),
    "a margin as a factor": ((q,), ArgMin((1 + w**2) / q, w), ArgMin(w**2, w), 2 * w >= q),
    "an epigraph": ((t,), ArgMin((w - 1) ** 2 + t, w), ArgMin((w - 1) ** 2, w), w <= t, -t <= w),
    "a bare bound, in a mean": ((t,), ArgMin((w**2 + t) / N, w), ArgMin(w**2, w), w <= t),
    "weights with a given mean": (
        (e,), D(Sum(e[i] ** 2, rows) + a, a), 1, Eq(Sum(e[i], rows), a),
    ),
    "beside a slope": ((u,), D(g(w) * u, w), u * D(g(w), w), Eq(D(g(w), w) + u, 0)),
    "a slack behind another": ((u,), ArgMin(w**2 + t, w), ArgMin(w**2, w), u > 1 - w, t >= u),
    "a whole slack": ((m,), ArgMin(w**2 + m, w), ArgMin(w**2, w), m >= 1 - w),
    "a product of matrices": ((A, z), D(Norm(z) ** 2 + Norm(s) ** 2, s), 2 * s, Eq(A * z, s)),
    "a total": ((u, a), D(u * w, w), a - w, Eq(u + w, a)),
    "a difference": ((u,), D(u * w, w), u, Eq(u - 2 * w, 0)),
    "a multiple": ((u,), D(u * w, w), w / 2, Eq(w, 2 * u)),
    "two entries": ((x,), D(x[1] * x[2], x[1]), x[2], Eq(x[1] - 2 * x[2], 0)),
    "a support": ((X,), D(E(X) + a, a), 1, a <= X, a + 1 >= X),
    "a moment": ((X,), D(a * E(X**2), a), E(X**2), Eq(E(X), a)),
    "never defined": ((u, t), D(u * t, w), D(u, w) * D(t, w)),
    "under an integral": ((u,), Integral(b, (t, 0, 1)), b, Eq(u + t, 1), Eq(b + u, 2)),
    "a subscript left off": ((u,), Sum(u**2, by_n), N * u**2, Eq(u, y[n] - w * x[n])),
    "the root of a subscripted value": ((q,), Sum(q, rows), N * q, Eq(q**2, x[i])),
    "one of two subscripts left off": ((e,), e[1], y[1, 2], Eq(e[i], y[i, j])),
}  # fmt: skip

CLEAR = {
    "either way": (ArgMin(2 * (w**2 + u), w), ArgMin(w**2 + u, w), u >= 1 - w),
    "the best value at any slack": (ArgMin(w**2 + q, w), 0, 2 * w <= q),
    "a plain bound": (ArgMin((w - a) ** 2, w), ArgMin(w, w), w >= a),
    "an edge left out": (ArgMin(squares(w) + y[1], w), ArgMin(squares(w), w), squares(w) > 0),
    "a first-order condition": (D((u * w - a) ** 2, w), 0, Eq(u * w - a, 0)),
    "the curvature at a statistic": (D(squares(w), w, 2), 2 * N, Eq(w, mean)),
    "one beside a term of the data": (D(squares(w) + y[1] ** 2, w), 0, Eq(w, mean)),
    "a region": (D(Abs(w - a), w), 1, w > a),
    "a constant, said outright": (D(u * t, w), 0),
    "back through a layer": (D(u**2, t), 2 * u * exp(t), Eq(t, w * a + b), Eq(u, exp(t))),
    "a sign that follows": (log(q), log(a - b), Eq(q, a - b), a > b),
}

SAYS_MORE = {
    "a declared sign": (Abs(a - b), a - b, Eq(q, a - b)),
    "one in a conjunction": (Abs(a - b), a - b, Eq(q, a - b) & (b > 0)),
    "a subscript lost two names back": (Sum(t, by_n), N * t, Eq(u, y[n] - w), Eq(t, u**2)),
    "one in an optimum": (ArgMin(q, w), ArgMin(Abs(a - w), w), Eq(q, a - w)),
    "a constraint on the right": (ArgMin(Norm(z) ** 2, z), 0, Eq(A * z, s)),
    "alike, with variances of their own": (
        Variance(X[2]), e[1], IID(X[i], i), Eq(Variance(X[i]), e[i]),
    ),
    "one entry or all": (Sum(e[i] * x[i], rows), 0, Eq(e[j], 0), j >= 1, j <= N),
    "an equation under the other measure": (E(X, under=Measure("q")), a, Eq(X, a + U)),
    "an indicator": (E(u * X), u * E(X), Implies(X > 0, Eq(u, 1)), Implies(X <= 0, Eq(u, 0))),
    "a logarithm of something random": (Variance(q), 0, Eq(log(q), X)),
    "a law without its subscript": (Sum(E(U), by_n), N * y[n], Law(U, Normal(y[n], 1))),
    "true with the slack optimised": (
        ArgMin(w**2 + u, w), ArgMin(w**2 + Max(0, 1 - w), w), u >= 1 - w, u >= 0,
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", TIED)
def test_a_tied_letter_stays_fixed_only_if_that_is_said(name):
    letters, lhs, rhs, *given = TIED[name]
    doubted, told = prove(lhs, rhs, given), prove(lhs, rhs, [*given, Fixed(*letters)])
    assert doubted.status == "unknown" and "Fixed(" in doubted.reason
    assert told.status == "proved" and Fixed(*letters) in told.uses


@pytest.mark.parametrize("name", CLEAR)
def test_a_clear_step_needs_no_more_words(name):
    lhs, rhs, *given = CLEAR[name]
    verdict = prove(lhs, rhs, given)
    assert verdict.status == "proved", verdict


@pytest.mark.parametrize("name", SAYS_MORE)
def test_an_assumption_that_says_more_than_was_meant_gives_no_verdict(name):
    lhs, rhs, *given = SAYS_MORE[name]
    assert prove(lhs, rhs, given).status == "unknown"


def test_a_fixed_letter_does_not_save_a_false_step():
    assert prove(D(u * w, w), 2 * u, [Eq(u + w, a), Fixed(u)]).status == "refuted"


def test_independent_variables_may_have_variances_of_their_own():
    given = [MutuallyIndependent(X[i], i), Eq(Variance(X[i]), e[i])]
    assert prove(Variance(X[1] + X[2]), e[1] + e[2], given).status == "proved"


def test_a_condition_at_one_point_of_an_integral_refutes_nothing():
    area = Integral(g(t), (t, 0, 1))
    assert "ForAll(t" in prove(area, 0, g(t) >= 0, relation=">=").reason
    assert prove(area, 0, ForAll(t, g(t) <= -1), relation=">=").status != "proved"


def test_a_derivation_lists_a_fixing_only_where_it_matters():
    d = Derivation("budget")
    d.assume("budget", a + b <= q, Ne(a, 0))
    d.assume("given", Fixed(q, x[i]))
    d.step("1", ArgMax(a + b - q, a, b), ArgMax(a + b, a, b))
    d.step("2", (a + q) ** 2, a**2 + 2 * a * q + q**2)
    result = verify(d)
    assert result.ok and result["given"].formula == "q, x held fixed"
    assert ("given" in result["1"].uses, result["2"].uses) == (True, ())


@pytest.mark.parametrize("letters", [(), (a + b,), ("a",)])
def test_only_letters_can_be_fixed(letters):
    with pytest.raises(TypeError, match="Fixed takes"):
        Fixed(*letters)
