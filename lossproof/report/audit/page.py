"""One HTML page: the answer, the findings, and a plot that shows each."""

import textwrap
import warnings
from pathlib import Path

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import special

from lossproof.figures.style import AMBER, BLUE, INK, MUTED, RED, page_style
from lossproof.figures.svg import inline_svg
from lossproof.notation.terminal import plain
from lossproof.report.audit import AuditSubject, answer, derivation_command, faults, headline, tone
from lossproof.report.rendering import render
from numerics.auditing import Audit, Plot
from numerics.inputs import Array

LABEL_WIDTH = 34  # characters that fit along an axis
LINE_HEIGHT = 0.17  # inches


def page(result: Audit, subject: AuditSubject) -> str:
    figures: dict[int, tuple[str, int, Markup, str]] = {}  # by identity, as findings share plots
    links: dict[int, list[str]] = {}
    for finding in result.findings:
        for plot in finding.plots:
            if id(plot) not in figures:
                name = f"plot-{len(figures) + 1}"
                figures[id(plot)] = (
                    name,
                    finding.number,
                    _svg(plot, name, finding.rows),
                    plot.caption,
                )
            links.setdefault(finding.number, []).append(figures[id(plot)][0])
    return render(
        "audit.html",
        result=result,
        subject=subject,
        answer=answer(result),
        tone=tone(result),
        faults=faults(result),
        headline=headline(result),
        command=derivation_command(result),
        figures=list(figures.values()),
        links=links,
    )


def is_page(path: Path) -> bool:
    """Whether this file is an earlier audit's page, which may be replaced."""
    with path.open("rb") as file:
        head = file.read(2000)
    return head.startswith(b"<!DOCTYPE html>") and b"<title>Audit of " in head


def _svg(plot: Plot, name: str, rows: tuple[int, ...]) -> Markup:
    labels = [textwrap.fill(plain(each), LABEL_WIDTH) for each in (plot.x_label, plot.y_label)]
    x_lines, y_lines = (label.count("\n") for label in labels)
    with page_style(), warnings.catch_warnings():
        # The browser sets the text, so a glyph that Matplotlib's font lacks does no harm.
        warnings.filterwarnings("ignore", "Glyph")
        figure = Figure(figsize=(3.8 + LINE_HEIGHT * y_lines, 2.9 + LINE_HEIGHT * x_lines))
        axes = figure.subplots()
        axes.set(xlabel=labels[0], ylabel=labels[1])
        axes.locator_params(nbins=5)
        for (label, (x, y)), colour in zip(plot.series.items(), (BLUE, AMBER), strict=False):
            if plot.form == "distributions":
                axes.ecdf(x, color=colour, label=label)
                continue
            if plot.form == "quantiles":
                x = special.ndtri((np.argsort(np.argsort(y)) + 0.5) / len(y))
                axes.plot(*[[x.min(), x.max()]] * 2, color=RED, linewidth=1, zorder=3)
            else:
                trend = _running_mean(x[plot.marked :], y[plot.marked :])
                axes.plot(*trend, color=colour if label else RED, label=label, zorder=3)
            _dots(axes, x, y, colour, rows[: plot.marked], faint=bool(label))
        if len(plot.series) > 1:
            axes.legend()
        return inline_svg(figure, name=name, description=plot.caption)


def _dots(axes: Axes, x: Array, y: Array, colour: str, rows: tuple[int, ...], faint: bool) -> None:
    opacity = float(np.clip(12 / np.sqrt(len(x)), 0.3, 0.8)) / (2 if faint else 1)
    if y.min() < 0 < y.max():
        axes.axhline(0, color=MUTED, linewidth=0.8)
    axes.plot(x, y, ".", color=colour, markersize=4, markeredgewidth=0, alpha=opacity)
    for row, *place in zip(rows, x, y, strict=False):
        axes.plot(*place, "o", color=RED, markerfacecolor="none")
        side = -1 if place[0] > (x.min() + x.max()) / 2 else 1
        axes.annotate(
            f"row {row}",
            (place[0], place[1]),
            xytext=(7 * side, -3),
            textcoords="offset points",
            horizontalalignment="right" if side < 0 else "left",
            color=INK,
            fontsize=8,
        )


def _running_mean(x: Array, y: Array) -> tuple[Array, Array]:
    """Over bins of about equal counts, which never part equal values of x."""
    bins = max(round(len(x) ** 0.4), 4)
    edges = np.unique(np.quantile(x, np.arange(1, bins) / bins))
    which = np.unique(np.searchsorted(edges, x), return_inverse=True)[1]
    counts = np.bincount(which)
    return np.bincount(which, x) / counts, np.bincount(which, y) / counts
