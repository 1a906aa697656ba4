"""Where random values come from. Each style aims at one kind of mistake."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random

from flint import fmpq

from lossproof.refuter.numbers.reals import Real
from lossproof.refuter.worlds.domains import AllowedValues
from lossproof.refuter.worlds.formulas import Shape, constant, random_shape, simple_shapes

STYLES = (
    *("generic", "small", "generic", "simplest", "unit", "flat", "wide", "constants"),
    *("long", "mixed", "ones", "small", "negative", "mixed", "large", "flat"),
    *("tiny", "constants", "mixed"),
)
_MIXABLE = ("generic", "small", "simplest", "unit", "flat", "wide", "constants", "large", "tiny")


class Sampler:
    def __init__(self, seed: int, style: str, constants: Sequence[fmpq] = ()) -> None:
        self.random, self.style, self.constants = Random(seed), style, constants
        self._styles: dict[str, str] = {}
        self._flat: dict[str, Real] = {}

    def number(self, name: str, domain: AllowedValues) -> Real:
        style = self._style_of(name)
        if style == "flat":
            if name not in self._flat:
                self._flat[name] = self.random.choice(domain.simple_values()[:3])
            return self._flat[name]
        if style != "simplest" and not domain.irrational:
            for _ in range(4):
                value = fmpq(self._integer(style)) if domain.whole else self._real(style)
                if (-1 if value < 0 else 1) not in domain.signs:
                    value = -value
                if domain.allows(value):
                    return value
            return self.random.choice(domain.simple_values())
        return domain.simple_values()[0 if style == "simplest" else self.random.randrange(2)]

    def shape(self, name: str, domain: AllowedValues, arity: int) -> Shape:
        style = self._style_of(name)
        if style in ("simplest", "ones", "flat") or (
            style in ("constants", "tiny", "wide") and self.random.random() < 0.5
        ):
            return constant(self.number(name, domain))
        if style == "small":
            return self.random.choice(list(simple_shapes(domain, arity)))
        return random_shape(domain, arity, self.random)

    def _style_of(self, name: str) -> str:
        if self.style != "mixed":
            return self.style
        if name not in self._styles:
            self._styles[name] = self.random.choice(_MIXABLE)
        return self._styles[name]

    def _integer(self, style: str) -> int:
        choice = self.random.choice
        if style == "constants" and self.constants:
            near = int(choice(self.constants).floor()) + choice((-1, 0, 1, 1))
            if abs(near) <= 40:  # longer ranges are tried one symbol at a time
                return near
        if style == "long":
            return choice((1, 2, 4, 5, 6, 7, 8, 9, 12))
        if style == "negative":
            return choice((-3, -2, -1, 0, 1, 2))
        return (
            1
            if style == "ones"
            else choice((0, 1, 1, 2) if style == "small" else (1, 2, 2, 3, 3, 4))
        )

    def _real(self, style: str) -> fmpq:
        choice = self.random.choice
        if style == "ones":
            return fmpq(1)
        if style == "small":
            return fmpq(choice((-2, -1, -1, 0, 0, 1, 1, 2)))
        if style == "unit":
            return fmpq(choice(range(1, 12)), 12)
        if style == "constants" and self.constants:
            value = choice(self.constants)
            return choice((value, value, -value, value * 2, value / 2, value + 1, 1 / value))
        # Never 0 or ±1, at which so many wrong formulas are right.
        value = fmpq(choice((2, 3, 4, 6, 8, 9, 11, 13)), choice((5, 5, 7)))
        if style == "wide":
            value *= fmpq(10) ** choice((-30, -9, -4, -2, -1, 0, 1, 2, 4, 9, 30))
        elif style in ("large", "tiny"):
            value *= fmpq(10) ** (choice((1, 1, 2)) if style == "large" else -choice((1, 2, 3)))
        return -value if style == "negative" or self.random.random() < 0.4 else value
