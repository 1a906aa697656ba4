"""A statement must not change between the user's hands and the checker's."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from sympy import Derivative, Float, Mod, Rational, Subs, Sum, acosh, cos, exp, log, sqrt, tanh

from lossproof import (
    Derivation,
    InternalError,
    Named,
    logsumexp,
    prove,
    sigmoid,
    softplus,
    verify,
)  # fmt: skip
from lossproof.checking import decision
from lossproof.language import typed_value
from tests.lossproof.checking.symbols import N, a, b, classes, g, i, j, n, q, rows, x
from tests.lossproof.projects import python


def test_two_partial_derivatives_at_one_point_stay_apart():
    first, second = (Subs(Derivative(a**2 * b**3, by), (a, b), (2, 2)) for by in (a, b))
    assert prove(second - first, 16).status == "proved"
    assert prove(first + second, 2 * first).status == "refuted"


def test_sympy_still_merges_one_subs_under_two_names():
    assert Subs(g(a), a, 0) == Subs(g(b), b, 0)


def test_a_subs_whose_order_matters_is_unknown():
    assert "order matters" in prove(Subs(Subs(a + b, a, b), b, 1), b + 1).reason


@pytest.mark.parametrize(("factor", "modulus"), [(2, 3), (3, 4), (2, 5)])
def test_a_nested_mod_keeps_its_value(factor, modulus):
    nested = Mod(factor * Mod(n, modulus), modulus)
    assert [nested.subs(n, m) for m in range(9)] == [factor * m % modulus for m in range(9)]
    assert prove(nested, factor * Mod(n, modulus)).status == "refuted"


def test_a_formula_from_before_the_import_is_not_trusted():
    script = """
import sympy as sp
n = sp.Symbol("n", integer=True)
spoilt = sp.Mod(3 * sp.Mod(n, 4), 4)
from lossproof import prove
print(prove(spoilt + 1, 3 * sp.Mod(n, 4) + 1).status, prove(n * (n + 1), n * n + n).status)
"""
    assert python("-c", script).out.split() == ["unknown", "proved"]


def test_sides_that_sympy_made_identical_are_said_to_be():
    assert "SymPy had already" in str(prove(Mod(2 * n, 2), 0))
    assert prove((a + 1) ** 2, a**2 + 2 * a + 1).reason == ""


def test_a_name_has_one_value():
    assert "stands for both" in prove(Named("L", 2 * a), 2 * Named("L", a)).reason
    assert "stands for both" in prove(Named("a", b), b, a > 0).reason
    by_i, by_j = Named("S", Sum(x[i], rows)), Named("S", Sum(x[j], (j, 1, N)))
    assert prove(by_i, by_j).status == "proved"


def test_a_name_keeps_its_value_down_a_derivation():
    d = Derivation("renamed")
    d.step("1", Named("L", 2 * a), a + a)
    d.step("2", Named("L", 3 * a), 3 * a)
    assert [step.status for step in verify(d).steps] == ["proved", "unknown"]


@pytest.mark.parametrize("text", ["0.1", "1e-8", "3.14159", "2.5e30", "-0.007", "0.0"])
def test_a_float_is_the_decimal_that_was_typed(text):
    assert typed_value(Float(float(text))) == typed_value(Float(text, 40)) == Rational(text)


def test_decimals_are_exact_in_a_step():
    assert prove(0.1 * a + 0.9 * b, (a + 9 * b) / 10).status == "proved"
    assert prove(0.333 * a, a / 3).status == "refuted"


@pytest.mark.parametrize("rounded", [1 / 3, 0.1 + 0.2, 1.1 - 1, sqrt(2.0), log(0.1)], ids=str)
def test_a_rounded_float_gets_no_verdict(rounded):
    for rhs in (Rational(rounded) * a, a, acosh(q) * a):
        verdict = prove(rounded * a, rhs)
        assert verdict.status == "unknown" and "rounded" in verdict.reason


@pytest.mark.parametrize(
    ("value", "short"),
    [
        (tanh(20.0), 1),
        ((1 + tanh(20.0)) / 2, 1),
        (sigmoid(40.0), 1),
        (softplus(50.0), 50),
        (log(1 + exp(-50.0)), 0),
        (1 - exp(-1e9), 1),
        (exp(-800.0), 0),
        (Float(1e-20) - 0.5, -0.5),
        (a + 1 + 1e-20, a + 1),
    ],
    ids=range(9),
)
def test_what_sympy_would_round_to_a_short_decimal_is_not_read_as_one(value, short):
    assert prove(value, short).status != "proved"
    assert prove(value, short, relation="!=").status != "refuted"


def test_sympy_still_does_arithmetic_on_floats():
    assert (cos(0.0), abs(Float(-2.5)), Float(0.5) + 1, Float(0) + 1e-30) == (1, 2.5, 1.5, 1e-30)
    assert (float(tanh(20.0)), float(1 + exp(-50.0)), tanh(0.5).is_Float) == (1, 1, True)


def test_defined_functions_mean_their_expansions():
    assert prove(Derivative(softplus(a), a), sigmoid(a)).status == "proved"
    assert prove(log(sigmoid(a)), -softplus(-a)).status == "proved"
    assert prove(sigmoid(-a), -sigmoid(a)).status == "refuted"
    assert prove(logsumexp(x[j] + a, classes), logsumexp(x[j], classes) + a).status == "proved"
    assert logsumexp(a, b) == log(exp(a) + exp(b))


def test_neither_a_result_nor_a_step_is_true_by_default():
    d = Derivation("wrong")
    d.step("1", a, b)
    result = verify(d)
    assert result.steps["1"] is result.steps[0] is result[1]
    for thing in (result, result["1"]):
        with pytest.raises(TypeError):
            bool(thing)


def test_a_crash_in_the_search_is_an_internal_error(monkeypatch):
    monkeypatch.setattr(decision, "search", lambda *_, **__: 1 / 0)
    with pytest.raises(InternalError, match="ZeroDivisionError"):
        prove(a * (a + 1), a * a + a)


def test_threads_leave_the_recursion_limit_as_it_was():
    limit, interval = sys.getrecursionlimit(), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(6) as pool:
            found = set(pool.map(lambda m: prove(a * (b + m), a * b + a * m).status, range(1, 60)))
    finally:
        sys.setswitchinterval(interval)
    assert (found, sys.getrecursionlimit()) == ({"proved"}, limit)
