"""No verdict hangs on a bound that narrows nothing, or on a range or "for all" left unsaid."""

import pytest
from sympy import (
    Derivative,
    Eq,
    Function,
    Implies,
    MatrixSymbol,
    Ne,
    Sum,
    Symbol,
    exp,
    log,
    oo,
    symbols,
)

from lossproof import (
    Covariance,
    Expectation,
    ForAll,
    Law,
    Normal,
    Probability,
    Random,
    Variance,
    p,
    prove,
)
from tests.lossproof.checking.symbols import K, N, a, classes, e, g, i, j, n, q, rows, t, v, x, y

A, X, Y = MatrixSymbol("A", N, N), Random("X"), Random("Y")
Z = Random("Z", "continuous")
squares, total = Sum(x[i] ** 2, rows), Sum(x[i], rows)

OUTSIDE = {
    "the diagonal": (Sum(x[i, i], rows), N * a, Eq(x[i, j], a), i < j),
    "a matrix's diagonal": (Sum(A[i, i], (i, 0, N - 1)), N * a, Eq(A[i, j], a), i < j),
    "a mask": (Sum(x[i, j], classes), Sum(y[j], classes), Eq(x[i, j], y[j]), j <= i),
    "the first rows": (Sum(y[i], rows), Sum(x[i], rows), Eq(y[i], x[i]), i <= K, K < N),
    "through a name": (Sum(e[i], rows), 0, Eq(e[i], y[i] - x[i]), Eq(y[i], x[i]), i <= K),
    "a shifted entry": (Sum(y[i + 1] - x[i + 1], rows), 0, Eq(y[i], x[i]), i <= N),
    "a free index, shifted": (log(x[i - 1] ** 2), 2 * log(x[i - 1]), x[i] > 0, i >= 1),
    "the true class": (x[j] * Sum(y[i], rows), N * x[j], Eq(y[j], 1), j >= 1, j <= N),
    "a smoothed class": (x[j] * Sum(y[i], rows), N * a * x[j], Eq(y[j], a), j >= 1, j <= N),
    "a definition": (Derivative(Sum(e[i], rows), a), total, Eq(e[i], a * x[i]), i <= K),
    "a law": (Expectation(Z[0]), 0, Law(Z[i], Normal(0, 1)), i >= 1),
    "an excepted diagonal": (x[1, 2], 1, Eq(x[i, j], a), Eq(x[j, j], 1)),
    "an excepted entry": (Sum(y[i], rows), N * a, Eq(y[i], a), Eq(y[n], 1 - t)),
    "both ways round": (x[i, j], x[j, i], x[i, j] >= x[j, i]),
    "both ways round, in size": (x[1] ** 2, x[2] ** 2, x[i] ** 2 - x[j] ** 2 >= 0),
}

WITHIN = {
    "a recurrence": (x[i] - x[i - 1], a, Eq(x[i], x[i - 1] + a), i >= 1),
    "a telescope": (Sum(x[i] - x[i - 1], rows), N * a, Eq(x[i], x[i - 1] + a), i >= 1, i <= N),
    "a definition": (Derivative(Sum(e[i], rows), a), total, Eq(e[i], a * x[i]), i >= 1, i <= N),
    "one entry of many alike": (x[j] * y[j], a * x[j], Eq(y[j], a), j >= 1, j <= N),
    "a first value": (x[n], a * n + 1, Eq(x[i], a * i + t), Eq(x[0], 1)),
    "a unit diagonal": (y[1] ** 2, 1, Eq(x[i, j], y[i] * y[j]), Eq(x[i, i], 1)),
    "the least of a row": (Sum(x[1, j] - x[1, 1], classes) >= 0, None, x[i, j] >= x[i, 1]),
    "uncorrelated terms": (
        Variance(Sum(X[i], rows)),
        N * q,
        Implies(Ne(i, j), Eq(Covariance(X[i], X[j]), 0)),
        Eq(Variance(X[i]), q),
        i <= N,
    ),
}

