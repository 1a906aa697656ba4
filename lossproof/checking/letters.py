"""The letters of a formula: its symbols, arrays, matrices, functions and random variables."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from sympy import (
    Add,
    And,
    Basic,
    Eq,
    Implies,
    Indexed,
    IndexedBase,
    Integral,
    Mul,
    Symbol,
    ZeroMatrix,
    exp,
)
from sympy.core.function import AppliedUndef
from sympy.matrices.expressions.matexpr import MatrixElement

from lossproof.language import Given, Moment, Named, Random, is_random
from lossproof.language.matrices import IndexedMatrix, MatrixVariable
from lossproof.language.scoping import Ranged, Symbols, parts

Name = Symbol | Indexed | AppliedUndef | MatrixVariable
Member = Indexed | IndexedMatrix
_Carrier = IndexedBase | AppliedUndef | MatrixVariable | Random


class Doubt(Exception):
    """It is not clear what the author meant, so the step is unknown."""


def equation_in(given: Given) -> Eq | None:
    condition = given.condition
    condition = condition.args[1] if isinstance(condition, Implies) else condition
    if not isinstance(condition, Eq) or not condition.has(Random):
        return condition if isinstance(condition, Eq) else None
    return condition if condition.has(Moment) and not is_random(condition) else None


def both_ways(given: Given) -> tuple[Any, ...]:
    """An equation's sides, both ways round. Nothing for any other assumption."""
    equation = equation_in(given)
    return () if equation is None else (equation.args, equation.args[::-1])


def is_zero(side: Basic) -> bool:
    return side == 0 or isinstance(side, ZeroMatrix)


def carrier_of(name: Any) -> str:
    """The name of a symbol, or of the array, matrix or function that this is a part of."""
    if isinstance(name, MatrixElement):
        return carrier_of(name.parent)
    return str(name.base.name if isinstance(name, Indexed) else name.name)


def is_variable(node: Basic) -> bool:
    """A name, or an entry of a matrix that has one."""
    return isinstance(node.parent if isinstance(node, MatrixElement) else node, Name)


@lru_cache(maxsize=4096)
def carriers_in(expression: Basic, hidden: frozenset[Basic] = frozenset()) -> dict[str, Any]:
    """Each free letter by its name, leaving out the `hidden` parts."""
    free, found = Symbols(expression).free, {}
    seen, waiting = set(hidden), [expression]
    while waiting:
        if (node := waiting.pop()) not in seen:
            seen.add(node)
            if isinstance(node, _Carrier) or node in free:
                found[carrier_of(node)] = node
            waiting += () if isinstance(node, IndexedBase) else node.args
    return found


def letters_in(expression: Basic, hidden: frozenset[Basic] = frozenset()) -> frozenset[str]:
    return frozenset(carriers_in(expression, hidden))


def real_letters_in(expression: Basic, hidden: frozenset[Basic] = frozenset()) -> frozenset[str]:
    """Without the whole numbers, which cannot move a little."""
    carriers = carriers_in(expression, hidden).items()
    return frozenset(name for name, u in carriers if isinstance(u, Random) or not u.is_integer)


def counts_in(*expressions: Basic) -> frozenset[str]:
    """The indices, the sizes of matrices and the ends of sums."""
    symbols = Symbols(*expressions)
    sums = (u for u in parts(*expressions) if isinstance(u, Ranged) and not isinstance(u, Integral))
    ends = Symbols(*(limits for node in sums for limits in node.args[1:])).free
    return frozenset(u.name for u in (*symbols.subscripts, *symbols.sizes, *ends) if u.is_integer)


def reach(links: Iterable[frozenset[str]], start: frozenset[str]) -> frozenset[str]:
    """The letters to which chains of links lead."""
    links, before = list(links), None
    while start != before:
        before, start = start, start.union(*(link for link in links if link & start))
    return start


def letters_by_term(body: Any) -> list[frozenset[str]]:
    """The letters of each term, as if sums, products and exponents were multiplied out."""
    if isinstance(body, Named):
        return letters_by_term(body.value)
    if isinstance(body, Ranged | exp):
        return letters_by_term(body.args[0])
    if isinstance(body, Add):
        return [term for part in body.args for term in letters_by_term(part)]
    if not isinstance(body, Mul):
        return [letters_in(body)]
    return [
        term.union(*(letters_in(other) for other in body.args if other is not factor))
        for factor in body.args
        for term in letters_by_term(factor)
    ]


def conjuncts(given: Given) -> Iterator[Given]:
    """An assumption's parts, if one of them is an equation."""
    is_split = isinstance(given.condition, And) and given.condition.has(Eq)
    for part in given.condition.args if is_split else [given.condition]:
        yield Given(part, given.every)
