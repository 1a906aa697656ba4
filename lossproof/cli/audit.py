"""`lossproof audit`: which loss suits this data file, and is the floor reached?"""

import argparse
from dataclasses import replace
from pathlib import Path

import numerics
from lossproof.datafiles import ColumnRoles, Dataset, Spelling, display_name, load
from lossproof.errors import InputError
from lossproof.report.audit import AuditSubject
from lossproof.report.audit.text import as_json, summary
from numerics.auditing import Audit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="a CSV, TSV or Parquet file; - is standard input")
    add("--target", required=True, metavar="COLUMN", help="what is predicted")
    add("--prediction", metavar="COLUMN", help="a model's predictions (default: a linear fit)")
    add("--time", metavar="COLUMN", help="numbers or dates; without it, row order is ignored")
    add("--group", metavar="COLUMN", help="marks rows that belong together, such as a patient's")
    add("--test", type=Path, metavar="FILE", help="a test set with the same columns")
    add("--json", action="store_true", help="print JSON instead of the summary")
    add("--html", type=Path, metavar="FILE", help="also write a page with plots")

    add = parser.add_argument_group(
        "choosing the inputs (default: every other column)"
    ).add_argument
    add("--inputs", nargs="+", action="extend", default=[], metavar="COLUMN", help="use only these")
    add(
        "--ignore", nargs="+", action="extend", default=[], metavar="COLUMN", help="leave these out"
    )

    add = parser.add_argument_group("for a file that is ambiguous").add_argument
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")
    add("--date-format", metavar="FORMAT", help="as for strptime, such as %%d/%%m/%%Y")
    add("--encoding", default="utf-8", metavar="NAME", help="such as cp1252 or utf-16")


def run(arguments: argparse.Namespace) -> int:
    if arguments.html:
        # Before the work, so that a missing extra is reported at once.
        from lossproof.report.audit.page import is_page, page

        if (
            arguments.html.is_file()
            and arguments.html.stat().st_size
            and not is_page(arguments.html)
        ):
            raise InputError(f"--html {arguments.html} would overwrite a file that is not an audit")
    roles = ColumnRoles(
        arguments.target,
        arguments.prediction,
        arguments.time,
        tuple(arguments.inputs),
        tuple(arguments.ignore),
        arguments.group,
    )
    spelling = Spelling(arguments.decimal, arguments.date_format, arguments.encoding)
    data = load(arguments.file, roles, test=arguments.test, spelling=spelling)
    name = display_name(arguments.file)
    try:
        result = _with_data_rows(numerics.audit(**data.training, test=data.test), data)
    except ValueError as error:
        raise InputError(f"{name}: {error}") from None
    subject = AuditSubject(name, data.target, data.inputs, roles.prediction, data.notes)
    if arguments.html:
        arguments.html.parent.mkdir(parents=True, exist_ok=True)
        arguments.html.write_text(page(result, subject), encoding="utf-8", errors="replace")
    print(as_json(result, subject) if arguments.json else summary(result, subject))
    if not any(finding.decided for finding in result.findings):  # a gate must not pass on nothing
        raise InputError(f"{name}: too few rows to check anything")
    return 0 if result.ok else 1


def _with_data_rows(result: Audit, data: Dataset) -> Audit:
    """Name rows as the file numbers them: from 1, and counting those that were left out."""
    findings = []
    for finding in result.findings:
        lines = data.test_lines if finding.of_test_set else data.training_lines
        findings.append(replace(finding, rows=tuple(lines[row] for row in finding.rows)))
    return replace(result, findings=tuple(findings))
