"""Every bundled derivation holds, and none would hold with another noise's loss."""

import copy
from dataclasses import replace

import pytest
from sympy import Sum

from lossproof import load, verify
from lossproof.catalogue import bundled_names

LOSSES = [
    *("least_squares_vector", "unknown_sigma", "weighted_least_squares", "learned_variance"),
    *("absolute_error", "huber", "student_t", "quantile", "log_squared_error", "gamma_deviance"),
    *("poisson", "binary_cross_entropy", "cross_entropy", "ridge", "lasso", "flat_prior"),
    "negative_binomial",
]


def test_the_catalogue_is_complete():
    others = "least_squares", "remarks", "tweedie", "elbo", "diffusion", "preference"
    with_matrices = "normal_equations", "generalised_least_squares"
    assert set(bundled_names()) == {*others, *with_matrices, *LOSSES}


@pytest.mark.parametrize("name", bundled_names())
def test_it_holds_under_its_own_name(name):
    result = verify(load(name))
    assert result.derivation.name == name
    assert [(step.label, step.reason) for step in result.steps if not step.status.holds] == []


@pytest.mark.parametrize("name", LOSSES)
def test_it_shares_the_first_five_equations(name):
    lines = load(name).lines
    assert {lines[label].borrowed for label in "12345"} == {"least_squares"}


@pytest.mark.parametrize("name", [*LOSSES, "elbo", "diffusion", "preference"])
def test_a_nearby_loss_is_refuted(name):
    spoilt = copy.copy(load(name))
    line, form = spoilt.lines["theorem"], spoilt.loss_form
    loss = line.claim.rhs
    bias = form.prediction[0] if isinstance(form.prediction, tuple) else form.prediction
    for total in sorted(loss.objective.atoms(Sum), key=str):
        for limits in total.limits:
            bias = Sum(bias, limits) if limits[0] in bias.free_symbols else bias
    nearby = type(loss)(loss.objective + bias / 10, *loss.over)
    spoilt.lines = spoilt.lines | {"theorem": replace(line, claim=replace(line.claim, rhs=nearby))}
    assert verify(spoilt)["theorem"].status == "refuted"
