"""What an audit returns."""

from dataclasses import dataclass, field
from enum import StrEnum

from numerics.inputs import Array


class Status(StrEnum):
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
class Finding:
    """The verdict on one assumption, with its evidence in plain words."""

    number: int
    status: Status
    evidence: str

    @property
    def assumption(self) -> str:
        return ASSUMPTIONS[self.number][0]

    @property
    def equation(self) -> str:
        return ASSUMPTIONS[self.number][1]

    @property
    def violated(self) -> bool:
        return self.status is Status.VIOLATED

    def __str__(self) -> str:
        return (
            f"{self.number}. {self.assumption} [equation {self.equation}]: "
            f"{self.status}. {self.evidence}"
        )


@dataclass(frozen=True)
class Residuals:
    """A sample of the rows, for plotting. It does not depend on their order."""

    prediction: Array
    residual: Array  # the target less the prediction
    noise: Array  # what is left once the mean has been mended
    standardised: Array  # the noise in units of its local spread
    along: Array  # what the spread changes with most
    along_name: str


@dataclass(frozen=True)
class Audit:
    """The result of `numerics.audit`. Print it for a summary.

    Attributes:
        findings: One for each of the ten assumptions, in order.
        loss: The name of the bundled derivation whose loss is recommended.
        advice: Why, and what a switch gains.
        gains: Each loss's held-out log-likelihood less that of least squares, in nats a row.
        noise_floor: An interval for the noise's variance σ², or None if the data cannot tell.
        floor_evidence: How the MSE stands to the floor, or why there is no interval.
        mse: The mean squared error of the predictions, or of the linear model if none were given.
        test_mse: The same on the test set, where it can be computed.
        overfit: Whether the MSE is below the floor.
    """

    findings: tuple[Finding, ...]
    loss: str
    advice: str
    gains: dict[str, float]
    noise_floor: tuple[float, float] | None
    floor_evidence: str
    mse: float
    test_mse: float | None
    overfit: bool
    rows: int
    residuals: Residuals | None = field(repr=False, compare=False)

    @property
    def ok(self) -> bool:
        """Whether no assumption is violated."""
        return not any(finding.violated for finding in self.findings)

    def __str__(self) -> str:
        closing = [f"Loss: {self.loss}. {self.advice}", f"Noise floor: {self.floor_evidence}"]
        return "\n".join([*map(str, self.findings), *closing])
