"""Name the slip: find a known mistake in the derived loss that gives the callable."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import sympy as sp

from lossproof.errors import InputError
from lossproof.losscheck.comparison import Comparison
from lossproof.losscheck.failure import Failure
from lossproof.losscheck.hyperparameters import averaged
from lossproof.losscheck.layout import Layout
from lossproof.losscheck.objective import Entry, Objective
from lossproof.losscheck.ranking import judge, measure
from lossproof.losscheck.shrinking import shortened
from lossproof.notation.text import show

_MAX_CROSSED = 600  # numbers, where every prediction is to meet every target


def name_slip(comparison: Comparison, failure: Failure) -> str:
    if failure.slip or failure.kind in ("gradient", "type"):
        return failure.slip
    if _wraps_around(comparison, failure):
        kinds = " and ".join(dict.fromkeys(k.name for k in failure.layout.kinds if k.integers))
        return f"integer overflow: {kinds} wraps around. Convert to floats before any arithmetic"
    if broadcast := _broadcast_shapes(comparison):
        return _broadcasting(f" of {broadcast}")
    comparison = shortened(comparison, 4)
    plain = replace(comparison, magnitudes=(0.1, 3), subject=comparison.subject.values_only())
    cases = [plain.ordinary(seed) for seed in range(3)]
    if plain.passes(*cases):
        return ""
    if replace(plain, subject=plain.subject.values_only(swapped=True)).passes(*cases):
        return f"the prediction and the target are swapped. The call is {plain.objective.call}"
    for name, expression in _mistakes(plain):
        if expression != plain.objective.expression and _explains(plain, expression):
            return name
    return ""


def _broadcast_shapes(comparison: Comparison) -> str:
    """Those that differ, if the callable's value changes once they are made the same."""
    like = comparison.like
    if like is None:
        return ""
    first, rest = like.slots[0], like.slots[1:]
    odd = [s for s in rest if s.argument.axes == first.argument.axes]
    odd = [s for s in odd if s.places.size == first.places.size > 1]
    for slot in (slot for slot in odd if slot.places.shape != first.places.shape):
        shapes = [(first if s is slot else s).places.shape for s in like.slots]
        even, reference = (
            Layout(like.objective, like.kinds, shapes, like.labels),
            comparison.on(like),
        )
        points = comparison.points(reference, comparison.ordinary())[4:8]
        with suppress(Failure):
            one, other = (
                measure(comparison.subject, comparison.on(u), points) for u in (like, even)
            )
            if np.any(np.abs(one.coded - other.coded) > 2 * (one.noise + other.noise)):
                pair = (f"{s.argument.name} {s.places.shape}" for s in (first, slot))
                return " against ".join(pair)
    return ""


def _wraps_around(comparison: Comparison, failure: Failure) -> bool:
    layout, subject = failure.layout, comparison.subject
    if not any(kind.integers for kind in layout.kinds):
        return False
    for point in failure.points:
        try:
            as_floats = subject.at(layout.as_floats(), point)[0]
        except Failure:
            return False
        try:
            if not np.isclose(subject.at(layout, point)[0], as_floats, rtol=1e-3, atol=1):
                return True
        except Failure as broken:
            return broken.kind == "nan"  # the root of a sum that has turned negative
    return False


def _explains(comparison: Comparison, expression: sp.Expr) -> bool:
    """On the true objective's domain, which the mistaken one keeps."""
    mistaken = replace(comparison, objective=replace(comparison.objective, expression=expression))
    with suppress(Failure, InputError):
        for case in map(comparison.ordinary, range(3)):
            reference = mistaken.on(comparison.reference(case).layout)
            sample = measure(comparison.subject, reference, comparison.points(reference, case))
            if sample.clearly_better().sum() < 20 or not np.isfinite(sample.coded).all():
                return False
            judge(comparison.subject, sample)
        return True
    return False


