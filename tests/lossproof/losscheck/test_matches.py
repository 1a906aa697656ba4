"""What passes, and what the result says of it."""

import re
from functools import partial

import numpy as np
import pytest
from scipy import special, stats

from lossproof.catalogue import bundled_names
from tests.lossproof.losscheck.losses import (
    RIGHT,
    absolute,
    binary,
    categorical,
    check,
    derivation,
    failure,
    gaussian,
    huber,
    pinball,
    squared,
    student,
    zeros,
)


@pytest.mark.parametrize("name", [n for n in bundled_names() if derivation(n).loss_form])
def test_every_loss_of_the_catalogue_matches_its_code(name):
    assert check(RIGHT[name], name, lengths=None).relation != "increasing map"


@pytest.mark.parametrize(
    ("loss", "relation", "factor", "constant", "words"),
    [
        (lambda f, y: squared(f, y) / 2, "equal", 1, 0, "exactly"),
        (lambda f, y: (f - y) ** 2, "factor", 2, 0, "added up"),
        (lambda f, y: np.array(np.mean((f - y) ** 2)), "factor", None, 0, "2/N"),
        (lambda f, y: float(squared(f, y)) / 2 + 1e12, "constant", 1, 1e12, "constant of 1e+12"),
        (lambda f, y: 1e-30 * squared(f, y), "factor", 2e-30, 0, "factor of 2e-30"),
        (lambda f, y: f @ f - 2 * f @ y, "factor and constant", 2, None, "depends on the data"),
        (lambda f, y: squared(f, y) ** 0.5, "increasing map", None, None, "square root"),
        (lambda f, y: np.log(squared(f, y)), "increasing map", None, None, "logarithm"),
    ],
)
def test_the_result_says_which_map(loss, relation, factor, constant, words):
    match = check(loss)
    assert (match.relation, match.factor, match.constant) == (relation, factor, constant)
    assert words in str(match)


@pytest.mark.parametrize(
    ("name", "loss"),
    [
        ("least_squares", lambda f, y: f @ f - 2 * f @ y + y @ y),
        ("least_squares", lambda f, y: (squared(f, y) + 1e6) - 1e6),
        ("least_squares", lambda f, y: np.mean(((f - y) ** 2 + 0.9) - 0.9)),
        ("least_squares", lambda f, y: np.tanh(squared(f, y))),
        ("least_squares", lambda f, y: squared(f.astype("f4"), y.astype("f4")).item()),
        ("cross_entropy", lambda f, y: np.exp(categorical(f, y))),
        ("poisson", lambda f, y: np.mean(special.xlogy(y, y / f) - y + f)),
        ("poisson", lambda f, y: -stats.poisson.logpmf(y, f).sum()),
        ("binary_cross_entropy", lambda f, y: binary(np.clip(f, 1e-7, 1 - 1e-7), y)),
    ],
)
def test_rounding_raises_no_alarm(name, loss):
    assert check(loss, name).derivation == name


@pytest.mark.parametrize(
    ("name", "loss", "found"),
    [
        ("huber", huber(1.35), {"delta": 1.35}),
        ("huber", huber(np.pi / 1000), {"delta": np.pi / 1000}),
        ("huber", lambda f, y: np.sqrt(huber(250)(f, y)), {"delta": 250}),
        ("quantile", lambda f, y: pinball(0.999)(f, y), {"tau": 0.999}),
        ("huber", lambda f, y: huber(2e4)(f, y), {"delta": 2e4}),
        ("huber", lambda f, y: huber(1e-4)(f, y), {"delta": 1e-4}),
        ("student_t", lambda f, y: student(30)(f, y), {"nu": 30, "s": 1}),
        ("ridge", lambda f, y, w: squared(f, y) + 1e-6 * w @ w, {"sigma": 0.001, "tau": 1}),
        ("quantile", pinball(0.9), {"tau": 0.9}),
        ("student_t", student(3), {"nu": 3, "s": 1}),
        ("ridge", lambda f, y, w: np.mean((f - y) ** 2) + 0.01 * w @ w, {"sigma": 0.1, "tau": 1}),
    ],
)
def test_hyperparameters_are_found(name, loss, found):
    assert check(loss, name).hyperparameters == pytest.approx(found, rel=1e-6)


@pytest.mark.parametrize(
    ("name", "loss", "slip"),
    [
        ("huber", squared, "squared error"),
        ("huber", absolute, "absolute error"),
        ("student_t", squared, "squared error"),
        ("quantile", lambda f, y: np.maximum(y - f, 0), "short of a limit"),
        ("negative_binomial", RIGHT["poisson"], "short of a limit"),
        ("tweedie", RIGHT["poisson"], "short of a limit"),
        ("preference", lambda a, b, c, d: np.maximum(b - d - a + c, 0), "short of a limit"),
        ("ridge", lambda f, y, theta: squared(f, y), "term in θ is missing"),
    ],
)
def test_a_limit_of_the_family_is_no_member(name, loss, slip):
    assert slip in failure(loss, name)


