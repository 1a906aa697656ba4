"""An integrand as a formula in one variable, found by running it once at a probe.

A ball remembers how it was computed, so the run leaves a formula. That formula is the integrand
wherever each sign that the run asked for comes out the same.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from flint import fmpq

from lossproof.refuter.limits import Abstain, Undefined, meter
from lossproof.refuter.numbers.forms import Forms
from lossproof.refuter.numbers.jets import Jet, Value
from lossproof.refuter.numbers.reals import Ball, Real
from lossproof.refuter.numbers.signs import recording, sign

Integrand = Callable[[Real], Value]


class Divergent(Undefined):
    """An integral or a series certainly diverges."""


class Trace(NamedTuple):
    variable: Ball
    value: Value
    decisions: dict[Ball, int]  # the value holds wherever these keep their signs


def trace(integrand: Integrand, variable: Ball) -> Trace:
    """Raises `Undefined` only if the integrand is so on a whole interval, or at an index."""
    failure, value = None, None
    with recording() as asked:
        try:
            value = integrand(variable)
        except Undefined as undefined:
            failure = undefined
    decisions = {}
    for ball, found in asked.items():
        if not mentions(ball, variable):
            sign(ball)  # an integral around this one may depend on it
        elif not found:
            if not Forms().of(ball).top.is_zero():
                raise Abstain("the probe fell on a kink")
        elif not is_evidently_positive(ball):
            decisions[ball] = found
    if failure:
        raise failure
    return Trace(variable, value, decisions)


def varying_parts(value: Real) -> list[Ball]:
    """Each varying ball in a formula, after those that it is computed from."""
    found: dict[Ball, None] = {}

    def visit(part: Real) -> None:
        if is_varying(part) and part not in found:
            for arg in part.args:
                visit(arg)
            found[part] = None

    visit(value)
    meter.spend(len(found))
    return list(found)


def is_varying(value: Real) -> bool:
    return type(value) is Ball and value.varying


def mentions(value: Real, variable: Ball) -> bool:
    return variable in varying_parts(value)


def is_evidently_positive(value: Real, *, or_zero: bool = False) -> bool:
    """From the shape of the formula alone."""
    if not is_varying(value):
        return bool((value.box if type(value) is Ball else value) > 0)
    args = value.args
    if value.operation == "mul":
        return all(is_evidently_positive(arg, or_zero=or_zero) for arg in args)
    if value.operation == "add":
        if not all(is_evidently_positive(arg, or_zero=True) for arg in args):
            return False
        return or_zero or any(map(is_evidently_positive, args))
    if value.operation == "whole_power":
        return (or_zero and args[1].p % 2 == 0) or is_evidently_positive(args[0])
    return value.operation in ("exp", "power", "erfc")


def parts(value: Value) -> Iterator[Real]:
    """A value and all its slopes."""
    if type(value) is Jet:
        yield from (*parts(value.value), *parts(value.slope))
    else:
        yield value


def partwise(total: Callable[[Real], Real], value: Value) -> Value:
    """Integrate or sum a value and each of its slopes.

    The point of the derivative is a small ball (see `nearby`), so the bounds on a slope hold
    throughout a neighbourhood. That is what lets the derivative pass inside.
    """
    if type(value) is not Jet:
        return total(value)
    whole = partwise(total, value.value)
    try:
        return Jet(value.step, whole, partwise(total, value.slope))
    except Divergent:
        raise Abstain("a derivative that does not pass under its integral") from None


def nearby(at: Value, depth: int) -> Value:
    return at + Ball("nearby", fmpq(depth))


def outline(value: Any, variable: Ball) -> Any:
    """Equal for two formulas that were computed alike."""
    if type(value) is not Ball:
        return value
    meter.spend(1)
    return value is variable or (value.operation, *(outline(arg, variable) for arg in value.args))
