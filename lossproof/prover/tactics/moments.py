"""Inequalities between expectations: monotonicity, Jensen's, and Cauchy and Schwarz's.

Means are drawn together into one, and its integrand is looked at. A function of a mean is first
replaced by its tangent there, which changes no expectation.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import combinations

from lossproof.kernel import KernelError
from lossproof.kernel.calculus import differentiate
from lossproof.kernel.expectation import Averaging, listed, product_of
from lossproof.kernel.logic import Claim, Fact, Goal
from lossproof.kernel.terms import (
    NONNEG,
    NONZERO,
    POS,
    Atom,
    Term,
    add,
    fresh,
    lift,
    make,
    multiply,
    substitute,
    unbind,
)
from lossproof.prover.context import BY_FACTORS, Scope
from lossproof.prover.facts import (
    Stuck,
    backward,
    combine,
    forward,
    infer,
    informative,
    signs,
    times,
)
from lossproof.prover.normal.expectations import (
    conditional,
    conditionings,
    opened,
    rewritten,
    within,
)
from lossproof.prover.polynomials import NIL, ONE, inside, is_closed, select, term_of

MAX_SQUARES = 4
MAX_ENTROPIES = 3  # variables among which every information inequality is learnt
_HALF = lift(Fraction(1, 2))


def sign(scope: Scope, atom: Atom, effort: int) -> Fact | None:
    e, body = opened(scope, atom)
    each = within(scope, e).sign(body, 0, effort)
    return scope.by("mean_sign", e, each.claim, using=[each]) if informative(each) else None


def bound(scope: Scope, term: Term, wanted: int, effort: int) -> Fact | None:
    def pointwise(inner: Scope, body: Term) -> Fact | None:
        with suppress(Stuck):
            return inner.solve(Goal(Claim(body, wanted)), effort=effort)
        return None

    return None if wanted & NONZERO in (0, NONZERO) else as_one_mean(scope, term, wanted, pointwise)


def as_one_mean(
    scope: Scope, term: Term, wanted: int, pointwise: Callable[[Scope, Term], Fact | None]
) -> Fact | None:
    """The term is the mean of something that has the wanted sign at every outcome."""
    drawn = scope.premises.drawn_together  # inside an integrand these same means are constants
    places = (a.args[:2] for a in term.atoms if a.head == "mean" and a.args[1] not in drawn)
    for at, given in dict.fromkeys(places):
        e = Averaging(fresh(scope.taken | term.free, integer=False), at, given)
        drawn.append(given)
        try:
            for body in _integrands(scope, e, term):
                each = pointwise(within(scope, e), body)
                if each and (same := scope.equal(term, e.mean(body), depth=0)):
                    claim = Claim(body, wanted)
                    return backward(same, scope.by("mean_sign", e, claim, using=[each]))
        finally:
            drawn.pop()
    return None


def _integrand(e: Averaging, atom: Atom) -> Term | None:
    if atom.head != "mean" or atom.args[:2] != (e.at, e.given) or not is_closed(atom):
        return None
    outcome, _, _, body = unbind(atom, {e.outcome})
    return substitute(body, {outcome: e.outcome.term})


def _integrands(scope: Scope, e: Averaging, term: Term) -> Iterator[Term]:
    """Terms whose mean is the given one."""
    bodies = {a: body for a in inside(term) if (body := _integrand(e, a)) is not None}

    def is_linear(monomial: tuple) -> bool:
        holding = [(a, n) for a, n in monomial if not bodies.keys().isdisjoint(inside(a.term))]
        return len(holding) == 1 and holding[0][0] in bodies and holding[0][1] == 1

    linear = select(term, is_linear)
    rest = term - linear
    drawn = rest + add(
        term_of((f for f in monomial if f[0] not in bodies), c)
        * next(bodies[a] for a, _ in monomial if a in bodies)
        for monomial, c in linear.parts.items()
    )
    # A mean whose value is assumed has been replaced by that value.
    assumed = {}
    for _, schema in scope.rules:
        left, right = schema.fact.claim.left, schema.fact.claim.right
        if left.atom and not schema.variables and (body := _integrand(e, left.atom)):
            assumed[body] = right
    for atom in scope.premises.written_means:
        if (body := _integrand(e, atom)) and not any(
            a in bodies for a in scope.tidy(atom.term).atoms
        ):
            assumed[body] = scope.tidy(atom.term)
    known = {value.atom: body for body, value in assumed.items() if value.atom} | bodies
    tangent = add(_slope(rest, a) * (body - a.term) for a, body in known.items())
    options = [drawn + tangent, drawn]
    numbers = [body - value for body, value in assumed.items() if value.number is not None]
    options += (drawn + centred * side for centred in numbers for side in (1, -1))
    for given in conditionings(options[0], e.outcome):
        wider = product_of([*listed(e.given), *listed(given)])
        yield within(scope, e).tidy(conditional(e, wider, options[0]))
    yield from dict.fromkeys(options)


def _slope(term: Term, atom: Atom) -> Term:
    """The derivative by an atom, with other means held fixed."""
    means = [a for a in inside(term) if a.head == "mean" and is_closed(a) and a is not atom]
    holes: dict[Atom, Atom] = {}
    for a in (atom, *means):
        holes[a] = fresh(term.free.union(holes.values()), integer=False)
    taken = term.free.union(holes.values())
    plain = rewritten(term, taken, lambda a: holes[a].term if a in holes else None)
    with suppress(KernelError):
        slope = differentiate(plain, holes[atom], taken)[1]
        return substitute(slope, {hole: a.term for a, hole in holes.items()})
    return term * 0


def learn_from(scope: Scope, claim: Claim) -> None:
    """Cauchy-Schwarz for the means of squares in a claim, while they are still squares."""
    means = [a for a in inside(claim.gap) if a.head == "mean" and is_closed(a)]
    scope.premises.written_means = means
    _learn_information(scope, claim)
    has_roots = any(a.head == "pow" for a in inside(claim.gap) if set(means) & {*inside(*a.args)})
    for at, given in dict.fromkeys(a.args[:2] for a in means):
        e = Averaging(fresh(scope.taken | claim.free, integer=False), at, given)
        roots = list(filter(None, (_root(_integrand(e, a)) for a in means)))
        pairs = list(combinations(roots[:MAX_SQUARES], 2))
        sizes = (u for root in roots for u in (root, make("abs", root)))
        for f, g in pairs + [(u, ONE) for u in sizes if e.mean(u).atom in means and not pairs]:
            fact = scope.by("cauchy_schwarz_for_means", e, f, g)
            _learn(scope, fact)
            if has_roots:
                _learn(scope, rooted := _between_roots(scope, fact))
                _learn_correlation(scope, rooted.claim.left, e.mean(f * g))


def _learn_information(scope: Scope, claim: Claim) -> None:
    """Each conditional mutual information between the variables of the claim's entropies."""
    events = (a for a in inside(claim.gap) if a.head == "event" and not is_closed(a.args[1]))
    variables = list(dict.fromkeys(a.args[0] for a in events if is_closed(a.args[0])))
    outcome = fresh(scope.taken | claim.free, integer=False)
    for pair in combinations(variables, 2) if len(variables) <= MAX_ENTROPIES else ():
        others = [variable for variable in variables if variable not in pair]
        for given in (u for n in range(len(others) + 1) for u in combinations(others, n)):
            if fact := scope.attempt("mutual_information", outcome, *pair, multiply(given)):
                _learn(scope, fact)


