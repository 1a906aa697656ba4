"""Weights so unequal that float64 loses the light rows beside the heavy ones.

The normal equations are formed exactly in integers, and solved with as many digits as the weights
span. Sorting rows for QR is cheaper, but fails when the heavy rows depend on each other.
"""

import decimal
import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from numerics.inputs import Array
from numerics.linear.stack import LinearSolution, Stack
from numerics.weights import STIFF, VERY_STIFF, spread

MAX_CONDITION = 1e4  # up to here the ordinary routes lose nothing to the weights
WORSE_CONDITION = 1e3  # beside that of the unweighted design
MIN_RESIDUAL = 1e-6  # beside the fitted terms; below it, the RSS may be the heavy rows' rounding
SPARE_DIGITS = 100  # beyond the weights' span: twice the condition's, and float64's own
NOISE_DIGITS = 10  # the last of the working digits

_decimals: Any = np.frompyfunc(decimal.Decimal, 1, 1)


def repair(
    stack: Stack, solution: LinearSolution, solve: Callable[[Stack], LinearSolution]
) -> None:
    """Solve again, in place, the designs for which the weights have spoilt `solve`'s answer."""
    if stack.weights is None:
        return
    terms = (np.abs(solution.params) @ solution.sizes[..., None])[..., 0]
    resolved: Any = (solution.residual_norm >= MIN_RESIDUAL * terms).all(axis=-1)
    condition = _condition(solution)
    sound = resolved & (condition <= MAX_CONDITION) & (solution.rank == stack.width)
    if not len(doubtful := np.flatnonzero(~sound)):
        return
    spreads = spread(stack.weights[doubtful])
    if not len(doubtful := doubtful[spreads > STIFF]):
        return

    # Positive weights cannot change the rank, so it is read without them.
    plain = solve(replace(stack.take(doubtful), weights=np.sign(stack.weights[doubtful])))
    rank = solution.rank[doubtful]
    spoilt: Any = (plain.rank > rank) | ~(
        condition[doubtful] <= WORSE_CONDITION * _condition(plain)
    )
    spoilt |= ~resolved[doubtful] & (spreads[spreads > STIFF] > VERY_STIFF)
    for j in np.flatnonzero(spoilt):
        i, basis = doubtful[j], None
        if rank[j] < stack.width:
            if plain.rank[j] < max(rank[j], 1):
                continue
            solution.rank[i], solution.identified[i] = plain.rank[j], plain.identified[j]
            if plain.rank[j] < stack.width:
                basis, solution.sizes[i] = plain.root[j, : plain.rank[j]], plain.sizes[j]
        params, norm, root = _solve_exactly(stack.take(slice(i, i + 1)), basis)
        solution.params[i], solution.residual_norm[i] = params, norm
        solution.root[i, : len(root)], solution.root[i, len(root) :] = root, 0
        solution.unit_error[i] = np.hypot.reduce(root, initial=0)


def _condition(solution: LinearSolution) -> Array:
    return (solution.sizes * solution.unit_error).max(axis=-1)


def _solve_exactly(stack: Stack, basis: Array | None) -> tuple[Array, ...]:
    """Return the parameters, residual norms and root, within the span of `basis`'s rows."""
    assert stack.weights is not None
    magnitudes = np.log10(stack.weights[stack.weights > 0], dtype=np.float64)
    digits = SPARE_DIGITS + int(np.ptp(magnitudes))
    with decimal.localcontext(decimal.Context(prec=digits)):
        sums, p = stack.total(_sums, operator.add), stack.width
        gram, moments, squares = sums[:p, :p], sums[:p, p:], sums[p, p:]
        span = _decimals(np.eye(p) if basis is None else basis)
        if basis is not None:
            gram, moments = span @ gram @ span.T, span @ moments
        # Cholesky's elimination turns [G, Xᵀy, I] into [R, R⁻ᵀXᵀy, R⁻ᵀ].
        table, rank = np.hstack([gram, moments, span]), len(span)
        for j, row in enumerate(table):
            row[j:] /= row[j].sqrt()
            table[j + 1 :, j:] -= np.outer(row[j + 1 : rank], row[j:])
        explained, root = table[:, rank:-p], table[:, -p:]
        rss = squares - (explained * explained).sum(axis=0)
        rss[rss <= squares * decimal.Decimal(10) ** (NOISE_DIGITS - digits)] = decimal.Decimal(0)
        return tuple(each.astype(np.float64) for each in (explained.T @ root, np.sqrt(rss), root))


def _sums(block: Stack) -> Any:
    """Return XᵀW[X Y], above a row that ends with each yᵀWy."""
    from flint import fmpz_mat  # slow to import, and rarely needed

    assert block.weights is not None
    p = block.width
    values, units = _integers(np.vstack([block.columns()[0], block.y[0]]))
    weights, weight_unit = _integers(block.weights)
    products = fmpz_mat((values[:p] * weights).tolist()) * fmpz_mat(values.T.tolist())
    upper = np.array([list(map(int, row)) for row in products.tolist()], object)
    squares = np.concatenate([upper.diagonal(), (values[p:] ** 2 * weights).sum(axis=-1)])
    return np.vstack([upper * units[:p] * units.T, squares * units.T**2]) * weight_unit


def _integers(rows: Array) -> tuple[Any, Any]:
    """Write each row exactly as Python integers times one power of two."""
    fractions, exponents = np.frexp(rows.astype(np.float64, copy=False))
    least = exponents.min(axis=-1, keepdims=True)
    mantissas = np.ldexp(fractions, 53).astype(np.int64).astype(object)
    units = decimal.Decimal(2) ** (least - 53).astype(object)
    return mantissas << (exponents - least).astype(object), units
