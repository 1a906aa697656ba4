"""fit_curve finds minima to full precision, and claims none that it has not found."""

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize

from numerics import ConvergenceError, ConvergenceWarning, fit_curve, fit_linear

x = np.linspace(0, 4, 100)
noise = np.random.default_rng(1).standard_normal(100)


def decay(x, a, k):
    return a * np.exp(-k * x)


def offset_decay(x, a, k, c):
    return a * np.exp(-k * x) + c


def two_decays(x, a, k, b, m):
    return decay(x, a, k) + decay(x, b, m)


def peak(x, a, centre, width):
    return a * np.exp(-((x - centre) ** 2) / (2 * width**2))


def opaque(model):
    """The same model in a form that cannot be recorded, so that it is differenced."""
    return lambda x, *params: model(x, *map(np.float64, params))


@pytest.fixture(params=[lambda model: model, opaque], ids=["recorded", "differenced"])
def fit(request):
    return lambda model, *data, **options: fit_curve(request.param(model), *data, **options)


@pytest.mark.parametrize("second_rate", [5, 1.5, 1.1])
def test_matches_a_high_precision_minimum_as_conditioning_worsens(fit, second_rate):
    t = x[::4]
    y = two_decays(t, 1, 1, 2, second_rate) + 1e-7 * noise[::4]
    found = fit(two_decays, t, y, (1.2, 0.9, 1.7, second_rate * 1.1))
    with mpmath.workdps(50):
        θ = mpmath.matrix([1, 1, 2, second_rate])
        for _ in range(12):
            terms = [(mpmath.exp(-θ[1] * each), mpmath.exp(-θ[3] * each)) for each in t.tolist()]
            rows = list(zip(t.tolist(), y.tolist(), terms, strict=True))
            J = mpmath.matrix([[e, -θ[0] * s * e, f, -θ[2] * s * f] for s, _, (e, f) in rows])
            r = mpmath.matrix([value - θ[0] * e - θ[2] * f for _, value, (e, f) in rows])
            θ += mpmath.lu_solve(J.T * J, J.T * r)
        covariance = (J.T * J) ** -1 * (r.T * r)[0] / (len(t) - 4)
    assert_allclose(found.params, np.array(list(θ), float), rtol=1e-10)
    assert_allclose(found.stderr**2, [float(covariance[j, j]) for j in range(4)], rtol=1e-5)


def test_a_linear_model_agrees_with_fit_linear(fit):
    y, weights = np.sin(x) + 0.1 * noise, np.arange(100) % 4
    curve = fit(lambda x, *p: np.polyval(p, x), x, y, np.zeros(5), weights=weights)
    line = fit_linear(np.vander(x, 5), y, weights=weights)
    assert_allclose([curve.params, curve.stderr], [line.params, line.stderr], rtol=1e-7)
    assert_allclose([curve.rss, curve.mse], [line.rss, line.mse], rtol=1e-12)


def test_timestamps(fit):
    found = fit(lambda t, a, b: a + b * t, 1.7e9 + np.arange(100), 3 + 2 * np.arange(100), (0, 0))
    assert_allclose(found.params, [3 - 3.4e9, 2], rtol=1e-8)
    found = fit(peak, 1.7e9 + 50 * x, peak(50 * x, 5, 100, 20), (4, 1.7e9 + 90, 15))
    assert_allclose(found.params - [0, 1.7e9, 0], [5, 100, 20], rtol=1e-7)


@settings(max_examples=15)
@given(st.integers(-200, 200), st.integers(-100, 100), st.sampled_from([decay, opaque(decay)]))
def test_units_change_nothing(y_digits, x_digits, model):
    y, units = decay(x, 3, 0.7) + 0.05 * noise, np.array([10.0**y_digits, 10.0**x_digits])
    plain, scaled = (
        fit_curve(decay, x, y, (1, 1)),
        fit_curve(model, x / units[1], y * units[0], units),
    )
    assert scaled.rank == 2
    assert_allclose(scaled.params / units, plain.params, rtol=1e-9)
    assert_allclose(scaled.stderr / units, plain.stderr, rtol=1e-7)


@pytest.mark.parametrize(("a", "start"), [(3e-9, 1e-9), (3e9, 1), (3e-9, 1), (3, 0), (-3, 1)])
def test_amplitudes_far_from_one_or_from_the_start(fit, a, start):
    assert_allclose(fit(decay, x, decay(x, a, 0.7), (start, 1)).params, [a, 0.7], rtol=1e-13)


def test_ten_thousand_decays_all_reach_the_right_basin():
    random = np.random.default_rng(0)
    truth = random.uniform((1, 0.3, -1), (5, 2, 1), (10_000, 3))
    y = offset_decay(x, *truth.T[..., None]) + random.normal(0, 0.05, (10_000, 100))
    found = fit_curve(offset_decay, x, y, (1, 1, 0))
    assert found.converged.all()
    assert_allclose(found.rss, fit_curve(offset_decay, x, y, truth).rss, rtol=1e-12)
    for i in range(0, 10_000, 100):
        peer = optimize.curve_fit(offset_decay, x, y[i], truth[i], xtol=1e-14, ftol=1e-14)[0]
        assert np.all(np.abs(found.params[i] - peer) < 1e-4 * found.stderr[i])


