"""A sum or an integral over a variable's density: a marginal density, or an expectation."""

from __future__ import annotations

from collections.abc import Iterator

from lossproof.kernel.domains import CONVERGENCE, Domain, opened
from lossproof.kernel.expectation import Averaging, is_value, value_at, variable_of
from lossproof.kernel.logic import Fact
from lossproof.kernel.probability import joint
from lossproof.kernel.terms import Atom, Term, fresh, make, multiply, substitute
from lossproof.prover.context import Scope
from lossproof.prover.facts import flip
from lossproof.prover.polynomials import NIL, ONE, by_power, divide, inside, is_closed, linear_in


def step(scope: Scope, atom: Atom) -> Fact | None:
    if all(a.head != "density" for a in atom.args[2].atoms):
        return None
    if atom.head == "sum":
        span, body = scope.open(atom)
        domain = Domain(*span)
    else:
        domain, body = opened(atom, scope.taken)
    convergence = atom.head in CONVERGENCE
    for density, variable, others in _densities_at(body, domain.variable):
        weight = divide(body, ((density, 1),))
        if weight == ONE:
            return scope.attempt("sum_rule", domain, variable, others, convergence)
        outcome = fresh(scope.taken | body.free | atom.free, integer=False)
        given = multiply(event.args[0] for event in others.atoms if event.head == "event")
        for at in _outcomes(scope, others):
            arguments = domain, variable, others, Averaging(outcome, at, given), weight, convergence
            if found := scope.attempt("mean_by_density", *arguments):
                return found
    return None


def _densities_at(body: Term, z: Atom) -> Iterator[tuple[Atom, Term, Term]]:
    """Each joint density that is a factor, with the variable that is z in it and the others."""
    for a in (a for a in body.atoms if a.head == "density" and a.args[1] == ONE):
        for event in a.args[0].atoms if 0 not in by_power(body, a) else ():
            if event.head == "event" and event.args[1] == z.term:
                yield a, event.args[0], divide(a.args[0], ((event, 1),))


def _outcomes(scope: Scope, events: Term) -> list[Term]:
    """Those at which the events may be known to happen."""
    if events == ONE:
        return [NIL]
    known = inside(events, *(source.fact.claim.gap for source in scope.sources))
    return list(dict.fromkeys(a.args[-1] for a in known if is_value(a) and is_closed(a)))


def reweighted(scope: Scope, e: Averaging, body: Term) -> Fact | None:
    """E[g(Z)/p(Z)] is the sum or the integral of g, where p is positive."""
    for inverse in (a for a in body.atoms if a.head == "inv" and e.given == ONE):
        density = inverse.args[0].atom
        event = density.args[0].atom if density and density.head == "density" else None
        random = event.args[1].atom if event and event.head == "event" else None
        if random is None or not is_value(random):
            continue
        variable, z = variable_of(random), fresh(scope.taken | body.free, integer=random.integer)
        domain = Domain(z, *_ends(scope, value_at(variable, e.outcome.term).atoms[0], e))
        weight = substitute(body, {random: z.term})
        own = joint(make("event", variable, z.term))
        if scope.assume(domain.inside(), (z,)).unit(own):
            found = scope.attempt("mean_by_density", domain, variable, ONE, e, weight, False)
            return found and flip(found)
    return None


def _ends(scope: Scope, random: Atom, e: Averaging) -> tuple[Term | None, Term | None]:
    ends: dict[int, Term] = {}
    for bound in scope.assume((), (e.outcome,)).bounds_on(random):
        line = linear_in(bound.claim.gap, random)
        if line and line[0] in (1, -1) and e.outcome not in line[1].free:
            ends[int(line[0])] = line[1] * -line[0]
    return ends.get(1), ends.get(-1)
