"""`assert_loss_matches`: settle what to compare, compare, and report."""

from __future__ import annotations

import math
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
import sympy as sp

from lossproof.checking.derivation import Derivation
from lossproof.checking.lossform import by_name
from lossproof.errors import InputError
from lossproof.language import Optimum
from lossproof.losscheck.arrays import FLOATS, ArrayType, autodiff_library, coarsest
from lossproof.losscheck.calling import layout_like, plan_call, settings_of, without_optional
from lossproof.losscheck.coded import CodedLoss, Failure
from lossproof.losscheck.comparison import LARGE, Comparison
from lossproof.losscheck.extraction import objective_of
from lossproof.losscheck.hyperparameters import fit, starting_values
from lossproof.losscheck.layout import Layout
from lossproof.losscheck.message import MIDDLING, explain
from lossproof.losscheck.result import Match, describe
from lossproof.losscheck.slips import hidden_mean
from lossproof.readers.loading import load

MAX_NUMBERS = 4_000_000  # in one evaluation, once `like` is cut to fewer rows
MAX_LENGTH = 100_000
_CUT_WIDTH = 24
_HALF = "float16", "bfloat16"


def assert_loss_matches(
    loss: Callable[..., Any],
    derivation: str | PathLike[str] | Derivation | sp.Basic,
    like: tuple[Any, ...] | Mapping[str, Any] | None = None,
    *,
    gradient: Callable[..., Any] | Literal[False] | None = None,
    fixed: Mapping[Any, float] | None = None,
    magnitudes: tuple[float, float] = (1e-6, 1e6),
    lengths: Iterable[int] | None = None,
    equation: str | int | None = None,
    prediction: Any = None,
    target: Any = None,
    extra: Any = (),
    given: Any = (),
) -> Match:
    """Raise `AssertionError` unless `loss(prediction, target, ...)` is the derived loss.

    An added constant, a positive factor or another increasing map is accepted, and the result
    says which. `derivation` is a bundled name, a path, a `Derivation` or a SymPy formula.

    - `like`: example arguments, whose shapes, types, array library, masks and padding are used.
    - `gradient`: takes the same arguments, and returns the gradient by the prediction.
      PyTorch's and JAX's own are checked too, unless this is False.
    - `fixed`: hyperparameters by name. By default, those that the callable has fixed are found.
    - `magnitudes`, `lengths`: the sizes of the numbers and of the arrays that are tried.
    - `equation`: the label of the line whose right side is the loss.
    - `prediction`, `target`, `extra`: the arguments' parts in it. `given`: conditions on them.

    >>> print(assert_loss_matches(lambda f, y: np.mean((f - y) ** 2), "least_squares"))
    the callable is the loss of least_squares, times a positive factor of 2/N (a mean)
    """
    __tracebackhide__ = True
    try:
        parts = {"prediction": prediction, "target": target, "extra": extra}
        objective = objective_of(_source(derivation), equation, given, **parts)
        if like is not None and lengths is not None:
            raise InputError("like fixes the shapes, so lengths cannot be given with it")
        objective = without_optional(objective, loss, like)
        call = plan_call(loss, objective, like, by_name("fixed", fixed))
        call.check("loss", loss, objective)
        if gradient is not None and gradient is not False:
            call.check("gradient", gradient, objective)
        own = settings_of(loss, call)
        layout = None if like is None else layout_like(objective, call, own.get("ignore_index"))
        objective, values = starting_values(layout.objective if layout else objective, fixed, own)
        tried = _magnitudes(magnitudes), None if lengths is None else _lengths(lengths), layout
        code = CodedLoss(loss, gradient, call)
        comparison = Comparison(code, objective, values, FLOATS["float64"], *tried)
        # Extreme values set off warnings, which a test run may have turned into errors.
        with np.errstate(all="ignore"), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            comparison, outcome = _compare(_with_precision(_with_library(comparison, loss)))
            if isinstance(outcome, Match):
                return outcome
            message = explain(comparison, outcome)
    except InputError as error:  # the fault is in the call, so our frames would not help
        raise error.with_traceback(None) from error.__cause__
    raise AssertionError(message) from outcome.__cause__


