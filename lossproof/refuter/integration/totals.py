"""Integrals, piece by piece between their kinks, and series."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import cmp_to_key
from itertools import pairwise
from typing import Any

import sympy
from flint import fmpq

from lossproof.refuter.integration.asymptotics import Asymptotics
from lossproof.refuter.integration.elementary import exact_integral
from lossproof.refuter.integration.quadrature import (
    SERIES_STARTS,
    End,
    IntegralEnclosure,
    SeriesEnclosure,
    keeps_sign,
)
from lossproof.refuter.integration.tracing import (
    Integrand,
    Trace,
    is_varying,
    parts,
    partwise,
    trace,
    varying_parts,
)
from lossproof.refuter.limits import Abstain
from lossproof.refuter.numbers.functions import integer
from lossproof.refuter.numbers.jets import Jet, Value, add, base, multiply
from lossproof.refuter.numbers.reals import ZERO, Ball, Real, enclose
from lossproof.refuter.numbers.roots import roots
from lossproof.refuter.numbers.signs import sign
from lossproof.refuter.worlds.domains import domain_of

MAX_PIECES = 40
_PROBE = fmpq(4099, 10007)  # how far into an interval it is traced: no kink is likely there

Piece = tuple[Real | None, Real | None, Trace]


def total(node: sympy.Basic, variable: sympy.Symbol, body: Integrand, low: Any, high: Any) -> Value:
    """Of an `Integral` or a `Sum`. Each end is a value or one of SymPy's infinities."""
    if isinstance(node, sympy.Sum):
        if low is -sympy.oo:
            return series(body, 0) + series(lambda k: body(-k), 1)
        if low is sympy.oo:
            raise Abstain("a sum from infinity")
        return series(body, integer(low))
    if low is sympy.oo or high is -sympy.oo:
        return ZERO if low is high else -total(node, variable, body, high, low)
    if not all(end.is_extended_real for end in (low, high) if isinstance(end, sympy.Basic)):
        raise Abstain("a limit that is not real")
    ends = None if low is -sympy.oo else low, None if high is sympy.oo else high
    # SymPy may have simplified the integrand by what its variable declares.
    domain = domain_of(variable.assumptions0)
    for way, end in zip((-1, 1), ends, strict=True):
        if len(domain.signs) < 3 and (way if end is None else sign(base(end))) not in {
            0,
            *domain.signs,
        }:
            raise Abstain("the variable is declared to leave out part of the range")
    if domain.tests:
        raise Abstain("the variable is not declared to be any real number")
    return integral(body, *ends)


def integral(integrand: Integrand, low: Value | None, high: Value | None) -> Value:
    """None stands for an infinite end."""
    if low is not None and high is not None and sign(base(high - low)) < 0:
        return -integral(integrand, high, low)
    pieces = list(_pieces(integrand, base(low), base(high)))
    if not pieces and Jet in (type(low), type(high)):
        raise Abstain("a derivative of an empty integral")
    for (_, kink, before), (_, _, after) in pairwise(pieces):
        _require_continuous(before, after, kink)
    totals = [_over(piece) for piece in pieces]
    if type(low) is Jet:
        totals.append(-_swept(pieces[0][2], low))
    if type(high) is Jet:
        totals.append(_swept(pieces[-1][2], high))
    return add(totals)


def _over(piece: Piece) -> Value:
    low, high, (variable, value, _) = piece

    def enclosed(part: Real) -> Real:
        if part == 0:
            return ZERO
        with suppress(Abstain):
            return exact_integral(part, variable, low, high)
        _require_fixed(low, high)
        return Ball(IntegralEnclosure(part, variable, low, high))

    return partwise(enclosed, value)


def _require_fixed(low: Real | None, high: Real | None) -> None:
    if is_varying(low) or is_varying(high):
        raise Abstain("an inner integral whose range moves")


