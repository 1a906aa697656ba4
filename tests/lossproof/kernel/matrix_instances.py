"""For each rule of matrices, a generator of arguments; and what the kernel must refuse."""

import sympy as sp
from sympy import Derivative, Lambda, MatrixSymbol, Symbol

from lossproof.kernel import read
from lossproof.kernel.calculus import differentiate
from lossproof.kernel.logic import RULES
from lossproof.kernel.matrices import (
    combination,
    diagonal_part,
    expand,
    identity,
    product,
    shape,
    table,
    transpose,
)
from lossproof.kernel.rules import equal
from lossproof.kernel.terms import POS, ZERO, bind, lift, make
from lossproof.language import Statement, strict
from lossproof.language.matrices import MatrixFamily
from tests.corpus import matrix_vocabulary as written
from tests.lossproof.kernel.drawing import a, at, half, i, j, m, n, variables, x

ONE, TWO = lift(1), lift(2)
NAMES = variables("ABC", "map")
(VECTOR,), (COUNTS,) = variables("z", "map"), variables("t", "map", integer=True)


def size(d):
    return d.one(ONE, TWO, TWO, TWO, n, m + 1)


def letter(d, rows, columns):
    kind = d.randrange(8)
    if kind == 0:
        return table((rows, columns), i.atom, j.atom, d.one(i * a - j, at(x, i + j), ONE))
    if kind == 1 and columns == ONE:
        return make("unit", rows, d.one(ONE, TWO, m))
    if kind == 2:
        return transpose(make("matrix", d.choice(NAMES), columns, rows))
    return make("matrix", d.choice(NAMES), rows, columns, *d.one([], [], [m]))


def matrix(d, rows, columns, depth=2):
    kind = d.randrange(8) if depth else 7
    if kind < 2:
        inner = size(d)
        return product(matrix(d, rows, inner, depth - 1), matrix(d, inner, columns, depth - 1))
    if kind == 2:
        terms = ((d.simple(), matrix(d, rows, columns, depth - 1)) for _ in range(2))
        return combination((rows, columns), *terms)
    if kind == 3:
        return transpose(matrix(d, columns, rows, depth - 1))
    if kind == 4 and rows == columns:
        return d.one(identity(rows), make("inverse", letter(d, rows, rows)))
    return letter(d, rows, columns)


def any_shape(d, depth=1):
    return matrix(d, size(d), size(d), depth)


def square(d, rows=None, depth=2):
    rows = rows or size(d)
    return matrix(d, rows, rows, depth)


def structured(d):
    """Often symmetric, semidefinite or singular, and often just short of it."""
    rows = d.one(TWO, TWO, TWO, n)
    first, plain = letter(d, size(d), rows), letter(d, rows, rows)
    gram, skew = product(transpose(first), first), [(1, plain), (-1, transpose(plain))]
    terms = d.one([(1, gram)], [(1, gram)], [(-1, gram)], [(1, gram), *skew], skew, [(1, plain)])
    return combination((rows, rows), *terms, (d.one(0, 0, 1), identity(rows)))


def nearly(d, same):
    """The matrix, spoilt wherever some condition holds."""
    spoilt = make("test", d.whole(), label=d.one(ZERO, POS))
    return combination(shape(same), (1, same), (spoilt, letter(d, *shape(same))))


def nearly_equal(d):
    return (first := any_shape(d)), nearly(d, first)


def matrix_combine(d):
    claim, scale = equal(*nearly_equal(d)), d.one(ONE, a, -TWO)
    rows, columns = shape(claim.left)
    before, after = letter(d, size(d), rows), letter(d, columns, size(d))
    outside = shape(before)[0], shape(after)[1]
    shared = (1, matrix(d, *outside))
    left, right = (
        combination(outside, shared, (scale, product(before, u, after)))
        for u in (claim.left, claim.right)
    )
    return left, expand(right).term, (scale, before.atoms, claim, after.atoms)


def facing(d):
    rows, columns = size(d), size(d)
    return matrix(d, rows, columns, 1), matrix(d, columns, rows, 1)


def alike(d):
    first = any_shape(d)
    return first, d.one(first, matrix(d, *shape(first), 1), matrix(d, *shape(first), 1))


def table_entry(d):
    listed = table((size(d), size(d)), i.atom, j.atom, at(x, i) * j + 7)
    return listed.atom, d.one(ONE, ONE, TWO, i, j), d.one(ONE, ONE, TWO, i, j)


def trace_of_sum(d):
    rows, columns = size(d), size(d)
    member = make("matrix", d.choice(NAMES), rows, columns, i)
    return d.span(), d.body(), member, make("matrix", d.choice(NAMES), columns, rows)


def log_det_tangent(d):
    """One that is definite, beside itself, its opposite, or itself made lopsided."""
    first = letter(d, TWO, TWO)
    definite = [(1, product(transpose(first), first)), (1, identity(TWO))]
    lopsided = [*definite, (3, first), (-3, transpose(first))]
    others = definite, [*definite, definite[1]], [(-c, u) for c, u in definite], lopsided
    pair = [combination((TWO, TWO), *terms) for terms in (definite, d.choice(others))]
    return *d.sample(pair, 2), d.flag()


def form_bound(d):
    middle = structured(d)
    return middle, matrix(d, shape(middle)[0], size(d), 1)


