"""The shapes, types and array libraries of the user's pipeline."""

import numpy as np
import pytest
from scipy.special import log_softmax

from lossproof import InputError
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
def test_torch(dtype, torch):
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


def test_a_slip_below_the_resolution_of_16_bits_is_caught():
    like = zeros(16, 16, dtype="float16")
    failure(lambda f, y: np.sum(np.abs(f - y) ** 2.0005), like=like)
    assert "in float32 and in float16" in str(check(squared, like=like))
    assert check(lambda f, y: float(squared(f.astype("f2"), y.astype("f2"))), like=like).factor == 2


MASK = np.arange(5) < np.array([[5], [3], [2]])


@pytest.mark.parametrize(
    "name", ["least_squares", "least_squares_vector", "weighted_least_squares"]
)
@pytest.mark.parametrize("mask", [MASK, MASK.astype(int), MASK[:, 3]], ids=["bool", "int", "rows"])
def test_masked_entries_must_have_no_effect(name, mask):
    like = (*zeros((3, 5), (3, 5)), mask)

    def masked(f, y, mask):
        return np.mean((f - y)[mask == 1] ** 2)

    assert "is 0 have no effect" in str(check(masked, name, like))
    assert "is ignored" in failure(lambda f, y, mask: squared(f, y), name, like)
    assert "change its value" in failure(
        lambda f, y, m: masked(f, y, m) / (1 + y.var()), name, like
    )


def test_a_mean_that_counts_masked_entries_is_pointed_out():
    like = (*zeros((3, 5), (3, 5)), MASK)
    assert "they count in the mean" in str(
        check(lambda f, y, m: np.mean(m * (f - y) ** 2), like=like)
    )
    assert "inverted" in failure(lambda f, y, m: np.sum(~m * (f - y) ** 2), like=like)
    with pytest.raises(InputError, match="can only be a mask"):
        check(lambda f, y, w: 0, like=(*like[:2], MASK * 2))


@pytest.mark.parametrize("fill", [-100, -1, 4, 255])
def test_padded_labels_must_have_no_effect(fill):
    like = (np.zeros((3, 5, 4 if fill == 4 else 200)), np.where(MASK, 0, fill))

    def padded(f, y):
        return categorical(f[y != fill], y[y != fill])

    assert "over the number of entries kept" in str(check(padded, "cross_entropy", like))
    trained = lambda f, y: padded(f, np.where(y == fill, 0, y))  # noqa: E731
    assert f"the target is {fill} change its value" in failure(trained, "cross_entropy", like)


def test_a_class_may_serve_as_padding_if_the_callable_says_so():
    def padded(f, y, ignore_index=0):
        return categorical(f[y != ignore_index], y[y != ignore_index])

    like = (np.zeros((6, 4)), np.zeros(6, int))
    assert "the target is 0 have no effect" in str(check(padded, "cross_entropy", like))
    failure(lambda f, y, ignore_index=0: categorical(f, y), "cross_entropy", like)


def test_weights_may_be_zero_if_the_example_has_one():
    like = (*zeros(4, 4), np.array([0, 0.5, 2, 1]))
    assert check(RIGHT["weighted_least_squares"], "weighted_least_squares", like).constant == 0
    failure(lambda f, y, w: np.where(w > 0, w, 1) * (f - y) ** 2, "weighted_least_squares", like)


def test_any_target_may_be_padded_with_a_value_outside_its_domain():
    like, binary = (np.zeros(4), np.array([0, 1, -100.0, 1])), RIGHT["binary_cross_entropy"]
    assert (
        check(lambda f, y: binary(f[y >= 0], y[y >= 0]), "binary_cross_entropy", like).constant == 0
    )
    failure(lambda f, y: binary(f, y.clip(0)), "binary_cross_entropy", like)
    assert check(binary, "binary_cross_entropy", (np.zeros(4), np.arange(4.0))).constant == 0


def test_a_vocabulary_is_cut_to_fewer_classes():
    like = (np.broadcast_to(0.0, (4, 64, 50_000)), np.zeros((4, 64), int))
    assert check(lambda f, y: categorical(f.reshape(y.size, -1), y.ravel()), "cross_entropy", like)


def test_a_masked_mean_may_stand_beside_a_penalty():
    like = (*zeros(5, 5, 3), MASK[1])
    match = check(lambda f, y, w, m: np.mean((f - y)[m] ** 2) + w @ w / 4, "ridge", like)
    assert match.hyperparameters["sigma"] == 0.5


@pytest.mark.parametrize("delta", [0.003, 0.07, 0.6, 2, 4.4, 90])
def test_a_hyperparameter_is_found_from_the_few_entries_that_a_mask_keeps(delta):
    like, loss = (*zeros(8, 8, dtype="float32"), np.arange(8) % 4 > 0), huber(delta)
    match = check(lambda f, y, kept: loss(f * kept, y * kept), "huber", like)
    assert match.hyperparameters == {"delta": delta}
