"""Checks that a law is non-negative with mass 1. This alone is done in floating point."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from itertools import count, pairwise
from typing import Any

from flint import fmpq

from lossproof.refuter.limits import NO_VALUE, Abstain, budget, meter
from lossproof.refuter.numbers.reals import ZERO, Ball, Real, from_float, rough
from lossproof.refuter.numbers.roots import roots

# Takes a value and a list to which it adds whatever may have a kink at zero.
Density = Callable[[Real, list[Any] | None], Real]
TOLERANCE = 1e-9
_PROBES = (fmpq(37, 101), fmpq(-141, 103), fmpq(1093, 107))
_known: dict[Any, tuple[float, float] | None] = {}


def is_normalised(law: Any, density: Density, *, discrete: bool, balanced: bool) -> bool:
    """`balanced` asks also that half of the mass lie on each side of zero."""
    meter.spend(300)
    key = law, discrete, _fingerprint(density, discrete)
    if key not in _known:
        if len(_known) > 4096:
            _known.clear()
        try:
            with budget(400_000):
                _known[key] = (_total if discrete else _integral)(density, _kinks(density))
        except (*NO_VALUE, OverflowError):
            _known[key] = None
    if (halves := _known[key]) is None:
        return False
    return abs(sum(halves) - 1) < TOLERANCE and (not balanced or abs(halves[0] - 0.5) < TOLERANCE)


def _fingerprint(density: Density, discrete: bool) -> tuple[str, ...]:
    """The formula's parts at a few points tell one setting of its constants from another."""
    parts: list[Any] = []
    for probe in map(fmpq, (0, 1, 2, -1)) if discrete else _PROBES:
        parts.append(density(probe, parts))
    return tuple(part.box.str(30) if type(part) is Ball else str(part) for part in parts)


def _kinks(density: Density) -> list[fmpq]:
    """Where the formula may jump, bend or peak."""
    found = {ZERO}
    probes, tried = list(_PROBES), 0
    while probes and (tried := tried + 1) <= 8:
        guards: list[Any] = []
        try:
            density(Ball("unknown", probes.pop(0)), guards)
        except Abstain:
            guards = guards[:8]
        before = len(found)
        for root in (root for guard in guards for root in roots(guard)):
            found.add(root if type(root) is fmpq else from_float(rough(root)))
        if len(found) > before:
            probes += [(a + b) / 2 for a, b in pairwise(sorted(found))]
    return sorted(found)


def _height(density: Density, at: fmpq) -> float:
    if not (height := rough(density(at, None))) >= -1e-30:
        raise Abstain("a density that is negative")
    return height


def _total(density: Density, kinks: list[fmpq]) -> tuple[float, float]:
    halves = [0.0, 0.0]
    for half, (start, way, edge) in enumerate([(-1, -1, kinks[0]), (0, 1, kinks[-1])][::-1]):
        quiet = 0
        for k in count(start, way):
            halves[1 - half] += (height := _height(density, fmpq(k)))
            quiet = quiet + 1 if height < 1e-14 and (k - edge) * way > 0 else 0
            # Mass that has not been met yet may lie further out.
            if quiet >= (8 if sum(halves) > 0.5 else 300):
                break
    return halves[0], halves[1]


def _integral(density: Density, kinks: list[fmpq]) -> tuple[float, float]:
    halves = [_piece(density, kinks[0], -1, None), _piece(density, kinks[-1], 1, None)]
    for low, high in pairwise(kinks):
        halves[low >= 0] += _piece(density, low, 1, high)
    return halves[0], halves[1]


def _piece(density: Density, start: fmpq, way: int, end: fmpq | None) -> float:
    """The double-exponential rule, with the step halved until the value settles."""

    def term(t: float) -> float:
        growth, rate = math.exp(math.pi / 2 * math.sinh(t)), math.pi / 2 * math.cosh(t)
        if end is None:
            return _height(density, start + way * from_float(growth)) * growth * rate
        # Measured from the nearer end, so that a singularity there is approached exactly.
        share = min(growth, 1 / growth) ** 2
        offset = (end - start) * from_float(share / (1 + share))
        height = _height(density, start + offset if t < 0 else end - offset)
        return height * rough(end - start) * 2 * rate * share / (1 + share) ** 2

    coarse = {k / 2: term(k / 2) for k in range(-10, 11)}
    alive = [t for t, value in coarse.items() if value > 1e-15] or [-2.0, 2.0]
    low, high = max(min(alive) - 0.5, -5), min(max(alive) + 0.5, 5)
    total, step = sum(coarse.values()) / 2, 0.5
    for level in range(7):
        step /= 2
        previous, total = total, total / 2 + step * sum(map(term, _between(low, high, step)))
        if level and abs(total - previous) < TOLERANCE / 10:
            return total
    raise Abstain("the integral does not settle")


def _between(low: float, high: float, step: float) -> Iterator[float]:
    return (low + step * k for k in range(1, round((high - low) / step), 2))
