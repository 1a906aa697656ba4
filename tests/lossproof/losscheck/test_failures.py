"""What fails, and what the message says."""

import ast
import re

import numpy as np
import pytest
from scipy.special import expit, softmax

from tests.lossproof.losscheck.losses import (
    absolute,
    binary,
    categorical,
    check,
    failure,
    gaussian,
    huber,
    squared,
    zeros,
)

WRONG = {
    "a 1% mixture": lambda f, y: squared(f, y) + 0.01 * absolute(f, y),
    "a mixture under a root": lambda f, y: np.sqrt(squared(f, y)) + 0.01 * absolute(f, y),
    "a power of 2.01": lambda f, y: np.sum(np.abs(f - y) ** 2.01),
    "only when huge": huber(1e5),
    "only when tiny": lambda f, y: np.sum(np.where(np.abs(f - y) < 1e-5, 0, (f - y) ** 2)),
    "a ceiling": lambda f, y: min(squared(f, y), 1e9),
    "a floor": lambda f, y: max(squared(f, y), 1e-9),
    "only at length 7": lambda f, y: absolute(f, y) if len(f) == 7 else squared(f, y),
    "a constant": lambda f, y: 3.0,
}


@pytest.mark.parametrize("loss", WRONG.values(), ids=WRONG)
def test_the_example_is_short_and_true(loss):
    arrays = re.findall(r"(?:target|prediction) = (\[.*?\])", failure(loss))
    target, better, worse = (np.array(ast.literal_eval(text), float) for text in arrays)
    assert len(target) <= 2 or len(target) == 7
    assert squared(better, target) < squared(worse, target)
    assert loss(better, target) >= loss(worse, target)


@pytest.mark.parametrize(
    ("loss", "slip"),
    [
        (lambda f, y, s: gaussian(f, y, np.sqrt(s)), "σ is passed where the variance belongs"),
        (lambda f, y, s: np.mean(np.log(s) + (f - y) ** 2 / (2 * s)), "where the variance belongs"),
        (lambda f, y, s: np.mean((f - y) ** 2 / (2 * s**2)), "the log σ term is missing"),
        (lambda f, y, s: np.mean(s + (f - y) ** 2 / (2 * s**2)), "σ stands in place of log σ"),
        (lambda f, y, s: np.mean(np.log(s) + (f - y) ** 2 / s**2), "log σ term is halved"),
    ],
)
def test_slips_that_hide_at_a_fixed_sigma_are_named(loss, slip):
    assert slip in failure(loss, "learned_variance")


@pytest.mark.parametrize(
    ("name", "loss", "slip"),
    [
        ("least_squares", lambda f, y: np.mean((f[:, None] - y) ** 2), "broadcasting"),
        ("least_squares", lambda f, y: -squared(f, y), "sign is flipped"),
        ("least_squares", lambda f, y: np.sum(f - y) ** 2, "added before"),
        ("least_squares_vector", lambda f, y: np.linalg.norm(f - y, axis=1), "not squared"),
        ("weighted_least_squares", lambda f, y, w: squared(w * f, w * y), "w are squared"),
        ("binary_cross_entropy", lambda f, y: binary(y, f), "swapped"),
        ("binary_cross_entropy", lambda f, y: binary(expit(f), y), "takes logits"),
        ("poisson", lambda f, y: np.mean(np.exp(f) - y * f), "log of the prediction"),
        ("cross_entropy", lambda f, y: categorical(softmax(f, axis=1), y), "applied twice"),
    ],
)
def test_other_slips_are_named(name, loss, slip):
    assert slip in failure(loss, name)


def test_a_column_against_a_row_is_named():
    like = zeros((32, 1), 32)
    assert "broadcasting of prediction (32, 1) against target (32,)" in failure(squared, like=like)
    assert "broadcasting" in failure(huber(1.35), "huber", like)
    assert check(lambda f, y: squared(f[:, 0], y), like=like).factor == 2


