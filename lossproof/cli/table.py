"""Checked derivations as tables for a terminal."""

from __future__ import annotations

import shutil
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest

from lossproof.checking.necessity import Need
from lossproof.checking.verdict import Status
from lossproof.checking.verification import Result, Step, cite
from lossproof.notation.terminal import encodable, paint, plain

_COLOURS = {"proved": "green", "refuted": "red", "necessary": "green"} | dict.fromkeys(
    ("unknown", "unread", "skipped"), "yellow"
)
_HEADER = "No.", "Formula", "Standing", "Assumptions"
_HANGING = "", "  ", "", ""  # the indent of each column's further lines
_GLUE = "\0"  # a space that lines do not break at
_NARROWEST, _WIDEST, _LABEL = 72, 160, 18


def table(result: Result, *, fold_borrowed: bool = False) -> Iterator[str]:
    derivation = result.derivation
    yield paint(_one_line(": ".join(filter(None, (derivation.name, derivation.title)))), "bold")
    rows = list(_rows(result.steps, fold_borrowed))
    room = min(max(shutil.get_terminal_size((120, 24)).columns, _NARROWEST), _WIDEST)
    first = min(_LABEL, max(len(row[0]) for row in (_HEADER, *rows)))
    rest = room - first - len("definition") - 6
    last = min(max(len(row[3]) for row in (_HEADER, *rows)), rest * 2 // 7)
    widths = first, min(rest - last, max(len(row[1]) for row in (_HEADER, *rows))), 10, last
    yield ""
    yield from (paint(text, "dim") for text in _lines(_HEADER, widths))
    for row in rows:
        yield from _lines(row, widths)
    for step in result.steps:
        if not step.status.holds:
            yield ""
            yield from failure(step).splitlines()
    if notes := list(caveats(result)):
        yield from ["", *notes]
    yield ""


def caveats(result: Result) -> Iterator[str]:
    """What is worth knowing of the lines that hold."""
    for step in result.steps:
        if step.status.holds and step.reason:
            yield _one_line(f"note: {cite(step.label)}: {step.reason}")


def line(result: Result) -> str:
    """A derivation that holds, without its steps."""
    count = sum(step.status is Status.PROVED for step in result.steps)
    name, title = _one_line(result.derivation.name), _one_line(result.derivation.title)
    if skipped := sum(step.status is Status.SKIPPED for step in result.steps):
        title = f"{paint(f'{skipped} skipped', 'yellow')}  {title}"
    summary = f"{name:<24}  {paint(f'{count:>2} proved', 'green')}  {title}".rstrip()
    return "\n".join([summary, *caveats(result)])


def failure(step: Step) -> str:
    heading = f"{step.line.location.nearby}: {_name(step.label)} is {step.status}"
    details = textwrap.indent(f"{step.formula}\n{step.reason}", "    ")
    return encodable(plain(f"{heading}\n{details}"))


def summary(results: Sequence[Result]) -> str:
    counts = Counter(step.status for result in results for step in result.steps)
    listed = ", ".join(f"{counts[status]} {status}" for status in Status if counts[status])
    ok = all(result.ok for result in results)
    plural = "" if len(results) == 1 else "s"
    text = f"{'OK' if ok else 'FAILED'}: {len(results)} derivation{plural}; {listed}"
    return paint(text, "green" if ok else "red")


def why(needs: Sequence[Need]) -> Iterator[str]:
    yield paint("Without each assumption", "bold")
    for need in needs:
        yield ""
        standing = {"necessary": "shown necessary", "used": "used, not shown necessary"}
        said = standing.get(need.standing, "nothing uses it")
        yield f"{_name(need.assumption)}: {paint(said, _COLOURS.get(need.standing, 'yellow'))}"
        outcomes = {"refuted": "false", "unknown": "no longer proved", "proved": "still proved"}
        for status, outcome in outcomes.items():
            if labels := [_name(step.label) for step in need.without if step.status == status]:
                yield plain(f"    {outcome}: {', '.join(labels)}")
        for step in [step for step in need.without if step.counterexample][:1]:
            yield plain(f"    counterexample to {_name(step.label)}:")
            yield plain(textwrap.indent(str(step.counterexample), " " * 8))
    yield ""


def _rows(steps: Sequence[Step], fold_borrowed: bool) -> Iterator[tuple[str, str, str, str]]:
    for source, group in groupby(steps, lambda step: step.line.borrowed):
        run = list(group)
        if source and fold_borrowed and all(step.status.holds for step in run):
            yield f"to {_name(run[-1].label)}", f"as in {_one_line(source)}", "rechecked", ""
            continue
        for step in run:
            uses = ", ".join(_name(use).replace(" ", _GLUE) for use in step.uses)
            yield _name(step.label), _one_line(step.formula), step.status, uses


def _lines(row: Sequence[str], widths: Sequence[int]) -> Iterator[str]:
    cells = [
        textwrap.wrap(
            _unglued(cell, width), width, subsequent_indent=indent, break_on_hyphens=False
        )
        for cell, width, indent in zip(row, widths, _HANGING, strict=True)
    ]
    for parts in zip_longest(*cells, fillvalue=""):
        padded = [
            part.replace(_GLUE, " ").ljust(width) for part, width in zip(parts, widths, strict=True)
        ]
        if parts[2] in _COLOURS:
            padded[2] = paint(padded[2], _COLOURS[parts[2]])
        yield "  ".join(padded).rstrip()


def _unglued(cell: str, width: int) -> str:
    """What cannot fit on one line breaks between its words."""
    return " ".join(u.replace(_GLUE, " ") if len(u) > width else u for u in cell.split(" "))


def _name(label: str) -> str:
    return _one_line(cite(label))


def _one_line(text: str) -> str:
    return encodable(plain(text)).replace("\n", "\\n")
