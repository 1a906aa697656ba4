"""A counterexample as people and programs read it."""

from __future__ import annotations

from dataclasses import dataclass
from textwrap import fill
from typing import Any

from sympy import Basic, Dict, Lambda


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
        pairs = [_equation(name, value) for name, value in self.values.items()]
        tables = [pair for pair in pairs if pair.startswith("p(")]
        # Lines break between values, never inside one.
        rest = ", ".join(pair.replace(" ", "\0") for pair in pairs if pair not in tables)
        listing = fill(rest, 88, break_long_words=False, break_on_hyphens=False)
        lines = [listing.replace("\0", " "), *tables]
        lines += [f"left:  {self.lhs}", f"right: {self.rhs}", self.reason]
        return "\n".join(filter(None, lines))

    def as_json(self) -> dict[str, Any]:
        values = dict(_named(name, value) for name, value in self.values.items())
        return {"values": values, "lhs": self.lhs, "rhs": self.rhs, "reason": self.reason}


def _named(name: str, value: Basic) -> tuple[str, str]:
    if isinstance(value, Dict):
        rows = sorted(value.items(), key=lambda row: str(row[0]))
        return name, ", ".join(f"{chance} at {outcome}" for outcome, chance in rows)
    if not isinstance(value, Lambda):
        return name, str(value)
    arguments = ", ".join(map(str, value.variables))
    if name.endswith("*]"):
        return f"{name.partition('[')[0]}[{arguments}]", str(value.expr)
    return (name if name.startswith("p(") else f"{name}({arguments})"), str(value.expr)


def _equation(name: str, value: Basic) -> str:
    return " = ".join(_named(name, value))
