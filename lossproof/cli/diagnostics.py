"""Findings as a compiler would print them, and as GitHub's annotations."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from lossproof.notation.terminal import paint, plain
from lossproof.proofreading.findings import SKIPPED, STATUSES, UNREAD, Correction, Excerpt, Finding

WIDTH = 110  # characters of a source line that are shown
_COLOURS = {"proved": "green", "refuted": "red", "unknown": "yellow", UNREAD: "yellow"}
_ESCAPED_IN_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_ESCAPED_IN_PROPERTY = _ESCAPED_IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def is_shown(finding: Finding, brief: bool) -> bool:
    return finding.status in (("refuted",) if brief else ("refuted", "unknown", UNREAD))


def described(finding: Finding) -> Iterator[str]:
    headline, *details = plain(finding.reason).splitlines() or [""]
    status = paint(finding.status, _COLOURS.get(finding.status, "dim"))
    place = paint(_one_line(finding.place.location.nearby), "bold")
    yield f"{place}: {status}" + (f": {headline}" if headline else "")
    correction = finding.correction
    yield from _quoted(correction.place if correction else finding.cause or finding.place)
    if correction:
        yield _note("edit", _edit(correction))
    for at, line in enumerate(details):
        yield _note("fails at" if at == 0 and finding.counterexample else "", line)
    if finding.status in ("proved", "refuted"):
        yield _note("read as", finding.reading)
    for label, items in ("uses", finding.uses), ("granted", finding.granted):
        if items:
            yield _note(label, "; ".join(items))
    yield ""


def _one_line(text: str) -> str:
    return plain(" ".join(text.split()))


def _note(label: str, text: str) -> str:
    return f"{paint(f'{label:>10}', 'dim')}  {plain(text.replace(chr(10), ' '))}"


def _edit(correction: Correction) -> str:
    if correction.new is None:
        return f"change the {correction.what} in {_one_line(correction.old)}"
    return f"{_one_line(correction.old)}  →  {_one_line(correction.new)}"


def _quoted(excerpt: Excerpt) -> Iterator[str]:
    """The line, or the part of a long one around the place, with the place marked."""
    line, column = excerpt.line.replace("\t", " "), (excerpt.location.column or 1) - 1
    start = max(0, min(column - WIDTH // 3, len(line) - WIDTH))
    before = "…" * (start > 0) + plain(line[start:column])
    marked = plain(line[column : min(column + excerpt.length, start + WIDTH)])
    rest = plain(line[column : start + WIDTH]) + "…" * (len(line) > start + WIDTH)
    yield f"{excerpt.location.line:>9} | {before}{rest}"
    yield f"{'':>9} | {' ' * len(before)}{paint('^' * max(len(marked), 1), 'bold')}"


def annotation(finding: Finding) -> str:
    """A notebook's lines are those of a cell, so its annotation names the file alone."""
    location, correction = finding.place.location, finding.correction
    file = location._replace(line=0, column=None, cell=None).nearby.removesuffix(":0")
    properties = {"file": file, "title": "lossproof: this step is false"}
    message = finding.reason + (f"\nedit: {_edit(correction)}" if correction else "")
    if location.cell is None:
        properties |= {"line": str(location.line), "col": str(location.column)}
    else:
        message = f"cell {location.cell}, line {location.line}: {message}"
    listed = (f"{key}={plain(v).translate(_ESCAPED_IN_PROPERTY)}" for key, v in properties.items())
    return f"::error {','.join(listed)}::{plain(message).translate(_ESCAPED_IN_MESSAGE)}"


def counts(findings: Sequence[Finding]) -> dict[str, int]:
    found = Counter(finding.status for finding in findings)
    marked = (SKIPPED,) if found[SKIPPED] else ()
    return {status: found[status] for status in STATUSES + marked}


def summary(findings: Sequence[Finding], documents: int) -> str:
    def counted(number: int, noun: str) -> str:
        return f"{number} {noun}" if number == 1 else f"{number} {noun}s"

    kinds = (
        counted(number, status) if status == "definition" else f"{number} {status}"
        for status, number in counts(findings).items()
    )
    return (
        f"{counted(len(findings), 'step')} in {counted(documents, 'document')}: {', '.join(kinds)}"
    )
