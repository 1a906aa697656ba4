"""Models written as for SciPy's curve_fit, and in SymPy, are fitted alone and in a batch."""

import math
import pickle

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

from numerics import Model, fit_curve, fit_linear
from numerics.curve import differences
from numerics.curve.derivatives import RULES
from numerics.curve.function import ALL, ModelFunction, prepare

x = np.linspace(0, 4, 60)
t, a, k = sp.symbols("t a k")


def accumulates(x, *params):
    total = np.zeros_like(x)
    for a, k in np.array(params).reshape(-1, 2):
        total += a * np.exp(-k * x)
    return total


def keeps_an_alias(x, a, k):
    total = view = np.zeros_like(x)
    view += a * np.exp(-k * x)
    return total


def changes_x(x, a, k):
    x *= -k
    return a * np.exp(x)


def catches_errors(x, a, k):
    try:
        rate = k if k > 0 else 0
    except Exception:
        rate = 1
    return a * np.exp(-rate * x)


def assigns_by_mask(x, a, k):
    y = np.zeros(len(x))
    y[x > k] = a * (x[x > k] - k) ** 2
    return y


BUFFER = np.empty(60)

RECORDED = {
    "exp": lambda x, a, k: a * np.exp(-k * x),
    "abs": lambda x, a, k: a * np.abs(x - k),
    "where with NaN aside": lambda x, a, k: np.where(x > k, a * (x - k) ** 1.5, 0),
    "power of zero": lambda x, a, k: a * x**k,
    "root of zero": lambda x, a, k: np.sqrt(a * x) + k,
    "overflow": lambda x, a, k: a / (1 + np.exp(500 * (k - x) * (x < 0.1) * 3 + k - x)),
    "clip": lambda x, a, k: a * np.clip(x, k, 3),
    "mask as a factor": lambda x, a, k: (x > 2) * a + (x <= 2) * k,
    "statistics of x": lambda x, a, k: a * (x - x.mean()) + k * np.cumsum(x),
    "no rule": lambda x, a, k: a * special.j0(k * x),
    "accumulates": accumulates,
    "changes x": changes_x,
    "SymPy": Model(a * sp.exp(-k * t), t, (a, k)),
    "SymPy pieces": Model(
        sp.Piecewise((a * (t - k) ** 2, (t > k) & (t < 9)), (0, True)), t, (a, k)
    ),
    "SymPy Max and Abs": Model(sp.Max(0, t - k) ** 2 + sp.Abs(a * t), t, (a, k)),
    "SymPy erf": Model(a * sp.erf(k * t) + sp.gamma(a) * sp.Rational(1, 3), t, (a, k)),
    "SymPy sum": Model(sp.Sum(a * sp.cos(sp.Symbol("j") * k * t / 4), ("j", 1, 3)), t, (a, k)),
}
CALLED = {
    "branch": lambda x, a, k: a * np.exp(-k * x) if k > 0 else a + 0 * x,
    "branch on any": lambda x, a, k: a * np.exp(-k * x) if np.all(k > 0.6) else 1e6 + x,
    "math": lambda x, a, k: math.sqrt(a) * np.exp(math.log(k) * x),
    "list": lambda x, a, k: [a * math.exp(-k * each) for each in x],
    "normalised": lambda x, a, k: a * np.exp(k * x) / np.max(np.exp(k * x)),
    "cumulative": lambda x, a, k: np.cumsum(a * np.exp(-k * x)),
    "type test": lambda x, a, k: a * np.exp(-(k if isinstance(k, float) else 1) * x),
    "piecewise": lambda x, a, k: np.piecewise(x, [x > k], [lambda x: a * (x - k) ** 2, 0]),
    "column": lambda x, a, k: a * np.exp(-k * x[:, None]),
    "matrix product": lambda x, a, k: np.c_[x, x**2] @ np.array([a, k]),
    "density": lambda x, a, k: stats.norm.pdf(x, a, k),
    "complex type": lambda x, a, k: a * special.lambertw(k * x),
    "own buffer": lambda x, a, k: np.multiply(a, np.exp(-k * x), out=BUFFER),
    "alias": keeps_an_alias,
    "catches": catches_errors,
    "assigns": assigns_by_mask,
}


