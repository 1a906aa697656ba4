"""Derivatives against difference quotients from both sides."""

from contextlib import suppress

import pytest
from flint import fmpq

from lossproof.kernel import calculus
from lossproof.kernel.calculus import differentiate
from lossproof.kernel.terms import POS, bind, make
from lossproof.refuter.limits import Abstain
from lossproof.refuter.numbers.reals import enclose
from tests.lossproof.kernel.drawing import Draw, a, at, b, f, i, m, n, x
from tests.lossproof.kernel.meaning import BITS, EVERY_REAL, World

pytestmark = pytest.mark.usefixtures("arithmetic")

STEP = fmpq(1, 10**30)


class InOrder(World):
    """The reader shows that no range is reversed, and `differentiate` counts on it."""

    def atom(self, atom):
        if atom.head in ("sum", "prod") and self(atom.args[1] - atom.args[0]) < -1:
            raise Abstain("a reversed range")
        return super().atom(atom)


def slope_of(term, variable):
    return differentiate(term, variable.atom, term.free)


def is_slope(slope, term, variable, world):
    subscripts = tuple(map(world, variable.atom.args[1:]))
    key = (variable.atom.args[0].atom, subscripts) if subscripts else variable.atom
    quotients = (
        (world.where({key: world(variable) + step})(term) - world(term)) * (1 / step)
        for step in (STEP, -STEP)
    )
    scale = 1 + abs(enclose(world(slope)))
    return all(abs(enclose(q - world(slope), BITS)) < 1e-15 * scale for q in quotients)


@pytest.mark.parametrize("variable", [a, at(x, m)], ids=["variable", "entry"])
@pytest.mark.parametrize("order", [1, 2])
def test_a_derivative_is_right_wherever_its_goals_hold(variable, order):
    draw, right = Draw(order), []
    while len(right) < 500 // order**2:
        total = bind(draw.one("sum", "prod"), *draw.span(), draw.term(i) * (a + at(x, i)))
        original = draw.one(draw.term(depth=3), draw.term() * draw.term(), total)
        goals, term = slope_of(original, variable) if order == 2 else ([], original)
        more, slope = slope_of(term, variable)
        for world in (InOrder(draw.random()) for _ in range(2 * bool(slope or more))):
            with suppress(Abstain):
                world(original)  # abstains if a range in it is reversed
                if all(map(world.holds, goals + more)):
                    right.append(is_slope(slope, term, variable, world))
    assert all(right)


FUNCTIONS = {
    **{head: make(head, a * 2 - 1) for head in calculus._SLOPES.keys() - {"polygamma"}},
    "polygamma": make("polygamma", a * 2 - 1, label=1),
    "test": make("test", a, label=POS),
    "floor": make("floor", a),
    "whole power": make("pow", a, n),
    "real power": make("pow", a, b),
    "varying power": make("pow", b, a),
    "unknown function": at(f, a * a, a + b),
    "kink in a branch": make("test", b, label=POS) * make("abs", a),
}


@pytest.mark.parametrize("name", sorted(FUNCTIONS))
def test_each_slope_is_right_and_each_of_its_goals_is_needed(name):
    goals, slope = slope_of(FUNCTIONS[name], a)
    unmet_where_wrong, right = [], 0
    for value in EVERY_REAL:
        for other in (-1, 0, 2):
            world = World(0).where({a.atom: value, b.atom: fmpq(other), n.atom: fmpq(other)})
            with suppress(Abstain):
                if is_slope(slope, FUNCTIONS[name], a, world):
                    right += 1
                else:
                    unmet_where_wrong.append([goal for goal in goals if not world.holds(goal)])
    assert right >= 5
    assert [] not in unmet_where_wrong
    assert all([goal] in unmet_where_wrong for goal in goals)


def test_a_test_needs_its_argument_continuous():
    term = make("test", make("test", a, label=POS) * 2 - 1, label=POS)
    assert not all(map(World(0).where({a.atom: fmpq(0)}).holds, slope_of(term, a)[0]))


def test_a_power_of_one_entry_by_another_needs_its_base_positive():
    term = make("pow", at(x, 1), at(x, 2))
    goals, slope = slope_of(term, at(x, 2))
    world = World(0).where({(x.atom, (fmpq(1),)): fmpq(-2), (x.atom, (fmpq(2),)): fmpq(1)})
    assert not is_slope(slope, term, at(x, 2), world)
    assert not all(map(world.holds, goals))
