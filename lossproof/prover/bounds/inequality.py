"""An inequality to be proved, and the way from it to simpler ones."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from lossproof.kernel.logic import Claim, Fact
from lossproof.kernel.terms import Atom, Term
from lossproof.prover.context import Scope
from lossproof.prover.facts import infer, signs
from lossproof.prover.polynomials import NIL


class Inequality(NamedTuple):
    """`term` is positive, or not negative. A method is given it in normal form."""

    scope: Scope
    term: Term
    wanted: int  # POS or NONNEG
    depth: int  # how many more methods may be stacked
    solver: Callable[[Inequality], Fact | None]
    opened: frozenset[Term] = frozenset()  # the ends of the sums whose terms this is about

    def show(self, term: Term, wanted: int = 0, scope: Scope | None = None) -> Fact | None:
        """Prove another inequality on the way, by default as strict and in the same scope."""
        return self.solver(
            self._replace(
                scope=scope or self.scope,
                term=term,
                wanted=wanted or self.wanted,
                depth=self.depth - 1,
            )
        )

    def may_open(self, total: Atom) -> bool:
        """A sum that was a constant for the terms of its own range stays one."""
        has_index = any(
            a.head == "var" and a.integer and a.label.tag == "fresh" for a in total.free
        )
        return has_index or total.args[1] not in self.opened

    def is_met_by(self, fact: Fact) -> bool:
        return not signs(fact) & ~self.wanted

    def by_cases(self, cover: Fact, branches: Sequence[int]) -> Fact | None:
        """Prove it for each of these signs of the cover's term."""
        found = []
        for branch in branches:
            inner = self.scope.assume([Claim(cover.claim.gap, branch)])
            # Cases are bounded by `Scope.splits`, so they cost no depth.
            if (fact := self.solver(self._replace(scope=inner))) is None:
                return None
            found.append(fact)
        claim = Claim(self.term, self.wanted)
        return infer("cases", (claim, cover.claim.gap, *branches), [cover, *found])


def from_absurdity(claim: Claim, absurd: Fact) -> Fact:
    return infer("cases", (claim, NIL), [absurd])
