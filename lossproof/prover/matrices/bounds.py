"""The classical inequalities that bear on the traces in a term. Each fact is at least 0."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import permutations

from lossproof.kernel.logic import Fact
from lossproof.kernel.matrices import Word, rotations, spelt, transposed
from lossproof.kernel.terms import NEG, POS, Atom, Term, make
from lossproof.prover.context import Scope
from lossproof.prover.facts import infer, scaled, signs, times
from lossproof.prover.matrices.reduction import PLAIN
from lossproof.prover.matrices.words import multiple, rows_of, square_halves, word_of
from lossproof.prover.polynomials import ONE, by_factors


def linear_traces(term: Term) -> Iterator[tuple[Word, Term]]:
    """The words whose traces the term is linear in, each with its coefficient."""
    for monomial, c in by_factors(term, lambda a: a.head == "trace").items():
        if len(monomial) == 1 == monomial[0][1] and (word := word_of(monomial[0][0].args[0])):
            yield word, c


def readings_of(scope: Scope, word: Word) -> list[Word]:
    """The words with the same trace."""
    both = [word, mirror(scope, word)]
    return both if rows_of(word[0]) == ONE else [turn for u in both for turn in rotations(u)]


def mirror(scope: Scope, word: Word) -> Word:
    """The transposed word, with each letter in normal form where that is a letter."""
    normal = ((a, word_of(scope.tidy(a.term)) or ()) for a in transposed(word))
    return tuple(letters[0] if len(letters) == 1 else a for a, letters in normal)


def has_roots(term: Term) -> bool:
    """The root of what is known to be positive is an exponential of a logarithm."""
    return any(a.head == "pow" or (a.head == "exp" and _is_log(a.args[0])) for a in term.atoms)


def _is_log(term: Term) -> bool:
    return any(a.head == "log" for a in term.atoms)


def cauchy_schwarz(scope: Scope, term: Term) -> Iterator[Fact]:
    """Bound an inner product that stands squared, or beside roots: alone or by its size."""
    for monomial, c in by_factors(term, lambda a: bool(_inner_product(scope, a))).items():
        if len(monomial) != 1 or monomial[0][1] not in ((1, 2) if has_roots(term) else (2,)):
            continue
        ((atom, n),) = monomial
        form, weight = "squared" if n == 2 else atom.head, scope.sign(c, 0, PLAIN)
        direction = 1 if signs(weight) & POS else -1
        if direction > 0 and (form != "trace" or signs(weight) & NEG):
            continue
        word = _inner_product(scope, atom)
        for at in range(1, len(word)):
            first, second = spelt(transposed(word[:at]), ONE), spelt(word[at:], ONE)
            bound = infer("cauchy_schwarz", (multiple(-direction, first), second, form))
            yield times((scaled(weight, direction), 1), (bound, 1))


def _inner_product(scope: Scope, atom: Atom) -> Word:
    """The word of a trace or of its size, unless it reads the same both ways."""
    inner = atom.args[0].atom if atom.head == "abs" else atom
    word = word_of(inner.args[0]) if inner and inner.head == "trace" else None
    return word if word and len(word) > 1 and word != mirror(scope, word) else ()


def log_det(scope: Scope, term: Term) -> Iterator[Fact]:
    """Bound c·tr MN by the tangent of log det, scaled to take in a term -k·log det."""
    logs = by_factors(term, lambda a: a.head == "log" and _is_det(a.args[0]))
    weights = [u * side for monomial, u in logs.items() if monomial for side in (1, -1)]
    weight = next((u for u in weights if scope.has(u, POS, PLAIN)), None)
    for word, c in linear_traces(term) if weight else ():
        n = rows_of(word[0])
        halves = square_halves(word) or (spelt(word, n), spelt((), n))
        if weight is None or n == ONE or not scope.has(c, POS, PLAIN):
            continue
        scale = c * make("inv", weight)
        for first, second in permutations(halves):
            for pair in (first, multiple(scale, second)), (multiple(scale, first), second):
                sides = scope.tidy(make("inverse", pair[0])), scope.tidy(pair[1])
                tangents = (scope.attempt("log_det_tangent", *sides, s) for s in (True, False))
                if tangent := next(filter(None, tangents), None):
                    yield times((scope.sign(weight, POS, PLAIN), 1), (tangent, 1))


def _is_det(term: Term) -> bool:
    return term.atom is not None and term.atom.head == "det"
