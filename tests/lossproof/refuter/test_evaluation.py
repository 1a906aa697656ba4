"""The evaluator against SymPy's own numerics, with which it shares nothing."""

import flint
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from sympy import Derivative, Piecewise, Rational, Sum, exp, log, sqrt

from lossproof.refuter.limits import Abstain, Undefined
from lossproof.refuter.numbers.functions import FUNCTIONS
from tests.lossproof.refuter.evaluating import evaluate
from tests.lossproof.refuter.steps import N, a, b, i, x

BINARY = [sympy.Pow, sympy.Max, sympy.Min, sympy.Mod, sympy.beta, sympy.binomial, sympy.atan2]
BINARY += [sympy.RisingFactorial, sympy.FallingFactorial, sympy.KroneckerDelta]
UNARY = [function for function in FUNCTIONS if function not in (*BINARY, sympy.polygamma)]
STEPS = (sympy.sign, sympy.Heaviside, sympy.floor, sympy.ceiling, sympy.frac)
POINTS = [Rational(n, 7) for n in (-17, -7, -3, 0, 2, 7, 21, 23)]


def agrees(ours, exact):
    reference = flint.arb(str(sympy.N(exact, 40)))
    return abs(flint.arb(ours) - reference) < 1e-13 * (1 + abs(reference))


def compare(expression, values):
    """Whether the evaluator gave a verdict. Any verdict must be SymPy's."""
    try:
        exact = expression.xreplace(values)
        is_real = sympy.N(exact, 40).is_real
    except (ValueError, ZeroDivisionError):
        exact, is_real = None, False
    try:
        ours = evaluate(expression, values)
    except Abstain:
        return False
    except Undefined:
        assert not is_real, values
    else:
        assert is_real and agrees(ours, exact), values
    return True


@pytest.mark.parametrize("function", UNARY, ids=lambda function: function.__name__)
def test_values_and_domains_of_functions(function):
    assert sum(compare(function(a), {a: point}) for point in POINTS) >= 6


@pytest.mark.parametrize("function", BINARY, ids=lambda function: function.__name__)
def test_values_and_domains_of_functions_of_two_arguments(function):
    pairs = [{a: first, b: second} for first in POINTS[1:7] for second in POINTS[1:7]]
    assert sum(compare(function(a, b), pair) for pair in pairs) >= 24


@pytest.mark.parametrize("function", [f for f in UNARY if f not in STEPS], ids=lambda f: f.__name__)
def test_second_derivatives(function):
    inside = {sympy.acosh, sympy.acoth, sympy.asec, sympy.acsc}
    point = Rational(9, 7) if function in inside else Rational(2, 7)
    expression = function(a) * exp(a)
    expected = sympy.diff(expression, a, 2).subs(a, point)
    assert agrees(evaluate(Derivative(expression, a, 2), {a: point}), expected)


@given(st.lists(st.fractions(max_denominator=50), min_size=1, max_size=6))
def test_rational_sums_are_exact(numbers):
    values = {x[k + 1]: Rational(number) for k, number in enumerate(numbers)} | {N: len(numbers)}
    expected = sum((k + 1) * number**2 for k, number in enumerate(numbers))
    assert str(evaluate(Sum(i * x[i] ** 2, (i, 1, N)), values)) == str(expected)


def test_conventions():
    assert evaluate(a**b, {a: 0, b: 0}) == 1
    assert evaluate(Sum(x[i], (i, 2, N)), {N: 1}) == 0
    assert evaluate(Piecewise((log(a), a > 0), (7, True)), {a: -1}) == 7
    with pytest.raises(Undefined, match="backwards"):
        evaluate(Sum(x[i], (i, 3, N)), {N: 1})


def test_an_irrational_divisor_is_known_to_be_exactly_zero():
    with pytest.raises(Undefined, match="division by zero"):
        evaluate(1 / (a**2 - 2), {a: sqrt(2)})
    assert evaluate(1 / (a**2 - 2), {a: sqrt(2) + Rational(1, 10**20)}) > 1e19


def test_a_missing_value_is_named():
    with pytest.raises(ValueError, match="nothing is given for b"):
        evaluate(a + b, {a: 1})
