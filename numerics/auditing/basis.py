"""An orthonormal basis that grows term by term, and the test that a new term must pass."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse, special

from numerics.auditing.rows import AuditRows
from numerics.auditing.serial import p_despite_memory
from numerics.auditing.terms import ModelTerm, Products
from numerics.auditing.thresholds import Evidence
from numerics.inputs import Array, Indices

SELF_FITTED = 0.9  # the leverage from which a residual says nothing of the noise
COLLINEAR = 1e-11


@dataclass(frozen=True)
class Basis:
    """`columns` is `raw @ mixing`, where `raw` holds the terms' weighted columns side by side."""

    terms: tuple[ModelTerm, ...]
    mixing: Array
    earlier: Array
    latest: Array  # the last term's columns
    leverage: Array
    root_weight: Array

    @classmethod
    def empty(cls, weight: Array) -> "Basis":
        none = np.empty((len(weight), 0))
        return cls((), np.empty((0, 0)), none, none, np.zeros(len(weight)), np.sqrt(weight))

    @classmethod
    def of(cls, terms: tuple[ModelTerm, ...], z: Array, weight: Array) -> "Basis":
        basis = cls.empty(weight)
        for term in terms:
            basis = basis.extended(term, z)
        return basis

    @cached_property
    def columns(self) -> Array:
        return np.hstack([self.earlier, self.latest])

    @property
    def rank(self) -> int:
        return self.mixing.shape[1]

    def raw_at(self, z: Array) -> Array:
        return np.hstack([term.columns(z) for term in self.terms])

    def projection(self, values: Array) -> Array:
        return self.columns @ ((values * self.root_weight) @ self.columns) / self.root_weight

    def spanning(self, columns: Array) -> "Basis":
        return self.extended(Products.lines(columns.shape[1]), columns)

    def trial(self, term: ModelTerm, z: Array, residual: Array) -> tuple[float, int]:
        """The sum of squares that a term would explain, and the rank that it would add.

        This is much cheaper than adding it. `residual` is orthogonal to the basis.
        """
        raw = term.columns(z) * self.root_weight[:, None]
        overlap, gram = self.columns.T @ raw, raw.T @ raw
        explained = residual @ raw @ _whitening(gram - overlap.T @ overlap, gram.diagonal())
        return float(explained @ explained), len(explained)

    def extended(self, term: ModelTerm, z: Array) -> "Basis":
        """Add whatever the term spans that the basis does not."""
        raw = term.columns(z) * self.root_weight[:, None]
        overlap = self.columns.T @ raw
        rest = raw - self.columns @ overlap
        mixing = _whitening(rest.T @ rest, np.einsum("ij,ij->j", raw, raw))
        new = rest @ mixing
        larger = np.zeros(np.add(self.mixing.shape, mixing.shape))
        larger[: len(self.mixing)] = np.hstack([self.mixing, -self.mixing @ overlap @ mixing])
        larger[len(self.mixing) :, self.rank :] = mixing
        return replace(
            self,
            terms=(*self.terms, term),
            mixing=larger,
            earlier=self.columns,
            latest=new,
            leverage=self.leverage + np.einsum("ij,ij->i", new, new),
        )


def _whitening(gram: Array, squares: Array) -> Array:
    """Mixes of some columns that are orthonormal, leaving out those tiny beside `squares`."""
    norms = np.sqrt(squares) + (squares == 0)
    scaled = gram / norms / norms[:, None]
    sizes, directions = np.linalg.eigh(scaled) if len(gram) > 1 else (scaled[0], np.ones((1, 1)))
    kept = sizes > COLLINEAR
    return directions[:, kept] / np.sqrt(sizes[kept]) / norms[:, None]


@dataclass(frozen=True)
class TermTest:
    """What a basis's latest term does for a residual."""

    p: float
    freedom: int
    explained: Array
    left: Array

    @classmethod
    def of(cls, larger: Basis, residual: Array, rows: AuditRows | None = None) -> "TermTest":
        """An F test that is robust to unequal variances, and to the groups and time in `rows`."""
        new = larger.latest
        freedom, spare = new.shape[1], len(residual) - larger.rank
        residual = residual - larger.earlier @ (residual @ larger.earlier)
        explained = new @ (residual @ new)
        left = residual - explained
        if not freedom or spare < 3 or not residual.any():
            return cls(1.0, freedom, explained, left)
        p = _sandwich_test(new, _left_out(residual, left, larger.leverage), explained, left, spare)
        if rows is None or p > 2 * Evidence.LATER_TERM:
            return cls(p, freedom, explained, left)
        if rows.group is not None:
            p = max(p, _p_between_groups(larger, residual, left, rows.group))
        if rows.by_time is not None:
            p = max(p, p_despite_memory(explained[rows.by_time], left[rows.by_time], freedom))
        return cls(p, freedom, explained, left)


def _left_out(before: Array, after: Array, leverage: Array) -> Array:
    """Leave-one-out residuals. Where the term fits a row by itself, assume that it is all noise."""
    return np.where(leverage > SELF_FITTED, before, after / (1 - np.minimum(leverage, SELF_FITTED)))


def _sandwich_test(
    new: Array, errors: Array, explained: Array, left: Array, spare: int, sums: Any = None
) -> float:
    """Both degrees of freedom are cut, as Satterthwaite did, to what the errors' sizes leave.

    `sums` is a matrix that adds up the scores of each group's rows.
    """
    unit = np.abs(errors).max() or 1.0  # fourth powers follow, which must not underflow
    scores = new * (errors / unit)[:, None]
    scores = scores if sums is None else sums @ scores
    shares = np.einsum("ij,ij->i", scores, scores)
    total, freedom = shares.sum(), new.shape[1]
    variance = max(total * unit**2 / freedom, left @ left / spare, 1e-300)
    above, below = float(freedom), float(spare)
    if total > 1e-60:
        above = total**2 / np.sum((scores.T @ scores) ** 2)
        below = min(spare, len(shares) - 1, 3 * total**2 / (shares @ shares))
    statistic = explained @ explained / freedom
    return float(special.fdtrc(above, below, statistic / max(variance, 1e-100 * statistic)))


def _p_between_groups(larger: Basis, residual: Array, left: Array, group: Indices) -> float:
    """The cluster-robust test, with each group's mean residual as if the group were left out."""
    rows, group = np.arange(len(group)), np.unique(group, return_inverse=True)[1]
    root = larger.root_weight / np.sqrt(np.bincount(group, larger.root_weight**2))[group]
    means = sparse.csr_array((root, (group, rows)))
    leverage = np.sum((means @ larger.columns) ** 2, axis=1)
    fitted_away = _left_out(means @ residual, means @ left, leverage) - means @ left
    sums = sparse.csr_array((np.ones(len(rows)), (group, rows)))
    errors, spare = left + fitted_away @ means, len(rows) - larger.rank
    return _sandwich_test(larger.latest, errors, residual - left, left, spare, sums)
