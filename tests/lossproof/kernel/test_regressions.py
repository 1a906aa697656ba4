"""False steps that the kernel, or the layer above it, once let through."""

import pytest
import sympy as sp
from sympy import Derivative, Eq, Piecewise, Product, Rational, Subs, Symbol, floor, log

from lossproof import (
    ArgMax,
    ArgMin,
    Derivation,
    Each,
    Independent,
    Law,
    MutuallyIndependent,
    Random,
    p,
    prove,
    verify,
)
from lossproof.kernel import KernelError, derive, suppose
from lossproof.kernel.logic import Claim, Goal
from lossproof.kernel.probability import joint
from lossproof.kernel.terms import ANY, POS, lift
from lossproof.prover.normal import factoring
from tests.corpus.vocabulary import N, a, b, c, f, i, j, k, m, q, theta, w, x
from tests.lossproof.kernel import chance, drawing
from tests.lossproof.kernel.alone import is_proved, statement

V, W, X, Y = (Random(name, "discrete") for name in "VWXY")
A, Z = Random("A"), Random("Z", "continuous")
POSSIBLE = p(X.at(0)) > 0, p(V.at(0)) > 0


def opposite_optima(objective, over):
    return statement(ArgMax(objective, over), ArgMin(objective, over))


def factorised(variable, span, assumed):
    event = variable.at(x[j])
    return statement(p(Each(event, span)), Product(p(event), span), assumed)


def coin(outcome, cause):
    bias = p(cause.at(1))
    formula = outcome * bias + (1 - outcome) * (1 - bias)
    return Law(outcome, formula, given=cause, where=(outcome >= 0) & (outcome <= 1))


FALSE_STEPS = {
    "the parameter is a namesake": opposite_optima(theta**2, Symbol("theta")),
    "the parameter is an array's label": opposite_optima(w[1] ** 2, w.label),
    "the parameter is absent": opposite_optima(theta**2, a),
    "an assumption has a rising factorial": statement(a, 0, Eq(a, sp.rf(b, m)), Eq(b, -1)),
    "a support is undefined": statement(p(Z.at(Rational(-1, 2))), 1, Law(Z, 1, where=log(Z) < 0)),
    "a density inside a value": statement(
        p(Z.at(p(X.at(1))) | X.at(0)),
        p(Z.at(p(V.at(1))) | V.at(0)),
        Independent(Z, (X, V)),
        *POSSIBLE,
    ),
    "a density inside a law": statement(
        p(Y.at(1) | X.at(0)), p(W.at(1) | V.at(0)), coin(Y, X), coin(W, V), *POSSIBLE
    ),
    "a given variable is differentiated": statement(
        p(Z.at(Derivative(X, a)) | X.at(a)), p(Z.at(1) | X.at(a)), p(X.at(a)) > 0
    ),
    "a subscript moves": statement(
        Derivative(w[floor(w[1])], w[1]), sp.KroneckerDelta(floor(w[1]), 1)
    ),
    "independent rows are declared positive": factorised(
        X[j], (j, -1, 0), MutuallyIndependent(X[m], m)
    ),
    "one column is independent": factorised(X[j, 1], (j, 1, N), MutuallyIndependent(X[i, c], i)),
    "a diagonal is independent": factorised(
        X[j, 1, 2], (j, 1, N), MutuallyIndependent(X[i, k, k], i)
    ),
    "a float has few digits": statement(sp.Float("0.3", 1), Rational(77, 256)),
    "a derivative at the edge of the only branch": statement(
        Derivative(Piecewise((0, a >= 0)), a), 0, a >= 0
    ),
    "a mixed derivative beside a jump": statement(
        Derivative(Piecewise((sp.sign(a), b > 0), (0, True)), a, b), 0, b <= 0
    ),
    "a mass between the integers": statement(
        p(A.at(Rational(3, 2))), 2 ** Rational(-3, 2), Law(A, 2**-A, where=A >= 1)
    ),
}


@pytest.mark.parametrize("name", FALSE_STEPS)
def test_the_kernel_alone_does_not_prove(name):
    assert not is_proved(FALSE_STEPS[name], work=20_000)


# SymPy compares a Subs by its printed point, and calls these two equal.
BY_FIRST, BY_SECOND = (Subs(Derivative(f(a, b), by), (a, b), (0, 0)) for by in (a, b))


def test_a_cached_assumption_does_not_stand_in_for_a_lookalike():
    assert prove(BY_FIRST, 1, Eq(BY_FIRST, 1)).status == "proved"
    assert prove(BY_FIRST, 1, Eq(BY_SECOND, 1, evaluate=False)).status == "refuted"


def test_a_cached_step_does_not_stand_in_for_a_lookalike():
    d = Derivation("partials")
    d.step("same", BY_FIRST, BY_FIRST)
    d.step("different", BY_FIRST, BY_SECOND)
    assert [step.status for step in verify(d).steps] == ["proved", "refuted"]


def test_beta_of_one_argument():
    assert prove(sp.beta(q, evaluate=False), sp.beta(q, q)).status == "proved"


def test_a_density_does_not_capture_a_random_variable():
    given = chance.happens(chance.X, drawing.b)
    arguments = chance.happens(chance.Y, drawing.a), given
    fact = derive("product_rule", arguments, [suppose(Claim(joint(given), POS))])
    with pytest.raises(KernelError, match="itself random"):
        derive("specialise", (Goal(fact.claim, (), (drawing.a.atom,)), chance.X), [fact])


def test_a_flag_counts_only_as_true_or_false():
    with pytest.raises(KernelError, match="needs one fact"):
        derive("exp_tangent", (lift(0), -1), [])
    some_sign = derive("any_sign", (drawing.a,), [])
    assert derive("decide_test", (drawing.a, ANY, 2), [some_sign]).claim.right == lift(1)


def test_a_long_double_sum_is_not_factored_free_of_charge(monkeypatch):
    """Factoring tabulates every term against every atom, which here would be 90,000 squared."""
    content = factoring._content

    def bounded(term):
        assert len(term.parts) <= 10_000
        return content(term)

    monkeypatch.setattr(factoring, "_content", bounded)
    assert not is_proved(statement(sp.Sum(x[i, j], (i, 1, 300), (j, 1, 300)), 0))
