"""The order of the checks. The mean goes first: a wrong one would set off all the others."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from numerics.auditing import relation
from numerics.auditing.copies import copied, copies
from numerics.auditing.evidence import Departure, clipped, judge, too_few
from numerics.auditing.floor import Floor, noise_floor
from numerics.auditing.neighbours import Leftover, leftover
from numerics.auditing.recommend import DEFAULT, TIED_TO_MEAN, compare
from numerics.auditing.reference import Mean, Reference
from numerics.auditing.result import Audit, Finding, Residuals, Status
from numerics.auditing.rows import (
    SAMPLE_ROWS,
    Fingerprint,
    Rows,
    checked_rows,
    checked_test_rows,
    has_names,
    shuffled,
    with_extremes_first,
)
from numerics.auditing.serial import dependence, independent_share
from numerics.auditing.shape import judge_additivity, judge_shape, unequal_spread
from numerics.auditing.shift import judge_test_set
from numerics.inputs import Array, Indices
from numerics.linear import fit_linear

MIN_SPARE_ROWS = 8
PLOTTED_ROWS = 3000
ONE_SOURCE = Finding(4, Status.UNTESTABLE, "Several sources add up to one; data show only the sum.")
NO_TIME = "Row order was not used, so dependence between rows needs a time column."


def audit(x: Any, y: Any, prediction: Any = None, *, time: Any = None, test: Any = None) -> Audit:
    """Ask whether squared error suits these data, and whether a model has reached the noise floor.

    Args:
        x: The inputs: (rows,), (rows, inputs), a data frame or a dict of columns.
        y: The targets, (rows,).
        prediction: Any model's predictions of `y`. By default, those of a linear model.
        time: When each row was observed, as numbers or dates. Without it, order is ignored.
        test: A test set, as `(x, y)`, `(x, y, prediction)`, `(x, y, prediction, time)` or a
            dict with those keys.

    >>> rng = np.random.default_rng(0)
    >>> x = rng.uniform(0, 3, 2000)
    >>> result = audit(x, 1 + 2 * x + rng.standard_t(3, 2000))
    >>> result.ok, result.loss, [finding.number for finding in result.findings if finding.violated]
    (False, 'student_t', [6])
    """
    given = checked_rows(x, y, prediction, time)
    test_rows = None if test is None else checked_test_rows(test, given, by_name=has_names(x))
    if np.ptp(given.y) == 0:
        raise ValueError(f"y is {given.y[0]:g} in every row, so there is no noise to audit")
    if given.time is not None and np.ptp(given.time) == 0:
        raise ValueError("time is the same in every row, so it puts them in no order")
    predicted, test_mse = _predictions(given, test_rows)
    mse = float(np.mean((given.y - predicted) ** 2))

    fingerprint = Fingerprint(given)
    rows, x_keys = shuffled(given, fingerprint)
    repeats = copies(x_keys, rows.y)
    rows = with_extremes_first(rows.take(~repeats))
    if len(rows) - len(fingerprint.varying) - 1 < MIN_SPARE_ROWS:
        return _too_small(len(given), copied(repeats, "other rows"), mse, test_mse)

    inputs_only = _Exposed.of(Reference.from_inputs(rows), rows, fingerprint.varying)
    floor = inputs_only.floor(rows)
    if rows.prediction is None:
        noise, faults = inputs_only, [relation.curvature(rows, inputs_only.reference.mean)]
    else:
        noise, faults = _corrected(rows, inputs_only, fingerprint.varying, floor.is_above(mse))
    three = _judge_model(rows, noise, inputs_only, faults, floor, mse)
    verdict = _judge_noise(rows, noise, copied(repeats, "other rows"))
    trusted_mse = np.inf if rows.prediction is None or floor.is_above(mse) else mse
    findings = [
        relation.judge_information(rows, inputs_only.reference, inputs_only.missed, trusted_mse),
        three,
        ONE_SOURCE,
        *verdict.findings,
        *_NO_TEST_SET,
    ]
    if test_rows is not None:
        noisy = not inputs_only.noiseless
        findings[-3:] = judge_test_set(
            rows, test_rows, inputs_only.reference, fingerprint, noisy=noisy
        )
    return Audit(
        findings=tuple(sorted(findings, key=lambda finding: finding.number)),
        loss=verdict.loss,
        advice=verdict.advice,
        gains=verdict.gains,
        noise_floor=floor.interval,
        floor_evidence=floor.beside(mse),
        mse=mse,
        test_mse=test_mse,
        overfit=floor.is_above(mse),
        rows=len(given),
        residuals=_for_plots(rows, predicted, noise.reference),
    )


_NO_TEST_SET = [
    Finding(number, Status.UNTESTABLE, "No test set was given.") for number in (8, 9, 10)
]


def _predictions(given: Rows, test: Rows | None) -> tuple[Array, float | None]:
    """The predictions under audit, and their MSE on the test set if that can be known."""
    predicted, on_test = given.prediction, None if test is None else test.prediction
    if predicted is None:
        if on_test is not None:
            raise ValueError("the test set has predictions, but the training set has none")
        fit = fit_linear(given.x, given.y, intercept=True)
        predicted, on_test = fit.predict(given.x), None if test is None else fit.predict(test.x)
    if test is None or on_test is None:
        return predicted, None
    return predicted, float(np.mean((test.y - on_test) ** 2))


@dataclass(frozen=True)
class _Exposed:
    """The noise as one reference model shows it, and how far that picture can be trusted."""

    reference: Reference
    leftover: Leftover
    in_time: list[Departure]
    independent_share: float
    noiseless: bool

    @classmethod
    def of(cls, reference: Reference, rows: Rows, inputs: Indices) -> "_Exposed":
        mean = reference.mean
        bent = {j for term in mean.smooth.found for j in term.inputs}
        noiseless = bool(mean.noise.std() <= _rounding(rows.y))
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
            return Floor((0.0, _rounding(rows.y) ** 2))
        return noise_floor(
            self.reference.mean, self.leftover, independent_share=self.independent_share
        )


def _rounding(y: Array) -> float:
    """Residuals this small are the arithmetic's, in single precision or in double."""
    return float(max(1e-6 * clipped(y - np.median(y)).std(), 1e-14 * np.abs(y).max()))


