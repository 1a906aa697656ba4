"""An audit as a terminal summary, as JSON and as a page."""

from dataclasses import dataclass

from numerics.auditing import Audit


@dataclass(frozen=True)
class Subject:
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


def headline(result: Audit) -> str:
    numbers = [str(finding.number) for finding in result.findings if finding.violated]
    if not numbers:
        tested = sum(finding.status == "no material departure" for finding in result.findings)
        return f"No assumption is violated; {tested} of the 10 could be tested."
    if len(numbers) == 1:
        return f"Assumption {numbers[0]} is violated."
    return f"Assumptions {', '.join(numbers[:-1])} and {numbers[-1]} are violated."


def derivation_command(result: Audit) -> str:
    return f"lossproof verify {result.loss}"
