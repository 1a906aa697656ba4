"""Moments on tables and under laws: right values, valid examples, and means that do not exist."""

import pytest
import sympy as sp
from scipy import stats
from sympy import Eq, Ne, log, pi

from lossproof import (
    Beta,
    Exponential,
    Gamma,
    Independent,
    Laplace,
    Law,
    Normal,
    Poisson,
    Probability,
    Random,
    Uniform,
    p,
    prove,
)
from lossproof import Covariance as Cov
from lossproof import Expectation as E
from lossproof import Variance as Var
from lossproof.refuter import find_counterexample, has_example
from lossproof.refuter.hunt import search_for
from lossproof.refuter.limits import budget
from lossproof.refuter.moments.designs import AIMS
from lossproof.refuter.numbers.reals import enclose
from tests.corpus import expectations
from tests.corpus.vocabulary import a, i, j
from tests.lossproof.kernel.alone import statement

X, Y, Z = map(Random, "XYZ")
U, V, C = Random("U", "continuous"), Random("V", "continuous"), Random("C", "discrete")
n = sp.Symbol("n", integer=True)
CAUCHY = Law(U, 1 / (pi * (1 + U**2)))
FAMILIES = [
    (Normal(-1, 2), stats.norm(-1, 2)),
    (Laplace(1, 3), stats.laplace(1, 3)),
    (Uniform(-1, 2), stats.uniform(-1, 3)),
    (Exponential(2), stats.expon(scale=1 / 2)),
    (Gamma(3, 2), stats.gamma(3, scale=1 / 2)),
    (Beta(2, 3), stats.beta(2, 3)),
    (Poisson(3), stats.poisson(3)),
]


def values(side, *given, worlds=1):
    """The side in each of the first few examples."""
    with budget(10**7):
        search = search_for(statement(side, 0, *given))
        found = (search.question.ask(search.draw(number)) for number in range(worlds))
        return [float(enclose(outcome.sides[0][0])) for outcome in found]


@pytest.mark.parametrize(("family", "peer"), FAMILIES, ids=lambda u: type(u).__name__)
def test_a_family_has_the_same_moments_by_formula_by_its_density_and_in_scipy(family, peer):
    variable = C if family.is_discrete else U
    named = Law(variable, family)
    written_out = Law(variable, named.formula.expansion, where=named.where)
    for law in (named, written_out):
        assert values(E(variable**3), law) == [pytest.approx(peer.moment(3), rel=1e-9)]


def test_a_hidden_coin_joins_two_laws_and_changes_neither():
    laws = Law(U, Normal(1, 2)), Law(C, Poisson(3))
    assert values(E(U**2) + E(C**2), *laws, worlds=4) == [pytest.approx(17)] * 4
    assert max(map(abs, values(Cov(U, C), *laws, worlds=4))) > 0.1


@pytest.mark.parametrize(
    ("gap", "assumption"),
    [
        (Cov(X**2, Y**3), Independent(X, Y)),
        (Cov(X**2, Y, Z), Independent(X, Y, given=Z)),
        (Cov(X[1] ** 2, X[3]), Independent(X[i], X[j], where=Ne(i, j))),
        (Cov(X[1] * X[2], Y[2] * Y[3]), Independent(X, Y)),
    ],
    ids=str,
)
def test_every_design_has_the_independence_that_is_assumed(gap, assumption):
    assert set(values(E(gap**2), assumption, worlds=2 * len(AIMS))) == {0}
    assert max(values(E(gap**2), worlds=2 * len(AIMS))) > 0


def test_a_printed_table_gives_the_printed_sides():
    found = prove(E(X**3), E(X) * E(X**2), Eq(Var(X), 4)).counterexample
    table = found.values["p(X)"]
    first, second, third = (sum(x**n * chance for x, chance in table.items()) for n in (1, 2, 3))
    assert sum(table.values()) == 1 and second - first**2 == 4
    assert (sp.Rational(found.lhs), sp.Rational(found.rhs)) == (third, first * second)


@pytest.mark.parametrize(
    "stated",
    [
        statement(Probability(Eq(U, a)), 0),
        statement(Var(U), 0, relation=">"),
        statement(E(log(1 - U**2)), 0, Law(U, sp.S.Half, where=abs(U) < 1), relation="<"),
        statement(p(Y.at(a)), E(p(U.at(a - X))), Eq(Y, X + U), Independent(X, U)),
        statement(E(U), 0, Law(V, Normal(0, U)), relation=">"),
    ],
    ids=["no atom", "not constant", "outside the support", "a sum's density", "a random scale"],
)
def test_a_true_step_about_continuous_variables_is_not_refuted(stated):
    assert has_example(stated) and find_counterexample(stated, thorough=True) is None


@pytest.mark.parametrize(
    "claim",
    [claim for claim in expectations.CONDITIONING if claim.holds][5::5],
    ids=lambda claim: claim.name,
)
def test_a_long_attack_leaves_a_true_step_standing(claim):
    stated = statement(claim.lhs, claim.rhs, *claim.given)
    assert find_counterexample(stated, thorough=True) is None


@pytest.mark.parametrize(
    ("lhs", "rhs", "given", "doubt"),
    [
        (E(2 * U), 2 * E(U), [CAUCHY], "exists"),
        (E(V), 0, [CAUCHY, Law(V, Normal(0, 1 + U**2))], r"E[V] exists"),
        (E(X * U), 0, [CAUCHY, Independent(X, U), Eq(E(X), 0)], "exists"),
        (E(X, X.at(-1)), 1, [X > 0], "X = -1 can happen"),
        (E(X), 1, [Var(X) < 0], "contradict"),
    ],
    ids=[
        "Cauchy",
        "a scale mixture",
        "a factor of 0",
        "an impossible event",
        "a negative variance",
    ],
)
def test_what_cannot_be_so_proves_nothing(lhs, rhs, given, doubt):
    verdict = prove(lhs, rhs, given)
    assert verdict.status == "unknown" and doubt in verdict.reason


def test_a_law_without_mass_has_no_mean():
    stated = statement(E(C), 1, Law(C, 1, where=(C >= 1) & (n >= C)), Eq(n, 0))
    assert find_counterexample(stated, thorough=False) is None and not has_example(stated)


def test_a_bounded_function_of_a_cauchy_variable_has_a_mean():
    verdict = prove(E(2 / (1 + U**2)), 2 * E(1 / (1 + U**2)), CAUCHY)
    assert verdict.status == "proved" and verdict.granted == ("E[1/(U² + 1)] exists",)
