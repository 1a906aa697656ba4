"""Statements as a textbook sets them.

SymPy's own LaTeX printer passes a symbol's name through as LaTeX, so it is not used.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import singledispatch
from typing import Any

import sympy as sp
from sympy.core.function import Application, AppliedUndef
from sympy.core.relational import Relational

from lossproof import language
from lossproof.notation import boxes
from lossproof.notation.boxes import (
    AFTER_WORD,
    COMMA,
    MINUS,
    THIN,
    Box,
    fence,
    fraction,
    infix,
    joined,
    letter,
    number,
    opening,
    row,
    script,
    text,
    word,
)
from lossproof.notation.names import is_compound, name
from lossproof.notation.terms import Iverson
from lossproof.notation.text import SYMBOLS, as_fraction, in_reading_order, is_own_value, show

_WIDEST_NUMERATOR = 11  # em; a wider one is set after its fraction, where it can break
_OPEN_ENDED = sp.Sum | sp.Product | sp.Integral | sp.Derivative
_LETTERS = sp.Symbol | sp.Indexed | language.Random | sp.NumberSymbol
_FENCES = {sp.Abs: "||", sp.floor: "⌊⌋", sp.ceiling: "⌈⌉", Iverson: "[]"}
_CONSTANTS = {sp.pi: "π", sp.E: "e", sp.oo: "∞"}
_FUNCTIONS = {sp.gamma: "Gamma", sp.Max: "max", sp.Min: "min", sp.atan: "arctan"}


@singledispatch
def typeset(e: Any) -> Box:
    """An expression, a condition or an optimum."""
    if type(e) in _FENCES:
        return fence(typeset(e.args[0]), *_FENCES[type(e)])
    if e in _CONSTANTS:
        return letter(_CONSTANTS[e])
    if isinstance(e, Application):
        return _call(name(_FUNCTIONS.get(e.func, e.func.__name__)), e.args)
    return text(show(e))


def sides(lhs: Any, relation: str, rhs: Any) -> tuple[Box, Box]:
    """The left side, and the relation with the right side."""
    return typeset(lhs), row(infix(SYMBOLS[relation]), typeset(rhs))


def _listed(things: Iterable[Any]) -> Box:
    return joined(COMMA, map(typeset, things))


def _call(function: Box, arguments: Iterable[Any]) -> Box:
    return row(function, fence(_listed(arguments)))


def _is_sum(e: Any) -> bool:
    return bool(e.is_Add or (isinstance(e, sp.Symbol | language.Named) and is_compound(e.name)))


def _is_negative(e: Any) -> bool:
    """Whether it is written with a leading minus."""
    return bool(as_fraction(e)[0] < 0 if e.is_Mul else e.is_Number and e.is_extended_negative)


def _operand(e: Any) -> Box:
    """What follows a Σ or an argmax."""
    return fence(typeset(e)) if _is_sum(e) or _is_negative(e) else typeset(e)


def _base(e: Any) -> Box:
    """What a power or a factorial is attached to."""
    closed = isinstance(e, _LETTERS | AppliedUndef | language.Density | language.Named)
    closed |= type(e) in _FENCES or bool(e.is_Integer and e >= 0)
    box = typeset(e)
    has_power = isinstance(e, language.Named) and "^" in box.tex
    return box if closed and not _is_sum(e) and not has_power else fence(box)


# Names and numbers


@typeset.register(sp.Symbol)
@typeset.register(sp.IndexedBase)
@typeset.register(sp.Idx)
@typeset.register(language.Named)
def _named(e: Any) -> Box:
    return name(e.name)


@typeset.register(sp.Indexed)
@typeset.register(language.Random)
def _entry(e: Any) -> Box:
    base = name(e.base.name if isinstance(e, sp.Indexed) else e.name)
    if not e.indices:
        return base
    if base.subscripted:
        return script(base.subscripted[0], row(base.subscripted[1], COMMA, _listed(e.indices)))
    return script(base, _listed(e.indices))


@typeset.register
def _number(e: sp.Number) -> Box:
    if _is_negative(e):
        return row(MINUS, typeset(-e))
    if e.is_Rational:
        return number(str(e)) if e.q == 1 else fraction(number(str(e.p)), number(str(e.q)))
    if not e.is_Float:
        return letter("∞") if e is sp.oo else text(str(e))
    digits, _, power = sp.sstr(e, full_prec=False).partition("e")
    if not power:
        return number(digits)
    ten = script(number("10"), above=typeset(sp.Integer(power)))
    return fence(row(number(digits), infix("×", opens=False), ten))


# Arithmetic


@typeset.register
def _sum(e: sp.Add) -> Box:
    parts = []
    for n, term in enumerate(in_reading_order(e)):
        minus = _is_negative(term)
        box = _magnitude(term) if term.is_Mul else typeset(-term if minus else term)
        box = fence(box) if _is_sum(term) else box
        sign = [infix("−" if minus else "+")] if n else [MINUS] * minus
        parts.append(row(*sign, box))
    return row(*parts)


@typeset.register
def _product(e: sp.Mul) -> Box:
    return row(MINUS, _magnitude(e)) if _is_negative(e) else _magnitude(e)


def _magnitude(e: Any) -> Box:
    """A product without its sign."""
    _, top, bottom = as_fraction(e)
    above = [(u, typeset(u)) for u in top]
    if not bottom:
        return _factors(above)
    below = _factors([(u, typeset(u)) for u in bottom], alone=True)
    # ½ Σ … and (1/σ) exp(…) read better than one tall fraction.
    wide = sum(box.width for _, box in above) > _WIDEST_NUMERATOR
    small = below.width < _WIDEST_NUMERATOR / 2 and not below.tall
    is_after = [small and (box.tall or (wide and box.width > 2)) for _, box in above]
    kept, after = (
        [factor for factor, moved in zip(above, is_after, strict=True) if moved == side]
        for side in (False, True)
    )
    ratio = fraction(_factors(kept, alone=True), below)
    return row(ratio, _times(None, ratio, after[0][0], _factors(after))) if after else ratio


def _factors(factors: list[tuple[Any, Box]], *, alone: bool = False) -> Box:
    """Side by side. A single factor that is `alone` above or below a bar needs no brackets."""
    if not factors:
        return number("1")
    if alone and len(factors) == 1:
        return factors[0][1]
    parts: list[Box] = []
    for n, (u, box) in enumerate(factors):
        swallows = isinstance(u, _OPEN_ENDED) and n < len(factors) - 1
        box = fence(box) if _is_sum(u) or _is_negative(u) or u.is_Mul or swallows else box
        parts.append(_times(factors[n - 1][0], row(*parts), u, box) if n else box)
    return row(*parts)


def _times(before: Any, so_far: Box, u: Any, box: Box) -> Box:
    """The next factor, with whatever must stand between it and the one before."""
    if min(so_far.width, box.width) > 3 and so_far.width + box.width > boxes.UNBROKEN + 2:
        return row(infix("·"), box)  # a line may break here, so the product must show
    if box.tex.lstrip("{").startswith((*"0123456789", r"\frac")) or _is_bare_log(before):
        return row(infix("·", opens=False), box)
    is_letter = isinstance(u.base if u.is_Pow else u, _LETTERS) and box.width < 1.5
    is_root = before is not None and before.is_Pow and before.exp is sp.S.Half
    return box if is_root or (is_letter and isinstance(before, sp.Integer)) else row(THIN, box)


@typeset.register
def _power(e: sp.Pow) -> Box:
    if e.exp.is_Rational and e.exp < 0:
        return _magnitude(e)
    if e.exp is sp.S.Half:
        return boxes.root(typeset(e.base))
    if e.exp.is_Rational and e.exp.q != 1:
        return script(
            _base(e.base), above=row(number(str(e.exp.p)), boxes.mark("/"), number(str(e.exp.q)))
        )
    return script(_base(e.base), above=typeset(e.exp))


# Functions


def _is_bare_log(e: Any) -> bool:
    simple = _LETTERS | language.Density | sp.Integer | sp.Abs
    bare = isinstance(e, sp.log) and len(e.args) == 1 and isinstance(e.args[0], simple)
    return bare and not _is_sum(e.args[0]) and not _is_negative(e.args[0])


@typeset.register
def _log(e: sp.log) -> Box:
    if _is_bare_log(e):
        return row(word("log"), AFTER_WORD, typeset(e.args[0]))
    return _call(word("log"), e.args)


@typeset.register
def _applied(e: AppliedUndef) -> Box:
    return _call(name(e.func.__name__), e.args)


@typeset.register
def _factorial(e: sp.factorial) -> Box:
    return row(_base(e.args[0]), boxes.mark("!"))


@typeset.register
def _binomial(e: sp.binomial) -> Box:
    return boxes.binomial(*map(typeset, e.args))


@typeset.register
def _delta(e: sp.KroneckerDelta) -> Box:
    return script(letter("δ"), _listed(e.args[:2]))


@typeset.register
def _polygamma(e: sp.polygamma) -> Box:
    order, psi = e.args[0], letter("ψ")
    return _call(psi if order == 0 else script(psi, above=fence(typeset(order))), e.args[1:])


@typeset.register
def _piecewise(e: sp.Piecewise) -> Box:
    return boxes.cases(
        [
            (typeset(u), text("otherwise") if c is sp.true else row(text("if "), typeset(c)))
            for u, c in e.args
        ]
    )


# Ranges and calculus


def _equation(left: Any, right: Any) -> Box:
    return row(typeset(left), infix("=", opens=False), typeset(right))


@typeset.register(sp.Sum)
@typeset.register(sp.Product)
def _range(e: Any) -> Box:
    sign = boxes.large("∑" if isinstance(e, sp.Sum) else "∏")
    signs = [boxes.limits(sign, _equation(i, low), typeset(high)) for i, low, high in e.limits]
    return row(*reversed(signs), _operand(e.function))


@typeset.register
def _integral(e: sp.Integral) -> Box:
    sign, signs, measures = boxes.large("∫"), [], []
    for variable, *ends in e.limits:
        low, high = [None, None, *map(typeset, ends)][-2:]
        signs.append(script(sign, low, high) if ends else sign)
        measures += [THIN, letter("d"), typeset(variable)]
    return row(*reversed(signs), _operand(e.function), *measures)


@typeset.register
def _derivative(e: sp.Derivative) -> Box:
    d, parts = letter("∂"), []
    for variable, n in e.variable_count:
        top, bottom = d, _base(variable)
        if n != 1:
            top, bottom = (script(box, above=typeset(n)) for box in (top, bottom))
        parts += [fraction(top, row(d, bottom)), THIN]
    return row(*parts, fence(typeset(e.expr)) if e.expr.is_Mul else _operand(e.expr))


@typeset.register
def _substitution(e: sp.Subs) -> Box:
    at = joined(COMMA, map(_equation, e.variables, e.point))
    return script(fence(typeset(e.expr), "[", "]"), at)


@typeset.register
def _optimum(e: language.Optimum) -> Box:
    operator = word("arg max" if isinstance(e, language.ArgMax) else "arg min", limits=True)
    return row(boxes.limits(operator, _listed(e.over)), AFTER_WORD, opening(_operand(e.objective)))


# Conditions


@typeset.register
def _relation(e: Relational) -> Box:
    return row(*sides(e.lhs, e.rel_op, e.rhs))


@typeset.register(sp.And)
@typeset.register(sp.Or)
def _connective(e: Any) -> Box:
    parts = (typeset(u) if u.is_Relational else fence(typeset(u)) for u in e.args)
    return joined(opening(text(" and " if isinstance(e, sp.And) else " or ")), parts)


@typeset.register
def _given(e: language.Given) -> Box:
    return row(typeset(e.condition), *_clause("for every", e.every))


def _clause(words: str, things: Any) -> list[Box]:
    things = [thing for thing in things if thing is not sp.true]
    return [opening(row(THIN, text(f" {words} "), _listed(things)))] if things else []


# Probability


@typeset.register
def _event(e: language.Event) -> Box:
    return typeset(e.value) if is_own_value(e) else _equation(e.variable, e.value)


@typeset.register
def _group(e: language.Group) -> Box:
    return name(e.name) if e.name else _listed(e.args[1:])


@typeset.register
def _each(e: language.Each) -> Box:
    index, low, high = e.limits
    return script(fence(typeset(e.args[0]), "{", "}"), _equation(index, low), typeset(high))


def _barred(function: str, first: Any, second: Any) -> Box:
    listed = (_listed(side) for side in (first, second) if side)
    return row(letter(function), fence(joined(infix("∣"), listed)))


@typeset.register
def _density(e: language.Density) -> Box:
    return _barred("p", *e.args)


@typeset.register
def _likelihood(e: language.Likelihood) -> Box:
    return _barred("L", *reversed(e.args))


@typeset.register
def _law(e: language.Law) -> Box:
    formula = row(infix("="), typeset(e.formula))
    return row(_barred("p", [e.variable], e.given), formula, *_clause("where", [e.where]))


def _jointly(variables: Any) -> Box:
    return _listed(variables) if len(variables) == 1 else fence(_listed(variables))


@typeset.register
def _independent(e: language.Independent) -> Box:
    clauses = *_clause("given", e.given), *_clause("where", [e.where])
    return row(_jointly(e.first), infix("⊥"), _jointly(e.second), *clauses)


@typeset.register
def _mutually_independent(e: language.MutuallyIndependent) -> Box:
    kind = "i.i.d." if isinstance(e, language.IID) else "mutually independent"
    clauses = *_clause(f"{kind} over", [e.index]), *_clause("given", e.given)
    return row(_jointly(e.variables), *clauses)
