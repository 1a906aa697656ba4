"""`assert_loss_matches`: settle what to compare, compare, and report."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from lossproof.checking.derivation import Derivation
from lossproof.errors import InputError
from lossproof.losscheck.arrays import FLOATS, coarsest
from lossproof.losscheck.comparison import Comparison
from lossproof.losscheck.failure import Failure
from lossproof.losscheck.hyperparameters import fit, starting_values
from lossproof.losscheck.layout import Layout
from lossproof.losscheck.message import explain
from lossproof.losscheck.objective import proved_objective
from lossproof.losscheck.ranking import measure
from lossproof.losscheck.result import Match, describe, settings
from lossproof.losscheck.shrinking import shortened
from lossproof.losscheck.subject import Subject
from lossproof.readers.python import load

MAX_NUMBERS = 4_000_000  # in one call, once `like` is cut to fewer rows
MAX_LENGTH = 100_000
_LARGE = 100_000  # numbers in `like`, beyond which it is cut


def assert_loss_matches(
    loss: Callable[..., Any],
    derivation: str | PathLike[str] | Derivation,
    like: tuple[Any, ...] | None = None,
    *,
    gradient: Callable[..., Any] | None = None,
    fixed: Mapping[Any, float] | None = None,
    magnitudes: tuple[float, float] = (1e-6, 1e6),
    lengths: Iterable[int] | None = None,
) -> Match:
    """Raise `AssertionError` unless `loss(prediction, target, ...)` is the derived loss.

    An added constant, a positive factor or another increasing map is accepted, and the result
    says which. `derivation` is a bundled name, a path or a `Derivation`, and must be proved.

    - `like`: example arguments, whose shapes, types and array library are used.
    - `gradient`: takes the same arguments, and returns the gradient by the prediction.
    - `fixed`: hyperparameters by name. By default, those that the callable has fixed are found.
    - `magnitudes`, `lengths`: the sizes of the numbers and of the arrays that are tried.

    >>> print(assert_loss_matches(lambda f, y: np.mean((f - y) ** 2), "least_squares"))
    the callable is the loss of least_squares, times a positive factor of 2/N (a mean)
    """
    __tracebackhide__ = True
    objective = proved_objective(_derivation(derivation))
    if like is not None and lengths is not None:
        raise InputError("like fixes the shapes, so lengths cannot be given with it")
    comparison = Comparison(
        Subject(loss, gradient, objective),
        objective,
        starting_values(objective, {} if fixed is None else fixed),
        FLOATS["float64"],
        _magnitudes(magnitudes),
        None if lengths is None else _lengths(lengths),
        None if like is None else Layout.like(objective, like),
    )
    # Extreme values set off warnings, which a test run may have turned into errors.
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        outcome = _compare(comparison, search=fixed is None)
    if isinstance(outcome, Match):
        return outcome
    raise AssertionError(outcome[0]) from outcome[1]


def _compare(comparison: Comparison, *, search: bool) -> Match | tuple[str, BaseException | None]:
    """A match, or a message and the callable's own exception."""
    try:
        comparison = _affordable(_with_precision(comparison))
        _require_repeatable(comparison)
    except Failure as failure:
        return explain(comparison, failure), failure.__cause__
    outcome = _outcome(comparison)
    if isinstance(outcome, Match):
        # 16 bits may let the defaults pass though other values fit better.
        doubtful = search and comparison.precision.digits < 24
    else:
        doubtful = outcome.kind in ("reversed", "tied")
    slip, matches = "", []
    for _, fitted, explains_all in fit(comparison) if doubtful else ():
        other = _outcome(fitted)
        if isinstance(other, Match) and explains_all:
            matches.append(other)
            slip = slip or f"it has {settings(fitted)}"
            if other.relation != "increasing map" or comparison.precision.digits >= 24:
                break
        elif isinstance(other, Failure) and isinstance(outcome, Failure):
            plausible = explains_all or fitted.passes(fitted.ordinary())
            if search and plausible:  # so it fails for another reason than the values
                comparison, outcome = fitted, other
    if search and matches:
        return min(matches, key=lambda match: match.relation == "increasing map")
    if isinstance(outcome, Match):
        return outcome
    return explain(comparison, outcome, slip), outcome.__cause__


def _outcome(comparison: Comparison) -> Match | Failure:
    try:
        return describe(comparison, comparison.run())
    except Failure as failure:
        return failure


def _with_precision(comparison: Comparison) -> Comparison:
    """The coarsest type that goes in or comes out. JAX turns float64 into float32, for one."""
    subject, like = comparison.subject, comparison.like
    types = [kind.name for kind in like.kinds] if like else []
    comparison = replace(comparison, precision=coarsest(types))
    short = shortened(comparison, 4) if like and like.size > _LARGE else comparison
    _require_small(short)
    case = short.ordinary()
    reference = short.reference(case)
    try:
        coded = measure(subject, reference, short.points(reference, case)).coded
    except Failure:
        coded = np.zeros(1)  # the comparison will meet it again, in the right precision
    types.append(subject.returns_type)
    # `.item()` hides a float32 in a Python float, but leaves its last 29 bits zero.
    used = coded[np.isfinite(coded)]
    if np.array_equal(used, used.astype(np.float32)) and np.any(used % 1 != 0):
        types.append("float32")
    return replace(comparison, precision=coarsest(types))


def _affordable(comparison: Comparison) -> Comparison:
    like = comparison.like
    if like and like.size > _LARGE:
        comparison = shortened(comparison, max(_LARGE * like.rows // like.size, 2))
    _require_small(comparison)
    if like and like.moves.sum() < 2 and comparison.objective.arguments[0].axes:
        raise InputError("like has one prediction, on which most losses rank alike: give several")
    return comparison


def _require_small(comparison: Comparison) -> None:
    if comparison.like and comparison.like.size > MAX_NUMBERS:
        raise InputError(
            f"like needs {comparison.like.size:,} numbers in a call, and the limit is "
            f"{MAX_NUMBERS:,}: pass smaller examples"
        )


def _require_repeatable(comparison: Comparison) -> None:
    case = comparison.ordinary()
    reference = comparison.reference(case)
    points = comparison.points(reference, case)[4:8]
    first, second = (measure(comparison.subject, reference, points) for _ in range(2))
    for n in np.flatnonzero(np.abs(first.coded - second.coded) > 2 * first.noise):
        what = f"it returns {first.coded[n]:.9g} and then {second.coded[n]:.9g} for the same input"
        slip = "it draws random numbers, or keeps state between calls"
        raise Failure("type", what, reference.layout, first.points[[n]], slip)


def _derivation(source: Any) -> Derivation:
    if isinstance(source, Derivation):
        return source
    if not isinstance(source, str | PathLike):
        raise TypeError(
            "derivation must be a bundled name, a path or a Derivation, "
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
