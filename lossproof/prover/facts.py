"""Short ways to ask the kernel for routine facts, each charged to a budget of work."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from lossproof.kernel import derive, suppose
from lossproof.kernel.limits import spend
from lossproof.kernel.logic import Claim, Fact, Goal
from lossproof.kernel.terms import (
    ANY,
    NEG,
    POS,
    ZERO,
    Atom,
    Name,
    Number,
    Term,
    add,
    leaf,
    lift,
    make,
    multiply,
)
from lossproof.prover.polynomials import NIL, term_of


class Stuck(Exception):
    """A claim could not be shown."""

    def __init__(self, claim: Claim) -> None:
        self.claim = claim


def infer(rule: str, arguments: tuple, facts: Callable[[Goal], Fact] | Sequence[Fact] = ()) -> Fact:
    fact = derive(rule, arguments, facts)
    spend(2 + len(fact.claim.left.parts) + len(fact.claim.right.parts))
    return fact


def value(fact: Fact) -> Term:
    return fact.claim.right


def signs(fact: Fact) -> int:
    return fact.claim.signs


def combine(left: Term, right: Term, *parts: tuple[Term | Number, Fact]) -> Fact:
    useful = [
        (lift(scale), fact) for scale, fact in parts if fact.claim.gap or not signs(fact) & ZERO
    ]
    arguments = (left, right, *((scale, fact.claim) for scale, fact in useful))
    return infer("combine", arguments, [fact for _, fact in useful])


def same(term: Term) -> Fact:
    return combine(term, term)


def chain(*facts: Fact) -> Fact:
    """a = b, b = c, ... give a = z."""
    real = [fact for fact in facts if fact.claim.gap] or [facts[0]]
    if len(real) == 1:
        return real[0]
    return combine(real[0].claim.left, value(real[-1]), *((1, fact) for fact in real))


def flip(fact: Fact) -> Fact:
    return combine(value(fact), fact.claim.left, (-1, fact))


def scaled(fact: Fact, scale: Number) -> Fact:
    return fact if scale == 1 else combine(fact.claim.gap * scale, NIL, (scale, fact))


def backward(equation: Fact, sign: Fact) -> Fact:
    """The sign of an equation's left side, from that of its right."""
    return (
        combine(equation.claim.left, NIL, (1, equation), (1, sign)) if equation.claim.gap else sign
    )


def forward(sign: Fact, equation: Fact) -> Fact:
    """The sign of an equation's right side, from that of its left."""
    return combine(value(equation), NIL, (-1, equation), (1, sign)) if equation.claim.gap else sign


def unknown_sign(term: Term) -> Fact:
    return infer("any_sign", (term,))


def meet(first: Fact, second: Fact | None) -> Fact:
    if second is None or not signs(first) & ~signs(second):
        return first
    if not signs(second) & ~signs(first):
        return second
    return infer("both", (first.claim.gap, signs(first), signs(second)), (first, second))


def times(*factors: tuple[Fact, int]) -> Fact:
    if len(factors) == 1 and factors[0][1] == 1:
        return factors[0][0]
    claims = tuple((fact.claim, n) for fact, n in factors)
    return infer("product_sign", claims, [fact for fact, _ in factors])


def cancel(factor: Term, other: Fact, product: Fact) -> Fact:
    return infer("cancel", (factor, other.claim, signs(product)), (other, product))


def informative(fact: Fact | None) -> bool:
    return fact is not None and signs(fact) != ANY


def congruence(build: Callable[..., Term], *equations: Fact) -> Fact:
    """build(*left sides) = build(*right sides)."""
    holes = [_hole(n, fact.claim) for n, fact in enumerate(equations)]
    pairs = ((hole, fact.claim) for hole, fact in zip(holes, equations, strict=True))
    return infer("congruence", (build(*(hole.term for hole in holes)), *pairs), equations)


