"""Assumptions 2 and 3: is there a relation, and does the model follow it?"""

import numpy as np
from scipy import special, stats

from numerics.auditing.basis import Basis, TermTest
from numerics.auditing.diagnostics import Diagnostics, rounding_error
from numerics.auditing.evidence import (
    Departure,
    dominant,
    judge,
    p_of_positive_mean,
    percent,
    untestable,
    winsorised,
)
from numerics.auditing.reference import Mean, ReferenceModel, weights
from numerics.auditing.result import AuditFinding, FindingStatus, Plot
from numerics.auditing.rows import AuditRows
from numerics.auditing.selection import Smooth
from numerics.auditing.terms import CONSTANT
from numerics.auditing.thresholds import Evidence, Level, Material, RowCount
from numerics.inputs import Array, Indices

CLEARLY_EXPLAINED = 0.2  # of the variance, on held-out rows
NEARLY_AS_LARGE = 0.7
VISIBLE_TREND = 0.02  # of the variance


def curvature(rows: AuditRows, reference: ReferenceModel) -> Departure:
    """How far the flexible mean is from the nearest linear one."""
    mean, additive = reference.mean, reference.additive
    sample = rows.take(slice(RowCount.SAMPLE))
    fitted, start = mean.fitted[: len(sample)], additive.start
    errors = sample.y - start.projection(sample.y)
    if not additive.found:
        plot = _error_plot(("prediction", sample.y - errors), errors)
        words = "The mean is not linear in the inputs."
        weak = len(rows) < RowCount.POWER
        return Departure(
            Level.CURVATURE, max(additive.p_terms, Level.CURVATURE), weak, words, [plot]
        )
    z = additive.coordinates(sample.inputs())[:, : len(rows.names)]
    lines = Basis.of(start.terms, z, np.ones(len(sample)))
    bend = fitted - lines.projection(fitted)
    share = _excess(bend, mean.smooth.basis.rank - lines.rank, mean)
    words = (
        f"The mean is not linear in {additive.leading_names(rows.names)}: "
        f"a curved fit removes {percent(share)} of the MSE."
    )
    along = _guilty(additive, sample.inputs(), rows.names, ("what the curved fit adds", bend))
    drivers = dominant(bend**2)
    plots = [_error_plot(along, errors, drivers)]
    material = share >= Material.EXCESS_ERROR
    return Departure(
        Level.CURVATURE, additive.p_terms, material, words, plots, rows.index[drivers], share
    )


def corrected(
    rows: AuditRows, inputs_only: Diagnostics, inputs: Indices
) -> tuple[Diagnostics, list[Departure]]:
    """Try to correct the predictions. Return the clearest view of the noise, and their faults."""
    prediction, reference = np.asarray(rows.prediction), inputs_only.reference
    errors, target, weight = rows.y - prediction, reference.target, weights(reference.scale)
    if np.abs(errors).max() <= rounding_error(rows.y):
        return inputs_only, []
    # One at a time: together they would rebuild whatever noise the predictions have absorbed.
    means, faults = [], []
    for level, features, names in (
        (Level.CORRECTION_BY_INPUTS, rows.inputs, rows.names),
        (Level.CORRECTION_BY_PREDICTION, lambda part: prediction[part, None], ("the prediction",)),
    ):
        means.append(Mean.additive(rows, target, features, prediction, weight))
        faults.append(_correction(level, rows, means[-1], features(slice(len(weight))), names))
    faults.append(_better_model(errors, inputs_only))

    usable = np.all([mean.informative for mean in (reference.mean, *means)], axis=0)
    own, *losses = (reference.loss(rows, mean)[usable] for mean in (reference.mean, *means))
    best = int(losses[1].sum() < losses[0].sum())
    saved = own - losses[best]
    # What the audit's own model misses must not be blamed on predictions that are as good.
    sigmas = -1 if inputs_only.misses(Material.EXCESS_ERROR) else 1
    if saved.sum() <= sigmas * Evidence.SIGMAS * saved.std() * np.sqrt(len(saved)):
        return inputs_only, faults
    return Diagnostics.of(reference.around(means[best], rows), rows, inputs), faults


