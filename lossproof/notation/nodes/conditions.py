"""Relations, and conditions made of them."""

from typing import Any

import sympy as sp
from sympy.core.relational import Relational

from lossproof import language
from lossproof.notation import boxes
from lossproof.notation.boxes import Box, Precedence, enclosed, row
from lossproof.notation.layout import clause, layout, listed, sides


@layout.register
def _relation(e: Relational) -> Box:
    return row(*sides(e.lhs, e.rel_op, e.rhs), precedence=Precedence.RELATION)


@layout.register(sp.And | sp.Or)
def _connective(e: Any) -> Box:
    word = boxes.opening(boxes.text(" and " if isinstance(e, sp.And) else " or "))
    return boxes.joined(word, (enclosed(layout(u), Precedence.RELATION) for u in e.args))


@layout.register
def _negation(e: sp.Not) -> Box:
    return row(boxes.text("not "), boxes.fence(layout(e.args[0])), precedence=Precedence.RELATION)


@layout.register
def _fixed(e: language.Fixed) -> Box:
    return row(listed(map(sp.Symbol, e.names)), boxes.text(" held fixed"))


@layout.register
def _given(e: language.Given) -> Box:
    return row(layout(e.condition), *clause("for every", e.every))
