"""Derivatives. Each is a lemma: under these goals, this is its value."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from lossproof.kernel.domains import converges, opened, total
from lossproof.kernel.logic import Claim, Goal
from lossproof.kernel.matrices import MATRICES, OF_MATRICES
from lossproof.kernel.matrix_calculus import MatrixSlopes
from lossproof.kernel.primitives import PRIMITIVES
from lossproof.kernel.rules import equal, within
from lossproof.kernel.terms import (
    ANY,
    BINDERS,
    NEG,
    NONZERO,
    POS,
    ZERO,
    Atom,
    Term,
    add,
    bind,
    lift,
    make,
    multiply,
    require,
    substitute,
    unbind,
)

# For each function of u: its slope, and the signs of u at which it is smooth.
_SLOPES: dict[str, tuple[Any, int]] = {
    "group": (lambda a, u: lift(1), ANY),
    "inv": (lambda a, u: -(a.term**2), NONZERO),
    "polygamma": (lambda a, u: make("polygamma", u, label=a.label + 1), POS),
    **{head: (primitive.slope, primitive.smooth) for head, primitive in PRIMITIVES.items()},
}


def differentiate(term: Term, variable: Atom, taken: frozenset[Atom]) -> tuple[list[Goal], Term]:
    """The derivative by a variable or an array entry, and goals that make `term` smooth there.

    The ranges in `term` must be in order, as `reading` makes sure.
    """
    entry = variable.args[1:]
    (base,) = variable.args[0].free if entry else (variable,)
    require(not base.integer, f"{base.label.text} is an integer, so it has no derivative")
    require(
        all(a.head != "density" for a in _inside(term)),
        "a density must be replaced by its formula before it is differentiated",
    )
    goals: list[Goal] = []

    def need(claim: Claim, place: Goal) -> None:
        # Σ |w[j]| is smooth in w[c] unless the kink is at j = c.
        for case in _coincidences(claim.gap, base, entry):
            goals.append(Goal(claim, place.hypotheses + case, place.fresh))

    def of_term(inner: Term, place: Goal, kinks: bool) -> Term:
        slopes = []
        for monomial, coefficient in inner.parts.items():
            # Tests are shown to be locally constant, so a branch matters only where it is taken.
            tests = tuple(Claim(a.args[0], a.label) for a, _ in monomial if a.head == "test")
            branch = place._replace(hypotheses=place.hypotheses + tests)
            for at, (a, n) in enumerate(monomial):
                if base in a.free:
                    lower = ((a, n - 1),) if n != 1 else ()
                    rest = Term({monomial[:at] + lower + monomial[at + 1 :]: coefficient * n})
                    slopes.append(rest * of_atom(a, place if a.head == "test" else branch, kinks))
        return add(slopes)

    def of_atom(a: Atom, place: Goal, kinks: bool) -> Term:
        def slope(u: Term) -> Term:
            return make("group", of_term(u, place, kinks))

        if a is base:
            require(not entry, "a function of a whole array cannot be differentiated")
            return lift(1)
        if a.head == "apply" and a.args[0].atom is base:
            require(len(a.args) == 1 + len(entry), f"{base.label.text} has two shapes")
            moving = any(base in u.free for u in (*a.args[1:], *entry))
            require(not moving, "a subscript depends on the variable")
            pairs = zip(a.args[1:], entry, strict=True)
            return multiply(make("test", here - there, label=ZERO) for here, there in pairs)
        if a.head == "apply":
            return add(
                make("apply", *a.args, label=tuple(sorted((*a.label, at)))) * slope(u)
                for at, u in enumerate(a.args[1:])
                if base in u.free
            )
        if a.head in MATRICES + OF_MATRICES:
            of_number = partial(of_term, kinks=kinks)
            return MatrixSlopes(base, entry, taken | variable.free, of_number, need).of_atom(
                a, place
            )
        if a.head in ("sum", "prod"):
            index, low, high, body = unbind(a, taken | variable.free | set(place.fresh))
            require(base not in low.free | high.free, "a range depends on the variable")
            inside = Goal(place.claim, place.hypotheses + within(index, low, high))
            change = of_term(body, inside._replace(fresh=(*place.fresh, index)), kinks)
            if a.head == "prod":
                change *= bind("prod", index, low, index.term - 1, body)
                change *= bind("prod", index, index.term + 1, high, body)
            return bind("sum", index, low, high, change)
        if a.head in ("integral", "series"):
            return of_total(a, place, kinks)
        if a.head == "mean":
            return of_mean(a, place, kinks)
        known = a.head in (*_SLOPES, "test", "floor", "pow")
        require(known, "{} has no derivative", a.head)
        u = a.args[0]
        if a.head in ("test", "floor"):
            of_term(u, place, True)  # only continuity is needed
            need(Claim(u if a.head == "test" else u - a.term, NONZERO), place)
            return lift(0)
        if a.head == "pow":
            exponent = a.args[1]
            if exponent.integer and base not in exponent.free:
                negative = (*place.hypotheses, Claim(exponent, NEG))
                need(Claim(u, NONZERO), place._replace(hypotheses=negative))
                return exponent * make("pow", u, exponent - 1) * slope(u)
            goals.append(place._replace(claim=Claim(u, POS)))
            rate = slope(exponent) * make("log", u) + exponent * slope(u) * make("inv", u)
            return a.term * make("group", rate)
        formula, smooth = _SLOPES[a.head]
        if smooth != ANY and not (kinks and a.head == "abs"):
            need(Claim(u, smooth), place)
        return formula(a, u) * slope(u)

    def of_mean(a: Atom, place: Goal, kinks: bool) -> Term:
        """As for an integral, that the derivative passes inside is a goal which no rule meets."""
        outcome, at, given, body = unbind(a, taken | variable.free | set(place.fresh))
        require(base not in at.free | given.free, "what is given depends on the variable")
        change = of_term(body, place._replace(fresh=(*place.fresh, outcome)), kinks)
        goals.append(place._replace(claim=equal(make("passes", variable.term, a.term), 1)))
        goals.append(place._replace(claim=Claim(bind("finite", outcome, at, given, change), POS)))
        return bind("mean", outcome, at, given, change)

    def of_total(a: Atom, place: Goal, kinks: bool) -> Term:
        """Leibniz's rule. That the derivative passes inside is a goal, which no rule meets."""
        domain, body = opened(a, taken | variable.free | set(place.fresh))
        z, slope = domain.variable, lift(0)

        def where(*claims: Claim) -> Goal:
            return Goal(place.claim, place.hypotheses + claims, (*place.fresh, z))

        if base in body.free:
            start = len(goals)
            for way in domain.either_way():
                change = of_term(body, where(*way.inside()), kinks)
            if not z.integer and all(b.head != "test" for b in _inside(body)):
                # The integrand is continuous, so one kink in the range does no harm.
                goals[start:] = [goal for goal in goals[start:] if not _is_kink(goal, body, z)]
            goals.append(place._replace(claim=equal(make("passes", variable.term, a.term), 1)))
            goals.append(place._replace(claim=converges(domain, change)))
            slope = total(domain, change)
        for end, side in ((domain.low, -1), (domain.high, 1)):
            if end is not None and base in end.free:
                require(not z.integer, "a range depends on the variable")
                there = where(equal(z.term, end))
                of_term(body, there, kinks)
                for goal in differentiate(body, z, taken | body.free | set(there.fresh))[0]:
                    hypotheses = there.hypotheses + goal.hypotheses
                    goals.append(Goal(goal.claim, hypotheses, there.fresh + goal.fresh))
                slope += substitute(body, {z: end}) * of_term(end, place, kinks) * side
        return slope

    return goals, of_term(term, Goal(equal(0, 0)), False)


