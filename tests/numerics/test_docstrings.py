import doctest
import re
from importlib import import_module
from pathlib import Path

import pytest


@pytest.mark.parametrize("name", ["curve", "linear", "model", "noise"])
def test_docstring_examples(name):
    failed, attempted = doctest.testmod(import_module(f"numerics.{name}"))
    assert attempted and not failed


def test_the_manuals_examples():
    text = (Path(__file__).parents[2] / "docs" / "fitting.md").read_text(encoding="utf-8")
    examples = "\n".join(re.findall(r"```pycon\n(.*?)```", text, re.DOTALL))
    test = doctest.DocTestParser().get_doctest(examples, {}, "fitting.md", None, 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted and not failed
