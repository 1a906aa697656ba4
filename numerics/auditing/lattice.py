"""Targets that were counted or rounded."""

import numpy as np

from numerics.auditing.rows import SAMPLE_ROWS
from numerics.inputs import Array

MAX_STEPS = 1e6


def lattice_step(y: Array) -> float:
    """The step of the grid that the target lies on, or 0 if there is none."""
    levels = np.unique(y[:SAMPLE_ROWS])
    if len(levels) < 2:
        return 0.0
    step = float(np.diff(levels).min())
    return step if is_multiple(y - levels[0], step) else 0.0


def is_multiple(values: Array, step: float) -> bool:
    if np.abs(values).max() > MAX_STEPS * step:
        return False
    return bool(np.abs(values / step - np.round(values / step)).max() <= 1e-4)


def dithered(noise: Array, step: float) -> Array:
    """Spread each value over its cell of the grid.

    With discrete inputs the residuals of a rounded target sit on a few points, which tests made
    for continuous noise would take for a shape.
    """
    if not step:
        return noise
    return noise + step * np.random.default_rng(0).uniform(-0.5, 0.5, len(noise))
