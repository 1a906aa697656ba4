"""What a passed check found: which map leads from the derived loss to the callable."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import sympy as sp

from lossproof.losscheck.comparison import Comparison
from lossproof.losscheck.ranking import Range, Sample
from lossproof.notation.text import show

_CURVES: dict[str, Callable[[Any], Any]] = {
    "its square root": np.sqrt,
    "its logarithm": np.log,
    "its square": np.square,
}


@dataclass(frozen=True, repr=False)
class Match:
    """The callable ranks predictions as the derived loss does. `str()` says how in words."""

    derivation: str
    relation: Literal["equal", "constant", "factor", "factor and constant", "increasing map"]
    detail: str  # such as "times a positive factor of 2/N"
    factor: float | None  # None unless it is one number throughout
    constant: float | None
    hyperparameters: Mapping[str, float]
    precision: str  # the type that the tolerances followed
    gradient_checked: bool
    notes: tuple[str, ...]

    def __str__(self) -> str:
        head = f"the callable is the loss of {self.derivation}, {self.detail}"
        return "\n  ".join([head, *self.notes])

    def __repr__(self) -> str:
        return f"<Match {self}>"


def describe(comparison: Comparison, samples: list[Sample]) -> Match:
    subject, slopes = comparison.subject, [sample.slope() for sample in samples]
    lines = [slope for slope in slopes if slope]
    factor = constant = None
    relation: Any = "increasing map"
    if len(lines) < len(samples):
        known = (name for name, curve in _CURVES.items() if _is_curve(samples, curve))
        detail = ": ".join(filter(None, ["under an increasing map", next(known, "")]))
    else:
        factor, scaled, lines = _factor(samples, lines)
        constant, shifted = _constant(samples, lines)
        words = ["factor"] * bool(scaled) + ["constant"] * bool(shifted)
        relation = " and ".join(words) or "equal"
        detail = ", ".join(filter(None, [scaled, shifted])) or "exactly"

    notes = [f"with {values}"] if (values := settings(comparison)) else []
    notes += ["It returns an array, which was added up."] * subject.returns_array
    notes += ["Its gradient is right too."] * bool(subject.gradient)
    notes += [
        f"It overwrites its {name} argument."
        for name in subject.overwritten(samples[0].reference.layout, samples[0].points[-1])
    ]
    return Match(
        comparison.objective.name,
        relation,
        detail,
        factor,
        constant,
        {symbol.name: value for symbol, value in comparison.hyperparameters.items()},
        comparison.precision.name,
        bool(subject.gradient),
        tuple(notes),
    )


def settings(comparison: Comparison) -> str:
    """Such as "δ = 1.35". Of σ and τ in ridge, only σ²/τ² can be seen, so that is given too."""
    values, objective = comparison.hyperparameters, comparison.objective
    parts = [f"{show(symbol)} = {value:.6g}" for symbol, value in values.items()]
    if joint := objective.joint_factor:
        parts.append(f"so that {show(joint)} = {float(joint.xreplace(dict(values))):.5g}")
    if objective.averaged_over:
        parts.append(
            f"and the mean over {' and '.join(map(show, objective.averaged_over))} for the sum"
        )
    return ", ".join(parts)


def _factor(samples: list[Sample], slopes: list[Range]) -> tuple[float | None, str, list[Range]]:
    """The factor, in words too, and the slopes as closely as they are now known."""
    layouts = [sample.reference.layout for sample in samples]
    target, prediction = (layouts[0].objective.arguments[n].axes for n in (1, 0))
    rows, entries = (sp.prod(axis.length for axis in axes) for axes in (target[:1], prediction))
    found = []
    for divisor in dict.fromkeys(map(sp.sympify, (1, rows, entries, sp.S.One / rows))):
        counts = [float(divisor.xreplace(layout.sizes)) for layout in layouts]
        scaled = [Range(s.low * n, s.high * n) for s, n in zip(slopes, counts, strict=True)]
        if value := _shared(scaled):
            found.append((value, divisor, counts, _common(scaled)))
    if found:
        # With one shape throughout every form fits, and 2/N reads better than 0.0066667.
        value, divisor, counts, common = min(found, key=lambda form: form[0] not in (0.5, 1, 2))
        words = f"times a positive factor of {value:.6g}"
        if divisor.is_Pow:
            words += f"·{show(rows)}"
        elif divisor != 1:
            words += (
                f"/{show(divisor)} (a mean)" if divisor.is_Atom else f"/({show(divisor)}) (a mean)"
            )
        factor = value / counts[0] if len(set(counts)) == 1 else None
        return (
            factor,
            words * (factor != 1),
            [Range(common.low / n, common.high / n) for n in counts],
        )
    return None, "times a positive factor that depends on the data", slopes


def _constant(samples: list[Sample], slopes: list[Range]) -> tuple[float | None, str]:
    def offsets(sample: Sample, slope: Range) -> Range:
        lines = np.multiply.outer(np.nan_to_num(slope), sample.derived)
        error = sample.noise + slope.high * sample.tolerance
        lows, highs = sample.coded - lines.max(0) - error, sample.coded - lines.min(0) + error
        return Range(*sorted([np.nanmax(lows, initial=-np.inf), np.nanmin(highs, initial=np.inf)]))

    value = _shared(map(offsets, samples, slopes))
    if value is None:
        return None, "plus an added constant that depends on the data or on their number"
    return value, f"plus an added constant of {value:.6g}" * (value != 0)


def _common(ranges: Iterable[Range]) -> Range:
    lows, highs = zip(*ranges, strict=True)
    return Range(max(lows), min(highs))


def _shared(ranges: Iterable[Range]) -> float | None:
    """The number of fewest digits that lies in every range."""
    common = _common(ranges)
    rounded = (float(f"{common.middle:.{digits}g}") for digits in range(1, 18))
    return next(
        (value for value in (0.0, 1.0, *rounded) if common.low <= value <= common.high), None
    )


def _is_curve(samples: list[Sample], curve: Callable[[Any], Any]) -> bool:
    def straightened(sample: Sample) -> Sample:
        clear = (sample.derived > 2 * sample.tolerance) & np.isfinite(sample.coded)
        derived, tolerance = sample.derived[clear], sample.tolerance[clear]
        widened = curve(derived + 2 * tolerance) - curve(derived)
        kept = {name: getattr(sample, name)[clear] for name in ("points", "coded", "noise")}
        return replace(sample, derived=curve(derived), tolerance=widened, **kept)

    straight = [sample for sample in map(straightened, samples) if len(sample.points) > 2]
    return bool(straight) and all(sample.slope() for sample in straight)
