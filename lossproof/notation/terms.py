"""Kernel terms back into SymPy, for showing proofs and what is left over. Nothing trusts this."""

from __future__ import annotations

from itertools import accumulate
from typing import Any

import sympy as sp

from lossproof import language
from lossproof.kernel.domains import CONVERGENCE
from lossproof.kernel.expectation import is_value, variable_of
from lossproof.kernel.logic import Claim
from lossproof.kernel.matrices import MATRICES, OF_MATRICES
from lossproof.kernel.matrix_reading import SUMMARY
from lossproof.kernel.primitives import PRIMITIVES
from lossproof.kernel.rules import equal
from lossproof.kernel.terms import (
    ANY,
    MEANS,
    NEG,
    NONNEG,
    NONPOS,
    NONZERO,
    POS,
    REAL_BINDERS,
    SECOND,
    TOTALS,
    ZERO,
    Atom,
    Term,
    lift,
)
from lossproof.notation import matrix_terms
from lossproof.notation.boxes import SPACE, Box, Precedence, fence, joined, row, word
from lossproof.notation.layout import layout
from lossproof.prover.polynomials import select

RELATIONS = {NEG: sp.Lt, ZERO: sp.Eq, POS: sp.Gt, NONPOS: sp.Le, NONZERO: sp.Ne, NONNEG: sp.Ge}
_INDICES, _VARIABLES = "ijklrstu", "xztuv"
_FRESH_VARIABLES = "ξζω"  # which a statement is unlikely to use
_FUNCTIONS = {"pow": sp.Pow, "floor": sp.floor} | {h: p.function for h, p in PRIMITIVES.items()}


class Iverson(sp.Expr):
    """1 where a condition holds, and 0 elsewhere."""

    is_commutative = True


@layout.register
def _iverson(e: Iverson) -> Box:
    return fence(layout(e.args[0]), "[", "]")


def primed(name: str, tag: str) -> str:
    """A parameter's second value has a prime."""
    return f"{name}′" if tag == SECOND else name


class Converges(sp.Basic):
    """An integral or a series converges absolutely."""


class PassesInside(sp.Basic):
    """The derivative by a variable passes under an integral or a series."""


@layout.register
def _converges(e: Converges) -> Box:
    return row(layout(e.args[0]), SPACE, word("converges"), precedence=Precedence.RELATION)


@layout.register
def _passes(e: PassesInside) -> Box:
    variable, total = map(layout, e.args)
    parts = word("the derivative by"), variable, word("passes under"), total
    return row(joined(SPACE, parts), precedence=Precedence.RELATION)


def to_relation(claim: Claim) -> Any:
    """The claim, with positive terms on both sides if it has only one."""
    if (of_matrices := matrix_terms.as_condition(claim, _translator(claim.gap))) is not None:
        return of_matrices
    left, right = claim.left, claim.right
    if left.atom and left.atom.head == "finite" and claim == Claim(left, POS):
        return to_sympy(left).args[0]
    at = left.atom.args[-1] if left.atom and is_value(left.atom) else lift(0)
    if _is_chosen(at) and claim.signs == ZERO and right in at.atoms[0].args:
        event = to_sympy(variable_of(left.atoms[0])).at(to_sympy(right))
        return language.Exists(language.Expectation(1, event))
    if left.atom and left.atom.head in (*CONVERGENCE, "passes") and claim == equal(left, 1):
        return to_sympy(left).args[0]
    if not right and (plus := select(left, lambda m: claim.left.parts[m] > 0)):
        left, right = plus, plus - left
    if claim.signs in (0, ANY):
        return sp.true if claim.signs else sp.false
    relation = RELATIONS[claim.signs](to_sympy(left), to_sympy(right), evaluate=False)
    return relation.reversed if left.number is not None and right.number is None else relation


def _is_chosen(outcome: Term) -> bool:
    """It is one at which given events happen."""
    return bool(outcome.atom and outcome.atom.head == "apply")


def to_sympy(term: Term | None) -> Any:
    term = term or lift(0)
    return _translator(term).term(term)


def _translator(term: Term) -> _Translator:
    used = {a.label.text.split("#")[0] for a in term.free if a.label.tag != "fresh"}
    return _Translator(used, {})


