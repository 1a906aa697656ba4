"""`lossproof sine`: run the post's experiment."""

import argparse
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import sqrt
from pathlib import Path
from statistics import fmean
from typing import Any

from lossproof.errors import InputError
from lossproof.notation.terminal import paint, plain
from numerics.sine import FLOOR, Epoch, Experiment, run_experiment
from numerics.sine.relu import EPOCHS

SCORES = ("validation_loss", "reconstruction_mse", "shifted_mse", "seconds")
PLOT_TYPES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
PUBLISHED_LOSS, PUBLISHED_MSE = 0.506, 0.004


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--seed",
        type=int,
        default=0,
        metavar="N",
        help="seed of the data, the first weights and the shuffles (default: 0)",
    )
    parser.add_argument("--json", action="store_true", help="print the results as JSON")
    parser.add_argument(
        "--plot", type=Path, metavar="FILE", help=f"draw the run ({', '.join(PLOT_TYPES)})"
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.seed < 0:
        raise InputError(f"--seed must be 0 or more, not {arguments.seed}")
    if arguments.plot:
        # Before the run, so that a slip or a missing extra costs no wait.
        _check_plot(arguments.plot)
        from lossproof.figures import sine_overview

    with _progress() as on_epoch:
        experiment = run_experiment(seed=arguments.seed, on_epoch=on_epoch)
    print(json.dumps(_as_json(experiment), indent=2) if arguments.json else _summary(experiment))
    if arguments.plot:
        sine_overview(experiment).savefig(arguments.plot)
        print(f"Wrote {plain(str(arguments.plot))}", file=sys.stderr)
    return 0


def _check_plot(path: Path) -> None:
    if path.suffix.lower() not in PLOT_TYPES:
        raise InputError(f"cannot draw {path}: its name must end in {', '.join(PLOT_TYPES)}")
    if not path.parent.is_dir():
        raise InputError(f"cannot draw {path}: there is no folder {path.parent}")


@contextmanager
def _progress() -> Iterator[Callable[[Epoch], None] | None]:
    """One line on a terminal, redrawn each epoch and wiped at the end. A log gets nothing."""
    if not sys.stderr.isatty():
        yield None
        return

    def redraw(line: str) -> None:
        print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)

    def show(epoch: Epoch) -> None:
        bar = ("#" * (20 * epoch.number // EPOCHS)).ljust(20, ".")
        redraw(
            f"[{bar}] epoch {epoch.number}/{EPOCHS}  rate {epoch.rate:g}  "
            f"loss {epoch.validation_loss:.4f}"
            if epoch.number < EPOCHS
            else "fitting the tanh network"
        )

    try:
        yield show
    finally:
        redraw("")


def _as_json(experiment: Experiment) -> dict[str, Any]:
    sgd, fitted = experiment.sgd, experiment.least_squares
    return {
        "seed": experiment.seed,
        "floor": FLOOR,
        "noise_loss": experiment.noise_loss,
        "sgd": {name: getattr(sgd, name) for name in SCORES},
        "least_squares": {name: getattr(fitted, name) for name in SCORES},
        "tanh_network": {"width": fitted.network.width, "converged": fitted.network.converged},
        "history": [epoch._asdict() for epoch in experiment.history],
    }


def _summary(experiment: Experiment) -> str:
    def row(name: str, loss: str, error: str = "", shifted: str = "", seconds: str = "") -> str:
        return f"{name:<28}{loss:>10}{error:>14}{shifted:>14}{seconds:>9}".rstrip()

    spread = FLOOR * sqrt(2 / len(experiment.validation.x))
    tanh = experiment.least_squares.network
    fits: dict[str, Any] = {
        "SGD, ReLU 1-50-50-1": experiment.sgd,
        f"least squares, tanh 1-{tanh.width}-1": experiment.least_squares,
    }
    lines = [
        f"y = sin x + N(0, 1) on [-2π, 2π]: {len(experiment.training.x):,} points to train, "
        f"{len(experiment.validation.x):,} to validate, seed {experiment.seed}",
        "",
        paint(row("", "validation", "MSE against", "the same on"), "bold"),
        paint(row("", "loss", "the sine", "[0, 4π]", "seconds"), "bold"),
        *(
            row(
                name,
                f"{fit.validation_loss:.4f}",
                f"{fit.reconstruction_mse:.5f}",
                f"{fit.shifted_mse:.2f}",
                f"{fit.seconds:.1f}",
            )
            for name, fit in fits.items()
        ),
        paint(row("the sine itself", f"{experiment.noise_loss:.4f}", "0", "0"), "dim"),
        paint(row("the post's SGD run", f"{PUBLISHED_LOSS}", f"{PUBLISHED_MSE}"), "dim"),
        "",
        f"The floor is ½σ² = {FLOOR}, give or take {spread:.3f} on a validation set of this size.",
        "SGD's MSE against the sine, averaged over the last 10 epochs at each rate:",
    ]
    for rate in dict.fromkeys(epoch.rate for epoch in experiment.history):
        errors = [epoch.reconstruction_mse for epoch in experiment.history if epoch.rate == rate]
        lines.append(f"  {fmean(errors[-10:]):.4f} at {rate:g}")
    if not tanh.converged:
        lines.append(paint("The tanh fit stopped short of a minimum.", "yellow"))
    return "\n".join(lines)
