"""Remark 5: two more properties of the squared error."""

from statistics import fmean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ncx2

from numerics import fit_linear
from numerics.noise import mse
from tests.examples.chance import plausible

numbers = st.integers(-(10**6), 10**6).map(lambda thousandths: thousandths / 1000)


@pytest.mark.confirms("Remark 5")
@given(y=st.lists(numbers, min_size=1, max_size=30), other=numbers)
def test_the_best_constant_is_the_mean(y, other):
    """The constant with the least squared error is the mean.

    Any other constant pays exactly its squared distance from the mean on top.
    """
    best = fit_linear(np.ones((len(y), 1)), y)
    assert best.params[0] == pytest.approx(fmean(y), abs=1e-9)
    assert mse(other, y) == pytest.approx(best.mse + (other - fmean(y)) ** 2, rel=1e-9)


@pytest.mark.confirms("Remark 5")
def test_under_absolute_error_the_median_beats_the_mean():
    """The mean is special to the squared error. For 0, 0 and 9, absolute error prefers 0 to 3."""
    y, constants = np.array([0, 0, 9]), np.arange(-10, 100)[:, None] / 10
    assert constants[np.argmin(np.sum((y - constants) ** 2, axis=1))] == np.mean(y) == 3
    assert constants[np.argmin(np.sum(abs(y - constants), axis=1))] == np.median(y) == 0


@pytest.mark.confirms("Remark 5")
def test_the_error_is_bias_squared_plus_variance_plus_noise():
    """At a new point, the expected squared error is bias² + variance + σ².

    A line is fitted to eight noisy points of a parabola, 40,000 times. The three terms come from
    the textbook formulas, and the errors from the fits. Control: the sum is rejected with any one
    term left out. False alarms: 1e-9.
    """
    rng = np.random.default_rng(501)
    runs, sigma, new_x = 40_000, 0.5, 1.0
    x = np.linspace(-1, 1, 8)
    fit = fit_linear(x[:, None], x**2 + rng.normal(0, sigma, (runs, 8)), intercept=True)
    new_y = new_x**2 + rng.normal(0, sigma, runs)
    error = mse(fit.predict([[new_x]])[:, 0], new_y)

    def expected(bias, variance, noise):  # a law whose mean is bias² + variance + noise
        return ncx2(runs, runs * bias**2 / (variance + noise), scale=(variance + noise) / runs)

    bias, variance = np.mean(x**2) - new_x**2, sigma**2 * (1 / 8 + new_x**2 / (x @ x))
    assert plausible(error, expected(bias, variance, sigma**2))
    assert not plausible(error, expected(0, variance, sigma**2))
    assert not plausible(error, expected(bias, 0, sigma**2))
    assert not plausible(error, expected(bias, variance, 0))
