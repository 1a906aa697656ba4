"""The manual's examples give the output that it shows."""

import doctest
import re

import pytest

from lossproof import cli


@pytest.mark.parametrize("page", ["README.md", "docs/derivations.md", "docs/proved.md"])
def test_python_examples(pytestconfig, page):
    text = (pytestconfig.rootpath / page).read_text(encoding="utf-8")
    examples = "\n".join(re.findall(r"```pycon\n(.*?)```", text, re.DOTALL))
    test = doctest.DocTestParser().get_doctest(examples, {}, page, None, 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted and not failed


def test_the_readme_shows_real_output(pytestconfig, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "120")
    assert cli.main(["verify", "least_squares"]) == 0
    readme = (pytestconfig.rootpath / "README.md").read_text(encoding="utf-8")
    shown = re.search(r"```text\n(.*?)```", readme, re.DOTALL)[1].splitlines()
    printed = capsys.readouterr().out.splitlines()
    assert [line for line in shown if line not in printed] == ["..."] * shown.count("...")


def test_every_link_leads_somewhere(pytestconfig):
    pages = [pytestconfig.rootpath / "README.md", *(pytestconfig.rootpath / "docs").glob("*.md")]
    for page in pages:
        for target in re.findall(r"\]\((?!https?:)([\w./-]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
