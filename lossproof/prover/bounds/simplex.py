"""Write a vector as a combination of others with no negative weight, exactly."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction

from flint import fmpq

from lossproof.kernel.limits import spend
from lossproof.kernel.terms import Number

Vector = Mapping[Hashable, Number]
_TARGET = -1  # the column of the right-hand side


def conic_weights(target: Vector, vectors: Sequence[Vector]) -> dict[int, Fraction] | None:
    """The positive weights by position, from the simplex method's first phase with Bland's rule."""
    rows: dict[Hashable, dict[int, fmpq]] = {}
    for at, vector in ((_TARGET, target), *_cancellable(target, vectors).items()):
        for key, c in vector.items():
            side = -1 if target.get(key, 0) < 0 else 1
            rows.setdefault(key, {})[at] = fmpq(c.numerator * side, c.denominator)
    table = list(rows.values())
    basis = [len(vectors) + n for n in range(len(table))]  # artificial at first
    shortfall: dict[int, fmpq] = {}
    for row in table:
        _subtract(shortfall, row, fmpq(-1))
    while _TARGET in shortfall:
        entering = min((at for at, c in shortfall.items() if c > 0 and at != _TARGET), default=None)
        if entering is None:
            return None
        ratios = (
            (row.get(_TARGET, 0) / row[entering], basis[n], n)
            for n, row in enumerate(table)
            if row.get(entering, 0) > 0
        )
        leaving = min(ratios)[2]
        pivot = {at: c / table[leaving][entering] for at, c in table[leaving].items()}
        for row in (*table, shortfall):
            if entering in row:
                _subtract(row, pivot, row[entering])
        table[leaving], basis[leaving] = pivot, entering
    values = ((at, row[_TARGET]) for at, row in zip(basis, table, strict=True) if _TARGET in row)
    return {at: Fraction(int(c.p), int(c.q)) for at, c in values}


def _subtract(row: dict[int, fmpq], other: dict[int, fmpq], times: fmpq) -> None:
    spend(1 + len(other) // 8)
    for at, c in other.items():
        if rest := row.get(at, 0) - c * times:
            row[at] = rest
        else:
            del row[at]


def _cancellable(target: Vector, vectors: Sequence[Vector]) -> dict[int, Vector]:
    """Leave out each vector with an entry that is neither wanted nor cancelled by another's."""
    kept = dict(enumerate(vectors))
    while True:
        spend(len(kept) // 2)
        useful = {(key, c > 0) for key, c in target.items()}
        useful |= {(key, c < 0) for vector in kept.values() for key, c in vector.items()}
        fewer = {
            at: vector
            for at, vector in kept.items()
            if all((key, c > 0) in useful for key, c in vector.items())
        }
        if len(fewer) == len(kept):
            return kept
        kept = fewer
