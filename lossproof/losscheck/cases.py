"""What is tried. A case fixes the data, and draws predictions of every magnitude for them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from lossproof.errors import InputError
from lossproof.losscheck.arrays import to_numpy
from lossproof.losscheck.layout import Slot
from lossproof.losscheck.objective import ArrayEntry, Conditioning
from lossproof.losscheck.reference import Extent, ReferenceLoss

POINTS = 16  # predictions in a case
# Short ones, then both sides of the sizes that code likes to work in.
LENGTHS = (2, 3, 1, 4, 5, 6, 7, 8, 10, 16, 17, 32, 33, 64, 100, 128, 129, 256, 1000, 4099)
RANDOM_CASES = 16  # after the planned ones
PRINTED = 64  # numbers. A longer example is not printed in full.
_REDRAWS = 60
# How often each of these is drawn.
_SPECIAL = 0.08  # an entry that is 0 or an end of its interval
_KEPT = 0.7  # an entry that a mask keeps
_OWN_MAGNITUDE = 0.6  # a further prediction of another magnitude than the first
_NEAR_TARGET = 0.7  # a prediction that is the target plus an error
_ONE_ERROR = 0.25  # the same, with an error in one place only


class Case(NamedTuple):
    rows: int
    width: int  # of any other axis: outputs, classes or parameters
    scale: float  # of the targets, from 0 for the smallest magnitude to 1 for the largest
    mixed: bool  # whether one array holds magnitudes of all kinds
    seed: int
    readable: bool = False  # two digits to a number
    repeats: bool = False  # a few rows over and over, so that a long array averages nothing out


def planned(lengths: tuple[int, ...]) -> Iterator[Case]:
    """Every length, and every magnitude at the first two, so that none is left to chance."""
    yield Case(lengths[0], 3, 0.55, False, 0, readable=True)
    scales = (0.5, 0, 1, 0.25, 0.75)
    pairs = [(rows, scale) for rows in lengths[:2] for scale in scales]
    pairs += zip(lengths[2:], cycle((0.45, 0.1, 0.55, 0.9, 0.3)), strict=False)
    for seed, ((rows, scale), width) in enumerate(zip(pairs, cycle((3, 2, 5, 1)), strict=False)):
        yield Case(rows, width, scale, False, seed, repeats=seed < 10)
    yield Case(lengths[0], 130, 0.4, False, len(pairs))
    rng = np.random.default_rng(0)
    for seed in range(100, 100 + RANDOM_CASES):
        rows = int(rng.integers(1, 65) if lengths is LENGTHS else rng.choice(lengths))
        yield Case(rows, int(rng.integers(2, 10)), rng.random(), bool(rng.integers(2)), seed)


def draw(
    reference: ReferenceLoss, case: Case, count: int = POINTS, *, level: float | None = None
) -> np.ndarray:
    """Points that share their data. Errors are of every magnitude, or all near `level`."""
    rng, layout = np.random.default_rng(case.seed), reference.layout
    singular = any(condition.has(Conditioning) for condition in reference.objective.conditions)
    if case.repeats and layout.rows > 3 and not singular:
        with suppress(InputError):  # the derivation may fix the number of rows
            short = layout.resized(2 + case.seed % 2)
            points = draw(replace(reference, layout=short), case, count, level=level)
            return points[:, short.places_of(np.arange(layout.rows) % short.rows)]
    levels = (np.arange(count) + rng.random(count)) / count * 1.1 - 0.05
    levels = levels if level is None else np.full(count, level)

    def data() -> np.ndarray:
        point = np.zeros((1, layout.size))
        for n, (slot, extent) in enumerate(zip(layout.slots, reference.extents, strict=True)):
            shared = n == layout.anchor or not layout.anchor or level is not None
            scale = case.scale if shared else rng.random()
            point[:, slot.span] = _values(rng, extent, [scale], slot.places.size, case.mixed)
        for mask in layout.masks:
            point[:, mask.span] = _mask(rng, mask).ravel()
        return point

    def predictions(shared: np.ndarray) -> np.ndarray:
        points = np.repeat(shared, count, axis=0)
        for n, (slot, extent) in enumerate(zip(layout.slots, reference.extents, strict=True)):
            if slot.argument.learned:
                apart = rng.normal(0, 0.25, count) * (n > 0) * (rng.random(count) < _OWN_MAGNITUDE)
                own = levels + apart if level is None else levels + apart[0] / 2
                points[:, slot.span] = _values(rng, extent, own, slot.places.size, case.mixed)
        if level is None:
            _approach(rng, reference, points, levels)
        return points

    def shown(points: np.ndarray) -> np.ndarray:
        readable = case.readable and layout.size <= PRINTED
        return np.char.mod("%.2g", points).astype(float) if readable else points

    about_data = [c for c in reference.objective.conditions if not _is_learned(reference, c)]
    shared = _meeting(reference, about_data, lambda: shown(data()))
    conditions = [c for c in reference.objective.conditions if c not in about_data]
    return _meeting(reference, conditions, lambda: shown(predictions(shared)))


def _magnitudes(extent: Extent, levels: np.ndarray) -> np.ndarray:
    return extent.small * (extent.large / extent.small) ** np.clip(levels, 0, 1)


def _values(
    rng: np.random.Generator, extent: Extent, levels: np.ndarray | list, size: int, mixed: bool
) -> np.ndarray:
    interval, shape = extent.interval, (len(levels), size)
    decades = max(np.log10(extent.large / extent.small), 1)
    level = np.clip(levels, 0.3 / decades, 1 - 0.1 / decades)[:, None]
    spread = rng.uniform(-0.5, 0.5, shape) * (1 if mixed else 1 / decades)
    distance = _magnitudes(extent, level + spread)
    ends = [(end, way) for end, way in ((interval.low, 1), (interval.high, -1)) if np.isfinite(end)]
    if interval.integer and interval.high - interval.low < 256:
        return rng.integers(int(extent.low), int(extent.high) + 1, shape).astype(float)
    if not ends or (interval.integer and interval.low < 0 < interval.high):
        values = distance * rng.choice([-1, 1], shape)
    elif len(ends) == 1 or interval.integer:
        values = ends[0][0] + ends[0][1] * distance
    else:
        share = np.minimum(distance, 1 / distance)
        near_low = rng.random(shape) < rng.choice([0, 0.5, 0.5, 1], (len(levels), 1))
        share = np.where(near_low, share, 1) / (1 + share)
        values = interval.low + (interval.high - interval.low) * share
    for special in (0, interval.low, interval.high):
        if interval.allows(special) and abs(special) <= extent.large:
            values[:, 1:][rng.random((len(levels), size - 1)) < _SPECIAL] = special
    return values


def _mask(rng: np.random.Generator, mask: Slot) -> np.ndarray:
    """Of both values, with the zeros at the end of each row if the example has them so."""
    kept, example = np.atleast_1d(rng.random(mask.places.shape) < _KEPT), mask.type.example
    shown = np.atleast_1d(to_numpy(example))
    if kept.size > 2:
        kept.flat[rng.integers(1, kept.size)] = False
    if shown.min() < shown.max() and np.all(np.diff(shown) <= 0):
        kept = np.sort(kept)[..., ::-1]
        kept[..., 0] = True
    kept.flat[0] = True
    return kept


def _approach(
    rng: np.random.Generator, reference: ReferenceLoss, points: np.ndarray, levels: np.ndarray
) -> None:
    """Put most predictions about the targets, and let some be wrong in one place only."""
    layout, extent = reference.layout, reference.extents[0]
    prediction, target = layout.slots[0].columns, layout.slots[layout.anchor].columns
    if (classes := layout.classes) and extent.low < 0:
        for point in points[::3]:
            labels = point[target].astype(int)[..., None] - classes.first
            point[prediction] = -np.abs(point[prediction])
            point[np.take_along_axis(prediction, labels, axis=-1)] = 0
    if not layout.paired:
        return
    prediction, target = prediction.ravel(), target.ravel()
    for point, level in zip(points, levels, strict=True):
        if (style := rng.random()) < _NEAR_TARGET:
            errors = rng.normal(0, _magnitudes(extent, level), len(target))
            if style < _ONE_ERROR:
                count = len(target)
                errors *= np.arange(count) == rng.choice([0, count - 1, count // 2])
            near = point[target] + errors
            inside = ((near >= extent.low) & (near <= extent.high)) | (errors == 0)
            point[prediction[inside]] = near[inside]
    if rng.random() < _NEAR_TARGET:
        points[0, prediction] = points[0, target]


def _is_learned(reference: ReferenceLoss, condition: sp.Basic) -> bool:
    return any(
        reference.objective.arguments[e.position].learned for e in condition.atoms(ArrayEntry)
    )


def _meeting(
    reference: ReferenceLoss, conditions: list[sp.Basic], fresh: Callable[[], np.ndarray]
) -> np.ndarray:
    """Draw again, row by row, whatever breaks a condition."""
    layout = reference.layout

    def drawn() -> np.ndarray:
        return reference.snapped(_normalised(reference, conditions, reference.snapped(fresh())))

    points = drawn()
    for _ in range(_REDRAWS):
        broken = np.zeros(points.shape, bool)
        for condition in conditions:
            met = reference.met(condition, points)
            failed: Any = ~met.reshape(len(points), (*met.shape, 1)[1], -1).all(axis=2)
            for position in {entry.position for entry in condition.atoms(ArrayEntry)}:
                columns = np.atleast_1d(layout.slots[position].columns)
                whole = failed.any(axis=1, keepdims=True)
                rows = failed if failed.shape[1] == len(columns) else whole
                broken[:, columns.reshape(len(columns), -1)] |= rows[..., None]
        if not broken.any():
            break
        points = np.where(broken, drawn(), points)
    return points


def _normalised(
    reference: ReferenceLoss, conditions: list[sp.Basic], points: np.ndarray
) -> np.ndarray:
    """Chance never meets Σₖ pₖ = 1, nor makes a positive definite matrix, so build them."""
    for condition in conditions:
        if condition.has(Conditioning) and len(entries := condition.atoms(ArrayEntry)) == 1:
            columns = reference.layout.slots[entries.pop().position].columns
            root = points[:, columns]
            scale, count = np.abs(root).max((-2, -1), keepdims=True), root.shape[-1]
            square = root @ root.mT / (4 * count * scale) + np.eye(count) * scale / 8
            points[:, columns] = square + square.mT
        if isinstance(condition, sp.Eq):
            total, value = sorted(condition.args, key=lambda side: side.is_number)
            if (
                isinstance(total, sp.Sum)
                and isinstance(total.function, ArrayEntry)
                and value.is_number
            ):
                position, *indices = total.function.args
                axes = tuple(n + 1 for n, index in enumerate(indices) if index in total.variables)
                columns = reference.layout.slots[position].columns
                points[:, columns] *= float(value) / points[:, columns].sum(axes, keepdims=True)
    return points
