"""Tell the user what failed, why it may have, and where all is well."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np

from lossproof.losscheck.coded import Failure
from lossproof.losscheck.comparison import Comparison
from lossproof.losscheck.result import settings
from lossproof.losscheck.shrinking import shrink
from lossproof.losscheck.slips import name_slip

MIDDLING = 0.1, 10.0  # magnitudes at which nothing is clipped
_QUICK_CASES = 12


def explain(comparison: Comparison, failure: Failure) -> str:
    objective = comparison.objective
    slip = name_slip(comparison, failure)
    region = [] if slip or failure.kind in ("gradient", "masked", "type") else _region(comparison)
    failure = shrink(comparison, failure)
    values = settings(comparison)
    lines = [f"likely slip: {slip}."] if slip else []
    source = "derived loss" if objective.derived else "formula, given and not derived"
    lines.append(f"{source}: {objective.formula}" + (f", with {values}" if values else ""))
    lines += _example(comparison, failure)
    if set(objective.hyperparameters) - objective.pinned and not slip and failure.misranks:
        lines.append("No other value of a hyperparameter fits, short of a limit of its domain.")
    head = f"the callable is not the loss of {objective.name}: {failure.what}"
    return "\n  ".join([head, *lines, *region])


def _example(comparison: Comparison, failure: Failure) -> list[str]:
    layout = failure.layout

    def listed(point: np.ndarray, learned: bool) -> str:
        pairs = zip(layout.slots, layout.values(point), strict=False)
        return ", ".join(
            f"{slot.argument.name} = {_array(values, slot.type.name)}"
            for slot, values in pairs
            if slot.argument.learned == learned
        )

    derived = comparison.on(layout).unchecked(failure.points).value
    outcomes = [f"derived {text}" for text in _distinct(derived)]
    if failure.misranks or failure.kind in ("overflows", "masked"):
        coded = _distinct(comparison.code.at(layout, point)[0] for point in failure.points)
        outcomes = [f"{a}, callable {b}" for a, b in zip(outcomes, coded, strict=True)]
    pairs = zip(failure.points, outcomes, strict=True)
    lines = [(listed(point, False), f"{listed(point, True)}: {text}") for point, text in pairs]
    return list(dict.fromkeys(filter(None, chain(*lines))))  # data that are shared stand once


def _array(values: np.ndarray, type_name: str) -> str:
    def exact(value: Any) -> str:
        return str(np.float32(value) if type_name == "float32" else value).removesuffix(".0")

    text = np.array2string(values, separator=", ", threshold=24, formatter={"float_kind": exact})
    return " ".join(text.split()) + (f" of shape {values.shape}" if "..." in text else "")


def _distinct(values: Iterable[float]) -> list[str]:
    """With enough digits to show any difference."""
    values = list(values)
    shown = ([f"{value:.{digits}g}" for value in values] for digits in range(6, 18))
    return next(texts for texts in shown if len(set(texts)) == len(set(values)))


def _region(comparison: Comparison) -> list[str]:
    """Where the callable does pass, if anywhere: standard clipping and slips of length show so."""
    small, large = comparison.magnitudes
    middle = max(small, MIDDLING[0]), min(large, MIDDLING[1])
    if middle[0] >= middle[1]:
        return []
    mild = replace(comparison, magnitudes=middle)
    tried = {case.rows for case in comparison.cases()}
    lengths = () if comparison.like else sorted(tried & set(comparison.tried_lengths))
    bad = [n for n in lengths if not mild.passes(*(mild.ordinary(seed, n) for seed in (0, 1)))]
    good = tuple(n for n in lengths if n not in bad)
    if bad and max(good, default=0) < 2:
        return []  # on one row, most losses rank alike
    if bad:
        shown = ", ".join(map(str, bad))
        lines = [f"It fails at only some of the lengths tried: {shown}."]
        if replace(comparison, lengths=good).passes():
            lines.append(f"If it never meets those, pass lengths={good}.")
        return lines
    if not _agrees(mild):
        return []

    def powers(start: float, end: float) -> list[float]:
        decades = (float(f"1e{n}") for n in range(-12, 13))
        inner = [power for power in decades if min(start, end) < power < max(start, end)]
        return [start, *sorted(inner, reverse=start > end), end]

    low = next(a for a in powers(small, middle[0]) if _agrees(mild, (a, middle[1])))
    wider = (b for b in powers(large, middle[1]) if replace(mild, magnitudes=(low, b)).passes())
    if (high := next(wider, None)) is None:
        return []
    sides = (f"below {low:g}", low > small), (f"above {high:g}", high < large)
    outside = [words for words, differs in sides if differs]
    intervals = [extent.interval for extent in mild.reference(mild.ordinary()).extents]
    bounded = any(np.isfinite([u.low, u.high]).all() and not u.integer for u in intervals)
    measured = " (as distances from the ends of the domain)" if bounded else ""
    return [
        f"It passes for magnitudes from {low:g} to {high:g}{measured}, "
        f"and differs {' and '.join(outside)}, "
        "as clipping, an added epsilon or overflow would.",
        f"If your values stay in that range, pass magnitudes=({low:g}, {high:g}). If not, mend "
        "the code there.",
    ]


def _agrees(comparison: Comparison, magnitudes: tuple[float, float] | None = None) -> bool:
    narrowed = replace(comparison, magnitudes=magnitudes or comparison.magnitudes)
    return narrowed.passes(*islice(narrowed.cases(), _QUICK_CASES))
