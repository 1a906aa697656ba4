"""Documents of each format through the command, the plugin, the report and `proofread`."""

import json
import re
from pathlib import Path

import pytest

from lossproof import load
from lossproof.cli import main
from tests.lossproof import projects
from tests.lossproof.projects import LEAVES_A_MARK, derivation, write
from tests.lossproof.test_plugin import Session

verify = projects.verify

LATEX = r"""\documentclass{article}
\usepackage{amsmath,amssymb}
\newcommand{\lse}{\log \sum_{k=1}^K e^{z_k}}
\begin{document}
From the logits $z \in \mathbb{R}^K$ we get the chances
\begin{equation} p_j = \frac{e^{z_j}}{\sum_{k=1}^K e^{z_k}}. \label{eq:softmax} \end{equation}
The labels are one-hot.
% lossproof: \sum_j y_j = 1
\begin{align}
  \mathcal{L} &= -\sum_j y_j \log p_j \label{eq:loss} \\
              &= \lse - \sum_j y_j z_j. \label{eq:short}
\end{align}
For $i = 1, \dots, K$ the gradient is
\[ \frac{\partial \mathcal{L}}{\partial z_i} = p_i - y_i. \]
% lossproof: skip, first order only
\[ p_j \approx \frac{1 + z_j}{K} \]
\end{document}
"""
MARKDOWN = r"""# Logistic regression

The sigmoid is $\sigma(t) = \frac{1}{1+e^{-t}}$. With $z = wx + b$ and $a = \sigma(z)$, the loss is

$$
L = -y \log a - (1-y)\log(1-a)
$$ {#eq-loss}

```python
print("$$ 1 = 2 $$")
```

<!-- lossproof: y \in \{0, 1\} -->
$$
\begin{aligned}
\frac{\partial L}{\partial z} &= a - y \\
\left(\frac{\partial L}{\partial w}\right)^2 &= x^2 \cdot (a^2 - 2ay + y)
\end{aligned}
$$

<!-- lossproof: skip -->
```math
L \approx 0
```
"""
REST = r"""Ridge
=====

Take :math:`X \in \mathbb{R}^{n \times d}` and

.. math::
   :label: ridge

   J(w) = \|Xw - y\|^2 + \lambda \|w\|^2

.. lossproof: \lambda > 0

The penalty makes the minimum unique:

.. math:: \arg\min_w J(w) = (X^\top X + \lambda I)^{-1} X^\top y

.. lossproof: skip

.. math:: J(w) \approx 0
"""
CELLS = [
    ("markdown", "The noise has no bias.\n<!--\nlossproof: E[Z] = 0\nlossproof: Z \\perp X\n-->"),
    ("code", LEAVES_A_MARK),
    (
        "markdown",
        "$$\nE[(X + Z)^2] = E[X^2] + E[Z^2]\n$$\n\n<!-- lossproof: skip -->\n$$Z \\approx 0$$",
    ),
]
NOTEBOOK = json.dumps({"cells": [{"cell_type": kind, "source": [text]} for kind, text in CELLS]})
# Each with a part of the comment that it needs, and a slip.
DOCUMENTS = {
    "paper.tex": (LATEX, ("y_j = 1", "y_j = 2"), ("p_i - y_i", "y_i - p_i")),
    "post.md": (MARKDOWN, (r"\{0, 1\}", "[0, 1]"), ("a - y", "y - a")),
    "manual.rst": (REST, (r"\lambda > 0", r"\lambda < 0"), (r"+ \lambda I", r"+ 2 \lambda I")),
    "notes.ipynb": (NOTEBOOK, ("E[Z] = 0", "E[Z] = 1"), ("] + E[Z", "] - E[Z")),
}
TRUE, FALSE = "$$ 2a = a + a $$\n", "$$ 3a = a + a $$\n"
COMMENT = "<!-- lossproof: a > 0 -->\n"


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_document_passes_only_with_its_comment_and_without_a_slip(verify, name):
    text, *changes = DOCUMENTS[name]
    write({name: text})
    run = verify(name)
    assert run.status == 0 and run.out.endswith(", 1 skipped\n")
    for old, new in changes:
        assert old in text
        write({name: text.replace(old, new)})
        assert verify(name).status == 1
    assert not Path("was_run").exists()


def test_the_manual_shows_real_output(verify):
    page = (projects.CHECKOUT / "docs/gating-a-paper.md").read_text("utf-8")
    write({"paper.tex": re.search(r"```latex\n(.*?)```", page, re.DOTALL)[1]})
    assert f"$ lossproof verify paper.tex\n{verify('paper.tex').out}```" in page


def test_the_report_does_not_approve_what_was_not_checked(verify):
    for part, banner in ("$$ \\odd = 1 $$", "Not every step"), ("$$ a $$", "that was checked"):
        write({"post.md": TRUE + part})
        main(["report", "post.md", "--out", "site"])
        page = Path("site/index.html").read_text("utf-8")
        assert banner in page and "Every step holds" not in page


