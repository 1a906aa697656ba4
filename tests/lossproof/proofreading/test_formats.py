"""Finding the mathematics in each format, with its place, and refusing what cannot be read."""

import json
import random
from pathlib import Path

import pytest

from lossproof.errors import InputError
from tests.lossproof.projects import write
from tests.lossproof.proofreading.reviewing import findings, statuses

TRUE, FALSE = "(a + b)^2 = a^2 + 2ab + b^2", "(a + b)^2 = a^2 - 2ab + b^2"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(name, text, **others):
    write({name: text} | {file.replace("_", "."): body for file, body in others.items()})
    return findings(name)


@pytest.mark.parametrize(
    ("name", "template"),
    [
        ("a.tex", r"\[ @ \]"),
        ("a.tex", r"$$@$$"),
        ("a.tex", r"so $@$ holds"),
        ("a.tex", "\\begin{equation*}\n@. \\label{x}\n\\end{equation*}"),
        ("a.tex", r"\begin{alignat}{2} @ \quad \text{by algebra} \\[2ex] \end{alignat}"),
        ("a.tex", r"\def\be{\begin{equation}} \def\ee{\end{equation}} \be @ \ee"),
        ("a.tex", r"\newenvironment{eq}{\begin{align}}{\end{align}} \begin{eq} @ \end{eq}"),
        ("a.md", "It costs $5 or $6.\n\n$$\n@\n$$ {#eq-square}"),
        ("a.md", "```math\n@\n```"),
        ("a.md", "```{math}\n:label: square\n\n@\n```"),
        ("a.md", "````{prf:proof}\n$$@$$\n````"),
        ("a.md", "> $$\n> @\n> $$"),
        ("a.md", "- item\n\n  $$\n  @\n  $$"),
        ("a.md", "{% math %}\n@\n{% endmath %}"),
        ("a.qmd", "---\ntitle: $x = 1 = 2$\n---\n\\begin{align}\n@\n\\end{align}"),
        ("a.Rmd", "\\[\n@\n\\]"),
        ("a.rst", "Text\n\n.. math::\n   :label: square\n\n   @\n\nMore text"),
        ("a.rst", ".. note::\n\n   So :math:`@`."),
    ],
)
def test_a_step_is_found_at_its_relation_sign(name, template):
    for formula, status in (TRUE, "proved"), (FALSE, "refuted"):
        text = template.replace("@", formula)
        (step,) = read(name, text)
        _, line, column, _ = step.place.location
        assert step.status == status
        assert text.split("\n")[line - 1][column - 1 :].startswith("= a^2")


@pytest.mark.parametrize(
    ("name", "template"),
    [
        ("a.tex", "% $$@$$"),
        ("a.tex", r"\begin{verbatim} $$@$$ \end{verbatim} \verb|$@$|"),
        ("a.tex", r"\iffalse $$@$$ \fi"),
        ("a.tex", r"\newcommand{\unused}{$$@$$}"),
        ("a.tex", r"\end{document} $$@$$"),
        ("a.md", "```python\nprint('$$@$$')\n```"),
        ("a.md", "Type `$$@$$` here.\n\n    $$@$$\n\n<!-- $$@$$ -->"),
        ("a.rst", ".. code-block:: rst\n\n   .. math::\n\n      @\n\n..\n   :math:`@`"),
        ("a.rst", "Like this::\n\n   :math:`@`\n\n``:math:`@```"),
    ],
)
def test_code_and_comments_are_not_mathematics(name, template):
    assert read(name, template.replace("@", FALSE)) == []


def test_a_notebook_names_the_cell_and_leaves_its_code_alone():
    cells = [("code", f"'$${FALSE}$$'"), ("markdown", f"Text\n\n$$\n{FALSE}\n$$")]
    notebook = {"cells": [{"cell_type": kind, "source": [text]} for kind, text in cells]}
    (step,) = read("a.ipynb", json.dumps(notebook))
    assert step.as_json().items() >= {"cell": 2, "line": 4, "status": "refuted"}.items()


@pytest.mark.parametrize("text", ["", "[]", '{"cells": [1]}', "[" * 100_000])
def test_a_broken_notebook_is_refused_by_name(text):
    with pytest.raises(InputError, match=r"a\.ipynb is not a Jupyter notebook"):
        read("a.ipynb", text)


def test_macros_come_from_style_files_and_included_files_keep_their_own_places():
    style = r"\newcommand{\pow}[2][2]{{#2}^#1} \DeclarePairedDelimiter{\size}{\lvert}{\rvert}"
    main = (
        r"\usepackage{amsmath,mine} \let\was\frac \renewcommand{\frac}[2]{\was{#2}{#1}} \input{b}"
    )
    body = "\n" + r"\[ f = \size*{\pow{x}} = \frac{x}{\pow[3]{x}} \]"
    step = read("a.tex", main, mine_sty=style, b_tex=body)[-1]
    assert (step.status, step.reading) == ("proved", "|x^2| = x^3/x")
    assert step.place.location[:2] == ("b.tex", 2)


def test_an_unknown_macro_is_unread_until_it_is_supplied_and_the_rest_goes_on():
    found = read(
        "a.md", f"$$f = \\twice{{x}} = 2x$$\n\n$${TRUE}$$", m_tex=r"\def\twice#1{(#1 + #1)}"
    )
    assert statuses(found) == ["unread", "unread", "proved"]
    assert r"\twice" in found[0].reason and found[0].cause.location[1:3] == (1, 7)
    assert statuses(findings("a.md", Path("m.tex"))) == ["definition", "proved", "proved"]


