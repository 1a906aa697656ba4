"""Forward selection: fit a flexible model by adding terms for as long as one passes its test."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy import special
from scipy.interpolate import BSpline

from numerics.auditing.basis import Basis, TermTest
from numerics.auditing.regression import Fitter
from numerics.auditing.rows import AuditRows
from numerics.auditing.terms import CONSTANT, MANY_VALUES, ModelTerm, QuantileAxis, Screen
from numerics.auditing.thresholds import Evidence
from numerics.inputs import Array
from numerics.parallel import parallel_map

MANY_ROWS = 10_000  # from here on, trying terms side by side repays the threads
MAX_TERMS = 30
MAX_WORK = 1e10  # multiplications spent on trial terms; not seconds, so that every machine agrees
MAX_ADDED_COLUMNS = 400
MAX_SPREAD_COLUMNS = 66  # a spread needs no fine detail
KINDS_OF_TERM = 6  # the significance level is shared among them


@dataclass(frozen=True)
class Coordinates:
    """Inputs free of their units, then perhaps their best linear mix as one more.

    `logarithms` gives the inputs that enter as log(offset + |x − end|), each with those two.
    """

    centre: Array
    scale: Array
    logarithms: dict[int, tuple[float, float]]
    direction: Array | None = None

    @classmethod
    def of(
        cls, x: Array, logarithms: dict[int, tuple[float, float]] | None = None
    ) -> "Coordinates":
        if logarithms:
            x = cls(np.zeros(x.shape[1]), np.ones(x.shape[1]), logarithms)(x)
        x = np.asfortranarray(x)  # sums down a column are several times as fast
        scale = np.where((x != x[0]).any(axis=0), x.std(axis=0), np.inf)
        return cls(x.mean(axis=0), scale, logarithms or {})

    @classmethod
    def unskewed(cls, x: Array) -> "Coordinates":
        """Take the logarithm of each skewed input, so that a power law is a line."""
        skewness = np.mean(cls.of(x)(x) ** 3, axis=0)
        logarithms = {}
        for j in np.flatnonzero(np.abs(skewness) > 1):
            values = np.unique(x[:, j])[:: 1 if skewness[j] > 0 else -1]
            if len(values) >= MANY_VALUES:
                logarithms[int(j)] = values[0], values[len(values) // MANY_VALUES] - values[0]
        return cls.of(x, logarithms)

    def __call__(self, x: Array) -> Array:
        z = np.array(x, order="F")
        for j, (end, offset) in self.logarithms.items():
            z[:, j] = np.log1p(np.maximum((z[:, j] - end) / offset, 0))
        z -= self.centre
        z /= self.scale
        return z if self.direction is None else np.vstack([z.T, z @ self.direction]).T


@dataclass(frozen=True)
class Smooth:
    """A fitted model: a constant, the straight lines if they were asked for, then found terms."""

    coordinates: Coordinates
    basis: Basis
    coefficients: Array
    start: Basis  # what the selection began from
    p_lines: float  # against a constant
    p_terms: float  # of the best first term, taken or not, allowing for the search

    @property
    def found(self) -> tuple[ModelTerm, ...]:
        return self.basis.terms[len(self.start.terms) :]

    @property
    def design(self) -> Array:
        """The basis functions at the fitted rows, unweighted."""
        return self.basis.columns / self.basis.root_weight[:, None]

    @cached_property
    def fitted(self) -> Array:
        return self.basis.columns @ self.coefficients / self.basis.root_weight

    def design_at(self, x: Array) -> Array:
        return self.basis.raw_at(self.coordinates(x)) @ self.basis.mixing

    def __call__(self, x: Array) -> Array:
        return self.basis.raw_at(self.coordinates(x)) @ (self.basis.mixing @ self.coefficients)

    def leading_inputs(self, count: int) -> tuple[int, ...]:
        """The inputs of the first term found, if they are a few of the first `count`."""
        inputs = self.found[0].inputs if self.found else ()
        return inputs if len(inputs) <= 3 and all(j < count for j in inputs) else ()

    def leading_names(self, names: tuple[str, ...]) -> str:
        named = " and ".join(names[j] for j in self.leading_inputs(len(names)))
        return named or (names[0] if len(names) == 1 else "the inputs together")


def select(
    x: Array,
    target: Array,
    rows: AuditRows,
    fitter: Fitter,
    *,
    weight: Array | None = None,
    coordinates: Coordinates | None = None,
    lines: bool = True,
) -> Smooth:
    """Fit `target` on `x`. With `lines`, start from a linear model instead of a constant.

    `rows` gives the groups and the order in time that the tests must allow for.
    """
    width = x.shape[1]
    weight = np.ones(len(x)) if weight is None else weight
    coordinates = coordinates or Coordinates.of(x)
    z = coordinates(x)
    weighted = target * np.sqrt(weight)
    start, p_lines = Basis.of((CONSTANT,), z, weight), 1.0
    if lines:
        level, start = start, start.spanning(z)
        p_lines = TermTest.of(start, fitter(level.columns, weighted)[1], rows).p

    def grown(direction: Array | None) -> Smooth:
        along = replace(coordinates, direction=direction)
        straight = Smooth(along, start, np.empty(0), start, p_lines, 1.0)
        return _grown(straight, x, weighted, fitter, rows)

    if not lines or width == 1:
        return grown(None)
    direction = _unit(z, (start.mixing @ fitter(start.columns, weighted)[0])[1:])
    first = grown(direction)
    if not any(width in term.inputs for term in first.found[:3]):
        return first
    # A single-index model: the mix that suits a curve is not the one that suited a line.
    second = grown(_refined(z, weighted, weight, direction, fitter))

    def criterion(smooth: Smooth) -> float:
        residual = fitter(smooth.basis.columns, weighted)[1]
        return len(x) * np.log(residual @ residual + 1e-300) + smooth.basis.rank * np.log(len(x))

    return replace(min(first, second, key=criterion), p_terms=first.p_terms)


def _grown(smooth: Smooth, x: Array, target: Array, fitter: Fitter, rows: AuditRows) -> Smooth:
    z, basis = smooth.coordinates(x), smooth.basis
    from_constant = len(basis.terms) == 1
    most = MAX_SPREAD_COLUMNS if from_constant else MAX_ADDED_COLUMNS
    room = min((len(z) - basis.rank) // 4, most)
    screen = Screen(z, inputs=x.shape[1], lines=from_constant, max_columns=room + 2)
    p_terms, work = 1.0, 0
    for step in range(MAX_TERMS + 1):
        coefficients, residual = fitter(basis.columns, target)
        exact = residual.std() <= 1e-11 * np.abs(target).mean()
        if exact or step == MAX_TERMS or work > MAX_WORK:
            break
        proposals = list(screen.propose(residual, basis.root_weight**2))
        residual = residual - basis.columns @ (residual @ basis.columns)
        each = parallel_map if len(z) >= MANY_ROWS else map
        terms = [term for term, _ in proposals]
        trials = list(each(partial(basis.trial, z=z, residual=residual), terms))
        work += sum(len(z) * (added + 8) * (basis.rank + added) for _, added in trials)
        level = Evidence.LATER_TERM if step else Evidence.FIRST_TERM
        spare = room - basis.rank + smooth.start.rank
        for k, least_p in _ranked(trials, residual, basis.rank, spare):
            tests = proposals[k][1] * KINDS_OF_TERM
            if least_p * tests > max(level, Evidence.HINT * Evidence.FIRST_TERM):
                continue
            larger = basis.extended(terms[k], z)
            p = TermTest.of(larger, residual, rows).p * tests
            p_terms = p_terms if step else min(p_terms, p)
            if p < level:
                basis = larger
                break
        else:
            break
    return replace(smooth, basis=basis, coefficients=coefficients, p_terms=p_terms)


def _ranked(
    trials: list[tuple[float, int]], residual: Array, rank: int, room: int
) -> list[tuple[int, float]]:
    """The trials that fit in `room` more columns, best first by the Bayesian criterion.

    Each comes with the p-value of the ordinary F test, which the robust one would only raise.
    """
    rows, total = len(residual), residual @ residual
    explained, added = np.array(trials).T
    left = np.maximum(total - explained, 1e-16 * total) + 1e-300
    spare = np.maximum(rows - rank - added, 1)
    p = special.fdtrc(added, spare, explained / np.maximum(added, 1) / (left / spare))
    order = np.argsort((rows * np.log(left) + added * np.log(rows)).round(6), kind="stable")
    return [(int(k), float(p[k])) for k in order if 0 < added[k] <= room]


def _refined(z: Array, weighted: Array, weight: Array, direction: Array, fitter: Fitter) -> Array:
    """Gauss-Newton steps on target = curve(z · direction)."""

    def coefficients(basis: Basis) -> Array:
        return basis.mixing @ fitter(basis.columns, weighted)[0]

    pieces = 8
    for _ in range(5):
        mix = z @ direction
        axis = QuantileAxis.with_positions(mix)[0]
        if len(axis.values) < MANY_VALUES:
            break
        curve = Basis.empty(weight).spanning(axis.splines(mix, pieces))
        slope = BSpline(axis.knots(pieces), coefficients(curve), 3)(mix, nu=1)
        free = np.arange(len(direction)) != np.abs(direction).argmax()
        step = np.zeros(len(direction))
        step[free] = coefficients(curve.spanning(slope[:, None] * z[:, free]))[len(curve.mixing) :]
        direction = _unit(z, direction + step)
    return direction


def _unit(z: Array, direction: Array) -> Array:
    return direction / (np.std(z @ direction) or 1.0)
