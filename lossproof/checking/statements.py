"""Make a statement from what a user wrote: check its size, and see which indices are general."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from sympy import (
    And,
    Basic,
    Expr,
    Rational,
    Rel,
    Symbol,
    true,
)
from sympy.logic.boolalg import Boolean

from lossproof.kernel import TooLarge
from lossproof.language import (
    ForAll,
    Given,
    Independent,
    Law,
    MutuallyIndependent,
    Optimum,
    as_condition,
    is_whole,
    strict,
)
from lossproof.language.scoping import Symbols, parts

MAX_NODES = 50_000
MAX_DEPTH = 100
MAX_BITS = 10_000
RELATIONS = ("==", "!=", "<", "<=", ">", ">=")
_INDEX_NAMES = ("i", "j", "k")


def as_side(value: Any, name: str) -> Expr | Optimum:
    side = strict(value)
    if not isinstance(side, Expr | Optimum):
        kind = type(side).__name__
        raise TypeError(f"{name} must be an expression, an ArgMax or an ArgMin, not a {kind}")
    return side


def as_relation(relation: Any) -> str:
    if relation not in RELATIONS:
        raise ValueError(f"relation must be one of {', '.join(RELATIONS)}, not {relation!r}")
    return str(relation)


def as_conditions(given: Any) -> tuple[Basic, ...]:
    """One condition or several. SymPy may already have decided one: True says nothing."""
    several = isinstance(given, Iterable) and not isinstance(given, str | Expr)
    conditions = tuple(map(as_condition, given if several else [given]))
    for condition in conditions:
        kinds = Boolean | Law | Independent | MutuallyIndependent
        if not isinstance(condition, kinds) or isinstance(condition, Symbol):
            raise TypeError(f"a condition is a relation such as q < 1 or Eq(a, b), not {condition}")
    return tuple(condition for condition in conditions if condition is not true)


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


def indices(symbols: Iterable[Symbol], ranged: Collection[Symbol]) -> Iterator[Symbol]:
    """Of these symbols, i, j and k if they are integers, and any that a range runs over."""
    for symbol in symbols:
        is_named_so = symbol.is_integer and symbol.name in _INDEX_NAMES
        if is_named_so or (symbol in ranged and is_whole(symbol)):
            yield symbol


def general_indices(condition: Basic, steps: Symbols) -> tuple[Symbol, ...]:
    """A condition with a free index holds for every index.

    Outside a subscript that is so only if the index is not free in the steps, and the condition
    is more than a bound such as i ≤ N.
    """
    own = Symbols(condition)
    return tuple(
        index
        for index in indices(own.free, steps.bound)
        if index in own.subscripts or not (index in steps.free or _is_bound(condition))
    )


def _is_bound(condition: Basic) -> bool:
    if isinstance(condition, And):
        return all(map(_is_bound, condition.args))
    is_order = isinstance(condition, Rel) and condition.rel_op not in ("==", "!=")
    return is_order and all(
        part.is_Add or part.is_Mul or part.is_Rational or (part.is_Symbol and part.is_integer)
        for part in parts(*condition.args)
    )


def as_givens(condition: Basic, every: tuple[Symbol, ...]) -> tuple[Given, ...]:
    """The condition, with the variables of each `ForAll` in it moved to the front."""
    if isinstance(condition, ForAll):
        wider = tuple(dict.fromkeys((*every, *condition.variables)))
        return as_givens(condition.condition, wider)
    if isinstance(condition, And) and condition.has(ForAll):
        return tuple(given for part in condition.args for given in as_givens(part, every))
    return (Given(condition, every),)


def readings(conditions: Iterable[Basic], sides: Iterable[Basic]) -> dict[Given, Basic]:
    """Each condition as it is understood, and as it was written."""
    conditions, steps = tuple(conditions), Symbols(*sides)
    steps.bound |= Symbols(*conditions).bound
    return {
        given: condition
        for condition in conditions
        for given in as_givens(condition, general_indices(condition, steps))
    }


def quantify(conditions: Iterable[Basic], sides: Iterable[Basic]) -> tuple[Given, ...]:
    return tuple(readings(conditions, sides))