@pytest.mark.parametrize("name", RECORDED | CALLED)
def test_the_truth_is_recovered(name):
    model, truth = (RECORDED | CALLED)[name], np.array([[3, 0.7], [2, 0.9], [2.5, 1.2]])
    with np.errstate(all="ignore"):
        y = np.array([np.array(model(x.copy(), *each)).real.ravel() for each in truth])
        assert prepare(model, x, np.array([2.2, 1]), None).recorded == (name in RECORDED)
    assert_allclose(fit_curve(model, x, y[0], (2.2, 1)).params, truth[0], rtol=1e-10)
    batch = fit_curve(model, x, y, (2.2, 1))
    assert_allclose(batch.params, truth, rtol=1e-10)
    assert_allclose(batch.predict(x), y, atol=1e-10)


COARSE = {
    "float32": lambda x, a, k: np.float32(a) * np.exp(-np.float32(k) * x.astype(np.float32)),
    "float32 result": lambda x, a, k: (a * np.exp(-k * x)).astype(np.float32),
    "float32 inside": lambda x, a, k: a * np.exp(-k * x, dtype=np.float32).astype(float),
    "rounded": lambda x, a, k: np.round(a * np.exp(-k * x), 6),
    "integrated": lambda x, a, k: integrate.odeint(lambda u, _: -k * u, a, x)[:, 0],
}


@pytest.mark.parametrize("name", COARSE)
def test_models_of_low_precision(name):
    y = 3 * np.exp(-0.7 * x) + np.outer([0, 0.05], np.random.default_rng(0).standard_normal(60))
    reference = fit_curve(RECORDED["exp"], x, y, (1, 1))
    assert_allclose(fit_curve(COARSE[name], x, y[0], (1, 1)).params, [3, 0.7], rtol=2e-6)
    batch = fit_curve(COARSE[name], x, y, (1, 1))
    assert_allclose(batch.params, reference.params, rtol=2e-6)
    assert_allclose(batch.stderr[1], reference.stderr[1], rtol=1e-3)


@pytest.mark.parametrize("operation", RULES, ids=lambda operation: operation.__name__)
def test_each_derivative_rule_matches_differences(operation):
    def model(x, a, b):
        u, v = a * x, b * (1 - x)
        if operation is np.where:
            return np.where(u > v, u, v * v)
        if "bitwise" in operation.__name__ or operation is np.invert:
            return u * operation(*(u > 0.3, v > 0.3)[: operation.nin])
        return u + v + operation(*(u, v)[: operation.nin])

    rows, params = np.linspace(0.1, 0.9, 8), np.array([[0.83, 0.61]])
    exact, estimate = np.empty((2, 2, 1, 8))
    function = prepare(model, rows, params[0], None)
    assert function.has_slopes
    function.slopes(params, ALL, exact)
    differences.central(ModelFunction(model, rows), params, 1e-6 * params, estimate)
    assert_allclose(exact, estimate, rtol=1e-7, atol=1e-8)


def test_a_given_jacobian_is_used_and_checked():
    calls = []

    def jacobian(x, a, k, sign=-1):
        calls.append(a)
        return np.c_[np.exp(-k * x), sign * a * x * np.exp(-k * x)]

    model, y = RECORDED["exp"], np.outer([3, 2], np.exp(-0.7 * x))
    assert_allclose(fit_curve(model, x, y, (1, 1), jacobian=jacobian).params, [[3, 0.7], [2, 0.7]])
    assert len(calls) > 5
    with pytest.raises(ValueError, match="jacobian does not match"):
        fit_curve(model, x, y, (1, 1), jacobian=lambda *at: jacobian(*at, sign=-2))
    with pytest.raises(ValueError, match=r"jacobian returned shape \(2, 60\)"):
        fit_curve(model, x, y, (1, 1), jacobian=lambda *at: jacobian(*at).T)


