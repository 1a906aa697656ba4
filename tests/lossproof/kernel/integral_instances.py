"""Arguments for the rules of integrals and series, and calls of them that must be refused.

They hold no free variable, so that each quadrature is done once. The flag `convergence` is drawn
as 0 or 1 and not as a bool: a rule and its twin share their conditions, and count as one form.
"""

from fractions import Fraction

from lossproof.kernel.calculus import differentiate
from lossproof.kernel.domains import Domain, opened
from lossproof.kernel.logic import RULES
from lossproof.kernel.terms import NEG, POS, ZERO, bind, lift, make
from tests.lossproof.kernel.drawing import a, half, i, j, variables

(z,) = variables("z")
NIL, ONE = lift(0), lift(1)
POLE, DECAY, BELL = make("inv", z), make("exp", -z), make("exp", -z * z + z)
HALVING = make("pow", half, i)


def over(low, high, variable=z):
    return Domain(variable.atom, *(None if end is None else lift(end) for end in (low, high)))


LINE, RAY, UNIT, NATURALS = over(None, None), over(0, None), over(0, 1), over(0, None, i)


def twin(d):
    return d.one(0, 0, 1)


def number(d, *options):
    return lift(d.choice(options))


def finite(d):
    return d.one(UNIT, over(1, 3), over(3, 1), over(-1, 1), over(-2, -1), over(1, -1))


def domain(d):
    return d.one(finite(d), RAY, LINE, over(1, None), over(None, -1))


def body(d):
    return d.one(POLE, POLE * POLE, DECAY, BELL, BELL * z)


def covered(d):
    """A domain and a cover. Each of the four bounds fails alone on some draws."""
    return over(d.one(-2, half, half, 3), d.one(-2, 1, 1, 3)), over(0, Fraction(5, 2))


def step(u):
    return make("test", u, label=POS)


def equal_integrands(d):
    outside, inside = step(-z) + step(z - Fraction(5, 2)), step(z - Fraction(1, 4))
    return *covered(d), DECAY, DECAY + d.one(outside, outside, inside), twin(d)


def bounded_factor(d):
    factor = d.one(make("sin", z), make("inv", z + 1), make("inv", z - Fraction(11, 4)))
    factor = d.one(factor, make("inv", z - Fraction(1, 3)))
    part, cover = over(d.one(-2, 0, 0, 3), d.one(-2, 1, 1, 3)), over(0, Fraction(5, 2))
    return part, cover, d.one(DECAY, DECAY, POLE), factor, lift(4)


def restriction(d):
    pole = make("inv", z - d.one(-1, 1, Fraction(11, 4)))
    return *covered(d), pole


def linearity(d):
    if d.random() < 0.2:
        return NATURALS, twin(d), (lift(2), HALVING), (ONE, d.one(HALVING * i, ONE))
    return domain(d), twin(d), (lift(2), body(d)), (number(d, -2, 1), body(d))


def sum_comes_out(d):
    span = j.atom, ONE, number(d, 2, 2, -2)
    return RAY, span, make("exp", -z * d.one(j, j - 1)), twin(d)


def fubini(d):
    outer, inner = (over(*d.one((0, 1), (1, -2), (0, None)), v) for v in (z, a))
    return outer, inner, make("exp", -z - a * 2) * d.one(ONE, make("exp", z * 2), z * z + a * a + 1)


def integral_sign(d):
    where = d.one(UNIT, UNIT, over(1, 0), RAY)
    return where, d.one(DECAY, DECAY, POLE, -DECAY), d.flag()


def affine_substitution(d):
    if d.random() < 0.2:
        return NATURALS, HALVING * i, ONE, number(d, -2, 1), POS, twin(d)
    return domain(d), d.one(POLE, BELL), number(d, -2, half), ONE, d.one(NEG, POS), twin(d)


def above_zero(d):
    return over(d.one(0, 1, 2, -2), d.one(None, 3, 3, -1)), d.one(DECAY, DECAY, POLE)


def power_substitution(d):
    c = d.one(2, 2, -1, -1, 0)
    return *above_zero(d), lift(c), d.one(POS if c > 0 else NEG, d.one(NEG, POS)), twin(d)


def smooth_substitution(d):
    outer = d.one(DECAY, make("inv", z * z + 1), POLE * POLE)
    inner = d.one(z * z, z * z + step(z - 3), z + step(z))
    return d.one(over(-1, 1), over(1, 3), over(-1, 2)), outer, inner


def antiderivative(d):
    jump = BELL * step(z - half)
    options = (
        BELL,
        BELL * z,
        jump,
        make("atan", z),
        make("atan", z) * step(z),
        make("inv", z * z + 1),
    )
    return d.one(UNIT, over(3, 1), RAY, LINE, over(1, None)), d.choice(options), d.one(0, 1)


