"""Inequalities by the mean value theorem.

One unknown is moved to an anchor, such as a stationary point or an end of its range. The
inequality holds if it holds there, and the term does not rise on the way. The sign of the slope
is an inequality too, so a second derivative needs no method of its own.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple

from lossproof.kernel import KernelError, suppose
from lossproof.kernel.bounds import differentiated
from lossproof.kernel.calculus import differentiate
from lossproof.kernel.domains import Domain
from lossproof.kernel.limits import spend
from lossproof.kernel.logic import Assumption, Claim, Fact, Goal
from lossproof.kernel.terms import (
    NEG,
    NONNEG,
    NONZERO,
    POS,
    ZERO,
    Atom,
    Term,
    add,
    fresh,
    is_random,
    lift,
    make,
    multiply,
    substitute,
)
from lossproof.prover.bounds import estimates
from lossproof.prover.bounds.inequality import Inequality
from lossproof.prover.bounds.solving import mentions, zeros
from lossproof.prover.context import BY_FACTORS, Scope
from lossproof.prover.facts import Stuck, backward, combine, forward, infer, scaled, signs
from lossproof.prover.polynomials import NIL, ONE, inside, is_closed, linear_in
from lossproof.prover.sampling import FORMULAS, sign_at, unknowns, value_at

MAX_MOVED = 5
MAX_ROUTES = 3
_LANDMARKS = (NIL, ONE, -ONE, lift(Fraction(1, 2)))
_WAYPOINTS = (0.03, 0.3, 0.65, 1.0)  # of the way from the anchor
_SIDES = {POS: 1, NEG: -1}


class Curve(NamedTuple):
    """A function of one real variable."""

    variable: Atom
    body: Term
    slope: Term
    smooth: list[Goal]

    @classmethod
    def of(cls, variable: Atom, body: Term) -> Curve | None:
        try:
            goals, slope = differentiate(body, variable, body.free)
        except KernelError:
            return None
        return cls(variable, body, slope, goals)

    def at(self, point: Term) -> Term:
        return substitute(self.body, {self.variable: point})

    @property
    def is_opaque(self) -> bool:
        """It moves inside a sum or an unknown function, where samples cannot follow."""
        return any(self.variable in a.free for a in unknowns(self.body) if a.args)

    def slope_at(self, point: Term) -> Term:
        return substitute(self.slope, {self.variable: point})


class CurvePoint(NamedTuple):
    """The term is the curve's value at the point."""

    curve: Curve
    point: Term
    anchor: Term


def new_variable(scope: Scope, *terms: Term) -> Atom:
    return fresh(scope.taken.union(*(term.free for term in terms)), integer=False)


def by_mean_value(goal: Inequality) -> Fact | None:
    scope, term = goal.scope, goal.term
    curves = dict(_curves(scope, term))
    routes = (route for moved, curve in curves.items() for route in _routes(goal, moved, curve))
    for route in islice(routes, MAX_ROUTES):
        if found := _along(goal, route):
            return found
    return None


def from_a_limit(goal: Inequality) -> Fact | None:
    """Where the anchor is at infinity, or at a root's edge, another variable puts it at 0."""
    scope, term = goal.scope, goal.term
    for moved, curve in islice(_curves(scope, term), MAX_ROUTES):
        z, u = curve.variable.term, moved.term
        changes = [(make("exp", u * side), make("log", z) * side) for side in (1, -1)]
        if scope.has(u, POS, BY_FACTORS):
            changes = [(make("inv", u), make("inv", z)), (make("pow", u, Fraction(1, 2)), z * z)]
        positive = scope.assume([Claim(z, POS)], (curve.variable,))
        for point, inverse in changes:
            changed = Curve.of(curve.variable, positive.tidy(curve.at(inverse)))
            if changed and _is_promising(
                goal, route := CurvePoint(changed, scope.tidy(point), NIL)
            ):
                same = scope.equal(term, changed.at(route.point), depth=0)
                if same and (found := _along(goal, route)):
                    return backward(same, found)
    return None


def on_each_side_of_a_turn(goal: Inequality) -> Fact | None:
    """Where no one anchor serves, each side of a stationary point may have its own."""
    scope = goal.scope
    for moved, curve in islice(_curves(scope, goal.term), 1):
        if scope.splits <= 0 or next(_routes(goal, moved, curve), None):
            return None
        for turn in zeros(scope, curve.slope_at(moved.term), moved):
            gap = scope.tidy(moved.term - turn)
            if estimates.signs_taken(scope, gap) & (NEG | POS) == NEG | POS:
                return goal.by_cases(scope.sign(gap, effort=BY_FACTORS), (POS, NEG | ZERO))
    return None


