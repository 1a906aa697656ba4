"""Calls that the kernel must refuse, under the message that it gives."""

from dataclasses import replace
from fractions import Fraction

from lossproof.kernel import Proof, Theorem, conclude, derive, replay, suppose
from lossproof.kernel.logic import RULES, Assumption, Claim, Fact, Goal, Problem
from lossproof.kernel.probability import INDEX, OTHER
from lossproof.kernel.terms import (
    ANY,
    NEG,
    POS,
    ZERO,
    Name,
    Term,
    bind,
    leaf,
    lift,
    make,
    substitute,
)
from tests.lossproof.kernel import (
    bound_instances,
    expectation_instances,
    integral_instances,
    matrix_instances,
)
from tests.lossproof.kernel.chance import (
    LAW,
    MUTUAL,
    ROWS_APART,
    Theta,
    X,
    Y,
    Z,
    equation,
    happens,
    k,
)
from tests.lossproof.kernel.drawing import a, at, b, half, i, j, m, n, variables, x

ONE = lift(1)
ROWS, COLUMNS = (i.atom, ONE, n), (j.atom, ONE, m)
POSITIVE = Claim(a, POS)
GIVEN = happens(Theta, 0)
(COUNTS,) = variables("t", "map", integer=True)
_, EQUATION = equation("LogNormal")


def rule(name, *arguments):
    return lambda: RULES[name](*arguments)


def each(event, span=ROWS):
    return bind("each", *span, event)


def mutual(pattern):
    return Assumption("mutual", (), (), (pattern, Theta))


def raw(*monomial, coefficient=1):
    return lambda: Term({monomial: coefficient}).free


def generalise_what_was_supposed():
    fact = suppose(POSITIVE)
    return derive("specialise", (Goal(POSITIVE, (), (a.atom,)), b), [fact])


TERMS = [
    ("bad coefficient", raw(coefficient=0), raw(coefficient=0.5)),
    ("listed twice", raw((a.atom, 1), (a.atom, 1))),
    ("bad power", raw((a.atom, -1)), raw((a.atom, half)), raw((make("exp", a).atom, 0.5))),
    ("natural number", lambda: a**-1, lambda: a ** Fraction(5, 2)),
    ("not a kind of leaf", lambda: leaf("bound", Name("i"))),
    ("own constructors", lambda: make("sum", 1, n, a, label=1), lambda: make("bound", label=1)),
    ("has no entries", lambda: at(a, i), lambda: at(x * 2, i)),
    ("itself random", lambda: happens(Y, X), lambda: happens(at(Y, make("floor", X)), 0)),
    ("not a random variable", lambda: happens(a, 0), lambda: happens(X * 2, 0)),
    (
        "not an index",
        lambda: bind("abs", *ROWS, a),
        lambda: bind("sum", a.atom, 1, n, a),
        lambda: bind("sum", COUNTS.atom, 1, n, a),
    ),
    ("ends of a range", lambda: bind("sum", i.atom, a, n, i), lambda: bind("sum", i.atom, 1, a, i)),
    ("not an integer", lambda: substitute(i, {i.atom: a})),
]

LOGIC = [
    ("captured", lambda: Goal(Claim(i - n, POS), (), (i.atom,)).at({n.atom: i})),
    ("another kind", rule("instance", LAW, n), rule("law", LAW, (), ONE, GIVEN)),
    (
        "only the kernel",
        lambda: Fact(object(), POSITIVE, frozenset(), "suppose", (), ()),
        lambda: replace(suppose(POSITIVE), hypotheses=frozenset()),
        lambda: Theorem(None, Problem((), ()), (), ()),
    ),
    ("no rule", lambda: derive("admit", (POSITIVE,), [])),
    ("not assumed", lambda: conclude(Problem((), (Goal(POSITIVE),)), [suppose(POSITIVE)])),
    ("no such earlier", lambda: replay(Problem((), ()), Proof((), (0,)))),
    ("needs one fact", lambda: derive("inverse", (a,), [])),
    ("not a fact", lambda: derive("inverse", (a,), [POSITIVE])),
    (
        "does not meet",
        lambda: derive("inverse", (b,), [suppose(POSITIVE)]),
        lambda: derive("inverse", (a,), [suppose(Claim(a, ANY))]),
    ),
    ("not arbitrary", generalise_what_was_supposed),
    (
        "left its binder",
        lambda: derive("any_sign", (bind("prod", *ROWS, i).atom.args[2],), []),
        lambda: suppose(Claim(bind("prod", *ROWS, i).atom.args[2], POS)),
    ),
]

