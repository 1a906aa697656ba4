"""Does the callable rank the points of one case as the derived loss does?

Most correct code is a straight line in the derived loss, and a line is quickly seen. Otherwise
each point gets two neighbours of another shape, one just better and one just worse: only an
increasing map of the derived loss puts every point between its neighbours.
"""

from __future__ import annotations

from collections.abc import Callable, Set
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from lossproof.losscheck.coded import CodedLoss, Failure
from lossproof.losscheck.reference import ReferenceLoss

REVERSED = "it ranks two predictions the other way round"
TIED = "it gives the same value to a better and a worse prediction"
OVERFLOWS = "it overflows where the derived loss is finite"
_ROOT_STEPS, _EDGE_STEPS = 30, 22
_SHARP_EDGE = 1e-3  # of a plateau's width
# An overflow is the map's own if the values first reach this power of the largest number.
_NEAR_OVERFLOW = {"floats": 0.75, "integers": 0.3}  # integers cannot creep up to the edge


class Range(NamedTuple):
    low: float
    high: float

    @property
    def middle(self) -> float:
        return (self.low + self.high) / 2


@dataclass(frozen=True)
class Measurements:
    """Points with the same data, from the best to the worst."""

    reference: ReferenceLoss
    points: np.ndarray
    derived: np.ndarray
    tolerance: np.ndarray  # of `derived`
    coded: np.ndarray
    noise: np.ndarray  # of `coded`
    gradients: Set[tuple[str, str]] = frozenset()  # the sources and arguments found right

    def noisier(self, noise: float) -> Measurements:
        return replace(self, noise=self.noise + noise)

    def clearly_better(self) -> np.ndarray:
        """At [a, b]: whether point a is better than b, beyond any rounding."""
        return np.less.outer(self.derived + self.tolerance, self.derived - self.tolerance)

    def reversed_pairs(self) -> np.ndarray:
        higher = np.greater.outer(self.coded - self.noise, self.coded + self.noise)
        return self.clearly_better() & higher

    def slope(self) -> Range | None:
        """The slopes of all rising lines that pass through every point's error box."""
        a, b = np.triu_indices(len(self.points), 1)
        run, play = self.derived[b] - self.derived[a], self.tolerance[a] + self.tolerance[b]
        rise, noise = self.coded[b] - self.coded[a], self.noise[a] + self.noise[b]
        if not np.isfinite(rise).all():
            return None
        low = max(
            np.max((rise - noise) / (run + play), where=run + play > 0, initial=0),
            np.max((-rise - noise) / (play - run), where=play > run, initial=0),
        )
        high = np.min((rise + noise) / (run - play), where=run > play, initial=np.inf)
        return Range(low, high) if low <= high else None


def measure(code: CodedLoss, reference: ReferenceLoss, points: np.ndarray) -> Measurements:
    derived, tolerance = reference(points)
    order = np.argsort(derived, kind="stable")[: np.isfinite(derived).sum()]
    excused = reference.may_overflow(tolerance)
    coded, size = np.full((2, len(points)), np.nan)
    for n in order:
        try:
            coded[n], size[n] = code.at(reference.layout, points[n])
        except Failure as failure:
            if failure.kind != "nan" or not excused[n]:
                raise
    order = order[np.isfinite(coded[order]) | ~excused[order]]
    coded, size = coded[order], size[order]
    noise = np.where(np.isfinite(coded), reference.slack * (size + reference.precision.smallest), 0)
    return Measurements(reference, points[order], derived[order], tolerance[order], coded, noise)


def judge(code: CodedLoss, sample: Measurements) -> Measurements:
    """Raise a `Failure` unless the sample fits an increasing map of the derived loss.

    Returns the sample with any further noise that the callable was found to have.
    """
    if not sample.clearly_better().any():
        return sample
    if np.all(sample.coded == sample.coded[0]) and np.isfinite(sample.coded[0]):
        what = f"it is constant: {TIED}"
        raise Failure("tied", what, sample.reference.layout, sample.points[[0, -1]])
    if sample.slope():
        return sample
    _require_no_overflow(code, sample)
    try:
        _require_same_order(code, sample, 0)
    except Failure as failure:
        if not failure.misranks or not (quantum := _quantisation_noise(code, sample)):
            raise
        _require_same_order(code, sample, quantum)
        return sample.noisier(quantum)
    nearly_straight = sample.noisier(np.sqrt(sample.reference.precision.eps)).slope()
    return sample.noisier(_quantisation_noise(code, sample)) if nearly_straight else sample


