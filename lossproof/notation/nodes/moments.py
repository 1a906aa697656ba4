"""Expectations, variances, covariances, and the distributions that they are taken under."""

from typing import Any

import sympy as sp

from lossproof import language
from lossproof.language.measures import shared_measure, without_measure
from lossproof.language.moments import Average
from lossproof.language.scoping import rebuilt
from lossproof.notation import boxes
from lossproof.notation.boxes import Box, Precedence, fence, infix, row
from lossproof.notation.layout import barred, call, equation, layout
from lossproof.notation.names import name

_NORMAL = Box("𝒩", r"\mathcal{N}", "<mi>𝒩</mi>", 0.9)
_NAMES = {"Expectation": "E", "Variance": "Var", "Covariance": "Cov", "Probability": "P"}


def _applied(function: Box, inside: Box, brackets: str = "()") -> Box:
    return row(function, fence(inside, *brackets), precedence=Precedence.ATOM)


def _under(function: Box, measure: str) -> Box:
    return boxes.spelled(boxes.script(function, name(measure)), f"{function.plain}_{measure}")


layout.register(language.RandomMatrix, lambda e: layout(e.variable))


@layout.register(language.Moment | language.MatrixMoment)
def _moment(e: Any) -> Box:
    averaged: list[language.Random] = []

    def plain(node: Any) -> Any:
        if isinstance(node, Average):
            averaged.extend(u for u in getattr(node, "given", ()) if isinstance(u, language.Random))
            return node
        if isinstance(node, language.Density):
            return rebuilt(node, map(in_values, node.args))
        if isinstance(node, language.Random):
            averaged.append(node)
            return without_measure(node)
        return rebuilt(node, map(plain, node.args))

    def in_values(node: Any) -> Any:
        if isinstance(node, language.Event):
            return language.Event(node.variable, plain(node.value))
        return rebuilt(node, map(in_values, node.args))

    kind, args = (e.name, e.args[1:]) if e.is_Matrix else (type(e).__name__, e.args)
    function = boxes.word(_NAMES[kind])
    unmarked = [plain(arg) for arg in args] if e.has(language.Random) else args
    if measure := shared_measure(averaged):
        function, args = _under(function, measure), unmarked
    brackets = "[]" if kind == "Expectation" else "()"
    return _applied(function, barred(args[:-1], args[-1]), brackets)


@layout.register
def _exists(e: language.Exists) -> Box:
    (moment,) = e.args
    if moment.values == (1,):
        events = (
            equation(*g.args) if isinstance(g, language.Event) else layout(g) for g in moment.given
        )
        return row(boxes.joined(boxes.COMMA, events), boxes.text(" can happen"))
    return row(layout(moment), boxes.text(" exists"))


@layout.register
def _formula(e: language.DensityFormula) -> Box:
    return _family(e.distribution, e.args[1:])


@layout.register(language.Distribution | language.MultivariateNormal)
def _family(e: Any, point: tuple = ()) -> Box:
    """Text has Normal(x | μ, σ), as it is typed. Print has 𝒩(x | μ, σ²), as papers do."""
    function, parameters = boxes.word(type(e).__name__), e.args
    typed = _applied(
        function, barred(point, e.args[:1] if isinstance(e, language.Categorical) else e.args)
    )
    if isinstance(e, language.Normal | language.MultivariateNormal):
        function = _NORMAL
    if isinstance(e, language.Normal):
        parameters = e.args[0], _squared(e.args[1])
    if isinstance(e, language.Categorical):
        chance, (index, low, high) = e.args
        each = boxes.script(fence(layout(chance), "{", "}"), equation(index, low), layout(high))
        inside = boxes.joined(infix("∣"), [*map(layout, point), each])
    else:
        inside = barred(point, parameters)
    return boxes.spelled(_applied(function, inside), typed.plain)


def _squared(deviation: Any) -> Any:
    if deviation.is_Pow and deviation.exp == sp.S.Half:
        return deviation.base
    factors = sp.Mul.make_args(deviation)
    if deviation.is_Rational or all(u.is_Pow and abs(u.exp) == sp.S.Half for u in factors):
        return deviation**2
    return sp.Pow(deviation, 2, evaluate=False)


@layout.register
def _entropy(e: language.Entropy) -> Box:
    return _applied(boxes.letter("H"), barred(*e.args))


@layout.register
def _cross_entropy(e: language.CrossEntropy) -> Box:
    return call(boxes.letter("H"), e.args)


@layout.register
def _divergence(e: language.KL) -> Box:
    return _applied(boxes.word("KL"), boxes.joined(infix("‖"), map(layout, e.args)))
