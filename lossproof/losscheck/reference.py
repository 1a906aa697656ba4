"""The derived loss on one layout, and how far correct code may stray from it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np
import sympy as sp

from lossproof.errors import InputError
from lossproof.losscheck.arrays import Precision
from lossproof.losscheck.domain import Interval, argument_interval
from lossproof.losscheck.evaluation import Bindings, Number, evaluate, holds
from lossproof.losscheck.layout import Layout
from lossproof.losscheck.objective import ArrayEntry, Objective, free_indices

NEGLIGIBLE = 1e-7  # a relative difference that is no other loss, such as π to eight digits
GUARD = 1e-6  # the largest ε that may be added to, or bound, a denominator or what is in a log
_HEADROOM = 8  # code may leave out a ½ or two, and must still not overflow


class Extent(NamedTuple):
    """The part of one argument's interval that is tried."""

    interval: Interval
    low: float
    high: float
    small: float
    large: float


@dataclass(frozen=True)
class ReferenceLoss:
    objective: Objective
    layout: Layout
    hyperparameters: Mapping[sp.Symbol, float]
    precision: Precision
    magnitudes: tuple[float, float]
    guard: float = GUARD

    def __call__(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The loss and its tolerance at each point. NaN where it is not to be asked for."""
        value, size = self.unchecked(points)
        fits = np.isfinite(value) & np.isfinite(size)
        return np.where(fits & self.allows(points), value, np.nan), self.tolerance(value, size)

    def tolerance(self, value: np.ndarray, size: np.ndarray) -> np.ndarray:
        return self.slack * size + NEGLIGIBLE * np.abs(value)

    def may_overflow(self, tolerance: np.ndarray) -> np.ndarray:
        """Whether the loss is too large for the type as a sum, though it may not be as a mean."""
        divisors = [u for u in sp.Mul.make_args(self.objective.expression) if u.is_Pow]
        count = math.prod(self.layout.lengths.get(1 / u, 1) for u in divisors)
        return count * tolerance / self.slack > self.precision.largest / _HEADROOM

    def unchecked(self, points: np.ndarray) -> Number:
        scope = self.scope(points)
        return Number(*map(scope.per_point, evaluate(self.objective.expression, scope)))

    @property
    def slack(self) -> float:
        return self.precision.slack(self.layout.size)

    @cached_property
    def symbols(self) -> dict[sp.Symbol, float]:
        return {s: np.float64(v) for s, v in {**self.hyperparameters, **self.layout.sizes}.items()}

    @cached_property
    def extents(self) -> list[Extent]:
        return [self._extent(position) for position in range(len(self.layout.slots))]

    def scope(self, points: np.ndarray) -> Bindings:
        slots = self.layout.slots
        firsts = [[axis.first for axis in slot.argument.axes] for slot in slots]
        columns = [slot.columns for slot in slots]
        errors = self.precision.smallest, self.guard / self.slack, self._scales
        return Bindings(points, columns, firsts, self.symbols, *errors)

    def allows(self, points: np.ndarray) -> np.ndarray:
        allowed = np.ones(len(points), bool)
        for condition in self.objective.conditions:
            met = self.met(condition, points)
            allowed &= met.reshape(len(points), -1).all(axis=1)
        kept = (points[:, mask.span].any(axis=1) for mask in self.layout.masks)
        return reduce(np.logical_and, kept, allowed)

    def met(self, condition: sp.Basic, points: np.ndarray) -> np.ndarray:
        """For each point, and then for each value of the condition's free indices."""
        scope = self.scope(points)
        for index, (position, axis) in self._free_indices[condition].items():
            first = scope.firsts[position][axis]
            scope = scope.over(index, first, first + scope.columns[position].shape[axis] - 1)
        met = np.atleast_1d(holds(condition, replace(scope, guard=0), self.slack))
        return np.broadcast_to(met, (len(points), *met.shape[1:]))

    def snapped(self, points: np.ndarray) -> np.ndarray:
        """The nearest points that are within the extents, and that the types hold exactly."""
        result = np.empty_like(points)
        for slot, extent in zip(self.layout.slots, self.extents, strict=True):
            values = np.clip(points[..., slot.span], extent.low, extent.high)
            values = np.rint(values) if extent.interval.integer else values
            result[..., slot.span] = (
                values if slot.type.integers else self.precision.rounded(values)
            )
        return result + 0.0  # no −0

    def between(self, start: np.ndarray, end: np.ndarray, share: np.ndarray | float) -> np.ndarray:
        return self.snapped(start + np.asarray(share)[..., None] * (end - start))

    @cached_property
    def _free_indices(self) -> dict[sp.Basic, dict[sp.Symbol, tuple[int, int]]]:
        return {condition: free_indices(condition) for condition in self.objective.conditions}

    @cached_property
    def _scales(self) -> frozenset[int]:
        powers = (u for u in self.objective.expression.atoms(sp.Pow) if u.exp == -2)
        return frozenset(u.base.position for u in powers if isinstance(u.base, ArrayEntry))

    def _extent(self, position: int) -> Extent:
        slot, precision = self.layout.slots[position], self.precision
        interval = argument_interval(self.objective, position, self.symbols)
        classes = self.layout.classes if position == self.layout.anchor else None
        if classes:
            last = classes.first + self.layout.lengths[classes.length] - 1
            interval = interval.above(classes.first, True).below(last, True)
        # A square must neither overflow nor vanish, which matters in float16.
        small = max(self.magnitudes[0], math.sqrt(precision.smallest))
        large = min(self.magnitudes[1], math.sqrt(precision.largest) / 4)
        if _is_logarithm(self.objective.expression, position):
            large = min(large, max(math.log(large), -math.log(small)))
        if (whole := slot.type.integers) and not classes:
            interval = interval.whole_numbers().above(whole[0], True).below(whole[1], True)
            large = min(large, whole[1])
        if interval.integer:
            small, large = max(small, 1), max(large, 1)
        width = min(interval.high - interval.low, 1)
        low, high = (
            end if closed else end + way * max(small * width, abs(end) * precision.eps)
            for end, closed, way in (
                (interval.low, interval.has_low, 1),
                (interval.high, interval.has_high, -1),
            )
        )
        low = low if math.isfinite(interval.low) else min(interval.high, 0) - large
        high = high if math.isfinite(interval.high) else max(interval.low, 0) + large
        if interval.integer:
            if not classes:
                low, high = max(low, min(high, 0) - large), min(high, max(low, 0) + large)
            low, high = math.ceil(low), math.floor(high)
        if low > high or (low == high and slot.argument.learned):
            raise InputError(
                f"no {slot.type.name} {slot.argument.name} of magnitude {small:g} to {large:g} can "
                f"vary in the domain of {self.objective.name}, "
                f"{argument_interval(self.objective, position, self.symbols)}"
            )
        return Extent(interval, low, high, small, max(small, large))


def _is_logarithm(node: sp.Basic, position: int) -> bool:
    """Such as a log-variance, which the loss exponentiates. The magnitudes are the variance's."""
    if isinstance(node, sp.exp):
        entry = node.args[0].as_coeff_Mul()[1]
        return isinstance(entry, ArrayEntry) and entry.position == position
    return not isinstance(node, sp.log) and any(_is_logarithm(u, position) for u in node.args)
