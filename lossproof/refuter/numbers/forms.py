"""Balls as quotients of polynomials in their irrational parts.

No precision shows that a ball is exactly zero. This does, for differences that cancel.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from flint import fmpq, fmpq_mpoly_ctx

from lossproof.refuter.limits import Abstain, meter
from lossproof.refuter.numbers.reals import (
    EXACT_BITS,
    ONE,
    ZERO,
    Ball,
    Real,
    add_reals,
    multiply_reals,
    positive_power,
    whole_power,
)

_ATOMS, _TERMS, _DEGREE = 40, 400, 64
_FACTORED_BITS = 20
_RING = fmpq_mpoly_ctx.get(tuple(f"g{k}" for k in range(_ATOMS)), "lex")
# Later atoms lead the order, so that a remainder removes powers of a root before its radicand.
_GENERATORS = _RING.gens()[::-1]
_ONE = _RING.constant(1)
Polynomial = Any


class Form(NamedTuple):
    top: Polynomial
    bottom: Polynomial = _ONE


class IrrationalPart(NamedTuple):
    value: Ball
    args: tuple[Form, ...]


class Forms:
    """One numbering of atoms, and the forms of values in it."""

    def __init__(self) -> None:
        self.atoms: list[IrrationalPart] = []
        self._roots: list[Polynomial] = []  # each of these is zero
        self._known: dict[Ball, Form] = {}

    def of(self, value: Real) -> Form:
        if type(value) is not Ball:
            return Form(_RING.constant(value))
        if value not in self._known:
            self._known[value] = self._expand(value)
        return self._known[value]

    def reduced(self, polynomial: Polynomial) -> Polynomial:
        for relation in reversed(self._roots):
            meter.spend(2 + len(polynomial) * len(relation))
            polynomial %= relation
        return polynomial

    def terms(self, polynomial: Polynomial) -> list[tuple[fmpq, dict[int, int]]]:
        """Each coefficient, with the power of each atom that it multiplies."""
        meter.spend(6 * len(polynomial))
        count = len(self.atoms)
        return [
            (coefficient, {k: int(n) for k, n in enumerate(powers[: -count - 1 : -1]) if n})
            for powers, coefficient in polynomial.terms()
        ]

    def value(self, terms: list[tuple[fmpq, dict[int, int]]]) -> Real:
        return add_reals(
            multiply_reals([factor, *(whole_power(self.atoms[k].value, n) for k, n in by.items())])
            for factor, by in terms
        )

    def _expand(self, ball: Ball) -> Form:
        meter.spend(4)
        operation, args = ball.operation, ball.args
        if operation in ("add", "mul"):
            result = self.of(args[0])
            for arg in args[1:]:
                result = (_plus if operation == "add" else _times)(result, self.of(arg))
            return result
        if operation == "whole_power" and abs(args[1]) <= _DEGREE:
            return _raised(self.of(args[0]), int(args[1].p))
        if operation == "far":
            distance = Ball("far", ZERO, ONE)
            self._known[distance] = self._new(distance, ())
            return Form(self._known[distance].top * args[1] + args[0])
        if operation == "unknown":
            return self._new(ball, ())
        if operation in ("exp", "power") and self.of(args[-1]).bottom.is_one():
            return self._exponential(args[0] if operation == "power" else None, args[-1])
        if operation == "log" and type(args[0]) is fmpq and args[0].height_bits() <= _FACTORED_BITS:
            return self._over_primes(args[0])
        return self._atom(ball)

    def _over_primes(self, number: fmpq) -> Form:
        """The log of a rational, so that a strict bound can be seen to be met with equality."""
        powers = [*number.p.factor(), *((prime, -n) for prime, n in number.q.factor())]
        logs = (self._atom(Ball("log", fmpq(prime))).top * n for prime, n in powers)
        return Form(sum(logs, _RING.constant(0)))

    def _exponential(self, base: Real | None, exponent: Real) -> Form:
        """A sum in the exponent becomes a product."""
        result = Form(_ONE)
        for coefficient, powers in self.terms(self.of(exponent).top):
            times = int(coefficient.p) if abs(coefficient.p) <= _DEGREE else 1
            unit = self.value([(coefficient / times, powers)])
            if base is None and type(unit) is Ball and unit.operation == "log":
                factor = self.of(unit.args[0])
            elif base is None:
                factor = self._atom(Ball("exp", unit))
            else:
                part = positive_power(base, unit)
                whole = type(part) is not Ball or (type(unit) is not Ball and unit.q == 1)
                factor = self.of(part) if whole else self._atom(part)
            result = _times(result, _raised(factor, times))
        return result

    def _atom(self, ball: Ball) -> Form:
        args = tuple(self.of(arg) for arg in ball.args)
        meter.spend(len(self.atoms))
        for generator, atom in zip(_GENERATORS, self.atoms, strict=False):
            if atom.value.operation == ball.operation and atom.args == args:
                return Form(generator)
        form = self._new(ball, args)
        root = ball.args[1] if ball.operation == "power" else None
        if type(root) is fmpq and root.p == 1 and root.q <= _DEGREE:
            self._roots.append(form.top ** int(root.q) * args[0].bottom - args[0].top)
        return form

    def _new(self, ball: Ball, args: tuple[Form, ...]) -> Form:
        if len(self.atoms) == _ATOMS:
            raise Abstain("too many irrational parts")
        self.atoms.append(IrrationalPart(ball, args))
        return Form(_GENERATORS[len(self.atoms) - 1])


def _plus(a: Form, b: Form) -> Form:
    if a.bottom == b.bottom:
        return _lowest(a.top + b.top, a.bottom)
    return _lowest(_by(a.top, b.bottom) + _by(b.top, a.bottom), _by(a.bottom, b.bottom))


def _times(a: Form, b: Form) -> Form:
    return _lowest(_by(a.top, b.top), _by(a.bottom, b.bottom))


def _raised(form: Form, exponent: int) -> Form:
    if exponent < 0:
        form = _lowest(form.bottom, form.top)
    result = form if exponent else Form(_ONE)
    for _ in range(abs(exponent) - 1):
        result = _times(result, form)
    return result


def _by(a: Polynomial, b: Polynomial) -> Polynomial:
    meter.spend(1 + len(a) * len(b) // 4)
    return a * b


def _lowest(top: Polynomial, bottom: Polynomial) -> Form:
    meter.spend(2 + len(top) // 4)
    if max(len(top), len(bottom)) > _TERMS or bottom.is_zero():
        raise Abstain("too large to cancel")
    if not bottom.is_one():
        if max(top.total_degree(), bottom.total_degree()) > 2 * _DEGREE:
            raise Abstain("too large to cancel")
        meter.spend(10 + 4 * (len(top) + len(bottom)))
        common = top.gcd(bottom)
        top, bottom = top / common, bottom / common
        scale = ONE / bottom.leading_coefficient()
        top, bottom = top * scale, bottom * scale
    if not top.is_zero() and top.leading_coefficient().height_bits() > 2 * EXACT_BITS:
        raise Abstain("too large to cancel")
    return Form(top, bottom)