def _learn(scope: Scope, fact: Fact) -> None:
    scope.learn(forward(fact, scope.form(fact.claim.gap)))


def _learn_correlation(scope: Scope, root: Term, product: Term) -> None:
    """The product over the root lies between -1 and 1."""
    inverse = scope.sign(make("inv", root), POS, BY_FACTORS)
    for side in (1, -1) if signs(inverse) == POS else ():
        _learn(
            scope, times((scope.sign(root + product * side, NONNEG, BY_FACTORS), 1), (inverse, 1))
        )


def _between_roots(scope: Scope, bound: Fact) -> Fact:
    """√a ≥ √b, from a ≥ b."""
    sides = bound.claim.left, bound.claim.right
    roots = [make("pow", side, _HALF) for side in sides]
    order = infer("order_sign", (*sides, NONNEG, True), [bound])
    link = scope.by("order_increasing", "pow", *sides, _HALF)
    order = combine(make("order", *roots), NIL, (1, order), (1, link))
    return infer("order_sign", (*roots, NONNEG, False), [order])


def _root(body: Term | None) -> Term | None:
    if body is None or list(body.parts.values()) != [1]:
        return None
    (monomial,) = body.parts
    return None if any(n % 2 for _, n in monomial) else term_of((a, n // 2) for a, n in monomial)
