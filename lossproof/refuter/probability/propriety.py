"""Looks for allowed values at which a law is negative, or has a mass other than 1.

Each law becomes ordinary statements about numbers, and those are attacked like any other. A given
variable takes every value that its own law allows. One with no law takes those that the
statement's events give it. At any other value a formula that is no density at all, such as
θ^y (1 - θ)^(1 - y) at θ = 2, only shows where the variable cannot be; a wrong constant is a fault.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

import sympy as sp
from sympy import Basic, IndexedBase, Symbol
from sympy.core.function import AppliedUndef

from lossproof.language import (
    Defined,
    Event,
    Given,
    Law,
    MultivariateNormal,
    Named,
    Random,
    Statement,
)
from lossproof.language.scoping import Ranged, Symbols, parts, rebuilt, substituted
from lossproof.notation.text import show
from lossproof.refuter.counterexample import Counterexample
from lossproof.refuter.display import describe
from lossproof.refuter.evaluator import compiled
from lossproof.refuter.hunt import search_for
from lossproof.refuter.limits import NO_VALUE, budget
from lossproof.refuter.probability.families import is_definition, randoms_in
from lossproof.refuter.shrink import shrink
from lossproof.refuter.worlds.examples import connected

MAX_COMBINATIONS = 6  # of the values that events give
MASS_WORK, SIGN_WORK = 60_000, 15_000
_LIMIT = 1_000_000
_NOT_A_PRODUCT = (
    "must be a product with a factor for each entry, or a named family, for its mass to be checked"
)


class LawCase(NamedTuple):
    """A law as a function of numbers."""

    variable: Symbol
    density: Basic
    given: tuple[Given, ...]
    is_reached: bool  # whether the given variables are known to take all these values
    is_vector: bool  # then the density is written in an array of the variable's name


def improper_law(statement: Statement) -> str:
    """What is wrong with one of the statement's laws, or nothing."""
    laws = [given for given in statement.given if isinstance(given.condition, Law)]
    if not laws:
        return ""
    everything = statement.lhs, statement.rhs, *(given.condition for given in statement.given)
    events = tuple({event: None for each in everything for event in _events(each)})
    for law in laws:
        if fault := _fault_of(law, statement.given, events):
            return f"the law of {show(law.condition.variable)} {fault}"
    return ""


@lru_cache(maxsize=4096)
def _events(expression: Basic) -> list[Event]:
    """Those whose values are plain, and move with no index but the variable's own."""
    ranged = Symbols(expression).bound
    return [
        node
        for node in parts(expression)
        if isinstance(node, Event) and not node.value.has(Random)
        if not node.value.has(*ranged.difference(node.variable.indices))
    ]


@lru_cache(maxsize=1024)
def _fault_of(law: Given, given: tuple[Given, ...], events: tuple[Event, ...]) -> str:
    family = getattr(law.condition.formula, "distribution", None)
    if isinstance(family, MultivariateNormal):
        return _fault_of_normal(law.condition, family, given)
    return next(filter(None, map(_fault, _Lowering(law, given, events).cases())), "")


def _fault_of_normal(law: Law, family: MultivariateNormal, given: tuple[Given, ...]) -> str:
    """Its mass is 1 wherever its covariance is positive definite."""
    mean, covariance = family.args
    if covariance.has(Random) or any(u.name == law.variable.name for u in randoms_in(mean)):
        return "must have a covariance that is not random, and a mean that does not depend on it"
    plain = tuple(each for each in given if not each.condition.has(Random))
    is_definite = sp.Piecewise((1, sp.Q.positive_definite(covariance)), (0, True), evaluate=False)
    found = _attack(Statement(is_definite, "==", sp.S.One, plain), SIGN_WORK)
    return (
        f"must have a positive definite covariance, but not at {found.listing()}" if found else ""
    )


