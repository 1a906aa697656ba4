"""Assumption 1, but for time: rows that are copies, that come in groups, or that stand alone."""

from dataclasses import replace

import numpy as np
from scipy import special

from numerics.auditing.evidence import Anova, Departure, percent
from numerics.auditing.result import Plot
from numerics.auditing.rows import AuditRows
from numerics.auditing.target import Target
from numerics.auditing.thresholds import Level, Material, RowCount
from numerics.inputs import Array, Indices, Mask
from numerics.linear import fit_linear

CHANCE_FACTOR = 3  # copies are this many times as common as rows that agree by chance
DOMINANT_VALUE = 0.1  # of the distinct rows
MIN_GROUPS = 12  # an input with fewer values is a category, not an identifier
MOST_DISTINCT = 0.6  # values for each row, for most rows to share theirs with another
SAME_INPUTS = "the same inputs"
ISOLATED_SHARE = 0.01  # more rows than this are a cluster of their own


def copies(x_keys: Array, y: Array) -> Mask:
    """Mark each row that repeats an earlier one, unless the data are so coarse that many would.

    Rows with equal inputs and neighbouring targets measure how often rows agree by chance.
    """
    marked = np.zeros(len(y), bool)
    if np.diff(np.sort(x_keys)).all() or np.diff(np.sort(y)).all():
        return marked
    cell = np.unique(x_keys, return_inverse=True)[1]
    _, level, level_counts = np.unique(y, return_inverse=True, return_counts=True)
    codes = cell * (len(level_counts) + 1) + level
    distinct, first, counts = np.unique(codes, return_index=True, return_counts=True)
    commonest = np.bincount(level[first]).max() / len(distinct)
    if commonest < DOMINANT_VALUE:
        by_chance = np.count_nonzero(np.diff(distinct) == 1) + 2.0
    else:  # a dominant target, such as zero, repeats far more often than it is missed at all
        by_chance = (len(distinct) - cell.max() + 1) / (1.001 - commonest)
    if np.count_nonzero(counts > 1) > CHANCE_FACTOR * by_chance:
        marked[:] = True
        marked[first] = False
    return marked


def copied(rows: AuditRows, marked: Mask, of_what: str) -> Departure:
    if not marked.any():
        return Departure(1.0, 1.0, False, "")
    words = f"{marked.sum():,} rows ({percent(marked.mean())}) are exact copies of {of_what}."
    caption = "Where in the data the copies are."
    plot = Plot.of(caption, ("position of the row", rows.index), ("is a copy", 1.0 * marked))
    material = marked.mean() >= Material.COPIES
    return Departure(1.0, 0.0, material, words, [plot], np.sort(rows.index[marked]))


