"""What users pass gives the expected fit, or an error that names the argument and the row."""

import numpy as np
import pandas as pd
import pytest
import sympy as sp
from numpy.testing import assert_allclose

from numerics import Model, fit_curve, fit_linear

x = np.arange(10.0)
y = 1 + 2 * x


def line(x, c, m):
    return c + m * x


@pytest.fixture(params=["linear", "curve"])
def fit(request):
    if request.param == "linear":
        return lambda x, y, **options: fit_linear(x, y, intercept=True, **options)
    return lambda x, y, **options: fit_curve(line, x, y, (0, 1), **options)


def with_row_3(values, entry):
    return np.array([*values[:3], entry, *values[4:]])


def read_only(values):
    return np.broadcast_to(values, values.shape)


@pytest.mark.parametrize(
    "convert",
    [
        *(list, np.uint8, np.int64, np.float16, np.float32, np.longdouble, read_only),
        *(
            pd.Series,
            lambda v: pd.Series(v, dtype="Int64"),
            np.ma.array,
            lambda v: v.astype(object),
        ),
        *(lambda v: v[:, None], lambda v: v.astype(">f8"), lambda v: v.repeat(2)[::2]),
    ],
)
def test_containers_and_types(fit, convert):
    assert_allclose(fit(convert(x), convert(y), weights=convert(y)).params, [1, 2], rtol=1e-14)
    assert_allclose(fit(convert(x), [y, y], weights=convert(y)).params, [[1, 2]] * 2, rtol=1e-14)


