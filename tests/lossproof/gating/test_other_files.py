"""What a document includes is checked with it, and its macros may be kept elsewhere."""

import pytest

from lossproof import verify
from lossproof.cli import main
from lossproof.readers.includes import MAX_DEPTH
from lossproof.readers.loading import load_all

TRUE, FALSE = "$$\n2a = a + a\n$$\n\n", "$$\n3a = a + a\n$$\n"
FALSE_REST = ".. math::\n\n   3a = a + a\n"
WAYS = {
    "MyST": ("main.md", "```{include} part.md\n```", "part.md"),
    "MyST with colons": ("main.md", ":::{include} part.md\n:::", "part.md"),
    "rst within MyST": ("main.md", "```{eval-rst}\n.. include:: part.rst\n```", "part.rst"),
    "Quarto": ("main.qmd", "{{< include parts/_part.qmd >}}", "parts/_part.qmd"),
    "Jekyll": ("_posts/main.md", "{% include part.md x=1 %}", "_includes/part.md"),
    "Jekyll, relative": ("main.md", "{%- include_relative part.md -%}", "part.md"),
    "MkDocs": ("main.md", '--8<-- "a part.md"', "a part.md"),
    "mdBook": ("main.md", "{{#include part.md}}", "part.md"),
    "knitr": ("main.Rmd", "```{r, child = c('part.Rmd')}\n```", "part.Rmd"),
    "knitr, in a comment": ("main.qmd", "```{r}\n#| child: part.qmd\n```", "part.qmd"),
    "raw TeX": ("main.md", r"\input{part}", "part.tex"),
    "rst": ("main.rst", ".. include:: part.inc", "part.inc"),
    "rst, from the root": ("guide/main.rst", ".. include:: /part.rst", "part.rst"),
}


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    (folder / ".git").mkdir(parents=True)

    def write(name, text):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, "utf-8")
        return folder / name

    return write


def steps_of(path):
    return [step for one in load_all([path]) for step in verify(one).steps]


@pytest.mark.parametrize(("name", "include", "part"), WAYS.values(), ids=WAYS)
def test_an_included_file_is_checked_and_a_missing_one_fails(project, name, include, part):
    whole = project(name, f"Text.\n\n{include}\n\nMore.\n")
    (missing,) = steps_of(whole)
    assert missing.status == "unread" and missing.line.location.line in (3, 4)
    included = project(part, FALSE_REST if part.endswith((".rst", ".inc")) else FALSE)
    (step,) = steps_of(whole)
    assert step.status == "refuted" and step.line.location.file == str(included.resolve())


@pytest.mark.parametrize(
    "text",
    [
        "`{{< include part.md >}}`",
        "```\n{% include_relative part.md %}\n```",
        "```{include} part.md\n:literal:\n```",
        "{% include figure.html src='a.png' %}",
    ],
)
def test_code_and_a_themes_templates_are_not_followed(project, text):
    project("part.md", FALSE)
    assert [step.status for step in steps_of(project("main.md", TRUE + text))] == ["proved"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{{< include ../outside.md >}}", "not a file in the project's folder"),
        ("<!-- lossproof: macros ../outside.md -->", "not a file in the project's folder"),
        ("```{include} main.md\n:start-line: 2\n```", "only a whole file"),
        ("{{< include 0.md >}}", "past the limit"),
    ],
)
def test_what_is_not_followed_fails(project, text, cause):
    project("../outside.md", TRUE)
    for depth in range(MAX_DEPTH + 1):
        project(f"{depth}.md", f"{{{{< include {depth + 1}.md >}}}}")
    _, step = steps_of(project("main.md", TRUE + text))
    assert step.status == "unread" and cause in step.reason


def test_a_folder_checks_a_part_once_within_its_whole(project):
    project("part.md", "<!-- lossproof: a > 0 -->\n" + TRUE)
    whole = project("main.md", "{{< include part.md >}}\n\n$$\n|a| = a\n$$\n")
    assert [step.status for step in steps_of(whole.parent)] == ["assumed", "proved", "proved"]


def test_macros_come_from_a_comment_or_from_the_command(project):
    macros = project("site/mathjax.html", r"<div>$$\newcommand{\twice}[1]{2 #1}$$</div>")
    body = "$$\n\\twice{a} = a + a\n$$\n"
    bare = project("bare.md", body)
    assert main(["verify", str(bare)]) == 1
    assert main(["verify", str(bare), "--macros", str(macros)]) == 0
    project("told.md", "<!-- lossproof: macros site/mathjax.html -->\n" + body)
    assert [step.status for step in steps_of(bare.parent)] == ["proved"]
