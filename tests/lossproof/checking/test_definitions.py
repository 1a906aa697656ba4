"""A name that an equation gives to an expression moves with it, or the step is unknown."""

import pytest
from sympy import (
    Derivative,
    Eq,
    IndexedBase,
    Integral,
    MatrixSymbol,
    Product,
    Q,
    Rational,
    Subs,
    Sum,
    Trace,
    ZeroMatrix,
    exp,
    log,
)

from lossproof import (
    ArgMax,
    ArgMin,
    AsMatrix,
    Derivation,
    Fixed,
    ForAll,
    Law,
    MatrixFamily,
    Norm,
    Random,
    RandomMatrix,
    Variance,
    p,
    prove,
    verify,
)
from tests.lossproof.checking.symbols import (
    N,
    a,
    b,
    classes,
    e,
    f,
    g,
    h,
    i,
    j,
    q,
    rows,
    sizes,
    squares,
    t,
    u,
    v,
    w,
    x,
    y,
)  # fmt: skip

residual = Eq(e[i], y[i] - w * x[i])
errors = Sum(e[i] ** 2, rows)
D, X = Derivative, Random("X", "continuous")
c = IndexedBase("c", positive=True)
M, (z, r, s) = MatrixSymbol("M", N, N), (MatrixSymbol(name, N, 1) for name in "zrs")
inputs, misses = MatrixFamily("x", N, 1), MatrixFamily("m", N, 1)

MOVES = {
    "residuals in a ranking": (
        ArgMax(Product(exp(-e[i] ** 2), rows), w), ArgMin(squares(w * x[i]), w), residual,
    ),
    "the name on the right": (ArgMin(2 * u, w), ArgMin(squares(w), w), Eq(squares(w), u)),
    "a name for a name": (ArgMin(u, w), ArgMin(squares(w * x[i]), w), Eq(u, errors), residual),
    "a declared sign comes along": (ArgMin(log(q), w), ArgMin(squares(w), w), Eq(q, squares(w))),
    "in a conjunction": (D(u * u, w), 2 * u * a, Eq(u, a * w) & (a > 0)),
    "a gradient": (D(errors, w), -2 * Sum(e[i] * x[i], rows), residual),
    "at another index, uncaptured": (
        D(Sum(e[j], (j, 1, N)), w), N * Sum(x[i], rows) + Sum(y[i], rows),
        Eq(e[i], w * (Sum(x[j], (j, 1, N)) + y[i])),
    ),
    "by a matrix's entry": (D(Norm(r) ** 2, z[0, 0]), 2 * (M.T * r)[0, 0], Eq(r, M * z)),
    "a family of vectors": (
        D(Sum(Norm(misses[i]) ** 2, rows), z), -2 * AsMatrix(Sum(misses[i], rows)),
        Eq(misses[i], inputs[i] - z),
    ),
    "cancelling, under an integral": (Integral(u - t, (t, 0, 1)), a, Eq(u, t + a)),
    "under Subs": (Subs(u + 1, w, 2), 5, Eq(u, w**2)),
    "a function everywhere": (D(g(2 * a), a), 2 * exp(2 * a), ForAll(t, Eq(g(t), exp(t)))),
}  # fmt: skip

