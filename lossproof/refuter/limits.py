"""The two ways in which an evaluation stops, and the count that bounds all work."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock

import flint

BITS = 128


class Undefined(Exception):
    """The expression certainly has no real value at this point."""


class Abstain(Exception):
    """Nothing can be certified at this point."""


class NoMoment(Abstain):
    """A mean certainly diverges. A step speaks only of the cases in which its means exist."""


# Recursion is the one limit that Python counts for us.
GAVE_UP = (Abstain, RecursionError)
NO_VALUE = (Undefined, *GAVE_UP)


class Meter:
    """Counts steps of about a microsecond each, so that no result depends on the clock."""

    spent = limit = 0

    def spend(self, steps: int) -> None:
        if self.spent + steps > self.limit:
            raise Abstain("too much work")
        self.spent += steps

    @property
    def left(self) -> int:
        return self.limit - self.spent

    @contextmanager
    def at_most(self, steps: int) -> Iterator[None]:
        """Spend no more than `steps` of what is left."""
        limit, self.limit = self.limit, min(self.limit, self.spent + steps)
        try:
            yield
        finally:
            self.limit = limit


meter = Meter()
_lock = RLock()


@contextmanager
def budget(steps: int) -> Iterator[None]:
    """Start a count of its own, and leave flint's precision and any outer count as found."""
    with _lock:
        saved = meter.spent, meter.limit, flint.ctx.prec
        meter.spent, meter.limit, flint.ctx.prec = 0, steps, BITS
        try:
            yield
        finally:
            meter.spent, meter.limit, flint.ctx.prec = saved
