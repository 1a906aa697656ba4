"""The one rule by which a measurement becomes a verdict, and statistics that several tests use."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import special

from numerics.auditing.result import NAMED_ROWS, AuditFinding, FindingStatus, Plot
from numerics.auditing.thresholds import Evidence, Material, RowCount
from numerics.inputs import Array, Indices


@dataclass(frozen=True)
class Departure:
    """A measured departure, from a test that is held to this significance level."""

    level: float
    p: float
    material: bool
    words: str
    plots: Sequence[Plot] = ()
    rows: Indices = field(default_factory=lambda: np.empty(0, np.intp))
    size: float = 0.0  # where alternatives must be ranked

    @property
    def established(self) -> bool:
        return bool(self.material and self.p < self.level)

    @property
    def suspected(self) -> bool:
        return bool(self.material and self.p < Evidence.HINT * self.level)


def judge(
    number: int, departures: Iterable[Departure], *, rows: float, otherwise: str
) -> AuditFinding:
    """A violation needs a departure that is both significant and material."""
    departures = list(departures)
    if found := [each for each in departures if each.established]:
        status, words = FindingStatus.VIOLATED, " ".join(each.words for each in found)
    elif found := [each for each in departures if each.suspected][:1]:
        hint = found[0].words
        status = FindingStatus.TOO_LITTLE_DATA
        words = f"This may be chance: {hint[0].lower()}{hint[1:]}"
    elif rows < RowCount.NO_DEPARTURE:
        return too_few(number)
    else:
        plots = [plot for each in departures for plot in each.plots]
        return AuditFinding(number, FindingStatus.NO_DEPARTURE, otherwise, plots=tuple(plots[:1]))
    named = tuple(row for each in found for row in each.rows.tolist())
    return AuditFinding(
        number, status, words, named, tuple(p for each in found for p in each.plots)
    )


def too_few(number: int) -> AuditFinding:
    words = "So few rows could hide a large departure."
    return AuditFinding(number, FindingStatus.TOO_LITTLE_DATA, words)


def untestable(number: int, why: str) -> AuditFinding:
    return AuditFinding(number, FindingStatus.UNTESTABLE, why)


def dominant(contributions: Array) -> Indices:
    """The few rows, largest first, that make most of a sum, if there are such."""
    least = max(Material.ROW_SHARE * contributions.sum(), contributions.mean() / Material.ROW_SHARE)
    found = np.flatnonzero(contributions > least)
    found = found[np.argsort(-contributions[found])][:NAMED_ROWS]
    return found if 2 * contributions[found].sum() > contributions.sum() else found[:0]


def quantile(values: Array, share: float) -> float:
    """The nearest order statistic, which is found in a fifth of `np.quantile`'s time."""
    rank = round(share * (len(values) - 1))
    return float(np.partition(values, rank)[rank])


def winsorised(residuals: Array) -> Array:
    """Pull in what lies beyond about 4σ of Gaussian noise, so that no few rows decide a test."""
    limit = 2 * quantile(np.abs(residuals), 0.95)
    return np.minimum(np.maximum(residuals, -limit), limit) if limit > 0 else residuals


def rms(values: Array) -> float:
    return float(np.sqrt(values @ values / len(values)))


def p_of_positive_mean(values: Array, independent_share: float = 1.0) -> float:
    z = values.mean() / (values.std() or np.inf) * np.sqrt(len(values) * independent_share)
    return float(special.ndtr(-z))


def unequal_variance_cost(variances: Array) -> float:
    """The share of the rows that least squares wastes, against weighting each by its variance."""
    return float(1 - 1 / (variances.mean() * np.mean(1 / variances)))


@dataclass(frozen=True)
class Anova:
    """A one-way analysis of variance."""

    means: Array
    counts: Indices
    within: float
    correlation: float  # between two values of one group
    p: float

    @classmethod
    def of(cls, values: Array, group: Indices) -> "Anova":
        counts = np.bincount(group)
        means = np.bincount(group, values) / np.maximum(counts, 1)
        rest = values - means[group]
        means, counts = means[counts > 0], counts[counts > 0]
        rows, groups = len(values), len(counts)
        if not 1 < groups < rows:
            return cls(means, counts, 0.0, 0.0, 1.0)
        within = float(rest @ rest) / (rows - groups) + 1e-300
        between = counts @ (means - values.mean()) ** 2 / (groups - 1)
        size = (rows - counts @ counts / rows) / (groups - 1)
        correlation = (between - within) / (between + (size - 1) * within)
        p = special.fdtrc(groups - 1, rows - groups, between / max(within, 1e-30 * between))
        return cls(means, counts, within, float(correlation), float(p))


def percent(share: float) -> str:
    """Format a share without ever rounding it to none or all."""
    if share < 0.001:
        return "under 0.1%"
    if share > 0.99:
        return "over 99%"
    return f"{share:.1%}" if share < 0.0995 else f"{share:.0%}"
