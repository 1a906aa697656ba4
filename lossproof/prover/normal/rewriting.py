"""The normal form of a term, with a proof that the two are equal.

Atoms are rewritten from the inside out. Monomials are then reduced by relations between atoms,
such as u · (1/u) = 1. A rewrite whose side condition cannot be shown is left out.
"""

from __future__ import annotations

import math
from typing import Any

from lossproof.kernel.limits import TooLarge, spend
from lossproof.kernel.logic import Fact
from lossproof.kernel.terms import BINDERS, TOTALS, Atom, Monomial, Term, add, make
from lossproof.prover.context import BY_FACTORS, Scope
from lossproof.prover.facts import (
    chain,
    combine,
    congruence,
    forward,
    in_atom,
    infer,
    replace,
    same,
    value,
)
from lossproof.prover.integration import normal as integrals
from lossproof.prover.matrices import equations as matrices
from lossproof.prover.normal import (
    densities,
    equations,
    expectations,
    functions,
    marginals,
    products,
    sums,
)
from lossproof.prover.polynomials import quotient, term_of

MAX_ROUNDS = 200
MAX_NESTING = 400
_SIGN_MATTERS = ("inv", "log", "abs", "pow", "gamma", "test")


def form(scope: Scope, term: Term) -> Fact:
    """term = its normal form."""
    scope = scope.home(term)
    if (known := scope.memo.get(("form", term))) is None:
        changes: dict[Any, Fact] = {}
        for a, n in dict.fromkeys(factor for monomial in term.parts for factor in monomial):
            if a.head == "exp":
                inner = form(scope, a.args[0])
                if inner.claim.gap:
                    changes[a, n] = congruence(lambda u, n=n: make("exp", u * n), inner)
            elif change := _atom(scope.home(a), a):
                changes[a] = change
        known = replace(term, changes) if changes else same(term)
        known = scope.memo["form", term] = chain(known, reduce(scope, value(known)))
    return known


def _atom(scope: Scope, atom: Atom) -> Fact | None:
    if ("atom", atom) not in scope.memo:
        scope.memo["atom", atom] = None  # a rewrite that comes back here stops here
        scope.premises.nesting += 1
        if scope.premises.nesting > MAX_NESTING:
            raise TooLarge(f"the limit of {MAX_NESTING} nested rewrites was reached")
        step = _step(scope, atom)
        if step is not None and step.claim.gap:
            scope.memo.pop(("form", atom.term), None)
            scope.memo["atom", atom] = chain(step, form(scope, value(step)))
        scope.memo.pop(("form", atom.term), None)
        scope.premises.nesting -= 1
    return scope.memo.get(("atom", atom))


def _step(scope: Scope, atom: Atom) -> Fact | None:
    """One rewrite of an atom, or None if it is in normal form."""
    if atom.head == "group":
        return infer("ungroup", atom.args)
    step = densities.cite(scope, atom) or (atom.head == "log" and functions.early_log(scope, atom))
    if step:
        return step
    if atom.head == "sum":
        step = sums.step(scope, atom)
    elif atom.head in matrices.HEADS:
        step = matrices.step(scope, atom)
    elif atom.head == "prod":
        step = products.step(scope, atom)
    elif atom.head == "mean":
        step = expectations.step(scope, atom)
    elif atom.head in TOTALS:
        step = integrals.step(scope, atom)
    elif atom.args and atom.head not in BINDERS:
        step = _arguments(scope, atom) or functions.step(scope, atom)
    if not step and atom.head in ("sum", *TOTALS):
        step = marginals.step(scope, atom)
    rules = () if step else equations.rules_for(scope, atom)
    return step or next((rule for rule in rules if rule.claim.left.atom is atom), None)


def _arguments(scope: Scope, atom: Atom) -> Fact | None:
    forms = [form(scope, arg) for arg in atom.args]
    forms[: atom.head == "event"] = map(same, atom.args[: atom.head == "event"])
    if not any(fact.claim.gap for fact in forms):
        return None
    if atom.head in _SIGN_MATTERS and forms[0].claim.gap:
        # A sign that is plain in (y - f)² + 1 is hard to see once it is multiplied out.
        scope.learn(forward(scope.sign(atom.args[0], effort=BY_FACTORS), forms[0]))
    return in_atom(atom, *forms)


def reduce(scope: Scope, term: Term) -> Fact:
    """Apply relations between atoms that are already in normal form."""
    current, parts = term, []
    for _ in range(MAX_ROUNDS):
        found = [hit for m, c in current.parts.items() if (hit := _reduction(scope, m, c))]
        if not found:
            break
        spend(sum(len(fact.claim.gap.parts) for _, fact in found))
        current = add([current, *(-scale * fact.claim.gap for scale, fact in found)])
        parts += found
    scales: dict[Fact, list[Term]] = {}
    for scale, fact in parts:
        scales.setdefault(fact, []).append(scale)
    return combine(term, current, *((add(each), fact) for fact, each in scales.items()))


def _reduction(scope: Scope, monomial: Monomial, c: Any) -> tuple[Term, Fact] | None:
    for a, n in monomial:
        if a.head == "exp" and (whole := math.floor(n)):
            relation = functions.whole_power(scope.home(a), a, whole)
            if relation:
                return term_of(monomial, c) * make("exp", a.args[0] * -whole), relation
        for relation in _relations(scope.home(a), a):
            (head,) = relation.claim.left.parts
            if (rest := quotient(monomial, head)) is not None:
                return term_of(rest, c), relation
    return None


def _relations(scope: Scope, atom: Atom) -> list[Fact]:
    if ("relations", atom) not in scope.memo:
        scope.memo["relations", atom] = []
        rules = [
            r
            for r in equations.rules_for(scope, atom)
            if atom.head == "exp" or not r.claim.left.atom
        ]
        scope.memo["relations", atom] = rules + functions.relations(scope, atom)
    return scope.memo.get(("relations", atom), [])
