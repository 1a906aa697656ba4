"""Small examples of all that a scope assumes, with sums written out, in floating point.

Much of a failing search is spent on subgoals that are false, and an example shows that at once.
Where none is found, nothing is skipped.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from contextlib import nullcontext, suppress
from itertools import cycle, islice, product
from typing import NamedTuple

from lossproof.kernel.limits import spend
from lossproof.kernel.logic import Claim
from lossproof.kernel.terms import NONZERO, ZERO, Atom, Term
from lossproof.prover.context import Schema, Scope
from lossproof.prover.sampling import FORMULAS, TOLERANCE, sign_of_sum

EXAMPLES = 5
MAX_REPAIRS = 8  # of one assumption
MAX_TERMS = 12  # in a sum
_SIZES = (2, 3, 1, 2, 3, 1, 4, 0, -1)
_SUBSCRIPTS = range(-1, 8)  # an assumption is tried at these, and no other entry is read
_CROSSING = ("log", "sin", "cos")  # their zeros are at arguments that are rounded
_NO_VALUE = (ArithmeticError, ValueError, IndexError)


def signs_in_examples(scope: Scope, term: Term) -> int:
    """NEG, POS or both, as far as the term is seen to have them somewhere in the scope."""
    seen = 0
    for example in _examples(scope):
        with suppress(*_NO_VALUE):
            seen |= example.sign(term, {})
    return seen & NONZERO


class _Draw(NamedTuple):
    seed: int = 0
    scale: float = 1


class _Example:
    """Each variable, array and function is drawn from a seed of its own."""

    def __init__(self, number: int, draws: Mapping[Atom, _Draw]) -> None:
        self.number, self.draws = number, draws
        self.known: dict[Atom, float] = {}

    def changed(self, leaf: Atom, draw: _Draw) -> _Example:
        return _Example(self.number, {**self.draws, leaf: draw})

    def nearer(self, source: Schema, leaf: Atom) -> _Example:
        """Scale an array to meet an equation such as Σ p = 1, or else draw the leaf again."""
        seed, scale = self.draws.get(leaf, _Draw())
        claim = source.fact.claim
        if claim.signs == ZERO and not (source.variables or leaf.integer) and scale == 1:
            doubled = self.changed(leaf, _Draw(seed, 2))
            first, second = (sum(each.monomials(claim.gap, {})) for each in (self, doubled))
            if first != second and (factor := 1 + first / (first - second)) > 0:
                return self.changed(leaf, _Draw(seed, factor))
        return self.changed(leaf, _Draw(seed + 1))

    def meets(self, source: Schema) -> bool:
        fact, variables, guards = source
        is_declared_sign = fact.claim.gap.atom is not None and not guards
        if len(variables) > 2 or not (is_declared_sign or all(v.integer for v in variables)):
            raise ValueError("too many values to try")
        for values in product((1, 2) if is_declared_sign else _SUBSCRIPTS, repeat=len(variables)):
            fixed: dict[Atom | int, float] = dict(zip(variables, values, strict=True))
            with suppress(IndexError) if variables else nullcontext():
                if all(self.holds(g, fixed) for g in guards) and not self.holds(fact.claim, fixed):
                    return False
        return True

    def holds(self, claim: Claim, fixed: dict[Atom | int, float]) -> bool:
        return bool(self.sign(claim.gap, fixed) & claim.signs)

    def sign(self, term: Term, fixed: dict[Atom | int, float]) -> int:
        return sign_of_sum(self.monomials(term, fixed))

    def monomials(self, term: Term, fixed: dict[Atom | int, float]) -> list[float]:
        spend(len(term.parts) // 2)
        values = {a: self.atom(a, fixed) for a in term.atoms}
        return [c * math.prod([values[a] ** n for a, n in m]) for m, c in term.parts.items()]

    def atom(self, atom: Atom, fixed: dict[Atom | int, float]) -> float:
        if any(a.head == "bound" or a in fixed for a in atom.free):
            return self.work_out(atom, fixed)
        if atom not in self.known:
            self.known[atom] = self.work_out(atom, fixed)
        return self.known[atom]

    def work_out(self, atom: Atom, fixed: dict[Atom | int, float]) -> float:
        def value(term: Term, more: dict[Atom | int, float] = fixed) -> float:
            return _total(self.monomials(term, more))

        match atom.head:
            case "bound":
                return fixed[atom.label]
            case "var":
                return fixed[atom] if atom in fixed else self.draw(atom, ())
            case "apply" if not atom.label and atom.args[0].atoms[0].head == "map":
                place = tuple(round(value(u), 9) for u in atom.args[1:])
                if any(u % 1 == 0 and u not in _SUBSCRIPTS for u in place):
                    raise IndexError("no assumption was tried there")
                return self.draw(atom.args[0].atoms[0], place)
            case "sum" | "prod":
                low, high = (round(value(end)) for end in atom.args[:2])
                if not 0 <= high - low + 1 <= MAX_TERMS:
                    raise ValueError("a long or reversed range")
                spend(high - low + 1)
                terms = (value(atom.args[2], fixed | {atom.label: n}) for n in range(low, high + 1))
                return _total(list(terms)) if atom.head == "sum" else math.prod(terms)
            case "test":
                return bool(self.sign(atom.args[0], fixed) & atom.label)
            case head if head in FORMULAS and head != "floor":  # rounding may cross its step
                found = FORMULAS[head](*map(value, atom.args))
                return 0 if head in _CROSSING and abs(found) < TOLERANCE else found
        raise ValueError("no formula")

    def draw(self, leaf: Atom, place: tuple[float, ...]) -> float:
        """Of either sign at neighbouring subscripts, or positive, or below 1: by the seed."""
        seed, scale = self.draws.get(leaf, _Draw())
        digest = hash((leaf.key, self.number, seed, *place)) % 1009
        style = (self.number + seed) % 3
        if leaf.integer and not place:
            return _SIZES[(digest % 3 + seed) % len(_SIZES)]
        size = digest % 2 + style % 2 if leaf.integer else (digest + 20) / (1040 if style else 300)
        if style == 1 and not leaf.integer:
            return size * 3 * scale
        is_negative = style == 0 and (round(sum(place)) if place else digest) % 2
        return (-size - leaf.integer if is_negative else size) * scale


def _total(parts: list[float]) -> float:
    return 0 if sign_of_sum(parts) == ZERO else sum(parts)


def _examples(scope: Scope) -> list[_Example]:
    """Those of the scope around it, mended to meet this one's assumptions too."""
    key = "examples", len(scope.sources)
    if key not in scope.memo:
        parent = scope.parent
        starts = _examples(parent) if parent else [_Example(n, {}) for n in range(EXAMPLES)]
        scope.memo[key] = list(_mended(starts, scope.sources, parent.sources if parent else []))
    return scope.memo[key]


def _mended(starts: list[_Example], sources: list[Schema], met: list[Schema]) -> Iterator[_Example]:
    new = [source for source in sources if source not in met]
    for start in starts:
        example = start
        with suppress(*_NO_VALUE):
            for source in new:
                # An index is cheaper to move than what other assumptions speak of.
                leaves = source.fact.claim.free.difference(source.variables)
                order = sorted(leaves, key=lambda a: (a.integer, a.key))
                movable = [a for a in order if a.label.tag == "fresh"] or order
                for leaf in islice(cycle(movable), MAX_REPAIRS):
                    if example.meets(source):
                        break
                    example = example.nearer(source, leaf)
            changed = {a for a, draw in example.draws.items() if start.draws.get(a) != draw}
            affected = (s for s in sources if s in new or s.fact.claim.free & changed)
            if all(map(example.meets, affected)):
                yield example
