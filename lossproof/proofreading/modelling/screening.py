"""Evaluates a model in floating point. This chooses what is worth a proof, and no more.

Logarithms and powers take the size of their argument, so that no point is out of bounds.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from random import Random
from typing import Any

import numpy as np

from lossproof.proofreading.modelling.models import Interpretation
from lossproof.proofreading.terms import BINDERS, CACHED, bound_by, free, kinds, parts
from lossproof.readers.syntax import Node
from lossproof.readers.vocabulary import words

MAX_EVALUATIONS = 200_000  # parts, in one world
TOLERANCE, ROUGH_TOLERANCE, STEP = 1e-9, 1e-5, 1e-4
SERIES_TERMS = 60
NODES = [k / 12 for k in range(-39, 40)]  # of the double exponential rule
NEWTON_STEPS, LETTERS_TRIED, NUDGE = 12, 4, 1e-7
LINEAR_STEPS = 4  # for a matrix equation, which is solved only for a letter that it is linear in
MAX_SOLVING = 10_000  # parts that may be evaluated to meet the given equations
Value = Any  # a float, or a two-dimensional array that is not 1 × 1
Cell = tuple[str, tuple[float, ...]]
FAILURES = (ArithmeticError, ValueError, TypeError, IndexError, KeyError)

_FUNCTIONS: dict[str, Callable[..., Value]] = {
    **{name: getattr(math, name) for name in words("exp sin cos tan sinh cosh tanh atan erf erfc")},
    "gamma": math.gamma,
    "coth": lambda x: 1 / math.tanh(x),
    **{"abs": abs, "max": max, "min": min, "floor": math.floor, "ceiling": math.ceil},
    "π": lambda: math.pi,
    "∞": lambda: math.inf,
    "log": lambda x: math.log(abs(x)),
    "sign": lambda x: math.copysign(1, x),
    "factorial": lambda n: math.gamma(n + 1),
    "binomial": lambda n, k: math.gamma(n + 1) / math.gamma(k + 1) / math.gamma(n - k + 1),
    "tr": lambda m: float(np.trace(np.atleast_2d(m))),
    "det": lambda m: float(np.linalg.det(np.atleast_2d(m))),
    "norm": lambda m, *_: float(np.linalg.norm(m)),
    "norm1": lambda m: float(np.sum(np.abs(m))),
    "squares": lambda m, *_: float(np.sum(m * m)),
    "inner": lambda a, b: float(np.sum(a * b)),
}
_COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "=": lambda a, b: a == b,
    "≠": lambda a, b: a != b,
    "<": lambda a, b: a < b,
    "≤": lambda a, b: a <= b,
    ">": lambda a, b: a > b,
    "≥": lambda a, b: a >= b,
}


@lru_cache(CACHED)
def _coefficients(name: str, seed: int) -> list[float]:
    random = Random(f"{name}/{seed}")
    return [random.uniform(0.5, 3.0) for _ in range(16)]


@lru_cache(CACHED)
def _inputs(node: Node) -> frozenset[str]:
    found = frozenset().union(*map(_inputs, node.args))
    if node.kind in BINDERS:
        limits = frozenset().union(*map(_inputs, node.args[1:-1]))
        bound = {variable.text for variable in bound_by(node) if not variable.args}
        return found - bound | limits
    return found | {node.text} if node.kind == "symbol" else found


class FloatWorld:
    """Arbitrary values for a model's symbols, and smooth ones for its functions."""

    def __init__(
        self, model: Interpretation, seed: int = 0, symmetric: bool = False, offset: int = 0
    ) -> None:
        self.model, self.seed, self.symmetric, self.offset = model, seed, symmetric, offset
        self.fixed: dict[Cell, float] = {}
        self.read: dict[Cell, float] = {}
        self.left = MAX_EVALUATIONS
        self.top = _Point(self)
        matrices = list(parts(model.everything, "shaped"))
        self.narrow = {m.args[2].text for m in matrices if m.args[1] != m.args[2]}
        within = dict.fromkeys(bound.args[0].text for bound in model.bounds[1::2])
        outside = frozenset().union(*map(free, model.everything))
        subscripts = (
            i for entry in parts(model.everything, "entry", "row") for i in entry.args[1:]
        )
        within |= dict.fromkeys(index.text for index in subscripts if index in outside)
        self.fixed |= {(name, ()): 2.0 - at % 2 for at, name in enumerate(within)}
        self.sizes = {size.text for m in matrices for size in m.args[1:]}
        is_rough = model.has_limits or any("derivative" in kinds(side) for side in model.everything)
        self.tolerance = ROUGH_TOLERANCE if is_rough else TOLERANCE

    def cell(self, name: str, at: tuple[float, ...]) -> float:
        if (name, at) in self.fixed:
            return self.fixed[name, at]
        weights = _coefficients(name, self.seed)
        wave = math.sin(7 * weights[-1] + sum([weights[k % 15] * x for k, x in enumerate(at)]))
        if name in self.sizes:  # a matrix is tall if it can be, so that XᵀX has an inverse
            return 2.0 if name in self.narrow and self.seed % 2 == 0 else 3.0
        if self.model.is_whole(name):
            return 2.0 if name[0] == "№" else 2.0 + (wave > 0) + (self.seed > 0 and wave > 0.7)
        self.read[name, at] = value = self.offset + 0.5 + 0.37 * wave
        return value

    def value(self, node: Node) -> Value:
        with np.errstate(all="raise"):
            return self.top.value(node)

    def agree(self, left: Node, right: Node) -> bool:
        """Raises one of `FAILURES` if a side has no value here."""
        first, second = self.value(left), self.value(right)
        if type(first) is float and type(second) is float:
            gap, size = abs(first - second), max(abs(first), abs(second))
        elif np.shape(first) != np.shape(second) and np.any(first) and np.any(second):
            return False
        else:
            gap, size = np.abs(first - second).max(), np.abs(first).max()
        if not math.isfinite(gap):
            raise OverflowError("a side is infinite")
        return bool(gap <= self.tolerance * max(size, 0.01))

    def satisfy(self, left: Node, right: Node) -> bool:
        """Move the values of one letter, by Newton's method, until this equation holds."""
        self.read.clear()
        self.top = _Point(self)
        if self.agree(left, right):
            return True

        def gap(cells: Sequence[Cell], values: Value) -> Value:
            if self.left < MAX_EVALUATIONS - MAX_SOLVING:
                raise OverflowError("too much work")
            self.fixed |= dict(zip(cells, map(float, values), strict=True))
            self.top = _Point(self)
            # Given a NaN, LAPACK writes to standard output.
            return np.asarray_chkfinite(np.ravel(self.value(left) - self.value(right)))

        starts = {cell: value for cell, value in self.read.items() if cell not in self.fixed}
        letters = [[cell for cell in starts if cell[0] == name] for name in dict(list(starts))]
        size = np.size(self.value(left) - self.value(right))
        enough = sorted((cells for cells in letters if len(cells) >= size), key=len)
        for cells in (cells if size > 1 else cells[:1] for cells in enough[:LETTERS_TRIED]):
            values = np.array([starts[cell] for cell in cells])
            with suppress(*FAILURES), np.errstate(all="raise"):
                for _ in range(NEWTON_STEPS if size == 1 else LINEAR_STEPS):
                    if np.abs(now := gap(cells, values)).max() < TOLERANCE / 1e4:
                        return True
                    nudges = np.eye(len(cells)) * NUDGE
                    slopes = [(gap(cells, values + nudge) - now) / NUDGE for nudge in nudges]
                    values = values - np.linalg.lstsq(np.transpose(slopes), now)[0]
            for cell in cells:
                self.fixed.pop(cell, None)
        self.top = _Point(self)
        return False


