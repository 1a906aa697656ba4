"""An integral or a series that is being worked on, and the steps that every method takes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from lossproof.kernel import KernelError, suppose
from lossproof.kernel.domains import CONVERGENCE, Domain, opened, total
from lossproof.kernel.logic import Fact, Goal
from lossproof.kernel.terms import NONNEG, TOTALS, ZERO, Atom, Monomial, Term, add, substitute
from lossproof.prover.context import Scope
from lossproof.prover.facts import Stuck, chain, combine, infer, meet, same, signs, value
from lossproof.prover.polynomials import NIL, ONE, by_factors, inside, term_of

Parts = list[tuple[Term, Term]]  # constants, and what they multiply


class Total:
    """With `convergence`, what is sought is that it converges, and not its value."""

    def __init__(self, scope: Scope, domain: Domain, body: Term, convergence: bool) -> None:
        self.scope, self.domain, self.body, self.convergence = scope, domain, body, convergence
        self.variable, self.low, self.high = domain

    @classmethod
    def of(cls, scope: Scope, atom: Atom) -> Total:
        return cls(scope, *opened(atom, scope.taken), atom.head in CONVERGENCE)

    @cached_property
    def term(self) -> Term:
        return total(self.domain, self.body, self.convergence)

    @cached_property
    def cover(self) -> Domain:
        """The narrowest range that is known to hold this one, whose ends may be in either order."""
        ends = self.domain.ends
        if len(ends) < 2 or self.scope.has(ends[1] - ends[0], NONNEG):
            return self.domain
        is_positive = all(self.scope.has(end, NONNEG) for end in ends)
        is_below_one = is_positive and all(self.scope.has(1 - end, NONNEG) for end in ends)
        return Domain(self.variable, NIL if is_positive else None, ONE if is_below_one else None)

    @cached_property
    def within(self) -> Scope:
        return self.scope.assume(self.cover.inside(), (self.variable,))

    def with_body(self, body: Term) -> Total:
        return Total(self.scope, self.domain, body, self.convergence)

    def varies(self, atom: Atom) -> bool:
        return self.variable in atom.free

    def grouped(self, term: Term) -> dict[Monomial, Term]:
        """The constant that multiplies each product of varying atoms."""
        return by_factors(term, self.varies)

    def parts(self, term: Term) -> Parts:
        return [(factor, term_of(monomial)) for monomial, factor in self.grouped(term).items()]

    def polynomial(self, term: Term) -> dict[int, Term] | None:
        """The coefficient of each power of the variable, if the term is a polynomial in it."""
        groups = self.grouped(term)
        if any(a is not self.variable for monomial in groups for a, _ in monomial):
            return None
        return {int(monomial[0][1]) if monomial else 0: c for monomial, c in groups.items()}

    def at(self, term: Term, place: Term) -> Term:
        return substitute(term, {self.variable: place})

    @cached_property
    def varying(self) -> list[Atom]:
        """The atoms of the body, at any depth, that depend on the variable and on no inner one."""
        outer = self.body.free
        return [a for a in inside(self.body) if self.varies(a) and a.free <= outer]

    @property
    def is_unknown(self) -> bool:
        return any(a.head in ("apply", "density") for a in inside(self.body) if self.varies(a))

    def attempt(self, rule: str, *arguments: Any, using: Sequence[Fact] = ()) -> Fact | None:
        """Like a scope's own. A range only bounds its variable, so no scope is built anew."""
        try:
            return infer(rule, arguments, lambda goal: self._meet(goal, using))
        except (Stuck, KernelError):
            return None

    def _meet(self, goal: Goal, using: Sequence[Fact]) -> Fact:
        claim, hypotheses, variables = goal
        for fact in using:
            if fact.claim.gap == claim.gap and not signs(fact) & ~claim.signs:
                return fact
        for hypothesis in (h for h in hypotheses if h.free.isdisjoint(variables)):
            if not signs(clash := meet(suppose(hypothesis), self.scope.sign(hypothesis.gap))):
                return clash
        inner = self.scope.assume(hypotheses, variables) if variables else self.scope
        if inner.absurd:
            return inner.absurd
        if claim.left.atom is None or claim.left.atom.head not in CONVERGENCE:
            return inner.solve(Goal(claim), depth=0 if claim.signs == ZERO else 1)
        # Asked of the atom alone, a failure while it is being worked on is not remembered.
        if value(found := inner.form(claim.left)) != ONE:
            raise Stuck(claim)
        return found

    def rule(self, name: str, *arguments: Any) -> Fact | None:
        """Apply a rule that takes the domain first and `convergence` last."""
        return self.attempt(name, self.domain, *arguments, self.convergence)

    def rewritten(self, body: Term, *using: Fact) -> Fact | None:
        """This total = the one with another body, if the two are equal inside."""
        if body == self.body:
            return same(self.term)
        each = using[0] if using else self.within.equal(self.body, body, depth=0)
        arguments = self.domain, self.cover, self.body, body, self.convergence
        return each and self.attempt("equal_integrands", *arguments, using=[each])

    def by_linearity(self, parts: Iterable[tuple[Term, Term]], *using: Fact) -> Fact | None:
        """Split the total into parts that add up to its body inside."""
        parts = list(parts)
        split = self.attempt("linearity", self.domain, self.convergence, *parts, using=using)
        first = split and self.rewritten(add(factor * body for factor, body in parts))
        return first and split and chain(first, split)

    def as_multiple(self, factor: Term, standard: Fact) -> Fact | None:
        """From a fact about a total over this domain, whose body times the factor is ours."""
        model = body_of(standard.claim.left.atoms[0], self.variable)
        if self.convergence:
            return self.by_linearity([(factor, model)], standard)
        first, out = self.rewritten(factor * model), self.rule("constant_factor", factor, model)
        if first is None or out is None:
            return None
        return combine(
            self.term, factor * value(standard), (1, first), (1, out), (factor, standard)
        )

    def finished(self, step: Fact | None) -> Fact | None:
        """The step, carried on to the end, if that leaves no integral or series to do."""
        if step is None:
            return None
        result = chain(step, self.scope.form(value(step)))
        given = {a for a in inside(self.body, *self.domain.ends) if not self.varies(a)}
        is_done = all(a.head not in TOTALS or a in given for a in inside(value(result)))
        return result if is_done else None


def exponent_in(monomial: Monomial) -> Term:
    return add(a.args[0] * n for a, n in monomial if a.head == "exp")


def body_of(atom: Atom, variable: Atom) -> Term:
    domain, body = opened(atom, [variable])
    return substitute(body, {domain.variable: variable.term})


def domain_of(atom: Atom, variable: Atom) -> Domain:
    return opened(atom)[0]._replace(variable=variable)
