"""What only the order in time can show. Every series here is already in that order."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, special, stats

from numerics.auditing.evidence import MATERIAL_INEFFICIENCY, Departure, clipped, percent
from numerics.inputs import Array
from numerics.linear import fit_linear

MATERIAL_CORRELATION = 0.1
MATERIAL_DRIFT = 0.05
MAX_LAG = 60
STRETCHES = 6


def dependence(noise: Array, rank: int) -> list[Departure]:
    """Look for memory and drift, in the noise and in its size. The four share one test's level.

    `rank` is that of the model whose residuals these are.
    """
    level = clipped(noise - noise.mean())
    if len(level) < 3 * STRETCHES or not np.abs(level).std():
        return []
    memory, drift = _memory(level, "The noise", rank, share=0.6), _drift(level)
    if memory.established:  # which by itself makes the level wander and the size cluster
        return [memory]
    size = np.sqrt(np.abs(level))
    return [memory, drift, _memory(size, "The noise's size", 1, share=0.1), _changing_size(level)]


def lag_one(series: Array) -> float:
    return float(_autocorrelations(series, 1)[0])


def independent_share(series: Array) -> float:
    """Roughly, the share of the rows that an independent sample of equal worth would have."""
    correlation = abs(lag_one(clipped(series)))
    return (1 - correlation) / (1 + correlation)


def p_despite_memory(explained: Array, left: Array, freedom: int) -> float:
    """Test a fitted term against the rival account: that the noise is autocorrelated.

    The term stands if it helps an autoregression to forecast one step ahead. A slow trend does
    not, however real, so a term of few columns may pass by Bartlett's variance instead.
    """
    rows = len(left)
    if rows < 20 or lag_one(explained + left) < MATERIAL_CORRELATION:
        return 0.0
    # One lag for the term: more would profit from the gap that it leaves in the noise's spectrum.
    ratio = rows * np.log(_forecast_error(explained + left, 3) / _forecast_error(left, 1))
    # Least squares fits autocorrelated noise better than χ² allows for: by about twice, or, for a
    # fine curve that leaves memory behind, by the logarithm of the variance that each column takes.
    allowance = 2.0
    if freedom > rows / 40 and lag_one(left) > MATERIAL_CORRELATION:
        taken = explained @ explained / freedom / (left.var() + 1e-300)
        allowance = max(allowance, np.log1p(taken))
    p = float(special.chdtrc(freedom, max(ratio, 0) / allowance))
    if freedom <= 2:
        lags = rows // 8
        both = _autocorrelations(explained, lags) * _autocorrelations(left, lags)
        inflation = max(1 + 2 * both @ np.linspace(1, 0, lags), 1)
        statistic = explained @ explained / freedom / (left.var() * inflation + 1e-300)
        p = min(p, float(special.fdtrc(freedom, 12, statistic)))
    return p


def _memory(series: Array, what: str, rank: int, *, share: float) -> Departure:
    rows = len(series)
    lags = min(rows // 5, MAX_LAG)
    correlations = _autocorrelations(series, lags)
    # Fitting alone can make residuals this much anticorrelated.
    correlations += np.clip(-correlations, 0, rank / max(rows - rank, 1))
    each = 2 * special.ndtr(-np.abs(correlations) * np.sqrt(rows))
    each *= np.where(np.arange(lags) == 0, 2, 2 * lags) / share
    lag = int(np.abs(correlations).argmax() if each.min() < 1e-6 else each.argmin())
    words = f"{what} is autocorrelated in time: {correlations[lag]:+.2f} at lag {lag + 1}."
    return Departure(float(each[lag]), bool(abs(correlations[lag]) >= MATERIAL_CORRELATION), words)


def _drift(level: Array) -> Departure:
    stretches = np.array_split(level, STRETCHES)
    share = np.var([stretch.mean() for stretch in stretches]) / level.var()
    words = f"The noise's level drifts over time, which makes {percent(share)} of its variance."
    return Departure(stats.f_oneway(*stretches).pvalue / 0.1, bool(share >= MATERIAL_DRIFT), words)


def _changing_size(level: Array) -> Departure:
    stretches = np.array_split(level, STRETCHES)
    variances = np.array([np.mean(stretch**2) for stretch in stretches]) + 1e-12 * level.var()
    lost = 1 - 1 / (variances.mean() * np.mean(1 / variances))
    ratio = np.sqrt(variances.max() / variances.min())
    p = stats.f_oneway(*map(np.abs, stretches)).pvalue / 0.2
    words = f"The noise's spread changes over time, by a factor of {ratio:.2g}."
    return Departure(p, bool(lost >= MATERIAL_INEFFICIENCY), words)


def _autocorrelations(series: Array, lags: int) -> Array:
    centred = series - series.mean()
    if lags <= MAX_LAG:
        sums = np.array([centred[lag:] @ centred[:-lag] for lag in range(1, lags + 1)])
    else:
        size = fft.next_fast_len(len(series) + lags)
        sums = fft.irfft(np.abs(fft.rfft(centred, size)) ** 2, size)[1 : lags + 1]
    return sums / (centred @ centred or 1.0)


def _forecast_error(series: Array, lags: int) -> float:
    windows = sliding_window_view(series, 4)
    return float(fit_linear(windows[:, -1 - lags : -1], windows[:, -1]).rss) + 1e-300