HELD_FIXED = {
    "the other entry of a total": (D(x[1], x[2]), 0, Eq(x[1] + x[2], 1)),
    "two entries by a name without a subscript": (x[1], x[2], Eq(u, x[i])),
    "the rest of a total": (D(u * w, w), u, Eq(u + w, 1)),
    "a residual without its subscript": (squares(w), N * u**2, Eq(u, y[i] - w)),
    "an entry without its subscript": (Sum(x[i], (i, 1, N)), N * x[1], Eq(u, x[i])),
    "a random entry without its subscript": (
        Variance(Random("X")[1] - Random("X")[2]), 0, Eq(Random("Y"), Random("X")[i]),
    ),
    "a sum over the wrong index": (Sum(x[i] ** 2, (i, 1, N)), 0, Eq(Sum(x[j], (i, 1, N)), 0)),
    "an order that holds both ways": (x[1], x[2], x[j] >= x[i]),
    "another loss": (ArgMin(errors, w), ArgMin(sizes(w * x[i]), w), residual),
    "a named loss drops out": (ArgMin(u + w**2, w), ArgMin(w**2, w), Eq(u, squares(w) + b)),
    "a loss that is named but not used": (
        ArgMin(squares(w) + b**2, w, b), ArgMin(b**2, w, b), Eq(u, squares(w)),
    ),
    "a square is named": (
        ArgMin(squares(w) + b**2, w, b), ArgMin(b**2, w, b), Eq(q**2, squares(w)),
    ),
    "solved for the target": (ArgMin(errors, f), ArgMax(sizes(f[i]), f), Eq(y[i], f[i] + e[i])),
    "written as a constraint": (
        ArgMin(squares(f[i]), f), ArgMax(squares(f[i]), f), Eq(e[i] + f[i] - y[i], 0),
    ),
    "pinned by inequalities": (ArgMin(w**2, w), ArgMax(w**2, w), w >= a, w <= a),
    "a zero slope": (D(errors, w), 0, residual),
    "the noise stays put": (D(errors + w**2, w), 2 * w, Eq(y[i], w * x[i] + e[i])),
    "a variance and its root": (D(log(q) + a / v, v), -a / v**2, Eq(v, q**2)),
    "under an integral": (Integral(u, (t, 0, 1)), u, Eq(u, t**2)),
    "two curves that cross": (D(g(w), w), D(h(w), w), Eq(g(w), h(w))),
    "a recurrence": (D(x[2] ** 2, x[1]), 0, Eq(x[2], exp(x[1]))),
    "standardised, under an integral": (Integral(u, (t, 0, 1)), u, Eq(u - a, q * t)),
    "standardised, under a derivative": (D(u, t), 0, Eq(t, (u - a) / q)),
    "two names of one thing": (D(t, u), 0, Eq(t, (a * w - b) ** 2), Eq(u, a * w)),
    "an implicit function": (D(w, y[1]), 0, Eq(Sum(y[i] - w, rows), 0)),
    "by cases": (D(u, w), 0, ((w > 0) & Eq(u, w)) | ((w <= 0) & Eq(u, 0))),
    "a subscript left off": (Sum(u**2, rows), Sum(u, rows) ** 2 / N, Eq(u, y[i] - w * x[i])),
    "defined twice": (D(u, w), 2 * w, Eq(u, w**2), Eq(u, w**2 + q * w**2)),
    "a law's constant": (
        Integral(p(X.at(1)), (q, 1, 2)), q * exp(-q), Law(X, q * exp(-q * X), where=X > 0),
    ),
    "an array declared positive": (
        ArgMin(Sum(c[i], rows), w), ArgMax(w, w), Eq(c[i], abs(y[i] - w)),
    ),
    "a partition function": (D(exp(w) / q, w), exp(w) / q, Eq(Sum(exp(w * y[i]) / q, rows), 1)),
    "a partition function in a ranking": (
        ArgMax(a * w + b - log(q), w, b), ArgMax(a * w + b, w, b),
        Eq(Sum(exp(w * y[i]) / q, rows), 1),
    ),
    "a mean that is given by its residuals": (D(y[1] - u, y[1]), 1, Eq(Sum(y[i] - u, rows), 0)),
    "a first-order condition": (ArgMin(w**3 - 3 * w, w), 1, Eq(D(w**3 - 3 * w, w), 0)),
    "one that is written out": (ArgMin(w**3 - 3 * w, w), 1, Eq(w**2, 1)),
    "a symbol for something random": (Variance(u), 0, Eq(u, a + q * X)),
    "a matrix for something random": (
        Variance(r), ZeroMatrix(N, N), Eq(r, M * z + RandomMatrix(X, N, 1)),
    ),
    "a model, in a fit": (
        ArgMin(Norm(s - M * z) ** 2 + Norm(z) ** 2, z), ZeroMatrix(N, 1), Eq(s, M * z + r),
    ),
    "a model, by its noise": (ArgMin(errors + w**2, w), 0, Eq(y[i], w * x[i] + e[i])),
    "a recurrence of vectors": (
        D(Norm(inputs[2]) ** 2, inputs[1]), ZeroMatrix(N, 1), Eq(inputs[2], M * inputs[1]),
    ),
    "orthogonal to itself": (Sum(x[i] ** 2, rows), 0, Eq(x[i] * x[j], 0)),
    "a number that is a 1 × 1 matrix": (
        D(errors, z), ZeroMatrix(N, 1), Eq(inputs[i].T * z, e[i], evaluate=False),
    ),
    "the root of a square": (
        Trace((M**2) ** Rational(1, 2) * M), Norm(M) ** 2, Q.symmetric(M),
    ),
    "one entry of several": (D(errors, w), 0, Eq(e[1], w)),
}  # fmt: skip

