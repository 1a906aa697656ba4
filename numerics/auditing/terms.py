"""The terms of a flexible regression, and a quick screen for those worth testing."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.interpolate import BSpline

from numerics.inputs import Array

COARSEST, FINEST = 4, 256  # bins, and so spline pieces, along one input
GRID = 16  # bins along each input of a surface
SURFACE_PIECES = {4: (1, 4), 8: (4, 8), 16: (8, 14)}  # to try, by the bins that scored best
PROMISING = 3  # a normal score below which a wide term is not worth its exact test
PROMISING_IF_NARROW = 1.5
PAIRED = 10  # inputs among which surfaces and triple products are sought
MAX_PAIRS = 100  # in a full quadratic
MANY_VALUES = 20  # from here on, an input is taken as continuous
JUMP_MARGIN = 5  # values on either side
RANK_SHARE = 0.7  # of an axis; the rest follows the values, so that the tails get knots too
# How many independent looks along one input a screen amounts to, for the tests to allow for.
CURVE_LOOKS, JUMP_LOOKS, RADIAL_LOOKS = 6, 50, 12


@dataclass(frozen=True)
class QuantileAxis:
    """An input's own scale: its quantiles, stretched a little so that the tails get knots too."""

    values: Array
    positions: Array

    @classmethod
    def with_positions(cls, z: Array) -> tuple["QuantileAxis", Array]:
        """The axis of these values, and where each of them lies on it."""
        order = z.argsort()
        ordered = z[order]
        ends = np.flatnonzero(np.append(ordered[1:] != ordered[:-1], True))
        values, counts = ordered[ends], ends - np.append(-1, ends[:-1])
        positions, placed = np.zeros(1), np.empty(len(z))
        if len(values) > 1:
            rank, stretch = ends - counts / 2, np.arcsinh(values / 2)
            positions = RANK_SHARE * _to_unit(rank) + (1 - RANK_SHARE) * _to_unit(stretch)
        placed[order] = positions if len(values) == len(z) else np.repeat(positions, counts)
        return cls(values, positions), placed

    def knots(self, pieces: int) -> Array:
        places = np.clip(
            np.arange(-3, pieces + 4) / pieces, 0, 1
        )  # a cubic's ends count four times
        return np.interp(places, self.positions, self.values)

    def splines(self, z: Array, pieces: int) -> Array:
        """Cubic B-splines, level beyond the range that the axis was made on."""
        if len(self.values) <= pieces + 3:  # one column for each value does it all
            return np.column_stack(
                [np.interp(z, self.values, one) for one in np.eye(len(self.values))]
            )
        inside = np.clip(z, self.values[0], self.values[-1])
        return BSpline.construct_fast(self.knots(pieces), np.eye(pieces + 3), 3)(inside)


@dataclass(frozen=True)
class Products:
    """One column for each tuple of inputs: their product."""

    factors: tuple[tuple[int, ...], ...]

    @classmethod
    def lines(cls, inputs: int) -> "Products":
        return cls(tuple((j,) for j in range(inputs)))

    @property
    def inputs(self) -> tuple[int, ...]:
        return tuple(sorted({j for product in self.factors for j in product}))

    def columns(self, z: Array) -> Array:
        columns = np.ones((len(self.factors), len(z)))
        for column, product in zip(columns, self.factors, strict=True):
            for j in product:
                column *= z[:, j]
        return columns.T


@dataclass(frozen=True)
class Spline:
    """A curve in one input, or a surface over two."""

    inputs: tuple[int, ...]
    axes: tuple[QuantileAxis, ...]
    pieces: int

    def columns(self, z: Array) -> Array:
        pairs = zip(self.inputs, self.axes, strict=True)
        first, *second = (axis.splines(z[:, j], self.pieces) for j, axis in pairs)
        if not second:
            return first
        return (first[:, :, None] * second[0][:, None, :]).reshape(len(z), -1)


@dataclass(frozen=True)
class RadialSpline:
    """A curve in the distance from the inputs' centre, such as a bump."""

    inputs: tuple[int, ...]
    axis: QuantileAxis
    pieces: int

    def columns(self, z: Array) -> Array:
        return self.axis.splines(_radius(z[:, self.inputs]), self.pieces)


@dataclass(frozen=True)
class Jump:
    """A jump, which a spline would surround with ripples that look like noise."""

    inputs: tuple[int]
    at: float

    def columns(self, z: Array) -> Array:
        return (z[:, self.inputs] > self.at).astype(float)


