"""The careful route, for any design: find a basis in which it is orthonormal, then refine.

The refinement computes residuals and gradients in extended precision, so it ends at the exact
least-squares solution of the float64 data, rounded.
"""

import math
import operator
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np

from numerics.inputs import Array, Mask
from numerics.linear import fast
from numerics.linear.extended import Double, cut, product, slice_bits
from numerics.linear.small import TINY
from numerics.linear.stack import BLOCK, LinearSolution, Stack, add_each
from numerics.matrices import (
    EPS,
    Spectrum,
    column_squares,
    diagonal,
    in_range,
    inflation,
    inverse_root,
    norms,
    power_of_two_above,
    rank_tolerance,
    times,
    triangle,
)
from numerics.parallel import borrow_blas_threads

MAX_CHOLESKY_INFLATION = 1e11  # beyond it, a Gram matrix cannot be told from a singular one
MAX_BASIS_INFLATION = 100
MAX_SAMPLING_ERROR = 100  # the factor by which a sample may misjudge a sum of squares
MIN_SAMPLE_STEP = 4
MAX_REFINEMENTS = 20
LEVEL_BITS, MAX_LEVELS = 20, 3  # of extended precision
# Fewer NumPy calls hold up the other threads less; but the gradient's slices would lose a bit.
LONG_BLOCK = 2 * BLOCK


class NotFiniteError(Exception):
    """A column or a target has no finite norm."""


class Preconditioner(NamedTuple):
    """Directions in parameter space along which the design is roughly orthonormal."""

    directions: Array  # (d, min(n, p), p)
    kept: Mask  # (d, min(n, p))
    identified: Mask  # (d, p)


class Scaling:
    """Reads blocks with columns, targets and weights brought near 1 by exact powers of two."""

    def __init__(self, stack: Stack, step: int) -> None:
        """Estimate the norms from every `step`th row."""
        self.weight_scale = np.ones((len(stack.x), 1))
        if stack.weights is not None:
            heaviest = stack.weights.max(axis=-1, keepdims=True).astype(np.float64)
            self.weight_scale = power_of_two_above(np.sqrt(heaviest))

        def measure(block: Stack) -> Array:
            rows, weights = self._row_scales(block)
            scale = 1.0 if weights is None else rows * np.sqrt(weights)
            targets = np.multiply(block.y, scale, dtype=np.float64)
            columns = block.x.mT if block.as_given else block.columns(np.multiply, scale)
            return np.hstack([norms(columns), norms(targets)])

        sizes = stack.every(step).total(
            measure, lambda a, b: np.hypot(a, b), entries=LONG_BLOCK
        ) * math.sqrt(step)
        if not np.isfinite(sizes).all():
            raise NotFiniteError
        scales = power_of_two_above(sizes)
        self.x_scale, self.y_scale = scales[:, : stack.width], scales[:, stack.width :]
        self.sizes = np.where(sizes > 0, sizes / scales, 1)[:, : stack.width]
        self.moderate = in_range(scales).all() and in_range(scales * self.weight_scale).all()

    def exact(self, block: Stack, out: Array | None = None) -> tuple[Array, Array, Array | None]:
        """Return the columns and targets without any rounding, and the weights still to apply."""
        rows, weights = self._row_scales(block)
        if weights is None:
            columns = block.columns(np.multiply, 1 / self.x_scale[..., None], out)
        else:
            columns = block.columns(np.multiply, rows, out)
            columns *= 1 / self.x_scale[..., None]
        targets = block.y if weights is None else block.y * rows
        targets = targets * (1 / self.y_scale[..., None])
        return columns, targets, weights

    def weighted(self, block: Stack) -> Array:
        columns, _, weights = self.exact(block)
        return columns if weights is None else columns * np.sqrt(weights)

    def _row_scales(self, block: Stack) -> tuple[Array | float, Array | None]:
        """Write each weight as (a power of two)² times a number between ½ and 2."""
        if block.weights is None:
            return 1.0, None
        fraction, exponent = np.frexp(block.weights[:, None].astype(np.float64))
        rows = np.ldexp(np.sign(fraction), exponent >> 1) / self.weight_scale[..., None]
        return rows, np.ldexp(fraction, exponent & 1)


