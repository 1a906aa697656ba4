"""Prove a claim: by normal form first, then by regrouping, cases and induction."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations
from typing import TYPE_CHECKING

from lossproof.kernel.logic import Claim, Fact, Goal
from lossproof.kernel.terms import (
    ANY,
    NEG,
    NONNEG,
    POS,
    ZERO,
    Atom,
    Term,
    fresh,
    lift,
    make,
    multiply,
    substitute,
)
from lossproof.search import factoring, normal, products, ranges, signing, sums
from lossproof.search.facts import (
    Stuck,
    chain,
    combine,
    congruence,
    flip,
    in_atom,
    infer,
    replace,
    signs,
    value,
)
from lossproof.search.shapes import NIL, inside, is_closed, linear_in, select

if TYPE_CHECKING:
    from lossproof.search.scope import Scope

DEEP = 3  # how many regroupings, inductions and the like may be stacked
MAX_VALUES = 8  # an integer with at most so many possible values is tried at each


def solve(scope: Scope, goal: Goal, *, depth: int = 1, effort: int = signing.FULL) -> Fact:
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
            found = signing.sign(inner, claim.gap, claim.signs, effort)
        if found and not signs(found) & ~claim.signs:
            return found
    if hypotheses and (found := _by_cases_on_hypotheses(inner, claim, depth)):
        return found
    raise Stuck(claim)


def _by_cases_on_hypotheses(scope: Scope, claim: Claim, depth: int) -> Fact | None:
    split = choose_split(scope, NIL, nested=True)
    return split and prove_by_cases(scope, claim, split, depth)


def equal(scope: Scope, left: Term, right: Term, *, depth: int = 1) -> Fact | None:
    found = zero(scope, left - right, depth)
    return found and combine(left, right, (1, found))


def zero(scope: Scope, term: Term, depth: int) -> Fact | None:
    """term = 0."""
    equation = normal.form(scope, term)
    if not value(equation):
        return equation
    over_one, top, inverses = factoring.together(scope, value(equation))
    if not top:
        return chain(equation, over_one)
    if depth == 0 or top.number is not None or scope.memo.get(("zero", top), 0) >= depth:
        return None
    scope.memo["zero", top] = depth
    for method in (_term_by_term, _by_cases, _by_merging, _by_logs, _by_induction, _by_signs):
        if found := method(scope, top, depth):
            below = multiply(u**n for u, n in inverses)
            return combine(term, NIL, (1, equation), (1, over_one), (below, found))
    return None


def _term_by_term(scope: Scope, term: Term, depth: int) -> Fact | None:
    for end in sums.ends(term)[:2]:
        equation, span, body, rest = sums.regroup(scope, term, end)
        inner = ranges.terms_scope(scope, "sum", span)[0]
        absorbed = sums.absorbing(scope, span, body, rest)
        if absorbed and (each := equal(inner, absorbed[1], NIL, depth=depth)):
            return chain(equation, absorbed[0], ranges.termwise(scope, "sum", span, each))
        if (each := equal(inner, body, NIL, depth=depth)) and (others := zero(scope, rest, depth)):
            total = ranges.termwise(scope, "sum", span, each)
            return combine(term, NIL, (1, equation), (1, total), (1, others))
    return None


Split = tuple[Fact, list[int]]


def choose_split(scope: Scope, term: Term, *, nested: bool) -> Split | None:
    """A term whose sign is open and matters, and the cases to take."""
    for u, branches in _splits(scope, term, nested) if scope.splits > 0 else ():
        cover = signing.sign(scope, u)
        possible = [branch & signs(cover) for branch in branches if branch & signs(cover)]
        if len(possible) > 1 or (possible == [ZERO] and u):
            return cover, possible
    return None


def _splits(scope: Scope, term: Term, nested: bool) -> Iterator[tuple[Term, tuple[int, ...]]]:
    atoms = list(inside(term))
    if not nested and not any(a.head in ("test", "abs", "pow") for a in term.atoms):
        return
    known = [s.fact.claim.gap for s in scope.sources if not s.variables] if nested else []
    for atom in (*atoms, *(a for a in inside(*known) if a.head in ("test", "abs"))):
        if atom.head in ("test", "abs", "pow") and is_closed(atom.args[0]):
            cut = {"test": atom.label, "abs": NEG}.get(atom.head)
            yield scope.tidy(atom.args[0]), (cut, ANY - cut) if cut else (POS, NEG, ZERO)
    for atom in atoms if nested else ():
        if atom.integer and atom.head in ("var", "apply") and is_closed(atom):
            for bound in scope.bounds_on(atom):
                above = bound.claim.gap
                line = linear_in(above, atom)
                if line and line[0] == 1 and signing.has(scope, MAX_VALUES - above, POS, 2):
                    yield above, (ZERO, POS)
    for head, schema in scope.rules if nested else ():
        # y² = 1 leaves two cases.
        for atom in (a for a in atoms if is_closed(a) and len(head) + head[0][1] > 2):
            if rule := scope.specialise(schema, head[0][0], atom):
                for u, _ in factoring.factor(scope, rule.claim.gap)[1]:
                    yield u, (ZERO, ANY - ZERO)


def prove_by_cases(scope: Scope, claim: Claim, split: Split, depth: int) -> Fact | None:
    cover, branches = split
    found = []
    for branch in branches:
        try:
            inner = scope.assume([Claim(cover.claim.gap, branch)])
            found.append(inner.absurd or solve(inner, Goal(claim), depth=depth))
        except Stuck:
            return None
    return infer("cases", (claim, cover.claim.gap, *branches), [cover, *found])


def _by_cases(scope: Scope, term: Term, depth: int) -> Fact | None:
    split = choose_split(scope, term, nested=True)
    return split and prove_by_cases(scope, Claim(term, ZERO), split, depth)


def _by_merging(scope: Scope, term: Term, depth: int) -> Fact | None:
    """Rewrite one atom as another that it equals, where the normal form has missed it."""
    for equation in _mergers(scope, term, depth - 1):
        rewritten = replace(term, {equation.claim.left.atom: equation})
        if rest := equal(scope, value(rewritten), NIL, depth=depth):
            return chain(rewritten, rest)
        break
    return None


def _mergers(scope: Scope, term: Term, depth: int) -> Iterator[Fact]:
    yield from products.split_at(scope, term)
    atoms = sorted((a for a in term.atoms if a.args), key=lambda a: -a.key)[:12]
    for first, second in combinations(atoms, 2):
        if first.head != second.head or len(first.args) != len(second.args) or first.head == "exp":
            continue
        if first.head == "prod" and first.args[:2] == second.args[:2]:
            span, body = scope.open(first)
            index, _, _, other = ranges.unbind(second, first.free | scope.taken | {span[0]})
            other = substitute(other, {index: span[0].term})
            if span[0] not in second.free and (
                each := equal(scope.over(span), body, other, depth=depth)
            ):
                yield ranges.termwise(scope, "prod", span, each)
        elif first.label == second.label and first.head not in ("sum", "prod", "density"):
            found = []
            for here, there in zip(first.args, second.args, strict=True):
                if (same := equal(scope, here, there, depth=depth)) is None:
                    break
                found.append(same)
            else:
                yield in_atom(first, *found)


def _by_logs(scope: Scope, term: Term, depth: int) -> Fact | None:
    """Two positive terms are equal if their logarithms are; two that are not negative, if their squares are."""
    heads = {a.head for a in term.atoms}
    plus = select(term, lambda m: term.parts[m] > 0)
    sides = plus, plus - term
    if "exp" in heads and all(signing.has(scope, u, POS, 2) for u in sides):
        if logs := equal(scope, *(make("log", u) for u in sides), depth=depth - 1):
            exps = congruence(lambda u: make("exp", u), logs)
            left, right = (
                chain(scope.by("exp_of_log", u), scope.by("abs_value", u, False)) for u in sides
            )
            return combine(term, NIL, (1, chain(flip(left), exps, right)))
    if "log" in heads and all(len(m) == 1 and m[0][0].head == "log" for m in term.parts):
        if exps := equal(scope, make("exp", term), lift(1), depth=depth - 1):
            logs = congruence(lambda u: make("log", u), exps)
            return chain(flip(infer("log_of_exp", (term,))), logs, scope.by("log_of_product"))
    return None


def _by_induction(scope: Scope, term: Term, depth: int) -> Fact | None:
    if depth < 2:
        return None
    binders = sorted((a for a in inside(term) if a.head in ("sum", "prod")), key=lambda a: -a.key)
    counters = (v for a in binders for end in a.args[:2] for v in inside(end) if v.head == "var")
    for counter in list(dict.fromkeys(counters))[:3]:
        index = fresh(scope.taken | term.free)
        claim = Claim(substitute(term, {counter: index.term}), ZERO)
        for start in _starts(scope, counter):
            base = zero(scope, substitute(term, {counter: start}), depth - 1)
            inner = base and scope.assume([Claim(index.term, NONNEG, start)])
            after = substitute(term, {counter: index.term + 1})
            if base and inner:
                assuming = inner.assume([claim])
                if step := assuming.absurd or zero(assuming, after, depth - 1):
                    arguments = claim, index, start, counter.term
                    return scope.attempt("induction", *arguments, using=[base, step])
    return None


def _starts(scope: Scope, counter: Atom) -> list[Term]:
    lines = (linear_in(bound.claim.gap, counter) for bound in scope.bounds_on(counter))
    starts = [-line[1] for line in lines if line and line[0] == 1 and line[1].integer]
    numbers = [start.number for start in starts if start.number is not None]
    return [start for start in starts if start.number in (None, max(numbers, default=0))][:2]


def _by_signs(scope: Scope, term: Term, depth: int) -> Fact | None:
    """Squeezed from both sides, as a is by a ≥ b and a ≤ b."""
    found = signing.sign(scope, term, ZERO, 2)
    return None if signs(found) & ~ZERO else combine(term, NIL, (1, found))
