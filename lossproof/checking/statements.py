"""Make a statement from what a user wrote: check its kind and its size."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from sympy import (
    And,
    Basic,
    Expr,
    Idx,
    Implies,
    Rational,
    Rel,
    Symbol,
    Tuple,
    false,
    true,
)
from sympy.logic.boolalg import Boolean

from lossproof.errors import InputError
from lossproof.kernel import TooLarge
from lossproof.language import (
    Fixed,
    ForAll,
    Independent,
    Law,
    MutuallyIndependent,
    Optimum,
    Random,
    Statement,
    as_condition,
    strict,
)
from lossproof.language.scoping import Symbols, parts

MAX_NODES = 50_000
MAX_DEPTH = 100
MAX_BITS = 10_000
RELATIONS = ("==", "!=", "<", "<=", ">", ">=")


class AlreadyDecided(InputError):
    """SymPy evaluated a relation as it was written, and its sides are lost."""


def is_condition(value: Any) -> bool:
    return isinstance(value, bool | Boolean) and not isinstance(value, Expr)


def as_claim(lhs: Any, rhs: Any, relation: Any) -> Statement:
    """From two sides and a relation, or from one SymPy relation."""
    if relation not in RELATIONS:
        raise ValueError(f"relation must be one of {', '.join(RELATIONS)}, not {relation!r}")
    if rhs is None and is_condition(lhs):
        if (whole := as_condition(lhs)) in (true, false):
            raise AlreadyDecided(
                f"SymPy had already turned the relation into {whole}, and its sides are lost: "
                'pass them apart, as in (a, b, relation="<=")'
            )
        if not isinstance(whole, Rel) or relation != "==":
            raise TypeError(f"a step is one relation, or two sides and `relation`, not {whole}")
        lhs, rhs, relation = whole.lhs, whole.rhs, whole.rel_op
    return Statement(as_side(lhs, "lhs"), relation, as_side(rhs, "rhs"))


def as_side(value: Any, name: str) -> Any:
    side = strict(value)
    is_point = isinstance(side, Tuple) and all(isinstance(part, Expr) for part in side)
    if not isinstance(side, Expr | Optimum) and not is_point:
        kind = type(side).__name__
        raise TypeError(f"{name} must be an expression, an ArgMax or an ArgMin, not a {kind}")
    return _without_idx(side)


def as_conditions(given: Any) -> tuple[Basic, ...]:
    """One condition or several. SymPy may already have decided one: True says nothing."""
    several = isinstance(given, Iterable) and not isinstance(given, str | Expr)
    conditions = tuple(map(as_condition, given if several else [given]))
    for condition in conditions:
        kinds = Boolean | Law | Independent | MutuallyIndependent | Fixed
        if not isinstance(condition, kinds) or isinstance(condition, Symbol):
            raise TypeError(f"a condition is a relation such as q < 1 or Eq(a, b), not {condition}")
    return tuple(_over_its_idx(condition) for condition in conditions if condition is not true)


def index_ranges(*sides: Any) -> tuple[Basic, ...]:
    """The bounds of each `Idx` that is free in these sides."""
    written = [side for side in sides if isinstance(side, Basic)]
    return tuple(bound for index in _free_idx(*written) for bound in _bounds(index))


def _idx_in(*expressions: Basic) -> dict[Idx, Symbol]:
    found = (node for node in parts(*expressions) if isinstance(node, Idx))
    return {index: Symbol(index.name, integer=True) for index in found}


def _without_idx(expression: Basic) -> Any:
    plain = _idx_in(expression)
    return expression.xreplace(plain) if plain else expression


def _free_idx(*expressions: Basic) -> list[Idx]:
    plain = _idx_in(*expressions)
    free = Symbols(*map(_without_idx, expressions)).free if plain else {}
    return [index for index, symbol in plain.items() if symbol in free]


def _bounds(index: Idx) -> list[Basic]:
    if index.lower is None:
        return []
    symbol = _without_idx(index)
    return [bound for bound in (symbol >= index.lower, symbol <= index.upper) if bound is not true]


def _over_its_idx(condition: Basic) -> Basic:
    """An `Idx` is an index whatever its name, so the condition holds throughout its range."""
    plain = _without_idx(condition)
    general = [u for u in _free_idx(condition) if _without_idx(u) in Symbols(plain).subscripts]
    if not general:
        return plain
    bounds = And(*(bound for index in general for bound in _bounds(index)))
    is_guarded = bounds is not true and isinstance(plain, Boolean) and not plain.has(Random)
    return ForAll(
        tuple(map(_without_idx, general)), Implies(bounds, plain) if is_guarded else plain
    )


def require_small(*expressions: Basic) -> None:
    """Measured without recursion, and once per shared part, so that this itself cannot blow up."""
    measured: dict[int, tuple[int, int]] = {}
    pending = [(expression, expression.args) for expression in expressions]
    kept = []  # an id is only good while its object lives
    while pending:
        node, parts = pending[-1]
        if missing := [(part, part.args) for part in parts if id(part) not in measured]:
            pending += missing
            continue
        kept.append(pending.pop())
        size = 1 + sum(measured[id(part)][0] for part in parts)
        depth = 1 + max((measured[id(part)][1] for part in parts), default=0)
        if depth > MAX_DEPTH:
            raise TooLarge(f"an expression is nested deeper than the limit of {MAX_DEPTH}")
        if isinstance(node, Rational) and max(abs(node.p), node.q).bit_length() > MAX_BITS:
            raise TooLarge(f"a number has more bits than the limit of {MAX_BITS:,}")
        if size > MAX_NODES:
            raise TooLarge(f"an expression has more parts than the limit of {MAX_NODES:,}")
        measured[id(node)] = size, depth
