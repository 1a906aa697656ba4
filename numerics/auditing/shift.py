"""Assumptions 8 to 10: is the test set more of the same?"""

from itertools import combinations

import numpy as np
from scipy import special, stats

from numerics.auditing.basis import Basis, TermTest
from numerics.auditing.diagnostics import Diagnostics
from numerics.auditing.evidence import Anova, Departure, judge, percent, too_few, untestable
from numerics.auditing.independence import copied, copies
from numerics.auditing.reference import Mean, ReferenceModel, weights
from numerics.auditing.result import AuditFinding, FindingStatus, Plot
from numerics.auditing.rows import AuditRows, Fingerprint, chunks, shuffled
from numerics.auditing.selection import Coordinates
from numerics.auditing.serial import dependence, independent_share
from numerics.auditing.target import Target, TargetKind
from numerics.auditing.terms import PAIRED
from numerics.auditing.thresholds import Level, Material, RowCount
from numerics.inputs import Array, Indices, Mask

SAMPLE = slice(RowCount.SAMPLE)
FAR_OUT = 1.5  # times the size that 99% of the training noise stays within


def judge_test_set(
    training: AuditRows, test: AuditRows, inputs_only: Diagnostics, fingerprint: Fingerprint
) -> list[AuditFinding]:
    test, x_keys = shuffled(test, fingerprint)
    # Training rows go first, so that a test row which repeats one is the row that gets marked.
    every_key = np.concatenate([fingerprint.of_inputs(training), x_keys])
    repeats = copies(every_key, np.concatenate([training.y, test.y]))[len(training) :]
    own_repeats = copies(x_keys, test.y)
    departures = [copied(test, repeats | own_repeats, "training rows or of other test rows")]
    test = test.take(~own_repeats)
    if len(test) < RowCount.TEST_SET:
        return [judge(8, departures, rows=0, otherwise=""), too_few(9), too_few(10)]

    reference = inputs_only.reference
    mean, target = reference.mean, reference.target
    ours, theirs = training.inputs(SAMPLE), test.inputs(SAMPLE)
    inside = np.concatenate([_within(ours, test.inputs(part)) for part in chunks(len(test))])
    noise, share = np.empty(0), inputs_only.independent_share
    # Beyond the training range, nothing is known of a spread that varies.
    comparable = test.take(inside) if reference.spread.varies else test
    if not inputs_only.noiseless and len(comparable) >= len(test.names) + 2 * RowCount.TEST_SET:
        noise, kept = _test_noise(comparable, reference)
        if kept.time is not None:
            series, time = target.trimmed(noise)[kept.by_time], kept.time[kept.by_time]
            rank = mean.smooth.basis.rank
            departures += dependence(series, time, rank, in_size=not target.discrete)
            share = min(share, independent_share(series))

    words = "No copies, and no memory or drift in time."
    eight = judge(8, departures, rows=len(noise), otherwise=words)
    if test.time is None and not eight.violated:
        words = "No material share of the rows are copies; dependence needs a time column."
        eight = untestable(8, words)

    # An input may be the same throughout a group, so then only the groups are independent.
    group = training.group
    units = 1.0 if group is None else len(np.unique(group)) / len(group)
    shifts = _input_shifts(ours, theirs, training.names, fingerprint.varying, units)
    if not any(shift.established for shift in shifts) and inside.sum() >= RowCount.TEST_SET:
        shifts.append(_relation_shift(training, test.take(inside), reference, share))
    words = "Neither the inputs nor their relation to the target have moved materially."
    nine = judge(9, shifts, rows=min(len(ours), len(theirs)), otherwise=words)
    if inputs_only.noiseless:
        return [eight, nine, untestable(10, "The training data have no noise to compare with.")]
    if target.kind is TargetKind.BINARY:
        return [eight, nine, untestable(10, "A binary target's mean fixes its noise: see 9.")]
    known = target.dithered(mean.noise) / reference.scale[mean.informative]
    return [eight, nine, _judge_noise(known[SAMPLE], noise[SAMPLE], target, share)]


