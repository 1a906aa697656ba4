"""Makes a counterexample as small and as round as it can be while it still fails."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any

from flint import fmpq

from lossproof.refuter.hunt import Found, Search
from lossproof.refuter.limits import budget, meter
from lossproof.refuter.numbers.reals import Ball, Real
from lossproof.refuter.worlds.conditions import all_hold
from lossproof.refuter.worlds.domains import SIMPLE, AllowedValues
from lossproof.refuter.worlds.formulas import Shape, simple_shapes
from lossproof.refuter.worlds.repair import repair
from lossproof.refuter.worlds.world import Cell, Tail, World

_LONGEST_LISTING, _WORK = 6, 200_000
_ROUND = 15  # the size of a value that is no trouble by hand


def shrink(search: Search, found: Found) -> Found:
    best = _shrink(search, found)
    if max(_sizes(best), default=0) > _ROUND:
        with budget(_WORK // 4):
            others = list(islice(search.small_failures(), 4))
        others = [each for each in others if each[1].failure == best[1].failure]
        if others:
            other = _shrink(search, min(others, key=lambda each: sum(_sizes(each))))
            return min(best, other, key=lambda each: sum(_sizes(each)))
    return best


def _sizes(found: Found) -> list[int]:
    world, outcome = found
    return [
        1 + _size(world.tables[name][key])
        for name, key in outcome.reads
        if key in world.tables[name]
    ]


def _shrink(search: Search, found: Found) -> Found:
    """The slow checks wait until the end, unless they then fail."""
    for careful in (False, True):
        with budget(_WORK):
            smaller = _Shrinker(search, found, careful=careful).run()
        with budget(_WORK):
            if careful or search.is_certain(smaller[0]):
                break
    return smaller


def _size(value: Any) -> int:
    if type(value) is Shape:
        terms, size = value.complexity
        return 3 * terms + size
    if type(value) is not fmpq:
        return 200
    if value in SIMPLE:
        return SIMPLE.index(value)
    return len(SIMPLE) + value.p.bit_length() + 2 * (value.q - 1).bit_length()


def _rounder(value: Real, domain: AllowedValues) -> Iterator[Real]:
    yield from (each for each in domain.simple_values() if _size(each) < _size(value))
    if type(value) is Ball or value in SIMPLE:
        return
    decade = fmpq(10) ** ((value.p.bit_length() - value.q.bit_length()) * 3 // 10)
    side = 1 if value > 0 else -1
    near = [fmpq(10 * side), fmpq(side, 10), decade * side, fmpq(value.floor()), fmpq(value.ceil())]
    for unit in (fmpq(1, 2), fmpq(1, 4), decade, decade / 10, decade / 100, decade / 10**4):
        near.append((value / unit + fmpq(1, 2)).floor() * unit)
    for each in dict.fromkeys(near):
        if _size(each) < _size(value) and domain.allows(each):
            yield each


def _from_the_end(world: World, dropped: int) -> World:
    """Move every array's rows down, so that a shorter range keeps the last ones."""
    for name, variable in world.variables.items():
        if variable.kind == "array":
            world.tables[name] = {
                key if key[0] is None else (key[0] - dropped, *key[1:]): value
                for key, value in world.tables[name].items()
                if key[0] is None or key[0] > dropped
            }
    return world


