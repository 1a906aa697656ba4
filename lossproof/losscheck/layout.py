"""Where the numbers of one call lie: a point is all of the arguments, end to end."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
import sympy as sp

from lossproof.errors import InputError
from lossproof.losscheck.arrays import ArrayType
from lossproof.losscheck.objective import Argument, Objective

Shape = tuple[int, ...]
FLOAT64 = ArrayType.of(np.zeros(1))


@dataclass(frozen=True, eq=False)
class Slot:
    """One argument's place in a point."""

    argument: Argument
    type: ArrayType
    places: np.ndarray  # shaped as the callable takes it
    columns: np.ndarray  # shaped as the derivation indexes it

    @property
    def span(self) -> slice:
        return slice(self.places.flat[0], self.places.flat[-1] + 1)


@dataclass(frozen=True)
class Labels:
    """How the callable takes a class: as a number counted from `first`, or one-hot."""

    first: int = 0
    one_hot: bool = False


class Layout:
    def __init__(
        self,
        objective: Objective,
        types: Sequence[ArrayType],
        shapes: Sequence[Shape],
        labels: Labels,
    ) -> None:
        self.objective, self.types, self.shapes, self.labels = objective, types, shapes, labels
        self.classes, self.anchor = objective.classes, objective.anchor
        self.lengths: dict[sp.Expr, int] = {}
        starts = np.cumsum([0, *map(math.prod, shapes)])
        self.size = int(starts[-1])
        places = [
            start + np.arange(math.prod(shape)).reshape(shape)
            for start, shape in zip(starts, shapes, strict=False)
        ]
        self.slots = [
            Slot(argument, array_type, own, self._indexed(argument, np.asarray(own)))
            for argument, array_type, own in zip(objective.arguments, types, places, strict=True)
        ]
        self.learned = np.repeat([slot.argument.learned for slot in self.slots], np.diff(starts))
        self.masks = [slot for slot in self.slots if slot.argument.is_mask]
        self.sizes = dict(filter(None, map(_solved, self.lengths.items())))

    @classmethod
    def plain(
        cls, objective: Objective, rows: int, width: int, floats: ArrayType = FLOAT64
    ) -> Layout:
        """Floats, but for class labels. Any axis other than the rows has `width`."""
        lengths = {objective.rows: rows}
        shapes = [
            tuple(int(n) if n.is_Integer else lengths.get(n, width) for n in argument.lengths)
            for argument in objective.arguments
        ]
        types = [floats] * len(shapes)
        if objective.classes:
            types[objective.anchor] = floats.of_type("int64")
        return cls(objective, types, shapes, Labels())

    @property
    def rows(self) -> int:
        return (*self.shapes[self.anchor], 1)[0]

    @cached_property
    def work(self) -> int:
        """The numbers that one evaluation goes through."""
        return max(self.size, self.objective.terms(self.sizes))

    @property
    def paired(self) -> tuple[np.ndarray, np.ndarray] | None:
        """The columns of the prediction and the target, if they go entry by entry."""
        prediction, target = self.slots[0].columns, self.slots[self.anchor].columns
        return (prediction, target) if self.anchor and prediction.shape == target.shape else None

    def reshaped(self, shapes: Sequence[Shape]) -> Layout:
        return Layout(self.objective, self.types, shapes, self.labels)

    def resized(self, rows: int, width: int | None = None) -> Layout:
        """With these rows. Other lengths, in order, are cut to `width`, `width` + 1 and so on."""
        others = sorted({n for shape in self.shapes for n in shape} - {1, self.rows})
        lengths = {n: min(n, width + rank) for rank, n in enumerate(others)} if width else {}
        shapes = [[lengths.get(n, n) for n in shape] for shape in self.shapes]
        for shape, slot in zip(shapes, self.slots, strict=True):
            for axis in self._row_axes(slot):
                shape[axis] = rows
        return self.reshaped(list(map(tuple, shapes)))

    def with_floats(self, name: str, *, integers: bool = True) -> Layout:
        """Every argument in this type, but for class labels, masks and perhaps all integers."""
        kept = [*self.masks, self.slots[self.anchor]] if self.classes else self.masks
        kept = kept if integers else [slot for slot in self.slots if slot.type.integers]
        types = [s.type if s in kept else s.type.of_type(name) for s in self.slots]
        return Layout(self.objective, types, self.shapes, self.labels)

    def places_of(self, rows: Sequence[int] | np.ndarray) -> np.ndarray:
        """What is left of a point when only these rows are kept."""
        kept = (
            reduce(lambda places, axis: places.take(rows, axis), self._row_axes(slot), slot.places)
            for slot in self.slots
        )
        return np.concatenate([places.ravel() for places in kept])

    def masked_places(self, point: np.ndarray, mask: Slot) -> np.ndarray:
        """Those of the other arguments that lie only where the mask is 0."""
        off, lengths = point[mask.columns] == 0, mask.argument.lengths
        along = (s for s in self.slots if s.argument.lengths[: len(lengths)] == lengths)
        own = [np.setdiff1d(s.columns[off], s.columns[~off]) for s in along if s not in self.masks]
        return np.concatenate([np.zeros(0, int), *own])

    def values(self, point: np.ndarray) -> list[np.ndarray]:
        """The arguments of one call."""
        values = [np.asarray(point[slot.places]) for slot in self.slots]
        target = values[self.anchor]
        if self.classes:
            target = target - self.classes.first + self.labels.first
            if self.labels.one_hot:
                target = np.equal.outer(target, range(self.shapes[0][-1])).astype(float)
        if (fill := self.slots[-1].argument.fill) is not None:
            target = np.where(values.pop(), target, fill)
        values[self.anchor] = target
        return values

    def _row_axes(self, slot: Slot) -> list[int]:
        """A matrix of similarities has the rows along both axes."""
        pairs = enumerate(zip(slot.argument.lengths, slot.places.shape, strict=False))
        return [axis for axis, pair in pairs if pair == (self.objective.rows, self.rows)]

    def _indexed(self, argument: Argument, places: np.ndarray) -> np.ndarray:
        """Fold an array into the derivation's axes, and note how long these are."""
        axes, prediction = argument.axes, self.objective.arguments[0]
        anchor = self.objective.arguments[self.anchor]
        if argument is prediction and len(axes) == 2 and len(anchor.axes) == 1:
            folded = self._classes_last(places)
        elif len(axes) == 2 and places.ndim:
            folded = places.reshape(len(places), -1)
        elif len(axes) == 1 or (not axes and places.size == 1):
            folded = places.reshape((-1,) * len(axes))
        else:
            folded = places
        if folded.ndim == len(axes):
            wanted = tuple(
                self.lengths.setdefault(
                    axis.length, int(axis.length) if axis.length.is_Integer else n
                )
                for axis, n in zip(axes, folded.shape, strict=True)
            )
            if wanted == folded.shape:
                return folded
            if argument is not anchor and argument.lengths == anchor.lengths:
                onto = self.shapes[self.anchor]
                leading = (*places.shape, *[1] * (len(onto) - places.ndim))
                for shape in (
                    (leading, places.shape) if argument.is_mask else (places.shape, leading)
                ):
                    with suppress(ValueError):
                        return np.broadcast_to(places.reshape(shape), onto).reshape(wanted)
        raise self._misfit()

    def _classes_last(self, places: np.ndarray) -> np.ndarray:
        """Classes lie along the last axis or, as PyTorch has them, along the second."""
        rest = [n for n in self.shapes[self.anchor] if n != 1]
        for axis in (places.ndim - 1, 1)[: max(places.ndim - 1, 0)]:
            moved = np.moveaxis(places, axis, -1)
            if [n for n in moved.shape[:-1] if n != 1] == rest:
                return moved.reshape(-1, moved.shape[-1])
        raise self._misfit()

    def _misfit(self) -> InputError:
        arguments = self.objective.arguments
        needed = (f"{a.name} ({', '.join(map(str, a.lengths))})" for a in arguments)
        return InputError(
            f"like: the shapes {', '.join(map(str, self.shapes))} do not fit "
            f"{self.objective.name}, which takes {', '.join(needed)}"
        )


def _solved(length: tuple[sp.Expr, int]) -> tuple[sp.Symbol, float] | None:
    """N, from a length such as N + 1."""
    offset, symbol = length[0].as_coeff_Add()
    if not symbol.is_Symbol and symbol != 0:
        raise InputError(f"cannot make arrays of length {length[0]}")
    return (symbol, np.float64(length[1] - offset)) if symbol.is_Symbol else None
