"""Stable names for places on the page and for the files beside it."""

import re
from collections.abc import Iterable
from zlib import crc32

from lossproof.checking.derivation import Derivation

SECTIONS = ("contents", "figures", "examples", "cite")
Place = tuple[str] | tuple[str, str]  # a derivation's name, and perhaps a label


def anchors(derivations: Iterable[Derivation]) -> dict[Place, str]:
    """`name` and `name-label`, with a hyphen for whatever would be awkward in an address.

    Where two would be the same, one that needed no change keeps it. The other gets a suffix made
    from its own name and label, so that adding lines does not move it.
    """
    places: list[Place] = []
    for d in derivations:
        places += [(d.name,), *((d.name, label) for label in d.lines)]
    found, taken = {}, set(SECTIONS)
    for place in sorted(places, key=lambda place: _slug(place) != "-".join(place)):
        anchor = _slug(place)
        while not anchor or anchor in taken:
            anchor += f"-{_digest(repr(place))}"
        found[place] = anchor
        taken.add(anchor)
    return found


def file_stem(name: str) -> str:
    """Safe as a file name and as a BibTeX key, and distinct even where case is ignored."""
    stem = re.sub(r"[^a-z0-9_]+", "-", name.lower()).strip("-")[:60]
    return stem if stem == name else f"{stem or 'derivation'}-{_digest(name)}"


def _slug(place: Place) -> str:
    return "-".join(re.sub(r"[^\w.-]+", "-", part).strip("-") for part in place)


def _digest(text: str) -> str:
    return f"{crc32(ascii(text).encode()):08x}"
