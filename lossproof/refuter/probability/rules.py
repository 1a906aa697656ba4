"""What must hold of laws and equations at every index and every value of their inputs."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from math import prod
from typing import Any

import sympy
from flint import fmpq

from lossproof.language import Given, Random
from lossproof.language.scoping import Symbols
from lossproof.refuter.evaluator import Whole, compiled
from lossproof.refuter.limits import Abstain, meter
from lossproof.refuter.numbers.functions import integer
from lossproof.refuter.numbers.jets import multiply
from lossproof.refuter.numbers.reals import ONE, Real
from lossproof.refuter.numbers.signs import is_whole, sign
from lossproof.refuter.probability.factors import at_node, law_density
from lossproof.refuter.probability.families import Family, randoms_in, walk
from lossproof.refuter.probability.graphs import Node
from lossproof.refuter.probability.mass import Density, is_normalised
from lossproof.refuter.probability.structure import SWITCH_NAMES
from lossproof.refuter.worlds.conditions import Condition, point_in
from lossproof.refuter.worlds.domains import domain_of
from lossproof.refuter.worlds.world import Point, World


def _states(point: Point, nodes: list[Node]) -> Iterator[None]:
    """Set `point.randoms` to each combination of the variables' values in turn."""
    network = point.world.network
    if any(
        (family := network.structure.families[name]).rule is not None
        and not (family.has_law or family.noise)
        for name, _ in nodes
    ):
        raise Abstain("the values of a function of tables are not listed")
    choices = [network.outcomes(point, name) for name, _ in nodes]
    meter.spend(2 * prod(map(len, choices)))
    for values in product(*choices):
        point.randoms = dict(zip(nodes, values, strict=True))
        if all(_is_supported(point, node) for node in nodes):
            yield


def _is_supported(point: Point, node: Node) -> bool:
    """An event may give a variable a value that its law rules out."""
    family = point.world.network.structure.families[node[0]]
    try:
        return not family.has_law or bool(at_node(family.where, point, node))
    except Abstain:
        return True


def _key(index: Real) -> Any:
    return integer(index) if type(index) is fmpq else index


class AlmostSurely(Condition):
    """A relation between tables, such as `Sigma > 0`."""

    def __init__(self, given: Given, second: tuple = ()) -> None:
        super().__init__(given.condition, given.every, second)
        self.is_equation = False
        indices = (index for random in randoms_in(given.condition) for index in random.indices)
        self._is_summed = bool(Symbols(*indices).free.keys() & Symbols(given.condition).bound)
        self._randoms = [
            (random.name, [compiled(index, given.every) for index in random.indices])
            for random in randoms_in(given.condition)
        ]

    def test(self, point: Point, indices: tuple[Real, ...]) -> bool:
        if self._is_summed:
            raise Abstain("a relation that must hold of a sum of random variables")
        nodes = [(n, tuple(_key(k(point, *indices)) for k in at)) for n, at in self._randoms]
        if not all(point.world.network.structure.families[name].is_table for name, _ in nodes):
            raise Abstain("a relation that must hold of a continuous variable")
        return all(self.program(point, *indices) for _ in _states(point, nodes))


class Rule(Condition):
    """The quick part: an equation keeps its noise, and a law is not negative at a few values."""

    def __init__(self, family: Family, second: tuple = ()) -> None:
        rule: Any = family.rule
        body = sympy.Tuple(rule.formula, rule.where) if family.has_law else rule
        super().__init__(body, family.indices, second)
        self.family, self.is_equation = family, False
        # A network has every member of a family, whatever its index is declared to be.
        self.domains = [domain_of({"integer": True})] * family.rank

    def _nodes(self, point: Point, indices: tuple[Real, ...]) -> tuple[Node, list[Node]]:
        node = self.family.name, tuple(map(_key, indices))
        inputs = [parent for parent in self.family.parents if parent != self.family.noise]
        return node, [(name, tuple(node[1][k] for k in axes)) for name, axes in inputs]

    def test(self, point: Point, indices: tuple[Real, ...]) -> bool:
        node, inputs = self._nodes(point, indices)
        check = self._law_holds if self.family.has_law else self._equation_holds
        return all(check(point, node) for _ in _states(point, inputs))

    def _equation_holds(self, point: Point, node: Node) -> bool:
        family = self.family
        if not family.noise:
            value = at_node(family.formula, point, node)
            return family.kind != "discrete" or is_whole(value)
        for operation, others in family.route:
            operands = [at_node(program, point, node) for program in others]
            if operation is sympy.Mul and not sign(multiply(operands)):
                return False
        return True

    def _law_holds(self, point: Point, node: Node) -> bool:
        for value in (fmpq(3, 7),) if self.family.is_continuous else map(fmpq, (0, 1)):
            height = self._density(point, node, self.family.formula)(value, point.guards)
            if point.guards is not None:
                point.guards.append(height)
            if sign(height) < 0:
                return False
        return True

    def _density(self, point: Point, node: Node, formula: Any, *bound: Real) -> Density:
        """The law as a function of one number, which a vector has as each of its entries."""
        is_vector = not self.family.rank and any(
            random.name == node[0] and random.indices for random in self.program.randoms
        )

        def density(value: Real, guards: list[Any] | None) -> Real:
            def entry(at: list[Real]) -> Real:
                point.entries_read.add(tuple(map(integer, at)))
                return value

            point.guards = guards
            point.randoms[node] = Whole("", entry, [value, value]) if is_vector else value
            return formula(point, *bound) if bound else law_density(self.family, point, node)

        return density

    def has_mass_one(self, world: World) -> bool:
        family, graph = self.family, world.network.design.graph
        leans = any(parent.name in SWITCH_NAMES for parent in graph.parents[family.name])
        varies = any(part in family.indices for part in walk(family.rule, stop=Random))
        for instance in self.instances(world):
            point = point_in(world, self.second)
            node, inputs = self._nodes(point, instance.indices)
            for _ in _states(point, inputs):
                for density in self._marginals(point, node):
                    point.entries_read = set()
                    if not is_normalised(
                        family.rule,
                        density,
                        discrete=not family.is_continuous,
                        balanced=leans or graph.tied == family.name,
                    ):
                        return False
                    if len(point.entries_read) > 1:
                        return False
            if not varies:
                break
        return True

    def _marginals(self, point: Point, node: Node) -> Iterator[Density]:
        """A product over the entries of a vector is checked factor by factor."""
        law: Any = self.family.rule
        formula = law.formula
        if isinstance(formula, sympy.Product) and len(formula.args) == 2 and not self.family.rank:
            body, (index, *limits) = formula.args
            own = [random for random in randoms_in(body) if random.name == node[0]]
            if law.where is sympy.true and own and all(r.indices == (index,) for r in own):
                low, high = (integer(compiled(limit)(point)) for limit in limits)
                for k in range(low, high + 1):
                    yield self._density(point, node, compiled(body, (index,)), ONE * k)
                return
        yield self._density(point, node, self.family.formula)
