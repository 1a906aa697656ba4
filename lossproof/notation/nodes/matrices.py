"""Matrices, the numbers made of them, and their properties."""

from typing import Any

import sympy as sp
from sympy.matrices.expressions.applyfunc import ElementwiseApplyFunction
from sympy.matrices.expressions.matexpr import MatrixElement

from lossproof.language import matrices
from lossproof.language.scoping import substituted
from lossproof.notation import boxes
from lossproof.notation.boxes import Box, Precedence, enclosed, fence, letter, row, script, word
from lossproof.notation.layout import call, closed, equation, layout, listed
from lossproof.notation.names import name
from lossproof.notation.nodes import arithmetic

_CALLED = {sp.Trace: "tr", sp.Determinant: "det", sp.DiagMatrix: "diag", sp.DiagonalOf: "diag"}
_PROPERTIES = {"fullrank": "of full rank"}

layout.register(sp.MatrixSymbol, lambda e: name(e.name))
layout.register(sp.Identity, lambda e: letter("I"))
layout.register(sp.ZeroMatrix, lambda e: boxes.number("0"))
layout.register(matrices.AsMatrix, lambda e: layout(e.value))


@layout.register
def _sum(e: sp.MatAdd) -> Box:
    """y - Xw rather than -Xw + y, and A + λI rather than λI + A."""
    terms = sorted(
        e.args, key=lambda u: isinstance(u, sp.MatMul) and type(u.args[-1]) is sp.Identity
    )
    first = next((term for term in terms if not _has_minus(term)), terms[0])
    terms.remove(first)
    return layout.dispatch(sp.Add)(sp.Basic.__new__(sp.MatAdd, first, *terms))


def _has_minus(term: Any) -> bool:
    first = sp.Mul.make_args(term.args[0])[0] if term.is_Mul else term
    return bool(first.is_Number and first.is_negative)


@layout.register
def _product(e: sp.MatMul) -> Box:
    """SymPy keeps the numbers in one factor, which would get brackets."""
    factors = [
        u
        for factor in matrices.written_factors(e)
        for u in ([factor] if factor.is_Matrix else sp.Mul.make_args(factor))
    ]
    return layout.dispatch(sp.Mul)(sp.Basic.__new__(sp.MatMul, *factors))


@layout.register
def _member(e: matrices.IndexedMatrix) -> Box:
    return script(enclosed(name(e.name), Precedence.POWER), listed(e.indices))


@layout.register
def _ones(e: sp.OneMatrix) -> Box:
    return script(boxes.number("1"), listed(e.shape[:1] if e.cols == 1 else e.shape))


@layout.register
def _scalar(e: matrices.Scalar) -> Box:
    """A product keeps its brackets among other factors, where it would not be seen as a number."""
    box = layout(e.matrix)
    return boxes.binding(box, Precedence.OPERATOR) if isinstance(e.matrix, sp.Mul) else box


@layout.register
def _transpose(e: sp.Transpose) -> Box:
    return script(closed(e.arg), above=letter("⊤"))


@layout.register
def _power(e: sp.MatPow) -> Box:
    return arithmetic.raised(e.base, e.exp)


@layout.register(sp.Trace | sp.Determinant | sp.DiagMatrix | sp.DiagonalOf)
def _called(e: Any) -> Box:
    return call(word(_CALLED[e.func]), e.args)


@layout.register
def _norm(e: matrices.Norm) -> Box:
    bars = fence(layout(e.matrix), "‖", "‖")
    if e.order != 2:
        return script(bars, boxes.number("1"))
    if 1 in matrices.size_of(e.matrix):
        return bars
    return boxes.spelled(script(bars, letter("F")), bars.plain)  # in print, ‖A‖ may be another


@layout.register
def _element(e: MatrixElement) -> Box:
    is_column = matrices.size_of(e.parent).columns == 1 and e.j == 0
    return script(_subscriptable(e.parent), listed(e.indices[:1] if is_column else e.indices))


@layout.register
def _slice(e: sp.MatrixSlice) -> Box:
    def span(ends: Any, count: Any) -> Box:
        start, stop, stride = ends
        if stop - start == 1:
            return layout(start)
        shown = [] if tuple(ends) == (0, count, 1) else ends[: 2 if stride == 1 else 3]
        return boxes.joined(boxes.mark(":"), map(layout, shown)) if shown else boxes.mark(":")

    spans = map(span, e.args[1:], matrices.size_of(e.parent))
    return script(_subscriptable(e.parent), boxes.joined(boxes.COMMA, spans))


def _subscriptable(matrix: Any) -> Box:
    box = closed(matrix)
    return fence(box) if box.subscripted else box


@layout.register
def _hadamard(e: sp.HadamardProduct) -> Box:
    factors = (enclosed(layout(factor), Precedence.FACTOR) for factor in e.args)
    return boxes.joined(boxes.infix("⊙"), factors, Precedence.SUM)


@layout.register
def _hadamard_power(e: sp.HadamardPower) -> Box:
    return script(closed(e.base), above=row(boxes.mark("⊙"), closed(e.exp)))


@layout.register
def _applied(e: ElementwiseApplyFunction) -> Box:
    """exp.(x), with the dot that Julia gives a function of each entry."""
    formula = e.function.expr
    is_named = isinstance(formula, sp.Function) and formula.args == e.function.variables
    function = word(type(formula).__name__) if is_named else closed(e.function)
    return row(function, boxes.mark("."), fence(layout(e.expr)), precedence=Precedence.ATOM)


@layout.register
def _by_formula(e: sp.FunctionMatrix) -> Box:
    row_index, column_index = e.lamda.variables
    if e.cols == 1 and not e.lamda.expr.has(column_index):  # counted from 1, as papers do
        entry = substituted(e.lamda.expr, {row_index: row_index - 1})
        return script(fence(layout(entry)), equation(row_index, sp.S.One), layout(e.rows))
    return script(fence(layout(e.lamda.expr), "[", "]"), listed([row_index, column_index]))


@layout.register
def _written_out(e: sp.ImmutableMatrix) -> Box:
    rows = (fence(listed(entries), "[", "]") for entries in e.tolist())
    return fence(boxes.joined(boxes.COMMA, rows), "[", "]")


@layout.register(sp.AppliedPredicate | matrices.PositiveSemidefinite)
def _property(e: Any) -> Box:
    if not (named := matrices.property_of(e)):
        return boxes.text(str(e))
    said = _PROPERTIES.get(named[0], named[0].replace("_", " "))
    return row(layout(named[1]), boxes.text(f" is {said}"), precedence=Precedence.RELATION)
