"""One line of a derivation, as its author wrote it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from sympy import Basic

from lossproof.checking.statements import as_conditions
from lossproof.checking.verdict import Location, Verdict
from lossproof.language import Statement

Kind = Literal["assumption", "definition", "step", "skipped", "unread"]


@dataclass(frozen=True)
class Line:
    label: str
    kind: Kind
    location: Location
    note: str = ""
    conditions: tuple[Basic, ...] = ()  # of an assumption
    claim: Statement | None = None  # of a definition or a step, without its assumptions
    continues: str | None = None  # the line whose right side is this one's left
    borrowed: str | None = None  # the derivation that it was first written in
    # The rest are for the lines of a document.
    written: str = ""  # what is shown in place of its formula
    caveat: str = ""  # on how it was read
    doubt: str = ""  # why a definition may be a result, and so is unknown
    advice: str = ""  # for when it is not proved
    scope: tuple[str, ...] | None = None  # the only lines that an assumption is for
    may_refute: bool = True  # not so if a part of it stands in for something else
    # From the labels of the lines that it may use, a proof whose `uses` are some of them.
    other_proof: Callable[[Set[str]], Verdict | None] | None = field(default=None, compare=False)

    @property
    def needs_proof(self) -> bool:
        return self.kind in ("step", "unread") or bool(self.doubt)

    @property
    def parts(self) -> tuple[Basic, ...]:
        return (self.claim.lhs, self.claim.rhs) if self.claim else self.conditions

    def swapped(self, swap: Mapping[Any, Any]) -> Line:
        parts = tuple(part.xreplace(swap) for part in self.parts)
        if self.claim:
            return replace(self, claim=replace(self.claim, lhs=parts[0], rhs=parts[1]))
        return replace(self, conditions=as_conditions(parts))


def chained(first: str, second: str) -> str | None:
    """How a and c are related, if a `first` b and b `second` c. None if nothing follows."""
    if "==" in (first, second):
        return second if first == "==" else first
    if first[0] != second[0] or first == "!=":
        return None
    return min(first, second, key=len)
