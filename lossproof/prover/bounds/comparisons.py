"""Reduce an inequality to one between factors, squares, logarithms or exponentials."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from lossproof.kernel.logic import Fact
from lossproof.kernel.terms import NEG, NONNEG, NONZERO, POS, Atom, Number, Term, make
from lossproof.prover.bounds import estimates
from lossproof.prover.bounds.inequality import Inequality
from lossproof.prover.context import BY_BOUNDS, BY_CASES, Scope
from lossproof.prover.facts import (
    backward,
    by_contraposition,
    chain,
    combine,
    exp_keeps_order,
    infer,
    scaled,
    signs,
    times,
)
from lossproof.prover.polynomials import NIL, by_factors, by_power, select, term_of

MAX_ROOTS = 3


def has_shorter_factors(goal: Inequality) -> bool:
    return all(u.key < goal.term.key for u, _ in goal.scope.factor(goal.term)[1])


def by_signs_of_factors(goal: Inequality) -> Fact | None:
    scope, goal = goal.scope, goal._replace(depth=goal.depth + 1)  # factors cost no depth
    equation, factors = scope.factor(goal.term)
    varying = [(u, n) for u, n in factors if u.number is None]
    if len(varying) == 1 and varying[0][1] == 1:
        return None
    found = [(scope.sign(u, effort=BY_BOUNDS if n % 2 == 0 else BY_CASES), n) for u, n in factors]

    def is_open(fact: Fact, n: int) -> bool:
        is_unsigned = signs(fact) & NONZERO == NONZERO
        return bool(n % 2) and (is_unsigned or (goal.wanted == POS and signs(fact) not in _STRICT))

    open_ = sorted(
        (at for at, pair in enumerate(found) if is_open(*pair)), key=lambda at: factors[at][0].key
    )
    for at in open_:
        u, n = factors[at]
        if at == open_[-1]:
            others = [pair for k, pair in enumerate(found) if k != at]
            seen = signs(times(*others)) & NONZERO
        else:
            seen = estimates.signs_taken(scope, u) & NONZERO
        if seen not in _STRICT or (fact := goal.show(u * _STRICT[seen])) is None:
            return None
        found[at] = scaled(fact, _STRICT[seen]), n
    return backward(equation, times(*found))


_STRICT = {POS: 1, NEG: -1}


def by_squares(goal: Inequality) -> Fact | None:
    """p ≥ q if p ≥ 0 and p² ≥ q², where one of them is the multiple of a root."""
    term = goal.term
    roots = {a: None for monomial in term.parts for a, n in monomial if _is_root(a, n)}
    if sum(a.head == "abs" for a in roots) > 1:
        return None  # cases are quicker
    for root in sorted(roots, key=lambda a: -a.key)[:MAX_ROOTS]:
        part = select(term, lambda m, root=root: _is_root(root, dict(m).get(root, 0)))  # type: ignore[misc]
        larger = part if goal.scope.has(part, NONNEG, BY_BOUNDS) else term - part
        total = larger * 2 - term
        if (first := goal.show(larger, NONNEG)) and (squares := goal.show(term * total)):
            return _from_squares(term, total, first, squares)
    return None


def _from_squares(term: Term, total: Term, first: Fact, squares: Fact) -> Fact:
    def of(supposed: Fact) -> Fact:
        return times((supposed, 1), (combine(total, NIL, (2, first), (-1, supposed)), 1))

    return by_contraposition(term, squares, of)


def _is_root(atom: Atom, n: Number) -> bool:
    if atom.head == "exp":
        return n.denominator == 2 and any(a.head == "log" for a in atom.args[0].atoms)
    is_square_root = atom.head == "pow" and atom.args[1].number == Fraction(1, 2)
    return n == 1 and (is_square_root or atom.head == "abs")


def by_logarithms(goal: Inequality) -> Fact | None:
    for larger in dict.fromkeys(_larger_sides(goal.term)):
        if found := between_logarithms(goal, larger, larger - goal.term):
            return found
    return None


def _larger_sides(term: Term) -> Iterator[Term]:
    groups = by_factors(term, lambda a: a.head == "exp")
    if len(groups) == 2:
        yield from (term_of(monomial) * c for monomial, c in groups.items())
    if len(groups) > 1:
        plus = select(term, lambda m: term.parts[m] > 0)
        if 1 in (len(plus.parts), len((plus - term).parts)):
            yield plus


def between_logarithms(goal: Inequality, larger: Term, smaller: Term) -> Fact | None:
    """Compare two positive terms by their logarithms."""
    positive = [goal.scope.sign(u, POS, BY_CASES) for u in (larger, smaller)]
    if any(signs(fact) != POS for fact in positive):
        return None
    logs = make("log", larger), make("log", smaller)
    if (found := goal.show(logs[0] - logs[1])) is None:
        return None
    first, second = map(_exp_of_log, positive)
    mapped = exp_keeps_order(*logs, found, forwards=True)
    return combine(larger - smaller, NIL, (1, mapped), (-1, first), (1, second))


def _exp_of_log(positive: Fact) -> Fact:
    u = positive.claim.gap
    return chain(infer("exp_of_log", (u,), [positive]), infer("abs_value", (u, False), [positive]))


def by_exponentials(goal: Inequality) -> Fact | None:
    """Free a sum from the logarithm around it."""
    scope, term = goal.scope, goal.term
    for log in (a for a in term.atoms if a.head == "log"):
        powers = by_power(term, log)
        if powers.keys() - {0} == {1} and any(
            a.head == "sum" and goal.may_open(a) for a in log.args[0].atoms
        ):
            found = _exponentiated(goal, scope, log, powers[1], powers.get(0, NIL))
            if found:
                return found
    return None


def _exponentiated(
    goal: Inequality, scope: Scope, log: Atom, scale: Term, rest: Term
) -> Fact | None:
    factor = scope.sign(scale, effort=BY_BOUNDS)
    if signs(factor) not in _STRICT:
        return None
    side = _STRICT[signs(factor)]
    larger, smaller = (log.term, -rest * make("inv", scale))[::side]
    if (found := goal.show(make("exp", larger) - make("exp", smaller))) is None:
        return None
    order = exp_keeps_order(larger, smaller, found, forwards=False)
    product = times((scaled(factor, side), 1), (order, 1))
    same = scope.equal(goal.term, product.claim.gap, depth=0)
    return same and backward(same, product)
