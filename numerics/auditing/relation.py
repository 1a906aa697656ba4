"""Assumptions 2 and 3: is there a relation, and does the model follow it?"""

import numpy as np
from scipy import special, stats

from numerics.auditing.basis import Basis, Gain
from numerics.auditing.evidence import Departure, clipped, judge, percent
from numerics.auditing.neighbours import Leftover
from numerics.auditing.reference import Mean, Reference
from numerics.auditing.result import Finding, Status
from numerics.auditing.rows import Rows
from numerics.auditing.search import tested
from numerics.auditing.terms import Products
from numerics.inputs import Array

MATERIAL_EXCESS = 0.05  # the share of the MSE that a better mean would remove


def curvature(rows: Rows, mean: Mean) -> Departure:
    """How far the flexible mean is from the nearest linear one."""
    smooth = mean.smooth
    if not smooth.found:
        return Departure(1.0, False, "")
    lines = Basis.empty(np.ones(len(mean.weight)))
    for term in smooth.start.terms:
        lines = lines.extended(term, smooth.coordinates(rows.inputs(slice(len(mean.weight)))))
    bend = smooth.fitted - lines.columns @ (smooth.fitted @ lines.columns)
    share = _excess(bend, smooth.basis.rank - lines.rank, mean)
    words = (
        f"The mean is not linear in {smooth.leading_names(rows.names)}: "
        f"a curved fit removes {percent(share)} of the MSE."
    )
    return Departure(smooth.p_terms, share >= MATERIAL_EXCESS, words, share)


def correction(rows: Rows, errors: Array, mean: Mean, names: tuple[str, ...]) -> Departure:
    """How much of the predictions' error `mean`, which was fitted to that error, can foresee."""
    smooth, sample = mean.smooth, rows.take(slice(len(mean.weight)))
    raw = errors[: len(sample)] * smooth.basis.root_weight
    level = Basis.empty(mean.weight).extended(Products(((),)), np.empty((len(sample), 0)))
    p_level = tested(level, clipped(raw), sample.by_time()).p
    # Clipping moves the mean of skewed noise, so a bias must show in the raw errors too.
    p_level = max(p_level, Gain.of(level, raw).p)
    share = _excess(smooth.fitted, smooth.basis.rank, mean)
    if smooth.fitted.mean() ** 2 > 4 * smooth.fitted.var():
        side = "low" if smooth.fitted.mean() > 0 else "high"
        fault = f"The predictions are too {side} by {abs(smooth.fitted.mean()):.3g} on average"
    elif smooth.found:
        fault = f"The errors follow a pattern in {smooth.leading_names(names)}"
    else:
        fault = f"The errors trend with {names[0] if len(names) == 1 else 'the inputs'}"
    # Two corrections are tried, of three parts each, beside `outdone`.
    p = 7 * min(p_level, smooth.p_lines, smooth.p_terms)
    words = f"{fault}: correcting that removes {percent(share)} of the MSE."
    return Departure(p, share >= MATERIAL_EXCESS, words, share)


def outdone(errors: Array, mean: Mean, independent_share: float) -> Departure:
    """Whether the audit's own model does better, on rows that it did not see, than `errors`."""
    theirs, ours = errors[mean.informative], mean.held_out[mean.informative]
    saved = clipped(theirs**2 - ours**2)
    share = float(saved.mean() / (max(saved.mean(), 0) + mean.tame_variance or 1.0))
    z = saved.mean() / (saved.std() or np.inf) * np.sqrt(len(saved) * independent_share)
    words = f"A smooth fit of the inputs has a held-out MSE that is lower by {percent(share)}."
    return Departure(7 * float(special.ndtr(-z)), share >= MATERIAL_EXCESS, words, share)


def judge_mean(departures: list[Departure], leftover: Leftover | None, *, rows: int) -> Finding:
    """Give one established departure: the first large one, as later ones are less specific."""
    if leftover is not None:
        words = (
            "Rows with similar inputs have similar errors: the model misses structure worth "
            f"{percent(leftover.share)} of the MSE or more."
        )
        departures = [
            *departures,
            Departure(5 * leftover.p, leftover.share >= MATERIAL_EXCESS, words),
        ]
    largest = max((each.size for each in departures if each.established), default=0)
    established = [each for each in departures if each.established and each.size >= 0.7 * largest]
    calm = (
        "No curve, interaction or local pattern was found that would remove "
        f"{MATERIAL_EXCESS:.0%} of the MSE."
    )
    return judge(3, established[:1] or departures, rows=rows, calm=calm)


def judge_information(
    rows: Rows, reference: Reference, leftover: Leftover | None, mse: float
) -> Finding:
    """`reference` saw the inputs only. `mse` is the user's, or infinite if it cannot be trusted."""
    mean, smooth = reference.mean, reference.mean.smooth
    target = clipped(rows.y - np.median(rows.y))
    held_out = clipped(mean.held_out[mean.informative])
    explained = 1 - held_out.var() / (target.var() or rows.y.var())
    if min(smooth.p_lines, smooth.p_terms) < 0.01 or explained > 0.2:
        words = f"They explain {percent(explained)} of its variance on held-out rows."
        return Finding(2, Status.NO_DEPARTURE, words)
    # Under very heavy tails, ranks show a relation that the values hide.
    ranks = stats.rankdata(rows.y[: len(mean.weight)])
    by_time = rows.take(slice(len(ranks))).by_time()
    if tested(smooth.start, (ranks - ranks.mean()) * smooth.start.root_weight, by_time).p < 0.001:
        return Finding(2, Status.NO_DEPARTURE, "They tell its rank, though little of its variance.")
    if reference.spread.varies:
        return Finding(2, Status.NO_DEPARTURE, "They tell its spread, though not its mean.")
    if leftover is not None and leftover.exceeds(0):
        return Finding(2, Status.NO_DEPARTURE, "Rows with similar inputs have similar targets.")
    if mse < 0.9 * rows.y.var() * (1 - 2 * smooth.basis.rank / len(rows)):
        words = "The predictions beat a constant, though no smooth fit of the inputs does."
        return Finding(2, Status.UNTESTABLE, words)
    most = _most_explained(smooth.p_lines, smooth.start.rank - 1, len(mean.weight))
    # Noise with a memory may be hiding a trend or a curve in time.
    hidden = rows.time is not None and (leftover is None or smooth.fitted.var() > target.var() / 50)
    if most > MATERIAL_EXCESS or smooth.p_lines < 0.03 or hidden:
        words = "No relation shows clearly, but these rows are too few to rule one out."
        return Finding(2, Status.TOO_LITTLE_DATA, words)
    words = (
        "No line, curve or interaction predicts the target better than a constant does: "
        f"a linear model explains {percent(most)} of its variance at most."
    )
    return Finding(2, Status.VIOLATED, words)


def _most_explained(p: float, inputs: int, rows: int) -> float:
    """An upper 99% bound on R², from the χ² that has this p-value."""
    if not inputs:
        return 0.0
    statistic = stats.chi2.isf(min(p, 0.5), inputs)
    return float(special.chndtrinc(statistic, inputs, 0.01) / rows)


def _excess(change: Array, freedom: int, mean: Mean) -> float:
    """The share of the MSE that a change of mean removes, less what fitting noise would give."""
    excess = max(np.mean(change**2) - freedom * mean.tame_variance / len(change), 0)
    return float(excess / (excess + mean.tame_variance or 1.0))