class _Translator:
    def __init__(self, used: set[str], bound: dict[int, sp.Symbol]) -> None:
        self.used, self.bound = used, bound

    def term(self, term: Term) -> Any:
        if (of_matrices := matrix_terms.as_difference(term, self)) is not None:
            return of_matrices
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
            letters = _INDICES if atom.integer else _FRESH_VARIABLES
            return f"{letters[int(text) % len(letters)]}{'′' * (int(text) // len(letters))}"
        return primed(text.split("#")[0] or "t" + text[1:], tag)

    def atom(self, atom: Atom) -> Any:
        head, label = atom.head, atom.label
        if head == "bound":
            return self.bound[label]
        if head in ("var", "map"):
            return sp.Symbol(self.name(atom))
        if head in OF_MATRICES:
            return matrix_terms.number(atom, self)
        if head in MATRICES or (head == "apply" and atom.args[0].atom is SUMMARY):
            return matrix_terms.WholeMatrix(
                matrix_terms.matrix(atom.args[1] if head == "apply" else atom.term, self)
            )
        if head == "random":
            return language.Random(label.text, label.tag)
        if head in ("sum", "prod", "each"):
            return self.binder(atom)
        if head in MEANS:
            return self.mean(atom)
        if head == "slot":
            return sp.Symbol("·")
        if is_value(atom):
            at = tuple(map(self.term, atom.args[1:-1]))
            return language.Random(*self.term(variable_of(atom)).args[:2], *at)
        if head in TOTALS:
            return self.total(atom)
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
            "passes": lambda variable, total: Iverson(PassesInside(variable, total)),
        }
        return others[head](*args)

    def entry(self, atom: Atom, base: Any, args: list[Any]) -> Any:
        if isinstance(base, language.Random):
            return base[tuple(args)]
        # Inside its binder even a real variable counts as an integer.
        is_integrated = any(symbol.is_real for arg in args for symbol in arg.free_symbols)
        if not atom.label and not is_integrated and all(arg.integer for arg in atom.args[1:]):
            return sp.IndexedBase(base.name)[tuple(args)]
        return sp.Function("".join(f"∂{n + 1}" for n in atom.label) + base.name)(*args)

    def unused(self, atom: Atom, letters: str) -> sp.Symbol:
        taken = self.used | {self.name(a) for a in atom.free if a.head == "var"}
        taken |= {symbol.name for symbol in self.bound.values()}
        names = (letter + "′" * n for n in range(len(taken) + 1) for letter in letters)
        return sp.Symbol(next(name for name in names if name not in taken))

    def mean(self, atom: Atom) -> Any:
        at, variables, body = atom.args
        given = [self.atom(variable) for variable in sorted(variables.atoms, key=lambda a: a.key)]
        if _is_chosen(at):
            arguments = [self.term(u) for u in at.atoms[0].args[1:]]
            ends = accumulate(len(variable.indices) + 1 for variable in given)
            if len(given) == len(at.atoms[0].args[0].atoms[0].label.text.split(", ")):
                given = [v.at(arguments[end - 1]) for v, end in zip(given, ends, strict=True)]
        inner = _Translator(self.used, self.bound | {atom.label: sp.Symbol("ω")})
        mean = language.Expectation(inner.term(body), given)
        return mean if atom.head == "mean" else Iverson(language.Exists(mean))

    def total(self, atom: Atom) -> Any:
        is_real = atom.head in REAL_BINDERS
        name = self.unused(atom, _VARIABLES if is_real else _INDICES).name
        variable = sp.Symbol(name, real=is_real or None)
        pairs = zip((end.atoms[0].args for end in atom.args[:2]), (-sp.oo, sp.oo), strict=True)
        ends = (self.term(finite[0]) if finite else infinity for finite, infinity in pairs)
        body = _Translator(self.used, self.bound | {atom.label: variable}).term(atom.args[2])
        total = (sp.Integral if is_real else sp.Sum)(body, (variable, *ends))
        return Iverson(Converges(total)) if atom.head in CONVERGENCE else total

    def binder(self, atom: Atom) -> Any:
        index = self.unused(atom, _INDICES)
        limits = index, self.term(atom.args[0]), self.term(atom.args[1])
        inner = _Translator(self.used, self.bound | {atom.label: index})
        if atom.head == "each":
            events = [inner.atom(event) for event in atom.args[2].atoms]
            return language.Each(
                events[0] if len(events) == 1 else language.Group("", *events), limits
            )
        return (sp.Sum if atom.head == "sum" else sp.Product)(inner.term(atom.args[2]), limits)
