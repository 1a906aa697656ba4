"""The values of a variable that has a law, with their chances or their density and moments."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from math import comb, factorial, prod

from flint import fmpq
from sympy import oo

from lossproof import language
from lossproof.language import Law
from lossproof.refuter.evaluator import compiled
from lossproof.refuter.limits import Abstain, meter
from lossproof.refuter.moments.outcomes import Continuum, Member, Table
from lossproof.refuter.numbers.functions import divide, integer, power
from lossproof.refuter.numbers.jets import Value, add, multiply, side
from lossproof.refuter.numbers.reals import HALF, ONE, ZERO, Real
from lossproof.refuter.numbers.signs import is_whole
from lossproof.refuter.probability.factors import at_node, law_density
from lossproof.refuter.probability.families import Family
from lossproof.refuter.worlds.world import Point


def is_finite(law: Law) -> bool:
    return law.variable.kind == "discrete" and not any(end.is_infinite for end in law.ends)


def law_table(family: Family, point: Point, member: Member, coin: Value | None) -> Table:
    """A hidden coin moves mass across the `middle`, one way or the other, and none on average."""
    law: Law = family.rule

    def value_of(expression: object) -> Value:
        return at_node(compiled(expression, family.indices), point, member)

    def density(x: Value) -> Value:
        if not family.is_continuous and not is_whole(x):
            return ZERO
        saved, point.randoms = point.randoms, {member: x}
        try:
            return law_density(family, point, member)
        finally:
            point.randoms = saved

    low, high = (None if end in (oo, -oo) else value_of(end) for end in law.ends)
    if is_finite(law):
        values = range(integer(low), integer(high) + 1)
        meter.spend(len(values))
        table = [(density(fmpq(k)), fmpq(k)) for k in values]
        if coin is not None:
            above = add([chance for chance, _ in table[1:]])
            table = [(chance * _tilt(coin, x != low, above), x) for chance, x in table]
        if not (table := [(chance, x) for chance, x in table if side(chance)]):
            raise Abstain("a law without any mass")
        return table
    if not family.is_continuous and low is None:
        raise Abstain("a sum over all the integers")

    @cache
    def moment(n: int) -> Value:
        named = law.formula.distribution if type(law.formula) is language.DensityFormula else None
        if named and type(named) in _MOMENTS and law == named.law(law.variable, law.given):
            return _MOMENTS[type(named)](n, *map(value_of, named.args))
        return plain.total(lambda x: power(x, fmpq(n)))

    plain = Continuum(density, low, high, moment, not family.is_continuous)
    return [(ONE, plain if coin is None else _tilted(plain, coin))]


def middle(values: Continuum) -> Real:
    """A value inside the support."""
    low, high = values.low, values.high
    if low is None:
        return ZERO if high is None else high - 1
    return low + 1 if high is None else (low + high) * HALF


def _tilt(coin: Value, is_above: bool, above: Value) -> Value:
    return 1 + (2 * coin - 1) * (int(is_above) - above)


def _tilted(plain: Continuum, coin: Value) -> Continuum:
    upper = plain._replace(low=middle(plain))
    above = upper.total(lambda x: ONE)

    @cache
    def moment(n: int) -> Value:
        part = upper.total(lambda x: power(x, fmpq(n)))
        return plain.moment(n) + (2 * coin - 1) * (part - above * plain.moment(n))

    def density(x: Value) -> Value:
        return multiply([plain.density(x), _tilt(coin, side(x - upper.low) >= 0, above)])

    return plain._replace(density=density, moment=moment)


def _located(n: int, mean: Value, scale: Value, even: Callable[[int], int]) -> Value:
    """Of mean + scale · Z, for a symmetric Z with these even moments."""
    return add(
        [
            multiply([fmpq(comb(n, k) * even(k)), *[scale] * k, *[mean] * (n - k)])
            for k in range(0, n + 1, 2)
        ]
    )


def _rising(x: Value, n: int) -> Value:
    return multiply([x + k for k in range(n)])


def normal_moment(n: int, mean: Value, sd: Value) -> Value:
    return _located(n, mean, sd, lambda k: prod(range(1, k, 2)))


def uniform_moment(n: int, low: Value, high: Value) -> Value:
    return add([multiply([*[low] * k, *[high] * (n - k)]) for k in range(n + 1)]) * fmpq(1, n + 1)


def _poisson_moment(n: int, rate: Value) -> Value:
    moments = [ONE]
    for m in range(n):
        moments.append(rate * add([moments[k] * comb(m, k) for k in range(m + 1)]))
    return moments[n]


# E[Xⁿ] in closed form. It is exact, and a polynomial in a mean that is itself random.
_MOMENTS: dict[type, Callable[..., Value]] = {
    language.Normal: normal_moment,
    language.Laplace: lambda n, mean, scale: _located(n, mean, scale, factorial),
    language.Uniform: uniform_moment,
    language.Exponential: lambda n, rate: divide(fmpq(factorial(n)), power(rate, fmpq(n))),
    language.Gamma: lambda n, shape, rate: divide(_rising(shape, n), power(rate, fmpq(n))),
    language.Beta: lambda n, a, b: divide(_rising(a, n), _rising(a + b, n)),
    language.Poisson: _poisson_moment,
}
