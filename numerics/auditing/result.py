"""What an audit returns."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

import numpy as np

from numerics.auditing.thresholds import RowCount
from numerics.inputs import Array

NAMED_ROWS = 5


class FindingStatus(StrEnum):
    """Data can break an assumption but never establish one, so no status says that it holds."""

    VIOLATED = "violated"
    NO_DEPARTURE = "no material departure"
    TOO_LITTLE_DATA = "too little data"
    UNTESTABLE = "untestable"


# Remark 3's assumptions, and the equations of the `least_squares` derivation that rest on each.
ASSUMPTIONS = {
    1: ("Training rows are i.i.d.", "(1)"),
    2: ("The inputs inform the target", "(10)"),
    3: ("The model approximates the relation", "(8)"),
    4: ("There is one source of noise", "(6)"),
    5: ("The noise is additive", "(8)"),
    6: ("The noise is Gaussian", "(6), (10)"),
    7: ("The noise is i.i.d. and independent of the inputs", "(7), (9), (12)"),
    8: ("Test rows are i.i.d.", "(1) on new data"),
    9: ("Test rows are distributed as training rows", "(3), (12) on new data"),
    10: ("Test rows have the same noise", "(6) on new data"),
}


@dataclass(frozen=True)
class Plot:
    """The data of a picture that shows a finding.

    Attributes:
        form: "trend" is y against x with its running mean, "quantiles" is y against a Gaussian's
            quantiles, and "distributions" is the distribution function of x.
        series: (x, y) under each name. The first `marked` points are the finding's rows.
    """

    form: Literal["trend", "quantiles", "distributions"]
    caption: str
    x_label: str
    y_label: str
    series: dict[str, tuple[Array, Array]]
    marked: int = 0

    @classmethod
    def of(
        cls,
        caption: str,
        x: tuple[str, np.ndarray],
        y: tuple[str, np.ndarray],
        *,
        marked: np.ndarray | None = None,
        form: Literal["trend", "quantiles"] = "trend",
    ) -> "Plot":
        """Each axis is a label and its values. Many rows are thinned, but `marked` ones stay."""
        shown = _thinned(np.arange(len(y[1])))
        if marked is None or not len(marked):
            return cls(form, caption, x[0], y[0], {"": (x[1][shown], y[1][shown])})
        marked = marked[:NAMED_ROWS]
        shown = np.concatenate([marked, np.setdiff1d(shown, marked)])
        return cls(form, caption, x[0], y[0], {"": (x[1][shown], y[1][shown])}, len(marked))

    @classmethod
    def distributions(cls, caption: str, label: str, samples: dict[str, Array]) -> "Plot":
        series = {name: (_thinned(values),) * 2 for name, values in samples.items()}
        return cls("distributions", caption, label, "share of the rows up to here", series)

    @classmethod
    def by_set(
        cls, caption: str, x: tuple[str, Array, Array], y: tuple[str, Array, Array]
    ) -> "Plot":
        """Each axis is a label, its values on the training set, and those on the test set."""
        training, test = (_thinned(x[1]), _thinned(y[1])), (_thinned(x[2]), _thinned(y[2]))
        return cls("trend", caption, x[0], y[0], {"training": training, "test": test})


def _thinned(values: np.ndarray) -> np.ndarray:
    return values[:: len(values) // RowCount.PLOT + 1].copy()


@dataclass(frozen=True)
class AuditFinding:
    """The verdict on one assumption. `rows` are the positions of the rows that drive it, if any."""

    number: int
    status: FindingStatus
    words: str
    rows: tuple[int, ...] = ()
    plots: tuple[Plot, ...] = field(default=(), repr=False, compare=False)

    @property
    def evidence(self) -> str:
        if not self.rows:
            return self.words
        named = ", ".join(f"row {row}" for row in self.rows[:NAMED_ROWS])
        more = len(self.rows) - NAMED_ROWS
        return f"{self.words} See {named}{f' and {more:,} more' if more > 0 else ''}."

    @property
    def assumption(self) -> str:
        return ASSUMPTIONS[self.number][0]

    @property
    def equation(self) -> str:
        return ASSUMPTIONS[self.number][1]

    @property
    def violated(self) -> bool:
        return self.status is FindingStatus.VIOLATED

    @property
    def of_test_set(self) -> bool:
        return self.number >= 8

    @property
    def decided(self) -> bool:
        return self.violated or self.status is FindingStatus.NO_DEPARTURE

    def __str__(self) -> str:
        return (
            f"{self.number}. {self.assumption} [equation {self.equation}]: "
            f"{self.status}. {self.evidence}"
        )


@dataclass(frozen=True)
class Audit:
    """The result of `numerics.audit`. Print it for a summary.

    Attributes:
        findings: One for each of the ten assumptions, in order.
        kind: The kind of target, such as "binary" or "count".
        loss: The bundled derivation whose loss is recommended, or None if none were compared.
        advice: Why, and what a switch gains.
        formula: That loss for one row, with target y and prediction f.
        calls: Code that fits with it, by library.
        gains: Each loss's held-out log-likelihood less that of least squares, in nats a row.
        noise_floor: An interval for the noise's variance σ², or None if the data cannot tell.
        floor_evidence: How the MSE stands to the floor, or why there is no interval.
        mse: The mean squared error of the predictions, or of the linear model if none were given.
        test_mse: The same on the test set, where it can be computed.
        overfit: Whether the MSE is below the floor, or well below that on the test set.
    """

    findings: tuple[AuditFinding, ...]
    kind: str
    loss: str | None
    advice: str
    formula: str | None
    calls: dict[str, str]
    gains: dict[str, float]
    noise_floor: tuple[float, float] | None
    floor_evidence: str
    mse: float
    test_mse: float | None
    overfit: bool
    rows: int

    @property
    def ok(self) -> bool:
        """Whether no assumption is violated."""
        return not any(finding.violated for finding in self.findings)

    def __str__(self) -> str:
        lines = [*map(str, self.findings), f"Loss: {self.loss or 'none'}. {self.advice}"]
        if self.formula:
            lines.append(f"  For one row: {self.formula}")
        lines += [f"  {library}: {call}" for library, call in self.calls.items()]
        return "\n".join([*lines, f"Noise floor: {self.floor_evidence}"])
