"""Assumptions 1 and 5 to 7: the noise's dependence, shape and spread, and the loss for it."""

import numpy as np
from scipy import special, stats

from numerics.auditing.diagnostics import Diagnostics
from numerics.auditing.evidence import (
    Departure,
    dominant,
    judge,
    p_of_positive_mean,
    percent,
    quantile,
    unequal_variance_cost,
    untestable,
)
from numerics.auditing.losses import LOSSES
from numerics.auditing.recommend import ROBUST, Advice, LossComparison
from numerics.auditing.reference import PREDICTED_MEAN, ReferenceModel
from numerics.auditing.result import AuditFinding, FindingStatus, Plot
from numerics.auditing.rows import AuditRows, chunks
from numerics.auditing.target import TargetKind
from numerics.auditing.thresholds import Evidence, Level, Material, RowCount
from numerics.inputs import Array

SAMPLING_BIAS = 20  # rows × the information that Gaussian samples seem to have in excess
SHAPIRO_ROWS = 5000  # SciPy's p-value is accurate up to here
ONE_SIGMA = 0.68  # of Gaussian noise lies within it
FOLLOWS_THE_MEAN = 0.9  # the rank correlation of the spread with it
UNKNOWN_DEPENDENCE = "Row order was not used, so dependence between rows needs a time or a group."


def judge_independence(
    rows: AuditRows, noise: Diagnostics, odd_rows: list[Departure]
) -> AuditFinding:
    """`odd_rows` are the departures from assumption 1 that need no model."""
    unseen, tested = _why_unseen(noise), _dependence_tested(rows)
    departures = [*odd_rows, *noise.in_groups, *([] if unseen else noise.in_time)]
    words = f"No material share of the rows are copies. {tested}"
    finding = judge(1, departures, rows=noise.spare_rows, otherwise=words)
    if finding.status is FindingStatus.NO_DEPARTURE and (unseen or not tested):
        return untestable(1, unseen or UNKNOWN_DEPENDENCE)
    return finding


def judge_noise(rows: AuditRows, noise: Diagnostics) -> tuple[list[AuditFinding], Advice]:
    """Assumptions 5 to 7. Losses are compared even if those cannot be judged."""
    reference, unseen = noise.reference, _why_unseen(noise)
    untested = [untestable(number, unseen) for number in (5, 6, 7)]
    if noise.noiseless:
        return untested, Advice(None, f"No losses were compared. {unseen}")

    values = _unrounded(reference)
    skewed = _skew(values)
    shape, spread = _shape(rows, noise, values, skewed), _unequal_spread(rows, reference)
    comparison = LossComparison.of(rows, reference, noise.independent_share)
    why_not_robust = _against_robust_losses(rows, noise, comparison, skewed)
    best = comparison.best(symmetric=not why_not_robust)
    # The likelihood may show that departures are material together, where neither is alone.
    words = f"Gaussian noise is far less likely than {LOSSES[best].noise}."
    material = comparison.gain(best) >= Material.GAIN_ALONE
    jointly = Departure(Level.BETTER_LOSS, comparison.p(best), material, words, shape.plots)
    violated = shape.established or spread.established
    loss = comparison.choice(best, reason=violated or jointly.suspected)

    remarks = [reference.target.censoring]
    if noise.independent_share < 1:
        remarks.append("Every loss here takes the rows as independent: model their dependence too.")
    if unseen:
        remarks.append("The audit's own mean misses something, so audit a better model's too.")
    advice = comparison.advice(loss, why_not_robust, remarks)
    if unseen:
        return untested, advice

    shapes = [shape] if violated else [shape, jointly]
    six = judge(6, shapes, rows=noise.spare_rows * noise.independent_share, otherwise=shape.words)
    words = spread.words if reference.spread.varies else "The spread shows no pattern."
    words = f"{words} {_dependence_tested(rows) or UNKNOWN_DEPENDENCE}"
    departures = [spread, *noise.in_groups, *noise.in_time]
    seven = judge(7, departures, rows=noise.spare_rows, otherwise=words)
    return [_judge_additivity(reference, spread, seven, loss), six, seven], advice


def _why_unseen(noise: Diagnostics) -> str:
    if noise.noiseless:
        return "The data have no noise beyond rounding."
    if noise.misses(Material.HIDDEN_NOISE):
        return "What the model misses cannot be told from the noise: mend the mean (3) first."
    return ""


def _dependence_tested(rows: AuditRows) -> str:
    absent = []
    if rows.time is not None:
        absent.append("no memory or drift in time")
    if rows.group is not None and not rows.grouped_by:
        absent.append("no part that a group shares")
    return f"The noise has {', and '.join(absent)}." if absent else ""


def _unrounded(reference: ReferenceModel) -> Array:
    mean, target = reference.mean, reference.target
    if not 0 < target.step <= Material.ROUNDING * mean.noise.std():
        return reference.standardised
    return target.dithered(mean.noise) / reference.scale[mean.informative]