def _correction(
    level: float, rows: AuditRows, mean: Mean, x: Array, names: tuple[str, ...]
) -> Departure:
    """How much of the predictions' error `mean`, which was fitted to that error, can foresee."""
    smooth, sample = mean.smooth, rows.take(slice(len(x)))
    errors, root = sample.y - np.asarray(sample.prediction), smooth.basis.root_weight
    constant = Basis.of((CONSTANT,), x, root**2)
    # Winsorising moves the mean of skewed noise, so a bias must show in the raw errors too.
    both = errors * root, winsorised(errors * root)
    p_bias = max(TermTest.of(constant, each, sample).p for each in both)
    share = _excess(smooth.fitted, smooth.basis.rank, mean)
    if smooth.fitted.mean() ** 2 > 4 * smooth.fitted.var():
        side = "low" if smooth.fitted.mean() > 0 else "high"
        fault = f"The predictions are too {side} by {abs(smooth.fitted.mean()):.3g} on average"
    elif smooth.found:
        fault = f"The errors follow a pattern in {smooth.leading_names(names)}"
    else:
        fault = f"The errors trend with {names[0] if len(names) == 1 else 'the inputs'}"
    p = 3 * min(p_bias, smooth.p_lines, smooth.p_terms)
    words = f"{fault}: correcting that removes {percent(share)} of the MSE."
    plot = _error_plot(_guilty(smooth, x, names, ("the correction", smooth.fitted)), errors)
    return Departure(level, p, share >= Material.EXCESS_ERROR, words, [plot], size=share)


def _better_model(errors: Array, inputs_only: Diagnostics) -> Departure:
    """Whether the audit's own model does better, on rows that it did not see, than `errors`."""
    reference = inputs_only.reference
    mean, trimmed = reference.mean, reference.target.trimmed
    scale = reference.scale[mean.informative]
    theirs, ours = errors[mean.informative], mean.held_out[mean.informative]
    saved = trimmed(theirs / scale) ** 2 - trimmed(ours / scale) ** 2
    gain = max(float(np.mean(saved * scale**2)), 0)
    share = float(gain / (gain + mean.variance or 1.0))
    p = p_of_positive_mean(saved, inputs_only.independent_share)
    words = f"A smooth fit of the inputs has a held-out MSE that is lower by {percent(share)}."
    plot = _error_plot(("a smooth fit − prediction", theirs - ours), theirs)
    material = share >= Material.EXCESS_ERROR
    return Departure(Level.BETTER_MODEL, p, material, words, [plot], size=share)


def _guilty(
    smooth: Smooth, x: Array, names: tuple[str, ...], otherwise: tuple[str, Array]
) -> tuple[str, Array]:
    """The one input that a fault lies in, if it does lie in one."""
    inputs = (0,) if len(names) == 1 else smooth.leading_inputs(len(names))
    return (names[inputs[0]], x[:, inputs[0]]) if len(inputs) == 1 else otherwise


def _error_plot(along: tuple[str, Array], errors: Array, marked: Indices | None = None) -> Plot:
    caption = "With the right mean, the errors' running mean stays near zero."
    return Plot.of(caption, along, ("target − prediction", errors), marked=marked)


def _excess(change: Array, freedom: int, mean: Mean) -> float:
    """The share of the MSE that a change of mean removes, less what fitting noise would give."""
    excess = max(np.mean(change**2) - max(freedom, 0) * mean.variance / len(change), 0)
    return float(excess / (excess + mean.variance or 1.0))


