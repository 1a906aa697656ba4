"""A Bayesian network, and the joint densities that it gives."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from math import prod
from typing import Any, NamedTuple

from flint import fmpq

from lossproof.refuter.evaluator import Whole
from lossproof.refuter.limits import Abstain, Undefined, meter
from lossproof.refuter.numbers.functions import divide
from lossproof.refuter.numbers.jets import Infinitesimal, Jet, Value, add, base, multiply, side
from lossproof.refuter.numbers.reals import HALF, ONE, ZERO, Ball
from lossproof.refuter.numbers.signs import is_whole, sign
from lossproof.refuter.probability import factors
from lossproof.refuter.probability.families import Family
from lossproof.refuter.probability.graphs import Node
from lossproof.refuter.probability.outcomes import EventValue, outcomes, same
from lossproof.refuter.probability.structure import SWITCH_NAMES, Design, Structure
from lossproof.refuter.worlds.world import Point

Events = list[tuple[Node, Any]]
_PROBES = (fmpq(1, 3), fmpq(-2, 7), fmpq(13, 11), fmpq(37, 5))


class Network(NamedTuple):
    structure: Structure
    design: Design
    sources: dict[str, list[EventValue]]
    parameters: tuple

    def outcomes(self, point: Point, name: str) -> list[Any]:
        """All the values of a table. For any other family, those that the example gives it."""
        if name in SWITCH_NAMES:
            return [ZERO, ONE]
        if name not in point.outcomes:
            family, sources = self.structure.families[name], self.sources.get(name, [])
            try:
                point.outcomes[name] = outcomes(
                    point.world, family, sources, self.parameters, spare=self.design.spare
                )
            except Undefined:
                raise Abstain("the value of another event is undefined") from None
        return point.outcomes[name]

    def density(self, point: Point, targets: Events, known: Events) -> Value:
        below = self._joint(point, known)
        if not sign(base(below)):
            raise Undefined("a density given conditions whose own density is zero")
        return divide(self._joint(point, targets + known), below)

    def value(self, point: Point, node: Node) -> Value:
        raise Abstain("a random variable without a value")

    def moment(self, point: Point, code: Any) -> Value:
        raise Abstain("a moment in a network of densities")

    def reshuffled(self, salt: int) -> Network:
        return self._replace(design=self.design._replace(salt=salt))

    def simpler(self) -> Iterator[Network]:
        """Networks with one choice less. Fewer edges never mean less independence."""
        design, graph = self.design, self.design.graph
        choices = [design._replace(graph=self.structure.base), design._replace(spare=False)]
        choices += [design._replace(gapped=None), design._replace(uneven=None)]
        choices.append(design._replace(graph=graph._replace(tied=None)))
        for name, parents in graph.parents.items():
            for parent in parents[len(self.structure.base.parents[name]) :]:
                fewer = graph.parents | {name: tuple(p for p in parents if p != parent)}
                choices.append(design._replace(graph=graph._replace(parents=fewer)))
        for choice in (choice for choice in choices if choice != design):
            # Other numbers in the tables may fail where these no longer do.
            for salt in range(design.salt, design.salt + 3):
                yield self._replace(design=choice._replace(salt=salt))

    def _joint(self, point: Point, events: Events) -> Value:
        families = self.structure.families
        observed: dict[Node, Any] = {}
        for node, value in events:
            family = families[node[0]]
            if len(node[1]) != family.rank or (node in observed and family.is_continuous):
                raise Abstain("these variables have no joint density")
            if node in observed and not same(value, observed[node]):
                return ZERO
            observed[node] = value
        ancestry = self.design.graph.ancestry(observed)
        _check_distinct(ancestry)
        position = {name: k for k, name in enumerate(families)}
        nodes = dict(sorted(ancestry.items(), key=lambda item: position[item[0][0]]))
        noises = [self._noise_of(node) for node in observed if families[node[0]].noise]
        if len({*noises, *observed}) < len(noises) + len(observed):
            raise Abstain("these variables have no joint density")
        solved = {*observed, *noises}
        hidden = [node for node in nodes if node not in solved]
        tables = [node for node in hidden if families[node[0]].is_table]
        integrated = [node for node in hidden if not families[node[0]].is_table]
        if not integrated:
            return self._sum(point, nodes, observed, tables)
        if any(not families[name].is_continuous or families[name].noise for name, _ in integrated):
            raise Abstain("a sum over a variable that is not a table")
        return self._evidence(point, nodes, observed, tables, integrated)

    def _noise_of(self, node: Node) -> Node:
        name, axes = self.structure.families[node[0]].noise or ("", ())
        return name, tuple(node[1][k] for k in axes)

    def _sum(self, point: Point, nodes: dict, observed: dict, hidden: list[Node]) -> Value:
        choices = [self.outcomes(point, name) for name, _ in hidden]
        meter.spend(6 * len(nodes) * prod(map(len, choices)))
        point.families.update(dict.fromkeys(name for name, _ in nodes))
        terms = []
        for values in product(*choices):
            point.randoms = observed | dict(zip(hidden, values, strict=True))
            terms.append(self._product(point, nodes))
        return add(terms)

    def _product(self, point: Point, nodes: dict[Node, list[Node]]) -> Value:
        families, values, found = self.structure.families, point.randoms, []
        for node in nodes:
            if (family := families[node[0]]).noise:
                if type(values[node]) is Whole:
                    raise Abstain("an equation between vectors")
                if (solved := factors.solve_for_noise(family, point, node, values[node])) is None:
                    return ZERO
                values[self._noise_of(node)], jacobian = solved
                found.append(jacobian)
        for node, parents in nodes.items():
            if not (family := families[node[0]]).noise:
                found.append(self._factor(point, family, node, parents))
                if type(found[-1]) is fmpq and not found[-1]:
                    return ZERO
        if tied := self.design.graph.tied:
            found.append(self._tie(point, [node for node in nodes if node[0] == tied]))
        return multiply(found)

    def _factor(self, point: Point, family: Family, node: Node, parents: list[Node]) -> Value:
        value, name, design = point.randoms[node], family.name, self.design
        if family.has_law:
            if not family.is_continuous and type(value) in (Jet, Whole):
                raise Abstain("a discrete variable takes integers")
            if not family.is_continuous and not is_whole(value):
                return ZERO
            density = factors.law_density(family, point, node)
            for coin in (parent for parent in parents if parent[0] in SWITCH_NAMES):
                density = density * (1 + (point.randoms[coin] - HALF) * _lean(value))
            return density
        if family.rule is not None:
            return ONE if same(value, factors.at_node(family.formula, point, node)) else ZERO
        states = [self._state(point, parent) for parent in parents]
        if name == design.uneven:
            states.append(int(sign(node[1][0] - ONE) > 0))
        if family.is_continuous:
            middle = factors.centre(design.salt, name, states)
            return factors.free_density(value, middle, gapped=name == design.gapped)
        place = self._place(point, node)
        return ZERO if place is None else self.row(point, name, states)[place]

    def row(self, point: Point, name: str, states: list[int]) -> list[fmpq]:
        length, design = len(self.outcomes(point, name)), self.design
        if name in SWITCH_NAMES or name == design.graph.tied:
            return [fmpq(1, length)] * length
        return factors.table_row(design.salt, name, states, length, gapped=name == design.gapped)

    def _place(self, point: Point, node: Node) -> int | None:
        value = point.randoms[node]
        return next(
            (k for k, v in enumerate(self.outcomes(point, node[0])) if same(value, v)), None
        )

    def _state(self, point: Point, parent: Node) -> int:
        """All that a child sees of a parent: its place in its table, or whether it is positive."""
        if self.structure.families[parent[0]].is_table:
            return self._place(point, parent) or 0
        value = point.randoms[parent]
        return int(side(value.seen[0] if type(value) is Whole else value) > 0)

    def _tie(self, point: Point, members: list[Node]) -> Value:
        """A factor that averages to 1 over any one of the first three members."""
        if any(type(index) is not int for _, (index,) in members) and len(members) >= 3:
            raise Abstain("a member that may be tied")
        if len(three := [node for node in members if node[1][0] in (1, 2, 3)]) < 3:
            return ONE
        if not self.structure.families[three[0][0]].is_table:
            return 1 + HALF * prod(_lean(point.randoms[node]) for node in three)
        if len(self.outcomes(point, three[0][0])) != 2:
            raise Abstain("only two outcomes can be tied")
        return fmpq(2 * (sum(self._state(point, node) for node in three) % 2))

    def _evidence(
        self, point: Point, nodes: dict, observed: dict, tables: list[Node], integrated: list[Node]
    ) -> Value:
        """An integral, known only to be positive: its integrand is, around some point."""
        if point.steps or Whole in map(type, observed.values()):
            raise Abstain("an integral")
        order = list(self.structure.families)
        label = [
            part
            for (name, at), value in sorted(observed.items(), key=lambda item: str(item[0]))
            for part in (fmpq(order.index(name)), *(ZERO + k for k in at), value)
        ]
        # The same events have the same integral, unless the rules see a parameter.
        if any(name in self.structure.variables for name in point.changed_names()):
            label.append(ONE)
        given = [self.outcomes(point, name)[0] for name, _ in integrated]
        for probe in (*_PROBES, *(value for value in given if type(value) is fmpq)):
            step = Infinitesimal(0)
            near = Jet(step, probe, ONE)
            vector = Whole("", lambda at, near=near: near, [near, near])  # type: ignore[misc]
            values = [vector if type(value) is Whole else near for value in given]
            with suppress(Abstain):
                inside = observed | dict(zip(integrated, values, strict=True))
                if sign(base(self._sum(point, nodes, inside, tables))) > 0 and not step.kinked:
                    return Ball("positive", *label)
        raise Abstain("an integral")


def _lean(value: Any) -> int:
    if type(value) is Whole:
        raise Abstain("a vector has no sign")
    return side(value)


def _check_distinct(nodes: dict[Node, Any]) -> None:
    """A subscript that stands for many integers must not meet another."""
    subscripts = dict.fromkeys((axis, k) for _, at in nodes for axis, k in enumerate(at))
    for axis, index in subscripts:
        for other_axis, other in subscripts if type(index) is not int else ():
            if axis == other_axis and other is not index and not sign(index - other):
                raise Abstain("one variable under two subscripts")
