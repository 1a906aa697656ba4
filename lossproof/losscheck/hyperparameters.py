"""Find the hyperparameters that a callable has fixed.

Pairs of points that the callable rates alike are found first. The derived loss must rate them
alike too, whatever map lies between the two, and that singles out the values.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from scipy.optimize import brentq, least_squares, minimize_scalar

from lossproof.checking.lossform import by_name
from lossproof.errors import InputError
from lossproof.losscheck.arrays import roundings
from lossproof.losscheck.cases import Case, draw
from lossproof.losscheck.coded import Failure
from lossproof.losscheck.comparison import SMALL_ROWS, Comparison
from lossproof.losscheck.domain import hyperparameter_interval
from lossproof.losscheck.evaluation import Bindings, holds
from lossproof.losscheck.layout import Layout
from lossproof.losscheck.objective import ArrayEntry, Masked, Objective
from lossproof.losscheck.ranking import measure
from lossproof.notation.text import show

Values = dict[sp.Symbol, float]

_TIES = 26
_REACH = 21.0  # the search runs from e⁻²¹ to e²¹, well past the magnitudes that are tried
_GRID, _CROSSINGS = 85, 2  # points, and how many of the gaps between them are searched for a root
_REFINEMENT = {"xatol": 1e-12, "maxiter": 60}
_LEAST_SQUARES = {"gtol": 1e-15, "ftol": 1e-12, "xtol": 1e-14, "max_nfev": 60}
_FURTHER = 2.0  # a value that may as well be e² times nearer to an end stands for that end
_OUTERMOST = 16.0  # so does one within e⁻¹⁶ of it, where rounding decides the cost
_EXPLAINED = 8  # the largest miss of a tie, in units of its resolution
# One set of values fits as well as another if its cost is below factor × the other's + offset.
_AS_GOOD = {"default": (1, 1), "rounded": (1.02, _TIES / 4), "limit": (1.05, 8)}


def starting_values(
    objective: Objective, fixed: Any, own: Mapping[str, float]
) -> tuple[Objective, Values]:
    """Pin the user's values, then the derivation's, then the callable's `own`. Default the rest."""
    symbols = {symbol.name: symbol for symbol in objective.hyperparameters}
    chosen = by_name("fixed", fixed)
    if unknown := [name for name in chosen if name not in symbols]:
        has = ", ".join(symbols) or "none"
        raise InputError(
            f"fixed: {objective.name} has no hyperparameter {unknown[0]}; it has {has}"
        )
    values, pinned = {}, set(objective.pinned if fixed is None else objective.hyperparameters)
    for symbol, default in objective.hyperparameters.items():
        name, interval = symbol.name, hyperparameter_interval(objective, symbol)
        if name in own and symbol not in objective.pinned and interval.allows(own[name]):
            default = own[name]
            pinned.add(symbol)
        values[symbol] = chosen.get(name, interval.at(0) if default is None else default)
        if not interval.allows(values[symbol]):
            raise InputError(f"fixed: {name} must lie in {interval}, not be {values[symbol]:g}")
    if not _allowed(objective, values):
        shown = ", ".join(f"{symbol} = {value:g}" for symbol, value in values.items())
        raise InputError(f"{shown} breaks an assumption of {objective.name}: pass fixed={{...}}")
    return replace(objective, pinned=frozenset(pinned)), values


class Ties(NamedTuple):
    """Five points to a tie: far below, just below, the anchor, just above and far above."""

    layout: Layout
    points: np.ndarray
    resolution: np.ndarray  # how finely the callable resolves each tie, as a share of the whole way


class FoundValues(NamedTuple):
    cost: float
    comparison: Comparison
    explains_all: bool


def fit(comparison: Comparison) -> list[FoundValues]:
    """The best values, rounded and then as found. None if only a limit would do."""
    if not set(comparison.hyperparameters) - comparison.objective.pinned:
        return []
    # A value must not depend on the shapes, so two are used. Only a penalty's weight may.
    rows = 2 * SMALL_ROWS if comparison.like and comparison.like.masks else SMALL_ROWS
    found = _fit(comparison, _find_ties([comparison.resized(rows + n) for n in (0, 1)]))
    if (
        comparison.like
        and any(averaged(comparison.objective))
        and not any(u.explains_all for u in found)
    ):
        return _fit(comparison, _find_ties([comparison]))
    return found


