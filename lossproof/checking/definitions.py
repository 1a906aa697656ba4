"""Equations that name an expression, as Eq(r[i], y[i] - f[i]) does.

While f is optimised, differentiated or integrated over, r must move with it. Held fixed, it would
pin f down, and anything at all could be proved of the one point that is left.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from sympy import (
    Add,
    And,
    Basic,
    Derivative,
    Eq,
    Implies,
    Indexed,
    IndexedBase,
    Integral,
    MatrixSymbol,
    Rel,
    Subs,
    Symbol,
)
from sympy.core.function import AppliedUndef

from lossproof.language import Given, Moment, Named, Optimum, Random, Statement, is_random, is_whole
from lossproof.language.scoping import Ranged, Symbols, parts, rebuilt, substituted
from lossproof.notation.text import show

Name = Symbol | Indexed | AppliedUndef | MatrixSymbol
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
        return is_call or isinstance(self.value, Symbol | Indexed)


class Doubt(Exception):
    """An equation may be meant to move a symbol, and it is not clear how."""


class Unfolding(NamedTuple):
    """A statement in which each name is replaced by what it stands for, wherever that moves."""

    statement: Statement
    written: dict[Given, Given]  # each assumption, as it was before
    used: tuple[Definition, ...]
    gone: frozenset[str]  # names that no assumption speaks of any more

    def mentions_gone(self, lemma: Statement) -> bool:
        return not self.gone.isdisjoint(_names(lemma.lhs) | _names(lemma.rhs))


def advice(given: Given) -> str:
    return (
        f"it is not clear whether {show(given.condition)} is a definition or a constraint. Write "
        'a definition as Named("name", value), and a constraint as Eq(a - b, 0)'
    )


def unfold(statement: Statement) -> Unfolding | None:
    """None if no equation names anything that moves. Raises `Doubt`."""
    written = {part: given for given in statement.given for part in _conjuncts(given)}
    equations = [given for given in written if _equation(given) is not None]
    if not equations:
        return None
    unfolder = _Unfolder(equations)
    optima = (side for side in (statement.lhs, statement.rhs) if isinstance(side, Optimum))
    parameters = frozenset(_carrier(u) for optimum in optima for u in optimum.over)
    active = {_carrier(d.name): d for d in unfolder.candidates if d.is_function}
    active |= unfolder.moving_with(parameters)
    unfolder.require_no_implicit_name(parameters, active)
    unfolder.used |= {d: None for d in active.values() if not d.is_function}
    lhs, rhs = (unfolder.within(side, active) for side in (statement.lhs, statement.rhs))
    defining = {definition.given: definition for definition in active.values()}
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


def _equation(given: Given) -> Eq | None:
    condition = given.condition
    condition = condition.args[1] if isinstance(condition, Implies) else condition
    if not isinstance(condition, Eq) or not condition.has(Random):
        return condition if isinstance(condition, Eq) else None
    return condition if condition.has(Moment) and not is_random(condition) else None


def _sides(given: Given) -> tuple[Any, ...]:
    """Both ways round."""
    sides = tuple(getattr(_equation(given), "args", ()))
    return sides, sides[::-1]


def _carrier(name: Any) -> str:
    return str(name.base.name if isinstance(name, Indexed) else name.name)


@lru_cache(maxsize=4096)
def _names(expression: Basic) -> frozenset[str]:
    kinds = IndexedBase | AppliedUndef | MatrixSymbol
    carriers = (node for node in parts(expression) if isinstance(node, kinds))
    return frozenset(map(_carrier, (*Symbols(expression).free, *carriers)))


def _unbound_reals(expression: Basic) -> set[str]:
    """The symbols and entries that an equation could be solved for: those outside its sums."""
    found = parts(expression, stop=Ranged | Indexed | Derivative | AppliedUndef)
    return {_carrier(u) for u in found if isinstance(u, Symbol | Indexed) and not u.is_integer}


def _declared(definition: Definition) -> Basic | None:
    """What the name's declaration says of its value."""
    fact = next((fact for fact in SIGNS if getattr(definition.name, f"is_{fact}")), None)
    return fact and Rel(definition.value, 0, SIGNS[fact], evaluate=False)


