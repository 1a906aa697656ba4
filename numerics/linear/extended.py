"""Matrix products in more than float64's precision, at the speed of BLAS.

Each factor is cut into slices of a few bits on a common grid, so that products of slices, and
their sums, are exact in float64 (Ozaki, Ogita, Oishi and Rump's error-free splitting).
"""

from typing import NamedTuple

import numpy as np

from numerics.inputs import Array
from numerics.matrices import power_of_two_above, times


class Double(NamedTuple):
    """The unevaluated sum high + low."""

    high: Array
    low: Array | float = 0.0

    def plus(self, other: "Double") -> "Double":
        high, lost = _two_sum(self.high, other.high)
        return Double(high, lost + (self.low + other.low))

    def scaled(self, factor: Array) -> "Double":
        high = self.high * factor
        (a, a_rest), (b, b_rest) = _halves(self.high), _halves(factor)
        lost = ((a * b - high) + a * b_rest + a_rest * b) + a_rest * b_rest
        return Double(high, lost + self.low * factor)

    def normalised(self) -> "Double":
        """Return the same number with `high` correctly rounded."""
        return Double(*_two_sum(self.high, self.low))


def slice_bits(terms: int) -> int:
    """Return how many bits two slices may have if a sum of `terms` products is to be exact."""
    return (53 - (terms - 1).bit_length()) // 2


def cut(slices: Array, bits: int) -> Array:
    """Cut the matrices in `slices[-1]` into the slices before it, and leave the remainder there.

    The caller allocates them as one array, whose memory the allocator then keeps between blocks.
    """
    rest = slices[-1]
    peak = np.maximum(rest.max(axis=(1, 2)), -rest.min(axis=(1, 2)))[:, None, None]
    for level, shift in enumerate(_shifts(peak, len(slices) - 1, bits)):
        rest -= _rounded(rest, shift, slices[level])
    return slices


def product(left: Double, right: Array, bits: int) -> Double:
    """Return left @ right, given `cut`'s slices of `right`; each level adds `bits` of precision."""
    levels = len(right) - 1
    slices, rests = [], [left.high]
    for shift in _shifts(np.abs(left.high).max(axis=-1, keepdims=True), levels, bits):
        slices.append(_rounded(rests[-1], shift))
        rests.append(rests[-1] - slices[-1])

    # One product for each slice: BLAS is quicker on two vectors than on a matrix of two rows.
    exact, low = [], times(left.high, right[-1])
    for level in range(levels):
        exact += [times(each, right[level]) for each in slices[: levels - level]]
        low += times(rests[levels - level] + left.low, right[level])
    total = Double(exact[0], low)
    for term in exact[1:]:
        total = total.plus(Double(term))
    return total


def _two_sum(a: Array, b: Array | float) -> tuple[Array, Array]:
    """Return a + b rounded, and its rounding error (Knuth)."""
    total = a + b
    taken = total - a
    return total, (a - (total - taken)) + (b - taken)


def _shifts(peak: Array, levels: int, bits: int) -> list[Array]:
    """Return constants whose last bit is each level's grid."""
    top = 1.5 * power_of_two_above(peak)
    return [top * 2.0 ** (52 - bits * level) for level in range(1, levels + 1)]


def _rounded(values: Array, shift: Array, out: Array | None = None) -> Array:
    rounded = np.add(values, shift, out)
    rounded -= shift
    return rounded


def _halves(values: Array) -> tuple[Array, Array]:
    spread = values * (2.0**27 + 1)
    high = spread - (spread - values)
    return high, values - high
