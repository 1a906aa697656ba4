"""The gradients that PyTorch and JAX take of a loss are checked without being asked for."""

import math

import numpy as np
import pytest

from tests.lossproof.losscheck.losses import check, failure, zeros


def gaussian(xp, stop=lambda s: s):
    return lambda f, y, s: (xp.log(stop(s)) + (f - y) ** 2 / (2 * s**2)).mean()


def test_every_learned_argument_is_checked(torch):
    match = check(gaussian(torch), "learned_variance")
    assert match.gradients == ("prediction", "sigma")
    assert "PyTorch's gradient by prediction and sigma is right" in str(match)
    broken = gaussian(torch, torch.Tensor.detach)
    assert "a part of the gradient does not flow to sigma" in failure(broken, "learned_variance")
    assert not check(broken, "learned_variance", gradient=False).gradient_checked


def test_a_supplied_gradient_does_not_hide_the_other_arguments(torch):
    broken, like = gaussian(torch, torch.Tensor.detach), (torch.zeros(4),) * 3

    def by_prediction(f, y, s):
        return (f - y) / s**2 / len(f)

    assert "by sigma" in failure(broken, "learned_variance", like, gradient=by_prediction)


def test_a_loss_that_is_cut_off_fails(torch):
    mse, like = torch.nn.MSELoss(), (torch.zeros(4, requires_grad=True), torch.zeros(4))
    assert "no gradient flows" in failure(torch.no_grad()(mse), like=like)
    assert "no gradient flows" in failure(lambda f, y: mse(f.detach(), y) + 0 * f.sum(), like=like)
    assert "returns no tensor" in failure(lambda f, y: mse(f, y).item(), like=like)
    metric = check(lambda f, y: mse(f, y).item(), like=(like[1],) * 2)
    assert "No gradient by prediction was checked" in str(metric)


def test_a_module_is_checked_without_examples_even_under_no_grad(torch):
    with torch.no_grad():
        assert check(torch.nn.CrossEntropyLoss(), "cross_entropy").gradient_checked


def test_one_term_of_a_wide_softmax_cannot_hide(torch):
    def loss(f, y):
        return (f.logsumexp(1).detach() - f.gather(1, y[:, None])[:, 0]).mean()

    like = (torch.zeros(8, 1000), torch.zeros(8, dtype=torch.long))
    assert "does not flow" in failure(loss, "cross_entropy", like)


def test_missing_targets_must_not_spoil_the_gradient(torch):
    like = (torch.zeros(4), torch.tensor([1, math.nan, 2, 3]))
    assert check(lambda f, y: (f - y)[~y.isnan()].square().mean(), like=like).gradient_checked
    assert "by prediction is NaN" in failure(lambda f, y: (f - y).square().nanmean(), like=like)


def test_jax_is_differentiated_whether_or_not_it_can_compile():
    jax = pytest.importorskip("jax")
    xp = jax.numpy
    broken = gaussian(xp, jax.lax.stop_gradient)
    assert "JAX's gradient by sigma" in failure(broken, "learned_variance", lengths=[4])

    def branching(f, y):
        return xp.sum((f - y) ** 2) if f[0] > 0 else xp.sum((y - f) ** 2)

    assert check(branching, like=(xp.zeros(4),) * 2).gradient_checked
    assert check(gaussian(xp), "learned_variance", zeros(4, 4, 4)).gradient_checked
    mixed = check(lambda f, y: xp.sum(np.square(f - y)), like=zeros(4, 4))
    assert "No gradient by prediction was checked" in str(mixed)
