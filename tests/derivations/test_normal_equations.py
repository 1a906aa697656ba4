"""The solutions that the catalogue proves are the ones that `fit_linear` computes."""

import copy
from dataclasses import replace

import numpy as np
import pytest
import sympy as sp
from scipy import stats

from lossproof import load, prove, verify
from lossproof.catalogue import generalised_least_squares as gls
from lossproof.catalogue import normal_equations as ols
from numerics import fit_linear

# The formulas are evaluated exactly. These designs have condition numbers below 10³.
TOLERANCE = 1e-11


def problem(seed):
    random = np.random.default_rng(seed)
    columns = random.integers(1, 5)
    rows = columns + random.integers(2, 6)
    return random.integers(-9, 10, (rows, columns)), random.integers(-9, 10, rows), random


def exactly(formula, values):
    def at(node):
        if node in values:
            return sp.ImmutableMatrix(values[node]) if node.is_Matrix else values[node]
        if isinstance(node, sp.Identity):
            return sp.eye(values[ols.X].shape[(ols.N, ols.D).index(node.rows)])
        return node.func(*map(at, node.args)).doit() if node.args else node

    return np.array(at(formula), float).ravel()


@pytest.mark.parametrize("seed", range(12))
def test_least_squares(seed):
    X, y, _ = problem(seed)
    proved = exactly(ols.solution, {ols.X: X, ols.y: y})
    np.testing.assert_allclose(fit_linear(X, y).params, proved, atol=TOLERANCE)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("label", ["ridge", "dual"])
def test_ridge_is_least_squares_with_a_row_for_each_weight(label, seed):
    X, y, random = problem(seed)
    X, y, root = X[: 1 + seed % 4], y[: 1 + seed % 4], int(random.integers(1, 4))
    formula = ols.d.lines[label].claim.rhs
    proved = exactly(formula, {ols.X: X, ols.y: y, ols.penalty: root**2})
    padded = np.vstack([X, root * np.eye(len(X.T))]), np.append(y, np.zeros(len(X.T)))
    np.testing.assert_allclose(fit_linear(*padded).params, proved, atol=TOLERANCE)


@pytest.mark.parametrize("seed", range(12))
def test_generalised_least_squares_is_least_squares_once_whitened(seed):
    X, y, random = problem(seed)
    factor = np.tril(random.integers(-1, 2, (len(X), len(X))), -1) + 2 * np.eye(len(X), dtype=int)
    proved = exactly(gls.solution, {gls.X: X, gls.targets: y, gls.Sigma: factor @ factor.T})
    whitened = np.linalg.solve(factor, X), np.linalg.solve(factor, y)
    np.testing.assert_allclose(fit_linear(*whitened).params, proved, atol=TOLERANCE)
    assert np.abs(fit_linear(X, y).params - proved).max() > 1e-4  # the control


@pytest.mark.parametrize("seed", range(4))
def test_the_generalised_loss_is_twice_the_negative_log_likelihood(seed):
    X, y, random = problem(seed)
    factor = np.tril(random.integers(-1, 2, (len(X), len(X))), -1) + 2 * np.eye(len(X), dtype=int)
    values = {gls.X: X, gls.targets: y, gls.Sigma: factor @ factor.T}
    loss = gls.d.lines["linear"].claim.lhs.objective.matrix
    constants = [
        exactly(loss, values | {gls.w: w}) / 2
        + stats.multivariate_normal.logpdf(y, X @ w, values[gls.Sigma])
        for w in random.integers(-2, 3, (3, len(X.T)))
    ]
    assert np.ptp(constants) < 1e-8


@pytest.mark.parametrize(
    ("name", "label", "rhs"),
    [
        ("normal_equations", "ridge", ols.ridge_solution.xreplace({ols.penalty: 2 * ols.penalty})),
        ("normal_equations", "theorem", ols.ridge_solution),
        ("generalised_least_squares", "1", -gls.mahalanobis(gls.r) / 2),
    ],
)
def test_a_nearby_answer_is_refuted(name, label, rhs):
    spoilt = copy.copy(load(name))
    labels = list(spoilt.lines)
    kept = {each: spoilt.lines[each] for each in labels[: labels.index(label) + 1]}
    spoilt.lines = kept | {label: replace(kept[label], claim=replace(kept[label].claim, rhs=rhs))}
    assert verify(spoilt)[label].status == "refuted"


def test_the_ordinary_solution_is_not_the_generalised_one():
    given = sp.Q.positive_definite(gls.Sigma), sp.Q.invertible(gls.X.T * gls.X)
    ordinary = ols.solution.xreplace({ols.y: gls.targets})
    assert prove(gls.d.lines["linear"].claim.lhs, ordinary, given).status == "refuted"


def test_the_law_of_the_noise_needs_a_definite_covariance():
    given = [*gls.d.lines["model"].conditions, *gls.d.lines["noise"].conditions]
    verdict = prove(gls.likelihood, 0, [*given, sp.Q.symmetric(gls.Sigma)], relation=">=")
    assert verdict.status == "unknown" and "positive definite covariance" in verdict.reason