def _inside(term: Term) -> set[Atom]:
    return {inner for a in term.atoms for arg in a.args for inner in _inside(arg)} | {*term.atoms}


def _is_kink(goal: Goal, body: Term, z: Atom) -> bool:
    """The goal is u ≠ 0 for an |u| in the body, and fails at one value of z alone."""
    u = goal.claim.gap
    slope = u.parts.get(((z, 1),), 0)
    uses = {a.head for a in _inside(body) if a.args[:1] == (u,)} - {"group"}
    is_linear = slope != 0 and z not in (u - z.term * slope).free
    return goal.claim.signs == NONZERO and uses == {"abs"} and is_linear


def _coincidences(term: Term, base: Atom, entry: tuple[Term, ...]) -> list[tuple[Claim, ...]]:
    """The cases in which a term moves with the array entry; one empty case means always."""

    def uses(inner: Term) -> Iterator[Atom]:
        for a in inner.atoms:
            if a.head in BINDERS or (a.head == "apply" and a.args[0].atom is base):
                yield from [a] * (base in a.free)
            else:
                yield from (use for arg in a.args for use in uses(arg))

    found = list(dict.fromkeys(uses(term))) if entry else []
    if not found or any(a.head in BINDERS or len(a.args) != 1 + len(entry) for a in found):
        return [()]
    return [tuple(map(equal, a.args[1:], entry)) for a in found]