class _Unfolder:
    def __init__(self, equations: list[Given]) -> None:
        self.equations = equations
        self.used: dict[Definition, None] = {}
        self.candidates = [
            Definition(given, name, value)
            for given in equations
            for name, value in _sides(given)
            if isinstance(name, Name) and not name.is_integer and name not in given.every
            if _carrier(name) not in _names(value)
        ]

    def moving_with(self, variables: frozenset[str]) -> dict[str, Definition]:
        found: dict[str, Definition] = {}
        for _ in self.candidates:
            for definition in self.candidates:
                moving = variables | found.keys()
                spent = any(other.given == definition.given for other in found.values())
                depends = moving & (
                    _names(definition.value) - set(map(str, definition.given.every))
                )
                if depends and not spent and _carrier(definition.name) not in moving:
                    found[_carrier(definition.name)] = definition
        return found

    def require_no_implicit_name(
        self, variables: frozenset[str], active: dict[str, Definition], body: Basic | None = None
    ) -> None:
        """Refuse Eq(σ², mse), which names a square, and Eq(y, θ x + r) where r is all there is."""
        moving = variables | active.keys()
        still = [term for term in _terms(body) if moving.isdisjoint(_names(term))]
        for given in self.equations:
            for side, other in _sides(given):
                if moving.isdisjoint(_names(other)):
                    continue
                loose, is_point = _unbound_reals(side) - moving, isinstance(other, Name)
                is_sole = len(loose) == 1 and moving.isdisjoint(_names(side))
                if is_sole and not is_point and (body is None or loose & _names(body)):
                    raise Doubt(advice(given))
                if is_point and not is_sole:
                    continue
                loose |= _unbound_reals(other) - moving
                if any(loose & _names(term) for term in still):
                    raise Doubt(advice(given))

    def within(
        self, node: Any, active: dict[str, Definition], bound: frozenset[Basic] = frozenset()
    ) -> Any:
        if isinstance(node, Name | IndexedBase) and _carrier(node) in active:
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
        variables = frozenset(_carrier(u) for u in own if isinstance(u, Name))
        for name in sorted(variables & active.keys()):
            raise Doubt(advice(active[name].given))
        inner = self.moving_with(variables) | active
        if isinstance(node, Derivative):
            self.require_no_implicit_name(variables, inner, node.args[0])
        rest = (self.within(part, active, bound) for part in node.args[1:])
        return rebuilt(node, (self.within(node.args[0], inner, bound), *rest))

    def _replaced(self, use: Any, active: dict[str, Definition], bound: frozenset[Basic]) -> Any:
        definition = active[_carrier(use)]
        given, name, value = definition
        values = _matched(definition, use, (self.within(u, active, bound) for u in _arguments(use)))
        loose = Symbols(value).free.keys() - (values or {}).keys()
        guarded = isinstance(given.condition, Implies)
        if values is None or guarded or not loose.isdisjoint({*bound, *given.every}):
            raise Doubt(advice(given))
        self.used[definition] = None
        others = {carrier: d for carrier, d in active.items() if d != definition}
        value = self.within(value, others)
        if _carrier(name) in _names(value):
            raise Doubt(advice(given))  # defined in a circle
        value = substituted(value, values)
        return value if isinstance(name, MatrixSymbol) else Named(show(use), value)


def _terms(body: Basic | None) -> Iterator[Basic]:
    """The summands of a differentiated expression, those of its sums included."""
    for term in () if body is None else Add.make_args(body):
        yield from _terms(term.args[0]) if isinstance(term, Ranged) else [term]


def _arguments(name: Any) -> tuple[Basic, ...]:
    if isinstance(name, Indexed):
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