def test_input_stays_inside_the_project(tmp_path):
    write({"secret.tex": f"$${FALSE}$$", "paper/.git/HEAD": ""})
    Path("paper/link.tex").symlink_to(tmp_path / "secret.tex")
    inputs = rf"\input{{../secret}} \input{{{tmp_path}/secret}} \input{{link}} \input{{a}}"
    found = read("paper/a.tex", inputs)
    assert statuses(found) == ["unread"] * 3
    assert all("project's folder" in finding.reason for finding in found)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("latin-1"),
        lambda text: text.replace(r"\alpha", "α").replace("^2", "²").replace("-", "−").encode(),
    ],
    ids=["crlf", "mark", "latin-1", "unicode"],
)
@pytest.mark.parametrize("name", ["a.tex", "a.md"])
def test_how_a_file_was_saved_changes_nothing(name, save):
    text = (
        "Café\n\n$$\nf = (\\alpha - b)^2\n= \\alpha^2 - 2 \\alpha b + b^2\n= (\\alpha + b)^2\n$$\n"
    )

    def verdicts():
        return [(f.status, f.place.location.line, f.reading) for f in findings(name)]

    Path(name).write_bytes(text.encode())
    expected = verdicts()
    Path(name).write_bytes(save(text))
    assert verdicts() == expected and [status for status, *_ in expected][1:] == [
        "proved",
        "refuted",
    ]


DOUBLING = "".join(
    rf"\def\{a}{{\{b}\{b}\{b}\{b}}}"
    for a, b in zip("ABCDEFGHIJKLMNO", "BCDEFGHIJKLMNOP", strict=True)
)


@pytest.mark.parametrize(
    "hostile",
    [
        r"\def\x{\x} \[ f = \x \]",
        r"\def\x{\x\x} \x",
        r"\def\x#1{\x{#1#1}} \[ f = \x a \]",
        DOUBLING + r"\[ f = \A \]",
        r"\[ f = " + "(" * 3000 + "x" + ")" * 3000 + r" \]",
        r"\[ f = " + r"\sqrt" * 3000 + r" x \]",
        r"\[ f = " + "-" * 3000 + r"x \]",
        r"\[ f = x" + "!" * 3000 + r" \]",
        r"\[ f = " + r"\log" * 3000 + r" x \]",
        r"\[ f = " + "a/b c " * 30 + r" \]",
        r"\[ f = " + "9" * 5000 + r" \]",
        r"\[ f = " + "x + " * 30_000 + r"x \]",
        "\\[ f = x \n",
    ],
    ids=lambda text: text[:20],
)
def test_a_limit_is_named_and_the_rest_of_the_file_is_read(hostile):
    first, *_, last = read("a.tex", f"{hostile}\n\n\\[ {TRUE} \\]")
    assert first.status == "unread" and ("limit" in first.reason or "no closing" in first.reason)
    assert last.status == "proved"


@pytest.mark.parametrize(
    "huge",
    ["9^{9^{9^9}}", "(10^{50})!", r"\sum_{i=1}^{10^{30}} x_i", "(a + b + c)^{9999}", "0^{-1}"],
)
def test_a_huge_value_is_not_worked_out(huge):
    assert statuses(read("a.tex", rf"\[ f = {huge} = {huge} + 1 \]"))[1] == "unknown"


def test_a_huge_or_binary_file_is_refused():
    with pytest.raises(InputError, match="limit of 2,000,000 bytes"):
        read("a.tex", "x" * 2_000_001)
    Path("b.tex").write_bytes("text".encode("utf-16"))
    with pytest.raises(InputError, match="not UTF-8"):
        findings("b.tex")


PIECES = [
    *"abxyXAinpdeE012+-==^^__{}{}()()[]||,.;!'&/<",
    *(
        rf"\{name} "
        for name in ("frac", "sum", "prod", "int", "log", "exp", "sqrt", "hat", "nabla")
    ),
    *(
        rf"\{name} "
        for name in ("partial", "mathbf", "mathrm", "text", "left", "right", "mid", "E")
    ),
    *(
        rf"\{name} "
        for name in ("dots", "cdot", "in", "sim", "propto", "top", "arg", "min", "over")
    ),
    *(r"\\", r"\|", r"\,", r"\{", r"\}", r"\begin{cases}", r"\end{cases}", r"\begin{matrix}"),
    *(r"\end{matrix}", r"\overset", r"\underbrace", r"\def", "#", "$", "%", "²", "\u0302", "\n"),
]
SEEDS = [
    r"f = \sum_{i=1}^n (y_i - w^T x_i)^2 = \|y - Xw\|^2",
    r"g(x) = \frac{d}{dx} \int_0^1 e^{-tx} \, dt = \log \frac{p(x|y)}{q(x)} + \text{const}",
    r"h = \arg\min_w \E_{q(z)}[\log p(z, w)] = x_1 + \dots + x_n \le \sqrt{a}",
]


def fuzzed(seed):
    generator = random.Random(seed)
    text = generator.choice([*SEEDS, "f = x = y"])
    for _ in range(generator.randint(1, 5)):
        at = generator.randint(0, len(text))
        text = text[:at] + generator.choice(PIECES) + text[at + generator.randint(0, 2) :]
    return text


@pytest.mark.parametrize("name", ["a.tex", "a.md", "a.rst"])
def test_damaged_formulas_get_a_verdict_and_never_an_exception(name):
    seen = set()
    for seed in range(150):
        text = fuzzed(f"{name}{seed}")
        seen.update(
            statuses(read(name, f".. math::\n\n  {text}" if "rst" in name else f"$${text}$$"))
        )
    assert seen >= {"unread", "unknown", "definition"}
