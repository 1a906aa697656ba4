"""Show that two objectives rank parameters alike.

Each objective is taken through a few increasing maps, such as log, exp and powers, until one of
its views is a positive multiple of a view of the other, plus a constant.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice, product, zip_longest

from lossproof.kernel.logic import Claim, Fact
from lossproof.kernel.terms import (
    NEG,
    POS,
    ZERO,
    Term,
    make,
    sign_of,
)
from lossproof.prover.bounds import rankings
from lossproof.prover.context import MAX_SPLITS, Scope
from lossproof.prover.facts import Stuck, chain, combine, infer, same, signs, unknown_sign, value
from lossproof.prover.polynomials import ONE, by_factors, inside
from lossproof.prover.tactics.monotone import Objectives, View

MAX_VIEWS = 12
MAX_SCALES = 6


def is_ranking(claim: Claim) -> bool:
    return any(a.head == "order" for a in claim.left.atoms)


def prove(scope: Scope, claim: Claim, depth: int) -> Fact:
    start = same(claim.left)
    visited = set()
    while value(start) != claim.right and value(start) not in visited:
        visited.add(value(start))
        earlier = next((a for a in scope.premises.cited if a.terms[0] == value(start)), None)
        if earlier is None:
            break
        scope.premises.consulted[earlier] = None
        start = chain(start, scope.by("instance", earlier))
    if value(start) == claim.right:
        return start
    return chain(start, _Ranking(scope, value(start), claim.right).prove(depth))


class _Ranking(Objectives):
    def __init__(self, scope: Scope, left: Term, right: Term) -> None:
        super().__init__(scope, left.free | right.free)
        self.sides = left, right

    def prove(self, depth: int) -> Fact:
        for found in self.attempts(depth):
            if found:
                return found
        raise Stuck(Claim(self.sides[0], ZERO, self.sides[1]))

    def attempts(self, depth: int) -> Iterator[Fact | None]:
        pairs = []
        for left, right in self.pairs():
            pairs.append((left, right))
            yield self.link(left, right, 0)
        if depth:
            first = pairs[:MAX_SCALES]
            yield from (self.link(*pair, 1) for pair in first if any(map(self.may_hide, pair)))
            yield from (self.by_cases(*pair) for pair in reversed(first))
            yield from (self.by_slope(*pair) for pair in first)
            yield self.by_sign_of_constant([view for pair in pairs for view in pair])

    def pairs(self) -> Iterator[tuple[View, View]]:
        """A view of each side, the plainest first."""
        originals = (View(u.atoms[0].args[0], int(sum(u.parts.values()))) for u in self.sides)
        lefts: list[View] = []
        rights: list[View] = []
        for left, right in islice(zip_longest(*map(self.views, originals)), MAX_VIEWS):
            if left:
                lefts.append(left)
                yield from product([left], rights)
            if right:
                rights.append(right)
                yield from product(lefts, [right])

    def may_hide(self, view: View) -> bool:
        """Only with these atoms can equal objectives have different normal forms."""
        heads = ("test", "abs", "pow", "prod", "inv", "log")
        atoms = inside(self.moving_part(view.objective))
        return any(a.head in heads and self.moves(a) for a in atoms)

    def scales(self, left: View, right: View, *, guess: bool) -> list[Term]:
        """Constants c for which the left may be c times the right."""
        direction = left.direction * right.direction
        here, there = (by_factors(self.moving_part(v.objective), self.moves) for v in (left, right))
        pairs = [(here[m], there[m]) for m in here if m in there]
        if not guess:
            exact = [a * make("inv", b) for a, b in pairs[:1]] or [ONE * direction]
            return exact if here.keys() == there.keys() else []
        pairs += product(here.values(), there.values())
        ratios = [self.scope.tidy(a * make("inv", b)) for a, b in pairs[: MAX_SCALES * 2]]
        guesses = [ONE, *ratios, *(r * k for r in ratios for k in (2, Fraction(1, 2)))]
        signed = dict.fromkeys(u * self.strict_sign(u) * direction for u in guesses)
        return list(filter(None, signed))[:MAX_SCALES]

    def link(self, left: View, right: View, depth: int) -> Fact | None:
        for scale in self.scales(left, right, guess=depth > 0):
            if self.strict_sign(scale) == left.direction * right.direction:
                with suppress(Stuck):
                    middle = self.scaled(left.objective, right.objective, scale, depth)
                    return self.join(left, middle, right)
        return None

    def join(self, left: View, middle: Fact, right: View) -> Fact:
        here, there = (sum(u.parts.values()) for u in self.sides)
        first, last = self.justify(left), self.justify(right)
        return combine(*self.sides, (here, first), (left.direction, middle), (-there, last))

    def by_slope(self, left: View, right: View) -> Fact | None:
        direction = left.direction * right.direction
        if middle := rankings.by_slope(self, left.objective, right.objective, direction):
            return self.join(left, middle, right)
        if found := rankings.by_slope(self, right.objective, left.objective, direction):
            sides = value(found) * direction, found.claim.left * direction
            return self.join(left, combine(*sides, (-direction, found)), right)
        return None

    def by_cases(self, left: View, right: View) -> Fact | None:
        """Suppose that the simpler objective rises, stays or falls, and see that the other does."""
        direction = left.direction * right.direction
        pairs = [self.pair(view.objective) for view in (left, right)]
        claim = Claim(make("order", *pairs[0]), ZERO, make("order", *pairs[1]) * direction)
        simpler = int(self.moving_part(left.objective).key > self.moving_part(right.objective).key)
        gap = pairs[simpler][0] - pairs[simpler][1]
        branches = []
        with suppress(Stuck):
            for change in (1, 0, -1):
                inner = self.scope.assume([Claim(gap, sign_of(change))])
                if inner.absurd:
                    branches.append(inner.absurd)
                    continue
                changes = [change if side == simpler else change * direction for side in (0, 1)]
                first, last = (
                    inner.by("order_value", *u, c) for u, c in zip(pairs, changes, strict=True)
                )
                branches.append(combine(claim.left, claim.right, (1, first), (-direction, last)))
            middle = infer("cases", (claim, gap, POS, ZERO, NEG), [unknown_sign(gap), *branches])
            return self.join(left, middle, right)
        return None

    def by_sign_of_constant(self, views: list[View]) -> Fact | None:
        """A constant factor of either sign, as in (L^a - 1)/a, is taken one sign at a time."""
        claim = Claim(self.sides[0], ZERO, self.sides[1])
        parts = (self.moving_part(view.objective) for view in views)
        factors = (u for part in parts for u, _ in self.scope.factor(part)[1])
        fixed = next(
            (u for u in factors if u and not self.moves(u) and not self.strict_sign(u)), None
        )
        if fixed is None or self.scope.splits < MAX_SPLITS - 1:
            return None
        fixed = fixed.atom.args[0] if fixed.atom and fixed.atom.head in ("inv", "abs") else fixed
        cover = self.scope.sign(fixed)
        branches = [sign for sign in (ZERO, POS, NEG) if sign & signs(cover)]
        with suppress(Stuck):
            places = (self.scope.assume([Claim(fixed, sign)]) for sign in branches)
            found = [inner.absurd or _Ranking(inner, *self.sides).prove(1) for inner in places]
            return infer("cases", (claim, fixed, *branches), [cover, *found])
        return None
