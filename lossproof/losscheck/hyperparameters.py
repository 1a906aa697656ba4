"""Find the hyperparameters that a callable has fixed.

Pairs of points that the callable rates alike are found first. The derived loss must rate them
alike too, whatever map lies between the two, and that singles out the values.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, product
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from scipy.optimize import brentq, least_squares
from scipy.special import expit, logit

from lossproof.errors import InputError
from lossproof.losscheck.cases import Case, draw
from lossproof.losscheck.comparison import Comparison
from lossproof.losscheck.domain import Interval, hyperparameter_interval
from lossproof.losscheck.evaluation import Scope, holds
from lossproof.losscheck.failure import Failure
from lossproof.losscheck.layout import Layout
from lossproof.losscheck.objective import Entry, Objective
from lossproof.losscheck.ranking import measure

Values = dict[sp.Symbol, float]

_TIES = 26
_REACH = 21.0  # the search runs from e⁻²¹ to e²¹, well past the magnitudes that are tried


def starting_values(objective: Objective, fixed: Any) -> Values:
    """The user's values, then the derivation's defaults, then any value in the domain."""
    if not isinstance(fixed, Mapping):
        raise TypeError(f'fixed must be a mapping such as {{"delta": 1.35}}, not {fixed!r}')
    symbols = {symbol.name: symbol for symbol in objective.hyperparameters}
    values = {
        symbol: _value(hyperparameter_interval(objective, symbol), 0) if value is None else value
        for symbol, value in objective.hyperparameters.items()
    }
    for name, value in fixed.items():
        if str(name) not in symbols:
            has = ", ".join(symbols) or "none"
            raise InputError(f"fixed: {objective.name} has no hyperparameter {name}; it has {has}")
        interval = hyperparameter_interval(objective, symbols[str(name)])
        if not isinstance(value, Real | sp.Number) or not interval.allows(float(value)):
            raise InputError(f"fixed: {name} must lie in {interval}, not be {value!r}")
        values[symbols[str(name)]] = float(value)
    if not _allowed(objective, values):
        shown = ", ".join(f"{symbol} = {value:g}" for symbol, value in values.items())
        raise InputError(f"{shown} breaks an assumption of {objective.name}: pass fixed={{...}}")
    return values


class Ties(NamedTuple):
    """Five points to a tie: far below, just below, the anchor, just above and far above."""

    layout: Layout
    points: np.ndarray
    blur: np.ndarray  # how finely the callable resolves each tie, as a share of the whole way


class Fitted(NamedTuple):
    cost: float
    comparison: Comparison
    explains_all: bool


def fit(comparison: Comparison) -> list[Fitted]:
    """The best values, rounded and then as found. None if only a limit would do."""
    ties = _find_ties(comparison) if comparison.hyperparameters else []
    if not ties:
        return []
    best: list[Fitted] = []
    objectives = (comparison.objective, *averaged(comparison.objective))
    searches = [_Search(replace(comparison, objective=u), ties) for u in objectives]
    for thorough, search in product((False, True), searches):
        found = search.run(thorough)
        if found and (found[-1].explains_all or not best or found[-1].cost < best[-1].cost / 2):
            best = found
        if best and best[-1].explains_all:
            break
    return best


def averaged(objective: Objective) -> Iterator[Objective]:
    """With a mean for a sum in some terms, which only changes the weight of a penalty."""
    terms = sp.Add.make_args(objective.expression)
    sums = [[u for u in sp.Mul.make_args(term) if isinstance(u, sp.Sum)] for term in terms]
    counts = [sp.prod(end - first + 1 for u in own for _, first, end in u.limits) for own in sums]
    kinds = sorted(set(counts) - {1}, key=lambda count: count != objective.rows)
    for chosen in (c for n in (1, 2) for c in combinations(kinds, n) if len(kinds) > 1):
        means = (
            t / count if count in chosen else t for t, count in zip(terms, counts, strict=True)
        )
        yield replace(objective, expression=sp.Add(*means), averaged_over=chosen)


class _Search:
    def __init__(self, comparison: Comparison, ties: list[Ties]) -> None:
        self.comparison, self.ties = comparison, ties
        objective, self.start = comparison.objective, dict(comparison.hyperparameters)
        self.intervals = {s: hyperparameter_interval(objective, s) for s in self.start}
        self.blur = np.concatenate([group.blur for group in ties])
        self.tried: list[Values] = []

    def run(self, thorough: bool) -> list[Fitted]:
        """First the first hyperparameter alone; when thorough, the others and then all at once."""
        tried, (first, *others) = self.tried, self.start
        if not thorough:
            tried.append(self.along(first, self.start))
        elif not others or self.comparison.objective.joint_factor:
            return []
        else:
            tried += [self.along(symbol, self.start) for symbol in others]
            if not any(map(self.explains_all, tried)):
                tried += [self.jointly(values) for values in (self.start, *tried)]
        values = min(tried, key=self.cost)
        for symbol, default in self.start.items():
            if self.cost(simpler := {**values, symbol: default}) <= self.cost(values) + 1:
                values = simpler
        cost = self.cost(values)
        moved = [symbol for symbol in values if values[symbol] != self.start[symbol]]
        if cost > self.cost(self.start) or any(self.is_limit(s, values) for s in moved):
            return []
        candidates = [self.rounded(values, spare) for spare in (0, 1)] + [values]
        return [
            Fitted(cost, replace(self.comparison, hyperparameters=v), self.explains_all(v))
            for n, v in enumerate(candidates)
            if v not in candidates[:n]
        ]

    def misses(self, values: Values, *, beyond_rounding: bool = False) -> np.ndarray:
        """By what share of the way the derived loss puts each anchor outside its bracket."""
        if not _allowed(self.comparison.objective, values):
            return np.ones(len(self.blur))
        comparison, misses = replace(self.comparison, hyperparameters=values), []
        for layout, points, _ in self.ties:
            reference = comparison.on(layout)
            value, size = reference.unchecked(points.reshape(-1, layout.size))
            lowest, below, anchor, above, highest = value.reshape(-1, 5).T
            give = (
                beyond_rounding * 2 * reference.tolerance(value, size).reshape(-1, 5)[:, 1:4].max(1)
            )
            miss = np.maximum(below - anchor - give, 0) + np.minimum(above - anchor + give, 0)
            misses.append(miss / (np.abs(highest - lowest) + np.abs(miss) + give))
        return np.nan_to_num(np.concatenate(misses), nan=1)

    def explains_all(self, values: Values) -> bool:
        return bool(np.all(np.abs(self.misses(values, beyond_rounding=True)) <= 8 * self.blur))

    def cost(self, values: Values) -> float:
        """Logarithmic, so that a region where the callable is clipped does not spoil the rest."""
        return float(np.log1p((self.misses(values) / self.blur) ** 2).sum())

    def along(self, symbol: sp.Symbol, values: Values) -> Values:
        def at(position: float) -> Values:
            return {**values, symbol: _value(self.intervals[symbol], position)}

        grid = np.linspace(-_REACH, _REACH, 85)
        for _ in range(28):
            costs = np.array([self.cost(at(position)) for position in grid])
            lowest = np.flatnonzero(costs <= costs.min() + 1e-9)
            best, step = grid[lowest[len(lowest) // 2]], grid[1] - grid[0]
            if len(lowest) == len(grid) or np.ptp(costs) < 0.01:
                break
            grid = np.linspace(best - step, best + step, 7)
        return at(best)

    def jointly(self, values: Values) -> Values:
        def at(positions: np.ndarray) -> Values:
            pairs = zip(self.intervals.items(), positions, strict=True)
            return {symbol: _value(interval, u) for (symbol, interval), u in pairs}

        start = [_position(interval, values[s]) for s, interval in self.intervals.items()]
        found = least_squares(
            lambda positions: self.misses(at(positions)) * self.blur.min() / self.blur,
            np.clip(start, -_REACH / 2, _REACH / 2),
            bounds=(-_REACH, _REACH),
            gtol=1e-15,
            ftol=1e-12,
            xtol=1e-14,
            max_nfev=60,
        )
        return at(found.x)

    def is_limit(self, symbol: sp.Symbol, values: Values) -> bool:
        """Squared error is Huber's loss as δ → ∞, which does not make it a Huber loss."""
        interval, cost = self.intervals[symbol], self.cost(values)
        ends = [(-3 * _REACH, interval.has_low), (3 * _REACH, interval.has_high)]
        limits = [{**values, symbol: _value(interval, end)} for end, closed in ends if not closed]
        return any(self.cost(limit) < 1.05 * cost + 8 for limit in limits)

    def rounded(self, values: Values, spare: int) -> Values:
        """To the fewest digits that fit about as well, and `spare` more."""
        enough = self.cost(values) * 1.02 + len(self.blur) / 4
        for symbol, value in values.items():
            for digits in range(1, 9):
                short = {**values, symbol: float(f"{value:.{digits}g}")}
                if self.intervals[symbol].allows(short[symbol]) and self.cost(short) <= enough:
                    values = {**values, symbol: float(f"{value:.{digits + spare}g}")}
                    break
        return values


