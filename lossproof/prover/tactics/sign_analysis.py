"""Find the sign of a term: from its shape, from what is known, and then by `inequalities`."""

from __future__ import annotations

from lossproof.kernel.logic import Fact
from lossproof.kernel.primitives import KEEPS_SIGN
from lossproof.kernel.rules import signs_of_product, signs_of_sum
from lossproof.kernel.terms import (
    ANY,
    NEG,
    NONZERO,
    POS,
    ZERO,
    Atom,
    Monomial,
    Term,
    add,
    sign_of,
)
from lossproof.prover.context import BY_BOUNDS, BY_FACTORS, FULL, Scope
from lossproof.prover.facts import (
    backward,
    cancel,
    combine,
    forward,
    infer,
    informative,
    is_settled,
    known,
    meet,
    signs,
    times,
    unknown_sign,
    value,
)
from lossproof.prover.integration import normal as integrals
from lossproof.prover.matrices import definiteness
from lossproof.prover.normal import densities, expectations, powers, ranges
from lossproof.prover.polynomials import NIL, rank
from lossproof.prover.tactics import inequalities, moments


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
    fact = meet(fact, _from_shape(scope, term, effort if term.atom else min(effort, BY_FACTORS)))
    if not is_settled(fact, wanted) and effort >= BY_FACTORS:
        equation = scope.form(term)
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
    if not is_settled(fact, wanted) and effort >= BY_BOUNDS and not term.atom:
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
            return combine(atom.term, NIL, (1, known("pi above")))
        case "group":
            return backward(infer("ungroup", (u,)), sign(scope, u, 0, effort))
        case head if head in ("inv", *KEEPS_SIGN):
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
        case "trace" | "det" | "lowest":
            return definiteness.sign(scope, atom, effort)
        case "mean":
            return moments.sign(scope, atom, effort)
        case "finite":
            return expectations.granted(atom)
        case "density":
            return densities.sign(scope, atom, effort)
        case "integral" | "series":
            return integrals.sign(scope, atom, effort)
        case "sum" | "prod":
            return ranges.sign_over(scope, atom.head, *scope.open(atom), 0, effort)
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