class _Point:
    """A world in which one more variable is set. What does not use it is left to the parent."""

    def __init__(
        self, world: FloatWorld, parent: _Point | None = None, name: str = "", setting: Any = None
    ) -> None:
        self.world, self.parent, self.name, self.setting = world, parent, name, setting
        self.values: dict[Node, Value] = {}
        self.children: dict[Any, _Point] = {}

    def child(self, name: str, setting: Any) -> _Point:
        """`setting` is a value, or a nudge: (indices, amount)."""
        if (name, setting) not in self.children:
            self.children[name, setting] = _Point(self.world, self, name, setting)
        return self.children[name, setting]

    def cell(self, name: str, at: tuple[float, ...]) -> float:
        if self.parent is None:
            return self.world.cell(name, at)
        if name != self.name:
            return self.parent.cell(name, at)
        if type(self.setting) is float:
            return self.setting
        return self.parent.cell(name, at) + (self.setting[1] if at == self.setting[0] else 0.0)

    def value(self, node: Node) -> Value:
        found = self.values.get(node)
        if found is None:
            if self.parent and self.name not in _inputs(node):
                found = self.parent.value(node)
            else:
                self.world.left -= 1
                if self.world.left < 0:
                    raise OverflowError("too much work")
                found = self.compute(node)
                if type(found) is not float and np.size(found) == 1:
                    found = float(np.ravel(found)[0])
            self.values[node] = found
        return found

    def place(self, node: Node) -> Cell:
        head, arguments = (node.args[0], node.args[1:]) if node.kind == "apply" else (node, ())
        values = map(self.value, head.args + arguments)
        return head.text, tuple([x if type(x) is float else _probe(x) for x in values])

    def compute(self, node: Node) -> Value:
        kind, args, value = node.kind, node.args, self.value
        match kind:
            case "number":
                return float(Fraction(node.text))
            case "symbol" | "apply":
                return self.cell(*self.place(node))
            case "add":
                return _total(list(map(value, args)))
            case "pos":
                return value(args[0])
            case "neg":
                return -value(args[0])
            case "mul":
                return _product(list(map(value, args)))
            case "div":
                return value(args[0]) / float(value(args[1]))
            case "pow":
                return _power(value(args[0]), value(args[1]))
            case "builtin":
                return _FUNCTIONS[node.text](*map(value, args))
            case "transpose":
                inner = value(args[0])
                return inner if type(inner) is float else inner.T
            case "sum" | "prod":
                ends = int(value(args[1])), int(min(value(args[2]), SERIES_TERMS)) + 1
                terms = [
                    self.child(args[0].text, float(k)).value(args[3])
                    for k in range(*ends)[: SERIES_TERMS + 1]
                ]
                return _total(terms) if kind == "sum" else math.prod(terms, start=1.0)
            case "integral":
                return self.integral(args[0].text, value(args[1]), value(args[2]), args[3])
            case "shaped":
                return self.matrix(node)
            case "entry":
                return np.atleast_2d(value(args[0]))[
                    int(value(args[1])) - 1, int(value(args[2])) - 1
                ]
            case "row":
                return value(args[0])[[int(value(args[1])) - 1]].T
            case "evaluated":
                point = self.child(
                    args[0].text, (self.place(args[0])[1], value(args[1]) - value(args[0]))
                )
                return point.value(args[2])
            case "matrix":
                return np.array([[float(value(cell)) for cell in row.args] for row in args])
            case "derivative":
                return self.derivative(*args)
            case "cases":
                return next(
                    (value(row.args[0]) for row in args if all(map(self.holds, row.args[1:]))), 0.0
                )
        raise TypeError(kind)

    def integral(self, variable: str, low: float, high: float, body: Node) -> Value:
        total = 0.0
        for t in NODES:
            u, weight = (
                math.pi / 2 * math.sinh(t),
                math.pi / 2 * math.cosh(t) * (NODES[1] - NODES[0]),
            )
            if math.isinf(low) and math.isinf(high):
                x, slope = math.sinh(u), math.cosh(u)
            elif math.isinf(low) or math.isinf(high):
                x, slope = (
                    low + math.exp(u) if math.isinf(high) else high - math.exp(u),
                    math.exp(u),
                )
            else:
                x, slope = (
                    low + (high - low) / (1 + math.exp(-2 * u)),
                    (high - low) / 2 / math.cosh(u) ** 2,
                )
            try:
                total += weight * slope * self.child(variable, x).value(body)
            except (ZeroDivisionError, OverflowError, ValueError):
                if abs(t) < 1 or self.world.left < 0:  # far out, a term is too small to matter
                    raise
        return total

    def holds(self, relation: Node) -> bool:
        left, right = relation.args
        if left.kind == "relation" and not self.holds(left):
            return False
        left = left.args[1] if left.kind == "relation" else left
        return _COMPARISONS[relation.text](self.value(left), self.value(right))

    def matrix(self, node: Node) -> Value:
        rows, columns = (int(self.value(size)) for size in node.args[1:])
        if node.text in ("identity", "ones", "zeros"):
            return (
                np.eye(rows)
                if node.text == "identity"
                else np.full((rows, columns), float(node.text == "ones"))
            )
        name, at = self.place(node.args[0])
        found = np.array(
            [[self.cell(name, (*at, _spot(r, c))) for c in range(columns)] for r in range(rows)]
        )
        if rows == columns and node.args[1] == node.args[2]:
            found = (found + found.T) / 2 if node.text or self.world.symmetric else found
            return found + np.eye(rows) * 1.5
        return found

    def derivative(self, variable: Node, body: Node) -> Value:
        def slope(name: str, at: tuple[float, ...]) -> Value:
            above, below = (self.child(name, (at, h)).value(body) for h in (STEP, -STEP))
            return (above - below) / (2 * STEP)

        if variable.kind == "entry":
            name, at = self.place(variable.args[0].args[0])
            row, column = (int(self.value(index)) - 1 for index in variable.args[1:])
            return slope(name, (*at, _spot(row, column)))
        if variable.kind != "shaped":
            return slope(*self.place(variable))
        (name, at), (rows, columns) = self.place(variable.args[0]), self.value(variable).shape
        slopes = [[slope(name, (*at, _spot(r, c))) for c in range(columns)] for r in range(rows)]
        if body.kind == "derivative" and body.args[0] == variable and columns == 1:
            return np.hstack([row[0] for row in slopes])
        return np.array([list(map(float, row)) for row in slopes])


