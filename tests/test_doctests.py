"""Every example in a docstring, and every `pycon` block of the manual, gives what it shows."""

import doctest
import re
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def with_examples(*patterns):
    files = sorted(file for pattern in patterns for file in ROOT.glob(pattern))
    prompt = re.compile(rb"^ *>>> ", re.MULTILINE)
    return [file.relative_to(ROOT).as_posix() for file in files if prompt.search(file.read_bytes())]


@pytest.mark.parametrize("file", with_examples("lossproof/**/*.py", "numerics/**/*.py"))
def test_docstrings(file):
    name = file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    failed, attempted = doctest.testmod(import_module(name))
    assert attempted and not failed


@pytest.mark.parametrize("page", with_examples("README.md", "docs/*.md"))
def test_manual(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    text = Path(page).read_text(encoding="utf-8")
    examples = "\n".join(re.findall(r"```pycon\n(.*?)```", text, re.DOTALL))
    test = doctest.DocTestParser().get_doctest(examples, {}, page, None, 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted and not failed
