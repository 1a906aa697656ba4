"""Prove something of several integrals by making one of them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import combinations, product

from lossproof.kernel import suppose
from lossproof.kernel.domains import Domain, opened
from lossproof.kernel.domains import total as total_term
from lossproof.kernel.logic import Fact, Goal
from lossproof.kernel.terms import NEG, NONNEG, POS, ZERO, Atom, Term, add, fresh, make
from lossproof.prover.context import Scope
from lossproof.prover.facts import chain, combine, forward, infer, signs, value
from lossproof.prover.integration import antiderivatives, normal, substitutions
from lossproof.prover.integration.totals import Total, body_of, domain_of
from lossproof.prover.polynomials import NIL, ONE, by_power, divide, inside, is_closed

MAX_KNOWN = 3  # assumed integrals, such as masses, that a bound may draw in
_VALUES = ("integral", "series")


def _linear(term: Term) -> dict[Atom, Term]:
    """The totals in which the term is linear, with what multiplies each."""
    totals = sorted((a for a in term.atoms if a.head in _VALUES), key=lambda a: a.key)
    slopes = {a: by_power(term, a) for a in totals}
    return {
        a: powers[1]
        for a, powers in slopes.items()
        if max(powers) == 1 and set(totals).isdisjoint(powers[1].atoms)
    }


def _groups(scope: Scope, term: Term) -> dict[Domain, dict[Atom, Term]]:
    groups: dict[Domain, dict[Atom, Term]] = {}
    for atom, slope in _linear(term).items():
        variable = fresh(scope.taken | term.free, integer=atom.head == "series")
        groups.setdefault(domain_of(atom, variable), {})[atom] = slope
    return groups


def _merged(scope: Scope, domain: Domain, slopes: dict[Atom, Term]) -> tuple[Total, Fact] | None:
    """One tidy total, and that it equals the combination."""
    parts = [(slope, body_of(atom, domain.variable)) for atom, slope in slopes.items()]
    whole = Total(scope, domain, add(slope * body for slope, body in parts), False)
    tidy = whole.with_body(whole.within.tidy(whole.body))
    split = tidy.by_linearity(parts)
    return None if split is None else (tidy, split)


def zero(scope: Scope, term: Term, depth: int) -> Fact | None:
    for equation in _equations(scope, term, depth):
        if rest := scope.equal(term - equation.claim.gap, NIL, depth=depth):
            return combine(term, NIL, (1, equation), (1, rest))
        break
    return None


def _equations(scope: Scope, term: Term, depth: int) -> Iterator[Fact]:
    """Equations that leave fewer totals once they are taken from the term."""
    for domain, slopes in _groups(scope, term).items():
        if not (merged := _merged(scope, domain, slopes)):
            continue
        total, split = merged
        vanishes = total.within.equal(total.body, NIL, depth=depth - 1)
        first = vanishes and total.rewritten(NIL, vanishes)
        closed = first and chain(first, scope.form(value(first)))
        if not closed and len(slopes) > 1 and not domain.variable.integer:
            closed = antiderivatives.closed_form(total)
        if closed:
            yield combine(value(split), value(closed), (-1, split), (1, closed))
    slopes = _linear(term)
    for atom, slope in slopes.items():
        total = Total.of(scope, atom)
        for equation in filter(None, _rearranged(total, slopes)):
            tidy = forward(equation, scope.form(equation.claim.gap))
            own = _linear(tidy.claim.gap).get(atom, NIL)
            multiple = tidy.claim.gap * slope * make("inv", own)
            if own.number and len(_linear(term - multiple)) < len(slopes):
                yield combine(multiple, NIL, (slope * make("inv", own), tidy))


def _rearranged(total: Total, others: Iterable[Atom]) -> Iterator[Fact | None]:
    """Equations that may hold this total. A range is split among its ends and a neighbour's."""
    yield _swapped(total)
    yield from _differentiated(total)
    z, low, high = total.domain
    if z.integer:
        return
    if low == (None if high is None else -high):  # the body may be odd or even
        yield substitutions.affine(total, -ONE, NIL)
        yield substitutions.split(total, NIL)
    for other in others:
        if other.head != "integral" or z in other.free or body_of(other, z) != total.body:
            continue
        domains = total.domain, domain_of(other, z)
        points = list(dict.fromkeys(end for domain in domains for end in domain.ends))
        lows = points + [None for domain in domains if domain.low is None]
        highs = points + [None for domain in domains if domain.high is None]
        if len(points) + (None in lows) + (None in highs) == 3:
            for low, middle, high in dict.fromkeys(product(lows, points, highs)):
                if middle not in (low, high) and (low is None or low != high):
                    yield total.attempt(
                        "split_range", Domain(z, low, high), total.body, middle, False
                    )


