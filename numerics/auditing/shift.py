"""Assumptions 8 to 10: is the test set more of the same?"""

from itertools import combinations

import numpy as np
from scipy import special, stats

from numerics.auditing.basis import Basis
from numerics.auditing.copies import copied, copies
from numerics.auditing.evidence import Departure, clipped, judge, percent, too_few
from numerics.auditing.lattice import dithered, lattice_step
from numerics.auditing.reference import Mean, Reference, weights
from numerics.auditing.relation import MATERIAL_EXCESS
from numerics.auditing.result import Finding, Status
from numerics.auditing.rows import SAMPLE_ROWS, Fingerprint, Rows, chunks, shuffled
from numerics.auditing.search import Coordinates, fit_robustly, tested
from numerics.auditing.serial import dependence, independent_share
from numerics.auditing.terms import PAIRED, Products
from numerics.inputs import Array, Indices

MATERIAL_DISTANCE = 0.1  # between two distribution functions; for Gaussians, a shift of σ/4
MATERIAL_RATIO = 1.15  # between two noises' spreads
MIN_ROWS = 10


def judge_test_set(
    training: Rows, test: Rows, reference: Reference, fingerprint: Fingerprint, *, noisy: bool
) -> list[Finding]:
    test, x_keys = shuffled(test, fingerprint)
    # Training rows go first, so that a test row which repeats one is the row that gets marked.
    every_key = np.concatenate([fingerprint.of_inputs(training), x_keys])
    repeats = copies(every_key, np.concatenate([training.y, test.y]))[len(training) :]
    own_repeats = copies(x_keys, test.y)
    departures = [copied(repeats | own_repeats, "training rows or of other test rows")]
    test = test.take(~own_repeats)
    if len(test) < MIN_ROWS:
        return [judge(8, departures, rows=0, calm=""), too_few(9), too_few(10)]

    ours, theirs = training.inputs(slice(SAMPLE_ROWS)), test.inputs(slice(SAMPLE_ROWS))
    inside = np.concatenate([_within(ours, test.inputs(part)) for part in chunks(len(test))])
    mean = reference.mean
    fitted = np.concatenate([mean.smooth(test.inputs(part)) for part in chunks(len(test))])
    noise, share, step = np.empty(0), 1.0, lattice_step(training.y)
    # Beyond the training range, nothing is known of a spread that varies.
    kept = inside if reference.spread.varies else np.ones(len(test), bool)
    if noisy and kept.sum() >= len(test.names) + 2 * MIN_ROWS:
        noise, by_time = _test_noise(test.take(kept), fitted[kept], reference, step)
        if by_time is not None:
            departures += dependence(noise[by_time], mean.smooth.basis.rank)
            share = independent_share(noise[by_time])
    if (by_time := training.take(mean.informative).by_time()) is not None:
        share = min(share, independent_share(reference.standardised[by_time]))

    eight = judge(8, departures, rows=len(noise), calm="No copies, and no memory or drift in time.")
    if test.time is None and not eight.violated:
        words = "No material share of the rows are copies; dependence needs a time column."
        eight = Finding(8, Status.UNTESTABLE, words)

    shifts = _input_shifts(ours, theirs, training.names, fingerprint.varying)
    if not any(shift.established for shift in shifts):
        shifts.append(_relation_shift(training, test.take(inside), reference, share))
    calm = "Neither the inputs nor their relation to the target have moved materially."
    nine = judge(9, shifts, rows=min(len(ours), len(theirs)), calm=calm)
    if not noisy:
        return [eight, nine, Finding(10, Status.UNTESTABLE, "The training noise is not exposed.")]
    known = dithered(mean.noise, step) / reference.scale[mean.informative]
    return [eight, nine, _judge_noise(known[:SAMPLE_ROWS], noise[:SAMPLE_ROWS], share)]


def _within(ours: Array, theirs: Array) -> np.ndarray:
    return np.all((theirs >= ours.min(axis=0)) & (theirs <= ours.max(axis=0)), axis=1)


def _test_noise(
    test: Rows, fitted: Array, reference: Reference, step: float
) -> tuple[Array, Indices | None]:
    """Refit the mean on the test rows: a mean that has moved is not noise that has changed."""
    scale = reference.spread.scale(test, fitted, reference.mean)

    def features(part: slice) -> Array:
        return np.column_stack([test.inputs(part), fitted[part]])

    chosen = features if reference.mean.smooth.found else test.inputs
    own = Mean.of(test, chosen, 0.0, weights(scale))
    noise = dithered(own.noise, step) / scale[own.informative]
    return noise, test.take(own.informative).by_time()


