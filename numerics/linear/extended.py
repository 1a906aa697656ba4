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
        high = self.high + other.high
        taken = high - self.high
        lost = (self.high - (high - taken)) + (other.high - taken)
        return Double(high, lost + (self.low + other.low))

    def scaled(self, factor: Array) -> "Double":
        high = self.high * factor
        (a, a_rest), (b, b_rest) = _halves(self.high), _halves(factor)
        lost = ((a * b - high) + a * b_rest + a_rest * b) + a_rest * b_rest
        return Double(high, lost + self.low * factor)

    def normalised(self) -> "Double":
        """Return the same number with `high` correctly rounded."""
        return Double(self.high).plus(Double(np.asarray(self.low)))


def slice_bits(terms: int) -> int:
    """Return how many bits two slices may have if a sum of `terms` products is to be exact."""
    return (53 - (terms - 1).bit_length()) // 2


def cut(matrices: Array, levels: int, bits: int) -> list[Array]:
    """Cut each matrix into `levels` slices and a remainder, which overwrites the input."""
    peak = np.maximum(matrices.max(axis=(1, 2)), -matrices.min(axis=(1, 2)))[:, None, None]
    slices = []
    for shift in _shifts(peak, levels, bits):
        slices.append(_rounded(matrices, shift))
        matrices -= slices[-1]
    return [*slices, matrices]


def product(left: Double, right: list[Array], bits: int) -> Double:
    """Return left @ right, given `cut`'s slices of `right`; each level adds `bits` of precision."""
    levels, count = len(right) - 1, left.high.shape[1]
    slices, rests = [], [left.high]
    for shift in _shifts(np.abs(left.high).max(axis=-1, keepdims=True), levels, bits):
        slices.append(_rounded(rests[-1], shift))
        rests.append(rests[-1] - slices[-1])

    exact, low = [], times(left.high, right[-1])
    for level, part in enumerate(right[:-1]):
        leading = levels - level
        terms = times(np.concatenate([*slices[:leading], rests[leading] + left.low], axis=1), part)
        exact += [terms[:, i * count : (i + 1) * count] for i in range(leading)]
        low += terms[:, leading * count :]
    total = Double(exact[0], low)
    for term in exact[1:]:
        total = total.plus(Double(term))
    return total


def _shifts(peak: Array, levels: int, bits: int) -> list[Array]:
    """Return constants whose last bit is each level's grid."""
    top = 1.5 * power_of_two_above(peak)
    return [top * 2.0 ** (52 - bits * level) for level in range(1, levels + 1)]


def _rounded(values: Array, shift: Array) -> Array:
    rounded = values + shift
    rounded -= shift
    return rounded


def _halves(values: Array) -> tuple[Array, Array]:
    spread = values * (2.0**27 + 1)
    high = spread - (spread - values)
    return high, values - high
