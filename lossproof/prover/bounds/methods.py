"""The search for a proof of an inequality: each method reduces it to simpler ones."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product

from lossproof.kernel.logic import Claim, Fact, Goal
from lossproof.kernel.terms import NEG, NONNEG, NONPOS, NONZERO, POS, Atom, Term
from lossproof.prover.bounds import calculus, combinations, comparisons, estimates, sums
from lossproof.prover.bounds.inequality import Inequality, from_absurdity
from lossproof.prover.context import BY_BOUNDS, BY_CASES, BY_FACTORS, BY_SHAPE, Scope
from lossproof.prover.examples import signs_in_examples
from lossproof.prover.facts import backward, forward, scaled, value
from lossproof.prover.polynomials import bindings, inside, is_closed
from lossproof.prover.sampling import unknowns
from lossproof.prover.tactics import cases, moments

Method = Callable[[Inequality], Fact | None]

DEPTHS = (3, 6, 9)  # short proofs are looked for first
MAX_PLAIN_TERMS = 5  # in a term whose sign gets much effort before any method
_BRANCHING = ("test", "abs", "pow")
_FORMS = {POS: (1, POS), NONNEG: (1, NONNEG), NEG: (-1, POS), NONPOS: (-1, NONNEG)}


def prove(scopes: Sequence[Scope], goal: Goal) -> Fact | None:
    """Meet a goal whose claim is an inequality, in any of the scopes. `≠` is tried both ways."""
    claim = goal.claim
    forms = [_FORMS[POS], _FORMS[NEG]] if claim.signs == NONZERO else [_FORMS[claim.signs]]
    for depth, scope, (side, wanted) in product(DEPTHS, scopes, forms):
        inner = scope.assume(goal.hypotheses) if goal.hypotheses else scope
        first = Inequality(inner, claim.gap * side, wanted, depth, solve)
        sides = (claim.left, claim.right)[::side]
        # A likelihood is far shorter as its logarithm than multiplied out.
        are_products = all(map(_is_product, sides)) and not inner.absurd
        found = comparisons.between_logarithms(first, *sides) if are_products else None
        if found := found or solve(first):
            return scaled(found, side)
    return None


def _is_product(term: Term) -> bool:
    return len(term.parts) == 1 and any(a.head in ("prod", "pow", "exp") for a in term.atoms)


def solve(goal: Inequality) -> Fact | None:
    scope = goal.scope
    if scope.absurd:
        return from_absurdity(Claim(goal.term, goal.wanted), scope.absurd)
    if goal.is_met_by(plain := scope.sign(goal.term, goal.wanted, BY_SHAPE)):
        return plain
    equation = scope.form(goal.term)
    key = "inequality", value(equation), goal.wanted
    found, depth = scope.memo.get(key, (None, -1))
    if found is None and depth < goal.depth:
        scope.memo[key] = None, goal.depth  # also stops a search that comes back here
        found = _by_any_method(goal._replace(term=value(equation)))
        scope.memo[key] = found, goal.depth
    return found and backward(equation, found)


def _by_any_method(goal: Inequality) -> Fact | None:
    for method in _methods(goal):
        if (found := method(goal)) and goal.is_met_by(found):
            return found
    return None


def _methods(goal: Inequality) -> Iterator[Method]:
    yield partial(_by_sign, effort=BY_FACTORS)
    if goal.term.number is not None:
        yield _by_cases_of_assumptions
        return
    if any(a.head == "test" and is_closed(a) for a in goal.term.atoms):
        yield _by_cases
        if cases.choose(goal.scope, goal.term, widely=False):
            return
    _learn_instances(goal.scope, goal.term)
    # Where the numbers say no, only what relates the unknowns can help.
    is_plausible = not estimates.signs_taken(goal.scope, goal.term) & NEG
    related = [a for a in unknowns(goal.term) if _may_be_related(goal, a)]
    if not (is_plausible or related) or signs_in_examples(goal.scope, goal.term) & NEG:
        return
    is_plain = is_plausible and len(goal.term.parts) <= MAX_PLAIN_TERMS
    yield partial(_by_sign, effort=BY_CASES if is_plain else BY_BOUNDS)
    if goal.depth <= 0:
        return
    yield from _reductions(goal, is_plausible=is_plausible)


def _reductions(goal: Inequality, *, is_plausible: bool) -> Iterator[Method]:
    """If it is plausible with its sums as mere numbers, they need not be opened."""
    atoms = list(inside(goal.term))
    # Clearing denominators is all gain for a polynomial, but spoils the slope of a logarithm.
    is_algebraic = all(a.head not in ("log", "exp") for a in atoms)
    factors_first = is_algebraic or comparisons.has_shorter_factors(goal)
    # No number of derivatives gets rid of exp(u²) or u^v, but one logarithm may.
    is_steep = any(a.head == "exp" and a.free and not a.args[0].atom for a in atoms)
    smooth = calculus.by_mean_value, comparisons.by_logarithms
    of_numbers = _by_cases, *(reversed(smooth) if is_steep else smooth)
    of_sums = sums.by_terms, sums.by_symmetry, sums.by_tangents, comparisons.by_exponentials
    if factors_first:
        yield comparisons.by_signs_of_factors
    yield from (combinations.by_combination, comparisons.by_squares)
    yield from of_numbers + of_sums if is_plausible else of_sums + of_numbers
    if not factors_first:
        yield comparisons.by_signs_of_factors
    yield from (_by_integrands, _by_cases_of_assumptions)
    if goal.depth >= DEPTHS[0]:
        yield from (sums.by_summed_bounds, sums.by_induction, combinations.by_a_known_bound)
        if is_plausible:
            yield from (calculus.from_a_limit, calculus.on_each_side_of_a_turn)


def _learn_instances(scope: Scope, term: Term) -> None:
    """What holds for all values of several variables, at the values that the term suggests."""
    for fact, variables, guards in scope.schemas:
        general, gap = Goal(fact.claim, guards, variables), fact.claim.gap
        for values in bindings([gap], variables, [term]) if variables[1:] and not gap.atom else ():
            if instance := scope.attempt("specialise", general, *values, using=[fact]):
                scope.learn(forward(instance, scope.form(instance.claim.gap)))


def _may_be_related(goal: Inequality, atom: Atom) -> bool:
    return goal.may_open(atom) if atom.head == "sum" else not estimates.is_independent(atom)


def _by_sign(goal: Inequality, effort: int) -> Fact:
    return goal.scope.sign(goal.term, goal.wanted, effort)


def _by_integrands(goal: Inequality) -> Fact | None:
    def pointwise(inner: Scope, body: Term) -> Fact | None:
        return goal.show(body, scope=inner)

    return moments.as_one_mean(goal.scope, goal.term, goal.wanted, pointwise)


def _by_cases(goal: Inequality) -> Fact | None:
    """The simplest condition first, since it often decides the others."""
    atoms = sorted((a for a in inside(goal.term) if a.head in _BRANCHING), key=lambda a: a.key)
    splits = (cases.choose(goal.scope, a.term, widely=False) for a in atoms)
    split = next(filter(None, splits), None)
    return split and goal.by_cases(*split)


def _by_cases_of_assumptions(goal: Inequality) -> Fact | None:
    if cases.choose(goal.scope, goal.term, widely=False):
        return None
    split = cases.choose(goal.scope, goal.term, widely=True)
    return split and goal.by_cases(*split)
