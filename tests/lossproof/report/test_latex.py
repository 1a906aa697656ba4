"""What we write for LaTeX and BibTeX, through the programs themselves."""

import html
import re
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lossproof import Status
from lossproof.catalogue import BUNDLED
from lossproof.checking.verification import Result, Step
from lossproof.notation import tex
from lossproof.notation.names import name
from lossproof.notation.typeset import typeset
from lossproof.readers.loading import load_all
from lossproof.report import lines
from tests.lossproof.notation.test_typeset import SET_AS


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"there is no {program} on PATH")


def compile_latex(folder, body):
    source = r"\documentclass{article}\usepackage{amsmath}\begin{document}"
    (folder / "paper.tex").write_text(f"{source}\n{body}\n\\end{{document}}\n", "ascii")
    return run_latex(folder, "paper.tex")


def run_latex(folder, file):
    command = ["pdflatex", "-no-shell-escape", "-halt-on-error", "-interaction=nonstopmode", file]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]
    return done.stdout


def blocks(run):
    found = re.findall(r'"copy latex"><code>(.*?)</code>', run.page.read_text("utf-8"), re.DOTALL)
    return [html.unescape(block) for block in found]


@needs("pdflatex")
def test_the_blocks_on_the_page_compile(users, bundled, tmp_path):
    found = blocks(users) + blocks(bundled)
    assert len(found) == 4 and all(block.startswith(r"\begin{align}") for block in found)
    compile_latex(tmp_path, "\n\n".join(found))


@needs("pdflatex")
def test_the_documents_beside_the_page_compile(users, tmp_path):
    documents = list(users.extras.glob("*.tex"))
    assert len(documents) == 2
    for document in documents:
        run_latex(tmp_path, shutil.copy(document, tmp_path))


@needs("pdflatex")
def test_the_whole_catalogue_compiles_and_fits_the_page(tmp_path):
    found = []
    for derivation in load_all([BUNDLED]):  # how a line is set does not depend on its proof
        steps = [Step(line, Status.ASSUMED, line.conditions) for line in derivation.lines.values()]
        result = Result(derivation, tuple(steps))
        found.append(lines.align(result, lines.formulas(result)))
    assert "Overfull" not in compile_latex(tmp_path, "\n\n".join(found))


@needs("pdflatex")
def test_every_kind_of_formula_and_character_compiles(tmp_path):
    points = [*range(0x460), *range(0x1E00, 0x1F00), *range(0x2000, 0x2310), 0xD800, 0x1D465]
    formulas = [typeset(e).tex for e, _ in SET_AS]
    formulas += [name(form.format(chr(c))).tex for c in points for form in ("{}", "x_{}")]
    compile_latex(tmp_path, "\n\n".join(f"${formula}$" for formula in formulas))


@needs("pdflatex")
@needs("bibtex")
def test_the_bibtex_entries_can_be_cited(users, tmp_path):
    shutil.copy(users.extras / "references.bib", tmp_path)
    compile_latex(tmp_path, r"\nocite{*}\bibliographystyle{plain}\bibliography{references}")
    done = subprocess.run(["bibtex", "paper"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and "Warning" not in done.stdout
    assert (tmp_path / "paper.bbl").read_text().count(r"\bibitem") == 3
    run_latex(tmp_path, "paper.tex")


def test_a_line_that_is_not_proved_says_so(users):
    block = blocks(users)[-1]
    assert r"\text{(refuted)} \tag{2 root}" in block and r"\text{(unknown)} \tag{3}" in block


@given(st.text(st.sampled_from("\\{}%$&#^_~ input\n") | st.characters()))
def test_escaped_text_is_ascii_with_balanced_braces_and_no_command_of_the_users(text):
    escaped = tex.escape(text)
    assert escaped.isascii() and escaped.count("{") == escaped.count("}")
    assert r"\input" not in escaped and not re.search(r"(?<!\\)[%$&#^_~\n]", escaped)
