"""The manual's examples give the output that it shows."""

import re

from lossproof import cli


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
        prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
        for target in re.findall(r"\]\((?!https?:)([\w./-]+)", prose):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
