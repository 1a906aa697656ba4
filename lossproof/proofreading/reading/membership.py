"""What `x ∈ S` says, for the sets that have a meaning here."""

from __future__ import annotations

import re
from typing import NamedTuple

from lossproof.proofreading.reading.ellipses import DOTS
from lossproof.proofreading.terms import INFINITY, MINUS_ONE, ONE, TWO, ZERO
from lossproof.readers.syntax import Node

_NUMBERS = re.compile(r"([ℝ𝐑ℜℤℕ])(?:[_^](\+\+?|>[0#]|≥[0#]))?")
_INTERVALS = {"(,": ("<", "<"), "[,": ("≤", "≤"), "(],": ("<", "≤"), "[),": ("≤", "<")}


class Membership(NamedTuple):
    is_whole: bool = False
    sign: str = ""  # "positive" or "nonnegative"
    bounds: tuple[tuple[Node, str, Node], ...] = ()

    def sign_of(self, member: Node) -> list[tuple[Node, str, Node]]:
        return [(member, ">" if self.sign == "positive" else "≥", ZERO)] if self.sign else []


def membership(member: Node, space: Node) -> Membership | None:
    """A size, as in ℝⁿ, is among the document's declarations already."""
    if space.kind == "pow" and space.args[0].matches("symbol", *"ℝ𝐑ℜ"):
        return Membership()
    if space.kind == "symbol" and (match := _NUMBERS.fullmatch(space.text)):
        if space.args not in ((), (ZERO,)):
            return None
        signed = match[2] or ("≥" if match[1] == "ℕ" else "")
        sign = signed and ("nonnegative" if signed[0] == "≥" else "positive")
        return Membership(match[1] in "ℤℕ", sign)
    if space.kind != "opaque" or len(space.args) < 2:
        return None
    low, *between, high = space.args
    if space.text in _INTERVALS:
        below, above = _INTERVALS[space.text]
        ends = (low, below, member), (member, above, high)
        return Membership(bounds=tuple(end for end in ends if not _is_infinite(end)))
    members = {each.args[0] if each.kind == "pos" else each for each in space.args}
    if space.text.startswith("\\{,") and members == {MINUS_ONE, ONE}:
        return Membership(True, bounds=((Node("pow", "", (member, TWO)), "=", ONE),))
    is_range = low in (ZERO, ONE) and between[-1:] == [DOTS] and _counts_up([low, *between[:-1]])
    if space.text.startswith("\\{,") and (is_range or _counts_up(list(space.args))):
        return Membership(True, bounds=((low, "≤", member), (member, "≤", high)))
    return None


def _is_infinite(bound: tuple[Node, str, Node]) -> bool:
    return INFINITY in (*bound[0].walk(), *bound[2].walk())


def _counts_up(members: list[Node]) -> bool:
    values = [int(m.text) for m in members if m.kind == "number" and m.text.isdigit()]
    return bool(values) and values == list(range(values[0], values[0] + len(members)))
