"""That an integral or a series converges, where it has no closed form."""

from __future__ import annotations

from collections.abc import Iterator

from lossproof.kernel.domains import CONVERGENCE
from lossproof.kernel.logic import Fact
from lossproof.kernel.terms import NONZERO, Atom, Term, lift, make
from lossproof.prover.facts import combine, known, square
from lossproof.prover.integration.totals import Total, body_of, domain_of
from lossproof.prover.polynomials import NIL, ONE, divide

_BOUNDS = {"sin": ONE, "cos": ONE, "erf": ONE, "test": ONE, "atan": lift(2)}


def assumed(total: Total) -> list[Atom]:
    """What is assumed to converge, with this kind of variable."""
    head = CONVERGENCE[total.variable.integer]
    heads = (monomial[0][0] for monomial, schema in total.scope.rules if not schema.variables)
    return [a for a in heads if a.head == head and total.variable not in a.free]


def from_assumed(total: Total) -> Fact | None:
    """As a combination of what is assumed to converge, or on a part of its range."""
    scope, own = total.scope, total.grouped(total.body)
    for atom in assumed(total):
        domain, body = domain_of(atom, total.variable), body_of(atom, total.variable)
        other = total.grouped(body)
        shared = [m for m in own if m in other and scope.has(other[m], NONZERO)]
        if not shared or (domain, body) == (total.domain, total.body):
            continue
        if domain != total.domain:
            found = total.attempt("restriction", total.domain, domain, total.body)
            if found is None and domain.low == total.low and domain.high is not None:
                found = total.rule("split_range", total.body, domain.high)
        else:
            scale = own[shared[0]] * make("inv", other[shared[0]])
            rest = total.within.tidy(total.body - scale * body)
            is_simpler = len(total.grouped(rest)) < max(len(own), len(other))
            found = total.by_linearity([(scale, body), (ONE, rest)]) if is_simpler else None
        if found:
            return found
    return None


def without_bounded_factor(total: Total) -> Fact | None:
    """For a body that is one product."""
    for atom, bound in _bounded(total):
        using = []
        if atom.head in ("sin", "cos"):
            other = make("cos" if atom.head == "sin" else "sin", *atom.args)
            parts = (1, square(other)), (-1, known("circle", *atom.args))
            using = [combine(1 - atom.term**2, NIL, *parts)]
        arguments = total.domain, total.cover, divide(total.body, ((atom, 1),)), atom.term, bound
        if found := total.attempt("bounded_factor", *arguments, using=using):
            return found
    return None


def _bounded(total: Total) -> Iterator[tuple[Atom, Term]]:
    for atom in filter(total.varies, total.body.atoms):
        if atom.head in _BOUNDS:
            yield atom, _BOUNDS[atom.head]
        elif atom.head == "inv":
            start = total.at(atom.term, total.low or NIL)
            yield from ((atom, bound) for bound in dict.fromkeys([ONE, total.scope.tidy(start)]))