def _within(ours: Array, theirs: Array) -> Mask:
    return np.all((theirs >= ours.min(axis=0)) & (theirs <= ours.max(axis=0)), axis=1)


def _test_noise(test: AuditRows, reference: ReferenceModel) -> tuple[Array, AuditRows]:
    """Refit the mean on the test rows: a mean that has moved is not noise that has changed."""
    fitted = reference.mean.at(test)
    scale = reference.spread.scale(test, fitted, reference.mean)

    def with_fitted(part: slice) -> Array:
        return np.column_stack([test.inputs(part), fitted[part]])

    features = with_fitted if reference.mean.curved else test.inputs
    own = Mean.additive(test, reference.target, features, 0.0, weights(scale))
    noise = reference.target.dithered(own.noise) / scale[own.informative]
    return noise, test.take(own.informative)


def _compared(what: str, ours: Array, theirs: Array) -> list[Plot]:
    caption = "Without a shift, the two curves lie on each other."
    return [Plot.distributions(caption, what, {"training": ours, "test": theirs})]


def _input_shifts(
    ours: Array, theirs: Array, names: tuple[str, ...], ranked: Indices, share: float
) -> list[Departure]:
    """The clearest shift in one input, in how two go together, and beyond the training range."""
    singles = [(*_distance(ours[:, j], theirs[:, j], share), j) for j in range(len(names))]
    p, distance, j = min(singles, key=lambda each: (each[0], -each[1]))
    words = (
        f"The distribution of {names[j]} has shifted, by {percent(distance)} of the rows or more."
    )
    plots = _compared(names[j], ours[:, j], theirs[:, j])
    material = distance >= Material.DISTANCE
    shifts = [Departure(Level.INPUT_SHIFT, len(names) * p, material, words, plots)]
    if shifts[0].established:
        return shifts

    z = Coordinates.of(ours)
    a, b = z(ours), z(theirs)
    pairs = [
        (*_distance((a[:, i] * a[:, j]).round(6), (b[:, i] * b[:, j]).round(6), share), i, j)
        for i, j in combinations(sorted(ranked[:PAIRED]), 2)
    ]
    if pairs:
        p, distance, i, j = min(pairs)
        words = f"The inputs {names[i]} and {names[j]} go together differently in the test set."
        axes = [(names[k], ours[:, k], theirs[:, k]) for k in (i, j)]
        plots = [Plot.by_set("Without a shift, the two clouds have one shape.", *axes)]
        material = distance >= Material.DISTANCE
        shifts.append(Departure(Level.PAIR_SHIFT, len(pairs) * p, material, words, plots))

    outside = (theirs < ours.min(axis=0)) | (theirs > ours.max(axis=0))
    beyond, j = int(outside.any(axis=1).sum()), int(outside.sum(axis=0).argmax())
    # By chance, a new row is beyond the range about as often as an old one is alone at its edge.
    old, new, far = (int(share * count) for count in (len(ours), len(theirs), beyond))
    edge = min(2 * len(names), old)
    p = float(stats.hypergeom.sf(far - 1, old + new, far + edge, new))
    words = f"{percent(beyond / len(theirs))} of the test rows lie beyond the training range."
    material = beyond / len(theirs) - edge / len(ours) >= Material.DISTANCE / 2
    plots = _compared(names[j], ours[:, j], theirs[:, j])
    return [*shifts, Departure(Level.RANGE_SHIFT, p, material, words, plots)]


