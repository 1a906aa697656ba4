"""Follow docs/tutorial.md, and get the output that it shows."""

import re
import shlex
from pathlib import Path

from tests.lossproof import projects
from tests.lossproof.projects import CHECKOUT, FALSE, TRUE, derivation, python, write

verify = projects.verify

TUTORIAL = CHECKOUT / "docs" / "tutorial.md"
FILE = "derivations/waiting.py"


def follow(tutorial):
    """Each command of the tutorial, with the output that it shows and the run that we got."""
    for kind, block in re.findall(r"^```(\w+)\n(.*?)^```", tutorial, re.MULTILINE | re.DOTALL):
        if kind == "python":
            write({FILE: block})
        elif kind == "diff":
            old, new = (line[1:] + "\n" for line in block.splitlines())
            write({FILE: Path(FILE).read_text(encoding="utf-8").replace(old, new)})
        elif kind == "console":
            for session in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
                command, _, shown = session.partition("\n")
                yield command, shown, python("-m", *shlex.split(command), COLUMNS="96", CI="")


def timeless(output):
    return re.sub(r" in [\d.]+s.*", "", output)


def test_the_tutorial_shows_what_happens(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    statuses = []
    for command, shown, run in follow(TUTORIAL.read_text(encoding="utf-8")):
        assert timeless(run.out + run.err) == timeless(shown), command
        statuses.append(run.status)
    assert statuses == [1, 0, 0, 0]


def test_the_hook_and_the_workflow_fail_on_a_wrong_step_or_a_missing_folder(verify):
    hook = (CHECKOUT / ".pre-commit-hooks.yaml").read_text()
    workflow = (CHECKOUT / "docs" / "ci.md").read_text(encoding="utf-8")
    paths = [
        re.search(r"entry: lossproof verify\n.*args: \[(\w+)\]", hook, re.DOTALL)[1],
        re.search(r"- run: lossproof verify (\w+)", workflow)[1],
    ]
    assert [verify(path).status for path in paths] == [2, 2]
    for body, status in (FALSE, 1), (TRUE, 0):
        write({FILE: derivation(body)})
        assert [verify(path).status for path in paths] == [status, status]
