"""Reads a document as derivations: one, unless `lossproof: derivation NAME` begins others."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

from lossproof.checking.derivation import Derivation
from lossproof.checking.line import Line, chained
from lossproof.checking.verdict import Location
from lossproof.errors import InputError
from lossproof.gating.entries import Entry
from lossproof.gating.ledger import Ledger
from lossproof.gating.order import Order
from lossproof.gating.reproving import Reprover
from lossproof.gating.translation import Translated, Translation
from lossproof.language import ForAll
from lossproof.proofreading.context.contents import contents_of
from lossproof.readers.directives import derivations_in
from lossproof.readers.documents import read_document
from lossproof.readers.formulas import Document

_MAY_CITE = "To cite it as a known result, put the comment `lossproof: assume` above it."
_QUALITIES = "matrices"  # the label of what the prose says of them


def read(file: Path, macros: Iterable[Path] = ()) -> list[Derivation]:
    # Relative, so that a published page gives away no home folder.
    path = Path(os.path.relpath(file)) if file.absolute().drive == Path.cwd().drive else file
    found: list[Derivation] = []
    for name, document in derivations_in(read_document(file, macros)):
        derivation = Derivation(
            f"{path.as_posix()}, {name}" if name else path.as_posix(),
            at=Location(os.path.realpath(file), len(found) + 1),
        )
        if derivation.name in (other.name for other in found):
            raise InputError(f"{file}: two derivations are named {name!r}")
        for line in _lines(document):
            derivation.keep(line)
        if derivation.lines or name:
            found.append(derivation)
    if not found:
        raise InputError(f"{file}: there is no formula to check in this document")
    return found


def _lines(document: Document) -> Iterator[Line]:
    ledger = Ledger(contents_of(document, is_strict=True))
    translation = Translation(
        Order(ledger).entries(), ledger.definitions, ledger.letters, ledger.context.misgivings
    )
    translation.run()
    entries = list(_joined(translation))
    labels = _labels([group[-1] for group in entries], document.path)
    parts = {each: labels[group[-1]] for group in entries for each in group}
    reprover = Reprover(ledger, translation.statements, parts)
    stated = {c for each in translation.statements.values() for c in each.conditions}
    if qualities := [given for given in translation.qualities if given.condition not in stated]:
        conditions = (
            ForAll(given.every, given.condition) if given.every else given.condition
            for given in qualities
        )
        where, note = _location(entries[0][0]), "What the document says of its matrices."
        yield Line(_QUALITIES, "assumption", where, note, tuple(conditions))
    so_far: dict[Entry, str | None] = {}  # how a chain's head is related to the entry's right side
    bounded: dict[Entry, tuple] = {}  # the ranges of indices that hold at a link
    for group in entries:
        entry = group[-1]
        translated = [translation.statements.get(each, Translated()) for each in group]
        claim, above = translated[-1].claim, entry.continues
        relation = so_far.get(above) if above else None
        relation = chained(relation, claim.relation) if relation and claim else None
        so_far[entry] = relation or (claim.relation if claim else None)
        is_claimed = entry.claim is not None and entry.kind != "assumption"
        is_citable = entry.kind == "step" and not above and not translated[-1].may_refute
        line = Line(
            labels[entry],
            entry.kind,
            _location(entry),
            entry.note,
            tuple(condition for each in translated for condition in each.conditions),
            claim,
            labels[above] if above and relation else None,
            written=_written(entry, translated[-1]),
            caveat="; ".join(dict.fromkeys(text for each in group for text in each.caveats)),
            doubt=entry.doubt,
            advice=translated[-1].excuse or entry.advice or (_MAY_CITE if is_citable else ""),
            may_refute=all(each.may_refute and not each.excuse for each in translated),
            other_proof=partial(reprover.proof, entry) if is_claimed else None,
        )
        if ranges := tuple(r for r in translated[-1].ranges if r not in bounded.get(entry, ())):
            rest = _rest_of_chain(entry, translation.entries)
            bounded |= {link: (*bounded.get(link, ()), *ranges) for link in rest}
            note, label = "The index is one of those that are summed over.", f"{line.label} index"
            scope = tuple(labels[link] for link in rest)
            yield Line(label, "assumption", line.location, note, ranges, scope=scope)
        if entry.scope is not None:
            steps = (e for e in entry.scope if e in labels and e.kind in ("step", "unread"))
            line = replace(line, scope=tuple(labels[step] for step in steps))
        yield line


def _rest_of_chain(first: Entry, entries: list[Entry]) -> list[Entry]:
    found = [first]
    for entry in entries:
        if entry.continues is found[-1] and entry.kind == "step":
            found.append(entry)
    return found


def _written(entry: Entry, translated: Translated) -> str:
    """What is shown, if there is no statement or it is not in the author's terms."""
    if not translated.claim and not translated.conditions:
        return entry.text
    return entry.reading if entry.varying or not translated.may_refute else ""


def _joined(translation: Translation) -> Iterator[list[Entry]]:
    """The conditions of one formula make one line, as far as a label does not end it."""
    group: list[Entry] = []
    for entry in translation.entries:
        last = group[-1] if group else entry
        is_alike = last.position == entry.position and last.scope is entry.scope
        is_open = not last.label or last.label == entry.label
        if (
            entry.kind == "definition"
            and group
            and is_alike
            and not last.label
            and last.kind == "assumption"
        ):
            yield [entry]  # of a name in the next condition
            continue
        if group and not (last.kind == entry.kind == "assumption" and is_alike and is_open):
            yield group
            group = []
        group.append(entry)
    if group:
        yield group


def _labels(entries: list[Entry], main_file: str) -> dict[Entry, str]:
    """The author's, or else the place. A letter tells apart those that would be the same."""
    found: dict[Entry, str] = {}
    taken = {_QUALITIES}
    for entry in sorted(entries, key=lambda entry: (not entry.label, entry.kind == "assumption")):
        source, place = entry.span.source, f"line {entry.span.line}"
        if source.cell:
            place = f"cell {source.cell} {place}"
        if source.file != main_file:
            place = f"{Path(source.file).stem} {place}"
        first = entry.label or place
        others = (f"{first}{chr(ord('b') + n) if n < 25 else f'.{n}'}" for n in count())
        found[entry] = first if first not in taken else next(o for o in others if o not in taken)
        taken.add(found[entry])
    return found


def _location(entry: Entry) -> Location:
    span = entry.span
    return Location(os.path.realpath(span.source.file), span.line, span.column, span.source.cell)