ALGEBRA = [
    (
        "not a variable",
        rule("specialise", Goal(POSITIVE, (), (make("abs", a).atom,)), b),
        rule("congruence", a, (make("abs", a).atom, Claim(a, ZERO, b))),
    ),
    (
        "not an index",
        rule("induction", POSITIVE, make("floor", a).atom, ONE, n),
        rule("induction", POSITIVE, a.atom, ONE, n),
        rule("induction", POSITIVE, i.atom, i, n),
    ),
    ("do not add up", rule("combine", a, b, (ONE, POSITIVE))),
    ("not a positive power", rule("product_sign", (POSITIVE, 0))),
    (
        "not an integer",
        rule("next_integer", a),
        rule("next_integer", n * half),
        *(rule(name, a, b) for name in ("floor_value", "floor_shift", "alternate")),
    ),
    (
        "not such",
        rule("keeps_sign", "sin", a, POS),
        rule("not_negative", make("log", a).atom, False),
        rule("not_negative", make("test", a, label=POS).atom, True),
        rule("order_increasing", "abs", a, b),
        rule("order_increasing", "pow", a, b),
    ),
    ("not a sign", rule("order_value", a, b, 2)),
]

RANGES = [
    ("its own index", rule("termwise", "sum", (i.atom, ONE, i), a, b)),
    (
        "not a sum or a product",
        rule("termwise", "each", ROWS, a, b),
        rule("split", "each", ROWS, a, m),
    ),
    ("must be in order", rule("sum_sign", ROWS, POSITIVE, NEG)),
    (
        "no known length",
        rule("unroll", "each", (i.atom, ONE, ONE), i),
        rule("unroll", "sum", ROWS, i),
        rule("unroll", "sum", (i.atom, ONE, -ONE), i),
    ),
    (
        "not a shift",
        rule("reindex", "each", ROWS, i, m, False),
        rule("reindex", "sum", ROWS, i, i, False),
    ),
    (
        "not an order",
        rule("reorder", "each", (ROWS, COLUMNS), i * j, (1, 0)),
        rule("reorder", "sum", (ROWS, COLUMNS), i * j, (0, 0)),
    ),
    ("used twice", rule("reorder", "sum", (ROWS, ROWS), i, (0,))),
    ("dependent ranges", rule("reorder", "sum", (ROWS, (j.atom, ONE, i)), i * j, (1, 0))),
    (
        "depends on the index",
        rule("pick", ROWS, a, i * 2),
        rule("binomial_theorem", i.atom, i, a),
        rule("binomial_theorem", i.atom, n, i),
        rule("prod_of_constant", ROWS, i),
    ),
    ("not a multiplicative", rule("prod_through", "exp", ROWS, i)),
]

DENSITIES = [
    ("listed twice", rule("product_rule", GIVEN, GIVEN)),
    ("not a list of events", rule("product_rule", a, GIVEN)),
    (
        "plain subscript",
        rule("product_rule", each(happens(X, i)), GIVEN),
        rule("product_rule", each(happens(at(X, i * i), 0)), GIVEN),
    ),
    (
        "appears twice",
        rule("product_rule", happens(Theta, 1), GIVEN),
        rule("product_rule", happens(at(X, n), 0), happens(X, 0)),
        rule("product_rule", happens(at(X, n), 0), happens(at(X, n, m), 0)),
        rule("product_rule", each(happens(at(X, i), 0)), happens(at(X, m), 0)),
    ),
    ("not given", rule("law", replace(LAW, terms=(at(X, k), Y, Theta)), (n,), ONE, GIVEN)),
    (
        "other variables are given",
        rule("law", LAW, (n,), ONE, happens(Y, 0)),
        rule("law", LAW, (n,), ONE, GIVEN * each(happens(at(Y, i), 0))),
    ),
    (
        "does not cover",
        rule("independence", ROWS_APART, (m, n), happens(Z, 0), happens(at(X, n), 0), GIVEN),
        rule("independence", ROWS_APART, (m, n), ONE, happens(at(Y, n), 0), GIVEN),
    ),
    ("not a range of events", rule("factorise", MUTUAL, (), happens(X, 0).atom, GIVEN)),
    (
        "another variable",
        rule("factorise", MUTUAL, (), each(happens(at(Z, i), 0)).atom, GIVEN),
        rule("factorise", MUTUAL, (), each(happens(at(X, i, m), 0)).atom, GIVEN),
    ),
    (
        "no match",
        *(
            rule("factorise", mutual(pattern), (), each(happens(found, 0)).atom, GIVEN)
            for pattern, found in [
                (at(X, INDEX, OTHER), at(X, m, i)),
                (at(X, INDEX, 1), at(X, i, 2)),
            ]
        ),
    ),
    ("not an integer", rule("law", LAW, (n,), a, GIVEN)),
    (
        "support is random",
        rule("law", replace(LAW, guards=(Goal(Claim(Y, POS)),)), (n,), ONE, GIVEN),
    ),
    (
        "must be continuous",
        rule("change_of_variables", EQUATION, (n,), at(X, n).atom, a, b, ONE),
        rule("change_of_variables", replace(EQUATION, terms=(X, Z)), (n,), Z.atom, a, a, ONE),
    ),
]

MISUSES = TERMS + LOGIC + ALGEBRA + RANGES + DENSITIES + integral_instances.MISUSES
MISUSES += bound_instances.MISUSES + matrix_instances.MISUSES + expectation_instances.MISUSES
