"""`lossproof proofread` beside `parse_latex` with `simplify`, on the same steps.

    python -m benchmarks.proofreading FOLDER [ONE_IN]

Every ONE_IN-th document of the folder is used. The peer needs antlr4-python3-runtime 4.11.
"""

import re
import signal
import subprocess
import sys
import time
import warnings
from collections import Counter
from pathlib import Path

from sympy import simplify
from sympy.parsing.latex import parse_latex

from benchmarks.timing import duration, print_table
from lossproof.proofreading.context.contents import contents_of
from lossproof.proofreading.verdicts import findings_in
from lossproof.readers.documents import documents_in, read_document

CUT_OFF = 2  # seconds that the peer is charged at most for one step
LAYOUT = re.compile(r"\\\\|&|\\[,;!]|\\(left|right)\.?(?![a-z])|\\(label|tag)\{[^}]*\}")


def peer(left: str, right: str) -> str:
    """It is given the two sides, which it could not find by itself, without their layout."""
    signal.setitimer(signal.ITIMER_VIRTUAL, CUT_OFF)
    try:
        gap = parse_latex(LAYOUT.sub(" ", left)) - parse_latex(LAYOUT.sub(" ", right))
        return "proved" if simplify(gap) == 0 else "differs"
    except Exception:
        return "failed"
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def cut_off(*_: object) -> None:
    raise TimeoutError


def main(folder: str, one_in: str = "6") -> None:
    signal.signal(signal.SIGVTALRM, cut_off)
    warnings.simplefilter("ignore")
    parse_latex("x + 1")
    paths = list(documents_in(Path(folder)))[:: int(one_in)]
    ours, theirs, steps = Counter[str](), Counter[str](), {}
    seconds = {"ours": 0.0, "peer": 0.0}
    for path in paths:
        start = time.process_time()
        contents = contents_of(read_document(path))
        findings = list(findings_in(contents))
        seconds["ours"] += time.process_time() - start
        ours.update(finding.status for finding in findings)
        steps[path] = len(findings)
        places = {finding.place.location[1:] for finding in findings}
        start = time.process_time()
        for chain in (chain.written for passage in contents.passages for chain in passage.chains):
            for at, (_, sign, _) in enumerate(chain.links):
                if (sign.line, sign.column, sign.source.cell) in places:
                    theirs[peer(*(side.span.text for side in chain.sides[at : at + 2]))] += 1
        seconds["peer"] += time.process_time() - start
    print_table(
        ["", "Steps", "Proved", "CPU time a step"],
        [
            [name, counts.total(), counts["proved"], duration(seconds[key] / counts.total())]
            for name, key, counts in (
                ("lossproof proofread", "ours", ours),
                ("parse_latex and simplify", "peer", theirs),
            )
        ],
    )
    longest, start = max(steps, key=steps.__getitem__), time.perf_counter()
    subprocess.run([sys.executable, "-m", "lossproof", "proofread", longest], capture_output=True)
    whole = duration(time.perf_counter() - start)
    print(f"The longest document, of {steps[longest]} steps, takes {whole} as a whole process.")


if __name__ == "__main__":
    main(*sys.argv[1:])
