"""Name the slip: find a known mistake in the derived loss that gives the callable."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import sympy as sp

from lossproof.errors import InputError
from lossproof.losscheck.cases import draw
from lossproof.losscheck.coded import Failure
from lossproof.losscheck.comparison import SMALL_ROWS, Comparison
from lossproof.losscheck.hyperparameters import averaged, fit
from lossproof.losscheck.objective import ArrayEntry, Objective
from lossproof.losscheck.ranking import judge, measure
from lossproof.losscheck.result import settings
from lossproof.notation.text import show

_MILD = 0.1, 3.0  # magnitudes at which a mistaken loss neither overflows nor saturates
_LARGE_GUARD = 1e-4
_CLEAR_RATIO = 0.1  # of two lengths: too far from 1 to match a hyperparameter by chance
_MIXED = "a term is a mean where it should be a sum, so its weight depends on the shapes"
_CLEAR_PAIRS = 20  # that a case must rank, to tell one mistake from another
_MAX_CROSSED = 600  # numbers, where every prediction is to meet every target


def name_slip(comparison: Comparison, failure: Failure) -> str:
    if failure.slip or failure.kind in ("gradient", "type"):
        return failure.slip
    if _wraps_around(comparison, failure):
        kinds = " and ".join(dict.fromkeys(u.name for u in failure.layout.types if u.integers))
        return f"integer overflow: {kinds} wraps around. Convert to floats before any arithmetic"
    if broadcast := _broadcast_shapes(comparison):
        return _broadcasting(f" of {broadcast}")
    if failure.misranks and (values := _other_values(comparison)):
        return values
    comparison = comparison.resized(SMALL_ROWS)
    plain = replace(comparison, magnitudes=_MILD, code=comparison.code.values_only())
    cases = [plain.ordinary(seed) for seed in range(3)]
    if plain.passes(*cases):
        return ""
    first, *others = plain.objective.arguments
    if others and replace(plain, code=plain.code.values_only(swapped=True)).passes(*cases):
        pair = f"the {first.name} and the {others[0].name}"
        return f"{pair} are swapped. The call is {plain.objective.call}"
    for name, expression in _mistakes(plain):
        if expression != plain.objective.expression and _explains(plain, expression):
            return name
    if replace(plain, guard=_LARGE_GUARD).passes(*cases):
        return f"an ε of more than {plain.guard:g} in a log or a denominator biases it"
    return ""


def hidden_mean(comparison: Comparison) -> str:
    """Code that takes one width only can pass a mean over it off as a hyperparameter's value."""
    small = replace(comparison.resized(SMALL_ROWS), magnitudes=_MILD)
    sizes = small.like.sizes if small.like else {}
    for ratio, expression in _mixed_reductions(comparison.objective):
        clear = not ratio.has(comparison.objective.rows) and sizes
        if clear and ratio.xreplace(sizes) < _CLEAR_RATIO and _explains(small, expression):
            return _MIXED
    return ""


def _mixed_reductions(objective: Objective) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """Of two sums within each row, the target's is weighted by a ratio of the lengths."""
    inner = (u for u in objective.expression.atoms(sp.Sum) if not u.has(objective.rows))
    pair = sorted(
        inner, key=lambda u: objective.target not in {e.position for e in u.atoms(ArrayEntry)}
    )
    if len(pair) == 2 and objective.rows:
        own, other = (total.limits[0][2] for total in pair)
        for ratio in (
            1 / own,
            other / own,
            1 / own / objective.rows,
            other,
            other * objective.rows,
        ):
            for factor in (1, 2):  # a squared error may have lost its ½
                yield ratio, objective.expression.xreplace({pair[0]: factor * ratio * pair[0]})


def _other_values(comparison: Comparison) -> str:
    """Of hyperparameters that are pinned."""
    objective = replace(comparison.objective, pinned=frozenset())
    for found in (
        fit(replace(comparison, objective=objective)) if comparison.objective.pinned else ()
    ):
        other = found.comparison
        differs = settings(other) != settings(comparison)
        if differs and found.explains_all and other.passes(other.ordinary(0), other.ordinary(1)):
            return f"it has {settings(other)}, where it should have {settings(comparison)}"
    return ""


