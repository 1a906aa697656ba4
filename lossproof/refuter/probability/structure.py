"""The graphs that the assumptions allow, with as much dependence as they leave room for."""

from __future__ import annotations

from functools import lru_cache
from random import Random as Generator
from typing import NamedTuple

import sympy
from sympy import Indexed, Symbol

from lossproof.language import IID, Given, Independent, Law, MutuallyIndependent, Random
from lossproof.refuter.limits import Abstain
from lossproof.refuter.probability.families import (
    Family,
    Kind,
    Parent,
    as_parent,
    is_definition,
    read_families,
    walk,
)
from lossproof.refuter.probability.graphs import Graph, Query, queries
from lossproof.refuter.worlds.world import merge_variables

# Hidden fair coins, one for everything and one for each row. The space keeps the names free.
SWITCHES = (Kind("hidden coin", "any", 0), Kind("row coin", "any", 1))
SWITCH_NAMES = {switch.name for switch in SWITCHES}


class Design(NamedTuple):
    """All that a network chooses, apart from the values that its variables take."""

    graph: Graph
    salt: int = 0  # picks the numbers in the tables
    spare: bool = False  # whether each table has at least two outcomes
    gapped: str | None = None  # a family with outcomes of probability zero
    uneven: str | None = None  # a family whose members differ in distribution


class Attempt(NamedTuple):
    tied: str = ""  # "law" or "any": the kind of family that may be independent in pairs only
    coins: bool = False
    uneven: bool = False
    gapped: bool = False
    spare: bool = True
    edges: float = 0.8  # the share of the allowed dependences that is taken


# Each design aims at one kind of slip. They are tried in turn, each round with other families.
ATTEMPTS = {
    "every direct dependence": Attempt(uneven=True, edges=1),
    "every dependence": Attempt(coins=True, edges=1),
    "laws that are independent in pairs only": Attempt("law", coins=True, uneven=True, edges=1),
    "tables that are independent in pairs only": Attempt("any", coins=True),
    "variables with one value": Attempt(uneven=True, spare=False),
    "a common cause": Attempt(coins=True),
    "pairs only, and no common cause": Attempt("law", uneven=True),
    "pairs only, with like rows": Attempt("law", coins=True),
    "outcomes that cannot happen": Attempt(coins=True, uneven=True, gapped=True),
    "one value, and a common cause": Attempt(coins=True, spare=False),
    "outcomes that direct causes rule out": Attempt("law", uneven=True, gapped=True),
    "all of these": Attempt("any", coins=True, gapped=True),
}


def is_structural(condition: sympy.Basic) -> bool:
    return isinstance(condition, Law | Independent | MutuallyIndependent) or is_definition(
        condition
    )


