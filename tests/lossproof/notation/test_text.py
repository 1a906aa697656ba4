"""What is printed back must not read as something else."""

import pytest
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

from lossproof import ArgMin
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
