"""What is missing from a search that found no proof, in words."""

from __future__ import annotations

from lossproof.kernel.logic import Claim
from lossproof.kernel.reading import SIGNS
from lossproof.kernel.terms import ZERO
from lossproof.language import Optimum, Statement
from lossproof.notation.terms import to_relation, to_sympy
from lossproof.notation.text import show
from lossproof.notation.typeset import SYMBOLS
from lossproof.prover import SearchResult

MAX_SHOWN = 400  # characters of a formula
OPPOSITES = {"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}


def shortfall(statement: Statement, outcome: SearchResult) -> str:
    if outcome.limit:
        return outcome.limit
    if outcome.needs:
        return f"needs {_shown(outcome.needs)} to show that both sides are defined"
    missing = ", ".join(dict.fromkeys(map(_shown, outcome.missing)))
    if isinstance(statement.lhs, Optimum):
        reason = "no increasing map was found from one objective to the other"
    elif SIGNS[statement.relation] == ZERO:
        reason = f"left over: lhs - rhs = {left_over(outcome)}"
    else:
        wanted = f"{left_over(outcome)} {SYMBOLS[statement.relation]} 0"
        if outcome.holds_weakly:
            weak = SYMBOLS[f"{statement.relation}="]
            return f"it holds with {weak}, but equality could not be ruled out in {wanted}"
        return f"could not show {wanted}, which is the step with everything on the left"
    return f"{reason}; could not show {missing}" if missing else reason


def left_over(outcome: SearchResult) -> str:
    return _short(show(to_sympy(outcome.left_over)))


def _shown(claim: Claim) -> str:
    return _short(show(to_relation(claim)))


def _short(text: str) -> str:
    return text if len(text) <= MAX_SHOWN else text[:MAX_SHOWN] + " ..."
