"""Parts of a formula that an equation would wipe out, if it were read as a definition.

Nobody writes ν (Σw - c) or y - w x in order that w should cancel. There c and y are data.
"""

from __future__ import annotations

from typing import Any

from sympy import Add, Basic, Mul, S, Sum, Symbol, Trace, Transpose, count_ops, expand

from lossproof.checking.letters import letters_in
from lossproof.language import Named
from lossproof.language.matrices import AsMatrix, Scalar
from lossproof.language.scoping import substituted

MAX_EXPANDED = 60  # operations in a formula that is multiplied out


def loses_term(before: Basic, after: Basic, name: str, moving: frozenset[str]) -> bool:
    """Whether a term that moves is gone, once the name is replaced by its value."""
    letters: dict[Symbol, frozenset[str]] = {}
    old, new = (_terms(formula, letters) for formula in (before, after))
    own = [frozenset[str]().union(*map(letters.get, term.free_symbols)) for term in old - new]
    return is_constant(after, moving) or any(u & moving and name not in u for u in own)


def is_constant(formula: Basic, moving: frozenset[str]) -> bool:
    letters: dict[Symbol, frozenset[str]] = {}
    terms = _terms(formula, letters)
    return not any(letters[u] & moving for term in terms for u in term.free_symbols)


def _terms(formula: Basic, letters: dict[Symbol, frozenset[str]]) -> set[Any]:
    outline = _outline(formula, letters, 0)
    outline = expand(outline) if count_ops(outline) <= MAX_EXPANDED else outline
    return {term.as_coeff_Mul()[1] for term in Add.make_args(outline)}


def _outline(node: Any, letters: dict[Symbol, frozenset[str]], depth: int) -> Any:
    """A polynomial in commuting symbols, in which one term of a sum stands for all."""
    if node.is_Number or getattr(node, "is_Identity", False):
        return node if node.is_Number else S.One
    if isinstance(node, Named | Transpose | Trace | Scalar | AsMatrix):
        return _outline(node.args[-1], letters, depth)
    if isinstance(node, Sum):
        renamed = {u[0]: Symbol(f"{depth + n}", integer=True) for n, u in enumerate(node.args[1:])}
        return _outline(substituted(node.args[0], renamed), letters, depth + len(renamed))
    if isinstance(node, Add | Mul):
        inner = (_outline(part, letters, depth) for part in node.args)
        return Add(*inner) if isinstance(node, Add) else Mul(*inner)
    if node.is_Pow and node.exp in (-2, -1, 2):
        return _outline(node.base, letters, depth) ** node.exp
    letters[symbol := Symbol(str(_without_names(node)))] = letters_in(node)
    return symbol


def _without_names(node: Basic) -> Basic:
    return node.replace(lambda u: isinstance(u, Named), lambda u: u.value)
