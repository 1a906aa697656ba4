"""The signs of quadratic forms, of determinants, and of a matrix's lowest value."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count

from lossproof.kernel.logic import Claim, Fact
from lossproof.kernel.matrices import (
    expand,
    identity,
    product,
    shape,
    side,
    squared_norm,
    transpose,
)
from lossproof.kernel.terms import NEG, NONNEG, NONZERO, POS, Atom, Name, Term, leaf, make
from lossproof.prover.context import BY_FACTORS, BY_SHAPE, FULL, Scope
from lossproof.prover.facts import (
    backward,
    cancel,
    chain,
    combine,
    flip,
    forward,
    infer,
    meet,
    signs,
    times,
    unknown_sign,
    value,
)
from lossproof.prover.matrices.reduction import PLAIN, reduced
from lossproof.prover.matrices.words import is_letter, within, word_of
from lossproof.prover.polynomials import NIL, ONE


def is_test_vector(name: Atom) -> bool:
    return name.head == "map" and name.label.tag == "vector"


def sign(scope: Scope, atom: Atom, effort: int) -> Fact | None:
    if atom.head == "trace":
        return _of_trace(scope, atom)
    if not effort:
        return None
    if (normal := reduced(scope, atom.args[0])).claim.gap:
        equation = within(atom.head, normal)
        return backward(equation, scope.sign(value(equation), POS, effort))
    return _of_det(scope, atom, effort) if atom.head == "det" else _of_lowest(scope, atom)


def form_sign(scope: Scope, middle: Term, outer: Term, norm: Fact | None = None) -> Fact | None:
    """The sign of tr PᵀMP, if M is semidefinite."""
    lowest = scope.sign(make("lowest", middle), POS, PLAIN)
    if signs(lowest) & NEG:
        return None
    bound = infer("form_bound", (middle, outer))
    least = times((lowest, 1), (norm or norm_sign(scope, outer), 1))
    return combine(bound.claim.left, NIL, (1, bound), (1, least))


def norm_sign(scope: Scope, matrix: Term) -> Fact:
    """The sign of tr MᵀM."""
    normal = scope.form(squared_norm(matrix))
    known = scope.sign(value(normal), POS, BY_FACTORS)
    return meet(infer("norm_sign", (matrix,)), backward(normal, known))


def _of_trace(scope: Scope, atom: Atom) -> Fact | None:
    inner = atom.args[0].atoms[0]
    factors = inner.args if inner.head == "product" else (inner.term,)
    is_number = side(inner.term) == ONE
    if not is_number and len(factors) == 2 and (found := _of_two(scope, atom, *factors)):
        return found
    best = unknown_sign(atom.term)
    for at in range(1 if is_number else len(factors)):
        for found in _as_forms(scope, factors[at:] + factors[:at]):
            same = signs(best) & ~signs(found) and scope.equal(atom.term, found.claim.gap, depth=0)
            if (
                same
                and signs(best := meet(best, combine(atom.term, NIL, (1, same), (1, found)))) == POS
            ):
                return best
    return best


def _of_two(scope: Scope, atom: Atom, first: Term, second: Term) -> Fact | None:
    """tr MN = tr √M N √M, where both are assumed to be semidefinite."""
    known = (
        scope.recall(make("lowest", u)) for u in (first, second) if shape(u) == shape(atom.args[0])
    )
    if sum(1 for fact in known if fact and not signs(fact) & NEG) < 2:
        return None
    found = form_sign(scope, second, make("root", first))
    same = found and scope.equal(atom.term, found.claim.gap, depth=0)
    return found and same and combine(atom.term, NIL, (1, same), (1, found))


def _as_forms(scope: Scope, factors: tuple[Term, ...]) -> Iterator[Fact]:
    """The sign of a product's trace, from each way to read the product as PᵀMP."""
    for k in range(len(factors) // 2 + 1):
        if k and not _are_transposes(scope, factors[k - 1], factors[-k]):
            return
        middle, last = factors[k : len(factors) - k], factors[len(factors) - k :]
        outer = product(*last) if k else identity(shape(factors[0])[0])
        if not middle:
            yield infer("norm_sign", (outer,))
        elif shape(middle[0])[0] != ONE:
            norm = norm_sign(scope, outer)
            is_plain = len(middle) == 1 or scope.recall(make("lowest", product(*middle)))
            worthwhile = is_plain or (k and signs(norm) == POS)
            if worthwhile and (found := form_sign(scope, product(*middle), outer, norm)):
                yield found


def _are_transposes(scope: Scope, first: Term, second: Term) -> bool:
    if shape(first) != shape(second)[::-1]:
        return False
    if expand(first) == expand(transpose(second)):
        return True
    return value(reduced(scope, first)) == value(reduced(scope, transpose(second)))


def _of_det(scope: Scope, atom: Atom, effort: int) -> Fact | None:
    matrix, best = atom.args[0], _assumed_det(scope, atom)
    letter = matrix.atoms[0]
    if letter.head == "root" and (squared := scope.attempt("root_squared", letter.args[0])):
        square = chain(flip(infer("det_of_product", (matrix, matrix))), within("det", squared))
        whole = backward(square, scope.sign(value(square), NONZERO))
        best = meet(best, cancel(atom.term, unknown_sign(atom.term), whole))
    is_likely = effort >= FULL or value(reduced(scope, transpose(matrix))) == matrix
    lowest = scope.sign(make("lowest", matrix), POS, PLAIN if is_likely else BY_SHAPE)
    if not signs(lowest) & NEG:
        best = meet(best, infer("definite_det", (matrix, signs(lowest) == POS), [lowest]))
    return best


def _assumed_det(scope: Scope, atom: Atom) -> Fact:
    """What is assumed of this determinant, whatever its normal form has become since."""
    best = unknown_sign(atom.term)
    for fact, variables, _ in scope.sources:
        assumed = fact.claim.gap.atom
        if assumed and assumed.head == "det" and not variables and assumed.free == atom.free:
            same = scope.equal(assumed.args[0], atom.args[0], depth=0)
            best = meet(best, same and forward(fact, within("det", same)))
    return best


def _of_lowest(scope: Scope, atom: Atom) -> Fact | None:
    matrix = atom.args[0]
    letter, found = matrix.atoms[0], scope.recall(atom.term)
    if letter.head == "inverse":
        return scope.attempt("definite_inverse", letter.args[0])
    if letter.head == "root":
        found = infer("root_property", (letter.args[0], False))
    elif letter.head == "table" or not is_letter(letter):
        found = meet(found or unknown_sign(atom.term), _on_a_vector(scope, matrix))
    if found and signs(found) == NONNEG:
        return scope.attempt("definite_if_invertible", matrix, using=[found]) or found
    return found


def _test_vector(scope: Scope, matrix: Term) -> tuple[Atom, Term]:
    names = (leaf("map", Name(f"z#{k}", False, "vector")) for k in count())
    name = next(name for name in names if name not in scope.taken | matrix.free)
    return name, make("matrix", name.term, side(matrix), 1)


def _on_a_vector(scope: Scope, matrix: Term) -> Fact | None:
    """Find the sign of zᵀMz for a new vector z."""
    if ("on a vector", matrix) not in scope.memo and not any(map(is_test_vector, matrix.free)):
        scope.memo["on a vector", matrix] = None
        name, z = _test_vector(scope, matrix)
        inner = scope.assume([Claim(squared_norm(z), POS)], [name])
        normal = inner.form(make("trace", product(transpose(z), matrix, z)))
        # As written, Xᵀ·diag(c)·X shows more than the sum that is its normal form.
        factors = [letter.term for letter in word_of(matrix) or ()]
        if len(factors) > 2:
            written = inner.form(make("trace", product(transpose(z), *factors, z)))
            inner.learn(forward(inner.sign(written.claim.left, POS, BY_SHAPE), written))
        found = inner.sign(value(normal), POS, PLAIN)
        if signs(found) & NEG:
            found = _as_projection(inner, matrix, z, normal) or inner.sign(value(normal), NONNEG)
        if signs(found) == NONNEG and len(value(normal).parts) > 1:
            found = meet(found, inner.sign(value(normal), POS))
        if not signs(found) & NEG:
            arguments = matrix, name, signs(found) == POS
            scope.memo["on a vector", matrix] = infer(
                "definite", arguments, [backward(normal, found)]
            )
    return scope.memo.get(("on a vector", matrix))


def _as_projection(scope: Scope, matrix: Term, z: Term, normal: Fact) -> Fact | None:
    """zᵀMz = ‖Mz‖² if M = MᵀM."""
    square = infer("norm_sign", (product(matrix, z),))
    same = scope.equal(value(normal), square.claim.gap, depth=0)
    return same and backward(same, square)
