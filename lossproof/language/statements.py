"""Statements and their parts: optima, names and conditions."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from sympy import Basic, Expr, Idx, Indexed, IndexedBase, MatrixSymbol, Symbol, Tuple, sympify
from sympy.core.symbol import Str
from sympy.logic.boolalg import Boolean


def strict(value: Any) -> Any:
    """Turn a Python number into SymPy. Text is refused, because SymPy would run it."""
    try:
        return sympify(value, strict=True)
    except ValueError:
        kind = type(value).__name__
        raise TypeError(f"expected a SymPy expression, got {value!r} ({kind})") from None


def as_condition(condition: Any) -> Any:
    if isinstance(condition, bool):
        raise TypeError(
            f"a condition is just {condition}, which is what Python's == and != give: "
            "write Eq(a, b) or Ne(a, b)"
        )
    return strict(condition)


class Optimum(Basic):
    """Two optima are equal when their objectives rank every two parameter values alike."""

    def __new__(cls, objective: Any, *over: Symbol | IndexedBase) -> Optimum:
        if not isinstance(objective := strict(objective), Expr):
            raise TypeError(f"{cls.__name__}: the objective {objective} is not an expression")
        if not over:
            raise TypeError(f"{cls.__name__} needs a parameter: {cls.__name__}(objective, theta)")
        for parameter in over:
            if not isinstance(parameter, Symbol | IndexedBase | Indexed | MatrixSymbol):
                raise TypeError(f"{cls.__name__} runs over symbols or arrays, not {parameter!r}")
        return super().__new__(cls, objective, *over)

    objective = property(lambda self: self.args[0])
    over = property(lambda self: self.args[1:])


class ArgMax(Optimum):
    """`ArgMax(objective, *over)`: where the objective is largest."""


class ArgMin(Optimum):
    """`ArgMin(objective, *over)`: where the objective is smallest."""


class ForAll(Boolean):
    """`ForAll((u, v), condition)`: it holds at all values that their declarations allow.

    `ForAll(n, Implies(n >= 1, x[n] > 0))` narrows the values.
    """

    def __new__(cls, variables: Any, condition: Any) -> ForAll:
        listed = tuple(variables) if isinstance(variables, tuple | list | Tuple) else (variables,)
        if not listed or not all(isinstance(variable, Symbol | Idx) for variable in listed):
            raise TypeError(f"ForAll runs over one or more symbols, not {variables!r}")
        if not isinstance(condition := as_condition(condition), Basic) or isinstance(
            condition, Expr
        ):
            raise TypeError(f"ForAll takes a condition such as f(u) > 0, not {condition}")
        return Basic.__new__(cls, Tuple(*listed), condition)

    variables = property(lambda self: self.args[0])
    condition = property(lambda self: self.args[1])

    @property
    def free_symbols(self) -> set[Basic]:
        return self.condition.free_symbols - set(self.variables)


class Fixed(Basic):
    """`Fixed(a, x)`: these stay as they are while another letter is optimised or differentiated.

    Each is a symbol, a matrix, a function or a random variable. An entry stands for its array.
    """

    def __new__(cls, *letters: Any) -> Fixed:
        carriers = [u.base if isinstance(u, Indexed) else u for u in letters]
        if not carriers or not all(hasattr(carrier, "name") for carrier in carriers):
            raise TypeError(f"Fixed takes one or more symbols, arrays or matrices, not {letters!r}")
        return super().__new__(cls, *(Str(str(carrier.name)) for carrier in carriers))

    names = property(lambda self: tuple(name.name for name in self.args))


class Named(Expr):
    """`Named("MSE", value)` means `value` and prints as its name."""

    is_commutative = is_real = True

    def __new__(cls, name: str | Str, value: Any) -> Named:
        return super().__new__(cls, Str(str(name)), strict(value))

    name = property(lambda self: self.args[0].name)
    value = property(lambda self: self.args[1])


def is_whole(variable: Symbol) -> bool:
    """Whether a quantified variable runs over the integers."""
    return bool(variable.is_integer or not variable.is_real)


@dataclass(frozen=True)
class Given:
    """A condition that holds at all values of `every` that their declarations allow.

    One of `every` that is not declared real is an index, and so an integer.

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
    where_defined: bool = False  # then it says nothing where a side is undefined
