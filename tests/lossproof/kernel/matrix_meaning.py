"""What a kernel matrix is worth, following the list at the top of `matrices.py`."""

from functools import reduce
from typing import NamedTuple
from zlib import crc32

from flint import fmpq

from lossproof.refuter.limits import Abstain, Undefined
from lossproof.refuter.matrices import arithmetic
from lossproof.refuter.numbers import functions as fn
from lossproof.refuter.numbers.reals import add_reals, multiply_reals

NIL, ONE = fmpq(0), fmpq(1)


class Grid(NamedTuple):
    """It keeps its shape when it is empty."""

    height: int
    width: int
    rows: list

    def __matmul__(self, other):
        def entry(r, c):
            pairs = zip(self.rows[r], other.rows, strict=True)
            return add_reals([multiply_reals([u, row[c]]) for u, row in pairs])

        return grid(self.height, other.width, entry)


def grid(height, width, entry):
    height, width = max(int(height), 0), max(int(width), 0)
    return Grid(height, width, [[entry(r, c) for c in range(width)] for r in range(height)])


def matrix(world, term):
    atom = term.atom
    args = atom.args
    if atom.head == "matrix":
        member, name = tuple(map(world, args[3:])), args[0].atom

        def entry(r, c):
            return world.entry(name, (*member, fmpq(r + 1), fmpq(c + 1)))

        return grid(world(args[1]), world(args[2]), entry)
    if atom.head == "unit":
        return grid(world(args[0]), 1, lambda r, c: fmpq(r + 1 == world(args[1])))
    if atom.head == "identity":
        return grid(world(args[0]), world(args[0]), lambda r, c: fmpq(r == c))
    if atom.head == "table":
        row = args[2].atom

        def listed(r, c):
            return world.where({atom.label: fmpq(r + 1), row.label: fmpq(c + 1)})(row.args[2])

        return grid(world(args[1]), world(row.args[1]), listed)
    if atom.head == "combination":
        terms = [(world(c), matrix(world, u)) for c, u in zip(args[2::2], args[3::2], strict=True)]

        def total(r, c):
            return add_reals([multiply_reals([scale, u.rows[r][c]]) for scale, u in terms])

        return grid(world(args[0]), world(args[1]), total)
    first, *others = (matrix(world, u) for u in args)
    if atom.head == "product":
        return reduce(Grid.__matmul__, others, first)
    if atom.head == "transpose":
        return grid(first.width, first.height, lambda r, c: first.rows[c][r])
    try:
        undone = {"inverse": arithmetic.inverse, "root": arithmetic.root}[atom.head]
        return first._replace(rows=undone(first.rows)) if first.rows else first
    except Undefined:
        return grid(first.height, first.width, lambda r, c: NIL)


def lowest(rows):
    if len(rows) > 2:
        raise Abstain("the eigenvalues of a large matrix")
    if len(rows) < 2:
        return rows[0][0] if rows else ONE
    (a, b), (c, d) = rows
    return (a + d - fn.sqrt(fn.power(a - d, fmpq(2)) + fn.power(b + c, fmpq(2)))) * fmpq(1, 2)


def value(world, atom):
    """A matrix's code is a sum of its entries with weights so odd that no two others tie."""
    of_matrix = {"trace": arithmetic.trace, "det": arithmetic.determinant, "lowest": lowest}
    if atom.head in of_matrix:
        return of_matrix[atom.head](matrix(world, atom.args[0]).rows)
    cells = enumerate(arithmetic.entries(matrix(world, atom.term).rows))
    return add_reals([u * crc32(f"entry {at}".encode()) for at, u in cells])


def deciding_vectors(world, name, form):
    """Worlds with vectors that show every sign which a quadratic form in the first two has."""

    def at(first, second):
        values = enumerate((first, second, NIL))
        return world.where({(name, (fmpq(k + 1), ONE)): fmpq(u) for k, u in values})

    a, c, both = at(1, 0)(form), at(0, 1)(form), at(1, 1)(form)
    if not all(type(u) is fmpq for u in (a, c, both)):
        raise Abstain("a form that is not rational")
    b = (both - a - c) / 2
    return [at(1, 0), at(0, 1), at(b, -a), at(-abs(c) - 1, 2 * b)]
