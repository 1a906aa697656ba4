"""Equations that name an expression, as Eq(r[i], y[i] - f[i]) does.

While f is optimised, differentiated or integrated over, r must move with it. Held fixed, it would
pin f down, and anything at all could be proved of the one point that is left.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from sympy import (
    And,
    Basic,
    Derivative,
    Eq,
    Implies,
    IndexedBase,
    Integral,
    MatrixSymbol,
    Product,
    Rel,
    Subs,
    Sum,
    Symbol,
)
from sympy.core.function import AppliedUndef

from lossproof.checking.dependence import (
    Doubt,
    Member,
    Name,
    advice,
    both_ways,
    carrier_of,
    equation_in,
    is_link,
    is_variable,
    lacks_subscript,
    names_in,
    require_distinct_indices,
    require_indices_in_step,
    require_no_hidden_name,
    require_no_model,
    require_no_normaliser,
    require_no_recurrence,
    require_not_random,
    require_room_to_vary,
    require_unlinked,
)
from lossproof.checking.indices import require_no_stray_bound
from lossproof.language import Given, Moment, Named, Optimum, Random, Statement, is_whole
from lossproof.language.scoping import Ranged, Symbols, parts, rebuilt, substituted
from lossproof.notation.text import show

SIGNS = {
    "positive": ">",
    "negative": "<",
    "nonnegative": ">=",
    "nonpositive": "<=",
    "nonzero": "!=",
}


class Definition(NamedTuple):
    given: Given
    name: Any
    value: Basic

    @property
    def is_function(self) -> bool:
        """It gives a function at all its arguments, so it may be used anywhere."""
        arguments = self.name.args if isinstance(self.name, AppliedUndef) else ()
        general = {u for u in arguments if u in self.given.every and not is_whole(u)}
        return bool(arguments) and len(general) == len(arguments)

    @property
    def may_be_a_point(self) -> bool:
        """Eq(a, θ) and Eq(f(θ), g(θ)) are as likely to say where θ is."""
        is_call = isinstance(self.name, AppliedUndef) and not self.is_function
        return is_call or isinstance(self.value, Symbol | Member | MatrixSymbol)


class Unfolding(NamedTuple):
    """A statement in which each name is replaced by what it stands for, wherever that moves."""

    statement: Statement
    written: dict[Given, Given]  # each assumption, as it was before
    used: tuple[Definition, ...]
    gone: frozenset[str]  # names that no assumption speaks of any more

    def mentions_gone(self, lemma: Statement) -> bool:
        return not self.gone.isdisjoint(names_in(lemma.lhs) | names_in(lemma.rhs))


def unfold(statement: Statement) -> Unfolding | None:
    """None if no equation names anything that moves. Raises `Doubt`."""
    written = {part: given for given in statement.given for part in _conjuncts(given)}
    equations = [given for given in written if equation_in(given) is not None]
    require_indices_in_step(written)
    require_no_stray_bound(statement)
    if not any(map(is_link, written)):
        return None
    unfolder = _Unfolder(equations, list(written))
    require_not_random(written)
    require_distinct_indices(written)
    optima = [side for side in (statement.lhs, statement.rhs) if isinstance(side, Optimum)]
    parameters = frozenset(carrier_of(u) for optimum in optima for u in optimum.over)
    active = {carrier_of(d.name): d for d in unfolder.candidates if d.is_function}
    active |= unfolder.moving_with(parameters)
    moving = parameters.union(active) - _functions(active)
    require_no_hidden_name(equations, moving)
    defining = {definition.given: definition for definition in active.values()}
    for optimum in optima:
        require_no_normaliser(equations, moving, optimum.objective)
        for definition in active.values():
            require_no_model(*definition, moving, optimum.objective)
        require_room_to_vary((each for each in equations if each not in defining), optimum.over)
    unfolder.require_own_subscripts(statement)
    unfolder.used |= {d: None for d in active.values() if not d.is_function}
    lhs, rhs = (unfolder.within(side, active) for side in (statement.lhs, statement.rhs))
    given = {}
    for part, whole in written.items():
        condition = _declared(defining[part]) if part in defining else part.condition
        if condition is not None:
            given[Given(unfolder.within(condition, active), part.every)] = whole
    if not unfolder.used:
        return None
    used = tuple(d._replace(given=written[d.given]) for d in unfolder.used)
    moved = replace(statement, lhs=lhs, rhs=rhs, given=tuple(given))
    return Unfolding(moved, given, used, frozenset(active))


def _conjuncts(given: Given) -> Iterator[Given]:
    is_split = isinstance(given.condition, And) and given.condition.has(Eq)
    for part in given.condition.args if is_split else [given.condition]:
        yield Given(part, given.every)


def _functions(active: dict[str, Definition]) -> set[str]:
    return {name for name, definition in active.items() if definition.is_function}


def _declared(definition: Definition) -> Basic | None:
    """What the name's declaration says of its value."""
    fact = next((fact for fact in SIGNS if getattr(definition.name, f"is_{fact}")), None)
    return fact and Rel(definition.value, 0, SIGNS[fact], evaluate=False)


