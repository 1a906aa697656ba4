"""A probability space: a network of tables and laws, and the moments that it gives."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from flint import fmpq

from lossproof.refuter.evaluator import MomentCode, Program
from lossproof.refuter.limits import Abstain, Undefined, meter
from lossproof.refuter.moments import tables
from lossproof.refuter.moments.designs import Arrangement, TableDesign
from lossproof.refuter.moments.laws import law_table, middle
from lossproof.refuter.moments.outcomes import (
    Continuum,
    Draw,
    Member,
    Table,
    Undrawn,
    average,
    drawing,
    each_outcome,
    notes_at,
)
from lossproof.refuter.numbers.functions import divide
from lossproof.refuter.numbers.jets import Value, add, base, multiply, side
from lossproof.refuter.numbers.reals import HALF, ONE, ZERO, Ball, Real
from lossproof.refuter.numbers.signs import sign
from lossproof.refuter.probability.factors import at_node, mixed
from lossproof.refuter.probability.families import Family
from lossproof.refuter.probability.outcomes import same
from lossproof.refuter.probability.structure import SWITCH_NAMES
from lossproof.refuter.worlds.world import Point

TIED_ROWS = (1, 2, 3)  # the first two decide the third
MOST_DESIGNS = 44
_COIN: Table = [(HALF, ZERO), (HALF, ONE)]
_Pairs = list[tuple[Member, Any]]


class Space:
    def __init__(self, structure: Arrangement, design: TableDesign) -> None:
        self.structure, self.design = structure, design
        self._alike = structure.alike(design.graph) | {design.graph.tied}

    def reshuffled(self, salt: int) -> Space:
        """Other numbers, and half the time another design: here that costs little."""
        design = self.structure.table_design(salt // 2 % MOST_DESIGNS) if salt % 2 else self.design
        return Space(self.structure, design._replace(salt=salt))

    def simpler(self) -> Iterator[Space]:
        design, graph = self.design, self.design.graph
        choices = [design._replace(graph=self.structure.base), design._replace(size=2)]
        choices += [design._replace(uneven=False), design._replace(graph=graph._replace(tied=None))]
        for name, parents in graph.parents.items():
            for parent in parents[len(self.structure.base.parents[name]) :]:
                fewer = graph.parents | {name: tuple(p for p in parents if p != parent)}
                choices.append(design._replace(graph=graph._replace(parents=fewer)))
        return (Space(self.structure, choice) for choice in choices if choice != design)

    def outcomes(self, point: Point, name: str) -> list[Value]:
        """The values of a family. Of infinitely many, one stands for all."""
        found: list[Value] = []
        for row in (1, 2):
            member = name, (row,) * self.structure.families[name].rank
            with drawing(point, draw := Draw()):
                draw.is_chosen = not self._is_finite(member)
                drawn = each_outcome(point, lambda member=member: self.value(point, member))  # type: ignore[misc]
                found += (value for _, value in drawn if value not in found)
        return [_without_nearby(value) for value in found]

    # Values

    def value(self, point: Point, member: Member) -> Value:
        name, at = member = _settled(point, member)
        family = self.structure.families.get(name)
        program: Any = family.formula if family else self.structure.defined[name]
        if len(at) != (family.rank if family else len(program.slots)):
            raise Abstain("a variable that is both a number and a vector")
        step = self._step_to(point, member)
        if step or not self._is_drawn(member):
            saved, point.randoms = point.randoms, {}
            try:
                return at_node(step, point, (name, ())) if step else at_node(program, point, member)
            finally:
                point.randoms = saved
        if point.draw is None:
            point.draw = Draw()
            point.draw.is_chosen = True
        draw = point.draw.owner(member)
        if member not in draw.values:
            with drawing(point, draw):
                table = self.table(point, member)
                if not draw.is_chosen:
                    raise Undrawn(draw, member, table)
                draw.values[member] = self._choose(member, table)
        return draw.values[member]

    def _step_to(self, point: Point, member: Member) -> Program | None:
        """The formula of a member that has an equation of its own."""
        for indices, formula in self.structure.steps.get(member[0], ()):
            pairs = zip(indices, member[1], strict=False)
            if not any(sign(index(point) - own) for index, own in pairs):
                return formula
        return None

    def table(self, point: Point, member: Member) -> Table:
        """The member's distribution, given its parents' values in the current draw."""
        meter.spend(12)
        family = self.structure.families[member[0]]
        if family.name in SWITCH_NAMES:
            return _COIN
        parents = self.parents(member)
        values = [self.value(point, parent) for parent in parents]
        if family.has_law:
            coins = (
                v for v, (name, _) in zip(values, parents, strict=True) if name in SWITCH_NAMES
            )
            key = member, *values
            if key not in notes_at(point).laws:
                notes_at(point).laws[key] = law_table(family, point, member, next(coins, None))
            return notes_at(point).laws[key]
        if family.name == self.design.graph.tied:
            table = self.row(point, member, (), 0).table([], is_continuous=False)
            highs = [not same(value, table[0][1]) for value in values]
            return [(ONE, table[sum(highs) % 2][1])] if highs else table
        states, inputs = [], []
        for parent, value in zip(parents, values, strict=True):
            if (edge := self.threshold(point, parent)) is None:
                inputs.append(value)
            else:
                states.append(side(value - edge))
        row = self.row(point, member, tuple(states), len(inputs))
        return row.table(inputs, is_continuous=family.is_continuous)

    def parents(self, member: Member) -> list[Member]:
        name, at = member
        if name == self.design.graph.tied and not sign(ZERO + at[0] - TIED_ROWS[-1]):
            return [(name, (row,)) for row in TIED_ROWS[:-1]]
        return self.design.graph.parents_of(member)

    def row(self, point: Point, member: Member, states: tuple[int, ...], inputs: int) -> tables.Row:
        name, at = member
        is_later = bool(at) and self.is_uneven(name) and sign(at[0] - ONE) > 0
        if (key := (name, int(is_later), states, inputs)) not in notes_at(point).rows:
            family = self.structure.families[name]
            notes_at(point).rows[key] = tables.row_of(point, family, self.design, *key[1:])
        return notes_at(point).rows[key]

    def is_uneven(self, name: str) -> bool:
        return self.design.uneven and name not in self._alike

    def threshold(self, point: Point, parent: Member) -> Real | None:
        """A child sees only whether a table lies below, at or above this. It sees others whole."""
        family = self.structure.families[parent[0]]
        if not self._is_finite(parent):
            return None
        if family.has_law or family.name in SWITCH_NAMES:
            return ONE
        if tables.is_listed(family, self.design, 0):
            return point.read(f"{family.name} value", (0, 0))
        return point.read(f"{family.name} mean", (0,))

    def _is_finite(self, member: Member) -> bool:
        families = (
            self.structure.families[name] for name, _ in self.design.graph.ancestry([member])
        )
        return all(map(self.structure.has_finitely_many_values, families))

    def _choose(self, member: Member, table: Table) -> Value:
        """One value. In a continuum it is any that lies close enough to one of positive density."""
        name, at = member
        if any(type(index) is not int for index in at):
            raise Abstain("an outcome of a member that is not fixed")
        choice = mixed(self.design.salt, name, *at)
        _, value = table[choice % len(table)]
        if type(value) is not Continuum:
            return value
        inside = middle(value)
        if value.is_discrete:
            inside += choice % 3 - 1
        else:
            inside += (HALF if value.high is None else value.high - inside) * fmpq(
                choice % 7 - 3, 4
            )
            inside += Ball("nearby", fmpq(-1 - choice))
        if sign(value.density(inside)) <= 0:
            raise Abstain("an outcome that cannot happen")
        return inside

    # Moments

    def moment(self, point: Point, code: MomentCode) -> Value:
        known = [_settled(point, variable(point)) for variable in code.variables]
        events = [(_settled(point, member), value) for member, value in code.events(point)]
        values = [self.value(point, member) for member in known if not self._is_whole(member)]
        key = code, *(point.slots[slot] for slot in code.slots), *known, *values
        if len(values) < len(known) or point.moved or events:
            return self._moment(point, code, known, events)
        if key not in notes_at(point).moments:
            notes_at(point).moments[key] = self._moment(point, code, known, events)
        return notes_at(point).moments[key]

    def _moment(self, point: Point, code: MomentCode, known: list[Member], events: _Pairs) -> Value:
        draw, evidence = self._conditioned(point, known, events)

        def body() -> list[Value]:
            meter.spend(code.size)
            weight = self._likelihood(point, evidence)
            if not side(weight) or not all(condition(point) for condition in code.conditions):
                return [ZERO] * (count + is_weighted)
            values = [value(point) for value in code.values]
            values += [multiply([values[0], values[-1]])] if code.is_centred else []
            return [*(multiply([weight, v]) for v in values), weight] if is_weighted else values

        count, is_weighted = len(code.values) + code.is_centred, bool(evidence or code.conditions)
        with drawing(point, draw):
            means = average(point, body)
        if is_weighted:
            if not sign(base(total := means.pop())):
                if events or not code.conditions:
                    raise Abstain("a step takes it for granted that what is given can happen")
                raise Undefined("a mean given a condition that never holds")
            means = [divide(mean, total) for mean in means]
        return means[-1] - multiply([means[0], means[-2]]) if code.is_centred else means[0]

    def _conditioned(
        self, point: Point, known: list[Member], events: _Pairs
    ) -> tuple[Draw, _Pairs]:
        """A draw in which all this is so, and the values whose likelihood weighs its outcomes."""
        evidence, given = list(events), [*known, *(member for member, _ in events)]
        if len({*given}) < len(given) or any(self._is_whole(member) for member, _ in events):
            raise Abstain("a variable that is given twice, or a vector")
        if any(self._step_to(point, member) for member in given):
            raise Abstain("a member that has an equation of its own is given")
        for member in known:
            is_root = self._is_drawn(member) and all(
                any(name == other and at[: len(start)] == start for other, start in given)
                for name, at in self._parents_of_all(member)
            )
            if not is_root:
                evidence.append((member, self.value(point, member)))
        if known and point.draw is None:
            point.draw = Draw()
            point.draw.is_chosen = True
        draw = Draw(point.draw, tuple(filter(self._is_drawn, known)))
        draw.values = {member: value for member, value in events if self._is_drawn(member)}
        return draw, evidence

    def _parents_of_all(self, member: Member) -> list[Member]:
        """For a whole family, with None for each subscript that is left out."""
        name, at = member
        missing = self.structure.families[name].rank - len(at)
        if missing:
            return self.design.graph.parents_of((name, (*at, *[None] * missing)))
        return self.parents(member)

    def _is_whole(self, member: Member) -> bool:
        family = self.structure.families.get(member[0])
        rank = family.rank if family else len(self.structure.defined[member[0]].slots)
        return len(member[1]) < rank

    def _is_drawn(self, member: Member) -> bool:
        family = self.structure.families.get(member[0])
        return family is not None and (family.rule is None or family.has_law)

    def _likelihood(self, point: Point, evidence: _Pairs) -> Value:
        factors = []
        for member, target in evidence:
            if not self._has_density(member[0]):
                raise Abstain("a function of continuous variables is given")
            is_drawn = self._is_drawn(member)
            table = self.table(point, member) if is_drawn else [(ONE, self.value(point, member))]
            factors.append(add([chance * _height(point, own, target) for chance, own in table]))
            if not side(factors[-1]):
                return ZERO
        return multiply(factors)

    def _has_density(self, name: str) -> bool:
        """Given its parents. The others move with a continuous variable, and so have no mass."""
        family = self.structure.families.get(name)
        if family and (family.has_law or (family.rule is None and _is_declared(family))):
            return True
        return self._is_table(name)

    def _is_table(self, name: str) -> bool:
        if family := self.structure.families.get(name):
            return self._is_finite((name, (1,) * family.rank))
        return all(self._is_table(random.name) for random in self.structure.defined[name].randoms)

    def density(self, point: Point, targets: _Pairs, known: _Pairs) -> Value:
        below = self._joint(point, known)
        if not sign(base(below)):
            raise Undefined("a density given conditions whose own density is zero")
        return divide(self._joint(point, known + targets), below)

    def _joint(self, point: Point, events: _Pairs) -> Value:
        draw, evidence = self._conditioned(point, [], [(_settled(point, m), v) for m, v in events])
        with drawing(point, draw):
            return average(point, lambda: [self._likelihood(point, evidence)])[0]


def _height(point: Point, own: Any, target: Value) -> Value:
    if type(own) is Continuum:
        return own.density(target)
    if point.guards is not None:
        point.guards.append(own - target)
    return ONE if same(own, target) else ZERO


def _is_declared(family: Family) -> bool:
    return family.is_continuous or family.kind == "discrete"


def _without_nearby(value: Real) -> Real:
    if type(value) is not Ball:
        return value
    if value.operation == "nearby":
        return ZERO
    if value.operation in ("add", "mul"):
        return (add if value.operation == "add" else multiply)([*map(_without_nearby, value.args)])
    return value


def _settled(point: Point, member: Member) -> Member:
    """A subscript that stands for many integers is certainly one that was met before, or is not."""
    (name, at), notes = member, notes_at(point)
    notes.is_general = notes.is_general or any(type(index) is not int for index in at)
    settled = []
    for index in at:
        if notes.is_general and index not in notes.subscripts:
            index = next((u for u in notes.subscripts if not sign(ZERO + index - u)), index)
        notes.subscripts[index] = None
        settled.append(index)
    return name, tuple(settled)
