"""Ways in which a statement can hold only because its assumptions leave nothing to say."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from flint import fmpq
from sympy import Basic, Eq, Integral, S, oo

from lossproof.language import Given, Law, Moment, Random, Statement, Variance
from lossproof.language.scoping import Ranged, Symbols, parts
from lossproof.refuter.evaluator import compiled
from lossproof.refuter.hunt import Search, search_for
from lossproof.refuter.limits import NO_VALUE, budget, meter
from lossproof.refuter.probability.families import randoms_in
from lossproof.refuter.probability.structure import is_structural
from lossproof.refuter.worlds.conditions import all_hold
from lossproof.refuter.worlds.examples import POOL
from lossproof.refuter.worlds.repair import repair
from lossproof.refuter.worlds.world import Point, World

_WORK = 400_000
_NEARBY = (1, -1, 2, -2, 3, 4, 6)  # changes of a size to try
_STARTS = 6  # examples from which they are tried


def has_substance(statement: Statement) -> bool:
    """Whether in some example both sides are defined, and a ranking prefers one of its values."""
    try:
        with budget(_WORK):
            search = search_for(statement)
            for world in _worlds(search):
                outcome = search.question.ask(world)
                is_ranked = outcome.order or outcome.failure or not search.question.parameters
                if outcome.is_defined and is_ranked and search.is_certain(world):
                    return True
    except NO_VALUE:
        pass
    return False


def forced_length(statement: Statement) -> tuple[Basic, int] | None:
    """The length of a range that has one value in every example, though nothing says so."""
    sizes = tuple(given for given in statement.given if _is_about_sizes(given))
    for length in _lengths(statement):
        value = _only_value(length, statement.given)
        if value is not None and _only_value(length, sizes) is None:
            return length, value
    return None


def forced_constant(statement: Statement) -> Random | None:
    """A random variable that varies in no example, though nothing says that it is constant."""
    conditions = [given.condition for given in statement.given]
    narrowing = [c for c in conditions if c.has(Moment) or (c.has(Eq) and not is_structural(c))]
    ruled = {c.args[0].name for c in conditions if isinstance(c, Law) or _defines(c)}
    bare = {side for c in narrowing if isinstance(c, Eq) and S.Zero in c.args for side in c.args}
    ruled |= {getattr(u.values[0], "name", "") for u in bare if isinstance(u, Variance)}
    variables = {random.name: random for c in narrowing for random in randoms_in(c)}
    for name, variable in variables.items():
        if name not in ruled and not _varies(variable, statement.given):
            return variable
    return None


def _defines(condition: Basic) -> bool:
    return isinstance(condition, Eq) and isinstance(condition.lhs, Random)


@lru_cache(maxsize=1024)
def _varies(variable: Random, given: tuple[Given, ...]) -> bool:
    member = Random(variable.name, variable.kind, *[1] * len(variable.indices))
    try:
        with budget(_WORK):
            search = search_for(Statement(Variance(member), "==", S.Zero, given))
            has_value = search.question.ask(search.draw(0)).is_defined
            return not has_value or bool(search.run(_WORK // 2, thorough=True))
    except NO_VALUE:
        return True  # nothing is known against it


def _is_about_sizes(given: Given) -> bool:
    program = compiled(given.condition, given.every)
    return not program.randoms and all(
        variable.kind == "symbol" and variable.domain.whole
        for variable in program.variables.values()
    )


def _lengths(statement: Statement) -> list[Basic]:
    sides = statement.lhs, statement.rhs
    bound = Symbols(*sides).bound
    ranges = (u for u in parts(*sides) if isinstance(u, Ranged) and not isinstance(u, Integral))
    lengths = (high - low + 1 for node in ranges for _, low, high in node.args[1:])
    return [
        length
        for length in dict.fromkeys(lengths)
        if length.free_symbols and not length.has(oo, -oo, *bound)
    ]


@lru_cache(maxsize=1024)
def _only_value(length: Basic, given: tuple[Given, ...]) -> int | None:
    program, seen = compiled(length), set()
    try:
        with budget(_WORK):
            search = search_for(Statement(length, "==", S.Zero, given))
            constrained = {name for each in search.conditions for name in each.variables}
            if not constrained >= program.variables.keys():
                return None
            for world in _resized(search, list(program.variables)):
                if (value := program(Point(world))) not in seen and all_hold(
                    search.conditions, world
                ):
                    seen.add(value)
                if len(seen) > 1:
                    return None
    except NO_VALUE:
        pass
    return int(seen.pop().p) if seen else None


def _worlds(search: Search) -> Iterator[World]:
    return (search.draw(number) for number in range(POOL) if meter.left > 0)


def _resized(search: Search, names: list[str]) -> Iterator[World]:
    """The usual examples, and then some with a size moved and the rest mended to suit it."""
    yield from _worlds(search)
    for number in range(_STARTS):
        world = search.draw(number)
        for name in (name for name in names if search.variables[name].kind == "symbol"):
            now = Point(world).symbol(name)
            for size in (now + fmpq(change) for change in _NEARBY):
                trial = world.changed((name, ()), size)
                is_declared = search.variables[name].domain.allows(size)
                if is_declared and repair(trial, search.conditions, [(name, ())]):
                    yield trial
