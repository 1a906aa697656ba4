"""Pictures of one run of the sine experiment."""

from math import pi

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from lossproof.figures.style import BLUE, INK, MUTED, RED, SHADE, styled
from numerics.sine import FLOOR, SHIFTED_RANGE, TRAINING_RANGE, Experiment


@styled
def sine_panels(experiment: Experiment) -> Figure:
    """The post's four panels: the sine, the noisy data, the reconstruction, the shifted range."""
    figure = Figure(figsize=(6.4, 6.8))
    _draw_panels(figure, experiment)
    return figure


@styled
def sine_loss(experiment: Experiment) -> Figure:
    """SGD's validation loss against its floor, and below it the error against the clean sine."""
    figure = Figure(figsize=(6.4, 5.6))
    _draw_training(figure, experiment)
    return figure


@styled
def sine_overview(experiment: Experiment) -> Figure:
    """`sine_panels` and `sine_loss`, side by side."""
    figure = Figure(figsize=(11, 6))
    halves = figure.add_gridspec(1, 2, wspace=0.04)
    _draw_panels(figure.add_subfigure(halves[0]), experiment)
    _draw_training(figure.add_subfigure(halves[1]), experiment)
    return figure


def _draw_panels(figure: Figure | SubFigure, experiment: Experiment) -> None:
    clean, noisy, rebuilt, shifted = figure.subplots(4, sharex=True)
    sgd, fitted, points = experiment.sgd, experiment.least_squares, experiment.validation

    x = np.linspace(*TRAINING_RANGE, 400)
    clean.set_title("The sine")
    clean.plot(x, np.sin(x), color=INK)

    noisy.set_title(f"The noisy data: {len(points.x):,} validation points")
    # As vectors, the points would add a megabyte to an SVG.
    noisy.scatter(points.x, points.y, s=1, color=MUTED, alpha=0.5, linewidths=0, rasterized=True)

    rebuilt.set_title("The reconstruction")
    _draw_fits(
        rebuilt, experiment, TRAINING_RANGE, sgd.reconstruction_mse, fitted.reconstruction_mse
    )
    rebuilt.legend(loc="center right")

    shifted.set_title("The range shifted by 2π")
    _draw_fits(shifted, experiment, SHIFTED_RANGE, sgd.shifted_mse, fitted.shifted_mse)
    shifted.axvspan(TRAINING_RANGE[1], SHIFTED_RANGE[1], label="never seen", **SHADE)
    shifted.legend(loc="center left")
    shifted.set_xticks(pi * np.arange(-2, 5), ["−2π", "−π", "0", "π", "2π", "3π", "4π"])
    shifted.set_xlabel("x")


def _draw_fits(
    axes: Axes, run: Experiment, span: tuple[float, float], sgd_mse: float, tanh_mse: float
) -> None:
    x = np.linspace(*span, 400)
    axes.plot(x, np.sin(x), color=MUTED, alpha=0.3, linewidth=4)
    axes.plot(x, run.sgd.network(x), color=BLUE, label=f"SGD, MSE {sgd_mse:.2g}")
    axes.plot(x, run.least_squares.network(x), "--", color=RED, label=f"tanh, MSE {tanh_mse:.2g}")


def _draw_training(figure: Figure | SubFigure, experiment: Experiment) -> None:
    loss, error = figure.subplots(2, sharex=True)
    numbers, rates, losses, errors = np.transpose(experiment.history)

    loss.set_title("Validation loss against its floor")
    loss.plot(numbers, losses, color=BLUE, label="SGD")
    loss.axhline(FLOOR, color=INK, linewidth=1, label=f"the floor, ½σ² = {FLOOR}")
    loss.axhline(experiment.noise_loss, color=INK, linestyle=":", label="the sine on these points")
    loss.legend(loc="upper right")

    error.set_title("MSE against the clean sine")
    error.semilogy(numbers, errors, color=BLUE, label="SGD")
    fitted = experiment.least_squares
    label = f"least squares, tanh 1-{fitted.network.width}-1"
    error.axhline(fitted.reconstruction_mse, color=RED, linestyle="--", label=label)
    lowered = rates < rates[0]
    if lowered.any():
        for axes in (loss, error):
            axes.axvspan(numbers[lowered][0] - 0.5, numbers[-1], **SHADE)
    error.legend(loc="upper right")
    error.set_xlabel(f"epoch (shaded: rate lowered to {rates[-1]:g})" if lowered.any() else "epoch")
    error.yaxis.set(major_formatter="{x:g}", minor_formatter="")
    error.set_xlim(0, numbers[-1])
