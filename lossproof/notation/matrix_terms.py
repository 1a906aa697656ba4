"""The kernel's matrices back into SymPy, unevaluated, for `terms`."""

from __future__ import annotations

from itertools import count, filterfalse, islice
from typing import Any, Protocol

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from lossproof.kernel.logic import Claim
from lossproof.kernel.matrices import difference, expand, shape, spelt, table
from lossproof.kernel.terms import NONZERO, ZERO, Atom, Name, Term, leaf, make, substitute, unbind
from lossproof.language.matrices import IndexedMatrix, Norm, Scalar
from lossproof.notation import boxes
from lossproof.notation.layout import call, layout
from lossproof.prover.matrices.words import after_unit, base, mentions, sides_of, word_of
from lossproof.prover.polynomials import ONE, divide


class Translator(Protocol):
    def term(self, term: Term) -> Any: ...
    def name(self, atom: Atom) -> str: ...


class Lowest(sp.Expr):
    """The least eigenvalue of a matrix's symmetric part."""

    is_commutative = True


class WholeMatrix(sp.Expr):
    """A matrix among numbers, such as a function's argument. SymPy's operators leave it alone."""

    is_commutative = True


layout.register(WholeMatrix, lambda e: layout(e.args[0]))


@layout.register
def _lowest(e: Lowest) -> boxes.Box:
    return call(boxes.script(boxes.letter("λ"), boxes.word("min")), e.args)


def as_condition(claim: Claim, numbers: Translator) -> Any:
    """A claim that is better said of matrices than of numbers, or None."""
    atom = claim.gap.atom
    if atom and (atom.head, claim.signs) == ("det", NONZERO):
        return sp.Q.invertible(matrix(atom.args[0], numbers))
    if sides := sides_of(claim.gap):
        relation = sp.Eq if claim.signs == ZERO else sp.Ne
        return relation(*(matrix(side, numbers) for side in sides), evaluate=False)
    return None


def as_difference(term: Term, numbers: Translator) -> Any:
    """M - N as one matrix, or None for a number."""
    sides = sides_of(term)
    return sides and matrix(expand(difference(*sides)).term, numbers)


def number(atom: Atom, numbers: Translator) -> Any:
    inner = atom.args[0]
    if atom.head != "trace":
        return (sp.Determinant if atom.head == "det" else Lowest)(matrix(inner, numbers))
    factors = inner.atoms[0].args if inner.atoms[0].head == "product" else ()
    if len(factors) == 2 and factors[0].atoms[0].args == factors[1:]:
        return Norm(matrix(factors[1], numbers)) ** 2
    if shape(inner)[0] != ONE:
        return sp.Trace(matrix(inner, numbers))
    word = word_of(inner) or ()
    ends = [base(a).args[1] if base(a).head == "unit" else None for a in word[:1] + word[-1:]]
    if not any(ends) or len(word) <= sum(map(bool, ends)):
        return Scalar(matrix(inner, numbers))
    middle = spelt(word[bool(ends[0]) : len(word) - bool(ends[1])], ONE)
    place = [numbers.term((end or ONE) - 1) for end in ends]
    if middle.atoms[0].head == "transpose":
        middle, place = middle.atoms[0].args[0], place[::-1]
    return sp.Expr.__new__(MatrixElement, matrix(middle, numbers), *place)


def matrix(term: Term, numbers: Translator) -> Any:
    a, (rows, columns) = term.atoms[0], map(numbers.term, shape(term))
    match a.head:
        case "matrix":
            name, member = numbers.name(a.args[0].atoms[0]), [*map(numbers.term, a.args[3:])]
            kind = IndexedMatrix if member else sp.MatrixSymbol
            return kind(name, rows, columns, *member)
        case "unit":
            return IndexedMatrix("e", rows, 1, numbers.term(a.args[1] - 1))
        case "identity":
            return sp.Identity(rows)
        case "table":
            return _table(a, numbers)
        case "combination":
            terms = [
                _multiple(numbers.term(c), matrix(u, numbers))
                for c, u in zip(a.args[2::2], a.args[3::2], strict=True)
            ]
            return (
                sp.MatAdd(*terms) if terms[1:] else next(iter(terms), sp.ZeroMatrix(rows, columns))
            )
    operands = [matrix(u, numbers) for u in a.args]
    if a.head == "root":
        return sp.MatPow(*operands, sp.S.Half)
    return {"product": sp.MatMul, "transpose": sp.Transpose, "inverse": sp.Inverse}[a.head](
        *operands
    )


def _table(a: Atom, numbers: Translator) -> Any:
    """Ones and diagonal matrices by name, and any other by the formula of its entries."""
    rows, columns = map(numbers.term, shape(a.term))
    used = {numbers.name(u) for u in a.free if u.head == "var"}
    names = (letter + "′" * n for n in count() for letter in "rc")
    row, column = (
        leaf("var", Name(u, True)) for u in islice(filterfalse(used.__contains__, names), 2)
    )
    first, _, _, rest = unbind(a)
    second, _, _, value = unbind(rest.atoms[0], a.free | {first})
    value = substitute(value, {first: row.term + 1, second: column.term + 1})
    if value == ONE:
        return sp.OneMatrix(rows, columns)
    weight = divide(value, ((make("test", row.term - column.term, label=ZERO).atoms[0], 1),))
    if weight and rows == columns and len(value.parts) == 1 and column not in weight.free:
        weight = substitute(weight, {row: row.term - 1})
        word = after_unit(weight.atom, row) if weight.atom else None
        is_vector = word and not mentions(word, row)
        vector = (
            spelt(word or (), ONE) if is_vector else table((a.args[1], ONE), row, column, weight)
        )
        return sp.DiagMatrix(matrix(vector, numbers))
    indices = numbers.term(row.term), numbers.term(column.term)
    return sp.FunctionMatrix(rows, columns, sp.Lambda(indices, numbers.term(value)))


def _multiple(scale: Any, operand: Any) -> Any:
    factors = operand.args if isinstance(operand, sp.MatMul) else (operand,)
    return operand if scale == 1 else sp.MatMul(*sp.Mul.make_args(scale), *factors)
