"""The `lossproof` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import io
import os
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module

from lossproof.errors import InputError, InternalError
from lossproof.notation.terminal import plain

COMMANDS = {
    "verify": "check derivations, step by step",
    "report": "write a static site from a run",
    "audit": "test the assumptions behind least squares on a data file",
    "sine": "run the sine experiment",
}
EXTRAS = {
    **dict.fromkeys(("fontTools", "jinja2", "markupsafe", "matplotlib", "ziamath"), "report"),
    "duckdb": "data",
}
BAD_INPUT, BUG = 2, 3
INTERRUPTED, CLOSED_PIPE = 130, 141  # what a shell reports for SIGINT and SIGPIPE

_PLEASE_REPORT = "this is a bug in lossproof. Please report it, with your input."


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every encoding has Greek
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


def _fail(message: str, status: int) -> int:
    print(f"lossproof: {plain(message)}", file=sys.stderr)
    return status
