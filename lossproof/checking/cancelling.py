"""Parts of a formula that an equation would wipe out, if it were read as a definition.

Nobody writes ν (Σw - c) or y - w x in order that w should cancel. There c and y are data.
"""

from __future__ import annotations

from math import prod
from typing import Any

from sympy import Add, Basic, Mul, Pow, S, Sum, Symbol, Trace, Transpose, exp, expand, log

from lossproof.checking.letters import letters_in
from lossproof.language import Named
from lossproof.language.matrices import AsMatrix, Norm, Scalar
from lossproof.language.scoping import substituted

MAX_TERMS = 200  # of a formula that is multiplied out


def moving_terms(formula: Basic, moving: frozenset[str]) -> dict[Basic, frozenset[str]]:
    """The terms that move, up to a factor, each with its letters. Rough: it only raises doubts."""
    atoms: dict[Symbol, frozenset[str]] = {}
    outline = _outline(formula, atoms, 0)
    outline = expand(outline) if _size(outline) <= MAX_TERMS else outline
    terms = (term.as_coeff_Mul()[1] for term in Add.make_args(outline))
    found = {u: frozenset[str]().union(*(atoms[v] for v in u.free_symbols)) for u in terms}
    return {term: letters for term, letters in found.items() if letters & moving}


def _outline(node: Any, atoms: dict[Symbol, frozenset[str]], depth: int) -> Any:
    """The formula in positive symbols, with one term of a sum standing for all."""
    if node.is_Number or getattr(node, "is_Identity", False):
        return node if node.is_Number else S.One
    if isinstance(node, Named | Transpose | Trace | Scalar | AsMatrix | Norm):
        return _outline(node.value if isinstance(node, Named) else node.args[0], atoms, depth)
    if isinstance(node, Sum):
        renamed = {u[0]: Symbol(f"{depth + n}", integer=True) for n, u in enumerate(node.args[1:])}
        return _outline(substituted(node.args[0], renamed), atoms, depth + len(renamed))
    for kind in (kind for kind in (Add, Mul, Pow, exp, log) if isinstance(node, kind)):
        return kind(*(_outline(part, atoms, depth) for part in node.args))
    plain = node.replace(lambda u: isinstance(u, Named), lambda u: u.value)
    atoms[symbol := Symbol(str(plain), positive=True)] = letters_in(node)
    return symbol


def _size(outline: Any) -> int:
    """A bound on its terms, once it is multiplied out."""
    if outline.is_Pow:
        power = outline.exp.as_coeff_Add()[0]
        return _size(outline.base) ** min(int(abs(power)) or 1, MAX_TERMS) * _size(outline.exp)
    sizes = map(_size, outline.args)
    return min(sum(sizes) if outline.is_Add else prod(sizes), MAX_TERMS + 1)