def _broadcast_shapes(comparison: Comparison) -> str:
    """Those that differ, if the callable's value changes once they are made the same."""
    like = comparison.like
    if like is None:
        return ""
    first = like.slots[0]
    odd = (s for s in like.slots if s.argument.lengths == first.argument.lengths)
    odd = (s for s in odd if s.places.size == first.places.size > 1)
    for slot in (slot for slot in odd if slot.places.shape != first.places.shape):
        even = like.reshaped([(first if s is slot else s).places.shape for s in like.slots])
        with suppress(Failure):
            one = comparison.measured(comparison.ordinary(), slice(4, 8))
            other = measure(comparison.code, comparison.on(even), one.points)
            if np.any(np.abs(one.coded - other.coded) > 2 * (one.noise + other.noise)):
                return " against ".join(
                    f"{s.argument.name} {s.places.shape}" for s in (first, slot)
                )
    return ""


def _wraps_around(comparison: Comparison, failure: Failure) -> bool:
    layout, code = failure.layout, comparison.code
    floats = layout.with_floats("float64")
    if not any(
        a.integers and not b.integers for a, b in zip(layout.types, floats.types, strict=True)
    ):
        return False
    for point in failure.points:
        try:
            as_floats = code.at(floats, point)[0]
        except Failure:
            return False
        try:
            if not np.isclose(code.at(layout, point)[0], as_floats, rtol=1e-3, atol=1):
                return True
        except Failure as broken:
            return broken.kind == "nan"  # the root of a sum that has turned negative
    return False


def _explains(comparison: Comparison, expression: sp.Expr) -> bool:
    """On the true objective's domain, which the mistaken one keeps."""
    mistaken = replace(comparison, objective=replace(comparison.objective, expression=expression))
    with suppress(Failure, InputError):
        for case in map(comparison.ordinary, range(3)):
            reference = comparison.reference(case)
            sample = measure(comparison.code, mistaken.on(reference.layout), draw(reference, case))
            if sample.clearly_better().sum() < _CLEAR_PAIRS or not np.isfinite(sample.coded).all():
                return False
            judge(comparison.code, sample)
        return True
    return False


def _mistakes(comparison: Comparison) -> Iterator[tuple[str, sp.Expr]]:
    objective = comparison.objective
    loss, target = objective.expression, objective.arguments[objective.anchor]
    reference = comparison.reference(comparison.ordinary())
    yield "the sign is flipped, so it is largest at the best fit", -loss

    if objective.target == 1 and objective.arguments[0].axes == target.axes:
        if len(target.axes) == 1 and reference.layout.size <= _MAX_CROSSED:
            yield _broadcasting(""), _crossed(objective)
        yield from _other_losses(objective)

    interval = reference.extents[0].interval
    if (interval.low, interval.high) == (0, 1):
        yield (
            "it takes logits, and the derivation probabilities. Pass it logit(prediction)",
            objective.mapped(0, lambda f: 1 / (1 + sp.exp(-f))),
        )
    elif interval.low == 0:
        yield (
            "it takes the log of the prediction. Pass it log(prediction)",
            objective.mapped(0, sp.exp),
        )
    if classes := objective.classes:
        k = sp.Dummy("k", integer=True)
        every = (k, *classes.limits[1:])
        yield (
            "the softmax is applied twice: the prediction holds logits",
            objective.mapped(
                0, lambda f: sp.exp(f) / sp.Sum(sp.exp(ArrayEntry(*f.args[:-1], k)), every)
            ),
        )
        yield (
            "the log-sum-exp is missing: it takes log-probabilities, and the derivation logits",
            loss.replace(sp.log, lambda _: sp.S.Zero),
        )

    for position, argument in enumerate(objective.arguments):
        name = show(argument.name)
        if argument.fill is not None or position in (0, objective.target):
            continue
        if argument.is_mask:
            yield "the mask is ignored", objective.mapped(position, lambda _: sp.S.One)
            inverted = "the mask is inverted. True marks the entries that count"
            yield inverted, objective.mapped(position, lambda kept: 1 - kept)
        elif reference.extents[position].interval.low == 0:
            yield from (_of_scale if argument.learned else _of_weights)(objective, position)
        else:
            yield f"the term in {name} is missing", objective.mapped(position, _zero)
            yield f"{name} has the wrong sign", objective.mapped(position, lambda u: -u)
    for _, expression in _mixed_reductions(objective):
        yield _MIXED, expression
    for variant in averaged(objective):
        yield "a mean in place of a sum changes the weight of the penalty", variant.expression


