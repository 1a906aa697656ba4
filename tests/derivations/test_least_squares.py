"""Equations (1)–(12) stand as they should, and the gate fails when any of them is spoilt."""

# The table of mutations reads best at one a line.
# ruff: noqa: E501
import copy
from dataclasses import replace

import pytest

from lossproof import load, verify
from lossproof.catalogue import BUNDLED
from lossproof.checking.necessity import needs

SOURCE = (BUNDLED / "least_squares.py").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def result():
    return verify(load("least_squares"))


def test_each_equation_has_its_standing(result):
    standing = {str(n): "proved" for n in range(1, 13)}
    standing |= {"2": "definition", "6": "assumed", "7": "assumed"}
    standing |= dict.fromkeys(["6 mass", "6 mean", "6 variance", "theorem", "corollary"], "proved")
    assert {label: result[label].status for label in standing} == standing
    assert result.ok


@pytest.mark.parametrize(
    ("label", "rests_on", "uses"),
    [
        ("1", [], ["i.i.d.", "densities > 0", "N > 0"]),
        ("3", ["2"], ["densities > 0"]),
        ("4", ["3"], ["densities > 0", "inputs"]),
        ("5", ["4"], ["densities > 0", "inputs", "N > 0"]),
        ("8", [], ["densities > 0", "additive"]),
        ("9", ["8"], ["densities > 0", "additive", "7"]),
        ("10", ["9"], ["densities > 0", "additive", "σ > 0", "6", "7"]),
        ("11", ["10"], ["densities > 0", "additive", "σ > 0", "6", "7"]),
        ("12", ["5", "11"], ["densities > 0", "inputs", "additive", "σ > 0", "6", "7", "N > 0"]),
    ],
)
def test_what_each_step_rests_on(result, label, rests_on, uses):
    assert list(result[label].rests_on) == rests_on
    assert list(result[label].uses) == uses


@pytest.mark.parametrize(
    ("label", "rule"),
    [
        ("1", "factorise"),
        ("3", "product_rule"),
        ("4", "independence"),
        ("8", "change_of_variables"),
        ("9", "independence"),
        ("10", "law"),
    ],
)
def test_the_probability_steps_are_proved_by_the_rules_of_densities(result, label, rule):
    assert rule in {inference.rule for inference in result[label].verdict.proof.inferences}


