"""The terminal summary, and JSON."""

import json
import shutil
import textwrap

from lossproof.notation.terminal import paint, plain
from lossproof.report.audit import AuditSubject, derivation_command, headline, tone
from numerics.auditing import Audit, FindingStatus

_TONES = {"good": "green", "unsure": "yellow", "bad": "red"}
_STYLES = {
    FindingStatus.VIOLATED: "red",
    FindingStatus.NO_DEPARTURE: "green",
    FindingStatus.TOO_LITTLE_DATA: "yellow",
    FindingStatus.UNTESTABLE: "dim",
}


def summary(result: Audit, subject: AuditSubject) -> str:
    width = max(min(shutil.get_terminal_size((100, 24)).columns, 100), 40)

    def wrapped(text: str, first: str = "", indent: int = 0) -> str:
        text = plain(text).replace("\n", "\\n")
        return textwrap.fill(
            text, width, initial_indent=first.ljust(indent), subsequent_indent=" " * indent
        )

    lines = [wrapped(f"{subject.file}: {subject.describe(result.rows)}")]
    lines += [wrapped(note, "Note:", 6) for note in subject.notes]
    lines.append("")
    for finding in result.findings:
        status = paint(finding.status, _STYLES[finding.status])
        equation = paint(f"[eq. {finding.equation}]", "dim")
        lines.append(f"{finding.number:>2}  {finding.assumption}: {status}  {equation}")
        lines.append(wrapped(finding.evidence, indent=6))
    on_test = "" if result.test_mse is None else f" On the test set it is {result.test_mse:.4g}."
    lines += ["", wrapped(f"{result.loss or 'None'}. {result.advice}", "Loss", 7)]
    if result.loss:
        lines.append(wrapped(f"For one row: {result.formula}", indent=7))
        # Not wrapped, so that they can be pasted.
        lines += [f"       {library}: {call}" for library, call in result.calls.items()]
        lines.append(wrapped(f"Its derivation: {derivation_command(result)}", indent=7))
    lines += [wrapped(result.floor_evidence + on_test, "Floor", 7), ""]
    return "\n".join([*lines, paint(headline(result), _TONES[tone(result)])])


def as_json(result: Audit, subject: AuditSubject) -> str:
    findings = [
        {
            "number": finding.number,
            "assumption": finding.assumption,
            "status": finding.status,
            "evidence": finding.evidence,
            "equation": finding.equation,
            "rows": finding.rows,
        }
        for finding in result.findings
    ]
    document = {
        "file": subject.file,
        "target": subject.target,
        "inputs": subject.inputs,
        "prediction": subject.prediction,
        "rows": result.rows,
        "notes": subject.notes,
        "ok": result.ok,
        "findings": findings,
        "kind": result.kind,
        "loss": result.loss,
        "advice": result.advice,
        "formula": result.formula,
        "calls": result.calls,
        "derivation": derivation_command(result),
        "gains": result.gains,
        "mse": result.mse,
        "test_mse": result.test_mse,
        "noise_floor": result.noise_floor,
        "floor_evidence": result.floor_evidence,
        "overfit": result.overfit,
    }
    return json.dumps(document, indent=2, allow_nan=False)
