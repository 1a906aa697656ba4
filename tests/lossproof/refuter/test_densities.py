import pytest
from sympy import Abs, Eq, Ne, Product, exp, pi, sqrt

from lossproof.language import IID, Each, Independent, Law, p
from lossproof.refuter import find_counterexample, has_example
from tests.lossproof.refuter import models
from tests.lossproof.refuter.models import (
    CHAIN,
    GAUSSIAN,
    M,
    Theta,
    X,
    Y,
    Z,
    i,
    j,
    mm,
    noisy,
    normal,
    rows,
    sampling,
    sigma,
    step,
    th,
    without,
    x,
    xi,
    z,
)  # fmt: skip

CATALOGUE = models.catalogue()


def refute(sides, assumed):
    return find_counterexample(step(*sides, assumed), thorough=True)


@pytest.mark.parametrize("name", CHAIN)
def test_least_squares_is_not_refuted(name, short_search):
    early = name in ("iid", "product rule", "inputs")
    assumed = sampling() if early else GAUSSIAN
    assert has_example(step(*CHAIN[name], assumed))
    assert refute(CHAIN[name], assumed) is None


@pytest.mark.parametrize("name", models.MUTANTS)
def test_its_mutations_are_refuted(name):
    assert refute(models.MUTANTS[name], GAUSSIAN)


@pytest.mark.parametrize("name", ["inputs", "equation", "noise", "law"])
def test_a_step_falls_without_its_assumption(name):
    assert refute(CHAIN[name], without(GAUSSIAN, name))


@pytest.mark.parametrize("name", ["iid", "data possible"])
def test_the_factorisation_falls_without(name):
    assert refute(CHAIN["iid"], without(sampling(), name))


@pytest.mark.parametrize("name", CATALOGUE)
def test_other_noise_models(name):
    assumed, true, false = CATALOGUE[name]
    assert has_example(step(*true, assumed))
    assert find_counterexample(step(*true, assumed), thorough=False) is None
    assert refute(false, assumed)


def test_pairwise_independence_does_not_give_the_product(short_search):
    event = Z[i].at(z[i])
    sides = p(Each(event, rows)), Product(p(event), rows)
    law = {"law": GAUSSIAN["law"]}
    assert refute(sides, law | {"pairs": Independent(Z[i], Z[j], where=Ne(i, j))}).values["N"] == 3
    assert refute(sides, law | {"all": IID(Z[i], i)}) is None


def test_independent_rows_need_not_be_alike(short_search):
    sides = p(X[1].at(x[1])), p(X[2].at(x[1]))
    assert refute(sides, {"rows": models.MutuallyIndependent(X[i], i)})
    assert refute(sides, {"rows": IID(X[i], i)}) is None


def test_tables_are_shown_and_sum_to_one():
    found = refute((p(xi | th), p(xi)), {"possible": p(th) > 0})
    tables = [table for name, table in found.values.items() if name.startswith("p(")]
    assert len(tables) >= 3
    assert all(sum(table.values()) == 1 for table in tables)
    assert "p(Xᵢ=0 | Θ=0) = " in str(found)


@pytest.mark.parametrize(
    "assumed",
    [
        noisy(exp(-(Z[i] ** 2) / (2 * sigma**2)) / sqrt(2 * pi * sigma)),
        noisy(normal(Z[i], 1) * (1 + Z[i])),
        noisy(exp(-Abs(Z[i])) / 2, where=Z[i] > 0),
        {"law": Law(Z[i], 1 / (1 + Abs(Z[i])))},
        GAUSSIAN | {"unrelated": Independent(Y[i], Z[i])},
        {"itself": Independent(Z[i], Z[j])},
        {"circle": Eq(Y[i], Z[i] + 1), "back": Eq(Z[i], 2 * Y[i])},
        {"apart": Independent(Theta, M), "linked": p(th | mm) > p(th)},
        {"rows": IID(Z[i], i), "law": Law(Z[i], normal(Z[i] - i, 1))},
    ],
    ids=range(9),
)
def test_impossible_models_have_no_example(assumed, monkeypatch):
    monkeypatch.setattr("lossproof.refuter.worlds.examples._WITNESS_WORK", 30_000)
    assert has_example(step(sigma, sigma, noisy(normal(Z[i], 3 * sigma)))), "the budget is enough"
    assert not has_example(step(sigma, sigma, assumed))
