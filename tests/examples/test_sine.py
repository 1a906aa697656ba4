"""The post's experiment, run once at full size.

No theory gives the spread of SGD's path, so its bounds are the post's claims. docs/sine.md shows
how they fare on other seeds.
"""

from math import pi
from statistics import fmean, median

import numpy as np
import pytest
from scipy.stats import chi2

from numerics.sine import run_experiment
from numerics.sine.data import error_against_sine
from tests.examples.chance import plausible


@pytest.fixture(scope="module")
def run():
    return run_experiment(seed=0)


@pytest.mark.confirms("Sine experiment", "Remark 2")
def test_the_validation_loss_settles_at_half_sigma_squared(run):
    """The validation loss settles at ½σ² = 0.5, which is what the sine itself scores.

    Over the last 20 epochs it is within 0.005 of the sine's score on the same points. Control:
    over the first 5 it is not. False alarms: 1e-9, for the sine's score.
    """
    n = len(run.validation.x)
    assert plausible(run.noise_loss, chi2(n, scale=0.5 / n))

    excess = [epoch.validation_loss - run.noise_loss for epoch in run.history]
    assert abs(fmean(excess[-20:])) < 0.005 < fmean(excess[:5])


@pytest.mark.confirms("Sine experiment")
def test_sgd_recovers_the_sine_from_under_the_noise(run):
    """Trained on noisy points alone, the network comes within an MSE of 0.01 of the clean sine.

    The post reports 0.004. The error wanders from epoch to epoch, so this takes the median of the
    last 20. Control: the labels themselves are over fifty times as far.
    """
    assert median(epoch.reconstruction_mse for epoch in run.history[-20:]) < 0.01
    assert np.mean((run.training.y - np.sin(run.training.x)) ** 2) > 50 * 0.01


@pytest.mark.confirms("Sine experiment")
def test_lowering_the_rate_gives_a_finer_fit(run):
    """When the rate drops from 0.001 to 0.0003, the error against the sine falls by over half.

    This compares the 15 epochs on either side. Control: the 15 epochs before those, at the same
    rate, differ from them by less, so time alone does not do it.
    """
    errors = [epoch.reconstruction_mse for epoch in run.history]
    earlier, before, after = fmean(errors[20:35]), fmean(errors[35:50]), fmean(errors[50:65])

    assert (run.history[49].rate, run.history[50].rate) == (0.001, 0.0003)
    assert before / after > 2
    assert before / after > earlier / before


@pytest.mark.confirms("Sine experiment", "Remark 3")
def test_both_networks_leave_the_sine_beyond_the_training_range(run):
    """On [0, 4π] both networks follow the sine up to 2π, where their data end, and no further.

    Beyond it they are worse than always answering 0, whose MSE is 0.5.
    """
    for fit in (run.sgd, run.least_squares):
        assert error_against_sine(fit.network, 0, 2 * pi) < 0.05
        assert error_against_sine(fit.network, 2 * pi, 4 * pi) > 0.5


@pytest.mark.confirms("Sine experiment")
def test_a_small_tanh_network_comes_four_times_closer_than_the_post(run):
    """A small tanh network, fitted by `fit_curve` to the same points, is within 0.001 of the sine.

    A fit with p parameters is off by about p·σ²/N, here 0.0001. False alarms: under 1e-9, by the
    χ² law of the linearised fit.
    """
    assert run.least_squares.network.converged
    assert run.least_squares.reconstruction_mse < 0.001
