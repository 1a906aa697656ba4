"""Meets a condition by changing a whole matrix: solving for it, or giving it a structure."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from random import Random

from flint import fmpq, fmpq_mat

from lossproof.language.matrices import MatrixVariable, property_of
from lossproof.refuter.limits import NO_VALUE, meter
from lossproof.refuter.matrices.arithmetic import entries
from lossproof.refuter.worlds.conditions import Instance
from lossproof.refuter.worlds.world import Cell, Point, World

Change = dict[Cell, fmpq]
_MOST_UNKNOWNS = 25


def mend_matrix(
    world: World,
    failing: Instance,
    point: Point,
    readers: dict[Cell, list[Instance]],
    pinned: Collection[Cell],
) -> bool:
    """Whether a change was made that keeps the conditions which held."""
    blocks: dict[tuple, list[Cell]] = {}
    for name, key in point.reads:
        if world.variables[name].kind == "matrix":
            blocks.setdefault((name, key[:-2]), []).append((name, key))
    random = world.sampler.random
    # A large matrix has room to meet an equation and stay general.
    ordered = sorted(blocks.values(), key=lambda cells: -len(cells) * random.uniform(1, 2))
    condition = failing.condition.program.expression
    wanted = (property_of(condition) or [""])[0]
    if condition.is_Equality and isinstance(condition.lhs, MatrixVariable):
        ordered.sort(key=lambda cells: cells[0][0] != condition.lhs.name)
    for kinds in (_SUITED.get(wanted, ()), None, _ALL):
        for cells in ordered:
            others = list({id(x): x for cell in cells for x in readers.get(cell, ())}.values())
            free = [cell for cell in cells if cell not in pinned]
            if kinds is None:
                changes = _solutions(world, [failing, *others], free)
            else:
                changes = _structured(random, cells, kinds if free == cells else ())
            for change in changes:
                trial = _changed(world, change)
                if all(each.holds(trial) for each in (failing, *others)):
                    world.adopt(trial)
                    return True
    return False


def _changed(world: World, change: Change) -> World:
    trial = world.copy()
    for (name, key), value in change.items():
        trial.tables[name][key] = value
    return trial


def _gaps(world: World, instances: list[Instance]) -> list[fmpq] | None:
    gaps = []
    try:
        for instance in instances:
            program = instance.condition.program
            if gap := program.matrices.gaps.get(program.expression):
                gaps += entries(gap(instance.run(world)[1]))
    except NO_VALUE:
        return None
    return gaps if all(type(gap) is fmpq for gap in gaps) else None


def _solutions(world: World, instances: list[Instance], cells: list[Cell]) -> Iterator[Change]:
    """What meets the equations if they are linear in these entries, moving few of them."""
    now = {cell: world.tables[cell[0]][cell[1]] for cell in cells}
    is_exact = all(type(value) is fmpq for value in now.values())
    start = _gaps(world, instances) if is_exact and 0 < len(cells) <= _MOST_UNKNOWNS else None
    if not start or not any(start):
        return
    if len(start) >= len(cells):  # the symbol may stand alone on the left
        yield {
            cell: now[cell] - gap
            for cell, gap in zip(sorted(cells, key=_place), start, strict=False)
        }
    cells, columns = world.sampler.random.sample(cells, len(cells)), []
    for cell in cells:
        if (moved := _gaps(world.changed(cell, now[cell] + 1), instances)) is None:
            return
        columns.append([after - before for after, before in zip(moved, start, strict=True)])
    meter.spend(len(cells) * len(start))
    reduced, rank = fmpq_mat([*columns, start]).transpose().rref()
    rows = reduced.tolist()[:rank]
    pivots = [next(k for k, entry in enumerate(row) if entry) for row in rows]
    if len(cells) not in pivots:
        yield {cells[k]: now[cells[k]] - row[-1] for k, row in zip(pivots, rows, strict=True)}


def _place(cell: Cell) -> tuple[int, int]:
    return cell[1][-2:]


def _structured(random: Random, cells: list[Cell], kinds: Collection[str]) -> Iterator[Change]:
    """A square matrix of each kind, cut down to the shape."""
    n = 1 + max(max(key[-2:]) for _, key in cells)
    for kind in random.sample(list(kinds), len(kinds)):
        meter.spend(10 + 2 * n**3)
        matrix = _KINDS[kind](random, n)
        yield {(name, key): matrix[key[-2:]] for name, key in cells}


def _table(n: int, entry: Callable[[int, int], int | fmpq]) -> fmpq_mat:
    return fmpq_mat([[entry(r, c) for c in range(n)] for r in range(n)])


def _diagonal(random: Random, n: int, values: tuple = (1, 2, 3, -1, -2)) -> fmpq_mat:
    return _table(n, lambda r, c: random.choice(values) if r == c else 0)


def _strictly_lower(random: Random, n: int) -> fmpq_mat:
    return _table(n, lambda r, c: random.choice((-2, -1, 1, 1, 2)) if r > c else 0)


def _unit_lower(random: Random, n: int) -> fmpq_mat:
    return _strictly_lower(random, n) + _diagonal(random, n, (1,))


def _congruent(random: Random, n: int, values: tuple) -> fmpq_mat:
    """A symmetric matrix whose eigenvalues have the signs of some of these values."""
    lower = _unit_lower(random, n)
    return lower * _diagonal(random, n, values) * lower.transpose()


def _regular(random: Random, n: int) -> fmpq_mat:
    return _unit_lower(random, n) * _diagonal(random, n) * _unit_lower(random, n).transpose()


def _skew(random: Random, n: int) -> fmpq_mat:
    lower = _strictly_lower(random, n)
    return lower - lower.transpose()


def _orthogonal(random: Random, n: int) -> fmpq_mat:
    """Cayley's transform is rational, and the signs let it reflect."""
    skew, one = _skew(random, n), _diagonal(random, n, (1,))
    return (one - skew) * (one + skew).inv() * _diagonal(random, n, (1, -1))


