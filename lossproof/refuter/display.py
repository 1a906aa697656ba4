"""Writes a failing world as SymPy values and short text."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import sympy
from flint import fmpq
from sympy import Basic, Indexed, IndexedBase, Lambda, Symbol

from lossproof.language import Random
from lossproof.language.matrices import shape_of
from lossproof.notation.text import show
from lossproof.notation.typeset import SYMBOLS
from lossproof.refuter.counterexample import Counterexample
from lossproof.refuter.failures import Evaluation
from lossproof.refuter.hunt import Search
from lossproof.refuter.limits import BITS, GAVE_UP, NO_VALUE, Abstain, Undefined
from lossproof.refuter.moments.display import drawn_from
from lossproof.refuter.moments.space import Space
from lossproof.refuter.numbers.reals import ONE, Ball, Real, enclose, without_integrals
from lossproof.refuter.optimisers import Dispute
from lossproof.refuter.probability.tables import tables
from lossproof.refuter.worlds.formulas import WRAPPERS, Shape
from lossproof.refuter.worlds.world import SECOND, SEEN_ENTRIES, Cell, Key, Point, Tail, World

_SYMBOLIC = SimpleNamespace(exp=sympy.exp, floor=sympy.floor, divide=lambda a, b: a / b)
_OPERATIONS: dict[str, Any] = {
    "add": sympy.Add,
    "mul": sympy.Mul,
    "long": lambda value: value,
    "power": sympy.Pow,
    "whole_power": lambda x, n: sympy.Pow(x, n, evaluate=bool(abs(n) <= 64)),
    "nearby": lambda *label: sympy.S.Zero,
    "cos_pi": lambda n: sympy.cos(sympy.pi * n),
    "pi": lambda: sympy.pi,
    "euler": lambda: sympy.EulerGamma,
    "catalan": lambda: sympy.Catalan,
    "gamma": lambda x: sympy.gamma(x, evaluate=False),
    "lgamma": lambda x: sympy.loggamma(x, evaluate=False),
}


def to_sympy(value: Real) -> Basic:
    if type(value) is not Ball:
        if value.height_bits() > 14_000:
            raise Abstain("a number too long for Python to print")
        return sympy.Rational(int(value.p), int(value.q))
    if callable(value.operation):
        return sympy.Float(value.box.str(6, radius=False), 6)  # an integral
    operation = _OPERATIONS.get(value.operation) or getattr(sympy, value.operation)
    return operation(*map(to_sympy, value.args))


def describe(search: Search, world: World, outcome: Evaluation) -> Counterexample:
    cells = dict.fromkeys(outcome.reads)
    for condition in search.conditions:
        for instance in condition.instances(world):
            cells |= dict.fromkeys(instance.run(world)[1].reads)
    chances = _tables(search, world) if world.network and search.question.has_densities else {}
    arguments: dict[str, tuple[Basic, ...]] = {}
    for program in (*search.question.programs, *(each.program for each in search.conditions)):
        arguments = program.arguments | arguments
    values: dict[str, Basic] = {}
    matrices: dict[str, dict[int, list[Basic]]] = {}
    cells = {cell: None for cell in cells if world.variables[cell[0]].kind != "table"}
    for name, key in sorted(cells, key=lambda cell: _place(world, cell)):
        if (value := world.tables[name].get(key)) is None:
            continue
        if world.variables[name].kind == "matrix":
            rows = matrices.setdefault(_label(name, key[:-2], "array"), {})
            rows.setdefault(key[-2], []).append(to_sympy(value))
        elif type(value) is Shape:
            values[name] = _formula(value, key, arguments.get(name, ()))
        else:
            label = _label(name, key, world.variables[name].kind)
            values[label] = _tail(value) if type(value) is Tail else to_sympy(value)
    values |= {label: sympy.ImmutableMatrix([*rows.values()]) for label, rows in matrices.items()}
    left, right = _sides(outcome, _parameters(values))
    if outcome.failure == "ranking":
        reason = _preferences(outcome, values)
        return Counterexample(values | chances, left, right, reason, is_conclusive=False)
    return Counterexample(values | chances, left, right, _reason(search, outcome))


def describe_dispute(search: Search, dispute: Dispute) -> Counterexample:
    example = describe(search, *dispute.found)
    if dispute.side is None:
        optimisers = "In a model that offers only these two, the optimisers differ."
    else:
        best, other = ("left", "right") if dispute.side == 0 else ("right", "left")
        place = f"{'at' if dispute.is_exact else 'near'} {_points(example.values)[0]}"
        rest = f"at {_points(example.values)[1]}" if dispute.is_other_best else "is not"
        optimisers = f"The {best} is best {place}, and the {other} {rest}."
    return replace(example, reason=f"{example.reason}\n{optimisers}", is_conclusive=True)


def _parameters(labels: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(label.partition(SECOND)[0] for label in labels if SECOND in label))


def _points(values: dict[str, Any]) -> list[str]:
    """The first and the second parameter values: θ = 1, or just μ′ for an array."""

    def point(name: str) -> str:
        return show(name) + (f" = {show(values[name])}" if name in values else "")

    names = _parameters(values)
    return [", ".join(point(name + mark) for name in names) for mark in ("", SECOND)]


def _preferences(outcome: Evaluation, values: dict[str, Any]) -> str:
    first, second = _points(values)
    words = {1: f"prefers {first}", -1: f"prefers {second}", 0: "cannot tell them apart"}
    left, right = (words[order] for order in outcome.orders)
    return f"The left {left}; the right {right}."


def _tables(search: Search, world: World) -> dict[str, Basic]:
    point = Point(world)
    for program in search.question.programs:
        with suppress(*NO_VALUE):
            program(point)
    if isinstance(world.network, Space):
        cases = (case for each in search.conditions for case in each.instances(world))
        return drawn_from([point, *(case.run(world)[1] for case in cases)], to_sympy)
    return tables(point, point.families, to_sympy)


def _place(world: World, cell: Cell) -> tuple:
    name, key = cell
    variable = world.variables[name]
    is_size = variable.kind == "symbol" and variable.domain.whole
    within = () if type(key) is int else tuple((index is None, index or 0) for index in key)
    return not is_size, ("symbol", "array", "matrix", "function").index(variable.kind), name, within


def _label(name: str, key: Key, kind: str) -> str:
    if kind == "function":
        return f"{name}({', '.join(str(fmpq(*argument)) for argument in key)})"
    indices = ", ".join("*" if index is None else str(index) for index in key)
    return f"{name}[{indices}]" if key else name


def _lambda(symbols: tuple, formula: Basic) -> Lambda:
    # Lambda itself would rename the argument of x ↦ x.
    return sympy.Expr.__new__(Lambda, sympy.Tuple(*symbols), formula)


def _tail(tail: Tail) -> Lambda:
    constants = {symbol: to_sympy(value) for symbol, value in tail.constants.items()}
    return _lambda(tail.indices, tail.formula.xreplace(constants))


def _formula(shape: Shape, arity: int, call: tuple[Basic, ...]) -> Lambda:
    names = []
    for argument in call:
        if isinstance(argument, IndexedBase):
            names += [f"{argument.name}[{index}]" for index in SEEN_ENTRIES]
        elif shape_of(argument):
            names.append(f"{getattr(argument, 'name', 'u')}[0, 0]")
        elif isinstance(argument, Symbol | Random):
            names.append(argument.name)
        else:
            names.append(argument.base.name if isinstance(argument, Indexed) else "u")
    if len(set(names)) != arity or len(names) != arity:
        names = [f"u{k + 1}" for k in range(arity)]
    symbols = tuple(map(Symbol, names))
    terms = [to_sympy(factor) * sympy.Mul(*(symbols[k] for k in by)) for factor, by in shape.terms]
    formula = WRAPPERS[shape.wrapper][0](sympy.Add(*terms), _SYMBOLIC) * to_sympy(ONE * shape.scale)
    squares = (symbol**2 for at, symbol in enumerate(symbols) if at in shape.decays)
    return _lambda(symbols, formula * sympy.exp(-sum(squares)))


def _text(value: Any, digits: int) -> str:
    if value is None:
        return "not evaluated"
    if isinstance(value, Undefined):
        return f"undefined ({value})"
    if type(value) is list:
        return f"[{', '.join(_text(part, digits) for part in value)}]"
    if type(value) is fmpq and value.height_bits() <= 20:
        return str(value)
    box = value.box if type(value) is Ball else enclose(value)
    try:
        box = enclose(value, max(2 * BITS, 8 * digits))
    except GAVE_UP:
        digits = min(digits, 30)
    if 0 in box:
        return "0" if abs(box) < 1e-30 else "not evaluated"
    return box.str(digits, radius=False)


def _texts(pair: list[Any], bits: int) -> list[str]:
    """Two values, with enough digits to tell them apart."""
    if any(type(value) is Ball and value.varying for value in pair):
        scaled = _texts([without_integrals(value) for value in pair], bits)
        return [f"{text} with the evidence taken as 1" for text in scaled]
    digits = 6
    while type(pair[0]) is list and digits < BITS and len({_text(u, digits) for u in pair}) == 1:
        digits *= 2
    if all(type(value) in (fmpq, Ball) for value in pair):
        gap = pair[0] - pair[1]
        box = gap.box if type(gap) is Ball else enclose(gap)
        if 0 not in box:
            ratio = abs(pair[0].box if type(pair[0]) is Ball else enclose(pair[0])).upper() / box
            if abs(ratio) > 1000 and ratio.is_finite():
                digits = min(int(float(abs(ratio).log()) / 2.302) + 4, bits)
    return [_text(value, digits) for value in pair]


def _sides(outcome: Evaluation, names: list[str]) -> list[str]:
    if len(outcome.sides[0]) == 1:
        return _texts([side[0] for side in outcome.sides], 5000)
    first, second = (", ".join(show(name + mark) for name in names) for mark in ("", SECOND))
    return [
        f"{a} at {first}; {b} at {second}" if names else a
        for a, b in (_texts(side, 5000) for side in outcome.sides)
    ]


def _reason(search: Search, outcome: Evaluation) -> str:
    if outcome.failure == "undefined":
        broken = [any(isinstance(value, Undefined) for value in side) for side in outcome.sides]
        if all(broken):
            return "Neither side is defined here."
        return f"The {'left' if broken[0] else 'right'} side is not defined here."
    relation = search.question.statement.relation
    if relation == "==":
        return "The sides differ."
    return f"left {SYMBOLS[relation]} right is false here."
