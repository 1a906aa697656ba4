"""Exact derivatives of a recorded model, by one backward sweep over its tape."""

import math
from collections.abc import Callable
from operator import mul
from typing import Any

import numpy as np
from scipy import special

from numerics.curve.tape import Tape, Traced

_FLAT = lambda *_: None  # noqa: E731
_ONE = lambda *_: ()  # noqa: E731

# For each argument, the factors of the partial derivative, given the result and the arguments.
RULES: dict[Any, tuple[Callable[..., tuple[Any, ...] | None], ...]] = {
    np.add: (_ONE, _ONE),
    np.subtract: (_ONE, lambda r, a, b: (-1.0,)),
    np.multiply: (lambda r, a, b: (b,), lambda r, a, b: (a,)),
    np.divide: (lambda r, a, b: (np.divide(1.0, b),), lambda r, a, b: (-1.0, r, 1.0 / b)),
    np.power: (lambda r, a, b: (b, np.power(a, b - 1)), lambda r, a, b: (r, np.log(a * 1.0))),
    np.positive: (_ONE,),
    np.negative: (lambda r, a: (-1.0,),),
    np.reciprocal: (lambda r, a: (-1.0, r, r),),
    np.square: (lambda r, a: (2.0, a),),
    np.sqrt: (lambda r, a: (0.5, 1.0 / r),),
    np.cbrt: (lambda r, a: (1 / 3, 1.0 / r**2),),
    np.hypot: (lambda r, a, b: (a / r,), lambda r, a, b: (b / r,)),
    np.exp: (lambda r, a: (r,),),
    np.exp2: (lambda r, a: (math.log(2), r),),
    np.expm1: (lambda r, a: (np.exp(a),),),
    np.log: (lambda r, a: (1.0 / a,),),
    np.log2: (lambda r, a: (1 / math.log(2), 1.0 / a),),
    np.log10: (lambda r, a: (1 / math.log(10), 1.0 / a),),
    np.log1p: (lambda r, a: (1.0 / (1.0 + a),),),
    np.logaddexp: (lambda r, a, b: (np.exp(a - r),), lambda r, a, b: (np.exp(b - r),)),
    np.sin: (lambda r, a: (np.cos(a),),),
    np.cos: (lambda r, a: (-1.0, np.sin(a)),),
    np.tan: (lambda r, a: (1.0 + r**2,),),
    np.arcsin: (lambda r, a: (1.0 / np.cos(r),),),
    np.arccos: (lambda r, a: (-1.0 / np.sin(r),),),
    np.arctan: (lambda r, a: (1.0 / (1.0 + a**2),),),
    np.arctan2: (
        lambda r, a, b: (b / np.hypot(a, b) ** 2,),
        lambda r, a, b: (-1.0, a / np.hypot(a, b) ** 2),
    ),
    np.sinh: (lambda r, a: (np.cosh(a),),),
    np.cosh: (lambda r, a: (np.sinh(a),),),
    np.tanh: (lambda r, a: (1.0 - r**2,),),
    np.arcsinh: (lambda r, a: (1.0 / np.hypot(1.0, a),),),
    np.arctanh: (lambda r, a: (1.0 / ((1.0 - a) * (1.0 + a)),),),
    np.deg2rad: (lambda r, a: (math.pi / 180,),),
    np.radians: (lambda r, a: (math.pi / 180,),),
    np.absolute: (lambda r, a: (np.copysign(1.0, a),),),
    np.fabs: (lambda r, a: (np.copysign(1.0, a),),),
    np.maximum: (lambda r, a, b: (a >= b,), lambda r, a, b: (a < b,)),
    np.minimum: (lambda r, a, b: (a <= b,), lambda r, a, b: (a > b,)),
    np.where: (
        _FLAT,
        lambda r, c, a, b: (np.not_equal(c, 0),),
        lambda r, c, a, b: (np.equal(c, 0),),
    ),
    np.heaviside: (_FLAT, lambda r, a, b: (np.equal(a, 0),)),
    special.expit: (lambda r, a: (r, special.expit(-a)),),
    special.erf: (lambda r, a: (2 / math.sqrt(math.pi), np.exp(-(a**2))),),
    special.erfc: (lambda r, a: (-2 / math.sqrt(math.pi), np.exp(-(a**2))),),
    special.ndtr: (lambda r, a: (1 / math.sqrt(2 * math.pi), np.exp(-0.5 * a**2)),),
    special.gamma: (lambda r, a: (r, special.digamma(a)),),
    special.gammaln: (lambda r, a: (special.digamma(a),),),
}
RULES |= dict.fromkeys(
    [
        *(np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal),
        *(np.logical_and, np.logical_or, np.logical_not, np.bitwise_and, np.bitwise_or, np.invert),
        *(np.sign, np.floor, np.ceil, np.rint, np.isfinite, np.isnan),
    ],
    (_FLAT, _FLAT),
)

# A derivative is kept as (a factor that varies by row, one that does not), and None means 1.
# The chain rule's many scalar factors then cost no pass over the rows.
Product = tuple[int | None, int | None]


def chain(a: Any, b: Any) -> Any:
    """Multiply two factors of the chain rule."""
    return mul(a, b)


def absorbing_chain(a: Any, b: Any) -> Any:
    """Multiply so that 0·∞ and 0·NaN are 0, as for 0ᵇ or a branch of `where` that is not taken."""
    return np.where((a == 0) | (b == 0), 0.0, a * b)


def differentiate(tape: Tape, output: int) -> list[tuple[int, int]] | None:
    """Return the two factors of each parameter's derivative, or None if a rule is lacking."""
    one = tape.number(1.0)
    adjoints: dict[int, Product] = {output: (None, one)}

    def value(number: int) -> Any:
        if number not in tape.constants:
            return Traced(tape, number)
        constant = tape.constants[number]
        return float(constant) if np.ndim(constant) == 0 else constant.astype(np.float64)

    def times(a: int | None, b: int | None) -> int | None:
        if a is None or a == one:
            return b
        return a if b is None else tape.apply(chain, a, b)

    def plus(a: Product, b: Product) -> Product:
        if a[1] == b[1] and a[0] is not None and b[0] is not None:
            return tape.apply(np.add, a[0], b[0]), a[1]
        total = tape.apply(np.add, *(_or(times(*term), one) for term in (a, b)))
        return (total, one) if tape.by_row[total] else (None, total)

    for number, (operation, arguments) in reversed(list(tape.operations.items())):
        if number not in adjoints:
            continue
        if operation not in RULES:
            return None
        operands = [value(each) for each in (number, *arguments)]
        for argument, rule in zip(arguments, RULES[operation], strict=False):
            if argument in tape.constants or (factors := rule(*operands)) is None:
                continue
            by_row, scalar = adjoints[number]
            for factor in map(tape.number, factors):
                if tape.by_row[factor]:
                    by_row = times(by_row, factor)
                else:
                    scalar = times(scalar, factor)
            term = (by_row, scalar)
            adjoints[argument] = plus(adjoints[argument], term) if argument in adjoints else term

    unused = (None, tape.number(0.0))
    products = (adjoints.get(param, unused) for param in range(tape.params))
    return [(_or(by_row, one), _or(scalar, one)) for by_row, scalar in products]


def _or(number: int | None, default: int) -> int:
    return default if number is None else number
