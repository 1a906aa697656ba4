"""Further distributions of the same variables, such as the q beside p."""

from __future__ import annotations

from collections.abc import Container, Iterable
from typing import Any

from sympy import Basic, Tuple

from lossproof.language.probability import Density, Event, Random, p
from lossproof.language.scoping import parts, rebuilt

UNDER = "∼"  # X under q is a variable of its own, named X∼q, of which nothing else is known


def shared_measure(variables: Iterable[Random]) -> str:
    """The name of the measure that all of them are under, or nothing."""
    names = {variable.name.partition(UNDER)[2] for variable in variables}
    return names.pop() if len(names) == 1 else ""


def without_measure(variable: Random) -> Random:
    return Random(variable.name.partition(UNDER)[0], variable.kind, *variable.indices)


class Measure:
    """`q = Measure("q")` is used as `p` is: `q(Z.at(z) | X.at(x))`.

    Write `Expectation(value, under=q)` for its moments, and `q.of(assumption)` for what holds
    under it.
    """

    def __init__(self, name: str) -> None:
        if not isinstance(name, str) or not name.isidentifier() or name == "p":
            raise ValueError(f"a Measure needs a name such as 'q', other than 'p', not {name!r}")
        self.name = name

    def __call__(self, *events: Any) -> Density:
        return self.own(p(*events))

    def own(self, density: Density) -> Density:
        """The density of the same events under this measure."""
        return self._density(density, own=True)

    def of(self, thing: Basic, keep: Container[Basic] = ()) -> Any:
        """The same expression or assumption, with its variables distributed as this says."""
        if thing in keep:
            return thing
        if isinstance(thing, Density):
            return self._density(thing, own=False)
        if isinstance(thing, Random):
            name = thing.name if UNDER in thing.name else thing.name + UNDER + self.name
            return Random(name, thing.kind, *map(self.of, thing.indices))
        return rebuilt(thing, (self.of(part, keep) for part in thing.args))

    def _density(self, density: Density, *, own: bool) -> Density:
        """Rename either a density's own variables, or those at whose values it is taken."""
        given = {part.variable for part in parts(density.args[1]) if isinstance(part, Event)}

        def renamed(node: Basic, bound: set[Random]) -> Basic:
            if isinstance(node, Event):
                variable = self.of(node.variable) if own else node.variable
                return Event(variable, renamed(node.value, bound))
            if isinstance(node, Random):
                return self.of(node) if (node in bound) == own else node
            return rebuilt(node, (renamed(part, bound) for part in node.args))

        targets, conditions = density.args
        return density.func(renamed(targets, given), Tuple(*renamed(conditions, set())))