def _corrected(
    rows: Rows, inputs_only: _Exposed, inputs: Indices, overfit: bool
) -> tuple[_Exposed, list[Departure]]:
    """Try to correct the predictions. Return the clearest view of the noise, and their faults."""
    prediction, own = np.asarray(rows.prediction), inputs_only.reference.mean
    errors = rows.y - prediction
    if overfit or np.abs(errors).max() <= _rounding(rows.y):
        return inputs_only, []
    # One at a time: together they would rebuild whatever noise the predictions have absorbed.
    by_inputs = Mean.of(rows, rows.inputs, prediction, own.weight)
    by_prediction = Mean.of(rows, lambda part: prediction[part, None], prediction, own.weight)
    faults = [
        relation.correction(rows, errors, by_inputs, rows.names),
        relation.correction(rows, errors, by_prediction, ("the prediction",)),
        relation.outdone(errors, own, inputs_only.independent_share),
    ]
    best = min(by_inputs, by_prediction, key=lambda mean: mean.tame_variance)
    if best.tame_variance > 0.98 * own.tame_variance:
        return inputs_only, faults
    return _Exposed.of(Reference.around(best, rows), rows, inputs), faults


def _judge_model(
    rows: Rows,
    noise: _Exposed,
    inputs_only: _Exposed,
    faults: list[Departure],
    floor: Floor,
    mse: float,
) -> Finding:
    if floor.is_above(mse):
        words = (
            f"Overfitting: the MSE of {mse:.4g} is below the noise floor, so the predictions "
            "follow the noise. Audit predictions for rows that the model was not trained on."
        )
        return Finding(3, Status.VIOLATED, words)
    if noise.noiseless and mse <= _rounding(rows.y) ** 2:
        return Finding(3, Status.NO_DEPARTURE, "The model fits exactly.")
    finding = relation.judge_mean(faults, noise.missed if faults else None, rows=noise.spare_rows)
    ours = inputs_only.reference.mean.tame_variance
    if rows.prediction is not None and not finding.violated and mse < ours / 2:
        words = (
            "The predictions beat every smooth fit of the inputs by far. With no floor to compare "
            "with, only held-out rows can show whether they follow the relation or the noise."
        )
        return Finding(3, Status.UNTESTABLE, words)
    return finding


