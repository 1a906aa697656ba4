"""Structure that a model has missed shows as correlation between the residuals of nearby rows."""

from dataclasses import dataclass, field

import numpy as np
from scipy import special
from scipy.spatial import KDTree

from numerics.auditing.terms import QuantileAxis
from numerics.auditing.thresholds import Level, Material, RowCount
from numerics.inputs import Array, Indices

NEIGHBOURS = 5
TREE_INPUTS = 7  # with more, a tree is slower than measuring every distance
BLOCK_ROWS = 64
ROWS_BY_INPUTS = {4: RowCount.SAMPLE, 12: 5000, np.inf: 1500}  # how many are searched, by inputs
SPARSE_REACH = 0.5


@dataclass(frozen=True)
class NeighbourCorrelation:
    """The correlation between neighbours' residuals: a share of their variance that is not noise.

    Attributes:
        reach: The correlation that these neighbours would show for a function that turns over
            about one standard deviation of each input. It falls quickly as inputs are added.
        follows_time: Whether neighbours in the inputs are also neighbours in time.
        pairs: Each row's neighbours' mean residual, and its own.
    """

    share: float
    error: float
    reach: float
    follows_time: bool
    pairs: tuple[Array, Array] = field(repr=False)

    @classmethod
    def of(
        cls, x: Array, residual: Array, *, basis: Array | None = None, time: Array | None = None
    ) -> "NeighbourCorrelation":
        """Among the first rows. `basis` is the orthonormal design, if any, that left `residual`."""
        count = min(len(x), next(n for most, n in ROWS_BY_INPUTS.items() if x.shape[1] <= most))
        residual = residual[:count]
        z = (residual - residual.mean()) / (residual.std() or 1.0)
        distances, nearest = _nearest(x[:count])
        follows_time = False
        if time is not None:
            when = np.argsort(np.argsort(time[:count], kind="stable"))
            follows_time = bool(np.mean(np.abs(when[:, None] - when[nearest]) < count / 6) > 0.5)
        # Fitting alone makes neighbours' residuals disagree, by this entry of the hat matrix.
        basis = np.empty((count, 0)) if basis is None else np.ascontiguousarray(basis[:count])
        hat = np.array([np.einsum("ij,ij->i", basis, basis.take(each, 0)) for each in nearest.T])

        def among_first(k: int) -> NeighbourCorrelation:
            theirs, own = z[nearest[:, :k]], np.arange(count)[:, None]
            products = z[:, None] * theirs
            # Two rows that are each other's neighbours give one product twice.
            times = 1 + sum(column[nearest[:, :k]] == own for column in nearest.T[:k])
            error = np.sqrt(max(np.sum(times * products**2), np.sum(times))) / products.size
            share = products.mean() + np.mean(hat[:k] @ z**2) / count
            reach = np.mean(np.exp(-(distances[:, :k] ** 2) / 2))
            pairs = theirs.mean(axis=1), z
            return cls(float(share), float(error), float(reach), follows_time, pairs)

        # Several neighbours see faint structure; the nearest alone sees fine structure.
        several, one = among_first(nearest.shape[1]), among_first(1)
        return one if one.exceeds(max(several.share, Material.EXCESS_ERROR)) else several

    @property
    def p(self) -> float:
        return 3 * float(special.ndtr(-self.share / self.error))  # it is the largest of three

    @property
    def sparse(self) -> bool:
        """Whether structure of an ordinary size could hide between the rows."""
        return self.reach < SPARSE_REACH

    def exceeds(self, share: float) -> bool:
        return self.share >= share and self.p < Level.NEIGHBOURS


def _nearest(x: Array) -> tuple[Array, Indices]:
    places = np.zeros((max(x.shape[1], 1), len(x)))
    for j, column in enumerate(np.ascontiguousarray(x.T)):
        places[j] = QuantileAxis.with_positions((column - column.mean()) / (column.std() or 1))[1]
    places -= places.mean(axis=1, keepdims=True)
    places = (places / (places.std(axis=1, keepdims=True) + 1e-300)).T
    # Break ties at random, not by rounding errors, which change with the units.
    jitter = np.random.default_rng(0).random(places.shape)
    count = min(NEIGHBOURS, len(x) // 2)
    if x.shape[1] > TREE_INPUTS:
        return _nearest_of_each_part(places + 1e-2 * jitter, count)
    places = places + 1e-4 * jitter
    distances, nearest = KDTree(places).query(places, count + 1)
    return distances[:, 1:], nearest[:, 1:]


def _nearest_of_each_part(places: Array, parts: int) -> tuple[Array, Indices]:
    """The nearest row in each of several equal parts of the rows, nearest first.

    That takes one pass over the distances, and they are almost the nearest overall. As |a − b|² is
    |b|² − 2a·b and a constant, one matrix product ranks a block of rows.
    """
    size = -(-len(places) // parts)
    left = np.column_stack([places, np.ones(len(places))]).astype(np.float32)
    right = np.zeros((left.shape[1], parts * size), np.float32)
    right[-1] = np.finfo(np.float32).max
    # Dealt out in turn, so that no part is all padding.
    slot = np.arange(len(places)) % parts * size + np.arange(len(places)) // parts
    right[:, slot] = np.vstack([-2 * places.T, np.sum(places**2, axis=1)])
    nearest = np.empty((len(places), parts), np.intp)
    for start in range(0, len(places), BLOCK_ROWS):
        block = slice(start, start + BLOCK_ROWS)
        ranking = left[block] @ right
        ranking[np.arange(len(ranking)), slot[block]] = np.inf
        nearest[block] = ranking.reshape(-1, parts, size).argmin(axis=2) * parts + np.arange(parts)
    gaps = places.take(nearest, axis=0) - places[:, None]
    distances = np.sqrt(np.einsum("ijk,ijk->ij", gaps, gaps))
    order = distances.argsort(axis=1)
    return np.take_along_axis(distances, order, 1), np.take_along_axis(nearest, order, 1)
