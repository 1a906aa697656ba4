"""What an integral or a series runs over, and the terms that are built on that.

    integral(a, b, f)     Lebesgue's; negated if b < a; 0 if f is not integrable
    series(a, b, f)       over the integers from a on; 0 unless it converges absolutely
    integrable, summable  1 if that integral or series converges absolutely, else 0
    end(u), end()         their ends. One without an argument is infinite
    passes(v, total)      1 if the derivative by v passes under that integral or series

The rules treat a series as an integral whose variable is an integer.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from lossproof.kernel.logic import Claim, Goal
from lossproof.kernel.terms import (
    NONNEG,
    POS,
    TOTALS,
    ZERO,
    Atom,
    Term,
    bind,
    make,
    require,
    substitute,
    unbind,
)

CONVERGENCE = ("integrable", "summable")


class Domain(NamedTuple):
    """None stands for -∞ as the low end, and for ∞ as the high one."""

    variable: Atom
    low: Term | None
    high: Term | None

    @property
    def ends(self) -> list[Term]:
        return [end for end in (self.low, self.high) if end is not None]

    def inside(self, *, closed: bool = False) -> tuple[Claim, ...]:
        require(self.is_constant(*self.ends), "a range mentions its own variable")
        z, signs = self.variable.term, NONNEG if closed or self.variable.integer else POS
        pairs = (z, self.low), (self.high, z)
        return tuple(Claim(a, signs, b) for a, b in pairs if a is not None and b is not None)

    def is_constant(self, *terms: Term) -> bool:
        return all(self.variable not in term.free for term in terms)

    def either_way(self) -> list[Domain]:
        """The domain and its reverse, leaving out one that is plainly empty."""
        if self.low is None or self.high is None:
            return [self]
        reverse, length = Domain(self.variable, self.high, self.low), (self.high - self.low).number
        return [self, reverse] if length is None else [self if length >= 0 else reverse]

    def throughout(self, claim: Claim) -> Goal:
        return Goal(claim, self.inside(), (self.variable,))

    def covers(self, part: Domain) -> list[Claim]:
        """The conditions for `part`, in whichever order its ends are, to lie within this."""
        require(part.variable is self.variable, "the domains have different variables")
        pairs = zip((self.low, self.high), (part.low, part.high), strict=True)
        require(all(own is None for own, its in pairs if its is None), "an end is not covered")
        bounds = self.inside(closed=True)
        return [bound.at({self.variable: end}) for end in part.ends for bound in bounds]


def total(domain: Domain, body: Term, convergence: bool = False) -> Term:
    """The integral or the series; or, with `convergence`, whether it converges."""
    ends = (make("end") if end is None else make("end", end) for end in domain[1:])
    heads = CONVERGENCE if convergence else ("integral", "series")
    return bind(heads[domain.variable.integer], domain.variable, next(ends), next(ends), body)


def converges(domain: Domain, body: Term) -> Claim:
    return Claim(total(domain, body, True), ZERO, 1)


def opened(atom: Atom, taken: Iterable[Atom] = ()) -> tuple[Domain, Term]:
    require(atom.head in TOTALS, "not an integral or a series")
    variable, *ends, body = unbind(atom, taken)
    low, high = (next(iter(end.atoms[0].args), None) for end in ends)
    return Domain(variable, low, high), body


def absolutely(domain: Domain, body: Term) -> Claim | None:
    """That a double integral converges absolutely, if the body is a multiple of an integral."""
    inner = [a for a in body.atoms if a.head in ("integral", "series")]
    if len(inner) != 1 or len(body.parts) != 1 or dict(next(iter(body.parts)))[inner[0]] != 1:
        return None
    within, integrand = opened(inner[0], body.free | {domain.variable})
    size = total(within, make("abs", integrand))
    return converges(domain, make("abs", substitute(body, {inner[0]: size})))


def is_taken_for_granted(goal: Goal) -> bool:
    """That a derivative passes inside, or that a total over an unknown function converges."""
    atom = goal.claim.left.atom
    if atom is None or atom.head not in CONVERGENCE:
        return atom is not None and atom.head == "passes"
    domain, body = opened(atom)

    def is_unknown(term: Term) -> bool:
        varying = [a for a in term.atoms if domain.variable in a.free]
        return any(
            (a.head == "apply" and a.args[0].atoms[0].head == "map") or any(map(is_unknown, a.args))
            for a in varying
            if a.head != "density"
        )

    return is_unknown(body)