def _pull_of_tails(noise: Array) -> tuple[Array, float]:
    """Each row's part in the noise's mean less its robust centre, and a robust standard deviation.

    The mean is taken without the pull of the farthest 1%, so that a few wild rows are not a skew.
    """
    noise = noise[: RowCount.SAMPLE] - quantile(noise[: RowCount.SAMPLE], 0.5)
    size = np.abs(noise)
    near, far = (
        quantile(size, ONE_SIGMA) or size.mean(),
        quantile(size, min(0.99, 1 - 1 / len(size))),
    )
    return np.clip(noise, -far, far) - np.clip(noise, -near, near) / np.mean(size <= near), near


def _skew(noise: Array) -> int:
    """1 or -1 if the noise is skewed to the right or the left, and otherwise 0."""
    pull, unit = _pull_of_tails(noise)
    side = int(np.sign(pull.mean()))
    material = abs(pull.mean()) >= Material.SKEW * unit
    return side if material and 2 * p_of_positive_mean(side * pull) < Evidence.SKEW else 0


def _against_robust_losses(
    rows: AuditRows, noise: Diagnostics, comparison: LossComparison, skewed: int
) -> str:
    reference = noise.reference
    if skewed:
        return "the noise is skewed, so it would miss the mean."
    # An amount is often skewed, so for one a sample's word is taken without a test.
    if reference.target.kind is not TargetKind.REAL:
        missed = abs(_pull_of_tails(reference.mean.noise)[0].mean()) / rows.y.mean()
        if missed >= Material.MISSED_MEAN:
            return f"it would miss the mean by about {percent(missed)}."
    gains = [comparison.gain(name) for name in ROBUST if name in comparison.scores]
    if _why_unseen(noise) and max(gains, default=0) < noise.neighbours.share:
        return "the heavy tails may be what the mean misses."
    return ""


def inefficiency(noise: Array) -> float:
    """The share of the rows that least squares wastes, against the best loss for this noise.

    That is 1 − 1/(σ²·I), for the noise's Fisher information I. For any functions ψ,
    I ≥ E[ψ']ᵀ Cov[ψ]⁻¹ E[ψ'], and a few smooth ones come close without estimating a density.
    """
    centre = quantile(noise[: RowCount.SAMPLE], 0.5)
    unit = quantile(np.abs(noise[: RowCount.SAMPLE] - centre), ONE_SIGMA) or noise.std()
    products, sums, slopes = np.zeros((6, 6)), np.zeros(6), np.zeros(6)
    for part in chunks(len(noise)):
        z = (noise[part] - centre) / unit
        steep, gentle, wide = np.tanh(2 * z), np.tanh(z), np.tanh(z / 2)
        psi = np.array([z, steep, gentle, wide, gentle**2, wide**2])
        slope = [np.ones_like(z), 2 - 2 * steep**2, 1 - gentle**2, (1 - wide**2) / 2]
        slopes += np.sum([*slope, 2 * gentle * slope[2], 2 * wide * slope[3]], axis=1)
        products += psi @ psi.T
        sums += psi.sum(axis=1)
    covariance = (products - np.outer(sums, sums) / len(noise)) / len(noise)
    deviations = np.sqrt(np.maximum(covariance.diagonal(), 1e-12))
    slopes /= len(noise) * deviations
    # The ridge stops a small sample from finding information in its own accidents.
    ridge = np.diag([0, 1, 1, 1, 1, 1]) * (1 / len(noise) + 1e-6)
    correlation = covariance / np.outer(deviations, deviations) + ridge
    information = slopes @ np.linalg.lstsq(correlation, slopes)[0]
    return float(1 - 1 / max(covariance[0, 0] * information - SAMPLING_BIAS / len(noise), 1))


