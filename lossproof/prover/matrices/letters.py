"""The normal form of one letter: an inverse, a root, or a table that is read back as words."""

from __future__ import annotations

from lossproof.kernel.logic import Fact
from lossproof.kernel.matrices import (
    Word,
    Words,
    combination,
    entry,
    expand,
    identity,
    product,
    shape,
    side,
    table,
    transpose,
    transposed,
)
from lossproof.kernel.terms import ZERO, Atom, Monomial, Term, fresh, make, substitute, unbind
from lossproof.prover.context import Scope
from lossproof.prover.facts import chain, combine, flip, in_atom, infer, same, value
from lossproof.prover.matrices.reduction import leading, reduced
from lossproof.prover.matrices.words import (
    add_up,
    after_unit,
    alone,
    base,
    is_unit,
    mentions,
    multiple,
    rows_of,
    square_halves,
    turned,
    within,
)
from lossproof.prover.polynomials import NIL, ONE, divide, term_of


def step(scope: Scope, letter: Atom) -> Fact | None:
    if letter.head == "transpose":
        return _transposed(scope, letter)
    if letter.head == "table":
        return _read_back(scope, letter)
    if letter.head in ("inverse", "root"):
        inner = reduced(scope, letter.args[0])
        if inner.claim.gap:
            return within(letter.head, inner)
        return _inverse(scope, letter.args[0]) if letter.head == "inverse" else None
    sizes = 1 if letter.head == "unit" else 3
    forms = [scope.form(u) for u in letter.args[sizes:]]
    if any(fact.claim.gap for fact in forms) and all(value(fact).integer for fact in forms):
        return in_atom(letter, *map(same, letter.args[:sizes]), *forms)
    return None


def _transposed(scope: Scope, letter: Atom) -> Fact | None:
    inner = base(letter)
    if (normal := scope.form(inner.term)).claim.gap:
        return turned(normal)
    if inner.head == "root":
        return infer("root_property", (inner.args[0], True))
    if inner.head == "inverse" and (undone := scope.attempt("times_inverse", inner.args[0], True)):
        matrix = transpose(inner.args[0])
        undoes = add_up(product(matrix, letter.term), value(undone), alone(turned(undone)))
        return flip(infer("inverse_unique", (matrix, letter.term), [undoes]))
    return _read_back(scope, letter) if inner.head == "table" else None


def _inverse(scope: Scope, matrix: Term) -> Fact | None:
    guess = _guess_inverse(scope, matrix)
    if guess is None:
        return None
    undoes = scope.equal(product(matrix, guess), identity(side(matrix)), depth=1)
    return undoes and infer("inverse_unique", (matrix, guess), [undoes])


def _guess_inverse(scope: Scope, matrix: Term) -> Term | None:
    words = expand(matrix)
    if (word := leading(scope, words)) is None:
        return None
    if words.parts[word] != ONE:
        scale = make("inv", words.parts[word])
        return multiple(scale, make("inverse", multiple(scale, matrix)))
    if len(words.parts) == 1 and (not word or matrix.atoms[0].head == "inverse"):
        return word[0].args[0] if word else matrix
    if len(words.parts) == 1 and (halves := square_halves(word)):
        return product(*(make("inverse", half) for half in reversed(halves)))
    if not is_diagonal(words):
        return None
    row, column, _ = open_entries(scope, matrix)
    inverted = make("inv", entry(matrix, row.term, row.term))
    return table(shape(matrix), row, column, _delta(row, column) * inverted)


def is_diagonal(words: Words) -> bool:
    """Whether it is a sum of tables with a Kronecker delta, and perhaps of the identity."""
    letters = [letter for word in words.parts for letter in word]
    return bool(letters) and all(map(_has_delta, letters))


def _has_delta(letter: Atom) -> bool:
    listed = letter.args[2].atoms[0].args[2] if letter.head == "table" else ONE
    return any((a.head, a.label) == ("test", ZERO) for a in listed.atoms)


def _delta(row: Atom, column: Atom) -> Term:
    return make("test", row.term - column.term, label=ZERO)


def open_entries(scope: Scope, matrix: Term) -> tuple[Atom, Atom, Scope]:
    """Indices for a row and a column, and a scope in which they are in range."""
    row = fresh(scope.taken | matrix.free)
    column = fresh(scope.taken | matrix.free | {row})
    rows, columns = shape(matrix)
    return row, column, scope.over((row, ONE, rows)).over((column, ONE, columns))


