"""Equation (12) in numbers: its two sides, compiled from the proof, against the fitting core."""

from itertools import islice

import numpy as np
import pytest
from sympy import Sum, lambdify, symbols

from lossproof import load
from lossproof.checking.verification import check_lines
from numerics import fit_linear
from numerics.noise import mse


def compiled_sides():
    """Both objectives of (12), as functions of the predictions, the targets and σ.

    The left one sums log p(dᵢ | θ, m). By (5) that ranks θ as the sum of log p(yᵢ | xᵢ, θ, m)
    does, and (11) gives each of those terms in closed form.
    """
    derivation = load("least_squares")
    steps = islice(check_lines(derivation), list(derivation.lines).index("12") + 1)
    proved = {step.label: step.line.claim for step in steps if step.status == "proved"}
    five, eleven, twelve = proved["5"], proved["11"], proved["12"]
    assert five.lhs == twelve.lhs and five.rhs.objective.function == eleven.lhs

    form, (f, y) = derivation.loss_form, symbols("f y")
    sigma = next(symbol for symbol in eleven.rhs.free_symbols if symbol.name == "sigma")

    def over_rows(term):
        row = lambdify((f, y, sigma), term.xreplace({form.prediction: f, form.target: y}))
        return lambda *arguments: row(*arguments).sum(axis=-1)

    half, total = twelve.rhs.objective.as_independent(Sum)
    return over_rows(eleven.rhs), over_rows(half * total.function)


@pytest.mark.confirms("(5)", "(11)", "(12)")
def test_both_sides_of_equation_12_are_best_at_the_core_s_fit():
    """The right side of (12) is half the core's RSS, and the left is a falling line in it.

    So for any σ they rank 500 parameter values in opposite orders, and the core's fit is the
    best of all on both. Control: the absolute error ranks the same values otherwise.
    """
    log_likelihood, half_squares = compiled_sides()
    rng = np.random.default_rng(12)
    n = 60
    x = np.vander(rng.uniform(-2, 2, n), 4)
    for sigma in (1e-3, 1, 1e3):
        y = x @ [0.5, -1, 2, 3] + rng.normal(0, sigma, n)
        fit = fit_linear(x, y)
        rivals = fit.params + rng.normal(0, sigma / 20, (499, 4))
        predictions = np.vstack([fit.predict(x), rivals @ x.T])
        left, right = log_likelihood(predictions, y, sigma), half_squares(predictions, y, sigma)

        assert right[0] == pytest.approx(fit.rss / 2, rel=1e-10)
        assert right == pytest.approx(n * mse(predictions, y) / 2, rel=1e-13)
        constant = -n * np.log(np.sqrt(2 * np.pi) * sigma)
        assert left == pytest.approx(constant - right / sigma**2, rel=1e-13)
        assert left.argmax() == right.argmin() == 0
        assert np.array_equal(np.argsort(-left), np.argsort(right))

        absolute_error = np.abs(predictions - y).sum(axis=-1)
        assert not np.array_equal(np.argsort(-left), np.argsort(absolute_error))
