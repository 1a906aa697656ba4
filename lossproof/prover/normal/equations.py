"""Turn an assumed equation into a rule for rewriting."""

from __future__ import annotations

from fractions import Fraction

from lossproof.kernel.expectation import is_value
from lossproof.kernel.logic import Fact, Goal
from lossproof.kernel.terms import NONZERO, POS, ZERO, Atom, Monomial, Number, Term, make
from lossproof.prover.context import BY_BOUNDS, BY_FACTORS, Schema, Scope
from lossproof.prover.facts import (
    argument_sign,
    by_contraposition,
    cancel,
    combine,
    congruence,
    forward,
    informative,
    isolate,
    signs,
    times,
    value,
)
from lossproof.prover.matrices import equations as matrices
from lossproof.prover.matrices.words import sides_of
from lossproof.prover.polynomials import (
    NIL,
    ONE,
    by_power,
    constant,
    inside,
    leading,
    linear_in,
    select,
    term_of,
)


def adopt(scope: Scope, source: Schema) -> list[Schema]:
    """Add the rule to a scope. Return what was known about the sign of what it eliminates."""
    fact, variables, guards = source
    if sides_of(fact.claim.gap):
        return matrices.adopt(scope, source)
    place = scope.assume(guards, variables) if guards else scope
    preferred = fact.claim.left.atom
    if preferred and preferred.head == "pow" and preferred.args[1].number == Fraction(1, 2):
        # A norm is given, and its square is what stands in other terms.
        adopt(scope, source._replace(fact=congruence(lambda u: u * u, fact)))
        scope.memo.clear()
    zero = forward(fact, place.form(fact.claim.gap))
    if zero.claim.gap.number is not None:
        place.learn(zero)
        return []
    if variables and zero.claim.free.isdisjoint(variables):
        # E[X[i]] = μ no longer mentions i once the rows are known to be alike.
        general = Goal(zero.claim, guards, variables)
        one = scope.attempt("specialise", general, *[ONE] * len(variables), using=[zero])
        return adopt(scope, Schema(one)) if one else []
    rule = _solve(place, zero, preferred, variables)
    if rule is None:
        zero = _simplest(place, zero)
        if zero.claim.gap.number is not None:
            place.learn(zero)
            return []
        rule = _solve(place, zero, preferred, variables)
    if rule is None and _is_safe(zero.claim.gap, head := leading(zero.claim.gap), variables):
        rule = isolate(term_of(head), zero)
    if rule is None and (entries := [a for a in zero.claim.gap.atoms if a.head == "apply"]):
        # A recurrence or a symmetry: `rules_for` applies it only where that makes progress.
        latest = max(entries, key=_lateness)
        rule = isolate(latest.term, zero) if linear_in(zero.claim.gap, latest) else None
    if rule is None:
        return []
    known = place.sign(rule.claim.left, effort=BY_FACTORS)
    (head,) = rule.claim.left.parts
    scope.rules.append((head, source._replace(fact=rule)))
    return [source._replace(fact=forward(known, rule))] * informative(known)


def _solve(
    scope: Scope, zero: Fact, first: Atom | None, variables: tuple[Atom, ...]
) -> Fact | None:
    """Solve for an atom that appears just once, to the first power."""
    gap = zero.claim.gap
    nested = set(inside(*(arg for a in gap.atoms for arg in a.args)))
    options = []
    for atom in gap.atoms:
        powers = by_power(gap, atom)
        if atom in nested or atom.head in ("exp", "inv", "pi") or powers.keys() - {0} != {1}:
            continue
        slope, rest = powers[1], powers.get(0, NIL)
        if atom.head == "var" and atom.integer and not (slope.number in (1, -1) and rest.integer):
            continue
        if _is_safe(gap, ((atom, 1),), variables):
            plainness = atom.head != "var", atom.head != "mean"
            order = (slope.number is None, atom is not first, *plainness, -atom.key)
            options.append((order, atom, slope, rest))
    for _, atom, slope, rest in sorted(options, key=lambda option: option[0]):
        if slope.number is not None:
            return isolate(atom.term, zero)
        if unit := scope.unit(slope) or _unit_from_product(scope, zero, atom, slope):
            inverse = make("inv", slope)
            return combine(atom.term, -rest * inverse, (inverse, zero), (-atom.term, unit))
    return None


