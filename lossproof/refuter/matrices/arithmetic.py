"""Matrices as lists of rows. An entry is a rational, a ball or a jet."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from itertools import combinations

from flint import fmpq, fmpq_mat
from sympy import Abs

from lossproof.refuter.limits import Abstain, Undefined, meter
from lossproof.refuter.numbers import functions
from lossproof.refuter.numbers.jets import Infinitesimal, Jet, Value, add, base, multiply, side
from lossproof.refuter.numbers.reals import EXACT_BITS, ONE, ZERO
from lossproof.refuter.numbers.signs import sign

Rows = list[list[Value]]


def tabulate(size: Sequence[int], entry: Callable[[int, int], Value]) -> Rows:
    rows, columns = size
    meter.spend(1 + rows * columns)
    return [[entry(r, c) for c in range(columns)] for r in range(rows)]


def identity(n: int) -> Rows:
    return tabulate((n, n), lambda r, c: ONE if r == c else ZERO)


def entries(matrix: Rows) -> list[Value]:
    return [value for row in matrix for value in row]


def transposed(matrix: Rows) -> Rows:
    return [list(column) for column in zip(*matrix, strict=True)]


def entrywise(combine: Callable[[list[Value]], Value], matrices: Sequence[Rows]) -> Rows:
    meter.spend(len(matrices) * len(matrices[0]) * len(matrices[0][0]))
    return [
        [combine(list(values)) for values in zip(*rows, strict=True)]
        for rows in zip(*matrices, strict=True)
    ]


def scaled(scale: Value, matrix: Rows) -> Rows:
    return entrywise(lambda values: multiply([scale, *values]), [matrix])


def _is_exact(matrix: Rows) -> bool:
    return all(type(u) is fmpq and u.height_bits() < EXACT_BITS for row in matrix for u in row)


def times(first: Rows, second: Rows) -> Rows:
    work = len(first) * len(second) * len(second[0])
    if _is_exact(first) and _is_exact(second):
        meter.spend(4 + work // 2)
        return (fmpq_mat(first) * fmpq_mat(second)).tolist()
    meter.spend(2 * work)
    columns = transposed(second)
    return [[inner_product(row, column) for column in columns] for row in first]


def inner_product(first: list[Value], second: list[Value]) -> Value:
    return add([multiply([u, v]) for u, v in zip(first, second, strict=True)])


def trace(matrix: Rows) -> Value:
    return add([row[at] for at, row in enumerate(matrix)])


def determinant(matrix: Rows) -> Value:
    """Without dividing, so that it has a derivative at a singular matrix too."""
    if matrix and _is_exact(matrix):
        meter.spend(4 + len(matrix) ** 3 // 2)
        return fmpq_mat(matrix).det()

    @cache
    def minor(columns: tuple[int, ...]) -> Value:
        meter.spend(3 * len(columns))
        row = matrix[-len(columns)] if columns else []
        terms = [
            multiply([fmpq((-1) ** at), row[column], minor(columns[:at] + columns[at + 1 :])])
            for at, column in enumerate(columns)
        ]
        return add(terms) if columns else ONE

    return minor(tuple(range(len(matrix))))


def _part(matrix: Rows, rows: Sequence[int], columns: Sequence[int]) -> Rows:
    return [[matrix[r][c] for c in columns] for r in rows]


def inverse(matrix: Rows, guards: list[Value] | None = None) -> Rows:
    whole, n = determinant(matrix), len(matrix)
    if guards is not None:
        guards.append(whole)
    if not sign(base(whole)):
        raise Undefined("the inverse of a singular matrix")
    if _is_exact(matrix):
        meter.spend(4 + n**3)
        return fmpq_mat(matrix).inv().tolist()
    others = [[k for k in range(n) if k != left_out] for left_out in range(n)]

    def cofactor(r: int, c: int) -> Value:
        return multiply([fmpq((-1) ** (r + c)), determinant(_part(matrix, others[c], others[r]))])

    return scaled(functions.inverse(whole), tabulate((n, n), cofactor))


def are_equal(first: Rows, second: Rows) -> bool:
    return not any(side(u - v) for u, v in zip(entries(first), entries(second), strict=True))


def is_symmetric(matrix: Rows) -> bool:
    return are_equal(matrix, transposed(matrix))


def is_diagonal(matrix: Rows) -> bool:
    return not any(side(u) for r, row in enumerate(matrix) for c, u in enumerate(row) if r != c)


def is_definite(matrix: Rows) -> bool:
    """Sylvester's criterion: the leading minors are positive."""
    corners = (_part(matrix, range(k + 1), range(k + 1)) for k in range(len(matrix)))
    return is_symmetric(matrix) and all(side(determinant(corner)) > 0 for corner in corners)


