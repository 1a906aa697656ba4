"""Solves several equations at once, where they are linear in some of the values."""

from __future__ import annotations

from collections.abc import Collection

from flint import fmpq, fmpq_mat

from lossproof.refuter.limits import meter
from lossproof.refuter.worlds.conditions import Instance
from lossproof.refuter.worlds.world import Cell, World

_MOST_EQUATIONS, _MOST_CELLS = 24, 32


def solve_together(
    world: World, failing: Instance, readers: dict[Cell, list[Instance]], pinned: Collection[Cell]
) -> bool:
    """Mend one equation while keeping those that share values with it."""
    equations, values = [failing], {}
    for equation in equations:
        for cell, value in equation.run(world)[1].reads.items():
            is_listed = type(value) is fmpq and type(world.tables[cell[0]].get(cell[1])) is fmpq
            if is_listed and cell not in pinned and not world.variables[cell[0]].domain.whole:
                values[cell] = value
                for other in readers.get(cell, ()):
                    if other.condition.is_equation and all(other is not e for e in equations):
                        equations += [other] if len(equations) < _MOST_EQUATIONS else []
    if len(equations) == 1:
        return False
    groups = [[cell for cell in values if cell[1] == ()], list(values)]
    groups += [[cell for cell in values if cell[0] == name] for name in dict(list(values))]
    world.sampler.random.shuffle(groups)
    for group in [group for group in groups if len(group) > 1][:5]:
        world.sampler.random.shuffle(group)
        trial = _linear_solution(world, equations, group[:_MOST_CELLS])
        others = (other for cell in group for other in readers.get(cell, ()))
        if trial and all(each.holds(trial) for each in (failing, *others)):
            world.adopt(trial)
            return True
    return False


def _gaps(world: World, equations: list[Instance]) -> list[fmpq] | None:
    gaps = []
    for equation in equations:
        guards: list = []
        equation.run(world, guards)
        if not guards or type(guards[-1]) is not fmpq:
            return None
        gaps.append(guards[-1])
    return gaps


def _linear_solution(world: World, equations: list[Instance], cells: list[Cell]) -> World | None:
    if (start := _gaps(world, equations)) is None:
        return None
    columns = []
    for name, key in cells:
        moved = _gaps(world.changed((name, key), world.tables[name][key] + 1), equations)
        if moved is None:
            return None
        columns.append([after - before for after, before in zip(moved, start, strict=True)])
    meter.spend(len(cells) * len(equations) ** 2)
    reduced, rank = fmpq_mat([*columns, start]).transpose().rref()
    trial = world.copy()
    for row in reduced.tolist()[:rank]:
        if (pivot := next(k for k, entry in enumerate(row) if entry)) == len(cells):
            return None
        name, key = cells[pivot]
        trial.tables[name][key] -= row[-1]
        if not world.variables[name].domain.allows(trial.tables[name][key]):
            return None
    return trial
