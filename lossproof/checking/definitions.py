"""Equations that name an expression, as Eq(r[i], y[i] - f[i]) does.

While f is optimised, differentiated or integrated over, r must move with it. Held fixed, it would
pin f down, and anything at all could be proved of the one point that is left.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from sympy import (
    Add,
    Basic,
    Derivative,
    Implies,
    IndexedBase,
    Integral,
    MatrixSymbol,
    Mul,
    Rel,
    Subs,
    Symbol,
    Tuple,
)
from sympy.core.function import AppliedUndef

from lossproof.checking.cancelling import moving_terms
from lossproof.checking.letters import (
    Doubt,
    Member,
    Name,
    both_ways,
    carrier_of,
    carriers_in,
    conjuncts,
    is_variable,
    letters_in,
    real_letters_in,
)
from lossproof.checking.optimum import names_an_optimiser
from lossproof.checking.slips import SIGNS, declared_sign, require_no_slip, require_room_to_vary
from lossproof.checking.ties import Tie, idle_laws, stands_apart, tie_in_calculus, tie_in_optimum
from lossproof.language import Fixed, Given, Named, Optimum, Statement, is_whole
from lossproof.language.scoping import Ranged, Symbols, parts, rebuilt, substituted
from lossproof.notation.text import show
from lossproof.refuter import improper_law


def advice(given: Given) -> str:
    return (
        f"it is not clear what {show(given.condition)} holds fixed. Write a definition as "
        'Eq(name, value) or Named("name", value), and assume Fixed(...) of what does not move'
    )


class Definition(NamedTuple):
    given: Given
    name: Any
    value: Any
    is_reversed: bool  # the name is on the right

    @property
    def is_function(self) -> bool:
        """It gives a function at all its arguments, so it may be used anywhere."""
        arguments = self.name.args if isinstance(self.name, AppliedUndef) else ()
        general = {u for u in arguments if u in self.given.every and not is_whole(u)}
        return bool(arguments) and len(general) == len(arguments)

    @property
    def may_constrain(self) -> bool:
        """Eq(a, θ) and Eq(f(θ), g(θ)) are as likely to say where θ is."""
        is_call = isinstance(self.name, AppliedUndef)
        if is_call and (self.is_reversed or isinstance(self.value.as_coeff_Mul()[1], AppliedUndef)):
            return True
        return isinstance(self.value, Symbol | Member | MatrixSymbol)


class Unfolding(NamedTuple):
    """A statement in which each name is replaced by what it stands for, wherever that moves."""

    statement: Statement
    written: dict[Given, Given]  # each assumption, as it was before
    used: tuple[Definition, ...]
    gone: frozenset[str]  # names that no assumption speaks of any more
    ties: dict[Basic, Tie]  # what else may move under each operation

    def mentions_gone(self, lemma: Statement) -> bool:
        return not self.gone.isdisjoint(letters_in(lemma.lhs) | letters_in(lemma.rhs))


def unfold(statement: Statement) -> Unfolding:
    """Each `Fixed` is taken out of the statement. Raises `Doubt`."""
    fixed = frozenset(name for given in statement.given for name in _fixed_by(given))
    statement = replace(statement, given=tuple(g for g in statement.given if not _fixed_by(g)))
    written = {part: given for given in statement.given for part in conjuncts(given)}
    require_no_slip(statement, list(written), fixed)
    sides = Tuple(statement.lhs, statement.rhs)
    optima = [side for side in sides if isinstance(side, Optimum)]
    parameters = frozenset(carrier_of(u) for optimum in optima for u in optimum.over)
    if names_an_optimiser(statement):
        # The optimiser is given in terms of the data.
        named = {carrier_of(u[0][0]) for u in map(both_ways, written) if u and is_variable(u[0][0])}
        fixed |= letters_in(Tuple(*(u for u in sides if u not in optima))) - named - parameters
    unfolder = _Unfolder(list(written), fixed)
    active = {carrier_of(d.name): d for d in unfolder.candidates if d.is_function}
    objectives = Tuple(*(optimum.objective for optimum in optima))
    names, models = unfolder.names_in(objectives, parameters, active, is_fit=True)
    active |= names
    laws = idle_laws(sides, parameters, written)
    aside = models if laws and improper_law(statement) else models | laws
    written = {part: whole for part, whole in written.items() if part not in aside}
    defining = {definition.given: definition for definition in active.values()}
    for optimum in optima:
        unfolder.require_no_model(active, parameters, optimum.objective)
        constraints = (each for each in written if both_ways(each) and each not in defining)
        require_room_to_vary(constraints, optimum.over)
    unfolder.used |= {d: None for d in active.values() if not d.is_function}
    lhs, rhs = (unfolder.within(side, active) for side in (statement.lhs, statement.rhs))
    given = {}
    for part, whole in written.items():
        condition = _declared(defining[part]) if part in defining else part.condition
        if condition is not None:
            given[Given(unfolder.within(condition, active), part.every)] = whole
    moved = replace(statement, lhs=lhs, rhs=rhs, given=tuple(given))
    if optima and (tie := tie_in_optimum(moved, fixed)):
        unfolder.ties[optima[0]] = tie
    if not unfolder.used and not aside:
        return Unfolding(statement, {}, (), frozenset(), unfolder.ties)
    used = tuple(d._replace(given=written[d.given]) for d in unfolder.used)
    return Unfolding(moved, given, used, frozenset(active), unfolder.ties)


def _fixed_by(given: Given) -> tuple[str, ...]:
    return given.condition.names if isinstance(given.condition, Fixed) else ()


def _moving(variables: frozenset[str], active: dict[str, Definition]) -> frozenset[str]:
    return variables | {name for name, definition in active.items() if not definition.is_function}


def _without(names: dict[str, Definition], name: str) -> dict[str, Definition]:
    return {other: definition for other, definition in names.items() if other != name}


def _with_values(body: Basic, names: dict[str, Definition]) -> Tuple:
    """The formula, and the values of the names that it uses."""
    found = Tuple(body)
    for _ in names:
        found = Tuple(body, *(d.value for name, d in names.items() if name in letters_in(found)))
    return found


def _declared(definition: Definition) -> Basic | None:
    """What the name's declaration says of its value."""
    sign = declared_sign(definition.name)
    return Rel(definition.value, 0, sign, evaluate=False) if sign else None


