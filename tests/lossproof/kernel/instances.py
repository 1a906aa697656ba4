"""For each rule, a generator of arguments that meet its conditions on some draws but not all."""

from lossproof.kernel import rules
from lossproof.kernel.logic import Assumption, Claim, Goal
from lossproof.kernel.terms import (
    NEG,
    NONNEG,
    NONPOS,
    NONZERO,
    POS,
    ZERO,
    add,
    bind,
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
    LAW_GIVEN_A_ROW,
    MUTUAL,
    MUTUAL_GIVEN_NOISE,
    OUTPUTS,
    ROWS_APART,
    Theta,
    X,
    Y,
    Z,
    equation,
    happens,
)
from tests.lossproof.kernel.drawing import a, at, b, c, half, i, j, m, n, x


def nearly(d, term, *indices):
    """The term in another guise, spoilt wherever some condition holds."""
    spoilt = make("test", d.whole(*indices), label=d.one(NEG, ZERO, POS))
    return make("group", term + 1) - 1 + spoilt


def bounded(d):
    """A claim about i that often holds from some index on."""
    return Claim(i * d.one(1, 1, -1), d.one(POS, NONNEG, NONZERO), d.simple())


def instance(d):
    claim, guard = bounded(d), Goal(Claim(i, NONNEG, d.whole()))
    terms = claim.left, claim.right
    return Assumption("claim", (i.atom,), (guard,), terms, claim.signs), d.whole(i)


def congruence(d):
    first, second = d.simple(i), d.whole(i, j)
    context = d.term(i, j) + bind("sum", i.atom, 0, 2, i * j * a)
    return (
        context,
        (a.atom, Claim(first, ZERO, nearly(d, first))),
        (j.atom, Claim(second, ZERO, nearly(d, second))),
    )


def cases(d):
    term = d.simple()
    return d.one(d.claim(), Claim(term, d.signs())), term, d.signs(), d.signs()


def combine(d):
    parts = [(d.one(lift(d.number()), lift(1), d.simple()), d.claim()) for _ in range(2)]
    right = d.term()
    return add(claim.gap * scale for scale, claim in parts) + right + d.number(), right, *parts


def not_negative(d):
    u = d.term() + a
    atom = d.one(make("abs", u), make("pow", u, d.simple()), make("test", u, label=d.signs())).atom
    return atom or make("abs", a).atom, bool(atom) and atom.head != "test" and d.flag()


def termwise(d):
    body = d.body()
    return d.one("sum", "prod"), d.span(), body, nearly(d, body, i)


def termwise_anywhere(d):
    body = d.body()
    return d.span(), body, body + make("test", i - d.simple(), label=ZERO) * d.simple()


def exponent(d):
    return d.one(d.whole(), d.one(a, b, c), lift(d.number()), d.simple())


def power_of_sum(d):
    first = exponent(d)
    return d.one(a, n, d.simple()), first, d.one(exponent(d), -first), d.flag()


def order_scaled(d):
    u, v, scale, shift = d.term(), d.term(), d.simple(), d.simple()
    return u * scale + shift, nearly(d, v * scale + shift), u, v, scale, d.one(POS, NEG)


def order_increasing(d):
    head = d.one("exp", "erf", "atan", "pow", "pow", "pow", "pow")
    power = d.one(a, n, lift(2), lift(3), lift(-1), lift(half))
    return head, d.simple(), d.simple(), *[power] * (head == "pow")


def outcome(d):
    """Mostly 0 or 1, the values that the discrete variables take."""
    return lift(d.one(0, 1, 1, make("test", b, label=POS), make("test", c, label=NONPOS), m))


def about(d, family, row):
    return happens(at(family, row), outcome(d))


def theta(d):
    return happens(Theta, outcome(d))


def two_lists(d):
    """They mention X[m] and X[n], which may be one variable."""
    return about(d, X, m) * d.one(1, about(d, Y, n)), about(d, X, n) * d.one(1, theta(d))


def independence(d):
    first = about(d, X, m) * d.one(1, about(d, Y, m))
    return ROWS_APART, (m, n), first, about(d, X, n), theta(d)


def factorise(d):
    value = make("test", at(x, i), label=NONNEG)
    row = happens(at(X, i), value) * d.one(1, about(d, Y, i))
    each, noise = bind("each", *d.span(), row).atom, happens(at(Z, m), 0) * happens(at(Z, j), 1)
    return d.one((MUTUAL, (), each, theta(d)), (MUTUAL_GIVEN_NOISE, (m, j), each, theta(d) * noise))


def law(d):
    value = d.one(outcome(d), d.whole())
    return d.one(
        (LAW, (d.whole(),), value, theta(d)),
        (LAW_GIVEN_A_ROW, (m, n), value, theta(d) * about(d, X, n)),
    )


