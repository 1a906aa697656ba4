"""The manual holds together. `test_doctests.py` runs its examples."""

import re


def test_every_link_leads_somewhere(pytestconfig):
    pages = [pytestconfig.rootpath / "README.md", *(pytestconfig.rootpath / "docs").glob("*.md")]
    for page in pages:
        prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
        for target in re.findall(r"\]\((?!https?:)([\w./-]+)", prose):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_the_readme_leads_to_every_page(pytestconfig):
    readme = (pytestconfig.rootpath / "README.md").read_text(encoding="utf-8")
    pages = (pytestconfig.rootpath / "docs").glob("*.md")
    assert [page.name for page in pages if f"(docs/{page.name}" not in readme] == []
