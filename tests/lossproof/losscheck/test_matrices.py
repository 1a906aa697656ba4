"""Losses that are written with matrices."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sympy import Determinant, Identity, MatrixSymbol, Q, Sum, Trace, log, symbols

from lossproof import ArgMin, Derivation, InputError, assert_loss_matches
from lossproof.language.matrices import MatrixFamily, Norm, Scalar

i, n, d = symbols("i n d", integer=True, positive=True)
X, C = MatrixSymbol("X", n, d), MatrixSymbol("C", d, d)
w, y = MatrixSymbol("w", d, 1), MatrixSymbol("y", n, 1)


def matches(loss, formula, **options):
    return assert_loss_matches(loss, formula, lengths=(2, 5), **options)


def test_a_penalised_linear_model():
    weight = symbols("lambda", positive=True)
    formula = Norm(y - X * w) ** 2 + weight * Scalar(w.T * w)
    match = matches(lambda X, y, w: np.sum((y - X @ w) ** 2) + 0.3 * w @ w, formula, prediction=w)
    assert match.hyperparameters == {"lambda": 0.3}
    with pytest.raises(AssertionError):
        matches(lambda X, y, w: np.sum((y - X @ w) ** 2) + abs(w).sum(), formula, prediction=w)


def test_a_product_is_not_confused_with_its_transpose():
    formula = Trace((X.T * X - Identity(d)) * C)
    assert matches(lambda X, C: np.trace((X.T @ X - np.eye(len(C))) @ C), formula, prediction=X)
    formula = Trace(X * C * C * X.T)
    assert matches(lambda C, X: np.sum((X @ C @ C) * X), formula, prediction=C).factor == 1
    with pytest.raises(AssertionError):
        matches(lambda C, X: np.sum((X @ C @ C.T) * X), formula, prediction=C)


def test_a_covariance_is_drawn_positive_definite():
    mean, seen = MatrixFamily("mean", d, 1), MatrixFamily("y", d, 1)
    error = seen[i] - mean[i]
    formula = Sum(Scalar(error.T * C.I * error) + log(Determinant(C)), (i, 1, n)) / 2
    options = {"prediction": ("mean", C), "given": Q.positive_definite(C)}

    def gaussian(mean, y, C):
        return -multivariate_normal(cov=C).logpdf(y - mean).sum()

    assert matches(gaussian, formula, **options).factor == 1
    with pytest.raises(AssertionError):
        matches(lambda mean, y, C: gaussian(mean, y, np.linalg.inv(C)), formula, **options)


def test_a_derivation_may_name_matrices_as_its_arguments():
    squared = (y - X * w).T * (y - X * w)
    derivation = Derivation("linear")
    derivation.step(1, ArgMin(squared / 2, w), ArgMin(squared, w))
    derivation.as_loss(1, prediction=w, target=y, extra=X)
    assert matches(lambda w, y, X: np.sum((y - X @ w) ** 2), derivation).relation == "equal"


def test_a_loss_must_be_a_number():
    with pytest.raises(InputError, match="is a matrix, where a number is needed"):
        matches(np.sum, y - X * w)
