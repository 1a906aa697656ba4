"""What writing a matrix implies: that its shapes fit, and that its sizes and subscripts exist."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from lossproof.errors import InputError
from lossproof.language import Given, Optimum, Statement
from lossproof.language.matrices import property_of, shape_of, shared_size, size_of, square_size
from lossproof.language.scoping import Symbols, parts


def require_shapes(statement: Statement) -> None:
    sides = statement.lhs, statement.rhs
    nodes = list(parts(*sides, *(given.condition for given in statement.given)))
    if not any(isinstance(node, sp.MatrixExpr) for node in nodes):
        return
    try:
        for node in nodes:
            _require_fit(node)
        # An optimum has the shape of its parameter, and two optima are compared otherwise.
        if not all(isinstance(side, Optimum | sp.Tuple) for side in sides):
            shared_size(*(side.over[0] if isinstance(side, Optimum) else side for side in sides))
    except sp.ShapeError as error:
        raise InputError(str(error)) from None


def _require_fit(node: sp.Basic) -> None:
    shape_of(node)
    if isinstance(node, sp.Trace | sp.Determinant):
        square_size(node.arg)
    elif isinstance(node, sp.Rel):
        shared_size(*node.args)
    elif (named := property_of(node)) and named[0] != "fullrank":
        square_size(named[1])


def implied_conditions(statement: Statement) -> tuple[Given, ...]:
    """A size is at least 1, and a free symbol that is a subscript in the step is in range."""
    sides, conditions = (statement.lhs, statement.rhs), [g.condition for g in statement.given]
    matrices = [node for node in parts(*sides, *conditions) if isinstance(node, sp.MatrixExpr)]
    if not matrices:
        return ()
    whole = Symbols(*sides, *conditions)
    free = whole.free.keys() - whole.bound - {v for given in statement.given for v in given.every}
    sizes = (n for matrix in matrices for n in size_of(matrix))
    found = [n >= 1 for n in sizes if n.is_Symbol and n in free and n.is_integer]
    steps = Symbols(*sides)
    for index, count in _subscripts(*sides):
        is_free = index in steps.free and index not in steps.bound | steps.sizes
        if (
            is_free
            and index.is_integer
            and count.is_integer
            and steps.bound.isdisjoint(count.free_symbols)
        ):
            found += [index >= 0, index < count]
    new = (c for c in dict.fromkeys(found) if c is not sp.true and Given(c) not in statement.given)
    return tuple(map(Given, new))


def _subscripts(*sides: sp.Basic) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """Each with its matrix's size. A branch may be there to keep a subscript in range."""
    for node in parts(*sides, stop=sp.Piecewise):
        if isinstance(node, MatrixElement):
            yield from zip(node.indices, size_of(node.parent), strict=True)
        elif isinstance(node, sp.MatrixSlice):
            spans = zip(node.args[1:], size_of(node.parent), strict=True)
            yield from ((start, n) for (start, stop, _), n in spans if stop - start == 1)