class Structure:
    def __init__(self, kinds: tuple[Kind, ...], given: tuple[Given, ...]) -> None:
        rules = tuple(
            g for g in given if isinstance(g.condition, Law) or is_definition(g.condition)
        )
        self.families = {kind.name: Family(*kind) for kind in SWITCHES} | read_families(
            kinds, rules
        )
        self.ruled = [family for family in self.families.values() if family.rule is not None]
        self.variables = merge_variables(
            program.variables for f in self.ruled for program in (f.formula, f.where) if program
        )
        self.has_full_support = all(f.has_full_support for f in self.families.values())
        self.base = Graph({name: tuple(family.parents) for name, family in self.families.items()})
        ranks = {name: family.rank for name, family in self.families.items()}
        claims = [each.condition for each in given if each not in rules]
        self._queries: dict[Query, None] = {}
        size = 0
        for query in (query for claim in claims for query in queries(claim, ranks)):
            self._queries[query] = None
            if (size := size + sum(map(len, query))) > 30_000 or len(self._queries) > 500:
                raise Abstain("independence in too many cases")
        self._identical = [claim for claim in claims if isinstance(claim, IID)]
        self.constant_arrays = [each for claim in self._identical for each in self._alike(claim)]
        if not self._allows(self.base):
            raise Abstain("no network has the independence that is assumed")
        self._designs: dict[int, Design] = {}

    def design(self, number: int) -> Design:
        if number not in self._designs:
            self._designs[number] = self._choose(number)
        return self._designs[number]

    def _allows(self, graph: Graph) -> bool:
        laws = (self._law_query(graph, family) for family in self.ruled if family.has_law)
        return all(map(graph.separates, laws)) and all(map(graph.separates, self._queries))

    def _law_query(self, graph: Graph, family: Family) -> Query:
        """The formula is the density given all that the law names, not only what it mentions."""
        node = family.name, tuple(range(family.rank))
        law: Law = family.rule
        known = tuple(as_parent(self.families, family, variable) for variable in law.given)
        coins = tuple(p for p in graph.parents[family.name] if p.name in SWITCH_NAMES)
        if coins:
            # The coin averages out if it stays fair given the rest. Such a law has no parents.
            return (node, *coins), known, ()
        return (node,), known, tuple(family.parents)

    def _alike(self, claim: IID) -> list[Given]:
        """Rows are alike if swapping two leaves the network as it is: arrays must be constant."""
        axes = {v.indices.index(claim.index) for v in claim.variables if claim.index in v.indices}
        if len(axes) != 1 or any(len(v.indices) > min(axes) for v in claim.given):
            raise Abstain("identical distributions of this pattern")
        axis, conditions = axes.pop(), []
        for name in self._above(self.base, claim):
            family = self.families[name]
            if any(p.axes != tuple(range(len(p.axes))) for p in family.parents):
                raise Abstain("identical distributions with subscripts in another order")
            for program in (family.formula, family.where) if family.rank > axis else ():
                index = family.indices[axis] if program else None
                for part in walk(program.expression, stop=(Random, Indexed)) if program else ():
                    if isinstance(part, Indexed) and index in part.indices:
                        conditions.append(_constant_along(part, index))
                    elif isinstance(part, Symbol | Indexed) and index in walk(part):
                        raise Abstain("a rule that changes from row to row")
        return conditions

    def _above(self, graph: Graph, claim: IID) -> list[str]:
        named = (*claim.variables, *claim.given)
        nodes = graph.ancestry((v.name, tuple(range(len(v.indices)))) for v in named)
        return list(dict.fromkeys(name for name, _ in nodes))

    def _choose(self, number: int) -> Design:
        random = Generator(number)
        rounds, place = divmod(number, len(ATTEMPTS))
        attempt = list(ATTEMPTS.values())[place]
        free = [f for f in self.families.values() if f.rule is None and f.name not in SWITCH_NAMES]
        graph = self.base
        if attempt.tied:
            # A tied family takes no parents, which costs a free one more than one with a law.
            rows = [f for f in self.families.values() if f.rank == 1 and self._can_lean(f)]
            rows = [f for f in rows if not f.parents and (f.has_law or attempt.tied == "any")]
            tied = graph._replace(tied=rows[-1 - rounds % len(rows)].name) if rows else graph
            graph = tied if self._allows(tied) else graph
        edges = self._optional_edges(coins=attempt.coins)
        random.shuffle(edges)
        for child, parent in edges:
            parents = graph.parents[child.name]
            leans = child.has_law and any(p.name in SWITCH_NAMES for p in parents)
            if child.name != graph.tied and not leans and random.random() < attempt.edges:
                wider = graph._replace(parents=graph.parents | {child.name: (*parents, parent)})
                graph = wider if self._allows(wider) else graph
        graph = self._without_idle_coins(graph)
        free = [family for family in free if family.name != graph.tied]
        alike = {name for claim in self._identical for name in self._above(graph, claim)}
        rows = [family for family in free if family.rank and family.name not in alike]
        return Design(
            graph,
            salt=number,
            spare=attempt.spare,
            gapped=random.choice(free).name if free and attempt.gapped else None,
            uneven=random.choice(rows).name if rows and attempt.uneven else None,
        )

    def _can_lean(self, family: Family) -> bool:
        """Whether the family may be tilted towards one sign without changing its own law."""
        if family.rule is None:
            return family.name not in SWITCH_NAMES
        return family.has_law and family.is_continuous and family.rule.where is sympy.true

    def _optional_edges(self, *, coins: bool) -> list[tuple[Family, Parent]]:
        noises = {family.noise.name for family in self.ruled if family.noise}
        ordered, edges = list(self.families.values()), []
        for position, child in enumerate(ordered):
            for parent in ordered[:position]:
                if parent.name in SWITCH_NAMES:
                    wanted = coins and self._can_lean(child) and not child.parents
                else:
                    wanted = child.rule is None and parent.name not in noises
                    # A ruled parent might bring a formula that changes from row to row.
                    wanted &= parent.rule is None or not (parent.rank and self._identical)
                if wanted and parent.rank <= child.rank:
                    edges.append((child, Parent(parent.name, tuple(range(parent.rank)))))
        return edges

    def _without_idle_coins(self, graph: Graph) -> Graph:
        """A coin that joins nothing only doubles the work."""
        parents = graph.parents
        for coin in SWITCHES:
            edge = Parent(coin.name, tuple(range(coin.rank)))
            children = [self.families[name] for name in parents if edge in parents[name]]
            direct = all(child.rank == coin.rank and child.rule is None for child in children)
            if direct or (len(children) == 1 and children[0].rank == coin.rank):
                parents = {
                    name: tuple(p for p in own if p != edge) for name, own in parents.items()
                }
        return graph._replace(parents=parents)


def _constant_along(entry: Indexed, index: Symbol) -> Given:
    if not all(isinstance(k, Symbol | sympy.Integer) for k in entry.indices):
        raise Abstain("a rule that may change from row to row")
    after = entry.base[tuple(k + 1 if k == index else k for k in entry.indices)]
    every = tuple(dict.fromkeys(k for k in entry.indices if isinstance(k, Symbol)))
    return Given(sympy.Eq(entry, after, evaluate=False), every)


structure_of = lru_cache(maxsize=128)(Structure)
