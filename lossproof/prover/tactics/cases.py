"""Choose a term to split on, and prove a claim for each of its signs."""

from __future__ import annotations

from collections.abc import Iterator

from lossproof.kernel.logic import Claim, Fact, Goal
from lossproof.kernel.terms import ANY, NEG, NONZERO, POS, ZERO, Term
from lossproof.prover.context import BY_BOUNDS, Scope
from lossproof.prover.facts import Stuck, infer, signs
from lossproof.prover.integration.merging import kink_cases
from lossproof.prover.polynomials import (
    bindings,
    inside,
    is_branching,
    is_closed,
    linear_in,
)
from lossproof.prover.tactics.special import between_integers

MAX_VALUES = 8  # an integer with at most so many possible values is tried at each

Split = tuple[Fact, list[int]]
_Options = Iterator[tuple[Term, tuple[int, ...]]]


def choose(scope: Scope, term: Term, *, widely: bool, nonzero: bool = False) -> Split | None:
    """A term whose sign is open and matters, and the cases to take."""
    sources = [_in_term, kink_cases]
    if widely:
        sources += [_in_assumptions, _small_integers, _roots]
    if nonzero:
        sources.append(between_integers)
    for source in sources if scope.splits > 0 else ():
        for u, branches in source(scope, term):
            cover = scope.sign(u)
            possible = [branch & signs(cover) for branch in branches if branch & signs(cover)]
            if len(possible) > 1 or (possible == [ZERO] and scope.tidy(u)):
                return cover, possible
    return None


def prove(scope: Scope, claim: Claim, split: Split, depth: int) -> Fact | None:
    cover, branches = split
    found = []
    for branch in branches:
        try:
            inner = scope.assume([Claim(cover.claim.gap, branch)])
            found.append(inner.absurd or inner.solve(Goal(claim), depth=depth))
        except Stuck:
            return None
    return infer("cases", (claim, cover.claim.gap, *branches), [cover, *found])


def _in_term(scope: Scope, term: Term) -> _Options:
    for atom in inside(term):
        if atom.head in ("test", "abs", "pow") and is_closed(atom.args[0]):
            cut = {"test": atom.label, "abs": NEG}.get(atom.head)
            yield scope.tidy(atom.args[0]), (cut, ANY - cut) if cut else (POS, NEG, ZERO)


def _in_assumptions(scope: Scope, term: Term) -> _Options:
    """Assumptions such as Or(a, b) or |y| = 1 say more once a case is taken."""
    for source in list(scope.sources):
        fact, variables, guards = source
        if not is_branching(fact.claim.gap):
            continue
        if not variables:
            yield from _in_term(scope, fact.claim.gap)
        for values in bindings([fact.claim.gap], variables, [term]) if variables else ():
            general = Goal(fact.claim, guards, variables)
            if instance := scope.attempt("specialise", general, *values, using=[fact]):
                if all(known.fact.claim != instance.claim for known in scope.sources):
                    scope.sources.append(type(source)(instance))
                yield from _in_term(scope, instance.claim.gap)


def _small_integers(scope: Scope, term: Term) -> _Options:
    for atom in inside(term):
        if atom.integer and atom.head in ("var", "apply") and is_closed(atom):
            for above in (bound.claim.gap for bound in scope.bounds_on(atom)):
                line = linear_in(above, atom)
                if line and line[0] == 1 and scope.has(MAX_VALUES - above, POS, BY_BOUNDS):
                    yield above, (ZERO, POS)


def _roots(scope: Scope, term: Term) -> _Options:
    """y² = 1 leaves two cases."""
    for head, schema in scope.rules:
        for atom in inside(term) if len(head) > 1 or head[0][1] != 1 else ():
            if is_closed(atom) and (rule := scope.specialise(schema, head[0][0], atom)):
                scope.learn_factors(rule)
                factors = scope.factor(rule.claim.gap)[1]
                if sum(u.number is None for u, _ in factors) > 1:
                    yield from ((u, (ZERO, NONZERO)) for u, _ in factors)
