"""Each entry of the reader's tables, against the refuter's own reading of the same SymPy."""

from contextlib import suppress
from functools import cache
from itertools import product

import pytest
import sympy as sp
from flint import arb, fmpq

from lossproof.kernel import read, reading
from lossproof.kernel.terms import Name, leaf
from lossproof.language import (
    Density,
    Each,
    Given,
    Group,
    Likelihood,
    Moment,
    Named,
    Random,
    Statement,
    likelihood,
    p,
)
from lossproof.refuter.limits import Abstain, Undefined
from lossproof.refuter.numbers.reals import enclose
from tests.lossproof.kernel.alone import statement
from tests.lossproof.kernel.chance import Chance, s
from tests.lossproof.kernel.meaning import EVERY_REAL, sign
from tests.lossproof.refuter.evaluating import evaluate

pytestmark = pytest.mark.usefixtures("arithmetic")

a, b, c = sp.symbols("a b c", real=True)
i, j, m, n = sp.symbols("i j m n", integer=True)
UNARY = [
    *(sp.exp, sp.log, sp.Abs, sp.sign, sp.floor, sp.ceiling, sp.sin, sp.cos, sp.tan, sp.atan),
    *(sp.sinh, sp.cosh, sp.tanh, sp.coth, sp.sech, sp.asinh, sp.acosh, sp.atanh, sp.erf, sp.erfc),
    *(sp.gamma, sp.loggamma, sp.factorial, sp.harmonic, sp.Heaviside, sp.UnevaluatedExpr),
]
BINARY = [sp.Pow, sp.KroneckerDelta, sp.Max, sp.Min, sp.Mod, sp.beta, sp.rf, sp.binomial]
EXPRESSIONS = [
    *(function(a) for function in UNARY),
    *(function(a, b) for function in BINARY),
    *(sp.pi, sp.E, sp.EulerGamma, sp.Float(0.375), sp.log(a, b, evaluate=False)),
    *(a**n, a**-2, sp.binomial(a, 3), sp.binomial(m, n), sp.rf(a, n), sp.Heaviside(a, b)),
    *(sp.polygamma(0, a), sp.polygamma(2, a), sp.Max(a, b, 1), sp.Min(a, b, 1)),
    a + 1 / b,
    (a + 1) * (a - b),
    Named("r", a / b),
    sp.Sum(1 / (i + a), (i, 1, n)),
    sp.Sum(i * j**2, (j, i, n), (i, m, n)),
    sp.Sum(sp.Sum(i, (i, 0, i)), (i, 1, n)) + sp.Sum(n, (n, m, n)),
    sp.Product(i + a, (i, 1, n)),
    sp.Piecewise((sp.log(a), a > b), (1 / b, a < 0), (a, True)),
    sp.Piecewise((a, (a >= 0) & sp.Ne(a, b)), (b, (b <= 0) | sp.Eq(a, 1))),
    sp.Piecewise((1, sp.Not((a > 0) & (b > 0))), (2, sp.Not((a > 1) | (b > 1))), (3, True)),
    sp.Derivative(sp.Abs(a - b) * a, a),
    sp.Derivative(a**b, a, b),
    sp.Derivative(sp.Max(a, 0) ** 2, (a, 2)),
    sp.Derivative(sp.Product(a + i, (i, 1, n)), a),
    sp.Subs(sp.Derivative(a * sp.log(a + b), a), a, b),
    sp.Subs(a - 2 * b, (a, b), (b, a)),
]


@cache
def points(expression):
    """Worlds over a grid, each with the refuter's value there, or None if there is none."""
    symbols, found = sorted(expression.free_symbols, key=str), []
    pools = [[v for v in EVERY_REAL if v.q == 1 or not u.is_integer] for u in symbols]
    atoms = [leaf("var", Name(u.name, bool(u.is_integer))) for u in symbols]
    for values in product(*pools):
        world = Chance(0).where(dict(zip(atoms, values, strict=True)))
        exact = (sp.Rational(int(v.p), int(v.q)) for v in values)
        with suppress(Abstain):
            try:
                found.append((world, evaluate(expression, dict(zip(symbols, exact, strict=True)))))
            except Undefined:
                found.append((world, None))
    return found


def agrees(value, expected):
    return expected is not None and abs(enclose(value) - arb(expected)) < 1e-25


def test_every_entry_of_the_tables_is_tried():
    elsewhere = {sp.Integral, Density, Likelihood}  # below
    elsewhere |= set(Moment.__subclasses__())  # in test_moments.py
    tried = {type(expression) for expression in EXPRESSIONS} | elsewhere
    assert (reading._FUNCTIONS.keys() | reading._STRUCTURES.keys()) - tried == set()


@pytest.mark.parametrize("expression", EXPRESSIONS, ids=str)
def test_a_side_is_defined_and_read_rightly_wherever_its_goals_hold(expression):
    *goals, main = read(statement(expression, c)).goals
    met = [(world, value) for world, value in points(expression) if all(map(world.holds, goals))]
    assert met
    assert [w.fixed for w, value in met if not agrees(w(main.claim.left), value)] == []


@pytest.mark.parametrize("expression", EXPRESSIONS, ids=str)
def test_an_assumption_is_read_rightly_wherever_it_is_defined(expression):
    """Here nothing has to be shown defined, so only the assumption's guards can protect it."""
    given = Given(sp.Eq(expression, c, evaluate=False))
    assumed = read(Statement(c, "==", c, (given,))).assumptions[-1]
    defined = [(world, value) for world, value in points(expression) if value is not None]
    met = [(world, value) for world, value in defined if all(map(world.holds, assumed.guards))]
    assert met
    assert [w.fixed for w, value in met if not agrees(w(assumed.terms[0]), value)] == []


X, Y, Theta = (Random(name, "discrete") for name in ("X", "Y", "Theta"))
ROW = Group("row", X[i].at(0), Y[i].at(1))


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (sp.Integral(a**3 * sp.exp(-2 * a), (a, 0, sp.oo)), fmpq(3, 8)),
        (sp.Integral((a + 1) ** 2 * sp.exp(-sp.Abs(a)), (a, -sp.oo, sp.oo)), fmpq(6)),
        (sp.Integral(a, (a, 3, 1)), fmpq(-4)),
        (sp.Integral(sp.exp(a), (a, 0, -sp.oo)), fmpq(-1)),
        (sp.Sum(i / 2**i, (i, 2, sp.oo)), fmpq(3, 2)),
        # From the tables in chance.py.
        (p(X[1].at(0) | Theta.at(1)), fmpq(2, 5)),
        (p(Theta.at(1) | X[1].at(0)), fmpq(12, 17)),
        (likelihood(Theta.at(1) | Each(ROW, (i, 1, 2))), fmpq(9, 100)),
        (p(X[1].at(1 - Theta) | Theta.at(0)), fmpq(2, 3)),
    ],
    ids=[
        "half line",
        "whole line",
        "reversed",
        "backwards",
        "series",
        "mass",
        "posterior",
        "likelihood",
        "random value",
    ],
)
def test_integrals_and_densities(expression, expected):
    *goals, main = read(statement(expression, c)).goals
    world = Chance(0).where({s.atom: fmpq(1)})
    assert all(map(world.holds, goals))
    assert sign(world(main.claim.left) - expected) == 0