CONSTRAINTS = {
    "weights that sum to 1": (
        ArgMin(Sum(c[j] * (x[j] + a), classes), c), ArgMin(Sum(c[j] * x[j], classes), c),
        Eq(Sum(c[j], classes), 1),
    ),
    "a budget, written as the message says": (
        ArgMin(Sum(c[j] * (x[j] + a), classes), c), ArgMin(Sum(c[j] * x[j], classes), c),
        Eq(Sum(c[j], classes), q), Fixed(q),
    ),
    "outputs that sum to 1 at every parameter": (
        ArgMin(Sum((g(j, w) - a) ** 2, classes), w), ArgMin(Sum(g(j, w) ** 2, classes), w),
        Eq(Sum(g(j, w), classes), 1),
    ),
    "one parameter by another": (ArgMin(a - b, a, b), ArgMin(a, a, b), Eq(b, 1 - a)),
    "a stationary point": (D(squares(w), w), 0, Eq(w, Sum(y[j], (j, 1, N)) / N)),
    "at another symbol's value": (D((w - a) ** 2, w), 0, Eq(w, a)),
}  # fmt: skip


def judge(lhs, rhs, *given):
    return prove(lhs, rhs, given)


@pytest.mark.parametrize("name", MOVES)
def test_a_name_moves_with_the_variable(name):
    verdict = judge(*MOVES[name])
    assert verdict.status == "proved", verdict
    assert MOVES[name][2] in verdict.uses


@pytest.mark.parametrize("name", HELD_FIXED)
def test_nothing_is_proved_by_holding_a_name_fixed(name):
    assert judge(*HELD_FIXED[name]).status != "proved"


@pytest.mark.parametrize("name", CONSTRAINTS)
def test_a_constraint_still_constrains(name):
    verdict = judge(*CONSTRAINTS[name])
    assert verdict.status == "proved", verdict


def test_a_doubt_says_how_to_write_each_meaning():
    reason = judge(*HELD_FIXED["a zero slope"]).reason
    assert "Named(" in reason and "Fixed(" in reason


def test_what_is_false_under_both_readings_is_refuted():
    assert judge(D(u * u, w), 3 * u * a, Eq(u, a * w)).status == "refuted"


def test_an_earlier_step_does_not_bring_the_constraint_back():
    d = Derivation("named")
    d.assume("loss", Eq(u, squares(w)))
    d.step("twice", 2 * u, 2 * squares(w))
    d.step("wrong", ArgMin(squares(w) + w**2, w), ArgMin(w**2, w))
    assert [step.status for step in verify(d).steps[1:]] == ["proved", "unknown"]


def test_a_step_from_before_a_definition_is_not_read_through_it():
    d = Derivation("late")
    d.step("constant", D(u * a, w), 0)
    d.assume("name", Eq(u, w))
    d.then("on", 0 * a)
    d.step("wrong", a, 0)
    assert verify(d)["wrong"].status == "refuted"
    assert "in the middle of this chain" in verify(d)["on"].reason
