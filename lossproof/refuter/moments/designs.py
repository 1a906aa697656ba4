"""Which variables depend on which, and in what way, as far as the assumptions leave that open."""

from __future__ import annotations

from functools import lru_cache
from random import Random as Generator
from typing import NamedTuple

from sympy import Basic, Dummy, Symbol

from lossproof.language import Given, Independent, Law, MutuallyIndependent, Random
from lossproof.language.scoping import parts
from lossproof.refuter.evaluator import Program, compiled
from lossproof.refuter.moments.laws import is_finite
from lossproof.refuter.probability.families import Family, Kind, Parent, randoms_in
from lossproof.refuter.probability.graphs import Graph
from lossproof.refuter.probability.structure import SWITCH_NAMES, Structure, is_structural
from lossproof.refuter.worlds.world import merge_variables


class TableDesign(NamedTuple):
    """`follows` is the first of a table's mean, spread and shape that its parents change.

    If it is "chances", the values are listed and only their chances change.
    """

    graph: Graph
    salt: int = 0
    follows: str = "mean"
    size: int = 2  # values in a table
    uneven: bool = False  # whether row 1 differs from the later rows, where it may
    normal: bool = False  # whether a continuous variable without a law is normal, not bounded


class Aim(NamedTuple):
    follows: str
    size: int = 2
    uneven: bool = False
    edges: float = 1.0  # the share of the allowed dependences that is taken
    coins: bool = False
    tied: bool = False
    normal: bool = False


# Each design aims at one kind of slip. They are tried in turn, with other orders and numbers.
AIMS = {
    "independence that was not assumed": Aim("mean", coins=True, uneven=True),
    "rows that differ": Aim("mean", uneven=True, normal=True),
    "uncorrelated, yet dependent": Aim("spread", normal=True),
    "few, plain values": Aim("chances", coins=True),
    "independent in pairs only": Aim("mean", tied=True, uneven=True),
    "curvature that two values hide": Aim("mean", size=3, edges=0.7),
    "a common cause": Aim("mean", edges=0.7, coins=True),
    "equal variances, unequal shapes": Aim("shape", coins=True),
    "rare values": Aim("chances", size=3, edges=0.7),
    "a spread that varies": Aim("spread", size=3, coins=True, uneven=True),
    "no dependence at all": Aim("chances", edges=0.0, uneven=True, normal=True),
}
_MEMBERS = (Dummy("m", integer=True), Dummy("n", integer=True))


class Arrangement(Structure):
    """A variable that nothing but its equation mentions is `defined`, and is in no graph."""

    def __init__(self, kinds: tuple[Kind, ...], given: tuple[Given, ...]) -> None:
        ranks = {kind.name: kind.rank for kind in kinds}
        claims = [g for g in given if is_structural(g.condition) and not g.condition.is_Relational]
        equations = _definitions(given, {g.condition.variable.name for g in claims if _is_law(g)})
        kept = {random.name for g in claims for random in randoms_in(g.condition)}
        kept |= {kind.name for kind in kinds if kind.kind != "any"}
        for name, equation in reversed(equations.items()):
            if name in kept:
                kept |= {random.name for random in randoms_in(equation.condition)}
        self.defined: dict[str, Program] = {
            name: compiled(g.condition.rhs, g.condition.lhs.indices)
            for name, g in equations.items()
            if name not in kept
        }
        self.others = tuple(g for g in given if g not in (*claims, *equations.values()))
        # These stay among the others too, so each is checked at every outcome.
        self.steps: dict[str, list[tuple[list[Program], Program]]] = {}
        for each in (g for g in self.others if _is_step(g, claims, equations)):
            member, formula = each.condition.args
            step = list(map(compiled, member.indices)), compiled(formula)
            self.steps.setdefault(member.name, []).append(step)
        rules = [g for name, g in equations.items() if name in kept]
        claims = [Given(_member_by_member(g.condition, ranks), g.every) for g in claims]
        super().__init__(tuple(k for k in kinds if k.name not in self.defined), (*claims, *rules))
        programs = self.defined.values()
        self.variables = merge_variables([self.variables, *(p.variables for p in programs)])
        self.free = [f for f in self.families.values() if f.rule is None]
        self.free = [family for family in self.free if family.name not in SWITCH_NAMES]
        self._tables: dict[int, TableDesign] = {}

    def table_design(self, number: int) -> TableDesign:
        if number not in self._tables:
            aim = list(AIMS.values())[number % len(AIMS)]
            graph = self._graph(aim, Generator(number))
            choices = aim.follows, aim.size, aim.uneven, aim.normal
            self._tables[number] = TableDesign(graph, number, *choices)
        return self._tables[number]

    def alike(self, graph: Graph) -> set[str]:
        """The families whose rows must have one distribution."""
        return {name for claim in self._identical for name in self._above(graph, claim)}

    def has_finitely_many_values(self, family: Family) -> bool:
        return is_finite(family.rule) if family.has_law else not family.is_continuous

    def _graph(self, aim: Aim, random: Generator) -> Graph:
        graph = self.base
        rows = [family for family in self.free if family.rank == 1 and not family.is_continuous]
        if (
            aim.tied
            and rows
            and self._allows(tied := graph._replace(tied=random.choice(rows).name))
        ):
            graph = tied
        # An edge from a coin is tried last, since it may rule out a plainer one.
        edges = [(c, p) for c in self.families.values() for p in self.families.values()]
        random.shuffle(edges)
        edges.sort(key=lambda edge: edge[1].name in SWITCH_NAMES)
        for child, parent in edges:
            if random.random() < aim.edges and self._may_follow(graph, child, parent, aim):
                edge = Parent(parent.name, tuple(range(parent.rank)))
                parents = graph.parents | {child.name: (*graph.parents[child.name], edge)}
                if self._allows(wider := graph._replace(parents=parents)):
                    graph = wider
        return self._without_idle_coins(graph)

    def _may_follow(self, graph: Graph, child: Family, parent: Family, aim: Aim) -> bool:
        above = graph.ancestry([(parent.name, tuple(range(parent.rank)))])
        if parent.rank > child.rank or child.name in (
            graph.tied,
            *SWITCH_NAMES,
            *dict(list(above)),
        ):
            return False
        if parent.name in SWITCH_NAMES:
            leans = child.has_law and not graph.parents[child.name]
            return aim.coins and (child.rule is None or leans)
        if parent.name in self.steps:
            return False
        if child.rule is not None or not (parent.rule is None or parent.has_law):
            return False
        if parent.has_law and parent.rank and self._identical:
            return False  # its formula might change from row to row
        return child.kind != "discrete" or self.has_finitely_many_values(parent)


