"""Fit a flexible model by adding terms for as long as one passes its test."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy.interpolate import BSpline

from numerics.auditing.basis import Basis, Gain
from numerics.auditing.evidence import ALPHA, clipped
from numerics.auditing.serial import p_despite_memory
from numerics.auditing.terms import Axis, Products, Screen, Term
from numerics.inputs import Array, Indices
from numerics.linear import fit_linear
from numerics.parallel import parallel_map

MANY_ROWS = 10_000  # from here on, trying terms side by side repays the threads
MAX_TERMS = 30
MAX_WORK = 1e10  # multiplications spent on trial terms; not seconds, so that every machine agrees
MAX_ADDED_COLUMNS = 400
KINDS_OF_TERM = 6  # the significance level is shared among them

# Given a design and a target: the coefficients, and the residual that further terms might explain.
Fitter = Callable[[Array, Array], tuple[Array, Array]]


def fit_robustly(design: Array, target: Array) -> tuple[Array, Array]:
    """Least squares, except that far outliers pull no harder than near ones."""
    weights = None
    for _ in range(12):
        coefficients = fit_linear(design, target, weights=weights).params
        residual = target - design @ coefficients
        tame = clipped(residual)
        updated = np.divide(tame, residual, out=np.ones(len(tame)), where=residual != 0)
        if np.abs(updated / (1 if weights is None else weights) - 1).max() < 0.05:
            break
        weights = updated
    return coefficients, tame


@dataclass(frozen=True)
class Coordinates:
    """Inputs free of their units, then perhaps their best linear mix as one more."""

    centre: Array
    scale: Array
    direction: Array | None = None

    @classmethod
    def of(cls, x: Array) -> "Coordinates":
        return cls(x.mean(axis=0), np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), np.inf))

    def __call__(self, x: Array) -> Array:
        z = (x - self.centre) / self.scale
        return z if self.direction is None else np.column_stack([z, z @ self.direction])


@dataclass(frozen=True)
class Smooth:
    """A fitted model: a constant, the straight lines if they were asked for, then found terms."""

    coordinates: Coordinates
    basis: Basis
    coefficients: Array
    start: Basis  # what the search began from
    p_lines: float  # against a constant
    p_terms: float  # of the best first term, taken or not, allowing for the search

    @property
    def found(self) -> tuple[Term, ...]:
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

    def leading_names(self, names: tuple[str, ...]) -> str:
        """Name the inputs of the first term found."""
        inputs = self.found[0].inputs
        if len(inputs) > 3 or max(inputs) >= len(names):
            return "the inputs together"
        return " and ".join(names[j] for j in inputs)


def search(
    x: Array,
    target: Array,
    *,
    weight: Array | None = None,
    by_time: Indices | None = None,
    lines: bool = True,
    fitter: Fitter = fit_robustly,
) -> Smooth:
    """Fit `target` on `x`. With `lines`, start from a linear model instead of a constant."""
    rows, width = x.shape
    weight = np.ones(rows) if weight is None else weight
    coordinates = Coordinates.of(x)
    z = coordinates(x)
    weighted = target * np.sqrt(weight)
    start = Basis.empty(weight).extended(Products(((),)), z)
    p_lines = 1.0
    if lines:
        level, start = start, start.extended(Products(tuple((j,) for j in range(width))), z)
        p_lines = tested(start, fitter(level.columns, weighted)[1], by_time).p
    straight = Smooth(coordinates, start, fitter(start.columns, weighted)[0], start, p_lines, 1.0)
    if not lines or width == 1:
        return _grown(straight, x, weighted, fitter, by_time)

    direction = _unit(z, fit_linear(z, straight.fitted, intercept=True).params[1:])
    along = replace(straight, coordinates=replace(coordinates, direction=direction))
    first = _grown(along, x, weighted, fitter, by_time)
    if not any(width in term.inputs for term in first.found[:3]):
        return first
    # A link function, such as exp: the mix that suits a curve is not the one that suited a line.
    direction = _refined(z, target, weight, direction)
    along = replace(straight, coordinates=replace(coordinates, direction=direction))
    second = _grown(along, x, weighted, fitter, by_time)
    best = min(first, second, key=lambda smooth: _criterion(smooth, weighted))
    return replace(best, p_terms=first.p_terms)


def _grown(
    smooth: Smooth, x: Array, target: Array, fitter: Fitter, by_time: Indices | None
) -> Smooth:
    z, basis = smooth.coordinates(x), smooth.basis
    from_constant = len(basis.terms) == 1  # as for a spread, which needs no fine detail
    room = min((len(z) - basis.rank) // 4, MAX_ADDED_COLUMNS // (6 if from_constant else 1))
    screen = Screen(z, inputs=x.shape[1], lines=from_constant, max_columns=room + 2)
    p_terms, work = 1.0, 0
    for step in range(MAX_TERMS + 1):
        coefficients, residual = fitter(basis.columns, target)
        exact = residual.std() <= 1e-11 * np.abs(target).mean()
        if exact or step == MAX_TERMS or work > MAX_WORK:
            break
        best, best_score = None, -np.inf
        proposals = list(screen.propose(residual, basis.root_weight**2))
        each = parallel_map if len(z) >= MANY_ROWS else map
        trials = each(partial(basis.extended, z=z), [term for term, _ in proposals])
        for larger, (_, rivals) in zip(trials, proposals, strict=True):
            work += len(z) * (len(larger.mixing) - len(basis.mixing) + 8) * larger.rank
            if larger.rank - smooth.start.rank > room:
                continue
            gain = tested(larger, residual, by_time)
            p = gain.p * rivals * KINDS_OF_TERM
            p_terms = p_terms if step else min(p_terms, p)
            # Once the start is known to be wrong, a missed term does more harm than a spare one.
            if p < (20 * ALPHA if step else ALPHA) and gain.score > best_score:
                best, best_score = larger, gain.score
        if best is None:
            break
        basis = best
    return replace(smooth, basis=basis, coefficients=coefficients, p_terms=p_terms)


def tested(larger: Basis, residual: Array, by_time: Indices | None) -> Gain:
    gain = Gain.of(larger, residual)
    if by_time is None or gain.p > 0.2:
        return gain
    p = p_despite_memory(gain.explained[by_time], gain.left[by_time], gain.freedom)
    return replace(gain, p=max(gain.p, p))


def _refined(z: Array, target: Array, weight: Array, direction: Array) -> Array:
    """Gauss-Newton steps on target = curve(z · direction)."""
    root = np.sqrt(weight)
    for _ in range(5):
        mix = z @ direction
        axis = Axis.with_positions(mix)[0]
        if len(axis.values) < 20:
            break
        splines = axis.splines(mix, 8)
        curve = fit_robustly(splines * root[:, None], target * root)[0]
        slope = BSpline(axis.knots(8), curve, 3)(mix, nu=1)
        free = np.arange(len(direction)) != np.abs(direction).argmax()
        design = np.hstack([splines, slope[:, None] * z[:, free]])
        direction = direction.copy()
        direction[free] += fit_robustly(design * root[:, None], target * root)[0][len(curve) :]
        direction = _unit(z, direction)
    return direction


def _unit(z: Array, direction: Array) -> Array:
    return direction / (np.std(z @ direction) or 1.0)


def _criterion(smooth: Smooth, target: Array) -> float:
    residual = clipped(target - smooth.basis.columns @ smooth.coefficients)
    rows = len(target)
    return rows * np.log(residual @ residual + 1e-300) + smooth.basis.rank * np.log(rows)
