"""Every labelled step gets the right verdict, or is a known gap. Labels are model-labelled."""

import pytest

from lossproof import prove
from tests.corpus import batch_1, batch_2, batch_3, batch_4, batch_5, batch_6
from tests.corpus.shared import open_claims

BATCHES = (batch_1, batch_2, batch_3, batch_4, batch_5, batch_6)

# Steps that are out of reach. When one is decided, its test fails until it leaves this list.
GAPS = {
    "balanced_labels_need_even_rows",
    "brownian_kernel_is_a_sum_of_squares",
    "cosine_is_bounded",
    "cube_of_a_size",
    "damped_rate_stays_below_one",
    "deviation_about_the_median",
    "direction_within_half_a_turn",
    "duplication",
    "entropy_below_one_half",
    "focal_loss_of_one_example",
    "full_convolution_keeps_the_mass",
    "harmonic_weights_capped_at_six",
    "hinge_for_signed_labels",
    "hinge_slope_between_integers",
    "huber_gradient",
    "kinks_that_cancel",
    "leverages_add_up_to_two",
    "log_cosh_of_one_error",
    "loss_plus_its_sine",
    "machin_angle_is_exact",
    "mean_deviation_from_one_side",
    "odd_filter_on_even_signal",
    "odd_power_of_a_signed_score",
    "one_pair_of_sizes_divides_by_zero",
    "one_weight_at_a_time",
    "pell_gap_is_never_zero",
    "repeated_squaring_telescopes",
    "reversible_chain_read_backwards",
    "sample_autocovariances_cancel",
    "signed_base_to_consecutive_product",
    "signed_ratio_to_a_triangular_power",
    "sinh_undoes_asinh",
    "skew_form_vanishes",
    "square_never_two_more_than_fours",
    "squared_hinge_curvature_at_the_margin",
    "squared_hinge_gradient",
    "sum_of_increasing_maps",
    "tail_counts_add_to_the_count",
    "triangular_product_by_multiplicity",
    "wrapped_cauchy_denominator",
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
