"""One run of the experiment: both fits on the same data, and their scores."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from time import perf_counter
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from numerics.sine.data import (
    SHIFTED_RANGE,
    TRAINING_POINTS,
    TRAINING_RANGE,
    NoisyPoints,
    Predict,
    draw,
    error_against_sine,
)
from numerics.sine.relu import BATCH, EPOCHS, ReluNetwork, schedule, train
from numerics.sine.tanh import TanhNetwork, fit_tanh_network

Network = TypeVar("Network", bound=Predict)


class Epoch(NamedTuple):
    """The scores of SGD as an epoch ends. Epochs count from 1."""

    number: int
    rate: float
    validation_loss: float
    reconstruction_mse: float


@dataclass(frozen=True)
class ScoredNetwork(Generic[Network]):
    """A fitted network and its scores.

    Attributes:
        network: Call it on a flat array of inputs.
        validation_loss: Half the squared error per held-out noisy point.
        reconstruction_mse: The MSE against the clean sine on the training range.
        shifted_mse: The same on the shifted range.
        seconds: The time spent fitting.
    """

    network: Network
    validation_loss: float
    reconstruction_mse: float
    shifted_mse: float
    seconds: float


@dataclass(frozen=True)
class Experiment:
    seed: int
    training: NoisyPoints
    validation: NoisyPoints
    history: tuple[Epoch, ...]
    sgd: ScoredNetwork[ReluNetwork]
    least_squares: ScoredNetwork[TanhNetwork]

    @property
    def noise_loss(self) -> float:
        """The validation loss of the sine itself: the floor as this sample happens to have it."""
        return self.validation.loss(np.sin)


def run_experiment(
    *,
    seed: int = 0,
    training_points: int = TRAINING_POINTS,
    epochs: int = EPOCHS,
    on_epoch: Callable[[Epoch], object] | None = None,
) -> Experiment:
    """Run the experiment, by default at the post's size. `on_epoch` hears of SGD's progress."""
    _require_integer("seed", seed, least=0)
    _require_integer("training_points", training_points, least=BATCH)
    _require_integer("epochs", epochs, least=1)
    rng = np.random.default_rng(seed)
    training, validation = draw(rng, training_points=training_points)

    def score(network: Network, seconds: float) -> ScoredNetwork[Network]:
        return ScoredNetwork(
            network,
            validation.loss(network),
            error_against_sine(network, *TRAINING_RANGE),
            error_against_sine(network, *SHIFTED_RANGE),
            seconds,
        )

    # These matrices are so small that a second BLAS thread only adds waiting.
    with threadpool_limits(1, user_api="blas"):
        began, history = perf_counter(), []
        relu = ReluNetwork.random(rng)
        for number, rate in enumerate(train(relu, training, schedule(epochs), rng), start=1):
            error = error_against_sine(relu, *TRAINING_RANGE)
            history.append(Epoch(number, rate, validation.loss(relu), error))
            if on_epoch:
                on_epoch(history[-1])
        sgd = score(relu, perf_counter() - began)

        began = perf_counter()
        tanh = fit_tanh_network(training)
        least_squares = score(tanh, perf_counter() - began)
    return Experiment(int(seed), training, validation, tuple(history), sgd, least_squares)


def _require_integer(name: str, value: object, *, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be an integer of at least {least}, not {value!r}")
