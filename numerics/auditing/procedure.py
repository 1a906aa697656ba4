"""The order of the checks. The mean goes first: a wrong one would set off all the others."""

from typing import Any

import numpy as np

from numerics.auditing import relation
from numerics.auditing.copies import copied, copies
from numerics.auditing.evidence import Departure, judge, too_few
from numerics.auditing.exposed import Exposed
from numerics.auditing.floor import Floor
from numerics.auditing.noise import judge_noise
from numerics.auditing.overfit import challenged
from numerics.auditing.predictions import corrected, judge_model
from numerics.auditing.recommend import DEFAULT
from numerics.auditing.reference import Reference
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
from numerics.auditing.shift import judge_test_set
from numerics.inputs import Array
from numerics.linear import fit_linear
from numerics.parallel import borrow_blas_threads

MIN_SPARE_ROWS = 8
PLOTTED_ROWS = 3000
ONE_SOURCE = Finding(4, Status.UNTESTABLE, "Several sources add up to one; data show only the sum.")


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
    # The products here are many and thin: on a busy machine, BLAS threads make them 4 times slower.
    # Each thread of our own holds its own blocks of the basis, so more than two cost memory.
    with borrow_blas_threads(most=2):
        return _audited(given, test_rows)


def _audited(given: Rows, test_rows: Rows | None) -> Audit:
    predicted, test_mse = _predictions(given, test_rows)
    mse = float(np.mean((given.y - predicted) ** 2))

    fingerprint = Fingerprint(given)
    rows, x_keys = shuffled(given, fingerprint)
    repeats = copies(x_keys, rows.y)
    rows = with_extremes_first(rows.take(~repeats))
    if len(rows) - len(fingerprint.varying) - 1 < MIN_SPARE_ROWS:
        return _too_small(len(given), copied(repeats, "other rows"), mse, test_mse)

    inputs_only = Exposed.of(Reference.from_inputs(rows), rows, fingerprint.varying)
    floor = challenged(inputs_only.floor(rows), rows, test_rows, inputs_only, fingerprint.varying)
    if rows.prediction is None:
        noise, faults = inputs_only, [relation.curvature(rows, inputs_only.reference.mean)]
    else:
        noise, faults = corrected(rows, inputs_only, fingerprint.varying, floor.is_above(mse))
    three = judge_model(rows, noise, inputs_only, faults, floor, mse)
    verdict = judge_noise(rows, noise, copied(repeats, "other rows"))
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
