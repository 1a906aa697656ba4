"""The worked examples: read from their source, and run by pytest in a process of its own."""

from __future__ import annotations

import ast
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal
from xml.etree import ElementTree

FOLDER = Path("tests", "examples")
# What an example may confirm besides equations: the post's remarks, and what it leaves unsaid.
POINTS = {
    "Remark 1": "If x says nothing about y, a large model can still learn the labels by heart.",
    "Remark 2": "The MSE has a floor of σ², which even the true function does not beat.",
    "Remark 3": "Least squares rests on ten assumptions, and each can fail.",
    "Remark 4": "With a prior on θ, the most likely value gives way to the most probable one.",
    "Remark 5": "Squared error leads to the mean, and splits into bias², variance and noise.",
    "Unsaid 1": "Equation (1) needs mutual independence, and (7) gives it only in pairs.",
    "Unsaid 2": "Equation (9) needs noise that is independent of X and θ jointly.",
    "Unsaid 3": "Equation (8) rests on a Jacobian of 1, which multiplicative noise lacks.",
    "Unsaid 4": "Equation (12) fails if σ differs between points, or depends on θ.",
    "Unsaid 5": "The mean size of the error is σ√(2/π), and not σ.",
    "Unsaid 6": "On the training set, N·MSE/σ² is χ² with N − p degrees of freedom.",
    "Unsaid 7": "The sine experiment’s floor of 0.5 is ½σ². The floor of its MSE is 1.",
}
_OUTPUT = 3000  # characters kept of pytest's last words


@dataclass(frozen=True)
class Example:
    id: str  # as pytest knows it
    confirms: tuple[str, ...]
    claim: str
    source: str
    result: Literal["passed", "failed", "not run"] = "not run"
    detail: str = ""


@dataclass(frozen=True)
class Module:
    path: str
    about: str
    shared: str  # its imports, fixtures and helpers
    examples: list[Example]


@dataclass(frozen=True)
class Examples:
    modules: list[Module] = field(default_factory=list)
    not_run_because: str = ""
    trouble: str = ""  # pytest's output, if it failed other than by failing an example

    @property
    def all(self) -> list[Example]:
        return [example for module in self.modules for example in module.examples]

    @property
    def ok(self) -> bool:
        return not self.trouble and all(example.result != "failed" for example in self.all)


def worked_examples(checkout: Path | None, *, run: bool = True) -> Examples:
    modules = [] if checkout is None else read(checkout)
    if checkout is None or not any(module.examples for module in modules):
        return Examples([], "they come with a clone of lossproof, not with the installed package")
    if not run:
        return Examples(modules, "the report was made with --skip-examples")
    if find_spec("pytest") is None:
        return Examples(modules, "pytest is not installed (it is in the `examples` extra)")
    finished, cases = _pytest(checkout)
    modules = [replace(m, examples=[_judged(e, cases) for e in m.examples]) for m in modules]
    examples = Examples(modules)
    if (finished.returncode or not cases) and examples.ok:
        output = f"{finished.stdout[-_OUTPUT:]}\npytest ended with status {finished.returncode}"
        return replace(examples, trouble=output.strip())
    return examples


def read(checkout: Path) -> list[Module]:
    files = sorted((checkout / FOLDER).rglob("*.py"))
    return [_module(file, file.relative_to(checkout).as_posix()) for file in files]


def _module(file: Path, path: str) -> Module:
    source = file.read_text("utf-8")
    try:
        tree = ast.parse(source)
    except SyntaxError:  # pytest will say where
        return Module(path, "", source, [])
    lines, examples, shared = source.splitlines(), [], []
    about = ast.get_docstring(tree) or ""
    start = tree.body[0].end_lineno if about else 0
    for node in tree.body[bool(about) :]:
        text, start = "\n".join(lines[start : node.end_lineno]), node.end_lineno
        if isinstance(node, ast.FunctionDef) and (confirms := tuple(_confirmed(node))):
            claim = ast.get_docstring(node) or node.name
            examples.append(Example(f"{path}::{node.name}", confirms, claim, text.strip()))
        else:
            shared.append(text)
    return Module(path, about, "\n".join(shared).strip(), examples)


def _confirmed(function: ast.FunctionDef) -> Iterator[str]:
    for mark in function.decorator_list:
        if isinstance(mark, ast.Call) and ast.unparse(mark.func).endswith("mark.confirms"):
            for what in mark.args:
                yield str(what.value) if isinstance(what, ast.Constant) else ast.unparse(what)


_Cases = dict[tuple[str, str], list[ElementTree.Element]]


def _pytest(checkout: Path) -> tuple[subprocess.CompletedProcess[str], _Cases]:
    # With --setup-only in PYTEST_ADDOPTS, pytest would record as passed what it never ran.
    environment = {name: value for name, value in os.environ.items() if name != "PYTEST_ADDOPTS"}
    cases: _Cases = defaultdict(list)
    with TemporaryDirectory() as scratch:
        record = Path(scratch, "results.xml")
        command = [sys.executable, "-m", "pytest", str(FOLDER), "-m", "confirms", "-q"]
        command += ["--tb=short", "--color=no", "--continue-on-collection-errors"]
        command += ["-p", "no:cacheprovider", f"--junitxml={record}"]
        finished = subprocess.run(
            command,
            cwd=checkout,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        for case in ElementTree.parse(record).iter("testcase") if record.exists() else ():
            cases[case.get("classname", ""), case.get("name", "").partition("[")[0]].append(case)
    return finished, cases


def _judged(example: Example, cases: _Cases) -> Example:
    """Passed only if pytest ran every case of it, and each passed."""
    path, name = example.id.split("::")
    ran = cases.get((path.removesuffix(".py").replace("/", "."), name), [])
    if faults := [fault for case in ran for fault in case if fault.tag in ("failure", "error")]:
        return replace(example, result="failed", detail=(faults[0].text or "")[-_OUTPUT:])
    if skips := [skip for case in ran for skip in case.findall("skipped")]:
        return replace(example, detail=f"Skipped: {skips[0].get('message')}")
    if not ran:
        return replace(example, detail="pytest did not reach it.")
    return replace(example, result="passed")