class _Unfolder:
    def __init__(self, assumptions: list[Given], fixed: frozenset[str]) -> None:
        self.assumptions, self.fixed = assumptions, fixed
        self.used: dict[Definition, None] = {}
        self.ties: dict[Basic, Tie] = {}
        self.candidates = [
            Definition(given, name, value, bool(turn))
            for given in assumptions
            for turn, (name, value) in enumerate(both_ways(given))
            if isinstance(name, Name) and not name.is_integer and name not in given.every
            if carrier_of(name) not in letters_in(value) | fixed
        ]

    def names_in(
        self, body: Tuple, variables: frozenset[str], outer: dict[str, Definition], *, is_fit: bool
    ) -> tuple[dict[str, Definition], set[Given]]:
        """The names that move, and the models: equations such as y = w x + e, in a fit of y.

        A fit is an optimum or a derivative. Only there may an equation be a constraint or a model.
        """
        names = self.moving_with(variables, self.candidates)
        data, models = set(), set()
        for carrier, definition in names.items():
            others = _without(names, carrier)
            uses = [u for part in body if carrier in (u := letters_in(_with_values(part, others)))]
            is_mixed = is_fit and any(variables & letters for letters in uses)
            if definition.is_reversed and (is_mixed or not uses):
                data.add(definition.given)  # Eq(u + w, a) defines a in a formula of a without w
            if is_mixed and carrier not in outer:
                formula = _with_values(body, others)
                if cancelled := dict(self.cancelled(formula, carrier, variables, names | outer)):
                    data.add(definition.given)
                    if self.is_model(definition, formula, cancelled):
                        models.add(definition.given)
        kept = [definition for definition in self.candidates if definition.given not in data]
        return self.moving_with(variables, kept), models

    def is_model(self, equation: Definition, formula: Basic, cancelled: dict[Basic, Any]) -> bool:
        """Its name is only in residuals, and a letter of its own can take up any change."""
        residuals = frozenset(part for part, left in cancelled.items() if part.is_Add and not left)
        elsewhere = Tuple(formula, *(g.condition for g in self.assumptions if g != equation.given))
        own = carriers_in(equation.value).items()
        noise = {letter for letter, u in own if not declared_sign(u) and not u.is_integer}
        is_fitted = carrier_of(equation.name) not in letters_in(formula, residuals)
        return is_fitted and bool(noise - letters_in(elsewhere) - self.fixed)

    def cancelled(
        self, formula: Basic, name: str, variables: frozenset[str], active: dict[str, Definition]
    ) -> Iterator[tuple[Basic, Any]]:
        """Each part that loses a moving term when the name is replaced, and the terms it keeps."""
        rest, trial = _without(active, name), _Unfolder([], self.fixed)
        for part in (u for u in parts(formula) if isinstance(u, Add | Mul)):
            if name in letters_in(part) and _moving(variables, rest) & letters_in(part):
                old, new = (moving_terms(trial.within(part, u), variables) for u in (rest, active))
                if not new or any(name not in old[term] for term in old.keys() - new):
                    yield part, new

    @staticmethod
    def moving_with(
        variables: frozenset[str], candidates: list[Definition]
    ) -> dict[str, Definition]:
        found: dict[str, Definition] = {}
        for _ in candidates:
            for definition in candidates:
                moving = variables | found.keys()
                spent = any(other.given == definition.given for other in found.values())
                depends = moving & (
                    letters_in(definition.value) - set(map(str, definition.given.every))
                )
                if depends and not spent and carrier_of(definition.name) not in moving:
                    found[carrier_of(definition.name)] = definition
                elif depends and not spent and carrier_of(definition.name) in found:
                    first = found[carrier_of(definition.name)]
                    if first.name == definition.name and first.value != definition.value:
                        raise Doubt(f"{show(first.name)} is defined twice: use two names")
        return found

    def require_no_model(
        self, active: dict[str, Definition], variables: frozenset[str], body: Basic
    ) -> None:
        """Eq(y, X w + r) looks like a definition of y, but in a formula of r it is r that moves."""
        moving = _moving(variables, active)
        for given, name, value, _ in active.values():
            fitted = [term for term in Add.make_args(value) if moving & letters_in(term)]
            spare = real_letters_in(value, frozenset(fitted)) - moving - self.fixed
            is_model = not any(term.could_extract_minus_sign() for term in fitted)
            is_idle = carrier_of(name) not in letters_in(_with_values(body, active))
            if is_model and is_idle and stands_apart(spare, moving, body):
                raise Doubt(advice(given))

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
        written, is_slope = node.args[0], isinstance(node, Derivative)
        own_names, models = self.names_in(Tuple(written), variables, active, is_fit=is_slope)
        inner = own_names | active
        if is_slope:
            self.require_no_model(inner, variables, written)
        body = self.within(written, inner, bound)
        node = rebuilt(node, (body, *(self.within(part, active, bound) for part in node.args[1:])))
        aside = {definition.given for definition in inner.values()} | models
        aside |= idle_laws(body, variables, self.assumptions)
        free = [given for given in self.assumptions if given not in aside]
        moving = _moving(variables, own_names)
        if tie := tie_in_calculus(node, written, variables, moving, free, self.fixed):
            self.ties[node] = tie
        return node

    def _replaced(self, use: Any, active: dict[str, Definition], bound: frozenset[Basic]) -> Any:
        definition = active[carrier_of(use)]
        given, name, value, _ = definition
        values = _matched(definition, use, (self.within(u, active, bound) for u in _arguments(use)))
        loose = Symbols(value).free.keys() - (values or {}).keys()
        guarded = isinstance(given.condition, Implies)
        if values is None or guarded or not loose.isdisjoint({*bound, *given.every}):
            raise Doubt(advice(given))
        self.used[definition] = None
        value = self.within(value, _without(active, carrier_of(name)))
        if carrier_of(name) in letters_in(value):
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
