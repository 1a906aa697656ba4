"""`ArgMin(objective, w) = value`, as the ordinary statements that it comes to."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from sympy import (
    And,
    Basic,
    IndexedBase,
    Ne,
    Piecewise,
    Rel,
    S,
    Subs,
    Symbol,
    Tuple,
    ZeroMatrix,
)
from sympy.logic.boolalg import Boolean

from lossproof.checking.letters import Doubt
from lossproof.checking.slips import declared_sign
from lossproof.language import ArgMin, Given, Optimum, Statement
from lossproof.language.matrices import AsMatrix
from lossproof.language.scoping import Symbols, parts, substituted
from lossproof.notation.text import show


class Obligations(NamedTuple):
    allowed: tuple[Statement, ...]  # the value meets each constraint
    no_better: Statement
    all_worse: tuple[Statement, ...]  # each where one parameter is not at its value
    elsewhere: tuple[Given, ...]  # the assumptions of these that nobody wrote


def names_an_optimiser(statement: Statement) -> bool:
    return isinstance(statement.lhs, Optimum) != isinstance(statement.rhs, Optimum)


def obligations(statement: Statement) -> Obligations:
    """Raises `Doubt` where the statement has no clear meaning."""
    optimum, value = statement.lhs, statement.rhs
    if isinstance(value, Optimum):
        optimum, value = value, optimum
    values = tuple(value) if isinstance(value, Tuple) else (value,)
    if statement.relation != "==":
        raise Doubt("an optimum can only be equal to a value")
    if len(values) != len(optimum.over):
        raise Doubt(f"the optimum is over {len(optimum.over)} parameters: give a value for each")
    point = dict(zip(optimum.over, map(_fitted, optimum.over, values), strict=True))
    for parameter, at in point.items():
        if isinstance(parameter, IndexedBase) or parameter.is_Indexed:
            raise Doubt("an optimiser is a symbol's value or a MatrixSymbol's, not an array's")
        if _mentions(at, point):
            raise Doubt(f"the optimiser {show(at)} mentions what is optimised")
        if parameter.is_integer and not at.is_integer:
            raise Doubt(f"{show(parameter)} is an integer, and {show(at)} is not known to be one")
    free = tuple(given for given in statement.given if not _mentions(given.condition, point))
    allowed = (
        Statement(_at(condition.lhs, point), condition.rel_op, _at(condition.rhs, point), free)
        for condition in _constraints(statement, point)
    )
    order = ">" if isinstance(optimum, ArgMin) else "<"
    no_better = replace(
        statement, lhs=optimum.objective, relation=f"{order}=", rhs=_at(optimum.objective, point)
    )
    elsewhere = tuple(Given(Ne(w, at, evaluate=False)) for w, at in point.items())
    all_worse = (replace(no_better, relation=order, given=(*statement.given, e)) for e in elsewhere)
    return Obligations(tuple(allowed), no_better, tuple(all_worse), elsewhere)


def _fitted(parameter: Any, value: Any) -> Any:
    """SymPy puts nothing but a matrix in a matrix's place."""
    if not parameter.is_Matrix or value.is_Matrix:
        return value
    return ZeroMatrix(*parameter.shape) if value is S.Zero else AsMatrix(value)


def _mentions(expression: Basic, point: dict[Any, Any]) -> bool:
    matrices = (node for node in parts(expression) if node.is_Matrix)
    return not point.keys().isdisjoint([*Symbols(expression).free, *matrices])


def _at(expression: Basic, point: dict[Any, Any]) -> Any:
    """`Subs` where it can stand, since it cancels nothing and leaves derivatives whole."""
    reals = {w: at for w, at in point.items() if w.is_Symbol and not w.is_integer}
    rest = substituted(expression, {w: at for w, at in point.items() if w not in reals})
    return Subs(rest, tuple(reals), tuple(reals.values())) if _mentions(rest, reals) else rest


def _constraints(statement: Statement, point: dict[Any, Any]) -> Iterator[Rel]:
    for parameter in (w for w in point if w.is_Symbol):
        if sign := declared_sign(parameter):
            yield Rel(point[parameter], 0, sign, evaluate=False)
    for given in statement.given:
        # Renamed, because another assumption may bound an index of the same name.
        apart = {u: Symbol(f"{u.name}′", **u.assumptions0) for u in given.every}
        whole = substituted(given.condition, apart)
        for condition in whole.args if isinstance(whole, And) else [whole]:
            if not _mentions(condition, point):
                continue
            if not isinstance(condition, Boolean):
                raise Doubt(
                    f"{show(condition)} mentions what is optimised: use a random variable "
                    "there (Theta, not theta), and condition on it"
                )
            if not isinstance(condition, Rel):
                condition = Rel(Piecewise((1, condition), (0, True)), S.One, evaluate=False)
            yield condition
