"""The experiment's data, and how far a fitted function is from the curve behind them."""

from collections.abc import Callable
from dataclasses import dataclass
from math import pi

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating]
Predict = Callable[[Array], Array]

SIGMA = 1.0
FLOOR = SIGMA**2 / 2  # the loss keeps its ½
TRAINING_POINTS, VALIDATION_POINTS = 90_000, 10_000
TRAINING_RANGE = (-2 * pi, 2 * pi)
SHIFTED_RANGE = (0.0, 4 * pi)


@dataclass(frozen=True)
class NoisyPoints:
    """Noisy points. This is all that a fit is given."""

    x: Array
    y: Array

    def loss(self, predict: Predict) -> float:
        """Half the squared error, per point."""
        return float(np.mean((self.y - predict(self.x)) ** 2) / 2)


def draw(
    rng: np.random.Generator, *, training_points: int = TRAINING_POINTS
) -> tuple[NoisyPoints, NoisyPoints]:
    """Draw the training set and the validation set, which is the same at any training size."""

    def noisy_sine(points: int) -> NoisyPoints:
        x = rng.uniform(*TRAINING_RANGE, points)
        return NoisyPoints(x, np.sin(x) + rng.normal(0, SIGMA, points))

    validation = noisy_sine(VALIDATION_POINTS)
    return noisy_sine(training_points), validation


def error_against_sine(predict: Predict, low: float, high: float) -> float:
    """The mean of (predict(x) − sin x)² for x uniform on [low, high], by the midpoint rule.

    >>> round(error_against_sine(np.zeros_like, 0, 2 * pi), 12)
    0.5
    """
    cells = 2000
    x = low + (high - low) * (np.arange(cells) + 0.5) / cells
    return float(np.mean((predict(x) - np.sin(x)) ** 2))
