"""Matrices of symbolic shape: what SymPy lacks, and which expressions have which shape.

A 1 × 1 matrix stands for its entry, so it counts as a number and its shape is None.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import sympy as sp
from sympy import Basic, Expr, MatrixExpr, ShapeError
from sympy.core.symbol import Str
from sympy.logic.boolalg import Boolean
from sympy.matrices.expressions.applyfunc import ElementwiseApplyFunction
from sympy.matrices.expressions.matexpr import MatrixElement

from lossproof.language.statements import Named, strict


class Size(NamedTuple):
    rows: Expr
    columns: Expr

    def __str__(self) -> str:
        return " × ".join(f"({n})" if n.is_Add else str(n) for n in self)


SINGLE = Size(sp.S.One, sp.S.One)


class _AsWritten(Basic):
    """SymPy's matrix operators call `doit`, which would run its sums and derivatives."""

    def doit(self, **hints: Any) -> Any:
        return self


class Norm(_AsWritten, Expr):
    """The Euclidean or Frobenius norm. `Norm(x, 1)` is the sum of the entries' sizes."""

    is_commutative = is_real = is_nonnegative = True

    def __new__(cls, matrix: Any, order: int | None = None) -> Norm:
        if order not in (None, 1, 2):
            raise ValueError(f"Norm: the order must be 1 or 2, not {order!r}")
        # Of a matrix, an order would name an operator norm.
        if order and 1 not in size_of(strict(matrix)):
            raise ShapeError(f"Norm: order {order} is for vectors, and {_described(matrix)}")
        return super().__new__(cls, strict(matrix), *([sp.S.One] if order == 1 else []))

    matrix = property(lambda self: self.args[0])
    order = property(lambda self: 1 if self.args[1:] else 2)


class Scalar(_AsWritten, Expr):
    """The entry of a 1 × 1 matrix, for where SymPy refuses a matrix: `1 + Scalar(x.T*x)`."""

    is_commutative = is_real = True

    def __new__(cls, matrix: Any) -> Scalar:
        if shape_of(matrix := strict(matrix)):
            raise ShapeError(f"Scalar needs a 1 × 1 matrix, and {_described(matrix)}")
        return super().__new__(cls, matrix)

    matrix = property(lambda self: self.args[0])


class AsMatrix(_AsWritten, MatrixExpr):
    """A sum, a gradient or a number, for where SymPy needs a matrix: `A*AsMatrix(Sum(...))`."""

    def __new__(cls, value: Any) -> AsMatrix:
        return Basic.__new__(cls, strict(value))

    value = property(lambda self: self.args[0])
    shape = property(lambda self: tuple(size_of(self.value)))

    def _entry(self, row: Expr, column: Expr, **hints: Any) -> MatrixElement:
        return MatrixElement(self, row, column)


class IndexedMatrix(_AsWritten, MatrixExpr):
    """One member of a `MatrixFamily`."""

    _diff_wrt = True

    def __new__(cls, name: str | Str, rows: Any, columns: Any, *indices: Any) -> IndexedMatrix:
        return Basic.__new__(cls, Str(str(name)), *map(strict, (rows, columns, *indices)))

    name = property(lambda self: self.args[0].name)
    shape = property(lambda self: self.args[1:3])
    indices = property(lambda self: self.args[3:])

    def _entry(self, row: Expr, column: Expr, **hints: Any) -> MatrixElement:
        return MatrixElement(self, row, column)


class MatrixFamily:
    """`x = MatrixFamily("x", d, 1)` has a d × 1 matrix `x[i]` for every integer i."""

    __iter__ = None

    def __init__(self, name: str, rows: Any, columns: Any) -> None:
        self.name, self.shape = name, (strict(rows), strict(columns))

    def __getitem__(self, indices: Any) -> IndexedMatrix:
        listed = indices if isinstance(indices, tuple) else (indices,)
        return IndexedMatrix(self.name, *self.shape, *listed)


class PositiveSemidefinite(Boolean):
    """The condition that a matrix is symmetric, with no negative eigenvalue."""

    def __new__(cls, matrix: Any) -> PositiveSemidefinite:
        return super().__new__(cls, strict(matrix))


MatrixVariable = sp.MatrixSymbol | IndexedMatrix


def property_of(condition: Basic) -> tuple[str, Expr] | None:
    """("symmetric", A) for `Q.symmetric(A)`, and so on."""
    if isinstance(condition, PositiveSemidefinite):
        return "positive_semidefinite", condition.args[0]
    if isinstance(condition, sp.AppliedPredicate) and condition.function.name in PROPERTIES:
        return condition.function.name, condition.arguments[0]
    return None


PROPERTIES = (
    *("symmetric", "positive_definite", "invertible", "singular"),
    *("orthogonal", "diagonal", "fullrank"),
)


@lru_cache(maxsize=1 << 12)
def shape_of(expression: Basic) -> Size | None:
    """None for a number. Raises `ShapeError` where the parts do not fit."""
    rule = next((SHAPES[kind] for kind in type(expression).__mro__ if kind in SHAPES), None)
    size = Size(*map(sp.expand, rule(expression))) if rule else SINGLE
    return None if size == SINGLE else size


