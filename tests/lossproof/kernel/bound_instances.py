"""Arguments for the rules of `kernel.bounds`, and calls of them that must be refused."""

from lossproof.kernel.domains import Domain, total
from lossproof.kernel.logic import RULES, Assumption
from lossproof.kernel.terms import NEG, NONNEG, NONPOS, POS, bind, lift, make
from tests.lossproof.kernel.drawing import a, at, b, f, half, i, j, m, n, variables, x

(z,) = variables("z")
UNIT = Domain(z.atom, lift(0), lift(1))
SLOPE_OF_F = make("apply", f, a, label=(0,))
F_IS_SMOOTH = Assumption("claim", (), (), (SLOPE_OF_F * SLOPE_OF_F, lift(0)), NONNEG)


def mean_value(d):
    """Every sign change and pole is at a point that "for all" tries, as are the midpoints."""
    low, high = d.one((-1, 1), (0, 1), (-2, 0), (1, 3), (-1, 2), (1, -1), (2, 0), (1, 1))
    body = d.one(
        z * a,
        z * z * b,
        make("exp", z * a),
        make("inv", z),
        make("inv", z - half) * a,
        make("test", z - half, label=POS) * a,
        make("inv", z - 1) * bind("sum", i.atom, 1, n, at(x, i) ** 2),
        bind("sum", i.atom, 2, n, make("inv", (z - half) * (i * i + 1))),
        bind("prod", i.atom, 1, n, make("exp", z)),
    )
    return Domain(z.atom, lift(low), lift(high)), body, d.one(POS, NEG, NONNEG, NONPOS)


GENERATORS = {
    "mean_value": mean_value,
    "exp_taylor": lambda d: (d.term(), d.one(1, 3, 5, 9)),
}


def rule(name, *arguments):
    return lambda: RULES[name](*arguments)


def on_unit(body, *witnesses):
    return rule("mean_value", UNIT, body, POS, *witnesses)


MISUSES = [
    (
        "not a finite interval",
        rule("mean_value", UNIT._replace(high=None), z, POS),
        rule("mean_value", UNIT._replace(variable=at(x, n).atom), at(x, n), POS),
    ),
    ("is an integer", rule("mean_value", UNIT._replace(variable=i.atom), i, POS)),
    ("may jump", on_unit(make("floor", at(f, z))), on_unit(at(x, z), F_IS_SMOOTH)),
    ("not a sum or a product", on_unit(total(UNIT._replace(variable=a.atom), a * z))),
    (
        "dependent ranges",
        on_unit(bind("sum", i.atom, 1, make("floor", z), at(x, i))),
        on_unit(bind("sum", i.atom, 1, m, bind("sum", j.atom, 1, i, make("exp", z * j)))),
    ),
    ("not an odd degree", rule("exp_taylor", a, 2), rule("exp_taylor", a, -1)),
]
