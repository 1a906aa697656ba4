"""Weights that span more than float64's digits, against exact and constrained solutions."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from numerics import fit_curve, fit_linear
from tests.numerics.exact import exact_fit

x = np.linspace(0, 4, 30)
noise = np.random.default_rng(0).standard_normal(30)


def decay(x, a, k):
    return a * np.exp(-k * x)


def differenced_decay(x, a, k):
    return decay(x, float(a), float(k))


@pytest.mark.parametrize("weight", [1e16, 1e32, 1e300])
def test_one_heavy_row_anywhere_on_an_exact_line(weight):
    t, weights = np.arange(6.0), np.where(np.eye(6), weight, 1)
    for w in (*weights, weights):
        line = fit_linear(t, 1 + 2 * t, weights=w, intercept=True)
        curve = fit_curve(lambda t, c, m: c + m * t, t, 1 + 2 * t, (0, 1), weights=w)
        for fit in (line, curve):
            assert_allclose(fit.params / [1, 2], 1, rtol=1e-13)
            assert np.all(fit.rank == 2)


@settings(max_examples=200)
@given(st.integers(0, 2**32 - 1), st.integers(1, 4), st.integers(7, 200), st.sampled_from([0, 1e7]))
def test_matches_the_exact_solution(seed, p, digits, offset):
    random = np.random.default_rng(seed)
    X = random.integers(-2, 3, (25, p)) if seed % 2 else random.standard_normal((25, p))
    X = np.c_[np.ones(25), X + offset]
    y = X @ random.standard_normal(p + 1) + random.standard_normal(25)
    X[1], y[1] = X[0], y[0]  # heavy rows that depend on each other
    weights, heavy = random.random(25), random.integers(1, 8)
    weights[:heavy] *= 10.0 ** (digits * random.choice([1, 1, 0.5], heavy))
    weights[-1] = 0
    fit, exact = fit_linear(X, y, weights=weights), exact_fit(X, y, weights)
    assert fit.rank == p + 1
    assert (abs(fit.params - exact.params) <= 1e-11 * abs(exact.params).max()).all()
    assert_allclose([fit.rss, *fit.stderr], [exact.rss, *exact.stderr], rtol=1e-9)


def test_a_tall_design_with_several_targets():
    random = np.random.default_rng(0)
    X, y, weights = random.random((20_000, 3)), random.random((2, 20_000)), np.ones(20_000)
    weights[12_345] = 1e40
    fit, exact = fit_linear(X, y, weights=weights), exact_fit(X, y[1], weights)
    assert_allclose([*fit.params[1], fit.rss[1]], [*exact.params, exact.rss], rtol=1e-14)
    assert_allclose(fit.covariance[1], exact.covariance, rtol=1e-13)


def test_a_real_lack_of_rank_is_still_named():
    d, weights = np.arange(30) % 2, np.where(np.arange(30) == 7, 1e32, 1)
    X, y = np.c_[np.ones(30), d, 1 - d, x], 1 + 2 * d + 3 * x + noise
    fit, exact = fit_linear(X, y, weights=weights), exact_fit(X[:, 1:], y, weights)
    assert (fit.rank, fit.unidentified) == (3, ("x0", "x1", "x2"))
    assert_allclose(fit.predict(X), X[:, 1:] @ exact.params, rtol=1e-13)
    assert_allclose([fit.rss, fit.stderr[3]], [exact.rss, exact.stderr[2]], rtol=1e-12)
    assert np.isfinite(fit.confidence_interval(X)).all()


@pytest.mark.parametrize("model", [decay, differenced_decay])
@pytest.mark.parametrize("weight", [1e16, 1e32, 1e100])
@pytest.mark.parametrize(("row", "lift"), [(0, 0), (9, 0), (29, 0), (9, 1.5)])
def test_a_heavy_row_acts_as_a_constraint_on_a_curve(model, weight, row, lift):
    heavy = np.arange(30) == row
    y = decay(x, 3, 0.7) + 0.05 * noise + lift * heavy
    fit = fit_curve(model, x, y, (1, 1), weights=np.where(heavy, weight, 1))
    through = fit_curve(
        lambda t, k: decay(t, y[row], k), x[~heavy] - x[row], y[~heavy], 1, strict=False
    )
    assert_allclose(
        [fit.params[1], fit.stderr[1], fit.rss],
        [*through.params, *through.stderr, through.rss],
        rtol=1e-7,
    )
    assert fit.predict(x[row]) == pytest.approx(y[row], rel=1e-13)


def test_redundant_parameters_of_a_curve_are_still_named():
    y, weights = decay(x, 3, 0.7) + 0.05 * noise, np.where(np.arange(30) == 9, 1e32, 1)
    fit = fit_curve(lambda x, a, b, k: decay(x, a * b, k), x, y, (1, 1, 1), weights=weights)
    plain = fit_curve(decay, x, y, (1, 1), weights=weights)
    assert fit.unidentified == ("a", "b")
    assert_allclose([fit.params[2], fit.rss], [plain.params[1], plain.rss], rtol=1e-9)
