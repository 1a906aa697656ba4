"""fit_linear against exact rational solutions, on every route."""

import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from numerics import ConvergenceError, fit_linear
from numerics.linear import careful
from tests.numerics.exact import design_with_condition, exact_fit

seeds = st.integers(0, 2**32 - 1)


def problem(seed, n, p, digits, noise=0.01):
    random = np.random.default_rng(seed)
    X = design_with_condition(random, n, p, digits)
    return X, X @ random.standard_normal(p) + noise * random.standard_normal(n) / n**0.5


def assert_exact(fit, X, y, weights=None, *, stderr=1e-10):
    exact, sizes = exact_fit(X, y, weights), np.linalg.norm(X, axis=0)
    error = np.abs((fit.params - exact.params) * sizes).max()
    assert error <= 1e-12 * np.abs(exact.params * sizes).max()
    assert_allclose(fit.stderr / exact.stderr, 1, rtol=stderr)
    assert_allclose(fit.rss, exact.rss, rtol=1e-11)


@pytest.fixture
def careful_designs(monkeypatch):
    """How many designs each call of the careful route was given."""
    counts, solve = [], careful.solve
    monkeypatch.setattr(careful, "solve", lambda stack: counts.append(len(stack.x)) or solve(stack))
    return counts


@settings(max_examples=150)
@given(seeds, st.integers(1, 7), st.floats(0, 13), st.sampled_from([0.01, 100]), st.booleans())
def test_matches_the_exact_solution_at_any_condition(seed, p, digits, noise, weighted):
    X, y = problem(seed, 30, p, digits, noise)
    weights = np.random.default_rng(seed).uniform(0.1, 10, 30) if weighted else None
    assert_exact(fit_linear(X, y, weights=weights), X, y, weights)
    assert_exact(fit_linear([X, X], y, weights=weights), X, y, weights)


@pytest.mark.parametrize("digits", [0, 2, 5, 10])
def test_tall_designs_in_blocks(digits):
    X, y = problem(0, 36_000, 4, digits)
    fit = fit_linear(X, y)
    assert_exact(fit, X, y, stderr=1e-13 * 10**digits)
    assert_allclose(fit_linear(np.asfortranarray(X), y).params, fit.params, rtol=1e-12)


@pytest.mark.parametrize("digits", [0, 5, 9])
def test_many_columns(digits):
    X, y = problem(0, 600, 140, digits, noise=0)
    truth = np.random.default_rng(1).standard_normal(140)
    fit = fit_linear(X, X @ truth)
    assert fit.rank == 140
    assert_allclose(fit.params, truth, atol=1e-14 * 10**digits)
    assert_allclose(fit_linear(X, y).predict(X), y, atol=1e-14)


def test_large_residual_does_not_square_the_condition():
    X = np.vander(np.arange(21.0), 8)
    bumps = np.r_[np.poly(np.ones(8)), np.zeros(12)]  # an 8th difference, orthogonal to X
    assert_array_equal(fit_linear(X, X.sum(axis=1) + 1e9 * bumps).params, np.ones(8))


@given(seeds, st.sampled_from([0, 6]), st.booleans())
def test_units_change_nothing(seed, digits, deficient):
    X, y = problem(seed, 25, 4, digits)
    if deficient:
        X[:, 3] = X[:, 0]
    random = np.random.default_rng(seed)
    units, y_unit = 2.0 ** random.integers(-400, 400, 4), 2.0 ** random.integers(-400, 400)
    plain, scaled = fit_linear(X, y), fit_linear(X * units, y * y_unit)
    assert (scaled.rank, scaled.unidentified) == (plain.rank, plain.unidentified)
    assert_allclose(scaled.params * units / y_unit, plain.params, rtol=1e-9)
    assert_allclose(scaled.stderr * units / y_unit, plain.stderr, rtol=1e-9)


@pytest.mark.parametrize("size", [1e-300, 1e-170, 1e170, 1e300])
def test_extreme_magnitudes(size):
    X, y = problem(0, 25, 3, 0)
    plain = fit_linear(X, y)
    for fit in (fit_linear(X * size, y * size), fit_linear(X, y, weights=np.full(25, size))):
        assert_allclose([fit.params, fit.stderr], [plain.params, plain.stderr], rtol=1e-12)


def test_a_solution_beyond_float64_is_an_error():
    with pytest.raises(ConvergenceError, match="overflows"):
        fit_linear([1e-300, 2e-300], [1e300, 2e300])


@pytest.mark.parametrize("n", [100, 5000, 200_000])
def test_timestamps(n):
    t = 1.7e9 + np.arange(n)
    y = 3 + 2 * (t - 1.7e9)
    for fit in (fit_linear(t, y, intercept=True), fit_linear(np.c_[np.ones(n), t], y)):
        assert_allclose(fit.params, [3 - 3.4e9, 2], rtol=1e-15)


