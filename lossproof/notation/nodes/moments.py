"""Expectations, variances, covariances, and the distributions that they are taken under."""

from typing import Any

from lossproof import language
from lossproof.language.measures import shared_measure, without_measure
from lossproof.language.scoping import rebuilt
from lossproof.notation import boxes
from lossproof.notation.boxes import Box, Precedence, fence, infix, row
from lossproof.notation.layout import barred, call, equation, layout
from lossproof.notation.names import name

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
    """Normal(x | μ, σ)."""
    family = e.distribution
    return _applied(boxes.word(type(family).__name__), barred(e.args[1:], _parameters(family)))


@layout.register
def _distribution(e: language.Distribution) -> Box:
    return call(boxes.word(type(e).__name__), _parameters(e))


def _parameters(family: language.Distribution) -> tuple:
    return family.args[:1] if isinstance(family, language.Categorical) else family.args


@layout.register
def _entropy(e: language.Entropy) -> Box:
    return _applied(boxes.letter("H"), barred(*e.args))


@layout.register
def _cross_entropy(e: language.CrossEntropy) -> Box:
    return call(boxes.letter("H"), e.args)


@layout.register
def _divergence(e: language.KL) -> Box:
    return _applied(boxes.word("KL"), boxes.joined(infix("‖"), map(layout, e.args)))
