"""Remark 3: its ten assumptions, broken one at a time. What goes wrong, and what survives."""

import numpy as np
import pytest
from scipy.linalg import toeplitz
from scipy.stats import binom, cauchy, chi2, ncx2, norm

from numerics import fit_linear
from numerics.noise import mse, mse_bounds
from tests.examples.chance import FALSE_ALARM, has_variance, plausible


@pytest.mark.confirms("Remark 3")
def test_repeated_rows_keep_the_estimate_and_fake_its_precision():
    """Assumption 1, independent training data: every row is entered four times.

    The estimate survives unchanged. Its standard error halves, though nothing was learnt.
    Control: the halved error is rejected as the estimates' true spread. False alarms: 1e-9.
    """
    rng = np.random.default_rng(301)
    x = rng.normal(size=(100, 1))
    y = 2 * x[:, 0] + rng.normal(size=(1000, 100))
    once, repeated = fit_linear(x, y), fit_linear(x.repeat(4, axis=0), y.repeat(4, axis=1))

    assert repeated.params == pytest.approx(once.params, rel=1e-12)
    assert repeated.stderr == pytest.approx(once.stderr / 2, rel=0.01)
    assert has_variance(repeated.params - 2, 1 / np.sum(x**2))
    assert not has_variance(repeated.params - 2, np.mean(repeated.stderr**2))


@pytest.mark.confirms("Remark 3")
def test_an_uninformative_input_leaves_only_the_mean():
    """Assumption 2, x informs y: the labels belong to other inputs.

    The slope is lost, and the signal joins the noise in the MSE. The mean of y survives.
    Control: the slope of the right inputs is not 0. False alarms: 3e-9.
    """
    rng = np.random.default_rng(302)
    n, variance = 10_000, 2**2 + 1
    x, unrelated = rng.normal(size=(2, n, 1))
    y = 3 + 2 * x[:, 0] + rng.normal(size=n)
    fit = fit_linear(unrelated - unrelated.mean(), y, intercept=True)

    slope_of_nothing = norm(0, np.sqrt(variance / n / unrelated.var()))
    assert plausible(fit.params[1], slope_of_nothing)
    assert plausible(fit.rss / variance, chi2(n - 2))
    assert plausible(fit.params[0], norm(3, np.sqrt(variance / n)))
    assert not plausible(fit_linear(x, y, intercept=True).params[1], slope_of_nothing)


@pytest.mark.confirms("Remark 3")
def test_a_family_that_is_too_small_never_reaches_the_floor():
    """Assumption 3, the family holds the truth: a line is fitted to y = x + x² on [−1, 1].

    The MSE stays 4/45 above σ², however much data there is. What survives is the line nearest
    to the truth, 1/3 + x. Control: a parabola does reach the floor. False alarms: 4e-9.
    """
    rng = np.random.default_rng(303)
    n, sigma = 100_000, 0.5
    x = (2 * np.arange(n) + 1) / n - 1
    y = x + x**2 + rng.normal(0, sigma, n)
    line = fit_linear(x[:, None], y, intercept=True)

    assert plausible(line.rss / sigma**2, ncx2(n - 2, n * 4 / 45 / sigma**2))
    assert not plausible(line.rss / sigma**2, chi2(n - 2))
    assert plausible(line.params, norm([1 / 3, 1], sigma / np.sqrt([n, n / 3])))
    assert plausible(fit_linear(np.vander(x, 3), y).rss / sigma**2, chi2(n - 3))


@pytest.mark.confirms("Remark 3")
def test_two_gaussian_sources_on_the_output_act_as_one():
    """Assumption 4, one source of noise: there are two, both Gaussian and added to y.

    Nothing goes wrong: their sum is one Gaussian source, so no data can test this assumption.
    Control: the floor is not that of the larger source alone. False alarms: 2e-9.
    """
    rng = np.random.default_rng(304)
    n = 10_000
    x = rng.normal(size=n)
    fit = fit_linear(x[:, None], 2 * x + rng.normal(0, 3, n) + rng.normal(0, 4, n))

    assert plausible(fit.params[0], norm(2, 5 / np.linalg.norm(x)))
    assert plausible(fit.rss / 5**2, chi2(n - 1))
    assert not plausible(fit.rss / 4**2, chi2(n - 1))


