"""`lossproof audit`: is squared error right for this data file, and is the floor reached?"""

import argparse
from pathlib import Path

import numerics
from lossproof.datafiles import Roles, Spelling, load
from lossproof.errors import InputError
from lossproof.report.audit import Subject
from lossproof.report.audit.text import as_json, summary


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="a CSV, TSV or Parquet file")
    add("--target", required=True, metavar="COLUMN", help="what is predicted")
    add("--prediction", metavar="COLUMN", help="a model's predictions (default: a linear fit)")
    add("--time", metavar="COLUMN", help="numbers or dates; without it, row order is ignored")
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
    add("--encoding", choices=["utf-8", "utf-16", "latin-1"], default="utf-8")


def run(arguments: argparse.Namespace) -> int:
    if arguments.html:
        # Before the work, so that a missing extra is reported at once.
        from lossproof.report.audit.page import page

        sources = [path for path in (arguments.file, arguments.test) if path and path.exists()]
        if arguments.html.exists() and any(map(arguments.html.samefile, sources)):
            raise InputError(f"--html {arguments.html} would overwrite the data")
    roles = Roles(
        arguments.target,
        arguments.prediction,
        arguments.time,
        tuple(arguments.inputs),
        tuple(arguments.ignore),
    )
    spelling = Spelling(arguments.decimal, arguments.date_format, arguments.encoding)
    data = load(arguments.file, roles, test=arguments.test, spelling=spelling)
    try:
        result = numerics.audit(**data.training, test=data.test)
    except ValueError as error:
        raise InputError(f"{arguments.file}: {error}") from None
    subject = Subject(arguments.file.name, data.target, data.inputs, roles.prediction, data.notes)
    if arguments.html:
        arguments.html.parent.mkdir(parents=True, exist_ok=True)
        arguments.html.write_text(page(result, subject), encoding="utf-8", errors="replace")
    print(as_json(result, subject) if arguments.json else summary(result, subject))
    if result.residuals is None and result.ok:  # a gate must not pass on nothing
        raise InputError(f"{arguments.file}: too few rows to check anything")
    return 0 if result.ok else 1
