"""Every labelled step gets the right verdict, or is a known gap. Labels are model-labelled."""

import pytest

from lossproof import prove
from tests.corpus import batch_1, batch_2, batch_3, batch_4
from tests.corpus.shared import open_claims

BATCHES = (batch_1, batch_2, batch_3, batch_4)

# True steps that are out of reach. When one is proved, its test fails until it leaves this list.
GAPS = {
    "binomial_theorem",
    "cosine_is_bounded",
    "cube_of_a_size",
    "duplication",
    "huber_gradient",
    "log_cosh_of_one_error",
    "no_error_at_all",
    "one_weight_at_a_time",
    "sinh_undoes_asinh",
    "squared_hinge_gradient",
    "sum_of_increasing_maps",
}

ABSENT = pytest.param(
    None, marks=pytest.mark.skip(reason="../shared/claims is not there"), id="all"
)


def each(claims):
    return [pytest.param(claim, id=claim.name) for claim in claims]


@pytest.mark.parametrize("claim", each(open_claims()) or [ABSENT])
def test_open_claim(claim):
    verdict = prove(claim.lhs, claim.rhs, claim.given)
    assert verdict.status == ("proved" if claim.holds else "refuted"), verdict


@pytest.mark.parametrize("claim", each(claim for batch in BATCHES for claim in batch.CLAIMS))
def test_textbook_step(claim):
    expected = "unknown" if claim.name in GAPS else "proved" if claim.holds else "refuted"
    verdict = prove(claim.lhs, claim.rhs, claim.given)
    assert verdict.status == expected, verdict
