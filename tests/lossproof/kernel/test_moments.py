"""Moments are read as their definitions, and the kernel alone proves no false slip of one."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import pytest
import sympy as sp
from flint import fmpq

from lossproof import (
    IID,
    Covariance,
    Expectation,
    Independent,
    MutuallyIndependent,
    Probability,
    Random,
    Variance,
)
from lossproof.kernel import expectation, read
from lossproof.kernel.moment_reading import OUTCOME
from lossproof.language import Given, Moment
from lossproof.refuter import find_counterexample
from tests.corpus import expectations
from tests.lossproof.kernel.alone import is_proved, statement
from tests.lossproof.kernel.chance import s
from tests.lossproof.kernel.drawing import Draw
from tests.lossproof.kernel.meaning import ONE
from tests.lossproof.kernel.mutation import mutant, places, rebuilt
from tests.lossproof.kernel.outcomes import OUTCOMES, Outcomes, chances

X, W, Theta = (Random(name, "discrete") for name in ("X", "W", "Theta"))
HERE = 13  # the outcome at which conditional moments are compared


def mean(value, where=lambda u: True):
    weighted = [(u, chance) for u, chance in zip(OUTCOMES, chances(False), strict=True) if where(u)]
    return sum(value(u) * chance for u, chance in weighted) / sum(chance for _, chance in weighted)


def covariance(first, second, where=lambda u: True):
    product = mean(lambda u: u[first] * u[second], where)
    return product - mean(lambda u: u[first], where) * mean(lambda u: u[second], where)


def as_here(*keys):
    return lambda u: all(u[key] == OUTCOMES[HERE][key] for key in keys)


@pytest.mark.usefixtures("arithmetic")
@pytest.mark.parametrize(
    ("moment", "expected"),
    [
        (Expectation(W * X[0]), mean(lambda u: u["W"] * u["X0"])),
        (Expectation(W, X), mean(lambda u: u["W"], as_here("X0", "X1"))),
        (Variance(W, X[0]), covariance("W", "W", as_here("X0"))),
        (Variance(X[0], W > 0), covariance("X0", "X0", lambda u: u["W"] > 0)),
        (Covariance(X[0], X[1]), covariance("X0", "X1")),
        (
            Covariance(W, X[0], (Theta, X[1] < 1)),
            covariance("W", "X0", lambda u: as_here("Theta")(u) and u["X1"] < 1),
        ),
        (Probability(X[1] < W, Theta), mean(lambda u: u["W"] > u["X1"], as_here("Theta"))),
    ],
    ids=str,
)
def test_a_moment_is_read_as_its_definition(moment, expected):
    world = Outcomes(0).where({OUTCOME: fmpq(HERE), s.atom: -ONE})
    assert world(read(statement(moment, 0)).goals[-1].claim.left) == expected


def slipped_moment(node, variables, draw):
    if isinstance(node, Random):
        return draw.choice(variables)
    values, given = node.args[:-1], tuple(node.given)
    return draw.one(
        lambda: node.func(*values, given[1:]),
        lambda: node.func(*values, (*given, draw.choice(variables))),
        lambda: draw.one(Expectation, Variance)(values[0], given),
    )()


def weakened(condition):
    if isinstance(condition, IID):
        return MutuallyIndependent(*condition.args)
    if isinstance(condition, Independent):
        return Independent(condition.first[:1], condition.second[-1:], (), condition.where)
    conditional = (u for u in condition.atoms(Moment) if u.given)
    return condition.xreplace({u: u.func(*u.args[:-1]) for u in conditional})


def probabilistic_mutant(stated, draw):
    """Another variable, another thing given, or less assumed; or else any other slip."""
    variables = sorted(sp.Tuple(stated.lhs, stated.rhs).atoms(Random), key=str)
    with suppress(TypeError, ValueError, IndexError):
        if draw.random() < 0.2:
            given = tuple(Given(weakened(g.condition), g.every) for g in stated.given)
            changed = replace(stated, given=given)
        else:
            side = draw.one("lhs", "rhs")
            tree = getattr(stated, side)
            path, node = draw.choice([p for p in places(tree) if isinstance(p[1], Random | Moment)])
            changed = replace(
                stated, **{side: rebuilt(tree, path, slipped_moment(node, variables, draw))}
            )
        if changed != stated and draw.flag():
            return changed
    return mutant(stated, draw)


def contests(claims, seed):
    draw = Draw(seed)
    originals = [statement(c.lhs, c.rhs, *c.given, relation=c.relation) for c in claims if c.holds]
    while changed := probabilistic_mutant(draw.choice(originals), draw):
        proved = is_proved(changed, work=6_000)
        yield changed, proved, find_counterexample(changed, thorough=proved) is not None


TABLES = [*expectations.LINEARITY, *expectations.INDEPENDENCE, *expectations.CONDITIONING]


def test_no_false_mutant_is_proved():
    results = list(islice(contests(TABLES, "moments"), 50))
    assert [changed for changed, proved, refuted in results if proved and refuted] == []
    seen = Counter((proved, refuted) for _, proved, refuted in results)
    assert seen[True, False] >= 2 and seen[False, True] >= 20


def test_control_a_kernel_for_which_rows_are_always_apart_is_caught(monkeypatch):
    monkeypatch.setattr(expectation, "apart", lambda *arguments: [])
    (claim,) = (c for c in expectations.CLAIMS if c.name == "a_row_with_itself")
    stated = statement(claim.lhs, claim.rhs, *claim.given)
    assert is_proved(stated) and find_counterexample(stated, thorough=True)
