"""A quick look at a polynomial at sample points, to skip searches that cannot succeed."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache

from lossproof.kernel.limits import spend
from lossproof.kernel.logic import Claim
from lossproof.kernel.terms import NEG, POS, Atom, Term

SAMPLES = 12
MAX_LINKED = 10  # further atoms that bounds may draw in
_REALS = (0.5, 3.0, -2.0, 0.0625, -0.25, 40.0, 0.875, -30.0, 1.5, 0.25, -0.75)
_INTEGERS = (1.0, 2.0, 5.0, 0.0, 3.0, 30.0, -1.0, 1.0, -7.0, 9.0, 4.0)


def signs_seen(term: Term, bounds_on: Callable[[Atom], list[Claim]]) -> int:
    """Strict signs that the term takes, with its atoms independent but within their bounds."""
    atoms, choices = list(term.atoms), {}
    shared: dict[Claim, None] = {}
    for atom in atoms:
        bounds = bounds_on(atom)
        values = _values(atom, tuple(bound for bound in bounds if len(bound.gap.atoms) == 1))
        for bound in bounds if len(atoms) < len(term.atoms) + MAX_LINKED else ():
            shared[bound] = None
            atoms += [a for a in bound.gap.atoms if a not in atoms]
        if not values:
            return 0
        choices[atom] = values
    seen = 0
    spend(len(term.parts) + len(shared))
    for n in range(SAMPLES):
        point = {a: values[hash((a.key, n)) % len(values)] for a, values in choices.items()}
        if all(_meets(bound, point) for bound in shared):
            seen |= _sign(term, point)
            if seen == NEG | POS:
                break
    return seen


@lru_cache(maxsize=4096)
def _values(atom: Atom, bounds: tuple[Claim, ...]) -> list[float]:
    values = (abs(v) if atom.head == "exp" else v for v in (_INTEGERS if atom.integer else _REALS))
    return [v for v in values if all(_meets(bound, {atom: v}) for bound in bounds)]


def _meets(bound: Claim, point: dict[Atom, float]) -> bool:
    sign = _sign(bound.gap, point)
    return sign == POS or (not sign and bound.signs != POS and bound.gap.integer)


def _sign(term: Term, point: dict[Atom, float]) -> int:
    try:
        parts = [c * math.prod(point[a] ** n for a, n in m) for m, c in term.parts.items()]
        total, size = sum(parts), float(sum(map(abs, parts)))
    except OverflowError:
        return 0
    return 0 if not abs(total) > 1e-9 * size else POS if total > 0 else NEG
