"""The checker beside `simplify` and `import sympy`, and how it grows with a derivation."""

import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from benchmarks.timing import duration, print_table, race

BATCHES = ("open claims", "corpus")
ONE_IN = 5  # of the corpus, gaps included
CUT_OFF = 2  # seconds that simplify is charged at most for one step
LENGTHS = (20, 50, 100, 200)
LONG = """
from sympy import IndexedBase, Product, Sum, Symbol, exp, log, symbols
from lossproof import Derivation
i, N = Symbol("i", integer=True), Symbol("N", integer=True, positive=True)
x, d = IndexedBase("x", real=True), Derivation("long")
for n, s in enumerate(symbols("s:{steps}", real=True), 1):
    d.assume(f"s{{n}}", s > 0)
    left = log(Product(exp(-(x[i] - n)**2/s)/s, (i, 1, N)))
    d.step(n, left, -N*log(s) - Sum((x[i] - n)**2, (i, 1, N))/s)
"""
TIMED = """
import sys, time
from lossproof import load, verify
derivation, start = load(sys.argv[1]), time.perf_counter()
result = verify(derivation)
print(time.perf_counter() - start)
sys.exit(not result.ok)
"""


def equalities(batch):
    from lossproof.language import Optimum
    from tests.corpus.shared import open_claims
    from tests.corpus.topics import topics

    corpus = [claim for topic in topics().values() for claim in topic.CLAIMS][::ONE_IN]
    claims = open_claims() if batch == "open claims" else [c for c in corpus if c.relation == "=="]
    return [claim for claim in claims if not isinstance(claim.lhs, Optimum)]


def decide_all(tool, batch):
    """Run in a process of its own, so that every cache starts cold."""
    from sympy import simplify

    from lossproof import prove

    claims, tally = equalities(batch), Counter()
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    start = time.perf_counter()
    for claim in claims:
        if tool == "prove":
            tally[claim.holds, prove(claim.lhs, claim.rhs, claim.given).status == "proved"] += 1
        else:
            with suppress(Exception, KeyboardInterrupt):  # simplify may raise, or never return
                signal.setitimer(signal.ITIMER_REAL, CUT_OFF)
                tally[claim.holds, simplify(claim.lhs - claim.rhs) == 0] += 1
            signal.setitimer(signal.ITIMER_REAL, 0)
    true = sum(claim.holds for claim in claims)
    print(time.perf_counter() - start, f"{tally[True, True]}/{true}", tally[False, True])


def python(*arguments):
    return subprocess.run(
        [sys.executable, *arguments], check=True, capture_output=True, text=True
    ).stdout


def against_simplify():
    for batch in filter(equalities, BATCHES):
        ours, theirs = (
            python("-m", "benchmarks.proving", tool, batch).split()
            for tool in ("prove", "simplify")
        )
        times = [float(found[0]) for found in (ours, theirs)]
        yield (
            batch,
            len(equalities(batch)),
            *map(duration, times),
            f"{times[1] / times[0]:.1f}×",
            ours[1],
            theirs[1],
            f"{ours[2]}, {theirs[2]}",
        )


def whole_processes():
    commands = {
        "import sympy": ("-c", "import sympy"),
        "lossproof verify least_squares": ("-m", "lossproof", "verify", "least_squares"),
        "pytest derivations/least_squares.py": (
            "-m",
            "pytest",
            "-q",
            "derivations/least_squares.py",
        ),
    }
    best = race({name: lambda words=words: python(*words) for name, words in commands.items()})
    best |= race({"lossproof verify": lambda: python("-m", "lossproof", "verify")}, rounds=1)
    for name, seconds in best.items():
        yield f"`{name}`", duration(seconds), f"{seconds / best['import sympy']:.1f}×"


def growth():
    with tempfile.TemporaryDirectory() as folder:
        for steps in LENGTHS:
            file = Path(folder, "long.py")
            file.write_text(LONG.format(steps=steps))
            seconds = min(float(python("-c", TIMED, str(file))) for _ in range(2))
            yield steps, duration(seconds), duration(seconds / steps)


if __name__ == "__main__":
    if sys.argv[1:]:
        decide_all(*sys.argv[1:])
    else:
        header = (
            "Equalities",
            "Count",
            "`prove`",
            "`simplify`",
            "Ratio",
            "True ones proved",
            "by `simplify`",
            "False ones accepted",
        )
        print_table(header, against_simplify())
        print_table(("Whole process", "Time", "Against the import"), whole_processes())
        print_table(("Steps, each with an assumption", "Time", "A step"), growth())