def is_semidefinite(matrix: Rows) -> bool:
    """No principal minor is negative."""
    chosen = (rows for k in range(len(matrix)) for rows in combinations(range(len(matrix)), k + 1))
    return is_symmetric(matrix) and all(side(determinant(_part(matrix, k, k))) >= 0 for k in chosen)


def has_full_rank(matrix: Rows) -> bool:
    wide = matrix if len(matrix) <= len(matrix[0]) else transposed(matrix)
    return side(determinant(times(wide, transposed(wide)))) != 0


def root(matrix: Rows) -> Rows:
    if not is_semidefinite(matrix):
        raise Undefined("the root of a matrix that is not positive semidefinite")
    n = len(matrix)
    if is_diagonal(matrix):
        return tabulate((n, n), lambda r, c: functions.sqrt(matrix[r][r]) if r == c else ZERO)
    if n > 2:
        raise Abstain("the root of a matrix larger than 2 × 2")
    shift = functions.sqrt(determinant(matrix))
    scale = functions.inverse(functions.sqrt(add([trace(matrix), shift, shift])))
    return scaled(scale, entrywise(add, [matrix, scaled(shift, identity(n))]))


def minus(first: Rows, second: Rows) -> Rows:
    return entrywise(lambda pair: pair[0] - pair[1], [first, second])


def is_zero(matrix: Rows) -> bool:
    return are_equal(matrix, [[ZERO] * len(row) for row in matrix])


def sum_of_squares(matrix: Rows) -> Value:
    return inner_product(entries(matrix), entries(matrix))


def diagonal(vector: Rows) -> Rows:
    values = entries(vector)
    return tabulate((len(values), len(values)), lambda r, c: values[r] if r == c else ZERO)


def slopes(function: Callable[[Value], Rows], at: Value, steps: list[Infinitesimal]) -> Rows:
    """The derivative of every entry at once, where there is no kink."""
    steps.append(step := Infinitesimal(len(steps)))
    try:
        moved = function(Jet(step, at, ONE))
    except Undefined:
        if not step.kinked:
            raise
    finally:
        steps.pop()
    if step.kinked:
        raise Abstain("a matrix's derivative at a possible kink")
    return [[u.slope if type(u) is Jet and u.step is step else ZERO for u in row] for row in moved]


NORMS: dict[int, Callable[[Rows], Value]] = {
    1: lambda matrix: add([functions.FUNCTIONS[Abs](value) for value in entries(matrix)]),
    2: lambda matrix: functions.sqrt(sum_of_squares(matrix)),
}
PROPERTIES: dict[str, Callable[[Rows], bool]] = {
    "symmetric": is_symmetric,
    "positive_definite": is_definite,
    "positive_semidefinite": is_semidefinite,
    "invertible": has_full_rank,
    "singular": lambda matrix: not has_full_rank(matrix),
    "fullrank": has_full_rank,
    "diagonal": is_diagonal,
    "orthogonal": lambda matrix: are_equal(
        times(transposed(matrix), matrix), identity(len(matrix))
    ),
}