def _fit(comparison: Comparison, ties: list[Ties]) -> list[FoundValues]:
    best: list[FoundValues] = []
    objectives = (comparison.objective, *averaged(comparison.objective))
    searches = [_Search(replace(comparison, objective=u), ties) for u in objectives if ties]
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
    has_penalty = len(kinds) > 1 and any(not count.has(objective.rows) for count in kinds)
    for chosen in (c for n in (1, 2) for c in combinations(kinds, n) if has_penalty):
        means = (
            t / count if count in chosen else t for t, count in zip(terms, counts, strict=True)
        )
        variant = f"the mean over {' and '.join(map(show, chosen))} for the sum"
        yield replace(objective, expression=sp.Add(*means), variant=variant)
    for total in (u for own in sums for u in own if has_penalty and u.function.func is Masked):
        if masks := total.function.args[1:]:
            mean = total / sp.Sum(Masked(1, *masks), *total.limits)
            expression = objective.expression.xreplace({total: mean})
            yield replace(objective, expression=expression, variant="the mean of what is kept")


class _Search:
    def __init__(self, comparison: Comparison, ties: list[Ties]) -> None:
        self.comparison, self.ties = comparison, ties
        objective, self.start = comparison.objective, dict(comparison.hyperparameters)
        free = (symbol for symbol in self.start if symbol not in objective.pinned)
        self.intervals = {symbol: hyperparameter_interval(objective, symbol) for symbol in free}
        self.resolution = np.concatenate([group.resolution for group in ties])
        self.tried: list[Values] = []

    def run(self, thorough: bool) -> list[FoundValues]:
        """First the first hyperparameter alone; when thorough, the others and then all at once."""
        tried, (first, *others) = self.tried, self.intervals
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
            if self.is_as_good("default", simpler := {**values, symbol: default}, values):
                values = simpler
        cost = self.cost(values)
        moved = [symbol for symbol in values if values[symbol] != self.start[symbol]]
        if cost > self.cost(self.start) or any(self.is_limit(s, values) for s in moved):
            return []
        candidates = [self.rounded(values, spare) for spare in (0, 1)] + [values]
        return [
            FoundValues(cost, replace(self.comparison, hyperparameters=v), self.explains_all(v))
            for n, v in enumerate(candidates)
            if v not in candidates[:n]
        ]

    def misses(self, values: Values, *, beyond_rounding: bool = False) -> np.ndarray:
        """By what share of the way the derived loss puts each anchor outside its bracket."""
        if not _allowed(self.comparison.objective, values):
            return np.ones(len(self.resolution))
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
        return bool(
            np.all(
                np.abs(self.misses(values, beyond_rounding=True)) <= _EXPLAINED * self.resolution
            )
        )

    def cost(self, values: Values) -> float:
        """Logarithmic, so that a region where the callable is clipped does not spoil the rest."""
        return float(np.log1p((self.misses(values) / self.resolution) ** 2).sum())

    def is_as_good(self, kind: str, values: Values, best: Values) -> bool:
        factor, offset = _AS_GOOD[kind]
        return self.cost(values) <= factor * self.cost(best) + offset

    def along(self, symbol: sp.Symbol, values: Values) -> Values:
        def at(position: float) -> Values:
            return {**values, symbol: self.intervals[symbol].at(position)}

        def refined(start: float, reach: float) -> Values:
            found = minimize_scalar(
                lambda u: self.cost(at(start + u)), bounds=(-reach, reach), options=_REFINEMENT
            )
            return min(at(start + found.x), at(start), key=self.cost)

        grid, step = np.linspace(-_REACH, _REACH, _GRID, retstep=True)
        misses = np.array([self.misses(at(position)) for position in grid]) / self.resolution
        found = [refined(grid[np.argmin(np.log1p(misses**2).sum(axis=1))], step)]
        # The true minimum may be too narrow for the grid, but each miss changes sign there.
        swings = np.maximum(-misses[:-1] * misses[1:], 0)
        for n in np.argsort(-np.log1p(swings).sum(axis=1))[:_CROSSINGS]:
            if swings[n, tie := np.argmax(swings[n])]:
                root = brentq(lambda u, k=tie: self.misses(at(u))[k], *grid[n : n + 2], disp=False)
                found.append(refined(root, step / _GRID))
        return min(found, key=self.cost)

    def jointly(self, values: Values) -> Values:
        def at(positions: np.ndarray) -> Values:
            pairs = zip(self.intervals.items(), positions, strict=True)
            return values | {symbol: interval.at(u) for (symbol, interval), u in pairs}

        start = [interval.position(values[s]) for s, interval in self.intervals.items()]
        found = least_squares(
            lambda positions: self.misses(at(positions)) * self.resolution.min() / self.resolution,
            np.clip(start, -_REACH / 2, _REACH / 2),
            bounds=(-_REACH, _REACH),
            **_LEAST_SQUARES,
        )
        return at(found.x)

    def is_limit(self, symbol: sp.Symbol, values: Values) -> bool:
        """Squared error is Huber's loss as δ → ∞, which does not make it a Huber loss."""
        interval = self.intervals[symbol]
        here, ends = interval.position(values[symbol]), {-1: interval.has_low, 1: interval.has_high}
        beyond = (here + way * _FURTHER for way, closed in ends.items() if not closed)
        limits = [{**values, symbol: interval.at(position)} for position in beyond]
        outermost = bool(limits) and abs(here) > _OUTERMOST
        return outermost or any(self.is_as_good("limit", u, values) for u in limits)

    def rounded(self, best: Values, spare: int) -> Values:
        """To the fewest digits that fit about as well, and `spare` more."""
        values = best
        for symbol, interval in self.intervals.items():
            for digits, value in enumerate(roundings(best[symbol], 8), 1):
                if interval.allows(value) and self.is_as_good(
                    "rounded", values | {symbol: value}, best
                ):
                    values = values | {symbol: roundings(best[symbol], digits + spare)[-1]}
                    break
        return values


