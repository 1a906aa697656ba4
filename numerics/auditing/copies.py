"""Rows that repeat other rows, told apart from rows that agree by chance."""

import numpy as np

from numerics.auditing.evidence import Departure, percent
from numerics.inputs import Array, Mask

MATERIAL_SHARE = 0.05


def copies(x_keys: Array, y: Array) -> Mask:
    """Mark each row that repeats an earlier one, unless the data are so coarse that many would.

    Rows with equal inputs and neighbouring targets measure how often rows agree by chance.
    """
    marked = np.zeros(len(y), bool)
    if np.diff(np.sort(x_keys)).all() or np.diff(np.sort(y)).all():
        return marked
    cell = np.unique(x_keys, return_inverse=True)[1]
    _, level, level_counts = np.unique(y, return_inverse=True, return_counts=True)
    codes = cell * (len(level_counts) + 1) + level
    distinct, first, counts = np.unique(codes, return_index=True, return_counts=True)
    commonest = np.bincount(level[first]).max() / len(distinct)
    if commonest < 0.1:
        by_chance = np.count_nonzero(np.diff(distinct) == 1) + 2.0
    else:  # a dominant target, such as zero, repeats far more often than it is missed at all
        by_chance = (len(distinct) - cell.max() + 1) / (1.001 - commonest)
    if np.count_nonzero(counts > 1) > 3 * by_chance:
        marked[:] = True
        marked[first] = False
    return marked


def copied(marked: Mask, of_what: str) -> Departure:
    count = int(marked.sum())
    words = f"{count:,} rows ({percent(marked.mean())}) are exact copies of {of_what}."
    return Departure(0.0 if count else 1.0, bool(marked.mean() >= MATERIAL_SHARE), words)
