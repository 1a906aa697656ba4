"""Enclosures of integrals and series, against closed forms that SymPy evaluates by mpmath."""

import pytest
from flint import arb
from sympy import (
    Abs,
    Derivative,
    EulerGamma,
    Function,
    Heaviside,
    Integral,
    Max,
    Piecewise,
    Rational,
    Sum,
    Symbol,
    atan,
    binomial,
    cos,
    erf,
    erfc,
    exp,
    factorial,
    floor,
    gamma,
    log,
    oo,
    pi,
    sin,
    sqrt,
    symbols,
)  # fmt: skip

from lossproof import prove
from lossproof.errors import InternalError
from lossproof.kernel.logic import RULES, Claim
from lossproof.kernel.terms import ZERO
from lossproof.refuter.limits import Abstain, Undefined
from tests.lossproof.refuter.evaluating import evaluate

z, w, a = symbols("z w a", real=True)
k = Symbol("k", integer=True)
f = Function("f", real=True)
half, third, A = Rational(1, 2), Rational(1, 3), Rational(7, 5)
line, ray, unit = (z, -oo, oo), (z, 0, oo), (z, 0, 1)


def normal(mean, scale):
    return exp(-((z - mean) ** 2) / (2 * scale**2)) / (sqrt(2 * pi) * scale)


def under(integrand, limits, order=1):
    return Derivative(Integral(integrand, limits), (a, order))


VALUES = {
    "polynomial": (Integral(z, unit), half),
    "reversed": (Integral(exp(z), (z, 1, 0)), 1 - exp(1)),
    "reversed from infinity": (Integral(exp(-z), (z, oo, 0)), -1),
    "empty": (Integral(1 / z, (z, a, a)), 0),
    "Gaussian": (Integral(z**2 * exp(-(z**2) / 2), line), sqrt(2 * pi)),
    "narrow and far": (Integral(normal(130, Rational(1, 50)), line), 1),
    "wide": (Integral(z**2 * normal(0, 1000), line), 10**6),
    "Cauchy": (Integral(1 / (1 + z**2), line), pi),
    "slow tail": (Integral(z ** Rational(-11, 10), (z, 1, oo)), 10),
    "Laplace": (Integral(exp(-Abs(z - a)), line), 2),
    "irrational kinks": (Integral(Abs(z**2 - 2), (z, 0, 2)), (8 * sqrt(2) - 4) / 3),
    "hinge": (Integral(Max(0, 1 - z) * exp(-z), ray), exp(-1)),
    "steps": (Integral(floor(z) * exp(z), (z, 0, 3)), 2 * exp(3) - exp(2) - exp(1)),
    "support": (Integral(Piecewise((log(z), (z > 0) & (z < 1)), (0, True)), line), -1),
    "gamma": (Integral(z ** Rational(-11, 12) * exp(-z), ray), gamma(Rational(1, 12))),
    "beta": (Integral(z**-third * (1 - z) ** (-2 * third), unit), 2 * pi / sqrt(3)),
    "branch cut nearby": (Integral(sqrt(z), (z, 1, 4)), Rational(14, 3)),
    "atan's cuts": (Integral(atan(z), (z, -1, 9)), 9 * atan(9) - pi / 4 - log(41) / 2),
    "singular inside": (Integral(1 / sqrt(Abs(z)), (z, -1, 4)), 6),
    "log": (Integral(log(z) * exp(-z), ray), -EulerGamma),
    "removable": (Integral(z / (exp(z) - 1), ray), pi**2 / 6),
    "logistic": (Integral(exp(-z) / (1 + exp(-z)) ** 2, line), 1),
    "Gumbel": (Integral(exp(-z - exp(-z)), line), 1),
    "lognormal": (Integral(exp(-(log(z) ** 2) / 2), ray), sqrt(2 * pi * exp(1))),
    "damped wave": (Integral(exp(-z) * cos(3 * z), ray), Rational(1, 10)),
    "erfc": (Integral(erfc(z), ray), 1 / sqrt(pi)),
    "probit": (Integral((1 + erf(z)) * normal(0, 1), line), 1),
    "KL": (Integral(normal(1, 1) * log(normal(1, 1) / normal(0, 2)), line), log(2) - half**2),
    "under the sign": (under(exp(-a * z), ray), -1 / a**2),
    "twice under it": (under(exp(-a * z), ray, 2), 2 / a**3),
    "moving kink": (under(Abs(z - a) * exp(-z), ray), 1 - 2 * exp(-a)),
    "moving limit": (under(a * exp(z), (z, 0, a**2)), (1 + 2 * a**2) * exp(a**2) - 1),
    "geometric": (Sum(k * third**k, (k, 1, oo)), Rational(3, 4)),
    "alternating": (Sum((-third) ** k, (k, 0, oo)), Rational(3, 4)),
    "exponential": (Sum((-a) ** k / factorial(k), (k, 0, oo)), exp(-a)),
    "negative binomial": (Sum(binomial(k + a - 1, k) * half**k, (k, 0, oo)), 2**a),
    "both ways": (Sum(half ** Abs(k), (k, -oo, oo)), 3),
    "cubes": (Sum(1 / k**4, (k, 1, oo)), pi**4 / 90),
}
UNDEFINED = [
    Integral(1 / z, unit),
    Integral(1 / z, (z, -1, 1)),
    Integral(1 / z**2, (z, -1, 1)),
    Integral(z, line),
    Integral(z / (1 + z**2), line),
    Integral(1 / (z * log(z)), (z, 2, oo)),
    Integral(exp(z - z**2 / 10**6 + z**3 / 10**20), ray),
    Integral(log(z), (z, -1, 1)),
    Integral(sqrt(z - Rational(1, 10**9)), unit),
    Sum(1 / k, (k, 1, oo)),
    Sum(a**k, (k, 0, oo)),
    Sum((-1) ** k, (k, 0, oo)),
    Sum(1 / (k - 40) ** 2, (k, 0, oo)),
]
# Each has a value, which a careless evaluation would get wrong or call undefined.
DELICATE = [
    (Integral(sin(z) / z, ray), pi / 2),
    (Integral(1 / (z * log(z) ** 2), (z, 2, oo)), 1 / log(2)),
    (Sum((-1) ** k / k, (k, 1, oo)), -log(2)),
    (under(Heaviside(z - a) * exp(-z), ray), -exp(-a)),
    (under(Abs(z - a) * exp(-z), ray, 2), 2 * exp(-a)),
    (under((a - A) ** 3 * exp(-((a - A) ** 2) * z), ray), 1),
    (Integral(Abs(cos(z) - z), unit), Rational("0.459506240")),
    (Integral(w * z, (w, 0, z), unit), Rational(1, 8)),
]


