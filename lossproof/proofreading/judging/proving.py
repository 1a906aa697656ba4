"""Puts a route before the checker, in every reading that the document leaves open."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from lossproof.checking.steps import check
from lossproof.checking.verdict import Status, Verdict
from lossproof.errors import InputError
from lossproof.notation.text import show
from lossproof.proofreading.judging.routes import OPTIMISED_BY, RANKS_ALIKE, Route, WrittenClaim
from lossproof.proofreading.modelling.lowering import optimiser_of, ranking_of, statement_of
from lossproof.proofreading.modelling.models import Interpretation, renaming
from lossproof.proofreading.modelling.screening import FloatWorld
from lossproof.proofreading.modelling.shapes import Misfit
from lossproof.proofreading.reading.calls import is_density_call
from lossproof.proofreading.terms import (
    ARITHMETIC,
    BINDERS,
    HALF,
    ONE,
    ZERO,
    bound_by,
    free,
    kinds,
    parts,
)
from lossproof.readers.syntax import Node

MAX_GUESSES = 5  # signs that are each tried without
WORK = 60_000  # units for one search. Only steps that are true in numbers get here.


def relevant(model: Interpretation, conditions: Sequence[Node]) -> list[Node]:
    present = frozenset().union(*map(free, model.everything))
    renamed = (renaming(condition, model.renamed) for condition in conditions)
    bounded = {side for c in conditions if c.text in "<≤" for side in c.args[:1]}
    own = [upper.args[0] for upper in model.bounds[1::2] if upper.args[0] in bounded]
    return [bound for bound in model.bounds if bound.args[0] not in own] + [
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
        return check(statement, defined=True, work=WORK // 3 if claim.sign == RANKS_ALIKE else WORK)
    except (Misfit, InputError) as misfit:
        return Verdict(Status.UNKNOWN, None, str(misfit))


def prove_model(model: Interpretation, claim: WrittenClaim, conditions: Sequence[Node]) -> Verdict:
    needed = list(dict.fromkeys(_for_definedness(model)))
    verdict = verdict_on(model, claim, [*relevant(model, conditions), *needed])
    if not needed or verdict.statement is None:
        return verdict
    own = [given for given in verdict.statement.given[-len(needed) :] if given in verdict.uses]
    uses = tuple(given for given in verdict.uses if given not in own)
    return replace(verdict, uses=uses, granted=(*verdict.granted, *map(show, own)))


def _for_definedness(model: Interpretation) -> Iterator[Node]:
    """What makes a given equation defined, or any term of a sum. The checker grants the rest."""
    if any(parts(model.everything, "cases")):
        return
    bound = {
        variable for total in parts(model.everything, *BINDERS) for variable in bound_by(total)
    }
    totals = parts([model.left, model.right], "sum", "prod")
    terms = [t.args[3] for t in totals if t.args[1] == ONE and t.args[2].kind == "symbol"]
    for node in parts([*terms, *model.everything[2:]], "div", "pow", "builtin"):
        if node.kind == "div":
            value, sign = node.args[1], "≠"
        elif node.matches("builtin", "log") or node.args[1:] == (HALF,):
            value, sign = node.args[0], ">" if node.kind == "builtin" else "≥"
        else:
            continue
        is_plain = kinds(value) <= ARITHMETIC | {"pow"} and free(value).isdisjoint(bound)
        is_signed = "neg" not in kinds(value) and all(
            model.is_positive(s.text) for s in free(value)
        )
        if is_plain and not is_signed:
            yield Node("relation", sign, (value, ZERO))


def prove_route(route: Route, conditions: Sequence[Node]) -> Verdict:
    if any(map(is_density_call, parts(route.claim.sides, "apply"))) and route.relates_densities:
        plainer = replace(route, relates_densities=False)
        if all(plainer.looks_true) and (verdict := prove_route(plainer, conditions)).theorem:
            return verdict
    granted: dict[str, None] = {}
    for choice, world in route.readings.items():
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
