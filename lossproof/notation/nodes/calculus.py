"""Sums and products over ranges, integrals, derivatives and optima."""

from typing import Any

import sympy as sp

from lossproof import language
from lossproof.notation import boxes
from lossproof.notation.boxes import SPACE, Box, Precedence, fence, letter, row, script, spelled
from lossproof.notation.layout import closed, equation, layout, listed, operand


@layout.register(sp.Sum | sp.Product)
def _range(e: Any) -> Box:
    sign = boxes.large("∑" if isinstance(e, sp.Sum) else "∏")
    signs = [boxes.limits(sign, equation(i, low), layout(high)) for i, low, high in e.limits]
    spaced = [spelled(sign, f"{sign.plain} ") for sign in reversed(signs)]
    return row(*spaced, operand(e.function), precedence=Precedence.OPERATOR)


@layout.register
def _integral(e: sp.Integral) -> Box:
    signs = [_integral_sign(ends) for _, *ends in reversed(e.limits)]
    measures = [row(SPACE, letter("d"), closed(variable)) for variable, *_ in e.limits]
    return row(*signs, operand(e.function), *measures, precedence=Precedence.OPERATOR)


def _integral_sign(ends: list[Any]) -> Box:
    """In text, ∫ alone is over the whole line, and an end that is not given is left blank."""
    sign = boxes.large("∫")
    low, high = [None, None, *map(layout, ends)][-2:]
    span = "..".join(end.plain if end else "" for end in (low, high))
    plain = "∫ " if ends == [-sp.oo, sp.oo] else f"∫[{span}] "
    return spelled(script(sign, low, high) if ends else sign, plain)


@layout.register
def _derivative(e: sp.Derivative) -> Box:
    d, parts = letter("∂"), []
    for variable, n in e.variable_count:
        top, bottom = d, closed(variable)
        if n != 1:
            top, bottom = (script(box, above=layout(n)) for box in (top, bottom))
        parts += [boxes.fraction(top, row(d, bottom, precedence=Precedence.POWER)), SPACE]
    body = operand(e.expr)
    if body.precedence is Precedence.PRODUCT:
        body = spelled(fence(body), body.plain)
    return row(*parts, body, precedence=Precedence.OPERATOR)


@layout.register
def _substitution(e: sp.Subs) -> Box:
    body = fence(layout(e.expr), "[", "]")
    at = boxes.joined(boxes.COMMA, map(equation, e.variables, e.point))
    return spelled(script(body, at), f"{body.plain} at {at.plain}", Precedence.RELATION)


@layout.register
def _optimum(e: language.Optimum) -> Box:
    word = "arg max" if isinstance(e, language.ArgMax) else "arg min"
    operator = spelled(boxes.word(word, limits=True), word.replace(" ", ""))
    parts = boxes.limits(operator, listed(e.over)), boxes.AFTER_WORD
    return row(*parts, boxes.opening(operand(e.objective)), precedence=Precedence.RELATION)
