"""One reading of a step, reduced to arithmetic, finite sums, matrices and unspecified functions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from lossproof.proofreading.context.declarations import Declarations
from lossproof.proofreading.context.sorts import stem
from lossproof.proofreading.modelling.densities import DENSITY, as_functions, as_ratios
from lossproof.proofreading.modelling.dependence import explicit
from lossproof.proofreading.modelling.measures import COUNT, STAND_IN, WEIGHT, finite
from lossproof.proofreading.modelling.shapes import Misfit, shaped
from lossproof.proofreading.printing import show
from lossproof.proofreading.terms import BINDERS, INFINITY, bound_by, free, kinds, names, parts
from lossproof.readers.syntax import Node

MAX_MODEL = 20_000  # parts


@dataclass(frozen=True)
class Interpretation:
    left: Node
    right: Node
    equations: tuple[tuple[Node, Node], ...]  # that are taken to hold
    matrices: frozenset[str]
    whole: frozenset[str]  # the names of integers
    positive: frozenset[str]
    renamed: dict[Node, Node]
    doubt: str  # why a proof of it would not settle the step
    bounds: tuple[Node, ...]  # that an index which picks a term of a sum is in the sum's range
    misfit: str  # why the declared sizes were not used

    @property
    def everything(self) -> list[Node]:
        return [self.left, self.right, *(side for sides in self.equations for side in sides)]

    @cached_property
    def has_limits(self) -> bool:
        return has_limits(self.everything)

    def is_positive(self, name: str) -> bool:
        return name[0] in (COUNT, WEIGHT, DENSITY) or stem(name) in self.positive

    def is_whole(self, name: str) -> bool:
        return name[0] == COUNT or name in self.whole


def has_limits(nodes: Sequence[Node]) -> bool:
    """Whether there is a limit, an integral between limits, or a series."""
    found = parts(nodes, "integral", "limit", "sum")
    return any(node.kind != "sum" or INFINITY in node.args for node in found)


def has_stand_ins(nodes: Sequence[Node]) -> bool:
    return any(STAND_IN in name for node in nodes for name in names(node))


def model_of(
    equations: Sequence[Sequence[Node]],
    known: Declarations,
    *,
    cautious: bool = True,
    keep_integrals: bool = False,
    relate_densities: bool = True,
    exactly: Callable[[Sequence[Node]], list[Node]] | None = None,
) -> Interpretation:
    """The first equation is the step, and any others are given. Raises `Misfit`.

    `exactly` may convert parts of the sides before the rest become finite sums. Arrays stay whole.
    """
    nodes = explicit([side for sides in equations for side in sides], known)
    typed = shaped(list(zip(nodes[::2], nodes[1::2], strict=True)), known, cautious)
    nodes = exactly(typed.sides) if exactly else typed.sides
    nodes = finite(
        as_ratios(nodes) if relate_densities else as_functions(nodes), known, keep_integrals
    )
    sizes = [node.size for node in nodes]
    if (max(sizes) if exactly else sum(sizes)) > MAX_MODEL:
        raise Misfit(f"it has more parts than the limit of {MAX_MODEL:,}")
    renamed = {} if exactly else _separated(nodes)
    positive = {
        renamed.get(node, node).text
        for node in parts(nodes, "symbol")
        if _is_declared_positive(node, node in renamed, known)
    }
    nodes = [renaming(node, renamed) for node in nodes]
    whole, counts = _integers(nodes)
    given = tuple(zip(nodes[2::2], nodes[3::2], strict=True))
    return Interpretation(
        nodes[0],
        nodes[1],
        given,
        typed.matrices,
        whole,
        frozenset(positive | counts),
        renamed,
        typed.doubt,
        tuple(dict.fromkeys(_bounds(nodes, known.indices))),
        typed.misfit,
    )


def _is_declared_positive(node: Node, is_alone: bool, known: Declarations) -> bool:
    """σ₁ > 0 is about one entry, and σ_i > 0 about all."""
    return any(
        other.text == stem(node.text)
        and (all(i.text in known.indices for i in other.args) or (is_alone and other == node))
        for other in known.positive
    )


def _separated(nodes: Sequence[Node]) -> dict[Node, Node]:
    """μ₀ and μₙ are two symbols, unless something runs over μ's index or differentiates by it."""
    bound = {variable for node in parts(nodes, *BINDERS) for variable in bound_by(node)}
    indexed = [node for node in parts(nodes, "symbol") if node.args]
    arrays = {node.text for node in indexed if "@" in node.text or free(node) & bound}
    for variable in (next(parts(node.args[:1], "symbol")) for node in parts(nodes, "derivative")):
        others = [node for node in indexed if node.text == variable.text and node != variable]
        if any(index.kind != "number" for node in others for index in node.args + variable.args):
            arrays.add(variable.text)
    return {node: Node("symbol", show(node)) for node in indexed if node.text not in arrays}


def _bounds(nodes: Sequence[Node], indices: set[str]) -> Iterator[Node]:
    outside = frozenset().union(*map(free, nodes))
    for index, low, high, body in (total.args for total in parts(nodes, "sum", "prod")):
        for first, second in (test.args for test in parts([body], "relation") if test.text in "=≠"):
            own = second if first == index else first
            is_free = own in outside and own not in free(low) | free(high) and not own.args
            is_index = index in (first, second) and own.text in indices
            if is_free and is_index and free(low) | free(high) <= outside:
                yield Node("relation", "≤", (low, own))
                yield Node("relation", "≤", (own, high))
    for variable, body in (node.args for node in parts(nodes, "derivative")):
        entries = [node for node in parts([body], "symbol") if node.text == variable.text]
        for index, low, high, _ in (total.args for total in parts([body], "sum", "prod")):
            for at, own in enumerate(variable.args if variable.kind == "symbol" else ()):
                is_summed = any(entry.args[at] == index for entry in entries)
                if is_summed and own in outside and free(low) | free(high) <= outside:
                    yield Node("relation", "≤", (low, own))
                    yield Node("relation", "≤", (own, high))


def renaming(node: Node, renamed: dict[Node, Node]) -> Node:
    if node in renamed:
        return renamed[node].at(node.span)
    return node.map(lambda part: renaming(part, renamed)) if renamed else node


def _integers(nodes: Sequence[Node]) -> tuple[frozenset[str], set[str]]:
    """The names in limits, sizes and subscripts; and of those, the ones that count something."""
    places: list[Node] = []
    counts: list[Node] = []
    for node in parts(nodes, "sum", "prod", "shaped", "symbol", "entry", "row"):
        if node.kind == "symbol":
            places += node.args[: stem(node.text).count("#")]
        else:
            places += node.args[:3] if node.kind in ("sum", "prod") else node.args[1:]
            counts += {"shaped": node.args[1:], "entry": (), "row": ()}.get(
                node.kind, node.args[2:3]
            )
    points = {node.args[0].text for node in parts(nodes, "integral")}
    whole = {
        part.text
        for place in places
        if place != INFINITY and kinds(place).isdisjoint({"apply", "shaped"})
        for part in parts([place], "symbol")
    }
    return frozenset(whole - points), {node.text for node in counts if node.kind == "symbol"}
