"""The post's network and its recipe: 1-50-50-1 with ReLU, trained by plain SGD."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from numerics.sine.data import Array, NoisyPoints

WIDTH = 50
BATCH = 512
EPOCHS = 100
FIRST_RATE, SECOND_RATE = 1e-3, 3e-4


@dataclass
class ReluNetwork:
    """A hidden layer has one row per unit: its weights, then its bias. The output has no bias."""

    first: Array
    second: Array
    output: Array

    @classmethod
    def random(
        cls, rng: np.random.Generator, *, width: int = WIDTH, dtype: DTypeLike = np.float32
    ) -> "ReluNetwork":
        def layer(inputs: int) -> Array:
            weights, biases = rng.uniform(-0.2, 0.2, (width, inputs)), rng.uniform(0, 0.01, width)
            return np.column_stack([weights, biases]).astype(dtype)

        return cls(layer(1), layer(width), rng.uniform(-0.2, 0.2, width).astype(dtype))

    @property
    def layers(self) -> tuple[Array, Array, Array]:
        return self.first, self.second, self.output

    def __call__(self, x: Array) -> Array:
        """Predict at the points of a flat array, a batch at a time so as to stay in cache."""
        passes = Passes(self, BATCH)
        padded = np.resize(x, (-(-len(x) // BATCH), BATCH))
        return np.ravel([passes.forward(batch) for batch in padded])[: len(x)]


class Passes:
    """The forward and backward pass over batches of one size, in buffers that are made once.

    Activations have a row per unit and a column per point, so NumPy's inner loops are long. A
    last row of ones puts the biases inside the matrix products.
    """

    def __init__(self, network: ReluNetwork, size: int) -> None:
        width, dtype = len(network.output), network.output.dtype
        self.network = network
        self.inputs = np.ones((2, size), dtype)
        self.hidden = np.ones((width + 1, size), dtype)
        self.top = np.empty((width, size), dtype)
        self.back = np.empty((width, size), dtype)
        # np.maximum is several times faster against an array than against the scalar 0.
        self.zeros = np.zeros((width, size), dtype)

    def forward(self, x: Array) -> Array:
        units, top = self.hidden[:-1], self.top
        self.inputs[0] = x
        np.maximum(np.dot(self.network.first, self.inputs, out=units), self.zeros, out=units)
        np.maximum(np.dot(self.network.second, self.hidden, out=top), self.zeros, out=top)
        return self.network.output @ top

    def gradient(self, x: Array, y: Array) -> tuple[Array, Array, Array]:
        """The gradient of ½ Σ (prediction − y)², layer by layer."""
        second, output = self.network.second, self.network.output
        residual = self.forward(x) - y
        by_output = self.top @ residual
        # The output weights multiply the small matrices below, and never a whole batch.
        gated = np.multiply(self.top > 0, residual, out=self.top)
        by_second = output[:, None] * (gated @ self.hidden.T)
        np.dot((output[:, None] * second[:, :-1]).T, gated, out=self.back)
        self.back *= self.hidden[:-1] > 0
        return self.back @ self.inputs.T, by_second, by_output


def schedule(epochs: int) -> list[float]:
    """Each epoch's rate: the second half of training takes the lower one."""
    return [FIRST_RATE if epoch < epochs / 2 else SECOND_RATE for epoch in range(epochs)]


def train(
    network: ReluNetwork, sample: NoisyPoints, rates: Iterable[float], rng: np.random.Generator
) -> Iterator[float]:
    """Train `network` in place, one epoch for each rate. Yield the rate as its epoch ends.

    As in the post, an epoch leaves out the points that do not fill a last batch.
    """
    batches = len(sample.x) // BATCH
    if not batches:
        raise ValueError(f"sample has {len(sample.x)} points, fewer than one batch of {BATCH}")
    x, y = (values.astype(network.output.dtype) for values in (sample.x, sample.y))
    passes = Passes(network, BATCH)
    for rate in rates:
        order = rng.permutation(len(x))[: batches * BATCH].reshape(batches, BATCH)
        for batch in zip(x[order], y[order], strict=True):
            for layer, slope in zip(network.layers, passes.gradient(*batch), strict=True):
                layer -= rate * slope
        yield rate
