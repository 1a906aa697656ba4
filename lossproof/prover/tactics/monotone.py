"""An objective as it looks through increasing maps, such as log, exp and powers."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from lossproof.kernel.logic import Claim, Fact, Goal
from lossproof.kernel.primitives import KEEPS_SIGN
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
    substitute,
)
from lossproof.prover.context import Scope
from lossproof.prover.facts import combine, flip, same, signs, value
from lossproof.prover.polynomials import ONE, primitive, select


class View(NamedTuple):
    """`objective` is ranked as the original is, or in reverse if `direction` is -1."""

    objective: Term
    direction: int
    parent: View | None = None
    scale: Term = ONE
    map: tuple = ()  # an increasing function's head, and its exponent if it is a power
    # With `inner`, the parent is scale · inner and the objective is map(inner).
    # Without, the parent is scale · map(objective). Both hold up to a constant.
    inner: Term | None = None


class Objectives:
    """Terms as functions of the parameters, which a ranking takes at two values."""

    def __init__(self, scope: Scope, free: frozenset[Atom]) -> None:
        self.scope = scope
        primed = sorted((a for a in free if a.is_second), key=lambda a: a.key)
        self.primes = {leaf(a.head, a.label._replace(tag="")): a.term for a in primed}

    def moves(self, thing: Term | Atom) -> bool:
        return not thing.free.isdisjoint(self.primes)

    def pair(self, term: Term) -> tuple[Term, Term]:
        return term, substitute(term, self.primes)

    def moving_part(self, term: Term) -> Term:
        return select(self.scope.tidy(term), lambda m: any(self.moves(a) for a, _ in m))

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
        return {POS: 1, NEG: -1}.get(signs(self.scope.sign(term)), 0)

    def unwrap(self, view: View, moving: Term) -> Iterator[View]:
        factors = self.scope.factor(moving)[1]
        scale = multiply(u**n for u, n in factors if not self.moves(u))
        factors = [(u, n) for u, n in factors if self.moves(u)]
        core = multiply(u**n for u, n in factors)
        if not (turn := self.strict_sign(scale)):
            return
        found = signs(self.scope.sign(core))
        side = 1 if not found & NEG else -1 if not found & POS else 0

        def down(inner: Term, sign: int, *map_: object) -> View:
            return View(inner, view.direction * turn * sign, view, scale * sign, map_)

        def up(sign: int, head: str, *exponent: Term) -> View:
            mapped = make(head, core * sign, *exponent)
            return down(mapped, sign, head, *exponent)._replace(inner=core * sign)

        if found in (NEG, POS):
            yield down(make("log", core * side), side, "exp")
        if all(len(m) == 1 and m[0][0].head == "log" and m[0][1] == 1 for m in core.parts):
            yield up(1, "exp")
        degree = math.lcm(*map(_root_degree, core.atoms))
        if degree > 1 and side and len(core.parts) == 1:
            yield up(side, "pow", lift(degree))
        if (n := math.gcd(*(n for _, n in factors))) > 1:
            root = multiply(u ** (k // n) for u, k in factors)
            yield down(root if n % 2 else make("abs", root), 1, "pow", lift(n))
        if core.atom and core.atom.head in ("pow", *KEEPS_SIGN):
            inner, *exponent = core.atom.args
            if not any(map(self.moves, exponent)):
                yield down(inner, 1, core.atom.head, *exponent)

    def scaled(self, outer: Term, inner: Term, scale: Term, depth: int) -> Fact:
        """order(outer) = ±order(inner), for outer = scale · inner + a constant."""
        (a, b), (c, d) = self.pair(outer), self.pair(inner)
        claim = Claim(a - b, ZERO, scale * make("group", c - d))
        same_gap = self.scope.solve(Goal(claim), depth=depth)
        sign = POS if self.strict_sign(scale) > 0 else NEG
        return self.scope.by("order_scaled", a, b, c, d, scale, sign, using=[same_gap])

    def justify(self, view: View) -> Fact:
        """order(the original) = ±order(the view)."""
        if view.parent is None:
            return same(make("order", *self.pair(view.objective)))
        head, *exponent = view.map
        inner = view.inner or view.objective
        target = view.inner or make(head, inner, *exponent)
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
            (a * b, flip(mapped) if view.inner else mapped),
        )


def _root_degree(atom: Atom) -> int:
    exponent = atom.args[1].number if atom.head == "pow" else None
    return 2 if atom.head == "abs" else exponent.denominator if exponent else 1
