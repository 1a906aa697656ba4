"""One law over the whole catalogue: the derived loss ranks parameters as the likelihood does.

The likelihoods come from scipy.stats and share no algebra with the derivations. The loss is
compiled from the proved statement.
"""

from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

from lossproof.catalogue import BUNDLED
from lossproof.language import Optimum
from lossproof.losscheck.arrays import FLOATS
from lossproof.losscheck.extraction import objective_of
from lossproof.losscheck.layout import Layout
from lossproof.losscheck.reference import ReferenceLoss
from lossproof.readers.loading import load_all

CANDIDATES, WIDTH = 40, 3
# Whatever derives an optimum is here, with or without `as_loss`, so nothing new can stay out.
CATALOGUE = {
    derivation.name: derivation
    for derivation in load_all([BUNDLED])
    if any(line.claim and isinstance(line.claim.rhs, Optimum) for line in derivation.lines.values())
}
del CATALOGUE["generalised_least_squares"]  # no sum over rows: see test_normal_equations


def asymmetric_laplace(w):
    kappa, scale = np.sqrt(w.tau / (1 - w.tau)), w.b / np.sqrt(w.tau * (1 - w.tau))
    return (w.f, w.y), stats.laplace_asymmetric.logpdf(w.y, kappa, w.f, scale)


def huber(w):
    # scipy.stats has no such distribution, but scipy.special has its exponent.
    return (w.f, w.y), -special.huber(w.delta, w.y - w.f)


def learned_variance(w):
    sigma = np.exp(w.outputs[..., 1] / 2)
    return (w.f, w.y, sigma), stats.norm.logpdf(w.y, w.f, sigma)


def unknown_sigma(w):
    best = [stats.norm.fit(w.y - f, floc=0)[1] for f in w.f]
    return (w.f, w.y), stats.norm.logpdf(w.y, w.f, np.array(best)[:, None])


def cross_entropy(w):
    labels, chances = w.counts % WIDTH, special.softmax(w.outputs, axis=-1)
    # The derivation counts classes from 1.
    return (w.outputs, labels + 1), stats.multinomial.logpmf(np.eye(WIDTH)[labels], 1, chances)


def tweedie(w):
    # A Poisson number of gamma amounts, with dispersion 1.
    claims, shape = np.arange(1, 120)[:, None, None], (2 - w.p) / (w.p - 1)
    chances = stats.poisson.logpmf(claims, w.rate ** (2 - w.p) / (2 - w.p))
    amounts = stats.gamma.logpdf(w.positive, claims * shape, scale=(w.p - 1) * w.rate ** (w.p - 1))
    return (w.rate, w.positive), special.logsumexp(chances + amounts, axis=0)


def elbo(w):
    mean, log_variance = w.outputs[..., ::-1] / 2, np.sin(3 * w.outputs)
    encoder = stats.norm(mean, np.exp(log_variance / 2))
    # Two Gauss-Hermite nodes give the mean of a quadratic exactly.
    prior = sum(stats.norm.logpdf(mean + side * encoder.std()) for side in (1, -1)) / 2
    terms = stats.norm.logpdf(w.vectors, w.outputs, w.sigma) + prior + encoder.entropy()
    return (w.outputs, w.vectors, mean, log_variance), terms


def diffusion(w):
    """The reverse step's log-density at the true step's mean, for α = 0.8 and ᾱ = 0.5."""
    sd = np.sqrt(0.2**2 / (2 * 0.8 * 0.5 * w.weights))[:, None]
    true, model = (
        (1 - 0.2 / np.sqrt(0.5) * noise) / np.sqrt(0.8) for noise in (w.vectors, w.outputs)
    )
    return (w.outputs, w.vectors, w.weights), stats.norm.logpdf(true, model, sd)


def preference(w):
    logs, references = -np.exp(w.outputs[..., :2]), -np.exp(w.vectors[:, :2] / 4)
    chances = special.log_softmax(w.beta * (logs - references), axis=-1)
    return (logs[..., 0], logs[..., 1], *references.T), chances[..., 0]


def posterior(w, prior, *extra):
    terms = np.hstack([stats.norm.logpdf(w.y, w.f, w.sigma), prior.logpdf(w.theta)])
    return (w.f, w.y, *extra), terms


