"""The table of a variable that has no law. Its numbers are values of the world, like any other.

Most tables are a mean plus a spread times a fixed variable of mean 0 and variance 1. An
assumption about either moment is then an equation in one number, which repair can solve.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from flint import fmpq

from lossproof.refuter.moments.designs import TableDesign
from lossproof.refuter.moments.laws import normal_moment, uniform_moment
from lossproof.refuter.moments.outcomes import Continuum, Table
from lossproof.refuter.numbers.functions import absolute, divide, exp, inverse, pi, power, sqrt
from lossproof.refuter.numbers.jets import Value, add, side
from lossproof.refuter.numbers.reals import HALF, ONE, ZERO, Real
from lossproof.refuter.probability.factors import mixed
from lossproof.refuter.probability.families import Family
from lossproof.refuter.worlds.domains import domain_of
from lossproof.refuter.worlds.world import Point, Variable

# The lowest and the highest value of a variable with mean 0 and variance 1. Any other is 0.
SHAPES = {
    2: [(fmpq(-1), ONE), (-HALF, fmpq(2)), (fmpq(-2), HALF)],
    3: [(fmpq(-1), fmpq(2)), (fmpq(-2), ONE), (fmpq(-2), fmpq(2))],
}
# A continuous variable is uniform around each value. These keep its variance: 13² + 9²/3 = 14².
DRAWN_IN, HALF_WIDTH = fmpq(13, 14), fmpq(9, 14)
_FOLLOWING = {"mean": ("mean", "spread", "shape"), "spread": ("spread", "shape")}


def table_variables(family: Family) -> dict[str, Variable]:
    """The spaces keep these names free."""
    domains = {
        "mean": {},
        "slope": {},
        "spread": {"nonzero": True} if family.is_continuous else {},
        "value": {"integer": True} if family.kind == "discrete" else {},
        "weight": {"positive": True},
    }
    return {f"{family.name} {role}": Variable("table", domain_of(d)) for role, d in domains.items()}


class Row(NamedTuple):
    """One variable's values are mean + spread · offset.

    Each parent with infinitely many values adds its slope times itself to the mean, and if the
    row `widens`, multiplies the spread by one more than its square.
    """

    chances: list[Real]
    offsets: list[Real]
    mean: Real = ZERO
    spread: Real = ONE
    slopes: tuple[Real, ...] = ()
    widens: bool = False
    is_normal: bool = False  # then it has this mean and spread, and no offsets

    def centre_and_spread(
        self, inputs: list[Any], number: Callable[[Real], Any]
    ) -> tuple[Any, Any]:
        centre, spread = number(self.mean), number(self.spread)
        for slope, value in zip(self.slopes, inputs, strict=False):
            centre = centre + number(slope) * value
        for value in inputs if self.widens else ():
            spread = spread * (value * value + 1)
        return centre, spread

    def table(self, inputs: list[Value], *, is_continuous: bool) -> Table:
        centre, spread = self.centre_and_spread(inputs, lambda value: value)
        if self.is_normal:
            return [(ONE, _normal(centre, absolute(spread)))]
        pairs = zip(self.chances, self.offsets, strict=True)
        if not is_continuous:
            return [(chance, centre + spread * offset) for chance, offset in pairs]
        reach = absolute(spread) * HALF_WIDTH
        return [(c, _uniform(centre + spread * offset * DRAWN_IN, reach)) for c, offset in pairs]


def _normal(mean: Value, sd: Value) -> Continuum:
    def density(x: Value) -> Value:
        return divide(exp(power(divide(x - mean, sd), fmpq(2)) * -HALF), sd * sqrt(2 * pi()))

    return Continuum(density, None, None, partial(normal_moment, mean=mean, sd=sd))


def _uniform(centre: Value, reach: Value) -> Continuum:
    low, high = centre - reach, centre + reach

    def density(x: Value) -> Value:
        return inverse(2 * reach) if side(x - low) > 0 and side(high - x) > 0 else ZERO

    return Continuum(density, low, high, partial(uniform_moment, low=low, high=high))


def is_listed(family: Family, design: TableDesign, inputs: int) -> bool:
    by_design = design.follows == "chances" and not family.is_continuous and not inputs
    return by_design or family.kind == "discrete"


def row_of(
    point: Point,
    family: Family,
    design: TableDesign,
    row: int,
    states: tuple[int, ...],
    inputs: int,
) -> Row:
    """`states` are those of the parents that are tables, and `inputs` counts the others."""
    name, is_tied = family.name, family.name == design.graph.tied
    size = 2 if is_tied else design.size
    if is_listed(family, design, inputs):
        values = [point.read(f"{name} value", (row, k)) for k in range(size)]
        keys = ((row, k, *states) for k in range(size))
        weights = [ONE if is_tied else point.read(f"{name} weight", key) for key in keys]
        return Row([divide(weight, add(weights)) for weight in weights], values)
    following = _FOLLOWING.get(design.follows, ("shape",))
    mean, spread = (
        point.read(f"{name} {role}", (row, *(states if role in following else ())))
        for role in ("mean", "spread")
    )
    choice = 0 if is_tied else mixed(design.salt, name, row, *states)
    low, high = SHAPES[size][choice % len(SHAPES[size])]
    chances, offsets = [1 / (low * (low - high)), 1 / (high * (high - low))], [low, high]
    if size == 3:
        chances, offsets = [*chances, ONE - sum(chances)], [*offsets, ZERO]
    keys = ((row, k) for k in range(inputs if "mean" in following else 0))
    slopes = tuple(point.read(f"{name} slope", key) for key in keys)
    widens, is_normal = design.follows == "spread", design.normal and family.is_continuous
    return Row(chances, offsets, mean, spread, slopes, widens, is_normal)
