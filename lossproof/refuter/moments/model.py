"""The component that holds the assumptions about random variables, where moments are taken."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import copy
from functools import lru_cache
from typing import Any

from sympy import Basic

from lossproof.language import DensityFormula, Given, Law, Random, is_random
from lossproof.refuter.evaluator import Program, compiled
from lossproof.refuter.limits import NO_VALUE
from lossproof.refuter.moments.designs import Arrangement, TableDesign, arrangement_of
from lossproof.refuter.moments.outcomes import Draw, drawing, each_outcome, notes_at
from lossproof.refuter.moments.space import TIED_ROWS, Space
from lossproof.refuter.moments.tables import table_variables
from lossproof.refuter.numbers.reals import Real
from lossproof.refuter.probability.families import Kind
from lossproof.refuter.probability.model import FamilyUsage, ProbabilityModel
from lossproof.refuter.probability.rules import Rule
from lossproof.refuter.probability.structure import is_structural
from lossproof.refuter.worlds.conditions import Condition, Instance, point_in, with_second_values
from lossproof.refuter.worlds.examples import Component
from lossproof.refuter.worlds.repair import repair
from lossproof.refuter.worlds.world import Point, World, merge_variables


class AtEveryOutcome(Condition):
    """Each outcome is an instance of its own, so that repair can mend them one at a time."""

    path: tuple[int, ...] = ()  # the draws that this copy starts with

    def test(self, point: Point, indices: tuple[Real, ...]) -> bool:
        notes_at(point).subscripts.clear()
        with drawing(point, Draw()):
            results = each_outcome(point, lambda: self.program(point, *indices), self.path)
            return all(holds for _, holds in results)

    def instances(self, world: World) -> Iterator[Instance]:
        for whole in super().instances(world):
            paths = self._paths(world, whole) if is_random(self.program.expression) else []
            for path in paths or [()]:
                part = copy(self)
                part.path = path
                yield whole._replace(condition=part)

    def _paths(self, world: World, whole: Instance) -> list[tuple[int, ...]]:
        point = point_in(world, self.second)

        def run() -> None:
            with suppress(*NO_VALUE):
                self.program(point, *whole.indices)

        with drawing(point, Draw()):
            return [path for path, _ in each_outcome(point, run)]

    def _window(self, world: World) -> tuple[int, int]:
        low, high = super()._window(world)
        return low, high + (TIED_ROWS[-1] if world.network.design.graph.tied else 0)


def _proper_parameters(given: tuple[Given, ...]) -> Iterator[Given]:
    """A law's mass is checked at a few values of what it is given. This holds at all of them."""
    for each in given:
        formula = each.condition.formula if isinstance(each.condition, Law) else None
        for condition in formula.distribution.requires if type(formula) is DensityFormula else ():
            if condition.has(Random):
                yield Given(condition, each.every)


class MomentModel(ProbabilityModel):
    structure: Arrangement
    witness_styles: Any = ("generic", "unit", "small", "ones")

    def __init__(
        self, given: tuple[Given, ...], parameters: tuple[Basic, ...], kinds: tuple[Kind, ...]
    ) -> None:
        self.structure = arrangement_of(kinds, given)
        others = (
            *self.structure.others,
            *self.structure.constant_arrays,
            *_proper_parameters(given),
        )
        Component.__init__(self, others, parameters)

    def conditions_at(self, second: tuple[Basic, ...]) -> list[Condition]:
        conditions: list[Condition] = [Rule(family, second) for family in self.structure.ruled]
        own = with_second_values(self.structure.variables, second)
        for given in self.given:
            is_about_chance = compiled(given.condition, given.every).randoms
            kind = AtEveryOutcome if is_about_chance else Condition
            conditions.append(condition := kind(given.condition, given.every, second))
            if is_about_chance:
                condition.variables = merge_variables([condition.variables, own])
        return conditions

    def arrange(self) -> None:
        Component.arrange(self)
        groups = [self.variables, self.structure.variables]
        groups += map(table_variables, self.structure.free)
        self.variables = with_second_values(merge_variables(groups), self.parameters)

    def prepare(self, world: World, seed: int, listed: bool) -> None:
        Component.prepare(self, world, seed, listed)
        # The plainest design comes first, but only dependence can meet Cov(X, Y) = 1.
        is_plain = not listed and seed % 2 == 0
        design = TableDesign(self.structure.base, seed, "chances" if seed % 4 else "mean")
        design = design._replace(normal=seed % 4 == 0)
        world.network = Space(
            self.structure, design if is_plain else self.structure.table_design(seed)
        )
        # Moments are slow to work out, so whatever needs none is met before they are looked at.
        repair(world, [each for each in self.conditions if not each.program.randoms])

    def attempt(self, seed: int, style: str, **options: bool) -> World | None:
        """Where laws fix everything, one more try would only repeat the last."""
        is_repeat = options.get("is_final") and not self.variables and seed > 1
        return None if is_repeat else super().attempt(seed, style, **options)

    def doubtful(self, world: World) -> list[Condition]:
        return self.conditions

    def is_valid(self, world: World) -> bool:
        """A coin leaves every law as it is, so the mass is checked without them."""
        space, plain = world.network, world.copy()
        parents = space.design.graph.parents | {
            family.name: tuple(family.parents) for family in self.structure.ruled
        }
        graph = space.design.graph._replace(parents=parents)
        plain.network = Space(self.structure, space.design._replace(graph=graph))
        return super().is_valid(plain)


def takes_moments(programs: Iterable[Program]) -> bool:
    return any(program.has_moments or is_random(program.expression) for program in programs)


def moment_model_for(
    given: tuple[Given, ...],
    parameters: tuple[Basic, ...],
    sides: tuple[Program, ...],
    usage: FamilyUsage,
) -> MomentModel | None:
    """None where a network of densities serves better. `sides` are those that take moments."""
    programs = [compiled(each.condition, each.every) for each in given]
    if not sides and not any(program.has_moments for program in programs):
        plain = [p for p, g in zip(programs, given, strict=True) if not is_structural(g.condition)]
        if not takes_moments(plain) or any(kind.kind == "continuous" for kind in usage.kinds):
            return None
    # A family without its subscripts is all of its members.
    kinds = {kind.name: kind for kind in usage.kinds}
    for random in (random for program in (*programs, *sides) for random in program.randoms):
        kind = kinds[random.name]
        kinds[random.name] = kind._replace(rank=max(kind.rank, len(random.indices)))
    return _model(given, parameters, tuple(kinds.values()))


_model = lru_cache(maxsize=128)(MomentModel)
