"""Short documents, written on one line each, and their findings."""

import re
from pathlib import Path

from lossproof.proofreading.context.contents import contents_of
from lossproof.proofreading.verdicts import BUG, findings_in
from lossproof.readers.documents import read_document


def findings(path, *macro_files):
    found = list(findings_in(contents_of(read_document(Path(path), macro_files))))
    assert not [finding.reason for finding in found if BUG in finding.reason]
    return found


def review(folder, text):
    """Markdown in which ⟦ ⟧ mark a display."""
    path = folder / "note.md"
    displayed = re.sub(r"⟦(.*?)⟧", lambda m: f"\n\n$$\n{m[1]}\n$$\n\n", text)
    path.write_text(displayed.replace("\\\\", "\\\\\n"), encoding="utf-8")
    return findings(path)


def statuses(found):
    return [finding.status for finding in found]


def cases(text):
    return text.strip().splitlines()


def cases_in(name):
    text = Path(__file__).with_name("cases").joinpath(f"{name}.txt").read_text(encoding="utf-8")
    return [line for line in cases(text) if not line.startswith("#")]
