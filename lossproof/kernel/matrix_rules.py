"""The rules of matrices. `matrices` says what the atoms mean."""

from __future__ import annotations

from fractions import Fraction

from lossproof.kernel.logic import Claim, Conditions, Goal, Lemma, rule
from lossproof.kernel.matrices import (
    Word,
    Words,
    combination,
    diagonal_part,
    difference,
    entry,
    expand,
    identity,
    product,
    shape,
    side,
    squared_norm,
    summed,
    traced,
    transpose,
    unit,
)
from lossproof.kernel.rules import Range, equal, within
from lossproof.kernel.terms import (
    NONNEG,
    NONZERO,
    POS,
    ZERO,
    Atom,
    Term,
    add,
    bind,
    lift,
    make,
    multiply,
    require,
    substitute,
    unbind,
)

MAX_WRITTEN_OUT = 4
_ONE = lift(1)


def between(i: Term, n: Term) -> list[Claim]:
    require(i.integer, "a subscript is not an integer")
    return [Claim(i, NONNEG, 1), Claim(n, NONNEG, i)]


def _det(matrix: Term) -> Term:
    side(matrix)
    return make("det", matrix)


def _lowest(matrix: Term) -> Term:
    side(matrix)
    return make("lowest", matrix)


# Algebra


@rule
def matrix_combine(left: Term, right: Term, *parts: tuple[Term, Word, Claim, Word]) -> Lemma:
    """Add known equations, each times a number and with letters before and after it."""
    terms = [(_ONE, left), (-_ONE, right)]
    for scale, before, claim, after in parts:
        for sign, matrix in ((-1, claim.left), (1, claim.right)):
            factors = *(a.term for a in before), matrix, *(a.term for a in after)
            terms.append((scale * sign, product(*factors)))
    require(all(shape(matrix) == shape(left) for _, matrix in terms), "the shapes differ")
    words = ((u, c * d) for c, matrix in terms for u, d in expand(matrix).parts.items())
    require(not Words.of(shape(left), words).parts, "the matrices do not add up")
    return [equal(claim.left, claim.right) for _, _, claim, _ in parts], equal(left, right)


@rule
def one_by_one(matrix: Term) -> Lemma:
    """A 1 × 1 matrix is its trace."""
    require(side(matrix) == _ONE, "not 1 × 1")
    return [], equal(matrix, combination((_ONE, _ONE), (make("trace", matrix), identity(_ONE))))


@rule
def times_inverse(matrix: Term, first: bool) -> Lemma:
    """M⁻¹M = I = MM⁻¹."""
    inverse = make("inverse", matrix)
    both = product(inverse, matrix) if first else product(matrix, inverse)
    return [Claim(_det(matrix), NONZERO)], equal(both, identity(side(matrix)))


@rule
def inverse_unique(matrix: Term, other: Term) -> Lemma:
    """If MN = I for square matrices, then N is the inverse of M."""
    require(side(matrix) == side(other), "the sizes differ")
    undoes = equal(product(matrix, other), identity(side(matrix)))
    return [undoes], equal(make("inverse", matrix), other)


@rule
def root_squared(matrix: Term) -> Lemma:
    """The root of a symmetric matrix with no negative eigenvalue."""
    root = make("root", matrix)
    conditions = [equal(transpose(matrix), matrix), Claim(_lowest(matrix), NONNEG)]
    return conditions, equal(product(root, root), matrix)


@rule
def root_property(matrix: Term, symmetric: bool) -> Lemma:
    """A root is symmetric, and has no negative eigenvalue."""
    root = make("root", matrix)
    semidefinite = Claim(_lowest(root), NONNEG)
    return [], equal(transpose(root), root) if symmetric else semidefinite


# Traces and entries


@rule
def trace_of_words(matrix: Term) -> Lemma:
    """The trace is linear and cyclic, and multiplies over 1 × 1 factors."""
    return [], equal(make("trace", matrix), traced(matrix))


@rule
def trace_of_transpose(matrix: Term) -> Lemma:
    """tr Mᵀ = tr M."""
    side(matrix)
    return [], equal(make("trace", transpose(matrix)), make("trace", matrix))


