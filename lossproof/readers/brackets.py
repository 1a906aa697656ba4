"""Nests tokens by their brackets, and decides which bars are brackets."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from lossproof.readers import vocabulary as known
from lossproof.readers.formulas import Span, Token, Unreadable
from lossproof.readers.layout import BEGIN, CLOSE_BAR, END, OPEN_BAR

MAX_NESTING = 30
_CLOSERS = frozenset(known.BRACKETS.values())
_BEFORE_OPERAND = known.OPERATORS | known.RELATIONS | {",", ";", "∣", "_", "^", "&", "\\\\"}
_SEPARATORS = {"|": "∣", "‖": "∥"}


class Bracketed(NamedTuple):
    """`text` is the opening bracket or bar, or the start of an environment."""

    text: str
    span: Span
    items: list[Token | Bracketed]


Item = Token | Bracketed


def opens(text: str) -> bool:
    return text in known.BRACKETS or text.startswith(BEGIN)


def closes(text: str) -> bool:
    return text in _CLOSERS or text.startswith(END)


def nested(tokens: Sequence[Token]) -> list[Item]:
    levels: list[list[Item]] = [[]]
    openers: list[Token] = []
    for at, token in enumerate(tokens):
        if opens(token.text):
            if len(openers) == MAX_NESTING:
                raise Unreadable(
                    f"brackets nest deeper than the limit of {MAX_NESTING}", token.span
                )
            openers.append(token)
            levels.append([])
        elif not closes(token.text):
            levels[-1].append(token)
        elif not openers or not _fits(openers[-1].text, token.text):
            raise Unreadable(f"{token.span.text} closes no bracket", token.span)
        else:
            opener, items = openers.pop(), _with_bars(levels.pop())
            text, span = opener.text, opener.span.through(token.span)
            if text + token.text in ("(]", "[)"):
                text += token.text
            after = tokens[at + 1].text if at + 1 < len(tokens) else ""
            if text.startswith(BEGIN) and openers and openers[-1].text == "\\{" and after != "\\}":
                text, span = BEGIN + "cases", openers.pop().span.through(span)
                levels.pop()
            levels[-1].append(Bracketed(text, span, items))
    if openers:
        raise Unreadable(f"{openers[-1].span.text} is never closed", openers[-1].span)
    return _with_bars(levels[0])


def _fits(opener: str, closer: str) -> bool:
    if opener.startswith(BEGIN):
        return closer.startswith(END)
    return known.BRACKETS[opener] == closer or opener + closer in ("(]", "[)")


def _bar(item: Item) -> str:
    text = item.text.removeprefix(OPEN_BAR).removeprefix(CLOSE_BAR)
    return text if isinstance(item, Token) and text in _SEPARATORS else ""


def _ends_operand(items: list[Item]) -> bool:
    if len(items) > 1 and items[-2].text in ("^", "_"):
        return True  # as w^* does
    return bool(items) and items[-1].text not in _BEFORE_OPERAND and not _bar(items[-1])


def _with_bars(items: list[Item]) -> list[Item]:
    """A bar that pairs with none separates, as in p(a | b) and KL(p ‖ q)."""
    found: list[Item] = []
    waiting: list[int] = []  # where the bars are that may open a pair
    pending = items[::-1]
    while pending:
        item = pending.pop()
        if not (bar := _bar(item)):
            found.append(item)
            continue
        after_operand = _ends_operand([other for other in found[-4:] if other.text != "\\,"])
        inner = _bar(found[waiting[-1]]) if waiting else ""
        doubled = item.text == "|" and pending and pending[-1][:1] == ("|",)
        if doubled and isinstance(pending[-1], Token) and not (inner == "|" and after_operand):
            bar, item = "‖", Token("‖", item.span.through(pending.pop().span))
        if inner == bar and after_operand and not item.text.startswith(OPEN_BAR):
            opener, *inside = found[(start := waiting.pop()) :]
            found[start:] = [Bracketed(bar, opener.span.through(item.span), inside)]
        else:
            if len(waiting) == MAX_NESTING:
                raise Unreadable(f"bars nest deeper than the limit of {MAX_NESTING}", item.span)
            waiting.append(len(found))
            found.append(item)
    return [Token(_SEPARATORS[_bar(item)], item.span) if _bar(item) else item for item in found]
