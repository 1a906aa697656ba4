"""The values that a derivation's declarations and assumptions allow."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import sympy as sp
from scipy.special import expit

from lossproof.losscheck.objective import ArrayEntry, Objective


class Interval(NamedTuple):
    low: float = -math.inf
    high: float = math.inf
    has_low: bool = False  # whether the end itself is allowed
    has_high: bool = False
    integer: bool = False

    def above(self, bound: float, closed: bool) -> Interval:
        if self.integer and math.isfinite(bound):
            bound, closed = math.ceil(bound) if closed else math.floor(bound) + 1, True
        tighter = (bound, not closed) > (self.low, not self.has_low)
        return self._replace(low=bound, has_low=closed) if tighter else self

    def below(self, bound: float, closed: bool) -> Interval:
        return self._mirrored().above(-bound, closed)._mirrored()

    def whole_numbers(self) -> Interval:
        whole = Interval(integer=True)
        return whole.above(self.low, self.has_low).below(self.high, self.has_high)

    def allows(self, value: float) -> bool:
        inside = self.low < value < self.high
        at_end = (self.has_low and value == self.low) or (self.has_high and value == self.high)
        return (inside or at_end) and (not self.integer or value == round(value))

    def __str__(self) -> str:
        ends = f"{'(['[self.has_low]}{self.low:g}, {self.high:g}{')]'[self.has_high]}"
        return f"the integers in {ends}" if self.integer else ends

    def at(self, position: float) -> float:
        """Spread the real line over the interval, logarithmically towards each end."""
        low, high = self.low, self.high
        if np.isfinite(low) and np.isfinite(high):
            value = low + (high - low) * expit(position)
        elif np.isfinite(low) or np.isfinite(high):
            value = low + np.exp(position) if np.isfinite(low) else high - np.exp(-position)
        else:
            value = np.sinh(position)
        return float(np.rint(value) if self.integer else value)

    def position(self, value: float) -> float:
        """The inverse of `at`."""
        gaps = (value - self.low, 1), (self.high - value, -1)
        logs = [way * np.log(gap) for gap, way in gaps if np.isfinite(gap)]
        return float(sum(logs) if logs else np.arcsinh(value))

    def _mirrored(self) -> Interval:
        return Interval(-self.high, -self.low, self.has_high, self.has_low, self.integer)


def argument_interval(
    objective: Objective, position: int, symbols: Mapping[sp.Symbol, float]
) -> Interval:
    if objective.arguments[position].is_mask:
        return Interval(0, 1, has_low=True, has_high=True, integer=True)
    interval = _declared(objective.arguments[position].written)
    entries = {entry for condition in objective.conditions for entry in condition.atoms(ArrayEntry)}
    for entry in entries:
        if entry.args[0] == position and all(index.is_Symbol for index in entry.args[1:]):
            interval = _narrowed(interval, entry, objective.conditions, symbols)
    return interval


def hyperparameter_interval(objective: Objective, symbol: sp.Symbol) -> Interval:
    return _narrowed(_declared(symbol), symbol, objective.conditions, {})


@lru_cache(maxsize=256)
def _declared(written: sp.Expr) -> Interval:
    interval = Interval(integer=bool(written.is_integer))
    if written.is_nonnegative:
        interval = interval.above(0, not written.is_positive)
        if sp.together(1 - written).is_positive:  # a sigmoid
            interval = interval.below(1, False)
    return interval.below(0, not written.is_negative) if written.is_nonpositive else interval


def _narrowed(
    interval: Interval,
    unknown: sp.Expr,
    conditions: Iterable[sp.Basic],
    symbols: Mapping[sp.Symbol, float],
) -> Interval:
    """Other conditions than bounds are met by drawing again."""
    for condition in conditions:
        for bound, is_upper, closed in _bounds(condition, unknown):
            if bound.free_symbols <= set(symbols):
                value = float(bound.xreplace(dict(symbols)))
                interval = (interval.below if is_upper else interval.above)(value, closed)
    return interval


@lru_cache(maxsize=256)
def _bounds(condition: sp.Basic, unknown: sp.Expr) -> list[tuple[sp.Expr, bool, bool]]:
    """What a linear inequality in the unknown, or in its absolute value, says of it."""
    if not isinstance(condition, sp.Lt | sp.Le | sp.Gt | sp.Ge):
        return []
    closed, u = isinstance(condition, sp.Le | sp.Ge), sp.Dummy(real=True)
    gap = (condition.gts - condition.lts).xreplace({unknown: u})
    term = sp.Abs(u) if gap.has(sp.Abs(u)) else u
    rest, varying = gap.as_independent(u, as_Add=True)
    slope = varying / term
    if not slope.is_number or slope == 0 or rest.has(ArrayEntry):
        return []
    bound = -rest / slope
    if term is u:
        return [(bound, bool(slope < 0), closed)]
    return [(bound, True, closed), (-bound, False, closed)] if slope < 0 else []
