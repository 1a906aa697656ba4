"""The kernel's integrals against the refuter's, and what a step with one takes for granted."""

import random

import pytest
from sympy import (
    Abs,
    Derivative,
    Eq,
    Function,
    Heaviside,
    Integral,
    Max,
    Rational,
    Subs,
    Sum,
    Symbol,
    cos,
    exp,
    factorial,
    gamma,
    log,
    oo,
    pi,
    sign,
    sqrt,
    symbols,
)  # fmt: skip

from lossproof import prove
from lossproof.errors import InternalError
from lossproof.kernel import read, replay
from lossproof.kernel.logic import RULES, Claim
from lossproof.kernel.terms import ZERO
from lossproof.notation.terms import to_sympy
from lossproof.prover import search
from lossproof.refuter.limits import Abstain
from tests.lossproof.kernel.alone import is_proved, statement
from tests.lossproof.refuter.evaluating import evaluate

x, z, a = symbols("x z a", real=True)
k = Symbol("k", integer=True)
f, g = symbols("f g", cls=Function, real=True)
half = Rational(1, 2)
line, ray, unit, counts = (x, -oo, oo), (x, 0, oo), (x, 0, 1), (k, 0, oo)

BY_RULE = {
    "gaussian_integral": (Integral(exp(-(x**2)), line), sqrt(pi)),
    "gamma_integral": (Integral(x**2 * exp(-x), ray), 2),
    "beta_integral": (Integral(1 / sqrt(x * (1 - x)), unit), pi),
    "beta_integral_to_infinity": (Integral(1 / (1 + x**2), ray), pi / 2),
    "antiderivative": (Integral(1 / (1 + x), unit), log(2)),
    "exponential_series": (Sum(1 / factorial(k), counts), exp(1)),
    "binomial_series": (Sum(half**k, counts), 2),
    "log_series": (Sum(half**k / k, (k, 1, oo)), log(2)),
}


@pytest.mark.parametrize("rule", BY_RULE)
def test_the_rule_is_in_the_proof_and_the_proof_replays(rule):
    verdict = prove(*BY_RULE[rule])
    assert rule in {inference.rule for inference in verdict.proof.inferences}
    assert replay(read(verdict.statement), verdict.proof).proof == verdict.proof


@pytest.mark.parametrize("rule", BY_RULE)
def test_a_rule_that_doubles_its_value_is_caught_at_run_time(rule, monkeypatch):
    honest = RULES[rule]

    def doubled(*arguments):
        conditions, claim = honest(*arguments)
        is_value = claim.left.atom.head in ("integral", "series")
        return conditions, Claim(claim.left, ZERO, claim.right * 2) if is_value else claim

    monkeypatch.setitem(RULES, rule, doubled)
    with pytest.raises(InternalError):
        prove(BY_RULE[rule][0], 2 * BY_RULE[rule][1])


def test_convergence_is_proved_for_a_formula_and_granted_for_an_unknown_function():
    assert prove(*BY_RULE["gaussian_integral"]).granted == ()
    verdict = prove(Integral(f(x) + g(x), line), Integral(f(x), line) + Integral(g(x), line))
    assert len(verdict.granted) == 3
    assert all(text.endswith("converges") for text in verdict.granted)


def test_a_derivative_under_the_sign_is_listed():
    verdict = prove(
        Derivative(Integral(exp(a * x), unit), a), Integral(x * exp(a * x), unit), a > 0
    )
    assert any("passes under" in text for text in verdict.granted)


def test_the_kernel_alone_does_not_split_into_divergent_parts():
    """Split, rescaled and cancelled, this would be 0. It is log 2."""
    assert not is_proved(statement(Integral((exp(-x) - exp(-2 * x)) / x, ray), 0))
    assert not is_proved(statement(Integral((f(x) - f(2 * x)) / x, ray), 0))
    assert not is_proved(statement(Integral(f(x + 1) - f(x), line), 0))
    assert not is_proved(statement(Sum(f(k) - f(k + 1), counts), f(0)))


