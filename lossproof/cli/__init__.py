"""The `lossproof` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import codecs
import gc
import io
import os
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path

from lossproof.errors import InputError, InternalError
from lossproof.notation.terminal import plain, spell_out

COMMANDS = {
    "proofread": "find slips in the mathematics of LaTeX, Markdown and notebooks",
    "verify": "check derivations, step by step",
    "report": "write a static site from a run",
    "audit": "test the assumptions behind least squares on a data file",
    "sine": "run the sine experiment",
}
EXTRAS = {
    **dict.fromkeys(("fontTools", "jinja2", "markupsafe", "matplotlib", "ziamath"), "report"),
    "duckdb": "data",
}
YOUNG_OBJECTS = 50_000  # between collections: at Python's 700 they take a fifth of a run
NEED_NUMERICS = ("report", "audit", "sine")
BAD_INPUT, BUG = 2, 3
INTERRUPTED, CLOSED_PIPE = 130, 141  # what a shell reports for SIGINT and SIGPIPE

_PLEASE_REPORT = "this is a bug in lossproof. Please report it, with your input."


def main(argv: Sequence[str] | None = None) -> int:
    codecs.register_error("lossproof", spell_out)  # not every encoding has Greek
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="lossproof")
    try:
        status = _run(list(sys.argv[1:] if argv is None else argv))
        print(end="", flush=True)  # a closed pipe must show here, and not as Python exits
        return status
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return CLOSED_PIPE
    except KeyboardInterrupt:
        return _fail("interrupted", INTERRUPTED)
    except (InputError, OSError) as error:
        return _fail(str(error), BAD_INPUT)
    except InternalError as error:
        return _fail(f"{_PLEASE_REPORT}\n{error}", BUG)
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        place = traceback.extract_tb(error.__traceback__)[-1]
        cause = f"{place.filename}:{place.lineno}: {type(error).__name__}: {error}"
        return _fail(f"{_PLEASE_REPORT} PYTHONDEVMODE=1 shows the full trace.\n{cause}", BUG)


def _run(words: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="lossproof", description="Machine-check why a loss function is the right one."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    parsers = {
        name: commands.add_parser(name, help=summary, description=summary)
        for name, summary in COMMANDS.items()
    }
    if not words or words[0] not in COMMANDS:
        parser.parse_args(words[:1])  # prints the help or the usage error, and exits
    if words[0] in NEED_NUMERICS:
        _require_our_numerics()
    gc.set_threshold(YOUNG_OBJECTS)
    try:
        # Only the chosen command is imported: proving must not wait for NumPy or plotting.
        command = import_module(f"lossproof.cli.{words[0]}")
        command.add_arguments(parsers[words[0]])
        return int(command.run(parsers[words[0]].parse_intermixed_args(words[1:])))
    except ModuleNotFoundError as error:
        if error.name not in EXTRAS:
            raise
        extra = EXTRAS[error.name]
        raise InputError(
            f"this needs {error.name}. Install lossproof with its `{extra}` extra: "
            f"pip install '.[{extra}]' in a clone."
        ) from error


def _require_our_numerics() -> None:
    """`python -m` puts the working folder first on the path, where a user may have that name."""
    beside = str(Path(__file__).parents[2])
    ours, found = PathFinder.find_spec("numerics", [beside]), find_spec("numerics")
    if ours and found and Path(str(found.origin)).resolve() != Path(str(ours.origin)).resolve():
        raise InputError(
            f"{found.origin} hides the numerics package that comes with lossproof. Rename it, or "
            "keep its folder off Python's path: run `lossproof` and not `python -m lossproof`"
        )


def _fail(message: str, status: int) -> int:
    print(f"lossproof: {plain(message)}", file=sys.stderr)
    return status
