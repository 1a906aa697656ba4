"""The functions of one argument that the kernel does not define by others: a record for each."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

import sympy as sp

from lossproof.kernel.terms import ANY, NEG, NONZERO, POS, Atom, Term, make


class Primitive(NamedTuple):
    function: Any  # SymPy's
    slope: Callable[[Atom, Term], Term]  # from the atom and its argument
    domain: int = ANY  # the signs of the argument at which SymPy's function is this one
    smooth: int = ANY  # the signs at which it has that slope
    odd: bool = False
    increasing: bool = False  # strictly, on the whole line
    bound: Term | int | None = None  # its size stays below this

    @property
    def keeps_sign(self) -> bool:
        return self.odd and self.increasing


_HALF = Fraction(1, 2)
ROOT_PI = make("pow", make("pi"), _HALF)

PRIMITIVES = {
    "exp": Primitive(sp.exp, lambda a, u: a.term, increasing=True),
    "log": Primitive(sp.log, lambda a, u: make("inv", u), domain=POS, smooth=NONZERO),
    "abs": Primitive(
        sp.Abs,
        lambda a, u: make("test", u, label=POS) - make("test", u, label=NEG),
        smooth=NONZERO,
    ),
    "gamma": Primitive(
        sp.gamma, lambda a, u: a.term * make("polygamma", u, label=0), domain=POS, smooth=POS
    ),
    "sin": Primitive(sp.sin, lambda a, u: make("cos", u), odd=True),
    "cos": Primitive(sp.cos, lambda a, u: -make("sin", u)),
    "atan": Primitive(
        sp.atan,
        lambda a, u: make("inv", u * u + 1),
        odd=True,
        increasing=True,
        bound=make("pi") * _HALF,
    ),
    "erf": Primitive(
        sp.erf,
        lambda a, u: make("exp", -u * u) * make("inv", ROOT_PI) * 2,
        odd=True,
        increasing=True,
        bound=1,
    ),
}

ODD = [head for head, primitive in PRIMITIVES.items() if primitive.odd]
INCREASING = [head for head, primitive in PRIMITIVES.items() if primitive.increasing]
KEEPS_SIGN = [head for head, primitive in PRIMITIVES.items() if primitive.keeps_sign]
BOUNDED = [head for head, primitive in PRIMITIVES.items() if primitive.bound is not None]