@lru_cache(maxsize=1024)
def _fault(case: LawCase) -> str:
    variable, density, given, is_reached, is_vector = case
    total = sp.Sum if variable.is_integer else sp.Integral
    line = (variable, -sp.oo, sp.oo)
    if not is_vector:
        mass = total(density, line)
    elif factored := _entry_by_entry(density, variable):
        base, index, product_over, varied = factored
        given = (*given, Given(sp.Gt(base, 0, evaluate=False)))
        entry = IndexedBase(variable.name, **variable.assumptions0)[index]
        apart = base * product_over(varied.xreplace({variable: entry}) / base)
        if _attack(Statement(density, "==", apart, given, True), SIGN_WORK):
            return _NOT_A_PRODUCT
        mass = base * product_over(total(varied, line) / base)
    else:
        return _NOT_A_PRODUCT
    if not is_reached:
        mass = sp.exp(sp.log(mass, evaluate=False), evaluate=False)  # defined where positive
    elif found := _attack(Statement(density, ">=", sp.S.Zero, given, True), SIGN_WORK):
        return f"must not be negative, but it is {found.lhs} at {found.listing()}"
    if found := _attack(Statement(mass, "==", sp.S.One, given, not is_reached), MASS_WORK):
        place = f" at {found.listing()}" if found.values else ""
        return f"must have mass 1, but its mass is {found.lhs}{place}"
    return ""


def _entry_by_entry(density: Basic, variable: Symbol) -> tuple[Any, Symbol, Callable, Any] | None:
    """The density at a fixed vector; an index, and the product over it; and the density with
    that one entry as the variable. A product of factors is known from these."""
    entries = [u for u in parts(density) if u.is_Indexed and u.base.name == variable.name]
    places = {entry.indices for entry in entries}
    limits = (limit for u in parts(density) if isinstance(u, Ranged) for limit in u.args[1:])
    ranges = {limit[0]: tuple(limit[1:]) for limit in limits if (limit[0],) in places}
    fixed = sorted(at[0] for at in places if len(at) == 1 and at[0].is_Integer)
    spans = {*ranges.values()} | ({(fixed[0], fixed[-1])} if fixed else set())
    if len(spans) != 1 or len(ranges) + len(fixed) != len(places):
        return None
    index, span = Symbol("entry", integer=True), spans.pop()
    others = Symbol(f"{variable.name}′", **variable.assumptions0)
    base = density.xreplace(dict.fromkeys(entries, others))
    chosen = {u: sp.KroneckerDelta(u.indices[0], index) for u in entries}
    varied = density.xreplace(
        {u: others + is_it * (variable - others) for u, is_it in chosen.items()}
    )
    return base, index, lambda factor: sp.Product(factor, (index, *span)), varied


def _attack(statement: Statement, work: int) -> Counterexample | None:
    try:
        with budget(_LIMIT):
            search = search_for(statement)
            if (found := search.run(work, thorough=True)) is None:
                return None
            return describe(search, *shrink(search, found))
    except NO_VALUE:
        return None


