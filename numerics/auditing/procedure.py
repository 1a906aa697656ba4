"""The order of the checks. The mean goes first: a wrong one would set off all the others."""

from typing import Any

import numpy as np

from numerics.auditing import relation
from numerics.auditing.diagnostics import Diagnostics, rounding_error
from numerics.auditing.evidence import Departure, judge, rms, too_few, untestable
from numerics.auditing.floor import (
    Floor,
    against_predictions,
    below_floor,
    noise_floor,
    worse_on_test_set,
)
from numerics.auditing.independence import copied, copies, isolated_rows, with_unnamed_groups
from numerics.auditing.noise import judge_independence, judge_noise
from numerics.auditing.recommend import Advice
from numerics.auditing.reference import ReferenceModel
from numerics.auditing.result import Audit, AuditFinding, FindingStatus
from numerics.auditing.rows import (
    AuditRows,
    Fingerprint,
    checked_rows,
    checked_test_rows,
    has_names,
    shuffled,
    with_extremes_first,
)
from numerics.auditing.shift import judge_test_set
from numerics.auditing.target import Target
from numerics.auditing.thresholds import RowCount
from numerics.inputs import Array, Indices
from numerics.linear import fit_linear
from numerics.parallel import borrow_blas_threads

ONE_SOURCE = untestable(4, "Several sources add up to one; data show only the sum.")
NO_TEST_SET = [untestable(number, "No test set was given.") for number in (8, 9, 10)]


def audit(
    x: Any, y: Any, prediction: Any = None, *, time: Any = None, group: Any = None, test: Any = None
) -> Audit:
    """Ask which loss suits these data, and whether a model has reached the noise floor.

    Args:
        x: The inputs: (rows,), (rows, inputs), a data frame or a dict of columns.
        y: The targets, (rows,).
        prediction: Any model's predictions of `y`. By default, those of a linear model.
        time: When each row was observed, as numbers or dates. Without it, order is ignored.
        group: A label for each row, equal for rows that belong together, as one patient's do.
        test: A test set, as `(x, y)`, `(x, y, prediction)`, `(x, y, prediction, time)` or a
            dict with those keys.

    >>> rng = np.random.default_rng(0)
    >>> x = rng.uniform(0, 3, 2000)
    >>> result = audit(x, 1 + 2 * x + rng.standard_t(3, 2000))
    >>> result.ok, result.loss, [finding.number for finding in result.findings if finding.violated]
    (False, 'student_t', [6])
    """
    given = checked_rows(x, y, prediction, time, group)
    test_rows = None if test is None else checked_test_rows(test, given, by_name=has_names(x))
    if np.ptp(given.y) == 0:
        raise ValueError(f"y is {given.y[0]:g} in every row, so there is no noise to audit")
    if given.time is not None and np.ptp(given.time) == 0:
        raise ValueError("time is the same in every row, so it puts them in no order")
    # The products here are many and thin: on a busy machine, BLAS threads make them 4 times slower.
    # Each thread of our own holds its own blocks of the basis, so more than two cost memory.
    with borrow_blas_threads(most=2):
        return _audited(given, test_rows)


