"""A user's own derivation: its arguments, its domain and its hyperparameters."""

import numpy as np
import pytest
from scipy.special import expit
from sympy import Abs, Eq, Function, IndexedBase, Rational, Sum, exp, log, symbols

from lossproof import ArgMax, ArgMin, Derivation, InputError, assert_loss_matches
from tests.lossproof.losscheck.losses import absolute, squared

i, j, k = symbols("i j k", integer=True)
N, K = symbols("N K", integer=True, positive=True)
theta, a, b = symbols("theta a b", real=True)
x, y = IndexedBase("x", real=True), IndexedBase("y", real=True)
f = Function("h", real=True)(x[i], theta)
rows = (i, 1, N)


def derived(loss, *assumptions, over=(theta,)):
    d = Derivation("mine")
    if assumptions:
        d.assume("domain", *assumptions)
    d.step("loss", ArgMax(-2 * loss, *over), ArgMin(loss, *over))
    return d


def matches(loss, d, **options):
    return assert_loss_matches(loss, d, lengths=(2, 3, 9), **options)


def test_the_arguments_are_inferred_from_a_file(tmp_path):
    path = tmp_path / "quartic.py"
    path.write_text(
        "from sympy import *\n"
        "from lossproof import ArgMax, ArgMin, Derivation\n"
        "n, N = Symbol('n', integer=True), Symbol('N', integer=True, positive=True)\n"
        "t, w = IndexedBase('t', real=True), Symbol('w', real=True)\n"
        "total = Sum((t[n] - Function('g', real=True)(n, w))**4, (n, 0, N - 1))\n"
        "Derivation('quartic').step(1, ArgMin(total / 4, w), ArgMax(-total, w))\n"
    )
    assert matches(lambda f, y: np.sum((f - y) ** 4), path).relation == "equal"
    with pytest.raises(AssertionError, match="it is the squared error"):
        matches(squared, str(path))


def test_an_ambiguous_loss_says_what_to_add():
    d = derived(Sum((y[i] - a * x[i] - b) ** 2, rows), over=(a, b))
    with pytest.raises(InputError, match=r"cannot tell the prediction.*as_loss"):
        matches(squared, d)
    d.as_loss("loss", prediction=a * x[i] + b, target=y[i])
    assert matches(squared, d).relation == "equal"


def test_a_forgotten_argument_is_named():
    d = derived(Sum(x[i] ** 2 * (y[i] - f) ** 2, rows))
    d.as_loss("loss", prediction=f, target=y[i])
    with pytest.raises(InputError, match="also depends on xᵢ"):
        matches(squared, d)


def test_a_constant_model_gets_one_number():
    d = derived(Sum((y[i] - theta) ** 2, rows))
    assert matches(squared, d).relation == "equal"
    with pytest.raises(AssertionError):
        matches(absolute, d)


def test_an_objective_that_is_not_proved_is_an_error():
    d = Derivation("wrong")
    d.step("1", ArgMin(Sum(Abs(y[i] - f), rows), theta), ArgMin(Sum((y[i] - f) ** 2, rows), theta))
    with pytest.raises(InputError, match=r"\(1\) is (refuted|unknown), not proved"):
        matches(squared, d)


def test_a_derivation_without_an_optimum_is_an_error():
    with pytest.raises(InputError, match="derives no loss"):
        matches(squared, "remarks")


def test_logits_do_not_overflow_the_derived_loss():
    d = derived(Sum(log(1 + exp(f)) - y[i] * f, rows), y[i] >= 0, y[i] <= 1)
    gradient = lambda f, y: expit(f) - y  # noqa: E731
    assert matches(lambda f, y: np.logaddexp(0, f) - y * f, d, gradient=gradient).factor == 1


def test_an_assumption_that_ties_arguments_together_is_kept():
    def loss(f, y):
        assert np.all(f > y) and np.all(np.abs(y) <= 5)
        return np.sum(f - y - np.log(f - y))

    d = derived(Sum(f - y[i] - log(f - y[i]), rows), f > y[i], Abs(y[i]) <= 5)
    assert matches(loss, d).relation == "equal"


def test_probabilities_add_up_to_one():
    chance, label = Function("q", positive=True), IndexedBase("y", integer=True, positive=True)
    total = Sum(chance(x[i], k, theta), (k, 1, K))
    d = derived(-Sum(log(chance(x[i], label[i], theta)), rows), Eq(total, 1), label[i] <= K)
    d.as_loss("loss", prediction=chance(x[i], k, theta), target=label[i])

    def loss(q, y):
        return -np.log(q[np.arange(len(y)), y] / q.sum(axis=1))

    assert matches(loss, d).relation == "equal"


def test_two_hyperparameters_are_found_together():
    u, v = symbols("u v", positive=True)
    d = derived(Sum((y[i] - f) ** 2 + u * Abs(y[i] - f) + v * f**2, rows), v < Rational(9, 10))
    found = matches(lambda f, y: squared(f, y) + 3 * absolute(f, y) + 0.2 * f @ f, d)
    assert found.hyperparameters == pytest.approx({"u": 3, "v": 0.2})
    with pytest.raises(AssertionError):
        matches(lambda f, y: squared(f, y) + 3 * absolute(f, y) + 2 * f @ f, d)
