"""Pictures of the theorem and of Remark 2, computed from seeded samples."""

import numpy as np
from matplotlib.figure import Figure
from scipy.optimize import minimize_scalar
from scipy.stats import norm

from lossproof.figures.style import BLUE, INK, MUTED, RED, SHADE, styled
from numerics import fit_linear
from numerics.noise import mse, mse_bounds


@styled
def shared_optimum(*, seed: int = 0) -> Figure:
    """The likelihood and the squared error of the line y = θx, on one θ axis.

    The likelihood's peak is found from SciPy's normal density by a general optimiser, the
    error's trough by `fit_linear`, so their agreement is a result and not a drawing.
    """
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, 30)
    y = 2 * x + rng.normal(size=len(x))
    fit = fit_linear(x[:, None], y)
    trough = fit.params[0]
    thetas = trough + np.linspace(-1.5, 1.5, 301)

    def surprise(theta: float, sigma: float) -> float:
        return -norm.logpdf(y, theta * x, sigma).sum()

    figure = Figure(figsize=(6.4, 5.2))
    likelihood, error = figure.subplots(2, sharex=True)
    likelihood.set_title("The likelihood of y = θx, relative to its peak: σ sets only the width")
    for sigma, dashes in ((0.5, ":"), (1, "-"), (2, "--")):
        peak = minimize_scalar(surprise, args=(sigma,))
        heights = np.exp(peak.fun + norm.logpdf(y, np.outer(thetas, x), sigma).sum(axis=1))
        label = f"σ = {sigma}: argmax {peak.x:.4f}"
        likelihood.plot(thetas, heights, dashes, color=BLUE, label=label)
        likelihood.plot(peak.x, 1, "o", color=BLUE)
    likelihood.set_ylim(0, 1.25)
    likelihood.legend(loc="upper left")

    error.set_title("The squared error, ½ Σ (y − θx)²")
    halves = ((y - np.outer(thetas, x)) ** 2).sum(axis=1) / 2
    error.plot(thetas, halves, color=RED, label=f"argmin {trough:.4f}")
    error.plot(trough, fit.rss / 2, "o", color=RED)
    error.set_xlabel("θ")
    error.legend(loc="lower left")
    for axes in (likelihood, error):
        axes.axvline(trough, color=MUTED, linewidth=1, zorder=0)
    return figure


@styled
def mse_convergence(*, seed: int = 0) -> Figure:
    """The training MSE of linear fits to fresh samples of growing size, in its exact χ² band."""
    rng = np.random.default_rng(seed)
    sigma, rank, false_alarm = 1.0, 5, 1e-3
    truth = rng.normal(size=rank)
    sizes = np.geomspace(20, 100_000, 60).astype(int)

    def training_mse(rows: int) -> float:
        design = rng.normal(size=(rows, rank))
        y = design @ truth + rng.normal(0, sigma, rows)
        return mse(fit_linear(design, y).predict(design), y)

    figure = Figure(figsize=(6.4, 3.8))
    axes = figure.subplots()
    axes.set_title(f"The MSE closes on σ²: linear fits with p = {rank} parameters")
    low, high = mse_bounds(sigma, sizes, rank=rank, false_alarm=false_alarm)
    axes.fill_between(sizes, low, high, label=f"exact {1 - false_alarm:.1%} χ² band", **SHADE)
    axes.axhline(sigma**2, color=INK, linewidth=1, label=f"σ² = {sigma**2:g}")
    axes.plot(sizes, sigma**2 * (1 - rank / sizes), "--", color=RED, label="σ² (N − p) / N")
    errors = [training_mse(rows) for rows in sizes]
    axes.plot(sizes, errors, "o", color=BLUE, markersize=3.5, label="a fresh sample of N points")
    axes.set(xscale="log", xlabel="N", ylabel="training MSE")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.legend(loc="upper right")
    return figure