def test_several_inputs():
    u, inputs = sp.Symbol("u"), np.random.default_rng(0).random((30, 2))
    y = 2 * inputs[:, 0] * np.exp(0.5 * inputs[:, 1])
    symbolic = Model(a * t * sp.exp(k * u), (t, u), (a, k))
    for model in (symbolic, lambda x, a, k: a * x[:, 0] * np.exp(k * x[:, 1])):
        fit = fit_curve(model, inputs, y, (1, 1))
        assert fit.names == ("a", "k")
        assert_allclose([*fit.params, fit.predict([1, 0])], [2, 0.5, 2])
    with pytest.raises(ValueError, match="a column for each of the inputs"):
        fit_curve(symbolic, inputs[:, 0], y, (1, 1))


def test_models_without_x():
    for model in (Model(a, t, a), lambda x, a: a):
        assert_allclose(fit_curve(model, x, x, 0, strict=False).predict([1, 5]), [2, 2])


def test_model_keeps_floats_whole_and_allows_any_name():
    odd = sp.Symbol("exp"), sp.Symbol("lambda")
    model = Model(odd[0] * sp.exp(t) * (0.1 + 0.2) + odd[1], t, odd)
    assert pickle.loads(pickle.dumps(model))([0], 1, 0).tolist() == [0.1 + 0.2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("a*t", t, [a]), "scalar SymPy expression"),
        ((a * t, "t", [a]), "inputs must be"),
        ((a * t, t, {a}), "no order"),
        ((a * t + k, t, [a]), r"\['k'\], which are neither"),
        ((a * t, t, [sp.Symbol("a", real=True)]), "other assumptions"),
        ((a * t, t, [a, t]), "more than once"),
        ((a * sp.Function("f")(t), t, [a]), "undefined functions"),
    ],
)
def test_bad_models(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Model(*arguments)


def in_float32(model):
    return lambda x, *params: model(x, *params).astype(np.float32)


@pytest.mark.parametrize("origin", [1e8, 1.7e9])
def test_a_valley_too_flat_for_float32_slopes_is_followed(origin):
    t = origin + np.arange(100)
    y = 3 + 2 * (t - origin) + np.sin(t - origin)
    fit = fit_curve(in_float32(lambda t, a, b: a + b * t), t, y, (1, 1), strict=False)
    least = fit_linear(t, y, intercept=True).rss
    assert fit.rss < (1.0001 if fit.converged else 10) * least  # a level line has 6,000 times more


def test_redundant_parameters_in_float32_are_named():
    t = np.linspace(0.1, 4, 40, dtype=np.float32)
    y = 3 * t + np.random.default_rng(0).standard_normal((12, 40))
    fit = fit_curve(lambda _, a, b: np.float32(a) * t + np.float32(b) * t, t, y, (1.3, 0.8))
    assert (fit.rank == 1).all()
    assert_allclose(fit.params.sum(axis=-1), fit_linear(t, y).params[:, 0], rtol=1e-3)


def test_float32_models_that_run_off_to_an_exponential_have_not_converged():
    # These data are convex in the logarithm, as no peak and no logistic curve is.
    t = np.linspace(0.1, 4, 40)
    peak = in_float32(lambda t, a, m, w: a * np.exp(-((t - m) ** 2) / (2 * w**2)))
    y, starts = np.exp(-0.02 * t) + 0.01 * (t - 2) ** 2, [(2, -30, 40), (2, -100, 100)]
    assert not fit_curve(peak, t, y, starts, strict=False).converged.any()
    logistic = in_float32(lambda t, a, k, m: a / (1 + np.exp(-k * (t - m))))
    y, starts = np.exp(0.5 * t) + 0.1 * (t - 2) ** 2, [(1, 1, 20), (1, 0.5, 35)]
    assert not fit_curve(logistic, t, y, starts, strict=False).converged.any()
