"""The shapes, types and array libraries of the user's pipeline."""

from functools import partial

import numpy as np
import pytest
from scipy.special import log_softmax

from tests.lossproof.losscheck.losses import (
    RIGHT,
    absolute,
    categorical,
    check,
    failure,
    gaussian,
    huber,
    squared,
    zeros,
)


def test_every_call_has_the_shapes_and_types_of_the_examples():
    seen = set()

    def loss(f, y):
        seen.add((f.shape, f.dtype.name, y.shape, y.dtype.name))
        return squared(f, y)

    check(loss, like=(np.zeros((4, 3, 2), "float32"), np.zeros((4, 3, 2), "uint8")))
    assert seen == {((4, 3, 2), "float32", (4, 3, 2), "uint8")}


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("name", ["least_squares", "learned_variance", "binary_cross_entropy"])
def test_tolerances_follow_the_type(name, dtype):
    like = zeros(*[200] * (3 if name == "learned_variance" else 2), dtype=dtype)
    assert check(RIGHT[name], name, like).precision == dtype
    failure(lambda f, y, *s: RIGHT[name](f, y, *s) + 10 * np.mean(np.abs(f - y)), name, like)


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_a_small_mixture_fails_in_a_coarse_type(dtype):
    like = zeros(64, 64, dtype=dtype)
    assert "other way" in failure(lambda f, y: squared(f, y) + absolute(f, y) / 100, like=like)


@pytest.mark.parametrize(
    ("loss", "like"),
    [
        (lambda f, y: -np.sum(y * log_softmax(f, axis=1)), zeros((5, 3), (5, 3))),
        (lambda f, y: categorical(f, y - 1), (np.zeros((4, 3)), np.array([1, 3, 2, 1]))),
        (
            lambda f, y: categorical(f.reshape(-1, 4), y.ravel()),
            (np.zeros((2, 3, 4)), np.zeros((2, 3), int)),
        ),
        (
            lambda f, y: categorical(f.transpose(0, 2, 1).reshape(-1, 4), y.ravel()),
            (np.zeros((2, 4, 3)), np.zeros((2, 3), int)),
        ),
    ],
    ids=["one-hot", "from 1", "classes last", "classes second"],
)
def test_class_labels_are_given_as_in_the_example(loss, like):
    assert check(loss, "cross_entropy", like).constant == 0


def test_an_extra_argument_may_be_shared_between_rows():
    assert check(gaussian, "learned_variance", zeros((4, 3), (4, 3), 3)).constant == 0
    assert check(gaussian, "learned_variance", (np.zeros(5), np.zeros(5), 1.0)).constant == 0


def test_lists_stay_lists():
    def loss(f, y):
        return sum((a - b) ** 2 for a, b in zip([] + f, y, strict=True))  # noqa: RUF005

    assert check(loss, like=([0.0] * 3, [0.0] * 3)).factor == 2


def test_a_large_batch_is_cut_to_fewer_rows():
    rows = set()

    def loss(f, y):
        rows.add(len(f))
        return squared(f, y)

    assert check(loss, like=zeros((128, 500), (128, 500), dtype="float32")).factor == 2
    assert max(rows) <= 100


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_torch(dtype, request):
    torch = pytest.importorskip("torch")
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(1)  # on a busy machine, its threads mostly wait for each other
    functional = torch.nn.functional
    target = torch.zeros(8, dtype=getattr(torch, dtype))
    like = (target.clone().requires_grad_(), target)

    def by_autograd(f, y):
        return torch.autograd.grad(functional.mse_loss(f, y), f)[0]

    assert check(torch.nn.MSELoss(), like=like, gradient=by_autograd).precision == dtype
    found = check(torch.nn.HuberLoss(delta=1.35), "huber", like).hyperparameters
    assert found == pytest.approx({"delta": 1.35}, rel=8 * torch.finfo(target.dtype).eps)
    failure(torch.nn.MSELoss(), "huber", like)
    assert "broadcasting" in failure(functional.mse_loss, like=(like[0][:, None], target))
    labelled = (torch.zeros(8, 5, dtype=target.dtype), target.long())
    assert check(functional.cross_entropy, "cross_entropy", labelled).constant == 0
    failure(torch.nn.CrossEntropyLoss(label_smoothing=0.05), "cross_entropy", labelled)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_jax(dtype):
    jax = pytest.importorskip("jax")
    like = (jax.numpy.zeros(8, dtype),) * 2

    def loss(f, y):
        return jax.numpy.mean((f.at[0].add(0) - y) ** 2)

    assert check(jax.jit(jax.value_and_grad(loss)), like=like).gradient_checked
    assert "squared error" in failure(jax.jit(loss), "absolute_error", like)


def test_a_pandas_series_stays_one():
    pandas = pytest.importorskip("pandas")
    like = (pandas.Series([0.0] * 4),) * 2
    assert check(lambda f, y: f.sub(y).abs().sum(), "absolute_error", like).relation == "equal"


def test_hyperparameters_are_found_in_float32():
    found = check(huber(1.35), "huber", zeros(100, 100, dtype="float32")).hyperparameters
    assert found == {"delta": 1.35}


def test_hyperparameters_are_found_on_integers():
    assert check(huber(1.35), "huber", zeros(9, 9, dtype=int)).hyperparameters == {"delta": 1.35}


def test_a_sum_may_outgrow_float16():
    assert check(squared, "unknown_sigma", zeros(40, 40, dtype="float16")).factor == 40
