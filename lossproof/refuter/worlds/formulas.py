"""Concrete formulas that stand for undefined functions."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from random import Random
from typing import Any, NamedTuple

from flint import fmpq

from lossproof.refuter.limits import meter
from lossproof.refuter.numbers import functions
from lossproof.refuter.numbers.jets import Value, add, multiply
from lossproof.refuter.numbers.reals import ONE, Real
from lossproof.refuter.worlds.domains import AllowedValues

Term = tuple[Real, tuple[int, ...]]  # a coefficient, and the arguments that it multiplies

# Each wrapper, with the signs that it can give. `f` supplies the functions, as numbers or SymPy.
WRAPPERS: dict[str, tuple[Callable[[Any, Any], Any], set[int]]] = {
    "plain": (lambda u, f: u, {-1, 0, 1}),
    "square": (lambda u, f: u * u, {0, 1}),
    "above_one": (lambda u, f: u * u + 1, {1}),
    "below_one": (lambda u, f: f.divide(1, u * u + 2), {1}),
    "exp": (lambda u, f: f.exp(u), {1}),
    "floor": (lambda u, f: f.floor(u), {-1, 0, 1}),
    "floor_square": (lambda u, f: f.floor(u * u), {0, 1}),
    "floor_above_one": (lambda u, f: f.floor(u * u) + 1, {1}),
}


class Shape(NamedTuple):
    """`scale * wrapper(polynomial)`; times exp(-u²) for each argument u in which it `decays`."""

    terms: tuple[Term, ...]
    wrapper: str = "plain"
    scale: Real = 1
    decays: frozenset[int] = frozenset()

    def at(self, args: list[Value]) -> Value:
        meter.spend(2 + 3 * len(self.terms))
        inner = add([multiply([factor, *(args[k] for k in by)]) for factor, by in self.terms])
        value = WRAPPERS[self.wrapper][0](inner, functions)
        if self.decays:
            squares = [multiply([u, u]) for at, u in enumerate(args) if at in self.decays]
            value = multiply([value, functions.exp(-add(squares))])
        return value if self.scale == 1 else value * self.scale

    @property
    def complexity(self) -> tuple[int, int]:
        size = sum(len(by) + (factor != 1) for factor, by in self.terms)
        return len(self.terms), size + (self.wrapper != "plain") + len(self.decays)


def constant(value: Real) -> Shape:
    return Shape(((value, ()),))


def _wrappers(domain: AllowedValues) -> list[tuple[str, int]]:
    if len(domain.tests) > domain.whole:
        return []
    return [
        (name, scale)
        for scale in (1, -1)
        for name, (_, signs) in WRAPPERS.items()
        if name.startswith("floor") == domain.whole and {scale * s for s in signs} <= domain.signs
    ]


def simple_shapes(domain: AllowedValues, arity: int) -> Iterator[Shape]:
    """Formulas that a person can evaluate at a glance, the simplest first."""
    yield from map(constant, domain.simple_values()[:3])
    everything = tuple(range(arity))
    products = [(k,) for k in everything] + [(j, k) for k in everything for j in range(k)]
    polynomials: list[tuple[Term, ...]] = [
        ((ONE, by),) for by in (*products[:12], everything, *((k, k) for k in everything))
    ]
    polynomials.append(tuple((ONE, (k,)) for k in everything))
    for wrapper, scale in _wrappers(domain)[:2]:
        for terms in polynomials:
            yield Shape(terms, wrapper, scale)


def random_shape(domain: AllowedValues, arity: int, random: Random) -> Shape:
    wrappers = _wrappers(domain)
    if not wrappers or not arity:
        return constant(random.choice(domain.simple_values()))
    wrapper, scale = wrappers[0] if random.random() < 0.6 else random.choice(wrappers)
    products: list[tuple[int, ...]] = [(), *((k,) for k in range(arity)), tuple(range(arity))]
    if random.random() < 0.6:
        degree = random.choice((2, 2, 3, 3, 4, 6))
        products.append(tuple(sorted(random.randrange(arity) for _ in range(degree))))
    terms = tuple(
        (fmpq(random.choice((-2, -1, 1, 1, 2, 3)), random.choice((1, 2, 3))), by)
        for by in dict.fromkeys(products)
    )
    return Shape(terms, wrapper, scale)
