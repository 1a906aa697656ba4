"""Changes a world until it meets its conditions, breaking as few as it can at each move."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from math import inf
from typing import Any

from flint import fmpq

from lossproof.refuter.limits import BITS, NO_VALUE, meter
from lossproof.refuter.matrices.structure import mend_matrix
from lossproof.refuter.numbers.reals import ONE, Ball, Real, rough
from lossproof.refuter.numbers.roots import around, roots
from lossproof.refuter.numbers.signs import sign_within
from lossproof.refuter.worlds.array_formulas import tails
from lossproof.refuter.worlds.conditions import Condition, Instance
from lossproof.refuter.worlds.equations import solve_together
from lossproof.refuter.worlds.formulas import Shape, constant, random_shape, simple_shapes
from lossproof.refuter.worlds.world import Cell, Point, World

Change = dict[Cell, Any]  # None removes an entry
_CELLS_TRIED = 6


def repair(
    world: World, conditions: Sequence[Condition], pinned: Collection[Cell] = (), rounds: int = 8
) -> bool:
    """True only after a whole pass in which every condition held and nothing was changed."""
    repairer = _Repairer(world, pinned)
    with suppress(*NO_VALUE):
        return any(repairer.one_pass(conditions) for _ in range(rounds))
    return False


class _Repairer:
    def __init__(self, world: World, pinned: Collection[Cell]) -> None:
        self.world, self.pinned, self.random = world, pinned, world.sampler.random
        self.readers: dict[Cell, list[Instance]] = {}  # the instances that hold so far
        self.pushed: set[Cell] = set()
        self.edges: dict[Cell, list[Real]] = {}  # where some condition starts or stops holding

    def one_pass(self, conditions: Sequence[Condition]) -> bool:
        self.readers = {}
        failing = [
            instance
            for condition in conditions
            for instance in condition.instances(self.world)
            if not self._note(instance)[0]
        ]
        for instance in failing:
            holds, point = self._note(instance)
            if not holds:
                self._mend(instance, point)
                if not self._note(instance)[0]:
                    break
        return not failing

    def _note(self, instance: Instance) -> tuple[bool, Point]:
        meter.spend(1)
        holds, point = instance.run(self.world)
        for cell in point.reads if holds else ():
            self.readers.setdefault(cell, []).append(instance)
        return holds, point

    def _mend(self, instance: Instance, point: Point) -> None:
        if mend_matrix(self.world, instance, point, self.readers, self.pinned):
            return
        for _ in range(3):
            cells = [cell for cell in point.reads if cell not in self.pinned]
            self.random.shuffle(cells)
            cells.sort(key=self._reluctance)
            fallbacks = []
            for change in self._changes(instance, point, cells):
                meter.spend(2 * len(change))
                undo = self._apply(change)
                if instance.holds(self.world):
                    if all(other.holds(self.world) for other in self._readers_of(change)):
                        return
                    fallbacks.append(change)
                self._apply(undo)
            is_equation = instance.condition.is_equation
            if is_equation and solve_together(self.world, instance, self.readers, self.pinned):
                return
            if fallbacks:
                self._push(fallbacks, point)
                return
            self._simplify(cells)
            holds, point = instance.run(self.world)
            if holds:
                return

    def _push(self, changes: list[Change], point: Point) -> None:
        """Pass the trouble on to another condition: by a short move, and not straight back."""

        def distance(change: Change) -> float:
            (cell, value), *others = change.items()
            if others or type(value) is not fmpq or type(point.reads.get(cell)) is not fmpq:
                return inf
            return abs(rough(value - point.reads[cell]))

        onward = [change for change in changes if self.pushed.isdisjoint(change)]
        if not onward:
            self.pushed.clear()
        choices = onward or changes
        is_short = self.random.random() < 0.7
        change = min(choices, key=distance) if is_short else self.random.choice(choices)
        self.pushed.update(change)
        self._apply(change)

    def _reluctance(self, cell: Cell) -> int:
        """Leave alone sizes, functions, and whatever other conditions rest on."""
        name, key = cell
        variable = self.world.variables[name]
        is_size = variable.kind == "symbol" and variable.domain.whole
        is_new = key not in self.world.tables[name]
        in_equation = any(each.condition.is_equation for each in self.readers.get(cell, ()))
        return 4 * is_size + 2 * in_equation + is_new + (variable.kind == "function")

    def _readers_of(self, change: Change) -> Iterator[Instance]:
        found = {id(each): each for cell in change for each in self.readers.get(cell, ())}
        return iter(found.values())

    def _apply(self, change: Change) -> Change:
        undo = {}
        for (name, key), value in change.items():
            table = self.world.tables[name]
            undo[name, key] = table.pop(key, None) if value is None else table.get(key)
            if value is not None:
                table[key] = value
        return undo

    def _simplify(self, cells: list[Cell]) -> None:
        """No one value can mend it, as in a**2 + b**2 = 1 from (3, 4): move many towards 0."""
        for name, key in cells:
            if key in self.world.tables[name] and self.random.random() < 0.8:
                simple = self.world.variables[name].domain.simple_values()
                value = simple[0] if self.random.random() < 0.7 else self.random.choice(simple)
                self.world.tables[name][key] = constant(value) if type(key) is int else value

    def _changes(self, instance: Instance, point: Point, cells: list[Cell]) -> Iterator[Change]:
        numbers = [cell for cell in cells if type(point.reads[cell]) in (fmpq, Ball)]
        groups: dict[str, list[Cell]] = {}
        for name, key in numbers:
            if self.world.variables[name].rank and key in self.world.tables[name]:
                groups.setdefault(name, []).append((name, key))
        sizes = [c for c in numbers if c[1] == () and self.world.variables[c[0]].domain.whole]
        for cell in cells[:_CELLS_TRIED]:
            if type(cell[1]) is int:
                yield from self._formulas(instance, cell)
            elif cell in numbers and cell not in sizes:
                yield from self._values(instance, cell, point.reads[cell])
        for group in groups.values():
            if len(group) > 1:
                yield from self._scalings(instance, {cell: point.reads[cell] for cell in group})
        for cell in sizes:
            yield from self._values(instance, cell, point.reads[cell])
        if Ball in map(type, instance.indices):
            for name, key in cells:
                if self.world.variables[name].kind == "array" and set(key) == {None}:
                    cleared = dict.fromkeys((name, other) for other in self.world.tables[name])
                    for tail in tails(instance.condition, name, len(key), point):
                        yield cleared | {(name, key): tail}

    def _formulas(self, instance: Instance, cell: Cell) -> Iterator[Change]:
        variable, arity = self.world.variables[cell[0]], cell[1]
        drawn = (random_shape(variable.domain, arity, self.random) for _ in range(4))
        for shape in chain(drawn, islice(simple_shapes(variable.domain, arity), 12)):
            yield {cell: shape}
            if variable.integrated:
                decaying = shape._replace(decays=variable.integrated)
                yield from self._normalised(instance, cell, decaying)

    def _normalised(self, instance: Instance, cell: Cell, shape: Shape) -> Iterator[Change]:
        """Scale a function, as when a density must have mass 1."""

        def scaled(factor: Real) -> Change:
            return {cell: shape._replace(scale=factor * shape.scale)}

        factors = [ONE, *self._roots(instance, scaled, ONE)]
        yield from (scaled(factor) for factor in factors if sign_within(factor, BITS) == 1)

    def _values(self, instance: Instance, cell: Cell, now: Real) -> Iterator[Change]:
        domain = self.world.variables[cell[0]].domain

        def candidates() -> Iterator[Real]:
            if not instance.condition.is_equation:
                yield from (self.world.draw(*cell) for _ in range(3))
            found = self._roots(instance, lambda unknown: {cell: unknown}, now)
            if instance.condition.is_equation and found:
                yield from found
                return
            for other in self.readers.get(cell, ())[:4]:
                found += self._roots(other, lambda unknown: {cell: unknown}, now)
            edges = self.edges[cell] = (found + self.edges.get(cell, []))[:6]
            near = around(edges)
            # Not always the edge itself, or every example of a >= b would have a = b.
            yield from near[len(edges) :] if self.random.random() < 0.7 else ()
            yield from near
            yield from domain.simple_values()
            if len(domain.tests) > 1:  # primes and the like lie further apart
                yield from (value + k for value in near[:4] for k in range(-12, 13))
            for mark in islice(instance.condition.program.constants, 4):
                yield from (mark, mark + 1, mark - 1)

        for value in candidates():
            if domain.allows(value):
                yield {cell: value}

    def _scalings(self, instance: Instance, group: Change) -> Iterator[Change]:
        """Scale or shift a whole array, as when weights must sum to 1."""
        domain = self.world.variables[next(iter(group))[0]].domain
        moves: list[Callable[[Real], Change]] = [
            lambda u: {cell: value * u for cell, value in group.items()},
            lambda u: {cell: value + u - 1 for cell, value in group.items()},
            lambda u: dict.fromkeys(group, u),
        ]
        for move in moves:
            found = self._roots(instance, move, ONE)
            for amount in found if instance.condition.is_equation else around(found)[:8]:
                if all(map(domain.allows, (change := move(amount)).values())):
                    yield change

    def _roots(self, instance: Instance, move: Callable[[Real], Change], now: Real) -> list[Real]:
        guards: list[Any] = []
        if type(now) is Ball and now.varying:
            return []
        undo = self._apply(move(Ball("unknown", now)))
        instance.run(self.world, guards)
        self._apply(undo)
        last = guards[-1:] if instance.condition.is_equation else guards[:-5:-1]
        found = [root for guard in last for root in roots(guard)]
        self.random.shuffle(found)
        return found
