"""Puts a route before the checker, in every reading that the document leaves open."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from lossproof.checking.steps import check
from lossproof.checking.verdict import Status, Verdict
from lossproof.proofreading.lowering import statement_of
from lossproof.proofreading.models import Model, renaming
from lossproof.proofreading.routes import Route
from lossproof.proofreading.screening import World
from lossproof.proofreading.shapes import Misfit
from lossproof.proofreading.terms import ZERO, free, parts
from lossproof.readers.syntax import Node

WORK = 20_000  # units for one search: a step in a paper is small, and most take a tenth of this


def relevant(model: Model, conditions: Sequence[Node]) -> list[Node]:
    present = frozenset().union(*map(free, model.everything))
    renamed = (renaming(condition, model.renamed) for condition in conditions)
    return [
        condition
        for condition in renamed
        if free(condition) <= present and not {s.text for s in free(condition)} & model.matrices
    ]


def verdict_on(model: Model, sign: str, conditions: Sequence[Node] = ()) -> Verdict:
    try:
        statement = statement_of(model, sign if sign in "<≤>≥≠" else "=", conditions)
    except Misfit as misfit:
        return Verdict(Status.UNKNOWN, None, str(misfit))
    return check(statement, defined=True, work=WORK)


def prove_model(model: Model, sign: str, conditions: Sequence[Node]) -> Verdict:
    """The document's conditions are used only if they are needed."""
    verdict = verdict_on(model, sign)
    if verdict.status is not Status.PROVED and (own := relevant(model, conditions)):
        return verdict_on(model, sign, own)
    return verdict


def prove_route(route: Route, conditions: Sequence[Node]) -> Verdict:
    granted: dict[str, None] = {}
    for world in route.worlds:
        assert isinstance(world, World)
        verdict = prove_model(world.model, route.claim.sign, conditions)
        if verdict.status is not Status.PROVED:
            return verdict
        granted |= dict.fromkeys(verdict.granted)
    return replace(verdict, granted=tuple(granted))


def missing_signs(route: Route, conditions: Sequence[Node]) -> tuple:
    """The letters' being positive, as far as that would close the step."""
    world = route.worlds[0]
    assert isinstance(world, World)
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
    verdict = verdict_on(model, route.claim.sign, [*relevant(model, conditions), *guesses])
    return verdict.uses if verdict.status is Status.PROVED else ()