@pytest.mark.parametrize("dtype", ["uint8", "int16", "int32"])
def test_integer_overflow_is_named(dtype):
    like = zeros(16, 16, dtype=dtype)
    assert f"integer overflow: {dtype}" in failure(lambda f, y: np.mean((f - y) ** 2), like=like)
    assert check(lambda f, y: squared(f.astype(float), y), like=like).factor == 2


def test_overflow_inside_the_domain_shows_the_region():
    def naive(logits, labels):
        chances = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
        return -np.log(chances[np.arange(len(labels)), labels]).mean()

    assert "pass magnitudes=(1e-06, 100)" in failure(naive, "cross_entropy")


def test_a_slip_of_length_lists_the_lengths():
    message = failure(lambda f, y: squared(f[:1024], y[:1024]), lengths=None)
    assert "only some of the lengths tried: 4099" in message


def test_a_callable_that_breaks_is_reported_with_its_input():
    def picky(f, y):
        if f.min() < 0:
            raise KeyError("negative")
        return squared(f, y)

    with pytest.raises(AssertionError, match=r"(?s)raises KeyError.*prediction = \[-") as caught:
        check(picky)
    assert isinstance(caught.value.__cause__, KeyError)
    assert "NaN" in failure(lambda f, y: squared(np.sqrt(f) ** 2, y))
    assert "returns None" in failure(lambda f, y: None)
    noise = np.random.default_rng(0)
    assert "for the same input" in failure(lambda f, y: squared(f, y) + noise.random())


def gaussian_gradient(f, y, s):
    return (f - y) / s**2 / len(y), (1 / s - (f - y) ** 2 / s**3) / len(y)


@pytest.mark.parametrize(
    ("name", "loss", "gradient"),
    [
        ("least_squares", lambda f, y: (squared(f, y), 2 * (f - y)), None),
        (
            "least_squares",
            lambda f, y: squared(f, y) ** 0.5,
            lambda f, y: (f - y) / squared(f, y) ** 0.5,
        ),
        ("absolute_error", absolute, lambda f, y: np.where(f >= y, 1.0, -1.0)),
        ("learned_variance", gaussian, gaussian_gradient),
    ],
)
def test_a_right_gradient_passes(name, loss, gradient):
    assert check(loss, name, gradient=gradient, lengths=(2, 5)).gradient_checked


@pytest.mark.parametrize(
    ("loss", "gradient", "words"),
    [
        (squared, lambda f, y: f - y, "off by a factor of 0.5"),
        (squared, lambda f, y: 2.02 * (f - y), "off by a factor of 1.01"),
        (squared, lambda f, y: 2 * (y - f), "wrong sign"),
        (
            lambda f, y: squared(f, y) ** 0.5,
            lambda f, y: 2 * (f - y) / squared(f, y) ** 0.5,
            "of 2",
        ),
        (lambda f, y: (squared(f, y), f - y), None, "off by a factor of 0.5"),
        (squared, lambda f, y: np.clip(2 * (f - y), -1e4, 1e4), "10000 where the slope is"),
        (squared, lambda f, y: np.sum(f - y), "the gradient has shape ()"),
    ],
)
def test_a_wrong_gradient_fails_though_the_values_are_right(loss, gradient, words):
    assert words in failure(loss, gradient=gradient)


def test_the_gradient_by_sigma_is_checked():
    def gradient(f, y, s):
        by_f, by_sigma = gaussian_gradient(f, y, s)
        return by_f, by_sigma - 1 / s / len(y)

    assert "gradient by sigma" in failure(gaussian, "learned_variance", gradient=gradient)


def test_a_gradient_that_is_not_supplied_is_said_to_be_unchecked():
    match = check(gaussian, "learned_variance", gradient=lambda *u: gaussian_gradient(*u)[0])
    assert match.gradients == ("prediction",)
    assert "No gradient by sigma was checked" in str(match)
