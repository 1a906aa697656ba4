"""A law has mass 1 and is not negative at all allowed values, or nothing below it is proved."""

import pytest
from sympy import Abs, Eq, Function, Rational, Sum, exp, factorial, gamma, pi, sqrt

from lossproof import Law, Random, p, prove
from tests.lossproof.checking.symbols import K, a, b, classes, j, q, t, v, y

Y, T = Random("Y", "continuous"), Random("T", "continuous")
C, S = Random("C", "discrete"), Random("S")
score = Function("score", real=True)
chance = Function("chance", positive=True)
label, bit = (C >= 1) & (C <= K), (C >= 0) & (C <= 1)
standard = Law(T, exp(-(T**2) / 2) / sqrt(2 * pi))
unit = Law(T, 1, where=(T > 0) & (T < 1))
seen = p(S.at(t)) > 0
softmax = exp(score(C, S)) / Sum(exp(score(j, S)), classes)
length, as_vector = Sum(Y[j] ** 2, classes), p(Y.at(y)) >= 0


def coin(heads, given):
    return Law(C, heads**C * (1 - heads) ** (1 - C), given, bit)


IMPROPER = {
    "σ for σ²": [Law(Y, exp(-(Y**2) / (2 * q)) / (sqrt(2 * pi) * q))],
    "no normaliser": [Law(Y, exp(-q * Y), where=Y > 0)],
    "a scale of either sign": [Law(Y, exp(-Abs(Y / a)) / (2 * a))],
    "a gamma without its Γ": [Law(Y, Y ** (q - 1) * exp(-Y), where=Y > 0)],
    "right only if two constants agree": [Law(Y, q * exp(-v * Y), where=Y > 0)],
    "right only up to 10": [Law(Y, 1 / q, where=(Y > 0) & (q > Y) & (Y < 10))],
    "a Poisson without its exponential": [Law(C, q**C / factorial(C), where=C >= 0)],
    "negative, with mass 1": [Law(Y, (1 + a * Y) / 2, where=Abs(Y) < 1)],
    "a chance that may pass 1": [coin(q, ())],
    "a chance with a normal prior": [standard, coin(T, T)],
    "a chance through an equation": [unit, Eq(Y, 2 * T), coin(Y, Y)],
    "a chance at any event": [seen, coin(S, S)],
    "an unbounded function": [seen, coin(chance(S), S)],
    "right at the one value named": [p(S.at(1)) > 0, Law(Y, exp(-S * Y), S, Y > 0)],
    "a vector with one normaliser": [Law(Y, exp(-length / 2) / sqrt(2 * pi)), as_vector],
    "a sum of densities": [Law(Y, Sum(exp(-(Y[j] ** 2) / 2), classes) / sqrt(2 * pi)), as_vector],
    "a softmax over one class": [seen, Law(C, exp(score(C, S) - score(1, S)), S, label)],
}

PROPER = {
    "gamma": [Law(Y, Y ** (q - 1) * exp(-Y) / gamma(q), where=Y > 0)],
    "a bounded slope": [Abs(a) <= 1, Law(Y, (1 + a * Y) / 2, where=Abs(Y) < 1)],
    "a chance with a uniform prior": [unit, coin(T, T)],
    "a chance at allowed events": [seen, t > 0, t < 1, coin(S, S)],
    "a chance at one event": [p(S.at(Rational(1, 3))) > 0, coin(S, S)],
    "a function bounded at the event": [seen, chance(t) < 1, coin(chance(S), S)],
    "a vector": [Law(Y, exp(-length / 2) / sqrt(2 * pi) ** K), as_vector],
    "softmax": [seen, Law(C, softmax, S, label)],
}


def below(given):
    return prove(b * (b + 1), b**2 + b, given)


@pytest.mark.parametrize("name", IMPROPER)
def test_an_improper_law_proves_nothing(name):
    verdict = below(IMPROPER[name])
    assert verdict.status == "unknown" and "the law of" in verdict.reason, verdict


@pytest.mark.parametrize("name", PROPER)
def test_a_proper_law_is_accepted(name):
    verdict = below(PROPER[name])
    assert verdict.status == "proved", verdict


def test_a_failure_shows_the_values_and_the_mass():
    assert below(IMPROPER["no normaliser"]).reason == (
        "the law of Y must have mass 1, but its mass is 1/2 at q = 2"
    )


def test_a_value_outside_a_prior_is_no_counterexample():
    assert (
        prove(p(C.at(0), T.at(3)), 0, PROPER["a chance with a uniform prior"]).status != "refuted"
    )
