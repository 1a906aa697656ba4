"""What the assumptions say about each family of random variables."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import sympy
from sympy import Basic, Dummy, Symbol

from lossproof.language import Given, Law, Random
from lossproof.refuter.evaluator import Program, compiled
from lossproof.refuter.limits import Abstain


class Kind(NamedTuple):
    name: str
    kind: str
    rank: int


class Parent(NamedTuple):
    name: str
    axes: tuple[int, ...]  # which of the child's subscripts are the parent's


class Family:
    """With neither a law nor an equation, a family is free: a network chooses its density."""

    def __init__(self, name: str, kind: str, rank: int) -> None:
        self.name, self.kind, self.rank = name, kind, rank
        self.is_continuous = kind == "continuous"
        self.indices: tuple[Symbol, ...] = ()
        self.rule: Any = None  # the law or the equation
        self.formula: Program | None = None
        self.where: Program | None = None
        self.parents: list[Parent] = []
        self.noise: Parent | None = None
        # From the top of the equation down to its noise: each operation, and its other operands.
        self.route: list[tuple[type, list[Program]]] = []

    @property
    def is_table(self) -> bool:
        return self.rule is None and not self.is_continuous

    @property
    def has_full_support(self) -> bool:
        if isinstance(self.rule, Law):
            return self.is_continuous and self.rule.where is sympy.true
        is_onto = self.is_continuous and all(kind is not sympy.exp for kind, _ in self.route)
        return self.kind != "discrete" if self.rule is None else is_onto

    @property
    def has_law(self) -> bool:
        return isinstance(self.rule, Law)


def walk(node: Basic, *, stop: type | tuple = ()) -> Iterator[Basic]:
    """Every distinct part of a tree, without entering parts of the type `stop`."""
    seen, waiting = set(), [node]
    while waiting:
        if id(node := waiting.pop()) not in seen:
            seen.add(id(node))
            yield node
            waiting += () if isinstance(node, stop) else reversed(node.args)


def randoms_in(node: Basic) -> list[Random]:
    return list(dict.fromkeys(part for part in walk(node) if isinstance(part, Random)))


def is_definition(condition: Basic) -> bool:
    return isinstance(condition, sympy.Eq) and Random in map(type, condition.args)


def read_families(kinds: tuple[Kind, ...], rules: tuple[Given, ...]) -> dict[str, Family]:
    """Parents come before their children."""
    families = {kind.name: Family(*kind) for kind in kinds}
    for given in sorted(rules, key=lambda given: not isinstance(given.condition, Law)):
        rule = given.condition
        if isinstance(rule, Law):
            family = _claim(families, rule.variable, given, sympy.Tuple(rule.formula, rule.where))
            family.formula = compiled(rule.formula, family.indices)
            family.where = compiled(rule.where, family.indices)
            family.is_continuous = family.kind != "discrete"
            if not {parent.name for parent in family.parents} <= {v.name for v in rule.given}:
                raise Abstain("a law mentions a variable that it is not given")
        else:
            variable, formula = rule.args if isinstance(rule.lhs, Random) else rule.args[::-1]
            family = _claim(families, variable, given, formula)
            family.formula = compiled(formula, family.indices)
    ordered = _in_order(families)
    for family in ordered.values():
        if family.formula and not family.has_law:
            _find_noise(families, family, family.formula.expression)
    return ordered


def _claim(families: dict[str, Family], variable: Random, given: Given, body: Basic) -> Family:
    family = families[variable.name]
    indices = tuple(Dummy() if index.is_Integer else index for index in variable.indices)
    plain = all(isinstance(index, Symbol) for index in indices)
    if family.rule is not None or not plain or len(set(indices)) != family.rank:
        raise Abstain("a family needs one rule, with a distinct symbol for each subscript")
    others = tuple(index for index in given.every if index not in indices)
    if len(indices) != family.rank or any(compiled(body, others).uses):
        raise Abstain("a rule varies with an index that its variable lacks")
    family.rule, family.indices = given.condition, indices
    for random in randoms_in(body):
        if random.name != family.name:
            parent = as_parent(families, family, random)
            family.parents += [] if parent in family.parents else [parent]
        elif not family.has_law or (family.rank and random != variable):
            raise Abstain("a variable depends on its own family")
    return family


def as_parent(families: dict[str, Family], child: Family, random: Random) -> Parent:
    subscripts = random.indices[: families[random.name].rank]
    if not all(index in child.indices for index in subscripts):
        raise Abstain("a variable depends on another row")
    return Parent(random.name, tuple(map(child.indices.index, subscripts)))


def _in_order(families: dict[str, Family]) -> dict[str, Family]:
    waiting = sorted(families.values(), key=lambda f: (f.rank, f.is_continuous, f.name))
    ordered: dict[str, Family] = {}
    while waiting:
        ready = [f for f in waiting if all(parent.name in ordered for parent in f.parents)]
        if not ready:
            raise Abstain("random variables are defined in a circle")
        ordered[ready[0].name] = ready[0]
        waiting.remove(ready[0])
    return ordered


def _find_noise(families: dict[str, Family], family: Family, formula: Basic) -> None:
    """The input that the equation can be solved for, one to one, and that makes it continuous."""
    inputs = [families[parent.name] for parent in family.parents]
    if not family.is_continuous and not any(each.is_continuous for each in inputs):
        return
    candidates = [
        (source.is_continuous, source.has_law, random.name, random, route)
        for random in randoms_in(formula)
        if (source := families[random.name]).kind != "discrete"
        and (source.is_continuous or source.rule is None)
        and len(set(random.indices)) == source.rank == family.rank
        and (route := _route(formula, random)) is not None
    ]
    if family.kind == "discrete" or not candidates:
        raise Abstain("an equation without a noise term to solve for")
    *_, noise, route = max(candidates, key=lambda candidate: candidate[:3])
    family.noise = as_parent(families, family, noise)
    family.is_continuous = families[noise.name].is_continuous = True
    family.route = [(kind, [compiled(o, family.indices) for o in others]) for kind, others in route]


def _route(node: Basic, noise: Random) -> list[tuple[type, list[Basic]]] | None:
    if node == noise:
        return []
    inside = [arg for arg in node.args if any(r.name == noise.name for r in randoms_in(arg))]
    if type(node) not in (sympy.Add, sympy.Mul, sympy.exp) or len(inside) != 1:
        return None
    rest = _route(inside[0], noise)
    others = [arg for arg in node.args if arg is not inside[0]]
    return None if rest is None else [(type(node), others), *rest]
