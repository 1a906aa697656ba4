"""Which indices of a condition are general, so that it holds for all their values."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator

from sympy import And, Basic, Rel, Symbol

from lossproof.checking.line import Line
from lossproof.language import ForAll, Given, is_whole
from lossproof.language.scoping import Symbols, parts

_INDEX_NAMES = ("i", "j", "k")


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
        if index not in own.sizes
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


def read_in_order(lines: Iterable[Line]) -> dict[str, dict[str, tuple[Given, ...]]]:
    """For each line, the assumptions that it adds or makes more general, by label.

    Only the lines so far count, so a later line never changes an earlier verdict.
    """
    steps, assumptions = Symbols(), []
    general: dict[Basic, tuple[Symbol, ...]] = {}
    current: dict[str, tuple[Given, ...]] = {}
    changes: dict[str, dict[str, tuple[Given, ...]]] = {}
    for line in lines:
        ranged = len(steps.bound)
        if line.claim:
            steps.add(*line.parts)
        else:
            steps.bound |= Symbols(*line.parts).bound
            assumptions.append(line)
        changes[line.label] = {}
        for each in assumptions if len(steps.bound) > ranged else [line]:
            for condition in each.conditions:
                every = *general.get(condition, ()), *general_indices(condition, steps)
                general[condition] = tuple(dict.fromkeys(every))
            given = tuple(g for c in each.conditions for g in as_givens(c, general[c]))
            if not each.claim and current.get(each.label) != given:
                current[each.label] = changes[line.label][each.label] = given
    return changes
