"""Predictions that get under the floor have fitted the noise, or know more than the audit does."""

import numpy as np

from numerics.auditing.exposed import Exposed
from numerics.auditing.floor import SIGMAS, Floor
from numerics.auditing.neighbours import agreement
from numerics.auditing.rows import SAMPLE_ROWS, Rows
from numerics.inputs import Array, Indices

MATERIAL_SLOPE = 0.05


def challenged(
    floor: Floor, rows: Rows, test: Rows | None, inputs_only: Exposed, inputs: Indices
) -> Floor:
    """Withdraw a floor that the predictions beat, unless something shows that they fit noise."""
    if rows.prediction is None or floor.interval is None:
        return floor
    errors, low = rows.y - rows.prediction, floor.interval[0]
    mse, margin = _mse(errors)
    if mse >= low:
        return floor
    if test is not None and test.prediction is not None:
        on_test, test_margin = _mse(test.y - test.prediction)
        if on_test + test_margin < low and on_test < mse + margin + test_margin:
            return Floor(None, "the predictions beat every smooth fit here, on the test set too.")
        if on_test > mse + margin + test_margin:
            return floor
    memorised = mse < low * (2 * SIGMAS) ** 2 / len(rows)  # the errors are too small to examine
    if memorised or _shaped_by_fitting(errors, rows, inputs_only, inputs):
        return floor
    why = (
        "the predictions beat every smooth fit here, by overfitting or by following structure "
        "finer than the gaps between rows. Predictions for a test set would show which."
    )
    return Floor(None, why, beaten=True)


def _mse(errors: Array) -> tuple[float, float]:
    """With its margin of sampling error, which is never taken as less than a Gaussian's."""
    squares = errors**2
    scatter = max(squares.std(), np.sqrt(2) * squares.mean())
    return float(squares.mean()), float(SIGMAS * scatter / np.sqrt(len(squares)))


def _shaped_by_fitting(errors: Array, rows: Rows, inputs_only: Exposed, inputs: Indices) -> bool:
    """Whether the errors differ from the true mean's, which are independent noise.

    Such noise enters the residuals of any other model with a slope of 1. A model that absorbs
    noise changes that slope, or passes one row's noise on to its neighbours with the sign turned.
    """
    mean = inputs_only.reference.mean
    theirs = errors[mean.informative]
    products = theirs * (mean.held_out[mean.informative] - theirs)
    chance = SIGMAS * products.std() / np.sqrt(len(products))
    if abs(products.mean()) > max(chance, MATERIAL_SLOPE * np.mean(theirs**2)):
        return True
    # A tree's neighbours are the rows of one leaf, which have one prediction.
    places = rows.inputs(slice(SAMPLE_ROWS))[:, inputs], np.asarray(rows.prediction)[:, None]
    agreements = (agreement(each, errors) for each in places)
    return any(each.share < -SIGMAS * each.error for each in agreements)