def _pieces(integrand: Integrand, low: Real | None, high: Real | None) -> Iterator[Piece]:
    """Intervals, in order, on each of which one formula holds."""
    pending = [(low, high)]
    for _ in range(MAX_PIECES):
        if not pending:
            return
        low, high = pending.pop()
        if low is not None and high is not None and not sign(high - low):
            continue
        # The probe's box alone, or the variable would seem to depend on an outer one.
        traced = trace(integrand, Ball("unknown", enclose(_probe(low, high))))
        if traced.decisions:
            _require_fixed(low, high)
        kinks = [
            root
            for decision in traced.decisions
            for root in roots(decision)
            if (low is None or sign(root - low) > 0) and (high is None or sign(high - root) > 0)
        ]
        if kinks:
            kinks.sort(key=cmp_to_key(_order))
            pending += reversed(list(pairwise([low, *kinks, high])))
            continue
        for decision, found in traced.decisions.items():
            if not keeps_sign(decision, found, traced.variable, End(low, 1), End(high, -1)):
                raise Abstain("a kink that cannot be located")
        yield low, high, traced
    raise Abstain("too many kinks")


def _order(first: Real, second: Real) -> int:
    return sign(first - second)


def _probe(low: Real | None, high: Real | None) -> Real:
    if low is None:
        return _PROBE if high is None else high - _PROBE
    return low + _PROBE if high is None else low + (high - low) * _PROBE


def _at(value: Real, place: Real, *variables: Ball) -> Real:
    """A formula at an end of its interval."""
    done: dict[Ball, Real] = dict.fromkeys(variables, place)
    for part in varying_parts(value):
        if part not in done:
            args = (done[arg] if is_varying(arg) else arg for arg in part.args)
            done[part] = Ball(part.operation, *args)
            if not done[part].box.is_finite():
                raise Abstain("an integrand that is singular where its range moves")
    return done[value] if is_varying(value) else value


def _require_continuous(before: Trace, after: Trace, kink: Real) -> None:
    """Under a derivative a jump may move, which the slopes on its two sides do not show."""
    if Jet not in (type(before.value), type(after.value)) and not _moves(kink):
        return
    gap = before.value - after.value
    # The highest slope is not differentiated again, so it may jump.
    for part in list(parts(gap))[:-1] if type(gap) is Jet else [gap]:
        if sign(_at(part, kink, before.variable, after.variable)):
            raise Abstain("a derivative across a jump")


def _moves(value: Real) -> bool:
    return type(value) is Ball and (value.operation == "nearby" or any(map(_moves, value.args)))


def _swept(traced: Trace, end: Jet) -> Value:
    """What a moving end adds, by Leibniz's rule."""
    jets = [part for part in (end, traced.value) if type(part) is Jet]
    if any(jet.step is not end.step or len(list(parts(jet))) > 2 for jet in jets):
        raise Abstain("a higher derivative by a limit")
    height = _at(base(traced.value), end.value, traced.variable)
    return Jet(end.step, ZERO, multiply([height, end.slope]))


def series(term: Integrand, first: int) -> Value:
    """The sum from `first` on: some terms as they are, and the rest by their formula."""
    if first < -SERIES_STARTS[-1]:
        raise Abstain("a series that starts too far out")
    for start in (n for n in SERIES_STARTS if n >= first):
        traced = None
        with suppress(Abstain):
            traced = _from(term, start)
        if traced:
            break
    else:
        raise Abstain("a series whose terms follow no one formula")
    head = [term(fmpq(k)) for k in range(first, start)]

    def enclosed(part: Real) -> Real:
        return ZERO if part == 0 else Ball(SeriesEnclosure(part, traced.variable, start))

    return add([*head, partwise(enclosed, traced.value)])


def _from(term: Integrand, start: int) -> Trace | None:
    """The formula of every term from this index on, if there is one."""
    traced = trace(term, Ball("index", fmpq(start)))
    beyond = Asymptotics(traced.variable, None, 1, start)
    holds = all(beyond.sign(decision) == found for decision, found in traced.decisions.items())
    return traced if holds else None
