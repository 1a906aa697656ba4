"""Prove a claim: by normal form first, then by regrouping, cases and induction."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations

from lossproof.kernel.logic import Claim, Fact, Goal
from lossproof.kernel.terms import (
    BINDERS,
    NONNEG,
    NONZERO,
    ZERO,
    Atom,
    Term,
    fresh,
    multiply,
    substitute,
    unbind,
)
from lossproof.prover.context import Scope
from lossproof.prover.examples import signs_in_examples
from lossproof.prover.facts import (
    Stuck,
    chain,
    combine,
    in_atom,
    infer,
    replace,
    signs,
    value,
)
from lossproof.prover.integration import merging
from lossproof.prover.matrices import equations as matrices
from lossproof.prover.matrices.words import sides_of
from lossproof.prover.normal import factoring, products, ranges, sums
from lossproof.prover.polynomials import NIL, inside, linear_in
from lossproof.prover.tactics import cases, special

DEEP = 3  # how many regroupings, inductions and the like may be stacked
MAX_UNROLLED_TO_MERGE = 2000


def solve(scope: Scope, goal: Goal, depth: int, effort: int) -> Fact:
    """Meet a goal, or raise `Stuck`."""
    claim, hypotheses, variables = goal
    if claim.gap.number is not None and not signs(fact := combine(claim.gap, NIL)) & ~claim.signs:
        return fact
    ranged = all(h.signs == NONNEG and not h.free.isdisjoint(variables) for h in hypotheses)
    # Most goals hold without their hypotheses, or with them as mere bounds on the indices.
    places = [(hypotheses, variables) if ranged and variables else ((), ()), (hypotheses, ())]
    for claims, own in dict.fromkeys(places):
        inner = scope.assume(claims, own) if claims else scope
        if inner.absurd:
            return inner.absurd
        if claim.signs == ZERO:
            found = zero(inner, claim.gap, depth)
        else:
            found = inner.sign(claim.gap, claim.signs, effort)
        if found and not signs(found) & ~claim.signs:
            return found
    if depth and claim.signs != ZERO and not signs_in_examples(inner, claim.gap) & ~claim.signs:
        split = cases.choose(inner, claim.gap, widely=True, nonzero=claim.signs == NONZERO)
        if split and (found := cases.prove(inner, claim, split, depth)):
            return found
    raise Stuck(claim)


def zero(scope: Scope, term: Term, depth: int) -> Fact | None:
    """term = 0."""
    if sides := sides_of(term):
        return matrices.equal(scope, *sides, depth)
    equation = scope.form(term)
    if not value(equation):
        return equation
    over_one, top, inverses = factoring.together(scope, value(equation))
    if not top:
        return chain(equation, over_one)
    if depth == 0 or top.number is not None or scope.memo.get(("zero", top), 0) >= depth:
        return None
    scope.memo["zero", top] = depth
    if signs_in_examples(scope, top):
        return None
    # As written, two sums may agree term by term in a way that the normal form cancels.
    if len(term.parts) == 2 and term != top and (found := _term_by_term(scope, term, 1)):
        return found
    for method in _METHODS:
        if found := method(scope, top, depth):
            below = multiply(u**n for u, n in inverses)
            return combine(term, NIL, (1, equation), (1, over_one), (below, found))
    return None


def _term_by_term(scope: Scope, term: Term, depth: int) -> Fact | None:
    for end in sums.ends(term)[:2]:
        equation, span, body, rest = sums.regroup(scope, term, end)
        inner = ranges.terms_scope(scope, "sum", span)[0]
        absorbed = sums.absorbing(scope, span, body, rest)
        if absorbed and (each := inner.equal(absorbed[1], NIL, depth=depth)):
            return chain(equation, absorbed[0], ranges.termwise(scope, "sum", span, each))
        if (each := inner.equal(body, NIL, depth=depth)) and (others := zero(scope, rest, depth)):
            total = ranges.termwise(scope, "sum", span, each)
            return combine(term, NIL, (1, equation), (1, total), (1, others))
    return None


def _by_cases(scope: Scope, term: Term, depth: int) -> Fact | None:
    split = cases.choose(scope, term, widely=True)
    return split and cases.prove(scope, Claim(term, ZERO), split, depth)


def _by_merging(scope: Scope, term: Term, depth: int) -> Fact | None:
    """Rewrite one atom as another that it equals, where the normal form has missed it."""
    for equation in _mergers(scope, term, depth - 1):
        rewritten = replace(term, {equation.claim.left.atom: equation})
        if rest := scope.equal(value(rewritten), NIL, depth=depth):
            return chain(rewritten, rest)
        break
    return None


def _mergers(scope: Scope, term: Term, depth: int) -> Iterator[Fact]:
    yield from products.split_at(scope, term)
    for atom in (a for a in term.atoms if a.head in ("sum", "prod")):
        if 0 < ((atom.args[1] - atom.args[0]).number or 0) < MAX_UNROLLED_TO_MERGE:
            yield infer("unroll", (atom.head, *scope.open(atom)))
    atoms = sorted((a for a in term.atoms if a.args), key=lambda a: -a.key)[:12]
    for first, second in combinations(atoms, 2):
        if first.head != second.head or len(first.args) != len(second.args) or first.head == "exp":
            continue
        if first.head == "prod" and first.args[:2] == second.args[:2]:
            span, body = scope.open(first)
            index, _, _, other = unbind(second, first.free | scope.taken | {span[0]})
            other = substitute(other, {index: span[0].term})
            if span[0] not in second.free and (
                each := scope.over(span).equal(body, other, depth=depth)
            ):
                yield ranges.termwise(scope, "prod", span, each)
        elif first.label == second.label and first.head not in (*BINDERS, "density"):
            found = []
            for here, there in zip(first.args, second.args, strict=True):
                if (same := scope.equal(here, there, depth=depth)) is None:
                    break
                found.append(same)
            else:
                yield in_atom(first, *found)


def _by_induction(scope: Scope, term: Term, depth: int) -> Fact | None:
    if depth < 2:
        return None
    binders = sorted((a for a in inside(term) if a.head in ("sum", "prod")), key=lambda a: -a.key)
    counters = (v for a in binders for end in a.args[:2] for v in inside(end) if v.head == "var")
    stepped = (v for v in inside(term) if v.head == "var" and v.integer and scope.rules)
    for counter in list(dict.fromkeys([*counters, *stepped]))[:3]:
        index = fresh(scope.taken | term.free)
        claim = Claim(substitute(term, {counter: index.term}), ZERO)
        for start in induction_starts(scope, counter):
            base = zero(scope, substitute(term, {counter: start}), depth - 1)
            inner = base and scope.assume([Claim(index.term, NONNEG, start)])
            after = substitute(term, {counter: index.term + 1})
            if base and inner:
                assuming = inner.assume([claim])
                if step := assuming.absurd or zero(assuming, after, depth - 1):
                    arguments = claim, index, start, counter.term
                    return scope.attempt("induction", *arguments, using=[base, step])
    return None


def induction_starts(scope: Scope, counter: Atom) -> list[Term]:
    lines = (linear_in(bound.claim.gap, counter) for bound in scope.bounds_on(counter))
    starts = [-line[1] for line in lines if line and line[0] == 1 and line[1].integer]
    numbers = [start.number for start in starts if start.number is not None]
    return [start for start in starts if start.number in (None, max(numbers, default=0))][:2]


_METHODS = (
    matrices.by_completion,
    matrices.by_writing_out,
    _term_by_term,
    merging.zero,
    _by_cases,
    _by_merging,
    special.by_conjugate,
    _by_induction,
    special.by_squeezing,
)
