"""Make a statement from what a user wrote: check its size, and see which indices are general."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from sympy import (
    Basic,
    Expr,
    Indexed,
    IndexedBase,
    Integral,
    Product,
    Rational,
    Subs,
    Sum,
    Symbol,
    true,
)
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from lossproof.kernel import TooLarge
from lossproof.language import (
    At,
    Each,
    Given,
    Independent,
    Law,
    MutuallyIndependent,
    Optimum,
    Random,
    strict,
)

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
    conditions = tuple(map(strict, given if several else [given]))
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


def pinned(expression: Basic) -> Any:
    """The expression with each `Subs` as an `At`, which is safe to compare."""
    return expression.replace(lambda node: type(node) is Subs, lambda node: At(*node.args))


class Symbols:
    """How the symbols of some expressions occur."""

    def __init__(self, *expressions: Basic) -> None:
        self.free: dict[Symbol, None] = {}
        self.subscripts: set[Symbol] = (
            set()
        )  # free, and inside a subscript or a function's argument
        self.bound: set[Symbol] = set()
        for expression in expressions:
            self._visit(expression, frozenset(), False)

    def _visit(self, node: Basic, bound: frozenset[Symbol], subscript: bool) -> None:
        if isinstance(node, Symbol):
            if node not in bound:
                self.free[node] = None
                self.subscripts |= {node} if subscript else set()
        elif isinstance(node, Sum | Product | Integral | Each):
            for index, *ends in reversed(node.args[1:]):
                for end in ends:
                    self._visit(end, bound, subscript)
                bound |= {index}
                self.bound |= set() if isinstance(node, Integral) else {index}
            self._visit(node.args[0], bound, subscript)
        elif isinstance(node, Subs):
            self._visit(node.expr, bound.union(node.variables), subscript)
            self._visit(node.point, bound, subscript)
        elif isinstance(node, MutuallyIndependent):
            self._visit(node.given, bound, subscript)
        elif not isinstance(node, IndexedBase):
            for part in node.args:
                self._visit(
                    part, bound, subscript or isinstance(node, Indexed | Random | AppliedUndef)
                )

    def indices(self, symbols: Iterable[Symbol]) -> Iterator[Symbol]:
        """Of these symbols, i, j and k if they are integers, and any that a range runs over."""
        for symbol in symbols:
            whole = symbol.is_integer or not symbol.is_real
            if whole and (
                symbol in self.bound or (symbol.is_integer and symbol.name in _INDEX_NAMES)
            ):
                yield symbol


def quantify(conditions: Iterable[Basic], sides: Iterable[Basic]) -> tuple[Given, ...]:
    """A condition with a free index holds for every index.

    The exception is a bound such as i ≤ N, on an index that is free in the steps.
    """
    conditions, steps = tuple(conditions), Symbols(*sides)
    each = [Symbols(condition) for condition in conditions]
    steps.bound.update(*(own.bound for own in each))
    return tuple(
        Given(
            condition,
            tuple(s for s in steps.indices(own.free) if s in own.subscripts or s not in steps.free),
        )
        for condition, own in zip(conditions, each, strict=True)
    )
