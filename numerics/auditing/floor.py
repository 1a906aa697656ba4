"""An interval for the noise's variance, which no model can get under on new data."""

from dataclasses import dataclass

import numpy as np

from numerics.auditing.evidence import percent
from numerics.auditing.neighbours import Leftover
from numerics.auditing.reference import Mean

SIGMAS = 2.6
WIDEST = 4  # an interval whose ends differ by more says nothing useful
MIN_ROWS = 40


@dataclass(frozen=True)
class Floor:
    interval: tuple[float, float] | None
    why_not: str = ""
    beaten: bool = False  # withdrawn because the predictions got under it, for an unknown reason

    def is_above(self, mse: float) -> bool:
        return self.interval is not None and mse < self.interval[0]

    def beside(self, mse: float) -> str:
        if self.interval is None:
            return f"Cannot tell: {self.why_not} The MSE is {mse:.4g}."
        low, high = self.interval
        start = f"σ² is between {low:.4g} and {high:.4g}. The MSE is {mse:.4g}"
        if mse < low:
            return f"{start}, below the floor: on training data, that is overfitting."
        if mse > high:
            return f"{start}: a better model could remove {percent(1 - high / mse)} of it or more."
        if not low:
            return f"{start}: the data have no noise beyond rounding."
        return (
            f"{start}, which is at the floor: a better model could remove "
            f"{percent(1 - low / mse)} of it at most."
        )


def noise_floor(mean: Mean, leftover: Leftover, *, independent_share: float) -> Floor:
    """Bound σ² above by a flexible model's error, and below by that less what it may have missed.

    Differences between neighbouring targets alone would count the mean's slope as noise, which
    in ten dimensions is most of what they measure. So neighbours only check the residuals.
    """
    rows = len(mean.noise) - mean.smooth.basis.rank
    if rows < MIN_ROWS:
        return Floor(None, "there are too few rows.")
    if independent_share < 0.5 or (independent_share < 1 and leftover.follows_time):
        return Floor(None, "the noise is correlated in time, so part of it looks like signal.")
    # Where neighbours are far apart, even a faint agreement may be the tip of something large.
    if leftover.exceeds(0.1) or (leftover.reach < 0.5 and leftover.share > 2 * leftover.error):
        return Floor(None, "nearby rows share something that no smooth model here could follow.")
    squares = (mean.noise - mean.noise.mean()) ** 2
    variance = squares.mean()
    scatter = squares / variance - 1
    error = max(scatter.std(), 1.0) / np.sqrt(rows * independent_share)
    # A sample variance usually falls short when tails are heavy (the Cornish-Fisher term).
    skew = np.mean(scatter**3) / max(scatter.std(), 1.0) ** 3 / np.sqrt(rows)
    high = variance * np.exp(error * (SIGMAS + max(skew, 0) * (2 * SIGMAS**2 + 1) / 6))
    low = variance * np.exp(-SIGMAS * error)
    if high > WIDEST * low or _tail_index(squares) < 2.2:
        return Floor(None, "a few far-out rows make most of the variance, which may be infinite.")
    seen = max(leftover.share, 0)
    low -= mean.tame_variance * (seen + (seen + 1.5 * leftover.error) / max(leftover.reach, 1e-9))
    if high > WIDEST * low:
        return Floor(
            None, "with this many inputs, the rows are too sparse to tell noise from signal."
        )
    return Floor((float(low), float(high)))


def _tail_index(squares: np.ndarray) -> float:
    """Hill's estimate of the power at which the tail falls. Below 2 there is no variance."""
    count = int(np.sqrt(len(squares)))
    top = np.log(np.partition(squares, -count)[-count:] + 1e-300)
    return float(2 / max(top.mean() - top.min(), 1e-9))
