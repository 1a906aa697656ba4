"""Terms in floating point, at points that meet some claims. It only guides the search.

A point gives values to some atoms. Any other atom is worked out from its arguments.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from random import Random

from lossproof.kernel.limits import spend
from lossproof.kernel.logic import Claim
from lossproof.kernel.terms import NEG, POS, ZERO, Atom, Term

Point = dict[Atom, float]

ATTEMPTS_PER_POINT = 3
TOLERANCE = 1e-8  # of the sum of the monomials' sizes
_SIZES = (0.02, 0.1, 0.3, 0.5, 0.8, 1.2, 2.0, 3.5, 9.0)
_INTEGERS = (-2, -1, 0, 1, 1, 2, 2, 3, 5, 12)
FORMULAS: dict[str, Callable[..., float]] = {
    "group": lambda u: u,
    "inv": lambda u: 1 / u,
    "log": lambda u: math.log(abs(u)),
    "pow": math.pow,
    "abs": abs,
    "pi": lambda: math.pi,
    **{head: getattr(math, head) for head in ("exp", "floor", "sin", "cos", "atan", "erf")},
}


@lru_cache(maxsize=4096)
def unknowns(term: Term) -> tuple[Atom, ...]:
    found: dict[Atom, None] = {}
    for a in term.atoms:
        has_formula = a.head in FORMULAS or a.head == "test"
        found |= dict.fromkeys([u for arg in a.args for u in unknowns(arg)] if has_formula else [a])
    return tuple(found)


def value_at(term: Term, point: Point) -> float:
    """NaN where it has none."""
    return sum(_monomials(term, point))


def sign_at(term: Term, point: Point) -> int:
    """POS or NEG where that is clear, ZERO where it is lost in rounding, and 0 for no value."""
    return sign_of_sum(_monomials(term, point))


def sign_of_sum(parts: Sequence[float]) -> int:
    total, size = sum(parts), sum(map(abs, parts))
    if not math.isfinite(size):
        return 0
    return ZERO if abs(total) <= TOLERANCE * size else POS if total > 0 else NEG


def signs_at(term: Term, points: Sequence[Point]) -> int:
    spend(1 + len(points) * len(term.parts) // 8)
    return sum({sign_at(term, point) for point in points})


def _monomials(term: Term, point: Point) -> list[float]:
    parts = []
    try:
        for monomial, c in term.parts.items():
            part = float(c)
            for a, n in monomial:
                factor = point[a] if a in point else _formula(a, point)
                part *= factor if n == 1 else math.pow(factor, n)
            parts.append(part)
    except (ArithmeticError, ValueError):
        return [math.nan]
    return parts


def _formula(atom: Atom, point: Point) -> float:
    if atom.head == "test":
        return bool(sign_at(atom.args[0], point) & atom.label)
    if atom.head not in FORMULAS:
        raise ValueError("the point gives this atom no value")
    return FORMULAS[atom.head](*(value_at(arg, point) for arg in atom.args))


def sample(due: Mapping[Atom, Sequence[Claim]], count: int) -> tuple[Point, ...]:
    """At most so many points. The atoms are chosen in order, each to meet its claims."""
    spend(count * sum(1 + len(claims) for claims in due.values()) // 3)
    return _sample(tuple((atom, tuple(claims)) for atom, claims in due.items()), count)


@lru_cache(maxsize=1024)
def _sample(due: tuple[tuple[Atom, tuple[Claim, ...]], ...], count: int) -> tuple[Point, ...]:
    found: list[Point] = []
    for attempt in range(count * ATTEMPTS_PER_POINT if due else 1):
        point: Point = {}
        for atom, claims in due:
            others = {a: None for claim in claims for a in _needed(claim.gap, atom, point)}
            known = tuple((a, point[a]) for a in others)
            if (value := _choose(atom, claims, known, attempt)) is None:
                break
            point[atom] = value
        else:
            found.append(point)
        if len(found) == count or (attempt == count and not found):
            break
    return tuple(found)


def _needed(term: Term, atom: Atom, point: Point) -> Iterator[Atom]:
    for a in term.atoms:
        if a in point:
            yield a
        elif a is not atom:
            yield from (inner for arg in a.args for inner in _needed(arg, atom, point))


@lru_cache(maxsize=1 << 14)
def _choose(
    atom: Atom, claims: tuple[Claim, ...], known: tuple[tuple[Atom, float], ...], attempt: int
) -> float | None:
    """A value of the atom that meets the claims. A claim's edge is found by one secant."""
    point, random, edges = dict(known), Random(atom.key + attempt), {0.0}
    for claim in claims:
        first, second = (value_at(claim.gap, point | {atom: u}) for u in (1.0, 2.0))
        if first != second and math.isfinite(first - second):
            edges.add(1 + first / (first - second))
    ordered = sorted(edges)
    size = random.choice(_SIZES) * (1 + random.random() / 2)
    values = [ordered[0] - size, ordered[-1] + size]
    values += [low + (high - low) * random.random() for low, high in pairwise(ordered)]
    random.shuffle(values)
    if atom.integer:
        values = [float(u) for u in (random.choice(_INTEGERS), *map(round, values + ordered))]
    for value in values:
        if all(sign_at(claim.gap, point | {atom: value}) & claim.signs for claim in claims):
            return value
    return None