def _find_ties(comparisons: list[Comparison]) -> list[Ties]:
    found: dict[tuple, list] = {}
    for seed, level in enumerate(np.linspace(0, 1, _TIES)):
        comparison = comparisons[seed % len(comparisons)]
        if comparison.like and comparison.like.types[0].integers:  # too coarse for a tie
            comparison = replace(comparison, like=comparison.like.with_floats("float64"))
        case = comparison.ordinary(seed % 3)._replace(scale=level, seed=seed)
        with suppress(Failure):
            if tie := _tie(comparison, case, level):
                found.setdefault(tuple(tie[0].shapes), []).append(tie)
    groups = (zip(*group, strict=True) for group in found.values())
    return [
        Ties(layouts[0], np.array(points), np.array(resolution))
        for layouts, points, resolution in groups
    ]


def _tie(comparison: Comparison, case: Case, level: float) -> tuple[Layout, Any, float] | None:
    reference, code = comparison.reference(case), comparison.code
    sample = measure(code, reference, draw(reference, case, 3, level=level))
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
            seen[share] = code.at(reference.layout, point)[0] - goal
        return seen[share]

    brentq(miss, 0, 1, xtol=max(reference.precision.eps, 1e-13), maxiter=40, disp=False)
    below = max((share for share in seen if seen[share] <= 0), key=seen.__getitem__)
    above = min((share for share in seen if seen[share] >= 0), key=seen.__getitem__)
    near = reference.between(lowest, highest, np.array([below, above]))
    resolution = noise / (high - low) / 4 + max(reference.precision.eps, 1e-10)
    return reference.layout, [lowest, near[0], anchor, near[1], highest], resolution


def _allowed(objective: Objective, values: Values) -> bool:
    scope = Bindings(np.zeros((1, 0)), (), (), values)
    about = (
        c for c in objective.conditions if not c.has(ArrayEntry) and c.free_symbols <= set(values)
    )
    return all(holds(condition, scope, 1e-12) for condition in about)
