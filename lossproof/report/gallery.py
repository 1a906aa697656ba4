"""The bundled work's figures, each computed by this run."""

from typing import NamedTuple

from markupsafe import Markup

from lossproof import figures
from lossproof.figures.svg import inline_svg
from numerics.sine import FLOOR, run_experiment


class Plate(NamedTuple):
    anchor: str
    title: str
    caption: str
    svg: Markup


def plates() -> list[Plate]:
    run = run_experiment(seed=0)
    sgd, tanh = run.sgd, run.least_squares
    drawn = [
        (
            "figure:optimum",
            figures.shared_optimum(),
            "The likelihood and the squared error, with their optima",
            "The peaks come from a general optimiser on the normal density, and the trough from "
            "least squares. Equation (12) says that they agree, whatever σ is.",
        ),
        (
            "figure:mse",
            figures.mse_convergence(),
            "The MSE closes on σ²",
            "Each dot is the training MSE of a linear fit to a fresh sample. The band is exact: "
            "N·MSE/σ² is χ² with N − p degrees of freedom.",
        ),
        (
            "figure:sine",
            figures.sine_panels(run),
            "The sine experiment",
            f"Against the clean sine, SGD ends at an MSE of {sgd.reconstruction_mse:.2g} and a "
            f"small tanh network at {tanh.reconstruction_mse:.2g}. On the shifted range they score "
            f"{sgd.shifted_mse:.3g} and {tanh.shifted_mse:.3g}.",
        ),
        (
            "figure:sine-loss",
            figures.sine_loss(run),
            "The loss against its floor",
            f"The validation loss ends at {sgd.validation_loss:.4f}. The floor is ½σ² = {FLOOR}, "
            f"and the sine itself scores {run.noise_loss:.4f} on these points.",
        ),
    ]
    return [
        Plate(anchor, title, caption, inline_svg(figure, name=anchor, description=title))
        for anchor, figure, title, caption in drawn
    ]
