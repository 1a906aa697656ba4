"""Which families depend on which, and the independence that follows by d-separation."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any, NamedTuple

import sympy
from sympy import Basic, Symbol

from lossproof.language import Independent, MutuallyIndependent, Random
from lossproof.refuter.evaluator import RELATIONS
from lossproof.refuter.limits import Abstain
from lossproof.refuter.probability.families import Parent, walk

Node = tuple[str, tuple[Any, ...]]  # a family and its subscripts
Query = tuple[tuple[Node, ...], tuple[Node, ...], tuple[Node, ...]]  # first ⊥ second | given


class Graph(NamedTuple):
    """In the family `tied`, members 1, 2 and 3 are independent in pairs only."""

    parents: dict[str, tuple[Parent, ...]]
    tied: str | None = None

    def parents_of(self, node: Node) -> list[Node]:
        name, indices = node
        return [(other, tuple([indices[k] for k in axes])) for other, axes in self.parents[name]]

    def ancestry(self, nodes: Iterable[Node]) -> dict[Node, list[Node]]:
        """The nodes and all their ancestors, each with its parents."""
        found: dict[Node, list[Node]] = {}
        waiting = list(nodes)
        for node in waiting:
            if node not in found:
                found[node] = self.parents_of(node)
                waiting += found[node]
        return found

    def separates(self, query: Query) -> bool:
        """Whether `given` cuts every path in the moral graph of the ancestors."""
        first, second, given = query
        ancestry = self.ancestry(first + second + given)
        cliques = [{node, *parents} for node, parents in ancestry.items()]
        if len(tied := {node for node in ancestry if node[0] == self.tied}) >= 3:
            cliques.append(tied)
        reached = set(first).difference(given)
        while touching := [clique for clique in cliques if not reached.isdisjoint(clique)]:
            cliques = [clique for clique in cliques if reached.isdisjoint(clique)]
            reached = reached.union(*touching).difference(given)
        return reached.isdisjoint(second)


def queries(claim: Independent | MutuallyIndependent, ranks: dict[str, int]) -> Iterator[Query]:
    """Enough cases, over a few indices, to show the claim at all of them."""
    if isinstance(claim, Independent):
        groups = (claim.first, claim.second, claim.given)
        symbols = _symbols(variable for group in groups for variable in group)
        for values in _assignments(symbols, _span(claim, len(symbols))):
            if _may_hold(claim.where, values):
                first, second, given = (_nodes(group, [values], ranks) for group in groups)
                yield _renumbered((first, second, given))
        return
    index = claim.index
    outer = [symbol for symbol in _symbols(claim.given) if symbol != index]
    inner = [symbol for symbol in _symbols(claim.variables) if symbol not in (index, *outer)]
    span = _span(claim, len(outer) + 3)
    for fixed in _assignments([*outer, index], span):
        rows = [fixed | {index: row} for row in span]
        block, others = (
            [row | within for row in part for within in _assignments(inner, span)]
            for part in ([fixed], [row for row in rows if row != fixed])
        )
        first, second = (_nodes(claim.variables, part, ranks) for part in (block, others))
        # Where the index is among the conditions too, either reading must hold.
        for known in ([fixed], rows):
            yield _renumbered((first, second, _nodes(claim.given, known, ranks)))


def _is_offset(node: Basic) -> bool:
    return isinstance(node, sympy.Integer) and abs(int(node)) <= 4


def _linear(index: Basic) -> tuple[Symbol | None, int] | None:
    """A subscript as a symbol plus a constant."""
    if isinstance(index, Symbol):
        return index, 0
    if _is_offset(index):
        return None, int(index)
    if isinstance(index, sympy.Add) and len(index.args) == 2:
        constant, symbol = index.args
        if _is_offset(constant) and isinstance(symbol, Symbol):
            return symbol, int(constant)
    return None


def _symbols(variables: Iterable[Random]) -> list[Symbol]:
    parts = [_linear(index) for variable in variables for index in variable.indices]
    if None in parts:
        raise Abstain("independence with a subscript that is not a symbol plus at most 4")
    return list(dict.fromkeys(part[0] for part in parts if part and part[0] is not None))


def _span(claim: Basic, symbols: int) -> range:
    """Room for every way in which so many subscripts can coincide or be ordered."""
    offset = max((abs(int(n)) for n in walk(claim) if _is_offset(n)), default=0)
    reach = symbols * (2 * offset + 1) + 2 * offset
    has_zero = any(node is sympy.S.Zero for node in walk(claim))
    return range(-reach, reach + 1) if offset or has_zero else range(max(symbols, 1))


def _assignments(symbols: list[Symbol], span: range) -> Iterator[dict[Any, int]]:
    if (span.stop - span.start) ** len(symbols) > 20_000:
        raise Abstain("independence with too many subscripts")
    for values in product(span, repeat=len(symbols)):
        yield {None: 0, **dict(zip(symbols, values, strict=True))}


def _at(index: Basic, values: dict[Any, int]) -> int | None:
    part = _linear(index)
    return values[part[0]] + part[1] if part and part[0] in values else None


def _may_hold(where: Basic, values: dict[Any, int]) -> bool:
    """False only where the subscripts alone rule the condition out."""
    if isinstance(where, sympy.And | sympy.Or):
        combine = all if isinstance(where, sympy.And) else any
        return combine(_may_hold(part, values) for part in where.args)
    if isinstance(where, sympy.Rel):
        left, right = (_at(side, values) for side in where.args)
        if left is not None and right is not None:
            return (left > right) - (left < right) in RELATIONS[where.rel_op]
    return where is not sympy.false


def _nodes(variables: Iterable[Random], cases: list[dict], ranks: dict[str, int]) -> tuple:
    nodes = [(v.name, tuple(_at(k, case) for k in v.indices)) for v in variables for case in cases]
    if any(len(indices) != ranks[name] for name, indices in nodes):
        raise Abstain("independence of the entries of a vector")
    return tuple(dict.fromkeys(nodes))


def _renumbered(query: Query) -> Query:
    numbers: dict[int, int] = {}
    first, second, given = (
        tuple((name, tuple(numbers.setdefault(k, len(numbers)) for k in at)) for name, at in group)
        for group in query
    )
    return first, second, given