UNSAID = {
    "a range": ("i >= 1, i <= N", Derivative(squares, x[i]), 2 * x[i]),
    "a function": ("ForAll(t", g(-t), 1 / g(t), Eq(g(t), exp(t))),
    "a recurrence": ("ForAll(n", x[N], q**N * x[0], Eq(x[n + 1], q * x[n])),
    "a regression": ("ForAll(t", Expectation(Y), Expectation(X), Eq(Expectation(Y, X.at(t)), t)),
    "a sequence": ("ForAll(n", x[n + 1], q * x[n], Eq(x[n], q**n)),
    "its first term": ("ForAll(n", x[0], 1, Eq(x[n], q**n)),
    "two sequences": ("ForAll(n", y[n + 1], q ** (n + 1), Eq(x[n], q**n), Eq(y[n], x[n])),
    "a return": (
        "ForAll(n",
        y[n],
        x[n] + y[n + 1] / 2,
        Eq(y[n], Sum(x[n + i] / 2**i, (i, 0, oo))),
    ),
    "a mean": ("ForAll(n", Expectation(X[n + 1]), 0, Eq(Expectation(X[n]), 0)),
    "a density": ("ForAll(t", Expectation(Z), 0, Eq(p(Z.at(t)), Normal(0, 1).density(t))),
    "a tail": ("ForAll(q", Expectation(Z), 1 / v, Eq(Probability(q < Z), exp(-v * q)), Z > 0),
}


@pytest.mark.parametrize("name", OUTSIDE)
def test_a_proof_may_not_go_outside_a_bound(name):
    lhs, rhs, *given = OUTSIDE[name]
    verdict = prove(lhs, rhs, given)
    assert verdict.status == "unknown" and "Implies(" in verdict.reason


@pytest.mark.parametrize("name", WITHIN)
def test_a_step_that_holds_under_the_narrower_reading_is_proved(name):
    lhs, rhs, *given = WITHIN[name]
    assert prove(lhs, rhs, given).status == "proved"


def test_a_variance_may_be_an_exception_to_the_covariances():
    given = Eq(Covariance(X[i], X[j]), a), Eq(Variance(X[i]), q)
    assert prove(Covariance(X[1], X[2]), q, given).status == "unknown"


def test_a_general_index_may_be_shifted_by_that_of_a_sum():
    window = Eq(y[i], Sum(x[i + j], (j, 0, 5)))
    assert prove(y[n + 1] - y[n], x[n + 6] - x[n], window).status == "proved"


def test_bounds_that_cover_the_step_are_harmless():
    assert prove(Sum(x[i, j], rows, classes) > 0, [x[i, j] > 0, i <= N, j <= K]).status == "proved"
    assert prove(Sum(x[i], (i, 1, K)) > 0, [x[i] > 0, i <= N, K < N]).status == "proved"


@pytest.mark.parametrize("name", UNSAID)
def test_a_step_that_fails_only_by_what_is_unsaid_is_not_refuted(name):
    advice, lhs, rhs, *given = UNSAID[name]
    verdict = prove(lhs, rhs, given)
    assert verdict.status == "unknown" and advice in verdict.reason


def test_the_advice_gives_a_proof():
    assert prove(Derivative(squares, x[i]), 2 * x[i], [i >= 1, i <= N]).status == "proved"
    assert prove(g(-t), 1 / g(t), ForAll(t, Eq(g(t), exp(t)))).status == "proved"


def test_what_is_false_either_way_is_refuted():
    assert prove(Derivative(squares, x[i]), x[i]).status == "refuted"
    assert prove(g(-t), g(t), Eq(g(t), exp(t))).status == "refuted"
    assert prove(x[n + 1], x[n], Eq(x[n], a * n)).status == "refuted"


def test_a_condition_on_one_entry_or_value_stays_so():
    assert prove(y[n] * Sum(y[i], rows), N, [Eq(y[n], 1), n >= 1, n <= N]).status == "refuted"
    assert prove(Expectation(X), t, Eq(2 * Probability(t < X), 1)).status == "refuted"


def test_a_subscript_that_is_no_index_may_be_anywhere():
    verdict = prove(Derivative(squares, x[n]), 2 * x[n])
    assert verdict.status == "refuted" and "n >= 1, n <= N" in verdict.reason


@pytest.mark.parametrize(("start", "status"), [(1, "proved"), (2, "unknown")])
def test_a_recurrence_is_not_unrolled_past_its_bound(start, status):
    assert prove(x[N], x[0] + N * q, [Eq(x[i], x[i - 1] + q), i >= start]).status == status


def test_a_slope_that_is_assumed_everywhere_binds_every_value():
    u, f = Symbol("u", real=True), Function("f", real=True)
    rises = [ForAll(u, Derivative(f(u), u) >= 0)]
    assert prove(f(1) >= f(0), given=rises).status != "refuted"
    assert prove(f(1) <= f(0), given=rises).status == "refuted"


def test_a_letter_with_an_assumed_derivative_is_not_held_fixed():
    loss, w = symbols("L w", real=True)
    verdict = prove(Derivative(loss + w**2, w), 2 * w, [Eq(Derivative(loss, w), w - a)])
    assert verdict.status == "unknown" and "make it a Function" in verdict.reason
