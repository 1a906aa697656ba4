"""A counterexample as people and programs read it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from textwrap import fill
from typing import Any

from sympy import Dict, IndexedBase, Integer, Lambda, Symbol, default_sort_key

from lossproof.notation.terminal import encodable
from lossproof.notation.text import show

MAX_SHOWN = 120
WIDTH = 88
_GLUE = "\0"  # a space that lines do not break at
_ENTRY = re.compile(r"([^\s\[\]()|,=<>]+)(?:\[([^\[\]]*)\])?")


@dataclass(frozen=True)
class Counterexample:
    """Values that meet every assumption, and at which the statement certainly fails.

    In `values`, "x[1]" is an entry and "x[*]" every entry that is not listed. A function is a
    `Lambda`, and "f(1, 2)" an exception to it. A parameter's second value is named with a prime.
    """

    values: dict[str, Any]
    lhs: str
    rhs: str
    reason: str
    is_conclusive: bool = True  # not so for two optima, unless their optimisers differ

    def __str__(self) -> str:
        return encodable(self.text)

    @property
    def text(self) -> str:
        lines = [self.listing(), f"left:  {self.lhs}", f"right: {self.rhs}", self.reason]
        return "\n".join(filter(None, lines))

    def listing(self) -> str:
        """The values, in the notation of the formula."""
        tables = [self._shown(name) for name in self.values if name.startswith("p(")]
        pairs = [self._shown(name) for name in self.values if not name.startswith("p(")]
        glued = [pair.replace(" ", _GLUE) for pair in pairs[:MAX_SHOWN]]
        if len(pairs) > MAX_SHOWN:
            glued.append(f"and {len(pairs) - MAX_SHOWN} more in the JSON")
        wrapped = fill(", ".join(glued), WIDTH, break_long_words=False, break_on_hyphens=False)
        return "\n".join(filter(None, [wrapped.replace(_GLUE, " "), *tables]))

    def as_json(self) -> dict[str, Any]:
        entries = (entry for name in self.values for entry in self._entries(name))
        values = {
            label: str(value.tolist() if value.is_Matrix else value) for label, value in entries
        }
        return {"values": values, "lhs": self.lhs, "rhs": self.rhs, "reason": self.reason}

    def _shown(self, name: str) -> str:
        entries = self._entries(name)
        return ", ".join(f"{in_notation(label)} = {show(value)}" for label, value in entries)

    def _entries(self, name: str) -> list[tuple[str, Any]]:
        """A value as one or more equations, each with a label in plain text."""
        value, array = self.values[name], name.partition("[")[0]
        if isinstance(value, Dict):
            variable, bar, known = name[2:-1].partition(" | ")
            rows = sorted(value.items(), key=lambda row: default_sort_key(row[0]))
            return [(f"p({variable}={at}{bar}{known})", chance) for at, chance in rows]
        if isinstance(value, Lambda):
            arguments = ", ".join(map(str, value.variables))
            label = f"{array}[{arguments}]" if name.endswith("*]") else f"{name}({arguments})"
            return [(label, value.expr)]
        is_alone = sum(other.startswith(f"{array}[") for other in self.values) == 1
        return [(name.replace("*", "any" if is_alone else "other"), value)]


def in_notation(label: str) -> str:
    """mu′[1] as μ′₁, and x[other] as "every other xᵢ"."""

    def entry(found: re.Match[str]) -> str:
        name, subscripts = found.groups()
        if subscripts is None:
            return show(name) if name[0].isalpha() else name
        listed = subscripts.split(", ")
        words = {"any": "every ", "other": "every other "}
        indices = (
            Integer(text)
            if text.removeprefix("-").isdecimal()
            else Symbol("ijklmn"[at % 6] if text in words else text)
            for at, text in enumerate(listed)
        )
        start = next((words[text] for text in listed if text in words), "")
        return start + show(IndexedBase(Symbol(name))[tuple(indices)])

    return _ENTRY.sub(entry, label)
