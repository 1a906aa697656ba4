"""Is a supplied gradient that of the callable?

The callable is known by now to be a map of the derived loss, so its gradient is the derived
loss's times the map's slope. Both are bracketed by secants, which also allows any subgradient
at a kink, and needs no small steps in a coarse type.
"""

from __future__ import annotations

import numpy as np

from lossproof.losscheck.arrays import FLOATS
from lossproof.losscheck.failure import Failure
from lossproof.losscheck.ranking import Range, Sample, measure
from lossproof.losscheck.reference import Reference
from lossproof.losscheck.subject import Subject

_ENTRIES = 6  # of each argument, at each point
_STEPS = (1e-7, 1e-5, 1e-3)  # relative


def check_gradient(subject: Subject, sample: Sample) -> None:
    reference, line = sample.reference, sample.slope()
    layout = reference.layout
    places = np.concatenate([_some(s.places.ravel()) for s in layout.slots if s.argument.moves])
    outwards = sorted(range(len(sample.points)), key=lambda n: abs(n - len(sample.points) // 2))
    for n in outwards[:: 4 if layout.size < 500 else 16]:
        point = sample.points[n]
        slope = line or _local_slope(subject, sample, n)
        if not slope or not np.isfinite(slope.high) or reference.may_overflow(sample.tolerance[n]):
            continue
        supplied = subject.gradient_at(layout, point)[places]
        corners = np.multiply.outer(slope, _bracket(reference, point, places)).reshape(4, -1)
        low, high = corners.min(axis=0), corners.max(axis=0)
        # A gradient cancels as its loss does, as in softmax − 1, and can underflow or overflow.
        give = slope.high * sample.tolerance[n] / max(np.abs(point).max(), reference.magnitudes[0])
        give += reference.slack * (np.maximum(-low, high) + reference.precision.smallest)
        fits = np.maximum(-low, high) < reference.precision.largest / 8
        if (wrong := fits & ((supplied < low - give) | (supplied > high + give))).any():
            middle, error = (low + high) / 2, (high - low) / 2 + give
            first = np.argmax(np.where(wrong, np.abs(supplied - middle) / error, 0))
            slot = next(slot for slot in layout.slots if places[first] in slot.places)
            index = ", ".join(map(str, np.argwhere(slot.places == places[first])[0]))
            what = (
                f"its values are right, but the gradient by {slot.argument.name}[{index}] is "
                f"{supplied[first]:.6g} where the slope is {middle[first]:.4g}"
            )
            own = np.isin(places, slot.places)
            slip = _factor(supplied[own], middle[own], error[own], slot.places.size)
            raise Failure("gradient", what, layout, point[None], slip)


def _some(places: np.ndarray) -> np.ndarray:
    return places[np.unique(np.linspace(0, len(places) - 1, _ENTRIES).round().astype(int))]


def _bracket(reference: Reference, point: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Bounds on the derived loss's slope in each of these places, from the best of a few steps."""
    own = np.abs(point[places])
    scales = np.maximum([own, np.full_like(own, np.abs(point).max())], reference.magnitudes[0])
    steps = np.maximum(np.multiply.outer(_STEPS, scales), 8 * reference.precision.eps * own)
    centre, slack = reference.unchecked(point[None]), FLOATS["float64"].slack(len(point))
    best = np.multiply.outer([-np.inf, np.inf], np.ones(len(places)))
    for n, step in enumerate(steps.reshape(-1, len(places))):
        moves = np.multiply.outer([-1, -0.5, 0.5, 1], step)
        moved = np.tile(point, (*moves.shape, 1))
        moved[:, np.arange(len(places)), places] += moves
        value, size = (u.reshape(4, -1) for u in reference.unchecked(moved.reshape(-1, len(point))))
        secants = (value - centre.value) / moves
        low, high = secants.min(axis=0), secants.max(axis=0)
        # At an inflection the slope lies outside the secants, by less than they differ.
        error = (high - low) / 2 + 2 * slack * (size.max(axis=0) + centre.size) / step
        # A longer step than the first may jump right over a narrow valley.
        trusted = (n == 0) | (high - low < np.abs(high + low) / 10)
        better = trusted & (high - low + 2 * error < best[1] - best[0])
        best = np.where(better, [low - error, high + error], best)
    return best


def _local_slope(subject: Subject, sample: Sample, n: int) -> Range | None:
    """Of a curved map, from a point on either side."""
    if not 0 < n < len(sample.points) - 1 or not np.isfinite(sample.coded[n - 1 : n + 2]).all():
        return None
    reference, point = sample.reference, sample.points[n]
    # Along the way to the target the loss is smooth on the scale of the point's own errors.
    away = point - sample.points[0]
    share = max(1e-3, np.sqrt(reference.slack))
    near = measure(
        subject, reference, reference.snapped(point + np.outer([-share, 0, share], away))
    )
    if len(near.points) < 3 or not np.array_equal(near.points[1], point):
        return None
    run, rise = np.diff(near.derived), np.diff(near.coded)
    play, noise = 2 * near.tolerance.max(), 2 * near.noise.max()
    if np.any(run <= play) or np.any(rise <= noise):
        return None
    return Range(np.min((rise - noise) / (run + play)), np.max((rise + noise) / (run - play)))


def _factor(supplied: np.ndarray, slope: np.ndarray, error: np.ndarray, count: int) -> str:
    surest = np.nanargmax(np.abs(slope) / error)
    factor = supplied[surest] / slope[surest]
    doubt = abs(factor) * (error + np.abs(slope) * error[surest] / abs(slope[surest]))
    if not factor or not np.isfinite(factor) or np.any(np.abs(supplied - factor * slope) > doubt):
        return ""
    if abs(factor + 1) < 0.01:
        return "the gradient has the wrong sign: it is off by a factor of -1"
    mean = count > 2 and min(abs(factor / count - 1), abs(factor * count - 1)) < 0.01
    hint = ", as when one of the two takes the sum and the other the mean" * bool(mean)
    return f"the gradient is off by a factor of {factor:.3g}{hint}"
