"""Remark 4: once θ is random it can have a prior, and the MAP estimate can differ from the MLE."""

import numpy as np
import pytest
from scipy.optimize import minimize, minimize_scalar
from scipy.stats import norm, uniform

from numerics import fit_linear
from tests.examples.chance import has_variance


@pytest.mark.confirms("Remark 4")
def test_a_flat_prior_makes_map_equal_mle():
    """Under a flat prior the posterior peaks at the least-squares estimate.

    Control: that needs the prior's range to hold the estimate. Otherwise the peak is on its edge.
    """
    rng = np.random.default_rng(401)
    x = rng.normal(size=50)
    y = 2 * x + rng.normal(size=50)
    mle = fit_linear(x[:, None], y).params[0]

    def map_estimate(prior):
        def surprise(theta):
            return -norm.logpdf(y, theta * x).sum() - prior.logpdf(theta)

        return minimize_scalar(surprise, bounds=prior.support(), options={"xatol": 1e-9}).x

    assert map_estimate(uniform(-10, 20)) == pytest.approx(mle, abs=1e-6)
    assert map_estimate(uniform(-0.2, 0.4)) == pytest.approx(0.2, abs=1e-6)


@pytest.mark.confirms("Remark 4")
def test_a_gaussian_prior_turns_least_squares_into_ridge():
    """Under the prior θ ~ 𝒩(0, τ²), MAP minimises ‖y − Xθ‖² + (σ/τ)² ‖θ‖².

    That estimate is shorter than the MLE, and tends to it as the prior widens.
    """
    rng = np.random.default_rng(402)
    sigma, tau = 2.0, 0.5
    x = rng.normal(size=(30, 3))
    y = x @ [3, -2, 1] + rng.normal(0, sigma, 30)

    def surprise(theta):
        return -norm.logpdf(y, x @ theta, sigma).sum() - norm.logpdf(theta, 0, tau).sum()

    def ridge(tau):  # the penalty is the squared error of three more rows, with targets of 0
        return fit_linear(np.vstack([x, sigma / tau * np.eye(3)]), np.append(y, [0, 0, 0])).params

    posterior_peak, mle = minimize(surprise, np.zeros(3), jac="3-point").x, fit_linear(x, y).params
    assert posterior_peak == pytest.approx(ridge(tau), abs=1e-5)
    assert np.linalg.norm(posterior_peak) < 0.9 * np.linalg.norm(mle)
    assert ridge(1e4) == pytest.approx(mle, abs=1e-5)


@pytest.mark.confirms("Remark 4")
def test_map_beats_mle_when_theta_really_is_random():
    """If θ is drawn from the prior, MAP is nearer to it than the MLE is.

    With four points, σ = 2 and τ = 1, their mean squared errors are 1/2 and 1. Control: each
    figure is rejected for the other estimate. False alarms: 2e-9.
    """
    rng = np.random.default_rng(403)
    runs, n, sigma, tau = 5000, 4, 2.0, 1.0
    theta = rng.normal(0, tau, (runs, 1))
    y = theta + rng.normal(0, sigma, (runs, n))
    mle = fit_linear(np.ones((n, 1)), y).params
    with_prior = np.append(np.ones(n), sigma / tau)[:, None], np.column_stack([y, np.zeros(runs)])
    posterior_peak = fit_linear(*with_prior).params

    assert has_variance(mle - theta, 1) and not has_variance(mle - theta, 1 / 2)
    assert has_variance(posterior_peak - theta, 1 / 2)
    assert not has_variance(posterior_peak - theta, 1)
