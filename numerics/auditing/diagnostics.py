"""How far a reference model's residuals can be taken for independent noise."""

from dataclasses import dataclass

import numpy as np

from numerics.auditing.evidence import Departure, winsorised
from numerics.auditing.independence import grouping
from numerics.auditing.neighbours import NeighbourCorrelation
from numerics.auditing.reference import ReferenceModel
from numerics.auditing.rows import AuditRows
from numerics.auditing.serial import dependence, independent_share
from numerics.auditing.thresholds import Material, RowCount
from numerics.inputs import Array, Indices


@dataclass(frozen=True)
class Diagnostics:
    """`time_share` and `group_share` are what the rows are worth, against independent ones."""

    reference: ReferenceModel
    neighbours: NeighbourCorrelation
    in_time: list[Departure]
    in_groups: list[Departure]
    time_share: float
    group_share: float
    noiseless: bool

    @classmethod
    def of(cls, reference: ReferenceModel, rows: AuditRows, inputs: Indices) -> "Diagnostics":
        """`inputs` are those that vary."""
        mean, noise = reference.mean, reference.trimmed
        noiseless = bool(mean.noise.std() <= rounding_error(rows.y))
        kept = rows if mean.informative.all() else rows.take(mean.informative)
        in_time, in_groups, time_share, group_share = [], [], 1.0, 1.0
        if kept.time is not None and not noiseless:
            series, time = noise[kept.by_time], kept.time[kept.by_time]
            in_size = not reference.target.discrete
            in_time = dependence(series, time, mean.smooth.basis.rank, in_size=in_size)
            if in_time and in_time[0].established:
                time_share = min(independent_share(series), 0.99)

        usable = np.flatnonzero(mean.informative[: RowCount.SAMPLE])
        which = np.arange(len(usable))
        if kept.group is not None and not noiseless:
            departure, group_share = grouping(noise, kept.group, rows.grouped_by)
            in_groups = [departure]
            firsts = np.sort(np.unique(kept.group[which], return_index=True)[1])
            if departure.established and len(firsts) > 1:  # neighbours must be of other groups
                which = firsts
        neighbours = _neighbours(reference, rows, inputs, usable[which], noise[which])
        return cls(reference, neighbours, in_time, in_groups, time_share, group_share, noiseless)

    @property
    def missed(self) -> NeighbourCorrelation | None:
        """What neighbours share, unless it is rounding, or memory seen through the inputs."""
        memory = self.neighbours.follows_time and any(each.established for each in self.in_time)
        return None if memory or self.noiseless else self.neighbours

    def misses(self, share: float) -> bool:
        return self.missed is not None and self.missed.exceeds(share)

    @property
    def independent_share(self) -> float:
        return min(self.time_share, self.group_share)

    @property
    def spare_rows(self) -> int:
        return len(self.reference.mean.residual) - self.reference.mean.smooth.basis.rank


def _neighbours(
    reference: ReferenceModel, rows: AuditRows, inputs: Indices, usable: Indices, noise: Array
) -> NeighbourCorrelation:
    """Look among all the `inputs`, then among those in which the mean is known to bend."""
    smooth = reference.mean.smooth
    x, basis = rows.inputs(usable), smooth.basis.columns[usable]
    time = None if rows.time is None else rows.time[usable]
    everywhere = NeighbourCorrelation.of(x[:, inputs], noise, basis=basis, time=time)
    bent = [j for j in inputs if any(j in term.inputs for term in smooth.found)]
    if 0 < len(bent) < len(inputs):
        near = NeighbourCorrelation.of(x[:, bent], noise, basis=basis, time=time)
        if near.exceeds(Material.EXCESS_ERROR):
            return max(everywhere, near, key=lambda each: each.share)
    return everywhere


def rounding_error(y: Array) -> float:
    """Residuals this small are the arithmetic's, in single precision or in double."""
    sample = y[: RowCount.SAMPLE]
    return float(max(1e-6 * winsorised(sample - np.median(sample)).std(), 1e-14 * np.abs(y).max()))
