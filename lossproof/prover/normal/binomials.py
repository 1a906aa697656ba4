"""Sums that the binomial theorem closes: Σ k^m r^k / (Γ(k + a) Γ(b - k))."""

from __future__ import annotations

from typing import Any

from lossproof.kernel.logic import Fact
from lossproof.kernel.rules import Range
from lossproof.kernel.terms import Atom, Number, Term, add, multiply, substitute, unbind
from lossproof.prover.context import Scope
from lossproof.prover.facts import combine, infer
from lossproof.prover.normal import ranges
from lossproof.prover.polynomials import NIL, ONE, linear_in, term_of

MAX_MOMENT = 3


def is_geometric(atom: Atom, index: Atom) -> bool:
    """The atom is r^i."""
    if atom.head == "pow":
        return atom.args == (-ONE, index.term)
    exponent = atom.args[0] if atom.head == "exp" else NIL
    return bool(exponent) and substitute(exponent, {index: ONE}) * index.term == exponent


def closed_form(scope: Scope, atom: Atom, span: Range, body: Term) -> Fact | None:
    index, low, high = span
    ((monomial, _),) = body.parts.items()
    degree = int(dict(monomial).get(index, 0))
    geometric = term_of(f for f in monomial if is_geometric(f[0], index))
    others = [(a, n) for a, n in monomial if a is not index and not is_geometric(a, index)]
    if degree > MAX_MOMENT or not (found := _gamma_offsets(others, index)):
        return None
    # k^m/Γ(k + a) leads with 1/Γ(k + a - m); what is left over has a lower degree.
    offsets, sign = found
    first, last = 1 - offsets[1] + degree, offsets[-1] - 1
    before, after = (first - low).number, (high - last).number
    if not (isinstance(before, int) and isinstance(after, int)):
        return None
    if abs(before) + abs(after) > ranges.MAX_UNROLLED:
        return None
    ratio = scope.tidy(substitute(geometric, {index: ONE}))
    theorem = infer("binomial_theorem", (index, last - first, ratio))
    bound, _, _, standard = unbind(theorem.claim.left.atoms[0])
    scale = substitute(geometric, {index: first}) * sign
    model = substitute(standard, {bound: index.term - first})
    moved = infer("reindex", ("sum", (index, first, last), model, first, False))
    falling = multiply(index.term - first + k + 1 for k in range(degree))
    leading = falling * term_of(others) * geometric
    shared = index, low + max(before, 0), high - max(after, 0)
    agree = scope.over(shared).equal(leading, model * scale)
    core = agree and scope.attempt("termwise", "sum", shared, leading, model * scale, using=[agree])
    if core is None:
        return None
    parts = [(ONE, core), (scale, moved), (scale, theorem)]
    parts += [(ONE, fact) for fact in _cut_out(span, shared, leading)]
    parts += [(-scale, fact) for fact in _cut_out((index, first, last), shared, model)]
    return combine(atom.term, atom.term - add(c * fact.claim.gap for c, fact in parts), *parts)


def _gamma_offsets(factors: list[Any], index: Atom) -> tuple[dict[Number, Term], int] | None:
    """a and b, by the sign of k, if the factors are ±1/(Γ(k + a) Γ(b - k)); and that sign."""
    if any((a.head, n) != ("inv", 1) for a, n in factors):
        return None
    below, sign = [a.args[0] for a, _ in factors], 1
    gammas = [u for u in below if u.atom and u.atom.head == "gamma"]
    rest, offsets = [u for u in below if u not in gammas], {}
    for gamma in gammas:
        u = gamma.atoms[0].args[0]
        while u in rest or -u in rest:  # u Γ(u) = Γ(u + 1)
            sign *= 1 if u in rest else -1
            rest.remove(u if u in rest else -u)
            u += 1
        if (line := linear_in(u, index)) and line[1].integer:
            offsets[line[0]] = line[1]
    return (offsets, sign) if not rest and len(gammas) == 2 and offsets.keys() == {1, -1} else None


def _cut_out(whole: Range, part: Range, body: Term) -> list[Fact]:
    """A sum is the sum over a part of its range, and what lies to either side."""
    front = infer("split", ("sum", whole, body, part[1] - 1))
    return [front, infer("split", ("sum", (*part[:2], whole[2]), body, part[2]))]
