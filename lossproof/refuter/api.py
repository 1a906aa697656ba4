"""The refuter's public functions."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from sympy import Add

from lossproof.language import Optimum, Statement
from lossproof.language.scoping import Symbols
from lossproof.refuter.assumptions import components
from lossproof.refuter.counterexample import Counterexample
from lossproof.refuter.display import describe, describe_dispute
from lossproof.refuter.evaluator import compiled
from lossproof.refuter.hunt import search_for
from lossproof.refuter.limits import GAVE_UP, NO_VALUE, budget
from lossproof.refuter.moments.model import takes_moments
from lossproof.refuter.optimisers import dispute
from lossproof.refuter.shrink import shrink
from lossproof.refuter.worlds.examples import is_inhabited

_QUICK, _QUICK_WITH_DENSITIES, _THOROUGH = 2_000, 4_000, 400_000
_QUICK_WITH_INTEGRALS = 8_000


def has_example(statement: Statement) -> bool:
    """Whether some values were found that certainly meet all assumptions and declarations."""
    sides = [s.objective if isinstance(s, Optimum) else s for s in (statement.lhs, statement.rhs)]
    try:
        with budget(_THOROUGH):
            if not all(is_inhabited(compiled(side).variables) for side in sides):
                return False
            programs = tuple(map(compiled, sides))
            if takes_moments(programs):
                return all(each.witness() for each in components(statement.given, (), programs))
            if not all(component.witness() for component in components(statement.given)):
                return False
            # The values that the sides give to random variables must fit the laws too.
            with suppress(*GAVE_UP):
                return all(each.witness() for each in components(statement.given, (), programs))
            return True
    except GAVE_UP:
        return False


def example_of(statement: Statement) -> dict[str, Any] | None:
    """Values that certainly meet the assumptions, found without evaluating the sides."""
    conditions = (given.condition for given in statement.given if not given.every)
    symbols = Symbols(statement.lhs, statement.rhs, *conditions).free
    total = Add(*(symbol for symbol in symbols if symbol.is_Symbol and symbol.is_real))
    found = find_counterexample(Statement(total, "!=", total, statement.given), thorough=False)
    return found.values if found else None


def find_counterexample(statement: Statement, *, thorough: bool) -> Counterexample | None:
    """A small certified counterexample, or None. None is no evidence that the step holds."""
    if not has_example(statement):
        return None
    try:
        with budget(2 * _THOROUGH if thorough else _THOROUGH // 2):
            search = search_for(statement)
            question = search.question
            quick = _QUICK_WITH_DENSITIES if question.has_densities else _QUICK
            if any(program.has_integrals for program in question.programs):
                quick = _QUICK_WITH_INTEGRALS
            found = search.run(_THOROUGH if thorough else quick, thorough=thorough)
        if found is None:
            return None
        smallest = shrink(search, found)
        if smallest[1].failure != "ranking":
            with budget(10 * _THOROUGH):
                return describe(search, *smallest)
        shown = dispute(search, smallest, found)
        with budget(10 * _THOROUGH):
            return describe_dispute(search, shown) if shown else describe(search, *smallest)
    except NO_VALUE:
        return None
