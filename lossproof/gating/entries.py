"""The lines of a document's derivation, while their formulas are still trees."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto

from lossproof.checking.line import Kind
from lossproof.proofreading.judging.routes import WrittenClaim
from lossproof.readers.formulas import Span
from lossproof.readers.syntax import Node

MAX_SHOWN = 400  # characters of a formula as it was written
IN_PROSE = "it is neither checked nor used: to use it, state it in a `lossproof:` comment"


class Standing(Enum):
    """How far the author has shown an equation for a new name to be a definition."""

    STATED = auto()  # by its sign, a comment or a word such as "let"
    IMPLIED = auto()  # a plain display
    IN_PASSING = auto()  # a plain formula in the prose
    RESULT = auto()  # its name or the words before it speak for a result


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
    is_condition: bool = False  # or may be one, so that it matters if it is not used
    letters: frozenset[str] = frozenset()  # that it is written with, whether or not it is read
    general: tuple[Node, ...] = ()  # the indices, beyond i, j and k, for all of which it holds
    doubt: str = ""  # why a definition may be a result
    advice: str = ""  # for a claim that may be meant as an assumption or a definition
    position: int = -1  # of its formula in the document
    moment: int = 0  # how many entries were read before it, which settles the definitions in force
    claim: WrittenClaim | None = None  # of a step or an assumption, with no definition put in
    name: Node | None = None  # that a definition gives a value
    tie: tuple[Node, Node] | None = None  # a name and the value that it is said to have
    standing: Standing = Standing.STATED
    names_used: set[str] = field(default_factory=set)  # those that are defined, at any depth

    @property
    def text(self) -> str:
        return " ".join(self.written.text[:MAX_SHOWN].replace("&", "").split())

    def reaches(self, step: Entry) -> bool:
        return self.scope is None or step in self.scope

    def refuse(self, cause: str) -> None:
        self.claim = None
        self.kind, self.note, self.sides, self.clauses = "unread", cause, (), ()

    def leave_unknown(self, cause: str, advice: str = "") -> None:
        self.refuse(cause)
        self.kind, self.advice = "step", advice
