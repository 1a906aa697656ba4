"""Evidence that a step which fails is a slip, and does not rest on something said in words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from lossproof.checking.verdict import Status
from lossproof.proofreading.judging.edits import Edit, Places, edits
from lossproof.proofreading.judging.proving import prove_model, prove_route
from lossproof.proofreading.judging.routes import Route, WrittenClaim
from lossproof.proofreading.modelling.densities import DENSITY
from lossproof.proofreading.modelling.measures import WEIGHT
from lossproof.proofreading.modelling.models import Interpretation, has_stand_ins
from lossproof.proofreading.modelling.screening import FAILURES, FloatWorld, world_of
from lossproof.proofreading.terms import (
    HALF,
    ZERO,
    bottom_up,
    free,
    name_of,
    parts,
    product,
    symbol,
)
from lossproof.readers.formulas import Span
from lossproof.readers.syntax import Node
from lossproof.refuter import Counterexample, find_counterexample

ROUTES_SEARCHED = 3
MAX_EDITS = 400
MAX_INDEX_EDITS = 30
MAX_PROOFS = 2


class Slip(NamedTuple):
    edit: Edit
    mended: WrittenClaim
    route: Route  # of the claim as written
    counterexample: Counterexample | None  # None if it fails only by way of a stand-in


def is_false_however_read(route: Route) -> bool:
    """In numbers: under each reading, and also if what may be a number is one."""
    if route.has_any(route.known.complex):
        return False
    if any(route.looks_true) or not all(isinstance(world, FloatWorld) for world in route.worlds):
        return False
    first = route.worlds[0]
    assert isinstance(first, FloatWorld)
    if symbol("i") in free(first.model.left) | free(first.model.right) and not first.model.is_whole(
        "i"
    ):
        return False  # it may be the imaginary unit
    return not first.model.matrices or not route.holds_in(route.world(route.first, cautious=False))


def counterexample_to(
    route: Route, conditions: Sequence[Node], mended: Route | None = None
) -> Counterexample | None:
    world = route.worlds[0]
    assert isinstance(world, FloatWorld)
    model = world.model
    if has_stand_ins(model.everything):
        narrowed = mended and _without_stand_ins(model, mended.model(mended.first))
        model = narrowed or replace(route, keeps_integrals=True).model(route.first)
    if has_stand_ins([model.left, model.right]):
        return None
    verdict = prove_model(model, route.claim, conditions)
    if verdict.status is not Status.UNKNOWN or verdict.statement is None:
        return verdict.counterexample
    return find_counterexample(verdict.statement, thorough=True)


def find_slip(
    claim: WrittenClaim, spans: Sequence[Span], tried: Sequence[Route], conditions: Sequence[Node]
) -> Slip | None:
    """`spans` are those of the sides that may be edited, the likelier first."""
    proofs = index_edits = 0
    best = sorted(tried, key=lambda route: route.unmatched)[:ROUTES_SEARCHED]
    best += [route for route in tried if route.keeps_integrals and route not in best]
    for route in best:
        world = route.worlds[0]
        if not isinstance(world, FloatWorld):
            continue
        candidates = [
            edit
            for span in spans
            for side in (claim.right, claim.left)
            for edit in edits(side, span, (*claim.sides, *route.claim.sides), world.model.matrices)
        ]
        for edit in _promising(candidates[:MAX_EDITS], world):
            if edit.what == "index" and (
                route.unmatched or (index_edits := index_edits + 1) > MAX_INDEX_EDITS
            ):
                continue
            if edit.what == "power" and route.has_any(route.known.restricted):
                continue  # y² is y, if y is 0 or 1
            sides = Places(claim.sides[:2]).edited(edit)
            if sides is None or not is_false_however_read(route) or _may_be_symmetry(edit, route):
                continue
            mended = claim.with_sides([*sides, *claim.given])
            if unsigned(mended.left) == unsigned(mended.right):
                continue  # nobody writes the same row twice
            retraced = route.retraced(mended)
            if not all(retraced.looks_true):
                continue
            if prove_route(retraced, conditions).status is Status.PROVED:
                return Slip(edit, mended, route, counterexample_to(route, conditions, retraced))
            if (proofs := proofs + 1) == MAX_PROOFS:
                return None
    return None


def unsigned(node: Node) -> Node:
    return bottom_up(node, "pos", lambda plus: plus.args[0])


def _promising(candidates: Sequence[Edit], world: FloatWorld) -> Iterator[Edit]:
    places = Places([world.model.left, world.model.right])
    for edit in candidates:
        try:
            # x₁ and x₂ are two names in the model, with no index left to edit.
            if edit.what == "index" or ((sides := places.edited(edit)) and world.agree(*sides)):
                yield edit
        except FAILURES:
            continue


def _may_be_symmetry(edit: Edit, route: Route) -> bool:
    """A transpose may come and go because the matrix is symmetric, which is often left unsaid."""
    world = route.worlds[0]
    assert isinstance(world, FloatWorld)
    if edit.what == "order":
        return route.known.speaks_of_commuting
    if world.model.misfit:
        return False  # by its declared sizes the matrix is not square
    if not world.model.matrices or not route.holds_in(world_of(world.model, symmetric=True)):
        return False
    matrix = edit.target.args[0] if edit.target.kind == "transpose" else edit.target
    is_transposed_elsewhere = route.known.transposed[name_of(matrix)] > 1
    return route.known.speaks_of_symmetry or not is_transposed_elsewhere


def _without_stand_ins(written: Interpretation, mended: Interpretation) -> Interpretation | None:
    """The mended step is proved. So the written one fails where the part edited differs."""
    if written.equations:
        return None
    pairs = (written.left, mended.left), (written.right, mended.right)
    changed = [pair for pair in pairs if pair[0] != pair[1]]
    found = _changed_part(*changed[0]) if len(changed) == 1 else None
    return found and replace(written, left=found[0], right=found[1])


def _changed_part(old: Node, new: Node) -> tuple[Node, Node] | None:
    if not has_stand_ins([old, new]):
        return old, new
    if (old.kind, old.text, len(old.args)) != (new.kind, new.text, len(new.args)):
        return None
    changed = [at for at in range(len(old.args)) if old.args[at] != new.args[at]]
    if len(changed) != 1 or not (inner := _changed_part(old.args[at := changed[0]], new.args[at])):
        return None
    if old.kind in ("add", "pos", "neg") or old.matches("builtin", "exp"):
        return inner
    if old.kind != "mul" and (old.kind, at) not in (("div", 0), ("sum", 3)):
        return None
    others = [part for k, part in enumerate(old.args) if k != at]
    if not has_stand_ins(others):
        first, second = (old.with_args([*old.args[:at], p, *old.args[at + 1 :]]) for p in inner)
        return first, second
    kept = [part for k, part in enumerate(old.args) if k != at and not _is_positive(part)]
    if old.kind == "mul" and not has_stand_ins(kept) and not any(parts(kept, "shaped")):
        return product([*kept, inner[0]]), product([*kept, inner[1]])
    return inner if old.kind == "div" and not kept else None


def _is_positive(node: Node) -> bool:
    """Wherever it is defined, as the integral of an exponential is."""
    if node.kind == "div":
        top, bottom = node.args
        return _is_positive(top) and (
            (bottom.kind, *bottom.args[1:]) == ("pow", HALF) or _is_positive(bottom)
        )
    if node.kind in ("mul", "sum"):
        return all(map(_is_positive, node.args[3:] if node.kind == "sum" else node.args))
    if node.kind == "pow":
        return _is_positive(node.args[0])
    is_weight = name_of(node)[:1] in (WEIGHT, DENSITY)
    return (
        is_weight
        or node.matches("builtin", "exp", "gamma", "π")
        or (node.kind == "number" and node != ZERO)
    )