def _shape(rows: AuditRows, noise: Diagnostics, values: Array, skewed: int) -> Departure:
    z = (values - values.mean()) / values.std()
    squares = z * z
    fourth = squares * squares
    drivers = dominant(fourth)
    plot = Plot.of(
        "The noise's quantiles, with its mean and spread mended. A Gaussian follows the line.",
        ("Gaussian quantile", z),
        ("standardised noise", z),
        marked=drivers,
        form="quantiles",
    )
    kind = noise.reference.target.kind
    if kind in (TargetKind.BINARY, TargetKind.ZEROS):
        why = "takes only two values" if kind is TargetKind.BINARY else "is often exactly zero"
        words = f"The target {why}, which Gaussian noise never allows."
        return Departure(Level.SHAPE, 0.0, True, words, [plot])

    skewness, kurtosis = float(np.mean(squares * z)), float(fourth.mean()) - 3
    # The rows are shuffled, so the first few are a thinned, nearly independent sample.
    thinned = z[: max(int(len(z) * noise.independent_share), RowCount.ANY_TEST)]
    if len(thinned) <= SHAPIRO_ROWS:
        p = float(stats.shapiro(thinned).pvalue)
    else:  # Jarque and Bera's test
        p = float(special.chdtrc(2, len(thinned) * (skewness**2 / 6 + kurtosis**2 / 24)))
    lost = inefficiency(values)
    if skewed * skewness > 0 or (skewness**2 > abs(kurtosis) / 2 and not len(drivers)):
        form = f"is skewed to the {'right' if skewness > 0 else 'left'} (skewness {skewness:.2f})"
    else:
        form = f"has {'heavy' if kurtosis > 0 else 'light'} tails (excess kurtosis {kurtosis:.2f})"
    words = f"The noise {form}, which costs least squares {percent(lost)} of its efficiency."
    material = lost >= Material.INEFFICIENCY
    if p >= Evidence.HINT * Level.SHAPE or not material:
        figures = f"skewness {skewness:z.2f}, excess kurtosis {kurtosis:z.2f}"
        cost = f"costs least squares {percent(lost)} of its efficiency"
        cost = "is within what chance gives" if p >= Evidence.HINT * Level.SHAPE else cost
        words = f"The departure from a Gaussian ({figures}) {cost}."
    named = rows.index[noise.reference.mean.informative][drivers]
    return Departure(Level.SHAPE, p, material, words, [plot], named)


def _unequal_spread(rows: AuditRows, reference: ReferenceModel) -> Departure:
    spread, mean = reference.spread, reference.mean
    sample = np.flatnonzero(mean.informative[: RowCount.SAMPLE])
    along = PREDICTED_MEAN, mean.fitted[sample]
    if len(inputs := spread.smooth.leading_inputs(len(spread.names))) != 1 and spread.varies:
        along = "the predicted spread", reference.scale[sample]
    elif inputs and inputs[0] < len(rows.names):
        along = rows.names[inputs[0]], rows.inputs(sample)[:, inputs[0]]
    caption = "With equal variance, the running mean of the noise's size is level."
    plots = [Plot.of(caption, along, ("size of the noise", np.abs(mean.residual[sample])))]
    if not spread.varies:
        p, weak = max(spread.smooth.p_terms, Level.SPREAD), len(sample) < RowCount.POWER
        return Departure(Level.SPREAD, p, weak, "The spread changes with the inputs.", plots)
    scale = np.sort(reference.scale[sample])
    low, high = scale[len(scale) // 20], scale[-1 - len(scale) // 20]
    few = max(len(scale) // 200, 2)
    lost = unequal_variance_cost(np.clip(scale, scale[few], scale[-1 - few]) ** 2)
    if high < Material.SPREAD_RATIO * low:  # the change is confined to a few rows
        low, high = scale[0], scale[-1]
    fold = f"{high / low:.1f}" if high < 100 * low else "over 100"
    words = (
        f"The variance is unequal: the spread changes {fold}-fold with "
        f"{spread.smooth.leading_names(spread.names)}, which costs least squares "
        f"{percent(lost)} of its efficiency."
    )
    material = lost >= Material.INEFFICIENCY
    return Departure(Level.SPREAD, spread.smooth.p_terms, material, words, plots)


def _judge_additivity(
    reference: ReferenceModel, spread: Departure, seven: AuditFinding, loss: str
) -> AuditFinding:
    """Noise that is not additive shows only as noise that depends on the inputs, which is 7."""
    if not spread.established:
        if seven.status is FindingStatus.TOO_LITTLE_DATA:
            return AuditFinding(5, seven.status, "It can be tested only together with 7.")
        words = "Tested with 7: the spread does not follow the mean to a material degree."
        return AuditFinding(5, FindingStatus.NO_DEPARTURE, words)
    sample = slice(RowCount.SAMPLE)
    mean, scale = reference.mean, reference.scale[sample]
    fitted, size = mean.fitted[sample], np.abs(mean.residual[sample])
    varies = np.ptp(fitted) > 0 and np.ptp(scale) > 0
    follows = varies and abs(stats.spearmanr(fitted, scale).statistic) > FOLLOWS_THE_MEAN
    if not (follows or LOSSES[loss].tied):
        words = "Additive noise of unequal spread cannot be told from noise that is not: see 7."
        return untestable(5, words)
    words = "Tested with 7: the spread follows the mean, as when noise multiplies it."
    if reference.target.discrete or reference.target.kind is TargetKind.PROPORTION:
        words = "Tested with 7: the spread follows the mean, as it does for this kind of target."
    caption = "With additive noise, the running mean of its size is level."
    plot = spread.plots[0]
    if plot.x_label != PREDICTED_MEAN:
        plot = Plot.of(caption, (PREDICTED_MEAN, fitted), ("size of the noise", size))
    return AuditFinding(5, FindingStatus.VIOLATED, words, plots=(plot,))