def test_hyperparameters_can_be_pinned():
    assert check(huber(2), "huber", fixed={"delta": 2}).hyperparameters == {"delta": 2}
    assert "it has δ = 1.35" in failure(huber(1.35), "huber", fixed={"delta": 2})
    assert "it has ν = 5" in failure(student(5), "student_t", fixed={"nu": 3}, lengths=[2])


def test_a_callable_may_overwrite_its_arguments():
    def in_place(f, y):
        y -= f
        return y @ y

    assert "overwrites its target" in str(check(in_place))


def test_the_inputs_cover_the_domain_and_stay_in_it():
    seen = []

    def poisson(f, y):
        seen.append((f, y))
        return RIGHT["poisson"](f, y)

    check(poisson, "poisson", lengths=None)
    assert all(f.ndim == 1 and f.dtype == y.dtype == np.float64 for f, y in seen)
    rates, counts = (np.concatenate(arrays) for arrays in zip(*seen, strict=True))
    assert (rates.min(), rates.max()) == (1e-6, 1e6)
    assert counts.min() == 0 and counts.max() > 1e5 and np.all(counts % 1 == 0)
    assert len({len(f) for f, _ in seen}) > 20


def test_the_advice_on_a_clipped_loss_works():
    def clipped(f, y):
        return binary(np.clip(f, 1e-4, 1 - 1e-4), y)

    message = failure(clipped, "binary_cross_entropy")
    small, large = map(float, re.search(r"magnitudes=\((.*?), (.*?)\)", message).groups())
    assert small == 1e-4
    assert check(clipped, "binary_cross_entropy", magnitudes=(small, large)).relation == "factor"


@pytest.mark.parametrize(
    ("name", "guarded"),
    [
        ("poisson", lambda eps: lambda f, y: np.mean(f - y * np.log(f + eps))),
        ("gamma_deviance", lambda eps: lambda f, y: np.mean(np.log(f + eps) + y / (f + eps))),
        ("learned_variance", lambda eps: lambda f, y, s: gaussian(f, y, np.sqrt(s**2 + eps))),
        ("learned_variance", lambda eps: lambda f, y, s: gaussian(f, y, s.clip(eps**0.5))),
    ],
)
def test_a_guard_passes_with_a_note_unless_it_is_large(name, guarded):
    assert "as an ε of up to 1e-06" in str(check(guarded(1e-6), name))
    assert "ε" not in str(check(guarded(0), name))
    assert re.search("an ε of more than|pass magnitudes", failure(guarded(1e-4), name))


def test_a_metric_may_clip_at_the_machine_epsilon_only():
    def log_loss(eps):
        def loss(logits, y):
            return -np.log(special.softmax(logits, axis=1)[np.arange(len(y)), y].clip(eps)).mean()

        return loss

    assert "clipped at 2.2e-16" in str(check(log_loss(np.finfo(float).eps), "cross_entropy"))
    failure(log_loss(1e-7), "cross_entropy")


TAU = 0.9


class Pinball:
    quantile, tau = 0.9, 0.005  # the loss does not read the second

    def __init__(self, sign):
        self.sign = sign

    def __call__(self, f, y):
        return pinball(self.quantile)(self.sign * f, self.sign * y)


@pytest.mark.parametrize(
    "made",
    [
        Pinball,
        lambda sign: lambda f, y, tau=0.9: pinball(tau)(sign * f, sign * y),
        lambda sign: partial(lambda f, y, q: pinball(q)(sign * f, sign * y), q=0.9),
        lambda sign, tau=0.9: lambda f, y: pinball(tau)(sign * f, sign * y),
        lambda sign: lambda f, y: pinball(TAU)(sign * f, sign * y),
    ],
    ids=["attribute", "default", "partial", "closure", "global"],
)
def test_a_value_that_the_callable_holds_is_enforced(made):
    assert check(made(1), "quantile").hyperparameters == {"tau": 0.9}
    assert "it has τ = 0.1, where it should have τ = 0.9" in failure(made(-1), "quantile")
    assert check(made(-1), "quantile", fixed={"tau": 0.1}).relation == "factor"


def divergence(mu, logvar):
    return np.sum(mu**2 + np.exp(logvar) - 1 - logvar) / 2


def test_the_bound_may_have_a_bernoulli_decoder():
    def loss(chance, pixels, mu, logvar):
        return binary(chance, pixels) * pixels.size + divergence(mu, logvar)

    assert check(loss, "elbo", equation="bernoulli").relation == "equal"


@pytest.mark.parametrize("width", [-1, 60], ids=["any width", "one width"])
def test_a_mean_over_the_outputs_does_not_pass_as_a_wider_decoder(width):
    def loss(reduce):
        return lambda f, y, mu, v: (
            reduce((f - y.reshape(len(y), width)) ** 2, 1).sum() + divergence(mu, v)
        )

    like = zeros((6, 60), (6, 60), (6, 2), (6, 2))
    assert check(loss(np.sum), "elbo", like).hyperparameters["sigma"] ** 2 == pytest.approx(0.5)
    assert "a mean where it should be a sum" in failure(loss(np.mean), "elbo", like)


def test_the_weights_of_the_diffusion_loss_may_be_left_out():
    assert "every weight at 1" in str(check(squared, "diffusion"))
    assert "are ignored" in failure(lambda f, noise, weight: squared(f, noise), "diffusion")
