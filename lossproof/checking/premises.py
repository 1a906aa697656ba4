"""What a proof used that is in no assumption: declarations, and what was taken for granted."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from sympy import Basic, Indexed, IndexedBase, Integral, Pow, Symbol
from sympy.core.function import AppliedUndef
from sympy.matrices.expressions.matexpr import MatrixElement

from lossproof.kernel import Theorem
from lossproof.kernel.logic import Claim, Goal, Granted, Problem
from lossproof.kernel.reading import SIGNS, Declared
from lossproof.kernel.terms import Atom, Term
from lossproof.language import Random, Statement, strict
from lossproof.language.scoping import Ranged, parts
from lossproof.notation.terms import to_relation
from lossproof.notation.text import show
from lossproof.notation.typeset import SYMBOLS

IS_INTEGER = "∈ ℤ"
_SIGNS = {signs: f"{SYMBOLS[relation]} 0" for relation, signs in SIGNS.items()}
# The rules that hold only of integers, apart from those about ranges.
_INTEGER_RULES = {"next_integer", "floor_value", "floor_shift", "alternate", "induction", "law"}


def declarations(statement: Statement, theorem: Theorem) -> tuple[str, ...]:
    """Such as "σ > 0" and "n ∈ ℤ". An index or a count is an integer without saying."""
    sources = dict.fromkeys(assumption.source for assumption in theorem.uses)
    declared = (source for source in sources if isinstance(source, Declared))
    signs = [f"{show(source.name)} {_SIGNS[source.signs]}" for source in declared]
    return *signs, *(f"{show(name)} {IS_INTEGER}" for name in _integers_used(statement, theorem))


def granted(problem: Problem) -> tuple[str, ...]:
    sources = (assumption.source for assumption in problem.assumptions)
    return tuple({_worded(s.goal): None for s in sources if isinstance(s, Granted)})


def _worded(goal: Goal | str) -> str:
    if isinstance(goal, str):
        return goal
    branches = (claim for claim in goal.hypotheses if claim.free.isdisjoint(goal.fresh))
    where = " and ".join(show(to_relation(claim)) for claim in branches)
    return show(to_relation(goal.claim)) + (f" where {where}" if where else "")


def _integers_used(statement: Statement, theorem: Theorem) -> list[str]:
    sides = statement.lhs, statement.rhs
    everything = list(parts(*sides, *(given.condition for given in statement.given)))
    places = [place for node in everything for place in _integer_places(node)]
    candidates = _integers(*sides) - _integers(*places)
    if not candidates:
        return []
    if sides[0] == sides[1]:
        return sorted(candidates)
    used = _integers(*(node.exp for node in parts(*sides) if _may_alternate(node)))
    for inference in theorem.proof.inferences:
        if inference.rule in _INTEGER_RULES:
            used |= {a.label.text for a in _leaves(inference.arguments) if a.head != "bound"}
    return sorted(candidates & used)


def _may_alternate(node: Basic) -> bool:
    """Such a power is real only at an integer exponent."""
    return isinstance(node, Pow) and not node.base.is_nonnegative


def _integer_places(node: Basic) -> Iterator[Basic]:
    if isinstance(node, Indexed | Random | MatrixElement):
        yield from node.indices
    elif node.is_Matrix:
        yield from map(strict, node.shape)
        yield from getattr(node, "indices", ())
    elif isinstance(node, Ranged) and not isinstance(node, Integral):
        yield from node.args[1:]


def _integers(*expressions: Basic) -> set[str]:
    things = (u for u in parts(*expressions) if isinstance(u, Symbol | IndexedBase | AppliedUndef))
    return {thing.name for thing in things if thing.is_integer}


def _leaves(arguments: Any) -> Iterator[Atom]:
    for argument in arguments:
        if isinstance(argument, Term | Atom | Claim):
            yield from argument.free
