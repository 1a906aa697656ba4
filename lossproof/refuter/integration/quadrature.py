"""One formula, integrated over an interval or summed from an index on."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, reduce
from typing import Any, NamedTuple

import flint
from flint import acb, arb

from lossproof.refuter.integration.asymptotics import Asymptotics
from lossproof.refuter.integration.tracing import (
    Divergent,
    is_evidently_positive,
    is_varying,
    outline,
    varying_parts,
)
from lossproof.refuter.limits import Abstain, meter
from lossproof.refuter.numbers import functions
from lossproof.refuter.numbers.reals import ONE, Ball, Real, add_reals, enclose, multiply_reals

FIRST_GOAL, FINE_GOAL = 24, 64  # bits
FINE_FROM = 1024  # the precision that must be asked of a ball before it takes the fine goal
STARTS = tuple(2**n for n in (3, 4, 6, 9, 13, 18, 24, 32, 48, 64))  # where an end is cut off
SERIES_STARTS = (16, 32, 64, 128, 512)
MAX_EVALUATIONS = 6000
MAX_BISECTIONS = 300
_NAN = acb(arb.nan(), arb.nan())


def _only(region: Callable[[acb], bool], function: Callable[[acb], acb]) -> Callable[[acb], acb]:
    return lambda z: function(z) if region(z) else _NAN


def _off_imaginary_cuts(z: acb) -> bool:
    return bool(abs(z.imag) < 1) or not z.real.contains(0)


# Each is finite only where it is analytic, as `acb.integral` requires when it sets its flag.
_ANALYTIC: dict[str, Callable[..., acb]] = {
    "add": lambda *terms: reduce(operator.add, terms),
    "mul": lambda *factors: reduce(operator.mul, factors),
    "whole_power": operator.pow,
    "power": lambda z, exponent: z.pow(exponent, analytic=True),
    "log": lambda z: z.log(analytic=True),
    "atan": _only(_off_imaginary_cuts, acb.atan),
    "asinh": _only(_off_imaginary_cuts, acb.asinh),
    "asin": _only(lambda z: abs(z.real) < 1, acb.asin),
    "acosh": _only(lambda z: z.real > 1, acb.acosh),
    "lgamma": _only(lambda z: z.real > 0, acb.lgamma),
    "zeta": lambda order, z: order.zeta(z) if z.real > 0 else _NAN,
    **{name: getattr(acb, name) for name in ("exp", "sin", "cos", "cos_pi", "erf", "erfc")},
    **{name: getattr(acb, name) for name in ("gamma", "digamma")},
}
_COSTS = {"erf": 30, "erfc": 30, "gamma": 15, "lgamma": 15, "digamma": 15, "zeta": 100, "power": 4}


class AnalyticFunction:
    """A traced value as a function of a complex ball."""

    def __init__(self, value: Real, variable: Ball) -> None:
        steps = [part for part in varying_parts(value) if part is not variable]
        if not all(step.operation in _ANALYTIC for step in steps):
            raise Abstain("an integrand that varies with something else")
        fixed = [arg for step in steps for arg in step.args if not is_varying(arg)]
        fixed += [] if is_varying(value) else [value]
        place = {id(part): at for at, part in enumerate([*fixed, variable, *steps])}
        self._constants = [acb(enclose(constant, flint.ctx.prec)) for constant in fixed]
        self._steps = [(_ANALYTIC[s.operation], [place[id(a)] for a in s.args]) for s in steps]
        self._result = place[id(value)]
        self.cost = 3 + sum(_COSTS.get(step.operation, len(step.args)) for step in steps)
        self.calls = 0

    def __call__(self, z: acb, analytic: bool = True) -> acb:
        self.calls += 1
        values = [*self._constants, z]
        for function, places in self._steps:
            values.append(function(*[values[at] for at in places]))
        return values[self._result]

    def on(self, box: arb) -> arb:
        meter.spend(self.cost)
        value = self(acb(box))
        return value.real if value.is_finite() else arb.nan()

    def integral(self, low: arb, high: arb, goal: int) -> arb:
        self.calls, tolerance = 0, arb(2) ** -goal
        allowed = max(min(MAX_EVALUATIONS, meter.left // self.cost), 1)
        found = acb.integral(
            self, low, high, rel_tol=tolerance, abs_tol=tolerance, eval_limit=allowed, use_heap=True
        )
        meter.spend(min(self.calls, allowed) * self.cost)
        if not found.is_finite():
            raise Abstain("an integral without a bound")
        return found.real


class End(NamedTuple):
    """One end of an interval: a number, or None for infinity. `inwards` is 1 at the lower end."""

    at: Real | None
    inwards: int

    def cuts(self, other: End, variable: Ball) -> Iterator[tuple[arb, Asymptotics]]:
        """Points ever nearer to this end, each with what holds from there on."""
        far = arb(0) if other.at is None else enclose(other.at)
        for start in STARTS:
            if self.at is None:
                cut, direction = arb(-self.inwards * start), -self.inwards
                fits = abs(far) + 1 < start
            else:
                cut = enclose(self.at, flint.ctx.prec) + arb(self.inwards) / start
                direction = self.inwards
                fits = other.at is None or abs(far - enclose(self.at)) * start > 2
            if fits:
                yield cut, Asymptotics(variable, self.at, direction, start)


def keeps_sign(value: Ball, expected: int, variable: Ball, low: End, high: End) -> bool:
    """Whether it certainly has this sign throughout the open interval."""
    cuts = []
    for end, other in ((low, high), (high, low)):
        for cut, beyond in end.cuts(other, variable):
            with suppress(Abstain):
                if beyond.sign(value) == expected:
                    cuts.append(cut)
                    break
        else:
            return False
    formula, pending = AnalyticFunction(value, variable), [(cuts[0], cuts[1])]
    for _ in range(MAX_BISECTIONS):
        a, b = pending.pop()
        if not formula.on(a.union(b)) * expected > 0:
            pending += [(a, middle := ((a + b) / 2).mid()), (middle, b)]
        if not pending:
            return True
    return False


class Enclosure:
    """The operation of a ball that stands for an integral or a series.

    It starts at a low precision, which decides most comparisons. Two that were computed alike
    are equal, so that they cancel.
    """

    def __init__(self, value: Real, variable: Ball, *limits: Any) -> None:
        self.value, self.variable = _with_logs_expanded(value, {}), variable
        self.limits = limits
        self._boxes: dict[int, arb] = {}

    def __call__(self) -> arb:
        goal = FINE_GOAL if flint.ctx.prec >= FINE_FROM else FIRST_GOAL
        if goal not in self._boxes:
            with flint.ctx.workprec(goal + 104):
                self._boxes[goal] = self.enclose(goal)
        return self._boxes[goal]

    def enclose(self, goal: int) -> arb:
        raise NotImplementedError

    @cached_property
    def _outline(self) -> tuple:
        return type(self), *(outline(part, self.variable) for part in (self.value, *self.limits))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Enclosure) and self._outline == other._outline

    def __hash__(self) -> int:
        return hash(type(self))

    def _best_tail(
        self, cuts: Iterator[tuple[Any, Asymptotics]], goal: int, *, discrete: bool = False
    ) -> tuple[Any, arb]:
        """The first cut whose tail is known closely enough, or else the last that has a bound."""
        best = None
        for cut, beyond in cuts:
            with suppress(Abstain):
                tail = beyond.tail(self.value, discrete=discrete)
                best = (cut, tail) if tail.is_finite() else best
                if tail.rad() < math.ldexp(1, -goal):
                    break
        if best is None:
            raise Abstain("a tail without a bound")
        return best


class IntegralEnclosure(Enclosure):
    """The limits are the two ends, in order, with None for infinity."""

    def enclose(self, goal: int) -> arb:
        formula = AnalyticFunction(self.value, self.variable)
        low, high = End(self.limits[0], 1), End(self.limits[1], -1)
        cuts, tails = [], arb(0)
        for end, other in ((low, high), (high, low)):
            cut = None if end.at is None else enclose(end.at, flint.ctx.prec)
            if cut is None or not formula.on(cut + arb(0, math.ldexp(1, -goal))).is_finite():
                cut, tail = self._best_tail(end.cuts(other, self.variable), goal)
                tails += tail
            cuts.append(cut)
        return formula.integral(cuts[0], cuts[1], goal) + tails


class SeriesEnclosure(Enclosure):
    """The one limit is the first index."""

    def enclose(self, goal: int) -> arb:
        formula, (first,) = AnalyticFunction(self.value, self.variable), self.limits
        with suppress(Abstain):
            far_out = Asymptotics(self.variable, None, 1, SERIES_STARTS[-1])
            if far_out.stays_large(_without_alternation(self.value)):
                raise Divergent("its terms do not tend to 0")
        cuts = ((n, Asymptotics(self.variable, None, 1, n)) for n in SERIES_STARTS if n >= first)
        cut, tail = self._best_tail(cuts, goal, discrete=True)
        total = sum((formula.on(arb(k)) for k in range(first, cut)), tail)
        if not total.is_finite():
            raise Abstain("a series without a bound")
        return total


def _without_alternation(value: Real) -> Real:
    if is_varying(value) and value.operation == "mul":
        return multiply_reals(map(_without_alternation, value.args))
    return ONE if is_varying(value) and value.operation == "cos_pi" else value


def _with_logs_expanded(value: Real, done: dict[Ball, Real]) -> Real:
    """The log of a density, as a sum. On a wide ball the density itself would seem to reach 0."""
    if not is_varying(value) or value.operation not in _ANALYTIC:
        return value
    if value not in done:
        args = [_with_logs_expanded(arg, done) for arg in value.args]
        if value.operation == "log":
            done[value] = _log(args[0])
        else:
            is_same = all(map(operator.is_, args, value.args))
            done[value] = value if is_same else Ball(value.operation, *args)
    return done[value]


def _log(value: Real) -> Real:
    if not is_varying(value) or value.operation == "exp":
        return functions.log(value)
    if value.operation == "mul" and sum(not is_evidently_positive(u) for u in value.args) < 2:
        return add_reals(map(_log, value.args))
    if value.operation == "power" or (
        value.operation == "whole_power" and is_evidently_positive(value.args[0])
    ):
        return _log(value.args[0]) * value.args[1]
    return Ball("log", value)
