"""A data matrix X whose rows are the vectors x_i, and the vector y of the numbers y_i."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from lossproof.proofreading.context.declarations import Declarations, root
from lossproof.proofreading.context.premises import Premise
from lossproof.proofreading.printing import show
from lossproof.proofreading.terms import names, symbol
from lossproof.readers.syntax import Node
from lossproof.readers.vocabulary import plain_letter

_I, _J = symbol("i"), symbol("j")


def stacked(claims: Sequence[Node], known: Declarations) -> Iterator[tuple[str, Premise]]:
    """Each matrix that may be made of such vectors, with what that says of them."""
    used = sorted(frozenset().union(*map(names, claims)))
    wholes = [name for name in used if name in known.matrices and root(name) == name]
    for name in used:
        letter, scripts = plain_letter(name), name[1:]
        if letter.isupper() or scripts not in ("_#", "^(#)", "_##"):
            continue
        for whole in (w for w in wholes if plain_letter(w).lower() == letter.lower()):
            if whole[1:] not in ("", "\u20d7"):
                continue
            if plain_letter(whole).islower():
                if scripts == "^(#)" and name not in known.matrices:
                    yield "", _premise(symbol(name, _I), Node("entry", "", (symbol(whole), _I)))
                continue
            matrix = symbol(whole)
            if whole in known.by_columns:
                matrix = Node("transpose", "", [matrix])
            if scripts == "_##":
                yield whole, _premise(symbol(name, _I, _J), Node("entry", "", (matrix, _I, _J)))
            elif name in known.matrices:
                yield whole, _premise(symbol(name, _I), Node("row", "", (matrix, _I)))


def _premise(old: Node, new: Node) -> Premise:
    return Premise(old, new, frozenset(old.args), f"{show(old)} = {show(new)}")
