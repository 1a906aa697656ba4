"""Looks for a world in which a statement fails: at random, then where it is most fragile."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from math import inf
from typing import Any

from flint import fmpq

from lossproof.refuter.conditions import all_hold
from lossproof.refuter.examples import Component
from lossproof.refuter.questions import Outcome, Question
from lossproof.refuter.reals import HALF, Ball
from lossproof.refuter.repair import repair
from lossproof.refuter.roots import around, roots
from lossproof.refuter.sampling import STYLES, Sampler
from lossproof.refuter.work import BITS, NO_VALUE, meter
from lossproof.refuter.world import SECOND, Cell, World, merge_variables

Found = tuple[World, Outcome]
_TRIAL_WORK = 40_000
_LONG_RANGES = (17, 65, 130)


class Search:
    def __init__(self, question: Question, components: list[Component]) -> None:
        self.question, self.components = question, components
        self.conditions = [each for component in components for each in component.conditions]
        self.variables = merge_variables([question.variables, *(c.variables for c in components)])
        self.closed = frozenset().union(*(component.closed for component in components))
        self.constants = sorted(question.constants, key=lambda c: -c.height_bits())[:12]
        longest = max((constant.height_bits() for constant in self.constants), default=0)
        self.bits = min(512 + 4 * longest, 16384)

    def run(self, steps: int, *, thorough: bool) -> Found | None:
        """Stops starting new trials after about this many steps."""
        for found in self._trials(thorough):
            if found or meter.spent > steps:
                return found
        return None

    def confirm(self, world: World, bits: int, pinned: tuple[Cell, ...] = ()) -> Found | None:
        """The one gate: every assumption holds, and the statement fails, in the same world."""
        if not repair(world, self.conditions, pinned, rounds=3):
            return None
        outcome = self.question.ask(world, bits)
        certain = outcome.failure and all_hold(self.conditions, world) and self.is_valid(world)
        return (world, outcome) if certain else None

    def is_valid(self, world: World) -> bool:
        return all(component.is_valid(world) for component in self.components)

    def _trials(self, thorough: bool) -> Iterator[Found | None]:
        warm_up = len(STYLES) if thorough else 6
        for number in count():
            world = self._fresh(number)
            # Most differences are plain. A few trials look very closely for the rest.
            bits = self.bits if number % 8 == 0 or world.sampler.style == "wide" else BITS
            if thorough and number in (warm_up, 2 * warm_up):
                bits = max(bits, 4096)
            found, outcome = self._try(world, bits, share=4 if number == 0 else 1)
            yield found
            if not outcome.reads and not self.components and number >= 2 * warm_up:
                return
            if number == 2 and thorough:
                yield from self._sizes(world, outcome, beyond=())
            if number == 2 * len(STYLES):
                yield from self._sizes(world, outcome, beyond=_LONG_RANGES)
            if number >= warm_up:
                yield from self._needles(world, outcome)
                if self.question.parameters:
                    yield from self._level_crossing(world, outcome)
                elif outcome.margin < inf and number % 3 == 0:
                    yield from self._descend(world, outcome)

    def _fresh(self, number: int) -> World:
        meter.spent += 20
        sampler = Sampler(number + 1000, STYLES[number % len(STYLES)], self.constants)
        world = World(self.variables, self.closed, sampler)
        for component in self.components:
            if example := component.example(number) or component.witness():
                world.adopt(example)
        return world

    def _try(
        self, world: World, bits: int = BITS, pinned: tuple[Cell, ...] = (), share: int = 1
    ) -> tuple[Found | None, Outcome]:
        with meter.at_most(share * _TRIAL_WORK):
            outcome = self.question.ask(world, bits)
        if not outcome.failure:
            return None, outcome
        with meter.at_most(5 * share * _TRIAL_WORK):
            return self.confirm(world.copy(), bits, pinned), outcome

    def _numbers(self, outcome: Outcome) -> list[Cell]:
        return [cell for cell, value in outcome.reads.items() if type(value) is fmpq]

    def _sizes(self, world: World, outcome: Outcome, beyond: tuple) -> Iterator[Found | None]:
        """Each integer symbol just past each constant, for what fails only from N = 33."""
        marks = {int(c.floor()) + more for c in self.constants if c > 3 for more in (0, 1, 2)}
        for size in beyond or sorted(marks):
            for cell in self._numbers(outcome):
                domain = self.variables[cell[0]].domain
                if cell[1] == () and domain.whole and domain.allows(fmpq(size)):
                    trial = world.changed(cell, fmpq(size))
                    with meter.at_most(3 * _TRIAL_WORK):
                        allowed = repair(trial, self.conditions, (cell,), rounds=3)
                    yield self._try(trial, pinned=(cell,), share=6)[0] if allowed else None

    def _needles(self, world: World, outcome: Outcome) -> Iterator[Found | None]:
        """Move one value to where a divisor, a kink or the difference itself is zero."""
        random = world.sampler.random
        if not (cells := self._numbers(outcome)):
            return
        name = random.choice(list(dict(cells)))
        cell = random.choice([cell for cell in cells if cell[0] == name])
        guards: list[Any] = []
        with meter.at_most(_TRIAL_WORK):
            unknown = Ball("unknown", outcome.reads[cell])
            self.question.ask(world.changed(cell, unknown), guards=guards)
            guards = [guard for guard in guards if type(guard) is not fmpq]
            if self.question.statement.relation == "==" and not self.question.parameters:
                guards = guards[:-1]
            chosen = random.sample(guards, min(3, len(guards)))
            edges = [root for guard in chosen for root in roots(guard)]
        if self.constants:
            edges.append(random.choice(self.constants) * random.choice((1, 1, -1)))
        near = around(edges)[len(edges) :]
        for value in edges + random.sample(near, min(4, len(near))):
            if self.variables[name].domain.allows(value):
                yield self._try(world.changed(cell, value), pinned=(cell,))[0]

    def _descend(self, world: World, outcome: Outcome) -> Iterator[Found | None]:
        """Walk towards where an inequality is tightest."""
        random, stride = world.sampler.random, HALF
        for _ in range(30):
            cells = [c for c in self._numbers(outcome) if not self.variables[c[0]].domain.whole]
            if not cells:
                return
            cell = random.choice(cells)
            now = outcome.reads[cell]
            value = now + stride * random.choice((1, -1, now, -now))
            if value.height_bits() > 200 or not self.variables[cell[0]].domain.allows(value):
                continue
            found, after = self._try(trial := world.changed(cell, value), pinned=(cell,))
            yield found
            if after.margin < outcome.margin:
                world, outcome, stride = trial, after, stride * 2
            elif random.random() < 0.5:
                stride /= 2

    def _level_crossing(self, world: World, outcome: Outcome) -> Iterator[Found | None]:
        """Bisect between a better and a worse second value.

        Where one objective passes the level of the first value, an objective that is only
        slightly different has not passed it yet.
        """
        cells = [
            cell
            for cell in self._numbers(outcome)
            if cell[0].endswith(SECOND) and not self.variables[cell[0]].domain.whole
        ]
        ends = {outcome.order: [outcome.reads[cell] for cell in cells]}
        sampler = Sampler(world.sampler.random.randrange(2**30), "generic")
        for attempt in range(48 if cells else 0):
            if 1 in ends and -1 in ends:
                values = [(a + b) / 2 for a, b in zip(ends[1], ends[-1], strict=True)]
            elif attempt < 6:
                sampler.style = ("generic", "large", "tiny")[attempt % 3]
                values = [sampler.number(name, self.variables[name].domain) for name, _ in cells]
            else:
                return
            trial = world.copy()
            for (name, key), value in zip(cells, values, strict=True):
                if not self.variables[name].domain.allows(value):
                    return
                trial.tables[name][key] = value
            found, after = self._try(trial)
            yield found
            if after.order is None and attempt >= 6:
                return
            ends[after.order] = values
            with suppress(*NO_VALUE):
                if attempt > 14 and self._is_first_value(after, cells):
                    return

    @staticmethod
    def _is_first_value(outcome: Outcome, cells: list[Cell]) -> bool:
        """The crossing that every objective has, at the first value itself."""
        pairs = [
            (outcome.reads.get((n.removesuffix(SECOND), k)), outcome.reads.get((n, k)))
            for n, k in cells
        ]
        return all(type(a) is type(b) is fmpq and abs(a - b) * 8 <= abs(a) + HALF for a, b in pairs)