def _compare(comparison: Comparison) -> tuple[Comparison, Match | Failure]:
    """In a wider type too, where that tells a slip from rounding."""
    name = comparison.precision.name
    if name in _HALF and (wide := _widened(comparison, "float32")):
        wide, first = _compare(wide)
        if not isinstance(first, Match):
            return wide, first
        found = replace(comparison, objective=wide.objective, hyperparameters=wide.hyperparameters)
        comparison, second = _search(found)
        note = f"It was checked in float32 and in {name}."
        return comparison, _noted(first, name, note) if isinstance(second, Match) else second
    fitted, outcome = _search(comparison)
    rounding = isinstance(outcome, Failure) and (outcome.misranks or outcome.kind == "gradient")
    mild = rounding and name == "float32" and replace(fitted, magnitudes=MIDDLING).passes()
    if mild and (wide := _widened(comparison, "float64")):
        wide, second = _search(wide)
        if isinstance(second, Match):
            note = "It is right in float64. In float32 it loses digits at extreme magnitudes."
            return wide, _noted(second, name, note)
    return fitted, outcome


def _noted(match: Match, precision: str, note: str) -> Match:
    return replace(match, precision=precision, notes=(*match.notes, note))


def _search(comparison: Comparison) -> tuple[Comparison, Match | Failure]:
    """With the starting values of the hyperparameters, or else with those that fit best."""
    start, first = comparison, _outcome(comparison)
    if isinstance(first, Match) or not first.misranks:
        return start, first
    outcome: Match | Failure = first
    for fitted in fit(start):
        other = _outcome(fitted.comparison)
        if isinstance(other, Match) and fitted.explains_all:
            if slip := hidden_mean(start):
                first.slip = slip
                return start, first
            comparison, outcome = fitted.comparison, other
            if other.relation != "increasing map":  # which a value rounded too far may look like
                break
        elif isinstance(other, Failure) and isinstance(outcome, Failure):
            plausible = fitted.explains_all or fitted.comparison.passes(comparison.ordinary())
            if plausible:  # so it fails for another reason than the values
                comparison, outcome = fitted.comparison, other
    return comparison, outcome


def _outcome(comparison: Comparison) -> Match | Failure:
    try:
        _require_repeatable(comparison)
        return describe(comparison, comparison.run())
    except Failure as failure:
        if failure.misranks and (clipped := _clipped(comparison)):
            with suppress(Failure):
                return describe(clipped, clipped.run())
        return failure


def _clipped(comparison: Comparison) -> Comparison | None:
    """A metric may clip a class's probability at the machine epsilon. Training would stall so."""
    objective, eps = comparison.objective, comparison.precision.eps
    total = objective.expression
    if not objective.classes or comparison.code.returns_library or not isinstance(total, sp.Sum):
        return None
    capped = sp.Sum(sp.Min(total.function, -math.log(eps), evaluate=False), *total.limits)
    variant = f"probabilities clipped at {eps:.2g}"
    return replace(comparison, objective=replace(objective, expression=capped, variant=variant))


def _with_library(comparison: Comparison, loss: Any) -> Comparison:
    """Without `like`: NumPy's arrays, unless the callable is written for another library's."""
    if comparison.like:
        return comparison
    torch, jax, options = sys.modules.get("torch"), sys.modules.get("jax"), {"": comparison}
    if torch:
        options["PyTorch"] = replace(comparison, floats=ArrayType.of(torch.zeros(1)))
        if isinstance(loss, torch.nn.Module):
            return options["PyTorch"]
    if jax:
        options["JAX"] = replace(comparison, floats=ArrayType.of(jax.device_put(np.zeros(1))))
    for option in options.values():
        try:
            option.measured(comparison.ordinary(), slice(8, 9))
        except Failure as failure:
            if failure.__cause__:
                continue
        return options["JAX"] if comparison.compiles else option
    return comparison


def _with_precision(comparison: Comparison) -> Comparison:
    """The coarsest type that goes in or comes out, and no more rows than can be afforded."""
    like = comparison.like
    types = [u.name for u in (like.types if like else [comparison.floats])]
    comparison = replace(comparison, precision=coarsest(types))
    if autodiff_library((like.types[0] if like else comparison.floats).example) == "JAX":
        comparison.code.compile()
    comparison = _affordable(comparison, like) if like else comparison
    longest = {comparison.objective.rows: max(comparison.lengths or (1,))}
    _require_small(comparison.like.work if comparison.like else comparison.objective.terms(longest))
    with suppress(Failure):  # the comparison will meet it again, in the right precision
        coded = comparison.measured(comparison.ordinary()).coded
        # `.item()` hides a float32 in a Python float, but leaves its last 29 bits zero.
        used = coded[np.isfinite(coded)]
        if np.array_equal(used, used.astype(np.float32)) and np.any(used % 1 != 0):
            types.append("float32")
    return replace(comparison, precision=coarsest([*types, comparison.code.returns_type]))


