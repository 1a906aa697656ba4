"""Equation (12) in numbers: the likelihood's maximiser is the squared error's minimiser.

The likelihood side uses SciPy's densities and a derivative-free optimiser, so it shares no
algebra with least squares. Distances are in standard errors, the scale on which they matter.
"""

import numpy as np
import pytest
import sympy as sp
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

from numerics import Model, fit_curve, fit_linear

SAME = 1e-3  # standard errors; the optimiser stops within about 1e-5 of its optimum
DIFFERENT = 0.1

seeds = st.integers(0, 2**32 - 1)
sigmas = st.floats(-3, 3).map(lambda exponent: 10**exponent)


def most_likely(h, y, noise, start):
    """Return argmax over θ of Σ log p(y − h(θ)), for a SciPy noise distribution."""
    options = {"xatol": np.inf, "fatol": 1e-10, "maxiter": 10_000, "maxfev": 10_000}
    for _ in range(2):  # a simplex can collapse early; a fresh one carries on
        start = optimize.minimize(
            lambda θ: -noise.logpdf(y - h(θ)).sum(), start, method="Nelder-Mead", options=options
        ).x
    return start


def distance(θ, fit):
    return np.max(np.abs(θ - fit.params) / fit.stderr)


@pytest.mark.confirms("(12)")
@settings(max_examples=8)
@given(seeds, sigmas)
@example(0, 1e-3)
@example(0, 1e3)
def test_linear_model(seed, sigma):
    """For a linear model under Gaussian noise of any size, maximum likelihood is least squares."""
    random = np.random.default_rng(seed)
    X, truth = random.standard_normal((60, 3)), np.array([2.0, -1.0, 0.5])
    y = X @ truth + random.normal(0, sigma, 60)

    likeliest = most_likely(lambda θ: X @ θ, y, stats.norm(0, sigma), start=np.ones(3))

    assert distance(likeliest, fit_linear(X, y)) < SAME


@pytest.mark.confirms("(12)")
@settings(max_examples=6)
@given(seeds, sigmas)
@example(0, 1e-3)
@example(0, 1e3)
def test_polynomial_model(seed, sigma):
    """For a cubic under Gaussian noise of any size, maximum likelihood is least squares."""
    random = np.random.default_rng(seed)
    x = random.uniform(-2, 2, 60)
    y = np.polyval([1, -2, 0.5, 3], x) + random.normal(0, sigma, 60)

    likeliest = most_likely(lambda θ: np.polyval(θ, x), y, stats.norm(0, sigma), start=np.ones(4))

    assert distance(likeliest, fit_linear(np.vander(x, 4), y)) < SAME


@pytest.mark.confirms("(12)")
@settings(max_examples=6)
@given(seeds, sigmas)
@example(0, 1e-3)
@example(0, 1e3)
def test_nonlinear_model(seed, sigma):
    """For a·exp(−kx) + c under Gaussian noise of any size, maximum likelihood is least squares."""
    t, a, k, c = sp.symbols("t a k c")
    decay, x = Model(a * sp.exp(-k * t) + c, t, (a, k, c)), np.linspace(0, 5, 60)
    y = decay(x, 50 * sigma, 0.8, 5 * sigma) + np.random.default_rng(seed).normal(0, sigma, 60)
    start = np.array([30 * sigma, 1, sigma])

    likeliest = most_likely(lambda θ: decay(x, *θ), y, stats.norm(0, sigma), start)

    assert distance(likeliest, fit_curve(decay, x, y, start)) < SAME


@pytest.mark.confirms("(12)")
@settings(max_examples=10)
@given(seeds)
def test_every_fit_of_a_batch_is_a_likelihood_peak(seed):
    """In a batch of 200 curves with σ from 1e-3 to 1e3, nudging a fit lowers its likelihood."""
    sigma, x = np.logspace(-3, 3, 200)[:, None], np.linspace(0, 5, 60)
    y = 50 * sigma * np.exp(-0.8 * x) + np.random.default_rng(seed).normal(0, sigma, (200, 60))
    fit = fit_curve(lambda x, a, k: a * np.exp(-k * x), x, y, start=(1, 1))

    def log_likelihood(θ):
        return stats.norm.logpdf(y, θ[:, :1] * np.exp(-θ[:, 1:] * x), sigma).sum(axis=1)

    for nudge in SAME * np.array([(1, 0), (-1, 0), (0, 1), (0, -1)]):
        assert np.all(log_likelihood(fit.params + nudge * fit.stderr) < log_likelihood(fit.params))


@pytest.mark.confirms("(6)", "(12)")
def test_control_laplace_noise_has_another_maximiser():
    """Without the Gaussian assumption (6), the likeliest line is not the least-squares line."""
    random = np.random.default_rng(0)
    X = np.vander(random.uniform(-2, 2, 60), 2)
    y = X @ [2, -1] + random.laplace(0, 1, 60)

    likeliest = most_likely(lambda θ: X @ θ, y, stats.laplace(0, 1), start=np.ones(2))

    assert distance(likeliest, fit_linear(X, y)) > DIFFERENT


@pytest.mark.confirms("(12)", "Unsaid 4")
def test_control_unequal_variances_have_another_maximiser():
    """If σ differs between points, the likeliest line is weighted by 1/σ², not the plain one."""
    random = np.random.default_rng(0)
    X, sigma = np.vander(random.uniform(-2, 2, 60), 2), np.logspace(-1, 1, 60)
    y = X @ [2, -1] + random.normal(0, sigma)

    likeliest = most_likely(lambda θ: X @ θ, y, stats.norm(0, sigma), start=np.ones(2))

    assert distance(likeliest, fit_linear(X, y)) > DIFFERENT
    assert distance(likeliest, fit_linear(X, y, weights=sigma**-2)) < SAME
