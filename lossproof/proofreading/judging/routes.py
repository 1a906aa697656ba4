"""Looks for the earlier equations that a step needs, by putting them in and comparing numbers."""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import count

from lossproof.proofreading.context.declarations import Declarations, root
from lossproof.proofreading.context.premises import Premise
from lossproof.proofreading.modelling.dependence import at_two_points
from lossproof.proofreading.modelling.models import Interpretation, model_of
from lossproof.proofreading.modelling.screening import FAILURES, FloatWorld, world_of
from lossproof.proofreading.modelling.shapes import Misfit
from lossproof.proofreading.terms import (
    CACHED,
    difference,
    kinds,
    name_of,
    names,
    offset,
    parts,
    product,
    reading,
)
from lossproof.readers.syntax import Node

RANKS_ALIKE, OPTIMISED_BY = "~", "*"
BESIDE = -1  # as the place of a premise
SEEDS = 6  # worlds in which an order must hold, since any one may agree by chance
MAX_ROUTES = 10
ATOM_COST = 0.3  # of each call, mean or indexed letter that stands on one side only
MAX_SIZE = 1_500  # parts of the two sides once equations are put in


@dataclass(frozen=True)
class WrittenClaim:
    """The signs ∝, + (for "+ const") and ~ (the same maximisers) are about `varying`."""

    left: Node
    sign: str
    right: Node
    varying: tuple[Node, ...] = ()
    given: tuple[Node, ...] = ()  # the sides of equations from which it is to follow

    @property
    def sides(self) -> tuple[Node, ...]:
        return self.left, self.right, *self.given

    def with_sides(self, sides: Sequence[Node]) -> WrittenClaim:
        return replace(self, left=sides[0], right=sides[1], given=tuple(sides[2:]))

    @property
    def doubts(self) -> list[str]:
        return list(dict.fromkeys(node.text for node in parts(self.sides, "either")))


@dataclass(frozen=True)
class Route:
    """A claim with some premises put in."""

    claim: WrittenClaim
    used: tuple[Premise, ...]
    known: Declarations
    keeps_integrals: bool = False  # as what they are, and not as finite sums
    relates_densities: bool = True  # by the product rule, and by summing out
    places: tuple[int | None, ...] = ()  # for each premise, the one side that it is put into

    def model(self, choice: int, cautious: bool = True) -> Interpretation:
        left, right, *given = (reading(side, choice) for side in self.claim.sides)
        if self.claim.sign == OPTIMISED_BY:
            left = right = at_two_points(left, self.claim.varying, self.known)[0]
        elif self.claim.varying:
            (left, left_too), (right, right_too) = (
                at_two_points(side, self.claim.varying, self.known) for side in (left, right)
            )
            if self.claim.sign == "∝":
                left, right = product([left, right_too]), product([left_too, right])
            else:
                left, right = difference(left, left_too), difference(right, right_too)
        equations = [(left, right), *zip(given[::2], given[1::2], strict=True)]
        return model_of(
            equations,
            self.known,
            cautious=cautious,
            keep_integrals=self.keeps_integrals,
            relate_densities=self.relates_densities,
        )

    @cached_property
    def readings(self) -> dict[int, FloatWorld | Misfit | None]:
        """Those whose shapes fit, each with its world, or None if no numbers were found."""
        choices = range(1 + any("either" in kinds(side) for side in self.claim.sides))
        is_screened = self.claim.sign != OPTIMISED_BY
        found = {choice: self.world(choice) if is_screened else None for choice in choices}
        return {k: world for k, world in found.items() if not isinstance(world, Misfit)} or found

    @property
    def first(self) -> int:
        return next(iter(self.readings))

    @property
    def worlds(self) -> list[FloatWorld | Misfit | None]:
        return list(self.readings.values())

    def world(self, choice: int, cautious: bool = True) -> FloatWorld | Misfit | None:
        try:
            return world_of(self.model(choice, cautious))
        except Misfit as misfit:
            return misfit

    def holds_in(self, world: FloatWorld | Misfit | None) -> bool:
        if not isinstance(world, FloatWorld):
            return False
        left, right, sign = world.model.left, world.model.right, self.claim.sign
        try:
            if sign in "=∝+":
                return world.agree(left, right)
            others = [FloatWorld(world.model, seed, offset=seed % 2) for seed in range(SEEDS)]
            if sign == RANKS_ALIKE:
                return all(other.value(left) * other.value(right) > 0 for other in others)
            return all(_is_so(world, sign) for world in [world, *others[2::2]])
        except FAILURES:
            return False

    @cached_property
    def looks_true(self) -> list[bool]:
        return list(map(self.holds_in, self.worlds))

    @property
    def unmatched(self) -> int:
        """How many names stand on one side only."""
        return len(names(self.claim.left) ^ names(self.claim.right))

    def has_any(self, letters: set[str]) -> bool:
        return any(root(name) in letters for side in self.claim.sides for name in names(side))

    def further(self, premise: Premise, place: int | None) -> Route:
        bound = frozenset(self.claim.varying)
        sides = [
            premise.applied(side, bound) if place in (None, at) else side
            for at, side in enumerate(self.claim.sides)
        ]
        claim = self.claim.with_sides(sides)
        return replace(self, claim=claim, used=(*self.used, premise), places=(*self.places, place))

    def under(self, constraints: Sequence[Premise]) -> Route:
        """With equations that are given beside the claim, and not put into it."""
        sides = [side for premise in constraints for side in (premise.old, premise.new)]
        claim = self.claim.with_sides([*self.claim.sides, *sides])
        places = (*self.places, *[BESIDE] * len(constraints))
        return replace(self, claim=claim, used=(*self.used, *constraints), places=places)

    def retraced(self, claim: WrittenClaim) -> Route:
        """The same premises, put into another claim."""
        route = replace(self, claim=claim, used=(), places=())
        for premise, place in zip(self.used, self.places, strict=True):
            route = route.under([premise]) if place == BESIDE else route.further(premise, place)
        return route


