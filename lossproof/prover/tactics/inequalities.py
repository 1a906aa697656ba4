"""Ways to find the sign of a term in normal form when its shape does not show it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import islice

from lossproof.kernel.limits import spend
from lossproof.kernel.logic import Claim, Fact
from lossproof.kernel.primitives import BOUNDED
from lossproof.kernel.terms import (
    ANY,
    NEG,
    NONNEG,
    NONPOS,
    NONZERO,
    POS,
    ZERO,
    Atom,
    Term,
    add,
    make,
    sign_of,
)
from lossproof.prover.context import BY_BOUNDS, BY_CASES, BY_FACTORS, FULL, Scope
from lossproof.prover.examples import signs_in_examples
from lossproof.prover.facts import (
    backward,
    cancel,
    combine,
    exp_keeps_order,
    infer,
    informative,
    is_settled,
    known,
    meet,
    scaled,
    signs,
    square,
    tightened,
    times,
    unknown_sign,
)
from lossproof.prover.integration import merging
from lossproof.prover.matrices import squares
from lossproof.prover.normal import densities, ranges, sums
from lossproof.prover.polynomials import (
    NIL,
    by_factors,
    by_power,
    divide,
    inside,
    is_trivial,
    primitive,
    select,
    term_of,
)
from lossproof.prover.sampling import Point, sample, signs_at
from lossproof.prover.tactics import cases, moments, special, summands

Method = Callable[[Scope, Term, int, int], Fact | None]
MAX_TERMS = 60
MAX_LINKED = 10  # further atoms that bounds may draw into a sample
POINTS = 6


def methods(scope: Scope, term: Term, wanted: int, effort: int) -> Iterator[Method]:
    if effort > FULL:
        yield moments.bound
    plain = term.atom and term.atom.head not in ("log", "floor", "pow", "sum")
    if plain and not scope.bounds_on(term.atoms[0]):
        return
    yield _from_factors
    if effort >= BY_CASES and any(a.head == "trace" for a in inside(term)):
        yield squares.by_squares
    if effort >= BY_BOUNDS:
        yield _through_exp
    is_costly = effort >= BY_CASES and wanted != NONZERO
    if is_costly and _is_hopeless(signs_in_examples(scope, term), wanted):
        return
    if effort >= FULL and len(term.parts) > 1 and (effort > FULL or not wanted):
        yield _tangent
    if len(term.parts) <= MAX_TERMS:
        points = _points(scope, term, effort)
        if not _is_hopeless(signs_at(term, points), wanted):
            yield partial(_from_bounds, points=points)
            if effort >= BY_BOUNDS:
                yield _complete_square
    if effort >= BY_CASES:
        yield merging.sign
        yield from (_term_by_term, summands.bound, _by_cases)
        yield from (special.by_rounding, special.by_steps_between)


def _is_hopeless(seen: int, wanted: int) -> bool:
    """The term was seen to take both signs, or a wrong one."""
    return seen & NONZERO == NONZERO or bool(wanted and seen & NONZERO & ~wanted)


def _points(scope: Scope, term: Term, effort: int) -> Sequence[Point]:
    """Samples in which the atoms are independent, but within their bounds."""
    atoms = sorted(term.atoms, key=lambda a: a.key)
    claims = {fact.claim: None for atom in atoms for fact in bounds_of(scope, atom, effort)}
    linked = {a: None for claim in claims for a in claim.gap.atoms if a not in atoms}
    for atom in islice(linked, MAX_LINKED):
        claims |= {fact.claim: None for fact in scope.bounds_on(atom)}
    atoms += linked
    due = {atom: [Claim(atom.term, POS)] if atom.head == "exp" else [] for atom in atoms}
    for claim in (claim for claim in claims if due.keys() >= set(claim.gap.atoms)):
        due[max(claim.gap.atoms, key=atoms.index)].append(claim)
    return sample(due, POINTS)


def bounds_of(scope: Scope, atom: Atom, effort: int) -> list[Fact]:
    """Facts `g ≥ 0` or `g > 0` in which the atom takes part."""
    found, u = [], atom.args[0] if atom.args else NIL
    if ("bounds", atom) not in scope.memo and effort >= BY_BOUNDS:
        scope.memo["bounds", atom] = []
        found = [scope.sign(atom.term, effort=BY_FACTORS if atom.head == "apply" else BY_BOUNDS)]
        if atom.head in ("pi", "floor", "abs", *BOUNDED):
            found += [known(f"{atom.head} {side}", u) for side in ("above", "below")]
        if atom.head == "density":
            found += densities.upper_bounds(scope, atom)
        if atom.head in ("sin", "cos"):
            found += _on_the_circle(atom)
        if atom.head == "exp" and signs(scope.sign(u, effort=BY_BOUNDS)) & NONZERO != NONZERO:
            found.append(scope.sign(atom.term - 1, effort=BY_BOUNDS))
        one_sided = (fact for fact in found if signs(fact) & NONZERO in (NEG, POS))
        scope.memo["bounds", atom] = list(map(tightened, one_sided))
    bounds = (*scope.bounds_on(atom), *scope.memo.get(("bounds", atom), ()))
    return list({fact.claim: fact for fact in bounds}.values())


def _on_the_circle(atom: Atom) -> Iterator[Fact]:
    """2 ± 2 sin u = (1 ± sin u)² + cos² u, and likewise for cos u."""
    other = make("cos" if atom.head == "sin" else "sin", *atom.args)
    circle, half = known("circle", *atom.args), Fraction(1, 2)
    for room in (1 + atom.term, 1 - atom.term):
        yield combine(room, NIL, (half, square(room)), (half, square(other)), (-half, circle))


def _from_bounds(
    scope: Scope, term: Term, wanted: int, effort: int, points: Sequence[Point]
) -> Fact | None:
    """Divide by a known g ≥ 0: if term = q g + r, and q and r have one sign, so has the term."""
    bounds = {atom: bounds_of(scope, atom, effort) for atom in term.atoms}
    best = unknown_sign(term)
    for bound in dict.fromkeys(fact for each in bounds.values() for fact in each):
        gap = bound.claim.gap
        for monomial, c in gap.parts.items():
            spend(1 + len(term.parts) // 4)
            ratio = divide(term, monomial) * (Fraction(1) / c) if monomial else NIL
            if not ratio or len(gap.parts) == 1:
                continue
            rest = term - ratio * gap
            if (signs_at(ratio, points) | signs_at(rest, points)) & NONZERO == NONZERO:
                continue
            factor = scope.sign(ratio, 0, effort - 1)
            side = NONPOS if signs(factor) & NEG else NONNEG
            if signs(factor) & ~side or (wanted and not side & wanted & ~ZERO):
                continue
            product = times((factor, 1), (bound, 1))
            strict = signs(product) & ZERO and not wanted & ZERO
            remainder = scope.sign(rest, side & ~ZERO if strict else side, effort - 1)
            if signs(remainder) & ~side and strict:
                remainder = scope.sign(rest, side, effort - 1)
            best = meet(best, combine(term, NIL, (1, product), (1, remainder)))
            if is_settled(best, wanted):
                return best
    return best


def _through_exp(scope: Scope, term: Term, wanted: int, effort: int) -> Fact | None:
    """a - b has the sign of exp a - exp b. Use that to remove logarithms or exponentials."""
    atoms = term.atoms
    logs = [m for m in term.parts if any(a.head == "log" for a, _ in m)]
    simple = len(term.parts) <= 2 or all(a.head == "log" for a in atoms)
    if logs and simple and all(len(m) == m[0][1] == 1 for m in logs):
        return _order(scope, term, term, NIL, wanted, effort, up=True)
    plus = select(term, lambda m: term.parts[m] > 0)
    exponential = any(a.head == "exp" for a in atoms) and len(term.parts) == 2
    if exponential and all(scope.has(u, POS, BY_FACTORS) for u in (plus, plus - term)):
        return _order(
            scope, term, make("log", plus), make("log", plus - term), wanted, effort, up=False
        )
    return None


def _order(
    scope: Scope, term: Term, a: Term, b: Term, wanted: int, effort: int, *, up: bool
) -> Fact | None:
    found = scope.sign(make("exp", a) - make("exp", b) if up else a - b, wanted, effort - 1)
    if not informative(found):
        return None
    result = exp_keeps_order(a, b, found, forwards=not up)
    same = scope.equal(term, result.claim.gap, depth=0)
    return same and backward(same, result)


def _complete_square(scope: Scope, term: Term, wanted: int, effort: int) -> Fact | None:
    """4a (a u² + b u + c) = (2a u + b)² + 4ac - b²."""
    for atom in term.atoms:
        powers = by_power(term, atom)
        if atom.head == "exp" or powers.keys() - {0} != {1, 2}:
            continue
        a, b, c = powers[2], powers[1], powers.get(0, NIL)
        scale = scope.sign(a * 4, effort=BY_FACTORS)
        if signs(scale) in (NEG, POS):
            # With many squares, each costs no effort: the number of atoms falls.
            rest = scope.sign(a * c * 4 - b * b, 0, effort)
            if signs(rest) & NEG:
                return None
            whole = combine(term * a * 4, NIL, (1, square(a * atom.term * 2 + b)), (1, rest))
            return cancel(term, scale, whole)
    return None


def _term_by_term(scope: Scope, term: Term, wanted: int, effort: int) -> Fact | None:
    """Draw the sums together again, and look at one term."""
    if term.atom or not (ends := sums.ends(term)):
        return None
    equation, span, body, rest = sums.regroup(scope, term, ends[0])
    counted = sums.per_term(rest, ends[0])
    best = unknown_sign(term)
    for moved in dict.fromkeys((counted, NIL)):
        total = ranges.sign_over(scope, "sum", span, body + moved, 0, effort - 1)
        if total and informative(total):
            others = scope.sign(rest - moved * ends[0], 0, effort)
            best = meet(best, combine(term, NIL, (1, equation), (1, total), (1, others)))
        if is_settled(best, wanted):
            return best
    if absorbed := sums.absorbing(scope, span, body, rest):
        total = ranges.sign_over(scope, "sum", span, absorbed[1], wanted, effort - 1)
        best = meet(best, total and backward(equation, backward(absorbed[0], total)))
    return best


def _by_cases(scope: Scope, term: Term, wanted: int, effort: int) -> Fact | None:
    if not any(a.head in ("test", "abs", "pow") for a in term.atoms):
        return None
    if (split := cases.choose(scope, term, widely=False)) is None:
        return None
    cover, branches = split
    found, union = [], 0
    for branch in branches:
        inner = scope.assume([Claim(cover.claim.gap, branch)])
        found.append(inner.absurd or inner.sign(term, wanted, effort))
        union |= signs(found[-1])
        if union == ANY:
            return None
    return infer("cases", (Claim(term, union), cover.claim.gap, *branches), [cover, *found])


def _tangent(scope: Scope, term: Term, wanted: int, effort: int) -> Fact | None:
    """Bound q log u by q (1 - 1/u), or q exp u by q (1 + u)."""
    for direction in (side for side in (1, -1) if not wanted or wanted & sign_of(side)):
        if found := _above_tangent(scope, term * direction, strictly=not wanted & ZERO):
            return scaled(found, direction)
    return None


def _above_tangent(scope: Scope, goal: Term, *, strictly: bool) -> Fact | None:
    logs = {m: c for m, c in by_factors(goal, lambda a: a.head == "log").items() if m}
    options = [
        (c, add(a.args[0] * n for a, n in m))
        for m, c in by_factors(goal, lambda a: a.head == "exp").items()
        if m
    ]
    if logs and len({primitive(c)[1] for c in logs.values()}) == 1:
        scales = {m: Fraction(primitive(c)[0]) for m, c in logs.items()}
        shared = primitive(next(iter(logs.values())))[1]
        for size in dict.fromkeys(
            side * abs(scale) for scale in scales.values() for side in (1, -1)
        ):
            options.append(
                (shared * size, add(term_of(m, -scale / size) for m, scale in scales.items()))
            )
    for weight, u in options:
        factor = scope.sign(weight, NONNEG)
        if signs(factor) & NEG:
            continue
        strict = scope.attempt("exp_tangent", u, True) if strictly else None
        bound = times((factor, 1), (strict or infer("exp_tangent", (u, False)), 1))
        rest = scope.sign(goal - bound.claim.gap, NONNEG, FULL - 1)
        if not signs(rest) & NEG:
            return combine(goal, NIL, (1, bound), (1, rest))
    return None


def _from_factors(scope: Scope, term: Term, wanted: int, effort: int) -> Fact | None:
    if len(term.parts) == 1:
        return None
    equation, factors = scope.factor(term)
    if len(factors) == 2 and factors[0][0].number is not None and factors[1][1] == 1:
        return None
    if is_trivial(factors, term):
        return None
    return backward(equation, times(*((scope.sign(u, 0, effort), n) for u, n in factors)))
