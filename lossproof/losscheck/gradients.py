"""Is the gradient, supplied or automatic, that of the callable's values?

The callable is known by now to be a map of the derived loss, so its derivative in a direction is
the derived loss's times the map's slope. Both are bracketed by secants, which also allows any
subgradient at a kink, and needs no small steps in a coarse type.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import sympy as sp

from lossproof.losscheck.arrays import FLOATS
from lossproof.losscheck.coded import SUPPLIED, CodedLoss, Failure
from lossproof.losscheck.layout import Slot
from lossproof.losscheck.ranking import Measurements, Range, measure
from lossproof.losscheck.reference import ReferenceLoss

_STEPS = (1e-7, 1e-5, 1e-3)  # relative
_LARGE = 500  # numbers in a point
_POINTS, _ENTRIES = {False: 3, True: 1}, {False: 4, True: 1}  # that are tried, if it is large
_DEGREE = 4  # x·∂/∂x multiplies a term, and so its rounding error, by up to this
_SAME_FACTOR = 0.01


def check_gradients(code: CodedLoss, sample: Measurements) -> set[tuple[str, str]]:
    """Raise a `Failure`, or return each source and argument that was found right."""
    reference, line, count = sample.reference, sample.slope(), len(sample.points)
    layout, right = reference.layout, set()
    numbers = reference.objective.expression.atoms(sp.Number)
    constants = float(max(map(abs, (1, *numbers, *reference.hyperparameters.values()))))
    rng = np.random.default_rng(sample.points[0].view(np.uint32)[:8])
    for n in rng.permutation(count)[: _POINTS[layout.work > _LARGE]]:
        point = sample.points[n]
        if reference.may_overflow(sample.tolerance[n]):
            continue
        if not (gradients := code.gradients(layout, point)):
            break
        slope = line or _local_slope(code, sample, n)
        if not slope or not np.isfinite(slope.high):
            continue
        for (source, slot), gradient in gradients.items():
            what = f"its values are right, but {source} by {slot.argument.name}"
            if np.isnan(gradient).any():
                slip = "a branch that `where` discards, or a root or power at 0, has no gradient"
                raise Failure("gradient", f"{what} is NaN", layout, point[None], slip)
            directions = _directions(rng, reference, slot, point)
            bracket = _bracket(reference, slot, point, directions)
            corners = np.multiply.outer(slope, bracket).reshape(4, -1)
            low, high = corners.min(axis=0), corners.max(axis=0)
            # A gradient cancels as its loss does, and also as in δ − δ + error, which it does not.
            floor = reference.slack * (np.abs(gradient) + slope.high * constants)
            floor += reference.precision.smallest
            error = _DEGREE * slope.high * sample.tolerance[n] + np.abs(directions) @ floor
            expected, error = (low + high) / 2, error + (high - low) / 2
            found = directions @ gradient
            if np.isfinite(found).all() and np.any(np.abs(found - expected) > error):
                slip = _slip(source, slot, found, expected, error)
                what += _where(slot, directions, found, expected, error)
                raise Failure("gradient", what, layout, point[None], slip)
            if np.any(np.abs(expected) > 2 * error):
                right.add((source, slot.argument.name))
    return right


def _directions(
    rng: np.random.Generator, reference: ReferenceLoss, slot: Slot, point: np.ndarray
) -> np.ndarray:
    """A few single entries, and then all at once. Each moves by its distance from 0 or an end."""
    own, interval = point[slot.span], reference.extents[reference.layout.slots.index(slot)].interval
    reach = np.min([np.abs(own), own - interval.low, interval.high - own], axis=0)
    entries = rng.permutation(len(own))[: _ENTRIES[reference.layout.work > _LARGE]]
    single = np.equal.outer(entries, np.arange(len(own)))
    return np.vstack([single, rng.uniform(0.5, 1, len(own)) * np.sign(own)]) * reach


def _bracket(
    reference: ReferenceLoss, slot: Slot, point: np.ndarray, directions: np.ndarray
) -> np.ndarray:
    """Bounds on the derived loss's slope in each direction, from the best of a few steps."""
    steps = np.unique(np.maximum(_STEPS, 8 * reference.precision.eps))
    moves = np.multiply.outer([-1, -0.5, 0.5, 1], steps)[..., None]
    moved = np.tile(point, (*moves.shape[:2], len(directions), 1))
    moved[..., slot.span] += moves[..., None] * directions
    value, size = replace(reference, guard=0).unchecked(
        np.vstack([point, *moved.reshape(4, -1, len(point))])
    )
    secants = (value[1:].reshape(moved.shape[:3]) - value[0]) / moves
    low, high = secants.min(axis=0), secants.max(axis=0)
    rounding = FLOATS["float64"].slack(len(point)) * (size[1:].reshape(secants.shape) + size[0])
    # At an inflection the slope lies outside the secants, by less than they differ.
    error = (high - low) / 2 + 2 * rounding.max(axis=0) / steps[:, None]
    # A longer step than the first may jump right over a narrow valley.
    trusted = (steps == steps[0])[:, None] | (high - low < np.abs(high + low) / 10)
    best = np.argmin(np.where(trusted & np.isfinite(error), high - low + 2 * error, np.inf), axis=0)
    return np.array([low - error, high + error])[:, best, np.arange(len(directions))]


