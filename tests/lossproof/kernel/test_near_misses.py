"""The kernel alone proves no slip that the refuter can show to be false."""

from collections import Counter
from itertools import islice

import pytest

from lossproof.catalogue import bundled_names
from lossproof.kernel import read
from lossproof.refuter import find_counterexample
from tests.lossproof.kernel import alone
from tests.lossproof.kernel.alone import is_proved, steps_of, true_claims
from tests.lossproof.kernel.drawing import Draw
from tests.lossproof.kernel.mutation import mutant


def catalogue():
    return {label: step for name in bundled_names() for label, step in steps_of(name).items()}


def contests(source, work):
    """Mutants without end, each with whether it was proved and whether it was refuted."""
    draw, originals = Draw(source.__name__), list(source().values())
    while changed := mutant(draw.choice(originals), draw):
        proved = is_proved(changed, work=work)
        yield changed, proved, find_counterexample(changed, thorough=proved) is not None


# A false step spends all the work that it is given. These amounts prove most of the true ones.
@pytest.mark.parametrize(
    ("source", "count", "work"), [(true_claims, 90, 3_000), (catalogue, 40, 10_000)]
)
def test_no_false_mutant_is_proved(source, count, work):
    results = list(islice(contests(source, work), count))
    assert [changed for changed, proved, refuted in results if proved and refuted] == []
    seen = Counter((proved, refuted) for _, proved, refuted in results)
    assert seen[True, False] >= count // 20
    assert seen[False, True] >= count // 5


def test_control_a_kernel_that_skips_definedness_is_caught(monkeypatch):
    def careless(statement):
        problem = read(statement)
        return problem._replace(goals=problem.goals[-1:])

    monkeypatch.setattr(alone, "read", careless)
    results = islice(contests(true_claims, 3_000), 120)
    assert any(proved and refuted for _, proved, refuted in results)