def closely(expected):
    value = (expected + 0 * a).subs(a, A).evalf(40)
    return arb(str(value), 1e-30)


@pytest.mark.parametrize("name", VALUES)
def test_an_enclosure_holds_the_value_and_is_narrow(name):
    expression, expected = VALUES[name]
    found = arb(evaluate(expression, {a: A}))
    assert found.overlaps(closely(expected))
    assert found.rad() < 1e-5 * (1 + abs(found.mid()))


@pytest.mark.parametrize("expression", UNDEFINED, ids=str)
def test_what_certainly_diverges_or_is_not_real_is_undefined(expression):
    with pytest.raises(Undefined):
        evaluate(expression, {a: A})


@pytest.mark.parametrize(("expression", "expected"), DELICATE, ids=str)
def test_a_delicate_case_is_right_or_left_alone(expression, expected):
    try:
        found = arb(evaluate(expression, {a: A}))
    except Abstain:
        return
    assert found.overlaps(closely(expected) + arb(0, 1e-8))


def test_false_integrals_are_refuted():
    assert prove(Integral(z**2 * exp(-(z**2) / 2), line), 7).status == "refuted"
    assert prove(Integral(z, unit), 5).status == "refuted"
    assert "not defined" in prove(Integral(z / (1 + z**2), line), 0).reason


def test_an_unknown_function_whose_integral_diverges_is_no_counterexample():
    assert prove(Integral(2 * f(z), line), 2 * Integral(f(z), line)).status != "refuted"


def test_a_kernel_that_doubles_its_integrals_is_caught(monkeypatch):
    honest = RULES["gaussian_integral"]

    def doubled(*arguments):
        conditions, claim = honest(*arguments)
        return conditions, claim if arguments[-1] else Claim(claim.left, ZERO, claim.right * 2)

    monkeypatch.setitem(RULES, "gaussian_integral", doubled)
    with pytest.raises(InternalError):
        prove(Integral(exp(-(z**2)), line), 2 * sqrt(pi))
