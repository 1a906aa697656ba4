"""Puts a route before the checker, in every reading that the document leaves open."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from lossproof.checking.steps import check
from lossproof.checking.verdict import Status, Verdict
from lossproof.proofreading.lowering import optimiser_of, ranking_of, statement_of
from lossproof.proofreading.models import Interpretation, renaming
from lossproof.proofreading.routes import OPTIMISED_BY, RANKS_ALIKE, Route, WrittenClaim
from lossproof.proofreading.screening import FloatWorld
from lossproof.proofreading.shapes import Misfit
from lossproof.proofreading.terms import ZERO, free, parts
from lossproof.readers.syntax import Node

MAX_GUESSES = 5  # signs that are each tried without
WORK = 60_000  # units for one search. Only steps that are true in numbers get here.


def relevant(model: Interpretation, conditions: Sequence[Node]) -> list[Node]:
    present = frozenset().union(*map(free, model.everything))
    renamed = (renaming(condition, model.renamed) for condition in conditions)
    return list(model.bounds) + [
        condition
        for condition in renamed
        if free(condition) <= present and not {s.text for s in free(condition)} & model.matrices
    ]


def verdict_on(
    model: Interpretation, claim: WrittenClaim, conditions: Sequence[Node] = ()
) -> Verdict:
    try:
        if claim.sign == RANKS_ALIKE:
            statement = ranking_of(model, claim.varying, conditions)
        elif claim.sign == OPTIMISED_BY:
            statement = optimiser_of(model, conditions)
        else:
            statement = statement_of(model, claim.sign, conditions)
    except Misfit as misfit:
        return Verdict(Status.UNKNOWN, None, str(misfit))
    return check(statement, defined=True, work=WORK // 3 if claim.sign == RANKS_ALIKE else WORK)


def prove_model(model: Interpretation, claim: WrittenClaim, conditions: Sequence[Node]) -> Verdict:
    return verdict_on(model, claim, relevant(model, conditions))


def prove_route(route: Route, conditions: Sequence[Node]) -> Verdict:
    granted: dict[str, None] = {}
    for choice, world in enumerate(route.worlds):
        model = world.model if isinstance(world, FloatWorld) else route.model(choice)
        verdict = prove_model(model, route.claim, conditions)
        if verdict.status is not Status.PROVED:
            return verdict
        granted |= dict.fromkeys(verdict.granted)
    return replace(verdict, granted=tuple(granted))


def missing_signs(route: Route, conditions: Sequence[Node]) -> tuple:
    """The letters' being positive, as far as that would close the step."""
    world = route.worlds[0]
    assert isinstance(world, FloatWorld)
    model = world.model
    matrices = {node.args[0] for node in parts(model.everything, "shaped")}
    letters = sorted((free(model.left) | free(model.right)) - matrices, key=repr)
    guesses = [
        Node("relation", ">", (letter, ZERO))
        for letter in letters
        if not letter.args and not model.is_positive(letter.text)
    ]
    if not guesses:
        return ()
    stated = relevant(model, conditions)
    verdict = verdict_on(model, route.claim, [*stated, *guesses])
    if verdict.status is not Status.PROVED:
        return ()
    for guess in guesses[:MAX_GUESSES] if len(verdict.uses) > 1 else ():
        fewer = [other for other in guesses if other != guess]
        if (weaker := verdict_on(model, route.claim, [*stated, *fewer])).status is Status.PROVED:
            guesses, verdict = fewer, weaker
    return verdict.uses
