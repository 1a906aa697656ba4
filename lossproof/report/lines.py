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

_LINE = 29  # em that fit on a line of LaTeX's article class, beside a short tag


@dataclass(frozen=True)
class Equation:
    """Parts that each stay on one line if they can."""

    parts: tuple[Box, ...]
    under: Box | None = None  # of a continued step: the left side that its = lines up after


def formulas(result: Result, elsewhere: Container[str] = ()) -> dict[str, list[Equation]]:
    """By label. An assumption has one formula for each of its conditions.

    A continued step drops its left side only if it holds and stands right below it, which it
    does not if the line above is shown `elsewhere`.
    """
    found: dict[str, list[Equation]] = {}
    previous = ""
    explained = {step.line.parts[0] for step in result.steps if step.status is Status.DEFINITION}
    for step in result.steps:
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
        previous = step.label
    return found


def _explanations(parts: tuple[Basic, ...], explained: set[Basic]) -> Iterator[Equation]:
    """A name hides what was checked, so say what it stands for where it first appears."""
    for node in (node for part in parts for node in preorder_traversal(part)):
        if isinstance(node, Named | Group) and node.name and node not in explained:
            explained.add(node)
            meaning = boxes.joined(boxes.COMMA, map(typeset, node.args[1:]))
            meaning = boxes.fence(meaning) if len(node.args) > 2 else meaning
            name = boxes.row(boxes.text("where "), typeset(node))
            yield Equation((name, boxes.row(boxes.infix("="), meaning)))


def align(result: Result, typeset_lines: dict[str, list[Equation]]) -> str:
    """It needs amsmath alone, and breaks across pages. A line that is not proved says so."""
    rows = [row for step in result.steps for row in _rows(step, typeset_lines[step.label])]
    return "\\begin{align}\n" + " \\displaybreak[0] \\\\\n".join(rows) + "\n\\end{align}"


def document(title: str, block: str) -> str:
    preamble = "\\documentclass{article}\n\\usepackage{amsmath}\n"
    heading = f"\\section*{{\\raggedright {tex.escape(title)}}}"
    return f"{preamble}\\begin{{document}}\n{heading}\n{block}\n\\end{{document}}\n"


def _rows(step: Step, stated: list[Equation]) -> Iterator[str]:
    standing = [] if step.status is Status.PROVED else [boxes.text(f"({step.status})")]
    room = _LINE - min(0.45 * len(step.label), _LINE / 3)
    rows = [row for formula in stated[:-1] for row in _broken(formula, room, [])]
    rows += _broken(stated[-1], room, standing)
    yield from (f"  & {row} \\notag" for row in rows[:-1])
    yield f"  & {rows[-1]} \\tag{{{tex.escape(step.label)}}}"


def _broken(formula: Equation, room: float, standing: list[Box]) -> Iterator[str]:
    line, used = [], 0.0
    if formula.under:
        fits = formula.under.width + formula.parts[0].width <= room
        line = [f"\\hphantom{{{formula.under.tex}}}" if fits else r"\quad"]
        used = formula.under.width if fits else 1
    is_empty = True
    for part in (*formula.parts, *(boxes.row(boxes.QUAD, box) for box in standing)):
        for run in [part] if part.width <= room - 1 else boxes.runs(part):
            if used + run.width > room and not is_empty:
                yield " ".join(line)
                line, used = [r"\quad {}"], 1
            line.append(run.tex)
            used, is_empty = used + run.width, False
    yield " ".join(line)