def entrywise(scope: Scope, left: Term, right: Term, depth: int) -> Fact | None:
    row, column, inner = open_entries(scope, combination(shape(left), (1, left), (1, right)))
    gap = entry(left, row.term, column.term) - entry(right, row.term, column.term)
    normal = _entry_form(inner, gap, row, column)
    zero = inner.equal(value(normal), NIL, depth=depth)
    return zero and infer("entrywise", (left, right, row, column), [chain(normal, zero)])


def _entry_form(scope: Scope, term: Term, row: Atom, column: Atom) -> Fact:
    """The normal form, in which what is beside a Kronecker delta has no column index."""
    normal = scope.form(term)
    for first, second in ((row, column), (column, row)):
        if beside := divide(value(normal), ((_delta(first, second).atoms[0], 1),)):
            moved = infer("on_diagonal", (beside, first.term, second))
            back = infer(
                "on_diagonal", (substitute(beside, {column: row.term}), first.term, second)
            )
            rest = value(normal) - moved.claim.gap + back.claim.gap
            return chain(combine(term, rest, (1, normal), (1, moved), (-1, back)), scope.form(rest))
    return normal


def _read_back(scope: Scope, letter: Atom) -> Fact | None:
    """Write a table as a sum of words, and of tables with one monomial each."""
    size, (row, column, inner) = shape(letter.term), open_entries(scope, letter.term)
    parts = []
    normal = _entry_form(inner, entry(letter.term, row.term, column.term), row, column)
    for monomial, c in value(normal).parts.items():
        fixed = tuple(f for f in monomial if f[0].free.isdisjoint((row, column)))
        moving = tuple(f for f in monomial if f not in fixed)
        parts.append((_as_word(moving, size, row, column), term_of(fixed, c)))
    words = Words.of(size, parts).term
    return None if words == letter.term else entrywise(scope, letter.term, words, 0)


def _as_word(monomial: Monomial, size: tuple[Term, Term], row: Atom, column: Atom) -> Word:
    both = [a for a, _ in monomial if a.free >= {row, column}]
    if not both:
        first, second = (tuple(f for f in monomial if i in f[0].free) for i in (row, column))
        return _as_column(first, size[0], row) + transposed(_as_column(second, size[1], column))
    deltas = (_delta(row, column).atoms[0], _delta(column, row).atoms[0])
    body = term_of(monomial)
    if size[0] == size[1] and any(a in deltas for a in both):
        rest = term_of(f for f in monomial if f[0] not in deltas)
        if rest == ONE:
            return ()
        body = _delta(row, column) * rest
    word = after_unit(body.atom, row) if body.atom else None
    if word and is_unit(word[-1], column) and not mentions(word[:-1], row, column):
        return word[:-1]
    return _as_weighted(body, row, column) or table(size, row, column, body).atoms


def _as_column(monomial: Monomial, n: Term, index: Atom) -> Word:
    body = term_of(monomial)
    word = after_unit(body.atom, index) if body.atom else None
    if word is not None and not mentions(word, index):
        return word
    if n == body == ONE:
        return ()
    column = fresh(body.free | {index})
    return _as_weighted(body, index) or table((n, ONE), index, column, body).atoms


def _as_weighted(body: Term, *ends: Atom) -> Word | None:
    """Σₖ Pᵢₖ fₖ Qⱼₖ is an entry of P·diag(f)·Qᵀ, and Σₖ Pᵢₖ fₖ one of Pf."""
    if not body.atom or body.atom.head != "sum":
        return None
    index, low, n, term = unbind(body.atom, ends)
    ((monomial, _),) = term.parts.items()
    outer = []
    for end in ends:
        (a, power), *more = [f for f in monomial if end in f[0].free] or [(index, 0)]
        word = after_unit(a, end) if power == 1 and not more else None
        if not word or not is_unit(word[-1], index) or mentions(word[:-1], index, *ends):
            return None
        if (low, n) != (ONE, rows_of(word[-1])):
            return None
        outer.append(word[:-1])
    weight = term_of(f for f in monomial if f[0].free.isdisjoint(ends))
    other = fresh(term.free)
    if not outer[1:]:
        return outer[0] + table((n, ONE), index, other, weight).atoms
    diagonal = table((n, n), index, other, _delta(index, other) * weight)
    return outer[0] + diagonal.atoms + transposed(outer[1])
