"""Structure that a model has missed shows as agreement between the residuals of nearby rows."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special
from scipy.spatial import KDTree

from numerics.auditing.evidence import ALPHA, clipped
from numerics.auditing.reference import Mean
from numerics.auditing.rows import SAMPLE_ROWS, Rows
from numerics.auditing.terms import Axis
from numerics.inputs import Array, Indices

NEIGHBOURS = 5
TREE_INPUTS = 7  # with more, a tree is slower than measuring every distance
BLOCK_ROWS = 32


@dataclass(frozen=True)
class Leftover:
    """The correlation between neighbours' residuals: a share of their variance that is not noise.

    Attributes:
        reach: The correlation that these neighbours would show for a function that turns over
            about one standard deviation of each input. It falls quickly as inputs are added.
        follows_time: Whether neighbours in the inputs are also neighbours in time.
    """

    share: float
    error: float
    reach: float
    follows_time: bool

    @property
    def p(self) -> float:
        return 3 * float(special.ndtr(-self.share / self.error))  # it is the largest of a few

    def exceeds(self, share: float) -> bool:
        return self.share >= share and self.p < ALPHA / 5


def leftover(rows: Rows, mean: Mean, inputs: Indices, bent: set[int]) -> Leftover:
    """Look among all the `inputs`, then among those in which the mean is known to bend."""
    usable = np.flatnonzero(mean.informative[:SAMPLE_ROWS])
    x, time = rows.inputs(usable), None if rows.time is None else rows.time[usable]
    residual, basis = mean.residual[usable], mean.smooth.basis.columns[usable]
    everywhere = agreement(x[:, inputs], residual, basis=basis, time=time)
    chief = [j for j in inputs if j in bent]
    if 0 < len(chief) < len(inputs):
        near = agreement(x[:, chief], residual, basis=basis, time=time)
        if near.exceeds(0.05):
            return max(everywhere, near, key=lambda each: each.share)
    return everywhere


def agreement(
    x: Array, errors: Array, *, basis: Array | None = None, time: Array | None = None
) -> Leftover:
    """Among the first rows. `basis` is the orthonormal design, if any, that left these errors."""
    # Neighbours are quick to find in few dimensions only.
    limit = SAMPLE_ROWS if x.shape[1] <= 4 else 5000 if x.shape[1] <= 12 else 1500
    sample = slice(min(limit, len(x)))
    residual = clipped(errors[sample])
    residual = (residual - residual.mean()) / (residual.std() or 1.0)
    distances, nearest = _nearest(x[sample])
    count = len(residual)
    follows_time = False
    if time is not None:
        when = np.argsort(np.argsort(time[sample], kind="stable"))
        follows_time = bool(np.median(np.abs(when[:, None] - when[nearest])) < count / 6)
    # Fitting alone makes neighbours' residuals disagree, by this entry of the hat matrix.
    basis = np.empty((count, 0)) if basis is None else basis[sample]
    hat = np.array([np.einsum("ij,ij->i", basis, basis[column]) for column in nearest.T])

    def among_first(k: int) -> Leftover:
        starts, ends = np.repeat(np.arange(count), k), nearest[:, :k].ravel()
        products = residual[starts] * residual[ends]
        # Two rows that are each other's neighbours give one product twice.
        edges = sparse.csr_array((products, (starts, ends)), shape=(count, count))
        error = np.sqrt(np.sum((edges + edges.T).data ** 2) / 2) / len(products)
        fitting = np.sum(hat[:k] * residual**2) / len(products)
        reach = float(np.mean(np.exp(-(distances[:, :k] ** 2) / 2)))
        return Leftover(float(products.mean() + fitting), float(error) or 1.0, reach, follows_time)

    # Several neighbours see faint structure; the nearest alone sees fine structure.
    several, one = among_first(nearest.shape[1]), among_first(1)
    return one if one.exceeds(max(several.share, 0.05)) else several


def _nearest(x: Array) -> tuple[Array, Indices]:
    places = np.zeros((len(x), max(x.shape[1], 1)))
    for j, column in enumerate(x.T):
        z = (column - column.mean()) / (column.std() or 1.0)
        position = Axis.with_positions(z)[1]
        places[:, j] = position / (position.std() or 1.0)
    # Break ties at random, not by rounding errors, which change with the units.
    places += np.random.default_rng(0).uniform(0, 1e-4, places.shape)
    count = min(NEIGHBOURS, len(x) - 1)
    if x.shape[1] > TREE_INPUTS:
        return _by_every_distance(places, count)
    distances, nearest = KDTree(places).query(places, count + 1)
    return distances[:, 1:], nearest[:, 1:]


def _by_every_distance(places: Array, count: int) -> tuple[Array, Indices]:
    """|a − b|² is |b|² − 2a·b and a constant, so one matrix product ranks a block of rows."""
    left = np.column_stack([places, np.ones(len(places))])
    right = np.vstack([-2 * places.T, np.sum(places**2, axis=1)])
    nearest = np.empty((len(places), count), np.intp)
    for start in range(0, len(places), BLOCK_ROWS):
        ranking = left[start : start + BLOCK_ROWS] @ right
        each = np.arange(len(ranking))
        ranking[each, start + each] = np.inf
        for k in range(count):
            nearest[start + each, k] = found = ranking.argmin(axis=1)
            ranking[each, found] = np.inf
    return np.linalg.norm(places[nearest] - places[:, None], axis=2), nearest
