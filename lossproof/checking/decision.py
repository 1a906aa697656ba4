"""Decide one statement: the kernel may prove it, the refuter may break it, and both get a turn."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

from sympy import false

from lossproof.checking.matrices import too_large_for_examples
from lossproof.checking.moments import granted_moments, missing_moment
from lossproof.checking.premises import declarations, granted
from lossproof.checking.shortfall import OPPOSITES, left_over, shortfall
from lossproof.checking.verdict import Status, Verdict
from lossproof.errors import InternalError
from lossproof.kernel import KernelError, Theorem, TooLarge, Unsupported, conclude, read
from lossproof.kernel.logic import Problem, granting
from lossproof.language import Given, Optimum, Statement
from lossproof.notation.text import show, show_claim
from lossproof.prover import SearchResult, search, unmet_conditions
from lossproof.prover.plan import MAX_WORK
from lossproof.refuter import (
    Counterexample,
    example_of,
    find_counterexample,
    forced_constant,
    forced_length,
    has_example,
    has_substance,
    improper_law,
)

SHORT_TURN = 30_000  # units of work, enough for most true steps
GLANCE = SHORT_TURN // 10  # enough to compare normal forms
TURNS_WITH_DENSITIES = 3

NO_EXAMPLE = "no example meets all the assumptions at once, so they may contradict each other"
ALREADY_IDENTICAL = "SymPy had already made the two sides identical, so only that is checked"


class Lemmas(NamedTuple):
    earlier: tuple[Given, ...] = ()
    failed: frozenset[Given] = frozenset()  # those of them that do not hold


def decide(statement: Statement, lemmas: Lemmas, work: int | None = None) -> Verdict:
    """With `work`, there is one search of that size, and only the short attack."""
    try:
        problem = read(replace(statement, given=statement.given + lemmas.earlier))
    except Unsupported as error:
        # What the kernel has no rules for may still be false.
        found = (
            None if improper_law(statement) else find_counterexample(statement, thorough=not work)
        )
        return _refuted(statement, found) if found else _unknown(statement, str(error))
    except (KernelError, TooLarge) as error:
        return _unknown(statement, str(error))
    if fault := improper_law(statement):
        return _unknown(statement, fault)
    if statement.where_defined:
        problem = granting(problem, unmet_conditions(problem, GLANCE))
    outcome, counterexample = _contest(statement, problem, work)
    # The search is not trusted to have proved the statement that it was given.
    theorem = outcome.theorem and conclude(problem, outcome.theorem.facts)
    consulted = (*(theorem.uses if theorem else ()), *outcome.consulted)
    doubts = tuple(a.source for a in consulted if a.source in lemmas.failed)
    if theorem and doubts:
        counterexample = counterexample or find_counterexample(statement, thorough=True)
    elif theorem and counterexample:
        if not granted(problem):
            raise InternalError(f"{show_claim(statement)} was proved, and yet:\n{counterexample}")
        return _unknown(statement, f"it holds only if {', '.join(granted(problem))}")
    elif theorem:
        emptiness = _emptiness(statement, theorem)
        return _unknown(statement, emptiness) if emptiness else _proved(statement, theorem)
    if counterexample:
        return _refuted(statement, counterexample)
    if doubts:
        return replace(_unknown(statement, "it rests on a step that fails"), uses=doubts)
    if not has_example(statement):
        return _unknown(statement, _why_no_example(statement))
    opposite = _by_the_opposite(statement, outcome, work) if outcome.is_contradicted else None
    return _unknown(statement, shortfall(statement, outcome)) if opposite is None else opposite


def is_derivable(statement: Statement, lemmas: Lemmas, work: int | None) -> bool:
    """Whether the kernel alone proves it."""
    try:
        problem = read(replace(statement, given=statement.given + lemmas.earlier))
    except (KernelError, TooLarge):
        return False
    if statement.where_defined:
        problem = granting(problem, unmet_conditions(problem, GLANCE))
    return bool(_search(statement, problem, work=work or MAX_WORK).theorem)


def withstands(statement: Statement) -> bool:
    return has_example(statement) and not find_counterexample(statement, thorough=True)


def _by_the_opposite(
    statement: Statement, outcome: SearchResult, work: int | None
) -> Verdict | None:
    """Where the opposite is proved, any example of the assumptions is a counterexample.

    The sides need not be evaluated, so this refutes steps whose sides the refuter cannot work out.
    """
    opposite = decide(replace(statement, relation=OPPOSITES[statement.relation]), Lemmas(), work)
    if opposite.status is not Status.PROVED:
        return None
    reason = f"left - right = {left_over(outcome)}"
    values = None if opposite.granted else example_of(statement)
    if values is None:
        provided = f", if {'; '.join(opposite.granted)}" if opposite.granted else ""
        return _unknown(statement, f"it seems false: {reason}{provided}")
    sides = show(statement.lhs), show(statement.rhs)
    return _refuted(statement, Counterexample(values, *sides, f"It is proved that {reason}."))


def _contest(
    statement: Statement, problem: Problem, work: int | None
) -> tuple[SearchResult, Counterexample | None]:
    """Each side gets a short turn before either gets a long one."""
    counterexample = find_counterexample(statement, thorough=False)
    if counterexample:
        return _search(statement, problem, thorough=False, work=GLANCE), counterexample
    if work:
        return _search(statement, problem, work=work), None
    about_densities = any(assumption.kind != "claim" for assumption in problem.assumptions)
    turns = TURNS_WITH_DENSITIES if about_densities else 1
    outcome = _search(statement, problem, work=SHORT_TURN * turns)
    if not outcome.theorem:
        counterexample = find_counterexample(statement, thorough=True)
        if outcome.limit and not counterexample:
            outcome = _search(statement, problem)
    return outcome, counterexample


def _search(statement: Statement, problem: Problem, **options: Any) -> SearchResult:
    try:
        return search(problem, **options)
    except Exception as error:
        raise InternalError(f"the search crashed on {show_claim(statement)}: {error!r}") from error


def _emptiness(statement: Statement, theorem: Theorem) -> str:
    """Why a theorem may hold only for want of cases, or nothing."""
    if not has_example(statement):
        return _why_no_example(statement)
    if reason := missing_moment(statement, theorem):
        return reason
    is_ranking = isinstance(statement.lhs, Optimum)
    if (is_ranking or statement.where_defined) and not has_substance(statement):
        if is_ranking:
            return "no two allowed values were found of which the objective prefers one"
        return "no example was found at which both sides are defined"
    if (grants := granted(theorem.problem)) and not has_substance(statement):
        return f"no example was found that meets what it takes for granted: {'; '.join(grants)}"
    is_assumed = any(isinstance(assumption.source, Given) for assumption in theorem.uses)
    if is_assumed and (forced := forced_length(statement)):
        length, value = forced
        return (
            f"the assumptions seem to force {show(length)} = {value}, though none says so. "
            "Is an index meant to be one position? A free i, j or k means every position"
        )
    if is_assumed and (variable := forced_constant(statement)) is not None:
        return (
            f"the assumptions seem to force {show(variable)} to be constant, though none says so. "
            "A free i and j include i = j: write Implies(Ne(i, j), ...) to leave that out"
        )
    return ""


def _proved(statement: Statement, theorem: Theorem) -> Verdict:
    sources = dict.fromkeys(assumption.source for assumption in theorem.uses)
    return Verdict(
        Status.PROVED,
        statement,
        ALREADY_IDENTICAL if statement.lhs == statement.rhs else "",
        uses=tuple(source for source in sources if isinstance(source, Given)),
        declarations=declarations(statement, theorem),
        granted=granted(theorem.problem) + granted_moments(theorem),
        theorem=theorem,
    )


def _refuted(statement: Statement, counterexample: Counterexample) -> Verdict:
    if not counterexample.is_conclusive:
        reason = "the sides rank two values differently, but their optimisers may still agree"
        return _unknown(statement, f"{reason}:\n{counterexample.text}")
    return Verdict(Status.REFUTED, statement, counterexample.text, counterexample)


def _unknown(statement: Statement, reason: str) -> Verdict:
    return Verdict(Status.UNKNOWN, statement, reason)


def _why_no_example(statement: Statement) -> str:
    if any(given.condition is false for given in statement.given):
        return (
            "an assumption is plainly False: it contradicts a symbol's declaration, or it "
            "equates a matrix with something else, which needs Eq(a, b, evaluate=False)"
        )
    return too_large_for_examples(statement) or NO_EXAMPLE