def _is_law(given: Given) -> bool:
    return isinstance(given.condition, Law)


def _is_step(given: Given, claims: list[Given], equations: dict[str, Given]) -> bool:
    """It gives one member, as Eq(X[t + 1], X[t] + Z[t]) does, of which nothing else is assumed."""
    member = given.condition.lhs if given.condition.is_Equality else None
    if not isinstance(member, Random) or member.kind != "any" or given.every:
        return False

    def is_another(other: Random) -> bool:
        gaps = (u - v for u, v in zip(member.indices, other.indices, strict=False))
        return any(gap.is_Integer and gap != 0 for gap in gaps)

    uses = [
        (given, given.condition.rhs),
        *((g, g.condition) for g in (*claims, *equations.values())),
    ]
    return not compiled(given.condition.rhs).has_moments and all(
        other.name != member.name or (is_another(other) and not _is_general(each))
        for each, part in uses
        for other in randoms_in(part)
    )


def _is_general(given: Given) -> bool:
    return bool(given.every) or isinstance(given.condition, MutuallyIndependent)


def _definitions(given: tuple[Given, ...], ruled: set[str]) -> dict[str, Given]:
    """The equations that give a whole family in terms of others, each after those it uses."""
    found: dict[str, Given] = {}
    for each in given:
        variable = each.condition.lhs if each.condition.is_Equality else None
        if isinstance(variable, Random) and variable.name not in {*found, *ruled}:
            is_general = sorted(variable.indices, key=str) == sorted(each.every, key=str)
            if is_general and not compiled(each.condition.rhs).has_moments:
                found[variable.name] = each
    ordered: dict[str, Given] = {}
    for _ in found:
        for name, each in found.items():
            inputs = {random.name for random in randoms_in(each.condition.rhs)}
            if inputs & found.keys() <= ordered.keys():
                ordered[name] = each
    return ordered


def _member_by_member(claim: Basic, ranks: dict[str, int]) -> Basic:
    """A whole family is independent of another if any few of its members are."""
    if not isinstance(claim, Independent):
        return claim
    indices = [
        *dict.fromkeys(p for p in parts(*claim.args[:3]) if isinstance(p, Symbol)),
        *_MEMBERS,
    ]

    def members(variable: Random) -> list[Random]:
        if len(variable.indices) >= ranks[variable.name]:
            return [variable]
        return [member for index in indices for member in members(variable[index])]

    first, second, given = (
        [member for v in group for member in members(v)] for group in claim.args[:3]
    )
    return Independent(first, second, given, claim.where)


arrangement_of = lru_cache(maxsize=128)(Arrangement)
