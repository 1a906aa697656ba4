"""A matrix is read as what it is worth, and each goal of the reader stops some false step."""

from contextlib import suppress

import pytest
import sympy as sp
from flint import fmpq
from sympy import Derivative, MatrixSymbol, Sum

from lossproof import Norm, Scalar
from lossproof.kernel import read
from lossproof.kernel.matrices import is_matrix
from lossproof.language import Optimum, Statement
from lossproof.prover import search
from lossproof.refuter.evaluator import compiled
from lossproof.refuter.limits import Abstain, Undefined
from lossproof.refuter.matrices.arithmetic import entries
from lossproof.refuter.worlds import sampling, world
from tests.corpus import matrices, matrix_models
from tests.corpus.matrix_vocabulary import A, B, In, S, a, d, det, i, inv, k, m, n, tr, x, xs
from tests.lossproof.kernel import matrix_meaning, meaning
from tests.lossproof.kernel.alone import statement

pytestmark = pytest.mark.usefixtures("arithmetic")

half, size = sp.Rational(1, 2), sp.Symbol("p", integer=True)
OTHERS = [
    sp.HadamardPower(A, 3),
    sp.DiagonalOf(A * B),
    A[: n - 1, 1:],
    (x.T * x) * x,
    A**0,
    Norm(x - A * x, 1),
    Derivative(tr(A * B * A), A[k, 0]),
    Derivative(Scalar(x.T * A * xs[1]) ** 2, x, xs[1]),
    Derivative(sp.HadamardProduct(A * x, x), x),
    Derivative(Norm(a * A + B) ** 2, a, 2),
]
SIDES = [c.lhs for c in matrices.CLAIMS + matrix_models.CLAIMS if not isinstance(c.lhs, Optimum)]


class Shared(meaning.World):
    """The kernel's meaning, in the values that the refuter drew."""

    def __init__(self, point):
        super().__init__(0)
        self.point = point

    def entry(self, base, subscripts=()):
        if base in self.fixed or base.label.tag:
            return super().entry(base, subscripts)
        *member, row, column = [int(u.p) for u in subscripts] or [0, 0]
        return self.point.read(
            base.label.text, (*member, row - 1, column - 1) if subscripts else ()
        )


def values(expression, seed):
    """The refuter's entries and the kernel's, where the refuter finds it defined."""
    program, term = compiled(expression), read(Statement(expression, "==", sp.S.Zero)).goals[-1]
    sampler = sampling.Sampler(seed, "generic")
    point = world.Point(world.World(program.variables, frozenset(), sampler))
    for name, table in point.world.tables.items():
        if name in ("n", "m", "N", "d", "k"):
            table[()] = fmpq({"m": 1 + seed % 3, "k": 1, "N": 3}.get(name, 2))
    expected, shared = program(point), Shared(point)
    if not is_matrix(term.claim.left):
        return [expected], [shared(term.claim.left)]
    return entries(expected), entries(matrix_meaning.matrix(shared, term.claim.left).rows)


@pytest.mark.parametrize("expression", [*dict.fromkeys(SIDES), *OTHERS], ids=str)
def test_the_kernel_and_the_refuter_agree_on_its_value(expression):
    for seed in range(3):
        with suppress(Undefined, Abstain):
            expected, found = values(expression, seed)
            assert not any(meaning.sign(u - v) for u, v in zip(expected, found, strict=True))


def test_nearly_all_of_those_are_defined_and_so_compared():
    def is_compared(expression):
        with suppress(Undefined, Abstain):
            return bool(values(expression, 1))

    assert all(map(is_compared, OTHERS))
    assert sum(not is_compared(expression) for expression in SIDES[::4]) <= 5


def itself(expression, *given):
    return statement(expression, expression, *given)


# Each is false, or has no meaning, only where one goal fails.
FALSE_STEPS = {
    "a singular matrix": itself(inv(A)),
    "the root of a lopsided matrix": itself((In + A - A.T) ** half),
    "the root of an indefinite matrix": itself(S**half, sp.Q.symmetric(S)),
    "an entry before the first": itself(x[k, 0], k < n),
    "an entry after the last": itself(Sum(x[i, 0], (i, 0, n))),
    "a row before the first": itself(sp.MatrixSlice(A, (k, k + 1), (0, n)), k < n),
    "a row after the last": itself(A[m, :]),
    "an empty matrix": itself(MatrixSymbol("E", size, d)),
    "a norm's slope at 0": itself(Derivative(Norm(x), x), Scalar(x.T * x) >= 0),
    "Jacobi's formula at a singular matrix": statement(Derivative(det(A), A), 0, sp.Q.singular(A)),
}


@pytest.mark.parametrize("name", FALSE_STEPS)
def test_without_its_goals_the_step_is_proved(name):
    problem = read(FALSE_STEPS[name])
    assert search(problem, work=10_000).theorem is None
    assert search(problem._replace(goals=problem.goals[-1:]), work=10_000).theorem


def test_an_assumption_says_nothing_of_entries_that_do_not_exist():
    """Outside the matrix the kernel's entries are 0, so x[i] = 1 there would prove anything."""
    problem = read(statement(x[m, 0], 1, sp.Eq(x[i, 0], 1)))
    assert all(assumption.guards for assumption in problem.assumptions if assumption.every)
    assert search(problem._replace(goals=problem.goals[-1:]), work=10_000).theorem is None
