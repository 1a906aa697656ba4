"""An orthonormal basis that grows term by term, and the test that a new term must pass."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from numerics.auditing.terms import Term
from numerics.inputs import Array


@dataclass(frozen=True)
class Basis:
    """`columns` is `raw @ mixing`, where `raw` holds the terms' weighted columns side by side."""

    terms: tuple[Term, ...]
    mixing: Array
    earlier: Array
    latest: Array  # the last term's columns, kept apart because most trial terms are dropped
    leverage: Array
    root_weight: Array

    @classmethod
    def empty(cls, weight: Array) -> "Basis":
        none = np.empty((len(weight), 0))
        return cls((), np.empty((0, 0)), none, none, np.zeros(len(weight)), np.sqrt(weight))

    @cached_property
    def columns(self) -> Array:
        return np.hstack([self.earlier, self.latest])

    @property
    def rank(self) -> int:
        return self.mixing.shape[1]

    def raw_at(self, z: Array) -> Array:
        return np.hstack([term.columns(z) for term in self.terms])

    def extended(self, term: Term, z: Array) -> "Basis":
        """Add whatever the term spans that the basis does not."""
        raw = term.columns(z) * self.root_weight[:, None]
        norms = np.sqrt(np.einsum("ij,ij->j", raw, raw))
        norms[norms == 0] = 1
        overlap = self.columns.T @ raw
        rest = raw - self.columns @ overlap
        sizes, directions = np.linalg.eigh(rest.T @ rest / np.outer(norms, norms))
        kept = sizes > 1e-11
        mixing = directions[:, kept] / np.sqrt(sizes[kept]) / norms[:, None]
        new = rest @ mixing
        below = np.zeros((len(mixing), self.rank))
        return replace(
            self,
            terms=(*self.terms, term),
            mixing=np.block([[self.mixing, -self.mixing @ overlap @ mixing], [below, mixing]]),
            earlier=self.columns,
            latest=new,
            leverage=self.leverage + np.einsum("ij,ij->i", new, new),
        )


@dataclass(frozen=True)
class Gain:
    """What a basis's latest term does for a residual."""

    p: float
    freedom: int
    explained: Array
    left: Array

    @classmethod
    def of(cls, larger: Basis, residual: Array) -> "Gain":
        """An F test that unequal variances and a few far-out rows do not fool.

        Each row's variance is taken from its leave-one-out residual, and both degrees of
        freedom are cut, as Satterthwaite did, to what those variances leave.
        """
        new = larger.latest
        freedom, spare = new.shape[1], len(residual) - larger.rank
        residual = residual - larger.earlier @ (residual @ larger.earlier)
        explained = new @ (residual @ new)
        left = residual - explained
        if not freedom or spare < 3 or not residual.any():
            return cls(1.0, freedom, explained, left)
        # A row that fits itself says nothing of its own variance; assume the worst.
        alone = larger.leverage > 0.9
        errors = np.where(alone, residual, left / np.maximum(1 - larger.leverage, 0.1))
        unit = np.abs(residual).max()  # fourth powers follow, which must not underflow
        scaled = new * np.maximum(np.abs(errors) / unit, 1e-15)[:, None]
        covariance = scaled.T @ scaled
        shares = np.einsum("ij,ij->i", scaled, scaled)
        variance = max(shares.sum() * unit**2 / freedom, left @ left / spare)
        above = shares.sum() ** 2 / np.sum(covariance**2)
        below = min(spare, 3 * shares.sum() ** 2 / (shares @ shares))
        p = special.fdtrc(above, below, explained @ explained / freedom / variance)
        return cls(float(p), freedom, explained, left)

    @property
    def score(self) -> float:
        """The fall in the Bayesian information criterion."""
        rows = len(self.left)
        ratio = self.explained @ self.explained / (self.left @ self.left + 1e-300)
        return rows * math.log1p(ratio) - self.freedom * math.log(rows)