def _neighbours(sample: Measurements, margin: np.ndarray) -> np.ndarray:
    """For each inner point, one that is better by `margin` and one that is worse by as much.

    They lie on the way from the point before it to the point after it.
    """
    reference, inner = sample.reference, np.arange(1, len(sample.points) - 1)
    way, inner = np.repeat([-1, 1], len(inner)), np.tile(inner, 2)
    window = (sample.tolerance + margin)[inner] / 2  # how near to its goal a rival must come
    goal = sample.derived[inner] + way * 3 * window
    last = len(sample.points) - 1
    before = np.clip(np.searchsorted(sample.derived, goal) - 1, 0, inner - 1)
    after = np.clip(np.searchsorted(sample.derived, goal), inner + 1, last)
    start, end = sample.points[before], sample.points[after]

    # Regula falsi by the Illinois rule: far fewer steps than bisection, and it keeps a bracket.
    low, high = np.zeros(len(goal)), np.ones(len(goal))
    below = sample.derived[before] - way * sample.tolerance[before] - goal
    above = sample.derived[after] - way * sample.tolerance[after] - goal
    active, side = np.flatnonzero((below < 0) & (above > 0)), np.zeros(len(goal))
    for step in range(_ROOT_STEPS):
        if not len(active):
            break
        n = active
        weight = below[n] / (below[n] - above[n]) if step % 4 else 0.5
        share = low[n] + (high[n] - low[n]) * weight
        derived, tolerance = reference(reference.between(start[n], end[n], share))
        miss = derived - way[n] * tolerance - goal[n]
        over = miss > 0
        below[n] = np.where(over, below[n] / np.where(side[n] > 0, 2, 1), miss)
        above[n] = np.where(over, miss, above[n] / np.where(side[n] < 0, 2, 1))
        low[n], high[n] = np.where(over, low[n], share), np.where(over, share, high[n])
        side[n] = np.where(over, 1, -1)
        arrived = np.abs(miss) < window[n]
        low[n[arrived]] = high[n[arrived]] = share[arrived]
        active = n[np.isfinite(miss) & (high[n] - low[n] > reference.precision.eps * high[n])]
    return reference.between(start, end, np.where(way > 0, high, low))


def _joined(first: Measurements, second: Measurements) -> Measurements:
    order = np.argsort(np.concatenate([first.derived, second.derived]), kind="stable")
    fields = ("points", "derived", "tolerance", "coded", "noise")
    both: Any = {f: np.concatenate([getattr(first, f), getattr(second, f)])[order] for f in fields}
    return replace(first, **both)


def _resolution(sample: Measurements) -> np.ndarray:
    """How far the derived loss must move from each point for the callable to show it."""
    run, rise = np.gradient(sample.derived), np.abs(np.gradient(sample.coded))
    return np.nan_to_num(run * np.minimum(3 * sample.noise / rise, 0.25))


def _require_same_order(code: CodedLoss, sample: Measurements, quantum: float) -> None:
    sample = everything = sample.noisier(quantum)
    reference = sample.reference
    if not sample.reversed_pairs().any():
        more = measure(code, reference, _neighbours(sample, _resolution(sample)))
        everything = _joined(sample, more.noisier(quantum))
    if (wrong := everything.reversed_pairs()).any():
        derived = everything.derived
        gaps = np.subtract.outer(derived, derived) / np.add.outer(abs(derived), abs(derived))
        pair = np.unravel_index(np.argmin(np.where(wrong, gaps, 0)), wrong.shape)
        points = everything.points[list(pair)]
        for point, value in zip(points, everything.coded[list(pair)], strict=True):
            if np.isinf(value):
                raise Failure("overflows", OVERFLOWS, reference.layout, point[None])
        raise Failure("reversed", REVERSED, reference.layout, points)
    _require_no_plateau(code, sample)


