"""Each goal that the reader sets is all that stands between some false step and a proof."""

import sys
from functools import cache
from unittest.mock import patch

import pytest
import sympy as sp
from sympy import Abs, Derivative, Eq, Integral, Ne, Piecewise, Subs, Sum, exp, log, oo, sqrt

from lossproof import Random, p
from lossproof.kernel import calculus, read, reading
from lossproof.kernel.logic import Goal
from lossproof.prover import search
from lossproof.refuter import find_counterexample
from tests.corpus.vocabulary import N, a, b, i, j, k, m, q, x
from tests.lossproof.kernel import sites
from tests.lossproof.kernel.alone import statement

X, Y = Random("X", "discrete"), Random("Y", "discrete")
n = sp.Symbol("n", integer=True)


def itself(expression, *given):
    """False only because the expression is sometimes undefined."""
    return statement(expression, expression, *given)


REFUTABLE = {
    "zero divisor": itself(1 / a),
    "log of a negative": statement(log(a**2), 2 * log(a), Ne(a, 0)),
    "log to base 1": itself(log(q, N, evaluate=False)),
    "log to a negative base": itself(log(q, a, evaluate=False), a < -1),
    "root of a negative": itself(sqrt(a)),
    "negative power of zero": itself(a**n),
    "remainder by zero": itself(sp.Mod(a, b)),
    "coth of zero": itself(sp.coth(a)),
    "atanh below -1": itself(sp.atanh(a), a < 1),
    "atanh above 1": itself(sp.atanh(a), a > -1),
    "acosh below 1": itself(sp.acosh(q)),
    "tan of a right angle": itself(sp.tan(a)),
    "pole of gamma": itself(sp.gamma(a)),
    "pole of factorial": itself(sp.factorial(n)),
    "loggamma of a negative": itself(sp.loggamma(a)),
    "first pole of beta": itself(sp.beta(a, q)),
    "second pole of beta": itself(sp.beta(q, a)),
    "pole of polygamma": itself(sp.polygamma(1, a)),
    "pole of harmonic": itself(sp.harmonic(a)),
    "binomial of a negative": statement(sp.binomial(n, m), 0, Eq(n, -1), Eq(m, 1)),
    "rising factorial of a negative": statement(sp.rf(n, m), 0, Eq(n, -1), Eq(m, 1)),
    "reversed range": statement(Sum(1, (i, 1, n)), n),
    "no branch applies": statement(Piecewise((0, a > 0)), 0),
    "kink": statement(Derivative(Abs(a), a), sp.sign(a)),
    "kink inside a sum": statement(Derivative(Sum(Abs(x[i]), (i, 1, N)), x[1]), sp.sign(x[1])),
    "impossible condition": itself(p(X.at(0) | Y.at(1))),
}
# The refuter abstains on these, so each says where it fails.
FALSE_STEPS = REFUTABLE | {
    "SymPy drops Abs, but the sum is 2": statement(Sum(Abs(m), (m, -1, 1)), 0),
    "SymPy drops Abs, but the value is 1": statement(Subs(Abs(q), q, -1), -1),
    "floor jumps at 0": statement(Derivative(sp.floor(a), a), 0),
    "a step jumps at 0": statement(Derivative(Piecewise((1, a > 0), (0, True)), a), 0),
    "0**a jumps at 0": itself(Derivative(b**a, a), a >= 0, b >= 0),
    "no first derivative just above (0, 0)": statement(
        Derivative(Piecewise((sp.sign(a), b > 0), (0, True)), a, b), 0, b <= 0
    ),
    "no value left of 0": statement(
        Derivative(sp.Add(sqrt(a), -sqrt(a), evaluate=False), a), 0, a >= 0
    ),
    "diverges for a < 0": itself(Integral(exp(-a * b), (b, 0, oo)), Ne(a, 0)),
    "SymPy drops Abs, but the area is 1": statement(Integral(Abs(q), (q, -1, 1)), 0),
    "one variable has two values at j = k": itself(p(X[j].at(0), X[k].at(1))),
}
SETS_A_GOAL = ("need", "exact", "inverse", "log", "gamma", "gamma_ratio", "polygamma", "power")


@cache
def blocked(name):
    """The step's problem, the goals in it that cannot be met, and the calls that set them."""
    origins = []

    def traced(claim, *place):
        frame = sys._getframe()
        while (frame := frame.f_back) and (site := sites.site_of(frame)):
            origins.append((claim, site))
        return Goal(claim, *place)

    with patch.object(reading, "Goal", traced), patch.object(calculus, "Goal", traced):
        problem = read(FALSE_STEPS[name])
    unmet = [g for g in problem.goals[:-1] if not is_met(problem, g)]
    return problem, unmet, {site for claim, site in origins for g in unmet if claim is g.claim}


def is_met(problem, *goals):
    return search(problem._replace(goals=goals), work=10_000).theorem is not None


@pytest.mark.parametrize("name", REFUTABLE)
def test_the_step_is_false(name):
    assert find_counterexample(REFUTABLE[name], thorough=True)


@pytest.mark.parametrize("name", FALSE_STEPS)
def test_without_one_goal_the_step_is_proved(name):
    problem, unmet, _ = blocked(name)
    assert len(unmet) == 1
    assert is_met(problem, *(goal for goal in problem.goals if goal not in unmet))


def test_every_call_that_sets_a_goal_has_such_a_step():
    calls = {s for s in sites.calls(*SETS_A_GOAL) if s.file in ("reading.py", "calculus.py")}
    missed = calls.difference(*(blocked(name)[2] for name in FALSE_STEPS))
    # The reader always sets the same goal as this one does. test_calculus shows that it is
    # needed by `differentiate` on its own ("whole power").
    described = [sites.described(site) for site in missed]
    assert [call for call in described if "hypotheses=negative" not in call] == []
