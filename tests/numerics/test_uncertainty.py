"""Covariances and intervals, against SciPy, statsmodels, exact arithmetic and their coverage."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import optimize, stats

from numerics import fit_curve, fit_linear
from tests.numerics.exact import design_with_condition, exact_fit

random = np.random.default_rng(0)
x, new = np.linspace(0, 4, 40), np.array([-1, 0.5, 6])
sigma = random.uniform(0.02, 0.1, 40)
y = 3 * np.exp(-0.7 * x) + sigma * random.standard_normal(40)


def decay(x, a, k):
    return a * np.exp(-k * x)


def line(x, c, m):
    return c + m * x


@pytest.fixture(params=["linear", "curve", "differenced curve"])
def fit_line(request):
    if request.param == "linear":
        return lambda x, y, **options: fit_linear(x, y, intercept=True, **options)
    model = line if request.param == "curve" else lambda x, c, m: line(x, float(c), float(m))
    return lambda x, y, **options: fit_curve(model, x, y, (0, 1), strict=False, **options)


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_line_agrees_with_statsmodels(fit_line, weighted, batched):
    weights, new_weights = (sigma**-2, np.array([1, 50, 400])) if weighted else (None, None)
    fit = fit_line(x, [2 * y, y] if batched else y, weights=weights)
    peer = sm.WLS(y, sm.add_constant(x), weights if weighted else 1).fit()
    expected = peer.get_prediction(sm.add_constant(new), weights=new_weights)
    at = -1 if batched else ...
    assert_allclose(fit.covariance[at], peer.cov_params(), rtol=1e-8)
    mean = np.stack(fit.confidence_interval(new, level=0.9), axis=-1)
    assert_allclose(mean[at], expected.conf_int(alpha=0.1), rtol=1e-8)
    observed = np.stack(fit.prediction_interval(new, weights=new_weights), axis=-1)
    assert_allclose(observed[at], expected.conf_int(obs=True), rtol=1e-8)
    assert_allclose(np.stack(fit.confidence_interval(new[1], level=0.9), -1), mean[..., 1, :])


@pytest.mark.parametrize("model", [decay, lambda x, a, k: decay(x, float(a), k)])
@pytest.mark.parametrize("known", [False, True])
def test_a_curve_agrees_with_scipy(model, known):
    fit = fit_curve(model, x, y, (1, 1), **({"sigma": sigma} if known else {"weights": sigma**-2}))
    (a, k), covariance = optimize.curve_fit(decay, x, y, (3, 0.7), sigma, known, ftol=1e-14)
    assert_allclose(fit.covariance, covariance, rtol=1e-5)
    assert_allclose(fit.stderr**2, fit.covariance.diagonal(), rtol=1e-13)
    slopes = np.c_[decay(new, 1, k), -new * decay(new, a, k)]
    error = np.sqrt(np.vecdot(slopes @ covariance, slopes))
    expected = (stats.norm() if known else stats.t(38)).ppf(0.975) * error
    assert_allclose(np.diff(fit.confidence_interval(new), axis=0)[0], 2 * expected, rtol=1e-5)


@pytest.mark.parametrize("rows", [30, 3000, 40_000])
@pytest.mark.parametrize("digits", [0, 1.2, 2, 4])
def test_the_covariance_loses_no_more_digits_than_the_condition_has(rows, digits):
    random = np.random.default_rng(rows)
    X, target = design_with_condition(random, rows, 3, digits), random.standard_normal(rows)
    exact = exact_fit(X, target)
    for fit in (fit_linear(X, target), fit_linear([X, X], target)):
        error = (fit.covariance - exact.covariance) / np.outer(exact.stderr, exact.stderr)
        assert abs(error).max() <= 1e-14 * 10**digits


def test_intervals_do_not_depend_on_the_origin_of_time():
    t = np.arange(40.0)
    near, far = (fit_linear(t + origin, y, intercept=True) for origin in (0, 1.7e9))
    assert_allclose(far.confidence_interval(t + 1.7e9), near.confidence_interval(t), atol=1e-6)


def test_known_noise_needs_no_degree_of_freedom(fit_line):
    fit = fit_line([0, 1], [3, 5], sigma=0.5)
    assert_allclose(fit.covariance, [[0.25, -0.25], [-0.25, 0.5]], rtol=1e-8)
    reach = stats.norm.ppf(0.975) * 0.5 * 2**0.5
    assert_allclose(fit.prediction_interval(0), [3 - reach, 3 + reach], rtol=1e-8)
    assert np.isnan(fit_line([0, 1], [3, 5]).prediction_interval(0)).all()


def test_only_what_the_data_determine_has_a_finite_interval():
    d = np.arange(40) % 2
    X = np.c_[np.ones(40), d, 1 - d, 1e9 * x, np.zeros(40)]
    fit, reduced = fit_linear(X, y), fit_linear(X[:, 1:4], y)
    assert_allclose(fit.confidence_interval(X), reduced.confidence_interval(X[:, 1:4]), rtol=1e-11)
    assert np.isinf(fit.confidence_interval([[1, 1, 1, 0, 0], [1, 1, 0, 0, 1e-20]])).all()
    assert_allclose(fit.covariance.diagonal(), fit.stderr**2)
    redundant = fit_curve(lambda x, a, b, k: decay(x, a * b, k), x, y, (1, 1, 1))
    plain = fit_curve(decay, x, y, (1, 1))
    assert_allclose(redundant.prediction_interval(new), plain.prediction_interval(new), rtol=1e-7)


def test_a_failed_fit_has_no_uncertainty():
    fit = fit_curve(decay, x, y, (1, 3), sigma=0.1, max_steps=1, strict=False)
    assert np.isnan(fit.covariance).all() and np.isnan(fit.prediction_interval(new)).all()


@pytest.mark.parametrize("known", [False, True])
def test_intervals_cover_at_their_level(known):
    """Exact for a line, so the count is binomial. Each of the 4 checks fails by chance at 1e-6."""
    runs, t, scale = 20_000, np.arange(5.0), np.array([1, 2, 0.5, 3, 1])
    draws = np.random.default_rng(1).standard_normal((runs, 6))
    fitted, later = ({"sigma": s} if known else {"weights": 7 / s**2} for s in (scale, 2.0))
    fit = fit_linear(t, line(t, 1, 2) + scale * draws[:, :5], intercept=True, **fitted)
    fewest, most = stats.binom.interval(1 - 1e-6, runs, 0.9)

    def covers(interval, value):
        return fewest <= np.sum((interval[0] <= value) & (value <= interval[1])) <= most

    mean, observed = line(6, 1, 2), line(6, 1, 2) + 2 * draws[:, 5]
    assert covers(fit.confidence_interval(6, level=0.9), mean)
    assert covers(fit.prediction_interval(6, level=0.9, **later), observed)
    # The controls: the mean's interval for an observation, and a level that is off by 2%.
    assert not covers(fit.confidence_interval(6, level=0.9), observed)
    assert not covers(fit.prediction_interval(6, level=0.92, **later), observed)


@pytest.mark.parametrize(
    ("fitted", "later", "message"),
    [
        ({"sigma": 1, "weights": sigma}, {}, "not both"),
        ({"sigma": np.where(x == x[3], 0, 1)}, {}, "sigma is 0.0 at row 3"),
        ({"sigma": np.nan}, {}, "sigma is nan"),
        ({"sigma": np.eye(40) + 1}, {}, "not a covariance"),
        ({"sigma": sigma}, {}, "as sigma="),
        ({"weights": sigma}, {}, "as weights="),
        ({}, {"sigma": 1}, "as weights="),
        ({}, {"weights": [1, 2]}, "x has 3 rows"),
        ({}, {"level": 95}, "level must lie between 0 and 1"),
    ],
)
def test_bad_arguments(fitted, later, message):
    with pytest.raises(ValueError, match=message):
        fit_linear(x, y, **fitted).prediction_interval(new, **later)
