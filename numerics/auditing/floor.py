"""The noise floor, which no model can get under on new data, and the overfitting that it shows."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from numerics.auditing.diagnostics import Diagnostics, rounding_error
from numerics.auditing.evidence import Departure, percent
from numerics.auditing.neighbours import NeighbourCorrelation
from numerics.auditing.reference import ReferenceModel
from numerics.auditing.result import Plot
from numerics.auditing.rows import AuditRows
from numerics.auditing.thresholds import Evidence, Level, Material, RowCount
from numerics.inputs import Array, Indices

WIDEST = 4  # an interval whose ends differ by more says nothing useful
LEAST_TAIL_INDEX = 2.2  # below 2 there is no variance
MISSED_SIGMAS = 1.5  # standard errors of the neighbours' correlation that may be hidden structure
SPARSE = "with this many inputs, the rows are too sparse to tell noise from signal."


@dataclass(frozen=True)
class Floor:
    interval: tuple[float, float] | None
    why_not: str = ""
    beaten: bool = False  # withdrawn because the predictions got under it, for an unknown reason
    sparse: bool = False

    def is_above(self, mse: float) -> bool:
        return self.interval is not None and mse < self.interval[0]

    def beside(self, mse: float) -> str:
        if self.interval is None:
            return f"Cannot tell: {self.why_not} The MSE is {mse:.4g}."
        low, high = self.interval
        start = f"The noise's variance is between {low:.4g} and {high:.4g}. The MSE is {mse:.4g}"
        if mse < low:
            return f"{start}, below the floor: on training data, that is overfitting."
        if mse > high:
            return f"{start}: a better model could remove {percent(1 - high / mse)} of it or more."
        if not low:
            return f"{start}: the data have no noise beyond rounding."
        most = f"could remove {percent(1 - low / mse)} of it at most."
        if self.sparse:
            return (
                f"{start}: a smooth model {most} These rows are too sparse to show finer "
                "structure, so the audit cannot tell whether any other model could do better."
            )
        return f"{start}, which is at the floor: a better model {most}"


def noise_floor(rows: AuditRows, noise: Diagnostics, *, related: bool) -> Floor:
    """Bound σ² above by a flexible model's error, and below by that less what it may have missed.

    Differences between neighbouring targets alone would count the mean's slope as noise, which
    in ten dimensions is most of what they measure. So neighbours only check the residuals.
    `related` says whether the inputs were found to inform the target.
    """
    if noise.noiseless:
        return Floor((0.0, rounding_error(rows.y) ** 2))
    mean, near, sigmas = noise.reference.mean, noise.neighbours, Evidence.SIGMAS
    spare = len(mean.noise) - mean.smooth.basis.rank
    if why_not := _objection(rows, noise, spare, related):
        return Floor(None, why_not)
    squares = (mean.noise - mean.noise.mean()) ** 2
    variance = squares.mean()
    scatter = squares / variance - 1
    deviation = max(scatter.std(), 1.0)
    error = deviation / np.sqrt(spare * noise.independent_share)
    # A sample variance usually falls short when tails are heavy (the Cornish-Fisher term).
    skew = np.mean(scatter * scatter * scatter) / deviation**3 / np.sqrt(spare)
    high = variance * np.exp(error * (sigmas + max(skew, 0) * (2 * sigmas**2 + 1) / 6))
    low = variance * np.exp(-sigmas * error)
    if high > WIDEST * low or _tail_index(squares) < LEAST_TAIL_INDEX:
        return Floor(None, "a few far-out rows make most of the variance, which may be infinite.")
    if not _saturated(rows, mean.smooth.basis.rank):
        seen = max(near.share, 0)
        low -= mean.variance * (seen + (seen + MISSED_SIGMAS * near.error) / max(near.reach, 1e-9))
    if high > WIDEST * low:
        return Floor(None, SPARSE)
    return Floor((float(low), float(high)), sparse=near.sparse)


def _objection(rows: AuditRows, noise: Diagnostics, spare: int, related: bool) -> str:
    near = noise.neighbours
    if noise.time_share < 0.5 or (noise.time_share < 1 and near.follows_time):
        return "the noise is correlated in time, so part of it looks like signal."
    if noise.group_share < 1 and rows.grouped_by:
        return f"what rows with {rows.grouped_by} share may be signal or noise."
    if spare * noise.group_share < RowCount.FLOOR:
        return f"there are too few {'groups' if noise.group_share < 1 else 'rows'}."
    # Where neighbours are far apart, even a faint correlation may be part of something large.
    if near.exceeds(Material.HIDDEN_NOISE) or (near.sparse and near.share > 2 * near.error):
        return "nearby rows share something that no smooth model here could follow."
    return SPARSE if near.sparse and not related else ""


def _saturated(rows: AuditRows, rank: int) -> bool:
    """Whether the model has a parameter for each distinct input, and so can miss nothing."""
    if len(np.unique(rows.inputs(slice(4 * rank)).sum(axis=1))) > rank:  # the usual case, quickly
        return False
    return len(np.unique(rows.inputs(slice(RowCount.SAMPLE)), axis=0)) <= rank


def _tail_index(squares: Array) -> float:
    """Hill's estimate of the power at which the tail falls."""
    count = int(np.sqrt(len(squares)))
    top = np.log(np.partition(squares, -count)[-count:] + 1e-300)
    return float(2 / max(top.mean() - top.min(), 1e-9))


