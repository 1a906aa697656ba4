"""Linear algebra on stacks of matrices, in which one bad matrix cannot harm the rest."""

from typing import Any, NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from numerics.inputs import Array, Mask

EPS = float(np.finfo(np.float64).eps)

# Between these, squares and their products neither overflow nor lose digits to underflow.
SMALLEST, LARGEST = 1e-70, 1e70


def times(a: Array, b: Array) -> Array:
    """Return a @ b for two stacks."""
    # Unlike matmul, dot always releases the interpreter lock; but it copies strided views.
    if len(a) == len(b) == 1 and a.flags.forc and b.flags.forc:
        return np.dot(a[0], b[0])[None]
    return a @ b


def apply(matrices: Array, vectors: Array) -> Array:
    """Return each matrix times its vector."""
    return np.einsum("bij,bj->bi", matrices, vectors)


def triangle(matrices: Array) -> Any:
    """Return R of each QR factorisation."""
    return np.linalg.qr(matrices, mode="r")


def diagonal(matrices: Array) -> Array:
    return matrices.diagonal(axis1=-2, axis2=-1)


def in_range(sizes: Array) -> Mask:
    return (sizes > SMALLEST) & (sizes < LARGEST)


def norms(vectors: Array) -> Array:
    """Return Euclidean norms along the last axis, free of overflow and underflow."""
    lengths = np.sqrt(np.vecdot(vectors, vectors))
    if lengths.size == 1 and SMALLEST < lengths.item() < LARGEST:
        return lengths
    if (extreme := ~in_range(lengths)).any():
        rest = vectors[extreme]
        peak = np.abs(rest).max(axis=-1, keepdims=True)
        rest /= np.where((peak > 0) & (peak < np.inf), peak, 1)
        lengths[extreme] = peak[:, 0] * np.sqrt(np.vecdot(rest, rest))
    return lengths


def power_of_two_above(sizes: Array) -> Array:
    """Return scales that can be divided by without rounding, and have finite reciprocals."""
    return np.ldexp(1.0, np.minimum(np.maximum(np.frexp(sizes)[1], -1020), 1023))


def inverse_root(gram: Array) -> Array:
    """Return lower triangular W with WᵀW = gram⁻¹; it holds NaN or ∞ if gram is not positive."""
    count, size, _ = gram.shape
    if count == 1 and size <= 64:
        factor, failed = dpotrf(gram[0], lower=True)
        return np.full(gram.shape, np.nan) if failed else dtrtri(factor, lower=True)[0][None]
    if size <= 12:
        return _inverse_root_by_entries(gram)
    half = size // 2
    root = np.zeros(gram.shape)
    root[:, :half, :half] = first = inverse_root(gram[:, :half, :half])
    coupling = gram[:, half:, :half] @ first.mT
    root[:, half:, half:] = last = inverse_root(gram[:, half:, half:] - coupling @ coupling.mT)
    root[:, half:, :half] = -last @ (coupling @ first)
    return root


def _inverse_root_by_entries(gram: Array) -> Array:
    """Run Cholesky with the stack as the inner axis: LAPACK's cost per call would dominate."""
    entries = np.ascontiguousarray(gram.transpose(1, 2, 0))
    root = np.zeros(entries.shape)
    root[0, 0] = 1 / np.sqrt(entries[0, 0])
    for j in range(1, len(entries)):
        row = np.einsum("ikb,kb->ib", root[:j, :j], entries[j, :j])
        root[j, j] = pivot = 1 / np.sqrt(entries[j, j] - np.einsum("ib,ib->b", row, row))
        root[j, :j] = np.einsum("ib,ikb->kb", row, root[:j, :j]) * -pivot
    root = root.transpose(2, 0, 1)
    return root if gram.strides[0] == gram.itemsize else root.copy()  # in the caller's layout


def column_squares(matrices: Array) -> Array:
    return np.einsum("bij,bij->bj", matrices, matrices)


def inflation(gram: Array, root: Array) -> Array:
    """Return the largest variance inflation factor, or NaN for a singular matrix.

    It is free of units, and within a factor p² of the unit-diagonal gram's condition number.
    """
    return (diagonal(gram) * column_squares(root)).max(axis=-1)


class Spectrum(NamedTuple):
    """The singular directions of matrices with unit columns, and which stand above the noise."""

    values: Array  # (count, directions), descending
    directions: Array  # (count, directions, p)
    kept: Mask  # (count, directions)
    noise: Array  # (count, 1)

    @classmethod
    def decompose(cls, matrices: Array, tolerance: float | Array) -> tuple[Array, "Spectrum"]:
        """Return the left singular vectors too."""
        left, values, directions = np.linalg.svd(matrices, full_matrices=False)
        noise = np.maximum(tolerance * values[:, :1], SMALLEST)
        return left, cls(values, directions, values > noise, noise)

    def root(self) -> Array:
        """Return W such that WᵀW is the pseudo-inverse of the Gram matrix."""
        return self.directions * (self.kept / np.maximum(self.values, self.noise))[..., None]

    def identified(self) -> Mask:
        """Return which columns take no part in a null vector, beyond what the noise explains."""
        count, size = self.directions.shape[1:]
        part = column_squares(self.directions * ~self.kept[..., None])
        if count < size:
            part += np.maximum(1 - column_squares(self.directions) - 64 * EPS, 0)
        return part <= np.minimum(self.noise**2 * column_squares(self.root()), 0.01 / size)


def rank_tolerance(rows: int) -> float:
    """Return the relative singular value below which rounding can account for a direction."""
    # NumPy's rows·EPS would discard, in a million rows, directions known to six digits.
    return EPS * max(32, 8 * rows**0.25)