@rule
def trace_of_identity(n: Term) -> Lemma:
    """tr I = n."""
    return [Claim(side(identity(n)), NONNEG)], equal(make("trace", identity(n)), n)


@rule
def trace_as_sum(matrix: Term, index: Atom) -> Lemma:
    """The trace is the sum of the diagonal."""
    require(index not in matrix.free, "the matrix depends on the index")
    column = unit(side(matrix), index.term)
    diagonal = traced(product(transpose(column), matrix, column))
    return [], equal(make("trace", matrix), bind("sum", index, 1, side(matrix), diagonal))


@rule
def trace_of_sum(span: Range, weight: Term, inner: Term, outer: Term) -> Lemma:
    """tr (Σ cW)R = Σ c tr WR."""
    require(span[0] not in outer.free, "the outer factor depends on the index")
    total = bind("sum", *span, weight * traced(product(inner, outer)))
    return [], equal(make("trace", product(summed(span, weight, inner), outer)), total)


@rule
def identity_entry(n: Term, i: Term, j: Term) -> Lemma:
    """An entry of the identity is a Kronecker delta."""
    require(j.integer, "a column is not an integer")
    both = product(transpose(make("unit", n, i)), make("unit", n, j))
    return between(i, side(identity(n))), equal(traced(both), make("test", i - j, label=ZERO))


@rule
def on_diagonal(term: Term, row: Term, column: Atom) -> Lemma:
    """Beside a Kronecker delta, either index may stand for the other."""
    require(column.head == "var", "a column is not a variable")
    delta = make("test", row - column.term, label=ZERO)
    return [], equal(delta * term, delta * substitute(term, {column: row}))


@rule
def table_entry(table: Atom, i: Term, j: Term) -> Lemma:
    """A table has the entries that it lists."""
    require(table.head == "table", "not a table of entries")
    rows, columns = shape(table.term)
    row, _, _, rest = unbind(table, i.free | j.free)
    column, _, _, value = unbind(rest.atoms[0], i.free | j.free | {row})
    conditions = between(i, rows) + between(j, columns)
    return conditions, equal(entry(table.term, i, j), substitute(value, {row: i, column: j}))


@rule
def entrywise(left: Term, right: Term, row: Atom, column: Atom) -> Lemma:
    """Matrices of one shape with the same entries are equal."""
    rows, columns = shape(left)
    require(shape(right) == (rows, columns), "the shapes are not the same")
    indices = {a for a in (row, column) if a.head == "var" and a.integer}
    require(len(indices - left.free - right.free) == 2, "not two new indices")
    same = equal(*(entry(matrix, row.term, column.term) for matrix in (left, right)))
    ranges = within(row, _ONE, rows) + within(column, _ONE, columns)
    return [Goal(same, ranges, (row, column))], equal(left, right)


# Determinants


@rule
def det_of_product(first: Term, second: Term) -> Lemma:
    """det MN = det M · det N."""
    return [], equal(_det(product(first, second)), _det(first) * _det(second))


@rule
def det_of_transpose(matrix: Term) -> Lemma:
    """det Mᵀ = det M."""
    return [], equal(_det(transpose(matrix)), _det(matrix))


@rule
def det_of_multiple(scale: Term, n: Term) -> Lemma:
    """det cI = cⁿ."""
    multiple = combination((n, n), (scale, identity(n)))
    return [Claim(n, NONNEG)], equal(_det(multiple), make("pow", scale, n))


@rule
def det_commuted(first: Term, second: Term) -> Lemma:
    """Sylvester: det(I + MN) = det(I + NM)."""

    def shifted(matrix: Term) -> Term:
        return _det(combination(shape(matrix), (1, identity(side(matrix))), (1, matrix)))

    return [], equal(shifted(product(first, second)), shifted(product(second, first)))


@rule
def det_of_diagonal(matrix: Term, index: Atom) -> Lemma:
    """The determinant of a diagonal matrix is the product of its diagonal."""
    require(index not in matrix.free, "the diagonal depends on the index")
    factors = bind("prod", index, 1, side(matrix), entry(matrix, index.term, index.term))
    return [equal(matrix, diagonal_part(matrix))], equal(_det(matrix), factors)