def test_a_batch_equals_its_single_fits(fit):
    random = np.random.default_rng(0)
    y = decay(x, random.uniform(1, 5, (2, 3, 1)), 0.7) + random.normal(0, 0.1, (2, 3, 100))
    weights, start = random.random((3, 100)), [[[1, 1]], [[2, 0.5]]]
    batch = fit(decay, x, y, start, weights=weights)
    assert batch.predict(x[:7]).shape == (2, 3, 7)
    for i, j in np.ndindex(2, 3):
        one = fit(decay, x, y[i, j], start[i][0], weights=weights[j])
        assert_allclose([batch.params[i, j], batch.stderr[i, j]], [one.params, one.stderr], 1e-8)
        assert_allclose(
            [batch.mse[i, j], *batch.predict(x)[i, j]], [one.mse, *one.predict(x)], 1e-8
        )


def test_a_long_curve_in_blocks():
    t = np.linspace(0, 4, 200_000)
    y = decay(t, 3, 0.7) + np.random.default_rng(0).standard_normal(len(t))
    whole = fit_curve(opaque(decay), t, y, (1, 1), weights=t)
    assert_allclose(fit_curve(decay, t, y, (1, 1), weights=t).params, whole.params, rtol=1e-9)
    redundant = fit_curve(lambda x, a, b, k: decay(x, a * b, k), t, y, (1, 1, 1), weights=t)
    assert_allclose([redundant.params[2], redundant.rss], [whole.params[1], whole.rss], rtol=1e-9)


def test_failures_in_a_batch_are_flagged_once_and_harm_nothing():
    y = np.tile(peak(x, 3, 2, 0.5) + 0.05 * noise, (3, 1))
    with pytest.warns(ConvergenceWarning, match="1 of 3 fits") as warnings:
        found = fit_curve(peak, x, y, [(1, 2, 1), (1, 500, 1), (1, 2, 1)])
    assert len(warnings) == 1
    assert found.converged.tolist() == [True, False, True]
    assert "plateau" in found.reason[1]
    assert np.isnan(found.stderr[1]).all()
    assert_allclose(found.params[2], fit_curve(peak, x, y[2], (1, 2, 1)).params, rtol=1e-9)


@pytest.mark.parametrize("start", [(1, 1, 1), (0, 1, 1), (1, 380, 1), (1, 350, 5), (1, 1, 30)])
def test_a_distant_peak_is_found_or_the_fit_fails(fit, start):
    t = np.linspace(400, 600, 100)
    found = fit(peak, t, peak(t, 5, 500, 20) + 0.01 * np.abs(noise), start, strict=False)
    assert not found.converged or np.allclose(np.abs(found.params), [5, 500, 20], rtol=0.01)


def test_a_plateau_names_its_parameters():
    with pytest.raises(ConvergenceError, match="does not respond to a, centre, width") as error:
        fit_curve(peak, 400 + 50 * x, peak(50 * x, 5, 100, 20), (1, 1, 1))
    assert error.value.fit.params.tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("model", "y", "start"),
    [
        (offset_decay, 5 - x - 0.1 * x**2 + 0.05 * noise, (1, 1, 0)),
        (offset_decay, 3.0 * (x == 0) - 0.2 * (x == x[1]) + 0.01 * noise, (1, 1, 0)),
        (lambda x, m, k: 1 / (1 + np.exp(k * (m - x))), 1.2 * (x > 2) - 0.1, (1.5, 1)),
        (lambda x, a, m: np.where(x < m, 0, a), 1.0 * (x > 2), (1, 1)),
        (lambda x, a: np.log(a * x - 1), x, (1,)),
    ],
    ids=["rate to zero", "rate to infinity", "slope to infinity", "staircase", "not finite"],
)
def test_no_minimum_is_claimed_where_none_was_reached(fit, model, y, start):
    with pytest.raises(ConvergenceError):
        fit(model, x, y, start)


def test_a_step_limit_returns_the_best_point_so_far():
    y = decay(x, 3, 0.7) + 0.05 * noise
    found = fit_curve(decay, x, y, (1, 3), max_steps=2, strict=False)
    assert not found.converged
    assert "steps ran out" in found.reason
    assert found.rss == pytest.approx(np.sum((y - found.predict(x)) ** 2))
    assert found.rss < np.sum((y - decay(x, 1, 3)) ** 2)


@pytest.mark.filterwarnings("ignore:.*no better than a constant")  # one peak for two
def test_saddles_are_left(fit):
    t = np.linspace(-5, 5, 101)
    twins = peak(t, 1, -2, 1) + peak(t, 1, 2, 1)
    for y in (twins, [twins, twins]):
        assert np.all(
            np.abs(fit(lambda x, a, m: peak(x, a, m, 1), t, y, (1, 0)).params[..., 1]) > 1.9
        )
    assert abs(fit(lambda x, w: np.cos(w * x), x, np.cos(x / 2), [0]).params) == pytest.approx(0.5)
    assert fit(lambda x, a, b: a * b * x, x, 6 * x, (0, 0)).params.prod() == pytest.approx(6)
    assert fit(two_decays, x, two_decays(x, 2, 0.3, 1, 3), (1, 1, 1, 1)).rss < 1e-25


