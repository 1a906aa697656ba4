"""Read SymPy's matrices into terms, as they are written. Rules multiply them out."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from fractions import Fraction
from typing import Any, Protocol

import sympy as sp
from sympy.matrices.expressions.applyfunc import ElementwiseApplyFunction
from sympy.matrices.expressions.matexpr import MatrixElement

from lossproof.kernel.logic import Claim, Goal
from lossproof.kernel.matrices import (
    combination,
    diagonal_part,
    difference,
    entry,
    identity,
    product,
    shape,
    side,
    squared_norm,
    table,
    transpose,
    unit,
)
from lossproof.kernel.rules import equal, within
from lossproof.kernel.terms import (
    NEG,
    NONNEG,
    NONZERO,
    POS,
    SECOND,
    ZERO,
    Atom,
    Name,
    Term,
    add,
    bind,
    leaf,
    lift,
    make,
    multiply,
    require,
    require_supported,
)
from lossproof.language import Entrywise, Named
from lossproof.language import matrices as syntax
from lossproof.language.matrices import MatrixVariable, Norm, shape_of, size_of

MAX_POWER = 64
SUMMARY = leaf("map", Name("", False, "summary"))
_ONE, _HALF = lift(1), lift(Fraction(1, 2))
_NUMBERS = (sp.MatrixExpr, sp.Trace, sp.Determinant, MatrixElement, Norm, syntax.Scalar)


class NumberReader(Protocol):
    """What reading a matrix needs of the reader of numbers."""

    primed: frozenset
    bound: dict[sp.Symbol, Term]
    place: Goal
    defined: list[Goal]
    smooth: list[Goal]

    def term(self, e: Any) -> Term: ...
    def factor(self, expression: Any) -> Term: ...
    def integer(self, expression: Any) -> Term: ...
    def power(self, base: Term, exponent: Term) -> Term: ...
    def need(self, term: Term, signs: int) -> Term: ...
    def note(self, thing: Any) -> None: ...
    def inside(self, *hypotheses: Claim) -> AbstractContextManager[None]: ...
    def ranged(self, head: str, limits: Sequence[Any], body: Callable[[], Term]) -> Term: ...
    def derivative(self, e: Any, body: Any = None, entries: Sequence[Atom] = ()) -> Term: ...


def is_of_matrices(e: Any) -> bool:
    """Whether this number is the matrix reader's to read."""
    is_norm = e.is_Pow and isinstance(e.base, Norm)
    is_of_identity = isinstance(e, sp.KroneckerDelta) and e.delta_range is not None
    return (
        isinstance(e, _NUMBERS) or is_norm or is_of_identity or (e.is_Mul and not e.is_commutative)
    )