def test_columns_of_very_different_size():
    X = np.random.default_rng(0).random((100, 2)) * [2e6, 1]
    assert_allclose(fit_linear(X, X @ [1e-6, 5]).params, [1e-6, 5], rtol=1e-14)


@pytest.mark.parametrize("constant", [None, 1.0, -2.5])
def test_uncentred_features_stay_on_the_fast_route(constant, careful_designs):
    random = np.random.default_rng(0)
    features, weights = random.normal(1000, 1, (3, 500, 2)), random.random(500)
    X = np.insert(features, 0, constant or 1, axis=-1)
    y = X @ [50, 1, 2] + random.standard_normal((3, 500))
    fit = fit_linear(X if constant else features, y, weights=weights, intercept=not constant)
    exact = exact_fit(X[2], y[2], weights)
    assert_allclose([fit.params[2], fit.stderr[2]], [exact.params, exact.stderr], rtol=1e-12)
    assert careful_designs == []


@given(seeds, st.integers(1, 3), st.floats(2, 12), st.sampled_from([1, -0.3]), st.booleans())
def test_small_uncentred_fits_keep_every_parameter_accurate(seed, p, digits, level, weighted):
    random = np.random.default_rng(seed)
    X = np.insert(random.standard_normal((20, p)) + 10**digits, seed % (p + 1), level, axis=1)
    y = X @ random.standard_normal(p + 1) + random.standard_normal(20)
    weights = np.resize([0, 1, 3.3, 7], 20) if weighted else None
    fit, exact = fit_linear(X, y, weights=weights), exact_fit(X, y, weights)
    assert (abs(fit.params - exact.params) <= 1e-13 * (abs(exact.params) + exact.stderr)).all()
    assert_allclose(fit.stderr, exact.stderr, rtol=1e-11)


def test_a_small_uncentred_fit_stays_off_the_careful_route(careful_designs):
    t = 1.7e9 + np.arange(100)
    fit_linear(t, 2 * (t - 1.7e9) + np.sin(t), intercept=True)
    assert not careful_designs


def test_a_column_that_only_looks_constant():
    random = np.random.default_rng(0)
    X = np.c_[np.ones(3000), random.normal(1000, 1, 3000)]
    X[1234, 0] = 1.5
    y = X @ [1, 2] + random.standard_normal(3000)
    assert_exact(fit_linear(X, y), X, y)


@pytest.mark.parametrize("hard", [False, True])
def test_a_sample_of_rows_that_misleads(hard):
    X, y = problem(0, 40_000, 4, 7 * hard)
    X[:, 3] = 0
    X[1, 3], X[2, 0] = 1, 1e4
    assert_exact(fit_linear(X, y), X, y, stderr=1e-7)


def test_each_problem_of_a_batch_takes_its_own_route(careful_designs):
    X, y = map(np.array, zip(*(problem(i, 20, 3, 9 * (i == 3)) for i in range(8)), strict=True))
    X[5, :, 2] = X[5, :, 1]
    fit = fit_linear(X, y)
    assert careful_designs == [2]
    assert fit.rank.tolist() == [3, 3, 3, 3, 3, 2, 3, 3]
    for i in (0, 3, 7):
        assert_allclose(fit.params[i], exact_fit(X[i], y[i]).params, rtol=1e-13)


@pytest.mark.parametrize("n", [50, 100_000])
def test_dummy_trap(n):
    random = np.random.default_rng(0)
    d, x = random.integers(0, 2, n), random.random(n)
    X, y = np.c_[np.ones(n), d, 1 - d, x], 1 + 2 * d + 3 * x + random.normal(0, 0.1, n)
    fit, reduced = fit_linear(X, y), fit_linear(X[:, 1:], y)
    assert (fit.rank, fit.unidentified) == (3, ("x0", "x1", "x2"))
    assert "Not identified: x0, x1, x2" in str(fit)
    assert_allclose(fit.predict(X), reduced.predict(X[:, 1:]), rtol=1e-13)
    assert_allclose(fit.stderr, [np.inf, np.inf, np.inf, reduced.stderr[-1]], rtol=1e-12)


@given(seeds, st.integers(1, 12), st.integers(1, 8), st.integers(1, 8))
def test_deficient_designs_get_the_shortest_scaled_solution(seed, n, p, inner):
    random = np.random.default_rng(seed)
    X = random.standard_normal((n, inner)) @ random.standard_normal((inner, p))
    y, sizes = random.standard_normal(n), np.linalg.norm(X, axis=0)
    fit = fit_linear(X, y)
    assert fit.rank == min(n, p, inner)
    assert fit.identified.tolist() == [fit.rank == p] * p
    assert_allclose(fit.params * sizes, np.linalg.pinv(X / sizes, 1e-11) @ y, rtol=1e-7, atol=1e-10)


def test_underdetermined_design_with_one_known_parameter():
    fit = fit_linear([[1, 0, 0], [0, 1, 1]], [3, 4])
    assert_allclose(fit.params, [3, 2, 2])
    assert fit.unidentified == ("x1", "x2")
    assert np.isnan(fit.stderr[0])


