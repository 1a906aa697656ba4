"""Statements as one line of Unicode text."""

from typing import Any

from lossproof.language import Statement
from lossproof.notation.typeset import SYMBOLS, typeset


def show(thing: Any) -> str:
    """An expression, a condition, or the name of a symbol."""
    return typeset(thing).plain


def show_claim(statement: Statement, *, continued: bool = False) -> str:
    left = "…" if continued else show(statement.lhs)
    return f"{left} {SYMBOLS[statement.relation]} {show(statement.rhs)}"
