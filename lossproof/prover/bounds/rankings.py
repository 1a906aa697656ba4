"""Two objectives rank alike if one is a function of the other whose slope has a sign."""

from __future__ import annotations

from lossproof.kernel import suppose
from lossproof.kernel.logic import Claim, Fact
from lossproof.kernel.terms import NEG, POS, ZERO, Term, make, substitute
from lossproof.prover.bounds import methods
from lossproof.prover.bounds.calculus import Curve, new_variable, rise
from lossproof.prover.bounds.inequality import Inequality
from lossproof.prover.bounds.solving import zeros
from lossproof.prover.facts import combine, infer, signs, unknown_sign
from lossproof.prover.sampling import unknowns
from lossproof.prover.tactics.monotone import Objectives

_ORDERS = {POS: 1, ZERO: 0, NEG: -1}


def by_slope(objectives: Objectives, outer: Term, inner: Term, direction: int) -> Fact | None:
    """order(outer) = direction · order(inner)."""
    scope = objectives.scope
    if (curve := _as_function(objectives, outer * direction, inner)) is None:
        return None
    values, points = objectives.pair(outer), objectives.pair(inner)
    change = (values[0] - values[1]) * direction
    if (same := scope.equal(change, curve.at(points[0]) - curve.at(points[1]))) is None:
        return None
    goal = Inequality(scope, change, POS, methods.DEPTHS[0], methods.solve)
    claim = Claim(make("order", *values), ZERO, make("order", *points) * direction)
    gap, branches = points[0] - points[1], []
    for sign, order in _ORDERS.items():
        side = suppose(Claim(gap, sign))
        if (moved := rise(goal, curve, points[1], points[0], side, POS, order)) is None:
            return None
        known = combine(*values, (direction, same), (direction, moved))
        first = infer("order_value", (*values, order * direction), [known])
        second = infer("order_value", (*points, order), [side])
        branches.append(combine(claim.left, claim.right, (1, first), (-direction, second)))
    return infer("cases", (claim, gap, *_ORDERS), [unknown_sign(gap), *branches])


def _as_function(objectives: Objectives, outer: Term, inner: Term) -> Curve | None:
    """A guess at φ with outer = φ(inner), by solving inner = z for something that moves."""
    scope = objectives.scope
    z = new_variable(scope, *objectives.pair(outer), *objectives.pair(inner))
    place = scope.assume([Claim(z.term, signs(scope.sign(inner)))], (z,))
    plain = inner.atom.args[0] if inner.atom and inner.atom.head == "abs" else inner
    moving = [a for a in unknowns(scope.tidy(plain)) if objectives.moves(a) and not a.integer]
    for atom in moving[:1]:
        for solution in zeros(place, plain - z.term, atom):
            body = place.tidy(substitute(scope.tidy(outer), {atom: solution}))
            if not objectives.moves(body):
                return Curve.of(z, body)
    return None
