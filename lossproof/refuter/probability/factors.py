"""The density of one variable given its parents."""

from __future__ import annotations

from typing import Any

import sympy
from flint import fmpq

from lossproof.refuter.evaluator import Program, Whole
from lossproof.refuter.limits import Abstain, Undefined
from lossproof.refuter.numbers.functions import absolute, divide, inverse, log, power
from lossproof.refuter.numbers.jets import Value, add, multiply, side
from lossproof.refuter.numbers.reals import HALF, ONE, ZERO
from lossproof.refuter.probability.families import Family
from lossproof.refuter.probability.graphs import Node
from lossproof.refuter.worlds.world import Point


def at_node(program: Program | None, point: Point, node: Node) -> Any:
    """A rule's formula at one member of its family, with `point.randoms` as they stand."""
    if program is None:
        raise Abstain("a family without a rule")
    try:
        return program(point, *(fmpq(k) if type(k) is int else k for k in node[1]))
    except Undefined:
        # That is a fault of this model, not of the statement.
        raise Abstain("a rule is undefined here") from None


def law_density(family: Family, point: Point, node: Node) -> Value:
    return at_node(family.formula, point, node) if at_node(family.where, point, node) else ZERO


def solve_for_noise(family: Family, point: Point, node: Node, value: Value) -> Any:
    """The noise that gives this value and the Jacobian, or None if no noise does."""
    stretches = []
    for operation, others in family.route:
        operands = [at_node(program, point, node) for program in others]
        if operation is sympy.Add:
            value = value - add(operands)
            continue
        stretch = value if operation is sympy.exp else multiply(operands)
        if operation is sympy.exp and side(value) <= 0:
            return None
        if not side(stretch):
            raise Abstain("an equation that loses its noise has no density")
        value = log(value) if operation is sympy.exp else divide(value, stretch)
        stretches.append(absolute(stretch))
    return value, inverse(multiply(stretches))


def mixed(salt: int, name: str, *numbers: int) -> int:
    state = salt + sum(name.encode())
    for number in (*numbers, 0, 0):
        state = (state * state + 7919 * number + 12345) % 1_000_003
    return state


def table_row(salt: int, name: str, states: list[int], length: int, *, gapped: bool) -> list[fmpq]:
    choices = (0, 1, 2) if gapped else (1, 2, 4)
    weights = [choices[mixed(salt, name, *states, k) % 3] for k in range(length)]
    weights[0] += not any(weights)
    return [fmpq(weight, sum(weights)) for weight in weights]


def centre(salt: int, name: str, states: list[int]) -> fmpq:
    return fmpq((-2, 0, 2)[mixed(salt, name, *states) % 3] if states else 0)


def free_density(value: Any, middle: fmpq, *, gapped: bool) -> Value:
    """1/(2(1 + |v - c|)²), or 1/(1 + v - c)² above c alone. Both are rational, with mass 1."""
    if type(value) is Whole:
        return multiply([free_density(each, middle, gapped=gapped) for each in value.seen])
    if gapped and side(value - middle) < 0:
        return ZERO
    return power(1 + absolute(value - middle), fmpq(-2)) * (ONE if gapped else HALF)