def _unit_from_product(scope: Scope, zero: Fact, atom: Atom, slope: Term) -> Fact | None:
    """a u = b, with b not zero, shows that a is not."""
    rest = scope.sign(slope * atom.term - zero.claim.gap, NONZERO, BY_FACTORS)
    if signs(rest) & ZERO:
        return None
    product = combine(slope * atom.term, NIL, (1, zero), (1, rest))
    scope.learn(known := cancel(slope, scope.sign(atom.term, effort=BY_FACTORS), product))
    return scope.attempt("inverse", slope, using=[known])


def _simplest(scope: Scope, zero: Fact) -> Fact:
    """Drop denominators and factors that are not zero, and take logs of exponentials."""
    equation, factors = scope.factor(zero.claim.gap)
    found = [(scope.sign(base, effort=BY_BOUNDS), n) for base, n in factors]
    open_ = [(fact, n) for fact, n in found if signs(fact) & ZERO]
    if len(open_) < len(found):
        closed = times(*((fact, n) for fact, n in found if not signs(fact) & ZERO))
        zero = cancel(times(*open_).claim.gap, closed, forward(zero, equation))
    if len(open_) == 1 and open_[0][1] > 1:
        zero = _root(scope, zero, open_[0][0].claim.gap, open_[0][1])
    gap = zero.claim.gap
    if gap.atom and gap.atom.head == "abs":
        return argument_sign(gap.atom, zero)
    plus = select(gap, lambda m: gap.parts[m] > 0)
    sides = plus, plus - gap
    if any(a.head == "exp" for a in gap.atoms) and all(scope.has(u, POS) for u in sides):
        logs = congruence(lambda u: make("log", u), combine(*sides, (1, zero)))
        return forward(logs, scope.form(logs.claim.gap))
    return zero


def _root(scope: Scope, zero: Fact, base: Term, n: int) -> Fact:
    """base = 0 from base^n = 0."""
    return by_contraposition(base, zero, lambda known: times((known, n)))


def _is_safe(gap: Term, head: Monomial, variables: tuple[Atom, ...]) -> bool:
    """A rule for every index must bind each index, and must not feed itself as x[i] → x[i - 1]."""
    if not variables:
        return True
    atoms = [a for a, _ in head]
    if not any(a.free >= set(variables) & gap.free for a in atoms):
        return False
    arrays = {a.args[0] for a in atoms if a.head == "apply" and not _is_one_member(a, variables)}
    others = (a for a in inside(gap) if a.head == "apply" and a not in atoms)
    return all(a.args[0] not in arrays for a in others)


def _is_one_member(atom: Atom, variables: tuple[Atom, ...]) -> bool:
    """X[t + 1] at every outcome is still a rule for that member alone."""
    return is_value(atom) and all(u.free.isdisjoint(variables) for u in atom.args[:-1])


def rules_for(scope: Scope, atom: Atom) -> list[Fact]:
    """The assumed equations whose left side holds this atom, with their right sides tidied."""
    found = []
    for head, schema in scope.rules:
        for pattern, _ in head:
            fact = scope.specialise(schema, pattern, atom)
            is_power = len(head) == 1 and head[0][1] != 1  # as in x[i]² = x[i]
            is_single = not schema.variables or _is_one_member(pattern, schema.variables)
            if fact and (is_single or _makes_progress(atom, value(fact), is_power)):
                tidy = scope.form(value(fact)) if len(head) > 1 or head[0][1] != 1 else None
                found.append(
                    combine(fact.claim.left, value(tidy), (1, fact), (1, tidy)) if tidy else fact
                )
    return [fact for fact in found if len(fact.claim.left.parts) == 1]


def _lateness(entry: Atom) -> tuple[Number, int]:
    return sum(map(constant, entry.args[1:])), entry.key


def _makes_progress(atom: Atom, replacement: Term, may_stay: bool) -> bool:
    """x[N + 1] may become x[N], but x[N] stays."""
    kin = [
        a
        for a in inside(replacement)
        if a.head == atom.head == "apply" and a.args[0] == atom.args[0]
        if a is not atom or not may_stay
    ]
    offset = _lateness(atom)[0]
    return all(
        _lateness(a) < _lateness(atom) and (offset > 0 or _lateness(a)[0] == offset) for a in kin
    )
