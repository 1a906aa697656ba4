"""Statements and their parts: optima, names and conditions."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from sympy import Basic, Expr, Indexed, IndexedBase, Subs, Symbol, sympify
from sympy.core.symbol import Str


def strict(value: Any) -> Any:
    """Turn a Python number into SymPy. Text is refused, because SymPy would run it."""
    try:
        return sympify(value, strict=True)
    except ValueError:
        kind = type(value).__name__
        raise TypeError(f"expected a SymPy expression, got {value!r} ({kind})") from None


class Optimum(Basic):
    """Two optima are equal when their objectives rank every two parameter values alike."""

    def __new__(cls, objective: Any, *over: Symbol | IndexedBase) -> Optimum:
        if not isinstance(objective := strict(objective), Expr):
            raise TypeError(f"{cls.__name__}: the objective {objective} is not an expression")
        if not over:
            raise TypeError(f"{cls.__name__} needs a parameter: {cls.__name__}(objective, theta)")
        for parameter in over:
            if not isinstance(parameter, Symbol | IndexedBase | Indexed):
                raise TypeError(f"{cls.__name__} runs over symbols or arrays, not {parameter!r}")
        return super().__new__(cls, objective, *over)

    objective = property(lambda self: self.args[0])
    over = property(lambda self: self.args[1:])


class ArgMax(Optimum):
    """`ArgMax(objective, *over)`: where the objective is largest."""


class ArgMin(Optimum):
    """`ArgMin(objective, *over)`: where the objective is smallest."""


class At(Subs):
    """`Subs`, compared part by part. SymPy's own calls different ones equal, which fools caches."""

    __eq__, __ne__, __hash__ = Basic.__eq__, Basic.__ne__, Basic.__hash__

    def _hashable_content(self) -> tuple[Basic, ...]:
        return self.args


class Named(Expr):
    """`Named("MSE", value)` means `value` and prints as its name."""

    is_commutative = is_real = True

    def __new__(cls, name: str | Str, value: Any) -> Named:
        return super().__new__(cls, Str(str(name)), strict(value))

    name = property(lambda self: self.args[0].name)
    value = property(lambda self: self.args[1])


@dataclass(frozen=True)
class Given:
    """A condition that holds at all integer values of `every` that their declarations allow.

    The condition is a SymPy relation or a Boolean of relations, an equation `Eq(Y[i], ...)`
    that defines one random variable by others, or a `Law` or an independence.
    """

    condition: Basic
    every: tuple[Symbol, ...] = ()


@dataclass(frozen=True)
class Statement:
    """Wherever the assumptions hold, both sides are defined, real, and so related."""

    lhs: Expr | Optimum
    relation: str  # one of ==, !=, <, <=, >, >=
    rhs: Expr | Optimum
    given: tuple[Given, ...] = ()
