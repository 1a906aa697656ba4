"""`lossproof proofread`, as a user runs it."""

import json
import re

import pytest

from lossproof.cli import main
from tests.lossproof.projects import CHECKOUT, Run, python, write

TRUE = "$$(a + b)^2 = a^2 + 2ab + b^2$$\n"
FALSE = "$$\nf = (a + b)^2\n  = a^2 - 2ab + b^2\n$$\n"
OPEN = "$$g = x + 1 = y$$\n\n$$h = \\mystery$$\n"


@pytest.fixture
def proofread(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)
    return lambda *words: Run(main(["proofread", *words]), *capsys.readouterr())


def test_a_slip_is_shown_as_a_compiler_would_show_it(proofread):
    write({"a.md": FALSE})
    status, out, _ = proofread("a.md")
    assert status == 1
    assert out.splitlines()[:4] == [
        "a.md:3:3: refuted: the step is false, and true with another sign",
        "        3 |   = a^2 - 2ab + b^2",
        "          |         ^^^^^",
        "      edit  - 2ab  →  + 2ab",
    ]


def test_only_a_refuted_step_fails_the_run_and_the_summary_counts_every_kind(proofread):
    write({"a.md": f"{TRUE}\n{OPEN}"})
    status, out, _ = proofread("a.md", "--brief")
    assert status == 0
    counts = "1 proved, 0 refuted, 1 unknown, 1 unread, 0 assumed, 1 definition"
    assert out == f"4 steps in 1 document: {counts}\n"
    assert "read as  (a + b)^2 = a^2 + 2·a·b + b^2" in proofread("a.md", "--all").out


def test_the_json_has_the_documented_keys(proofread):
    write({"a.md": FALSE})
    (document,) = json.loads(proofread("a.md", "--json").out)["documents"]
    step = document["steps"][1]
    assert document["path"] == step["file"] == "a.md"
    assert (step["line"], step["column"], step["status"]) == (3, 3, "refuted")
    assert step["formula"] == "(a + b)^2 = a^2 - 2ab + b^2" and step["reason"]
    assert step["edit"].items() >= {"old": "- 2ab", "new": "+ 2ab", "column": 9}.items()
    documented = (CHECKOUT / "docs" / "proofreading.md").read_text(encoding="utf-8")
    assert [key for key in step if f"`{key}`" not in documented] == []


def test_a_folder_gives_the_same_output_on_any_number_of_cores(proofread):
    sums = r"$$f = \E[(X - a)(Y - b)] = \E[XY] - a \E[Y] + b \E[X] + ab$$"
    write({"n/a.md": FALSE, "n/b/c.md": OPEN, "n/d.md": sums, "n/.hidden/e.md": FALSE})
    outputs = {
        python("-m", "lossproof", "proofread", "n", "--json", "--jobs", n, PYTHONHASHSEED=n).out
        for n in "12"
    }
    (output,) = outputs
    assert [d["path"] for d in json.loads(output)["documents"]] == ["n/a.md", "n/d.md", "n/b/c.md"]


def test_a_file_that_cannot_be_opened_is_unread_and_the_others_go_on(proofread):
    write({"n/a.ipynb": "{", "n/b.md": TRUE})
    status, out, _ = proofread("n", "--jobs", "1")
    assert (
        status == 0 and "not a Jupyter notebook" in out and "1 proved" in out and "1 unread" in out
    )
    assert proofread("n/a.ipynb").status == 2


def test_an_included_file_is_read_once_and_with_its_macros(proofread):
    write({"p/main.tex": r"\def\two{2} \input{body}", "p/body.tex": r"\[ x + x = \two x \]"})
    assert proofread("p").out.startswith("1 step in 1 document: 1 proved")


def test_a_documents_text_drives_neither_the_terminal_nor_the_workflow(proofread, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    write(
        {
            "a,b.md": FALSE.replace("b^2\n$$", "b^2 % \x1b[2J\n$$")
            + "\n$$f = \\text{\n::error::x}^ = 1$$"
        }
    )
    out = proofread("a,b.md", "--all").out
    assert "\x1b" not in out and "\\x1b[2J" in out
    (command,) = re.findall(r"(?m)^\s*::.*", out)
    assert "file=a%2Cb.md" in command and "line=3,col=3" in command and "%0Aedit: - 2ab" in command


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["missing.tex"], "missing.tex: no such file"),
        (["empty"], "empty holds no document"),
        (["empty/a.py"], "a.py is not a document"),
        (["a.md", "--macros", "missing.sty"], "missing.sty: no such file"),
        (["a.md", "--jobs", "0"], "--jobs must be at least 1"),
    ],
)
def test_bad_input_is_named(proofread, words, cause):
    write({"a.md": TRUE, "empty/a.py": ""})
    status, _, err = proofread(*words)
    assert status == 2 and cause in err


def test_the_tutorial_shows_what_the_command_prints(proofread):
    tutorial = (CHECKOUT / "docs" / "proofreading-tutorial.md").read_text(encoding="utf-8")
    write({"ridge.tex": re.search(r"```latex\n(.*?)```", tutorial, re.DOTALL)[1]})
    shown = re.search(
        r"```console\n\$ lossproof proofread ridge.tex\n(.*?)```", tutorial, re.DOTALL
    )
    assert proofread("ridge.tex").out == shown[1]
