"""Every labelled step gets the right verdict, or is a known gap. Labels are model-labelled."""

import pytest

from lossproof import prove
from tests.corpus.shared import open_claims
from tests.corpus.topics import ELEMENTARY, SEALED, topics

TOPICS = topics()
ABSENT = pytest.param(
    None, marks=pytest.mark.skip(reason="../shared/claims is not there"), id="all"
)


def each(claims):
    return [pytest.param(claim, id=claim.name) for claim in claims]


@pytest.mark.parametrize("claim", each(open_claims()) or [ABSENT])
def test_open_claim(claim):
    verdict = prove(claim.lhs, claim.rhs, claim.given)
    assert verdict.status == ("proved" if claim.holds else "refuted"), verdict


@pytest.mark.parametrize(
    ("topic", "claim"),
    [
        pytest.param(module, claim, id=f"{name}-{claim.name}")
        for name, module in TOPICS.items()
        for claim in module.CLAIMS
    ],
)
def test_textbook_step(topic, claim):
    expected = "unknown" if claim.name in topic.GAPS else "proved" if claim.holds else "refuted"
    verdict = prove(claim.lhs, claim.rhs, claim.given, relation=claim.relation)
    assert verdict.status == expected, verdict


@pytest.mark.parametrize("name", sorted({*TOPICS, *ELEMENTARY}))
def test_each_gap_names_one_claim(name):
    names = [claim.name for claim in TOPICS[name].CLAIMS]
    assert all(names.count(gap) == 1 for gap in TOPICS[name].GAPS)


@pytest.mark.parametrize("batch", topics(SEALED).values(), ids=list(topics(SEALED)))
def test_no_sealed_step_gets_a_wrong_verdict(batch):
    """Which of them are unknown is not recorded, so that nobody is led to tune to them."""
    for claim in batch.CLAIMS:
        verdict = prove(claim.lhs, claim.rhs, claim.given, relation=claim.relation)
        assert verdict.status != ("refuted" if claim.holds else "proved"), verdict
