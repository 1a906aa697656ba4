"""Evaluate an objective at many points at once, with a bound on what rounding can do to it.

The tree is walked directly: SymPy's own substitution and summation mistake bound indices.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add, ge, gt, le, lt, mul, ne
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from scipy import special

from lossproof.errors import InputError
from lossproof.losscheck.objective import (
    ArrayEntry,
    Conditioning,
    InverseEntry,
    Masked,
    TableDeterminant,
)

MAX_NESTING = 6  # sums within sums; each takes an array axis


class Number(NamedTuple):
    """Rounding moves `value` by a few ε times `size`, in whatever order it is computed.

    The size is the value with nothing cancelled: (|y| + |f|)² for (y − f)², which also covers
    code that computes y² − 2yf + f².
    """

    value: Any
    size: Any


@dataclass(frozen=True)
class Bindings:
    """Arrays have the points along axis 0, and one further axis for each enclosing sum."""

    points: np.ndarray  # one point to a row
    columns: Sequence[np.ndarray]  # for each argument, where its entries lie in a point
    firsts: Sequence[Sequence[int]]  # for each argument, where its indices start
    symbols: Mapping[sp.Symbol, Any]
    underflow: float = 0.0  # below this, a product loses digits
    guard: float = 0.0  # the size of an ε that code may add in a logarithm or a denominator
    scales: frozenset[int] = frozenset()  # arguments whose squares may be guarded instead
    depth: int = 0

    def over(self, index: sp.Symbol, first: int, last: int) -> Bindings:
        if self.depth == MAX_NESTING:
            raise InputError(f"the loss nests more sums than the limit of {MAX_NESTING}")
        shape = [-1 if axis == self.depth + 1 else 1 for axis in range(MAX_NESTING + 1)]
        values = np.arange(first, last + 1, dtype=float).reshape(shape)
        return replace(self, symbols={**self.symbols, index: values}, depth=self.depth + 1)

    def per_point(self, values: Any) -> np.ndarray:
        return np.broadcast_to(np.reshape(values, -1), len(self.points))


def evaluate(node: Any, scope: Bindings) -> Number:
    if node.is_Symbol:
        return _exact(scope.symbols[node])
    if node.is_Atom:
        return _exact(np.float64(node))
    if rule := _STRUCTURES.get(type(node)):
        return rule(node, scope)
    if function := _FUNCTIONS.get(type(node)):
        return _applied(function, [evaluate(part, scope) for part in node.args])
    if step := _STEPS.get(type(node)):
        return _exact(step(*(evaluate(part, scope).value for part in node.args)))
    raise InputError(f"cannot compute {type(node).__name__} in a loss: write it in closed form")


def holds(condition: Any, scope: Bindings, slack: float = 0.0) -> Any:
    """An equation holds if its sides differ by at most `slack` times their size."""
    if condition in (sp.true, sp.false):
        return np.bool_(bool(condition))
    if isinstance(condition, sp.And | sp.Or):
        join = np.logical_and if isinstance(condition, sp.And) else np.logical_or
        return reduce(join, (holds(part, scope, slack) for part in condition.args))
    if isinstance(condition, sp.Not):
        return ~holds(condition.args[0], scope, slack)
    if isinstance(condition, sp.Implies | sp.ITE | sp.Xor | sp.Equivalent):
        return holds(condition.to_nnf(), scope, slack)
    left, right = evaluate(condition.lhs, scope), evaluate(condition.rhs, scope)
    if isinstance(condition, sp.Eq):
        return np.abs(left.value - right.value) <= slack * (left.size + right.size)
    return _COMPARISONS[condition.rel_op](left.value, right.value)


def _exact(value: Any) -> Number:
    return Number(value, np.abs(value))


def _entry(node: ArrayEntry, scope: Bindings) -> Number:
    columns, firsts, places = scope.columns[node.position], scope.firsts[node.position], []
    for index, first, length in zip(node.indices, firsts, columns.shape, strict=True):
        place = np.asarray(evaluate(index, scope).value, dtype=np.intp) - first
        if place.size and (place.min() < 0 or place.max() >= length):
            raise InputError(f"the index {index} of the loss runs outside its array")
        places.append(place)
    chosen = np.asarray(columns[tuple(places)])
    chosen = chosen.reshape(chosen.shape or (1,) * (MAX_NESTING + 1))
    if len(chosen) == 1:
        return _exact(scope.points.take(chosen[0], axis=1))
    picked = np.take_along_axis(scope.points, chosen.reshape(len(chosen), -1), axis=1)
    return _exact(picked.reshape(chosen.shape))


def _add(terms: Sequence[Any], scope: Bindings) -> Number:
    values, sizes = zip(*(evaluate(term, scope) for term in terms), strict=True)
    return Number(reduce(add, values), reduce(add, sizes))


def _multiply(node: sp.Mul, scope: Bindings) -> Number:
    values, sizes = zip(*(evaluate(part, scope) for part in node.args), strict=True)
    return Number(reduce(mul, values), reduce(mul, sizes) + scope.underflow)


def _power(node: sp.Pow, scope: Bindings) -> Number:
    base, exponent = evaluate(node.base, scope), evaluate(node.exp, scope)
    value = base.value**exponent.value
    if node.exp.is_Number and node.exp >= 1:
        return Number(
            value, base.size**exponent.value * max(1, exponent.size / 2) + scope.underflow
        )
    length, guard = np.abs(base.value), scope.guard if np.ndim(base.value) else 0
    gain = (base.size + guard) / length + (0 if node.exp.is_Number else abs(np.log(length)))
    gain = exponent.size * gain + guard * np.abs(value) * (exponent.value < 0)
    at_zero = np.where(base.size + guard == 0, 0, np.inf)
    size = np.where(length == 0, at_zero, np.abs(value) * np.maximum(gain, 1))
    return Number(value, size + scope.underflow)


def _terms(
    node: Any, scope: Bindings, term: Callable[[Any, Bindings], Number]
) -> tuple[Number, tuple[int, ...]]:
    """Every term of a sum or a product, and the axes that they lie along."""
    inner = scope
    for index, *ends in reversed(node.limits):
        first, last = (evaluate(end, inner).value for end in ends)
        if np.ndim(first) or np.ndim(last):
            raise InputError("cannot compute a sum whose range depends on an index or on the data")
        inner = inner.over(index, int(first), int(last))
    indices = [inner.symbols[limit[0]] for limit in node.limits]
    value, size, *_ = np.broadcast_arrays(*term(node.function, inner), *indices)
    return Number(value, size), tuple(range(scope.depth + 1, inner.depth + 1))


def _sum(node: sp.Sum, scope: Bindings) -> Number:
    terms, axes = _terms(node, scope, evaluate)
    return Number(*(part.sum(axes, keepdims=True) for part in terms))


def _product(node: sp.Product, scope: Bindings) -> Number:
    terms, axes = _terms(node, scope, evaluate)
    value = terms.value.prod(axes, keepdims=True)
    gain = (terms.size / np.abs(terms.value)).sum(axes, keepdims=True)
    return Number(value, np.abs(value) * gain + scope.underflow)


def _logarithm(node: Any, scope: Bindings) -> Number:
    """log(node), with no overflow where the node is made of exponentials or is a long product."""
    if isinstance(node, sp.exp):
        inner = evaluate(node.args[0], scope)
        return Number(inner.value, inner.size + 1)
    if node.has(sp.exp, sp.Product) and _is_positive(node):
        if isinstance(node, sp.Pow):
            base, exponent = _logarithm(node.base, scope), evaluate(node.exp, scope)
            return Number(base.value * exponent.value, base.size * exponent.size)
        if isinstance(node, sp.Sum | sp.Product):
            logs, axes = _terms(node, scope, _logarithm)
            keep = True
        else:
            parts = np.broadcast_arrays(*(u for part in node.args for u in _logarithm(part, scope)))
            logs, axes, keep = Number(np.array(parts[::2]), np.array(parts[1::2])), (0,), False
        if isinstance(node, sp.Mul | sp.Product):
            return Number(*(part.sum(axes, keepdims=keep) for part in logs))
        top = logs.value.max(axes, keepdims=True)
        value = top + np.log(np.exp(logs.value - top).sum(axes, keepdims=True))
        size = (logs.size * np.exp(logs.value - value)).sum(axes, keepdims=True) + np.abs(value)
        return Number(value, size) if keep else Number(value[0], size[0])
    if isinstance(node, sp.Add) and node.args[0] == 1:
        rest = _add(node.args[1:], scope)
        value = np.log1p(rest.value)
        size = 1 + rest.size + scope.guard * (rest.value < 0)
        return Number(value, np.abs(value) + size / np.abs(1 + rest.value))
    inner = evaluate(node, scope)
    value, guard = np.log(inner.value), scope.guard if np.ndim(inner.value) else 0
    if isinstance(node, ArrayEntry) and node.position in scope.scales:
        guard = guard + guard / inner.value
    return Number(value, np.abs(value) + (inner.size + guard) / np.abs(inner.value))


def _is_positive(node: Any) -> bool:
    """By its form alone."""
    if isinstance(node, sp.Pow | sp.Sum | sp.Product):
        return _is_positive(node.args[0])
    if isinstance(node, sp.Add | sp.Mul):
        return all(map(_is_positive, node.args))
    return isinstance(node, sp.exp) or bool(node.is_Atom and node.is_positive)


def _log(node: sp.log, scope: Bindings) -> Number:
    if len(node.args) == 2:
        return evaluate(sp.log(node.args[0]) / sp.log(node.args[1]), scope)
    inside = node.args[0]
    return _logarithm(inside.rewrite(sp.exp) if isinstance(inside, sp.cosh) else inside, scope)


def _absolute(node: sp.Abs, scope: Bindings) -> Number:
    inner = evaluate(node.args[0], scope)
    return Number(np.abs(inner.value), inner.size)


def _extreme(node: Any, scope: Bindings) -> Number:
    values, sizes = zip(*(evaluate(part, scope) for part in node.args), strict=True)
    pick = np.maximum if isinstance(node, sp.Max) else np.minimum
    return Number(reduce(pick, values), reduce(np.maximum, sizes))


def _piecewise(node: sp.Piecewise, scope: Bindings) -> Number:
    result = Number(np.nan, np.nan)
    for expression, condition in reversed(node.args):
        taken, branch = holds(condition, scope), evaluate(expression, scope)
        result = Number(*(np.where(taken, *pair) for pair in zip(branch, result, strict=True)))
    return result


def _masked(node: Masked, scope: Bindings) -> Number:
    term, *masks = (evaluate(part, scope) for part in node.args)
    kept = reduce(mul, (mask.value for mask in masks), 1)
    return Number(*(np.where(kept, part, 0) for part in term))


def _matrices(table: sp.Sum, scope: Bindings) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The table along two last axes, its inverse (NaN if there is none), and its sizes."""
    terms, axes = _terms(table, scope, evaluate)
    value, size = (np.expand_dims(np.moveaxis(u, axes, (-2, -1)), axes) for u in terms)
    regular = np.isfinite(np.linalg.slogdet(value).logabsdet)[..., None, None]
    inverse = np.linalg.inv(np.where(regular, value, np.eye(value.shape[-1])))
    return value, np.where(regular, inverse, np.nan), size