def size_of(expression: Basic) -> Size:
    return shape_of(expression) or SINGLE


def shared_size(*expressions: Basic) -> Size:
    """The shape of terms that are added or compared. A plain 0 fits any."""
    first, *others = [e for e in expressions if e is not sp.S.Zero] or [sp.S.Zero]
    for other in others:
        if size_of(other) != size_of(first):
            raise ShapeError(f"the shapes differ: {_described(first)}, but {_described(other)}")
    return size_of(first)


def square_size(expression: Basic) -> Size:
    size = size_of(expression)
    if size.rows != size.columns:
        raise ShapeError(f"a square matrix is needed, but {_described(expression)}")
    return size


class Factors(NamedTuple):
    numbers: list[Expr]
    closed: list[list[Expr]]  # runs of matrices whose product is 1 × 1
    chain: list[Expr]


def factors_of(product: sp.Mul) -> Factors:
    """SymPy drops the brackets of (xᵀy)·A. A row opens such a number and a column closes it."""
    found = Factors([], [], [])
    opened: list[int] = []
    for factor in written_factors(product):
        size = shape_of(factor)
        if size is None:
            found.numbers.append(factor)
            continue
        if size.rows == 1:
            opened.append(len(found.chain))
        found.chain.append(factor)
        if size.columns == 1 and opened:
            found.closed.append(found.chain[opened[-1] :])
            del found.chain[opened.pop() :]
    for chain in (*found.closed, found.chain):
        for first, second in pairwise(chain):
            if size_of(first).columns != size_of(second).rows:
                raise ShapeError(f"cannot multiply: {_described(first)}, and {_described(second)}")
    matrices = [factor for factor in written_factors(product) if shape_of(factor)]
    if len(matrices) > 1 and any(factor.is_commutative for factor in matrices):
        raise ShapeError(f"SymPy has lost the order of {product}: wrap each factor in AsMatrix")
    return found


def is_repeated_vector(factor: Basic) -> bool:
    """SymPy writes (xᵀx)·x as xᵀx²."""
    return isinstance(factor, sp.MatPow) and factor.exp == 2 and size_of(factor.base).count(1) == 1


def written_factors(product: sp.Mul) -> list[Expr]:
    return [u for f in product.args for u in ([f.base] * 2 if is_repeated_vector(f) else [f])]


def _described(expression: Basic) -> str:
    size = shape_of(expression)
    return f"{expression} is {size}" if size else f"{expression} is a number"


def _product_size(product: sp.Mul) -> Size:
    chain = factors_of(product).chain
    return Size(size_of(chain[0]).rows, size_of(chain[-1]).columns) if chain else SINGLE


def _derivative_size(derivative: sp.Derivative) -> Size:
    """A gradient has its variable's shape. Each vector after that adds a column per entry."""
    size = size_of(derivative.expr)
    for variable, count in derivative.variable_count:
        by = shape_of(variable)
        for _ in range(min(int(count), 3) if by and count.is_Integer else 0):
            if size != SINGLE and not (by and size.columns == by.columns == 1):
                raise ShapeError(f"what is {size} has no derivative by {variable}, which is {by}")
            size = size_of(variable) if size == SINGLE else Size(size.rows, size_of(variable).rows)
    return size


def _slice_size(part: sp.MatrixSlice) -> Size:
    return Size(*(stop - start for start, stop, _ in (part.rowslice, part.colslice)))


def _diagonal_size(matrix: sp.DiagMatrix) -> Size:
    size = size_of(matrix.args[0])
    if 1 not in size:
        raise ShapeError(f"DiagMatrix needs a vector, and {_described(matrix.args[0])}")
    return Size(size.rows * size.columns, size.rows * size.columns)


SHAPES: dict[type, Callable[[Any], Sequence[Expr]]] = {
    sp.Add: lambda e: shared_size(*e.args),
    sp.MatAdd: lambda e: shared_size(*e.args),
    sp.HadamardProduct: lambda e: shared_size(*e.args),
    sp.Piecewise: lambda e: shared_size(*(value for value, _ in e.args)),
    sp.Mul: _product_size,
    sp.MatMul: _product_size,
    sp.Pow: lambda e: square_size(e.base),
    sp.MatPow: lambda e: square_size(e.base),
    sp.Transpose: lambda e: size_of(e.arg)[::-1],
    sp.Sum: lambda e: size_of(e.function),
    sp.Derivative: _derivative_size,
    sp.MatrixSlice: _slice_size,
    sp.DiagMatrix: _diagonal_size,
    sp.DiagonalOf: lambda e: (square_size(e.arg).rows, sp.S.One),
    sp.HadamardPower: lambda e: size_of(e.base),
    ElementwiseApplyFunction: lambda e: size_of(e.expr),
    Named: lambda e: size_of(e.value),
    MatrixExpr: lambda e: tuple(map(strict, e.shape)),
}