ModelTerm = Products | Spline | RadialSpline | Jump
CONSTANT = Products(((),))


class Screen:
    """Proposes the terms that a residual points to, each with the number of its alternatives."""

    def __init__(self, z: Array, *, inputs: int, lines: bool, max_columns: int) -> None:
        self._z, self._lines, self._max_columns = np.asfortranarray(z), lines, max_columns
        # The best mix of the inputs, if it is there, is no direction of its own.
        self._round = tuple(range(inputs))
        columns = [*z.T, *([_radius(z[:, :inputs])] if inputs > 1 else [])]
        placed = [QuantileAxis.with_positions(column) for column in columns]
        self._axes = [axis for axis, _ in placed]
        # The offset keeps a symmetric design's middle level off a bin's edge.
        self._bins = [(positions * (FINEST - 1e-4)).astype(np.intp) for _, positions in placed]

    def propose(self, residual: Array, weight: Array) -> Iterator[tuple[ModelTerm, float]]:
        """`residual` is already multiplied by the square root of `weight`."""
        pull = residual * np.sqrt(weight) / residual.std()
        width = self._z.shape[1]
        curves = self._curve_scores(pull, weight)
        products = _standardised((self._z.T * pull) @ self._z, (self._z.T**2 * weight) @ self._z**2)
        ranked = sorted(range(width), key=lambda j: -curves[j][0])
        yield from self._products(products, pull, weight)
        for j, octaves in zip(ranked, ((-1, 0, 1), (-1,)), strict=False):
            score, bins = curves[j]
            levels = len(self._axes[j].values)
            for pieces in sorted({min(int(bins * 2.0**octave), levels) for octave in octaves}):
                least = PROMISING_IF_NARROW if pieces <= COARSEST else PROMISING
                if score > least and pieces <= min(FINEST, self._max_columns - 3):
                    yield Spline((j,), (self._axes[j],), pieces), width * CURVE_LOOKS
        yield from self._jump(ranked[0], pull, weight)
        promise = [max(curves[j][0], products[j].max()) for j in range(width)]
        paired = sorted(sorted(range(width), key=lambda j: -promise[j])[:PAIRED])
        yield from self._surfaces(paired, pull, weight)
        if not self._lines:  # a model that starts without even lines needs no such detail
            yield from self._triple(paired, pull, weight)
        yield from self._radial(*curves[-1])

    def _products(
        self, scores: Array, pull: Array, weight: Array
    ) -> Iterator[tuple[ModelTerm, float]]:
        width = len(scores)
        if self._lines:
            lines = _standardised(pull @ self._z, weight @ self._z**2)
            yield Products(((int(lines.argmax()),),)), width
            if 1 < width <= self._max_columns:
                yield Products.lines(width), 1
        best = int(scores.diagonal().argmax())
        yield Products(((best, best),)), width
        if width > 1:
            pairs = list(combinations(range(width), 2))
            squares = tuple((j, j) for j in range(width))
            yield Products((pairs[scores[np.triu_indices(width, 1)].argmax()],)), len(pairs)
            if width <= self._max_columns:
                yield Products(squares), 2
            if len(pairs) <= MAX_PAIRS and np.mean(scores**2) > PROMISING_IF_NARROW:
                yield Products((*squares, *pairs)), 2

    def _jump(self, j: int, pull: Array, weight: Array) -> Iterator[tuple[ModelTerm, float]]:
        values = self._axes[j].values
        if len(values) < MANY_VALUES:
            return
        level = np.unique(self._z[:, j], return_inverse=True)[1]
        sums, below = (np.bincount(level, each).cumsum() for each in (pull, weight))
        scores = _standardised(sums, below * (1 - below / below[-1]))[JUMP_MARGIN:-JUMP_MARGIN]
        best = int(scores.argmax()) + JUMP_MARGIN
        yield Jump((j,), (values[best] + values[best + 1]) / 2), self._z.shape[1] * JUMP_LOOKS

    def _radial(self, score: float, bins: int) -> Iterator[tuple[ModelTerm, float]]:
        if len(self._round) < 2:
            return
        for pieces in (bins // 2, bins):
            if score > PROMISING and pieces <= self._max_columns - 3:
                yield RadialSpline(self._round, self._axes[-1], pieces), RADIAL_LOOKS

    def _curve_scores(self, pull: Array, weight: Array) -> list[tuple[float, int]]:
        """For each axis, the best of the binned scores along it, and its number of bins."""
        tables = np.array(
            [[np.bincount(bins, each, FINEST) for bins in self._bins] for each in (pull, weight)]
        )
        resolutions = [tables]
        while resolutions[-1].shape[2] > COARSEST:
            resolutions.append(_halved(resolutions[-1]))
        resolutions = [
            each for each in resolutions if each.shape[2] <= max(COARSEST, len(pull) / 4)
        ]
        sizes, scores = [each.shape[2] for each in resolutions], _binned(resolutions)
        return [
            max(zip(column, sizes, strict=True)) if len(axis.values) > 2 else (-math.inf, COARSEST)
            for column, axis in zip(scores.tolist(), self._axes, strict=True)
        ]

    def _surfaces(
        self, inputs: list[int], pull: Array, weight: Array
    ) -> Iterator[tuple[ModelTerm, float]]:
        coarse = {
            j: self._bins[j] * GRID // FINEST for j in inputs if len(self._axes[j].values) > 1
        }
        pairs = list(combinations(coarse, 2))
        if not pairs:
            return
        tables = np.empty((2, len(pairs), GRID**2))
        for k, (a, b) in enumerate(pairs):
            cells = coarse[a] * GRID + coarse[b]
            tables[:, k] = [np.bincount(cells, each, GRID**2) for each in (pull, weight)]
        resolutions = [tables.reshape(2, -1, GRID, GRID)]
        while resolutions[-1].shape[2] > COARSEST:
            resolutions.append(_halved(_halved(resolutions[-1]), axis=-2))
        scores = _binned([each.reshape(2, len(pairs), -1) for each in resolutions]).T
        resolution, pair = np.unravel_index(scores.argmax(), scores.shape)
        score, bins, (a, b) = scores.max(), resolutions[resolution].shape[2], pairs[pair]
        if score < PROMISING:
            return
        for pieces in SURFACE_PIECES[bins]:
            if (pieces + 3) ** 2 <= self._max_columns:
                yield Spline((a, b), (self._axes[a], self._axes[b]), pieces), scores.size

    def _triple(
        self, inputs: list[int], pull: Array, weight: Array
    ) -> Iterator[tuple[ModelTerm, float]]:
        if len(inputs) < 3:
            return
        z = self._z.T[inputs]
        squares, scores = z * z, np.zeros((len(z),) * 3)
        for i in range(len(z)):
            sums = (z[i:] * (z[i] * pull)) @ z[i:].T
            variances = (squares[i:] * (squares[i] * weight)) @ squares[i:].T
            scores[i, i:, i:] = _standardised(sums, variances)
            scores[i, i, i] = 0  # a curve, which a spline serves better
        best = np.unravel_index(scores.round(9).argmax(), scores.shape)
        yield Products((tuple(inputs[k] for k in best),)), math.comb(len(z) + 2, 3)


def _halved(tables: Array, axis: int = -1) -> Array:
    """Add up each two neighbouring bins."""
    tables = tables.swapaxes(axis, -1)
    return (tables[..., ::2] + tables[..., 1::2]).swapaxes(axis, -1)


def _binned(resolutions: list[Array]) -> Array:
    """The χ² of the bins' means, as a normal score (Wilson and Hilferty's cube root).

    Each resolution holds the bins' sums and weights, as (2, tables, bins).
    """
    sums, weights = np.concatenate(resolutions, axis=2)
    starts = np.cumsum([0, *(each.shape[2] for each in resolutions[:-1])])
    freedom = np.maximum(np.add.reduceat(np.sign(weights), starts, axis=1) - 1, 1)
    chi_square = np.add.reduceat(sums * sums / (weights + 1e-300), starts, axis=1)
    variance = 2 / (9 * freedom)
    # Rounded, so that a discrete input scores alike at several resolutions, and the finest wins.
    return ((np.cbrt(chi_square / freedom) - 1 + variance) / np.sqrt(variance)).round(9)


def _standardised(sums: Array, variances: Array) -> Array:
    return np.abs(sums) / np.sqrt(np.where(variances > 0, variances, np.inf))


def _radius(z: Array) -> Array:
    return np.linalg.norm(z, axis=1).round(9)  # so that equal distances are equal in any units


def _to_unit(increasing: Array) -> Array:
    return (increasing - increasing[0]) / (increasing[-1] - increasing[0])
