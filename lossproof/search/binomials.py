"""Sums that the binomial theorem closes: Σ k^m r^k / (Γ(k + a) Γ(b - k))."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lossproof.kernel.logic import Fact
from lossproof.kernel.rules import Range
from lossproof.kernel.terms import Atom, Term, bind, multiply, substitute
from lossproof.search import decide, ranges
from lossproof.search.facts import combine, infer, value
from lossproof.search.shapes import NIL, ONE, linear_in, term_of

if TYPE_CHECKING:
    from lossproof.search.scope import Scope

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
    gammas = [a.args[0].atom for a, n in others if (a.head, n) == ("inv", 1)]
    lines = [linear_in(g.args[0], index) for g in gammas if g and g.head == "gamma"]
    offsets = {line[0]: line[1] for line in lines if line and line[1].integer}
    if len(others) != 2 or offsets.keys() != {1, -1} or degree > MAX_MOMENT:
        return None
    # k^m/Γ(k + a) leads with 1/Γ(k + a - m); what is left over has a lower degree.
    first, last = 1 - offsets[1] + degree, offsets[-1] - 1
    ratio = scope.tidy(substitute(geometric, {index: ONE}))
    overhangs = (first - low).number, (high - last).number
    if any(n is None or not 0 <= n <= ranges.MAX_UNROLLED for n in overhangs):
        return None
    theorem = scope.attempt("binomial_theorem", index, last - first, ratio)
    if theorem is None:
        return None
    standard = ranges.unbind(theorem.claim.left.atoms[0])
    model = substitute(standard[3], {standard[0]: index.term - first})
    moved = infer("reindex", ("sum", (index, first, last), model, first, False))
    scale = substitute(geometric, {index: first})
    falling = multiply(index.term - first + k + 1 for k in range(degree))
    leading = falling * term_of(others) * geometric
    agree = decide.equal(scope.over((index, first, last)), leading, model * scale)
    if agree is None:
        return None
    core = scope.attempt(
        "termwise", "sum", (index, first, last), leading, model * scale, using=[agree]
    )
    front = infer("split", ("sum", span, leading, first - 1))
    back = infer("split", ("sum", (index, first, high), leading, last))
    ends = bind("sum", index, low, first - 1, leading) + bind("sum", index, last + 1, high, leading)
    result = atom.term - front.claim.left + ends + value(theorem) * scale
    return core and combine(
        atom.term, result, (1, front), (1, back), (1, core), (scale, moved), (scale, theorem)
    )
