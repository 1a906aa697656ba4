"""What writing a matrix implies: that its shapes fit, and that its sizes and subscripts exist."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import filterfalse

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from lossproof.errors import InputError
from lossproof.language import Given, Optimum, Statement
from lossproof.language.matrices import (
    is_repeated_vector,
    property_of,
    shape_of,
    shared_size,
    size_of,
    square_size,
)
from lossproof.language.scoping import Symbols, parts
from lossproof.refuter.matrices.evaluation import MAX_ROWS


def require_shapes(statement: Statement) -> None:
    sides = statement.lhs, statement.rhs
    nodes = list(parts(*sides, *(given.condition for given in statement.given)))
    if not any(isinstance(node, sp.MatrixExpr) for node in nodes):
        return
    try:
        for node in filterfalse(is_repeated_vector, nodes):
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
    sizes = list(_sizes(statement))
    if not sizes:
        return ()
    whole = Symbols(*sides, *conditions)
    free = whole.free.keys() - whole.bound - {v for given in statement.given for v in given.every}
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


def _sizes(statement: Statement) -> Iterator[sp.Expr]:
    for node in parts(statement.lhs, statement.rhs, *(g.condition for g in statement.given)):
        if isinstance(node, sp.MatrixExpr) and not is_repeated_vector(node):
            yield from size_of(node)


def _subscripts(*sides: sp.Basic) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """Each with its matrix's size. A branch may be there to keep a subscript in range."""
    for node in parts(*sides, stop=sp.Piecewise):
        if isinstance(node, MatrixElement):
            yield from zip(node.indices, size_of(node.parent), strict=True)
        elif isinstance(node, sp.MatrixSlice):
            spans = zip(node.args[1:], size_of(node.parent), strict=True)
            yield from ((start, n) for (start, stop, _), n in spans if stop - start == 1)


def too_large_for_examples(statement: Statement) -> str:
    """Why the refuter may have had nothing to say, or nothing."""
    sizes = _sizes(statement)
    if (largest := max((n for n in sizes if n.is_Integer), default=0)) <= MAX_ROWS:
        return ""
    return f"no example has a size as large as {largest}: write it as a symbol"
