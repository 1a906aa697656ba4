"""Remark 2: noise puts a floor under the error."""

import numpy as np
import pytest
from scipy.stats import chi2, ncx2

from numerics import fit_linear
from numerics.noise import mse
from tests.examples.chance import has_variance, plausible


@pytest.mark.confirms("Remark 2")
def test_even_the_true_function_scores_sigma_squared():
    """The true function has MSE σ². Any other adds its mean squared distance from the truth.

    Control: that other function is not at the floor. False alarms: 2e-9.
    """
    rng = np.random.default_rng(201)
    n, sigma = 100_000, 0.5
    x = rng.uniform(-3, 3, n)
    y = np.sin(x) + rng.normal(0, sigma, n)
    assert has_variance(y - np.sin(x), sigma**2)

    other = np.tanh(x)
    distance = np.sum((other - np.sin(x)) ** 2)
    assert plausible(n * mse(other, y) / sigma**2, ncx2(n, distance / sigma**2))
    assert not has_variance(y - other, sigma**2)


@pytest.mark.confirms("Remark 2", "Unsaid 6")
def test_training_mse_is_below_the_floor_and_held_out_mse_above():
    """A linear fit scores σ²(1 − p/N) on its own data, and σ²(1 + p/N) on new labels for them.

    Both are averages, here over 5,000 data sets. Control: neither is plausible as σ² itself.
    False alarms: 3e-9.
    """
    rng = np.random.default_rng(202)
    runs, n, p, sigma = 5000, 30, 6, 2.0
    x = rng.normal(size=(n, p))
    y, new_y = x @ np.arange(p) + rng.normal(0, sigma, (2, runs, n))
    prediction = fit_linear(x, y).predict(x)
    training, held_out = mse(prediction, y).mean(), mse(prediction, new_y).mean()
    assert training < sigma**2 < held_out

    # New residuals hold the old noise too, in the p directions that the fit could follow.
    across = fit_linear(x, new_y - prediction).rss.sum() / sigma**2
    along = runs * n * held_out / sigma**2 - across
    assert plausible(runs * n * training / sigma**2, chi2(runs * (n - p)))
    assert plausible(across, chi2(runs * (n - p)))
    assert plausible(along, chi2(runs * p, scale=2))

    assert not has_variance(y - prediction, sigma**2)
    assert not has_variance(new_y - prediction, sigma**2)