def isolated_rows(rows: AuditRows, ordered: Array) -> tuple[Mask, list[Departure]]:
    """Mark the rows with an input far beyond all the others', and test whether they tilt a line.

    `ordered` is the sample's inputs, each sorted. The gap is judged on a scale that turns
    logarithmic in the tails, so that the largest values of a skewed input are not isolated.
    """
    count = len(ordered)
    lower, median, upper = ordered[[count // 4, count // 2, count - 1 - count // 4]]
    unit = np.where(upper > lower, upper - lower, np.inf)
    few = max(int(ISOLATED_SHARE * count), 1)
    marked, guilty = np.zeros(len(rows), bool), []
    for side, tail in ((1, ordered[-few - 1 :]), (-1, ordered[few::-1])):
        far = np.arcsinh(side * (tail - median) / unit)
        gaps = np.diff(far, axis=0) > np.maximum(0.75 * far[:-1], 1)
        for j in np.flatnonzero(gaps.any(axis=0)):
            edge = tail[gaps[:, j].argmax() :, j][:2].mean()
            marked |= side * (rows.x[rows.index, j] - edge) > 0
            guilty.append(j)
    spare = len(rows) - marked.sum() - len(rows.names)
    if not marked.any() or spare <= RowCount.ANY_TEST or not np.ptp(rows.y[~marked]):
        return np.zeros(len(rows), bool), []

    x, y = rows.inputs(), rows.y
    without = fit_linear(x[~marked], y[~marked], intercept=True)
    tilt = (fit_linear(x, y, intercept=True).predict(x) - without.predict(x))[~marked]
    excess = tilt @ tilt / (without.rss + 1e-20 * len(y) * y.var())
    p = special.chdtrc(marked.sum(), excess * (len(tilt) - without.rank))
    which = np.flatnonzero(marked)
    distances = np.abs(x[np.ix_(which, guilty)] - median[guilty]) / unit[guilty]
    which = which[np.argsort(-distances.max(axis=1), kind="stable")]
    j = guilty[distances.max(axis=0).argmax()]
    others = x[~marked, j]
    words = (
        f"A value of {rows.names[j]} is {x[which[0], j]:.6g}, where the rest lie from "
        f"{others.min():.6g} to {others.max():.6g}, and may be mistyped. It makes "
        f"{percent(excess / (1 + excess))} of a linear fit's MSE on the other rows. "
        "The other checks leave such rows out."
    )
    caption = "The marked rows lie far from the rest."
    plot = Plot.of(caption, (rows.names[j], x[:, j]), ("target", y), marked=which)
    material = excess >= Material.EXCESS_ERROR
    return marked, [Departure(Level.ISOLATED_ROWS, p, material, words, [plot], rows.index[which])]


def with_unnamed_groups(
    rows: AuditRows, x_keys: Array, ordered: Array, target: Target
) -> AuditRows:
    """Look for groups that show in repeated inputs, such as the attributes of a patient.

    They may share all their inputs, unless those are crossed as in a designed experiment. Or they
    may share one, along which the mean residual jumps from each value to the next.
    """
    sample, repeated = slice(len(ordered)), MOST_DISTINCT * len(ordered)
    levels = 1 + np.count_nonzero(np.diff(ordered, axis=0), axis=0)
    candidates = {
        f"one value of {rows.names[j]}": rows.x[rows.index, j]
        for j in np.flatnonzero((levels >= MIN_GROUPS) & (levels <= repeated))
    }
    cells = len(np.unique(x_keys[sample]))
    if MIN_GROUPS / 2 <= cells <= repeated and np.log(levels[levels > 2]).sum() > np.log(2 * cells):
        candidates[SAME_INPUTS] = x_keys
    if not candidates:
        return rows
    x, y = rows.inputs(sample), rows.y[sample]
    residual = target.trimmed(y - fit_linear(x, y, intercept=True).predict(x))
    found = {}
    for shared, labels in candidates.items():
        anova = Anova.of(residual, np.unique(labels[sample], return_inverse=True)[1])
        groups = len(y) ** 2 / (anova.counts @ anova.counts)  # fewer, if their sizes differ
        plausible = (
            groups >= MIN_GROUPS / 2
            if shared == SAME_INPUTS
            else groups >= MIN_GROUPS and _jumps(anova)
        )
        if plausible and anova.p < Level.GROUPS and anova.correlation >= Material.CORRELATION:
            found[shared] = anova.correlation
    if not found:
        return rows
    shared = max(found, key=found.__getitem__)
    group = np.unique(candidates[shared], return_inverse=True)[1]
    return replace(rows, group=group, grouped_by=shared)


def _jumps(anova: Anova) -> bool:
    """Whether the groups' means, in order, are rough. A curve has small second differences."""
    first, second = (np.median(np.diff(anova.means, n) ** 2) for n in (1, 2))
    # Of independent means, a second difference has 6 times the variance; 0.455 is χ²'s median.
    jumps = second / (6 * 0.455) - anova.within * np.mean(1 / anova.counts)
    return bool(second > first and jumps > Material.CORRELATION * anova.within)


def grouping(noise: Array, group: Indices, shared: str | None) -> tuple[Departure, float]:
    """Test for noise that a group's rows share.

    Also return what the rows are worth, against independent ones, for measuring a variance.
    """
    anova = Anova.of(noise, group)
    share, groups = percent(anova.correlation), len(anova.counts)
    words = f"The rows of one group share {share} of their noise's variance ({groups:,} groups)."
    if shared:
        words = (
            f"Rows with {shared} share {share} of their noise's variance, so they look like "
            f"{groups:,} groups. Name the groups, or give the model a category for them."
        )
    means = (np.bincount(group, noise) / np.maximum(np.bincount(group), 1))[group]
    plot = Plot.of(
        "Each column of dots is one group. Independent rows would overlap almost fully.",
        ("groups, by their mean noise", 1.0 + np.unique(means, return_inverse=True)[1]),
        ("standardised noise", noise),
    )
    material = anova.correlation >= (Material.UNNAMED_GROUPS if shared else Material.CORRELATION)
    departure = Departure(Level.GROUPS, anova.p, material, words, [plot])
    size = anova.counts @ anova.counts / len(noise)
    return departure, 1 / (1 + (size - 1) * anova.correlation**2) if departure.established else 1.0