def _inverse_entry(node: InverseEntry, scope: Bindings) -> Number:
    _, inverse, size = _matrices(node.args[0], scope)
    outer = np.indices(inverse.shape[:-2], sparse=True)
    place = (*outer, *(np.intp(evaluate(index, scope).value) for index in node.args[1:]))
    return Number(inverse[place], (np.abs(inverse) @ size @ np.abs(inverse))[place])


def _determinant(node: TableDeterminant, scope: Bindings) -> Number:
    matrix, inverse, size = _matrices(node.args[0], scope)
    value = np.linalg.det(matrix)
    return Number(value, np.abs(value) * (np.abs(inverse.mT) * size).sum((-2, -1)))


def _conditioning(node: Conditioning, scope: Bindings) -> Number:
    matrix = _matrices(node.args[0], scope)[0]
    values, symmetric = np.linalg.eigvalsh(matrix), (matrix == matrix.mT).all((-2, -1))
    return _exact(np.where(symmetric, values[..., 0] / np.abs(values[..., -1]), 0))


def _applied(function: Callable[..., Any], arguments: list[Number]) -> Number:
    """A smooth function passes on each argument's error times its slope."""
    values = [argument.value for argument in arguments]
    value = function(*values)
    size = np.abs(value)
    for n, argument in enumerate(arguments):
        nudged = function(*values[:n], values[n] + _NUDGE * argument.size, *values[n + 1 :])
        size = size + np.abs(nudged - value) / _NUDGE
    return Number(value, size)


