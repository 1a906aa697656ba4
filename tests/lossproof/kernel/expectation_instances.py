"""Arguments for the rules of expectations, calls that they must refuse, and unreadable steps."""

from dataclasses import replace

import sympy as sp

from lossproof import Each, Expectation, ForAll, Law, Normal, Random, p
from lossproof.kernel import conclude, derive, read
from lossproof.kernel.domains import Domain
from lossproof.kernel.expectation import Averaging, value_at
from lossproof.kernel.logic import RULES, Assumption, Claim, Goal, Problem, finite_mean
from lossproof.kernel.probability import INDEX, OTHER
from lossproof.kernel.terms import NONNEG, POS, ZERO, bind, lift, make
from tests.lossproof.kernel.alone import statement
from tests.lossproof.kernel.chance import Theta, X, Z, happens
from tests.lossproof.kernel.drawing import a, at, b, i, j, m, n, x
from tests.lossproof.kernel.outcomes import (
    APART,
    DISTRIBUTION,
    IDENTICAL,
    MUTUAL,
    H,
    W,
    o,
    omega,
    other,
    z,
)

NIL, ONE = lift(0), lift(1)
X0, X1 = at(X, 0), at(X, 1)
PLAIN, GIVEN_THETA = Averaging(o.atom), Averaging(o.atom, omega, Theta)


def value(variable, outcome=o):
    return value_at(variable, outcome)


def row(d):
    return d.one(NIL, ONE, *(make("test", u, label=POS) for u in (m, n)))


def rows(d):
    return i.atom, *d.one((NIL, ONE), (row(d), row(d)), (ONE * 2, -ONE))


def averaging(d):
    return Averaging(o.atom, omega, d.one(ONE, ONE, Theta, X0, X, W * Theta))


def function(d, *variables, outcome=o):
    """Of the variables' values, and now and then of a conditional mean."""
    u, v = (value(d.choice(variables), outcome) for _ in range(2))
    known = Averaging(outcome.atom, outcome, d.choice(variables)).mean(value(W, outcome))
    return d.one(u * v + a, u - v * b, make("abs", u - a), u * u + v, u + 1, *[known] * d.flag())


def light(d):
    return function(d, Theta, X0, X1, W)


def heavy(d):
    """Its mean exists in some worlds, or given some values, and not in others."""
    return value(H) * d.one(0, a, make("test", a, label=POS), value(Theta))


def mean_congruence(d):
    u = light(d)
    return averaging(d), u, make("group", u + 1) - 1 + make("test", light(d) - a, label=ZERO)


def mean_linear(d):
    first, second = (value(d.one(H, X0, W)) * value(d.one(Theta, X1, W)) for _ in range(2))
    return averaging(d), first * a + second * b + 1


def cauchy_schwarz(d):
    on, off = (make("test", value(W), label=signs) for signs in (POS, 7 - POS))
    f, g = d.sample([light(d) * on + heavy(d) * off, light(d) * on], 2)
    return averaging(d), f, g


def given_is_known(d):
    given, known = d.one((Theta, [Theta]), (X, [X0, X1]), (X0 * W, [X0, W]))
    body = function(d, *known, outcome=other) * light(d)
    return Averaging(o.atom, omega, given), other.atom, body


def tower(d):
    given = d.one(ONE, X0, W)
    return Averaging(o.atom, omega, given), given * d.one(Theta, X1), light(d) + heavy(d)


def irrelevant_given(d):
    first, second = row(d), row(d)
    if d.flag():
        e = Averaging(o.atom, omega, Theta * at(X, first))
        return APART, (first,), e, Theta, value(W) * (value(Theta) + a)
    return MUTUAL, (), Averaging(o.atom, omega, Theta * at(X, first)), Theta, value(at(X, second))


def mean_of_product(d):
    first, second = row(d), row(d)
    f = value(at(X, first)) + a
    if d.flag():
        return APART, (first,), GIVEN_THETA, f, value(W) + heavy(d)
    return MUTUAL, (), GIVEN_THETA, f, value(at(X, second)) * (value(Theta) + 1)


def mean_of_prod(d):
    span = i.atom, d.one(NIL, NIL, row(d)), d.one(ONE, ONE, row(d))
    return MUTUAL, (), GIVEN_THETA, span, value(at(X, i)) * (i + 1) + value(Theta) * a


