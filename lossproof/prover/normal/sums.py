"""The normal form of a sum: a closed form, or sums of one monomial from 1 to a plain end."""

from __future__ import annotations

from fractions import Fraction

from lossproof.kernel.logic import Fact
from lossproof.kernel.rules import Range, nest
from lossproof.kernel.terms import NONNEG, POS, ZERO, Atom, Term, bind, fresh, make, substitute
from lossproof.prover.context import Scope
from lossproof.prover.facts import chain, combine, flip, infer, isolate, value
from lossproof.prover.matrices import contraction
from lossproof.prover.normal import binomials, ranges
from lossproof.prover.polynomials import NIL, ONE, by_power, constant, divide, linear_in

MAX_DEGREE = 12


def step(scope: Scope, atom: Atom) -> Fact | None:
    span, body = scope.open(atom)
    return (
        ranges.tidy_ends(scope, "sum", span, body)
        or ranges.tidy_terms(scope, "sum", span, body)
        or _condition_on_index(scope, span, body)
        or contraction.step(scope, atom, span, body)
        or _closed_form(scope, atom, span, body)
        or binomials.closed_form(scope, atom, span, body)
        or ranges.standard_index("sum", span, body)
        or _from_one(atom, span, body)
        or ranges.standard_nesting(scope, atom)
    )


def _condition_on_index(scope: Scope, span: Range, body: Term) -> Fact | None:
    index, low, high = span
    for test in sorted((a for a in body.atoms if a.head == "test"), key=lambda a: a.label):
        line = linear_in(test.args[0], index)
        if not line or line[0] not in (1, -1) or not line[1].integer:
            continue
        place, rest = line[1] * -line[0], divide(body, ((test, 1),))
        if test.label == ZERO:
            picked = scope.attempt("pick", span, rest, place)
            if picked and line[0] < 0:
                turned = infer("test_parts", (test.args[0], -1, ZERO))
                same_terms = combine(body, turned.claim.left * rest, (-rest, turned))
                picked = chain(ranges.termwise(scope, "sum", span, same_terms), picked)
            if picked:
                return picked
        middle = place if line[0] > 0 else place - 1
        if all(scope.has(u, NONNEG) for u in (middle - low + 1, high - middle)):
            return infer("split", ("sum", span, body, middle))
    return None


def _closed_form(scope: Scope, atom: Atom, span: Range, body: Term) -> Fact | None:
    """Sum by telescoping, given a guess at the total up to i."""
    total = _guess_total(span[0], body)
    if total is None:
        return None
    telescoped = infer("telescope", (span, total))
    difference = total - substitute(total, {span[0]: span[0].term - 1})
    tidied = ranges.tidy_terms(scope, "sum", span, difference)
    equation = chain(flip(tidied), telescoped) if tidied else telescoped
    slope = by_power(equation.claim.gap, atom).get(1)
    if slope is None or value(scope.form(slope)) == NIL:
        return None
    if slope.number is not None:
        return isolate(atom.term, equation)
    inverse, unit = make("inv", slope), scope.unit(slope)
    rest = equation.claim.gap - slope * atom.term
    return unit and combine(atom.term, -rest * inverse, (inverse, equation), (-atom.term, unit))


def _guess_total(index: Atom, body: Term) -> Term | None:
    ((monomial, _),) = body.parts.items()
    degree = int(dict(monomial).get(index, 0))
    others = [a for a, _ in monomial if a is not index]
    if degree > MAX_DEGREE:
        return None
    if not others:
        return index.term ** (degree + 1) * Fraction(1, degree + 1)
    if all(binomials.is_geometric(a, index) for a in others):
        return body
    line = linear_in(others[0].args[0], index) if others[0].head in ("log", "inv") else None
    if line and line[0] == 1 and len(monomial) == 1:
        after = others[0].args[0] + 1
        if others[0].head == "inv":
            return (
                make("polygamma", after, label=monomial[0][1] - 1) if monomial[0][1] == 1 else None
            )
        return make("log", make("gamma", after)) if body.atom else None
    return None


def _from_one(atom: Atom, span: Range, body: Term) -> Fact | None:
    index, low, high = span
    if low != ONE:
        return isolate(atom.term, infer("split", ("sum", (index, ONE, high), body, low - 1)))
    extra = constant(high)
    if 0 < extra <= ranges.MAX_UNROLLED and high.number is None:
        return infer("split", ("sum", span, body, high - extra))
    if -ranges.MAX_UNROLLED <= extra < 0:
        return isolate(atom.term, infer("split", ("sum", (index, ONE, high - extra), body, high)))
    return None


def regroup(scope: Scope, term: Term, end: Term) -> tuple[Fact, Range, Term, Term]:
    """term = Σ body + rest, drawing in one sum from 1 to `end` out of each monomial."""
    index = fresh(scope.taken | term.free)
    span, body, rest, parts = (index, ONE, end), NIL, NIL, []
    for monomial, c in term.parts.items():
        whole = Term({monomial: c})
        for a, _ in reversed(monomial):
            spans, flat = ranges.flatten(scope, a) if a.head == "sum" else ([], NIL)
            at = next(
                (k for k, (_, low, high) in enumerate(spans) if (low, high) == (ONE, end)), None
            )
            if at is not None:
                order = (at, *(k for k in range(len(spans)) if k != at))
                moved, outside = (
                    ranges.reordered("sum", spans, flat, order),
                    divide(whole, ((a, 1),)),
                )
                inner = nest("sum", [spans[k] for k in order[1:]], flat)
                body += outside * substitute(inner, {spans[at][0]: index.term})
                parts.append((outside, moved))
                break
        else:
            rest += whole
    return combine(term, bind("sum", *span, body) + rest, *parts), span, body, rest


def ends(term: Term) -> list[Term]:
    """The ends of the sums from 1 in a term, those of the largest sums first."""
    found = sorted((a for a in term.atoms if a.head == "sum"), key=lambda a: -a.key)
    return list(dict.fromkeys(a.args[1] for a in found if a.args[0] == ONE))


def per_term(rest: Term, count: Term) -> Term:
    """What can be drawn into a sum of so many terms without dividing."""
    return divide(rest, ((count.atom, 1),)) if count.atom else NIL


def absorbing(scope: Scope, span: Range, body: Term, rest: Term) -> tuple[Fact, Term] | None:
    """Σ body + rest = Σ (body + rest/count), and that new body."""
    count = span[2]
    unit = scope.unit(count) if rest and scope.has(count, POS) else None
    if unit is None:
        return None
    wider = body + rest * make("inv", count)
    return combine(bind("sum", *span, body) + rest, bind("sum", *span, wider), (-rest, unit)), wider