def test_zero_columns_and_targets():
    assert fit_linear(np.zeros((5, 2)), np.ones(5)).rank == 0
    fit = fit_linear(np.c_[np.arange(5), np.zeros(5)], [np.zeros(5), 2 * np.arange(5)])
    assert fit.params.tolist() == [[0, 0], [2, 0]]
    assert fit.unidentified == ("x1",)


@pytest.mark.parametrize("digits", [0, 8])
def test_weights_count_as_repeated_rows_and_zero_drops_one(digits):
    X, y = problem(0, 30, 3, digits)
    counts = np.arange(30) % 3
    X[0], y[0] = 1e200, -1e200
    fit, repeated = (
        fit_linear(X, y, weights=counts),
        fit_linear(X.repeat(counts, 0), y.repeat(counts)),
    )
    assert_allclose([*fit.params, fit.rss, fit.mse], [*repeated.params, repeated.rss, repeated.mse])
    assert_allclose(fit.stderr, exact_fit(X, y, counts).stderr, rtol=1e-12)


def test_stiff_weights():
    X, y = problem(0, 30, 3, 0)
    weights = np.r_[1e20, np.ones(29)]
    assert_exact(fit_linear(X, y, weights=weights), X, y, weights)


@pytest.mark.parametrize(
    ("designs", "targets", "weights"),
    [((), (9,), ()), ((4,), (), ()), ((), (), (3,)), ((2, 1), (5,), ()), ((3,), (2, 4, 1), (4, 1))],
)
def test_leading_axes_broadcast(designs, targets, weights):
    random = np.random.default_rng(0)
    X, y = random.standard_normal((*designs, 12, 2)), random.standard_normal((*targets, 12))
    w, batch = random.random((*weights, 12)), np.broadcast_shapes(designs, targets, weights)
    fit = fit_linear(X, y, weights=w, intercept=True)
    assert fit.rss.shape == fit.rank.shape == fit.converged.shape == batch
    predictions = fit.predict(X)
    X, y, w = np.broadcast_to(X, (*batch, 12, 2)), *np.broadcast_arrays(y, w, predictions)[:2]
    for at in np.ndindex(batch):
        one = fit_linear(X[at], y[at], weights=w[at], intercept=True)
        assert_allclose([fit.params[at], fit.stderr[at]], [one.params, one.stderr], rtol=1e-11)
        assert_allclose([fit.mse[at], *predictions[at]], [one.mse, *one.predict(X[at])], rtol=1e-11)


@pytest.mark.parametrize(("digits", "noise"), [(0, 1), (0, 1e-4), (1.5, 1e-4), (8, 1e-4)])
def test_many_targets_on_one_design(digits, noise):
    X, y = problem(0, 300, 3, digits, noise)
    scales = 2.0 ** (np.arange(2000) % 50)
    fit, exact = fit_linear(X, scales[:, None] * y), exact_fit(X, y)
    assert_allclose(fit.params / scales[:, None] / exact.params, 1, rtol=1e-12)
    assert_allclose(fit.rss / scales**2, exact.rss, rtol=1e-11)


@pytest.mark.parametrize("shape", [(500_000, 10), (20_000, 500), (20_000, 100, 4)])
@pytest.mark.parametrize("options", ["plain", "intercept", "weights"])
def test_memory_stays_within_a_tenth_of_the_input(shape, options):
    random = np.random.default_rng(0)
    X, y = random.random(shape), random.random(shape[:-1])
    weights = random.random(shape[:-1]) if options == "weights" else None
    tracemalloc.start()
    fit_linear(X, y, weights=weights, intercept=options == "intercept")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (0.1 if len(shape) == 2 else 0.25) * X.nbytes


def test_a_fit_survives_pickling():
    X, y = problem(0, 10, 2, 0)
    fit = fit_linear(X, y, intercept=True)
    assert_array_equal(pickle.loads(pickle.dumps(fit)).predict(X), fit.predict(X))


@pytest.mark.parametrize("size", [1e-200, 1e5, 1e200])
def test_a_target_that_a_sample_of_rows_misjudges(size):
    X, y = problem(0, 40_000, 3, 7)
    y = np.where(np.arange(40_000) == 1, 1.0, 0 if size < 1 else y / size)
    assert_allclose(fit_linear(X, size * y).params / size, exact_fit(X, y).params, rtol=1e-12)


@pytest.mark.parametrize("weighted", [False, True])
def test_a_tall_deficient_design_gets_the_shortest_solution(weighted):
    X, y = problem(0, 40_000, 3, 1)
    weights = 1e9 * np.random.default_rng(0).uniform(1, 9, 40_000) if weighted else None
    fit, exact = fit_linear(np.c_[X, 4 * X[:, 2]], y, weights=weights), exact_fit(X, y, weights)
    assert_allclose(fit.params, exact.params[[0, 1, 2, 2]] / [1, 1, 2, 8], rtol=1e-13)
    assert_allclose(fit.rss, exact.rss, rtol=1e-13)