class _Shrinker:
    def __init__(self, search: Search, found: Found, *, careful: bool) -> None:
        self.search, self.careful = search, careful
        self.world, self.outcome = found
        self.has_equations = any(condition.is_equation for condition in search.conditions)

    def run(self) -> Found:
        for _ in range(3):
            before = self.world
            for name, variable in self.world.variables.items():
                if variable.kind == "symbol" and variable.domain.whole and self.world.tables[name]:
                    self._shorten(name)
            for name, variable in self.world.variables.items():
                if variable.kind == "array":
                    self._flatten(name)
            while self.world.network and any(map(self._with_network, self.world.network.simpler())):
                pass
            cells = [(name, key) for name, table in self.world.tables.items() for key in table]
            for cell in sorted(cells, key=lambda cell: type(cell[1]) is not int):
                if meter.left > 0:
                    self._simplify(cell)
            if self.world is before:
                break
        return self.world, self.outcome

    def _accept(
        self, trial: World, pinned: tuple[Cell, ...] = (), *, shorter: bool = False
    ) -> bool:
        if meter.left <= 0:
            return False
        search, bits = self.search, self.outcome.bits
        conditions = search.conditions if self.careful else search.doubtful(trial)
        if (shorter or self.has_equations) and not repair(trial, conditions, pinned, 2):
            return False
        if self.has_equations and not shorter and self._total(trial) >= self._total(self.world):
            return False
        outcome = search.question.ask(trial, bits)
        # A wrong value says more than an undefined side, so it is never traded for one.
        if outcome.failure not in (self.outcome.failure, "values", "ranking"):
            return False
        if not (search.is_certain(trial) if self.careful else all_hold(conditions, trial)):
            return False
        self.world, self.outcome = trial, outcome
        return True

    def _with_network(self, network: Any) -> bool:
        trial = self.world.copy()
        trial.network = network
        return self._accept(trial, shorter=True)

    @staticmethod
    def _total(world: World) -> int:
        return sum(1 + _size(value) for table in world.tables.values() for value in table.values())

    def _shorten(self, name: str) -> None:
        cell, domain = (name, ()), self.world.variables[name].domain

        def accept(size: int) -> bool:
            if not domain.allows(fmpq(size)):
                return False
            # Other data may fail at a size at which these do not.
            trial = self.world.changed(cell, fmpq(size))
            spare = trial.copy()
            dropped = int(self.world.tables[name][()].p) - size
            trials = (_from_the_end(spare, dropped) if end else trial for end in (False, True))
            return any(self._accept(each, (cell,), shorter=True) for each in trials)

        if type(value := self.world.tables[name][()]) is not fmpq:
            return
        side, size = (1 if value > 0 else -1), abs(int(value.p))
        if any(accept(side * small) for small in (1, 0, 2, 3, 4) if small < size and size > 1):
            return
        low, step = 4, 1
        while size - step > low and accept(side * (size - step)):
            size, step = size - step, step * 2
        low = max(low, size - step)
        while size - low > 1:
            middle = (low + size) // 2
            low, size = (low, middle) if accept(side * middle) else (middle, size)

    def _flatten(self, name: str) -> None:
        """Give a long array one value nearly everywhere."""
        table = self.world.tables[name]
        read = [key for other, key in self.outcome.reads if other == name and None not in key]
        if len(read) <= _LONGEST_LISTING and name not in self.world.closed:
            return
        if not table or (len(table) == 1 and None in next(iter(table))):
            return
        default = (None,) * len(next(iter(table)))
        for kept in ([], read[-1:], read[:1]):
            for value in self.world.variables[name].domain.simple_values()[:3]:
                trial = self.world.copy()
                trial.tables[name] = {key: table[key] for key in kept if key in table}
                trial.tables[name][default] = value
                if self._accept(trial):
                    return

    def _simplify(self, cell: Cell) -> None:
        name, key = cell
        variable, table = self.world.variables[name], self.world.tables[name]
        if key not in table or (variable.kind == "symbol" and variable.domain.whole):
            return
        constrained = any(name in each.variables for each in self.search.conditions)
        if cell not in self.outcome.reads and not constrained and self.world.network is None:
            return
        value = table[key]
        is_exception = type(key) is tuple and key and set(key) != {None}
        if is_exception and (variable.kind == "function" or (None,) * len(key) in table):
            trial = self.world.copy()
            del trial.tables[name][key]
            if self._accept(trial):
                return
        candidates: Iterator[Any]
        if type(value) is Shape:
            shapes = [*islice(simple_shapes(variable.domain, key), 40)]
            shapes += [value._replace(terms=shape.terms) for shape in shapes[:20]]
            for k in range(len(value.terms) if len(value.terms) > 1 else 0):
                shapes.append(value._replace(terms=value.terms[:k] + value.terms[k + 1 :]))
            candidates = (shape for shape in shapes if _size(shape) < _size(value))
        elif type(value) is Tail:
            return
        else:
            candidates = _rounder(value, variable.domain)
        any(self._accept(self.world.changed(cell, each), (cell,)) for each in candidates)
