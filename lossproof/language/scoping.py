"""Which symbols are free and which are bound. SymPy's own answers confuse the two."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from sympy import (
    Basic,
    Dummy,
    Identity,
    Indexed,
    IndexedBase,
    Integral,
    Lambda,
    MatrixSlice,
    Product,
    Subs,
    Sum,
    Symbol,
    Tuple,
)
from sympy.core.function import AppliedUndef
from sympy.matrices.expressions.matexpr import MatrixElement

from lossproof.language.matrices import MatrixVariable
from lossproof.language.probability import Each, MutuallyIndependent, Random
from lossproof.language.statements import ForAll

Ranged = Sum | Product | Integral | Each


def parts(*expressions: Basic, stop: Any = ()) -> Iterator[Any]:
    """Every distinct part of some trees, without entering parts of the type `stop`."""
    seen: dict[int, Basic] = {}  # an id is only good while its object lives
    waiting = list(reversed(expressions))
    while waiting:
        if id(node := waiting.pop()) not in seen:
            seen[id(node)] = node
            yield node
            if not isinstance(node, stop):
                waiting += reversed(node.args)


class Symbols:
    """How the symbols of some expressions occur."""

    def __init__(self, *expressions: Basic) -> None:
        self.free: dict[Symbol, None] = {}
        self.subscripts: set[Symbol] = set()  # free, and in a subscript or a function's argument
        self.bound: set[Symbol] = set()  # by a sum, a product or a range of events
        self.sizes: set[Symbol] = set()  # of matrices
        self.add(*expressions)

    def add(self, *expressions: Basic) -> None:
        for expression in expressions:
            self._visit(expression, frozenset(), False)

    def _visit(self, node: Basic, bound: frozenset[Symbol], subscript: bool) -> None:
        if isinstance(node, Symbol):
            if node not in bound:
                self.free[node] = None
                if subscript:
                    self.subscripts.add(node)
        elif isinstance(node, Ranged):
            for index, *ends in reversed(node.args[1:]):
                for end in ends:
                    self._visit(end, bound, subscript)
                bound |= {index}
                if not isinstance(node, Integral):
                    self.bound.add(index)
            self._visit(node.args[0], bound, subscript)
        elif isinstance(node, Subs):
            self._visit(node.expr, bound.union(node.variables), subscript)
            self._visit(node.point, bound, subscript)
        elif isinstance(node, ForAll | Lambda):
            self._visit(node.args[1], bound.union(node.variables), subscript)
        elif isinstance(node, MutuallyIndependent):
            self._visit(node.given, bound, subscript)
        elif isinstance(node, MatrixVariable | Identity):
            for size in node.shape:
                self.sizes |= size.free_symbols
                self._visit(size, bound, False)
            for index in node.args[3:]:
                self._visit(index, bound, True)
        elif isinstance(node, MatrixElement | MatrixSlice):
            for part in node.args:
                self._visit(part, bound, subscript or part is not node.parent)
        elif not isinstance(node, IndexedBase):
            subscript = subscript or isinstance(node, Indexed | Random | AppliedUndef)
            for part in node.args:
                self._visit(part, bound, subscript)


def rebuilt(node: Basic, args: Any) -> Any:
    """The node with other arguments. One that has not changed is not evaluated again."""
    args = tuple(args)
    if all(new is old for new, old in zip(args, node.args, strict=True)):
        return node
    return node.func(*args, evaluate=False) if node.is_Relational else node.func(*args)


def renaming_bound(node: Basic, rename: Callable[[Symbol, int], Symbol], depth: int = 0) -> Any:
    """Give each range's variable the symbol that `rename` makes of it and its depth."""
    if isinstance(node, Lambda):
        swap = {old: rename(old, depth + at) for at, old in enumerate(node.variables)}
        body = renaming_bound(node.expr, rename, depth + len(swap))
        return Lambda(tuple(swap.values()), body.xreplace(swap))
    if not isinstance(node, Ranged):
        return rebuilt(node, (renaming_bound(part, rename, depth) for part in node.args))
    body, *limits = (renaming_bound(part, rename, depth + len(node.args)) for part in node.args)
    for at, (old, *ends) in enumerate(limits):
        if not ends:
            continue  # an antiderivative's variable is free too
        swap = {old: rename(old, depth + at)}
        body, limits[:at] = body.xreplace(swap), [inner.xreplace(swap) for inner in limits[:at]]
        limits[at] = Tuple(swap[old], *ends)
    return node.func(body, *limits)


def substituted(expression: Basic, values: Mapping[Symbol, Basic]) -> Any:
    """Replace free symbols, all at once. No range captures a value."""
    if all(old == new for old, new in values.items()):
        return expression
    taken = {*values, *Symbols(*values.values()).free}

    def aside(old: Symbol, depth: int) -> Symbol:
        return Dummy(old.name, **old.assumptions0) if old in taken else old

    return renaming_bound(expression, aside).xreplace(values)
