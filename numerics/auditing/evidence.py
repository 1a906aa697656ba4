"""The one rule by which a measurement becomes a verdict."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from numerics.auditing.result import Finding, Status
from numerics.inputs import Array

# A full report makes nine tests at this level, which keeps its false alarms under 5%.
ALPHA = 0.005
# A departure is material if it costs least squares this share of its efficiency.
MATERIAL_INEFFICIENCY = 0.1
# Below this many spare rows even a gross departure is often missed.
ENOUGH_ROWS = 50


@dataclass(frozen=True)
class Departure:
    """A measured departure. `p` already allows for however many like it were looked for."""

    p: float
    material: bool
    words: str
    size: float = 0.0  # where rivals must be ranked

    @property
    def established(self) -> bool:
        return self.material and self.p < ALPHA


def judge(number: int, departures: Iterable[Departure], *, rows: float, calm: str) -> Finding:
    """Violated needs a departure both real and material. `calm` is the evidence otherwise."""
    departures = list(departures)
    if found := [departure.words for departure in departures if departure.established]:
        return Finding(number, Status.VIOLATED, " ".join(found))
    if hints := [each.words for each in departures if each.material and each.p < 0.05]:
        return Finding(number, Status.TOO_LITTLE_DATA, f"This may be chance: {_lower(hints[0])}")
    if rows < ENOUGH_ROWS:
        return too_few(number)
    return Finding(number, Status.NO_DEPARTURE, calm)


def too_few(number: int) -> Finding:
    return Finding(number, Status.TOO_LITTLE_DATA, "So few rows could hide a large departure.")


def clipped(residuals: Array) -> Array:
    """Pull in what lies beyond about 4σ of Gaussian noise, so that no few rows decide a test."""
    limit = 2 * np.quantile(np.abs(residuals), 0.95)
    return np.clip(residuals, -limit, limit) if limit > 0 else residuals


def rms(values: Array) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def percent(share: float) -> str:
    """Format a share without ever rounding it to none or all."""
    if share < 0.001:
        return "under 0.1%"
    if share > 0.99:
        return "over 99%"
    return f"{share:.1%}" if share < 0.0995 else f"{share:.0%}"


def _lower(sentence: str) -> str:
    return sentence[0].lower() + sentence[1:]