MUTATIONS = {
    "1 without its log": ("1", "ArgMax(log_likelihood, theta))\n\nd.define", "ArgMax(Sum(p(di | model), rows), theta))\n\nd.define"),
    "1 as an argmin": ("1", "ArgMax(L, theta), ArgMax(log", "ArgMax(L, theta), ArgMin(log"),
    "2 without x": ("2", "p(xi, yi | model), note", "p(yi | model), note"),
    "3 without the condition x": ("3", "p(yi | xi, model) * p(xi | model)", "p(yi | model) * p(xi | model)"),
    "3 without the marginal": ("3", "p(yi | xi, model) * p(xi | model)", "p(yi | xi, model)"),
    "4 without the condition θ": ("4", "p(yi | xi, model) * p(xi))", "p(yi | xi, M.at(m)) * p(xi))"),
    "4 with the marginal of y": ("4", "* p(xi))", "* p(yi))"),
    "5 without the condition x": ("5", "Sum(log(p(yi | xi, model)), rows)", "Sum(log(p(yi | model)), rows)"),
    "5 with a flipped sign": ("5", "Sum(log(p(yi | xi, model)), rows)", "Sum(-log(p(yi | xi, model)), rows)"),
    "6 with σ for σ²": ("10", "Law(Z[i], normal(Z[i]))", "Law(Z[i], normal(Z[i], sqrt(sigma)))"),
    "6 with mass 2": ("8", "Law(Z[i], normal(Z[i]))", "Law(Z[i], 2 * normal(Z[i]))"),
    "6 with variance σ": ("6 variance", "oo)), sigma**2)", "oo)), sigma)"),
    "7 from x alone": ("9", "Independent(Z[i], (X[i], Theta, M))", "Independent(Z[i], X[i])"),
    "8 with a flipped sign": ("8", "y[i] - h(X[i], Theta, M)", "y[i] + h(X[i], Theta, M)"),
    "8 under multiplicative noise": ("8", "Theta, M) + Z[i])", "Theta, M) * Z[i])"),
    "8 with σ depending on θ": ("8", "Theta, M) + Z[i])", "Theta, M) + exp(Theta) * Z[i])"),
    "9 without h": ("9", "p(Z[i].at(residual))", "p(Z[i].at(y[i]))"),
    "10 with σ² for σ": ("10", '"10", normal(residual)', '"10", normal(residual, sigma**2)'),
    "11 without the half": ("11", "residual**2 / (2 * sigma**2))", "residual**2 / sigma**2)"),
    "11 with a flipped sign": ("11", "sigma)) - residual**2", "sigma)) + residual**2"),
    "11 with σ for σ²": ("11", "residual**2 / (2 * sigma**2))", "residual**2 / (2 * sigma))"),
    "12 as an argmax": ("12", "ArgMin(Sum(residual**2, rows) / 2", "ArgMax(Sum(residual**2, rows) / 2"),
    "12 with a fourth power": ("12", "ArgMin(Sum(residual**2, rows) / 2", "ArgMin(Sum(residual**4, rows) / 2"),
    "12 with θ in the law": ("12", "Law(Z[i], normal(Z[i]))", "Law(Z[i], normal(Z[i], sigma * exp(theta)))"),
    "theorem as an argmax": ("theorem", "ArgMin(squared_norm / 2", "ArgMax(squared_norm / 2"),
    "corollary over N - 1": ("corollary", "squared_norm / N", "squared_norm / (N - 1)"),
}  # fmt: skip
# No counterexample: a definition, or a model that the refuter cannot build.
ONLY_UNKNOWN = {
    "7 from x alone",
    "2 without x",
    "6 with mass 2",
    "12 with θ in the law",
}


def mutated(tmp_path, name):
    _, old, new = MUTATIONS[name]
    assert SOURCE.count(old) == 1
    (tmp_path / "mutant.py").write_text(SOURCE.replace(old, new), encoding="utf-8")
    return verify(load(tmp_path / "mutant.py"))


@pytest.mark.parametrize("name", MUTATIONS)
def test_a_spoilt_equation_fails_the_gate(tmp_path, name):
    result, label = mutated(tmp_path, name), MUTATIONS[name][0]
    assert result[label].status == ("unknown" if name in ONLY_UNKNOWN else "refuted")
    assert not result.ok
    assert result["corollary"].status != "proved" or label == "6 variance"


def test_steps_that_rest_on_a_wrong_one_are_not_proved(tmp_path):
    result = mutated(tmp_path, "11 without the half")
    assert result["10"].status == "proved"
    assert (result["12"].status, result["12"].reason) == (
        "unknown",
        "rests on (11), which is refuted",
    )
    assert result["theorem"].reason == "rests on (12), which is unknown"


def test_every_step_falls_without_any_assumption_that_it_uses(result):
    found = needs(result)
    assert {need.assumption for need in found} == set(result["theorem"].uses)
    for need in found:
        assert need.without, need.assumption
        assert [step.label for step in need.without if step.status.holds] == [], need.assumption
    # With σ ≤ 0 there is no density (6), so there is no counterexample either.
    assert [need.assumption for need in found if need.standing != "necessary"] == ["σ > 0"]


def test_the_pairwise_half_of_7_is_never_used(result):
    weaker = copy.copy(result.derivation)
    seven = weaker.lines["7"]
    weaker.lines = weaker.lines | {"7": replace(seven, conditions=seven.conditions[1:])}
    assert verify(weaker).ok
