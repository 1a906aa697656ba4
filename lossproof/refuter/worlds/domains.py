"""The values that a declaration such as `positive=True` allows."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache

from flint import fmpq

from lossproof.refuter.limits import Abstain
from lossproof.refuter.numbers.reals import Ball, Real
from lossproof.refuter.numbers.signs import as_integer, is_whole, sign

_SIGNS = {
    "positive": {1},
    "negative": {-1},
    "zero": {0},
    "nonnegative": {0, 1},
    "nonpositive": {-1, 0},
    "nonzero": {-1, 1},
}
_OF_EVERY_REAL = {"real", "complex", "finite", "commutative", "hermitian"}
_OF_NO_REAL = {"imaginary", "infinite"}
SIMPLE = tuple(
    fmpq(*pair)
    for pair in [(0, 1), (1, 1), (-1, 1), (2, 1), (-2, 1), (1, 2), (3, 1), (-1, 2), (4, 1), (-3, 1)]
)


def _is_algebraic(value: Real) -> bool:
    """Decided only for rationals and their multiples of π, which are all that we draw."""
    if type(value) is not Ball:
        return True
    factors = value.args if value.operation == "mul" else (value,)
    if [factor.operation for factor in factors if type(factor) is Ball] == ["pi"]:
        return False
    raise Abstain("cannot tell whether a value is rational")


def _is_prime(value: Real) -> bool:
    if not is_whole(value):
        return False
    if abs(whole := as_integer(value)) > 2**64:
        raise Abstain("too large to test for primality")
    return whole > 1 and bool(fmpq(whole).p.is_prime())


_TESTS: dict[str, Callable[[Real], bool]] = {
    "integer": is_whole,
    "noninteger": lambda value: not is_whole(value),
    "even": lambda value: is_whole(value * fmpq(1, 2)),
    "odd": lambda value: is_whole((value + 1) * fmpq(1, 2)),
    "prime": _is_prime,
    "composite": lambda value: is_whole(value) and as_integer(value) > 1 and not _is_prime(value),
    "rational": _is_algebraic,
    "algebraic": _is_algebraic,
    "irrational": lambda value: not _is_algebraic(value),
    "transcendental": lambda value: not _is_algebraic(value),
}
_FOLLOW_FROM_INTEGER = ("noninteger", "rational", "algebraic", "irrational", "transcendental")


class AllowedValues:
    def __init__(self, facts: tuple[tuple[str, bool], ...]) -> None:
        self.whole = ("integer", True) in facts
        self.irrational = ("rational", False) in facts
        self.signs = {-1, 0, 1}
        self.tests: list[tuple[Callable[[Real], bool], bool]] = []
        for name, holds in facts:
            name = name.removeprefix("extended_")
            if name in _SIGNS:
                self.signs &= _SIGNS[name] if holds else {-1, 0, 1} - _SIGNS[name]
            elif name in _OF_EVERY_REAL | _OF_NO_REAL and holds != (name in _OF_EVERY_REAL):
                self.signs = set()
            elif name in _TESTS and not (self.whole and name in _FOLLOW_FROM_INTEGER):
                self.tests.append((_TESTS[name], holds))

    def allows(self, value: Real) -> bool:
        """Whether the value is certainly allowed."""
        try:
            if len(self.signs) < 3 and sign(value) not in self.signs:
                return False
            return not self.tests or all(test(value) == holds for test, holds in self.tests)
        except Abstain:
            return False

    def simple_values(self) -> list[Real]:
        """A few allowed values, the simplest first."""
        unit = Ball("pi") if self.irrational else fmpq(1)
        return [v for value in (*SIMPLE, fmpq(9)) if self.allows(v := value * unit)]


_domain = cache(AllowedValues)


def domain_of(facts: Mapping[str, bool | None]) -> AllowedValues:
    return _domain(
        tuple(sorted((name, is_so) for name, is_so in facts.items() if is_so is not None))
    )
