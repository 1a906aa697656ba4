"""Write matrices out in their entries, so that they are arrays like any other."""

from __future__ import annotations

from typing import Any

import sympy as sp

from lossproof.errors import InputError
from lossproof.language import matrices
from lossproof.losscheck.objective import Conditioning, InverseEntry, Masked, TableDeterminant
from lossproof.notation.text import show

_DEFINITE = "symmetric", "positive_definite", "positive_semidefinite"
_GENERIC = "invertible", "fullrank"  # as every random matrix is
_WELL_CONDITIONED = sp.Rational(1, 1000)


def in_entries(node: Any) -> Any:
    """Of a number or a condition."""
    if not node.has(sp.MatrixExpr):
        return node
    if found := matrices.property_of(node):
        if found[0] not in (*_DEFINITE, *_GENERIC):
            raise InputError(f"cannot draw matrices for which {show(node)}")
        return (
            Conditioning(_table(found[1])) > _WELL_CONDITIONED if found[0] in _DEFINITE else sp.true
        )
    if isinstance(node, sp.Trace):
        k, limits = _index(node.arg.rows)
        return sp.Sum(_entry(node.arg, k, k), limits)
    if isinstance(node, sp.Determinant):
        return TableDeterminant(_table(node.arg))
    if isinstance(node, matrices.Norm):
        (r, rows), (c, columns) = map(_index, matrices.size_of(node.matrix))
        total = sp.Sum(abs(_entry(node.matrix, r, c)) ** node.order, columns, rows)
        return total ** sp.Rational(1, node.order)
    if isinstance(node, sp.matrices.expressions.matexpr.MatrixElement):
        return _entry(*node.args)
    if isinstance(node, sp.Expr) and matrices.shape_of(node):
        raise InputError(f"{show(node)} is a matrix, where a number is needed")
    if isinstance(node, sp.MatrixExpr | sp.Mul | matrices.Scalar):
        return _entry(node, 0, 0)
    return node.func(*map(in_entries, node.args))


def _entry(node: Any, r: Any, c: Any) -> sp.Expr:
    if isinstance(node, matrices.MatrixVariable):
        own = (index for index, length in zip((r, c), node.shape, strict=True) if length != 1)
        indices = (*getattr(node, "indices", ()), *own)
        return sp.IndexedBase(node.name, real=True)[indices] if indices else sp.Symbol(node.name)
    if isinstance(node, matrices.Scalar | matrices.AsMatrix):
        return _entry(node.args[0], r, c)
    if isinstance(node, sp.Transpose):
        return _entry(node.arg, c, r)
    if isinstance(node, sp.Add | sp.HadamardProduct):
        return (sp.Add if isinstance(node, sp.Add) else sp.Mul)(
            *(_entry(u, r, c) for u in node.args)
        )
    if isinstance(node, sp.Mul):
        numbers, closed, chain = matrices.factors_of(node)
        inner = (_product(run, 0, 0) for run in closed)
        return sp.Mul(*map(in_entries, numbers), *inner, _product(chain, r, c) if chain else 1)
    if isinstance(node, sp.MatPow) and not matrices.shape_of(node):
        return _entry(node.base, 0, 0) ** node.exp
    if isinstance(node, sp.MatPow) and node.exp == -1:
        return InverseEntry(_table(node.base), r, c)
    if isinstance(node, sp.MatPow) and node.exp.is_Integer and node.exp > 0:
        return _product([node.base] * int(node.exp), r, c)
    if isinstance(node, sp.Identity):
        return sp.KroneckerDelta(r, c)
    if isinstance(node, sp.DiagMatrix):
        return sp.KroneckerDelta(r, c) * _entry(node.args[0], r, r)
    if isinstance(node, sp.Sum):
        return sp.Sum(_entry(node.function, r, c), *node.limits)
    if isinstance(node, sp.MatrixExpr):
        raise InputError(f"cannot compute {type(node).__name__} in a loss: write it in entries")
    return in_entries(node)


def _product(factors: list[Any], r: Any, c: Any) -> sp.Expr:
    *first, last = factors
    if not first:
        return _entry(last, r, c)
    k, limits = _index(matrices.size_of(last).rows)
    return sp.Sum(_product(first, r, k) * _entry(last, k, c), limits)


def _table(matrix: Any) -> sp.Sum:
    """A sum only binds the two indices. `Masked` keeps an inner sum from merging with it."""
    (r, rows), (c, columns) = map(_index, matrices.size_of(matrix))
    return sp.Sum(Masked(_entry(matrix, r, c)), columns, rows)


def _index(length: sp.Expr) -> tuple[sp.Dummy, tuple[sp.Dummy, int, sp.Expr]]:
    index = sp.Dummy("k", integer=True)
    return index, (index, 0, length - 1)