def solve(stack: Stack) -> LinearSolution:
    # A sample's norms and basis serve if all the rows bear them out.
    sample = stack.sample_step
    attempts = [(sample, sample), (1, sample), (1, 1)] if sample >= MIN_SAMPLE_STEP else [(1, 1)]
    for scale_step, step in attempts:
        # A sample on one thread: BLAS's own would spin on, and take a core from the full passes.
        with borrow_blas_threads() if step > 1 else nullcontext():
            scaled = Scaling(stack, scale_step)
            basis = _basis(stack.every(step), scaled, stack.rows)
        if scale_step > 1 and not basis.kept.all():
            continue  # the shortest solution is defined by the true norms
        gram, projections, squares = _in_basis(stack, scaled, basis.directions)
        nulls_hold = (diagonal(gram)[~basis.kept] <= 1).all()
        both_kept = basis.kept[:, :, None] & basis.kept[:, None, :]
        gram = np.where(both_kept, gram, np.eye(gram.shape[-1]))
        polish = inverse_root(gram)
        estimated = np.hstack([diagonal(gram), squares])
        sizes_hold = scale_step == 1 or (abs(np.log(estimated)) <= np.log(MAX_SAMPLING_ERROR)).all()
        if nulls_hold and sizes_hold and (inflation(gram, polish) <= MAX_BASIS_INFLATION).all():
            break

    polish = polish * basis.kept[:, None, :]
    root, explained = polish @ basis.directions, projections @ polish.mT
    unexplained = np.sqrt(np.maximum(squares - np.vecdot(explained, explained), EPS))
    unit_error = np.sqrt(column_squares(root))
    params, rss = _refine(stack, scaled, root, unit_error, explained @ root, unexplained)
    exponents = np.frexp(scaled.y_scale)[1][..., None] - np.frexp(scaled.x_scale)[1][:, None]
    return LinearSolution(
        np.ldexp(params, exponents),
        np.sqrt(rss) * scaled.y_scale * scaled.weight_scale,
        unit_error / scaled.x_scale / scaled.weight_scale,
        basis.kept.sum(axis=-1),
        basis.identified,
        root / scaled.x_scale[:, None] / scaled.weight_scale[..., None],
        scaled.sizes * scaled.x_scale * scaled.weight_scale,
    )


