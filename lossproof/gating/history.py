"""What has been said so far of each name, which settles whether an equation can define it."""

from __future__ import annotations

from collections.abc import Iterator

from lossproof.gating.definitions import Definitions, is_closed_density, parameters
from lossproof.gating.entries import Entry
from lossproof.gating.letters import HAS_MEANING, densities, outermost, variable_of
from lossproof.proofreading.reading.calls import is_density_call, targets_of
from lossproof.proofreading.terms import name_of, names, parts
from lossproof.readers.formulas import Span, Unreadable
from lossproof.readers.syntax import Node
from lossproof.readers.vocabulary import ACCENTS

_OF_STATISTICS = ACCENTS["\\bar"], ACCENTS["\\hat"]


class History:
    def __init__(self, definitions: Definitions) -> None:
        self.definitions = definitions
        self.mentioned: set[str] = set()  # by the steps and the equations that are assumed
        self.announced: set[str] = set()  # by a theorem, and by nothing above it
        self._constrained: set[str] = set()  # by those equations
        self.distributed: set[tuple[str, str]] = set()  # measures and variables, so far

    def record(self, entry: Entry, is_announced: bool = False) -> None:
        """The proof of what a theorem announces may yet define its functions and its left side."""
        if is_announced:
            functions = {node.text for node in parts(entry.sides, "function")}
            self.announced |= (functions | {name_of(entry.sides[0])}) - self.mentioned
        if entry.kind == "step" or (entry.kind == "assumption" and entry.sign == "="):
            self._mention(entry)
        self.mentioned -= self.announced if is_announced else set()
        self.distributed |= set(_distributed(entry))

    def end_announcement(self) -> None:
        self.mentioned |= self.announced
        self.announced = set()

    def _mention(self, entry: Entry) -> None:
        for side in entry.sides:
            try:
                found = names(self.definitions.unfolded(side, entry.span))
                self.mentioned |= found
                self._constrained |= found if entry.kind == "assumption" else set()
            except Unreadable as fault:
                entry.refuse(fault.cause)

    def is_unknown(self, left: Node) -> bool:
        """Whether nothing has been said of it that its distribution could follow from."""
        subject = left.args[0] if left.kind == "opaque" and "∣" in left.text else left
        if not name_of(subject) or self.definitions.value_of(subject):
            return False
        if self.distributed and subject.kind == "symbol" and subject.text[1:2] in _OF_STATISTICS:
            return False
        return self.distributed.isdisjoint(_targets(subject))

    def is_new(self, name: Node, value: Node, span: Span, is_announced: bool = True) -> bool:
        """A letter that stood for any value may be given one, but not by a bare display."""
        text = name_of(name)
        if parameters(name) is None or text in HAS_MEANING or self.definitions.value_of(name):
            return False
        if name.kind == "apply" and (text.endswith("′") or "^-1" in text):
            return False
        inside = self.definitions.unfolded(value, span)
        if is_density_call(name):
            return is_closed_density(name, inside)
        return text not in (self._constrained if is_announced else self.mentioned) | names(inside)

    def new_letters(self, name: Node, value: Node, span: Span) -> frozenset[str]:
        own, others = (names(self.definitions.unfolded(side, span)) for side in (name, value))
        return own & names(name) - others - self.mentioned


def _targets(subject: Node) -> Iterator[tuple[str, str]]:
    """Of a density or a random variable: the measure, with each variable that it is of."""
    if subject.kind == "symbol":
        yield "p", variable_of(subject.text)
    elif is_density_call(subject):
        yield from ((name_of(subject), variable_of(e.text)) for e in targets_of(subject)[0])


def _distributed(entry: Entry) -> Iterator[tuple[str, str]]:
    is_model = entry.kind == "assumption" and entry.sign in ("=", "∼")
    drawn = list(outermost(entry.sides[:1]))[:1] if is_model else []
    if drawn and entry.sign == "=" and entry.sides[0].kind != "symbol":
        drawn = []
    # A definition in other densities, such as a likelihood's, says nothing of these.
    said = entry.sides[:1] if entry.kind == "definition" else entry.sides
    for subject in (*drawn, *densities(said)):
        yield from _targets(subject)