def _curves(scope: Scope, term: Term) -> Iterator[tuple[Atom, Curve]]:
    """The term as a function of each real unknown, starting with the latest interval's point."""
    atoms = [a for a in inside(term) if estimates.is_independent(a) and is_closed(a)]
    atoms = [a for a in atoms if not is_random(a.term)]  # in an event, X[i] is not a number
    atoms += [a for a in unknowns(term) if a not in atoms]
    z = new_variable(scope, term)
    curves = [(a, Curve.of(z, substitute(term, {a: z.term}))) for a in atoms if not a.integer]
    if all(map(estimates.is_independent, unknowns(term))):
        curves += [(a, Curve.of(z, _as_real(term, a, z))) for a in unknowns(term) if a.integer]

    # What is known to differ from some value is moved last, when that makes the bound strict.
    apart = [source.fact.claim.gap for source in scope.sources if signs(source.fact) == NONZERO]

    def simplicity(option: tuple[Atom, Curve]) -> tuple[int, bool, bool, bool, int]:
        atom, curve = option
        is_apart = any(mentions(gap, atom) for gap in apart)
        return -estimates.nesting(atom), atom.integer, atom.head == "sum", is_apart, curve.slope.key

    yield from sorted(((a, curve) for a, curve in curves if curve), key=simplicity)[:MAX_MOVED]


def _as_real(term: Term, whole: Atom, z: Atom) -> Term:
    """Put z for an integer, except where only an integer may stand."""

    def power(a: Atom, n: Any) -> Term:
        if a.head not in FORMULAS:
            return (z if a is whole else a).term ** n
        arguments = [_as_real(u, whole, z) for u in a.args]
        return make("exp", arguments[0] * n) if a.head == "exp" else make(a.head, *arguments) ** n

    return add(multiply(power(a, n) for a, n in m) * c for m, c in term.parts.items())


def _routes(goal: Inequality, moved: Atom, curve: Curve) -> Iterator[CurvePoint]:
    scope, seen = goal.scope, set()
    for guess in _anchors(goal, moved, curve):
        anchor = scope.tidy(guess)
        if anchor not in seen and not mentions(anchor, moved):
            seen.add(anchor)
            if _is_promising(goal, route := CurvePoint(curve, moved.term, anchor)):
                yield route


def _anchors(goal: Inequality, moved: Atom, curve: Curve) -> Iterator[Term]:
    scope = goal.scope
    edges = (u for bound in scope.bounds_on(moved) for u in zeros(scope, bound.claim.gap, moved, 1))
    turns = zeros(scope, curve.slope_at(moved.term), moved)
    for source in (edges, turns) if estimates.nesting(moved) else (turns, edges):
        yield from source
    yield from (a.term for a in inside(goal.term) if estimates.is_independent(a) and is_closed(a))
    yield from _LANDMARKS


def _is_promising(goal: Inequality, route: CurvePoint) -> bool:
    """Whether the numbers agree that the term is not negative at the anchor, and rises from it."""
    curve, end, anchor = route
    if curve.is_opaque:
        at_anchor = goal.scope.tidy(curve.at(anchor))
        return not at_anchor or not goal.scope.tidy(curve.slope_at(anchor))
    tried = 0
    for point in estimates.points(goal.scope, goal.term, anchor):
        start, finish = (value_at(u, point) for u in (anchor, end))
        if not (level := sign_at(curve.body, point | {curve.variable: start})):
            continue
        tried += 1
        spend(len(curve.slope.parts))
        falling = NEG if finish > start else POS
        places = (start + (finish - start) * share for share in _WAYPOINTS)
        slopes = (sign_at(curve.slope, point | {curve.variable: u}) for u in places)
        if level == NEG or (finish != start and falling in slopes):
            return False
    return tried > 0


