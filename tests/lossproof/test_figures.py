from math import pi

import numpy as np
import pytest

from lossproof import figures
from lossproof.figures.svg import inline_svg
from numerics.sine import run_experiment


@pytest.fixture(scope="module")
def run():
    return run_experiment(training_points=2048, epochs=4)


def lines(axes):
    return {line.get_label(): line.get_xydata() for line in axes.lines}


def test_the_four_panels_share_one_axis_and_show_this_run(run):
    clean, noisy, rebuilt, shifted = figures.sine_panels(run).axes
    assert len(clean.get_shared_x_axes().get_siblings(clean)) == 4
    assert np.array_equal(noisy.collections[0].get_offsets()[:, 1], run.validation.y)
    for axes, span in ((rebuilt, (-2 * pi, 2 * pi)), (shifted, (0, 4 * pi))):
        curves = (np.sin, run.sgd.network, run.least_squares.network)
        for line, curve in zip(axes.lines, curves, strict=True):
            x, y = line.get_data()
            assert (x[0], x[-1]) == span and y == pytest.approx(curve(x))


def test_the_loss_is_drawn_against_its_floor(run):
    drawn = lines(figures.sine_loss(run).axes[0])
    assert drawn["SGD"].tolist() == [[e.number, e.validation_loss] for e in run.history]
    assert drawn["the floor, ½σ² = 0.5"][0, 1] == 0.5


def test_every_likelihood_peaks_where_the_error_is_least():
    likelihood, error = figures.shared_optimum().axes
    theta, halves = error.lines[0].get_data()
    peaks = [xy[np.argmax(xy[:, 1])] for name, xy in lines(likelihood).items() if "σ" in name]
    assert np.array(peaks) == pytest.approx(np.tile([theta[np.argmin(halves)], 1], (3, 1)))


def test_the_mses_lie_in_their_band():
    """Each of 60 points leaves the band once in 1,000, so six do so under once in 10⁷ figures."""
    (axes,) = figures.mse_convergence().axes
    edge = axes.collections[0].get_paths()[0].vertices
    points = lines(axes)["a fresh sample of N points"]

    def outside(scale):
        bands = (edge[edge[:, 0] == n, 1] for n in points[:, 0])
        return sum(
            not min(b) <= scale * e <= max(b) for b, e in zip(bands, points[:, 1], strict=True)
        )

    assert outside(1) < 6 <= outside(1.2)


def test_every_figure_renders_without_a_warning(run, recwarn):
    drawings = figures.sine_panels, figures.sine_loss, figures.sine_overview
    for figure in (
        *(d(run) for d in drawings),
        figures.shared_optimum(),
        figures.mse_convergence(),
    ):
        svg = inline_svg(figure, name="figure", description="")
        assert figure.canvas.manager is None  # pyplot does not hold it
        assert 5000 < len(svg) < 300_000 and "$" not in svg  # no unrendered mathtext
    assert not recwarn.list
