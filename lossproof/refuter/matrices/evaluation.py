"""Turns SymPy's matrices into Python functions of a point. A number counts as a 1 × 1 matrix."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import sympy as sp
from flint import fmpq
from sympy.matrices.expressions.applyfunc import ElementwiseApplyFunction
from sympy.matrices.expressions.matexpr import MatrixElement

from lossproof.language import Entrywise, Named
from lossproof.language import matrices as syntax
from lossproof.language.matrices import MatrixVariable, Norm, shape_of, size_of
from lossproof.refuter.limits import Abstain, Undefined, meter
from lossproof.refuter.matrices import arithmetic
from lossproof.refuter.matrices.arithmetic import Rows, entries, tabulate, times, transposed
from lossproof.refuter.numbers import functions
from lossproof.refuter.numbers.functions import integer
from lossproof.refuter.numbers.jets import Value, add, differentiate, multiply
from lossproof.refuter.numbers.reals import ONE, ZERO
from lossproof.refuter.numbers.signs import sign
from lossproof.refuter.worlds.domains import domain_of
from lossproof.refuter.worlds.world import Point, Variable

Run = Callable[[Point], Any]
Scope = dict[sp.Basic, object]
OWN_MEMBERS = (1, 2)  # under a condition on every member of a family, all others are alike
MAX_ROWS, _HIGHEST_POWER = 24, 64
_NUMBERS = (sp.MatrixExpr, sp.Trace, sp.Determinant, MatrixElement, Norm, syntax.Scalar)


class OutOfRange(Undefined):
    """A matrix has no such entry."""


def concerns_matrices(node: Any) -> bool:
    """Whether this number or condition is compiled here."""
    if isinstance(node, sp.Rel):
        return bool(shape_of(node.lhs) or shape_of(node.rhs))
    if isinstance(node, sp.Derivative):
        return any(isinstance(by, MatrixVariable | MatrixElement) for by in node.variables)
    if isinstance(node, sp.KroneckerDelta):
        return node.delta_range is not None  # an entry of the identity
    if isinstance(node, sp.Pow):
        return isinstance(node.base, Norm)
    is_product = isinstance(node, sp.Mul) and not node.is_commutative
    return is_product or isinstance(node, _NUMBERS) or syntax.property_of(node) is not None


class MatrixCompiler:
    def __init__(
        self,
        compile_number: Callable[[Any, Scope], tuple[Run, int]],
        variables: dict[str, Variable],
    ) -> None:
        self._compile, self.variables = compile_number, variables
        self.sizes: set[sp.Expr] = set()
        self.gaps: dict[sp.Basic, Run] = {}  # for a condition, the matrix that must be zero

    def number(self, node: Any, scope: Scope) -> Run:
        run, size = self._compile(node, scope)

        def charged(point: Point) -> Value:
            meter.spend(size)
            return run(point)

        return charged

    def translate(self, node: Any, scope: Scope) -> Run:
        """For a node that `concerns_matrices`."""
        if isinstance(node, sp.Rel):
            return self._relation(node, scope)
        if named := syntax.property_of(node):
            return self._property(node, *named, scope)
        if shape_of(node):
            return _abstain("a matrix where a number is needed")
        if isinstance(node, sp.Pow | sp.MatPow):
            return self._power_of_number(node, scope)
        if isinstance(node, sp.Trace | sp.Determinant):
            fold = arithmetic.trace if isinstance(node, sp.Trace) else arithmetic.determinant
            return _then(self.matrix(node.arg, scope), fold)
        if isinstance(node, MatrixElement):
            matrix, place = self.matrix(node.parent, scope), self._place(node, scope)
            return lambda point: _at(matrix(point), *place(point))
        if isinstance(node, Norm):
            return _then(self.matrix(node.matrix, scope), arithmetic.NORMS[node.order])
        if isinstance(node, sp.KroneckerDelta):
            return self.number(sp.KroneckerDelta(*node.indices, evaluate=False), scope)
        if isinstance(node, syntax.Scalar):
            return self.number(node.matrix, scope)
        return _then(self._structure(node, scope), lambda rows: rows[0][0])

    def matrix(self, node: Any, scope: Scope, size: syntax.Size = syntax.SINGLE) -> Run:
        """`size` is that of a plain 0."""
        if node is sp.S.Zero:
            return self._filled(size, scope, lambda r, c: ZERO)
        if shape_of(node):
            return self._structure(node, scope)
        return _then(self.number(node, scope), lambda value: [[value]])

    def _structure(self, node: Any, scope: Scope) -> Run:
        method = next((_MATRICES[kind] for kind in type(node).__mro__ if kind in _MATRICES), None)
        return method(self, node, scope) if method else _abstain(f"a {type(node).__name__}")

    def _size(self, size: Sequence[sp.Expr], scope: Scope) -> Run:
        self.sizes.update(n for n in size if n.free_symbols.isdisjoint(scope))
        runs = [self.number(n, scope) for n in size]

        def run(point: Point) -> list[int]:
            counts = [integer(each(point)) for each in runs]
            if not all(1 <= count <= MAX_ROWS for count in counts):
                raise Abstain("an empty or a large matrix")
            return counts

        return run

    def _filled(self, size: syntax.Size, scope: Scope, entry: Callable[[int, int], Value]) -> Run:
        return _then(self._size(size, scope), lambda counts: tabulate(counts, entry))

    def _place(self, node: MatrixElement, scope: Scope) -> Run:
        size = self._size(size_of(node.parent), scope)
        indices = [self.number(index, scope) for index in node.indices]
        return lambda point: list(map(_subscript, (run(point) for run in indices), size(point)))

    def _member(self, node: Any, scope: Scope) -> Run:
        indices = [self.number(index, scope) for index in getattr(node, "indices", ())]
        self.variables[node.name] = Variable("matrix", domain_of({"real": True}), 2 + len(indices))

        def run(point: Point) -> tuple:
            pick = _own_or_other if node.name in point.world.closed else integer
            return tuple(pick(index(point)) for index in indices)

        return run

    def _symbol(self, node: Any, scope: Scope) -> Run:
        size, member, name = self._size(size_of(node), scope), self._member(node, scope), node.name

        def run(point: Point) -> Rows:
            own, chosen = point.own_name(name), member(point)
            if None in chosen and any(moved == name for moved, _ in point.moved):
                raise Abstain("a derivative by a family whose members are not told apart")

            def entry(r: int, c: int) -> Value:
                key = (*chosen, r, c)
                return (
                    point.moved[name, key] if (name, key) in point.moved else point.read(own, key)
                )

            return tabulate(size(point), entry)

        return run

    def _entrywise(self, node: Any, scope: Scope, fold: Callable[[list[Value]], Value]) -> Run:
        runs = [self.matrix(arg, scope, size_of(node)) for arg in node.args]
        return lambda point: arithmetic.entrywise(fold, [run(point) for run in runs])

    def _product(self, node: Any, scope: Scope) -> Run:
        def chained(factors: list[sp.Expr]) -> Run:
            runs = [self.matrix(factor, scope) for factor in factors]
            return lambda point: reduce(times, [run(point) for run in runs] or [[[ONE]]])

        numbers, closed, chain = syntax.factors_of(node)
        scales, rest = [*(chained([u]) for u in numbers), *map(chained, closed)], chained(chain)
        if not scales:
            return rest
        return lambda point: arithmetic.scaled(
            multiply([run(point)[0][0] for run in scales]), rest(point)
        )

    def _power_of_number(self, node: Any, scope: Scope) -> Run:
        base, exponent = self.number(node.base, scope), self.number(node.exp, scope)
        if isinstance(node.base, Norm) and node.base.order == 2 and node.exp.is_even:
            base = _then(self.matrix(node.base.matrix, scope), arithmetic.sum_of_squares)
            exponent = self.number(node.exp / 2, scope)

        def run(point: Point) -> Value:
            value = base(point)
            if point.guards is not None:
                point.guards.append(value)
            return functions.power(value, exponent(point))

        return run

    def _power(self, node: Any, scope: Scope) -> Run:
        base, exponent = self.matrix(node.base, scope), self.number(node.exp, scope)

        def run(point: Point) -> Rows:
            matrix, n = base(point), exponent(point)
            if type(n) is not fmpq or n.q > 2 or abs(n.p) > _HIGHEST_POWER:
                raise Abstain("such a power of a matrix")
            matrix = arithmetic.root(matrix) if n.q == 2 else matrix
            matrix = arithmetic.inverse(matrix, point.guards) if n < 0 else matrix
            return reduce(times, [matrix] * abs(int(n.p)) or [arithmetic.identity(len(matrix))])

        return run

    def _slice(self, node: sp.MatrixSlice, scope: Scope) -> Run:
        matrix = self.matrix(node.parent, scope)
        ends = [[self.number(end, scope) for end in each] for each in node.args[1:]]

        def span(point: Point, axis: int, count: int) -> range:
            start, stop, stride = (run(point) for run in ends[axis])
            first, last = _subscript(start, count), _subscript(stop - 1, count)
            if stride != 1 or last < first:
                raise Abstain("a slice that skips entries or is empty")
            return range(first, last + 1)

        def run(point: Point) -> Rows:
            rows = matrix(point)
            columns = span(point, 1, len(rows[0]))
            return [[rows[r][c] for c in columns] for r in span(point, 0, len(rows))]

        return run

    def _sum(self, node: sp.Sum, scope: Scope, depth: int = -1) -> Run:
        if -depth > len(node.limits):
            return self.matrix(node.function, scope)
        if len(node.limits[depth]) != 3:
            return _abstain("a sum without limits")
        (index, *ends), slot = node.limits[depth], object()
        low, high = (self.number(end, scope) for end in ends)
        body = self._sum(node, {**scope, index: slot}, depth - 1)
        nothing = self.matrix(sp.S.Zero, scope, size_of(node))

        def run(point: Point) -> Rows:
            first, last, terms = integer(low(point)), integer(high(point)), [nothing(point)]
            if last < first - 1:
                raise Undefined(f"a range that runs backwards, from {first} to {last}")
            for value in range(first, last + 1):
                point.slots[slot] = fmpq(value)
                terms.append(body(point))
            return arithmetic.entrywise(add, terms)

        return run

    def _function(self, function: sp.Lambda, scope: Scope) -> Callable[..., Value]:
        slots = {variable: object() for variable in function.variables}
        body = self.number(function.expr, {**scope, **slots})

        def call(point: Point, *values: Value) -> Value:
            point.slots.update(zip(slots.values(), values, strict=True))
            return body(point)

        return call

    def _mapped(self, matrix: sp.Expr, function: sp.Lambda, scope: Scope) -> Run:
        run, call = self.matrix(matrix, scope), self._function(function, scope)
        return lambda point: arithmetic.entrywise(lambda u: call(point, *u), [run(point)])

    def _by_formula(self, node: sp.FunctionMatrix, scope: Scope) -> Run:
        size, call = self._size(size_of(node), scope), self._function(node.lamda, scope)
        return lambda point: tabulate(size(point), lambda r, c: call(point, fmpq(r), fmpq(c)))

    def _listed(self, node: sp.ImmutableMatrix, scope: Scope) -> Run:
        rows = [[self.number(value, scope) for value in row] for row in node.tolist()]
        return lambda point: [[run(point) for run in row] for row in rows]

    def _derivative(
        self, node: sp.Derivative, scope: Scope, by: Sequence[Any] | None = None
    ) -> Run:
        if by is None:
            if not all(count.is_Integer and count <= 4 for _, count in node.variable_count):
                return _abstain("a derivative of this order")
            by = [variable for variable, count in node.variable_count for _ in range(count)]
        if not by:
            return self.matrix(node.expr, scope)
        variable, slot = by[-1], object()
        whole = variable.parent if isinstance(variable, MatrixElement) else variable
        if not isinstance(whole, sp.Symbol | MatrixVariable):
            return _abstain("a derivative of a matrix by this")
        is_symbol = isinstance(variable, sp.Symbol)
        here, is_whole = self.matrix(variable, scope), bool(shape_of(variable))
        member = None if is_symbol else self._member(whole, scope)
        offset = self._place(variable, scope) if whole is not variable else lambda point: (0, 0)
        body = self._derivative(node, {**scope, variable: slot} if is_symbol else scope, by[:-1])
        of_number = not shape_of(node.expr) and not any(map(shape_of, by[:-1]))

        def slope(point: Point, r: int, c: int, at: Value) -> Rows:
            top, left = offset(point)
            cell = (whole.name, (*member(point), top + r, left + c)) if member else None

            def moved(value: Value) -> Rows:
                saved, point.slots[slot] = point.moved, value
                point.moved = {**saved, cell: value} if cell else saved
                try:
                    return body(point)
                finally:
                    point.moved = saved

            if of_number:
                return [[differentiate(lambda value: moved(value)[0][0], at, point.steps)]]
            return arithmetic.slopes(moved, at, point.steps)

        def run(point: Point) -> Rows:
            at = here(point)
            slopes = tabulate((len(at), len(at[0])), lambda r, c: slope(point, r, c, at[r][c]))
            if not is_whole:
                return slopes[0][0]
            if of_number:
                return [[each[0][0] for each in row] for row in slopes]
            return transposed([entries(column) for column in entries(slopes)])

        return run

    def _relation(self, node: sp.Rel, scope: Scope) -> Run:
        gap = self.difference(node.lhs, node.rhs, scope)
        if node.rel_op not in ("==", "!="):
            return _abstain("an order between matrices")
        if node.rel_op == "==":
            self.gaps[node] = gap
        return lambda point: arithmetic.is_zero(gap(point)) == (node.rel_op == "==")

    def difference(self, left: sp.Expr, right: sp.Expr, scope: Scope) -> Run:
        size = syntax.shared_size(left, right)
        runs = [self.matrix(each, scope, size) for each in (left, right)]
        return lambda point: arithmetic.minus(*(run(point) for run in runs))

    def _property(self, node: sp.Basic, name: str, matrix: sp.Expr, scope: Scope) -> Run:
        run = self.matrix(matrix, scope)
        if name in ("symmetric", "positive_definite", "positive_semidefinite"):
            self.gaps[node] = _then(run, lambda rows: arithmetic.minus(rows, transposed(rows)))
        return _then(run, arithmetic.PROPERTIES[name])


def _then(run: Run, function: Callable[[Any], Any]) -> Run:
    return lambda point: function(run(point))


def _abstain(reason: str) -> Run:
    def run(point: Point) -> None:
        raise Abstain(reason)

    return run


def _at(matrix: Rows, row: int, column: int) -> Value:
    return matrix[row][column]


def _subscript(index: Value, count: int) -> int:
    if sign(index) < 0 or sign(index - count) >= 0:
        raise OutOfRange(f"a subscript outside 0..{count - 1}")
    return integer(index)


def _own_or_other(index: Value) -> int | None:
    outside = sign(index - min(OWN_MEMBERS)) < 0 or sign(index - max(OWN_MEMBERS)) > 0
    return None if outside else integer(index)


_ENTRY = sp.Dummy("entry")
_MATRICES: dict[type, Callable[[MatrixCompiler, Any, Scope], Run]] = {
    sp.MatrixSymbol: MatrixCompiler._symbol,
    syntax.IndexedMatrix: MatrixCompiler._symbol,
    sp.Identity: lambda m, e, scope: m._filled(size_of(e), scope, lambda r, c: fmpq(r == c)),
    sp.ZeroMatrix: lambda m, e, scope: m._filled(size_of(e), scope, lambda r, c: ZERO),
    sp.OneMatrix: lambda m, e, scope: m._filled(size_of(e), scope, lambda r, c: ONE),
    sp.ImmutableMatrix: MatrixCompiler._listed,
    sp.Add: lambda m, e, scope: m._entrywise(e, scope, add),
    sp.HadamardProduct: lambda m, e, scope: m._entrywise(e, scope, multiply),
    sp.Mul: MatrixCompiler._product,
    sp.Pow: MatrixCompiler._power,
    sp.MatPow: MatrixCompiler._power,
    sp.Transpose: lambda m, e, scope: _then(m.matrix(e.arg, scope), transposed),
    sp.MatrixSlice: MatrixCompiler._slice,
    sp.Sum: MatrixCompiler._sum,
    sp.Derivative: MatrixCompiler._derivative,
    sp.DiagMatrix: lambda m, e, scope: _then(m.matrix(e.args[0], scope), arithmetic.diagonal),
    sp.DiagonalOf: lambda m, e, scope: _then(
        m.matrix(e.arg, scope), lambda rows: [[row[at]] for at, row in enumerate(rows)]
    ),
    sp.HadamardPower: lambda m, e, scope: m._mapped(
        e.base, sp.Lambda(_ENTRY, sp.Pow(_ENTRY, e.exp, evaluate=False)), scope
    ),
    ElementwiseApplyFunction: lambda m, e, scope: m._mapped(e.expr, e.function, scope),
    sp.FunctionMatrix: MatrixCompiler._by_formula,
    syntax.AsMatrix: lambda m, e, scope: m.matrix(e.value, scope),
    Entrywise: lambda m, e, scope: m.matrix(e.expansion, scope),
    Named: lambda m, e, scope: m.matrix(e.value, scope),
}
