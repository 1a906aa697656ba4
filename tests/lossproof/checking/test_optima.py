"""Two optima are refuted only where their optimisers differ, and an optimum may have a value."""

import pytest
from sympy import Abs, Eq, IndexedBase, Rational, Sum, cosh, exp, log, sqrt

from lossproof import ArgMax, ArgMin, prove
from tests.lossproof.checking.symbols import (
    N,
    a,
    b,
    classes,
    f,
    g,
    i,
    j,
    q,
    sizes,
    squares,
    w,
    x,
    y,
)  # fmt: skip

c = IndexedBase("c", positive=True)
mean = Sum(y[j], (j, 1, N)) / N
simplex = Eq(Sum(c[j], classes), 1)
entropy = Sum(c[j] * log(c[j]), classes)

SAME_OPTIMISER = {
    "at 1": (ArgMin(q + 1 / q, q), ArgMin((q - 1) ** 2, q)),
    "at an irrational": (ArgMin(q + 2 / q, q), ArgMin(Abs(q - sqrt(2)), q)),
    "far out": (ArgMin(q + 10**4 / q, q), ArgMin(cosh(q - 100), q)),
    "close to 0": (ArgMin(1000 * q - log(q), q), ArgMin((1000 * q - 1) ** 2, q)),
    "at an edge": (ArgMin(w + 2 * b, w, b), ArgMin(2 * w + b, w, b), w >= 0, b >= 0),
    "in a narrow valley": (
        ArgMin(100 * (b - w**2) ** 2 + (1 - w) ** 2, w, b),
        ArgMin((w - 1) ** 2 + (b - 1) ** 2, w, b),
    ),
    "in a crease": (
        ArgMin(9 * Abs(w - 2 * b) + Abs(w + b - 3), w, b),
        ArgMin((w - 2) ** 2 + (b - 1) ** 2, w, b),
    ),
    "on a disc": (
        ArgMax(3 * w + 4 * b, w, b),
        ArgMin((w - 3) ** 2 + (b - 4) ** 2, w, b),
        w**2 + b**2 <= 1,
    ),
    "free predictions": (ArgMin(squares(f[i]), f), ArgMin(sizes(f[i]), f)),
    "on the simplex": (ArgMin(entropy, c), ArgMin(Sum(c[j] ** 2, classes), c), simplex),
    "neither has one": (ArgMin(exp(w) + exp(b), w, b), ArgMin(w + b, w, b)),
}

OTHER_OPTIMISERS = {
    "mean and median": (ArgMin(squares(w), w), ArgMin(sizes(w), w)),
    "any model": (ArgMin(squares(g(x[i], w)), w), ArgMin(sizes(g(x[i], w)), w)),
    "a sign": (ArgMin(squares(w), w), ArgMax(squares(w), w)),
    "a penalty's weight": (ArgMin(squares(w) + w**2, w), ArgMin(squares(w) / N + w**2, w)),
    "two parameters": (
        ArgMin(squares(w * x[i] + b) + w**2, w, b),
        ArgMin(squares(w * x[i] + b) + b**2 + w**2, w, b),
    ),
    "on the simplex": (ArgMin(entropy, c), ArgMin(entropy + Sum(c[j] * x[j], classes), c), simplex),
}


@pytest.mark.parametrize("name", SAME_OPTIMISER)
def test_ranking_differently_is_not_enough(name):
    lhs, rhs, *given = SAME_OPTIMISER[name]
    verdict = prove(lhs, rhs, given)
    assert (verdict.status, verdict.counterexample) == ("unknown", None), verdict
    assert "prefers" in verdict.reason


@pytest.mark.parametrize("name", OTHER_OPTIMISERS)
def test_different_optimisers_refute(name):
    lhs, rhs, *given = OTHER_OPTIMISERS[name]
    assert prove(lhs, rhs, given).status == "refuted"


def test_both_optimisers_are_shown():
    verdict = prove(ArgMin((w - 1) ** 2, w), ArgMin((w - 1) ** 2 + 2 * w**2, w))
    assert verdict.counterexample.values == {"w": 1, "w′": Rational(1, 3)}
    assert verdict.reason.splitlines()[-2:] == [
        "The left prefers w = 1; the right prefers w′ = 1/3.",
        "The left is best at w = 1, and the right at w′ = 1/3.",
    ]


@pytest.mark.parametrize(
    ("optimum", "value", "given", "status"),
    [
        (ArgMin(squares(w), w), mean, [], "proved"),
        (ArgMax(-((w - a) ** 2) - (b - w) ** 2, w, b), (a, a), [], "proved"),
        (ArgMin(q - log(q), q), 1, [], "proved"),
        (ArgMin((w + 1) ** 2, w), 0, [w >= 0], "proved"),
        (ArgMin(squares(w), w), mean / 2, [], "refuted"),
        (ArgMax(squares(w), w), mean, [], "refuted"),
        (ArgMin((w**2 - 1) ** 2, w), 1, [], "refuted"),
        (ArgMin((w + 1) ** 2, w), -1, [w >= 0], "refuted"),
        (ArgMin((q - a) ** 2, q), a, [], "refuted"),
        (ArgMin(w**2, w), 0, [Eq(w, 0)], "unknown"),
    ],
    ids=str,
)
def test_where_the_optimum_is(optimum, value, given, status):
    verdict = prove(optimum, value, given)
    assert verdict.status == status, verdict
