"""Assumptions 5, 6 and 7: the noise's shape and spread, judged by what they cost least squares."""

import numpy as np
from scipy import stats

from numerics.auditing.evidence import MATERIAL_INEFFICIENCY, Departure, judge, percent
from numerics.auditing.reference import Reference
from numerics.auditing.result import Finding, Status
from numerics.auditing.rows import SAMPLE_ROWS, chunks
from numerics.inputs import Array
from numerics.linear import fit_linear

SAMPLING_BIAS = 20  # rows × the information that Gaussian samples seem to have in excess
SHAPIRO_ROWS = 5000  # SciPy's p-value is accurate up to here


def inefficiency(noise: Array) -> float:
    """The share of the rows that least squares wastes, against the best loss for this noise.

    That is 1 − 1/(σ²·I), for the noise's Fisher information I. For any functions ψ,
    I ≥ E[ψ']ᵀ Cov[ψ]⁻¹ E[ψ'], and a few smooth ones come close without estimating a density.
    """
    centre = np.median(noise[:SAMPLE_ROWS])
    unit = np.quantile(np.abs(noise[:SAMPLE_ROWS] - centre), 0.68) or noise.std()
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
    deviations = np.sqrt(covariance.diagonal())
    slopes /= len(noise) * deviations
    # The ridge stops a small sample from finding information in its own accidents.
    ridge = np.diag([0, 1, 1, 1, 1, 1]) * (1 / len(noise) + 1e-6)
    correlation = covariance / np.outer(deviations, deviations) + ridge
    information = slopes @ fit_linear(correlation, slopes).params
    return float(1 - 1 / max(covariance[0, 0] * information - SAMPLING_BIAS / len(noise), 1))


def judge_shape(noise: Array, *, spare_rows: int, independent_share: float) -> Finding:
    # The rows are shuffled, so the first few are a thinned, nearly independent sample.
    thinned = noise[: max(int(len(noise) * independent_share), 8)]
    test = stats.shapiro if len(thinned) <= SHAPIRO_ROWS else stats.normaltest
    lost = inefficiency(noise)
    z = (noise - noise.mean()) / noise.std()
    squares = z * z
    skew, kurtosis = float(np.mean(squares * z)), float(np.mean(squares**2)) - 3
    figures = f"skewness {skew:.2f}, excess kurtosis {kurtosis:.2f}".replace("-0.00", "0.00")
    low, middle, high = np.quantile(z, (0.05, 0.5, 0.95))
    if abs(high + low - 2 * middle) > 0.08 * (high - low) and skew**2 > kurtosis / 4:
        form = f"is skewed to the {'right' if high + low > 2 * middle else 'left'}"
    else:
        form = f"has {'heavy' if kurtosis > 0 else 'light'} tails"
    words = (
        f"The noise {form} ({figures}), "
        f"which costs least squares {percent(lost)} of its efficiency."
    )
    departure = Departure(float(test(thinned).pvalue), lost >= MATERIAL_INEFFICIENCY, words)
    cost = (
        "is within what chance gives"
        if departure.p >= 0.05
        else f"costs least squares {percent(lost)} of its efficiency"
    )
    calm = f"The departure from a Gaussian ({figures}) {cost}."
    return judge(6, [departure], rows=spare_rows * independent_share, calm=calm)


def unequal_spread(reference: Reference) -> Departure:
    spread = reference.spread
    if not spread.varies:
        return Departure(1.0, False, "The spread shows no pattern in the inputs.")
    scale = reference.scale[:SAMPLE_ROWS]
    variances = np.clip(scale, *np.quantile(scale, (0.005, 0.995))) ** 2
    lost = 1 - 1 / (variances.mean() * np.mean(1 / variances))
    low, high = np.quantile(scale, (0.05, 0.95))
    if high < 1.2 * low:  # the change is confined to a few rows
        low, high = scale.min(), scale.max()
    words = (
        f"The variance is unequal: the spread changes {high / low:,.1f}-fold with "
        f"{spread.smooth.leading_names(spread.names)}, which costs least squares "
        f"{percent(lost)} of its efficiency."
    )
    return Departure(spread.smooth.p_terms, bool(lost >= MATERIAL_INEFFICIENCY), words)


def judge_additivity(reference: Reference, spread: Departure, seven: Finding, loss: str) -> Finding:
    """Noise that is not additive shows only as noise that depends on the inputs, which is 7."""
    if not spread.established:
        if seven.status is Status.TOO_LITTLE_DATA:
            return Finding(5, seven.status, "It can be tested only together with 7.")
        return Finding(
            5, Status.NO_DEPARTURE, "Tested with 7: the spread does not follow the mean."
        )
    if loss in ("poisson", "binary_cross_entropy"):
        words = "Tested with 7: the target is a count, and its variance follows its mean."
        return Finding(5, Status.VIOLATED, words)
    fitted, scale = reference.mean.fitted[:SAMPLE_ROWS], reference.scale[:SAMPLE_ROWS]
    follows = np.ptp(fitted) > 0 and abs(stats.spearmanr(fitted, scale).statistic) > 0.9
    if follows or loss in ("log_squared_error", "gamma_deviance"):
        words = "Tested with 7: the spread follows the mean, as when noise multiplies it."
        return Finding(5, Status.VIOLATED, words)
    words = (
        "Additive noise of unequal spread cannot be told from noise that is not additive: see 7."
    )
    return Finding(5, Status.UNTESTABLE, words)