def _affordable(comparison: Comparison, like: Layout) -> Comparison:
    """With fewer rows, and narrower too if that is not enough."""
    if like.learned.sum() < 2 and comparison.objective.arguments[0].axes:
        raise InputError("like has one prediction, and so shows too little: give several")
    rows, work = like.rows, like.work
    while work > LARGE and rows > 2:
        rows = max(rows // 2, 2)
        work = like.resized(rows).work
    _require_small(work // (like.lengths[like.classes.length] if like.classes else 1))
    if work > LARGE:
        return comparison.resized(rows, (_CUT_WIDTH, None))
    return comparison.resized(rows, (None,)) if rows < like.rows else comparison


def _widened(comparison: Comparison, name: str) -> Comparison | None:
    """If the callable takes this type, and keeps its digits."""
    narrow, like = comparison.precision, comparison.like
    floats, layout = (
        comparison.floats.of_type(name),
        like and like.with_floats(name, integers=False),
    )
    wide = replace(comparison, like=layout, floats=floats, precision=FLOATS[name])
    if like and narrow.name == "float16":  # its code need not go beyond its range
        extent = comparison.on(like).extents[0]
        wide = replace(wide, magnitudes=(extent.small, extent.large))
    with suppress(Failure):
        sample = wide.measured(wide.ordinary())
        rounded = [
            wide.code.at(sample.reference.layout, u)[0] for u in narrow.rounded(sample.points)
        ]
        rounds_inputs = rounded == list(sample.coded)
        if coarsest([wide.code.returns_type]).digits > narrow.digits and not rounds_inputs:
            return wide
    return None


def _require_small(numbers: int) -> None:
    if numbers > MAX_NUMBERS:
        raise InputError(
            f"one evaluation needs {numbers:,} numbers, and the limit is {MAX_NUMBERS:,}: pass "
            "smaller examples or lengths"
        )


def _require_repeatable(comparison: Comparison) -> None:
    first, second = (comparison.measured(comparison.ordinary(), slice(4, 8)) for _ in range(2))
    for n in np.flatnonzero(np.abs(first.coded - second.coded) > 2 * first.noise):
        what = f"it returns {first.coded[n]:.9g} and then {second.coded[n]:.9g} for the same input"
        slip = "it draws random numbers, or keeps state between calls"
        raise Failure("type", what, first.reference.layout, first.points[[n]], slip)


def _source(source: Any) -> Derivation | sp.Basic:
    if isinstance(source, Derivation | sp.Expr | Optimum):
        return source
    if isinstance(source, sp.Eq):  # such as L = Σ …
        return source.rhs
    if not isinstance(source, str | PathLike):
        raise TypeError(
            "derivation must be a bundled name, a path, a Derivation or a SymPy formula, "
            f"not {source!r} ({type(source).__name__})"
        )
    return load(source if isinstance(source, str) else Path(source))


def _magnitudes(given: Any) -> tuple[float, float]:
    pair = isinstance(given, tuple | list) and len(given) == 2
    if not (
        pair and all(isinstance(end, Real) for end in given) and 0 < given[0] < given[1] < math.inf
    ):
        raise InputError(f"magnitudes must be (small, large) with 0 < small < large, not {given!r}")
    return float(given[0]), float(given[1])


def _lengths(given: Any) -> tuple[int, ...]:
    listed: list[Any] = list(given) if isinstance(given, Iterable) else []
    if not listed or not all(isinstance(n, Integral) and 0 < int(n) <= MAX_LENGTH for n in listed):
        raise InputError(f"lengths must be whole numbers from 1 to {MAX_LENGTH:,}, not {given!r}")
    if max(listed) < 2:
        raise InputError("lengths has only 1, at which most losses rank alike: add a longer one")
    return tuple(sorted(set(map(int, listed)), key=lambda n: (n < 2, n)))