class MatrixReader:
    def __init__(self, numbers: NumberReader) -> None:
        self.numbers = numbers
        # Sizes and subscripts are in range. An assumption says nothing where they are not.
        self.fitting: list[Goal] = []

    def relation(self, left: Any, signs: int, right: Any) -> Claim:
        size = syntax.shared_size(left, right)
        if size == syntax.SINGLE:
            return Claim(self.numbers.term(left), signs, self.numbers.term(right))
        require(signs in (ZERO, NONZERO), "matrices can only be equal or unequal")
        sides = self.matrix(left, size), self.matrix(right, size)
        return equal(*sides) if signs == ZERO else Claim(squared_norm(difference(*sides)), POS)

    def claims(self, name: str, e: Any) -> list[Claim]:
        """That a matrix has a property."""
        matrix = self.matrix(e)
        turned = transpose(matrix)
        if name == "fullrank":
            rows, columns = shape(matrix)
            tall, wide = (make("test", rows - columns, label=s) for s in (NONNEG, NEG))
            grams = make("det", product(turned, matrix)), make("det", product(matrix, turned))
            return [Claim(tall * grams[0] + wide * grams[1], NONZERO)]
        one, symmetric = identity(side(matrix)), equal(turned, matrix)
        return {
            "symmetric": [symmetric],
            "positive_definite": [symmetric, Claim(make("lowest", matrix), POS)],
            "positive_semidefinite": [symmetric, Claim(make("lowest", matrix), NONNEG)],
            "invertible": [Claim(make("det", matrix), NONZERO)],
            "singular": [equal(make("det", matrix), 0)],
            "orthogonal": [equal(product(turned, matrix), one)],
            "diagonal": [symmetric, equal(matrix, diagonal_part(matrix))],
        }[name]

    def number(self, e: Any) -> Term:
        numbers = self.numbers
        require(not shape_of(e), "{} is a matrix, where a number is needed", e)
        if isinstance(e, sp.Mul):
            return self.scale(syntax.factors_of(e))
        if isinstance(e, sp.Add):
            return add(map(numbers.term, e.args))
        if isinstance(e, sp.Pow | sp.MatPow):
            # A squared norm has no root in it, and so is smooth at 0.
            if isinstance(e.base, Norm) and e.base.order == 2 and e.exp.is_even:
                squares = squared_norm(self.matrix(e.base.matrix))
                return numbers.power(squares, numbers.term(e.exp / 2))
            return numbers.power(numbers.term(e.base), numbers.term(e.exp))
        if isinstance(e, sp.Transpose | syntax.Scalar | syntax.AsMatrix):
            return numbers.term(e.args[0])
        if isinstance(e, sp.Trace | sp.Determinant):
            side(matrix := self.matrix(e.arg))
            return make("trace" if isinstance(e, sp.Trace) else "det", matrix)
        if isinstance(e, sp.KroneckerDelta):
            return make("test", numbers.term(e.args[0]) - numbers.term(e.args[1]), label=ZERO)
        if isinstance(e, MatrixElement):
            matrix = self.matrix(e.parent)
            return entry(matrix, *map(self.subscript, e.indices, shape(matrix)))
        return self.norm(e) if isinstance(e, Norm) else make("trace", self.structure(e))

    def norm(self, e: Norm) -> Term:
        matrix = self.matrix(e.matrix)
        if e.order == 2:
            return self.numbers.power(squared_norm(matrix), _HALF)
        (rows, columns), (row, column) = shape(matrix), self.indices()
        sizes = make("abs", entry(matrix, row.term, column.term))
        return bind("sum", row, 1, rows, bind("sum", column, 1, columns, sizes))

    def scale(self, factors: syntax.Factors) -> Term:
        closed = (make("trace", product(*map(self.matrix, run))) for run in factors.closed)
        return multiply([*map(self.numbers.factor, factors.numbers), *closed])

    def matrix(self, e: Any, size: syntax.Size = syntax.SINGLE) -> Term:
        """`size` is that of a plain 0."""
        if e is sp.S.Zero:
            return combination(self.size(size))
        if not shape_of(e):
            return combination((_ONE, _ONE), (self.numbers.term(e), identity(_ONE)))
        return self.structure(e)

    def structure(self, e: Any) -> Term:
        kinds = [kind for kind in type(e).__mro__ if kind in _MATRICES]
        require_supported(kinds, "a matrix such as {} is not supported", e)
        return _MATRICES[kinds[0]](self, e)

    def fit(self, claim: Claim) -> None:
        place, gap = self.numbers.place, claim.gap.number
        if claim in place.hypotheses or (gap is not None and gap >= 0):
            return
        if claim.free.isdisjoint(place.fresh):
            place = Goal(
                claim, tuple(h for h in place.hypotheses if h.free.isdisjoint(place.fresh))
            )
        self.fitting.append(place._replace(claim=claim))

    def size(self, size: syntax.Size) -> tuple[Term, Term]:
        declared = all(n.is_integer for n in size)
        require(declared, "the size {} needs integers: use Symbol(name, integer=True)", size)
        rows, columns = map(self.numbers.integer, size)
        for written, count in zip(size, (rows, columns), strict=True):
            if not (written.is_Symbol and written.is_positive):
                self.fit(Claim(count, NONNEG, 1))
        return rows, columns

    def subscript(self, e: Any, count: Term) -> Term:
        """SymPy counts from 0, and the kernel from 1."""
        index = self.numbers.integer(e) + 1
        self.fit(Claim(index, NONNEG, 1))
        self.fit(Claim(count, NONNEG, index))
        return index

    def symbol(self, e: Any) -> Term:
        indices = getattr(e, "indices", ())
        self.numbers.note(e.func(*e.args[:3], *[0] * len(indices)))
        name = leaf("map", Name(e.name, False, SECOND if e in self.numbers.primed else ""))
        return make(
            "matrix", name.term, *self.size(size_of(e)), *map(self.numbers.integer, indices)
        )

    def argument(self, e: Any) -> Term:
        """A function sees a matrix through an unknown summary, so that it never sees a code."""
        return make("apply", SUMMARY.term, self.matrix(e), label=())

    def variable(self, e: Any, *place: Term) -> Atom:
        """An entry of a matrix symbol, as something to differentiate by."""
        if isinstance(e, MatrixElement):
            place = tuple(map(self.subscript, e.indices, self.size(size_of(e.parent))))
            e = e.parent
        require(isinstance(e, MatrixVariable), "cannot differentiate by {}", e)
        require(place or not shape_of(e), "a gradient by {} stands where a number is needed", e)
        name, _, _, *indices = self.symbol(e).atoms[0].args
        return make("apply", name, *indices, *(place or (_ONE, _ONE)), label=()).atoms[0]

    def product(self, e: Any) -> Term:
        factors = syntax.factors_of(e)
        chain = product(*map(self.matrix, factors.chain))
        scale = self.scale(factors)
        return chain if scale == _ONE else combination(shape(chain), (scale, chain))

    def power(self, e: Any) -> Term:
        matrix, n = self.matrix(e.base), e.exp
        fits = n.is_Rational and n.q <= 2 and abs(n.p) <= MAX_POWER
        require_supported(
            fits, "a matrix's power must be a whole or half number, up to {}", MAX_POWER
        )
        if n.q == 2:
            for claim in self.claims("positive_semidefinite", e.base):
                self.numbers.need(claim.gap, claim.signs)
        if n < 0:
            self.numbers.need(make("det", matrix), NONZERO)
        factor = make("root", matrix) if n.q == 2 else matrix
        factor = make("inverse", factor) if n < 0 else factor
        return product(*[factor] * abs(n.p)) if n else identity(side(matrix))

    def indices(self) -> list[Atom]:
        depth = len(self.numbers.place.fresh)
        return [leaf("var", Name(f"{name}#{depth}", True, "entry")) for name in "rc"]

    def table(self, e: Any, value: Callable[[Term, Term], Term]) -> Term:
        """The matrix of e's shape with these entries."""
        numbers, size, (row, column) = self.numbers, self.size(size_of(e)), self.indices()
        ranges = within(row, _ONE, size[0]) + within(column, _ONE, size[1])
        starts = [(goals, len(goals)) for goals in (numbers.defined, numbers.smooth, self.fitting)]
        with numbers.inside(*ranges):
            numbers.place = numbers.place._replace(fresh=(*numbers.place.fresh, row, column))
            found = table(size, row, column, value(row.term, column.term))
        for goals, start in starts:
            goals[start:] = (_apart_from(goal, ranges, {row, column}) for goal in goals[start:])
        return found

    def entrywise(self, e: Any, operands: Sequence[Any], combine: Callable[..., Term]) -> Term:
        matrices = list(map(self.matrix, operands))
        return self.table(e, lambda r, c: combine(*(entry(m, r, c) for m in matrices)))

    def applied(self, function: sp.Lambda, *values: Term) -> Term:
        plain = all(v.is_positive is v.is_negative is v.is_zero is None for v in function.variables)
        require(plain, "the variables of {} must not declare a sign", function)
        whole = all(
            u.integer for v, u in zip(function.variables, values, strict=True) if v.is_rational
        )
        require(whole, "a variable of {} is declared rational", function)
        with self.numbers.inside():
            self.numbers.bound |= dict(zip(function.variables, values, strict=True))
            return self.numbers.term(function.expr)

    def sum(self, e: sp.Sum) -> Term:
        def total(row: Term, column: Term) -> Term:
            return self.numbers.ranged(
                "sum", e.limits, lambda: entry(self.matrix(e.function), row, column)
            )

        return self.table(e, total)

    def derivative(self, e: sp.Derivative) -> Term:
        """A gradient, a Jacobian, a Hessian, or a matrix differentiated by a number."""
        by = [v for v, count in e.variable_count if shape_of(v) for _ in range(count)]

        def slope(row: Term, column: Term) -> Term:
            alone = len(by) + bool(shape_of(e.expr)) == 1
            places = [(row, column)] if alone else [(row, _ONE), (column, _ONE)]
            entries = [self.variable(v, *at) for v, at in zip(by[::-1], places[::-1], strict=False)]
            body = (lambda: entry(self.matrix(e.expr), *places[0])) if shape_of(e.expr) else None
            return self.numbers.derivative(e, body, entries[::-1])

        return self.table(e, slope)

    def slice(self, e: sp.MatrixSlice) -> Term:
        require_supported(e.rowslice[2] == e.colslice[2] == 1, "a slice's step must be 1")
        matrix, firsts = self.matrix(e.parent), []
        for (start, stop, _), count in zip(e.args[1:], shape(matrix), strict=True):
            firsts.append(self.numbers.integer(start))
            self.fit(Claim(firsts[-1], NONNEG))
            self.fit(Claim(count, NONNEG, self.numbers.integer(stop)))
        (rows, columns), size = shape(matrix), self.size(size_of(e))
        if size == (_ONE, columns):
            return product(transpose(unit(rows, firsts[0] + 1)), matrix)
        if size == (rows, _ONE):
            return product(matrix, unit(columns, firsts[1] + 1))
        return self.table(e, lambda r, c: entry(matrix, r + firsts[0], c + firsts[1]))

    def diagonal(self, e: sp.DiagMatrix) -> Term:
        vector = self.matrix(e.args[0])
        return self.table(e, lambda r, c: make("test", r - c, label=ZERO) * entry(vector, r, r))

    def listed(self, e: sp.ImmutableMatrix) -> Term:
        rows, columns = size = self.size(size_of(e))
        cells = ((r, c) for r in range(e.rows) for c in range(e.cols))
        parts = (
            (e[r, c], product(unit(rows, lift(r + 1)), transpose(unit(columns, lift(c + 1)))))
            for r, c in cells
        )
        return combination(size, *((self.numbers.term(u), place) for u, place in parts))


