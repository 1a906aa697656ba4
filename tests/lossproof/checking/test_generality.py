"""No verdict hangs on a bound that narrows nothing, or on a range or "for all" left unsaid."""

import pytest
from sympy import Derivative, Eq, MatrixSymbol, Sum, exp

from lossproof import Expectation, ForAll, Random, prove
from tests.lossproof.checking.symbols import K, N, a, classes, e, g, i, j, n, q, rows, t, x, y

A, X, Y = MatrixSymbol("A", N, N), Random("X"), Random("Y")
squares = Sum(x[i] ** 2, rows)

OUTSIDE = {
    "the diagonal": (Sum(x[i, i], rows), N * a, Eq(x[i, j], a), i < j),
    "a matrix's diagonal": (Sum(A[i, i], (i, 0, N - 1)), N * a, Eq(A[i, j], a), i < j),
    "a mask": (Sum(x[i, j], classes), Sum(y[j], classes), Eq(x[i, j], y[j]), j <= i),
    "the first rows": (Sum(y[i], rows), Sum(x[i], rows), Eq(y[i], x[i]), i <= K, K < N),
    "through a name": (Sum(e[i], rows), 0, Eq(e[i], y[i] - x[i]), Eq(y[i], x[i]), i <= K),
    "a shifted entry": (Sum(y[i + 1] - x[i + 1], rows), 0, Eq(y[i], x[i]), i <= N),
}

UNSAID = {
    "a range": ("i >= 1, i <= N", Derivative(squares, x[i]), 2 * x[i]),
    "a function": ("ForAll(t", g(-t), 1 / g(t), Eq(g(t), exp(t))),
    "a recurrence": ("ForAll(n", x[N], q**N * x[0], Eq(x[n + 1], q * x[n])),
    "a regression": ("ForAll(t", Expectation(Y), Expectation(X), Eq(Expectation(Y, X.at(t)), t)),
}


@pytest.mark.parametrize("name", OUTSIDE)
def test_a_proof_may_not_go_outside_a_bound(name):
    lhs, rhs, *given = OUTSIDE[name]
    verdict = prove(lhs, rhs, given)
    assert verdict.status == "unknown" and "Implies(" in verdict.reason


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


def test_a_subscript_that_is_no_index_may_be_anywhere():
    verdict = prove(Derivative(squares, x[n]), 2 * x[n])
    assert verdict.status == "refuted" and "n >= 1, n <= N" in verdict.reason