def test_the_kernel_alone_does_not_swap_what_converges_only_conditionally():
    """One order gives 0 and the other 1."""
    body = (2 - x * z) * x * z * exp(-x * z)
    assert not is_proved(
        statement(Integral(body, unit, (z, 0, oo)), Integral(body, (z, 0, oo), unit))
    )


@pytest.mark.parametrize(
    ("lhs", "rhs"),
    [
        (
            Integral(1 + f(x) ** 2, ray),
            Integral(1 + f(x + 1) ** 2, ray) + Integral(1 + f(x) ** 2, unit),
        ),
        (Subs(Derivative(Integral(a**3 * exp(-(a**2) * x), ray), a), a, 0), 0),
    ],
    ids=["it never converges", "the derivative does not pass"],
)
def test_nothing_is_proved_from_a_grant_that_never_holds(lhs, rhs):
    assert is_proved(statement(lhs, rhs))
    assert prove(lhs, rhs).status == "unknown"


@pytest.mark.parametrize(
    ("lhs", "rhs"),
    [
        (Derivative(Integral(Heaviside(x - a) * f(x), line), a), 0),
        (Derivative(Integral(Abs(x - a) * f(x), line), (a, 2)), 0),
        (Derivative(Integral(Abs(a) * f(x), line), a), sign(a) * Integral(f(x), line)),
        (Derivative(Integral(sign(x), (x, -1, a)), a), sign(a)),
    ],
    ids=["a jump moves", "a kink moves twice", "a kink all along", "an end crosses a jump"],
)
def test_the_kernel_alone_takes_no_derivative_across_a_jump(lhs, rhs):
    assert not is_proved(statement(lhs, rhs), work=10_000)


def test_an_assumed_mass_has_an_example():
    p = Function("p", positive=True)
    mass = Eq(Integral(p(x), line), 1)
    assert prove(Integral((1 + a) * p(x), line), 1 + a, mass).status == "proved"
    assert prove(Integral(x * p(x), line), 0, mass).status == "refuted"


def random_total(draw):
    def number():
        return Rational(draw.choice((-3, -2, -1, 1, 1, 2, 3, 5)), draw.choice((1, 1, 2, 3)))

    if draw.random() < 0.2:
        factors = [k, k + number(), number() ** k, half**k, 1 / factorial(k), 1 / (k + 1)]
        factors.append(gamma(k + abs(number())) / factorial(k))
        u, v, w = draw.sample(factors, 3)
        return Sum(u * v * w, (k, draw.choice((0, 0, 1, 3)), oo))
    line = number() * x + draw.choice((0, number()))
    factors = [x, x ** number(), exp(line), exp(-(line**2)), exp(-Abs(line)), log(x), Abs(line)]
    factors += [(1 - x) ** number(), (1 + x**2) ** -abs(number()), 1 / (1 + exp(line)), cos(x)]
    factors += [Max(line, 0), 1 / line, exp(-(x ** number())), 1]
    ends = draw.choice([(-oo, oo), (0, oo), (0, oo), (0, 1), (0, 1), (number(), number()), (1, oo)])
    return Integral(draw.choice(factors) * draw.choice(factors), (x, *ends))


def closed_form(total):
    """What the kernel alone makes of it, once it has shown that it is defined."""
    outcome = search(read(statement(total, a)), thorough=True, work=8_000)
    if outcome.left_over is None:
        return None
    rest = to_sympy(outcome.left_over)
    value = rest.xreplace({Symbol("a"): 0})
    return None if value.has(Integral, Sum) else value


def test_each_closed_form_that_the_kernel_finds_lies_in_the_refuters_enclosure():
    draw, compared = random.Random(0), 0
    for total in (random_total(draw) for _ in range(80)):
        if (value := closed_form(total)) is None:
            continue
        try:
            found = evaluate(total, {})
        except Abstain:
            continue
        compared += 1
        radius = float(found.rad()) if hasattr(found, "rad") else 0
        assert float(found) == pytest.approx(complex(value).real, abs=radius + 1e-9, rel=1e-9), (
            total
        )
    assert compared >= 20