def _input_shifts(
    ours: Array, theirs: Array, names: tuple[str, ...], ranked: Indices
) -> list[Departure]:
    """The clearest shift in one input, in how two go together, and beyond the training range."""
    singles = [(*_distance(a, b), name) for a, b, name in zip(ours.T, theirs.T, names, strict=True)]
    p, distance, name = min(singles, key=lambda each: (each[0], -each[1]))
    words = f"The distribution of {name} has shifted, by {percent(distance)} of the rows or more."
    shifts = [Departure(4 * len(names) * p, distance >= MATERIAL_DISTANCE, words)]
    if shifts[0].established:
        return shifts

    z = Coordinates.of(ours)
    a, b = z(ours), z(theirs)
    pairs = [
        (*_distance((a[:, i] * a[:, j]).round(6), (b[:, i] * b[:, j]).round(6)), i, j)
        for i, j in combinations(sorted(ranked[:PAIRED]), 2)
    ]
    if pairs:
        p, distance, i, j = min(pairs)
        words = f"The inputs {names[i]} and {names[j]} go together differently in the test set."
        shifts.append(Departure(4 * len(pairs) * p, distance >= MATERIAL_DISTANCE, words))

    beyond = int(np.sum(~_within(ours, theirs)))
    # By chance, a new row is beyond the range about as often as an old one is alone at its edge.
    edge = min(2 * len(names), len(ours))
    p = stats.hypergeom.sf(beyond - 1, len(ours) + len(theirs), beyond + edge, len(theirs))
    words = f"{percent(beyond / len(theirs))} of the test rows lie beyond the training range."
    material = beyond / len(theirs) - edge / len(ours) >= MATERIAL_DISTANCE / 2
    return [*shifts, Departure(4 * float(p), material, words)]


def _relation_shift(training: Rows, test: Rows, reference: Reference, share: float) -> Departure:
    """Chow's test: fit both sets together, then let the test rows have their own mean."""
    if len(test) < MIN_ROWS:
        return Departure(1.0, False, "")
    smooth = reference.mean.smooth
    ours, theirs = training.take(slice(SAMPLE_ROWS)), test.take(slice(SAMPLE_ROWS))
    design = np.vstack([smooth.design, smooth.design_at(theirs.inputs())])
    is_test = np.repeat([0.0, 1.0], [len(ours), len(theirs)])
    pooled = _spanned(Basis.empty(np.ones(len(design))), design)
    residual = fit_robustly(pooled.columns, np.concatenate([ours.y, theirs.y]))[1]
    departures = []
    level_and_slope = np.column_stack([is_test, is_test * (design @ smooth.coefficients)])
    for own in (level_and_slope, design[:, : len(theirs) // 4] * is_test[:, None]):
        gain = tested(_spanned(pooled, own), residual, None)
        variance = gain.left[len(ours) :].var()
        rows = len(ours) * len(theirs) / len(design)
        excess = max(gain.explained @ gain.explained - gain.freedom * variance / share, 0) / rows
        lost = excess / (excess + variance or 1.0)
        words = f"The relation has changed: refitting it removes {percent(lost)} of the test MSE."
        p = stats.chi2.sf(share * stats.chi2.isf(gain.p, gain.freedom), gain.freedom)
        real = excess > 1e-12 * ours.y.var()
        departures.append(Departure(8 * float(p), bool(real and lost >= MATERIAL_EXCESS), words))
    return min(departures, key=lambda each: (not each.established, each.p))


def _spanned(basis: Basis, columns: Array) -> Basis:
    return basis.extended(Products(tuple((j,) for j in range(columns.shape[1]))), columns)


def _judge_noise(ours: Array, theirs: Array, share: float) -> Finding:
    if min(len(ours), len(theirs)) < MIN_ROWS:
        words = "Too few test rows are comparable with the training rows."
        return Finding(10, Status.TOO_LITTLE_DATA, words)
    sizes = [np.abs(clipped(noise - np.median(noise))) for noise in (ours, theirs)]
    ratio = sizes[1].mean() / (sizes[0].mean() or 1e-300)
    thin = [slice(max(int(len(noise) * share), MIN_ROWS)) for noise in (ours, theirs)]
    p = stats.mannwhitneyu(sizes[0][thin[0]], sizes[1][thin[1]]).pvalue
    words = f"The test noise's spread is {ratio:.3g} times that of the training noise."
    spread = Departure(2 * float(p), not 1 / MATERIAL_RATIO < ratio < MATERIAL_RATIO, words)

    limit = 1.5 * np.quantile(np.abs(ours), 0.99)
    far = [int(np.sum(np.abs(noise) > limit)) for noise in (theirs, ours)]
    table = [[far[0], len(theirs) - far[0]], [far[1], len(ours) - far[1]]]
    outliers = Departure(
        4 * float(stats.fisher_exact(table, alternative="greater").pvalue),
        bool(theirs.std() > MATERIAL_RATIO * ours.std()),
        f"The test noise has heavier tails: {far[0]:,} of {len(theirs):,} rows are far out.",
    )
    forms = [
        (noise - np.median(noise)) / (size.mean() or 1.0)
        for noise, size in zip((ours, theirs), sizes, strict=True)
    ]
    p, distance = _distance(forms[0][thin[0]], forms[1][thin[1]])
    shape = Departure(4 * p, distance >= MATERIAL_DISTANCE / 2, "The test noise has another shape.")
    departures = [spread] if spread.established else [spread, outliers, shape]
    return judge(10, departures, rows=min(len(ours), len(theirs)) * share, calm=words)


def _distance(ours: Array, theirs: Array) -> tuple[float, float]:
    """The p-value and the statistic of the two-sample Kolmogorov-Smirnov test."""
    distance = float(stats.ks_2samp(ours, theirs, method="asymp").statistic)
    rows = len(ours) * len(theirs) / (len(ours) + len(theirs))
    return float(special.kolmogorov(distance * np.sqrt(rows))), distance
