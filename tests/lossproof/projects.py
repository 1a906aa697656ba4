"""A user's project in a temporary folder, and the command as they would run it there."""

import os
import subprocess
import sys
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple

import pytest

from lossproof.cli import main

CHECKOUT = Path(__file__).resolve().parents[2]
# Four lines, so a derivation's own start on line 5.
HEADER = """\
from sympy import *
from lossproof import ArgMax, ArgMin, Derivation, load
a, b, c = symbols("a b c", real=True)
d = Derivation({name!r})
"""
TRUE = 'd.step("1", (a + 1)**2, a**2 + 2*a + 1)\n'
FALSE = 'd.step("2", (a + b)**2, a**2 + b**2)\n'
LEAVES_A_MARK = 'open("was_run", "w").close()\n'


class Run(NamedTuple):
    status: int
    out: str
    err: str


def derivation(body=TRUE, name="mine"):
    return HEADER.format(name=name) + dedent(body)


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")


def run(*command, **environment):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
    done = subprocess.run(
        command, env=inherited | environment, capture_output=True, encoding="utf-8", timeout=300
    )
    return Run(done.returncode, done.stdout, done.stderr)


def python(*arguments, **environment):
    return run(sys.executable, *arguments, **environment)


@pytest.fixture
def verify(tmp_path, monkeypatch, capsys):
    """`lossproof verify`, in an empty folder that is made the current one."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")

    def verify(*words):
        return Run(main(["verify", *words]), *capsys.readouterr())

    return verify
