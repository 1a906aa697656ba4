"""Cut broadcast arguments into chunks of problems without expanding them first."""

import math
from itertools import pairwise

import numpy as np

from numerics.inputs import Array, Indices


class Batched:
    """An array whose leading axes broadcast to `batch`, read as one flat run of problems."""

    def __init__(self, array: Array, batch: tuple[int, ...], core_axes: int) -> None:
        self._core = array.shape[array.ndim - core_axes :]
        self._batch = batch
        whole = array.shape == batch + self._core
        self._array = array if whole else np.broadcast_to(array, batch + self._core)
        # Axes merge into one without a copy when each steps over the whole of the next.
        steps = [(n, s) for n, s in zip(batch, self._array.strides, strict=False) if n > 1]
        if all(outer == n * inner for (_, outer), (n, inner) in pairwise(steps)):
            self._batch = (math.prod(batch),)
            self._array = self._array.reshape(self._batch + self._core)

    def __getitem__(self, problems: slice | Indices) -> Array:
        if len(self._batch) == 1:
            return self._array[problems]
        if isinstance(problems, slice):
            problems = np.arange(problems.start, problems.stop)
        index = np.unravel_index(problems, self._batch)
        if len(index[0]) == 1:
            return self._array[tuple(axis[0] for axis in index)][None]
        return self._array[index]
