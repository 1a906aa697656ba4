"""Looks for a world in which a statement fails: at random, then where it is most fragile."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count
from math import inf
from typing import Any, NamedTuple

from flint import fmpq

from lossproof.language import Statement
from lossproof.refuter.assumptions import components
from lossproof.refuter.failures import Evaluation, Question
from lossproof.refuter.limits import BITS, Abstain, meter
from lossproof.refuter.numbers.reals import HALF, Ball, afresh
from lossproof.refuter.numbers.roots import around, roots
from lossproof.refuter.probability.model import ProbabilityModel
from lossproof.refuter.rankings import Rankings
from lossproof.refuter.worlds.conditions import Condition, all_hold
from lossproof.refuter.worlds.examples import Component
from lossproof.refuter.worlds.repair import repair
from lossproof.refuter.worlds.sampling import STYLES, Sampler
from lossproof.refuter.worlds.world import SECOND, Cell, World, merge_variables

Found = tuple[World, Evaluation]
_TRIAL_WORK = 40_000
_LONG_RANGES = (17, 65, 130)


class Turn(NamedTuple):
    every: int
    first: int = 0

    def is_due(self, trial: int) -> bool:
        return trial % self.every == self.first


# The schedule: at which trials each of the costlier methods has a turn.
_QUICK_WARM_UP = 6  # plain random trials before any of them
_FIRST_VARIATION = 2
_SIZES_PAST_CONSTANTS = 2
_LONG_SIZES = 2 * len(STYLES)
_CLOSE_LOOK = Turn(every=8)
_NEEDLES_WITH_DENSITIES = Turn(every=4)
_DEEP_BISECTION = Turn(every=7, first=2)
_DESCENT = Turn(every=3)

_FIRST_SHARE = 4  # times the usual work, for the first trial
_CLOSEST_BITS = 4096
_SHALLOW, _DEEP = 10, 60  # halvings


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
        if not repair(world, self.doubtful(world), pinned, rounds=3):
            return None
        outcome = self.question.ask(world, bits)
        return (world, outcome) if outcome.failure and self.is_certain(world) else None

    def doubtful(self, world: World) -> list[Condition]:
        return [each for component in self.components for each in component.doubtful(world)]

    def is_certain(self, world: World) -> bool:
        """Whether the world certainly meets every assumption."""
        return all_hold(self.conditions, world) and all(c.is_valid(world) for c in self.components)

    def small_failures(self) -> Iterator[Found]:
        """Failures among small integers, for when a first one will not shrink."""
        for seed in range(200):
            world = World(self.variables, self.closed, Sampler(seed, "small"))
            parts = [component.attempt(seed, "small", listed=True) for component in self.components]
            if meter.left <= 0:
                return
            if all(parts):
                for part in filter(None, parts):
                    world.adopt(part)
                if found := self._try(world)[0]:
                    yield found

    def _trials(self, thorough: bool) -> Iterator[Found | None]:
        warm_up = len(STYLES) if thorough else _QUICK_WARM_UP
        has_densities = self.question.has_densities
        for number in count():
            world, is_warm = self.draw(number), number >= warm_up
            # Most differences are plain. A few trials look very closely for the rest.
            is_close = _CLOSE_LOOK.is_due(number) or world.sampler.style == "wide"
            bits = self.bits if is_close else BITS
            if thorough and number in (warm_up, 2 * warm_up):
                bits = max(bits, _CLOSEST_BITS)
            found, outcome = self._try(world, bits, share=_FIRST_SHARE if number == 0 else 1)
            yield found
            if not outcome.reads and not self.components and number >= 2 * warm_up:
                return
            if number == _SIZES_PAST_CONSTANTS and thorough:
                yield from self._sizes(world, outcome, beyond=())
            if number == _LONG_SIZES:
                yield from self._sizes(world, outcome, beyond=_LONG_RANGES)
            if has_densities and thorough and number >= _FIRST_VARIATION:
                yield from self._variations(world)
            if is_warm and (not has_densities or _NEEDLES_WITH_DENSITIES.is_due(number)):
                yield from self._needles(world, outcome)
            if self.question.parameters and (is_warm or (thorough and outcome.order)):
                depth = _DEEP if _DEEP_BISECTION.is_due(number) else _SHALLOW
                yield from self._rankings(world, outcome, depth)
            if outcome.margin < inf and is_warm and _DESCENT.is_due(number):
                yield from self._descend(world, outcome)

    def _variations(self, world: World) -> Iterator[Found | None]:
        """The same graph with other tables, functions and sizes. Building a graph costs more."""
        random = world.sampler.random
        for _ in range(3 if world.network.structure.ruled else 8):
            trial = world.copy()
            trial.sampler = Sampler(random.randrange(2**30), "generic")
            trial.network = world.network.reshuffled(random.randrange(1000))
            for name, variable in self.variables.items():
                if variable.kind == "function":
                    trial.tables[name] = {}
                elif variable.kind == "symbol" and variable.domain.whole:
                    size = fmpq(random.choice((2, 3, 3)))
                    trial.tables[name] |= {(): size} if variable.domain.allows(size) else {}
            yield self._try(trial)[0]

    def draw(self, number: int) -> World:
        """A world in the style of that number, with an example of each group of assumptions."""
        meter.spent += 20
        sampler = Sampler(number + 1000, STYLES[number % len(STYLES)], self.constants)
        world = World(self.variables, self.closed, sampler)
        for component in self.components:
            if not (example := component.example(number) or component.witness()):
                raise Abstain("the assumptions have no example")
            world.adopt(example)
        # Examples are shared between calls, so no call may sharpen their balls.
        done: dict[Ball, Ball] = {}
        for table in world.tables.values():
            table.update({key: afresh(value, done) for key, value in table.items()})
        return world

    def _try(
        self, world: World, bits: int = BITS, pinned: tuple[Cell, ...] = (), share: int = 1
    ) -> tuple[Found | None, Evaluation]:
        with meter.at_most(share * _TRIAL_WORK):
            outcome = self.question.ask(world, bits)
        if not outcome.failure:
            return None, outcome
        with meter.at_most(5 * share * _TRIAL_WORK):
            return self.confirm(world.copy(), bits, pinned), outcome

    def _numbers(self, outcome: Evaluation) -> list[Cell]:
        return [cell for cell, value in outcome.reads.items() if type(value) is fmpq]

    def _sizes(self, world: World, outcome: Evaluation, beyond: tuple) -> Iterator[Found | None]:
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

    def _needles(self, world: World, outcome: Evaluation) -> Iterator[Found | None]:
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

    def _descend(self, world: World, outcome: Evaluation) -> Iterator[Found | None]:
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

    def _rankings(self, world: World, outcome: Evaluation, depth: int) -> Iterator[Found | None]:
        cells = [(name, key) for name, key in self._numbers(outcome) if name.endswith(SECOND)]
        # Tables that no formula touches do not care what their outcomes are.
        is_idle = self.question.has_densities and not world.network.structure.ruled
        if cells and not (is_idle and depth < _DEEP):
            with meter.at_most(_TRIAL_WORK):
                suspects = list(Rankings(self.question, world.copy(), cells).suspects(depth))
            yield from (self._try(suspect, self.bits)[0] for suspect in suspects)


def search_for(statement: Statement) -> Search:
    question = Question(statement)
    return Search(question, _related(statement, question))


def _related(statement: Statement, question: Question) -> list[Component]:
    """The other components have examples, and share nothing with the statement."""
    related: list[Component] = []
    for component in components(statement.given, question.parameters, tuple(question.programs)):
        if isinstance(component, ProbabilityModel) and question.has_densities:
            if any(
                p.differentiated & component.structure.variables.keys() for p in question.programs
            ):
                raise Abstain("a derivative by a constant of a law")
            related.append(component)
        elif component.variables.keys() & question.variables.keys():
            related.append(component)
    return related
