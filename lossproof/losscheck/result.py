"""What a passed check found: which map leads from the derived loss to the callable."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import sympy as sp

from lossproof.losscheck.arrays import autodiff_library, roundings
from lossproof.losscheck.comparison import Comparison
from lossproof.losscheck.ranking import Measurements, Range
from lossproof.losscheck.reference import GUARD
from lossproof.notation.terminal import encodable
from lossproof.notation.text import show

_MEAN = " (a mean)"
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
    gradients: tuple[str, ...]  # the arguments by which a gradient was found right
    derived: bool  # False if the formula was only given
    notes: tuple[str, ...]

    @property
    def gradient_checked(self) -> bool:
        return bool(self.gradients)

    def __str__(self) -> str:
        head = f"the callable is the loss of {self.derivation}, {self.detail}"
        return encodable("\n  ".join([head, *self.notes]))

    def __repr__(self) -> str:
        return f"<Match {self}>"


def describe(comparison: Comparison, samples: list[Measurements]) -> Match:
    objective, lines = comparison.objective, [u for sample in samples if (u := sample.slope())]
    factor = constant = None
    relation: Any = "increasing map"
    if len(lines) < len(samples):
        known = (name for name, curve in _CURVES.items() if _is_curve(samples, curve))
        detail = ": ".join(filter(None, ["under an increasing map", next(known, "")]))
    else:
        factor, scaled, lines = _factor(samples, lines)
        constant, shifted = _constant(samples, lines)
        words = (word for word, said in (("factor", scaled), ("constant", shifted)) if said)
        relation = " and ".join(words) or "equal"
        detail = ", ".join(filter(None, [scaled, shifted])) or "exactly"

    right = {name for sample in samples for _, name in sample.gradients}
    return Match(
        objective.name,
        relation,
        detail,
        factor,
        constant,
        {symbol.name: value for symbol, value in comparison.hyperparameters.items()},
        comparison.precision.name,
        tuple(argument.name for argument in objective.arguments if argument.name in right),
        objective.derived,
        tuple(_notes(comparison, samples, detail)),
    )


def _notes(comparison: Comparison, samples: list[Measurements], detail: str) -> Iterator[str]:
    code, objective, layout = comparison.code, comparison.objective, samples[0].reference.layout
    if values := settings(comparison):
        yield f"with {values}"
    if not objective.derived:
        yield f"The formula was given, not derived: {objective.formula}"
    if code.returns_array:
        yield "It returns an array, which was added up."
    if any(sample.slope() and not _unguarded(sample).slope() for sample in samples):
        yield f"It differs only as an ε of up to {GUARD:g} in a log or a denominator would."
    for mask in layout.masks:
        yield f"The values of the {mask.argument.left_out} have no effect."
    if layout.masks and _MEAN in detail:
        yield "But they count in the mean, so a batch with more of them weighs less."
    for name in code.overwritten(layout, samples[0].points[-1]):
        yield f"It overwrites its {name} argument."

    right = {pair for sample in samples for pair in sample.gradients}
    learned = [argument.name for argument in objective.arguments if argument.learned]
    for source in sorted({source for source, _ in right}):
        *several, last = (name for name in learned if (source, name) in right)
        names = " and ".join(filter(None, [", ".join(several), last]))
        yield f"{source[0].upper()}{source[1:]} by {names} is right."
    left = [name for name in learned if name not in {name for _, name in right}]
    if left and (
        code.supplied or code.returns_library or autodiff_library(layout.types[0].example)
    ):
        yield f"No gradient by {' or '.join(left)} was checked."


def _unguarded(sample: Measurements) -> Measurements:
    return replace(sample, tolerance=replace(sample.reference, guard=0)(sample.points)[1])


def settings(comparison: Comparison) -> str:
    """Such as "δ = 1.35". Of σ and τ in ridge, only σ²/τ² can be seen, so that is given too."""
    values, objective = comparison.hyperparameters, comparison.objective
    parts = [f"{show(symbol)} = {value:.6g}" for symbol, value in values.items()]
    if joint := objective.joint_factor:
        parts.append(f"so that {show(joint)} = {float(joint.xreplace(dict(values))):.5g}")
    return ", ".join(filter(None, [*parts, objective.variant]))


def _factor(
    samples: list[Measurements], slopes: list[Range]
) -> tuple[float | None, str, list[Range]]:
    """The factor, in words too, and the slopes as closely as they are now known."""
    layouts = [sample.reference.layout for sample in samples]
    objective = layouts[0].objective
    rows, entries = objective.rows or sp.S.One, sp.prod(objective.arguments[0].lengths, sp.S.One)
    means = {f"/{show(n) if n.is_Atom else f'({show(n)})'}{_MEAN}": n for n in (rows, entries)}
    forms = {"": sp.S.One, **means, f"·{show(rows)}": 1 / rows}
    divisors = {u: [float(n.xreplace(own.sizes)) for own in layouts] for u, n in forms.items()}
    if layouts[0].masks:
        kept = [u.points[0][u.reference.layout.masks[-1].columns].sum() for u in samples]
        divisors[" over the number of entries kept"] = kept
    found = []
    for words, counts in divisors.items():
        scaled = [Range(s.low * n, s.high * n) for s, n in zip(slopes, counts, strict=True)]
        if value := _shared(scaled):
            found.append((value, words, counts, _common(scaled)))
    if not found:
        return None, "times a positive factor that depends on the data", slopes
    # With one shape throughout every form fits, and 2/N reads better than 0.0066667.
    value, words, counts, common = min(found, key=lambda form: form[0] not in (0.5, 1, 2))
    factor = value / counts[0] if len(set(counts)) == 1 else None
    words = "" if factor == 1 else f"times a positive factor of {value:.6g}{words}"
    return factor, words, [Range(common.low / n, common.high / n) for n in counts]


def _constant(samples: list[Measurements], slopes: list[Range]) -> tuple[float | None, str]:
    def offsets(sample: Measurements, slope: Range) -> Range:
        lines = np.multiply.outer(np.nan_to_num(slope), sample.derived)
        error = sample.noise + slope.high * sample.tolerance
        lows, highs = sample.coded - lines.max(0) - error, sample.coded - lines.min(0) + error
        return Range(*sorted([np.nanmax(lows, initial=-np.inf), np.nanmin(highs, initial=np.inf)]))

    value = _shared(map(offsets, samples, slopes))
    if value is None:
        return None, "plus an added constant that depends on the data or on their number"
    return value, f"plus an added constant of {value:.6g}" if value else ""


def _common(ranges: Iterable[Range]) -> Range:
    lows, highs = zip(*ranges, strict=True)
    return Range(max(lows), min(highs))


def _shared(ranges: Iterable[Range]) -> float | None:
    """The number of fewest digits that lies in every range."""
    common = _common(ranges)
    simple = (0.0, 1.0, *roundings(common.middle))
    return next((value for value in simple if common.low <= value <= common.high), None)


def _is_curve(samples: list[Measurements], curve: Callable[[Any], Any]) -> bool:
    def straightened(sample: Measurements) -> Measurements:
        clear = (sample.derived > 2 * sample.tolerance) & np.isfinite(sample.coded)
        derived, tolerance = sample.derived[clear], sample.tolerance[clear]
        widened = curve(derived + 2 * tolerance) - curve(derived)
        kept = {name: getattr(sample, name)[clear] for name in ("points", "coded", "noise")}
        return replace(sample, derived=curve(derived), tolerance=widened, **kept)

    straight = [sample for sample in map(straightened, samples) if len(sample.points) > 2]
    return bool(straight) and all(sample.slope() for sample in straight)
