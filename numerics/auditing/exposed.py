"""The noise that a reference model exposes, and how far that picture can be trusted."""

from dataclasses import dataclass

import numpy as np

from numerics.auditing.evidence import Departure, clipped
from numerics.auditing.floor import Floor, noise_floor
from numerics.auditing.neighbours import Leftover, leftover
from numerics.auditing.reference import Reference
from numerics.auditing.rows import Rows
from numerics.auditing.serial import dependence, independent_share
from numerics.inputs import Array, Indices


@dataclass(frozen=True)
class Exposed:
    reference: Reference
    leftover: Leftover
    in_time: list[Departure]
    independent_share: float
    noiseless: bool

    @classmethod
    def of(cls, reference: Reference, rows: Rows, inputs: Indices) -> "Exposed":
        mean = reference.mean
        bent = {j for term in mean.smooth.found for j in term.inputs}
        noiseless = bool(mean.noise.std() <= rounding(rows.y))
        in_time, share = [], 1.0
        if not noiseless and (by_time := rows.take(mean.informative).by_time()) is not None:
            series = reference.standardised[by_time]
            in_time = dependence(series, mean.smooth.basis.rank)
            if in_time and in_time[0].established:
                share = min(independent_share(series), 0.99)
        return cls(reference, leftover(rows, mean, inputs, bent), in_time, share, noiseless)

    @property
    def missed(self) -> Leftover | None:
        """The leftover, unless it is rounding, or the noise's memory seen through the inputs."""
        memory = self.leftover.follows_time and any(each.established for each in self.in_time)
        return None if memory or self.noiseless else self.leftover

    @property
    def spare_rows(self) -> int:
        return len(self.reference.mean.residual) - self.reference.mean.smooth.basis.rank

    def floor(self, rows: Rows) -> Floor:
        if self.noiseless:
            return Floor((0.0, rounding(rows.y) ** 2))
        return noise_floor(
            self.reference.mean, self.leftover, independent_share=self.independent_share
        )


def rounding(y: Array) -> float:
    """Residuals this small are the arithmetic's, in single precision or in double."""
    return float(max(1e-6 * clipped(y - np.median(y)).std(), 1e-14 * np.abs(y).max()))
