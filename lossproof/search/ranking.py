"""Show that two objectives rank parameters alike.

Each objective is taken through a few increasing maps, such as log, exp and powers, until one of
its views is a positive multiple of a view of the other, plus a constant.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice, product, zip_longest
from typing import NamedTuple

from lossproof.kernel.logic import Claim, Fact, Goal
from lossproof.kernel.terms import (
    NEG,
    POS,
    ZERO,
    Atom,
    Term,
    leaf,
    lift,
    make,
    multiply,
    sign_of,
    substitute,
)
from lossproof.search import decide, factoring, signing
from lossproof.search.facts import (
    Stuck,
    chain,
    combine,
    flip,
    infer,
    same,
    signs,
    unknown_sign,
    value,
)
from lossproof.search.scope import MAX_SPLITS, Scope
from lossproof.search.shapes import ONE, by_factors, inside, primitive, select

MAX_VIEWS = 12
MAX_SCALES = 6


class View(NamedTuple):
    """`objective` is ranked as the original is, or in reverse if `direction` is -1."""

    objective: Term
    direction: int
    # The parent is scale · map(objective); or, if not `down`, objective is map(parent/scale).
    parent: View | None = None
    scale: Term = ONE
    map: tuple = ()
    down: bool = True
    inner: Term = ONE


def is_ranking(claim: Claim) -> bool:
    return any(a.head == "order" for a in claim.left.atoms)


def prove(scope: Scope, claim: Claim, depth: int) -> Fact:
    start = same(claim.left)
    visited = set()
    while value(start) != claim.right and value(start) not in visited:
        visited.add(value(start))
        earlier = next((a for a in scope.means.cited if a.terms[0] == value(start)), None)
        if earlier is None:
            break
        scope.means.consulted[earlier] = None
        start = chain(start, scope.by("instance", earlier))
    if value(start) == claim.right:
        return start
    return chain(start, _Ranking(scope, value(start), claim.right).prove(depth))


class _Ranking:
    def __init__(self, scope: Scope, left: Term, right: Term) -> None:
        self.scope, self.sides = scope, (left, right)
        primed = sorted(
            (a for a in left.free | right.free if a.label.tag == "'"), key=lambda a: a.key
        )
        self.primes = {leaf(a.head, a.label._replace(tag="")): a.term for a in primed}

    def moves(self, thing: Term | Atom) -> bool:
        return not thing.free.isdisjoint(self.primes)

    def pair(self, term: Term) -> tuple[Term, Term]:
        return term, substitute(term, self.primes)

    def moving_part(self, term: Term) -> Term:
        return select(self.scope.tidy(term), lambda m: any(self.moves(a) for a, _ in m))

    def prove(self, depth: int) -> Fact:
        streams = [
            self.views(View(u.atoms[0].args[0], int(sum(u.parts.values())))) for u in self.sides
        ]
        seen: tuple[list[View], list[View]] = [], []
        pairs = []
        for views in islice(zip_longest(*streams), MAX_VIEWS):
            for side, view in enumerate(views):
                if view is not None:
                    seen[side].append(view)
                    new = [(other, view) if side else (view, other) for other in seen[1 - side]]
                    pairs += new
                    for left, right in new:
                        if found := self.link(left, right, 0):
                            return found
        # Only with these atoms can equal objectives have different normal forms.
        hidden = {"test", "abs", "pow", "prod", "inv", "log"}
        for left, right in pairs[:MAX_SCALES] if depth else ():
            atoms = inside(*(self.moving_part(view.objective) for view in (left, right)))
            if not any(a.head in hidden and self.moves(a) for a in atoms):
                continue
            if found := self.link(left, right, 1):
                return found
        for left, right in reversed(pairs[:MAX_SCALES]) if depth else ():
            if found := self.by_cases(left, right):
                return found
        if depth and (found := self.by_sign_of_constant(seen[0] + seen[1])):
            return found
        raise Stuck(Claim(self.sides[0], ZERO, self.sides[1]))

    def views(self, first: View) -> Iterator[View]:
        pending, seen = [first], set()
        for view in pending:
            moving = self.moving_part(view.objective)
            key = primitive(moving)[1] if moving else moving
            if key not in seen:
                seen.add(key)
                yield view
                pending += self.unwrap(view, moving) if moving else ()

    def strict_sign(self, term: Term) -> int:
        return {POS: 1, NEG: -1}.get(signs(signing.sign(self.scope, term)), 0)

    def unwrap(self, view: View, moving: Term) -> Iterator[View]:
        factors = factoring.factor(self.scope, moving)[1]
        scale = multiply(u**n for u, n in factors if not self.moves(u))
        factors = [(u, n) for u, n in factors if self.moves(u)]
        core = multiply(u**n for u, n in factors)
        if not (turn := self.strict_sign(scale)):
            return
        found = signs(signing.sign(self.scope, core))
        side = 1 if not found & NEG else -1 if not found & POS else 0

        def down(inner: Term, sign: int, *map_: object) -> View:
            return View(inner, view.direction * turn * sign, view, scale * sign, map_)

        def up(inner: Term, by: Term, sign: int, *map_: Term | str) -> View:
            mapped = make(str(map_[0]), inner, *map_[1:])  # type: ignore[arg-type]
            return View(mapped, view.direction * turn * sign, view, by, map_, False, inner)

        if found in (NEG, POS):
            yield down(make("log", core * side), side, "exp")
        if all(len(m) == 1 and m[0][0].head == "log" and m[0][1] == 1 for m in core.parts):
            yield up(core, scale, 1, "exp")
        degree = math.lcm(*map(_root_degree, core.atoms))
        if degree > 1 and side and len(core.parts) == 1:
            yield up(core * side, scale * side, side, "pow", lift(degree))
        if (n := math.gcd(*(n for _, n in factors))) > 1:
            root = multiply(u ** (k // n) for u, k in factors)
            yield down(root if n % 2 else make("abs", root), 1, "pow", lift(n))
        if core.atom and core.atom.head in ("erf", "atan", "pow"):
            inner, *exponent = core.atom.args
            if not any(map(self.moves, exponent)):
                yield down(inner, 1, core.atom.head, *exponent)

    def scales(self, left: Term, right: Term, guess: bool) -> list[Term]:
        """Constants c for which the left may be c times the right."""
        here, there = (by_factors(u, self.moves) for u in (left, right))
        pairs = [(here[m], there[m]) for m in here if m in there]
        if not guess:
            return (
                [a * make("inv", b) for a, b in pairs[:1]]
                if here.keys() == there.keys() and pairs
                else [ONE][: not here and not there]
            )
        pairs += product(here.values(), there.values())
        ratios = [self.scope.tidy(a * make("inv", b)) for a, b in pairs[: MAX_SCALES * 2]]
        guesses = [ONE, *ratios, *(r * k for r in ratios for k in (2, Fraction(1, 2)))]
        return list(dict.fromkeys(u * self.strict_sign(u) for u in guesses if self.strict_sign(u)))[
            :MAX_SCALES
        ]

    def link(self, left: View, right: View, depth: int) -> Fact | None:
        direction = left.direction * right.direction
        parts = [self.moving_part(view.objective) for view in (left, right)]
        for scale in self.scales(parts[0], parts[1], depth > 0):
            scale = scale * direction if depth or not parts[0] else scale
            if self.strict_sign(scale) != direction:
                continue
            with suppress(Stuck):
                return self.join(
                    left, self.scaled(left.objective, right.objective, scale, depth), right
                )
        return None

    def join(self, left: View, middle: Fact, right: View) -> Fact:
        here, there = (sum(u.parts.values()) for u in self.sides)
        first, last = self.justify(left), self.justify(right)
        return combine(*self.sides, (here, first), (left.direction, middle), (-there, last))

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
        factors = (u for part in parts for u, _ in factoring.factor(self.scope, part)[1])
        fixed = next(
            (u for u in factors if u and not self.moves(u) and not self.strict_sign(u)), None
        )
        if fixed is None or self.scope.splits < MAX_SPLITS - 1:
            return None
        fixed = fixed.atom.args[0] if fixed.atom and fixed.atom.head in ("inv", "abs") else fixed
        cover = signing.sign(self.scope, fixed)
        branches = [sign for sign in (ZERO, POS, NEG) if sign & signs(cover)]
        with suppress(Stuck):
            places = (self.scope.assume([Claim(fixed, sign)]) for sign in branches)
            found = [inner.absurd or _Ranking(inner, *self.sides).prove(1) for inner in places]
            return infer("cases", (claim, fixed, *branches), [cover, *found])
        return None

    def scaled(self, outer: Term, inner: Term, scale: Term, depth: int) -> Fact:
        """order(outer) = ±order(inner), for outer = scale · inner + a constant."""
        (a, b), (c, d) = self.pair(outer), self.pair(inner)
        claim = Claim(a - b, ZERO, scale * make("group", c - d))
        same_gap = decide.solve(self.scope, Goal(claim), depth=depth)
        sign = POS if self.strict_sign(scale) > 0 else NEG
        return self.scope.by("order_scaled", a, b, c, d, scale, sign, using=[same_gap])

    def justify(self, view: View) -> Fact:
        """order(the original) = ±order(the view)."""
        if view.parent is None:
            return same(make("order", *self.pair(view.objective)))
        head, *exponent = view.map
        inner = view.objective if view.down else view.inner
        target = make(head, inner, *exponent) if view.down else inner
        rescaled = self.scaled(view.parent.objective, target, view.scale, 1)
        mapped = self.scope.by("order_increasing", head, *self.pair(inner), *exponent)
        before = self.justify(view.parent)
        a, b = (sum(value(fact).parts.values()) for fact in (before, rescaled))
        result = make("order", *self.pair(view.objective)) * (a * b)
        return combine(
            before.claim.left,
            result,
            (1, before),
            (a, rescaled),
            (a * b, mapped if view.down else flip(mapped)),
        )


def _root_degree(atom: Atom) -> int:
    exponent = atom.args[1].number if atom.head == "pow" else None
    return 2 if atom.head == "abs" else exponent.denominator if exponent else 1
