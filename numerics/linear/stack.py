"""A chunk of linear problems, read in blocks of rows that fit the processor's cache."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple, TypeVar

import numpy as np

from numerics.inputs import Array, Mask
from numerics.parallel import even_slices, parallel_map

Total = TypeVar("Total")

BLOCK = 1 << 16  # entries
MANY_COLUMNS = 128  # from here on arithmetic outweighs memory traffic


class LinearSolution(NamedTuple):
    """What a route finds for d designs of p columns, with k targets each."""

    params: Array  # (d, k, p)
    residual_norm: Array  # (d, k)
    unit_error: Array  # (d, p): the standard errors if the noise had variance 1
    rank: Any  # (d,)
    identified: Mask  # (d, p)
    root: Array  # (d, min(n, p), p): rootᵀ·root is the pseudo-inverse of XᵀWX
    sizes: Array  # (d, p): the weighted columns' norms, about the origin that the route used

    @classmethod
    def blank(cls, count: int, targets: int, width: int) -> "LinearSolution":
        return cls(
            np.empty((count, targets, width)),
            np.empty((count, targets)),
            np.empty((count, width)),
            np.empty(count, int),
            np.empty((count, width), bool),
            np.empty((count, width, width)),
            np.empty((count, width)),
        )


@dataclass(frozen=True)
class Stack:
    """d designs with k targets each. The arrays are the user's, of any real type."""

    x: Array  # (d, n, p), without the intercept
    y: Array  # (d, k, n)
    weights: Array | None  # (d, n)
    intercept: bool

    @property
    def rows(self) -> int:
        return self.x.shape[1]

    @property
    def width(self) -> int:
        return self.x.shape[2] + self.intercept

    @property
    def as_given(self) -> bool:
        """Whether x is the whole weighted design in float64, so that it can be read in place."""
        return self.weights is None and not self.intercept and self.x.dtype == np.float64

    @property
    def sample_step(self) -> int:
        """The stride of a sample of rows that is big enough to resemble the design."""
        return max(1, self.rows // max(2048, 4 * self.width)) | 1  # odd: periods are mostly even

    def take(self, problems: Any = slice(None), rows: slice = slice(None)) -> "Stack":
        weights = None if self.weights is None else self.weights[problems, rows]
        return Stack(self.x[problems, rows], self.y[problems, :, rows], weights, self.intercept)

    def every(self, step: int) -> "Stack":
        return self.take(rows=slice(None, None, step))

    def empty_columns(self, *leading: int) -> Array:
        """Return room for the design, (*leading, d, p, n), in the order quickest to fill."""
        count, rows, given = self.x.shape
        # Long inner loops for a narrow design; no transposition for a wide one.
        if given >= 32 and self.x.strides[2] < self.x.strides[1]:
            return np.empty((*leading, count, rows, self.width)).mT
        return np.empty((*leading, count, self.width, rows))

    def columns(
        self, operation: np.ufunc = np.multiply, operand: Any = 1.0, out: Array | None = None
    ) -> Array:
        """Return `operation(design, operand)` in float64, (d, p, n)."""
        out = self.empty_columns() if out is None else out
        if self.intercept:
            by_column = np.ndim(operand) > 0 and operand.shape[1] > 1
            out[:, :1] = operation(1.0, operand[:, :1] if by_column else operand)
            operand = operand[:, 1:] if by_column else operand
        operation(self.x.mT, operand, out=out[:, self.intercept :], dtype=np.float64)
        return out

    def total(
        self,
        measure: Callable[["Stack"], Total],
        combine: Callable[[Total, Total], Total],
        *,
        entries: int = BLOCK,
        block_rows: int = 0,
    ) -> Total:
        """Measure every block of rows and combine the results, in an order that never varies."""
        targets = self.y.shape[1]
        block_rows = block_rows or max(
            entries // (self.width + targets - 1), self.width, 2048 if targets > self.width else 256
        )
        if self.rows <= block_rows:
            return measure(self)

        def over(span: slice) -> Total:
            part = self.take(rows=span)
            blocks = (part.take(rows=rows) for rows in even_slices(part.rows, block_rows))
            running = measure(next(blocks))
            for block in blocks:  # `reduce` would keep one more result alive
                running = combine(running, measure(block))
            return running

        # Each span holds a p × p result, so few rows a column get one span and BLAS's own threads.
        span_rows = max(self.rows // 16 + 1, 128 * self.width, 2 * block_rows)
        return reduce(combine, parallel_map(over, even_slices(self.rows, span_rows)))


def add_each(total: tuple[Any, ...], part: tuple[Any, ...]) -> tuple[Any, ...]:
    for running, more in zip(total, part, strict=True):
        running += more
    return total
