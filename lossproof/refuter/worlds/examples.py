"""Worlds that meet the assumptions, built once for each independent group of them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import cycle, product
from typing import Any

import sympy
from sympy import Basic, Indexed

from lossproof.language import Given, strict
from lossproof.refuter.limits import budget, meter
from lossproof.refuter.worlds.conditions import Condition, parameter_name
from lossproof.refuter.worlds.repair import repair
from lossproof.refuter.worlds.sampling import STYLES, Sampler
from lossproof.refuter.worlds.world import SECOND, Variable, World, merge_variables

POOL = 3 * len(STYLES)
_WITNESS_WORK, _EXAMPLE_WORK = 700_000, 25_000


class Component:
    """Assumptions that share variables, with `parameters` restricted at both their values."""

    witness_styles: tuple[str, ...] = ("simplest", "ones", "generic", "small", "unit", "flat")

    def __init__(self, given: tuple[Given, ...], parameters: tuple[Basic, ...] = ()) -> None:
        self.given, self.parameters = given, parameters
        names = set(map(parameter_name, parameters))
        self.conditions = self.conditions_at(())
        if parameters:
            pairs = zip(self.conditions[:], self.conditions_at(parameters), strict=True)
            self.conditions += [second for first, second in pairs if names & first.variables.keys()]
        self._worlds: dict[int, tuple[World | None, int]] = {}
        self._witness: list[World | None] = []
        self.arrange()

    def conditions_at(self, second: tuple[Basic, ...]) -> list[Condition]:
        return [Condition(each.condition, each.every, second) for each in self.given]

    def arrange(self) -> None:
        self.conditions.sort(key=lambda c: (c.is_equation, len(c.variables), c.is_universal))
        self.variables = merge_variables(condition.variables for condition in self.conditions)
        entries = {parameter_name(p) + SECOND for p in self.parameters if isinstance(p, Indexed)}
        self.closed = frozenset(
            name
            for condition in self.conditions
            for name, variable in condition.variables.items()
            if condition.is_universal and name not in entries
            if variable.has_subscripts or (variable.kind == "function" and condition.has_slope)
        )

    def witness(self) -> World | None:
        """Any example at all."""
        if not self._witness:
            self._witness.append(self._find_witness())
        return self._witness[0]

    def example(self, number: int) -> World | None:
        """One of a varied pool. It is charged for whether or not it was already known."""
        if (number := number % POOL) not in self._worlds:
            with budget(_EXAMPLE_WORK + 1000 * len(self.conditions)):
                world = self.attempt(number, STYLES[number % len(STYLES)], listed=True)
                self._worlds[number] = world, meter.spent
        world, cost = self._worlds[number]
        meter.spent += cost // 8  # most steps of a derivation find it ready
        return world

    def doubtful(self, world: World) -> list[Condition]:
        """The conditions that are worth checking at each move of a search."""
        return self.conditions

    def is_valid(self, world: World) -> bool:
        """Any check too slow to make at each move."""
        return True

    def prepare(self, world: World, seed: int, listed: bool) -> None:
        """Give closed arrays a few entries of their own."""
        length = world.sampler.random.choice((2, 3, 4, 4))
        arrays = [name for name in sorted(self.closed) if self.variables[name].kind == "array"]
        for name in arrays if listed else ():
            rank = self.variables[name].rank or 1
            for key in product(range(1, min(length, max(5 - rank, 1)) + 1), repeat=rank):
                world.tables[name][key] = world.draw(name, key)

    def attempt(
        self, seed: int, style: str, *, listed: bool, is_final: bool = False
    ) -> World | None:
        world = World(self.variables, self.closed, Sampler(seed, style))
        self.prepare(world, seed, listed)
        rounds = 8 + len(self.conditions)
        conditions = self.conditions if is_final else self.doubtful(world)
        return world if repair(world, conditions, rounds=rounds) else None

    def _find_witness(self) -> World | None:
        with budget(_WITNESS_WORK):
            if not is_inhabited(self.variables):
                return None
            for seed, style in zip(range(60), cycle(self.witness_styles)):
                with meter.at_most(_WITNESS_WORK // 3):
                    world = self.attempt(seed, style, listed=seed % 5 == 4, is_final=True)
                    if world and self.is_valid(world):
                        return world
        return None


def is_inhabited(variables: dict[str, Variable]) -> bool:
    domains = {variable.domain for variable in variables.values()}
    return all(domain.simple_values() for domain in domains)


component_of = lru_cache(maxsize=512)(Component)


def conjuncts(given: tuple[Given, ...]) -> Iterator[Given]:
    for each in given:
        if isinstance(each.condition, sympy.And):
            yield from conjuncts(tuple(Given(part, each.every) for part in each.condition.args))
        else:
            yield Given(strict(each.condition), each.every)


def connected(items: list[tuple[Any, set[str]]]) -> list[tuple[tuple[Any, ...], set[str]]]:
    """Group the items that share names, keeping their order."""
    groups: list[tuple[list[int], set[str]]] = []
    for position, (_, names) in enumerate(items):
        joined = [group for group in groups if group[1] & names]
        groups = [group for group in groups if not group[1] & names]
        members = sorted([position, *(member for group in joined for member in group[0])])
        groups.append((members, names.union(*(group[1] for group in joined))))
    return [(tuple(items[k][0] for k in members), names) for members, names in groups]
