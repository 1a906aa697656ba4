"""Derivations, results and verdicts at a prompt, and typeset in a notebook.

The checker imports this, so its classes cannot be named here.
"""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any, NamedTuple

from lossproof.notation import boxes
from lossproof.notation.boxes import Box
from lossproof.notation.terminal import encodable, plain
from lossproof.notation.typeset import sides, typeset

# Each can be read on a light and on a dark background.
_COLOURS = {"proved": "#2e8b4f", "refuted": "#d9453b", "unknown": "#b07800"}
_CELL = "text-align: left; vertical-align: baseline; padding: .25em .5em"


class DisplayRow(NamedTuple):
    label: str
    standing: str
    formula: Box
    remark: str = ""


class Display(NamedTuple):
    heading: str
    rows: Sequence[DisplayRow]

    def text(self) -> str:
        rows = [(_one_line(row.label), row) for row in self.rows]
        width = max((len(label) for label, _ in rows), default=0)
        lines = [_one_line(self.heading)] if self.heading else []
        for label, row in rows:
            lines.append(f"{label:<{width}}  {row.standing:<10}  {_one_line(row.formula.plain)}")
            lines += textwrap.indent(encodable(plain(row.remark)), " " * (width + 14)).splitlines()
        return "\n".join(lines)

    def html(self) -> str:
        """In MathML, which browsers set by themselves. MathJax must not act on a user's $."""
        heading = f"<p><strong>{escape(self.heading)}</strong></p>" if self.heading else ""
        table = f'<table style="table-layout: auto">{"".join(map(_html, self.rows))}</table>'
        return f'<div class="tex2jax_ignore mathjax_ignore">{heading}{table}</div>'


def of_derivation(derivation: Any) -> Display:
    rows = [
        DisplayRow(line.label, line.kind, _formula(line, line.conditions))
        for line in derivation.lines.values()
    ]
    return Display(f"Derivation {_title(derivation)} (not checked: see verify)", rows)


def of_result(result: Any) -> Display:
    outcome = "OK" if result.ok else "FAILED"
    return Display(f"{outcome}: {_title(result.derivation)}", [*map(_checked, result.steps)])


def of_step(step: Any) -> Display:
    return Display("", [_checked(step)])


def of_verdict(verdict: Any) -> Display:
    stated = verdict.statement
    formula = _claim(stated) if stated else boxes.row()
    rows = [DisplayRow("", verdict.status, formula, verdict.reason)]
    given = stated.given if stated else ()
    uses = *verdict.uses, *verdict.declarations
    for word, conditions in ("given", given), ("uses", uses), ("granted", verdict.granted):
        if conditions:
            rows.append(DisplayRow("", word, _all_of(conditions)))
    return Display("", rows)


def _title(derivation: Any) -> str:
    return ": ".join(filter(None, (derivation.name, derivation.title)))


def _checked(step: Any) -> DisplayRow:
    uses = f"uses {', '.join(step.uses)}" if step.uses and step.status.holds else ""
    remark = "\n".join(filter(None, (uses, step.reason)))
    return DisplayRow(step.label, step.status, _formula(step.line, step.given), remark)


def _formula(line: Any, conditions: Iterable[Any]) -> Box:
    return _claim(line.claim, continued=bool(line.continues)) if line.claim else _all_of(conditions)


def _claim(claim: Any, *, continued: bool = False) -> Box:
    left, right = sides(claim.lhs, claim.relation, claim.rhs)
    return boxes.row(boxes.letter("…") if continued else left, right)


def _all_of(conditions: Iterable[Any]) -> Box:
    """A declaration, such as "N > 0", is text already."""
    parts = (boxes.text(c) if isinstance(c, str) else typeset(c) for c in conditions)
    return boxes.joined(boxes.row(boxes.mark(";"), boxes.QUAD), map(boxes.opening, parts))


def _one_line(text: str) -> str:
    return encodable(plain(text)).replace("\n", "\\n")


def _html(row: DisplayRow) -> str:
    remark = f'<div style="white-space: pre-wrap; opacity: .75">{escape(row.remark)}</div>'
    cells = (
        escape(row.label),
        f'<span style="color: {_COLOURS.get(row.standing, "inherit")}">{row.standing}</span>',
        f'<div style="font-size: 1.25em">{boxes.mathml(row.formula)}</div>{remark}',
    )
    return "<tr>" + "".join(f'<td style="{_CELL}">{cell}</td>' for cell in cells) + "</tr>"
