"""A counterexample as people and programs read it."""

from __future__ import annotations

from dataclasses import dataclass
from textwrap import fill
from typing import Any

from sympy import Dict, Lambda, default_sort_key

MAX_SHOWN = 120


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

    def __str__(self) -> str:
        lines = [", ".join(map(" = ".join, self._entries(name))) for name in self.values]
        pairs, tables = ([x for x in lines if x.startswith("p(") == kind] for kind in (False, True))
        # Lines break between values, never inside one.
        rest = ", ".join(pair.replace(" ", "\0") for pair in pairs[:MAX_SHOWN])
        rest += f", and {len(pairs) - MAX_SHOWN} more in the JSON" * (len(pairs) > MAX_SHOWN)
        listing = fill(rest, 88, break_long_words=False, break_on_hyphens=False)
        lines = [listing.replace("\0", " "), *tables]
        lines += [f"left:  {self.lhs}", f"right: {self.rhs}", self.reason]
        return "\n".join(filter(None, lines))

    def as_json(self) -> dict[str, Any]:
        values = dict(entry for name in self.values for entry in self._entries(name))
        return {"values": values, "lhs": self.lhs, "rhs": self.rhs, "reason": self.reason}

    def _entries(self, name: str) -> list[tuple[str, str]]:
        """A value as one or more equations in plain text."""
        value, array = self.values[name], name.partition("[")[0]
        if isinstance(value, Dict):
            variable, bar, known = name[2:-1].partition(" | ")
            rows = sorted(value.items(), key=lambda row: default_sort_key(row[0]))
            return [(f"p({variable}={at}{bar}{known})", str(chance)) for at, chance in rows]
        if isinstance(value, Lambda):
            arguments = ", ".join(map(str, value.variables))
            label = f"{array}[{arguments}]" if name.endswith("*]") else f"{name}({arguments})"
            return [(label, str(value.expr))]
        if "*" not in name:
            return [(name, str(value))]
        is_alone = sum(other.startswith(f"{array}[") for other in self.values) == 1
        return [(name.replace("*", "any" if is_alone else "other"), str(value))]
