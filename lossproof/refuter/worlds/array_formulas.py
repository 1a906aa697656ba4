"""Formulas for arrays that no constant will do for, as under `x[i] < x[i + 1]`."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import compress
from typing import Any

import sympy
from flint import fmpq
from sympy import Basic, Indexed

from lossproof.refuter.evaluator import compiled
from lossproof.refuter.numbers.reals import ONE, Real
from lossproof.refuter.worlds.conditions import Condition
from lossproof.refuter.worlds.sampling import Sampler
from lossproof.refuter.worlds.world import Point, Tail, World

_INDICES = sympy.symbols("i j k l", integer=True)
_RATE = sympy.Symbol("rate", real=True)


def tails(condition: Condition, name: str, rank: int, point: Point) -> Iterator[Tail]:
    """Candidates: what the condition says the array is, then lines, powers and a sigmoid."""
    world = point.world
    relation = condition.program.expression
    if isinstance(relation, sympy.Rel):
        for entry, other in (relation.args, relation.args[::-1]):
            if (
                isinstance(entry, Indexed)
                and entry.base.name == name
                and len(set(entry.indices)) == rank
                and set(entry.indices) == set(compress(condition.every, condition.program.uses))
                and name not in compiled(other, entry.indices).variables
            ):
                for shift in (0,) if condition.is_equation else (1, -1):
                    frozen = world.copy()
                    frozen.sampler = Sampler(0, "simplest")
                    yield _tail(
                        sympy.Add(other, shift) if shift else other, entry.indices, {}, frozen
                    )
    if rank > len(_INDICES):
        return
    indices, frozen = _INDICES[:rank], World({}, frozenset(), world.sampler)
    rates = [value for (_, key), value in point.reads.items() if key == ()]
    rates += [*condition.program.constants, ONE, fmpq(2), fmpq(1, 2)]
    for i in indices:
        for formula in (i * _RATE, -i * _RATE, _RATE**i, (1 - _RATE) ** i, -(_RATE**i)):
            for rate in rates[:3] + rates[-2:]:
                yield _tail(formula, indices, {_RATE: rate}, frozen)
        for formula in (1 / (1 + 2**-i), 1 / (1 + 2**i), i**2 + 1, 1 / (i**2 + 2), i + 1):
            yield _tail(formula, indices, {}, frozen)


def _tail(formula: Basic, indices: Any, constants: dict[Basic, Real], frozen: World) -> Tail:
    # The world is a copy, so that the array stays as it is when other values change.
    program = compiled(formula, (*indices, *constants))
    return Tail(
        lambda at: program(Point(frozen), *at, *constants.values()), indices, formula, constants
    )
