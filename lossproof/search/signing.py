"""Find the sign of a term: from its shape, from what is known, and then by `inequalities`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from lossproof.kernel import suppose
from lossproof.kernel.logic import Claim, Fact
from lossproof.kernel.rules import signs_of_product, signs_of_sum
from lossproof.kernel.terms import (
    ANY,
    NEG,
    NONNEG,
    NONZERO,
    POS,
    ZERO,
    Atom,
    Monomial,
    Term,
    add,
    sign_of,
)
from lossproof.search import densities, factoring, functions, inequalities, normal, powers
from lossproof.search.facts import (
    backward,
    cancel,
    combine,
    forward,
    infer,
    informative,
    meet,
    scaled,
    signs,
    times,
    unknown_sign,
    value,
)
from lossproof.search.shapes import NIL, rank

if TYPE_CHECKING:
    from lossproof.search.scope import Scope

FULL = 4  # effort: each appeal to a known inequality spends one


def has(scope: Scope, term: Term, wanted: int, effort: int = FULL) -> bool:
    return not signs(sign(scope, term, wanted, effort)) & ~wanted


def is_settled(fact: Fact, wanted: int) -> bool:
    """Nothing more can be learnt, or the wanted signs are shown or ruled out."""
    found = signs(fact)
    return found in (0, NEG, ZERO, POS) or bool(
        wanted and (not found & ~wanted or not found & wanted)
    )


def sign(scope: Scope, term: Term, wanted: int = 0, effort: int = FULL) -> Fact:
    """The most that can be shown about the sign of a term, stopping once it is as wanted."""
    if term.number is not None:
        return combine(term, NIL)
    scope = scope.home(term)
    before, tried = scope.memo.get(("sign", term), (None, {}))
    if before and is_settled(before, wanted):
        return before
    recalled = scope.recall(term)
    fact = meet(before, recalled) if before else recalled or unknown_sign(term)
    scope.memo["sign", term] = fact, tried
    if is_settled(fact, wanted) or max(tried.get(wanted, -1), tried.get(0, -1)) >= effort:
        return fact
    tried[wanted] = effort  # also stops a search that comes back to this term
    fact = meet(fact, _from_shape(scope, term, effort if term.atom else min(effort, 1)))
    if not is_settled(fact, wanted) and effort > 0:
        equation = normal.form(scope, term)
        if equation.claim.gap:
            if informative(fact):
                scope.learn(forward(fact, equation))
            fact = meet(fact, backward(equation, sign(scope, value(equation), wanted, effort)))
        else:
            for method in inequalities.methods(scope, term, wanted, effort):
                scope.memo["sign", term] = fact, tried
                fact = meet(fact, method(scope, term, wanted, effort))
                if is_settled(fact, wanted):
                    break
    if not is_settled(fact, wanted) and effort > 1 and not term.atom:
        fact = meet(fact, _from_shape(scope, term, effort))
    scope.memo["sign", term] = fact, tried
    return fact


def _from_shape(scope: Scope, term: Term, effort: int) -> Fact | None:
    if term.atom:
        return _of_atom(scope, term.atom, effort)
    total = ZERO
    for monomial, c in sorted(term.parts.items(), key=lambda part: rank(part[0])):
        each = sign_of(c)
        for a, n in monomial:
            one = POS if a.head == "exp" else signs(sign(scope, a.term, 0, effort))
            each = signs_of_product(each, one if n % 2 else one & ZERO | POS)
        if (total := signs_of_sum(total, each)) == ANY:
            return None
    parts = ((c, _of_monomial(scope, m, effort)) for m, c in term.parts.items() if m)
    return combine(term, NIL, *parts)


def _of_monomial(scope: Scope, monomial: Monomial, effort: int) -> Fact:
    factors = [(sign(scope, a.term, 0, effort), int(n)) for a, n in monomial if a.head != "exp"]
    if exponent := add(a.args[0] * n for a, n in monomial if a.head == "exp"):
        factors.append((infer("exp_positive", (exponent,)), 1))
    return times(*factors)


def _of_atom(scope: Scope, atom: Atom, effort: int) -> Fact | None:
    u = atom.args[0] if atom.args else NIL
    match atom.head:
        case "exp":
            return infer("exp_positive", (u,))
        case "pi":
            return combine(atom.term, NIL, (1, functions.known("pi above")))
        case "group":
            return backward(infer("ungroup", (u,)), sign(scope, u, 0, effort))
        case "inv" | "erf" | "atan":
            inner = sign(scope, u, 0, effort)
            return infer("keeps_sign", (atom.head, u, signs(inner)), [inner])
        case "abs":
            inner = sign(scope, u, NONZERO, effort)
            return infer("not_negative", (atom, not signs(inner) & ZERO), [inner])
        case "test":
            return infer("not_negative", (atom, False), [unknown_sign(u)])
        case "pow":
            return _of_power(scope, atom, effort)
        case "gamma":
            inner = sign(scope, u, POS, effort)
            return None if signs(inner) & ~POS else infer("gamma_positive", (u,), [inner])
        case "density":
            return densities.sign(scope, atom, effort)
        case "sum" | "prod":
            return over_range(scope, atom.head, *scope.open(atom), 0, effort)
    return None


def _of_power(scope: Scope, atom: Atom, effort: int) -> Fact | None:
    base, exponent = atom.args
    if base.number == -1 and exponent.integer:
        square = combine(atom.term**2, NIL, (1, powers.alternating_square(scope, atom)))
        return cancel(atom.term, unknown_sign(atom.term), square)
    inner = sign(scope, base, 0, effort)
    return (
        None
        if signs(inner) & NEG
        else infer("not_negative", (atom, not signs(inner) & ZERO), [inner])
    )


def over_range(
    scope: Scope, head: str, span: tuple, body: Term, wanted: int, effort: int
) -> Fact | None:
    each = sign(scope.over(span), body, wanted, effort)
    if not informative(each):
        return None
    if head == "prod":
        return infer("prod_sign", (span, each.claim), [each])
    count = sign(scope, span[2] - span[1] + 1, POS)
    if signs(count) & NEG:
        count = sign(scope, count.claim.gap, NONNEG)
    if signs(count) & NEG:
        return None
    return infer("sum_sign", (span, each.claim, signs(count) | POS), [count, each])


def from_factors(scope: Scope, term: Term, wanted: int, effort: int) -> Fact | None:
    if len(term.parts) == 1:
        return None
    equation, factors = factoring.factor(scope, term)
    if len(factors) == 2 and factors[0][0].number is not None and factors[1][1] == 1:
        return None
    if factoring.is_trivial(factors, term):
        return None
    return backward(equation, times(*((sign(scope, u, 0, effort), n) for u, n in factors)))


def square(u: Term) -> Fact:
    return times((unknown_sign(u), 2))


def tightened(fact: Fact) -> Fact:
    """A known sign as `term ≥ 0` or `term > 0`; for an integer, n > 0 becomes n - 1 ≥ 0."""
    fact = scaled(fact, -1 if signs(fact) & NEG else 1)
    whole = signs(fact) == POS and fact.claim.gap.integer
    return infer("next_integer", (fact.claim.gap,), [fact]) if whole else fact


def transported(scope: Scope, equation: Fact) -> Fact:
    """Whether an equation's right side is zero, judged by its left."""
    return forward(sign(scope, equation.claim.left, NONZERO), equation)


def by_contraposition(scope: Scope, u: Term, outer: Fact, of: Callable[[Fact], Fact]) -> Fact:
    """The signs of u that agree with `outer`, where `of` leads from u's sign to the outer one."""
    supposed = [suppose(Claim(u, one)) for one in (NEG, ZERO, POS)]
    clashes = [meet(outer, of(fact)) for fact in supposed]
    branches = [
        fact if signs(clash) else clash for fact, clash in zip(supposed, clashes, strict=True)
    ]
    claim = Claim(u, sum(map(signs, branches)))
    return infer("cases", (claim, u, NEG, ZERO, POS), [unknown_sign(u), *branches])


def argument_sign(scope: Scope, atom: Atom, outer: Fact) -> Fact:
    """The sign of u, from that of 1/u or |u|."""
    u = atom.args[0]

    def of(fact: Fact) -> Fact:
        if atom.head == "inv":
            return infer("keeps_sign", ("inv", u, signs(fact)), [fact])
        negative = signs(fact) == NEG
        return backward(
            infer("abs_value", (u, negative), [fact]), scaled(fact, -1 if negative else 1)
        )

    return by_contraposition(scope, u, outer, of)