@pytest.mark.confirms("Remark 3")
def test_noise_on_x_flattens_the_slope():
    """Assumptions 4 and 5, noise on the output alone: x is measured with noise as large as itself.

    The slope tends to half of the true 2, and more data do not help. Prediction survives: for
    inputs measured the same way, the flat slope is the best one and leaves an MSE of 3, where
    the true slope leaves 5. Control: the true slope is rejected. False alarms: 3e-9.
    """
    rng = np.random.default_rng(305)
    n = 10_000
    x = rng.normal(size=n)
    measured, y = x + rng.normal(size=n), 2 * x + rng.normal(size=n)
    fit = fit_linear(measured[:, None], y)

    spread = np.sqrt(3) / np.linalg.norm(measured)
    assert plausible(fit.params[0], norm(1, spread))
    assert not plausible(fit.params[0], norm(2, spread))
    assert plausible(fit.rss / 3, chi2(n - 1))
    assert has_variance(y - 2 * measured, 5)


@pytest.mark.confirms("Remark 3")
def test_multiplicative_noise_inflates_the_fit():
    """Assumption 5, additive noise: y = 2x · exp(u), with u uniform on [−1, 1].

    Least squares finds the mean of y, which is sinh(1) = 1.175 times the noiseless value. The
    method survives on log y, where the noise is additive. Control: the true slope is rejected.
    False alarms: 2e-9, by Hoeffding's inequality.
    """
    rng = np.random.default_rng(306)
    n = 50_000
    x = rng.uniform(1, 2, n)
    y = 2 * x * np.exp(rng.uniform(-1, 1, n))

    def margin(ranges):
        return np.sqrt(np.sum(ranges**2) * np.log(2 / FALSE_ALARM) / 2)

    slope = fit_linear(x[:, None], y).params[0]
    slope_margin = margin(2 * x**2 * (np.e - 1 / np.e) / np.sum(x**2))
    assert abs(slope - 2 * np.sinh(1)) < slope_margin < abs(slope - 2)

    log_slope = fit_linear(np.ones((n, 1)), np.log(y / x)).params[0]
    assert abs(log_slope - np.log(2)) < margin(np.full(n, 2 / n))