def _broadcasting(shapes: str) -> str:
    return (
        f"broadcasting{shapes}: every row meets every other in an N × N array, which trains "
        "towards the mean. Give the two the same shape"
    )


def _other_losses(objective: Objective) -> Iterator[tuple[str, sp.Expr]]:
    axes = objective.arguments[1].axes
    if axes:
        error, limits = objective.entry(0) - objective.entry(1), [axis.limits for axis in axes]
        if len(objective.arguments) == 2:
            yield "it is the squared error", sp.Sum(error**2, *limits)
            yield "it is the absolute error", sp.Sum(sp.Abs(error), *limits)
        yield "the errors are added before their sign is removed", sp.Sum(error, *limits) ** 2
        if len(limits) == 2:
            lengths = sp.Sum(sp.sqrt(sp.Sum(error**2, limits[1])), limits[0])
            yield "the distances are not squared", lengths


def _of_scale(objective: Objective, position: int) -> Iterator[tuple[str, sp.Expr]]:
    s, loss = show(objective.arguments[position].name), objective.expression

    def is_own(node: Any) -> bool:
        return isinstance(node, ArrayEntry) and node.position == position

    def with_log(change: Callable[..., Any]) -> sp.Expr:
        return loss.replace(
            lambda u: isinstance(u, sp.log) and is_own(u.args[0]), lambda u: change(u.args[0])
        )

    as_variance = objective.mapped(position, sp.sqrt)
    belongs = f"{s} is passed where the variance belongs"
    yield f"{belongs}. Pass {s}²", as_variance
    yield (
        f"{belongs}, under the squared error",
        loss.replace(lambda u: u.is_Pow and is_own(u.base) and u.exp == -2, lambda u: 1 / u.base),
    )
    yield f"the variance is passed where {s} belongs", objective.mapped(position, lambda u: u**2)
    yield f"the log {s} term is missing, so a large {s} costs nothing", with_log(_zero)
    for factor in (1, sp.S.Half):  # the code may also have lost the ½ before the squared error
        yield f"{s} stands in place of log {s}", with_log(lambda u, c=factor: c * u)
        yield f"{s}² stands in place of log {s}", with_log(lambda u, c=factor: c * u**2)
    yield f"the log {s} term has the wrong sign", with_log(lambda u: -sp.log(u))
    yield f"the log {s} term is halved: {belongs}, in the log", with_log(lambda u: sp.log(u) / 2)
    yield f"the log {s} term is doubled against the rest", with_log(lambda u: 2 * sp.log(u))
    yield f"it takes log {s}. Pass it that", objective.mapped(position, sp.exp)
    yield f"it takes log {s}². Pass it that", objective.mapped(position, lambda u: sp.exp(u / 2))


def _of_weights(objective: Objective, position: int) -> Iterator[tuple[str, sp.Expr]]:
    name = objective.arguments[position].name
    weights = "the weights" if name.startswith("weight") else f"the weights {name}"
    for power, what in ((0, "ignored"), (2, "squared"), (sp.S.Half, "rooted"), (-1, "inverted")):
        yield f"{weights} are {what}", objective.mapped(position, lambda w, n=power: w**n)


def _zero(_: Any) -> sp.Expr:
    return sp.S.Zero


def _crossed(objective: Objective) -> sp.Expr:
    """The target runs along an axis of its own."""
    axis, other = objective.arguments[1].axes[0], sp.Dummy("n", integer=True)
    apart = objective.mapped(1, lambda _: ArrayEntry(1, other))
    return sp.Sum(apart, (other, *axis.limits[1:]))
