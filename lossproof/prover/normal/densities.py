"""The normal form of a density: a ratio of joint densities, each broken up as far as assumed."""

from __future__ import annotations

from lossproof.kernel import KernelError
from lossproof.kernel.expectation import is_value
from lossproof.kernel.logic import Assumption, Fact
from lossproof.kernel.probability import joint, settled, singles, values_of
from lossproof.kernel.terms import POS, Atom, Term, make, multiply, substitute
from lossproof.prover.context import Scope
from lossproof.prover.facts import infer, meet, signs
from lossproof.prover.polynomials import NIL, ONE, bindings, by_power, inside, match


def cite(scope: Scope, atom: Atom) -> Fact | None:
    """Replace a density by what the latest earlier step said of it."""
    for step in scope.premises.cited:
        pattern = step.terms[0].atom
        values = match(pattern, step.every, atom) if pattern and pattern.head != "order" else None
        fact = None if values is None else scope.attempt("instance", step, *values)
        if fact and atom not in inside(fact.claim.right):
            scope.premises.consulted[step] = None
            return fact
    return None


def step(scope: Scope, atom: Atom) -> Fact | None:
    targets, conditions = atom.args
    if conditions != ONE:
        return scope.attempt("product_rule", targets, conditions)
    for kind, apply in _APPLY.items():
        for law in (law for law in scope.premises.laws if law.kind == kind):
            variables = [event.args[0] for event, _ in singles(targets, targets.free | scope.taken)]
            for at in bindings(law.terms, law.every, variables):
                try:
                    fact = apply(scope, law, tuple(at), law.at(kind, at)[1], targets)
                except KernelError:
                    continue
                if fact:
                    return fact
    return None


def sign(scope: Scope, atom: Atom, effort: int) -> Fact:
    found = infer("density_sign", atom.args)
    targets, conditions = atom.args
    first = next((e.args[1].atom for e in targets.atoms if e.head == "event"), None)
    if conditions == ONE and first and is_value(first):
        found = meet(found, scope.attempt("own_density_positive", targets, first.args[-1]))
    for pattern, every in scope.premises.joints if conditions == ONE else ():
        for values in bindings([pattern], every, [targets], spare=ONE):
            wider = substitute(pattern, dict(zip(every, values, strict=True)))
            if set(targets.atoms) < set(wider.atoms):
                known = scope.sign(joint(wider), POS, effort)
                dropped = _without(wider, *targets.atoms)
                if signs(known) == POS:
                    return meet(
                        found, scope.attempt("marginal_positive", targets, dropped, using=[known])
                    )
    return found


def upper_bounds(scope: Scope, atom: Atom) -> list[Fact]:
    targets, conditions = atom.args
    events = targets.atoms if conditions == ONE else ()
    found = (scope.attempt("mass_at_most_one", e, _without(targets, e)) for e in events)
    return [fact for fact in found if fact]


def _without(events: Term, *dropped: Atom) -> Term:
    return multiply(a.term for a in events.atoms if a not in dropped)


def _about(events: Term, variables: Term) -> list[Atom]:
    return [e for e in events.atoms if e.head == "event" and e.args[0].atom in variables.atoms]


def _factorise(
    scope: Scope, law: Assumption, at: tuple, terms: list[Term], events: Term
) -> Fact | None:
    ranges = [e for e in events.atoms if e.head == "each"]
    return (
        scope.attempt("factorise", law, at, ranges[0], _without(events, ranges[0]))
        if ranges
        else None
    )


def _change(
    scope: Scope, law: Assumption, at: tuple, terms: list[Term], events: Term
) -> Fact | None:
    output, formula = terms
    for event in _about(events, output):
        rest, y = _without(events, event), event.args[1]
        variables = (
            a for a in inside(formula) if a.head == "apply" and a.args[0].atoms[0].head == "random"
        )
        whole = (a for a in inside(formula) if a.head == "random")
        for noise in (a for a in (*variables, *whole) if a not in values_of(rest)):
            for z in _solutions(_ungrouped(formula), noise, y):
                return scope.attempt(
                    "change_of_variables", law, at, noise, y, settled(z, rest), rest
                )
    return None


def _ungrouped(term: Term) -> Term:
    while groups := {a: a.args[0] for a in term.atoms if a.head == "group"}:
        term = substitute(term, groups)
    return term


def _solutions(formula: Term, noise: Atom, y: Term) -> list[Term]:
    """The z at which a + b z, or a + b exp(u) with u of the same form, equals y."""
    powers = by_power(formula, noise)
    if powers.keys() - {0} == {1}:
        return [(y - powers.get(0, NIL)) * make("inv", powers[1])]
    for atom in (a for a in formula.atoms if a.head == "exp" and noise in inside(a.args[0])):
        powers = by_power(formula, atom)
        if len(exponents := powers.keys() - {0}) == 1:
            n = exponents.pop()
            size = (y - powers.get(0, NIL)) * make("inv", powers[n])
            return _solutions(atom.args[0] * n, noise, make("log", size))
    return []


def _law(scope: Scope, law: Assumption, at: tuple, terms: list[Term], events: Term) -> Fact | None:
    found = _about(events, terms[0])
    return (
        scope.attempt("law", law, at, found[0].args[1], _without(events, found[0]))
        if found
        else None
    )


def _separate(
    scope: Scope, law: Assumption, at: tuple, terms: list[Term], events: Term
) -> Fact | None:
    parts = [multiply(e.term for e in _about(events, variables)) for variables in terms]
    if ONE in parts[:2] or multiply(parts) != events:
        return None
    return scope.attempt("independence", law, at, *parts)


_APPLY = {"mutual": _factorise, "equation": _change, "law": _law, "independent": _separate}
