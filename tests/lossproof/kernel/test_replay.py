"""A proof is data. An honest one replays, and one that was tampered with does not."""

from contextlib import suppress
from dataclasses import replace
from functools import cache

import pytest

from lossproof import prove
from lossproof.checking import decision
from lossproof.kernel import KernelError, Proof, conclude, read, replay, suppose
from lossproof.kernel.logic import RULES, Assumption, Claim, Fact, Goal, Inference, Problem
from lossproof.kernel.terms import POS, ZERO, Term
from lossproof.prover import SearchResult, search
from tests.corpus.vocabulary import a, b
from tests.lossproof.kernel.alone import statement, steps_of, true_claims
from tests.lossproof.kernel.drawing import Draw, variables

(STRANGER,) = variables(["stranger"])
# Arguments of the wrong shape may stop a rule before its own checks do. No theorem results.
REJECTED = (KernelError, TypeError, ValueError, AttributeError, LookupError)


@cache
def theorems():
    stated = true_claims() | steps_of("least_squares")
    found = {name: search(read(one), work=10_000).theorem for name, one in stated.items()}
    return {name: theorem for name, theorem in found.items() if theorem}


def replays(problem, proof):
    with suppress(*REJECTED):
        return bool(replay(problem, proof))
    return False


def edited(proof, place, **changes):
    lines = list(proof.inferences)
    lines[place] = lines[place]._replace(**changes)
    return Proof(tuple(lines), proof.results)


def another_rule(proof, draw):
    place = draw.randrange(len(proof.inferences))
    others = sorted(RULES.keys() - {proof.inferences[place].rule})
    return edited(proof, place, rule=draw.choice(others))


def another_argument(proof, draw):
    """The last inference is given a term that the statement knows nothing of."""

    def spoilt(argument):
        if isinstance(argument, Claim):
            return Claim(argument.left + STRANGER, argument.signs, argument.right)
        return (argument + 1) * STRANGER if isinstance(argument, Term) else argument

    first, *rest = proof.inferences[place := proof.results[-1]].arguments
    return edited(proof, place, arguments=(spoilt(first), *rest))


def with_premises(change):
    def tamper(proof, draw):
        places = [n for n, line in enumerate(proof.inferences) if line.premises]
        if not places:
            return proof
        place = draw.choice(places)
        return edited(proof, place, premises=change(place, proof.inferences[place].premises))

    return tamper


def another_premise(proof, draw):
    """One premise is swapped for a true fact about something else."""
    idle = Inference("exp_positive", (STRANGER,), ())
    lines = (
        line._replace(premises=tuple(n + 1 for n in line.premises)) for line in proof.inferences
    )
    longer = Proof((idle, *lines), tuple(n + 1 for n in proof.results))
    changed = with_premises(lambda place, old: (0, *old[1:]))(longer, draw)
    return proof if changed == longer else changed


def reversed_order(proof, draw):
    last = len(proof.inferences) - 1
    lines = (
        line._replace(premises=tuple(last - n for n in line.premises)) for line in proof.inferences
    )
    backwards = Proof(tuple(lines)[::-1], tuple(last - n for n in proof.results))
    return backwards if any(line.premises for line in proof.inferences) else proof


def another_result(proof, draw):
    lines = (*proof.inferences, Inference("exp_positive", (STRANGER,), ()))
    return Proof(lines, (*proof.results[:-1], len(lines) - 1))


TAMPERINGS = {
    "another rule": another_rule,
    "another argument": another_argument,
    "another premise": another_premise,
    "a premise left out": with_premises(lambda place, old: old[1:]),
    "a circular premise": with_premises(lambda place, old: (place, *old[1:])),
    "a premise counted from the end": with_premises(lambda place, old: (old[0] - place, *old[1:])),
    "another order": reversed_order,
    "another result": another_result,
    "a result left out": lambda proof, draw: proof._replace(results=proof.results[1:]),
}


def test_honest_proofs_replay_and_use_the_same_assumptions():
    assert len(theorems()) >= 50
    for theorem in theorems().values():
        assert replay(theorem.problem, theorem.proof).uses == theorem.uses


@pytest.mark.parametrize("name", TAMPERINGS)
def test_a_tampered_proof_fails(name):
    draw, accepted, tried = Draw(name), [], 0
    for claim, theorem in theorems().items():
        if (proof := TAMPERINGS[name](theorem.proof, draw)) != theorem.proof:
            tried += 1
            accepted += [claim] * replays(theorem.problem, proof)
    assert tried >= 40
    assert accepted == []


def test_a_proof_does_not_prove_another_statement():
    for theorem in theorems().values():
        *conditions, (claim, _, _) = theorem.problem.goals
        shifted = Goal(Claim(claim.left + 1, claim.signs, claim.right))
        with pytest.raises(KernelError, match="does not meet"):
            replay(theorem.problem._replace(goals=(*conditions, shifted)), theorem.proof)


def test_a_proof_fails_without_any_assumption_that_it_uses():
    needy = [theorem for theorem in theorems().values() if theorem.uses]
    assert len(needy) >= 30
    for theorem in needy:
        for used in theorem.uses:
            fewer = tuple(one for one in theorem.problem.assumptions if one != used)
            with pytest.raises(KernelError, match="not assumed"):
                conclude(theorem.problem._replace(assumptions=fewer), theorem.facts)


FALSE = read(statement(a, b))
CLAIM = FALSE.goals[-1].claim


@pytest.mark.parametrize(
    "line",
    [
        Inference("suppose", (CLAIM,), ()),
        Inference("suppose", (Claim(0, 0),), ()),
        Inference("instance", (Assumption("claim", (), (), (CLAIM.left, CLAIM.right), ZERO),), ()),
    ],
    ids=["the claim", "a contradiction", "an invented assumption"],
)
def test_a_proof_cannot_bring_its_own_assumption(line):
    with pytest.raises(KernelError, match="not assumed"):
        replay(FALSE, Proof((line,), (0,)))


def test_a_fact_cannot_be_forged():
    honest = suppose(CLAIM)
    with pytest.raises(KernelError, match="only the kernel"):
        Fact(honest.seal, CLAIM, frozenset(), "ungroup", (), ())
    with pytest.raises(KernelError, match="only the kernel"):
        replace(honest, hypotheses=frozenset())
    with pytest.raises(AttributeError):
        honest.hypotheses = frozenset()

    class Lookalike(Fact):
        def __post_init__(self):
            pass

    with pytest.raises(KernelError, match="not a fact"):
        conclude(FALSE, [Lookalike(None, CLAIM, frozenset(), "ungroup", (), ())])


def test_a_search_that_proves_something_else_forges_no_verdict(monkeypatch):
    easier = search(Problem((), (Goal(Claim(1, POS)),))).theorem
    monkeypatch.setattr(decision, "search", lambda *problem, **options: SearchResult(easier))
    with pytest.raises(KernelError, match="does not meet"):
        prove((a + b) ** 2, a**2 + 2 * a * b + b**2)
