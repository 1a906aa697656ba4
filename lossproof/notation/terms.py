"""Kernel terms back into SymPy, for showing proofs and what is left over. Nothing trusts this."""

from __future__ import annotations

from typing import Any

import sympy as sp

from lossproof import language
from lossproof.kernel.logic import Claim
from lossproof.kernel.primitives import PRIMITIVES
from lossproof.kernel.terms import ANY, NEG, NONNEG, NONPOS, NONZERO, POS, ZERO, Atom, Term, lift
from lossproof.notation.boxes import Box, fence
from lossproof.notation.layout import layout
from lossproof.prover.polynomials import select

RELATIONS = {NEG: sp.Lt, ZERO: sp.Eq, POS: sp.Gt, NONPOS: sp.Le, NONZERO: sp.Ne, NONNEG: sp.Ge}
_INDICES = "ijklrstu"
_FUNCTIONS = {"pow": sp.Pow, "floor": sp.floor} | {h: p.function for h, p in PRIMITIVES.items()}


class Iverson(sp.Expr):
    """1 where a condition holds, and 0 elsewhere."""

    is_commutative = True


@layout.register
def _iverson(e: Iverson) -> Box:
    return fence(layout(e.args[0]), "[", "]")


def primed(name: str, tag: str) -> str:
    """A parameter's second value has a prime."""
    return f"{name}′" if tag == "'" else name


def to_relation(claim: Claim) -> Any:
    """The claim, with positive terms on both sides if it has only one."""
    left, right = claim.left, claim.right
    if not right and (plus := select(left, lambda m: claim.left.parts[m] > 0)):
        left, right = plus, plus - left
    if claim.signs in (0, ANY):
        return sp.true if claim.signs else sp.false
    relation = RELATIONS[claim.signs](to_sympy(left), to_sympy(right), evaluate=False)
    return relation.reversed if left.number is not None and right.number is None else relation


def to_sympy(term: Term | None) -> Any:
    term = term or lift(0)
    used = {a.label.text.split("#")[0] for a in term.free if a.label.tag != "fresh"}
    return _Translator(used, {}).term(term)


class _Translator:
    def __init__(self, used: set[str], bound: dict[int, sp.Symbol]) -> None:
        self.used, self.bound = used, bound

    def term(self, term: Term) -> Any:
        return sp.Add(
            *(
                self.monomial(m) * sp.Rational(c.numerator, c.denominator)
                for m, c in term.parts.items()
            )
        )

    def monomial(self, monomial: Any) -> Any:
        exponent = sp.Add(*(self.term(a.args[0]) * n for a, n in monomial if a.head == "exp"))
        factors = [self.atom(a) ** n for a, n in monomial if a.head != "exp"]
        return sp.Mul(*factors, sp.exp(exponent))

    def name(self, atom: Atom) -> str:
        text, _, tag = atom.label
        if tag == "fresh":
            return f"{_INDICES[int(text) % len(_INDICES)]}{'′' * (int(text) // len(_INDICES))}"
        return primed(text.split("#")[0] or "t" + text[1:], tag)

    def atom(self, atom: Atom) -> Any:
        head, label = atom.head, atom.label
        if head == "bound":
            return self.bound[label]
        if head in ("var", "map"):
            return sp.Symbol(self.name(atom))
        if head == "random":
            return language.Random(label.text, label.tag)
        if head in ("sum", "prod", "each"):
            return self.binder(atom)
        if head == "density":
            return language.Density(*(sp.Tuple(*map(self.atom, side.atoms)) for side in atom.args))
        if head == "test":
            return Iverson(RELATIONS[label](self.term(atom.args[0]), 0, evaluate=False))
        args = [self.term(arg) for arg in atom.args]
        if head == "apply":
            return self.entry(atom, args[0], args[1:])
        if head in _FUNCTIONS:
            return _FUNCTIONS[head](*args, evaluate=head == "pow")
        others: dict[str, Any] = {
            "group": lambda u: u,
            "inv": lambda u: sp.Pow(u, -1, evaluate=u != 0),
            "pi": lambda: sp.pi,
            "polygamma": lambda u: sp.polygamma(label, u, evaluate=False),
            "order": lambda a, b: sp.sign(a - b, evaluate=False),
            "event": language.Event,
        }
        return others[head](*args)

    def entry(self, atom: Atom, base: Any, args: list[Any]) -> Any:
        if isinstance(base, language.Random):
            return base[tuple(args)]
        if not atom.label and all(arg.integer for arg in atom.args[1:]):
            return sp.IndexedBase(base.name)[tuple(args)]
        return sp.Function("".join(f"∂{n + 1}" for n in atom.label) + base.name)(*args)

    def binder(self, atom: Atom) -> Any:
        taken = self.used | {self.name(a) for a in atom.free if a.head == "var"}
        taken |= {symbol.name for symbol in self.bound.values()}
        names = (letter + "′" * n for n in range(len(taken) + 1) for letter in _INDICES)
        index = sp.Symbol(next(name for name in names if name not in taken))
        limits = index, self.term(atom.args[0]), self.term(atom.args[1])
        inner = _Translator(self.used, self.bound | {atom.label: index})
        if atom.head == "each":
            events = [inner.atom(event) for event in atom.args[2].atoms]
            return language.Each(
                events[0] if len(events) == 1 else language.Group("", *events), limits
            )
        return (sp.Sum if atom.head == "sum" else sp.Product)(inner.term(atom.args[2]), limits)
