"""The assumption that would close an unknown step: what authors most often say only in words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations

from lossproof.proofreading.context.premises import Premise
from lossproof.proofreading.context.sorts import is_capital
from lossproof.proofreading.judging.judge import Judge, Judgement
from lossproof.proofreading.judging.routes import Route, routes
from lossproof.proofreading.modelling.screening import FloatWorld
from lossproof.proofreading.printing import show
from lossproof.proofreading.reading.calls import is_density_call, targets_of
from lossproof.proofreading.terms import (
    ONE,
    TWO,
    ZERO,
    free,
    name_of,
    parts,
    product,
    symbol,
)
from lossproof.readers.syntax import EMPTY, Node

MAX_CONSTRAINTS = 6  # that are tried for one step


def closed(judge: Judge, failed: Judgement, guesses: Sequence[Premise]) -> Judgement:
    """`guesses` are meanings that the document may have in mind, and does not state."""
    if failed.is_plausible or not failed.tried or failed.tried[0].claim.sign != "=":
        return failed
    best = min(failed.tried, key=lambda route: route.unmatched)
    for route, added in _candidates(best, guesses):
        if all(route.looks_true) and judge.decide(route).route:
            needed = " and ".join(premise.origin for premise in added)
            reason = f"it holds if {needed}, which no formula or `lossproof:` comment says"
            return replace(failed, reason=reason, is_plausible=True)
    return failed


def _candidates(best: Route, guesses: Sequence[Premise]) -> Iterator[tuple[Route, list[Premise]]]:
    sides = best.claim.sides[:2]
    tried = [*guesses, *_independence(sides), *_zero_moments(sides), *_matrix_laws(best)]
    for route in routes(best.claim, tried, (), best.known):
        if route.used:
            yield route, list(route.used)
    for constraint in list(_constraints(sides, best))[:MAX_CONSTRAINTS]:
        yield best.under([constraint]), [constraint]


def _guess(old: Node, new: Node, words: str = "") -> Premise:
    return Premise(old, new, frozenset(), words or f"{show(old)} = {show(new)}")


def _independence(sides: Sequence[Node]) -> Iterator[Premise]:
    """A density that loses some of what it is given, or that is split in two."""
    densities = dict.fromkeys(filter(is_density_call, parts(sides, "apply")))
    for whole, part in permutations(densities, 2):
        (targets, given), (fewer_targets, fewer) = targets_of(whole), targets_of(part)
        if name_of(whole) != name_of(part):
            continue
        if targets == fewer_targets and {*fewer} < {*given}:
            others = [event for event in given if event not in fewer]
            yield _guess(whole, part, _independent(targets, others, fewer))
        elif given == fewer and len(targets) == 2 and fewer_targets == targets[:1]:
            other = part.with_args([part.args[0], targets[1], *given])
            words = _independent(targets[:1], targets[1:], given)
            yield _guess(whole, product([part, other]), words)


def _independent(*groups: Sequence[Node]) -> str:
    first, second, given = (", ".join(show(e).partition(" =")[0] for e in own) for own in groups)
    return f"{first} is independent of {second}" + (f" given {given}" if given else "")


def _zero_moments(sides: Sequence[Node]) -> Iterator[Premise]:
    for mean in dict.fromkeys(parts(sides, "expect", "apply")):
        if name_of(mean) == "Cov" and mean.text == "," and mean.args[1] != mean.args[2]:
            yield _guess(mean, ZERO)
        elif name_of(mean) == "Var" and mean.args[1].kind == "add" and len(mean.args[1].args) == 2:
            first, (second,) = mean.args[1].args[0], mean.args[1].args[1].args or [EMPTY]
            each = [
                mean.with_args([mean.args[0], term, *mean.args[2:]]) for term in (first, second)
            ]
            yield _guess(mean, Node("add", "", each), _uncorrelated(first, second))
        elif name_of(mean) == "Var" and len(totals := list(parts([mean], "sum", "over"))) == 1:
            yield from _variance_of_terms(mean, totals[0])
        elif mean.kind == "expect" and mean.args[1].kind == "symbol":
            yield _guess(mean, ZERO)
        elif mean.kind == "expect" and mean.args[1].kind == "mul" and len(mean.args[1].args) == 2:
            factors = mean.args[1].args
            each = [mean.with_args([mean.args[0], factor, *mean.args[2:]]) for factor in factors]
            yield _guess(mean, product(each), _uncorrelated(*factors))


def _variance_of_terms(variance: Node, total: Node) -> Iterator[Premise]:
    value = variance.args[1]
    if value == total or (value.kind == "mul" and value.args[-1] == total):
        term = product([*(value.args[:-1] if value != total else ()), total.args[-1]])
        each = variance.with_args([variance.args[0], term, *variance.args[2:]])
        words = f"the terms {show(total.args[-1])} are uncorrelated"
        yield _guess(variance, total.with_args([*total.args[:-1], each]), words)


def _uncorrelated(first: Node, second: Node) -> str:
    return f"{show(first)} and {show(second)} are uncorrelated"


def _matrix_laws(route: Route) -> Iterator[Premise]:
    world = route.worlds[0]
    matrices = world.model.matrices if isinstance(world, FloatWorld) else frozenset()
    for flipped in dict.fromkeys(parts(route.claim.sides[:2], "transpose")):
        if (matrix := flipped.args[0]).text in matrices and is_capital(matrix.text):
            yield _guess(flipped, matrix, f"{show(matrix)} is symmetric")
            yield _guess(product([flipped, matrix]), symbol("I"))
            yield _guess(product([matrix, flipped]), symbol("I"))


def _constraints(sides: Sequence[Node], route: Route) -> Iterator[Premise]:
    """Weights that sum to 1 or to 0, and labels that are ±1."""
    found: dict[tuple[Node, Node], None] = {}
    for total in parts(sides, "sum", "over"):
        for entry in sorted(free(total.args[-1]), key=show):
            is_entry = total.args[0] in entry.args and entry.text not in route.known.matrices
            if is_entry and total.text in ("", "sum") and len(entry.args) == 1:
                alone = total.with_args([*total.args[:-1], entry])
                found |= dict.fromkeys([(alone, ONE), (alone, ZERO)])
    for square in parts(sides, "pow"):
        if square.args[0].matches("symbol", "y") and square.args[1] == TWO:
            found[square, ONE] = None
    return (_guess(*equation) for equation in sorted(found, key=lambda pair: pair[1] == ZERO))
