"""The result of checking one step."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from lossproof.kernel import Proof, Theorem
from lossproof.language import Statement
from lossproof.notation import display
from lossproof.notation.terminal import encodable
from lossproof.notation.text import show, show_claim

if TYPE_CHECKING:
    from lossproof.refuter import Counterexample


class Status(StrEnum):
    PROVED = "proved"
    REFUTED = "refuted"
    UNKNOWN = "unknown"
    ASSUMED = "assumed"  # these two arise only in a derivation
    DEFINITION = "definition"
    SKIPPED = "skipped"  # and these two only in a document
    UNREAD = "unread"

    @property
    def holds(self) -> bool:
        return self not in (Status.REFUTED, Status.UNKNOWN, Status.UNREAD)


class Location(NamedTuple):
    file: str
    line: int
    column: int | None = None
    cell: int | None = None  # of a notebook, where the line counts from the cell's start

    def __str__(self) -> str:
        cell = "" if self.cell is None else f":cell_{self.cell}"
        column = "" if self.column is None else f":{self.column}"
        return f"{self.file}{cell}:{self.line}{column}"

    @property
    def nearby(self) -> str:
        """Relative to the working folder, if the file is inside it."""
        return str(self).removeprefix(os.getcwd() + os.sep)


@dataclass(frozen=True, repr=False)
class Verdict:
    """`status`, and what backs it: a proof, a counterexample, or the reason for neither."""

    status: Status
    statement: Statement | None  # as checked; None if it was too large to look at
    reason: str = ""  # why it is not proved, or a caveat on a proof
    counterexample: Counterexample | None = None
    uses: tuple[Any, ...] = ()  # the given conditions that the proof used
    declarations: tuple[str, ...] = ()  # those of the symbols that it used, such as "N > 0"
    location: Location | None = None
    granted: tuple[str, ...] = ()  # what it takes for granted, such as that a mean exists
    theorem: Theorem | None = field(default=None, compare=False)

    @property
    def proof(self) -> Proof | None:
        return self.theorem.proof if self.theorem else None

    def __bool__(self) -> NoReturn:
        raise TypeError("a verdict has three values: compare verdict.status with 'proved'")

    def __str__(self) -> str:
        lines = [f"{self.status}: {show_claim(self.statement)}" if self.statement else self.status]
        if self.statement and self.statement.given:
            lines.append("given " + "; ".join(map(show, self.statement.given)))
        if self.uses or self.declarations:
            lines.append("uses " + "; ".join([*map(show, self.uses), *self.declarations]))
        if self.granted:
            lines.append("takes for granted " + "; ".join(self.granted))
        lines += self.reason.splitlines()
        if self.location and self.status is not Status.PROVED:
            lines.append(f"at {self.location}")
        return encodable("\n  ".join(lines))

    def __repr__(self) -> str:
        return f"<Verdict {self}>"

    def _repr_html_(self) -> str:
        return display.of_verdict(self).html()