GENERATORS = {
    "matrix_combine": matrix_combine,
    "one_by_one": lambda d: (square(d, ONE),),
    "times_inverse": lambda d: (square(d), d.flag()),
    "inverse_unique": lambda d: (u := square(d, depth=1), nearly(d, make("inverse", u))),
    "root_squared": lambda d: (structured(d),),
    "root_property": lambda d: (structured(d), d.flag()),
    "trace_of_words": lambda d: (product(*facing(d)) if d.flag() else square(d, depth=3),),
    "trace_of_transpose": lambda d: (square(d),),
    "trace_of_identity": lambda d: (d.whole(),),
    "trace_as_sum": lambda d: (square(d), i.atom),
    "trace_of_sum": trace_of_sum,
    "identity_entry": lambda d: (size(d), u := d.whole(i), d.one(u, u, d.whole(j))),
    "on_diagonal": lambda d: (d.term(i, j), d.whole(i, j), j.atom),
    "table_entry": table_entry,
    "entrywise": lambda d: (*nearly_equal(d), i.atom, j.atom),
    "det_of_product": lambda d: (square(d, rows := size(d), 1), square(d, rows, 1)),
    "det_of_transpose": lambda d: (square(d),),
    "det_of_multiple": lambda d: (d.simple(), d.whole()),
    "det_commuted": facing,
    "det_of_diagonal": lambda d: (nearly(d, diagonal_part(square(d, depth=0))), i.atom),
    "det_written_out": lambda d: (square(d, lift(d.one(1, 2, 3, 3)), 0),),
    "norm_sign": lambda d: (any_shape(d),),
    "norm_zero": nearly_equal,
    "cauchy_schwarz": lambda d: (*alike(d), d.one("trace", "abs", "squared")),
    "form_bound": form_bound,
    "definite": lambda d: (structured(d), VECTOR.atom, d.flag()),
    "definite_if_invertible": lambda d: (structured(d),),
    "definite_inverse": lambda d: (structured(d),),
    "log_det_tangent": log_det_tangent,
    "definite_det": lambda d: (structured(d), d.flag()),
}
# Each of these draws is slow, and few are needed.
DRAWS = dict.fromkeys(GENERATORS, 50) | {
    "entrywise": 12,
    "definite_if_invertible": 150,
    "root_squared": 100,
    "log_det_tangent": 80,
    "table_entry": 100,
}


def rule(name, *arguments):
    return lambda: RULES[name](*arguments)


def shaped(term):
    return lambda: shape(term)


def slope(term, variable):
    return lambda: differentiate(term, variable.atom, frozenset())


A, TALL = make("matrix", NAMES[0], n, n), make("matrix", NAMES[1], m, n)
MEMBER, ROW = make("matrix", NAMES[2], n, n, i), bind("row", j.atom, 1, i, a)
FLOOR = make("floor", a)
MISUSES = [
    ("not a matrix", shaped(a)),
    ("not square", rule("times_inverse", TALL, True)),
    ("do not fit", shaped(product(A, TALL))),
    ("terms differ in shape", shaped(combination((n, n), (1, TALL)))),
    ("not a table", shaped(bind("table", i.atom, 1, n, a)), rule("table_entry", A.atom, i, j)),
    ("rows differ in length", shaped(bind("table", i.atom, 1, n, ROW))),
    ("size is not an integer", shaped(identity(a))),
    ("subscript is not an integer", rule("identity_entry", n, a, j)),
    ("column is not an integer", rule("identity_entry", n, i, lift(half))),
    ("column is not a variable", rule("on_diagonal", a, i, x.atom)),
    ("shapes differ", rule("matrix_combine", A, TALL)),
    ("do not add up", rule("matrix_combine", product(A, MEMBER), product(MEMBER, A))),
    ("not 1 × 1", rule("one_by_one", A)),
    ("sizes differ", rule("inverse_unique", A, identity(m))),
    (
        "depends on the index",
        *(rule(u, MEMBER, i.atom) for u in ("trace_as_sum", "det_of_diagonal")),
    ),
    ("outer factor depends", rule("trace_of_sum", (i.atom, ONE, n), a, A, MEMBER)),
    ("shapes are not the same", rule("entrywise", A, TALL, i.atom, j.atom)),
    ("two new indices", *(rule("entrywise", A, MEMBER, j.atom, u.atom) for u in (i, j, a))),
    ("small known size", rule("det_written_out", A)),
    ("two matrices differ", rule("cauchy_schwarz", A, TALL, "abs")),
    ("not a new vector", *(rule("definite", A, u.atom, True) for u in (a, COUNTS, NAMES[0]))),
    ("function of a matrix", slope(make("lowest", A), at(NAMES[0], i, j))),
    ("a size, a subscript or a root", slope(make("trace", identity(FLOOR)), a)),
    ("matrix's subscript depends", slope(make("trace", make("matrix", x, n, n, FLOOR)), a)),
    ("matrix has two shapes", slope(make("trace", A), at(NAMES[0], i))),
]


def step(lhs, rhs=0, relation="=="):
    return lambda: read(Statement(strict(lhs), relation, strict(rhs)))


def mapped(variable):
    return step(written.A.applyfunc(Lambda(variable, variable + 1)))


UNREADABLE = [
    ("needs integers", step(MatrixSymbol("E", Symbol("h"), 2))),
    ("equal or unequal", step(written.A, written.B, "<")),
    ("where a number is needed", step(sp.exp(written.A))),
    (
        "cannot differentiate by",
        step(Derivative(written.a, sp.Function("g", real=True)(written.t))),
    ),
    ("a gradient by", step(sp.exp(Derivative(sp.Trace(written.A), written.A)))),
    ("must not declare a sign", mapped(written.lam)),
    ("declared rational", mapped(Symbol("r", rational=True))),
    ("not supported", step(sp.Adjoint(written.A))),
    ("whole or half", step(written.A**written.m)),
    ("step must be 1", step(sp.Trace(MatrixSymbol("E", 4, 4)[::2, ::2]))),
    ("both named A", step(written.A, MatrixFamily("A", written.n, written.n)[1])),
]
