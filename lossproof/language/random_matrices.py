"""Random vectors and matrices, which are defined by their entries."""

from __future__ import annotations

from typing import Any

import sympy as sp
from sympy import Basic, Dummy, Expr, MatrixExpr
from sympy.matrices.expressions.matexpr import MatrixElement

from lossproof.language.matrices import AsMatrix, Scalar, shape_of
from lossproof.language.probability import Random
from lossproof.language.statements import strict


class Entrywise(MatrixExpr):
    """A matrix that means its `expansion`, the matrix of its entries."""

    def entry(self, row: Expr, column: Expr) -> Expr:
        """Counted from 0, as in SymPy."""
        raise NotImplementedError

    @property
    def expansion(self) -> MatrixExpr:
        place = Dummy("r", integer=True), Dummy("c", integer=True)
        return sp.FunctionMatrix(*self.shape, sp.Lambda(place, self.entry(*place)))

    def doit(self, **hints: Any) -> Any:
        return self

    def _entry(self, row: Expr, column: Expr, **hints: Any) -> Expr:
        return MatrixElement(self, row, column)


class RandomMatrix(Entrywise):
    """`RandomMatrix(Z, n, 1)` is the column of Z[1], ..., Z[n], and `RandomMatrix(W, n, d)` holds
    W[1, 1] to W[n, d]. Independence and laws are assumed of those variables.
    """

    def __new__(cls, variable: Random, rows: Any, columns: Any) -> RandomMatrix:
        if not isinstance(variable, Random):
            raise TypeError(f'RandomMatrix needs a variable such as Random("Z"), not {variable!r}')
        return Basic.__new__(cls, variable, strict(rows), strict(columns))

    variable = property(lambda self: self.args[0])
    shape = property(lambda self: self.args[1:])

    def entry(self, row: Expr, column: Expr) -> Expr:
        return self.variable[row + 1] if self.cols == 1 else self.variable[row + 1, column + 1]


def entry_of(matrix: Expr, row: Expr, column: Expr) -> Expr:
    if not shape_of(matrix):
        return Scalar(matrix) if isinstance(matrix, MatrixExpr) else matrix
    if isinstance(matrix, Entrywise):
        return matrix.entry(row, column)
    return MatrixElement(
        matrix if isinstance(matrix, MatrixExpr) else AsMatrix(matrix), row, column
    )
