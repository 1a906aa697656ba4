"""The one component that holds all the assumptions about random variables."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from sympy import Basic, Indexed, S, StrictGreaterThan, Symbol

from lossproof.language import Density, Given
from lossproof.refuter.evaluator import Program, compiled, compiled_value
from lossproof.refuter.limits import NO_VALUE
from lossproof.refuter.probability.families import Kind, randoms_in
from lossproof.refuter.probability.network import Network
from lossproof.refuter.probability.outcomes import EventValue
from lossproof.refuter.probability.rules import AlmostSurely, Rule
from lossproof.refuter.probability.structure import Design, is_structural, structure_of
from lossproof.refuter.worlds.conditions import Condition, parameter_name, with_second_values
from lossproof.refuter.worlds.examples import Component
from lossproof.refuter.worlds.world import SECOND, World, merge_variables

_ANY_INDEX = Symbol("i", integer=True)


class FamilyUsage(NamedTuple):
    """The families that are mentioned and the values given to them, in a fixed order."""

    kinds: tuple[Kind, ...]
    sources: tuple[EventValue, ...]

    @property
    def names(self) -> set[str]:
        return {name for source in self.sources for name in _source_variables(source)}


def _source_variables(source: EventValue) -> dict:
    if isinstance(source.value, Indexed):
        return compiled(source.value, (_ANY_INDEX,)).variables
    return compiled_value(source.value).variables


def usage_of(programs: Iterable[Program]) -> FamilyUsage:
    kinds: dict[str, Kind] = {}
    sources: dict[EventValue, None] = {}
    for program in programs:
        for random in program.randoms:
            kind = Kind(random.name, random.kind, len(random.indices))
            kinds[kind.name] = min(kind, kinds.get(kind.name, kind), key=lambda kind: kind.rank)
        for event, is_bound in program.events:
            value = event.value
            if isinstance(value, Indexed):
                value = Indexed(value.base, *[_ANY_INDEX] * len(value.indices))
            elif is_bound or randoms_in(value):
                continue
            sources[EventValue(event.variable.name, value)] = None
    return FamilyUsage(
        tuple(sorted(kinds.values())), tuple(sorted(sources, key=lambda s: s.family))
    )


class ProbabilityModel(Component):
    # Not 0 or 1, at which a law with a wrong constant may happen to have mass 1.
    witness_styles = ("generic", "unit")

    def __init__(self, given: tuple[Given, ...], parameters: tuple[Basic, ...], usage: FamilyUsage):
        self.usage = usage
        structural = tuple(each for each in given if is_structural(each.condition))
        self.structure = structure_of(usage.kinds, structural)
        self.sources: dict[str, list[EventValue]] = {}
        for source in usage.sources:
            self.sources.setdefault(source.family, []).append(source)
        plain = [each for each in given if each not in structural]
        super().__init__((*plain, *self.structure.constant_arrays), parameters)

    def conditions_at(self, second: tuple[Basic, ...]) -> list[Condition]:
        conditions: list[Condition] = [Rule(family, second) for family in self.structure.ruled]
        for given in self.given:
            program = compiled(given.condition, given.every)
            if program.events:
                condition = Condition(given.condition, given.every, second)
                condition.variables = merge_variables(
                    [condition.variables, with_second_values(self.structure.variables, second)]
                )
            elif program.randoms:
                condition = AlmostSurely(given, second)
            else:
                condition = Condition(given.condition, given.every, second)
            conditions.append(condition)
        return conditions

    def arrange(self) -> None:
        super().arrange()
        groups = [self.variables, *map(_source_variables, self.usage.sources)]
        self.variables = with_second_values(merge_variables(groups), self.parameters)
        arrays = {s.value.base.name for s in self.usage.sources if isinstance(s.value, Indexed)}
        whole = {parameter_name(p) for p in self.parameters if not isinstance(p, Indexed)}
        self.closed |= arrays | {name + SECOND for name in arrays & whole}

    def prepare(self, world: World, seed: int, listed: bool) -> None:
        super().prepare(world, seed, listed)
        structure = self.structure
        design = structure.design(seed % 40) if listed else Design(structure.base, seed)
        world.network = Network(structure, design, self.sources, self.parameters)

    def doubtful(self, world: World) -> list[Condition]:
        """Where no outcome is impossible, each density is positive without any help."""
        if world.network.design.gapped or not self.structure.has_full_support:
            return self.conditions
        return [each for each in self.conditions if not _is_positivity(each.program.expression)]

    def is_valid(self, world: World) -> bool:
        laws = [each for each in self.conditions if isinstance(each, Rule) and each.family.has_law]
        try:
            return all(law.has_mass_one(world) for law in laws)
        except NO_VALUE:
            return False


def _is_positivity(condition: Basic) -> bool:
    return isinstance(condition, StrictGreaterThan) and (
        isinstance(condition.lhs, Density) and condition.rhs is S.Zero
    )


model_of = lru_cache(maxsize=128)(ProbabilityModel)