def _apart_from(goal: Goal, ranges: Sequence[Claim], indices: set[Atom]) -> Goal:
    """A goal that does not mention a table's indices needs no range for them."""
    others = tuple(h for h in goal.hypotheses if h not in ranges)
    plain = Goal(goal.claim, others, tuple(v for v in goal.fresh if v not in indices))
    return plain if indices.isdisjoint(plain.free) else goal


_MATRICES: dict[type, Callable[[MatrixReader, Any], Term]] = {
    sp.MatrixSymbol: MatrixReader.symbol,
    syntax.IndexedMatrix: MatrixReader.symbol,
    sp.Identity: lambda r, e: identity(r.size(size_of(e))[0]),
    sp.ZeroMatrix: lambda r, e: combination(r.size(size_of(e))),
    sp.OneMatrix: lambda r, e: r.table(e, lambda row, column: _ONE),
    sp.ImmutableMatrix: MatrixReader.listed,
    sp.Add: lambda r, e: combination(
        r.size(size_of(e)), *((1, r.matrix(u, size_of(e))) for u in e.args)
    ),
    sp.Mul: MatrixReader.product,
    sp.Pow: MatrixReader.power,
    sp.MatPow: MatrixReader.power,
    sp.Transpose: lambda r, e: transpose(r.matrix(e.arg)),
    sp.MatrixSlice: MatrixReader.slice,
    sp.Sum: MatrixReader.sum,
    sp.Derivative: MatrixReader.derivative,
    sp.DiagMatrix: MatrixReader.diagonal,
    sp.DiagonalOf: lambda r, e: r.table(e, lambda row, _: entry(r.matrix(e.arg), row, row)),
    sp.HadamardProduct: lambda r, e: r.entrywise(e, e.args, lambda *us: multiply(us)),
    sp.HadamardPower: lambda r, e: r.entrywise(
        e, [e.base], lambda u: r.numbers.power(u, r.numbers.term(e.exp))
    ),
    ElementwiseApplyFunction: lambda r, e: r.entrywise(
        e, [e.expr], lambda u: r.applied(e.function, u)
    ),
    sp.FunctionMatrix: lambda r, e: r.table(
        e, lambda row, column: r.applied(e.lamda, row - 1, column - 1)
    ),
    syntax.AsMatrix: lambda r, e: r.matrix(e.value),
    Entrywise: lambda r, e: r.matrix(e.expansion),
    Named: lambda r, e: r.matrix(e.value),
}
