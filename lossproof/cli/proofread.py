"""`lossproof proofread`."""

import gc
import json
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from lossproof.checking.verdict import Location
from lossproof.cli import diagnostics
from lossproof.errors import InputError
from lossproof.notation.terminal import plain
from lossproof.proofreading.context.contents import contents_of
from lossproof.proofreading.findings import UNREAD, Excerpt, Finding
from lossproof.proofreading.verdicts import findings_in
from lossproof.readers.directives import derivations_in
from lossproof.readers.documents import documents_in, macros_from, read_document, require_document
from lossproof.readers.formulas import SUFFIXES, read_source
from lossproof.readers.includes import MAY_INCLUDE


class Reviewed(NamedTuple):
    path: str
    findings: list[Finding]


def add_arguments(parser: ArgumentParser) -> None:
    formats = ", ".join(SUFFIXES)
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help=f"documents ({formats}) or folders"
    )
    parser.add_argument("--json", action="store_true", help="print JSON, with every step")
    parser.add_argument("--all", action="store_true", help="show every step, and how it was read")
    parser.add_argument(
        "--brief", action="store_true", help="show only refuted steps and the counts"
    )
    parser.add_argument(
        "--macros",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="a file of macro definitions that the documents rely on; may be repeated",
    )
    parser.add_argument("--jobs", type=int, metavar="N", help="processes (default: one per core)")


def run(arguments: Namespace) -> int:
    if arguments.jobs is not None and arguments.jobs < 1:
        raise InputError(f"--jobs must be at least 1, not {arguments.jobs}")
    gc.freeze()  # SymPy's many objects are here to stay, so need not be scanned again
    macros_from(arguments.macros)  # a fault here is the command's, and no document's
    paths = _documents(arguments.paths, arguments.macros)
    reviewed = []
    for document in _reviews(paths, arguments.macros, arguments.jobs or _cores()):
        reviewed.append(document)
        if not arguments.json:
            _clear_progress()
            for finding in document.findings:
                if arguments.all or diagnostics.is_shown(finding, arguments.brief):
                    print(*diagnostics.described(finding), sep="\n")
                if os.environ.get("GITHUB_ACTIONS") == "true" and finding.status == "refuted":
                    print(diagnostics.annotation(finding))
    _clear_progress()
    findings = [finding for document in reviewed for finding in document.findings]
    if arguments.json:
        records = [
            {"path": document.path, "steps": [finding.as_json() for finding in document.findings]}
            for document in reviewed
        ]
        print(json.dumps({"documents": records, "counts": diagnostics.counts(findings)}, indent=2))
    else:
        print(diagnostics.summary(findings, len(reviewed)))
    return 1 if any(finding.status == "refuted" for finding in findings) else 0


def _documents(names: Sequence[str], macro_files: Sequence[Path]) -> list[Path]:
    """A file that another one includes is read there, with its macros, and not a second time."""
    found: dict[Path, Path] = {}
    for path in map(Path, names):
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
        listed = list(documents_in(path)) if path.is_dir() else [require_document(path)]
        if not listed:
            raise InputError(f"{path} holds no document ({', '.join(SUFFIXES)})")
        for document in listed:
            found.setdefault(document.resolve(), document)
    for path in list(found.values()) if len(found) > 1 else ():
        with suppress(InputError, OSError):  # it is reported when its turn comes
            if path.resolve() in found and MAY_INCLUDE.search(read_source(path).text):
                for included in read_document(path, macro_files).included:
                    found.pop(included, None)
    return list(found.values())


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _review(path: Path, macro_files: Sequence[Path], is_alone: bool = False) -> Reviewed:
    """Among several documents, one that cannot be opened is unread, and the others go on."""
    try:
        document = read_document(path, macro_files)
    except (InputError, OSError) as error:
        if is_alone:
            raise
        place = Excerpt(Location(str(path), 1, 1), "", 0)
        return Reviewed(str(path), [Finding(place, "", UNREAD, str(error))])
    findings = []
    stretches = (own for _, own in derivations_in(document))
    for finding in (found for own in stretches for found in findings_in(contents_of(own))):
        findings.append(finding)
        if is_alone:
            _show_progress(finding.place.location.nearby)
    return Reviewed(str(path), findings)


def _reviews(paths: Sequence[Path], macro_files: Sequence[Path], jobs: int) -> Iterator[Reviewed]:
    """In the order of the paths, however many processes there are."""
    review = partial(_review, macro_files=macro_files, is_alone=len(paths) == 1)
    with ExitStack() as stack:
        each: Callable[..., Iterator[Reviewed]] = map
        if min(jobs, len(paths)) > 1:
            pool = ProcessPoolExecutor(min(jobs, len(paths)))
            stack.callback(pool.shutdown, cancel_futures=True)
            each = pool.map
        for done, document in enumerate(each(review, paths), 1):
            yield document
            _show_progress(f"{done} of {len(paths)} documents")


def _show_progress(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\x1b[K{plain(text)[-70:]}", end="", file=sys.stderr, flush=True)


def _clear_progress() -> None:
    sys.stdout.flush()
    _show_progress("")