# Each gives the loss's arguments, and the terms of the log-likelihood, for every candidate.
MODELS = {
    "least_squares": lambda w: ((w.f, w.y), stats.norm.logpdf(w.y, w.f, w.sigma)),
    "least_squares_vector": lambda w: (
        (w.outputs, w.vectors),
        stats.multivariate_normal(np.zeros(WIDTH), w.sigma**2).logpdf(w.vectors - w.outputs),
    ),
    "unknown_sigma": unknown_sigma,
    "weighted_least_squares": lambda w: (
        (w.f, w.y, w.weights),
        stats.norm.logpdf(w.y, w.f, w.sigma / np.sqrt(w.weights)),
    ),
    "learned_variance": learned_variance,
    "absolute_error": lambda w: ((w.f, w.y), stats.laplace.logpdf(w.y, w.f, w.b)),
    "huber": huber,
    "student_t": lambda w: ((w.f, w.y), stats.t.logpdf(w.y, w.nu, w.f, w.s)),
    "quantile": asymmetric_laplace,
    "log_squared_error": lambda w: (
        (w.rate, w.positive),
        stats.lognorm.logpdf(w.positive, w.sigma, scale=w.rate),
    ),
    "gamma_deviance": lambda w: (
        (w.rate, w.positive),
        stats.gamma.logpdf(w.positive, w.alpha, scale=w.rate / w.alpha),
    ),
    "poisson": lambda w: ((w.rate, w.counts), stats.poisson.logpmf(w.counts, w.rate)),
    "negative_binomial": lambda w: (
        (w.rate, w.counts),
        stats.nbinom.logpmf(w.counts, w.r, w.r / (w.r + w.rate)),
    ),
    "tweedie": tweedie,
    "elbo": elbo,
    "diffusion": diffusion,
    "preference": preference,
    "binary_cross_entropy": lambda w: (
        (special.expit(w.f), w.counts % 2),
        stats.bernoulli.logpmf(w.counts % 2, special.expit(w.f)),
    ),
    "cross_entropy": cross_entropy,
    "ridge": lambda w: posterior(w, stats.norm(0, w.tau), w.theta),
    "lasso": lambda w: posterior(w, stats.laplace(0, w.b), w.theta),
    "flat_prior": lambda w: posterior(w, stats.uniform(-10, 20)),
}


@st.composite
def worlds(draw):
    """Data, constants, and what a small nonlinear model predicts under many parameter values."""
    rows, rng = draw(st.integers(1, 12)), np.random.default_rng(draw(st.integers(0, 2**32)))
    constants = {n: draw(st.floats(0.2, 5)) for n in ("sigma", "b", "delta", "nu", "s", "alpha")}
    theta = rng.uniform(-1.5, 1.5, (CANDIDATES, WIDTH))
    linear = np.einsum("cp,npk->cnk", theta, rng.uniform(-1, 1, (rows, WIDTH, WIDTH)))
    outputs, vectors = linear + np.sin(linear), rng.normal(0, 2, (rows, WIDTH))
    return SimpleNamespace(
        **constants,
        tau=draw(st.floats(0.05, 0.95)),
        p=draw(st.floats(1.2, 1.8)),
        r=draw(st.floats(0.2, 5)),
        beta=draw(st.floats(0.05, 2)),
        rows=rows,
        theta=theta,
        outputs=outputs,
        f=outputs[..., 0],
        rate=np.exp(outputs[..., 0]),
        vectors=vectors,
        y=vectors[:, 0],
        positive=rng.lognormal(size=rows),
        weights=rng.lognormal(size=rows),
        counts=rng.poisson(3, rows),
    )


@cache
def objective(name):
    return objective_of(CATALOGUE[name])


def disagreements(name, model, world):
    """Pairs of parameter values of which the likelier does not have the smaller loss."""
    arguments, terms = model(world)
    layout = Layout.plain(objective(name), world.rows, WIDTH)
    points = np.empty((CANDIDATES, layout.size))
    for slot, values in zip(layout.slots, arguments, strict=True):
        points[:, slot.places] = values
    constants = {s: getattr(world, s.name) for s in objective(name).hyperparameters}
    reference = ReferenceLoss(objective(name), layout, constants, FLOATS["float64"], (1e-6, 1e6))
    loss = reference.unchecked(points).value
    log_likelihood = terms.reshape(CANDIDATES, -1).sum(axis=1)
    assert np.isfinite(loss).all() and np.isfinite(log_likelihood).all()
    likelier = np.subtract.outer(log_likelihood, log_likelihood) > 1e-9 * np.abs(terms).max()
    assert likelier.any()
    return np.count_nonzero(likelier & ~np.less.outer(loss, loss))


def test_every_derived_loss_has_its_likelihood_here():
    assert set(MODELS) == set(CATALOGUE)


@pytest.mark.parametrize("name", CATALOGUE)
@settings(max_examples=20)
@given(worlds())
def test_the_derived_loss_ranks_parameters_as_the_likelihood_does(name, world):
    assert disagreements(name, MODELS[name], world) == 0


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("least_squares", "absolute_error"),
        ("huber", "student_t"),
        ("gamma_deviance", "log_squared_error"),
        ("ridge", "lasso"),
    ],
)
def test_another_likelihood_ranks_them_otherwise(name, other):
    counts = []

    @settings(max_examples=8)
    @given(worlds())
    def count(world):
        counts.append(disagreements(name, MODELS[other], world))

    count()
    assert any(counts)