def _basis(sample: Stack, scaled: Scaling, rows: int) -> Preconditioner:
    """Use Cholesky where the Gram matrix proves full rank, and QR with an SVD elsewhere."""
    count, width = scaled.sizes.shape
    size, share = min(sample.rows, width), math.sqrt(sample.rows / rows)
    kept, identified = np.ones((count, size), bool), np.ones((count, width), bool)
    directions, hard = np.empty((count, size, width)), np.ones(count, bool)

    def gram_of(block: Stack) -> Array:
        columns = scaled.weighted(block)
        return times(columns, columns.mT)

    def triangle_of(block: Stack) -> Array:
        matrices = scaled.weighted(block)[hard].mT
        return triangle(matrices) if block.rows > width else matrices

    def joined(upper: Array, lower: Array) -> Array:
        return triangle(np.hstack([upper, lower]))

    if size == width:
        gram = sample.total(gram_of, operator.iadd)
        directions = inverse_root(gram)
        hard = ~(inflation(gram, directions) <= MAX_CHOLESKY_INFLATION)
        directions *= share
    if hard.any():
        sizes = scaled.sizes[hard, None]
        # Short blocks keep QR's own rounding below the rank tolerance.
        block_rows = max(min(BLOCK // width, 2048), 8 * width)
        upper = sample.total(triangle_of, joined, block_rows=block_rows)
        _, spectrum = Spectrum.decompose(upper / (sizes * share), rank_tolerance(rows))
        lengths = np.maximum(spectrum.values, spectrum.noise)[..., None]
        directions[hard] = spectrum.directions / lengths / sizes
        kept[hard], identified[hard] = spectrum.kept, spectrum.identified()
    return Preconditioner(directions, kept, identified)


def _in_basis(stack: Stack, scaled: Scaling, directions: Array) -> tuple[Array, ...]:
    """Return ZᵀZ, Zᵀy and yᵀy for the weighted design Z in the basis."""
    tiny = stack.rows * stack.width <= TINY
    in_place = not tiny and stack.as_given and stack.x.flags.forc and scaled.moderate

    def projected(block: Stack) -> tuple[Array, Array]:
        if in_place:  # powers of two can scale the basis instead, to the same bits
            unscaled = directions / scaled.x_scale[:, None]
            return times(unscaled, block.x.mT), block.y * (1 / scaled.y_scale[..., None])
        slices = block.empty_columns(2 if tiny else 1)
        columns, targets, weights = scaled.exact(block, slices[-1])
        if tiny:
            # This product's cancellation is all that limits the standard errors.
            bits = slice_bits(stack.width)
            design = np.add(*product(Double(directions), cut(slices, bits), bits))
        else:
            design = times(directions, columns)
        if weights is None:
            return design, targets
        scale = np.sqrt(weights)
        return design * scale, targets * scale

    def measure(block: Stack) -> tuple[Array, ...]:
        design, targets = projected(block)
        return times(design, design.mT), times(targets, design.mT), np.vecdot(targets, targets)

    return stack.total(measure, add_each, entries=LONG_BLOCK)


def _refine(
    stack: Stack, scaled: Scaling, root: Array, unit_error: Array, start: Array, unexplained: Array
) -> tuple[Array, Array]:
    """Take Newton steps until the next could not change a digit; return the parameters and RSS."""
    condition = np.maximum(unit_error.max(axis=-1, keepdims=True), 1)

    # The bounds below are worst cases, which a large problem's many roundings never approach.
    slack = 1 if stack.rows * stack.width <= TINY else 100

    def sensitivity(params: Array) -> tuple[Array, Array]:
        """Return the parameters' size, and their worst relative change per unit of residual."""
        size = np.abs(params).max(axis=-1)
        floor = 1e-6 * size[..., None] + EPS
        return size, (unit_error[:, None] / np.maximum(np.abs(params), floor)).max(axis=-1) / slack

    # If only its rank kept a large design off the fast route, that route's precision will do.
    plain = (
        slack > 1
        and not root.any(axis=-1).all(axis=-1).any()
        and condition.max() ** 2 <= fast.MAX_INFLATION
        and scaled.moderate
    )
    params, previous = Double(start), np.inf
    for _ in range(MAX_REFINEMENTS):
        size, relative = sensitivity(params.high)
        amplification = relative * (size + condition * unexplained) / math.sqrt(stack.rows)
        lost_bits = math.log2(np.nanmax(amplification, initial=1.0))
        if plain:
            gradient, squares = _plain_gradient(stack, scaled, params.high)
        else:
            gradient, squares = _gradient(stack, scaled, params, lost_bits)
        explained = gradient @ root.mT
        params = params.plus(Double(explained @ root)).normalised()
        moved = np.sqrt(np.vecdot(explained, explained))
        rss = np.maximum(squares - moved**2, 0)
        # A step shrinks the error by about condition·EPS.
        unfinished = 4 * condition * moved * sensitivity(params.high)[1] > 1
        if not (unfinished & (moved < previous / 2)).any():
            break
        previous, unexplained = moved, np.sqrt(rss)
    return params.high, rss


def _plain_gradient(stack: Stack, scaled: Scaling, params: Array) -> tuple[Array, Array]:
    x_scale, y_scale = scaled.x_scale[:, None], scaled.y_scale[..., None]
    squares, gradient = fast.sums(stack, None, params * y_scale / x_scale, 2)
    unit = scaled.y_scale * scaled.weight_scale**2
    return gradient / x_scale / unit[..., None], squares / scaled.y_scale / unit


def _gradient(
    stack: Stack, scaled: Scaling, params: Double, lost_bits: float
) -> tuple[Array, Array]:
    """Return XᵀWr and rᵀWr, carrying enough further bits to make up for those that are lost."""
    negated = Double(-params.high, -params.low)
    levels = min(max(math.ceil(lost_bits / LEVEL_BITS), 1), MAX_LEVELS)

    def measure(block: Stack) -> tuple[Double, Array]:
        slices, bits = block.empty_columns(levels + 1), slice_bits(max(block.rows, block.width))
        _, targets, weights = scaled.exact(block, slices[-1])
        cut(slices, bits)
        residual = product(negated, slices, bits).plus(Double(targets)).normalised()
        weighted = residual if weights is None else residual.scaled(weights)
        gradient = product(weighted, slices.mT, bits)
        return gradient, np.vecdot(residual.high, weighted.high)

    gradient, squares = stack.total(measure, lambda a, b: (a[0].plus(b[0]), a[1] + b[1]))
    return gradient.high + gradient.low, squares
