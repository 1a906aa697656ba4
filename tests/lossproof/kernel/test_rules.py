"""Every rule against the refuter's arithmetic: it is true, and it needs each of its conditions."""

from contextlib import suppress
from functools import cache
from typing import NamedTuple

import pytest

from lossproof.kernel import rules
from lossproof.kernel.logic import RULES, Assumption, Claim
from lossproof.kernel.terms import ANY
from lossproof.refuter.limits import Abstain
from tests.lossproof.kernel import expectation_instances, matrix_instances
from tests.lossproof.kernel.chance import Chance
from tests.lossproof.kernel.drawing import Draw
from tests.lossproof.kernel.instances import GENERATORS
from tests.lossproof.kernel.outcomes import Outcomes

pytestmark = pytest.mark.usefixtures("arithmetic")

DRAWS, WORLDS = 150, 4
MORE_DRAWS = {"power_of_sum": 600, "order_increasing": 400, "change_of_variables": 250}
MORE_DRAWS |= matrix_instances.DRAWS | expectation_instances.DRAWS


class Trial(NamedTuple):
    arguments: tuple
    world: int
    form: tuple  # tells apart the lemmas that one rule gives for different options
    conditions: dict[int, bool]  # by position; one that allows every sign is left out
    conclusion: bool


@cache
def trials(name):
    draw, found = Draw(name), []
    kind = Outcomes if name in expectation_instances.GENERATORS else Chance
    for number in range(MORE_DRAWS.get(name, DRAWS)):
        arguments = tuple(GENERATORS[name](draw))
        conditions, conclusion = RULES[name](*arguments)
        form = (*(u for u in arguments if type(u) in (bool, str)), len(conditions))
        real = {n: c for n, c in enumerate(conditions) if not is_trivial(c)}
        assumed = [u for u in arguments if isinstance(u, Assumption) and u.kind == "claim"]
        for world in map(kind, range(number * WORLDS, (number + 1) * WORLDS)):
            with suppress(Abstain):
                if all(map(world.holds, assumed)):
                    met = {n: world.holds(condition) for n, condition in real.items()}
                    found.append(Trial(arguments, world.seed, form, met, world.holds(conclusion)))
    return found


def is_trivial(condition):
    return isinstance(condition, Claim) and condition.signs == ANY


def false_conclusions(tried, dropped=None):
    return [
        trial
        for trial in tried
        if not trial.conclusion and all(met for n, met in trial.conditions.items() if n != dropped)
    ]


def test_every_rule_has_a_generator():
    assert GENERATORS.keys() == RULES.keys()


@pytest.mark.parametrize("name", GENERATORS)
def test_the_conclusion_holds_wherever_the_conditions_do(name):
    assert false_conclusions(trials(name)) == []


@pytest.mark.parametrize("name", GENERATORS)
def test_the_generator_meets_the_conditions_of_every_form(name):
    met = [trial for trial in trials(name) if all(trial.conditions.values())]
    assert len(met) >= 25
    assert {trial.form for trial in met} == {trial.form for trial in trials(name)}


# The refuter cannot evaluate a double integral whose order matters. test_integrals.py has one.
@pytest.mark.parametrize("name", [name for name in GENERATORS if name != "fubini"])
def test_dropping_any_condition_lets_a_false_conclusion_through(name):
    places = {(trial.form, n) for trial in trials(name) for n in trial.conditions}
    idle = [
        (form, n)
        for form, n in sorted(places)
        if not false_conclusions([trial for trial in trials(name) if trial.form == form], n)
    ]
    assert idle == []


def test_every_standard_fact_is_tried():
    assert {trial.arguments[0] for trial in trials("known")} == rules._KNOWN.keys()
