"""A user's own derivation: its arguments, its domain and its hyperparameters."""

import numpy as np
import pytest
from scipy.special import expit, log_softmax
from sympy import Abs, Eq, Function, IndexedBase, Rational, Sum, besselj, exp, log, oo, symbols

from lossproof import ArgMax, ArgMin, Derivation, ForAll, InputError, Named, assert_loss_matches
from lossproof.language import logsumexp, softplus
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
    each, picked = (chance(x[i], index, a, b) for index in (k, label[i]))
    normalised = Eq(Sum(each, (k, 1, K)), 1)
    d = derived(-Sum(log(picked), rows), normalised, label[i] <= K, over=(a, b))
    d.as_loss("loss", prediction=each, target=label[i])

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


beta = symbols("beta", positive=True)
chosen, rejected = (Function(name, real=True)(x[i], theta) for name in ("chosen", "rejected"))


def preference(weight):
    return lambda won, lost: np.logaddexp(0, -weight * (won - lost)).mean()


def test_a_fixed_value_is_enforced_and_a_default_is_not():
    d = derived(Sum(softplus(-beta * (chosen - rejected)), rows))
    d.as_loss("loss", prediction=(chosen, rejected), fixed={beta: 0.1})
    assert matches(preference(0.1), d).hyperparameters == {"beta": 0.1}
    with pytest.raises(AssertionError, match=r"it has β = 1, where it should have β = 0\.1"):
        matches(preference(1), d)
    d.as_loss("loss", prediction=(chosen, rejected), defaults={beta: 0.1})
    assert matches(preference(1), d).hyperparameters == {"beta": 1}


def test_a_matrix_of_similarities_needs_no_target():
    formula = Sum(logsumexp(x[i, j] / beta, (j, 1, N)) - x[i, i] / beta, rows)

    def contrastive(axis):
        return lambda s: -np.diag(log_softmax(s / 0.07, axis=axis)).mean()

    match = assert_loss_matches(contrastive(1), formula, (np.zeros((600, 600)),))
    assert match.hyperparameters == {"beta": 0.07}
    assert not match.derived and "given, not derived" in str(match)
    with pytest.raises(AssertionError, match="given and not derived"):
        matches(contrastive(0), formula)


def test_a_formula_may_be_that_of_one_example():
    p, t = symbols("p y")

    def binary(y, p):
        assert np.all((p > 0) & (p < 1) & (y >= 0) & (y <= 1))
        return -np.mean(y * np.log(p) + (1 - y) * np.log1p(-p))

    assert matches(binary, -t * log(p) - (1 - t) * log(1 - p), given=[t >= 0, t <= 1]).constant == 0
    assert matches(absolute, Abs(x[i] - y[i])).relation == "equal"


def test_a_labelled_line_may_be_the_reference():
    w, total = IndexedBase("w", positive=True), Sum(Abs(x[i] - y[i]), rows)
    d = Derivation("notes")
    d.assume("small", ForAll(j, Abs(y[j]) <= 5))
    d.define("L1", Named("L", total), total)
    d.step("weighted", Sum(w[i] * (y[i] - x[i]) ** 2, rows), Sum(w[i] * (x[i] - y[i]) ** 2, rows))
    d.step("false", total, Sum(x[i] - y[i], rows))
    assert not matches(lambda f, y: absolute(f, y.clip(-5, 5)), d, equation="L1").derived
    with pytest.raises(InputError, match="cannot tell the prediction, as it could be w or x"):
        matches(squared, d, equation="weighted")
    weighted = lambda w, y, x: w * (x - y) ** 2  # noqa: E731
    assert matches(weighted, d, equation="weighted", prediction="x").relation == "equal"
    with pytest.raises(InputError, match="is refuted"):
        matches(absolute, d, equation="false")


@pytest.mark.parametrize(
    ("parts", "error", "words"),
    [
        ({"prediction": "f"}, TypeError, "prediction must be an expression"),
        ({"prediction": ()}, InputError, "one prediction or more"),
        ({"prediction": f, "target": f}, InputError, "must differ"),
        ({"prediction": f, "names": ("a", "b")}, InputError, "names must be 1 different"),
        ({"prediction": f, "fixed": {a: b}}, InputError, "maps symbols to real numbers"),
        ({"prediction": f, "fixed": {"bta": 1}}, InputError, "fixes bta, which stands in no line"),
        ({"prediction": y[i], "target": f}, InputError, "must depend on the parameters"),
        ({"prediction": f, "target": y[i], "extra": x[i]}, InputError, "does not depend on xᵢ"),
    ],
)
def test_a_wrong_form_names_its_fault(parts, error, words):
    d = derived(Sum((y[i] - f) ** 2, rows))
    with pytest.raises(error, match=words):
        d.as_loss("loss", **parts)
        matches(squared, d)


@pytest.mark.parametrize(
    ("formula", "options", "words"),
    [
        (Sum((x[i] - y[i]) ** 2, (i, 1, oo)), {}, "only real, finite losses"),
        (Sum(besselj(0, x[i] - y[i]), rows), {}, "cannot compute besselj"),
        ((x[i] - y[i]) ** 2, {"equation": 3}, "a formula was given"),
        ((x[i] - y[i]) ** 2, {"given": y[i] ** 2 < 0}, "no real arguments meet"),
        ((x[i] - y[i]) ** 2, {"extra": a}, "does not depend on a"),
    ],
)
def test_a_formula_that_cannot_serve_says_why(formula, options, words):
    with pytest.raises(InputError, match=words):
        matches(squared, formula, **options)


PAPER = r"""
\begin{equation}\label{eq:mse} L = \frac{1}{N}\sum_{i=1}^N (y_i - \hat y_i)^2 \end{equation}
\begin{equation}\label{eq:one} \rho(f, y) = \log\cosh(f - y) \end{equation}
"""


def test_a_labelled_equation_of_a_document_may_be_the_reference(tmp_path):
    (path := tmp_path / "paper.tex").write_text(PAPER)
    match = matches(lambda y, y_hat: np.mean((y - y_hat) ** 2), path, equation="eq:mse")
    assert match.relation == "equal" and "eq:mse in" in str(match) and not match.derived
    assert matches(lambda f, y: np.logaddexp(f - y, y - f), path, equation="eq:one").factor == 1
    with pytest.raises(AssertionError, match="it is the absolute error"):
        matches(absolute, path, equation="eq:mse")
