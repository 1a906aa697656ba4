"""Solves for an unknown. A root is only a suggestion: whoever uses it checks it."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise

from flint import fmpq, fmpq_poly

from lossproof.refuter.limits import NO_VALUE, meter
from lossproof.refuter.numbers import functions
from lossproof.refuter.numbers.forms import Forms
from lossproof.refuter.numbers.functions import divide, power, sqrt
from lossproof.refuter.numbers.jets import Value, base
from lossproof.refuter.numbers.reals import ONE, ZERO, Ball, Real, from_float, rough

_INVERSES: dict[str, Callable[[Real], Real]] = {
    "exp": functions.log,
    "log": functions.exp,
    "sin": functions.asin,
    "asin": functions.sin,
}


def roots(value: Value) -> list[Real]:
    """Values of the unknown at which this is zero, where it enters by one route."""
    found: list[Real] = []
    if type(value := base(value)) is Ball and value.varying:
        with suppress(*NO_VALUE), meter.at_most(20_000):
            _solve(value, found)
    return [root for root in found if type(root) is not Ball or not root.varying]


def _solve(value: Ball, found: list[Real]) -> None:
    forms = Forms()
    terms = forms.terms(forms.of(value).top)
    varying = {k for _, powers in terms for k in powers if forms.atoms[k].value.varying}
    if len(varying) != 1:
        return
    (k,) = varying
    atom = forms.atoms[k].value
    by_degree: dict[int, list] = {}
    for coefficient, powers in terms:
        by_degree.setdefault(powers.pop(k, 0), []).append((coefficient, powers))
    for root in _polynomial_roots({n: forms.value(part) for n, part in by_degree.items()}):
        with suppress(*NO_VALUE):
            if atom.operation == "unknown":
                found.append(root)
            elif atom.operation in _INVERSES:
                _solve(atom.args[0] - _INVERSES[atom.operation](root), found)
            elif atom.operation == "power":
                x, exponent = atom.args
                if type(x) is Ball and x.varying:
                    _solve(x - power(root, divide(ONE, exponent)), found)
                else:
                    _solve(exponent - divide(functions.log(root), functions.log(x)), found)


def _polynomial_roots(coefficients: dict[int, Real]) -> list[Real]:
    lowest = min(coefficients)
    found = [ZERO] if lowest else []
    degree = max(coefficients) - lowest
    c = [coefficients.get(n + lowest, ZERO) for n in range(degree + 1)]
    with suppress(*NO_VALUE):
        if degree == 1:
            found.append(-divide(c[0], c[1]))
        elif degree == 2:
            spread = sqrt(c[1] * c[1] - 4 * c[0] * c[2])
            found += [divide(spread * side - c[1], 2 * c[2]) for side in (1, -1)]
        elif degree and len(coefficients) == 2:
            ratio = -divide(c[0], c[-1])
            root = power(functions.absolute(ratio), fmpq(1, degree))
            found += [root, -root]
        elif 0 < degree <= 16 and Ball not in map(type, c):
            meter.spend(20 * degree)
            found += sorted(root for root, _ in fmpq_poly(c).roots())
    return found


def around(points: list[Real]) -> list[Real]:
    """The points, then values between and beside them, the roundest first."""
    exact = sorted({_rational(point) for point in points})
    between = [(a + b) / 2 for a, b in pairwise(exact)]
    beside = [
        value
        for point in exact
        for value in (
            fmpq(point.floor() + 1),
            fmpq(point.ceil() - 1),
            *(point * ratio for ratio in (fmpq(1, 2), fmpq(2), fmpq(99, 100), fmpq(101, 100))),
            *(point + fmpq(side, 10**digits) for digits in (1, 9) for side in (1, -1)),
        )
    ]
    return [*points, *between, *beside]


def _rational(value: Real) -> fmpq:
    if type(value) is not Ball:
        return value
    return from_float(near) if abs(near := rough(value)) < 1e300 else ZERO
