"""A derivation: assumptions and steps in order, as its author wrote them."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from sympy import Expr

from lossproof.checking.line import Line, chained
from lossproof.checking.lossform import LossForm
from lossproof.checking.statements import (
    as_claim,
    as_conditions,
    index_ranges,
    require_small,
)
from lossproof.checking.steps import caller
from lossproof.checking.verdict import Location
from lossproof.errors import InputError
from lossproof.notation import display
from lossproof.notation.text import show

_MADE: ContextVar[list[tuple[Derivation, str]] | None] = ContextVar("made", default=None)


class Derivation:
    """Add lines from top to bottom. A step may use whatever stands above it.

    >>> from sympy import Symbol, exp, log
    >>> from lossproof import verify
    >>> q = Symbol("q", real=True)
    >>> d = Derivation("odds")
    >>> d.assume("chance", q > 0, q < 1)
    >>> d.step("1", log(q/(1 - q)), log(q) - log(1 - q))
    >>> step = verify(d)["1"]
    >>> print(step.status, step.uses)
    proved ('chance',)
    """

    def __init__(self, name: str, title: str = "", *, at: Location | None = None) -> None:
        self.name, self.title = _text(name, "a derivation's name"), str(title)
        self.location = at or caller()
        self.lines: dict[str, Line] = {}
        self.loss_form: LossForm | None = None  # the last one
        self.loss_forms: dict[str, LossForm] = {}
        self._announce()

    def __repr__(self) -> str:
        return display.of_derivation(self).text()

    def _repr_html_(self) -> str:
        return display.of_derivation(self).html()

    def assume(
        self, label: str | int, *conditions: Any, note: str = "", at: Location | None = None
    ) -> None:
        """Relations such as `q < 1`, or what is assumed of random variables."""
        if not conditions:
            raise InputError(f"assumption {label!r} has no condition: write assume(label, q < 1)")
        if any(isinstance(condition, bool) for condition in conditions):
            raise InputError(
                f"assumption {label!r} is just True or False, as Python's == and != are: "
                "write Eq(a, b) or Ne(a, b)"
            )
        self._add(label, "assumption", at or caller(), note, conditions=as_conditions(conditions))

    def define(
        self, label: str | int, lhs: Any, rhs: Any, *, note: str = "", at: Location | None = None
    ) -> None:
        """Spell out a `Named` or a `Group`. The sides must be the same once names are unfolded."""
        self._add(label, "definition", at or caller(), note, claim=as_claim(lhs, rhs, "=="))

    def step(
        self,
        label: str | int,
        lhs: Any,
        rhs: Any = None,
        *,
        relation: str = "==",
        note: str = "",
        at: Location | None = None,
    ) -> None:
        """A statement to be proved: two sides, or one relation such as `a <= b`."""
        claim, location = as_claim(lhs, rhs, relation), at or caller()
        self._assume_ranges(location, lhs, rhs)
        self._add(label, "step", location, note, claim=claim)

    def then(
        self,
        label: str | int,
        rhs: Any,
        *,
        relation: str = "==",
        note: str = "",
        at: Location | None = None,
    ) -> None:
        """`… = rhs`, or `… ≤ rhs`: go on from the right side of the last step or definition."""
        last = next((line for line in reversed(self.lines.values()) if line.claim), None)
        if last is None or last.claim is None:
            raise InputError(f"step {label!r} continues a step, but there is none above it")
        claim, location = as_claim(last.claim.rhs, rhs, relation), at or caller()
        if chained(so_far := self._relation_so_far(last), relation) is None:
            raise InputError(
                f"step {label!r} goes on with {relation} where the chain has {so_far}, so nothing "
                "follows for its two ends: start a new chain with step()"
            )
        self._assume_ranges(location, rhs)
        self._add(label, "step", location, note, claim=claim, continues=last.label)

    def _relation_so_far(self, line: Line) -> str:
        """How the start of a line's chain is related to its right side."""
        relation = line.claim.relation if line.claim else "=="
        while line.continues in self.lines:
            line = self.lines[str(line.continues)]
            relation = chained(line.claim.relation if line.claim else "==", relation) or relation
        return relation

    def _assume_ranges(self, location: Location, *sides: Any) -> None:
        for bound in index_ranges(*sides):
            if (label := show(bound)) not in self.lines:
                self._add(label, "assumption", location, "An Idx's range.", conditions=(bound,))

    def borrow(
        self, other: Derivation, *, through: str | int, swap: Mapping[Any, Any] | None = None
    ) -> None:
        """Take another derivation's lines up to a label, swapping some parts. All are rechecked."""
        if not isinstance(other, Derivation):
            raise InputError(f'borrow from a Derivation such as load("huber"), not {other!r}')
        if str(through) not in other.lines:
            raise InputError(f"{other.name} has no line {through!r}")
        for line in list(other.lines.values()):
            self.keep(replace(line.swapped(swap or {}), borrowed=line.borrowed or other.name))
            if line.label == str(through):
                break

    def as_loss(
        self,
        step: str | int,
        *,
        prediction: Expr | tuple[Expr, ...],
        target: Expr | None = None,
        extra: tuple[Expr, ...] = (),
        names: tuple[str, ...] = (),
        fixed: Mapping[Any, Any] | None = None,
        defaults: Mapping[Any, Any] | None = None,
    ) -> None:
        """Say which line's right side is the loss, for `assert_loss_matches`.

        The code is called as `loss(*predictions, target, *extra)`, and `names` may name these.
        It must have the values in `fixed`. It may have others than those in `defaults`, and may
        leave out a last argument that is named there.
        """
        if str(step) not in self.lines:
            raise InputError(f"{self.name} has no line {step!r}")
        if self.lines[str(step)].claim is None:
            raise InputError(f"the loss comes from a step, but {step!r} is an assumption")
        self.loss_form = LossForm.of(str(step), prediction, target, extra, names, fixed, defaults)
        self.loss_forms[str(step)] = self.loss_form

    def _add(self, label: Any, kind: Any, location: Location, note: str, **content: Any) -> None:
        name = _text(str(label) if type(label) is int else label, "a label")
        self.keep(Line(name, kind, location, str(note), **content))

    def keep(self, line: Line) -> None:
        """Add a line that a reader has made."""
        if line.label in self.lines:
            first = self.lines[line.label].location.line
            raise InputError(
                f"the label {line.label!r} is used twice; the first is on line {first}"
            )
        require_small(*line.parts)
        self.lines[line.label] = line
        self._announce()

    def _announce(self) -> None:
        if (made := _MADE.get()) is not None:
            made.append((self, _running_file()))


def _text(value: Any, what: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"{what} must be some text, not {value!r}")
    return value


@contextmanager
def collecting() -> Iterator[list[tuple[Derivation, str]]]:
    """Every derivation made or added to meanwhile, with the file that was running.

    Looking through a file's variables instead would miss one whose variable was reused.
    """
    made: list[tuple[Derivation, str]] = []
    token = _MADE.set(made)
    try:
        yield made
    finally:
        _MADE.reset(token)


def _running_file() -> str:
    frame = sys._getframe()
    while frame.f_code.co_name != "<module>" and frame.f_back:
        frame = frame.f_back
    return frame.f_code.co_filename
