"""Check one statement: the kernel may prove it, the refuter may break it, and both get a turn."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from sympy import false

from lossproof.checking.statements import (
    as_conditions,
    as_relation,
    as_side,
    readings,
    require_small,
)
from lossproof.checking.verdict import Location, Status, Verdict
from lossproof.errors import InternalError
from lossproof.kernel import KernelError, Theorem, TooLarge, Unsupported, conclude, read
from lossproof.kernel.logic import Problem
from lossproof.kernel.reading import SIGNS, Declared
from lossproof.language import Given, Optimum, Statement
from lossproof.notation.terms import to_relation, to_sympy
from lossproof.notation.text import show, show_claim
from lossproof.notation.typeset import SYMBOLS
from lossproof.prover import Outcome, search
from lossproof.refuter import Counterexample, find_counterexample, has_example

MAX_SHOWN = 400  # characters of what is left over
SHORT_TURN = 30_000  # units of work, enough for most true steps
_STACK = 6000  # frames that the deepest permitted expression needs
_SIGNS = {signs: f"{SYMBOLS[relation]} 0" for relation, signs in SIGNS.items()}


def prove(lhs: Any, rhs: Any, given: Any = (), *, relation: str = "==") -> Verdict:
    """Check that both sides are defined, real and equal wherever the assumptions allow.

    The sides are SymPy expressions, or two optima. A condition with a free index, such as
    `p[i] < 1`, holds for every index.

    >>> from sympy import Abs, sqrt, symbols
    >>> a, b = symbols("a b", real=True)
    >>> root = sqrt(a**2 - 2*a*b + b**2)
    >>> print(prove(root, a - b).status, prove(root, Abs(a - b)).status)
    refuted proved
    >>> prove(root, a - b, given=[a >= b, b > 1]).uses
    (a >= b,)
    """
    sides, conditions = (as_side(lhs, "lhs"), as_side(rhs, "rhs")), as_conditions(given)
    relation, location = as_relation(relation), caller()
    try:
        require_small(*sides, *conditions)
    except TooLarge as error:
        return Verdict(Status.UNKNOWN, None, str(error), location=location)
    written = readings(conditions, sides)
    verdict = check(Statement(sides[0], relation, sides[1], tuple(written)))
    uses = tuple(dict.fromkeys(written[given] for given in verdict.uses))
    return replace(verdict, uses=uses, location=location)


def caller() -> Location:
    """Where the function that asks this was called from."""
    frame = sys._getframe(2)
    return Location(frame.f_code.co_filename, frame.f_lineno)


def check(
    statement: Statement, earlier: tuple[Given, ...] = (), failed: frozenset[Given] = frozenset()
) -> Verdict:
    """The verdict's `uses` are `Given`s, and may include the `earlier` steps.

    A statement that rests on a `failed` step is at best unknown, and `uses` that step.
    """
    with _room_to_recurse():
        try:
            problem = read(replace(statement, given=statement.given + earlier))
        except (KernelError, TooLarge) as error:
            return _unreadable(statement, error)
        outcome, counterexample = _contest(statement, problem)
        if outcome.theorem:
            # The search is not trusted to have proved the statement that it was given.
            outcome = outcome._replace(theorem=conclude(problem, outcome.theorem.facts))
        used = outcome.theorem.uses if outcome.theorem else ()
        doubts = tuple(a.source for a in (*used, *outcome.consulted) if a.source in failed)
        if outcome.theorem and not doubts and not counterexample and has_example(statement):
            return _proved(statement, outcome.theorem)
        if outcome.theorem:
            counterexample = counterexample or find_counterexample(statement, thorough=True)
        if counterexample and outcome.theorem and not doubts:
            raise InternalError(f"{show_claim(statement)} was proved, and yet:\n{counterexample}")
        if counterexample:
            return Verdict(Status.REFUTED, statement, str(counterexample), counterexample)
        if doubts:
            return Verdict(Status.UNKNOWN, statement, "it rests on a step that fails", uses=doubts)
        return Verdict(Status.UNKNOWN, statement, _reason(statement, outcome))


def _contest(statement: Statement, problem: Problem) -> tuple[Outcome, Counterexample | None]:
    """Each side gets a short turn before either gets a long one."""
    counterexample = find_counterexample(statement, thorough=False)
    if counterexample:
        return search(problem, thorough=False, work=SHORT_TURN // 10), counterexample
    about_densities = any(assumption.kind != "claim" for assumption in problem.assumptions)
    outcome = search(problem, work=SHORT_TURN * (3 if about_densities else 1))
    if not outcome.theorem:
        counterexample = find_counterexample(statement, thorough=True)
        if outcome.limit and not counterexample:
            outcome = search(problem)
    return outcome, counterexample


def _proved(statement: Statement, theorem: Theorem) -> Verdict:
    sources = dict.fromkeys(assumption.source for assumption in theorem.uses)
    uses = tuple(source for source in sources if isinstance(source, Given))
    declared = (source for source in sources if isinstance(source, Declared))
    signs = tuple(f"{show(source.name)} {_SIGNS[source.signs]}" for source in declared)
    return Verdict(Status.PROVED, statement, uses=uses, declarations=signs, theorem=theorem)


def _unreadable(statement: Statement, error: Exception) -> Verdict:
    """What the kernel has no rules for may still be false."""
    counterexample = None
    if isinstance(error, Unsupported):
        counterexample = find_counterexample(statement, thorough=True)
    if counterexample:
        return Verdict(Status.REFUTED, statement, str(counterexample), counterexample)
    return Verdict(Status.UNKNOWN, statement, str(error))


def _reason(statement: Statement, outcome: Outcome) -> str:
    if any(given.condition is false for given in statement.given):
        return (
            "an assumption is plainly False: it contradicts a symbol's declaration, or it was "
            "written with == where Eq belongs"
        )
    if outcome.theorem or not has_example(statement):
        return "no example meets all the assumptions at once, so they may contradict each other"
    if outcome.limit:
        return outcome.limit
    if outcome.needs:
        condition = _short(show(to_relation(outcome.needs)))
        return f"needs {condition} to show that both sides are defined"
    if isinstance(statement.lhs, Optimum):
        reason = "no increasing map was found from one objective to the other"
    else:
        reason = f"left over: lhs - rhs = {_short(show(to_sympy(outcome.left_over)))}"
    missing = [_short(show(to_relation(claim))) for claim in outcome.missing]
    return reason + (f"; could not show {', '.join(missing)}" if missing else "")


def _short(text: str) -> str:
    return text if len(text) <= MAX_SHOWN else text[:MAX_SHOWN] + " ..."


@contextmanager
def _room_to_recurse() -> Iterator[None]:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + _STACK)
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