@rule
def det_written_out(matrix: Term) -> Lemma:
    """Laplace's expansion, for a small known size."""
    n = side(matrix).number
    require(n in range(1, MAX_WRITTEN_OUT + 1), "not a small known size")

    def minor(row: int, columns: list[int]) -> Term:
        terms = (
            entry(matrix, lift(row), lift(column))
            * minor(row + 1, columns[:at] + columns[at + 1 :])
            * (-1) ** at
            for at, column in enumerate(columns)
        )
        return add(terms) if columns else _ONE

    return [], equal(_det(matrix), minor(1, list(range(1, int(n or 0) + 1))))


# Signs


@rule
def norm_sign(matrix: Term) -> Lemma:
    """tr MᵀM ≥ 0."""
    shape(matrix)
    return [], Claim(squared_norm(matrix), NONNEG)


@rule
def norm_zero(left: Term, right: Term) -> Lemma:
    """Matrices at no distance are equal."""
    gap = difference(left, right)
    shape(gap)
    return [equal(squared_norm(gap), 0)], equal(left, right)


@rule
def cauchy_schwarz(first: Term, second: Term, form: str) -> Lemma:
    """An inner product, its size or its square is bounded by the norms."""
    require(shape(first) == shape(second), "the two matrices differ in shape")
    inner = make("trace", product(transpose(first), second))
    squares = squared_norm(first), squared_norm(second)
    norms = multiply(make("pow", square, Fraction(1, 2)) for square in squares)
    sides = {
        "trace": (norms, inner),
        "abs": (norms, make("abs", inner)),
        "squared": (multiply(squares), inner * inner),
    }
    return [], Claim(sides[form][0], NONNEG, sides[form][1])


@rule
def form_bound(matrix: Term, outer: Term) -> Lemma:
    """Rayleigh: tr PᵀMP ≥ lowest(M) · tr PᵀP."""
    form = product(transpose(outer), matrix, outer)
    shape(form)
    return [], Claim(make("trace", form), NONNEG, _lowest(matrix) * squared_norm(outer))


@rule
def definite(matrix: Term, name: Atom, strict: bool) -> Lemma:
    """The lowest value has the sign that zᵀMz has for every z other than 0."""
    require(name.head == "map" and not name.integer and name not in matrix.free, "not a new vector")
    z, signs = make("matrix", name.term, side(matrix), 1), POS if strict else NONNEG
    form = Claim(make("trace", product(transpose(z), matrix, z)), signs)
    return [Goal(form, (Claim(squared_norm(z), POS),), (name,))], Claim(_lowest(matrix), signs)


@rule
def definite_if_invertible(matrix: Term) -> Lemma:
    """A symmetric semidefinite matrix is definite unless it is singular."""
    conditions: Conditions = [
        equal(transpose(matrix), matrix),
        Claim(_lowest(matrix), NONNEG),
        Claim(_det(matrix), NONZERO),
    ]
    return conditions, Claim(_lowest(matrix), POS)


@rule
def definite_inverse(matrix: Term) -> Lemma:
    """The inverse of a definite matrix is definite."""
    return [Claim(_lowest(matrix), POS)], Claim(_lowest(make("inverse", matrix)), POS)


@rule
def definite_det(matrix: Term, strict: bool) -> Lemma:
    """A definite matrix has a positive determinant, and a semidefinite one no negative one."""
    signs = POS if strict else NONNEG
    return [Claim(_lowest(matrix), signs)], Claim(_det(matrix), signs)


@rule
def log_det_tangent(at: Term, other: Term, strict: bool) -> Lemma:
    """log det is concave: log det T - log det S ≤ tr S⁻¹T - n, with equality only at T = S."""
    n, gap = side(product(at, other)), difference(at, other)
    conditions = [Claim(squared_norm(gap), POS)] if strict else []
    for matrix in (at, other):
        conditions += [equal(transpose(matrix), matrix), Claim(_lowest(matrix), POS)]
    tangent = make("trace", product(make("inverse", at), other)) - make("trace", identity(n))
    change = make("log", _det(other)) - make("log", _det(at))
    return conditions, Claim(tangent, POS if strict else NONNEG, change)
