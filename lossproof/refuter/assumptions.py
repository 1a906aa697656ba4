"""Splits a statement's assumptions into components that can be met one at a time."""

from __future__ import annotations

from functools import lru_cache

from sympy import Basic, Indexed

from lossproof.language import Given
from lossproof.refuter.evaluator import Program, compiled
from lossproof.refuter.moments.model import moment_model_for, takes_moments
from lossproof.refuter.probability.model import FamilyUsage, model_of, usage_of
from lossproof.refuter.worlds.conditions import parameter_name
from lossproof.refuter.worlds.examples import Component, component_of, conjuncts, connected

_CHANCE = "all random variables"  # no symbol has this name


@lru_cache(maxsize=256)
def _programs(given: tuple[Given, ...]) -> dict[Given, Program]:
    return {each: compiled(each.condition, each.every) for each in conjuncts(given)}


def components(
    given: tuple[Given, ...], parameters: tuple[Basic, ...] = (), sides: tuple[Program, ...] = ()
) -> list[Component]:
    """The random variables of `sides` are modelled too, even if nothing is assumed of them."""
    random = [program for program in sides if program.randoms]
    usage = usage_of([*_programs(given).values(), *random]) if random else None
    return _components(given, parameters, usage, tuple(random) if takes_moments(random) else ())


@lru_cache(maxsize=256)
def _components(
    given: tuple[Given, ...],
    parameters: tuple[Basic, ...],
    usage: FamilyUsage | None,
    sides: tuple[Program, ...],
) -> list[Component]:
    programs = _programs(given)
    usage = usage or usage_of(programs.values())
    items: list[tuple[Given | None, set[str]]] = [
        (each, {*program.variables, *([_CHANCE] if program.randoms else [])})
        for each, program in programs.items()
    ]
    # Which entry is the parameter depends on its indices.
    items += [(None, set(compiled(p).variables)) for p in parameters if isinstance(p, Indexed)]
    items += [(None, {_CHANCE, *usage.names})] if usage.kinds else []
    found: list[Component] = []
    for members, names in connected(items):
        own = tuple(p for p in parameters if parameter_name(p) in names)
        assumed = tuple(filter(None, members))
        if _CHANCE in names:
            found.append(
                moment_model_for(assumed, own, sides, usage) or model_of(assumed, own, usage)
            )
        else:
            found.append(component_of(assumed, own))
    return found
