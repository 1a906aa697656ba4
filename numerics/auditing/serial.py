"""What only the order in time can show. Every series here is already in that order."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, special

from numerics.auditing.evidence import Anova, Departure, percent, unequal_variance_cost
from numerics.auditing.result import Plot
from numerics.auditing.thresholds import Level, Material
from numerics.inputs import Array
from numerics.linear import fit_linear

MAX_LAG = 60
STRETCHES = 6
MIN_ROWS = 3 * STRETCHES
FINE_CURVE = 1 / 40  # columns a row
BARTLETT_FREEDOM = 12  # of a long-run variance whose window spans an eighth of the rows


def dependence(noise: Array, time: Array, rank: int, *, in_size: bool) -> list[Departure]:
    """Look for autocorrelation and drift in the noise, and perhaps in its size.

    `noise` is already trimmed of outliers. `rank` is that of the model that left it.
    """
    noise = noise - noise.mean()
    size = np.abs(noise)
    if len(noise) < MIN_ROWS or not size.std():
        return []
    caption = "The noise in time. Its running mean should stay near zero."
    over_time = Plot.of(caption, ("time", time), ("standardised noise", noise))
    memory = _memory(Level.MEMORY, noise, "noise", rank, over_time)
    if memory.established:  # which by itself makes the level wander and the size cluster
        return [memory]
    stretch = np.arange(len(noise)) * STRETCHES // len(noise)
    drift = Anova.of(noise, stretch)
    share = drift.means.var() / noise.var()
    words = f"The noise's level drifts over time, which makes {percent(share)} of its variance."
    found = [memory, Departure(Level.DRIFT, drift.p, share >= Material.DRIFT, words, [over_time])]
    if not in_size:
        return found

    caption = "The noise's size in time. Its running mean should be level."
    over_time = Plot.of(caption, ("time", time), ("size of the noise", size))
    variances = np.bincount(stretch, noise**2) / drift.counts + 1e-12 * noise.var()
    ratio = np.sqrt(variances.max() / variances.min())
    words = f"The noise's spread changes over time, by a factor of {ratio:.2g}."
    material = unequal_variance_cost(variances) >= Material.INEFFICIENCY
    return [
        *found,
        _memory(Level.MEMORY_OF_SIZE, np.sqrt(size), "noise's size", 1, over_time),
        Departure(Level.DRIFT_OF_SIZE, Anova.of(size, stretch).p, material, words, [over_time]),
    ]


def lag_one(series: Array) -> float:
    return float(_autocorrelations(series, 1)[0])


def independent_share(series: Array) -> float:
    """Roughly, the share of the rows that an independent sample of equal worth would have."""
    correlation = abs(lag_one(series))
    return (1 - correlation) / (1 + correlation)


def p_despite_memory(explained: Array, left: Array, freedom: int) -> float:
    """Test a fitted term against the alternative that the noise is autocorrelated.

    The term stands if it helps an autoregression to forecast one step ahead. A slow trend does
    not, however real, so a term of few columns may pass by Bartlett's variance instead.
    """
    rows = len(left)
    if rows < MIN_ROWS or lag_one(explained + left) < Material.CORRELATION:
        return 0.0
    # One lag for the term: more would profit from the gap that it leaves in the noise's spectrum.
    ratio = rows * np.log(_forecast_error(explained + left, 3) / _forecast_error(left, 1))
    # Least squares fits autocorrelated noise better than χ² allows for: by about twice, or, for a
    # fine curve that leaves memory behind, by the logarithm of the variance that each column takes.
    allowance = 2.0
    if freedom > FINE_CURVE * rows and lag_one(left) > Material.CORRELATION:
        taken = explained @ explained / freedom / (left.var() + 1e-300)
        allowance = max(allowance, np.log1p(taken))
    p = float(special.chdtrc(freedom, max(ratio, 0) / allowance))
    if freedom <= 2:
        lags = rows // 8
        both = _autocorrelations(explained, lags) * _autocorrelations(left, lags)
        inflation = max(1 + 2 * both @ np.linspace(1, 0, lags), 1)
        statistic = explained @ explained / freedom / (left.var() * inflation + 1e-300)
        p = min(p, float(special.fdtrc(freedom, BARTLETT_FREEDOM, statistic)))
    return p


def _memory(level: float, series: Array, what: str, rank: int, over_time: Plot) -> Departure:
    rows = len(series)
    lags = min(rows // 5, MAX_LAG)
    correlations = _autocorrelations(series, lags)
    # Fitting alone can make residuals this much anticorrelated.
    correlations += np.clip(-correlations, 0, rank / max(rows - rank, 1))
    # Half of the level goes to the first lag.
    alternatives = np.where(np.arange(lags) == 0, 2, 2 * lags)
    each = 2 * special.ndtr(-np.abs(correlations) * np.sqrt(rows)) * alternatives
    best = int(np.abs(correlations).argmax() if each.min() < 1e-6 else each.argmin())
    lag, correlation = best + 1, correlations[best]
    # Among rare events, one coincidence makes a large correlation, and as large a standard error.
    squares = (series - series.mean()) ** 2
    error = max(np.sqrt(squares[lag:] @ squares[:-lag]) / squares.sum(), rows**-0.5)
    p = float(2 * special.ndtr(-abs(correlation) / error) * alternatives[best])
    words = f"The {what} is autocorrelated in time: {correlation:+.2f} at lag {lag}."
    lagged = Plot.of(
        f"The {what} against itself at lag {lag}. Without autocorrelation the line is level.",
        (f"{what}, earlier", series[:-lag]),
        (what, series[lag:]),
    )
    material = abs(correlation) >= Material.CORRELATION
    return Departure(level, p, material, words, [over_time, lagged])


def _autocorrelations(series: Array, lags: int) -> Array:
    centred = series - series.mean()
    if lags <= MAX_LAG:
        sums = np.correlate(np.append(centred[1:], np.zeros(lags)), centred)
    else:
        size = fft.next_fast_len(len(series) + lags)
        sums = fft.irfft(np.abs(fft.rfft(centred, size)) ** 2, size)[1 : lags + 1]
    return sums / (centred @ centred or 1.0)


def _forecast_error(series: Array, lags: int) -> float:
    windows = sliding_window_view(series, 4)
    return float(fit_linear(windows[:, -1 - lags : -1], windows[:, -1]).rss) + 1e-300
