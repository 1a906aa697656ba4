"""An audit as a terminal summary, as JSON and as a page."""

from dataclasses import dataclass
from typing import Literal

from numerics.auditing import Audit


@dataclass(frozen=True)
class AuditSubject:
    """What was audited, and what was left out on the way."""

    file: str
    target: str
    inputs: list[str]
    prediction: str | None
    notes: list[str]

    def describe(self, rows: int) -> str:
        named = ", ".join(self.inputs[:12])
        more = f" and {len(self.inputs) - 12} more" if len(self.inputs) > 12 else ""
        model = f"the predictions in {self.prediction}" if self.prediction else "a linear model"
        return f"{rows:,} rows; {self.target} from {named}{more}, by {model}."


# The assumptions on the mean, the noise's shape and its spread. A pass needs all of them checked.
ESSENTIAL = (3, 6, 7)
_FAULTS = {
    1: "The rows are not independent draws from one source",
    2: "The inputs tell nothing about the target",
    3: "The model misses part of the relation",
    5: "The noise follows the mean",
    6: "The noise is not Gaussian",
    7: "The noise is not alike and independent in all rows",
    8: "The test rows are not independent",
    9: "The test set differs from the training set",
    10: "The test set's noise differs",
}


def tone(result: Audit) -> Literal["good", "unsure", "bad"]:
    if not result.ok:
        return "bad"
    return "good" if all(result.findings[n - 1].decided for n in ESSENTIAL) else "unsure"


def answer(result: Audit) -> str:
    """Whether squared error is right, in a sentence."""
    if result.loss is None:
        return "Cannot tell: no losses could be compared."
    if result.loss != "least_squares":
        return f"No. Use {result.loss} instead."
    if tone(result) == "good":
        return "Yes. Nothing here speaks against it."
    if not all(result.findings[n - 1].decided for n in ESSENTIAL):
        return "Cannot tell for sure. No other loss was shown to be better."
    return "It is the best of the losses compared, but not all of its assumptions hold."


def faults(result: Audit) -> dict[int, str]:
    """A few plain words for each violated assumption."""
    words = _FAULTS | ({3: "The model is overfitted"} if result.overfit else {})
    return {each.number: words[each.number] for each in result.findings if each.violated}


def headline(result: Audit) -> str:
    numbers = [str(finding.number) for finding in result.findings if finding.violated]
    if not numbers:
        tested = sum(finding.decided for finding in result.findings)
        if not tested:
            return "No assumption could be tested."
        return f"No assumption is violated; {tested} of the 10 could be tested."
    if len(numbers) == 1:
        return f"Assumption {numbers[0]} is violated."
    return f"Assumptions {', '.join(numbers[:-1])} and {numbers[-1]} are violated."


def derivation_command(result: Audit) -> str | None:
    return None if result.loss is None else f"lossproof verify {result.loss}"