def _similar(change: fmpq_mat, matrix: fmpq_mat) -> fmpq_mat:
    return change * matrix * change.inv()


def _some_axes(random: Random, n: int) -> fmpq_mat:
    rank = random.randint(1, max(n - 1, 1))
    return _table(n, lambda r, c: int(r == c < rank))


_KINDS: dict[str, Callable[[Random, int], fmpq_mat]] = {
    "definite": lambda random, n: _congruent(random, n, (1, 1, 2, 3, fmpq(1, 2))),
    "semidefinite": lambda random, n: _congruent(random, n, (0, 1, 2)),
    "symmetric": lambda random, n: _congruent(random, n, (-2, -1, 1, 2, 3)),
    "small": lambda random, n: _congruent(random, n, (fmpq(1, 16), fmpq(1, 32))),
    "large": lambda random, n: _congruent(random, n, (16, 32)),
    "regular": _regular,
    "diagonal": _diagonal,
    "skew": _skew,
    "orthogonal": _orthogonal,
    "nilpotent": _strictly_lower,
    "projection": lambda random, n: _similar(_orthogonal(random, n), _some_axes(random, n)),
    "oblique": lambda random, n: _similar(_regular(random, n), _some_axes(random, n)),
    "involution": lambda random, n: _similar(_regular(random, n), _diagonal(random, n, (1, -1))),
    "singular": lambda random, n: _regular(random, n) * _strictly_lower(random, n),
}
_ALL = tuple(_KINDS)
_SUITED = {
    "symmetric": ("symmetric",),
    "positive_definite": ("definite",),
    "positive_semidefinite": ("semidefinite",),
    "invertible": ("regular",),
    "fullrank": ("regular",),
    "orthogonal": ("orthogonal",),
    "diagonal": ("diagonal",),
    "singular": ("singular",),
}