@pytest.mark.parametrize(
    ("model", "loose"),
    [
        (lambda x, a, b, k: a * np.exp(b - k * x), [0, 1]),
        (lambda x, a, b, k: decay(x, a + b, k), [0, 1]),
        (lambda x, a, unused, k: decay(x, a, k), [1]),
    ],
)
def test_redundant_parameters_are_named(fit, model, loose):
    y = decay(x, 3, 0.7) + 0.05 * noise
    found, plain = fit(model, x, y, (1, 1, 1)), fit_curve(decay, x, y, (1, 1))
    assert (found.rank, np.flatnonzero(~found.identified).tolist()) == (2, loose)
    assert_allclose([found.params[2], found.stderr[2]], [plain.params[1], plain.stderr[1]], 1e-7)


def test_minima_with_large_residuals(fit):
    # Problems 16 and 6 of Moré, Garbow and Hillstrom (1981), where Gauss-Newton fails.
    def brown_dennis(t, a, b, c, d):
        return (a + t * b - np.exp(t)) ** 2 + (c + d * np.sin(t) - np.cos(t)) ** 2

    found = fit(brown_dennis, np.arange(1, 21) / 5, np.zeros(20), (25, 5, -5, -1))
    assert found.rss == pytest.approx(85822.2, abs=0.05)
    t = np.arange(1, 11)
    found = fit(lambda t, a, b: np.exp(t * a) + np.exp(t * b), t, 2 + 2 * t, (0.3, 0.4))
    assert found.rss == pytest.approx(124.362, abs=5e-4)


def test_minima_on_a_kink(fit):
    y = np.abs(x - 2) + np.random.default_rng(0).normal(0, 0.2, (100, 100))
    found = fit(lambda x, a, m, c: a * np.abs(x - m) + c, x, y, (2, 1.5, 1))
    corners = found.params[:, 1:2]
    assert np.sum(np.abs(x - corners).min(axis=1) < 1e-6) >= 2
    for shift in (-1e-5, 0, 1e-5):
        best = fit_linear(np.abs(x - corners - shift)[..., None], y, intercept=True)
        assert np.all(found.rss <= best.rss * (1 + 1e-8))


@pytest.mark.filterwarnings("ignore:.*no better than a constant")
def test_a_minimum_where_a_slope_vanishes(fit):
    y = 1 - x + 0.1 * noise
    assert fit(lambda x, a, c: a**2 * x + c, x, y, (1, 0)).mse == pytest.approx(y.var(), rel=1e-10)


def test_a_row_of_weight_zero_may_lie_outside_the_domain(fit):
    y = np.r_[0, 2 * np.log(x[1:]) + 1]
    found = fit(lambda x, a, c: a * np.log(x) + c, x, y, (1, 0), weights=x > 0)
    assert_allclose(found.params, [2, 1], rtol=1e-13)


def test_an_infinite_slope_in_one_problem_leaves_the_others_alone():
    def model(x, a, b, c):  # redundant, so that every problem takes the careful route
        return np.sqrt(a) * x + b + c

    y = [1 + 2 * x + 0.1 * noise, 1 - x + 0.1 * noise, 1 + 2 * x + 0.1 * noise]
    found = fit_curve(model, x, y, [(0, 0, 0), (1, 0, 0), (-1, 0, 0)], strict=False)
    assert found.converged.tolist() == [True, False, False]
    assert found.rss[0] == pytest.approx(fit_linear(x, y[0], intercept=True).rss, rel=1e-12)


def test_fewer_points_than_parameters(fit):
    found = fit(offset_decay, [0, 1], [3, 2], (1, 1, 0))
    assert (found.rank, len(found.unidentified)) == (2, 3)
    assert_allclose(found.predict([0, 1]), [3, 2], rtol=1e-13)


def test_a_curve_no_better_than_a_constant_says_so(fit):
    def wave(x, a, w, c):
        return a * np.sin(w * x) + c

    y = wave(x, 2, 20, 5) + 0.1 * noise
    with pytest.warns(ConvergenceWarning, match="no better than a constant"):
        poor = fit(wave, x, y, (1, 3, 5))
    assert poor.converged and poor.beats_constant is False
    assert "no better than a constant" in str(poor)
    assert fit(wave, x, y, (1, 20.1, 5)).beats_constant is True
    with pytest.warns(ConvergenceWarning, match="1 of 2 curves") as warnings:
        both = fit(wave, x, y, [(1, 3, 5), (1, 20.1, 5)], weights=1 + x)
    assert (len(warnings), both.beats_constant.tolist()) == (1, [False, True])
    assert fit(lambda x, a, c: a * x + c, x, np.full(100, 0.1), (1, 0)).beats_constant