def _spot(row: int, column: int) -> float:
    """One number for an entry's place, such that the matrix of their sines has full rank."""
    return float((5 * row + column + 1) ** 2)


def _probe(matrix: Value) -> float:
    return float(matrix.ravel() @ np.sqrt(np.arange(2, matrix.size + 2)))


def _total(terms: Sequence[Value]) -> Value:
    if len({getattr(term, "shape", ()) for term in terms if type(term) is not float or term}) > 1:
        raise ValueError("the shapes differ")
    return sum(terms, 0.0)


def _product(factors: Sequence[Value]) -> Value:
    scale, chain = 1.0, list[Value]()
    for factor in factors:
        if type(factor) is float:
            scale *= factor
            continue
        if chain and factor.shape[0] != 1:
            factor = chain.pop() @ factor
        if factor.size == 1:
            scale *= factor.item()
        else:
            chain.append(factor)
    while len(chain) > 1:
        chain[-2:] = [chain[-2] @ chain[-1]]
    return chain[0] * scale if chain else scale


def _power(base: Value, exponent: float) -> Value:
    if type(base) is float:
        return (base if exponent.is_integer() else abs(base)) ** exponent
    if exponent < 0 and np.linalg.cond(np.asarray_chkfinite(base)) > 1e8:
        raise ZeroDivisionError("a singular matrix")
    if exponent.is_integer():
        return np.linalg.matrix_power(base, int(exponent))
    values, vectors = np.linalg.eigh((base + base.T) / 2)
    return (vectors * np.abs(values) ** exponent) @ vectors.T


def world_of(model: Interpretation, symmetric: bool = False) -> FloatWorld | None:
    """One in which both sides have values and the given equations hold.

    Integrals converge faster at larger values and series at smaller ones, so both are tried.
    """
    found = None
    for seed, offset in ((0, 1), (0, 0)) if model.has_limits else ((0, 0), (1, 0), (2, 0)):
        world = FloatWorld(model, seed, symmetric, offset)
        try:
            is_met = all(world.satisfy(*sides) for sides in model.equations)
            if is_met and all(world.agree(*sides) for sides in model.equations):
                if world.agree(model.left, model.right) or not model.has_limits:
                    return world
                found = found or world
        except FAILURES:
            continue
    return found