_NUDGE = 2.0**-30
_COMPARISONS = {"!=": ne, "<": lt, "<=": le, ">": gt, ">=": ge}
_STRUCTURES: dict[type, Callable[[Any, Bindings], Number]] = {
    ArrayEntry: _entry,
    Masked: _masked,
    InverseEntry: _inverse_entry,
    TableDeterminant: _determinant,
    Conditioning: _conditioning,
    sp.Add: lambda node, scope: _add(node.args, scope),
    sp.Mul: _multiply,
    sp.Pow: _power,
    sp.Sum: _sum,
    sp.Product: _product,
    sp.log: _log,
    sp.Abs: _absolute,
    sp.Max: _extreme,
    sp.Min: _extreme,
    sp.Piecewise: _piecewise,
    sp.UnevaluatedExpr: lambda node, scope: evaluate(node.args[0], scope),
}
_FUNCTIONS: dict[type, Callable[..., Any]] = {
    sp.exp: np.exp,
    sp.sinh: np.sinh,
    sp.cosh: np.cosh,
    sp.tanh: np.tanh,
    sp.coth: lambda u: 1 / np.tanh(u),
    sp.sech: lambda u: 1 / np.cosh(u),
    sp.asinh: np.arcsinh,
    sp.acosh: np.arccosh,
    sp.atanh: np.arctanh,
    sp.sin: np.sin,
    sp.cos: np.cos,
    sp.tan: np.tan,
    sp.atan: np.arctan,
    sp.erf: special.erf,
    sp.erfc: special.erfc,
    sp.gamma: special.gamma,
    sp.loggamma: special.gammaln,
    sp.factorial: lambda u: special.gamma(u + 1),
    sp.beta: lambda *u: special.beta(u[0], u[-1]),
    sp.binomial: special.binom,
    sp.RisingFactorial: special.poch,
    sp.harmonic: lambda n: special.digamma(n + 1) + np.euler_gamma,
    sp.polygamma: lambda n, u: special.polygamma(np.rint(n).astype(int), u),
}
_STEPS: dict[type, Callable[..., Any]] = {
    sp.sign: np.sign,
    sp.floor: np.floor,
    sp.ceiling: np.ceil,
    sp.Mod: np.mod,
    sp.Heaviside: np.heaviside,
    sp.KroneckerDelta: lambda a, b, *_: np.equal(a, b).astype(float),
}
