"""Inequalities between sums: term by term, by Jensen's tangent, and by symmetry in the indices."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations, islice, permutations
from typing import NamedTuple

from lossproof.kernel.logic import Claim, Fact
from lossproof.kernel.rules import Range
from lossproof.kernel.terms import (
    NEG,
    NONNEG,
    POS,
    Atom,
    Term,
    add,
    bind,
    fresh,
    make,
    multiply,
    substitute,
    unbind,
)
from lossproof.prover.bounds import estimates
from lossproof.prover.bounds.calculus import Curve, learn_edges, least_at, new_variable
from lossproof.prover.bounds.combinations import by_a_known_bound, by_combination, eliminations
from lossproof.prover.bounds.inequality import Inequality
from lossproof.prover.bounds.solving import zeros
from lossproof.prover.context import BY_BOUNDS, BY_CASES, Scope
from lossproof.prover.facts import combine, forward, infer, signs, times
from lossproof.prover.normal import sums
from lossproof.prover.polynomials import (
    NIL,
    ONE,
    by_factors,
    divide,
    inside,
    is_closed,
    select,
    term_of,
)
from lossproof.prover.tactics import summands
from lossproof.prover.tactics.decide import induction_starts

MAX_RANGES = 2
MAX_WEIGHTS = 4
MAX_TANGENTS = 4
MAX_INDICES = 3
MAX_SUMMED = 3
_STEPPED = ("gamma", "polygamma", "pow", "exp")  # what the closed forms of sums and products hold


class Weight(NamedTuple):
    """Terms that are not negative, with a positive total."""

    sign: Fact  # of one term
    over_total: Term

    @property
    def term(self) -> Term:
        return self.sign.claim.gap

    @property
    def is_known(self) -> bool:
        return self.over_total.number is not None


class Summed:
    """An inequality as Σ body + rest over one range, with the other sums over that range."""

    def __init__(self, goal: Inequality, end: Term) -> None:
        self.outer, self.scope = goal, goal.scope
        _, self.span, self.body, self.rest = sums.regroup(goal.scope, goal.term, end)
        self.index, self.inner = self.span[0], goal.scope.over(self.span)
        self.each = goal._replace(scope=self.inner, opened=goal.opened | {end})
        known = [term_of(head) for head, schema in goal.scope.rules if not schema.variables]
        known += [term for scope in goal.scope.outwards() for term in scope.table]
        totals = (a for a in inside(goal.term, *known) if self.is_total(a))
        self.terms = {a: self.term_of_total(a, self.index) for a in totals}
        self.weights = list(islice(self._weights(), MAX_WEIGHTS))

    def is_total(self, atom: Atom) -> bool:
        return atom.head == "sum" and is_closed(atom) and atom.args[:2] == self.span[1:]

    def term_of_total(self, total: Atom, index: Atom) -> Term:
        own, _, _, body = unbind(total, self.scope.taken | {index})
        return substitute(body, {own: index.term})

    def _weights(self) -> Iterator[Weight]:
        """First those whose total is known, then equal ones, and then the simplest."""
        fixed = [a for a in self.terms if self.scope.tidy(a.term) != a.term]
        others = sorted((a for a in self.terms if a not in fixed), key=lambda a: a.key)
        for term in [*(self.terms[a] for a in fixed), ONE, *(self.terms[a] for a in others)]:
            sign, total = self.inner.sign(term, effort=BY_BOUNDS), bind("sum", *self.span, term)
            is_square = signs(sign) != POS and not term.atom
            if not (signs(sign) & NEG or is_square) and self.scope.has(total, POS, BY_CASES):
                yield Weight(sign, self.scope.tidy(make("inv", total)))

    def finish(self, total: Fact | None) -> Fact | None:
        """The inequality, from a sum that is not negative and from what that leaves."""
        if total is None:
            return None
        goal = self.outer
        rest = goal.show(goal.term - total.claim.gap, NONNEG if signs(total) == POS else 0)
        return rest and combine(goal.term, NIL, (1, total), (1, rest))


def _ranges(goal: Inequality) -> Iterator[Summed]:
    closed = {a.args[1] for a in goal.term.atoms if a.head == "sum" and goal.may_open(a)}
    ends = [end for end in sums.ends(goal.term) if end in closed]
    return (Summed(goal, end) for end in ends[:MAX_RANGES] if goal.scope.has(end, NONNEG))


def _total(scope: Scope, span: Range, each: Fact | None) -> Fact | None:
    if each is None:
        return None
    count = scope.sign(span[2] - span[1] + 1, POS)
    return infer("sum_sign", (span, each.claim, signs(count) | POS), [count, each])


def by_terms(goal: Inequality) -> Fact | None:
    """Share what is outside the sum among its terms, by some weights, and look at one term."""
    for summed in _ranges(goal):
        inner, span = summed.inner, summed.span
        for total in (a for a in inside(summed.body, summed.rest) if a in summed.terms):
            if below := summands.at_most_total(inner, span, summed.terms[total]):
                inner.learn(below)
        shares = [summed.rest * weight.term * weight.over_total for weight in summed.weights]
        if len(known := [u for u, w in zip(shares, summed.weights, strict=True) if w.is_known]) > 1:
            shares.append(add(known) * Fraction(1, len(known)))
        for share in dict.fromkeys([*shares, NIL]):
            each = summed.each.show(summed.body + share)
            if found := summed.finish(_total(goal.scope, span, each)):
                return found
    return None


def by_summed_bounds(goal: Inequality) -> Fact | None:
    """Add up what is assumed of each term, and the products of such bounds, and go on with that."""
    totals = []
    for summed in _ranges(goal):
        entries = [a for a in summed.body.atoms if summed.index in a.free]
        known = (fact for a in entries for fact in summed.inner.bounds_on(a))
        bounds = list({f.claim: f for f in known if len(f.claim.gap.parts) > 1}.values())
        pairs = combinations(bounds[:MAX_SUMMED], 2)
        for each in (*bounds[:MAX_SUMMED], *(times((f, 1), (g, 1)) for f, g in pairs)):
            totals.append(_total(goal.scope, summed.span, each))
        for multiple in islice(eliminations(summed.inner, summed.body), MAX_SUMMED):
            totals.append(_total(goal.scope, summed.span, multiple.proof()))
    for total in filter(None, totals):
        goal.scope.learn(forward(total, goal.scope.form(total.claim.gap)))
    return by_combination(goal) or by_a_known_bound(goal) if totals else None


def by_tangents(goal: Inequality) -> Fact | None:
    """Jensen's inequality: Σ w f(u) is at least Σ w times f's tangent at the weighted mean of u."""
    for summed in _ranges(goal):
        for weight, inner, curve in islice(_curves(summed), MAX_TANGENTS):
            mean = goal.scope.tidy(
                bind("sum", *summed.span, weight.term * inner) * weight.over_total
            )
            tilt = goal.scope.tidy(curve.slope_at(mean))
            z = curve.variable
            tilted = curve._replace(body=curve.body - z.term * tilt, slope=curve.slope - tilt)
            gap = weight.term * (tilted.at(inner) - tilted.at(mean))
            remainder = goal.term - bind("sum", *summed.span, gap)
            is_simpler = _count_sums(goal.scope.tidy(remainder)) <= _count_sums(goal.term)
            if not is_simpler or _dips_below(summed.inner, tilted, mean, inner):
                continue
            if (rest := goal.show(remainder)) is None:
                continue
            if above := least_at(summed.each, tilted, mean, inner):
                total = _total(goal.scope, summed.span, times((weight.sign, 1), (above, 1)))
                return total and combine(goal.term, NIL, (1, total), (1, rest))
    return None


def _dips_below(scope: Scope, curve: Curve, mean: Term, inner: Term) -> bool:
    if curve.is_opaque:
        return False
    learn_edges(scope, curve, mean)
    return bool(estimates.signs_taken(scope, curve.at(inner) - curve.at(mean)) & NEG)


def _count_sums(term: Term) -> int:
    return sum(a.head == "sum" for a in inside(term))


def _curves(summed: Summed) -> Iterator[tuple[Weight, Term, Curve]]:
    """Ways to see a part of the body as w f(u), with f not linear. The largest parts come first."""
    scope, index = summed.inner, summed.index
    z = new_variable(scope, summed.outer.term)
    found: list[tuple[int, int, Weight, Term, Curve]] = []
    for weight in summed.weights:
        is_positive = signs(weight.sign) == POS
        for inner in dict.fromkeys(_arguments(summed, weight)):
            place = scope.assume([Claim(z.term, signs(scope.sign(inner, effort=BY_BOUNDS)))], (z,))
            entries = [a for a in inside(inner) if a.head == "apply" and index in a.free]
            entries.sort(key=lambda a: a in weight.term.atoms)
            solved = (
                {a: u} for a in entries if not a.integer for u in zeros(place, inner - z.term, a)
            )
            entry = {inner.atom: z.term} if inner.atom and not inner.integer else next(solved, None)
            if entry is None:
                continue
            whole = _per_weight(summed.body, weight, is_positive)
            changed = place.tidy(substitute(whole, entry))
            body = select(changed, lambda m: index not in term_of(m).free and z in term_of(m).free)
            is_linear = by_factors(body, lambda a: z in a.free).keys() <= {((z, 1),)}
            if not is_linear and (curve := Curve.of(z, body)):
                left = select(changed, lambda m: index in term_of(m).free)
                found.append((len(left.parts), len(found), weight, inner, curve))
    yield from (option[2:] for option in sorted(found))


def _per_weight(term: Term, weight: Weight, is_positive: bool) -> Term:
    if is_positive:
        return term * make("inv", weight.term)
    return divide(term, *weight.term.parts)


def _arguments(summed: Summed, weight: Weight) -> Iterator[Term]:
    """What the other sums average under these weights, and what functions in the body act on."""
    scope, index = summed.inner, summed.index
    averaged = (_per_weight(u, weight, signs(weight.sign) == POS) for u in summed.terms.values())
    hard = [a for a in inside(summed.body) if a.head in ("log", "abs", "inv", "pow")]
    arguments = [a.args[0] for a in hard if is_closed(a)]
    exponents = (
        add(a.args[0] * n for a, n in monomial if a.head == "exp" and index in a.free)
        for u in (summed.body, *arguments)
        for monomial in u.parts
    )
    curved = select(summed.body, lambda m: not any(map(summed.is_total, term_of(m).atoms)))
    repeated = [u for u, n in scope.factor(curved)[1] if n > 1] if curved else []
    compound = (u for u in (*arguments, *exponents, *repeated) if _has_several(u, index))
    for guess in map(scope.tidy, (*averaged, *compound)):
        if index in guess.free:
            yield guess


def _has_several(term: Term, index: Atom) -> bool:
    return sum(index in term_of(monomial).free for monomial in term.parts) > 1


def by_symmetry(goal: Inequality) -> Fact | None:
    """A product of sums is one sum over several indices, whose terms may be made symmetric.

    That turns Cauchy-Schwarz into Lagrange's sum of squares.
    """
    for summed in _ranges(goal):
        groups = by_factors(goal.term, summed.is_total)
        degree = int(max(sum(n for _, n in monomial) for monomial in groups))
        if not 1 < degree <= MAX_INDICES:
            continue
        scopes, spans = [goal.scope], []
        for _ in range(degree):
            spans.append((fresh(scopes[-1].taken | goal.term.free), *summed.span[1:]))
            scopes.append(scopes[-1].over(spans[-1]))
        is_homogeneous = all(sum(n for _, n in monomial) == degree for monomial in groups)
        for weight in summed.weights[: 1 if is_homogeneous else 2]:
            kernel = _symmetric(summed, groups, weight, [index for index, _, _ in spans])
            found = summed.each.show(kernel, scope=scopes[-1])
            for scope, span in reversed(list(zip(scopes, spans, strict=False))):
                found = _total(scope, span, found)
            if found := summed.finish(found):
                return found
    return None


def _symmetric(summed: Summed, groups: dict, weight: Weight, indices: Sequence[Atom]) -> Term:
    """A monomial with fewer sums than indices is filled up with weights that add up to 1."""
    filler = weight.term * weight.over_total
    parts = []
    for monomial, coefficient in groups.items():
        terms = [summed.terms[a] for a, n in monomial for _ in range(n)]
        terms += [filler] * (len(indices) - len(terms))
        for order in permutations(indices):
            pairs = zip(terms, order, strict=True)
            parts.append(
                coefficient * multiply(substitute(u, {summed.index: k.term}) for u, k in pairs)
            )
    return add(parts) * make("inv", math.factorial(len(indices)))


def by_induction(goal: Inequality) -> Fact | None:
    """On the number of terms."""
    scope, atoms = goal.scope, list(inside(goal.term))
    ends = [a.args[1] for a in atoms if a.head in ("sum", "prod")]
    ends += [a.args[-1] for a in atoms if a.head in _STEPPED]
    counter = next((a for end in ends for a in end.atoms if a.head == "var" and a.integer), None)
    if counter is None or counter.label.tag == "fresh":
        return None
    index = fresh(scope.taken | goal.term.free)
    claim = Claim(substitute(goal.term, {counter: index.term}), goal.wanted)
    for start in induction_starts(scope, counter):
        if base := goal.show(claim.at({index: start}).gap):
            inner = scope.assume([Claim(index.term, NONNEG, start), claim])
            if step := goal.show(claim.at({index: index.term + 1}).gap, scope=inner):
                arguments = claim, index, start, counter.term
                return scope.attempt("induction", *arguments, using=[base, step])
    return None
