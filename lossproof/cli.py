"""The `lossproof` command."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from lossproof.errors import InputError
from lossproof.terminal import plain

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


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="lossproof", description="Machine-check why a loss function is the right one."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    parsers = {
        name: commands.add_parser(name, help=summary, description=summary)
        for name, summary in COMMANDS.items()
    }
    if not words or words[0] not in COMMANDS:
        parser.parse_args(words)  # prints the help or the usage error, and exits
    try:
        # Only the chosen command is imported: proving must not wait for NumPy or plotting.
        command = import_module(f"lossproof.commands.{words[0]}")
        command.add_arguments(parsers[words[0]])
        return int(command.run(parser.parse_args(words)))
    except ModuleNotFoundError as error:
        if error.name not in EXTRAS:
            raise
        extra = EXTRAS[error.name]
        return _fail(
            f"this needs {error.name}. Install lossproof with its `{extra}` extra: "
            f"pip install '.[{extra}]' in a clone."
        )
    except (InputError, OSError) as error:
        return _fail(str(error))


def _fail(message: str) -> int:
    print(f"lossproof: {plain(message)}", file=sys.stderr)
    return 2