def _is_so(world: FloatWorld, sign: str) -> bool:
    left, right = world.model.left, world.model.right
    if world.agree(left, right):
        return sign in "≤≥"
    return sign == "≠" or bool(world.value(left) < world.value(right)) == (sign in "<≤")


def routes(
    claim: WrittenClaim, premises: Sequence[Premise], cited: Sequence[str], known: Declarations
) -> Iterator[Route]:
    """The claim as it stands, and then the most promising substitutions."""
    order, seen = count(), {claim.sides}
    pending = [(0.0, next(order), Route(claim, (), known))]

    def is_new(route: Route) -> bool:
        sides = route.claim.sides
        if sides in seen or sum(side.size for side in sides) > MAX_SIZE:
            return False
        seen.add(sides)
        return True

    for _ in range(MAX_ROUTES):
        if not pending:
            return
        yield (route := heapq.heappop(pending)[2])
        sides = route.claim.sides
        present = frozenset().union(*map(names, sides))
        whole = _with_all_customs(route, premises)
        if len(whole.used) > len(route.used) + 1 and is_new(whole):
            heapq.heappush(pending, (_cost(route, cited), next(order), whole))
        for premise in premises:
            if not premise.needs <= present or any(map(premise.excludes, route.used)):
                continue
            # A recurrence put into both sides would leave them as far apart as they were.
            for place in (0, 1) if premise.is_recurrence else (None,):
                new = (further := route.further(premise, place)).claim.sides
                is_special_value = premise.old.kind == "symbol" and not names(premise.new)
                if is_special_value and new[0] != sides[0] and new[1] != sides[1]:
                    continue  # n = 1 would make too much true that has nothing to do with it
                if is_new(further):
                    heapq.heappush(pending, (_cost(further, cited), next(order), further))


def _with_all_customs(route: Route, premises: Sequence[Premise]) -> Route:
    """One at a time, the four entropies of a step would use up the search."""
    present = frozenset().union(*map(names, route.claim.sides))
    for premise in premises:
        is_open = premise.needs <= present and not any(map(premise.excludes, route.used))
        if premise.position < 0 and is_open:
            further = route.further(premise, None)
            route = further if further.claim.sides != route.claim.sides else route
    return route


def _cost(route: Route, cited: Sequence[str]) -> float:
    cost = route.unmatched + ATOM_COST * len(_atoms(route.claim.left) ^ _atoms(route.claim.right))
    for premise in route.used:
        is_cited = any(label in cited for label in premise.labels)
        cost += (-2 if is_cited else 0.4) + (0 if premise.holds else 0.3)
    return cost


@lru_cache(CACHED)
def _atoms(node: Node) -> frozenset[tuple]:
    """What no algebra changes, whatever its indices are called."""
    found = frozenset().union(*map(_atoms, node.args))
    if node.kind in ("symbol", "function"):
        return found | {(node.text, *(offset(index)[1] for index in node.args))}
    if node.kind == "apply":
        return found | {(name_of(node), node.text, *(arg.text for arg in node.args[1:]))}
    return found | {(node.kind,)} if node.kind in ("expect", "derivative") else found
