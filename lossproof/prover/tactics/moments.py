"""Inequalities between expectations: monotonicity, Jensen's, and Cauchy and Schwarz's.

Means are drawn together into one, and its integrand is looked at. A function of a mean is first
replaced by its tangent there, which changes no expectation.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations

from lossproof.kernel import KernelError
from lossproof.kernel.calculus import differentiate
from lossproof.kernel.expectation import Averaging, listed, product_of
from lossproof.kernel.logic import Claim, Fact, Goal
from lossproof.kernel.terms import NONZERO, Atom, Term, add, fresh, make, substitute, unbind
from lossproof.prover.context import Scope
from lossproof.prover.facts import Stuck, backward, cancel, forward, informative
from lossproof.prover.normal.expectations import (
    conditional,
    conditionings,
    opened,
    rewritten,
    within,
)
from lossproof.prover.polynomials import ONE, inside, is_closed, select, term_of

MAX_SQUARES = 4


def sign(scope: Scope, atom: Atom, effort: int) -> Fact | None:
    e, body = opened(scope, atom)
    each = within(scope, e).sign(body, 0, effort)
    return scope.by("mean_sign", e, each.claim, using=[each]) if informative(each) else None


def bound(scope: Scope, term: Term, wanted: int, effort: int) -> Fact | None:
    """The term is one mean, of something that has the wanted sign at every outcome."""
    means = [a for a in term.atoms if a.head == "mean"]
    if not means or wanted & NONZERO in (0, NONZERO):
        return None
    for at, given in dict.fromkeys(a.args[:2] for a in means):
        # Inside an integrand these same means are constants.
        if given not in (drawn := scope.premises.drawn_together):
            e = Averaging(fresh(scope.taken | term.free, integer=False), at, given)
            drawn.append(given)
            try:
                if found := _as_one_mean(scope, e, term, wanted, effort):
                    return found
            finally:
                drawn.pop()
    return None


def _as_one_mean(scope: Scope, e: Averaging, term: Term, wanted: int, effort: int) -> Fact | None:
    inner = within(scope, e)
    for body in _integrands(scope, e, term):
        for scale in _scales(body, e):
            with suppress(Stuck):
                each = inner.solve(Goal(Claim(body * scale, wanted)), effort=effort)
                each = cancel(body, inner.sign(scale), each) if scale != ONE else each
                if same := scope.equal(term, e.mean(body), depth=0):
                    claim = Claim(body, wanted)
                    return backward(same, scope.by("mean_sign", e, claim, using=[each]))
    return None


def _scales(body: Term, e: Averaging) -> list[Term]:
    """The tangent to exp is known at 0, so a constant exponential is divided out."""
    exponents = (add(a.args[0] * n for a, n in m if a.head == "exp") for m in body.parts)
    constant = [u for u in exponents if u and e.outcome not in u.free]
    return [*(make("exp", -u) for u in constant[:1]), ONE]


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
    for at, given in dict.fromkeys(a.args[:2] for a in means):
        e = Averaging(fresh(scope.taken | claim.free, integer=False), at, given)
        roots = filter(None, (_root(_integrand(e, a)) for a in means))
        for f, g in combinations([*roots, ONE][:MAX_SQUARES], 2):
            fact = scope.by("cauchy_schwarz_for_means", e, f, g)
            scope.learn(forward(fact, scope.form(fact.claim.gap)))


def _root(body: Term | None) -> Term | None:
    if body is None or list(body.parts.values()) != [1]:
        return None
    (monomial,) = body.parts
    return None if any(n % 2 for _, n in monomial) else term_of((a, n // 2) for a, n in monomial)