def identically_distributed(d):
    body = value(at(X, j)) * (value(Theta) + a)
    return IDENTICAL, (), d.one(PLAIN, GIVEN_THETA), body, j.atom, row(d), row(d)


def own_density_positive(d):
    first, second = two_rows()
    return happens(first, value(first, omega)) * happens(second, value(second, omega)), omega


def two_rows():
    return (at(X, make("test", u, label=POS)) for u in (m, n))


def mass_at_most_one(d):
    first, second = two_rows()
    return happens(first, row(d)).atom, happens(second, row(d))


def summed_out(d):
    domain = Domain(j.atom, d.one(NIL, NIL, row(d), -ONE), d.one(ONE, ONE, row(d)))
    return domain, *two_rows()


def sum_rule(d):
    domain, variable, known = summed_out(d)
    return domain, variable, happens(known, row(d)), False


def mean_by_density(d):
    domain, variable, known = summed_out(d)
    e = Averaging(o.atom, omega, known)
    return domain, variable, happens(known, d.one(row(d), value(known, omega))), e, j + a, False


GENERATORS = {
    "mean_congruence": mean_congruence,
    "mean_linear": mean_linear,
    "mean_of_sum": lambda d: (averaging(d), rows(d), value(at(X, i)) + heavy(d) * i + i + 1),
    "mean_sign": lambda d: (averaging(d), Claim(light(d) + heavy(d) + 1, d.one(POS, NONNEG))),
    "cauchy_schwarz_for_means": cauchy_schwarz,
    "given_is_known": given_is_known,
    "given_alike": lambda d: (Averaging(o.atom, omega, d.one(X0, Theta * W)), other, light(d)),
    "tower": tower,
    "irrelevant_given": irrelevant_given,
    "mean_of_product": mean_of_product,
    "mean_of_prod": mean_of_prod,
    "identically_distributed": identically_distributed,
    "own_density_positive": own_density_positive,
    "mean_by_law": lambda d: (DISTRIBUTION, (row(d),), GIVEN_THETA, j.atom, (j + a) ** 2),
    "mass_at_most_one": mass_at_most_one,
    "mutual_information": lambda d: (o.atom, *two_rows(), d.one(ONE, W, Theta)),
    "sum_rule": sum_rule,
    "mean_by_density": mean_by_density,
}
DRAWS = dict.fromkeys(GENERATORS, 40) | {
    "sum_rule": 100,
    "mean_by_density": 150,
}


def rule(name, *arguments):
    return lambda: RULES[name](*arguments)


def factorised(assumed, at_, f, g, e=GIVEN_THETA):
    return rule("mean_of_product", assumed, at_, e, f, g)


def shifted(body, e=PLAIN, index=j.atom, to=ONE):
    return rule("identically_distributed", IDENTICAL, (), e, body, index, NIL, to)


def by_law(body=j, e=GIVEN_THETA, at_=(n,), index=j.atom, law=DISTRIBUTION):
    return rule("mean_by_law", law, at_, e, index, body)


def by_density(others=ONE, e=PLAIN, body=j, variable=X0):
    return rule("mean_by_density", BOTH, variable, others, e, body, False)


def granting_itself(assumption):
    def attempt():
        fact = derive("instance", (assumption,), ())
        conclude(Problem((), (Goal(fact.claim),)), [fact])

    return attempt


BOTH, SPAN, RANDOM_SPAN = Domain(j.atom, NIL, ONE), (i.atom, NIL, n), (i.atom, NIL, value(W))
ROW, GIVEN_A_ROW = value(at(X, i)), Averaging(o.atom, omega, at(X, i))
FINITE = PLAIN.finite(value(W)).gap.atom

