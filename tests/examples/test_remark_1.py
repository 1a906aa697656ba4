"""Remark 1: a training loss of zero shows nothing."""

import numpy as np
import pytest
from scipy.stats import chi2, norm

from numerics import fit_linear
from numerics.noise import mse
from tests.examples.chance import plausible


@pytest.mark.confirms("Remark 1")
def test_a_large_model_memorises_unrelated_labels_and_predicts_nothing():
    """A ReLU network with 600 units learns 200 random labels by heart, and knows nothing.

    Its training MSE is zero. On new points its predictions are uncorrelated with the labels, and
    worse than always answering 0. Control: the same network does predict labels that depend on
    the inputs. False alarms: 2e-9.
    """
    rng = np.random.default_rng(101)
    weights, biases = rng.normal(size=(10, 600)), rng.normal(size=600)
    x, new_x = rng.normal(size=(200, 10)), rng.normal(size=(2000, 10))
    units, new_units = (np.maximum(points @ weights + biases, 0) for points in (x, new_x))
    y, new_y = rng.normal(size=200), rng.normal(size=2000)

    memory = fit_linear(units, y)  # the hidden layer stays random; the output layer is fitted
    guess = memory.predict(new_units)
    assert mse(memory.predict(units), y) < 1e-20
    assert plausible(guess @ new_y / np.linalg.norm(guess), norm())
    assert mse(guess, new_y) > mse(0, new_y)

    guess = fit_linear(units, x[:, 0]).predict(new_units)
    assert not plausible(guess @ new_x[:, 0] / np.linalg.norm(guess), norm())


@pytest.mark.confirms("Remark 1")
def test_each_parameter_memorises_one_label():
    """On N unrelated labels, p parameters lower the training MSE to (N − p)/N of their variance.

    So the loss falls steadily as the model grows, with nothing there to learn. Control: the
    labels' own variance is rejected. False alarms: 3e-9.
    """
    rng = np.random.default_rng(102)
    runs, n = 1000, 100
    x, y = rng.normal(size=(n, n)), rng.normal(size=(runs, n))
    for p in (10, 50, 90):
        total = fit_linear(x[:, :p], y).rss.sum()
        assert plausible(total, chi2(runs * (n - p)))
        assert not plausible(total, chi2(runs * n))
