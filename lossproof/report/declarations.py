"""What a derivation's formulas do not show, as comments that `lossproof verify` reads."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from lossproof.language import (
    Density,
    Distribution,
    Likelihood,
    MatrixMoment,
    Moment,
    Random,
    RandomMatrix,
)
from lossproof.language.measures import without_measure
from lossproof.language.scoping import Symbols, parts
from lossproof.notation.names import name
from lossproof.notation.typeset import typeset

COMMENT = "% lossproof: "
_SIGNS = {"positive": "_{>0}", "nonnegative": r"_{\ge 0}"}
_OTHER_SIGNS = {"negative": "< 0", "nonpositive": r"\le 0", "nonzero": r"\ne 0"}
_INDICES = "i", "j", "k"  # these are integers without saying
_NAMED = sp.Symbol | sp.Indexed | AppliedUndef
_HIDES_DEPENDENCE = Moment | MatrixMoment | sp.Integral | sp.Derivative


def declarations(formulas: Sequence[sp.Basic]) -> list[str]:
    everything = list(parts(*formulas, stop=sp.IndexedBase))
    subjects: dict[str, dict[str, None]] = {}
    for subject, said in _facts(everything):
        subjects.setdefault(said, {})[subject] = None
    found = [
        f"{', '.join(own)} {said.replace('{ is ', '{ are ') if len(own) > 1 else said}"
        for said, own in subjects.items()
    ]
    for node in dict.fromkeys(node for node in everything if isinstance(node, Likelihood)):
        found.append(f"{typeset(node).tex} := {typeset(Density(*node.args)).tex}")
    return [COMMENT + text for text in found]


def _facts(everything: Sequence[Any]) -> Iterator[tuple[str, str]]:
    shown: dict[Any, str] = {}
    families = [node for node in everything if isinstance(node, Distribution)]
    parameters = set(parts(*families))
    for node in everything:
        if isinstance(node, Random):
            kind = "random" if node.kind == "any" else node.kind
            yield name(without_measure(node).name).tex, rf"\text{{ is {kind}}}"
        elif isinstance(node, sp.MatrixSymbol | RandomMatrix):
            sizes = (typeset(n).tex for n in node.shape[: 1 if node.cols == 1 else 2])
            size = r" \times ".join(sizes)
            yield typeset(node).tex, rf"\in \mathbb{{R}}^{{{size}}}"
        elif isinstance(node, _NAMED) and not (node.is_Dummy or _is_index(node)):
            subject = shown.setdefault(_carrier(node), _subject(node))
            yield from ((subject, said) for said in _kind_of(node, subject, node in parameters))
    for node in (node for node in everything if isinstance(node, _HIDES_DEPENDENCE)):
        free = Symbols(node).free.keys() - set(getattr(node, "variables", ()))
        for part in parts(node, stop=sp.IndexedBase):
            is_value = part in free or isinstance(part, sp.Indexed | sp.MatrixSymbol)
            if is_value and not part.is_integer and part not in getattr(node, "variables", ()):
                yield shown.get(_carrier(part), typeset(part).tex), r"\text{ is constant}"


def _carrier(node: Any) -> Any:
    return node.base if isinstance(node, sp.Indexed) else node.func if node.is_Function else node


def _subject(node: Any) -> str:
    if isinstance(node, sp.Indexed):
        return typeset(node.base[sp.symbols("i:z", integer=True)[: len(node.indices)]]).tex
    return name(node.name).tex


def _kind_of(node: Any, subject: str, is_parameter: bool) -> Iterator[str]:
    """A real number needs no word, unless it could be taken for a matrix or to be positive."""
    sign = next((text for key, text in _SIGNS.items() if getattr(node, f"is_{key}")), "")
    if sign or node.is_integer or is_parameter or subject.lstrip("\\")[0].isupper():
        yield rf"\in \mathbb{{{'Z' if node.is_integer else 'R'}}}{sign}"
    if not sign:
        yield from [text for key, text in _OTHER_SIGNS.items() if getattr(node, f"is_{key}")][:1]


def _is_index(node: Any) -> bool:
    return bool(node.is_integer) and str(node) in _INDICES
