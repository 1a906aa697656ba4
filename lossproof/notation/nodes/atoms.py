"""Names, entries of arrays, and numbers."""

from typing import Any

import sympy as sp
from sympy.core.symbol import Str

from lossproof import language
from lossproof.notation import boxes
from lossproof.notation.boxes import COMMA, MINUS, Box, Precedence, letter, number, row, script
from lossproof.notation.layout import layout, listed
from lossproof.notation.names import name

MAX_PRINTED_BITS = 1000
_CONSTANTS = {
    sp.pi: letter("π"),
    sp.E: boxes.spelled(letter("e"), "ℯ"),  # text has no italics to tell it from a symbol e
    sp.oo: letter("∞"),
}

layout.register(str, name)


@layout.register(sp.Symbol | sp.IndexedBase | sp.Idx | Str | language.Named)
def _named(e: Any) -> Box:
    return name(e.name)


@layout.register(sp.Indexed | language.Random)
def _entry(e: Any) -> Box:
    base = layout(e.base) if isinstance(e, sp.Indexed) else name(e.name)
    if not e.indices:
        return base
    entry = script(boxes.enclosed(base, Precedence.POWER), listed(e.indices))
    if not base.subscripted:
        return entry
    stem, subscript = base.subscripted
    return boxes.spelled(script(stem, row(subscript, COMMA, listed(e.indices))), entry.plain)


@layout.register(sp.Tuple | tuple)
def _tuple(e: Any) -> Box:
    return boxes.fence(listed(e))


@layout.register(sp.Number | sp.NumberSymbol)
def _number(e: Any) -> Box:
    if e.is_extended_negative:
        return row(MINUS, layout(-e), precedence=Precedence.NEGATION)
    if e.is_Float:
        return _decimal(e)
    if not e.is_Rational:
        return _CONSTANTS.get(e) or boxes.text(str(e))
    if max(e.p, e.q).bit_length() > MAX_PRINTED_BITS:
        return boxes.text(f"({sp.Float(e, 6)}…)")
    return number(str(e)) if e.q == 1 else boxes.fraction(number(str(e.p)), number(str(e.q)))


def _decimal(e: sp.Float) -> Box:
    plain = sp.sstr(e, full_prec=False)
    digits, _, power = plain.partition("e")
    if not power:
        return number(digits)
    ten = script(number("10"), above=layout(sp.Integer(power)))
    scientific = boxes.fence(row(number(digits), boxes.infix("×", opens=False), ten))
    return boxes.spelled(scientific, plain, Precedence.POWER)
