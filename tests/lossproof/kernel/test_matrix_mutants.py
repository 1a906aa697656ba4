"""The kernel alone proves no slip with matrices that the refuter can show to be false."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import sympy as sp

from lossproof.checking.matrices import implied_conditions, require_shapes
from lossproof.kernel import matrices
from lossproof.language import Optimum
from lossproof.language.matrices import MatrixVariable, property_of
from lossproof.refuter import find_counterexample
from tests.corpus import matrices as textbook
from tests.corpus import matrix_models
from tests.lossproof.kernel.alone import is_proved, statement
from tests.lossproof.kernel.drawing import Draw

CLAIMS = [
    claim
    for claim in textbook.CLAIMS + matrix_models.CLAIMS
    if claim.holds and not isinstance(claim.lhs, Optimum)
]


def slips(node, draw, symbols):
    if isinstance(node, sp.MatMul):
        at = draw.randrange(len(node.args) - 1)
        yield sp.MatMul(*node.args[:at], node.args[at + 1], node.args[at], *node.args[at + 2 :])
        yield sp.MatMul(*node.args[:at], *node.args[at + 1 :])
    if isinstance(node, sp.Transpose | sp.Inverse):
        yield node.args[0]
    if isinstance(node, sp.MatrixExpr):
        yield from (sp.Transpose(node), sp.Inverse(node), sp.MatMul(draw.one(-1, 2), node))
    if isinstance(node, MatrixVariable):
        yield from (other for other in symbols if other != node and other.shape == node.shape)
    elif node.is_Number or isinstance(node, sp.Trace | sp.Determinant):
        yield from (node + 1, -node)


def slipped(node, draw, symbols):
    """Change one part, at a random depth."""
    is_leaf = isinstance(node, MatrixVariable | sp.Tuple | sp.Identity) or not node.args
    if is_leaf or draw.random() < 0.25:
        return draw.choice(list(slips(node, draw, symbols)))
    at = 0 if isinstance(node, sp.Inverse) else draw.randrange(len(node.args))
    return node.func(*node.args[:at], slipped(node.args[at], draw, symbols), *node.args[at + 1 :])


def weakened(condition):
    name, matrix = property_of(condition) or ("", None)
    return [sp.Q.symmetric(matrix), sp.Q.invertible(matrix)] if "definite" in name else [sp.true]


def mutant(claim, draw):
    sides, given = [claim.lhs, claim.rhs], list(claim.given)
    if given and draw.random() < 0.3:
        at = draw.randrange(len(given))
        given[at] = draw.choice(weakened(given[at]))
    else:
        symbols = sorted(sp.Tuple(*sides).atoms(sp.MatrixSymbol), key=str)
        at = draw.randrange(2)
        sides[at] = slipped(sides[at], draw, symbols)
    changed = statement(*sides, *given, relation=claim.relation)
    require_shapes(changed)
    return replace(changed, given=changed.given + implied_conditions(changed))


def mutants(seed):
    draw = Draw(seed)
    while True:
        # SymPy refuses many, each in its own way, and so do we those whose shapes do not fit.
        with suppress(IndexError, TypeError, ValueError, AttributeError, NotImplementedError):
            changed = mutant(draw.choice(CLAIMS), draw)
            yield changed


def contests(count):
    for changed in islice(mutants(0), count):
        proved = is_proved(changed, work=3_000)
        yield proved, find_counterexample(changed, thorough=False) is not None


def test_no_false_mutant_is_proved():
    seen = Counter(contests(40))
    assert not seen[True, True]
    assert seen[True, False] >= 3 and seen[False, True] >= 20


def test_control_a_kernel_in_which_matrices_commute_is_caught(monkeypatch):
    def sorted_words(size, parts):
        is_square = size[0] == size[1]
        return of(size, ((in_order(word) if is_square else word, c) for word, c in parts))

    def in_order(word):
        is_square = all(len(set(matrices.shape(letter.term))) == 1 for letter in word)
        return tuple(sorted(word, key=lambda letter: letter.key)) if is_square else word

    of = matrices.Words.of
    monkeypatch.setattr(matrices.Words, "of", sorted_words)
    A, B = textbook.A, textbook.B
    changed = statement(A * B, B * A)
    assert is_proved(changed) and find_counterexample(changed, thorough=False)
