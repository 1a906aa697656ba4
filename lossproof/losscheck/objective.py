"""A loss, written over the arguments that its code takes."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import sympy as sp

from lossproof.language.scoping import Symbols


class ArrayEntry(sp.Function):
    """`ArrayEntry(n, *indices)`: one number of the callable's argument n."""

    is_real = True
    position = property(lambda self: int(self.args[0]))
    indices = property(lambda self: self.args[1:])


class Masked(sp.Function):
    """`Masked(term, *masks)`: the term, or 0 where a mask is 0."""


class InverseEntry(sp.Function):
    """`InverseEntry(table, row, column)`. A table is a double sum whose terms are a matrix."""


class TableDeterminant(sp.Function):
    """Of a table."""


class Conditioning(sp.Function):
    """A table's smallest eigenvalue over its largest, or 0 if it is not symmetric."""


@dataclass(frozen=True)
class ArrayAxis:
    index: sp.Symbol
    first: int
    length: sp.Expr

    @property
    def limits(self) -> tuple[sp.Symbol, int, sp.Expr]:
        return self.index, self.first, self.first + self.length - 1


@dataclass(frozen=True)
class Argument:
    name: str
    written: sp.Expr  # as in the derivation, whose declarations it carries
    axes: tuple[ArrayAxis, ...]
    learned: bool  # whether it depends on the parameters. What does not is data.
    is_mask: bool = False  # of zeros and ones
    default: float | None = None  # its value throughout, if the code does not take it
    fill: float | None = None  # a mask that is not passed: the target has this where it is 0

    @property
    def lengths(self) -> tuple[sp.Expr, ...]:
        return tuple(axis.length for axis in self.axes)

    @property
    def left_out(self) -> str:
        """What a mask leaves out."""
        where = f"{self.name} is 0" if self.fill is None else f"the target is {self.fill:g}"
        return f"entries where {where}"


@dataclass(frozen=True)
class Objective:
    """`expression` is smallest at the optimum. It and `conditions` are written in `ArrayEntry`s."""

    name: str
    formula: str
    derived: bool  # or merely given
    expression: sp.Expr
    arguments: tuple[Argument, ...]
    target: int | None  # its position
    conditions: tuple[sp.Basic, ...]
    hyperparameters: Mapping[sp.Symbol, float | None]  # with the derivation's values
    pinned: frozenset[sp.Symbol]  # those that the code must have too
    variant: str = ""  # how `expression` departs from `formula`, in a way that is accepted

    @property
    def call(self) -> str:
        return f"loss({', '.join(a.name for a in self.arguments if a.fill is None)})"

    @property
    def anchor(self) -> int:
        """The argument whose first axis counts the rows."""
        return self.target or 0

    @property
    def rows(self) -> sp.Expr | None:
        return next(iter(self.arguments[self.anchor].lengths), None)

    @cached_property
    def classes(self) -> ArrayAxis | None:
        """The axis of the prediction that the target picks from, if the target is a label."""
        for entry in self.expression.atoms(ArrayEntry):
            for axis, index in zip(self.arguments[entry.position].axes, entry.indices, strict=True):
                if isinstance(index, ArrayEntry) and index.position == self.target:
                    return axis
        return None

    @cached_property
    def joint_factor(self) -> sp.Expr | None:
        """Such as σ²/τ² in ridge: a product that is all that the loss shows of several symbols."""
        symbols = set(self.hyperparameters)
        factors = {
            sp.Mul(*(u for u in node.args if u.free_symbols and u.free_symbols <= symbols))
            for node in self.expression.atoms(sp.Mul)
        } - {1}
        if len(factors) != 1 or not (factor := factors.pop()).is_Mul:
            return None
        rest = self.expression.replace(
            lambda u: u.is_Mul and set(factor.args) <= set(u.args), lambda u: u / factor
        )
        return None if rest.has(*symbols) else factor if sp.numer(factor) != 1 else 1 / factor

    def entry(self, position: int) -> ArrayEntry:
        return ArrayEntry(position, *(axis.index for axis in self.arguments[position].axes))

    def mapped(self, position: int, change: Callable[..., Any]) -> sp.Expr:
        """The expression, with every entry of one argument changed."""
        entries = (e for e in self.expression.atoms(ArrayEntry) if e.position == position)
        return self.expression.xreplace({entry: change(entry) for entry in entries})

    def with_mask(self, name: str, axes: tuple[ArrayAxis, ...], fill: float | None) -> Objective:
        """With one more argument, which leaves terms out of every sum along these axes."""
        mask = Argument(name, sp.Dummy(), axes, learned=False, is_mask=True, fill=fill)
        along = [n for n, u in enumerate(self.arguments) if u.lengths[: len(axes)] == mask.lengths]

        def masked(total: sp.Sum) -> sp.Sum:
            entries = (u for u in total.function.atoms(ArrayEntry) if u.position in along)
            subscripts = {entry.indices[: len(axes)] for entry in entries}
            free, bound = free_symbols(total.function), set(total.variables)
            own = [u for u in subscripts if set(u) <= free and set(u) & bound]
            masks = (ArrayEntry(len(self.arguments), *indices) for indices in own)
            return sp.Sum(Masked(total.function, *masks), *total.limits)

        expression = self.expression.replace(lambda node: isinstance(node, sp.Sum), masked)
        return replace(self, expression=expression, arguments=(*self.arguments, mask))

    def terms(self, sizes: Mapping[Any, float], width: int = 1) -> int:
        """How many terms the deepest sums have. A length that is not in `sizes` is `width`."""

        def count(node: Any) -> float:
            limits = node.limits if isinstance(node, sp.Sum | sp.Product) else ()
            own = (sizes.get(s, width) for limit in limits for s in limit[2].free_symbols)
            return math.prod(own) * max(map(count, node.args), default=1)

        return int(count(self.expression))


def free_symbols(*expressions: sp.Basic) -> set[sp.Symbol]:
    return set(Symbols(*expressions).free)


def free_indices(condition: sp.Basic) -> dict[sp.Symbol, tuple[int, int]]:
    """Each index that no sum binds, with the argument and the axis that it runs along."""
    free = free_symbols(condition)
    return {
        index: (entry.position, axis)
        for entry in sorted(condition.atoms(ArrayEntry), key=str)
        for axis, index in enumerate(entry.indices)
        if index in free
    }
