"""Statements that the kernel must refuse to read, under the message that it gives."""

from dataclasses import replace

import sympy as sp
from sympy import Derivative, Float, Integral, Piecewise, Subs, Sum, Symbol, exp, floor, oo

from lossproof import ArgMax, Law, MutuallyIndependent, Random, p
from lossproof.kernel import read
from lossproof.language import Given
from tests.corpus.vocabulary import N, a, b, c, f, i, j, q, theta, w, x
from tests.lossproof.kernel import expectation_instances, matrix_instances
from tests.lossproof.kernel.alone import statement

X, Y, Z = Random("X"), Random("Y"), Random("Z", "continuous")
BEST = ArgMax(f(theta), theta)
EVEN, FRACTION = Symbol("k", even=True), Symbol("z", rational=True)


def step(*parts, **options):
    return lambda: read(statement(*parts, **options))


def side(expression):
    return step(expression, 0)


def assuming(condition):
    return step(a, a, condition)


def citing(earlier):
    return lambda: read(replace(statement(a, a), given=(Given(earlier),)))


EXPRESSIONS = [
    ("both named a", side(a + Symbol("a", positive=True)), assuming(Symbol("a", integer=True) > 0)),
    ("not known to be real", side(Symbol("z")), side(sp.Function("g")(a))),
    ("not known to be an integer", side(x[a]), side(Sum(i, (i, 1, a)))),
    ("been rounded", *(side(Float(u)) for u in (0.1 + 0.2, 1 / 3, 2.0**45 + 1))),
    ("not an IndexedBase", side(sp.Indexed(sp.Array([1, 2]), i))),
    ("subscript", side(x)),
    ("finite real number", side(oo), side(sp.I)),
    ("not supported", side(sp.zeta(a)), side(sp.harmonic(N, 2)), side(Sum(x[i], (i, -oo, 1)))),
    ("order must be below", side(sp.polygamma(N, q))),
    ("cannot be a bound variable", side(Sum(x[1], (x[1], 1, N)))),
    ("may declare its sign", side(Sum(x[EVEN], (EVEN, 1, N))), assuming(x[EVEN] > 0)),
    ("not a supported condition", side(Piecewise((1, sp.Xor(a > 0, b > 0)), (0, True)))),
]

CALCULUS = [
    ("no derivative", side(Derivative(N**2, N))),
    ("replaced by its formula", side(Derivative(p(Z.at(a)), a))),
    ("whole array", side(Derivative(f(w), w[1]))),
    ("two shapes", side(Derivative(w[1, 2], w[1]))),
    ("subscript depends", side(Derivative(w[floor(w[1])], w[1]))),
    ("range depends", *(side(Derivative(Sum(x[i], (i, floor(q), n)), q)) for n in (1, oo))),
    ("needs a last case", side(Derivative(Piecewise((0, a >= 0)), a))),
    ("cannot differentiate by", side(Derivative(f(a) ** 2, f(a)))),
    ("order must be below", side(Derivative(f(a), (a, N)))),
    ("moving entry", side(Derivative(a * Derivative(w[1], w[floor(a)]), a))),
    ("Subs inside", side(Derivative(Subs(f(b), b, a), a))),
    ("is an integer", side(Subs(x[i], i, a))),
    ("leave out part", side(Integral(exp(-FRACTION), (FRACTION, 0, oo)))),
    ("needs both its limits", side(Integral(a, a))),
]

RANKINGS = [
    ("only one side", side(BEST)),
    ("only be equal", step(BEST, BEST, relation="<=")),
    ("different parameters", step(BEST, ArgMax(f(theta), theta, a))),
    ("neither objective", step(ArgMax(theta, a), ArgMax(-theta, a))),
    ("whole array", step(ArgMax(w[1], w[1]), ArgMax(w[1], w[1]))),
    ("other parameters", citing(statement(BEST, BEST))),
    ("a parameter appears", step(BEST, BEST, Law(Z, f(Z, theta)))),
]

RANDOM_VARIABLES = [
    ("inside another", side(p(Z.at(p(X.at(1)))))),
    ("not given", side(p(Z.at(X))), side(p(Z.at(0) | X.at(Y), Y.at(0)))),
    ("is differentiated", side(p(Z.at(Derivative(X, a)) | X.at(a)))),
    ("a Law needs", assuming(Law(X, 1))),
    ("depends on the index", assuming(MutuallyIndependent(X[i], i, given=Y[i]))),
    (
        "distinct plain indices",
        assuming(MutuallyIndependent(X[i, c], i)),
        assuming(MutuallyIndependent(X[i, j, j], i)),
        assuming(MutuallyIndependent(X[EVEN], EVEN)),
    ),
    ("listed twice", assuming(MutuallyIndependent((X[i, j], X[j, i]), i))),
]

UNREADABLE = matrix_instances.UNREADABLE + EXPRESSIONS + CALCULUS + RANKINGS + RANDOM_VARIABLES
UNREADABLE += expectation_instances.UNREADABLE
