"""Check one step: settle what it means, and then have it decided."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from threading import Lock
from typing import Any

from sympy import Basic, IndexedBase, MatrixSymbol, Symbol, Tuple

from lossproof.checking import sympy_stats
from lossproof.checking.ambiguity import ambiguity
from lossproof.checking.decision import GLANCE, Lemmas, decide, is_derivable, withstands
from lossproof.checking.definitions import Unfolding, advice, unfold
from lossproof.checking.generality import Narrower, narrower_readings, require_no_other_reading
from lossproof.checking.indices import readings
from lossproof.checking.letters import Doubt, carriers_in, conjuncts, is_zero
from lossproof.checking.matrices import implied_conditions, require_shapes
from lossproof.checking.moments import restated, symmetric_variances
from lossproof.checking.optimum import names_an_optimiser, obligations
from lossproof.checking.slips import require_signs_to_follow
from lossproof.checking.statements import (
    AlreadyDecided,
    as_claim,
    as_conditions,
    index_ranges,
    is_condition,
    require_small,
)
from lossproof.checking.ties import Tie
from lossproof.checking.verdict import Location, Status, Verdict
from lossproof.kernel import TooLarge
from lossproof.language import Fixed, Given, Optimum, Statement
from lossproof.language.scoping import parts
from lossproof.notation.text import show
from lossproof.refuter import has_substance

_STACK = 6000  # frames that the deepest permitted expression needs


def prove(lhs: Any, rhs: Any = None, given: Any = (), *, relation: str = "==") -> Verdict:
    """Check that both sides are defined, real and equal wherever the assumptions allow.

    The sides are SymPy expressions, two optima, or an optimum and its value. One relation, such
    as `a <= b`, may stand for both. A condition with a free index, such as `p[i] < 1`, holds for
    every index.

    >>> from sympy import Abs, sqrt, symbols
    >>> a, b = symbols("a b", real=True)
    >>> root = sqrt(a**2 - 2*a*b + b**2)
    >>> print(prove(root, a - b).status, prove(root, Abs(a - b)).status)
    refuted proved
    >>> prove(root, a - b, given=[a >= b, b > 1]).uses
    (a >= b,)
    """
    location = caller()
    if is_condition(lhs) and rhs is not None and not given:
        rhs, given = None, rhs
    try:
        claim, conditions = as_claim(lhs, rhs, relation), as_conditions(given)
        require_small(claim.lhs, claim.rhs, *conditions)
    except (TooLarge, AlreadyDecided) as error:
        return Verdict(Status.UNKNOWN, None, str(error), location=location)
    conditions += index_ranges(lhs, rhs)
    written = readings(conditions, (claim.lhs, claim.rhs))
    verdict = check(replace(claim, given=tuple(written)))
    uses = tuple(dict.fromkeys(written[given] for given in verdict.uses))
    return replace(verdict, uses=uses, location=location)


def caller() -> Location:
    """Where the function that asks this was called from."""
    frame = sys._getframe(2)
    return Location(frame.f_code.co_filename, frame.f_lineno)


def check(
    statement: Statement,
    earlier: tuple[Given, ...] = (),
    failed: frozenset[Given] = frozenset(),
    *,
    defined: bool = False,
    work: int | None = None,
) -> Verdict:
    """The verdict's `uses` are `Given`s, and may include the `earlier` steps.

    A statement that rests on a `failed` step is at best unknown, and `uses` that step. With
    `defined`, the conditions for both sides to be defined are `granted` and not proved. With
    `work`, the search gets that much and no more, and the refuter only its short turn.
    """
    statement = replace(statement, where_defined=True) if defined else statement
    written = {restated(given): given for given in (*statement.given, *earlier)}
    lemmas = Lemmas(tuple(map(restated, earlier)), frozenset(map(restated, failed)))
    with _room_to_recurse():
        require_shapes(statement)
        implied = implied_conditions(statement) + sympy_stats.laws_in(statement)
        implied += symmetric_variances(statement)
        statement = replace(
            sympy_stats.in_our_terms(statement), given=tuple(map(restated, statement.given))
        )
        verdict = _settle(replace(statement, given=statement.given + implied), lemmas, work)
    declarations = (*verdict.declarations, *(show(g) for g in implied if g in verdict.uses))
    uses = tuple(written.get(given, given) for given in verdict.uses if given not in implied)
    return replace(verdict, uses=uses, declarations=declarations)


def _settle(statement: Statement, lemmas: Lemmas, work: int | None) -> Verdict:
    if reason := ambiguity(statement):
        return Verdict(Status.UNKNOWN, statement, reason)
    fixings = tuple(given for given in statement.given if isinstance(given.condition, Fixed))
    plain = replace(statement, given=tuple(g for g in statement.given if g not in fixings))

    def is_refuted(other: Statement) -> bool:
        reading = unfold(replace(other, given=(*other.given, *fixings)))
        return _decide_unfolded(other, reading, Lemmas(), work).status is Status.REFUTED

    def holds(narrower: Narrower) -> bool:
        moved = unfold(replace(plain, given=(*narrower.given, *fixings))).statement
        claims = [moved]
        if names_an_optimiser(moved):
            allowed, _, all_worse, _ = obligations(moved)
            claims = [*allowed, *all_worse]
        return all(
            is_derivable(claim, lemmas, work) or (not narrower.needs_proof and withstands(claim))
            for claim in claims
        )

    try:
        unfolding = unfold(statement)
        verdict = _decide_unfolded(plain, unfolding, lemmas, work)
        if verdict.status is Status.PROVED:
            used = [given for given in verdict.uses if given in plain.given]
            require_signs_to_follow(plain, used)
            for narrower in narrower_readings(plain, used, [d.name for d in unfolding.used]):
                if not holds(narrower):
                    raise Doubt(narrower.doubt)
        elif verdict.status is Status.REFUTED and (
            hint := require_no_other_reading(plain, is_refuted)
        ):
            verdict = replace(verdict, reason=f"{verdict.reason}\n{hint}")
        for operation, tie in unfolding.ties.items():
            is_relevant = _bears_on(operation, verdict, unfolding)
            if is_relevant and not _holds_despite(tie, operation, verdict, lemmas, work):
                raise Doubt(tie.advice)
    except Doubt as doubt:
        return Verdict(Status.UNKNOWN, statement, str(doubt))
    needed = (given for given in fixings if _matters(given, statement, unfolding))
    is_proved = verdict.status is Status.PROVED
    return replace(verdict, uses=(*verdict.uses, *needed)) if is_proved else verdict


def _matters(fixing: Given, statement: Statement, unfolding: Unfolding) -> bool:
    others = tuple(given for given in statement.given if given != fixing)
    try:
        return unfold(replace(statement, given=others)) != unfolding
    except Doubt:
        return True


def _bears_on(operation: Basic, verdict: Verdict, unfolding: Unfolding) -> bool:
    """Not so a derivative in an assumption that the proof does without."""
    moved = unfolding.statement
    used = (g.condition for g in moved.given if unfolding.written.get(g, g) in verdict.uses)
    is_open = verdict.status is not Status.PROVED or isinstance(operation, Optimum)
    return is_open or operation in parts(moved.lhs, moved.rhs, *used)


def _holds_despite(
    tie: Tie, operation: Basic, verdict: Verdict, lemmas: Lemmas, work: int | None
) -> bool:
    """Whether the verdict stands, whatever the tied letters do."""
    statement = verdict.statement
    if verdict.status is not Status.PROVED or statement is None:
        return False
    if not isinstance(operation, Optimum):
        # That a derivative is 0 says itself what is held fixed, if the equations are its reason.
        sides = statement.lhs, statement.rhs
        is_flat = operation in sides and any(map(is_zero, sides))
        return is_flat and {part for use in verdict.uses for part in conjuncts(use)} >= {*tie.links}
    if names_an_optimiser(statement):
        return not tie.is_by_equation  # it is the best value at every value of a slack
    carriers = carriers_in(Tuple(statement.lhs, statement.rhs, *(g.condition for g in tie.links)))
    more = [carriers[letter] for letter in sorted(tie.letters)]
    if not all(isinstance(letter, Symbol | IndexedBase | MatrixSymbol) for letter in more):
        return False
    lhs, rhs = (side.func(*side.args, *more) for side in (statement.lhs, statement.rhs))
    plain = tuple(e for e in lemmas.earlier if not isinstance(e.condition.lhs, Optimum))
    jointly = decide(replace(statement, lhs=lhs, rhs=rhs), lemmas._replace(earlier=plain), work)
    return jointly.status is Status.PROVED


def _decide_unfolded(
    statement: Statement, unfolding: Unfolding, lemmas: Lemmas, work: int | None
) -> Verdict:
    """A name moves with its value. Where holding it fixed may be meant, both readings count."""
    kept = tuple(e for e in lemmas.earlier if not unfolding.mentions_gone(e.condition))
    verdict = _decide(unfolding.statement, lemmas._replace(earlier=kept), work)
    uses = [unfolding.written.get(given, given) for given in verdict.uses]
    unclear = [definition for definition in unfolding.used if not definition.is_function]
    if verdict.status is Status.PROVED:
        uses += [definition.given for definition in unfolding.used]
        unclear = [definition for definition in unclear if definition.may_constrain]
    verdict = replace(verdict, uses=tuple(dict.fromkeys(uses)))
    if not unclear:
        return verdict
    if verdict.status is not Status.UNKNOWN:
        is_empty = verdict.status is Status.REFUTED and not has_substance(statement)
        if is_empty or _decide(statement, lemmas, work).status is verdict.status:
            return verdict
    moving = ", ".join(show(definition.name) for definition in unclear)
    reason = f"{advice(unclear[0].given)}. If {moving} moves, the step is {verdict.status}"
    reason += f":\n{verdict.reason}" if verdict.reason else ""
    failed = tuple(given for given in verdict.uses if given in lemmas.failed)
    return Verdict(Status.UNKNOWN, statement, reason, uses=failed)


def _decide(statement: Statement, lemmas: Lemmas, work: int | None) -> Verdict:
    if not names_an_optimiser(statement):
        return decide(statement, lemmas, work)
    allowed, no_better, all_worse, elsewhere = obligations(statement)
    verdicts = [decide(each, Lemmas(), work) for each in allowed]
    verdicts += [decide(each, lemmas, work) for each in all_worse]
    worst = min(reversed(verdicts), key=lambda verdict: _GRAVITY.index(verdict.status))
    uses = {use: None for verdict in verdicts for use in verdict.uses if use not in elsewhere}
    if worst.status is Status.PROVED:
        return replace(
            worst,
            statement=statement,
            uses=tuple(uses),
            declarations=tuple({text: None for each in verdicts for text in each.declarations}),
        )
    if any(worst is verdict for verdict in verdicts[: len(allowed)]):
        meaning = "The value must meet the constraints on what is optimised."
    elif worst.counterexample and (better := decide(no_better, Lemmas(), work)).counterexample:
        worst, meaning = better, "The objective is better here (left) than at the value (right)."
    elif (glance := decide(no_better, Lemmas(), GLANCE)).counterexample:
        # Where the value is undefined, no point is known to differ from it.
        worst, meaning = glance, "No point (left) may be better than the value (right)."
    else:
        meaning = "Every other point (left) must be worse than the value (right)."
    example = worst.counterexample and replace(
        worst.counterexample, reason=f"{meaning} {worst.counterexample.reason}"
    )
    reason = example.text if example else f"{meaning}\n{worst.reason}"
    return replace(worst, statement=statement, reason=reason, counterexample=example)


_GRAVITY = Status.REFUTED, Status.UNKNOWN, Status.PROVED
_stack_lock = Lock()


@contextmanager
def _room_to_recurse() -> Iterator[None]:
    """The limit is shared by all threads, so each adds its own part and takes that away."""

    def extend(frames: int) -> None:
        with _stack_lock:
            sys.setrecursionlimit(sys.getrecursionlimit() + frames)

    extend(_STACK)
    try:
        yield
    finally:
        extend(-_STACK)
