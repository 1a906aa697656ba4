"""The report's LaTeX, and the example paper, state what the Python files do."""

import re

import pytest

from lossproof import Status, load, verify
from lossproof.catalogue import bundled_names
from lossproof.checking.indices import read_in_order
from lossproof.checking.verification import Result, Step, Steps
from lossproof.notation import tex
from lossproof.report import lines
from tests.lossproof.gating.statements import lines_of
from tests.lossproof.projects import CHECKOUT

STANDING = {"step": Status.PROVED, "definition": Status.DEFINITION, "assumption": Status.ASSUMED}


def block_of(derivation):
    """How a line is set does not depend on its proof."""
    given = {}
    for changes in read_in_order(derivation.lines.values()).values():
        given |= changes
    steps = [
        Step(line, STANDING[line.kind], given.get(label, ()))
        for label, line in derivation.lines.items()
    ]
    result = Result(derivation, Steps(steps))
    return lines.align(result, lines.formulas(result))


def as_tag(label):
    return re.sub(r"\\ensuremath\{(.*?)\}", r"\1", tex.escape(label))


def read_back(block, folder):
    (folder / "block.tex").write_text(lines.document("Title", block), "ascii")
    return load(folder / "block.tex")


def differences(original, document, label=str):
    """The document may spell out more names, and repeat what a matrix was assumed to be."""
    assert [line for line in document.lines.values() if line.kind in ("unread", "skipped")] == []
    wanted = [(label(name), kind, said) for name, kind, said in lines_of(original)]
    labels, stated = {line[0] for line in wanted}, [line[2] for line in wanted]
    found = [
        (name, kind, said)
        for name, kind, said in lines_of(document)
        if name in labels or not (kind == "definition" or said in stated)
    ]
    assert [line[:2] for line in found] == [line[:2] for line in wanted]
    return [(one, other) for one, other in zip(wanted, found, strict=True) if one != other]


def test_the_example_states_what_the_python_file_does():
    assert not differences(load("least_squares"), load(CHECKOUT / "examples/least_squares.tex"))


@pytest.mark.parametrize("name", bundled_names())
def test_a_block_of_the_report_reads_back_as_the_same_statements(name, tmp_path):
    original = load(name)
    assert not differences(original, read_back(block_of(original), tmp_path), as_tag)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (r"\sigma > 0", r"\sigma \ge 0"),
        (r"\frac{1}{2} \, \sum", r"\frac{1}{3} \, \sum"),
        (r"\text{ are continuous}", r"\text{ are discrete}"),
        (r"\text{ i.i.d. over }", r"\text{ independent over }"),
        (r"\, p(x_{i}) ,", r"\, p(y_{i}) ,"),
    ],
)
def test_the_comparison_sees_a_small_change(old, new, tmp_path):
    block = block_of(original := load("least_squares"))
    assert old in block
    assert differences(original, read_back(block.replace(old, new), tmp_path), as_tag)


@pytest.mark.parametrize("name", ["poisson", "normal_equations", "diffusion"])
def test_a_block_of_the_report_passes_the_gate(name, tmp_path):
    assert verify(read_back(block_of(load(name)), tmp_path)).ok
