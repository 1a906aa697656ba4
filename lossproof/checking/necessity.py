"""Take each assumption away in turn, and see which steps fall."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from typing import Any

from sympy import Function, IndexedBase, Symbol
from sympy.core.function import AppliedUndef

from lossproof.checking.derivation import Derivation
from lossproof.checking.premises import IS_INTEGER
from lossproof.checking.slips import SIGNS
from lossproof.checking.verdict import Status
from lossproof.checking.verification import Result, Step, verify
from lossproof.notation.text import show


@dataclass(frozen=True)
class Need:
    """One assumption, and the steps that use it as they stand without it."""

    assumption: str
    without: tuple[Step, ...]

    @property
    def standing(self) -> str:
        if any(step.status is Status.REFUTED for step in self.without):
            return "necessary"
        return "used" if self.without else "unused"

    def as_json(self) -> dict[str, Any]:
        steps = [step.as_json() for step in self.without]
        return {"assumption": self.assumption, "standing": self.standing, "without": steps}


def needs(result: Result) -> list[Need]:
    lines = result.derivation.lines
    stated = [label for label, line in lines.items() if line.kind == "assumption"]
    # What a step takes for granted was never written, so it cannot be taken away.
    granted = {
        text for step in result.steps if step.verdict is not None for text in step.verdict.granted
    }
    uses = (use for step in result.steps for use in step.uses if use not in granted)
    found = []
    for name in dict.fromkeys([*stated, *uses]):
        users = [step.label for step in result.steps if name in step.uses]
        weaker = verify(_without(result.derivation, name)) if users else result
        found.append(Need(name, tuple(weaker[label] for label in users)))
    return found


def _without(derivation: Derivation, name: str) -> Derivation:
    weaker = copy.copy(derivation)
    swap = {} if name in derivation.lines else _undeclared(derivation, name)
    weaker.lines = {k: line.swapped(swap) for k, line in derivation.lines.items() if k != name}
    return weaker


def _undeclared(derivation: Derivation, declaration: str) -> dict[Any, Any]:
    """Swaps that drop a declaration such as "σ > 0" or "n ∈ ℤ"."""
    parts = (part for line in derivation.lines.values() for part in line.parts)
    things = {thing for part in parts for thing in part.atoms(Symbol, IndexedBase, AppliedUndef)}
    swap = {}
    for thing in things:
        if show(thing.name) == declaration.rsplit(" ", 2)[0]:
            kind = {"integer": True} if thing.is_integer else {"real": True}
            if declaration.endswith(IS_INTEGER):
                kind = {"real": True} | {s: True for s in SIGNS if getattr(thing, f"is_{s}")}
            if isinstance(thing, AppliedUndef):
                swap[thing] = Function(thing.name, **kind)(*thing.args)
            else:
                swap[thing] = type(thing)(thing.name, **kind)
    return swap
