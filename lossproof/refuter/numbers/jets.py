"""Forward-mode derivatives. Jets nest, one level for each derivative being taken."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from lossproof.refuter.limits import Abstain, Undefined, meter
from lossproof.refuter.numbers.reals import ONE, ZERO, Real, add_reals, multiply_reals
from lossproof.refuter.numbers.signs import sign

Value = Any  # a Real or a Jet


class Infinitesimal:
    """An infinitesimal step. `kinked` records that its direction decided a comparison."""

    def __init__(self, depth: int) -> None:
        self.depth, self.kinked = depth, False


class Jet:
    """`value + slope * step`. Both parts may be jets of shallower steps."""

    __slots__ = ("slope", "step", "value")

    def __init__(self, step: Infinitesimal, value: Value, slope: Value) -> None:
        meter.spend(3)
        self.step, self.value, self.slope = step, value, slope

    def __add__(self, other: Value) -> Jet:
        if type(other) is not Jet or other.step.depth < self.step.depth:
            return Jet(self.step, self.value + other, self.slope)
        if other.step is not self.step:
            return other + self
        return Jet(self.step, self.value + other.value, self.slope + other.slope)

    def __mul__(self, other: Value) -> Jet:
        if type(other) is not Jet or other.step.depth < self.step.depth:
            return Jet(self.step, multiply([self.value, other]), multiply([self.slope, other]))
        if other.step is not self.step:
            return other * self
        slope = add([multiply([self.value, other.slope]), multiply([self.slope, other.value])])
        return Jet(self.step, multiply([self.value, other.value]), slope)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Jet:
        return Jet(self.step, -self.value, -self.slope)

    def __sub__(self, other: Value) -> Jet:
        return self + -other

    def __rsub__(self, other: Value) -> Jet:
        return -self + other


def add(terms: list[Value]) -> Value:
    if Jet not in map(type, terms):
        return add_reals(terms)
    step = max((term.step for term in terms if type(term) is Jet), key=lambda step: step.depth)
    values, slopes = zip(*(_split(term, step) for term in terms), strict=True)
    return Jet(step, add(list(values)), add(list(slopes)))


def multiply(factors: list[Value]) -> Value:
    if Jet not in map(type, factors):
        return multiply_reals(factors)
    if len(factors) == 1:
        return factors[0]
    middle = len(factors) // 2
    return multiply(factors[:middle]) * multiply(factors[middle:])


def base(value: Value) -> Real:
    """The value with every step at zero."""
    while type(value) is Jet:
        value = value.value
    return value


def chain(jet: Jet, function: Callable[[Value], Value], slope: Callable[[Value], Value]) -> Jet:
    value = function(jet.value)
    try:
        return Jet(jet.step, value, multiply([slope(jet.value), jet.slope]))
    except Undefined:
        # The whole may still be smooth, as sqrt(a**4) is at 0.
        raise Abstain("the chain rule does not apply") from None


def side(value: Value) -> int:
    """The sign just after the steps are taken."""
    if type(value) is not Jet:
        return sign(value)
    if found := sign(base(value)):
        return found
    if Jet in (type(value.value), type(value.slope)) or not (found := sign(value.slope)):
        raise Abstain("a kink that first derivatives do not resolve")
    value.step.kinked = True
    return found


def differentiate(
    function: Callable[[Value], Value], at: Value, steps: list[Infinitesimal]
) -> Value:
    """The derivative at a point. `steps` are those of the derivatives around this one."""

    def one_sided(direction: Real) -> tuple[Value, bool]:
        steps.append(step := Infinitesimal(len(steps)))
        try:
            return _split(function(Jet(step, at, direction)), step)[1] * direction, step.kinked
        except Undefined:
            if step.kinked:
                raise Abstain("a branch beside the point is undefined at it") from None
            raise
        finally:
            steps.pop()

    right, kinked = one_sided(ONE)
    if not kinked:
        return right
    if sign(base(right - one_sided(-ONE)[0])):
        raise Undefined("a derivative at a kink, where the slopes on the two sides differ")
    raise Abstain("a derivative at a possible kink")


def _split(value: Value, step: Infinitesimal) -> tuple[Value, Value]:
    return (
        (value.value, value.slope) if type(value) is Jet and value.step is step else (value, ZERO)
    )
