"""A derivation's lines as formulas, and as one LaTeX `align` block."""

from __future__ import annotations

from collections.abc import Container, Iterator
from dataclasses import dataclass

from sympy import Basic, preorder_traversal

from lossproof.checking.verdict import Status
from lossproof.checking.verification import Result, Step
from lossproof.language import Group, Named
from lossproof.notation import boxes, tex
from lossproof.notation.boxes import Box
from lossproof.notation.typeset import sides, typeset
from lossproof.readers.directives import ASSUME, DEFINE, SKIP
from lossproof.report.declarations import COMMENT, declarations

_MARKS = {"assumption": ASSUME, "definition": DEFINE}
_LINE = 29  # em that fit on a line of LaTeX's article class, beside a short tag


@dataclass(frozen=True)
class Equation:
    """Parts that each stay on one line if they can."""

    parts: tuple[Box, ...]
    under: Box | None = None  # of a continued step: the left side that its = lines up after
    explains: bool = False  # it says what a name in the line above stands for


def formulas(result: Result, elsewhere: Container[str] = ()) -> dict[str, list[Equation]]:
    """By label. An assumption has one formula for each of its conditions.

    A continued step drops its left side only if it holds and stands right below it, which it
    does not if the line above is shown `elsewhere`.
    """
    found: dict[str, list[Equation]] = {}
    previous = ""
    explained = {step.line.parts[0] for step in result.steps if step.status is Status.DEFINITION}
    for step in result.steps:
        if step.line.written:
            found[step.label] = [Equation((boxes.text(step.line.written),))]
            previous = ""
            continue
        if claim := step.line.claim:
            left, right = sides(claim.lhs, claim.relation, claim.rhs)
            found[step.label] = [Equation((left, right))]
            if step.line.continues == previous and previous not in elsewhere and step.status.holds:
                above = found[previous][0]
                found[step.label] = [Equation((right,), above.under or above.parts[0])]
        else:
            stated = [*map(typeset, step.given)] or [boxes.text(step.formula)]
            found[step.label] = [Equation((box,)) for box in stated]
        found[step.label] += _explanations(step.line.parts, explained)
        # An explanation would stand between a step and the row that goes on from it.
        previous = "" if found[step.label][-1].explains else step.label
    return found


def _explanations(parts: tuple[Basic, ...], explained: set[Basic]) -> Iterator[Equation]:
    """A name hides what was checked, so say what it stands for where it first appears."""
    for node in (node for part in parts for node in preorder_traversal(part)):
        if isinstance(node, Named | Group) and node.name and node not in explained:
            explained.add(node)
            meaning = boxes.joined(boxes.COMMA, map(typeset, node.args[1:]))
            meaning = boxes.fence(meaning) if len(node.args) > 2 else meaning
            name = boxes.row(boxes.text("where "), typeset(node))
            yield Equation((name, boxes.row(boxes.infix("="), meaning)), explains=True)


def align(result: Result, typeset_lines: dict[str, list[Equation]]) -> str:
    """It needs amsmath alone, and breaks across pages. A line that is not proved says so.

    With its comments, `lossproof verify` reads it as the same derivation.
    """
    own = [typeset_lines[step.label] for step in result.steps]
    goes_on = [stated[0].under is not None for stated in own[1:]]
    rows = [
        row
        for each in zip(result.steps, own, [*goes_on, False], strict=True)
        for row in _rows(*each)
    ]
    ends = [" \\displaybreak[0] \\\\"] * (len(rows) - 1) + [""]
    body = [
        row + end + (f" {COMMENT}{mark}" if mark else "")
        for (row, mark), end in zip(rows, ends, strict=True)
    ]
    said = declarations([part for step in result.steps for part in step.line.parts])
    return "\n".join(["\\begin{align}", *(f"  {text}" for text in said), *body, "\\end{align}"])


def document(title: str, block: str) -> str:
    preamble = "\\documentclass{article}\n\\usepackage{amsmath}\n"
    heading = f"\\section*{{\\raggedright {tex.escape(title)}}}"
    return f"{preamble}\\begin{{document}}\n{heading}\n{block}\n\\end{{document}}\n"


def _rows(step: Step, stated: list[Equation], goes_on: bool) -> Iterator[tuple[str, str]]:
    """Each with its mark. A comma ends a formula, so that the next row is not read as its rest."""
    room = _LINE - min(0.45 * len(step.label), _LINE / 3)
    tagged = [formula for formula in stated if not formula.explains][-1]
    for formula in stated:
        after = [] if goes_on else [boxes.COMMA]
        if formula is tagged and step.status is not Status.PROVED:
            after.append(boxes.row(boxes.QUAD, boxes.text(f"({step.status})")))
        mark = DEFINE if formula.explains else _MARKS.get(step.line.kind, "")
        rows = list(_broken(formula, room, after))
        for at, row in enumerate(rows, 1):
            is_tagged = formula is tagged and at == len(rows)
            number = f"\\tag{{{tex.escape(step.label)}}}" if is_tagged else "\\notag"
            yield f"  & {row} {number}", SKIP if step.line.written else mark if at == 1 else ""


def _broken(formula: Equation, room: float, after: list[Box]) -> Iterator[str]:
    line, used = [], 0.0
    if formula.under:
        fits = formula.under.width + formula.parts[0].width <= room
        line = [f"\\hphantom{{{formula.under.tex}}}" if fits else r"\quad"]
        used = formula.under.width if fits else 1
    is_empty = True
    for part in (*formula.parts, *after):
        for run in [part] if part.width <= room - 1 else boxes.runs(part):
            if used + run.width > room and not is_empty and run is not boxes.COMMA:
                yield " ".join(line)
                line, used = [r"\quad {}"], 1
            line.append(run.tex)
            used, is_empty = used + run.width, False
    yield " ".join(line)