class _Lowering:
    def __init__(self, law: Given, given: tuple[Given, ...], events: tuple[Event, ...]) -> None:
        self.law: Law = law.condition
        self.given, self.events = given, events
        self.rules = {
            rule.args[0].name: Given(rule, each.every)
            for each in given
            if isinstance(rule := each.condition, Law)
            or (is_definition(rule) and isinstance(rule.lhs, Random))
        }
        randoms = [random for each in given for random in randoms_in(each.condition)]
        whole = {random.name for random in randoms if not random.indices}
        self.vectors = whole & {random.name for random in randoms if random.indices}

    def cases(self) -> Iterator[LawCase]:
        law, own = self.law, self.law.variable
        variable = Symbol(own.name, **_kind(own))
        body = sp.Tuple(law.formula, law.where)
        is_vector = own.name in self.vectors and not own.indices
        if not is_vector:
            body = body.xreplace({own: variable})
            if any(random.name == own.name for random in randoms_in(body)):
                return
        else:
            entries = IndexedBase(own.name, **_kind(own))
            uses = (random for random in randoms_in(body) if random.name == own.name)
            body = body.xreplace({u: entries[u.indices] if u.indices else entries for u in uses})
        body = self.without_equations(body)
        support = self.support(body)
        for values, is_reached in self.choices(body, support):
            formula, where = self.numeric(body, values)
            density = sp.Piecewise((formula, where), (0, True), evaluate=where in (True, False))
            given = [Given(self.numeric(g.condition, values), g.every) for g in support]
            yield LawCase(
                variable,
                density,
                self.related(density, given),
                is_reached,
                is_vector,
            )

    def without_equations(self, node: Basic, seen: tuple[str, ...] = ()) -> Any:
        rule = self.rules.get(node.name) if isinstance(node, Random) else None
        if rule is None or isinstance(rule.condition, Law) or node.name in seen:
            return rebuilt(node, (self.without_equations(part, seen) for part in node.args))
        defined, formula = rule.condition.args
        return self.without_equations(_at(formula, defined, node), (*seen, node.name))

    def support(self, body: Basic) -> list[Given]:
        """What the laws of the variables in it, and relations between them, say of their values."""
        names, found = sorted(_outside_calls(body)), []
        for name in names:
            if (rule := self.rules.get(name)) and isinstance(law := rule.condition, Law):
                inside = self.without_equations(sp.Tuple(law.where, law.formula))
                found.append(Given(inside[0], rule.every))
                found.append(Given(sp.Gt(inside[1], 0, evaluate=False), rule.every))
                names += [r.name for r in randoms_in(inside) if r.name not in names]
        known = {*names, *(random.name for random in randoms_in(body))}
        for each in self.given:
            mentioned = {random.name for random in randoms_in(each.condition)}
            is_relation = _is_plain(each.condition) and not is_definition(each.condition)
            if mentioned and mentioned <= known and is_relation:
                found.append(each)
        return found

    def choices(self, body: Basic, support: list[Given]) -> Iterator[tuple[dict[str, Event], bool]]:
        """Which variables take an event's value, and whether the others are sure to take any."""
        inside = sp.Tuple(body, *(each.condition for each in support))
        direct = _outside_calls(inside)
        names = dict.fromkeys(random.name for random in randoms_in(inside))
        free = [name for name in names if name not in self.rules or name not in direct]
        options = {name: [e for e in self.events if e.variable.name == name] for name in free}
        observed = [events for events in options.values() if events]
        for _, events in zip(range(MAX_COMBINATIONS), product(*observed), strict=False):
            values = {event.variable.name: event for event in events}
            yield values, len(values) == len(free)
        if not direct.isdisjoint(values):
            yield {name: event for name, event in values.items() if name not in direct}, False

    def numeric(self, node: Basic, values: dict[str, Event]) -> Any:
        if not isinstance(node, Random):
            return rebuilt(node, (self.numeric(part, values) for part in node.args))
        if event := values.get(node.name):
            value = _at(event.value, event.variable, node)
            further = node.indices[len(event.variable.indices) :]
            if isinstance(value, IndexedBase):
                return value[further] if further else value
            return Named(show(node), value)  # so that SymPy cancels nothing
        if node.indices or node.name in self.vectors:
            array = IndexedBase(node.name, **_kind(node))
            return array[node.indices] if node.indices else array
        return Symbol(node.name, **_kind(node))

    def related(self, density: Basic, lowered: list[Given]) -> tuple[Given, ...]:
        """Only what bears on the density, so that other steps find its result ready."""
        plain = [each for each in self.given if not each.condition.has(Random)]
        items = [(g, set(compiled(g.condition, g.every).variables)) for g in plain + lowered]
        groups = connected([*items, (None, set(compiled(density).variables))])
        return tuple(filter(None, groups[-1][0]))


def _kind(random: Random) -> dict[str, bool]:
    return {"integer": True} if random.kind == "discrete" else {"real": True}


def _at(expression: Basic, member: Random, other: Random) -> Basic:
    """What is said of one member of a family, said of another."""
    pairs = zip(member.indices, other.indices, strict=False)
    return substituted(expression, {old: new for old, new in pairs if old.is_Symbol})


def _outside_calls(node: Basic) -> set[str]:
    """Of an unknown function, the assumptions speak only at the values of events."""
    return {u.name for u in parts(node, stop=AppliedUndef | Random) if isinstance(u, Random)}


def _is_plain(condition: Basic) -> bool:
    """It is about the variables' values, and not about their distribution."""
    ours = (u for u in parts(condition) if str(type(u).__module__).startswith("lossproof"))
    return all(isinstance(node, Random | Named | Defined) for node in ours)
