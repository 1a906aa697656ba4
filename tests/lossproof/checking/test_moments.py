"""Moments as a user meets them: what is printed and listed, `sympy.stats`, and bad input."""

import pytest
import sympy as sp
from sympy import Eq, MatrixSymbol, ShapeError, log, stats
from sympy.stats.rv import RandomSymbol

from lossproof import (
    KL,
    Bernoulli,
    Derivation,
    Entropy,
    InputError,
    Law,
    Measure,
    Norm,
    Normal,
    Poisson,
    Probability,
    Random,
    RandomMatrix,
    Uniform,
    p,
    prove,
    verify,
)
from lossproof import Expectation as E
from lossproof import Variance as Var
from lossproof.kernel import read, replay
from lossproof.notation.text import show
from tests.corpus.vocabulary import N, a, mu, sigma

X, Y, Z, q = Random("X"), Random("Y"), Random("Z", "continuous"), Measure("q")
x = sp.Symbol("x", real=True)


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (Var(Y, X), "Var(Y | X)"),
        (Probability(X > 0, Y > 0), "P(X > 0 | Y > 0)"),
        (E(log(p(X.at(x), Z.at(Z)) / q(Z.at(Z))), under=q), "E_q[log(p(x, Z)/q(Z))]"),
        (q.of(Law(Z, Normal(X, 1))), "Z | X ∼ Normal(X, 1) under q"),
        (KL(Normal(mu, sigma), Normal(0, 1)), "KL(Normal(μ, σ) ‖ Normal(0, 1))"),
        (Entropy(Y, X), "H(Y | X)"),
    ],
    ids=lambda u: u if isinstance(u, str) else "",
)
def test_it_prints_as_textbooks_do(written, shown):
    assert show(written) == shown


def test_the_moments_that_must_exist_are_among_a_steps_assumptions():
    d = Derivation("spread")
    d.step("1", Var(X), E(X**2) - E(X) ** 2)
    d.step("2", E(X, X.at(x)), x)
    result = verify(d)
    assert result["1"].uses == ("E[X], E[X²] exist",)
    assert "X = x can happen" in result["2"].uses


def test_a_proof_with_what_it_took_for_granted_replays():
    verdict = prove(Var(Y), E(Var(Y, X)) + Var(E(Y, X)))
    assert replay(read(verdict.statement), verdict.proof).uses == verdict.theorem.uses != ()


def test_a_name_for_a_risk_moves_with_its_parameter():
    risk = sp.Symbol("J", real=True)
    named = Eq(risk, E((Y - a * X) ** 2))
    assert prove(sp.Derivative(risk, a), 0, named).status != "proved"


def test_a_mean_is_not_held_fixed_while_its_law_moves():
    verdict = prove(sp.Derivative(E(Z), mu), 0, Law(Z, Normal(mu, 1)))
    assert verdict.status == "unknown"


NORMAL, GAMMA = stats.Normal("U", mu, sigma), stats.Gamma("G", 2, sigma)
CHILD, BARE = stats.Normal("V", NORMAL, 1), RandomSymbol(sp.Symbol("R", real=True))