def _find_ties(comparison: Comparison) -> list[Ties]:
    if comparison.like and comparison.like.kinds[0].integers:  # too coarse for a tie
        comparison = replace(comparison, like=comparison.like.as_floats())
    found: dict[tuple, list] = {}
    for seed, level in enumerate(np.linspace(0, 1, _TIES)):
        case = comparison.ordinary(seed % 3)._replace(scale=level, seed=seed)
        with suppress(Failure):
            if tie := _tie(comparison, case, level):
                found.setdefault(tuple(tie[0].shapes), []).append(tie)
    groups = (zip(*group, strict=True) for group in found.values())
    return [Ties(layouts[0], np.array(points), np.array(blur)) for layouts, points, blur in groups]


def _tie(comparison: Comparison, case: Case, level: float) -> tuple[Layout, Any, float] | None:
    reference, subject = comparison.reference(case), comparison.subject
    sample = measure(subject, reference, draw(reference, case, 3, level=level))
    if len(sample.points) < 3 or not np.isfinite(sample.coded).all():
        return None
    order = np.argsort(sample.coded)
    (lowest, anchor, highest), (low, goal, high) = sample.points[order], sample.coded[order]
    noise = sample.noise.max()
    if min(goal - low, high - goal) <= noise / 4:
        return None
    seen = {0.0: low - goal, 1.0: high - goal}

    def miss(share: float) -> float:
        if share not in seen:
            point = reference.between(lowest, highest, share)
            seen[share] = subject.at(reference.layout, point)[0] - goal
        return seen[share]

    brentq(miss, 0, 1, xtol=max(reference.precision.eps, 1e-13), maxiter=40, disp=False)
    below = max((share for share in seen if seen[share] <= 0), key=seen.__getitem__)
    above = min((share for share in seen if seen[share] >= 0), key=seen.__getitem__)
    near = reference.between(lowest, highest, np.array([below, above]))
    blur = noise / (high - low) / 4 + max(reference.precision.eps, 1e-10)
    return reference.layout, [lowest, near[0], anchor, near[1], highest], blur


def _allowed(objective: Objective, values: Values) -> bool:
    scope = Scope(np.zeros((1, 0)), (), (), values)
    about = (c for c in objective.conditions if not c.has(Entry) and c.free_symbols <= set(values))
    return all(holds(condition, scope, 1e-12) for condition in about)


def _value(interval: Interval, position: float) -> float:
    """Spread the real line over the interval, logarithmically towards each end."""
    low, high = interval.low, interval.high
    if np.isfinite(low) and np.isfinite(high):
        value = low + (high - low) * expit(position)
    elif np.isfinite(low) or np.isfinite(high):
        value = low + np.exp(position) if np.isfinite(low) else high - np.exp(-position)
    else:
        value = np.sinh(position)
    return float(np.rint(value) if interval.integer else value)


def _position(interval: Interval, value: float) -> float:
    low, high = interval.low, interval.high
    if np.isfinite(low) and np.isfinite(high):
        return float(logit((value - low) / (high - low)))
    if np.isfinite(low) or np.isfinite(high):
        return float(np.log(value - low) if np.isfinite(low) else -np.log(high - value))
    return float(np.arcsinh(value))