@pytest.mark.parametrize("dtype", [np.int16, np.float32, np.float64])
@pytest.mark.parametrize("last", [3, 0], ids=["full rank", "deficient"])
def test_memory_maps_of_any_type_are_read_in_float64(tmp_path, dtype, last):
    data = np.random.default_rng(0).uniform(0, 30_000, (60_000, 5)).astype(dtype)
    data[:, 3] = data[:, last]
    np.save(tmp_path / "data.npy", data)
    fits = [
        fit_linear(each[:, :4], each[:, 4], weights=each[:, 1])
        for each in (np.load(tmp_path / "data.npy", mmap_mode="r"), data.astype(float))
    ]
    assert_allclose(fits[0].params, fits[1].params, rtol=1e-13)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": with_row_3(y, np.nan)}, "y is NaN at row 3"),
        ({"y": [y, with_row_3(y, np.inf)]}, r"y is infinite \(inf\) at row 3 of problem 1"),
        ({"x": with_row_3(x, -np.inf)}, r"[xX] is infinite \(-inf\) at row 3"),
        ({"y": np.ma.masked_equal(with_row_3(y, -999), -999)}, "y is masked at row 3"),
        ({"y": [y, np.ma.masked_equal(with_row_3(y, -999), -999)]}, "y is masked at row 3"),
        ({"x": np.ma.masked_equal(x, 3)}, "[xX] is masked at row 3"),
        ({"y": with_row_3(y, 1j)}, "y is complex at row 3"),
        ({"y": with_row_3(y, None)}, "y holds None at row 3"),
        (
            {"y": pd.Series([*y[:3], None, *y[4:]], dtype="Float64")},
            "y (is NaN|holds <NA>) at row 3",
        ),
        ({"y": y.astype(str)}, "y must hold real numbers"),
        ({"x": x.astype("datetime64[D]")}, "[xX] must hold real numbers"),
        ({"y": [[1, 2], [3]]}, "y is not a rectangular array"),
        ({"y": y[:9]}, r"y has shape \(9,\), but [xX] has 10 rows"),
        ({"y": np.c_[y, y]}, "pass y.T"),
        ({"x": [], "y": []}, "[xX] is empty"),
        ({"y": np.empty((0, 10))}, "y is empty"),
        ({"x": 3.0}, "[xX] must have shape"),
        ({"weights": with_row_3(y, -1)}, r"weights is negative \(-1.0\) at row 3"),
        ({"weights": with_row_3(y, np.nan)}, "weights is NaN at row 3"),
        ({"weights": [y, 0 * y]}, "weights are all zero in problem 1"),
        ({"weights": [y] * 3, "y": [y] * 2}, "do not broadcast"),
        ({"x": pd.Series(x), "y": pd.Series(y)[::-1]}, "different orders"),
    ],
)
def test_bad_data(fit, arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fit(**{"x": x, "y": y} | arguments)


@pytest.mark.parametrize("weight", [0, 1])
def test_nan_deep_in_a_tall_design_or_a_batch(weight):
    X, weights = np.random.default_rng(0).random((200_000, 3)), np.ones(200_000)
    X[123_456, 2], weights[123_456] = np.nan, weight
    with pytest.raises(ValueError, match="X is NaN at row 123456, column 2"):
        fit_linear(X, X[:, 0], weights=weights)
    with pytest.raises(ValueError, match="X is NaN at row 56, column 2 of problem 1234"):
        fit_linear(X.reshape(-1, 100, 3), np.ones(100))


def test_targets_and_weights_in_different_orders(fit):
    with pytest.raises(ValueError, match="y and weights have the same index in different orders"):
        fit(x, pd.Series(y), weights=pd.Series(1 + x)[::-1])


def test_a_square_frame_of_targets_is_ambiguous(fit):
    with pytest.raises(ValueError, match="y is a square data frame"):
        fit(x, pd.DataFrame(np.outer(y, x)))


def test_data_frames_keep_their_names():
    frame = pd.DataFrame({"age": x, "smoker\x1b": x % 2 == 0})
    fit = fit_linear(frame, y + 5 * frame["smoker\x1b"], intercept=True)
    assert fit.names == ("intercept", "age", "smoker\x1b")
    assert "age" in str(fit)
    assert "\x1b" not in str(fit)
    assert_allclose(fit.predict(frame.iloc[:, ::-1]), fit.predict(frame.to_numpy(float)))
    assert fit.predict(frame.iloc[4, ::-1]) == pytest.approx(fit.predict(frame)[4])
    with pytest.raises(ValueError, match=r"lacks the fitted columns \['age'\]"):
        fit.predict(frame.drop(columns="age"))
    with pytest.raises(ValueError, match="made on 2 columns"):
        fit.predict(np.ones((4, 3)))
    with pytest.raises(TypeError, match="X holds 'a' at row 0, column 2"):
        fit_linear(frame.assign(town="a"), y)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": sp.Symbol("a") * 2}, "wrap a SymPy expression"),
        ({"start": (1, 2, 3)}, "start has 3 values"),
        ({"start": (1, np.nan)}, "start must hold a finite number"),
        ({"model": lambda x, c, m: x[:5] * m}, r"returned shape \(5,\)"),
        ({"model": lambda x, c, m: 1j * x}, "the model's result is complex"),
        ({"x": [x, x]}, "pass its transpose"),
        ({"max_steps": 0}, "max_steps must be"),
    ],
)
def test_bad_curve_arguments(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fit_curve(**{"model": line, "x": x, "y": y, "start": (0, 1)} | arguments)


def test_long_integers_are_refused_only_where_rounding_would_matter():
    steps = np.arange(50)
    close, far = 1_700_000_000_000_000_001 + 7 * steps, 1_700_000_000_000_000_001 + 10**12 * steps
    for design in (close[:, None], pd.DataFrame({"t": close})):
        with pytest.raises(ValueError, match=r"too long for float64, first at row 0"):
            fit_linear(design, steps, intercept=True)
    slope = fit_linear(far[:, None], steps, intercept=True).params[1]
    assert slope == pytest.approx(1e-12, rel=1e-9)


def plane(inputs, a, b):
    u, v = inputs
    return a * u + b * v


def test_inputs_as_a_tuple():
    u, v, a, b = sp.symbols("u v a b")
    columns, target = (x, pd.Series(x**2)), 2 * x + 3 * x**2
    for fit in (
        fit_linear(columns, target),
        fit_curve(plane, columns, target, (1, 1)),
        fit_curve(plane, columns, target, (1, 1), jacobian=lambda inputs, a, b: inputs.T),
        fit_curve(Model(a * u + b * v, (u, v), (a, b)), columns, target, (1, 1)),
    ):
        assert_allclose(fit.predict(([1, 0], [0, 1])), [2, 3])
        assert_allclose(fit.predict(([1, 2, 3], 1)), [5, 7, 9])
        assert_allclose(fit.confidence_interval((1, 1)), [5, 5])
        with pytest.raises(TypeError, match="must be a tuple"):
            fit.predict(np.eye(2))
    with pytest.raises(ValueError, match="differ in shape"):
        fit_curve(plane, (x, x[1:]), target, (1, 1))
    with pytest.raises(ValueError, match="different orders"):
        fit_curve(plane, (x, pd.Series(x)[::-1]), pd.Series(target), (1, 1))


def test_a_tuple_of_grids_numbers_or_rows():
    grid = tuple(np.meshgrid(x, x[:4]))
    assert_allclose(fit_curve(plane, grid, plane(grid, 2, 3).ravel(), (1, 1)).params, [2, 3])
    assert_allclose(fit_curve(line, tuple(x), y, (0, 1)).params, [1, 2])
    assert_allclose(fit_linear(tuple((1, each) for each in x), y).params, [1, 2])
