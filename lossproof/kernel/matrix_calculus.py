"""The derivative of a trace or a determinant, for `calculus.differentiate`."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from lossproof.kernel.logic import Claim, Goal
from lossproof.kernel.matrices import combination, product, shape, table, transpose, unit
from lossproof.kernel.rules import within
from lossproof.kernel.terms import NONZERO, ZERO, Atom, Term, make, multiply, require, unbind


class MatrixSlopes(NamedTuple):
    """By the number `base`, or by its `entry`, which must be in range if it is a matrix's."""

    base: Atom
    entry: tuple[Term, ...]
    taken: frozenset[Atom]
    of_number: Callable[[Term, Goal], Term]
    need: Callable[[Claim, Goal], None]

    def of_atom(self, a: Atom, place: Goal) -> Term:
        require(a.head in ("trace", "det"), "a function of a matrix cannot be differentiated")
        change = self.of_matrix(a.args[0], place)
        if a.head == "trace":
            return make("trace", change)
        self.need(Claim(a.term, NONZERO), place)
        return a.term * make("trace", product(make("inverse", a.args[0]), change))

    def of_matrix(self, matrix: Term, place: Goal) -> Term:
        size, a = shape(matrix), matrix.atoms[0]
        if self.base not in a.free:
            return combination(size)
        fixed = self.base not in size[0].free | size[1].free and a.head not in ("unit", "root")
        require(fixed, "a size, a subscript or a root depends on the variable")
        if a.head == "matrix":
            return self.of_symbol(a)
        if a.head == "table":
            return self.of_table(a, place)
        if a.head == "transpose":
            return transpose(self.of_matrix(a.args[0], place))
        if a.head == "inverse":
            self.need(Claim(make("det", a.args[0]), NONZERO), place)
            return combination(
                size, (-1, product(matrix, self.of_matrix(a.args[0], place), matrix))
            )
        if a.head == "product":
            changed = (
                product(*a.args[:at], self.of_matrix(factor, place), *a.args[at + 1 :])
                for at, factor in enumerate(a.args)
                if self.base in factor.free
            )
            return combination(size, *((1, u) for u in changed))
        terms = list(zip(a.args[2::2], a.args[3::2], strict=True))
        rates = [(self.of_number(c, place), u) for c, u in terms if self.base in c.free]
        rates += [(c, self.of_matrix(u, place)) for c, u in terms if self.base in u.free]
        return combination(size, *rates)

    def of_symbol(self, a: Atom) -> Term:
        _, rows, columns, *member = a.args
        moving = any(self.base in u.free for u in (*member, *self.entry))
        require(not moving, "a matrix's subscript depends on the variable")
        require(len(self.entry) == len(member) + 2, "a matrix has two shapes")
        *chosen, row, column = self.entry
        same = (make("test", u - v, label=ZERO) for u, v in zip(member, chosen, strict=True))
        single = product(unit(rows, row), transpose(unit(columns, column)))
        return combination((rows, columns), (multiply(same), single))

    def of_table(self, a: Atom, place: Goal) -> Term:
        taken = self.taken.union(place.fresh)
        row, first, rows, rest = unbind(a, taken)
        column, _, columns, value = unbind(rest.atoms[0], taken | a.free | {row})
        ranges = within(row, first, rows) + within(column, first, columns)
        inside = Goal(place.claim, place.hypotheses + ranges, (*place.fresh, row, column))
        return table((rows, columns), row, column, self.of_number(value, inside))
