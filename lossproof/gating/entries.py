"""The lines of a document's derivation, while their formulas are still trees."""

from __future__ import annotations

from dataclasses import dataclass, field

from lossproof.checking.line import Kind
from lossproof.readers.formulas import Span
from lossproof.readers.syntax import Node

MAX_SHOWN = 400  # characters of a formula as it was written


@dataclass(eq=False)
class Entry:
    """`sign` is a relation, or what the words say: "i.i.d.", "invertible" and the like.

    Each of the `clauses` has a keyword for its text, and what follows that word below it.
    """

    kind: Kind
    span: Span  # of the relation sign, or of what could not be read
    written: Span
    sign: str = ""
    sides: tuple[Node, ...] = ()
    clauses: tuple[Node, ...] = ()
    words: str = ""  # that follow it in its formula
    label: str = ""
    note: str = ""
    reading: str = ""  # its sides as text, before any definition is put in
    caveats: list[str] = field(default_factory=list)
    continues: Entry | None = None
    scope: list[Entry] | None = None  # the only steps that an assumption is for
    varying: tuple[Node, ...] = ()  # what the constant of ∝ or "+ const" is free of
    restates: bool = False  # it is marked as a definition, but its name has a meaning already
    is_optional: bool = False  # an assumption from the prose, which is left out if it is unread
    advice: str = ""  # for a claim that may be meant as an assumption or a definition
    position: int = -1  # of its formula in the document

    @property
    def text(self) -> str:
        return " ".join(self.written.text[:MAX_SHOWN].replace("&", "").split())

    def refuse(self, cause: str) -> None:
        self.kind, self.note, self.sides, self.clauses = "unread", cause, (), ()
