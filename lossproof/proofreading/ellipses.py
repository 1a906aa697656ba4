"""Reads `a_1 + ... + a_n` as a sum, and the like of products."""

from __future__ import annotations

from collections.abc import Sequence

from lossproof.proofreading.terms import free, number, substitute, symbol
from lossproof.readers.syntax import Node

DOTS = Node("opaque", "…")
_INDEX = symbol("ι")


def with_ranges(kind: str, items: Sequence[Node]) -> list[Node]:
    """Terms or factors, with each run around dots made one. What has no pattern is opaque."""
    items = list(items)
    while DOTS in (
        bare := [item.args[0] if item.kind in ("pos", "neg") else item for item in items]
    ):
        at = bare.index(DOTS)
        signs = [item.kind == "neg" for item in items]
        found = None
        if 0 < at < len(items) - 1 and signs[at - 1] == signs[at] == signs[at + 1]:
            found = _pattern(bare[at - 1], bare[at + 1])
        if found is None:
            return [Node("opaque", f"… {kind}", items)]
        body, low, high = found
        start, first = at - 1, int(low.text)
        while start and signs[start - 1] == signs[at]:
            if bare[start - 1] != substitute(body, {_INDEX: number(first - 1)}):
                if _pattern(bare[start - 1], bare[at + 1]):
                    return [Node("opaque", f"… {kind}", items)]
                break
            start, first = start - 1, first - 1
        whole = Node(kind, "", (_INDEX, number(first), high, body))
        items[start : at + 2] = [Node("neg", "", [whole]) if signs[at] else whole]
    return items


def _pattern(first: Node, last: Node) -> tuple[Node, Node, Node] | None:
    """The general term, if the two differ only in that one number has become something else."""
    ends: set[tuple[Node, Node]] = set()

    def general(a: Node, b: Node) -> Node:
        if a == b:
            return a
        if (a.kind, a.text, len(a.args)) == (b.kind, b.text, len(b.args)):
            return a.with_args(map(general, a.args, b.args))
        ends.add((a, b))
        return _INDEX

    body = general(first, last)
    if len(ends) != 1 or _INDEX in free(first):
        return None
    ((low, high),) = ends
    counts = (
        low.kind == "number" and low.text.isdigit() and high.kind in ("symbol", "add", "number")
    )
    return (body, low, high) if counts and (body != _INDEX or low.text in "01") else None