def constant_slope(d):
    u, sign = d.one((-z, POS), (z, POS), (z - 1, POS), (z - half, ZERO))
    return d.one(RAY, UNIT), u * make("test", u, label=sign)


def positive(d):
    return number(d, half, Fraction(3, 2), 2, 2, -half)


def weights(d, count):
    return tuple(map(lift, (1, 2, -3)[:count] if d.flag() else (1, 0, 0)[:count]))


def beta_integral(d):
    where = d.one(UNIT, over(1, 3), over(1, 3), over(3, 1))
    return where, positive(d), positive(d), weights(d, 3), twin(d)


def beta_integral_to_infinity(d):
    rest = number(d, 2, 2, 2, 0), number(d, 2, 2, -1, 0), weights(d, 3), twin(d)
    return z.atom, positive(d), positive(d), *rest


def ratio(d):
    return number(d, half, -half, 0, 2, -2)


GENERATORS = {
    "equal_integrands": equal_integrands,
    "constant_factor": lambda d: (domain(d), number(d, 0, -2), body(d), d.flag()),
    "linearity": linearity,
    "sum_comes_out": sum_comes_out,
    "fubini": fubini,
    "integral_sign": integral_sign,
    "bounded_factor": bounded_factor,
    "reversed_range": lambda d: (finite(d), body(d), twin(d)),
    "split_range": lambda d: (domain(d), d.one(POLE * POLE, BELL), number(d, -1, half), twin(d)),
    "restriction": restriction,
    "series_start": lambda d: (NATURALS, d.one(HALVING * i, ONE), number(d, -2, 3), d.flag()),
    "affine_substitution": affine_substitution,
    "log_substitution": lambda d: (domain(d), d.one(DECAY, BELL), twin(d)),
    "exp_substitution": lambda d: (*above_zero(d), twin(d)),
    "power_substitution": power_substitution,
    "smooth_substitution": smooth_substitution,
    "smooth_integrand": lambda d: (finite(d), d.one(POLE, DECAY)),
    "antiderivative": antiderivative,
    "constant_slope": constant_slope,
    "gaussian_integral": lambda d: (z.atom, d.randrange(6), positive(d), number(d, 0, -1), twin(d)),
    "gamma_integral": lambda d: (
        z.atom, positive(d), positive(d), number(d, 1, 2, -half, 0), weights(d, 2), twin(d)
    ),
    "beta_integral": beta_integral,
    "beta_integral_to_infinity": beta_integral_to_infinity,
    "exponential_series": lambda d: (i.atom, d.randrange(3), ratio(d), twin(d)),
    "binomial_series": lambda d: (i.atom, d.one(0, 2), ratio(d), number(d, half, 0), twin(d)),
    "log_series": lambda d: (i.atom, ratio(d), twin(d)),
}  # fmt: skip


def rule(name, *arguments):
    return lambda: RULES[name](*arguments)


MISUSES = [
    ("not the end of a domain", lambda: bind("integral", z.atom, 0, 1, z)),
    ("runs from an integer upwards", rule("linearity", over(0, 3, i), False)),
    ("mentions its own variable", rule("integral_sign", over(z, None), z, False)),
    ("different variables", rule("restriction", UNIT, over(0, 1, a), z)),
    ("not covered", rule("restriction", RAY, UNIT, z)),
    ("not an integral or a series", lambda: opened(a.atom)),
    ("not an integral", rule("split_range", NATURALS, i, ONE, False)),
    ("not a series", rule("series_start", RAY, z, ONE, False)),
    ("constant depends", rule("constant_factor", UNIT, z, z, False)),
    ("an end depends", rule("sum_comes_out", over(0, j), (j.atom, ONE, ONE), z, False)),
    (
        "an end is infinite",
        rule("reversed_range", RAY, z, False),
        rule("smooth_integrand", RAY, z),
        rule("smooth_substitution", RAY, z, z),
        rule("beta_integral", RAY, ONE, ONE, (ONE, NIL, NIL), False),
    ),
    ("sign of a scale", rule("affine_substitution", UNIT, z, ONE, ONE, ZERO, False)),
    ("only be shifted", rule("affine_substitution", NATURALS, i, lift(2), ONE, POS, False)),
    ("not positive", rule("exp_substitution", LINE, z, False)),
    ("sign of a power", rule("power_substitution", RAY, z, ONE, ZERO, False)),
    ("no such moment", rule("gaussian_integral", z.atom, -1, ONE, ONE, False)),
    (
        "no such series",
        rule("exponential_series", z.atom, 0, ONE, False),
        rule("exponential_series", i.atom, -1, ONE, False),
    ),
    ("has no derivative", lambda: differentiate(make("order", z, 0), z.atom, frozenset())),
]