def in_atom(atom: Atom, *equations: Fact) -> Fact:
    """Rewrite the arguments of an atom that binds nothing."""
    fixed = atom.args[: atom.head in ("apply", "event")]  # the array, function or variable
    return congruence(
        lambda *args: make(atom.head, *fixed, *args, label=atom.label), *equations[len(fixed) :]
    )


def replace(term: Term, equations: Mapping[Any, Fact]) -> Fact:
    """Rewrite a term's own atoms. An exp atom is looked up together with its power."""
    if term.atom in equations:
        return equations[term.atom]

    def build(*holes: Term) -> Term:
        hole = dict(zip(equations, holes, strict=True))

        def factor(a: Atom, n: Any) -> Term:
            return hole[a] ** n if a in hole else hole.get((a, n)) or term_of([(a, n)])

        return add(multiply(factor(a, n) for a, n in m) * c for m, c in term.parts.items())

    return congruence(build, *equations.values())


def isolate(head: Term, equation: Fact) -> Fact:
    """Solve an equation for one of its monomials."""
    (monomial,) = head.parts
    scale = Fraction(1) / equation.claim.gap.parts[monomial]
    return combine(head, head - equation.claim.gap * scale, (scale, equation))


def _hole(n: int, claim: Claim) -> Atom:
    return leaf("var", Name(str(n), claim.left.integer and claim.right.integer, "hole"))


def known(name: str, u: Term = NIL, v: Term = NIL) -> Fact:
    return infer("known", (name, u, v))


def is_settled(fact: Fact, wanted: int) -> bool:
    """Nothing more can be learnt, or the wanted signs are shown or ruled out."""
    found = signs(fact)
    return found in (0, NEG, ZERO, POS) or bool(
        wanted and (not found & ~wanted or not found & wanted)
    )


def square(u: Term) -> Fact:
    return times((unknown_sign(u), 2))


def tightened(fact: Fact) -> Fact:
    """A known sign as `term ≥ 0` or `term > 0`; for an integer, n > 0 becomes n - 1 ≥ 0."""
    fact = scaled(fact, -1 if signs(fact) & NEG else 1)
    whole = signs(fact) == POS and fact.claim.gap.integer
    return infer("next_integer", (fact.claim.gap,), [fact]) if whole else fact


def by_contraposition(u: Term, outer: Fact, of: Callable[[Fact], Fact]) -> Fact:
    """The signs of u that agree with `outer`, where `of` leads from u's sign to the outer one."""
    supposed = [suppose(Claim(u, one)) for one in (NEG, ZERO, POS)]
    clashes = [meet(outer, of(fact)) for fact in supposed]
    branches = [
        fact if signs(clash) else clash for fact, clash in zip(supposed, clashes, strict=True)
    ]
    claim = Claim(u, sum(map(signs, branches)))
    return infer("cases", (claim, u, NEG, ZERO, POS), [unknown_sign(u), *branches])


def exp_keeps_order(a: Term, b: Term, known: Fact, *, forwards: bool) -> Fact:
    """The sign of exp a - exp b from that of a - b, or the other way round."""
    plain, mapped = (a, b), (make("exp", a), make("exp", b))
    given, sought = (plain, mapped) if forwards else (mapped, plain)
    order = infer("order_sign", (*given, signs(known), True), [known])
    link = infer("order_increasing", ("exp", a, b))
    order = combine(make("order", *sought), NIL, (1, order), (1 if forwards else -1, link))
    return infer("order_sign", (*sought, signs(known), False), [order])


def argument_sign(atom: Atom, outer: Fact) -> Fact:
    """The sign of u, from that of 1/u or |u|."""
    u = atom.args[0]

    def of(fact: Fact) -> Fact:
        if atom.head == "inv":
            return infer("keeps_sign", ("inv", u, signs(fact)), [fact])
        negative = signs(fact) == NEG
        return backward(
            infer("abs_value", (u, negative), [fact]), scaled(fact, -1 if negative else 1)
        )

    return by_contraposition(u, outer, of)
