import numpy as np
import pytest

from numerics.sine.data import TRAINING_RANGE, NoisyPoints, draw, error_against_sine
from numerics.sine.tanh import curve, fit_tanh_network, jacobian


def test_the_jacobian_matches_the_complex_step():
    rng = np.random.default_rng(0)
    x, params = rng.uniform(-6, 6, 40), rng.normal(size=13)
    steps = [curve(x, *params + step).imag / 1e-20 for step in 1e-20j * np.eye(13)]
    np.testing.assert_allclose(jacobian(x, *params), np.transpose(steps), atol=1e-14)


@pytest.mark.parametrize("seed", [1, 2, 12345, 2**40])
def test_full_size_fits_are_within_a_thousandth_of_the_sine(seed):
    training, _ = draw(np.random.default_rng(seed))
    network = fit_tanh_network(training)
    assert error_against_sine(network, *TRAINING_RANGE) < 0.001

    # A minimum over all the points, and not just over the bins' means.
    slopes, residual = jacobian(training.x, *network.params), training.y - network(training.x)
    cosines = residual @ slopes / np.linalg.norm(slopes, axis=0) / np.linalg.norm(residual)
    assert network.converged and abs(cosines).max() < 1e-7


def test_the_fit_follows_its_data_and_knows_nothing_of_the_sine():
    def steps(x):
        return np.tanh(3 * (x - 2)) - 2 * np.tanh(x - 7)

    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 20_000)
    network = fit_tanh_network(NoisyPoints(x, steps(x) + rng.normal(0, 0.1, len(x))))
    assert network.width == 2
    assert np.mean((network(x) - steps(x)) ** 2) < 1e-4


def test_empty_bins_do_no_harm():
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 3, 2000) * rng.choice([-1, 1], 2000)
    network = fit_tanh_network(NoisyPoints(x, x**2 + rng.normal(0, 0.1, len(x))))
    assert np.mean((network(x) - x**2) ** 2) < 0.001
