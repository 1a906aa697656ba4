"""One HTML page, with residual, quantile and scale plots."""

import warnings

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import special

from lossproof.figures.style import BLUE, MUTED, RED, page_style
from lossproof.figures.svg import inline_svg
from lossproof.notation.terminal import plain
from lossproof.report.audit import Subject, derivation_command, headline
from lossproof.report.rendering import render
from numerics.auditing import Audit
from numerics.auditing.result import Residuals
from numerics.inputs import Array


def page(result: Audit, subject: Subject) -> str:
    return render(
        "audit.html",
        result=result,
        subject=subject,
        headline=headline(result),
        command=derivation_command(result),
        plots=[] if result.residuals is None else _plots(result.residuals),
    )


def _plots(sample: Residuals) -> list[tuple[Markup, str]]:
    plots = []
    for name, draw in (("residuals", _residuals), ("quantiles", _quantiles), ("scale", _scale)):
        with page_style(), warnings.catch_warnings():
            # The browser sets the text, so a glyph that Matplotlib's font lacks does no harm.
            warnings.filterwarnings("ignore", "Glyph")
            figure = Figure(figsize=(3.8, 2.9))
            caption = draw(figure.subplots(), sample)
            plots.append((inline_svg(figure, name=name, description=caption), caption))
    return plots


def _residuals(axes: Axes, sample: Residuals) -> str:
    axes.axhline(0, color=MUTED, linewidth=0.8)
    _dots(axes, sample.prediction, sample.residual)
    axes.plot(*_binned(sample.prediction, sample.residual), color=RED)
    axes.set(xlabel="prediction", ylabel="target − prediction")
    return "Residuals (assumption 3). With the right mean, their running average stays near zero."


def _quantiles(axes: Axes, sample: Residuals) -> str:
    observed = np.sort(sample.standardised)
    expected = special.ndtri((np.arange(len(observed)) + 0.5) / len(observed))
    _dots(axes, expected, observed)
    axes.plot(expected[[0, -1]], expected[[0, -1]], color=RED, linewidth=1)
    axes.set(xlabel="Gaussian quantile", ylabel="standardised noise")
    return "Quantiles (assumption 6), with mean and spread mended. A Gaussian follows the line."


def _scale(axes: Axes, sample: Residuals) -> str:
    along, mean_square = _binned(sample.along, sample.noise**2)
    _dots(axes, sample.along, np.abs(sample.noise))
    axes.plot(along, np.sqrt(mean_square), color=RED)
    axes.set(xlabel=plain(sample.along_name)[:50], ylabel="size of the noise", ylim=(0, None))
    return (
        "Scale (assumptions 5 and 7). With equal variance, the running root mean square is level."
    )


def _dots(axes: Axes, x: Array, y: Array) -> None:
    opacity = float(np.clip(12 / np.sqrt(len(x)), 0.3, 0.8))
    axes.plot(x, y, ".", color=BLUE, markersize=4, markeredgewidth=0, alpha=opacity)


def _binned(x: Array, y: Array) -> tuple[Array, Array]:
    groups = np.array_split(np.argsort(x, kind="stable"), int(np.clip(len(x) // 40, 2, 20)))
    return np.array([x[rows].mean() for rows in groups]), np.array(
        [y[rows].mean() for rows in groups]
    )