def change_of_variables(d):
    name = d.choice(list(OUTPUTS))
    output, assumed = equation(name)
    z, t = d.one(b, c), outcome(d)
    y = substitute(OUTPUTS[name][0](z), {Theta.atom: t})
    rest = happens(Theta, t) * happens(at(output, n), 1) * happens(at(Z, j), half)
    return assumed, (m,), at(Z, m).atom, d.one(y, y, nearly(d, y)), z, rest


def one_term(d):
    return (d.term(),)


def head(d):
    return d.one("sum", "prod")


GENERATORS = {
    "instance": instance,
    "specialise": lambda d: (
        Goal(bounded(d), (Claim(i, NONNEG, d.whole()),), (i.atom,)),
        d.whole(i),
    ),
    "congruence": congruence,
    "cases": cases,
    "induction": lambda d: (bounded(d), i.atom, d.whole(), d.whole(i)),
    "combine": combine,
    "product_sign": lambda d: [(d.claim(), d.randint(1, 3)) for _ in range(2)],
    "cancel": lambda d: (d.term(), d.claim(), d.signs()),
    "both": lambda d: (d.term(), d.signs(), d.signs()),
    "any_sign": one_term,
    "next_integer": lambda d: (d.one(d.whole(), make("floor", d.term())),),
    "ungroup": one_term,
    "inverse": one_term,
    "inverse_of_product": lambda d: d.factors(),
    "inverse_of_inverse": one_term,
    "keeps_sign": lambda d: (d.one("inv", "erf", "atan"), d.term(), d.signs()),
    "decide_test": lambda d: (d.term(), d.signs(), d.flag()),
    "test_parts": lambda d: (d.term(), d.number(), d.signs()),
    "not_negative": not_negative,
    "abs_value": lambda d: (d.term(), d.flag()),
    "abs_of_product": lambda d: d.factors(),
    "floor_value": lambda d: (d.term(), d.whole()),
    "floor_shift": lambda d: (d.term(), d.whole()),
    "exp_positive": one_term,
    "exp_tangent": lambda d: (d.term(), d.flag()),
    "exp_of_log": one_term,
    "log_of_exp": one_term,
    "log_of_product": lambda d: d.factors(),
    "log_of_inverse": one_term,
    "power_value": lambda d: (d.term(), exponent(d), d.one(NEG, ZERO, POS)),
    "power_natural": lambda d: (d.term(), d.randint(0, 3)),
    "alternate": lambda d: (d.term(), d.whole()),
    "power_of_sum": power_of_sum,
    "power_of_product": lambda d: (exponent(d), *d.factors()),
    "power_of_power": lambda d: (d.simple(), exponent(d), exponent(d)),
    "gamma_positive": one_term,
    "gamma_step": one_term,
    "inverse_gamma_step": one_term,
    "polygamma_step": lambda d: (d.randint(0, 3), d.term()),
    "known": lambda d: (d.choice(list(rules._KNOWN)), d.term(), d.term()),
    "termwise": termwise,
    "termwise_anywhere": termwise_anywhere,
    "sum_sign": lambda d: (d.span(), d.one(bounded(d), d.claim(i)), d.one(POS, NONNEG)),
    "prod_sign": lambda d: (d.span(), d.one(bounded(d), d.claim(i))),
    "split": lambda d: (head(d), d.span(), d.body(), d.whole(i)),
    "unroll": lambda d: (head(d), (i.atom, low := d.whole(i), low + d.randint(-1, 3)), d.body()),
    "reindex": lambda d: (head(d), d.span(), d.body(), d.whole(), d.flag()),
    "reorder": lambda d: (head(d), (d.span(i), d.span(j)), d.body() * (j + b), (1, 0)),
    "telescope": lambda d: ((i.atom, d.whole(i), d.whole(i)), d.body()),
    "pick": lambda d: (d.span(), d.body(), d.whole()),
    "binomial_theorem": lambda d: (i.atom, d.whole(), d.term()),
    "prod_of_product": lambda d: (d.span(), *d.factors(i)),
    "prod_of_constant": lambda d: (d.span(), d.term()),
    "prod_through": lambda d: (d.one("inv", "abs"), d.span(), d.body()),
    "log_of_prod": lambda d: (d.span(), d.body()),
    **bound_instances.GENERATORS,
    **integral_instances.GENERATORS,
    **matrix_instances.GENERATORS,
    **expectation_instances.GENERATORS,
    "order_scaled": order_scaled,
    "order_increasing": order_increasing,
    "order_value": lambda d: (d.term(), d.term(), d.one(-1, 0, 1)),
    "order_sign": lambda d: (d.term(), d.term(), d.signs(), d.flag()),
    "density_sign": two_lists,
    "marginal_positive": two_lists,
    "product_rule": two_lists,
    "independence": independence,
    "factorise": factorise,
    "law": law,
    "change_of_variables": change_of_variables,
}
