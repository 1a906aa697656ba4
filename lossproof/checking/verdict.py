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

    @property
    def holds(self) -> bool:
        return self not in (Status.REFUTED, Status.UNKNOWN)


class Location(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"

    @property
    def nearby(self) -> str:
        """Relative to the working folder, if the file is inside it."""
        return str(self).removeprefix(os.getcwd() + os.sep)


@dataclass(frozen=True, repr=False)
class Verdict:
    """`status`, and what backs it: a proof, a counterexample, or the reason for neither."""

    status: Status
    statement: Statement | None  # as checked; None if it was too large to look at
    reason: str = ""
    counterexample: Counterexample | None = None
    uses: tuple[Any, ...] = ()  # the given conditions that the proof used
    declarations: tuple[str, ...] = ()  # those of the symbols that it used, such as "N > 0"
    location: Location | None = None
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
        if self.status is not Status.PROVED:
            lines += str(self.counterexample or self.reason).splitlines()
            lines += [f"at {self.location}"] * bool(self.location)
        return encodable("\n  ".join(lines))

    def __repr__(self) -> str:
        return f"<Verdict {self}>"

    def _repr_html_(self) -> str:
        return display.of_verdict(self).html()
