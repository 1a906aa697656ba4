"""Seven points that the post leaves unsaid."""

from itertools import combinations

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.optimize import minimize_scalar
from scipy.stats import binom, chi2, kstest, norm

from numerics import fit_linear
from numerics.noise import mse
from numerics.sine.data import draw
from tests.examples.chance import FALSE_ALARM, has_variance, plausible


@pytest.mark.confirms("Unsaid 1", "(7)")
def test_pairwise_independence_does_not_give_the_product():
    """Noise that is independent pair by pair, as (7) asks, need not give the product in (1).

    With z₁, z₂, w independent standard normals, z₃ = |w|·sign(z₁z₂) is standard normal, and each
    pair fills the 16 cells between its quartiles evenly. Control: the product says that all three
    are negative in one draw of eight, and they never are. False alarms: 5e-8.
    """
    n = 100_000
    z1, z2, w = np.random.default_rng(601).normal(size=(3, n))
    z3 = abs(w) * np.sign(z1 * z2)

    assert kstest(z3, norm.cdf).pvalue > FALSE_ALARM
    for a, b in combinations(norm.cdf([z1, z2, z3]), 2):
        cells, _, _ = np.histogram2d(a, b, bins=4, range=[(0, 1), (0, 1)])
        assert plausible(cells, binom(n, 1 / 16))

    all_negative = np.sum((z1 < 0) & (z2 < 0) & (z3 < 0))
    assert all_negative == 0 and not plausible(all_negative, binom(n, 1 / 8))


@pytest.mark.confirms("Unsaid 2", "(9)")
def test_noise_must_be_independent_of_x_and_theta_jointly():
    """Noise that is independent of X, and of θ, can still depend on the two together.

    Let X and θ be ±1 by fair coins, and Z = |w|·X·θ. Given either one, Z is standard normal.
    Control: given both it has one sign only, so (9) cannot drop them. False alarms: 4e-9.
    """
    rng = np.random.default_rng(602)
    x, theta = rng.choice([-1, 1], (2, 20_000))
    z = abs(rng.normal(size=20_000)) * x * theta

    for given in (x == 1, x == -1, theta == 1, theta == -1):
        assert kstest(z[given], norm.cdf).pvalue > FALSE_ALARM

    both = z[(x == 1) & (theta == 1)]
    assert both.min() > 0 and kstest(both, norm.cdf).pvalue < FALSE_ALARM


@pytest.mark.confirms("Unsaid 3", "(8)")
def test_multiplicative_noise_needs_a_jacobian():
    """(8) puts the noise in place of y at no cost only because y ↦ y − h has slope 1.

    For Y = h·Z the same move gives a "density" of mass |h|. With the factor 1/|h| it has mass 1
    and matches a simulation. Control: without it, the simulation is rejected. False alarms: 1e-9.
    """
    n, h, noise = 10_000, -3.0, norm(1, 0.5)
    assert quad(lambda y: noise.pdf(y - h), -20, 20)[0] == pytest.approx(1)
    assert quad(lambda y: noise.pdf(y / h), -20, 20)[0] == pytest.approx(abs(h))

    y = h * noise.rvs(n, random_state=np.random.default_rng(603))
    hits, naive = np.sum((y > -3) & (y < -2)), quad(lambda y: noise.pdf(y / h), -3, -2)[0]
    assert plausible(hits, binom(n, naive / abs(h)))
    assert not plausible(hits, binom(n, naive))


@pytest.mark.confirms("Unsaid 4", "(12)")
def test_twelve_fails_if_sigma_differs_between_points():
    """With one σ for each point, the likelihood peaks at the weighted fit, not the plain one.

    Two readings of a constant, 0 with σ = 1 and 5 with σ = 2, give 1 and not their mean of 2.5.
    """
    ones, y, sigma = np.ones((2, 1)), np.array([0, 5]), np.array([1.0, 2.0])
    mle = minimize_scalar(lambda theta: -norm.logpdf(y, theta, sigma).sum()).x

    assert mle == pytest.approx(1)
    assert fit_linear(ones, y, weights=sigma**-2).params[0] == pytest.approx(1)
    assert fit_linear(ones, y).params[0] == pytest.approx(2.5)


@pytest.mark.confirms("Unsaid 4", "(12)")
def test_twelve_fails_if_sigma_depends_on_theta():
    """If σ depends on θ, the term log σ that (12) drops moves the optimum.

    For the readings 1 and 3 from 𝒩(θ, θ²), the likelihood peaks at √6 − 1 and the squared error
    is least at 2.
    """
    y = np.array([1, 3])
    mle = minimize_scalar(lambda theta: -norm.logpdf(y, theta, theta).sum(), bounds=(0.1, 10)).x

    assert mle == pytest.approx(np.sqrt(6) - 1, abs=1e-4)
    assert fit_linear(np.ones((2, 1)), y).params[0] == pytest.approx(2)


@pytest.mark.confirms("Unsaid 5", "Remark 2")
def test_the_average_error_is_less_than_sigma():
    """σ is the root mean square of the errors. Their mean size is σ√(2/π), about 0.8σ.

    Control: σ is rejected as the mean size. False alarms: 2e-9, by Gaussian concentration.
    """
    n, sigma = 100_000, 3.0
    errors = np.random.default_rng(605).normal(0, sigma, n)
    assert has_variance(errors, sigma**2)

    size, margin = np.mean(abs(errors)), sigma * np.sqrt(2 * np.log(2 / FALSE_ALARM) / n)
    assert abs(size - sigma * np.sqrt(2 / np.pi)) < margin < abs(size - sigma)


@pytest.mark.confirms("Unsaid 6")
def test_training_error_loses_a_degree_of_freedom_for_each_unit_of_rank():
    """For a linear fit of rank p, N·MSE/σ² on the training data is χ² with N − p degrees.

    It is the rank that counts: here five columns span four dimensions. Control: N degrees are
    rejected, and so are N − 5. False alarms: 2e-9.
    """
    rng = np.random.default_rng(606)
    runs, n, sigma = 20_000, 10, 0.3
    x = rng.integers(-9, 10, (n, 4))
    x = np.column_stack([x, x[:, 0] + x[:, 1]])
    fit = fit_linear(x, x.sum(axis=1) + rng.normal(0, sigma, (runs, n)))
    scaled = n * fit.mse / sigma**2

    assert np.all(fit.rank == 4)
    assert plausible(scaled.sum(), chi2(runs * (n - 4)))  # the mean MSE is σ²(N − p)/N
    assert kstest(scaled, chi2(n - 4).cdf).pvalue > FALSE_ALARM
    assert kstest(scaled, chi2(n).cdf).pvalue < FALSE_ALARM
    assert kstest(scaled, chi2(n - 5).cdf).pvalue < FALSE_ALARM


@pytest.mark.confirms("Unsaid 7")
def test_the_floor_of_one_half_is_half_the_mse_floor():
    """The experiment's floor of 0.5 is ½σ², because its loss keeps the ½. The MSE's floor is 1.

    Control: 0.5 is rejected as the floor of the MSE. False alarms: 1e-9.
    """
    data, _ = draw(np.random.default_rng(607))
    n, loss, error = len(data.x), data.loss(np.sin), mse(np.sin(data.x), data.y)

    assert plausible(loss, chi2(n, scale=0.5 / n))
    assert error == pytest.approx(2 * loss)
    assert not plausible(error, chi2(n, scale=0.5 / n))
