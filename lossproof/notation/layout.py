"""The one layout of formulas. The modules in `nodes` register a function for each kind of node.

SymPy's printers are not used, because they give neither widths nor places to break a line.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import singledispatch
from typing import Any

import sympy as sp

from lossproof.notation import boxes
from lossproof.notation.boxes import COMMA, THIN, Box, Precedence, enclosed, fence, infix, row

SYMBOLS = {"==": "=", "!=": "≠", "<": "<", "<=": "≤", ">": ">", ">=": "≥"}


@singledispatch
def layout(e: Any) -> Box:
    """A node that has no function of its own is shown as its class applied to its arguments."""
    if isinstance(e, sp.Basic) and e.args:
        return call(boxes.word(type(e).__name__), e.args)
    return boxes.text(str(e))


def listed(things: Iterable[Any]) -> Box:
    """A line may break after a comma."""
    items = list(map(layout, things))
    return boxes.joined(COMMA, [*items[:1], *map(boxes.opening, items[1:])])


def call(function: Box, arguments: Iterable[Any]) -> Box:
    return row(function, fence(listed(arguments)), precedence=Precedence.ATOM)


def barred(first: Iterable[Any], second: Iterable[Any]) -> Box:
    """a, b | c, d. The bar is left out if a side is empty."""
    return boxes.joined(infix("∣"), (listed(side) for side in (first, second) if side))


def closed(e: Any) -> Box:
    """What a power, a factorial or a transpose is attached to."""
    return enclosed(layout(e), Precedence.ATOM)


def operand(e: Any) -> Box:
    """What follows a Σ or an argmax. In text, a space has already set off a leading minus."""
    box = layout(e)
    plain = boxes.inline(box, Precedence.NEGATION)
    return boxes.spelled(enclosed(box, Precedence.OPERATOR), plain)


def equation(left: Any, right: Any) -> Box:
    """One that is never broken, such as i = 1."""
    return row(layout(left), infix("=", opens=False), layout(right), precedence=Precedence.RELATION)


def clause(words: str, things: Iterable[Any]) -> list[Box]:
    """A trailing "given a, b", or nothing if there are no things."""
    things = [thing for thing in things if thing is not sp.true]
    return [boxes.opening(row(THIN, boxes.text(f" {words} "), listed(things)))] if things else []


def sides(lhs: Any, relation: str, rhs: Any) -> tuple[Box, Box]:
    """The left side, and the relation with the right side."""
    left, right = (enclosed(layout(side), Precedence.RELATION) for side in (lhs, rhs))
    return left, row(infix(SYMBOLS[relation]), right)
