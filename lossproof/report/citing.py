"""BibTeX entries and CITATION.cff."""

from datetime import date
from importlib.metadata import version

from lossproof.checking.derivation import Derivation
from lossproof.notation import tex
from lossproof.report.anchors import file_stem
from lossproof.report.origin import Commit

AUTHORS = "The lossproof authors"
TITLE = "lossproof: machine-check why a loss function is the right one"


def checker(commit: Commit | None) -> str:
    return f"lossproof {version('lossproof')}" + (f", {commit}" if commit else "")


def software_entry(commit: Commit | None) -> str:
    note = checker(commit).replace("lossproof", "Version")
    return _entry("lossproof", author=AUTHORS, title=TITLE, howpublished="Software", note=note)


def derivation_entry(derivation: Derivation, *, is_bundled: bool, note: str) -> str:
    """We do not know who wrote a user's derivation, so its entry has no author."""
    credit = {"author": AUTHORS} if is_bundled else {"key": derivation.name}
    return _entry(
        f"lossproof:{file_stem(derivation.name)}",
        **credit,
        title=derivation.title or derivation.name,
        howpublished=f"Derivation {derivation.name}",
        note=note,
    )


def citation_file() -> str:
    return f"""\
cff-version: 1.2.0
message: If you use lossproof or one of its derivations, please cite it with its version.
type: software
title: "{TITLE}"
authors:
  - name: {AUTHORS}
version: {version("lossproof")}
license: MIT
"""


def _entry(name: str, /, **fields: str) -> str:
    lines = [f"@misc{{{name},"]
    for field, value in (fields | {"year": str(date.today().year)}).items():
        # Inner braces keep a title's capitals, and keep a team's name from being a surname.
        text = f"{{{tex.escape(value)}}}" if field in ("author", "title") else tex.escape(value)
        lines.append(f"  {field} = {{{text}}},")
    return "\n".join([*lines, "}"])
