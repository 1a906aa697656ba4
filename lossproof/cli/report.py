"""`lossproof report`."""

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lossproof.checking.verification import Result, verify
from lossproof.cli import table
from lossproof.notation.terminal import paint, plain
from lossproof.readers.loading import load_with_files
from lossproof.report import folder, origin, site
from lossproof.report.examples import Examples, worked_examples


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="derivations, as for `lossproof verify`; the files are Python, and are executed",
    )
    parser.add_argument(
        "--out", required=True, type=Path, metavar="DIR", help="where to write index.html"
    )
    parser.add_argument(
        "--skip-examples",
        action="store_true",
        help="list the bundled worked examples as not run, instead of running them",
    )


def run(arguments: Namespace) -> int:
    folder.require_room(arguments.out)
    sources = dict(load_with_files(arguments.paths))
    derivations = list(sources)
    if arguments.paths or not origin.default_is_bundled():
        results, examples, plates = [*map(verify, derivations)], None, []
    else:
        from lossproof.report import gallery

        with ThreadPoolExecutor(1) as pool:  # it only waits for pytest, which has the other core
            pending = pool.submit(
                worked_examples, origin.checkout(), run=not arguments.skip_examples
            )
            _progress(f"Checking {len(derivations)} derivations")
            results = [*map(verify, derivations)]
            _progress("Running the sine experiment, and drawing")
            plates = gallery.plates()
            _progress("Collecting the worked examples")
            examples = pending.result()
    files = site.build(results, sources, examples=examples, plates=plates)
    folder.write(arguments.out, files)
    _summarise(results, examples)
    print(f"Wrote {plain(str(arguments.out / folder.PAGE))}")
    return 0 if all(result.ok for result in results) and (not examples or examples.ok) else 1


def _progress(message: str) -> None:
    if sys.stderr.isatty():
        print(f"{message} ...", file=sys.stderr)


def _summarise(results: list[Result], examples: Examples | None) -> None:
    for step in (step for result in results for step in result.steps if not step.status.holds):
        print(table.failure(step), end="\n\n")
    print(table.summary(results))
    if examples is None:
        return
    if examples.not_run_because:
        print(paint(f"The worked examples were not run: {examples.not_run_because}.", "yellow"))
        return
    for example in examples.all:
        if example.result == "failed":
            print(f"{plain(example.id)} failed")
    if examples.trouble:
        print(plain(examples.trouble))
    counts = Counter(example.result for example in examples.all)
    listed = ", ".join(f"{count} {result}" for result, count in counts.items())
    verdict, colour = ("OK", "green") if examples.ok else ("FAILED", "red")
    print(paint(f"{verdict}: {len(examples.all)} worked examples; {listed}", colour))