@dataclass(frozen=True)
class _NoiseVerdict:
    findings: list[Finding]  # 1, 5, 6 and 7
    loss: str
    advice: str
    gains: dict[str, float]


def _judge_noise(rows: Rows, noise: _Exposed, repeats: Departure) -> _NoiseVerdict:
    reference, in_time = noise.reference, noise.in_time
    hidden = ""
    if noise.noiseless:
        hidden = "The data have no noise beyond rounding."
    elif noise.missed is not None and noise.missed.exceeds(0.1):
        hidden = "What the model misses cannot be told from the noise: mend the mean (3) first."
    calm = "No material share of the rows are copies, and the noise has no memory or drift in time."
    one = judge(1, [repeats, *([] if hidden else in_time)], rows=noise.spare_rows, calm=calm)
    if not one.violated and (hidden or rows.time is None):
        one = Finding(1, Status.UNTESTABLE, NO_TIME if rows.time is None else hidden)
    if hidden:
        unseen = [Finding(number, Status.UNTESTABLE, hidden) for number in (5, 6, 7)]
        return _NoiseVerdict([one, *unseen], DEFAULT, f"No other loss was tried. {hidden}", {})

    contest = compare(rows, reference)
    loss, spread = contest.winner, unequal_spread(reference)
    if loss in TIED_TO_MEAN and reference.spread.varies:
        spread = replace(spread, material=True)  # the likelihood has shown that it is
    six = judge_shape(
        reference.standardised,
        spare_rows=noise.spare_rows,
        independent_share=noise.independent_share,
    )
    rest = NO_TIME if rows.time is None else "The noise has no memory or drift in time."
    seven = judge(7, [spread, *in_time], rows=noise.spare_rows, calm=f"{spread.words} {rest}")
    if not (six.violated or spread.established):
        loss = DEFAULT
    five = judge_additivity(reference, spread, seven, loss)
    advice = contest.stay() if loss == DEFAULT else contest.switch(loss)
    if noise.independent_share < 1:
        advice += " Every loss here takes the rows as independent, so model the memory too."
    return _NoiseVerdict([one, five, six, seven], loss, advice, contest.gains)


def _too_small(rows: int, repeats: Departure, mse: float, test_mse: float | None) -> Audit:
    findings = [judge(1, [repeats], rows=0, calm=""), *map(too_few, range(2, 11))]
    findings[3] = ONE_SOURCE
    if test_mse is None:
        findings[-3:] = _NO_TEST_SET
    floor = Floor(None, "there are too few rows for this many inputs.").beside(mse)
    advice = "There are too few rows to compare losses."
    return Audit(
        tuple(findings), DEFAULT, advice, {}, None, floor, mse, test_mse, False, rows, None
    )


def _for_plots(rows: Rows, predicted: Array, reference: Reference) -> Residuals:
    mean, spread = reference.mean, reference.spread
    which = np.flatnonzero(mean.informative[:SAMPLE_ROWS])[:PLOTTED_ROWS]
    prediction = predicted[rows.index[which]]
    along, name = prediction, "the prediction"
    if spread.varies and len(leading := spread.smooth.found[0].inputs) == 1:
        along = np.column_stack([rows.inputs(which), mean.fitted[which]])[:, leading[0]]
        name = spread.names[leading[0]]
    standardised = reference.standardised[: len(which)]
    return Residuals(
        prediction, rows.y[which] - prediction, mean.residual[which], standardised, along, name
    )
