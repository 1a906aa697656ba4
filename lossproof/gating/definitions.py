"""The names that a document defines, and their values put in wherever they are used."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import inf

from lossproof.proofreading.context.premises import Premise
from lossproof.proofreading.printing import show
from lossproof.proofreading.reading.calls import is_density_call
from lossproof.proofreading.terms import (
    BINDERS,
    ZERO,
    at,
    bound_by,
    free,
    name_of,
    names,
    parts,
    substitute,
)
from lossproof.readers.formulas import Span, Unreadable
from lossproof.readers.syntax import Node

MAX_UNFOLDED = 2_000  # parts of one side
MAX_NESTING = 40  # of definitions within definitions


def named(name: str, value: Node) -> Node:
    """A unary plus that bears the name: whatever reads a tree sees only the value."""
    return Node("pos", name, [value], value.span)


def unnamed(node: Node) -> Node:
    while node.kind == "pos":
        node = node.args[0]
    return node


def without_names(node: Node) -> Node:
    return unnamed(node).map(without_names)


def parameters(name: Node) -> list[Node] | None:
    """The letters of f(x, y) or r_i. None if it is taken at something else, as f(2x) is."""
    indices = name.args[0].args if name.kind == "apply" else name.args
    letters = [index for index in indices if index.kind != "number"]
    if name.kind == "apply":
        letters += [arg.args[0] if arg.kind == "event" else arg for arg in name.args[1:]]
    if not name_of(name) or any(letter.kind != "symbol" for letter in letters):
        return None
    if len(set(letters)) < len(letters):
        return None
    # In p(y_i | x_i), it is the index that may be any.
    return list(dict.fromkeys(s for s in parts(letters, "symbol") if not s.args))


def is_closed_density(name: Node, value: Node) -> bool:
    """A formula for a density may define it. One in other densities makes a claim."""
    others = filter(is_density_call, parts([value], "apply"))
    return all(name_of(other) != name_of(name) for other in others)


@dataclass
class Definitions:
    customary: Sequence[Premise]  # what needs no definition, such as the mean x̄
    counts: set[str]
    own: dict[tuple[str, str], list[Premise]] = field(default_factory=dict)
    customs_used: dict[str, None] = field(default_factory=dict)
    names_used: set[str] = field(default_factory=set)
    _counted: set[str] = field(default_factory=set)
    _now: float = inf

    def add(self, name: Node, value: Node, span: Span, since: int) -> None:
        """It holds from this entry on: from the first, unless its letter has been in use."""
        letters = frozenset(parameters(name) or ())
        counts = frozenset(letter for letter in letters if letter.text in self.counts)
        kept = {count for count in counts if not self._shows(value, count, span)}
        self._counted |= {_letter(name)} if counts else set()
        premise = Premise(
            name, value, letters - kept, show(name), position=since, counts=counts - kept
        )
        self.own.setdefault(_key(name), []).append(premise)

    def _shows(self, value: Node, count: Node, span: Span) -> bool:
        """Whether the value has the count in it, and no name that hides it as x̄ does."""
        plain = (part for part in parts([value], "symbol", "apply") if count not in free(part))
        hidden = (self.unfolded(part, span) for part in plain)
        return count in free(value) and all(count not in free(part) for part in hidden)

    def own_in_force(self, now: int) -> list[Premise]:
        return [each for premises in self.own.values() for each in premises if each.position <= now]

    def has_gap(self, sides: Sequence[Node]) -> bool:
        """Whether these, unfolded, still have a name such as Sₙ, at an index of another kind."""
        return any(_letter(part) in self._counted - {part.text} for part in parts(sides, "symbol"))

    def value_of(self, node: Node) -> Node | None:
        for premise in self.own.get(_key(node), ()):
            values = premise.match(node) if premise.position <= self._now else None
            # μ₀ is not μₙ at n = 0.
            if values is not None and all(values[count] != ZERO for count in premise.counts):
                return substitute(premise.new, values)
        return None

    def unfolded(self, node: Node, span: Span, now: float = inf, held: Iterable[Node] = ()) -> Node:
        self._span, self._room, self._now = span, MAX_UNFOLDED, now
        try:
            return self._unfolded(node, frozenset(held), 0)
        finally:
            self._now = inf

    def _unfolded(self, node: Node, held: frozenset[Node], depth: int) -> Node:
        """`held` are the variables that run around the node, whose letters mean no definition."""
        self._room -= 1
        if self._room < 0 or depth > MAX_NESTING:
            cause = f"with its definitions put in, it is past the limit of {MAX_UNFOLDED:,} parts"
            raise Unreadable(cause, self._span)
        if node in held:
            return node
        if (value := self.value_of(node) or self._customary(node)) is not None:
            self.names_used.add(name_of(node))
            return named(show(node), self._unfolded(value, held, depth + 1))
        if node.kind not in BINDERS and node.kind != "derivative":
            return node.map(lambda part: self._unfolded(part, held, depth))
        variable, *limits, body = node.args
        limits = [self._unfolded(limit, held, depth) for limit in limits]
        inside = self._unfolded(body, held | {*bound_by(node)}, depth)
        found = node.with_args([variable, *limits, inside])
        if node.kind == "evaluated" and _is_plain_letter(point := limits[0], inside):
            return substitute(inside, {variable: point})  # which can be differentiated again
        if node.kind == "derivative" and variable not in held and self.value_of(variable):
            return at(variable, self._unfolded(variable, held, depth), found)
        return found

    def _customary(self, node: Node) -> Node | None:
        for premise in self.customary if name_of(node) else ():
            values = premise.match(node)
            # f′(x) is the slope at x. It is not d/dx f(x) if f itself has an x in it.
            if values is None or premise.new.kind == "derivative":
                continue
            if premise.new.kind == "evaluated" or not premise.accepts or premise.accepts(values):
                self.customs_used[premise.origin] = None
                return substitute(premise.new, values)
        return None


def _is_plain_letter(point: Node, body: Node) -> bool:
    return point.kind == "symbol" and not point.args and point.text not in names(body)


def _letter(name: Node) -> str:
    return name_of(name).partition("_")[0]


def _key(node: Node) -> tuple[str, str]:
    return node.kind, name_of(node)