def _require_no_plateau(code: CodedLoss, sample: Measurements) -> None:
    """Rounding ties values too, as in tanh(loss). But it sets in by degrees; a clip has an edge."""
    tied = sample.clearly_better() & np.equal.outer(sample.coded, sample.coded)
    for value in np.unique(sample.coded[tied.any(axis=1) & np.isfinite(sample.coded)]):
        first, last = np.flatnonzero(sample.coded == value)[[0, -1]]
        noise = sample.noise[first]
        away = np.flatnonzero(np.abs(sample.coded - value) > 4 * noise)
        if not len(away):
            continue
        inside, outside = (last, away[away > last][0]) if away[-1] > last else (first, away[-1])
        edge = partial(_edge, code, sample.reference, sample.points[inside], sample.points[outside])
        leaves = edge(lambda coded, v=value: coded != v)[0]
        has_left = edge(lambda coded, v=value, n=noise: abs(coded - v) > 4 * n)[1]
        ends = sample.reference(np.array([leaves, has_left]))[0]
        width = min(sample.derived[last] - sample.derived[first], np.abs(ends).max())
        if abs(ends[1] - ends[0]) < _SHARP_EDGE * width:
            raise Failure("tied", TIED, sample.reference.layout, sample.points[[first, last]])


def _require_no_overflow(code: CodedLoss, sample: Measurements) -> None:
    """exp(loss) may outgrow its type, and log(loss) is −∞ at a perfect fit. Nothing else may."""
    reference, finite = sample.reference, np.flatnonzero(np.isfinite(sample.coded))
    for n in np.flatnonzero(np.isinf(sample.coded)):
        if sample.coded[n] < 0:
            expected = abs(sample.derived[n]) <= sample.tolerance[n]
        elif n and sample.coded[n - 1] == np.inf:
            continue
        elif expected := bool(len(finite) and finite[-1] < n):
            start, end = sample.points[[finite[-1], n]]
            last, beyond = _edge(code, reference, start, end, np.isinf)
            highest = code.at(reference.layout, last)[0]
            moved = "integers" if np.abs(beyond - last).max() >= 1 else "floats"
            expected = highest > reference.precision.largest ** _NEAR_OVERFLOW[moved]
        if not expected:
            raise Failure("overflows", OVERFLOWS, reference.layout, sample.points[[n]])


def _edge(
    code: CodedLoss,
    reference: ReferenceLoss,
    start: np.ndarray,
    end: np.ndarray,
    crossed: Callable[..., bool],
) -> tuple[np.ndarray, np.ndarray]:
    """The last point before the callable's value has `crossed`, and the first one after."""
    low, high = -64.0, 0.0  # binary logarithms of the share of the way
    for _ in range(_EDGE_STEPS):
        middle = (low + high) / 2
        if crossed(code.at(reference.layout, reference.between(start, end, 2**middle))[0]):
            high = middle
        else:
            low = middle
    return reference.between(start, end, 2**low), reference.between(start, end, 2**high)


def _quantisation_noise(code: CodedLoss, sample: Measurements) -> float:
    """The noise of code that adds a constant and takes it away again, such as 1 − R².

    Its values move in steps, wherever they are. A dead zone has a step in one place only.
    """
    reference, layout = sample.reference, sample.reference.layout
    steps, stalls = [], False
    for n, (point, value) in enumerate(zip(sample.points[:-1], sample.coded, strict=False)):
        last, beyond = _edge(code, reference, point, sample.points[-1], lambda c, v=value: c != v)
        stalls |= abs(reference(last[None])[0][0] - sample.derived[n]) > sample.tolerance[n]
        if step := abs(code.at(layout, beyond)[0] - value):
            steps.append(step)
            if step <= sample.noise[n]:
                break
    quantum, most = min(steps, default=0), np.sqrt(reference.precision.eps)
    return min(2 * layout.size * quantum, most) if stalls and quantum <= most else 0
