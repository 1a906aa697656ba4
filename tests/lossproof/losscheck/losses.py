"""The catalogue's losses as a user would code them in NumPy, and short ways to check them."""

from functools import cache

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from lossproof import assert_loss_matches, load


def squared(f, y):
    return np.sum((f - y) ** 2)


def absolute(f, y):
    return np.sum(np.abs(f - y))


def huber(delta):
    def loss(f, y):
        error = np.abs(f - y)
        return np.mean(np.where(error <= delta, error**2 / 2, delta * (error - delta / 2)))

    return loss


def pinball(tau):
    return lambda f, y: np.mean(np.where(y >= f, tau * (y - f), (1 - tau) * (f - y)))


def student(nu):
    return lambda f, y: (nu + 1) / 2 * np.sum(np.log1p((f - y) ** 2 / nu))


def gaussian(f, y, sigma):
    return np.mean(np.log(sigma) + (f - y) ** 2 / (2 * sigma**2))


def binary(f, y):
    return -np.mean(y * np.log(f) + (1 - y) * np.log(1 - f))


def categorical(logits, labels):
    return np.mean(logsumexp(logits, axis=1) - logits[np.arange(len(labels)), labels])


RIGHT = {
    "least_squares": squared,
    "least_squares_vector": squared,
    "unknown_sigma": squared,
    "flat_prior": squared,
    "weighted_least_squares": lambda f, y, w: np.sum(w * (f - y) ** 2) / np.sum(w),
    "learned_variance": gaussian,
    "absolute_error": absolute,
    "huber": huber(1),
    "student_t": student(4),
    "quantile": pinball(0.5),
    "log_squared_error": lambda f, y: np.mean((np.log(f) - np.log(y)) ** 2),
    "gamma_deviance": lambda f, y: np.mean(np.log(f) + y / f),
    "poisson": lambda f, y: np.mean(f - y * np.log(f)),
    "negative_binomial": lambda f, y: -stats.nbinom.logpmf(y, 3, 3 / (3 + f)).mean(),
    "tweedie": lambda f, y: np.mean(f**0.8 / 0.8 + y * f**-0.2 / 0.2),
    "elbo": lambda f, y, mu, v: squared(f, y) - np.sum(1 + v - mu**2 - np.exp(v)) / 2,
    "diffusion": lambda f, noise, w: np.mean(w * np.mean((f - noise) ** 2, axis=1)),
    "preference": lambda a, b, c, d: np.logaddexp(0, -0.5 * ((a - c) - (b - d))).mean(),
    "binary_cross_entropy": binary,
    "cross_entropy": categorical,
    "ridge": lambda f, y, theta: squared(f, y) + np.sum(theta**2),
    "lasso": lambda f, y, theta: squared(f, y) / 2 + np.sum(np.abs(theta)),
}


@cache
def derivation(name):
    return load(name)


def check(loss, name="least_squares", like=None, **options):
    """On a few short lengths, to be quick, unless `lengths=None` asks for the default."""
    options = {"lengths": (1, 2, 3, 7) if like is None else None} | options
    return assert_loss_matches(loss, derivation(name), like, **options)


def failure(loss, name="least_squares", like=None, **options):
    with pytest.raises(AssertionError) as caught:
        check(loss, name, like, **options)
    return str(caught.value)


def zeros(*shapes, dtype=float):
    return tuple(np.zeros(shape, dtype) for shape in shapes)