def against_predictions(
    floor: Floor,
    rows: AuditRows,
    test: AuditRows | None,
    reference: ReferenceModel,
    inputs: Indices,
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
    interpolated = np.mean(np.abs(errors) <= rounding_error(rows.y)) > 0.5
    if interpolated or _shaped_by_fitting(errors, rows, reference, inputs):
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
    return float(squares.mean()), float(Evidence.SIGMAS * scatter / np.sqrt(len(squares)))


def _shaped_by_fitting(
    errors: Array, rows: AuditRows, reference: ReferenceModel, inputs: Indices
) -> bool:
    """Whether the errors differ from the true mean's, which are independent noise.

    Such noise enters the residuals of any other model with a slope of 1. A model that absorbs
    noise changes that slope, or passes one row's noise on to its neighbours with the sign turned.
    """
    mean = reference.mean
    theirs = errors[mean.informative]
    products = theirs * (mean.held_out[mean.informative] - theirs)
    chance = Evidence.SIGMAS * products.std() / np.sqrt(len(products))
    if abs(products.mean()) > max(chance, Material.EXCESS_ERROR * np.mean(theirs**2)):
        return True
    # A tree's neighbours are the rows of one leaf, which have one prediction.
    places = rows.inputs(slice(RowCount.SAMPLE))[:, inputs], np.asarray(rows.prediction)[:, None]
    found = (NeighbourCorrelation.of(each, reference.target.trimmed(errors)) for each in places)
    return any(each.share < -Evidence.SIGMAS * each.error for each in found)


def below_floor(errors: Array, reference: ReferenceModel, mse: float) -> Departure:
    words = (
        f"Overfitting: the MSE of {mse:.4g} is below the noise floor, so the predictions "
        "follow the noise. Audit predictions for rows that the model was not trained on."
    )
    sizes = {"the predictions": np.abs(errors), "the noise": np.abs(reference.mean.noise)}
    caption = "The predictions' errors are smaller than the noise, which no model can foresee."
    return Departure(1.0, 0.0, True, words, [Plot.distributions(caption, "size of error", sizes)])


def worse_on_test_set(
    errors: Array, test_errors: Array, test: AuditRows, inputs_only: Diagnostics
) -> Departure:
    """Whether the error grows from the training set to the test set, as overfitting makes it.

    A harder test set makes it grow too, but then so does the reference model's held-out error.
    """
    mean, trimmed = inputs_only.reference.mean, inputs_only.reference.target.trimmed
    theirs = trimmed(errors[mean.informative]) ** 2, trimmed(test_errors) ** 2
    ours = trimmed(mean.held_out[mean.informative]) ** 2, trimmed(test.y - mean.at(test)) ** 2

    def p_of_rise(training: Array, testing: Array) -> float:
        variance = training.var() / len(training) + testing.var() / len(testing)
        z = (testing.mean() - training.mean()) / np.sqrt(variance or np.inf)
        return float(special.ndtr(-z * np.sqrt(inputs_only.independent_share)))

    # Each set's errors as a ratio to the reference model's, linearised row by row.
    relative = []
    for own, reference in zip(theirs, ours, strict=True):
        unit = reference.mean() or 1.0
        relative.append((own - own.mean() * (reference / unit - 1)) / unit)
    ratios = [each.mean() for each in relative]
    p = max(p_of_rise(*theirs), p_of_rise(*relative))
    kept = 1 - Material.TEST_ERROR
    mse, test_mse = np.mean(errors**2), np.mean(test_errors**2)
    material = ratios[0] < min(kept * ratios[1], 1) and mse < kept * test_mse
    words = (
        f"Overfitting: the MSE is {mse:.4g} on the training set but {test_mse:.4g} on the test "
        "set, a rise that a smooth fit's held-out errors do not share."
    )
    sizes = {"training": np.abs(errors), "test": np.abs(test_errors)}
    plot = Plot.distributions("The errors are larger on the test set.", "size of error", sizes)
    return Departure(Level.TEST_ERROR, p, material, words, [plot])