class _Unfolder:
    def __init__(self, equations: list[Given], assumptions: list[Given]) -> None:
        self.equations, self.assumptions = equations, assumptions
        self.used: dict[Definition, None] = {}
        self.candidates = [
            Definition(given, name, value)
            for given in equations
            for name, value in both_ways(given)
            if isinstance(name, Name) and not name.is_integer and name not in given.every
            if carrier_of(name) not in names_in(value)
        ]

    def moving_with(self, variables: frozenset[str]) -> dict[str, Definition]:
        found: dict[str, Definition] = {}
        for _ in self.candidates:
            for definition in self.candidates:
                moving = variables | found.keys()
                spent = any(other.given == definition.given for other in found.values())
                depends = moving & (
                    names_in(definition.value) - set(map(str, definition.given.every))
                )
                if depends and not spent and carrier_of(definition.name) not in moving:
                    found[carrier_of(definition.name)] = definition
                elif depends and not spent and carrier_of(definition.name) in found:
                    first = found[carrier_of(definition.name)]
                    if first.name == definition.name and first.value != definition.value:
                        raise Doubt(f"{show(first.name)} is defined twice: use two names")
        return found

    def require_own_subscripts(self, statement: Statement) -> None:
        """Eq(r, y[i] - f[i]) makes all rows alike. Surely r[i] was meant."""
        sums = (u for u in parts(statement.lhs, statement.rhs) if isinstance(u, Sum | Product))
        summed = {name for node in sums for name in names_in(node.args[0])}
        for given, name, value in self.candidates:
            lacking = Symbols(value).free.keys() & set(given.every) - Symbols(name).free.keys()
            is_left = name == both_ways(given)[0][0]
            is_summed = carrier_of(name) in summed and not isinstance(value, Member)
            is_per_row = is_left and not value.has(Moment, Random) and not isinstance(name, Member)
            if lacking and (is_summed or is_per_row):
                raise Doubt(lacks_subscript(given, name))

    def within(
        self, node: Any, active: dict[str, Definition], bound: frozenset[Basic] = frozenset()
    ) -> Any:
        if isinstance(node, Name | IndexedBase) and carrier_of(node) in active:
            return self._replaced(node, active, bound)
        if isinstance(node, Derivative | Integral | Subs):
            return self._under_variables(node, active, bound)
        if isinstance(node, Ranged):
            bound |= {limits[0] for limits in node.args[1:]}
        return rebuilt(node, (self.within(part, active, bound) for part in node.args))

    def _under_variables(
        self, node: Any, active: dict[str, Definition], bound: frozenset[Basic]
    ) -> Any:
        own = node.variables if isinstance(node, Subs) else [u[0] for u in node.args[1:]]
        variables = frozenset(carrier_of(u) for u in own if is_variable(u))
        for name in sorted(variables & active.keys()):
            raise Doubt(advice(active[name].given))
        inner = self.moving_with(variables) | active
        defining = [definition.given for definition in inner.values()]
        body, is_bound = self.within(node.args[0], inner, bound), not isinstance(node, Derivative)
        if not is_bound:
            moving = variables.union(inner) - _functions(inner)
            require_no_hidden_name(self.equations, moving, node.args[0])
            require_no_normaliser(self.equations, moving, node.args[0])
            for definition in inner.values():
                require_no_model(*definition, moving, node.args[0])
            require_no_recurrence(self.equations, variables)
        others = (given for given in self.assumptions if given not in defining)
        linked = others if is_bound else self.assumptions
        require_unlinked(linked, variables, body, is_bound=is_bound)
        return rebuilt(node, (body, *(self.within(part, active, bound) for part in node.args[1:])))

    def _replaced(self, use: Any, active: dict[str, Definition], bound: frozenset[Basic]) -> Any:
        definition = active[carrier_of(use)]
        given, name, value = definition
        values = _matched(definition, use, (self.within(u, active, bound) for u in _arguments(use)))
        loose = Symbols(value).free.keys() - (values or {}).keys()
        guarded = isinstance(given.condition, Implies)
        if values is None or guarded or not loose.isdisjoint({*bound, *given.every}):
            raise Doubt(advice(given))
        self.used[definition] = None
        others = {carrier: d for carrier, d in active.items() if d != definition}
        value = self.within(value, others)
        if carrier_of(name) in names_in(value):
            raise Doubt(advice(given))  # defined in a circle
        value = substituted(value, values)
        return value if name.is_Matrix else Named(show(use), value)


def _arguments(name: Any) -> tuple[Basic, ...]:
    if isinstance(name, Member):
        return tuple(name.indices)
    return tuple(name.args) if isinstance(name, AppliedUndef) else ()


def _matched(definition: Definition, use: Any, found: Iterable[Basic]) -> dict | None:
    """The values of the definition's variables at which its name is this use, if it covers it."""
    patterns, found = _arguments(definition.name), tuple(found)
    if type(use) is not type(definition.name) or len(patterns) != len(found):
        return None
    values: dict[Symbol, Basic] = {}
    for pattern, argument in zip(patterns, found, strict=True):
        if pattern in definition.given.every:
            facts = [fact for fact in (*SIGNS, "integer") if getattr(pattern, f"is_{fact}")]
            if not all(getattr(argument, f"is_{fact}") for fact in facts):
                return None
            pattern = values.setdefault(pattern, argument)
        if pattern != argument:
            return None
    return values