def _relation_shift(
    training: AuditRows, test: AuditRows, reference: ReferenceModel, share: float
) -> Departure:
    """Chow's test: fit both sets together, then let the test rows have their own mean."""
    smooth, ours, theirs = reference.additive, training.take(SAMPLE), test.take(SAMPLE)
    design = np.vstack([smooth.design, smooth.design_at(theirs.inputs())])
    is_test = np.repeat([0.0, 1.0], [len(ours), len(theirs)])
    pooled = Basis.empty(np.ones(len(design))).spanning(design)
    residual = reference.target.fitter(pooled.columns, np.concatenate([ours.y, theirs.y]))[1]
    level_and_slope = np.column_stack([is_test, is_test * (design @ smooth.coefficients)])
    x = np.vstack([ours.inputs(), theirs.inputs()])
    z = Coordinates.of(x)(x)
    departures, split = [], len(ours)
    for own in (level_and_slope, design[:, : len(theirs) // 4] * is_test[:, None]):
        found = TermTest.of(pooled.spanning(own), residual)
        variance, freedom = found.left[split:].var(), found.freedom
        rows = len(ours) * len(theirs) / len(design)
        excess = max(found.explained @ found.explained - freedom * variance / share, 0) / rows
        lost = excess / (excess + variance or 1.0)
        words = f"The relation has changed: refitting it removes {percent(lost)} of the test MSE."
        p = (
            float(special.chdtrc(freedom, share * special.chdtri(freedom, found.p)))
            if freedom
            else 1
        )
        material = excess > 1e-12 * ours.y.var() and lost >= Material.EXCESS_ERROR
        # The input along which the two sets' fits differ most.
        j = int(np.abs((found.explained * (2 * is_test - 1)) @ z).argmax())
        plot = Plot.by_set(
            "Residuals of one fit to both sets. With one relation, both lines are level at zero.",
            (test.names[j], x[:split, j], x[split:, j]),
            ("residual", residual[:split], residual[split:]),
        )
        departures.append(Departure(Level.RELATION_SHIFT, 2 * p, material, words, [plot]))
    return min(departures, key=lambda each: (not each.established, each.p))


def _judge_noise(ours: Array, theirs: Array, target: Target, share: float) -> AuditFinding:
    if min(len(ours), len(theirs)) < RowCount.TEST_SET:
        words = "Too few test rows are comparable with the training rows."
        return AuditFinding(10, FindingStatus.TOO_LITTLE_DATA, words)
    plots = _compared("noise, in units of its local spread", ours, theirs)
    centred = [noise - np.median(noise) for noise in (ours, theirs)]
    sizes = [np.abs(target.trimmed(noise)) for noise in centred]
    ratio = sizes[1].mean() / (sizes[0].mean() or 1e-300)
    thinned = [size[: max(int(len(size) * share), RowCount.TEST_SET)] for size in sizes]
    p = Anova.of(np.concatenate(thinned), np.repeat([0, 1], [len(each) for each in thinned])).p
    words = f"The test noise's spread is {ratio:.3g} times that of the training noise."
    material = not 1 / Material.SPREAD_RATIO < ratio < Material.SPREAD_RATIO
    departures = [Departure(Level.TEST_SPREAD, p, material, words, plots)]

    limit = FAR_OUT * np.quantile(np.abs(ours), 0.99)
    far = [int(np.sum(np.abs(noise) > limit)) for noise in (theirs, ours)]
    p = float(stats.hypergeom.sf(far[0] - 1, len(ours) + len(theirs), sum(far), len(theirs)))
    tails = f"The test noise has heavier tails: {far[0]:,} of {len(theirs):,} rows are far out."
    material = theirs.std() > Material.SPREAD_RATIO * ours.std()
    departures.append(Departure(Level.TEST_TAILS, p, material, tails, plots))
    if not target.discrete:  # else refitting moves the values that most rows take
        a, b = (noise / (size.mean() or 1.0) for noise, size in zip(centred, sizes, strict=True))
        p, distance = _distance(a, b, share)
        shape, material = "The test noise has another shape.", distance >= Material.DISTANCE / 2
        departures.append(Departure(Level.TEST_SHAPE, p, material, shape, plots))
    first = [each for each in departures if each.established][:1]
    return judge(10, first or departures, rows=min(len(ours), len(theirs)) * share, otherwise=words)


def _distance(ours: Array, theirs: Array, share: float) -> tuple[float, float]:
    """The p-value and the statistic of the two-sample Kolmogorov-Smirnov test."""
    distance = float(stats.ks_2samp(ours, theirs, method="asymp").statistic)
    rows = share * len(ours) * len(theirs) / (len(ours) + len(theirs))
    return float(special.kolmogorov(distance * np.sqrt(rows))), distance
