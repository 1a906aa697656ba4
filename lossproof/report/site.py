"""The files of a report, from the results of a run."""

from __future__ import annotations

import shlex
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from markupsafe import Markup

from lossproof.checking.derivation import Derivation
from lossproof.checking.verification import Result, cite
from lossproof.notation import boxes
from lossproof.report import citing, font, lines, origin
from lossproof.report.anchors import anchors
from lossproof.report.chapters import Chapter
from lossproof.report.examples import POINTS, Example, Examples
from lossproof.report.folder import EXTRAS, PAGE
from lossproof.report.rendering import render
from lossproof.report.transcript import transcript

if TYPE_CHECKING:
    from lossproof.report.gallery import Plate

_FONT = "<font>"  # escaping keeps this out of all but the place where the template puts it
_THEOREM = "least_squares"  # the derivation whose equations the worked examples cite


def build(
    results: Sequence[Result],
    sources: Mapping[Derivation, Path],
    *,
    examples: Examples | None = None,
    plates: Sequence[Plate] = (),
) -> dict[str, str]:
    """Each file's text, by its path within the site. Only the bundled work has `examples`."""
    places = anchors(result.derivation for result in results)
    named = {result.derivation.name: result for result in results}
    chapters = [Chapter(result, named, places, sources[result.derivation]) for result in results]
    commit = origin.own_commit()
    entries = {chapter.name: _entry(chapter, commit) for chapter in chapters}
    software = citing.software_entry(commit)
    equations = {cite(place[-1]): places[place] for place in places if place[:-1] == (_THEOREM,)}
    confirmed = defaultdict(list)
    for example in examples.all if examples else ():
        for what in set(example.confirms) & equations.keys():
            confirmed[equations[what]].append(example)
    page = render(
        "report.html",
        chapters=chapters,
        counts=Counter(str(step.status) for result in results for step in result.steps),
        examples=examples,
        plates=plates,
        equations=equations,
        confirmed=confirmed,
        points=POINTS,
        checker=citing.checker(commit),
        entries=entries,
        software=software,
        extras=EXTRAS,
        today=date.today().isoformat(),
        anchors=places,
        cite=cite,
        mathml=lambda box: Markup(boxes.mathml(box)),
        example_anchor=_example_anchor,
        quote=shlex.quote,
    )
    files = {
        PAGE: page.replace(_FONT, font.embedded(page), 1),
        f"{EXTRAS}/references.bib": "\n\n".join([software, *entries.values()]) + "\n",
        f"{EXTRAS}/CITATION.cff": citing.citation_file(),
    }
    for chapter in chapters:
        files[chapter.latex_file] = lines.document(chapter.title, chapter.align)
        files[chapter.proofs_file] = transcript(chapter.result.steps)
    return files


def _entry(chapter: Chapter, commit: origin.Commit | None) -> str:
    source = f"From {chapter.commit}. " if chapter.commit and not chapter.is_bundled else ""
    note = f"{source}Checked by {citing.checker(commit)}: {chapter.tally}"
    derivation = chapter.result.derivation
    return citing.derivation_entry(derivation, is_bundled=chapter.is_bundled, note=note)


def _example_anchor(example: Example) -> str:
    return example.id.rpartition("/")[2].replace(".py::", ":")
