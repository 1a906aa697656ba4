"""Building a term rewrites it. That must never change what it is worth."""

import operator
from contextlib import suppress

import pytest
from flint import fmpq

from lossproof.kernel.terms import bind, lift, make, substitute, unbind
from lossproof.refuter.limits import Abstain
from tests.lossproof.kernel.drawing import UNARY, Draw, a, at, b, i, j, n, x
from tests.lossproof.kernel.meaning import HEADS, World, has_sign, over_range, sign, snapped

pytestmark = pytest.mark.usefixtures("arithmetic")


def check(gap, draws=300):
    """`gap(draw, world)` is zero, and can nearly always be worked out."""
    draw, gaps = Draw(0), {}
    for seed in range(draws):
        with suppress(Abstain):
            gaps[seed] = sign(gap(draw, World(seed)))
    assert [seed for seed, found in gaps.items() if found] == []
    assert len(gaps) > 0.9 * draws


@pytest.mark.parametrize(
    "operation",
    [operator.add, operator.sub, operator.mul, lambda u, v: (1 - u) * (u + v) * (u - v)],
    ids=["add", "subtract", "multiply", "collect"],
)
def test_ring_operations(operation):
    def gap(draw, world):
        u, v = draw.term(), draw.term()
        return world(operation(u, v)) - operation(world(u), world(v))

    check(gap)


def test_natural_powers():
    def gap(draw, world):
        u, times = draw.term() + draw.term(), draw.randint(0, 5)
        return world(u**times) - HEADS["pow"](snapped(world(u)), fmpq(times))

    check(gap)


@pytest.mark.parametrize("head", UNARY)
def test_make(head):
    def gap(draw, world):
        u = draw.one(lift(draw.number()), draw.term() * draw.number() + draw.term())
        return world(make(head, u)) - HEADS[head](snapped(world(u)))

    check(gap, 100)


def test_make_decides_a_test_of_a_number():
    def gap(draw, world):
        u, signs = draw.simple(), draw.signs()
        return world(make("test", u, label=signs)) - int(has_sign(world(u), signs))

    check(gap)


@pytest.mark.parametrize("head", ["sum", "prod"])
def test_bind_whether_the_range_is_empty_reversed_or_mentions_the_index(head):
    def gap(draw, world):
        low, high, body = draw.whole(i), draw.whole(i), draw.term(i, j) * draw.body()
        expected = over_range(
            head, world(low), world(high), lambda k: world.where({i.atom: k})(body)
        )
        return world(bind(head, i.atom, low, high, body)) - expected

    check(gap)


def test_substitution_is_simultaneous_and_captures_nothing():
    def gap(draw, world):
        inner = bind(draw.one("sum", "prod"), j.atom, draw.whole(i), 2, draw.term(i, j) + j * a)
        term = bind(draw.one("sum", "prod"), i.atom, n, 2, inner + i * b) + draw.term(i, j)
        opened = unbind(bind("prod", i.atom, 0, 1, i).atom)[0].term  # the kernel's own index
        values = {
            a.atom: draw.term(i, j, opened, depth=1),
            b.atom: a + opened,
            n.atom: draw.whole(j, opened),
            i.atom: j,
        }
        moved = world.where({old: world(new) for old, new in values.items()})
        return world(substitute(term, values)) - moved(term)

    check(gap)


def test_a_term_called_integer_is_one():
    def gap(draw, world):
        while not (term := draw.term(i)).integer:
            pass
        return world(term) - HEADS["floor"](snapped(world(term)))

    check(gap, 1000)


def test_the_name_of_an_index_is_lost_but_not_its_place():
    def double(outer, inner, body):
        return bind("sum", outer.atom, 1, n, bind("sum", inner.atom, 0, n, body))

    assert double(i, j, at(x, i, j)) == double(j, i, at(x, j, i))
    assert double(i, j, at(x, i, j)) != double(i, j, at(x, j, i))
    assert double(i, j, at(x, i, j)) != double(i, j, at(x, i, i))