def _along(goal: Inequality, route: CurvePoint) -> Fact | None:
    curve, end, anchor = route
    scope, start = goal.scope, curve.at(anchor)
    if (base := goal.show(start, NONNEG)) is None:
        return None
    order = scope.sign(end - anchor)
    if signs(order) & ZERO and signs(base) == NONNEG:
        base = goal.show(start) or base
    needed = NONNEG if goal.is_met_by(base) else POS
    branches = [sign for sign in (ZERO, POS, NEG) if sign & signs(order)]
    found = []
    for branch in branches:
        side, first = suppose(Claim(order.claim.gap, branch)), base
        if branch == ZERO and needed == POS:
            if (strictly := goal.show(start, POS, scope.assume([side.claim]))) is None:
                return None
            first = strictly
        if (change := rise(goal, curve, anchor, end, side, needed)) is None:
            return None
        found.append(combine(curve.at(end), NIL, (1, first), (1, change)))
    claim = Claim(curve.at(end), goal.wanted)
    return infer("cases", (claim, order.claim.gap, *branches), [order, *found])


def least_at(goal: Inequality, curve: Curve, anchor: Term, point: Term) -> Fact | None:
    """curve(point) ≥ curve(anchor), on whichever side of the anchor the point is."""
    order = goal.scope.sign(point - anchor, effort=BY_FACTORS)
    branches = [sign for sign in (ZERO, POS, NEG) if sign & signs(order)]
    found = []
    for branch in branches:
        side = suppose(Claim(order.claim.gap, branch))
        if (change := rise(goal, curve, anchor, point, side, NONNEG)) is None:
            return None
        found.append(change)
    claim = Claim(curve.at(point), NONNEG, curve.at(anchor))
    return infer("cases", (claim, order.claim.gap, *branches), [order, *found])


def rise(
    goal: Inequality, curve: Curve, anchor: Term, point: Term, side: Fact, wanted: int, way: int = 1
) -> Fact | None:
    """way · (curve(point) - curve(anchor)) is as wanted, or 0, given the sign of point - anchor."""
    if signs(side) == ZERO:
        same = Claim(point, ZERO, anchor)
        return infer("congruence", (curve.body, (curve.variable, same)), [side])
    direction = _SIDES[signs(side)]
    low, high = (anchor, point)[::direction]
    found = _change_between(
        goal, curve, low, high, scaled(side, direction), direction * way, wanted
    )
    return found and scaled(found, direction)


def learn_edges(scope: Scope, curve: Curve, point: Term) -> dict[Term, Fact]:
    """On which side of each pole or kink of the curve a point lies."""
    found = {}
    for edge in dict.fromkeys(smooth.claim.gap for smooth in curve.smooth if not smooth.fresh):
        there = substitute(edge, {curve.variable: point})
        found[edge] = scope.sign(there)
        scope.learn(forward(found[edge], scope.form(there)))
    return found


def _change_between(
    goal: Inequality, curve: Curve, low: Term, high: Term, order: Fact, direction: int, wanted: int
) -> Fact | None:
    """The sign of curve(high) - curve(low), from direction · slope being as wanted."""
    scope, z = goal.scope, curve.variable
    domain = Domain(z, low, high)
    at_ends = [learn_edges(scope, curve, end) for end in (low, high)]

    def meet_condition(condition: Goal) -> Fact:
        if condition == Goal(order.claim):
            return order
        if not condition.fresh:
            return scope.solve(condition)
        between = condition.hypotheses[:2]
        inner = scope.assume(between, (z,))
        for bound, side, facts in zip(between, (1, -1), at_ends, strict=True):
            for edge, fact in facts.items():
                if line := linear_in(edge, z):
                    known = combine(edge, NIL, (1, fact), (line[0] * side, suppose(bound)))
                    inner.learn(forward(known, inner.form(edge)))
        if condition.hypotheses != domain.inside():
            return scope.solve(condition)
        if (rising := goal.show(condition.claim.gap * direction, wanted, inner)) is None:
            raise Stuck(condition.claim)
        return scaled(rising, direction)

    slopes = wanted if direction > 0 else wanted & ZERO | NEG
    with suppress(Stuck, KernelError):
        arguments = (domain, curve.body, slopes, *_witnesses(scope, curve))
        return infer("mean_value", arguments, meet_condition)
    return None


def _witnesses(scope: Scope, curve: Curve) -> list[Assumption]:
    """For each unknown function that moves, an assumption about its derivative."""
    moving = (a for a in inside(curve.body) if a.head == "apply" and curve.variable in a.free)
    needed, found = {a.args[0] for a in moving}, []
    for source in scope.sources:
        for assumption in (h for h in source.fact.hypotheses if isinstance(h, Assumption)):
            if covered := needed & differentiated(*assumption.terms):
                needed -= covered
                found.append(assumption)
    return found
