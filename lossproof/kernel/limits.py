"""Bounds on work. It is counted, not timed, so every machine stops at the same point."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_LEFT: ContextVar[list[int] | None] = ContextVar("work left", default=None)


class TooLarge(Exception):
    """A stated limit was reached."""


@contextmanager
def budget(units: int) -> Iterator[None]:
    token = _LEFT.set([units, units])
    try:
        yield
    finally:
        _LEFT.reset(token)


@contextmanager
def share(units: int) -> Iterator[None]:
    """Spend no more than this of the budget. Running out of the whole still ends the whole."""
    left = _LEFT.get() or [units, units]
    reserve = max(0, left[0] - units)
    left[0] -= reserve
    try:
        yield
    finally:
        left[0] += reserve


def spend(units: int) -> None:
    if left := _LEFT.get():
        left[0] -= units
        if left[0] < 0:
            raise TooLarge(f"the limit of {left[1]:,} units of work was reached")
