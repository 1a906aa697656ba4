"""A formula that is given as the density of a named family must have mass 1."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from lossproof.proofreading.judging.judge import Judge, Judgement
from lossproof.proofreading.judging.routes import Route, WrittenClaim
from lossproof.proofreading.judging.slips import find_slip
from lossproof.proofreading.reading.calls import is_density_call, targets_of
from lossproof.proofreading.terms import (
    ARITHMETIC,
    INFINITY,
    ONE,
    ZERO,
    free,
    kinds,
    name_of,
    parts,
)
from lossproof.readers.formulas import Formula, Span
from lossproof.readers.syntax import Node

_LINE = "integral", Node("neg", "", [INFINITY]), INFINITY
_SUPPORTS = {
    **dict.fromkeys(("normal", "gaussian", "cauchy"), _LINE),
    **dict.fromkeys(("exponential", "gamma"), ("integral", ZERO, INFINITY)),
    "beta": ("integral", ZERO, ONE),
    "poisson": ("sum", ZERO, INFINITY),
    "bernoulli": ("sum", ZERO, ONE),
}
_FAMILY = re.compile(rf"(?<!\\)\b({'|'.join(_SUPPORTS)})\b(?! famil)")
_ALTERED = re.compile(
    r"half|trunc|folded|rectif|shifted|double|sided|inverse|log-?\s?normal|un-?normali|kernel"
    r"|cdf|cumulative|mixture|zero-|generating|proportional|laplac|joint"
)
_CLOSED_FORM = ARITHMETIC | {"pow", "builtin", "transpose"}
MAX_WORDS = 300  # characters before the formula that may name its family


def wrong_mass(
    judge: Judge, claim: WrittenClaim, recent: Sequence[Formula], span: Span
) -> Judgement | None:
    """Only where one edit makes the mass 1. `recent` ends with the claim's own formula."""
    words = " ".join(formula.before for formula in recent)[-MAX_WORDS:].lower()
    families, point = _FAMILY.findall(words), _point(claim.left)
    if not families or _ALTERED.search(words) or claim.sign != "=" or point is None:
        return None
    if point not in free(claim.right) or not kinds(claim.right) <= _CLOSED_FORM:
        return None
    if any(node.text == "abs" for node in parts([claim.right], "builtin")):
        return None  # a two-sided exponential
    support = _SUPPORTS[families[-1]]
    others = [condition for condition in judge.conditions if point not in free(condition)]
    if support == _LINE and len(others) < len(judge.conditions):
        return None  # the text gives it a support of its own

    def over(kind: str, *limits: Node) -> Route:
        total = Node(kind, "", (point, *limits, claim.right))
        return Route(WrittenClaim(total, "=", ONE), (), judge.known, keeps_integrals=True)

    if any(all(over(*each).looks_true) for each in set(_SUPPORTS.values())):
        return None  # the words may name another family than its own
    route = over(*support)
    letters = sorted(free(claim.right) - {point}, key=repr)
    signs = [Node("relation", ">", (letter, ZERO)) for letter in letters]
    slip = find_slip(route.claim, [span], [route], [*others, *signs])
    if not slip or not slip.counterexample:
        return None
    reason = f"this density's mass is not 1, and is with another {slip.edit.what}"
    return replace(judge.slipped(slip), reason=reason)


def _point(name: Node) -> Node | None:
    if is_density_call(name):
        point, *others = (event.args[0] for event in targets_of(name)[0])
    elif name_of(name).partition("_")[0] in ("f", "p") and name.text[:1] in ("", ";", "∣"):
        point, *others = name.args[1:2] or [name]
    else:
        return None
    return point if point.kind == "symbol" and point != name and not others else None
