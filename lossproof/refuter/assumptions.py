"""Splits a statement's assumptions into components that can be met one at a time."""

from __future__ import annotations

from functools import lru_cache

from sympy import Basic, Indexed

from lossproof.kernel.language import Given
from lossproof.refuter.conditions import parameter_name
from lossproof.refuter.examples import Component, component_of, condition_of, conjuncts, connected
from lossproof.refuter.expressions import compiled


@lru_cache(maxsize=256)
def components(given: tuple[Given, ...], parameters: tuple[Basic, ...] = ()) -> list[Component]:
    items = [(each, set(condition_of(each).variables)) for each in dict.fromkeys(conjuncts(given))]
    # Which entry is the parameter depends on its indices.
    items += [(None, set(compiled(p).variables)) for p in parameters if isinstance(p, Indexed)]
    found = []
    for members, names in connected(items):
        own = tuple(p for p in parameters if parameter_name(p) in names)
        found.append(component_of(tuple(filter(None, members)), own))
    return found
