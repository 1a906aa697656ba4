"""The tree that holds a formula: first as it is written, and later as it is meant."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from operator import is_

from lossproof.readers.formulas import Span


class Node:
    """Immutable. Two nodes are equal if they say the same, wherever they were written."""

    __slots__ = ("_hash", "_likeness", "args", "kind", "size", "span", "text")

    def __init__(
        self, kind: str, text: str = "", args: Iterable[Node] = (), span: Span | None = None
    ) -> None:
        self.kind, self.text, self.args, self.span = kind, text, tuple(args), span
        self._hash: int = hash((kind, text, *[arg._hash for arg in self.args]))
        self._likeness = object()  # shared by nodes that have been found equal
        self.size: int = 1 + sum([arg.size for arg in self.args])

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Node) or self._hash != other._hash:
            return False
        if self._likeness is not other._likeness:
            if (self.kind, self.text, self.args) != (other.kind, other.text, other.args):
                return False
            other._likeness = self._likeness
        return True

    def __repr__(self) -> str:
        return "(" + " ".join(filter(None, [self.kind, self.text, *map(repr, self.args)])) + ")"

    def matches(self, kind: str, *texts: str) -> bool:
        return self.kind == kind and self.text in texts

    def with_args(self, args: Iterable[Node]) -> Node:
        args = tuple(args)
        same = len(args) == len(self.args) and all(map(is_, args, self.args))
        return self if same else Node(self.kind, self.text, args, self.span)

    def map(self, function: Callable[[Node], Node]) -> Node:
        return self.with_args([function(arg) for arg in self.args]) if self.args else self

    def at(self, span: Span | None) -> Node:
        return Node(self.kind, self.text, self.args, span)

    def walk(self) -> Iterator[Node]:
        """This node and all below it, in reading order."""
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += node.args[::-1]


def covering(nodes: Iterable[Node]) -> Span | None:
    spans = [node.span for node in nodes if node.span]
    return spans[0].through(spans[-1]) if spans else None


EMPTY = Node("empty")