def judge_mean(departures: list[Departure], noise: Diagnostics) -> AuditFinding:
    """Give one established departure: the first large one, as later ones are less specific."""
    if (near := noise.missed) is not None:
        words = (
            "Rows with similar inputs have similar errors: the model misses structure worth "
            f"{percent(near.share)} of the MSE or more."
        )
        plot = Plot.of(
            "Each row's residual against those of its neighbours. For noise, the line is level.",
            ("its neighbours' mean residual", near.pairs[0]),
            ("standardised residual", near.pairs[1]),
        )
        material = near.share >= Material.EXCESS_ERROR
        departures = [*departures, Departure(Level.NEIGHBOURS, near.p, material, words, [plot])]
    established = [each for each in departures if each.established]
    largest = max((each.size for each in established), default=0)
    large = [each for each in established if each.size >= NEARLY_AS_LARGE * largest]
    nothing = (
        "No curve, interaction or local pattern was found that would remove "
        f"{Material.EXCESS_ERROR:.0%} of the MSE."
    )
    rows = noise.spare_rows * noise.group_share
    return judge(3, large[:1] or departures, rows=rows, otherwise=nothing)


def relation_found(rows: AuditRows, inputs_only: Diagnostics) -> str:
    """Say what the inputs tell of the target, if anything."""
    reference = inputs_only.reference
    mean, additive, trimmed = reference.mean, reference.additive, reference.target.trimmed
    sample = rows.take(slice(RowCount.SAMPLE))
    held_out = mean.held_out[: len(sample)][mean.informative[: len(sample)]]
    variance = trimmed(sample.y - np.median(sample.y)).var() or rows.y.var()
    explained = 1 - trimmed(held_out).var() / variance
    p = min(additive.p_lines, additive.p_terms)
    if p < Evidence.RELATION or (explained > CLEARLY_EXPLAINED and inputs_only.group_share == 1):
        return f"They explain {percent(explained)} of its variance on held-out rows."
    # Under very heavy tails, ranks show a relation that the values hide.
    ranks = stats.rankdata(sample.y)
    centred = (ranks - ranks.mean()) * additive.start.root_weight
    if TermTest.of(additive.start, centred, sample).p < Evidence.RELATION / 10:
        return "They tell its rank, though little of its variance."
    if reference.spread.varies:
        return "They tell its spread, though not its mean."
    return "Rows with similar inputs have similar targets." if inputs_only.misses(0) else ""


def judge_information(
    rows: AuditRows, inputs_only: Diagnostics, found: str, mse: float
) -> AuditFinding:
    """`mse` is that of the user's predictions, or infinite if there is none to be trusted."""
    if found:
        return AuditFinding(2, FindingStatus.NO_DEPARTURE, found)
    smooth = inputs_only.reference.additive
    if mse < (1 - 2 * Material.EXCESS_ERROR) * rows.y.var() * (
        1 - 2 * smooth.basis.rank / len(rows)
    ):
        words = "The predictions beat a constant, though no smooth fit of the inputs does."
        return untestable(2, words)
    # Rare events leave little variance to explain, however well the inputs rank them.
    telling = len(smooth.fitted) * (1 - inputs_only.reference.target.mode_share)
    most = _most_explained(smooth.p_lines, smooth.start.rank - 1, telling)
    # Noise with a memory may be hiding a trend or a curve in time.
    trend = smooth.fitted.var() > VISIBLE_TREND * rows.y.var()
    hidden = rows.time is not None and (inputs_only.missed is None or trend)
    weak = most > Material.EXCESS_ERROR or smooth.p_lines < Evidence.WEAK_RELATION
    if weak or hidden or inputs_only.neighbours.sparse or inputs_only.group_share < 1:
        words = "No relation shows clearly, but these rows are too few to rule one out."
        return AuditFinding(2, FindingStatus.TOO_LITTLE_DATA, words)
    words = (
        "No line, curve or interaction predicts the target better than a constant does: "
        f"a linear model explains {percent(most)} of its variance at most."
    )
    caption = "The target against the best fit of the inputs, which hardly moves it."
    plot = Plot.of(caption, ("best fit", smooth.fitted), ("target", rows.y[: RowCount.SAMPLE]))
    return AuditFinding(2, FindingStatus.VIOLATED, words, plots=(plot,))


def _most_explained(p: float, inputs: int, rows: float) -> float:
    """An upper 99% bound on R², from the χ² that has this p-value."""
    if not inputs:
        return 0.0
    return float(special.chndtrinc(special.chdtri(inputs, min(p, 0.5)), inputs, 0.01) / rows)
