"""The equation from which another is meant to follow: the row above, or the last display."""

from __future__ import annotations

from collections.abc import Sequence

from lossproof.proofreading.context import prose
from lossproof.proofreading.context.contents import MeantChain
from lossproof.proofreading.context.premises import is_name
from lossproof.proofreading.terms import ZERO, bottom_up, free, kinds, name_of, names
from lossproof.readers.formulas import Formula
from lossproof.readers.syntax import Node
from lossproof.readers.vocabulary import ACCENTS, CONNECTIVES

Equation = tuple[Node, Node]
_HAT = ACCENTS["\\hat"]


def row_above(above: MeantChain, chain: MeantChain, own: Equation) -> Equation | None:
    if not (found := _ends(above)):
        return None
    if chain.written.lead[-1:] in CONNECTIVES - {"⇐"}:
        return found
    letters, before = (free(left) | free(right) for left, right in (own, found))
    left = own[0]
    is_list = is_name(found[0]) and is_name(left) and found[0] != left and not before <= letters
    is_related = letters <= before or (before <= letters and not is_name(left))
    return found if chain.written.starts_row and is_related and not is_list else None


def display_above(above: MeantChain, recent: Sequence[Formula], own: Equation) -> Equation | None:
    """The equation that this one solves. A letter that gains a hat here has it there too."""
    if not (found := _ends(above)) or not prose.solves(recent):
        return None
    is_slope = "derivative" in kinds(found[0]) or name_of(found[0]).endswith("′")
    if is_slope and prose.sets_to_zero(recent):
        found = found[1], ZERO
    letters, before = (names(left) | names(right) for left, right in (own, found))
    letters -= {"I", "𝐈"}
    hatted = {name.replace(_HAT, "").replace("^*", ""): name for name in letters - before}

    def renamed(letter: Node) -> Node:
        return Node("symbol", hatted.get(letter.text, letter.text), letter.args, letter.span)

    left, right = (bottom_up(side, "symbol", renamed) for side in found)
    is_solved = own[0] != left and "derivative" not in kinds(left) | kinds(right)
    return (left, right) if is_solved and letters <= names(left) | names(right) else None


def _ends(chain: MeantChain) -> Equation | None:
    """What a chain of equalities comes to. That of `∂L/∂w = r = 0` is its last link."""
    links, sides = chain.written.links, chain.sides
    if not links or links[-1].sign != "=":
        return None
    left, right = sides[-2:] if sides[-1] == ZERO else (sides[0], sides[-1])
    return (left, right) if isinstance(left, Node) and isinstance(right, Node) else None
