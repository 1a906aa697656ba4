"""Remark 2 in numbers: the MSE tends to σ², within bounds that come from exact distributions.

Each comparison raises a false alarm with probability 1e-9, and the file makes fewer than 200.
"""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from numerics import fit_curve, fit_linear
from numerics.noise import mse, mse_bounds

ALARM = 1e-9

seeds = st.integers(0, 2**32 - 1)
sigmas = st.floats(-3, 3).map(lambda exponent: 10**exponent)


def noisy_plane(random, shape, sigma):
    """Return standard normal inputs, and y = x₁ + … + xₚ + 𝒩(0, σ²)."""
    X = random.standard_normal(shape)
    return X, X @ np.ones(shape[-1]) + random.normal(0, sigma, shape[:-1])


@pytest.mark.confirms("Remark 2", "Unsaid 6")
@settings(max_examples=25)
@given(seeds, sigmas, st.integers(12, 200), st.integers(1, 10))
def test_training_mse_is_chi_square(seed, sigma, N, p):
    """N·MSE/σ² is χ² with N − p degrees of freedom, in each of 300 fits and over all together.

    False alarms: 2e-9 an example, 5e-8 in all.
    """
    fit = fit_linear(*noisy_plane(np.random.default_rng(seed), (300, N, p), sigma))

    low, high = mse_bounds(sigma, N, rank=p, false_alarm=ALARM / 300)
    assert np.all((low < fit.mse) & (fit.mse < high))
    low, high = mse_bounds(sigma, 300 * N, rank=300 * p, false_alarm=ALARM)
    assert low < fit.mse.mean() < high


@pytest.mark.confirms("Remark 2", "Unsaid 6")
@settings(max_examples=10)
@given(seeds, sigmas)
def test_training_mse_of_curves_is_chi_square(seed, sigma):
    """Fits of a·sin(x + φ) lose two degrees of freedom each, and N in place of N − 2 is rejected.

    These curves fill a plane, so the χ² law is exact. False alarms: 1e-8 in all.
    """
    x = np.linspace(0, 6, 20)
    y = 10 * sigma * np.sin(x + 0.3) + np.random.default_rng(seed).normal(0, sigma, (2000, 20))
    fit = fit_curve(lambda x, a, φ: a * np.sin(x + φ), x, y, start=(sigma, 0))

    low, high = mse_bounds(sigma, 2000 * 20, rank=2000 * 2, false_alarm=ALARM)
    assert low < fit.mse.mean() < high
    assert fit.mse.mean() < mse_bounds(sigma, 2000 * 20, false_alarm=ALARM)[0]


@pytest.mark.confirms("Remark 2")
@settings(max_examples=5)
@given(seeds, sigmas)
def test_held_out_mse_converges(seed, sigma):
    """Held-out MSE closes on σ² as both samples grow, to within 2% at N = 300,000.

    A fit's error adds σ²·p/(N − p + 1) times an F(p, N − p + 1) variable to the variance of a
    new residual, whose mean square is then χ². False alarms: 6e-9 an example, 3e-8 in all.
    """
    random, p = np.random.default_rng(seed), 3
    for N in (300, 10_000, 300_000):
        fit = fit_linear(*noisy_plane(random, (N, p), sigma))
        X, y = noisy_plane(random, (N, p), sigma)

        excess = p / (N - p + 1) * stats.f.isf(ALARM, p, N - p + 1)
        low, high = mse_bounds(sigma, N, false_alarm=ALARM)
        assert low < mse(fit.predict(X), y) < high * (1 + excess)
    assert 0.98 * sigma**2 < low < high * (1 + excess) < 1.02 * sigma**2


@pytest.mark.confirms("Remark 2")
@settings(max_examples=3)
@given(seeds, sigmas)
def test_error_shrinks_as_one_over_root_n(seed, sigma):
    """At every N, about 68% of fits have an MSE within σ²·√(2/N) of σ²: the error is ∝ N^(−1/2).

    Bands that shrink as N^(−1/4) or N^(−3/4) are rejected. False alarms: 1e-8 in all.
    """
    random, runs = np.random.default_rng(seed), 1000
    for N in (20, 200, 2000):
        X = np.vander(np.linspace(-1, 1, N), 2)
        error = np.abs(
            fit_linear(X, X @ [2, 1] + random.normal(0, sigma, (runs, N))).mse - sigma**2
        )
        band = sigma**2 * np.sqrt(2 / N)

        chance = np.diff(stats.chi2.cdf(N + np.array([-1, 1]) * np.sqrt(2 * N), N - 2)).item()
        fewest, most = stats.binom.interval(1 - ALARM, runs, chance)
        assert 0.65 < chance < 0.69
        assert fewest <= np.sum(error < band) <= most
    assert np.sum(error < band * 100**0.25) > most
    assert np.sum(error < band / 100**0.25) < fewest


@pytest.mark.confirms("Remark 2")
def test_ten_million_points():
    """At N = 10⁷ the training MSE is inside its χ² bounds, 0.3% from σ². False alarms: 1e-9."""
    fit = fit_linear(*noisy_plane(np.random.default_rng(0), (10**7, 2), sigma=3), intercept=True)

    low, high = mse_bounds(3, 10**7, rank=3, false_alarm=ALARM)
    assert 0.997 * 9 < low < fit.mse < high < 1.003 * 9


@pytest.mark.confirms("Remark 2")
def test_control_sigma_off_by_two_percent_is_caught():
    """The same bounds reject a σ that is 2% too large or too small. False alarms: 1e-9."""
    fit = fit_linear(*noisy_plane(np.random.default_rng(0), (10**6, 2), sigma=3))

    def accepts(sigma):
        low, high = mse_bounds(sigma, 10**6, rank=2, false_alarm=ALARM)
        return low < fit.mse < high

    assert accepts(3)
    assert not accepts(3 * 1.02)
    assert not accepts(3 * 0.98)
