"""Least squares in exact rational arithmetic, to judge the floating-point answers by."""

from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat


class Exact(NamedTuple):
    params: np.ndarray
    stderr: np.ndarray
    rss: float
    covariance: np.ndarray


def rational(matrix):
    entries = np.asarray(matrix, float).ravel().tolist()
    return fmpq_mat(*np.shape(matrix), [fmpq(*entry.as_integer_ratio()) for entry in entries])


def exact_fit(X, y, weights=None):
    n, p = X.shape
    design, target = rational(X), rational(y[:, None])
    w, weighted = [1] * n, design.transpose()
    if weights is not None:
        w = rational([weights]).entries()
        weighted = fmpq_mat([[w[i] * design[i, j] for i in range(n)] for j in range(p)])
    inverse = (weighted * design).inv()
    params = inverse * (weighted * target)
    rss = sum(
        share * r**2 for share, r in zip(w, (target - design * params).entries(), strict=True)
    )
    degrees = sum(share != 0 for share in w) - p
    covariance = np.array([float(each * rss / degrees) for each in inverse.entries()]).reshape(p, p)
    params = np.array([float(each) for each in params.entries()])
    return Exact(params, np.sqrt(covariance.diagonal()), float(rss), covariance)


def design_with_condition(random, n, p, digits):
    """Return an n × p matrix whose singular values span `digits` powers of ten."""
    left = np.linalg.qr(random.standard_normal((n, p)))[0]
    right = np.linalg.qr(random.standard_normal((p, p)))[0]
    return left * np.logspace(0, -digits, p) @ right
