"""Where the numbers of one call lie: a point is all of the arguments, end to end."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp

from lossproof.errors import InputError
from lossproof.losscheck.arrays import Kind, to_numpy
from lossproof.losscheck.objective import Argument, Objective

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Slot:
    """One argument's place in a point."""

    argument: Argument
    kind: Kind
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
        self, objective: Objective, kinds: Sequence[Kind], shapes: Sequence[Shape], labels: Labels
    ) -> None:
        self.objective, self.kinds, self.shapes, self.labels = objective, kinds, shapes, labels
        self.classes = objective.classes
        self.lengths: dict[sp.Expr, int] = {}
        starts = np.cumsum([0, *map(math.prod, shapes)])
        self.size = int(starts[-1])
        places = [
            start + np.arange(math.prod(shape)).reshape(shape)
            for start, shape in zip(starts, shapes, strict=False)
        ]
        self.slots = [
            Slot(argument, kind, own, self._indexed(argument, np.asarray(own)))
            for argument, kind, own in zip(objective.arguments, kinds, places, strict=True)
        ]
        self.moves = np.repeat([slot.argument.moves for slot in self.slots], np.diff(starts))
        self.sizes = dict(filter(None, map(_solved, self.lengths.items())))

    @classmethod
    def plain(cls, objective: Objective, rows: int, width: int) -> Layout:
        """float64 arrays, but for class labels. Any axis other than the rows has `width`."""
        lengths = {objective.rows: rows}
        shapes = [
            tuple(
                int(a.length) if a.length.is_Integer else lengths.get(a.length, width)
                for a in argument.axes
            )
            for argument in objective.arguments
        ]
        types = [int if n == 1 and objective.classes else float for n in range(len(shapes))]
        return cls(objective, [Kind.of(np.zeros(1, t), "") for t in types], shapes, Labels())

    @classmethod
    def like(cls, objective: Objective, examples: Any) -> Layout:
        names = [argument.name for argument in objective.arguments]
        if not isinstance(examples, tuple | list) or len(examples) != len(names):
            several = isinstance(examples, tuple | list)
            given = f"{len(examples)} of them" if several else f"one {type(examples).__name__}"
            raise InputError(
                f"like must be a tuple of {len(names)} example arguments for {objective.name}, "
                f"({', '.join(names)}), not {given}"
            )
        kinds = [Kind.of(example, name) for example, name in zip(examples, names, strict=True)]
        shapes = [tuple(np.shape(example)) for example in examples]
        for name, shape in zip(names, shapes, strict=True):
            if 0 in shape:
                raise InputError(f"like: the {name} is empty: its shape is {shape}")
        labels = Labels()
        if objective.classes and shapes[0] == shapes[1] and len(shapes[0]) > 1:
            labels, shapes[1] = Labels(one_hot=True), shapes[1][:-1]
        elif objective.classes:
            seen = to_numpy(examples[1])
            last = math.prod(shapes[0]) // math.prod(shapes[1])
            labels = Labels(first=int(seen.min() >= 1 and seen.max() == last))
        return cls(objective, kinds, shapes, labels)

    @property
    def rows(self) -> int:
        return (*self.shapes[1], 1)[0]

    def with_rows(self, rows: int) -> Layout:
        """The same, with another length along the first axis."""
        shapes = [
            (rows, *slot.places.shape[1:]) if self._has_rows(slot) else slot.places.shape
            for slot in self.slots
        ]
        return Layout(self.objective, self.kinds, shapes, self.labels)

    def as_floats(self) -> Layout:
        """The same with floats for integers, class labels aside."""
        kinds = [k if n == 1 and self.classes else k.as_floats() for n, k in enumerate(self.kinds)]
        return Layout(self.objective, kinds, self.shapes, self.labels)

    def places_of(self, rows: Sequence[int] | np.ndarray) -> np.ndarray:
        """What is left of a point when only these rows are kept."""
        kept = (s.places[list(rows)] if self._has_rows(s) else s.places for s in self.slots)
        return np.concatenate([places.ravel() for places in kept])

    def values(self, point: np.ndarray) -> list[np.ndarray]:
        """The arguments of one call."""
        values = [np.asarray(point[slot.places]) for slot in self.slots]
        if self.classes:
            values[1] = values[1] - self.classes.first + self.labels.first
            if self.labels.one_hot:
                values[1] = np.equal.outer(values[1], range(self.shapes[0][-1])).astype(float)
        return values

    def _has_rows(self, slot: Slot) -> bool:
        along = [axis.length for axis in slot.argument.axes[:1]]
        return along == [self.objective.rows] and slot.places.shape[:1] == (self.rows,)

    def _indexed(self, argument: Argument, places: np.ndarray) -> np.ndarray:
        """Fold an array into the derivation's axes, and note how long these are."""
        axes, (prediction, target) = argument.axes, self.objective.arguments[:2]
        if argument is prediction and len(axes) == 2 and len(target.axes) == 1:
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
            shared = argument is not target and axes == prediction.axes
            if shared and _broadcasts(places.shape, self.shapes[0]):
                return np.broadcast_to(places, self.shapes[0]).reshape(wanted)
        raise self._misfit()

    def _classes_last(self, places: np.ndarray) -> np.ndarray:
        """Classes lie along the last axis or, as PyTorch has them, along the second."""
        rest = [n for n in self.shapes[1] if n != 1]
        for axis in (places.ndim - 1, 1)[: max(places.ndim - 1, 0)]:
            moved = np.moveaxis(places, axis, -1)
            if [n for n in moved.shape[:-1] if n != 1] == rest:
                return moved.reshape(-1, moved.shape[-1])
        raise self._misfit()

    def _misfit(self) -> InputError:
        arguments = self.objective.arguments
        needed = (f"{a.name} ({', '.join(str(axis.length) for axis in a.axes)})" for a in arguments)
        return InputError(
            f"like: the shapes {', '.join(map(str, self.shapes))} do not fit "
            f"{self.objective.name}, which takes {', '.join(needed)}"
        )


def _broadcasts(shape: Shape, onto: Shape) -> bool:
    pairs = zip(reversed(shape), reversed(onto), strict=False)
    return len(shape) <= len(onto) and all(n in (1, m) for n, m in pairs)


def _solved(length: tuple[sp.Expr, int]) -> tuple[sp.Symbol, float] | None:
    """N, from a length such as N + 1."""
    offset, symbol = length[0].as_coeff_Add()
    if not symbol.is_Symbol and symbol != 0:
        raise InputError(f"cannot make arrays of length {length[0]}")
    return (symbol, np.float64(length[1] - offset)) if symbol.is_Symbol else None
