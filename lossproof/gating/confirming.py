"""A result under a new name looks just like a definition. It must not pass unchecked as one."""

from __future__ import annotations

import re
from collections.abc import Sequence

from lossproof.gating.definitions import parameters, unnamed, without_names
from lossproof.gating.entries import IN_PROSE, Entry, Standing
from lossproof.proofreading.terms import ZERO, bound_by, kinds, name_of, names, parts
from lossproof.readers.syntax import Node
from lossproof.readers.vocabulary import ACCENTS

_NAMES = re.compile(
    r"(\b(defin(e|ing)|(defined|denoted) (as|by|to be)|denot(e|es|ing)|let(?! us|'s))\b"
    r"|^\W*where\b)[^.]*$|\b(where|with|write|writing|put|set)\W*$",
    re.IGNORECASE,
)
_MARKS_AN_ESTIMATE = re.compile(ACCENTS["\\hat"] + "|[*⋆∗]|MAP|ML|OLS|opt")
MAY_DEFINE = "If it is a definition, write := or put the comment `lossproof: define` above it."
_UNTESTED = (
    "nothing checks this value: it is not said to be a definition, and no step tests it. "
    "If it is a result, put what it is the value of on its left."
)
_RESULT = (
    "this reads as a result, and nothing checks it. "
    "Say what it is the value of, as in `\\arg\\min_w J(w) = …`."
)


def gives_a_name(words: str) -> bool:
    """Whether the words before an equation say that it is a definition."""
    return bool(_NAMES.search(words))


def is_estimate(name: Node, value: Node, claims: Sequence[Node]) -> bool:
    """As ŵ and w* are, in a document in which something is a function of w."""
    if name.kind != "symbol" or not _MARKS_AN_ESTIMATE.search(name.text[1:]):
        return False
    varied = [v for node in parts(claims, "derivative", "optimum") for v in bound_by(node)]
    heads = (claim.args[0] for claim in claims if claim.matches("relation", "=", "≔"))
    varied += [v for head in heads if head.kind == "apply" for v in parameters(head) or ()]
    letters = {variable.text for variable in varied}
    own = {text for text in letters if text.partition("_")[0] == name.text[0]}
    return bool(own) and name.text not in letters and own.isdisjoint(names(value))


def confirm_definitions(entries: Sequence[Entry]) -> None:
    """One that no step bears out is unknown, with what uses it. The sides must be unfolded."""
    steps = [entry for entry in entries if entry.kind in ("step", "unread")]
    used = {name for step in steps for name in step.names_used}
    tested = {name for step in steps if not _only_repeats(step) for name in step.names_used}
    pinned = {name for step in steps if _states_an_optimum(step) for name in step.names_used}
    for entry in entries:
        name, standing = name_of(entry.name) if entry.name else "", entry.standing
        if entry.kind != "definition" or standing is Standing.STATED:
            continue
        if name in (pinned if standing is Standing.RESULT else tested):
            continue
        if standing is Standing.IN_PASSING and name not in used:
            entry.kind, entry.note, entry.sides = "skipped", IN_PROSE, ()
            continue
        entry.doubt = _RESULT if standing is Standing.RESULT else _UNTESTED
        entry.advice = MAY_DEFINE
        for step in steps:
            if step.kind == "step" and name in step.names_used:
                step.leave_unknown(f"it rests on line {entry.span.line}, which nothing checks")


def _only_repeats(step: Entry) -> bool:
    """To put a value in for its name is true whatever the value."""
    return len(set(map(without_names, step.sides))) == 1


def _states_an_optimum(step: Entry) -> bool:
    sides = list(map(unnamed, step.sides))
    is_stationary = ZERO in sides and any("derivative" in kinds(side) for side in sides)
    return is_stationary or any(side.kind == "optimum" for side in sides)