@pytest.mark.parametrize(
    ("moment", "right", "wrong"),
    [
        (stats.Variance(NORMAL + GAMMA), 3 * sigma**2, sigma**2 + 2 / sigma**2),
        (stats.Covariance(NORMAL, CHILD), sigma**2, 0),
        (stats.Expectation(CHILD, Eq(NORMAL, a)), a, mu),
        (stats.Probability(mu < NORMAL), sp.S.Half, 1),
        (stats.Variance(a * BARE), a**2 * stats.Variance(BARE), a * stats.Variance(BARE)),
        (stats.Expectation(X**2), E(X**2), stats.Expectation(X) ** 2),
    ],
    ids=["a scale", "a parameter", "an event", "a tail", "no law", "our variable"],
)
def test_sympy_stats_means_what_it_means_there(moment, right, wrong):
    assert [prove(moment, side).status for side in (right, wrong)] == ["proved", "refuted"]


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda: E(X > 0), TypeError, "of an expression"),
        (lambda: Probability(X), TypeError, "of a condition"),
        (lambda: E(Y, X + 1), TypeError, "what is given"),
        (lambda: E(Y, x), TypeError, "what is given"),
        (lambda: E(Y, RandomMatrix(X, N, 1)), TypeError, "whole family X"),
        (lambda: Var(RandomMatrix(X, N, N)), ShapeError, "numbers or columns"),
        (lambda: RandomMatrix(MatrixSymbol("A", N, 1), N, 1), TypeError, "needs a variable"),
        (lambda: Law(X, Normal(0, 1)), TypeError, 'X = Random."X", "continuous"'),
        (lambda: Law(Z, Normal(0, 1), where=Z > 0), TypeError, "its own support"),
        (lambda: Normal(0, variance=1), TypeError, r"Normal\(mean, sd\)"),
        (lambda: KL(Normal(0, 1), Poisson(1)), TypeError, "one distribution is discrete"),
        (lambda: Entropy(X + 1), TypeError, "of a distribution"),
        (lambda: E(E(Y, X), under=q), TypeError, "must be under q too"),
        (lambda: Measure("p"), ValueError, "other than 'p'"),
        (lambda: prove(stats.Expectation(stats.Cauchy("C", 0, 1)), 0), InputError, "write its Law"),
        (lambda: prove(E(NORMAL), E(stats.Normal("U", 0, 1))), InputError, "both named U"),
    ],
)
def test_bad_input_is_named(mistake, error, message):
    with pytest.raises(error, match=message):
        mistake()


def test_a_value_that_never_occurs_adds_nothing_to_an_entropy():
    assert prove(Entropy(Bernoulli(1)), 0).status == "proved"
    assert prove(KL(Bernoulli(0), Bernoulli(0.5)), log(2)).status == "proved"
    assert prove(KL(Bernoulli(0.5), Bernoulli(0)), 0).status == "refuted"


def test_a_moment_inside_another_keeps_its_own_measure():
    shift = E(X - E(X), under=q)
    assert show(shift) == "E_q[X - E[X]]"
    assert show(E(X - E(X, under=q), under=q)) == "E_q[X - E_q[X]]"
    assert prove(shift, 0).status == "refuted"
    assert prove(shift, E(X, under=q) - E(X)).status == "proved"
    assert prove(E(E(Y, X, under=q), under=q), E(Y, under=q)).status == "proved"
    assert prove(E(Entropy(X), under=q), q.of(Entropy(X))).status != "proved"


def test_a_discrete_density_is_zero_between_the_integers():
    assert Poisson(1).density(sp.S.Half) == 0


def test_a_discrete_density_does_not_take_a_real_symbol_to_be_whole():
    n = sp.Symbol("n", integer=True, nonnegative=True)
    at_real, at_whole = (
        prove(Poisson(1).density(u), sp.exp(-1) / sp.factorial(u)) for u in (sigma, n)
    )
    assert "integer=True" in at_real.reason and at_whole.status == "proved"


def test_a_mean_must_exist_at_every_allowed_value_of_its_law():
    pareto = Law(Z, sigma / Z ** (sigma + 1), where=Z > 1)
    peak = sp.gamma((sigma + 1) / 2) / (sp.gamma(sigma / 2) * sp.sqrt(sigma * sp.pi))
    student = Law(Z, peak * (1 + Z**2 / sigma) ** (-(sigma + 1) / 2))
    for law in (pareto, student):
        assert "false here" in prove(E(2 * Z + 1), 2 * E(Z) + 1, law).reason
        assert prove(E(2 * Z + 1), 2 * E(Z) + 1, [law, sigma > 1]).status == "proved"
        assert prove(Var(2 * Z), 4 * Var(Z), [law, sigma > 1]).status == "unknown"


def test_a_distribution_prints_at_a_prompt():
    assert repr(Uniform(0, a + 1)) == "Uniform(0, a + 1)"


def test_a_matrix_has_no_norm_of_a_given_order():
    with pytest.raises(ShapeError, match="order 2 is for vectors"):
        Norm(MatrixSymbol("A", N, N), 2)
