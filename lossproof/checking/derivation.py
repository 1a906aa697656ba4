"""A derivation: assumptions and steps in order, as its author wrote them."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, Literal

from sympy import Basic, Expr

from lossproof.checking.lossform import LossForm
from lossproof.checking.statements import as_conditions, as_relation, as_side, require_small
from lossproof.checking.steps import caller
from lossproof.checking.verdict import Location
from lossproof.errors import InputError
from lossproof.language import Statement
from lossproof.notation import display

_MADE: ContextVar[list[tuple[Derivation, str]] | None] = ContextVar("made", default=None)


@dataclass(frozen=True)
class Line:
    label: str
    kind: Literal["assumption", "definition", "step"]
    location: Location
    note: str = ""
    conditions: tuple[Basic, ...] = ()  # of an assumption
    claim: Statement | None = None  # of a definition or a step, without its assumptions
    continues: str | None = None  # the line whose right side is this one's left
    borrowed: str | None = None  # the derivation that it was first written in

    @property
    def parts(self) -> tuple[Basic, ...]:
        return (self.claim.lhs, self.claim.rhs) if self.claim else self.conditions

    def swapped(self, swap: Mapping[Any, Any]) -> Line:
        parts = tuple(part.xreplace(swap) for part in self.parts)
        if self.claim:
            return replace(self, claim=replace(self.claim, lhs=parts[0], rhs=parts[1]))
        return replace(self, conditions=as_conditions(parts))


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

    def __init__(self, name: str, title: str = "") -> None:
        self.name, self.title = _text(name, "a derivation's name"), str(title)
        self.location = caller()
        self.lines: dict[str, Line] = {}
        self.loss_form: LossForm | None = None
        self._announce()

    def __repr__(self) -> str:
        return display.of_derivation(self).text()

    def _repr_html_(self) -> str:
        return display.of_derivation(self).html()

    def assume(self, label: str | int, *conditions: Any, note: str = "") -> None:
        """Relations such as `q < 1`, or what is assumed of random variables."""
        if not conditions:
            raise InputError(f"assumption {label!r} has no condition: write assume(label, q < 1)")
        if any(isinstance(condition, bool) for condition in conditions):
            raise InputError(
                f"assumption {label!r} is just True or False, as Python's == and != are: "
                "write Eq(a, b) or Ne(a, b)"
            )
        self._add(label, "assumption", caller(), note, conditions=as_conditions(conditions))

    def define(self, label: str | int, lhs: Any, rhs: Any, *, note: str = "") -> None:
        """Spell out a `Named` or a `Group`. The sides must be the same once names are unfolded."""
        claim = Statement(as_side(lhs, "lhs"), "==", as_side(rhs, "rhs"))
        self._add(label, "definition", caller(), note, claim=claim)

    def step(
        self, label: str | int, lhs: Any, rhs: Any, *, relation: str = "==", note: str = ""
    ) -> None:
        """A statement to be proved."""
        claim = Statement(as_side(lhs, "lhs"), as_relation(relation), as_side(rhs, "rhs"))
        self._add(label, "step", caller(), note, claim=claim)

    def then(self, label: str | int, rhs: Any, *, note: str = "") -> None:
        """`… = rhs`: go on from the right side of the last step or definition."""
        last = next((line for line in reversed(self.lines.values()) if line.claim), None)
        if last is None or last.claim is None:
            raise InputError(f"step {label!r} continues a step, but there is none above it")
        claim = Statement(last.claim.rhs, "==", as_side(rhs, "rhs"))
        self._add(label, "step", caller(), note, claim=claim, continues=last.label)

    def borrow(
        self, other: Derivation, *, through: str | int, swap: Mapping[Any, Any] | None = None
    ) -> None:
        """Take another derivation's lines up to a label, swapping some parts. All are rechecked."""
        if not isinstance(other, Derivation):
            raise InputError(f'borrow from a Derivation such as load("huber"), not {other!r}')
        if str(through) not in other.lines:
            raise InputError(f"{other.name} has no line {through!r}")
        for line in list(other.lines.values()):
            self._keep(replace(line.swapped(swap or {}), borrowed=line.borrowed or other.name))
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
        It must have the values in `fixed`. It may have others than those in `defaults`.
        """
        if str(step) not in self.lines:
            raise InputError(f"{self.name} has no line {step!r}")
        if self.lines[str(step)].claim is None:
            raise InputError(f"the loss comes from a step, but {step!r} is an assumption")
        self.loss_form = LossForm.of(str(step), prediction, target, extra, names, fixed, defaults)

    def _add(self, label: Any, kind: Any, location: Location, note: str, **content: Any) -> None:
        name = _text(str(label) if type(label) is int else label, "a label")
        self._keep(Line(name, kind, location, str(note), **content))

    def _keep(self, line: Line) -> None:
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
