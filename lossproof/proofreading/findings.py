"""The verdict on one step of a document, as plain data."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

from lossproof.checking.verdict import Location
from lossproof.readers.formulas import Span

UNREAD, SKIPPED = "unread", "skipped"
STATUSES = ("proved", "refuted", "unknown", UNREAD, "assumed", "definition")


class Excerpt(NamedTuple):
    """A place, with its line of source and the number of characters meant."""

    location: Location
    line: str
    length: int

    @classmethod
    def of(cls, span: Span) -> Excerpt:
        location = Location(span.source.file, span.line, span.column, span.source.cell)
        return cls(location, span.whole_line, len(span.text.partition("\n")[0]))


class Correction(NamedTuple):
    what: str  # such as "sign"
    place: Excerpt
    old: str
    new: str | None  # None if the part to change comes out of a macro


@dataclass(frozen=True)
class Finding:
    place: Excerpt  # of the relation sign
    formula: str  # as written
    status: str
    reason: str = ""
    reading: str = ""
    uses: tuple[str, ...] = ()
    granted: tuple[str, ...] = ()
    counterexample: dict[str, Any] | None = None
    correction: Correction | None = None
    cause: Excerpt | None = None  # what could not be read

    def as_json(self) -> dict[str, Any]:
        record = _located(self.place) | {
            "status": self.status,
            "formula": self.formula,
            "reason": self.reason,
            "reading": self.reading,
            "uses": list(self.uses),
            "granted": list(self.granted),
        }
        if self.counterexample:
            record["counterexample"] = self.counterexample
        if self.correction:
            what, place, old, new = self.correction
            record["edit"] = _located(place) | {"kind": what, "old": old, "new": new}
        if self.cause:
            record["cause"] = _located(self.cause)
        return record


def _located(excerpt: Excerpt) -> dict[str, Any]:
    return {key: value for key, value in excerpt.location._asdict().items() if value is not None}
