"""Suggests two parameter values that two objectives may rank differently."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from flint import fmpq

from lossproof.refuter.failures import Question
from lossproof.refuter.numbers.reals import enclose
from lossproof.refuter.worlds.sampling import Sampler
from lossproof.refuter.worlds.world import SECOND, Cell, World

_STYLES = ("generic", "small", "generic", "unit", "generic", "large", "generic", "tiny", "small")


class Sample(NamedTuple):
    values: list[fmpq]
    left: Any  # the objectives, near enough to sort by, and larger where better
    right: Any


class Rankings:
    """The data stay as they are in `world`. Only `cells`, the second values, move."""

    def __init__(self, question: Question, world: World, cells: list[Cell]) -> None:
        self.question, self.world, self.cells = question, world, cells
        self.domains = [world.variables[name].domain for name, _ in cells]

    def suspects(self, depth: int) -> Iterator[World]:
        random = self.world.sampler.random
        sampler = Sampler(random.randrange(2**30), "generic")
        samples: list[Sample] = []
        for sampler.style in _STYLES:
            values = [sampler.number("", domain) for domain in self.domains]
            samples += filter(None, [self._sample(values)])
        samples.sort(key=lambda sample: sample.left)
        disputed = [(a, b) for a, b in pairwise(samples) if _disagree(a, b)]
        for a, b in disputed[:2]:
            yield self._at(a, b)
        triples = [
            (low, level, high)
            for low, level, high in zip(samples, samples[1:], samples[2:], strict=False)
            if low.left < level.left < high.left and not _is_between(low, level, high)
        ]
        if triples:
            yield from self._crossing(*random.choice(triples), depth)

    def _crossing(self, low: Sample, level: Sample, high: Sample, depth: int) -> Iterator[World]:
        """Where one objective passes a level, a slightly different one has not passed it yet."""
        for _ in range(depth):
            values = [(a + b) / 2 for a, b in zip(low.values, high.values, strict=True)]
            if (middle := self._sample(values)) is None:
                return
            if _disagree(level, middle):
                yield self._at(level, middle)
                return
            low, high = (middle, high) if middle.left < level.left else (low, middle)

    def _sample(self, values: list[fmpq]) -> Sample | None:
        if not all(domain.allows(v) for domain, v in zip(self.domains, values, strict=True)):
            return None
        for (name, key), value in zip(self.cells, values, strict=True):
            self.world.tables[name][key] = value
        scores = [self.question.second_score(self.world, side) for side in (0, 1)]
        if any(score is None for score in scores):
            return None
        boxes = [enclose(score) for score in scores]
        is_clear = all(box.is_finite() for box in boxes)
        return Sample(values, *(box.mid() for box in boxes)) if is_clear else None

    def _at(self, first: Sample, second: Sample) -> World:
        world = self.world.copy()
        for (name, key), a, b in zip(self.cells, first.values, second.values, strict=True):
            world.tables[name.removesuffix(SECOND)][key], world.tables[name][key] = a, b
        return world


def _disagree(a: Sample, b: Sample) -> bool:
    return (a.left < b.left, a.left > b.left) != (a.right < b.right, a.right > b.right)


def _is_between(low: Sample, level: Sample, high: Sample) -> bool:
    """Then the crossing is the level's own point, where all objectives agree."""
    (a, *more), b, c = low.values, level.values[0], high.values[0]
    return not more and (a - b) * (c - b) < 0