@pytest.mark.confirms("Remark 3")
def test_heavy_tails_keep_least_squares_centred_and_make_it_wasteful():
    """Assumption 6, Gaussian noise: one point in ten has ten times the noise.

    Least squares stays centred on the truth. But it is no longer the best estimate: it misses by
    0.3 in 35% of runs, and the median in 3%. Control: each rate is rejected for the other
    estimate. False alarms: 3e-9.
    """
    rng = np.random.default_rng(307)
    runs, n = 4000, 101
    y = 5 + rng.normal(size=(runs, n)) * np.where(rng.random((runs, n)) < 0.1, 10, 1)
    mean, median = fit_linear(np.ones((n, 1)), y).params[:, 0], np.median(y, axis=1)
    assert plausible(np.sum(mean > 5), binom(runs, 0.5))

    wild = np.arange(n + 1)  # given the number of wild points, the mean is normal
    mean_rate = 2 * binom.pmf(wild, n, 0.1) @ norm.sf(0.3, scale=np.sqrt(n + 99 * wild) / n)
    median_rate = 2 * binom.sf(n // 2, n, 0.9 * norm.sf(0.3) + 0.1 * norm.sf(0.3, scale=10))
    assert (mean_rate, median_rate) == pytest.approx((0.35, 0.03), abs=0.005)

    mean_misses, median_misses = np.sum(abs(mean - 5) > 0.3), np.sum(abs(median - 5) > 0.3)
    assert plausible(mean_misses, binom(runs, mean_rate))
    assert plausible(median_misses, binom(runs, median_rate))
    assert not plausible(mean_misses, binom(runs, median_rate))
    assert not plausible(median_misses, binom(runs, mean_rate))


@pytest.mark.confirms("Remark 3")
def test_under_cauchy_noise_more_data_do_not_help():
    """Assumption 6 again, with tails so heavy that the noise has no variance.

    Least squares on 201 points misses by more than 1 in half of all runs, as a single point
    does. The median, which minimises absolute error, survives. Control: the mean is rejected at
    the median's rate. False alarms: 2e-9.
    """
    rng = np.random.default_rng(308)
    runs, n = 1000, 201
    y = 5 + rng.standard_cauchy((runs, n))
    mean_misses = np.sum(abs(fit_linear(np.ones((n, 1)), y).params - 5) > 1)
    median_misses = np.sum(abs(np.median(y, axis=1) - 5) > 1)

    median_rate = 2 * binom.sf(n // 2, n, cauchy.sf(1))
    assert plausible(mean_misses, binom(runs, 0.5))
    assert plausible(median_misses, binom(runs, median_rate))
    assert not plausible(mean_misses, binom(runs, median_rate))


@pytest.mark.confirms("Remark 3")
def test_noise_with_a_mean_moves_only_the_intercept():
    """Assumption 6 again, a mean of zero: the instrument reads 0.5 too high.

    The intercept takes the whole offset, and the residuals show no sign of it. The slope
    survives. Control: the true intercept is rejected. False alarms: 3e-9.
    """
    rng = np.random.default_rng(309)
    n = 10_000
    x = np.linspace(-1, 1, n)
    fit = fit_linear(x[:, None], 1 + 2 * x + rng.normal(0.5, 1, n), intercept=True)

    spread = 1 / np.sqrt([n, x @ x])
    assert plausible(fit.params, norm([1.5, 2], spread))
    assert plausible(fit.rss, chi2(n - 2))
    assert not plausible(fit.params[0], norm(1, spread[0]))


@pytest.mark.confirms("Remark 3")
def test_unequal_variance_costs_precision_and_the_standard_errors():
    """Assumption 7, identical noise: its scale grows as 0.1 + x².

    The slope stays unbiased. But its standard error is too small, and weights of 1/σ² cut its
    variance by more than half. Control: the reported standard error is rejected.
    False alarms: 3e-9.
    """
    rng = np.random.default_rng(310)
    runs, x = 4000, np.linspace(-2, 2, 100)
    sigma = 0.1 + x**2
    y = 2 * x + rng.normal(0, sigma, (runs, 100))
    plain, weighted = fit_linear(x[:, None], y), fit_linear(x[:, None], y, weights=sigma**-2)

    variance, best_variance = np.sum((x * sigma) ** 2) / (x @ x) ** 2, 1 / np.sum((x / sigma) ** 2)
    assert plausible(plain.params.mean(), norm(2, np.sqrt(variance / runs)))
    assert has_variance(plain.params - 2, variance)
    assert not has_variance(plain.params - 2, np.mean(plain.stderr**2))
    assert has_variance(weighted.params - 2, best_variance)
    assert best_variance < variance / 2


@pytest.mark.confirms("Remark 3")
def test_correlated_noise_makes_the_fit_overconfident():
    """Assumption 7 again, independent noise: neighbours have a correlation of 0.9.

    The slope stays unbiased, but wanders about four times as far as its standard error says.
    Least squares on whitened data has honest errors again. Control: the reported standard error
    is rejected. False alarms: 4e-9.
    """
    rng = np.random.default_rng(311)
    runs, x = 2000, np.linspace(-1, 1, 200)
    mixing = np.linalg.cholesky(toeplitz(0.9 ** np.arange(200)))
    y = 2 * x + rng.normal(size=(runs, 200)) @ mixing.T
    fit = fit_linear(x[:, None], y)

    spread = np.linalg.norm(x @ mixing) / (x @ x)
    assert plausible(fit.params.mean(), norm(2, spread / np.sqrt(runs)))
    assert has_variance(fit.params - 2, spread**2)
    assert not has_variance(fit.params - 2, np.mean(fit.stderr**2))
    assert round(spread / fit.stderr.mean()) == 4

    white_x, white_y = np.linalg.solve(mixing, x), np.linalg.solve(mixing, y.T).T
    whitened = fit_linear(white_x[:, None], white_y)
    assert has_variance(whitened.params - 2, 1 / (white_x @ white_x))
    assert plausible(whitened.rss.sum(), chi2(runs * 199))


@pytest.mark.confirms("Remark 3")
def test_noise_that_depends_on_x_biases_the_slope_unseen():
    """Assumption 7 again, noise independent of the data: a hidden cause drives both x and y.

    The slope tends to 2.5 and not to 2. The fit passes for a good one, since it still is the best
    predictor of y from x. Control: the true slope is rejected. False alarms: 2e-9.
    """
    rng = np.random.default_rng(312)
    n = 10_000
    hidden = rng.normal(size=n)
    x = hidden + rng.normal(size=n)
    fit = fit_linear(x[:, None], 2 * x + hidden)

    spread = np.sqrt(0.5) / np.linalg.norm(x)
    assert plausible(fit.params[0], norm(2.5, spread))
    assert not plausible(fit.params[0], norm(2, spread))
    assert plausible(fit.rss / 0.5, chi2(n - 1))


@pytest.mark.confirms("Remark 3")
def test_a_dependent_test_set_gives_a_noisier_score():
    """Assumption 8, independent test data: 200 test points come in 10 groups that share noise.

    The test MSE is still σ² on average. But it is as noisy as that of 10 points, and leaves the
    95% band for 200 in two runs out of three. Control: a rate of 5% is rejected.
    False alarms: 2e-9.
    """
    rng = np.random.default_rng(313)
    runs, groups, n = 1000, 10, 200
    truth = np.sin(rng.uniform(-3, 3, n))
    y = truth + rng.normal(size=(runs, groups)).repeat(n // groups, axis=1)
    scores = mse(truth, y)
    assert plausible(scores.mean(), chi2(runs * groups, scale=1 / (runs * groups)))

    low, high = mse_bounds(1, n, false_alarm=0.05)
    outside, law = np.sum((scores < low) | (scores > high)), chi2(groups, scale=1 / groups)
    assert law.cdf(low) + law.sf(high) == pytest.approx(2 / 3, abs=0.01)
    assert plausible(outside, binom(runs, law.cdf(low) + law.sf(high)))
    assert not plausible(outside, binom(runs, 0.05))


@pytest.mark.confirms("Remark 3")
def test_a_shifted_test_set_breaks_a_model_that_only_approximates():
    """Assumption 9, test data like the training data: x moves from [−π, π] to [π, 3π].

    A polynomial of degree 7 is at the floor where it was trained, and over a thousand times above
    it afterwards. A family that holds the sine itself survives the move. "At the floor" allows an
    excess of 1% of σ². False alarms: 3e-9.
    """
    rng = np.random.default_rng(314)
    n, sigma = 20_000, 0.1
    x, same, shifted = rng.uniform(-np.pi, np.pi, (3, n)) + np.array([[0], [0], [2 * np.pi]])

    def noisy(x):
        return np.sin(x) + rng.normal(0, sigma, n)

    def waves(x):
        return np.column_stack([np.sin(x), np.cos(x)])

    def at_the_floor(prediction, x):
        distance = mse(prediction, np.sin(x))
        law = ncx2(n, n * distance / sigma**2, scale=sigma**2 / n)
        return distance < sigma**2 / 100 and plausible(mse(prediction, noisy(x)), law)

    y = noisy(x)
    polynomial, right_family = fit_linear(np.vander(x, 8), y), fit_linear(waves(x), y)
    assert at_the_floor(polynomial.predict(np.vander(same, 8)), same)
    assert mse(polynomial.predict(np.vander(shifted, 8)), noisy(shifted)) > 1000 * sigma**2
    assert at_the_floor(right_family.predict(waves(shifted)), shifted)


@pytest.mark.confirms("Remark 3")
def test_other_noise_at_test_time_moves_the_floor_and_not_the_fit():
    """Assumption 10, the same noise: the test labels are three times as noisy.

    The test MSE is nine times the training MSE, which looks like overfitting. Yet the fit is as
    good as ever. Control: the training floor is rejected for the test set. False alarms: 3e-9.
    """
    rng = np.random.default_rng(315)
    n = 10_000
    x, new_x = rng.normal(size=(2, n))
    fit = fit_linear(x[:, None], 2 * x + rng.normal(size=n))
    assert plausible(fit.rss, chi2(n - 1))
    assert plausible(fit.params[0], norm(2, 1 / np.linalg.norm(x)))

    prediction, new_y = fit.predict(new_x[:, None]), 2 * new_x + rng.normal(0, 3, n)
    distance = np.sum((prediction - 2 * new_x) ** 2)
    assert plausible(n * mse(prediction, new_y) / 9, ncx2(n, distance / 9))
    assert not has_variance(new_y - prediction, 1)
