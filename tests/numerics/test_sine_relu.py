from copy import deepcopy

import numpy as np
import pytest

from numerics.sine.data import NoisyPoints
from numerics.sine.relu import BATCH, Passes, ReluNetwork, schedule, train


def textbook(network, x):
    first, second, output = (layer.astype(float) for layer in network.layers)
    hidden = np.maximum(np.outer(x, first[:, 0]) + first[:, 1], 0)
    return np.maximum(hidden @ second[:, :-1].T + second[:, -1], 0) @ output


def batch(rng, size):
    return rng.uniform(-6, 6, size), rng.normal(size=size)


@pytest.mark.parametrize("size", [0, 1, BATCH - 1, BATCH, BATCH + 1, 3 * BATCH + 7])
def test_predictions_are_the_textbook_formula(size):
    rng = np.random.default_rng(size)
    network, x = ReluNetwork.random(rng), rng.uniform(-12, 12, size)
    np.testing.assert_allclose(network(x), textbook(network, x), atol=1e-6)


@pytest.mark.parametrize(("width", "size"), [(50, 20), (3, BATCH), (7, 1)])
def test_every_gradient_entry_matches_central_differences(width, size):
    rng = np.random.default_rng(width)
    network = ReluNetwork.random(rng, width=width, dtype=np.float64)
    x, y = batch(rng, size)
    passes = Passes(network, size)
    passes.gradient(*batch(rng, size))  # what this leaves in the buffers must not matter
    gradient = passes.gradient(x, y)

    def loss_at(layer, index, value):
        layer[index] = value
        return np.sum((textbook(network, x) - y) ** 2) / 2

    for layer, slopes in zip(network.layers, gradient, strict=True):
        assert slopes.shape == layer.shape and slopes.any()
        for index, value in np.ndenumerate(layer):
            rise = loss_at(layer, index, value + 1e-7) - loss_at(layer, index, value - 1e-7)
            layer[index] = value
            assert slopes[index] == pytest.approx(rise / 2e-7, rel=1e-5, abs=1e-6)


def test_single_precision_gives_the_same_gradient():
    rng = np.random.default_rng(0)
    single = ReluNetwork.random(rng)
    double = ReluNetwork(*(layer.astype(float) for layer in single.layers))
    x, y = np.float32(batch(rng, BATCH))
    for low, high in zip(*(Passes(n, BATCH).gradient(x, y) for n in (single, double)), strict=True):
        assert low.dtype == np.float32
        np.testing.assert_allclose(low, high, atol=1e-5 * abs(high).max())


def test_the_first_weights_are_the_posts():
    first, second, output = ReluNetwork.random(np.random.default_rng(0)).layers
    assert (first.shape, second.shape, output.shape) == ((50, 2), (50, 51), (50,))
    for weights in (first[:, :-1], second[:, :-1], output):
        assert -0.2 <= weights.min() < -0.1 and 0.1 < weights.max() <= 0.2
    for biases in (first[:, -1], second[:, -1]):
        assert biases.min() >= 0 and 0.005 < biases.max() <= 0.01


def test_the_rate_drops_halfway():
    assert schedule(100) == [1e-3] * 50 + [3e-4] * 50
    assert schedule(1) == [1e-3]


def test_training_is_plain_sgd_on_full_batches_shuffled_each_epoch():
    rng = np.random.default_rng(0)
    network, (x, y) = ReluNetwork.random(rng, dtype=np.float64), batch(rng, 2 * BATCH + 100)
    twin, twin_rng, rates = deepcopy(network), deepcopy(rng), [1e-3, 3e-4]
    assert list(train(network, NoisyPoints(x, y), rates, rng)) == rates

    for rate in rates:
        order = twin_rng.permutation(len(x))
        for rows in (order[:BATCH], order[BATCH : 2 * BATCH]):
            slopes = Passes(twin, BATCH).gradient(x[rows], y[rows])
            twin = ReluNetwork(*(w - rate * s for w, s in zip(twin.layers, slopes, strict=True)))
    for ours, expected in zip(network.layers, twin.layers, strict=True):
        np.testing.assert_allclose(ours, expected, atol=1e-12)


def test_less_than_one_batch_is_refused():
    rng = np.random.default_rng(0)
    with pytest.raises(ValueError, match="511 points, fewer than one batch"):
        next(train(ReluNetwork.random(rng), NoisyPoints(*batch(rng, 511)), [1e-3], rng))
