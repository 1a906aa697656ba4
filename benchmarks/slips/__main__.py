"""Score the loss check: python -m benchmarks.slips, with any words that pick a batch or pairs."""

import statistics
import sys
import time

import jax
import jax.numpy as jnp
import torch

from benchmarks.slips import tuned, unseen  # noqa: F401
from benchmarks.slips.pairs import PAIRS
from benchmarks.timing import duration, print_table
from lossproof import assert_loss_matches, load, verify


def outcome(loss, derivation, like, options):
    """The message if it fails, and the CPU time."""
    start = time.process_time()
    try:
        assert_loss_matches(loss, derivation, like, **options)
    except AssertionError as error:
        return str(error), time.process_time() - start
    return "", time.process_time() - start


def main(words):
    torch.set_num_threads(1)
    jax.grad(jnp.sin)(0.0)  # the library's own start is not timed
    batches = {}
    for batch, make, source, like, options in PAIRS:
        if words and not any(word in f"{batch} {make.__name__}" for word in words):
            continue
        if isinstance(source, str):
            verify(source := load(source))  # a process proves each derivation once
        wrong, right = (outcome(make(slip), source, like, options) for slip in (True, False))
        library = "JAX" if make.__name__.startswith("jax") else "PyTorch"
        batches.setdefault((batch, library), []).append((wrong, right))
        if words or right[0] or not wrong[0]:
            said = f"REJECTED {right[0]}" if right[0] else wrong[0].split("\n  der")[0] or "MISSED"
            print(f"{make.__name__} ({wrong[1]:.1f} s, {right[1]:.1f} s): {said}")
    table = []
    for (batch, library), results in batches.items():
        caught, rejected = (sum(bool(u[side][0]) for u in results) for side in (0, 1))
        seconds = [seconds for both in results for _, seconds in both]
        times = duration(statistics.median(seconds)), duration(max(seconds))
        table.append((batch, library, len(results), caught, rejected, *times))
    header = "Batch", "Library", "Pairs", "Slips caught", "Twins rejected", "Median", "Longest"
    print_table(header, table)


if __name__ == "__main__":
    main(sys.argv[1:])
