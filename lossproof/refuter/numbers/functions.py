"""The real functions that a statement may use, each with its domain and its derivative."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress

import sympy
from flint import fmpq

from lossproof.refuter.limits import Abstain, Undefined, meter
from lossproof.refuter.numbers import signs
from lossproof.refuter.numbers.jets import Jet, Value, add, base, chain, multiply, side
from lossproof.refuter.numbers.reals import HALF, ONE, ZERO, Ball, Real, positive_power, whole_power
from lossproof.refuter.numbers.signs import as_integer, is_whole, sign

Unary = Callable[[Value], Value]
_EXACT_FACTORS = 400


def power(x: Value, exponent: Value) -> Value:
    if type(exponent) is Jet:
        if sign(base(x)) > 0:
            return exp(multiply([exponent, log(x)]))
        power(base(x), base(exponent))
        raise Abstain("a varying power of a base that is not positive")
    if type(x) is Jet:
        if type(exponent) is fmpq and not exponent:
            return ONE
        if not sign(base(x) if not _is_natural(exponent) else ONE):
            power(ZERO, exponent)
            raise Abstain("a root of zero under a derivative")
        return chain(x, lambda u: power(u, exponent), lambda u: power(u, exponent - 1) * exponent)
    if _is_natural(exponent):
        return whole_power(x, int(exponent.p))
    if (x_sign := sign(x)) > 0:
        return positive_power(x, exponent)
    if x_sign == 0:
        if (exponent_sign := sign(exponent)) < 0:
            raise Undefined("division by zero")
        return ZERO if exponent_sign else ONE
    if not is_whole(exponent):
        raise Undefined("a fractional power of a negative number")
    if type(exponent) is Ball and exponent.varying:
        return Ball("cos_pi", exponent) * positive_power(-x, exponent)
    return whole_power(x, as_integer(exponent))


def _is_natural(value: Real) -> bool:
    return type(value) is fmpq and value.q == 1 and value >= 0


def inverse(x: Value) -> Value:
    return power(x, -ONE)


def divide(x: Value, y: Value) -> Value:
    return multiply([x, inverse(y)])


def sqrt(x: Value) -> Value:
    return power(x, HALF)


def pi() -> Real:
    return Ball("pi")


def _smooth(
    name: str,
    slope: Unary,
    exact: tuple[int, int] | None = (0, 0),
    *,
    domain: Callable[[Real], bool] | None = None,
    outside: str = "",
    undoes: str = "",
) -> Unary:
    """The function that flint calls `name`. `exact` is a point and its value there."""

    def function(x: Value) -> Value:
        if type(x) is Jet:
            return chain(x, function, slope)
        if domain and not domain(x):
            raise Undefined(outside)
        if type(x) is Ball:
            if x.operation == undoes:
                return x.args[0]
        elif exact and x == exact[0]:
            return fmpq(exact[1])
        return Ball(name, x)

    return function


def _positive(x: Real) -> bool:
    return sign(x) > 0


def _no_pole(x: Real) -> bool:
    return sign(x) > 0 or not is_whole(x)


exp: Unary = _smooth("exp", lambda x: exp(x), (0, 1), undoes="log")
log = _smooth(
    "log",
    inverse,
    (1, 0),
    domain=_positive,
    outside="the log of a number that is not positive",
    undoes="exp",
)


def _wave(function: Unary, first_zero: fmpq) -> Unary:
    """Makes the value exact at its zeros, which are `first_zero` half turns on."""

    def wave(x: Value) -> Value:
        value = function(x)
        if type(value) is Ball and not value.varying and value.box.contains(0):
            with suppress(Abstain):
                return ZERO if is_whole(divide(x, pi()) - first_zero) else value
        return value

    return wave


sin: Unary = _wave(_smooth("sin", lambda x: cos(x), undoes="asin"), ZERO)
cos: Unary = _wave(_smooth("cos", lambda x: -sin(x), (0, 1)), HALF)
atan = _smooth("atan", lambda x: inverse(1 + x * x))
asinh = _smooth("asinh", lambda x: power(1 + x * x, -HALF))
erf = _smooth("erf", lambda x: 2 * divide(exp(-x * x), sqrt(pi())))
erfc = _smooth("erfc", lambda x: -2 * divide(exp(-x * x), sqrt(pi())), (0, 1))
asin = _smooth(
    "asin",
    lambda x: power(1 - x * x, -HALF),
    domain=lambda x: sign(1 - x * x) >= 0,
    outside="an inverse sine or cosine of a number beyond 1",
)
acosh = _smooth(
    "acosh",
    lambda x: power(x * x - 1, -HALF),
    (1, 0),
    domain=lambda x: sign(x - 1) >= 0,
    outside="acosh of a number below 1",
)
loggamma = _smooth(
    "lgamma",
    lambda x: polygamma(ZERO, x),
    (1, 0),
    domain=_positive,
    outside="loggamma of a number that is not positive",
)


def gamma(x: Value) -> Value:
    if type(x) is Jet:
        return chain(x, gamma, lambda u: gamma(u) * polygamma(ZERO, u))
    if not _no_pole(x):
        raise Undefined("a pole of gamma or factorial")
    if type(x) is fmpq and x.q == 1 and x <= _EXACT_FACTORS:
        return fmpq(math.factorial(int(x.p) - 1))
    meter.spend(10)
    return Ball("gamma", x)


def polygamma(order: Value, x: Value) -> Value:
    if not 0 <= (n := integer(order)) <= 50:
        raise Abstain("polygamma of this order")
    if type(x) is Jet:
        return chain(x, lambda u: polygamma(order, u), lambda u: polygamma(order + 1, u))
    if not _no_pole(x):
        raise Undefined("a pole of polygamma")
    meter.spend(20 + 80 * bool(n))
    if n == 0:
        return Ball("digamma", x)
    if sign(x) < 0:
        raise Abstain("polygamma of a negative number")
    return Ball("zeta", fmpq(n + 1), x) * (gamma(fmpq(n + 1)) * (-1) ** (n + 1))


def integer(x: Value) -> int:
    if type(x) is Jet:
        raise Abstain("a derivative by an integer")
    return as_integer(x)


def _gammas(above: list[Value], below: list[Value]) -> Value:
    if not all(_no_pole(base(x)) for x in above + below):
        raise Abstain("conventions differ where poles of gamma meet")
    return divide(multiply([gamma(x) for x in above]), multiply([gamma(x) for x in below]))


def _is_short_count(k: Value) -> bool:
    return type(k) is fmpq and k.q == 1 and abs(k) <= _EXACT_FACTORS


def rising(x: Value, k: Value) -> Value:
    if not _is_short_count(k):
        return _gammas([x + k], [x])
    meter.spend(abs(count := int(k.p)))
    if count < 0:
        return inverse(rising(x + k, -k))
    return multiply([x + j for j in range(count)])


def binomial(n: Value, k: Value) -> Value:
    if _is_natural(n) and _is_natural(k):
        k = min(k, n - k)
    if type(k) is fmpq and k.q == 1 and k < 0:
        if type(n) is fmpq and n.q == 1 and n < 0:
            raise Abstain("conventions differ for two negative integers")
        return ZERO
    if _is_short_count(k):
        return divide(rising(n - k + 1, k), gamma(k + 1))
    return _gammas([n + 1], [k + 1, n - k + 1])


def harmonic(n: Value, order: Value = ONE) -> Value:
    if _is_short_count(n) and n >= 0:
        meter.spend(3 * int(n.p))
        return add([power(fmpq(k), -order) for k in range(1, int(n.p) + 1)])
    if integer(order) != 1:
        raise Abstain("a long harmonic number of higher order")
    return polygamma(ZERO, n + 1) + Ball("euler")


def absolute(x: Value) -> Value:
    return x * side(x)


def floor(x: Value) -> Value:
    below = signs.floor(base(x))
    return fmpq(below - (type(x) is Jet and side(x - below) < 0))


def _extreme(direction: int) -> Callable[..., Value]:
    def function(*values: Value) -> Value:
        best = values[0]
        for value in values[1:]:
            if side(value - best) == direction:
                best = value
        return best

    return function


def _heaviside(x: Value, at_zero: Value = HALF) -> Value:
    return (at_zero, ONE, ZERO)[side(x)]


def _tanh(x: Value) -> Value:
    return 1 - 2 * inverse(exp(2 * x) + 1)


def _sinh(x: Value) -> Value:
    return (exp(x) - exp(-x)) * HALF


def _cosh(x: Value) -> Value:
    return (exp(x) + exp(-x)) * HALF


def _atanh(x: Value) -> Value:
    return log(divide(1 + x, 1 - x)) * HALF


def _acos(x: Value) -> Value:
    return ZERO if type(x) is fmpq and x == 1 else pi() * HALF - asin(x)


def _atan2(y: Value, x: Value) -> Value:
    if sign(base(x)) > 0:
        return atan(divide(y, x))
    if height := side(y):
        return pi() * fmpq(height, 2) - atan(divide(x, y))
    if not sign(base(x)):
        raise Undefined("atan2(0, 0)")
    return pi()


FUNCTIONS: dict[type, Callable[..., Value]] = {
    sympy.Pow: power,
    sympy.exp: exp,
    sympy.log: lambda x, to=None: log(x) if to is None else divide(log(x), log(to)),
    sympy.Abs: absolute,
    sympy.sign: lambda x: fmpq(side(x)),
    sympy.Max: _extreme(1),
    sympy.Min: _extreme(-1),
    sympy.Heaviside: _heaviside,
    sympy.KroneckerDelta: lambda a, b: ZERO if side(a - b) else ONE,
    sympy.floor: floor,
    sympy.ceiling: lambda x: -floor(-x),
    sympy.frac: lambda x: x - floor(x),
    sympy.Mod: lambda a, b: a - b * floor(divide(a, b)),
    sympy.gamma: gamma,
    sympy.loggamma: loggamma,
    sympy.polygamma: polygamma,
    sympy.digamma: lambda x: polygamma(ZERO, x),
    sympy.trigamma: lambda x: polygamma(ONE, x),
    sympy.beta: lambda *u: multiply([_gammas([], [u[0] + u[-1]]), gamma(u[0]), gamma(u[-1])]),
    sympy.factorial: lambda x: gamma(x + 1),
    sympy.binomial: binomial,
    sympy.RisingFactorial: rising,
    sympy.FallingFactorial: lambda x, k: rising(x - k + 1, k),
    sympy.harmonic: harmonic,
    sympy.erf: erf,
    sympy.erfc: erfc,
    sympy.sin: sin,
    sympy.cos: cos,
    sympy.tan: lambda x: divide(sin(x), cos(x)),
    sympy.cot: lambda x: divide(cos(x), sin(x)),
    sympy.sec: lambda x: inverse(cos(x)),
    sympy.csc: lambda x: inverse(sin(x)),
    sympy.asin: asin,
    sympy.acos: _acos,
    sympy.atan: atan,
    sympy.acot: lambda x: atan(inverse(x)) if side(x) else pi() * HALF,
    sympy.asec: lambda x: _acos(inverse(x)),
    sympy.acsc: lambda x: asin(inverse(x)),
    sympy.atan2: _atan2,
    sympy.sinh: _sinh,
    sympy.cosh: _cosh,
    sympy.tanh: _tanh,
    sympy.coth: lambda x: inverse(_tanh(x)),
    sympy.sech: lambda x: inverse(_cosh(x)),
    sympy.csch: lambda x: inverse(_sinh(x)),
    sympy.asinh: asinh,
    sympy.acosh: acosh,
    sympy.atanh: _atanh,
    sympy.acoth: lambda x: _atanh(inverse(x)),
    sympy.asech: lambda x: acosh(inverse(x)),
    sympy.acsch: lambda x: asinh(inverse(x)),
}

CONSTANTS: dict[sympy.Basic, Callable[[], Real]] = {
    sympy.pi: pi,
    sympy.E: lambda: exp(ONE),
    sympy.EulerGamma: lambda: Ball("euler"),
    sympy.Catalan: lambda: Ball("catalan"),
    sympy.GoldenRatio: lambda: (1 + sqrt(fmpq(5))) * HALF,
}
