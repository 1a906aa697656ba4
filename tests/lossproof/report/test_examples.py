import subprocess
import sys
from pathlib import Path

from lossproof.report import examples, site
from lossproof.report.examples import POINTS, worked_examples

ROOT = Path(__file__).parents[3]


def clone_with(folder, body):
    (folder / "tests/examples").mkdir(parents=True)
    (folder / "pytest.ini").touch()
    source = f'import os, pytest\n@pytest.mark.confirms("(1)")\ndef test_it():\n    {body}\n'
    (folder / "tests/examples/test_one.py").write_text(source)
    return folder


def test_the_examples_that_are_read_are_those_that_pytest_finds():
    command = [sys.executable, "-m", "pytest", "tests/examples", "-m", "confirms", "--co", "-q"]
    listed = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()
    read = [example.id for module in examples.read(ROOT) for example in module.examples]
    assert set(read) == {line.partition("[")[0] for line in listed if "::" in line} != set()


def test_a_crash_of_pytest_passes_nothing_and_fails_the_run(tmp_path):
    found = worked_examples(clone_with(tmp_path, "os._exit(0)"))
    assert [example.result for example in found.all] == ["not run"]
    assert not found.ok


def test_options_in_the_environment_cannot_pass_an_example_unrun(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTEST_ADDOPTS", "--setup-only")
    (example,) = worked_examples(clone_with(tmp_path, "assert False")).all
    assert example.result == "failed"


def test_without_pytest_or_when_told_the_examples_are_listed_as_not_run(tmp_path, monkeypatch):
    clone = clone_with(tmp_path, "pass")
    skipped = worked_examples(clone, run=False)
    monkeypatch.setattr(examples, "find_spec", lambda name: None)
    for found, reason in ((skipped, "--skip-examples"), (worked_examples(clone), "not installed")):
        assert [example.result for example in found.all] == ["not run"]
        assert reason in found.not_run_because


def test_away_from_a_clone_the_page_says_that_they_were_not_run():
    page = site.build([], {}, examples=worked_examples(None))["index.html"]
    assert "were not run" in page and "passed" not in page


def test_the_page_explains_all_that_an_example_confirms(pytestconfig):
    examples = worked_examples(pytestconfig.rootpath, run=False)
    named = {what for example in examples.all for what in example.confirms}
    assert {what for what in named if what.startswith(("Remark", "Unsaid"))} == set(POINTS)
    page = site.build([], {}, examples=examples)["index.html"]
    assert '<dt id="point:unsaid-7">' in page and 'href="#point:unsaid-7"' in page