def _differentiated(total: Total) -> Iterator[Fact | None]:
    """The slope of what is assumed of an integral for all values of a parameter."""
    parameters = [v for v in total.term.free if v.head == "var" and not v.integer]
    for head, (fact, variables, guards) in total.scope.rules:
        if head[0][0].head not in _VALUES or len(variables) != 1 or variables[0].integer:
            continue
        for theta in sorted(parameters, key=lambda v: v.key):
            supposed = [suppose(guard.at({variables[0]: theta.term})) for guard in guards]
            general = Goal(fact.claim, guards, variables)
            each = infer("specialise", (general, theta.term), [fact, *supposed])
            cover = Domain(theta, NIL if guards else None, None)
            yield total.attempt("constant_slope", cover, each.claim.gap, using=[each])


def _swapped(total: Total) -> Fact | None:
    """A double integral in the other order."""
    atom = next((a for a in total.body.atoms if a.head in _VALUES), None)
    if atom is None or len(total.body.parts) > 1:
        return None
    inner, body = opened(atom, total.within.taken | total.term.free)
    body *= divide(total.body, ((atom, 1),))
    swap = total.attempt("fubini", total.domain, inner, body)
    first = swap and total.rewritten(total_term(inner, body))
    return first and swap and chain(first, swap)


def sign(scope: Scope, term: Term, wanted: int, effort: int) -> Fact | None:
    """Merge the totals over one range, with those whose values are assumed if that helps."""
    for (domain, slopes), way in product(_groups(scope, term).items(), (1, -1)):
        if wanted and not wanted & (POS if way > 0 else NEG):
            continue
        known = [
            schema.fact
            for head, schema in scope.rules
            if head[0][0].head in _VALUES and schema.fact.claim.left.atom and not schema.variables
            if domain_of(head[0][0], domain.variable) == domain
        ][:MAX_KNOWN]
        for weights in product((0, -1, 1), repeat=len(known)):
            drawn = {
                f.claim.left.atoms[0]: NIL + w for f, w in zip(known, weights, strict=True) if w
            }
            combination = {a: slope * way for a, slope in slopes.items()} | drawn
            equations = list(zip(weights, known, strict=True))
            rest = add([term * way, *(fact.claim.gap * w for w, fact in equations)])
            rest -= add(a.term * slope for a, slope in combination.items())
            if signs(outside := scope.sign(rest, NONNEG, effort - 1)) & NEG:
                continue
            merged = _merged(scope, domain, combination)
            within = merged and normal.sign_of_total(merged[0], NONNEG, effort)
            if merged and within and not signs(within) & NEG:
                parts = (way, within), (-way, merged[1]), (way, outside)
                return combine(term, NIL, *parts, *((-way * w, fact) for w, fact in equations))
    return None


def kink_cases(scope: Scope, term: Term) -> Iterator[tuple[Term, tuple[int, ...]]]:
    """In which order the kinks and the ends lie, and which way an argument runs."""
    for atom in inside(term):
        if atom.head in ("integral", "integrable") and is_closed(atom):
            total = Total.of(scope, atom)
            places = [*dict.fromkeys(substitutions.kinks(total)), *total.domain.ends]
            for place, other in combinations(places, 2):
                if place not in total.domain.ends:
                    yield place - other, (NEG, NONNEG)
            for call in (a for a in total.varying if a.head == "apply"):
                for line in filter(None, map(total.polynomial, call.args[1:])):
                    yield line.get(1, NIL), (NEG, ZERO, POS)
            if total.cover != total.domain and not total.is_unknown:
                yield total.domain.ends[1] - total.domain.ends[0], (NEG, NONNEG)
