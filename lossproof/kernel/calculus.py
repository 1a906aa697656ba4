"""Derivatives and Gaussian integrals. Each is a lemma: under these goals, this is its value."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from lossproof.kernel.logic import Claim, Goal
from lossproof.kernel.primitives import PRIMITIVES, ROOT_PI
from lossproof.kernel.rules import equal, within
from lossproof.kernel.terms import (
    ANY,
    BINDERS,
    NEG,
    NONZERO,
    POS,
    ZERO,
    Atom,
    KernelError,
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

MAX_MOMENT = 64
_HALF = Fraction(1, 2)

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
        all(a.head != "random" for a in term.free),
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
        if a.head in ("sum", "prod"):
            index, low, high, body = unbind(a, taken | variable.free | set(place.fresh))
            require(base not in low.free | high.free, "a range depends on the variable")
            inside = Goal(place.claim, place.hypotheses + within(index, low, high))
            change = of_term(body, inside._replace(fresh=(*place.fresh, index)), kinks)
            if a.head == "prod":
                change *= bind("prod", index, low, index.term - 1, body)
                change *= bind("prod", index, index.term + 1, high, body)
            return bind("sum", index, low, high, change)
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

    return goals, of_term(term, Goal(equal(0, 0)), False)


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


def integrate(term: Term, z: Atom, whole_line: bool) -> tuple[list[Goal], Term]:
    """The integral over z > 0, or all z, of powers of z times exp(-a z² + b z) or exp(-a |z|)."""
    if whole_line and make("abs", z.term).atom in _inside(term):
        size = make("abs", z.term).atom or z
        (goals, right), (more, left) = (
            integrate(substitute(term, {z: z.term * side, size: z.term}), z, False)
            for side in (1, -1)
        )
        return goals + more, left + right
    goals, integrals = [], []
    for monomial, coefficient in term.parts.items():
        varying = [factor for factor in monomial if z in factor[0].free]
        constant = Term({tuple(f for f in monomial if f not in varying): coefficient})
        n = int(dict(varying).get(z, 0))
        exponent = add(a.args[0] * power for a, power in varying if a.head == "exp")
        up, down = (substitute(exponent, {z: lift(side)}) for side in (1, -1))
        a, b = (up + down) * -_HALF, (up - down) * _HALF
        if not (
            all(factor.head == "exp" or factor is z for factor, _ in varying)
            and exponent == b * z.term - a * z.term**2
            and (whole_line or not (a and b))
            and n <= MAX_MOMENT
        ):
            raise KernelError("only Gaussian and exponential moments can be integrated")
        if whole_line:
            moments = [lift(0), ROOT_PI * make("pow", a, -_HALF)]
            moments[1] *= make("exp", b * b * make("inv", a * 4))
            for k in range(n):
                moments.append((b * moments[-1] + moments[-2] * k) * make("inv", a * 2))
            value = moments[-1]
        elif a:
            value = make("gamma", _HALF * (n + 1)) * make("pow", a, -_HALF * (n + 1)) * _HALF
        else:
            value = make("inv", -b) ** (n + 1) * math.factorial(n)
        goals.append(Goal(Claim(a if a or whole_line else -b, POS)))
        integrals.append(constant * value)
    return goals, add(integrals)


def _inside(term: Term) -> set[Atom]:
    return {inner for a in term.atoms for arg in a.args for inner in _inside(arg)} | {*term.atoms}