def test_line_ends_and_a_byte_order_mark_change_nothing(verify):
    write({"paper.tex": LATEX})
    clean = verify("paper.tex")
    Path("paper.tex").write_bytes(LATEX.replace("\n", "\r\n").encode("utf-8-sig"))
    assert verify("paper.tex") == clean


def test_json_has_the_place_and_why_takes_each_comment_away(verify):
    write({"notes.ipynb": NOTEBOOK})
    (found,) = json.loads(verify("notes.ipynb", "--json", "--why").out)["derivations"]
    places = [(s["status"], s["cell"], s["line"], s["column"]) for s in found["steps"]]
    assert places[2:] == [("proved", 3, 2, 14), ("skipped", 3, 6, 5)]
    assert [need["standing"] for need in found["why"][:2]] == ["necessary", "necessary"]


def test_a_labelled_equation_can_be_loaded(verify):
    write({"paper.tex": LATEX})
    lines = load("paper.tex").lines
    assert lines["eq:loss"].kind == "definition" and lines["eq:short"].continues == "eq:loss"


PROJECT = {
    "paper/main.tex": "\\newcommand{\\twice}[1]{2#1}\\input{parts/appendix}",
    "paper/parts/appendix.tex": "% lossproof: a > 0\n\\[ |\\twice{a}| = a + a \\]",
    "paper/draft.tex": FALSE,
    "paper/figures.py": LEAVES_A_MARK,
    "paper/README.md": f"```\n{COMMENT}```\nWrite `% lossproof: skip`.\n{FALSE}",
    "paper/_posts/one.md": COMMENT + TRUE,
    "paper/_site/one.md": COMMENT + FALSE,
}


def test_a_folder_takes_only_whole_documents_with_a_comment(verify):
    write(PROJECT | {"paper/mine.py": derivation()})
    assert main(["report", "paper/main.tex", "--out", "paper/site"]) == 0
    run = verify("paper", "--json")
    names = [found["name"] for found in json.loads(run.out[run.out.index("{") :])["derivations"]]
    assert run.status == 0 and names == ["paper/_posts/one.md", "paper/main.tex", "mine"]
    assert not Path("was_run").exists()


def test_a_folder_with_no_such_document_is_an_error(verify):
    write({"paper/draft.tex": TRUE})
    run = verify("paper")
    assert run.status == 2 and "no document with a `lossproof:` comment" in run.err


def test_pytest_makes_a_test_of_each_step(verify, capsys, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    write(
        PROJECT | {"post.md": f"{COMMENT}{FALSE}$$ \\odd = 1 $$\n<!-- lossproof: skip -->\n{FALSE}"}
    )
    session = Session(capsys)
    run = session()
    assert session.outcomes == {
        "paper/_posts/one.md::paper/_posts/one.md::line 2": "passed",
        "paper/main.tex::paper/main.tex::appendix line 2": "passed",
        "post.md::post.md::line 2": "failed",
        "post.md::post.md::line 3": "failed",
        "post.md::post.md::line 5": "skipped",
    }
    assert "post.md:3:4: line 3 is unread" in run.out
    assert session("paper/draft.tex").status == 1


def test_a_documents_text_stays_text(verify):
    hostile = "<script>alert(1)</script>\x1b[2J"
    marked = f"% lossproof: skip {hostile}\n\\[ \\input{{secret}} \\text{{{hostile}}} = 1 \\]\n"
    write({"paper.tex": f"{marked}\\[ 2a = a + a \\tag{{{hostile}}} \\] \\[ {hostile} \\odd \\]"})
    run = verify("paper.tex")
    assert run.status == 1 and "alert(1)" in run.out and "\x1b" not in run.out
    assert main(["report", "paper.tex", "--out", "site"]) == 1
    page = Path("site/index.html").read_text("utf-8")
    assert "&lt;script&gt;alert(1)" in page and "<script>alert" not in page
    assert "1 skipped" in page and "Not read" in page
    (latex,) = Path("site/index_files").glob("*.tex")
    assert "\\input" not in latex.read_text("utf-8")


def proofread(capsys, text):
    write({"paper.tex": text})
    main(["proofread", "paper.tex", "--json"])
    return [step["status"] for step in json.loads(capsys.readouterr().out)["documents"][0]["steps"]]


@pytest.mark.parametrize(
    ("comment", "display", "status"),
    [
        ("t > 0", r"\sqrt{t^2} = t", "proved"),
        (r"t \in (0, 1)", r"|1 - t| = 1 - t", "proved"),
        (r"\sum_j y_j = 1", r"\sum_j y_j \cdot (z_j - c) = \sum_j y_j z_j - c", "proved"),
        ("skip", r"(a + b)^2 = a^2 - 2ab + b^2", "skipped"),
        ("assume", r"(a + b)^2 = a^2 - 2ab + b^2", "assumed"),
    ],
)
def test_proofread_honours_the_comments(verify, capsys, comment, display, status):
    assert proofread(capsys, f"\\[ {display} \\]") != [status]
    assert proofread(capsys, f"% lossproof: {comment}\n\\[ {display} \\]") == [status]


def test_proofread_shows_a_faulty_comment(verify, capsys):
    assert proofread(capsys, f"% lossproof: asume\n{TRUE}") == ["unread", "proved"]
