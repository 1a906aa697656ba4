"""Exact integrals of polynomials times exp(a z² + b z).

Quadrature cannot show that a mass is exactly 1, nor give an inner integral as a formula in the
outer variable. These can, and they cost less.
"""

from __future__ import annotations

from functools import reduce
from itertools import zip_longest
from typing import NamedTuple

from flint import fmpq

from lossproof.refuter.integration.tracing import varying_parts
from lossproof.refuter.limits import Abstain, meter
from lossproof.refuter.numbers.functions import divide, erf, exp, log, pi, power, sqrt
from lossproof.refuter.numbers.reals import ONE, ZERO, Ball, Real, add_reals
from lossproof.refuter.numbers.signs import sign

MAX_DEGREE, MAX_TERMS = 24, 32


class ExpPolynomial(NamedTuple):
    coefficients: list[Real]  # from the constant up
    a: Real = ZERO
    b: Real = ZERO

    def at(self, z: Real) -> Real:
        height = reduce(lambda total, c: total * z + c, reversed(self.coefficients), ZERO)
        return height * exp((self.a * z + self.b) * z)


def exact_integral(value: Real, variable: Ball, low: Real | None, high: Real | None) -> Real:
    """Raises `Abstain` for any other integrand, and if one of its terms diverges."""
    known = {variable: [ExpPolynomial([ZERO, ONE])]}

    def terms(part: Real) -> list[ExpPolynomial]:
        return known[part] if type(part) is Ball and part in known else [ExpPolynomial([part])]

    for part in varying_parts(value):
        if any(type(arg) is Ball and arg in known for arg in part.args):
            known[part] = _combined(part.operation, list(map(terms, part.args)))
    return add_reals([_integral(term, low, high) for term in terms(value)])


def _combined(operation: str, args: list[list[ExpPolynomial]]) -> list[ExpPolynomial]:
    if operation == "add":
        return _collected([term for arg in args for term in arg])
    if operation == "mul":
        return reduce(_product, args)
    if operation == "exp":
        c, b, a = _polynomial(args[0], 2)
        return [ExpPolynomial([exp(c)], a, b)]
    if operation == "log":
        (c,), a, b = _exponential(args[0])
        if sign(c) <= 0:
            raise Abstain("not elementary")
        return [ExpPolynomial([log(c), b, a])]
    if operation not in ("whole_power", "power"):
        raise Abstain("not elementary")
    (n,) = _polynomial(args[1], 0)
    if operation == "whole_power" and 0 < n <= MAX_DEGREE:
        return reduce(_product, [args[0]] * int(n.p))
    (c,), a, b = _exponential(args[0])
    return [ExpPolynomial([power(c, n)], a * n, b * n)]


def _polynomial(terms: list[ExpPolynomial], degree: int) -> list[Real]:
    coefficients, a, b = terms[0]
    if len(terms) > 1 or a != 0 or b != 0 or len(coefficients) > degree + 1:
        raise Abstain("not elementary")
    return coefficients + [ZERO] * (degree + 1 - len(coefficients))


def _exponential(terms: list[ExpPolynomial]) -> ExpPolynomial:
    if len(terms) > 1 or len(terms[0].coefficients) > 1:
        raise Abstain("not elementary")
    return terms[0]


def _collected(terms: list[ExpPolynomial]) -> list[ExpPolynomial]:
    groups: dict[tuple[Real, Real], list[list[Real]]] = {}
    for coefficients, a, b in terms:
        groups.setdefault((a, b), []).append(coefficients)
    if len(groups) > MAX_TERMS or max(len(term.coefficients) for term in terms) > MAX_DEGREE:
        raise Abstain("too large to integrate exactly")
    return [
        ExpPolynomial([add_reals(column) for column in zip_longest(*rows, fillvalue=ZERO)], *rates)
        for rates, rows in groups.items()
    ]


def _product(first: list[ExpPolynomial], second: list[ExpPolynomial]) -> list[ExpPolynomial]:
    terms = []
    for u in first:
        for v in second:
            meter.spend(4 + 2 * len(u.coefficients) * len(v.coefficients))
            rates = u.a + v.a, u.b + v.b
            for n, c in enumerate(u.coefficients):
                terms.append(ExpPolynomial([ZERO] * n + [c * d for d in v.coefficients], *rates))
    return _collected(terms)


def _integral(term: ExpPolynomial, low: Real | None, high: Real | None) -> Real:
    """With e the exponent, solve Q' + e' Q + rest = P from the top. Then Q exp(e) remains."""
    rest, a, b = list(term.coefficients), term.a, term.b
    meter.spend(10 + 6 * len(rest))
    curve = sign(a)
    slope = 0 if curve else sign(b)
    ways = [way for way, end in ((-1, low), (1, high)) if end is None]
    if curve > 0 or (not curve and any(way * slope >= 0 for way in ways)):
        raise Abstain("not elementary")
    q = [ZERO] * (len(rest) + 1)
    for n in reversed(range(1 if curve else 0, len(rest))):
        if curve:
            q[n - 1] = divide(rest[n], 2 * a)
            rest[n - 1] -= b * q[n - 1]
            if n > 1:
                rest[n - 2] -= q[n - 1] * (n - 1)
        elif slope:
            q[n] = divide(rest[n] - q[n + 1] * (n + 1), b)
        else:
            q[n + 1] = rest[n] * fmpq(1, n + 1)
    primitive = ExpPolynomial(q, a if curve else ZERO, b if curve or slope else ZERO)
    first, last = (ZERO if end is None else primitive.at(end) for end in (low, high))
    if not curve:
        return last - first
    root, centre = sqrt(-a), divide(b, -2 * a)
    shares = [
        fmpq(way) if end is None else erf(root * (end - centre))
        for way, end in ((-1, low), (1, high))
    ]
    mass = divide(sqrt(pi()), 2 * root) * exp(b * centre * fmpq(1, 2))
    return last - first + rest[0] * mass * (shares[1] - shares[0])
