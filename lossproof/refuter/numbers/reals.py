"""Real numbers: an exact rational, or a ball that remembers how it was computed.

Nothing here checks a domain. Callers do that first, so every ball stands for a finite real.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import Any

import flint
from flint import arb, fmpq

from lossproof.refuter.limits import BITS, meter

Real = Any  # fmpq or Ball
ZERO, ONE, HALF = fmpq(0), fmpq(1), fmpq(1, 2)
EXACT_BITS = 4096  # a longer rational is carried as a ball


def _whole_power(base: arb, exponent: arb) -> arb:
    # flint gives up on a base that may be zero.
    return (
        arb(0, base.abs_upper() ** exponent)
        if exponent > 0 and base.contains(0)
        else base**exponent
    )


_OPERATIONS: dict[str, Callable[..., arb]] = {
    "add": lambda first, *rest: sum(rest, first),
    "mul": lambda first, *rest: math.prod(rest, start=first),
    "whole_power": _whole_power,
    "power": lambda base, exponent: base**exponent,
    "long": lambda value: value,
    "unknown": lambda value: value,
    "index": lambda value: value,
    "nearby": lambda label: arb(0, arb(2) ** -flint.ctx.prec),
    "far": lambda edge, direction: arb.nan(),
    "positive": lambda *label: arb.nan(),
    "pi": arb.pi,
    "euler": arb.const_euler,
    "catalan": arb.const_catalan,
}


def _operation(name: Any) -> Callable[..., arb]:
    return name if callable(name) else _OPERATIONS.get(name) or getattr(arb, name)


class Ball:
    """`operation(*args)`, enclosed by `box`.

    Four operations are variables, and make all that is computed from them `varying`.
    "unknown" is a value that is being solved for or integrated over, and "index" an integer that
    is being summed over. "far" is any integer beyond an edge, so whatever is certified of it
    holds for all of them. "positive" is a positive number of which nothing else is known, the
    same one wherever its arguments are the same. "nearby" is any number close enough to 0.
    The operation of an integral or a series is a function that encloses it.
    """

    __slots__ = ("args", "bits", "box", "operation", "varying")

    def __init__(self, operation: Any, *args: Real) -> None:
        self.operation, self.args, self.bits = operation, args, BITS
        self.varying: bool = operation in ("unknown", "index", "far", "positive")
        boxes = []
        for arg in args:
            if type(arg) is Ball:
                boxes.append(arg.box)
                self.varying |= arg.varying
            else:
                boxes.append(arb(arg))
        meter.spent += 2
        self.box: arb = _operation(operation)(*boxes)

    def __add__(self, other: Real) -> Real:
        if type(other) is Ball:
            return Ball("add", self, other)
        if isinstance(other, fmpq | int):
            return Ball("add", self, fmpq(other)) if other else self
        return NotImplemented

    def __mul__(self, other: Real) -> Real:
        if type(other) is Ball:
            return Ball("mul", self, other)
        if isinstance(other, fmpq | int):
            return self if other == 1 else Ball("mul", self, fmpq(other)) if other else ZERO
        return NotImplemented

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Real:
        return self * -1

    def __sub__(self, other: Real) -> Real:
        return ZERO if other is self else self + -other

    def __rsub__(self, other: Real) -> Real:
        return -self + other


def enclose(value: Real, bits: int = BITS) -> arb:
    """A ball around the value, computed with at least this precision."""
    saved, flint.ctx.prec = flint.ctx.prec, bits
    try:
        return _refine(value, bits)
    finally:
        flint.ctx.prec = saved


def _refine(value: Real, bits: int) -> arb:
    if type(value) is not Ball:
        return arb(value)
    if value.bits < bits:
        name = value.operation
        meter.spend(2 + (bits // 512 if name in ("add", "mul") else (bits // 256) ** 2))
        boxes = [_refine(arg, bits) for arg in value.args]
        value.box, value.bits = _operation(name)(*boxes), bits
    return value.box


def add_reals(terms: Iterable[Real]) -> Real:
    exact, balls = ZERO, []
    for term in terms:
        if type(term) is Ball:
            balls.append(term)
        elif (exact := exact + term).height_bits() > EXACT_BITS:
            balls.append(Ball("long", exact))
            exact = ZERO
    return _join("add", balls, exact, ZERO)


def multiply_reals(factors: Iterable[Real]) -> Real:
    exact, balls = ONE, []
    for factor in factors:
        if type(factor) is Ball:
            balls.append(factor)
        elif (exact := exact * factor).height_bits() > EXACT_BITS:
            balls.append(Ball("long", exact))
            exact = ONE
    return _join("mul", balls, exact, ONE) if exact else ZERO


def _join(operation: str, balls: list[Real], exact: fmpq, neutral: fmpq) -> Real:
    if not balls:
        return exact
    if exact != neutral:
        balls.append(exact)
    return balls[0] if len(balls) == 1 else Ball(operation, *balls)


def whole_power(base: Real, exponent: int) -> Real:
    """For a base that is not zero if the exponent is negative."""
    if exponent in (0, 1):
        return base if exponent else ONE
    if type(base) is Ball:
        return Ball("whole_power", base, fmpq(exponent))
    if base.height_bits() <= 1:
        return base if exponent % 2 else base * base
    if base.height_bits() * abs(exponent) <= EXACT_BITS:
        return base**exponent
    return Ball("whole_power", base, fmpq(exponent))


def positive_power(base: Real, exponent: Real) -> Real:
    """For a positive base."""
    if type(exponent) is not Ball and exponent.q == 1:
        return whole_power(base, int(exponent.p))
    if type(base) is not Ball:
        if base == 1:
            return ONE
        if type(exponent) is not Ball and exponent.q <= 64:
            degree = int(exponent.q)
            root = fmpq(base.p.root(degree), base.q.root(degree))
            if root**degree == base:
                return whole_power(root, int(exponent.p))
    return Ball("power", base, exponent)


def afresh(value: Any, done: dict[Ball, Ball]) -> Any:
    """A copy at the starting precision, whatever precision the original has reached."""
    if type(value) is Ball and value not in done:
        done[value] = Ball(value.operation, *(afresh(arg, done) for arg in value.args))
    return done[value] if type(value) is Ball else value


def without_integrals(value: Real) -> Real:
    """The value if each "positive" number in it were 1."""
    if type(value) is not Ball or not value.varying:
        return value
    if value.operation == "positive":
        return ONE
    return Ball(value.operation, *map(without_integrals, value.args))


def rough(value: Real) -> float:
    """A float near the value. It steers searches and certifies nothing."""
    return float(value.box if type(value) is Ball else arb(value))


def from_float(value: float) -> fmpq:
    return fmpq(*value.as_integer_ratio())