def _local_slope(code: CodedLoss, sample: Measurements, n: int) -> Range | None:
    """Of a curved map, from a point on either side."""
    if not 0 < n < len(sample.points) - 1 or not np.isfinite(sample.coded[n - 1 : n + 2]).all():
        return None
    reference, point = sample.reference, sample.points[n]
    # Along the way to the best point the loss is smooth on the scale of this point's own errors.
    away = (point - sample.points[0]) * max(_STEPS[-1], np.sqrt(reference.slack))
    near = measure(code, reference, reference.snapped(point + np.outer([-1, 0, 1], away)))
    if len(near.points) < 3 or not np.array_equal(near.points[1], point):
        return None
    run, rise = np.diff(near.derived), np.diff(near.coded)
    play, noise = 2 * near.tolerance.max(), 2 * near.noise.max()
    if np.any(run <= play) or np.any(rise <= noise):
        return None
    return Range(np.min((rise - noise) / (run + play)), np.max((rise + noise) / (run - play)))


def _where(
    slot: Slot, directions: np.ndarray, found: np.ndarray, expected: np.ndarray, error: np.ndarray
) -> str:
    n = np.argmax(np.abs(found - expected) > error)
    length = directions[n].sum() if n < len(found) - 1 else np.linalg.norm(directions[n])
    index = ", ".join(map(str, np.unravel_index(np.argmax(directions[n]), slot.places.shape)))
    place = f"[{index}]" if n < len(found) - 1 else ", along a direction of all its entries,"
    return f"{place} is {found[n] / length:.6g} where the slope is {expected[n] / length:.4g}"


def _slip(
    source: str, slot: Slot, found: np.ndarray, expected: np.ndarray, error: np.ndarray
) -> str:
    if source != SUPPLIED:
        lost = "a part of the gradient does not flow" if found.any() else "no gradient flows"
        return (
            f"{lost} to {slot.argument.name}, as after detach, no_grad or stop_gradient, or a "
            "custom backward pass is wrong. If that is meant, pass gradient=False"
        )
    surest, count = np.nanargmax(np.abs(expected) / error), slot.places.size
    factor = found[surest] / expected[surest]
    doubt = abs(factor) * (error + np.abs(expected) * error[surest] / abs(expected[surest]))
    if not factor or not np.isfinite(factor) or np.any(np.abs(found - factor * expected) > doubt):
        return ""
    if abs(factor + 1) < _SAME_FACTOR:
        return "the gradient has the wrong sign: it is off by a factor of -1"
    slip = f"the gradient is off by a factor of {factor:.3g}"
    if count > 2 and min(abs(factor / count - 1), abs(factor * count - 1)) < _SAME_FACTOR:
        slip += ", as when one of the two takes the sum and the other the mean"
    return slip
