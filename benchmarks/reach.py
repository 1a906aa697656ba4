"""How many steps of the sealed batches are decided, and in how much CPU time."""

import statistics
import time

from benchmarks.timing import duration, print_table
from lossproof import prove
from tests.corpus.topics import SEALED, topics


def scored(claim):
    start = time.process_time()
    status = prove(claim.lhs, claim.rhs, claim.given, relation=claim.relation).status
    return claim.holds, status, time.process_time() - start


def rows():
    for name, batch in topics(SEALED).items():
        results = list(map(scored, batch.CLAIMS))
        true = [status for holds, status, _ in results if holds]
        false = [status for holds, status, _ in results if not holds]
        unknown = [seconds for _, status, seconds in results if status == "unknown"]
        yield (
            name,
            f"{true.count('proved')} of {len(true)}",
            f"{false.count('refuted')} of {len(false)}",
            true.count("refuted") + false.count("proved"),
            duration(statistics.median(seconds for _, _, seconds in results)),
            duration(max(unknown)) if unknown else "none",
        )


if __name__ == "__main__":
    header = "Batch", "True steps proved", "False steps refuted", "Wrong", "Median step"
    print_table((*header, "Slowest unknown"), rows())
