"""Sample points for an inequality. What has no formula, such as a sum, is an unknown of its own."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from lossproof.kernel.logic import Claim
from lossproof.kernel.terms import ANY, ZERO, Atom, Term
from lossproof.prover.context import BY_BOUNDS, Scope
from lossproof.prover.sampling import Point, sample, signs_at, unknowns

POINTS = 12
MAX_UNKNOWNS = 16


def is_independent(atom: Atom) -> bool:
    """A variable or an entry. The other unknowns may be related in ways that no point shows."""
    return atom.head == "var" or (atom.head == "apply" and all(u.integer for u in atom.args[1:]))


def signs_taken(scope: Scope, term: Term) -> int:
    return signs_at(term, points(scope, term))


def points(scope: Scope, *terms: Term) -> Sequence[Point]:
    """There may be none, as where an equation ties the unknowns together."""
    atoms = frozenset(a for term in terms for a in unknowns(term))
    key = "points", atoms, sum(len(outer.table) for outer in scope.outwards())
    if key not in scope.memo:
        scope.memo[key] = sample(_constraints(scope, atoms), POINTS)
    return scope.memo[key]


def _constraints(scope: Scope, atoms: Iterable[Atom]) -> dict[Atom, list[Claim]]:
    """The unknowns that are linked to these, and what is known of them."""
    linked = sorted(atoms, key=lambda a: a.key)
    claims: dict[Claim, None] = {}
    for atom in linked:
        facts = [
            scope.sign(atom.term, effort=BY_BOUNDS),
            *(fact for outer in scope.outwards() for fact in outer.table.values()),
            *(schema.fact for head, schema in scope.rules if not schema.variables),
        ]
        for claim in (fact.claim for fact in facts if fact.claim.signs != ANY):
            if atom not in (mentioned := unknowns(claim.gap)):
                continue
            # An equation that only gives a value to something else is no constraint here.
            if claim.signs == ZERO and claim.left.atom and claim.left.atom not in linked:
                continue
            if (
                len(wider := [a for a in mentioned if a not in linked]) + len(linked)
                <= MAX_UNKNOWNS
            ):
                linked += wider
                claims[claim] = None
    linked.sort(key=lambda a: (nesting(a), not a.integer, a.key))
    due: dict[Atom, list[Claim]] = {atom: [] for atom in linked}
    for claim in claims:
        due[max(unknowns(claim.gap), key=linked.index)].append(claim)
    return due


def nesting(atom: Atom) -> int:
    """0 for the statement's own unknowns. The point of an inner interval has a higher number."""
    is_inner = atom.head == "var" and atom.label.tag == "fresh" and not atom.integer
    return 1 + int(atom.label.text) if is_inner else 0