MISUSES = [
    ("bad subscript", lambda: Averaging(o.atom, omega, at(X, a)).mean(a)),
    ("used as a number", factorised(MUTUAL, (), o, ONE)),
    (
        "not in one block",
        factorised(MUTUAL, (), value(W), value(X0)),
        factorised(MUTUAL, (), bind("sum", *SPAN, ROW), value(X0)),
        factorised(MUTUAL, (), value(at(X, value(W))), value(X0)),
        factorised(MUTUAL, (), value(at(X, INDEX)), value(X0)),
    ),
    ("is given more", factorised(APART, (NIL,), value(W), value(X0), PLAIN)),
    (
        "is given less",
        factorised(APART, (NIL,), value(W), value(X0), Averaging(o.atom, omega, Theta * X1)),
    ),
    ("does not cover", factorised(APART, (NIL,), value(W), value(X1))),
    ("not an integer", factorised(APART, (OTHER,), value(W), value(X1))),
    (
        "range is random",
        rule("mean_of_sum", PLAIN, RANDOM_SPAN, ROW),
        rule("mean_of_prod", MUTUAL, (), GIVEN_THETA, RANDOM_SPAN, ROW),
    ),
    (
        "given depends on the index",
        rule("mean_of_sum", GIVEN_A_ROW, SPAN, ROW),
        rule("mean_of_prod", MUTUAL, (), GIVEN_A_ROW, SPAN, ROW),
    ),
    (
        "not another outcome",
        *(rule("given_is_known", GIVEN_THETA, u.atom, ONE) for u in (o, value(Theta))),
    ),
    ("would be captured", rule("given_is_known", Averaging(o.atom, o, Theta), other.atom, ONE)),
    ("is not given", rule("given_is_known", GIVEN_THETA, other.atom, value(W, other))),
    ("a range is given", rule("given_alike", Averaging(o.atom, omega, at(X, OTHER)), other, ONE)),
    ("less is given inside", rule("tower", GIVEN_THETA, W, ONE)),
    ("given is random", rule("tower", PLAIN, at(X, value(W)), ONE)),
    ("more is given than before", rule("irrelevant_given", MUTUAL, (), PLAIN, Theta, ONE)),
    (
        "other variables are given",
        rule("mean_of_prod", MUTUAL, (), PLAIN, SPAN, ROW),
        by_law(e=PLAIN),
        by_density(happens(W, 2)),
    ),
    ("its own block", rule("mean_of_prod", MUTUAL, (), GIVEN_THETA, SPAN, ROW * value(X0))),
    ("not an index", shifted(ONE, index=at(x, j).atom), shifted(ONE, index=o.atom)),
    ("row is random", shifted(ONE, to=value(X0))),
    ("than was assumed", shifted(ONE, Averaging(o.atom, omega, W))),
    ("in another row", shifted(value(at(X, j)) * value(X0))),
    (
        "depends on the row",
        shifted(value(at(X, j)) * j),
        shifted(value(at(X, j, j))),
        shifted(Averaging(o.atom, o, at(X, j)).mean(value(W))),
    ),
    ("else is random", by_law(j * value(W)), by_density(body=value(W))),
    (
        "z is not new",
        by_law(at_=(j,)),
        by_law(law=replace(DISTRIBUTION, terms=(X0, Theta, j + z, *DISTRIBUTION.terms[3:]))),
    ),
    ("its own value", rule("own_density_positive", happens(W, value(W, other)), omega)),
    ("not a mass", *(rule("mass_at_most_one", u.atom, ONE) for u in (a, happens(Z, a)))),
    ("these are is random", rule("mutual_information", o.atom, at(X, value(W)), W, ONE)),
    ("another kind", by_density(variable=Z)),
    ("depends on the value", by_density(happens(W, j))),
    ("range of events", by_density(bind("each", *SPAN, happens(at(Z, i), a)))),
    (
        "not assumed",
        granting_itself(Assumption("claim", (), (), (FINITE.term, NIL), POS)),
        granting_itself(replace(finite_mean(FINITE, ()), signs=ZERO)),
        granting_itself(finite_mean(a.atom, ())),
    ),
]


def step(side, *given):
    return lambda: read(statement(side, 0, *given))


U, V, t = Random("U", "continuous"), Random("V", "continuous"), sp.Symbol("t", real=True)
INDEX_SYMBOL = sp.Symbol("i", integer=True)

UNREADABLE = [
    ("cannot mention a moment", step(t, Law(U, Normal(Expectation(V), 1)))),
    ("inside a density", step(p(U.at(Expectation(V))))),
    ("every real number", step(t, ForAll(t, sp.Ne(U, t)))),
    (
        "a range or a variable too",
        step(Expectation(U, (V.at(t), U))),
        step(Expectation(U, Each(V[INDEX_SYMBOL].at(t), (INDEX_SYMBOL, 1, 2)))),
    ),
    ("given value is random", step(Expectation(U, V.at(U)))),
    (
        "law or equation",
        step(sp.Derivative(Expectation(U), t), Law(U, Normal(t, 1))),
        step(sp.Derivative(U, t), sp.Eq(U, t * V)),
    ),
    ("given depends on the variable", step(sp.Derivative(Expectation(U, V.at(t)), t))),
]
