"""Terms in floating point, at points that meet what a scope knows. It only guides the search.

An atom that has no formula here, such as a variable, an entry or a sum, is an unknown of its own.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import pairwise
from random import Random

from lossproof.kernel.limits import spend
from lossproof.kernel.logic import Claim
from lossproof.kernel.terms import ANY, NEG, POS, ZERO, Atom, Term, sign_of
from lossproof.prover.context import Scope

Point = dict[Atom, float]

POINTS, ATTEMPTS = 14, 40
MAX_UNKNOWNS = 16
TOLERANCE = 1e-8  # of the sum of the monomials' sizes
_SIZES = (0.02, 0.1, 0.3, 0.5, 0.8, 1.2, 2.0, 3.5, 9.0)
_INTEGERS = (-2, -1, 0, 1, 1, 2, 2, 3, 5, 12)
_FORMULAS: dict[str, Callable[..., float]] = {
    "group": lambda u: u,
    "inv": lambda u: 1 / u,
    "log": lambda u: math.log(abs(u)),
    "pow": math.pow,
    "abs": abs,
    "pi": lambda: math.pi,
    **{head: getattr(math, head) for head in ("exp", "floor", "sin", "cos", "atan", "erf")},
}


@lru_cache(maxsize=4096)
def unknowns(term: Term) -> tuple[Atom, ...]:
    found: dict[Atom, None] = {}
    for a in term.atoms:
        has_formula = a.head in _FORMULAS or a.head == "test"
        found |= dict.fromkeys([u for arg in a.args for u in unknowns(arg)] if has_formula else [a])
    return tuple(found)


def is_independent(atom: Atom) -> bool:
    """A variable or an entry. The other unknowns may be related in ways that no point shows."""
    return atom.head == "var" or (atom.head == "apply" and all(u.integer for u in atom.args[1:]))


def value_at(term: Term, point: Point) -> float:
    """NaN where it has none."""
    return sum(_monomials(term, dict(point)))


def sign_at(term: Term, point: Point) -> int:
    """POS or NEG where that is clear, ZERO where it is lost in rounding, and 0 for no value."""
    parts = _monomials(term, dict(point))
    total, size = sum(parts), sum(map(abs, parts))
    if not math.isfinite(size):
        return 0
    return ZERO if abs(total) <= TOLERANCE * size else POS if total > 0 else NEG


def signs_taken(scope: Scope, term: Term) -> int:
    return sum({sign_at(term, point) for point in points(scope, term)})


def _monomials(term: Term, known: Point) -> list[float]:
    def of_atom(a: Atom) -> float:
        if a not in known:
            values = [sum(of_term(arg)) for arg in a.args]
            is_test = a.head == "test"
            known[a] = bool(sign_of(*values) & a.label) if is_test else _FORMULAS[a.head](*values)  # type: ignore[arg-type]
        return known[a]

    def of_term(inner: Term) -> list[float]:
        return [
            c * math.prod(math.pow(of_atom(a), n) for a, n in m) for m, c in inner.parts.items()
        ]

    spend(1 + len(term.parts) // 3)
    try:
        return of_term(term)
    except (ArithmeticError, ValueError):
        return [math.nan]


def points(scope: Scope, *terms: Term) -> list[Point]:
    """There may be none, as where an equation ties the unknowns together."""
    atoms = frozenset(a for term in terms for a in unknowns(term))
    if ("points", atoms) not in scope.memo:
        scope.memo["points", atoms] = _sample(*_constraints(scope, atoms))
    return scope.memo["points", atoms]


def _constraints(scope: Scope, atoms: Iterable[Atom]) -> tuple[list[Atom], list[Claim]]:
    """The unknowns that are linked to these, and what is known of them."""
    linked = sorted(atoms, key=lambda a: a.key)
    claims: dict[Claim, None] = {}
    for atom in linked:
        facts = [
            scope.sign(atom.term, 0, 2),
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
    return sorted(linked, key=lambda a: (nesting(a), not a.integer, a.key)), list(claims)


def nesting(atom: Atom) -> int:
    """0 for the statement's own unknowns. The point of an inner interval has a higher number."""
    is_inner = atom.head == "var" and atom.label.tag == "fresh" and not atom.integer
    return 1 + int(atom.label.text) if is_inner else 0


def _sample(atoms: list[Atom], claims: list[Claim]) -> list[Point]:
    due: dict[Atom, list[Claim]] = {atom: [] for atom in atoms}
    for claim in claims:
        due[max(unknowns(claim.gap), key=atoms.index)].append(claim)
    random, found = Random(0), []
    for attempt in range(ATTEMPTS if atoms else 1):
        point: Point = {}
        if all(_choose(point, atom, due[atom], random) for atom in atoms):
            found.append(point)
        if len(found) == POINTS or (attempt == POINTS and not found):
            break
    return found


def _choose(point: Point, atom: Atom, claims: list[Claim], random: Random) -> bool:
    """Give the atom a value that meets the claims. A claim's edge is found by one secant."""
    edges = []
    for claim in claims:
        first, second = (value_at(claim.gap, point | {atom: u}) for u in (1.0, 2.0))
        if first != second and math.isfinite(first - second):
            edges.append(1 + first / (first - second))
    edges = sorted(set(edges)) or [0.0]
    size = random.choice(_SIZES) * (1 + random.random() / 2)
    values = [edges[0] - size, edges[-1] + size]
    values += [low + (high - low) * random.random() for low, high in pairwise(edges)]
    random.shuffle(values)
    if atom.integer:
        values = [*map(float, random.sample(_INTEGERS, 2)), *(float(round(u)) for u in values)]
    for point[atom] in values:
        if all(sign_at(claim.gap, point) & claim.signs for claim in claims):
            return True
    return False
