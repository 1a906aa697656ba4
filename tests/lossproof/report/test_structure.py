"""Anchors, the graph and the proofs."""

import re
from itertools import combinations

import pytest
from sympy import Abs, Piecewise, Symbol, log

from lossproof import Derivation, Named, load, verify
from lossproof.report.anchors import anchors, file_stem
from lossproof.report.graph import arrows, graph
from lossproof.report.lines import formulas
from lossproof.report.proofs import MAX_SHOWN, outline
from lossproof.report.transcript import transcript

a = Symbol("a", real=True)


@pytest.fixture(scope="module")
def result():
    return verify(load("least_squares"))


def labelled(name, *labels):
    d = Derivation(name)
    for label in labels:
        d.assume(label, a > 0)
    return d


def test_anchors_are_distinct_and_a_plain_label_keeps_its_own():
    found = anchors(
        [labelled("d", "a b", "a-b", "σ > 0", "σ < 0", "?"), labelled("d-a", "b"), labelled("cite")]
    )
    assert len(set(found.values())) == len(found)
    assert found["d", "a-b"] == "d-a-b" and found["cite",] != "cite"
    assert all(re.fullmatch(r"[\w.-]+", anchor) for anchor in found.values())


def test_file_names_are_safe_and_distinct_whatever_the_case():
    stems = [file_stem(name) for name in ("loss", "Loss", "../loss", "損", "x" * 500, "x" * 501)]
    assert len(set(stems)) == len(stems) and stems[0] == "loss"
    assert all(re.fullmatch(r"[a-z0-9-]{1,80}", stem) for stem in stems)


def test_the_arrows_lead_to_a_step_from_exactly_the_assumptions_that_it_uses(result):
    edges = arrows(result.steps)

    def above(label):
        return {found for u, v in edges if v == label for found in (u, *above(u))}

    steps = {step.label for step in result.steps if step.line.claim}
    for step in result.steps:
        assert above(step.label) - steps == set(step.uses)
        assert above(step.label) >= set(step.rests_on)


def test_every_arrow_points_down_and_no_nodes_overlap(result):
    nodes = {node.label: node for node in graph(result.steps).nodes}
    assert all(nodes[u].y < nodes[v].y for u, v in arrows(result.steps))
    for u, v in combinations(nodes.values(), 2):
        assert u.y != v.y or abs(u.x - v.x) > (u.width + v.width) / 2


def test_an_outline_is_short_and_accounts_for_every_inference(result):
    for step in (step for step in result.steps if step.status == "proved"):
        found = outline(step.verdict.theorem, step.verdict.statement)
        shown = sum(len(lemma.uses) for lemma in found.lemmas)
        assert shown <= MAX_SHOWN
        assert shown + found.left_out == len(step.verdict.proof.inferences)


def test_a_reversed_ranking_is_shown_as_argmax_against_argmin(result):
    verdict = result["12"].verdict
    uses = [
        use for lemma in outline(verdict.theorem, verdict.statement).lemmas for use in lemma.uses
    ]
    assert any("max" in use.parts[0].tex and "min" in use.parts[1].tex for use in uses)


def test_a_lemma_that_holds_in_one_case_says_which():
    d = Derivation("cases")
    d.step(1, Piecewise((a, a > 0), (-a, True)), Abs(a))
    verdict = verify(d)["1"].verdict
    uses = [
        use for lemma in outline(verdict.theorem, verdict.statement).lemmas for use in lemma.uses
    ]
    about_abs = [use for use in uses if use.parts[0].tex == "| a |"]
    assert about_abs and all("if" in use.parts[-1].tex for use in about_abs)


def test_a_proof_never_shows_the_log_of_something_negative():
    d = Derivation("logs")
    d.assume("sign", a < 0)
    d.step(1, log(a**2), 2 * log(-a))
    verdict = verify(d)["1"].verdict
    lemmas = outline(verdict.theorem, verdict.statement).lemmas
    shown = " ".join(part.tex for lemma in lemmas for use in lemma.uses for part in use.parts)
    assert r"\log | a |" in shown and r"\log a" not in shown


def test_a_name_is_explained_once_unless_a_definition_does_it():
    d, hidden, defined = Derivation("names"), Named("u", a + 1), Named("v", a + 2)
    d.define(1, defined, a + 2)
    d.step(2, hidden + 1, defined)
    d.step(3, hidden - 1, a)
    shown = formulas(verify(d))
    assert [len(shown[label]) for label in "123"] == [1, 2, 1]
    assert [part.tex for part in shown["2"][1].parts] == [r"\text{where } u", "= a + 1"]


def test_the_transcript_has_every_inference(result):
    expected = [
        i.rule for s in result.steps if s.status == "proved" for i in s.verdict.proof.inferences
    ]
    written = re.findall(r"^ *\d+[* ] .*\[(\w+)[ \d]*\]$", transcript(result.steps), re.MULTILINE)
    assert sorted(written) == sorted(expected)
