"""`lossproof verify`."""

import gc
import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from lossproof.checking.necessity import needs
from lossproof.checking.verification import verify
from lossproof.cli import table
from lossproof.readers.loading import load_all


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="files, folders or bundled names (default: ./derivations, or else the bundled ones); "
        "a Python file is executed, and a document (.tex, .md, .ipynb, .rst) is only read",
    )
    parser.add_argument("--json", action="store_true", help="print JSON instead of tables")
    parser.add_argument(
        "--brief", action="store_true", help="after the first table, one line for each that holds"
    )
    parser.add_argument("--why", action="store_true", help="take away each assumption in turn")
    parser.add_argument(
        "--macros",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="take documents' macros from this file too; may be repeated",
    )


def run(arguments: Namespace) -> int:
    gc.freeze()  # SymPy's many objects are here to stay, so need not be scanned again
    results, records = [], []
    shown: set[str] = set()
    for derivation in load_all(arguments.paths, macros=arguments.macros):
        results.append(result := verify(derivation))
        needed = needs(result) if arguments.why else None
        if arguments.json:
            why = {} if needed is None else {"why": [need.as_json() for need in needed]}
            records.append(result.as_json() | why)
            continue
        lenders = {line.borrowed for line in derivation.lines.values()} - {None}
        if arguments.brief and shown and result.ok:
            print(table.line(result), flush=True)
        else:
            print(*table.table(result, fold_borrowed=lenders <= shown), sep="\n", flush=True)
        shown.add(derivation.name)
        if needed:
            print(*table.why(needed), sep="\n")
    ok = all(result.ok for result in results)
    print(
        json.dumps({"ok": ok, "derivations": records}, indent=2)
        if arguments.json
        else table.summary(results)
    )
    return 0 if ok else 1
