"""Functions that are written otherwise than as their name and arguments."""

from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from lossproof import language
from lossproof.notation import boxes
from lossproof.notation.boxes import AFTER_WORD, Box, Precedence, fence, letter, row, script, text
from lossproof.notation.layout import call, closed, layout, listed
from lossproof.notation.names import name
from lossproof.notation.nodes.arithmetic import LETTERS

_FENCES = {sp.Abs: "||", sp.floor: "⌊⌋", sp.ceiling: "⌈⌉"}
_NAMES = {sp.gamma: "Gamma", sp.Max: "max", sp.Min: "min", sp.atan: "arctan"}


@layout.register(sp.Abs | sp.floor | sp.ceiling)
def _fenced(e: Any) -> Box:
    return fence(layout(e.args[0]), *_FENCES[e.func])


@layout.register(sp.gamma | sp.Max | sp.Min | sp.atan)
def _renamed(e: Any) -> Box:
    return call(name(_NAMES[e.func]), e.args)


@layout.register
def _unknown_function(e: AppliedUndef) -> Box:
    return call(name(e.func.__name__), e.args)


@layout.register
def _step(e: sp.Heaviside) -> Box:
    return call(boxes.word("Heaviside"), e.pargs)  # without the default value at 0


@layout.register
def _log(e: sp.log) -> Box:
    """log a, which in text is left for log p(…) alone."""
    argument = listed(e.args)
    bracketed = row(boxes.word("log"), fence(argument), precedence=Precedence.ATOM)
    is_simple = isinstance(e.args[0], LETTERS | language.Density | sp.Integer | sp.Abs)
    if not is_simple or argument.precedence < Precedence.ATOM:
        return bracketed
    bare = row(boxes.word("log"), AFTER_WORD, argument, precedence=Precedence.FACTOR)
    if isinstance(e.args[0], language.Density):
        return bare
    return boxes.spelled(bare, bracketed.plain, Precedence.ATOM)


@layout.register
def _factorial(e: sp.factorial) -> Box:
    return row(closed(e.args[0]), boxes.mark("!"), precedence=Precedence.POWER)


@layout.register
def _binomial(e: sp.binomial) -> Box:
    return boxes.binomial(*map(layout, e.args))


@layout.register
def _delta(e: sp.KroneckerDelta) -> Box:
    return script(letter("δ"), listed(e.args[:2]))


@layout.register
def _polygamma(e: sp.polygamma) -> Box:
    order, psi = e.args[0], letter("ψ")
    return call(psi if order == 0 else script(psi, above=fence(layout(order))), e.args[1:])


@layout.register
def _piecewise(e: sp.Piecewise) -> Box:
    return boxes.cases(
        [
            (layout(u), text("otherwise") if c is sp.true else row(text("if "), layout(c)))
            for u, c in e.args
        ]
    )


@layout.register
def _lambda(e: sp.Lambda) -> Box:
    arguments = e.signature[0] if len(e.signature) == 1 else e.signature
    return row(layout(arguments), boxes.infix("↦"), layout(e.expr))
