"""A chunk of curve-fitting problems, and their weighted residuals and slopes at given points."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from numerics.curve import differences
from numerics.curve.function import ALL, ModelFunction
from numerics.inputs import Array, Mask
from numerics.matrices import norms, times, triangle
from numerics.parallel import even_slices, parallel_map

BLOCK = 1 << 15  # values of the model computed at once

# Writes slopes for some problems into its second argument, and returns the model's values.
Differences = Callable[[slice, Array], Array]


class CurveSolution(NamedTuple):
    """Where each problem of a chunk ended."""

    params: Array
    residual_norm: Array
    root: Array  # (problems, p, p): rootᵀ·root is the pseudo-inverse of JᵀJ
    sizes: Array  # the norms of J's columns, where it lacks rank
    rank: Any
    identified: Mask
    reason: Any  # empty at a minimum

    @classmethod
    def blank(cls, params: Array) -> "CurveSolution":
        count, width = params.shape
        return cls(
            params.copy(),
            np.full(count, np.nan),
            np.full((count, width, width), np.nan),
            np.ones(params.shape),
            np.full(count, width),
            np.ones(params.shape, bool),
            np.full(count, "not tried", object),
        )


def pick(record: Any, which: Any) -> Any:
    """Return a named tuple of per-problem arrays, for some of the problems."""
    return type(record)(*(field[which] for field in record))


def put(record: Any, which: Any, part: Any) -> None:
    for field, values in zip(record, part, strict=True):
        field[which] = values


@dataclass(frozen=True)
class CurveBatch:
    function: ModelFunction
    y: Array  # (problems, n)
    scale: Array | None  # (problems, n): the square roots of the weights
    has_gaps: bool  # whether any weight is zero

    def take(self, which: Any) -> "CurveBatch":
        scale = None if self.scale is None else self.scale[which]
        return CurveBatch(self.function, self.y[which], scale, self.has_gaps)

    def weighted(self, array: Array, problems: slice = ALL, rows: slice = ALL) -> Array:
        """Scale (..., problems, rows) in place. Weight zero hides even a NaN."""
        if self.scale is not None:
            array *= self.scale[problems, rows]
            if self.has_gaps:
                np.copyto(array, 0.0, where=self.scale[problems, rows] == 0)
        return array

    def y_norm(self) -> Array:
        return norms(self.y if self.scale is None else self.y * self.scale)

    def residuals(self, params: Array) -> Array:
        return self.weighted(self.y - self.function.values(params))

    def gram(self, params: Array, by: Differences | None) -> Array:
        """Return [J r]ᵀ[J r], (problems, p + 1, p + 1)."""

        def measure(block: Array) -> Array:
            return times(block, block.mT)

        return np.concatenate([sum(parts) for parts in self._measured(params, by, measure)])

    def triangle(self, params: Array, steps: Array) -> Array:
        """Return R of the QR factorisation of [J r], (problems, p + 1, p + 1)."""

        def measure(block: Array) -> Array:
            return triangle(block.mT)

        groups = self._measured(params, self._central(params, steps), measure)
        joined = [triangle(np.hstack(parts)) if parts[1:] else parts[0] for parts in groups]
        lacking = params.shape[1] + 1 - joined[0].shape[1]
        upper = np.concatenate(joined)
        return np.pad(upper, ((0, 0), (0, lacking), (0, 0))) if lacking else upper

    def linearised(self, params: Array, steps: Array) -> Array:
        """Return [J r]ᵀ itself, (problems, p + 1, n)."""
        by = self._central(params, steps)
        return self._block(params, by, ALL, ALL, repair=True)

    def _central(self, params: Array, steps: Array) -> Differences | None:
        """Use finite differences for a model without slopes, and for problems that have steps."""
        function = self.function
        if function.has_slopes and not steps.any():
            return None

        def by(problems: slice, out: Array) -> Array:
            at, sizes = params[problems], steps[problems]
            if not function.has_slopes:
                return differences.central(function, at, sizes, out)
            values, some = function.slopes(at, ALL, out), sizes.any(axis=-1)
            function.repair_slopes(at, ALL, out)
            estimates = out[:, some]
            differences.central(function, at[some], sizes[some], estimates)
            out[:, some] = estimates
            return values

        return by

    def _measured(
        self, params: Array, by: Differences | None, measure: Callable[[Array], Array]
    ) -> Iterator[list[Array]]:
        """Yield, for each group of problems, the measure of each block of its rows."""
        count, n = self.y.shape
        block = min(BLOCK, max(8 * BLOCK // (params.shape[1] + 1), 1024))
        row_blocks = even_slices(n, block) if self.function.recorded and by is None else [ALL]
        for problems in even_slices(count, block // n):

            def one(rows: slice, problems: slice = problems) -> Array:
                result = measure(self._block(params, by, problems, rows, repair=False))
                if by is None and self.function.recorded and not np.isfinite(result).all():
                    return measure(self._block(params, by, problems, rows, repair=True))
                return result

            yield parallel_map(one, row_blocks)

    def _block(
        self, params: Array, by: Differences | None, problems: slice, rows: slice, *, repair: bool
    ) -> Array:
        y = self.y[problems, rows]
        out = np.empty((params.shape[1] + 1, *y.shape))
        if by is not None:
            values = by(problems, out[:-1])
        else:
            values = self.function.slopes(params[problems], rows, out[:-1])
            if repair:
                self.function.repair_slopes(params[problems], rows, out[:-1])
        np.subtract(y, values, out=out[-1])
        return self.weighted(out, problems, rows).swapaxes(0, 1)