def _audited(given: AuditRows, test: AuditRows | None) -> Audit:
    errors, test_errors = _errors(given, test)
    mse = float(np.mean(errors**2))
    fingerprint = Fingerprint(given)
    inputs = fingerprint.varying
    rows, target, odd_rows = _prepared(given, fingerprint)
    overfitting: list[Departure] = []

    if len(rows) - len(inputs) - 1 < RowCount.ANY_TEST:
        findings = [judge(1, odd_rows, rows=0, otherwise=""), *map(too_few, (2, 3, 5, 6, 7))]
        findings += NO_TEST_SET if test is None else map(too_few, (8, 9, 10))
        advice = Advice(None, "There are too few rows to compare losses.")
        floor = Floor(None, "there are too few rows for this many inputs.")
    else:
        errors = errors[rows.index]
        inputs_only = Diagnostics.of(ReferenceModel.from_inputs(rows, target), rows, inputs)
        related = relation.relation_found(rows, inputs_only)
        floor = noise_floor(rows, inputs_only, related=bool(related))
        floor = against_predictions(floor, rows, test, inputs_only.reference, inputs)
        if test is not None and test_errors is not None and len(test) >= RowCount.TEST_SET:
            overfitting.append(worse_on_test_set(errors, test_errors, test, inputs_only))
        if floor.is_above(mse):
            overfitting.append(below_floor(errors, inputs_only.reference, mse))
        three, noise = _judge_model(rows, errors, inputs_only, inputs, floor, overfitting)
        findings, advice = judge_noise(rows, noise)
        trusted = rows.prediction is not None and not any(each.established for each in overfitting)
        two = relation.judge_information(rows, inputs_only, related, mse if trusted else np.inf)
        findings += [judge_independence(rows, noise, odd_rows), two, three]
        findings += (
            NO_TEST_SET if test is None else judge_test_set(rows, test, inputs_only, fingerprint)
        )
    return Audit(
        findings=tuple(sorted([*findings, ONE_SOURCE], key=lambda finding: finding.number)),
        kind=str(target.kind),
        loss=advice.loss,
        advice=advice.words,
        formula=advice.formula,
        calls=advice.calls,
        gains=advice.gains,
        noise_floor=floor.interval,
        floor_evidence=floor.beside(mse),
        mse=mse,
        test_mse=None if test_errors is None else float(np.mean(test_errors**2)),
        overfit=any(each.established for each in overfitting),
        rows=len(given),
    )


def _errors(given: AuditRows, test: AuditRows | None) -> tuple[Array, Array | None]:
    """Those of the predictions under audit, and on the test set if they can be known."""
    predicted, on_test = given.prediction, None if test is None else test.prediction
    if predicted is None:
        if on_test is not None:
            raise ValueError("the test set has predictions, but the training set has none")
        fit = fit_linear(given.x, given.y, intercept=True)
        predicted, on_test = fit.predict(given.x), None if test is None else fit.predict(test.x)
    return given.y - predicted, None if test is None or on_test is None else test.y - on_test


def _prepared(
    given: AuditRows, fingerprint: Fingerprint
) -> tuple[AuditRows, Target, list[Departure]]:
    """Shuffle the rows, leave out copies and isolated ones, and look for groups."""
    rows, x_keys = shuffled(given, fingerprint)
    repeats = copies(x_keys, rows.y)
    odd_rows = []
    if repeats.any():  # of two equal rows, name the later
        order = np.argsort(rows.index)
        odd_rows.append(copied(given, copies(x_keys[order], given.y), "earlier rows"))
    rows, x_keys, target = rows.take(~repeats), x_keys[~repeats], Target.of(given.y)
    ordered = np.sort(np.asfortranarray(rows.inputs(slice(RowCount.SAMPLE))), axis=0)
    isolated, departures = isolated_rows(rows, ordered)
    if isolated.any():
        rows, x_keys = rows.take(~isolated), x_keys[~isolated]
    if rows.group is None:
        rows = with_unnamed_groups(rows, x_keys, ordered, target)
    return with_extremes_first(rows), target, odd_rows + departures


def _judge_model(
    rows: AuditRows,
    errors: Array,
    inputs_only: Diagnostics,
    inputs: Indices,
    floor: Floor,
    overfitting: list[Departure],
) -> tuple[AuditFinding, Diagnostics]:
    """Assumption 3, and the clearest view of the noise: the audit's own, or the predictions'."""
    if found := [each for each in overfitting if each.established]:
        return judge(3, found[:1], rows=0, otherwise=""), inputs_only
    if inputs_only.noiseless and rms(errors) <= rounding_error(rows.y):
        return AuditFinding(3, FindingStatus.NO_DEPARTURE, "The model fits exactly."), inputs_only
    if rows.prediction is None:
        curvature = relation.curvature(rows, inputs_only.reference)
        return relation.judge_mean([curvature, *overfitting], inputs_only), inputs_only
    noise, faults = relation.corrected(rows, inputs_only, inputs)
    finding = relation.judge_mean([*faults, *overfitting], noise)
    far_better = np.mean(errors**2) < inputs_only.reference.mean.variance / 2
    if not faults or (not finding.violated and (floor.beaten or far_better)):
        words = (
            "The predictions beat every smooth fit of the inputs. With no floor to compare "
            "with, only held-out rows can show whether they follow the relation or the noise."
        )
        finding = untestable(3, words)
    return finding, noise