def _mistakes(comparison: Comparison) -> Iterator[tuple[str, sp.Expr]]:
    objective = comparison.objective
    loss, (prediction, target) = objective.expression, objective.arguments[:2]
    reference = comparison.reference(comparison.ordinary())
    yield "the sign is flipped, so it is largest at the best fit", -loss

    if prediction.axes == target.axes:
        if len(target.axes) == 1 and reference.layout.size <= _MAX_CROSSED:
            yield _broadcasting(""), _crossed(objective)
        yield from _other_losses(objective)

    interval = reference.extents[0].interval
    if (interval.low, interval.high) == (0, 1):
        yield (
            "it takes logits, and the derivation probabilities. Pass it logit(prediction)",
            _mapped(objective, 0, lambda f: 1 / (1 + sp.exp(-f))),
        )
    elif interval.low == 0:
        yield (
            "it takes the log of the prediction. Pass it log(prediction)",
            _mapped(objective, 0, sp.exp),
        )
    if classes := objective.classes:
        k = sp.Dummy("k", integer=True)
        every = (k, classes.first, classes.first + classes.length - 1)
        yield (
            "the softmax is applied twice: the prediction holds logits",
            _mapped(
                objective, 0, lambda f: sp.exp(f) / sp.Sum(sp.exp(Entry(*f.args[:-1], k)), every)
            ),
        )
        yield (
            "the log-sum-exp is missing: it takes log-probabilities, and the derivation logits",
            loss.replace(sp.log, lambda _: sp.S.Zero),
        )

    for position, argument in enumerate(objective.arguments[2:], 2):
        if reference.extents[position].interval.low == 0:
            yield from (_of_scale if argument.moves else _of_weights)(objective, position)
        else:
            yield (
                f"the term in {show(argument.name)} is missing",
                _mapped(objective, position, _zero),
            )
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
        error = Entry(0, *(a.index for a in axes)) - Entry(1, *(a.index for a in axes))
        limits = [(a.index, a.first, a.first + a.length - 1) for a in axes]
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
        return isinstance(node, Entry) and node.args[0] == position

    def with_log(change: Callable[[Any], Any], of: sp.Expr = loss) -> sp.Expr:
        return of.replace(
            lambda u: isinstance(u, sp.log) and is_own(u.args[0]), lambda u: change(u.args[0])
        )

    as_variance = _mapped(objective, position, sp.sqrt)
    belongs = f"{s} is passed where the variance belongs"
    yield f"{belongs}. Pass {s}²", as_variance
    yield (
        f"{belongs}, under the squared error",
        loss.replace(lambda u: u.is_Pow and is_own(u.base) and u.exp == -2, lambda u: 1 / u.base),
    )
    yield f"the variance is passed where {s} belongs", _mapped(objective, position, lambda u: u**2)
    yield f"the log {s} term is missing, so a large {s} costs nothing", with_log(_zero)
    yield f"{s} stands in place of log {s}", with_log(lambda u: u)
    yield f"{s}² stands in place of log {s}", with_log(lambda u: u**2)
    yield f"the log {s} term has the wrong sign", with_log(lambda u: -sp.log(u))
    yield f"the log {s} term is halved: {belongs}, in the log", with_log(lambda u: sp.log(u) / 2)
    yield f"the log {s} term is doubled against the rest", with_log(lambda u: 2 * sp.log(u))
    yield f"it takes log {s}. Pass it that", _mapped(objective, position, sp.exp)
    yield f"it takes log {s}². Pass it that", _mapped(objective, position, lambda u: sp.exp(u / 2))
    # The same two slips, in code that has also lost the ½ before the squared error.
    yield f"{s} stands in place of log {s}", with_log(lambda u: u / 2)
    yield f"{s}² stands in place of log {s}", with_log(lambda u: u**2 / 2)


def _of_weights(objective: Objective, position: int) -> Iterator[tuple[str, sp.Expr]]:
    name = objective.arguments[position].name
    for power, what in ((0, "ignored"), (2, "squared"), (sp.S.Half, "rooted"), (-1, "inverted")):
        yield (
            f"the weights {name} are {what}",
            _mapped(objective, position, lambda w, n=power: w**n),
        )


def _zero(_: Any) -> sp.Expr:
    return sp.S.Zero


def _mapped(objective: Objective, position: int, change: Callable[..., Any]) -> sp.Expr:
    entries = (e for e in objective.expression.atoms(Entry) if e.args[0] == position)
    return objective.expression.xreplace({entry: change(entry) for entry in entries})


def _crossed(objective: Objective) -> sp.Expr:
    """The target runs along an axis of its own."""
    axis, other = objective.arguments[1].axes[0], sp.Dummy("n", integer=True)
    apart = _mapped(objective, 1, lambda _: Entry(1, other))
    return sp.Sum(apart, (other, axis.first, axis.first + axis.length - 1))
