"""The rules from which inequalities follow by calculus."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction

from lossproof.kernel.calculus import differentiate
from lossproof.kernel.domains import Domain
from lossproof.kernel.logic import Assumption, Claim, Conditions, Goal, Lemma, rule
from lossproof.kernel.rules import in_order
from lossproof.kernel.terms import (
    BINDERS,
    BOUND,
    NONNEG,
    POS,
    Atom,
    Term,
    add,
    make,
    require,
    substitute,
)


@rule
def mean_value(domain: Domain, body: Term, signs: int, *witnesses: Assumption) -> Lemma:
    """f(b) - f(a) has a sign that f' has between a and b, if a < b and f is smooth on [a, b].

    An unknown function is smooth only if one of the `witnesses` speaks of its derivative.
    """
    z, ends = domain.variable, domain.ends
    require(z.head == "var" and len(ends) == 2, "not a finite interval")
    moving = [a for a in _atoms(body) if z in a.free]
    smooth = {f for witness in witnesses for f in differentiated(*witness.terms)}
    require({a.args[0] for a in moving if a.head == "apply"} <= smooth, "a function may jump")
    ranges = [a for a in moving if a.head in BINDERS]
    require(all(a.head in ("sum", "prod") for a in ranges), "not a sum or a product")
    counts = [in_order(*a.args[:2]) for a in ranges]
    require(all(count.free.isdisjoint({z, *BOUND}) for count in counts), "dependent ranges")
    goals, slope = differentiate(body, z, body.free.union(*(end.free for end in ends)))
    closed = domain.inside(closed=True)
    conditions: Conditions = [
        Claim(ends[1], POS, ends[0]),
        *dict.fromkeys(counts),
        *(Goal(g.claim, closed + g.hypotheses, (z, *g.fresh)) for g in dict.fromkeys(goals)),
        domain.throughout(Claim(slope, signs)),
    ]
    first, last = (substitute(body, {z: end}) for end in ends)
    return conditions, Claim(last, signs, first)


@rule
def exp_taylor(u: Term, degree: int) -> Lemma:
    """exp u is at least each of its Taylor polynomials of odd degree."""
    require(degree > 0 and degree % 2, "not an odd degree")
    polynomial = add(u**n * Fraction(1, math.factorial(n)) for n in range(degree + 1))
    return [], Claim(make("exp", u), NONNEG, polynomial)


def differentiated(*terms: Term) -> set[Term]:
    """The unknown functions whose derivatives stand in these terms."""
    return {a.args[0] for term in terms for a in _atoms(term) if a.head == "apply" and a.label}


def _atoms(term: Term) -> Iterator[Atom]:
    for a in term.atoms:
        yield a
        for arg in a.args:
            yield from _atoms(arg)
