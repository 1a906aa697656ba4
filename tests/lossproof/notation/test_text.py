"""What is printed back must not read as something else."""

import pytest
import sympy as sp
from sympy import (
    Derivative,
    Function,
    IndexedBase,
    Product,
    Rational,
    Sum,
    exp,
    log,
    pi,
    sqrt,
    symbols,
)

from lossproof import ArgMin, Named
from lossproof.notation.text import show

i, N = symbols("i N", integer=True)
a, b, sigma, theta = symbols("a b sigma theta", real=True)
x, y = symbols("x y", cls=IndexedBase, real=True)
f = Function("f", real=True)
total = Sum(x[i], (i, 1, N))


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        (y[i] - f(x[i], theta), "yᵢ - f(xᵢ, θ)"),
        (x[N + 1] + x[i, 12], "x[N+1] + x[i, 12]"),
        (total**2, "(Σ[i=1..N] xᵢ)²"),
        (Sum(x[i] ** 2, (i, 1, N)), "Σ[i=1..N] xᵢ²"),
        (total / N, "(Σ[i=1..N] xᵢ)/N"),
        (total + a, "a + Σ[i=1..N] xᵢ"),
        (total - a, "Σ[i=1..N] xᵢ - a"),
        (Sum(x[i] - a, (i, 1, N)), "Σ[i=1..N] (xᵢ - a)"),
        (total * Product(y[i], (i, 1, N)), "(Π[i=1..N] yᵢ)·Σ[i=1..N] xᵢ"),
        (1 / (sqrt(2 * pi) * sigma), "1/(√(2·π)·σ)"),
        (sqrt(2 / pi), "√2/√π"),
        (-a * (a + b) / (3 * b**2), "-a·(a + b)/(3·b²)"),
        ((-2) ** a, "(-2)^a"),
        (Rational(2, 3) ** a * exp(b), "(2/3)^a·exp(b)"),
        (a ** Rational(-3, 2), "1/a^(3/2)"),
        (log(a) ** 2, "log(a)²"),
        (Derivative(a * b + a, a) * b, "b·(∂/∂a (a·b + a))"),
        (ArgMin(a**2 + b, a, b), "argmin[a, b] (a² + b)"),
    ],
    ids=str,
)
def test_formula(expression, text):
    assert show(expression) == text


def test_a_formula_that_was_not_evaluated_keeps_its_order_and_every_part():
    with sp.evaluate(False):
        written = {
            "a/a": a / a,
            "b + a - b": b + a - b,
            "a + 0": a + 0,
            "2·3": sp.Mul(2, 3),
            "1·a": sp.Mul(1, a),
            "0·a": sp.Mul(0, a),
            "-(-a)": sp.Mul(-1, sp.Mul(-1, a)),
            "b - (a + b)": sp.Add(b, sp.Mul(-1, a + b)),
            "1/(1/a)": sp.Pow(sp.Pow(a, -1), -1),
            "a + 1/0": a + sp.Pow(0, -1),
            "a¹": a**1,
            "a·(b + 9^(9^(9⁹)))": a * (b + sp.Pow(9, sp.Pow(9, sp.Pow(9, 9)))),
            "a·(b + nan)": a * (b + sp.nan),
            "log(exp(a))": log(exp(a)),
            "a + 9^(9^(9⁹))": a + sp.Pow(9, sp.Pow(9, sp.Pow(9, 9))),
            "9^(9^(9⁹))·a": sp.Pow(9, sp.Pow(9, sp.Pow(9, 9))) * a,
        }
    assert [show(e) for e in written.values()] == list(written)


def test_factors_that_do_not_commute_keep_their_order():
    first, second = symbols("B A", commutative=False)
    assert show(first * second**-1 * first) == "B·A⁻¹·B"


def test_a_name_that_is_a_sum_gets_brackets():
    assert show(2 * Named("y − f", a) ** 2) == "2·(y − f)²"


def test_a_kind_of_node_that_has_no_layout_shows_its_class_and_arguments():
    class Novel(sp.Expr):
        is_commutative = True

    assert show(Novel(x[i] + 1, theta) ** 2) == "Novel(xᵢ + 1, θ)²"
