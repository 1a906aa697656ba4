"""Turns a SymPy tree into a Python function of a point. SymPy computes nothing here."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from typing import Any, NamedTuple

import sympy
from flint import fmpq
from sympy import Basic, Indexed, IndexedBase, Symbol
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational

from lossproof.language import (
    Covariance,
    Defined,
    Density,
    Each,
    Event,
    Events,
    Exists,
    Expectation,
    Moment,
    Named,
    Random,
    Variance,
    typed_value,
)
from lossproof.language.matrices import Size, shape_of
from lossproof.refuter.integration import totals, tracing
from lossproof.refuter.limits import Abstain, NoMoment, Undefined, meter
from lossproof.refuter.matrices.evaluation import MatrixCompiler, concerns_matrices
from lossproof.refuter.numbers.functions import CONSTANTS, FUNCTIONS, integer, pi, power
from lossproof.refuter.numbers.jets import Value, add, differentiate, multiply, side
from lossproof.refuter.worlds.domains import domain_of
from lossproof.refuter.worlds.world import SECOND, SEEN_ENTRIES, Point, Variable

Run = Callable[[Point], Any]
Scope = dict[Basic, object]
RELATIONS = {"==": {0}, "!=": {-1, 1}, "<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}}
_DEEPEST, _HIGHEST_ORDER = 200, 12


class Code(NamedTuple):
    run: Run
    size: int = 1  # the steps of one run, apart from loops, which charge for themselves


@dataclass(frozen=True, eq=False)
class MomentCode:
    """What is averaged, and what is given: variables, events and conditions."""

    values: list[Run]
    is_centred: bool  # a variance or a covariance
    variables: list[Run]
    events: Run
    conditions: list[Run]
    slots: list[object]  # the bound symbols that it depends on
    size: int


class Whole(NamedTuple):
    """A whole array as the value of a random variable."""

    name: str
    entry: Callable[[list[Value]], Value]
    seen: list[Value]


def name_of(symbol: Basic) -> str:
    return f"{symbol.name}_{symbol.dummy_index}" if symbol.is_Dummy else symbol.name


class Program:
    """An expression or a condition, with `bound` symbols left for the caller to set."""

    def __init__(
        self,
        expression: Basic,
        bound: Sequence[Basic] = (),
        *,
        whole: bool = False,
        shape: Size | None = None,
    ) -> None:
        self.expression = expression
        self.variables: dict[str, Variable] = {}
        self.constants: dict[fmpq, None] = {}
        self.arguments: dict[str, tuple[Basic, ...]] = {}  # of each function's first call
        self.randoms: list[Random] = []
        self.events: list[tuple[Event, bool]] = []  # with whether its value has a bound index
        self.differentiated: set[str] = set()
        self.has_integrals = self.has_moments = False
        self._integrated: dict[str, set[int]] = {}
        self.slots = [object() for _ in bound]
        self._uses: list[object] = []
        self._done: dict[tuple[int, int], tuple[Code, Basic, Scope, list[object]]] = {}
        self._depth = 0
        self.matrices = MatrixCompiler(self._compile, self.variables)
        scope = dict(zip(bound, self.slots, strict=True))
        if shape:
            self._code = Code(self.matrices.matrix(expression, scope, shape))
        else:
            self._code = (self._argument if whole else self._compile)(expression, scope)
        self.uses = [slot in self._uses for slot in self.slots]
        self.size = self._code.size
        self._done.clear()
        for name in self._integrated.keys() & self.variables.keys():
            places = frozenset(self._integrated[name])
            self.variables[name] = self.variables[name]._replace(integrated=places)

    def __call__(self, point: Point, *bound: Value) -> Any:
        meter.spend(self.size)
        if bound:
            point.slots.update(zip(self.slots, bound, strict=True))
        return self._code.run(point)

    def _compile(self, node: Basic, scope: Scope) -> Code:
        # By identity, so that a tree which shares its branches is compiled in linear time.
        if (key := (id(node), id(scope))) in self._done:
            self._uses += self._done[key][3]
            return self._done[key][0]
        if self._depth > _DEEPEST or len(self._done) > 200_000:
            return _stop(Abstain, "too large")
        self._depth += 1
        start = len(self._uses)
        code = self._translate(node, scope)
        self._depth -= 1
        self._uses[start:] = used = list(dict.fromkeys(self._uses[start:]))
        self._done[key] = code, node, scope, used
        return code

    def _each(self, nodes: Sequence[Basic], scope: Scope) -> tuple[list[Run], int]:
        codes = [self._compile(node, scope) for node in nodes]
        return [code.run for code in codes], 1 + sum(code.size for code in codes)

    def _translate(self, node: Any, scope: Scope) -> Code:
        if isinstance(node, Symbol):
            return self._symbol(node, scope)
        if isinstance(node, sympy.Rational | sympy.Float):
            if (exact := typed_value(node) if node.is_Float else node) is None:
                return _stop(Abstain, "a float that has been rounded")
            value = fmpq(int(exact.p), int(exact.q))
            if value:
                self.constants[abs(value)] = None
            return Code(lambda point: value, 0)
        if concerns_matrices(node):
            return Code(self.matrices.translate(node, scope), 2)
        if isinstance(node, sympy.Add | sympy.Mul):
            runs, size = self._each(node.args, scope)
            fold = add if isinstance(node, sympy.Add) else multiply
            return Code(lambda point: fold([run(point) for run in runs]), size + len(runs) // 2)
        if type(node) in FUNCTIONS:
            return self._function(node, scope)
        for kind, method in _METHODS:
            if isinstance(node, kind):
                return method(self, node, scope)
        if not node.args and node in CONSTANTS:
            make = CONSTANTS[node]
            return Code(lambda point: make())
        if node is sympy.true or node is sympy.false:
            return Code(lambda point: node is sympy.true)
        if node is sympy.nan or node is sympy.zoo:
            return _stop(Undefined, "division by zero or the like")
        self._each(node.args, scope)  # for the names and random variables in it
        return _stop(Abstain, f"cannot evaluate {type(node).__name__}")

    def _symbol(self, node: Symbol, scope: Scope) -> Code:
        if node in scope:
            self._uses.append(slot := scope[node])
            return Code(lambda point: point.slots[slot])
        name = name_of(node)
        if name not in self.variables:
            self.variables[name] = Variable("symbol", domain_of(node.assumptions0))
        return Code(lambda point: point.symbol(name))

    def _array(self, array: IndexedBase, rank: int) -> str:
        name = array.name
        if name not in self.variables or self.variables[name].rank < rank:
            self.variables[name] = Variable("array", domain_of(array.assumptions0), rank)
        return name

    def _indexed(self, node: Indexed, scope: Scope) -> Code:
        name = self._array(node.base, len(node.indices))
        runs, size = self._each(node.indices, scope)
        return Code(lambda point: point.entry(name, [run(point) for run in runs]), size + 2)

    def _whole(self, node: IndexedBase, scope: Scope) -> Code:
        name = self._array(node, 0)

        def run(point: Point) -> Whole:
            label = name + SECOND if name in point.changed_names() else name
            return Whole(label, lambda at: point.entry(name, at), point.seen_entries(name))

        return Code(run, 4 * len(SEEN_ENTRIES))

    def _argument(self, node: Basic, scope: Scope) -> Code:
        """Only functions and events may take a whole array. Of a matrix they see one entry."""
        if isinstance(node, IndexedBase):
            return self._whole(node, scope)
        if shape_of(node):
            rows = self.matrices.matrix(node, scope)
            return Code(lambda point: rows(point)[0][0])
        return (
            self._random(node, scope, True) if type(node) is Random else self._compile(node, scope)
        )

    def _call(self, node: AppliedUndef, scope: Scope) -> Code:
        name = node.func.__name__
        self.variables[name] = Variable("function", domain_of(node.func.default_assumptions))
        self.arguments.setdefault(name, node.args)
        codes = [self._argument(arg, scope) for arg in node.args]

        def run(point: Point) -> Value:
            args = []
            for code in codes:
                value = code.run(point)
                args += value.seen if type(value) is Whole else [value]
            return point.call(name, args)

        return Code(run, 4 + sum(code.size for code in codes))

    def _function(self, node: Basic, scope: Scope) -> Code:
        function = FUNCTIONS[type(node)]
        runs, size = self._each(node.args, scope)
        compares = isinstance(node, sympy.Max | sympy.Min | sympy.KroneckerDelta)
        harmless, has_poles = isinstance(node, sympy.exp), isinstance(node, sympy.tan | sympy.sec)

        def run(point: Point) -> Value:
            args = [run(point) for run in runs]
            if point.guards is not None and not harmless:
                pairs = combinations(args[:6], 2)
                point.guards += [a - b for a, b in pairs] if compares else args
                point.guards += [2 * args[0] - pi()] if has_poles else []
            return function(*args)

        return Code(run, size + (1 if function is power else 2))

    def _range(self, limits: Sequence[Basic], scope: Scope) -> tuple[Run, int]:
        (low, high), size = self._each(limits, scope)

        def run(point: Point) -> range:
            first, last = integer(low(point)), integer(high(point))
            if last < first - 1:
                raise Undefined(f"a range that runs backwards, from {first} to {last}")
            return range(first, last + 1)

        return run, size

    def _loop(self, node: Any, scope: Scope, depth: int | None = None) -> Code:
        depth = len(node.args) - 1 if depth is None else depth
        if depth == 0:
            return self._compile(node.args[0], scope)
        if len(node.args[depth]) != 3 or depth > _DEEPEST:
            return _stop(Abstain, "a sum or an integral without limits")
        index, *limits = node.args[depth]
        if isinstance(node, sympy.Integral) or (type(node) is sympy.Sum and limits[1] is sympy.oo):
            return self._total(node, scope, depth)
        span, size = self._range(limits, scope)
        slot, start = object(), len(self._uses)
        body, body_size = self._loop(node, {**scope, index: slot}, depth - 1)
        is_sum, repeats = isinstance(node, sympy.Sum), slot not in self._uses[start:]

        def run(point: Point) -> Value:
            indices = span(point)
            count = indices.stop - indices.start
            if repeats and count:
                meter.spend(body_size)
                return body(point) * count if is_sum else power(body(point), fmpq(count))
            meter.spend(count * (body_size + 1))
            values, slots = [], point.slots
            for value in indices:
                slots[slot] = fmpq(value)
                values.append(body(point))
            return add(values) if is_sum else multiply(values)

        return Code(run, size + 2)

    def _total(self, node: Any, scope: Scope, depth: int) -> Code:
        """An integral, or a sum without an end."""
        variable, *limits = node.args[depth]
        self.has_integrals, slot = True, object()
        body = self._loop(node, {**scope, variable: slot}, depth - 1)
        ends = [end if end.is_infinite else self._compile(end, scope).run for end in limits]
        unknowns = [u for u in node.args[0].atoms(AppliedUndef, Indexed) if u.has(variable)]
        arrays = sorted({u.base.name for u in unknowns if isinstance(u, Indexed)})
        for call in (u for u in unknowns if isinstance(u, AppliedUndef) and not u.is_integer):
            places = (at for at, argument in enumerate(call.args) if argument.has(variable))
            self._integrated.setdefault(call.func.__name__, set()).update(places)

        def run(point: Point) -> Value:
            def at(value: Value) -> Value:
                meter.spend(body.size)
                point.slots[slot] = value
                return body.run(point)

            for name in arrays:
                point.world.settle(point.own_name(name))
            values = [end if isinstance(end, Basic) else end(point) for end in ends]
            guards, point.guards = point.guards, None
            try:
                return totals.total(node, variable, at, *values)
            except tracing.Divergent:
                if unknowns:
                    raise Abstain("the step takes it for granted that this converges") from None
                raise
            finally:
                point.guards = guards

        return Code(run, 20)

    def _derivative(self, node: Any, scope: Scope, by: list[Basic] | None = None) -> Code:
        if by is None:
            counts = [count for _, count in node.args[1:]]
            if not all(count.is_Integer for count in counts) or sum(counts) > _HIGHEST_ORDER:
                return _stop(Abstain, "a derivative of this order")
            by = [variable for variable, count in node.args[1:] for _ in range(int(count))]
        if not by:
            return self._compile(node.args[0], scope)
        variable, slot = by[-1], object()
        if not isinstance(variable, Symbol | Indexed):
            return _stop(Abstain, "a derivative by something other than a symbol or an entry")
        at, size = self._compile(variable, scope)
        is_entry = isinstance(variable, Indexed)
        name = variable.base.name if is_entry else name_of(variable)
        self.differentiated.add(name)
        indices, _ = self._each(variable.indices if is_entry else (), scope)
        inner = scope if is_entry else {**scope, variable: slot}
        body, body_size = self._derivative(node, inner, by[:-1])
        passes_inside = self.has_integrals and node.has(sympy.Integral, sympy.oo)

        def run(point: Point) -> Value:
            cell = name, tuple(integer(index(point)) for index in indices)

            def moved(value: Value) -> Value:
                meter.spend(body_size)
                saved = point.moved
                if is_entry:
                    point.moved = {**saved, cell: value}
                point.slots[slot] = value
                try:
                    return body(point)
                finally:
                    point.moved = saved

            place = tracing.nearby(at(point), len(point.steps)) if passes_inside else at(point)
            return differentiate(moved, place, point.steps)

        return Code(run, size + 4)

    def _subs(self, node: Any, scope: Scope) -> Code:
        expression, variables, values = node.args
        if not all(isinstance(variable, Symbol) for variable in variables):
            return _stop(Abstain, "a substitution for something other than a symbol")
        runs, size = self._each(values, scope)
        slots = {variable: object() for variable in variables}
        body = self._compile(expression, {**scope, **slots})

        def run(point: Point) -> Value:
            point.slots.update(zip(slots.values(), [run(point) for run in runs], strict=True))
            return body.run(point)

        return Code(run, size + body.size)

    def _piecewise(self, node: Basic, scope: Scope) -> Code:
        runs, size = self._each([part for pair in node.args for part in pair.args], scope)

        def run(point: Point) -> Value:
            for value, condition in zip(runs[::2], runs[1::2], strict=True):
                if condition(point):
                    return value(point)
            raise Undefined("no branch of a Piecewise applies")

        return Code(run, size)

    def _relation(self, node: Relational, scope: Scope) -> Code:
        (left, right), size = self._each(node.args, scope)
        signs = RELATIONS[node.rel_op]

        def run(point: Point) -> bool:
            gap = left(point) - right(point)
            if point.guards is not None:
                point.guards.append(gap)
            return side(gap) in signs

        return Code(run, size + 1)

    def _connective(self, node: Basic, scope: Scope) -> Code:
        """One operand can decide, even if another is undefined: `Or(Eq(b, 0), a/b > 0)`."""
        runs, size = self._each(node.args, scope)
        deciding = not isinstance(node, sympy.And)
        if isinstance(node, sympy.Implies):
            premise = runs[0]
            runs[0] = lambda point: not premise(point)

        def run(point: Point) -> bool:
            trouble: Exception | None = None
            for operand in runs:
                try:
                    if operand(point) == deciding:
                        return deciding
                except (Undefined, Abstain) as error:
                    trouble = trouble if isinstance(trouble, Abstain) else error
            if trouble:
                raise trouble
            return not deciding

        return Code(run, size)

    def _logic(self, node: Basic, scope: Scope) -> Code:
        runs, size = self._each(node.args, scope)
        if isinstance(node, sympy.ITE):
            return Code(lambda point: runs[1 if runs[0](point) else 2](point), size)
        rule = _LOGIC[type(node)]
        return Code(lambda point: rule([run(point) for run in runs]), size)

    def _instance(self, node: Random, scope: Scope) -> Code:
        self.randoms.append(node)
        runs, size = self._each(node.indices, scope)
        name = node.name
        return Code(lambda point: (name, tuple([_subscript(run(point)) for run in runs])), size)

    def _random(self, node: Random, scope: Scope, whole: bool = False) -> Code:
        instance, size = self._instance(node, scope)

        def run(point: Point) -> Any:
            name, indices = key = instance(point)
            if indices and type(vector := point.randoms.get((name, ()))) is Whole:
                return vector.entry([fmpq(k) if type(k) is int else k for k in indices])
            if key not in point.randoms:
                return _network(point).value(point, key)
            if type(point.randoms[key]) is Whole and not whole:
                raise Abstain("a random variable without a value")
            return point.randoms[key]

        return Code(run, size + 1)

    def _events(self, events: Sequence[Basic], scope: Scope) -> Run:
        """Gives a function that lists each variable with its value, in `point.randoms` too."""
        parts = [
            self._range_of_events(event, scope)
            if isinstance(event, Each)
            else self._event(event, scope)
            for event in events
        ]
        return lambda point: [pair for part in parts for pair in part(point)]

    def _event(self, event: Event, scope: Scope) -> Run:
        instance = self._instance(event.variable, scope)
        start = len(self._uses)
        value = self._argument(event.value, scope)
        self.events.append((event, len(self._uses) > start))

        def run(point: Point) -> list[tuple[Any, Any]]:
            meter.spend(instance.size + value.size)
            pair = instance.run(point), value.run(point)
            if point.conditioning:
                point.randoms.setdefault(*pair)
            return [pair]

        return run

    def _range_of_events(self, each: Each, scope: Scope) -> Run:
        span, _ = self._range(each.limits[1:], scope)
        body = self._events(each.events, {**scope, each.limits[0]: (slot := object())})

        def run(point: Point) -> list[tuple[Any, Any]]:
            indices, pairs = span(point), []
            meter.spend(4 * (indices.stop - indices.start))
            for index in indices:
                point.slots[slot] = fmpq(index)
                pairs += body(point)
            return pairs

        return run

    def _density(self, node: Density, scope: Scope) -> Code:
        conditions = self._events(node.conditions, scope)
        targets = self._events(node.targets, scope)

        def run(point: Point) -> Value:
            saved = point.randoms, point.conditioning
            try:
                point.randoms, point.conditioning = {}, True
                known = conditions(point)
                point.conditioning = False
                return _network(point).density(point, targets(point), known)
            finally:
                point.randoms, point.conditioning = saved

        return Code(run, 10)

    def _moment(self, node: Moment, scope: Scope) -> Code:
        self.has_moments, start = True, len(self._uses)
        values, size = self._each(node.values, scope)
        variables = [self._instance(g, scope).run for g in node.given if isinstance(g, Random)]
        events = self._events([g for g in node.given if isinstance(g, Events)], scope)
        others = [g for g in node.given if not isinstance(g, Random | Events)]
        conditions, more = self._each(others, scope)
        slots = [slot for slot in scope.values() if slot in self._uses[start:]]
        is_centred = isinstance(node, Variance | Covariance)
        code = MomentCode(values, is_centred, variables, events, conditions, slots, size + more)
        return Code(lambda point: _network(point).moment(point, code), 4)

    def _exists(self, node: Exists, scope: Scope) -> Code:
        """Averaging one variable after another shows that only if nothing is negative."""
        value, given = node.args[0].args
        sizes = sympy.Pow(value, 2, evaluate=False), sympy.Abs(value, evaluate=False)
        (square, absolute), size = self._each([Expectation(u, given) for u in sizes], scope)

        def run(point: Point) -> bool:
            try:
                return square(point) is not None
            except Abstain:
                with suppress(NoMoment):
                    return absolute(point) is not None
                return False

        return Code(run, size)


def _network(point: Point) -> Any:
    if point.world.network is None:
        raise Abstain("a random variable without a probability model")
    return point.world.network


def _subscript(index: Value) -> Any:
    return index if getattr(index, "varying", False) else integer(index)


def _stop(error: type[Exception], reason: str) -> Code:
    def run(point: Point) -> None:
        raise error(reason)

    return Code(run)


_LOGIC: dict[type, Callable[[list[bool]], bool]] = {
    sympy.Not: lambda values: not values[0],
    sympy.Xor: lambda values: sum(values) % 2 == 1,
    sympy.Equivalent: lambda values: len(set(values)) == 1,
}
_METHODS: list[tuple[Any, Callable[[Program, Any, Scope], Code]]] = [
    (Indexed, Program._indexed),
    (AppliedUndef, Program._call),
    ((sympy.Sum, sympy.Product, sympy.Integral), Program._loop),
    (Relational, Program._relation),
    (Defined, lambda program, node, scope: program._compile(node.expansion, scope)),
    (Named, lambda program, node, scope: program._compile(node.value, scope)),
    (sympy.UnevaluatedExpr, lambda program, node, scope: program._compile(node.args[0], scope)),
    (sympy.Derivative, Program._derivative),
    (sympy.Subs, Program._subs),
    (sympy.Piecewise, Program._piecewise),
    ((sympy.And, sympy.Or, sympy.Implies), Program._connective),
    ((sympy.ITE, *_LOGIC), Program._logic),
    (Random, Program._random),
    (Density, Program._density),
    (Moment, Program._moment),
    (Exists, Program._exists),
]


@lru_cache(maxsize=2048)
def compiled(expression: Basic, bound: tuple[Basic, ...] = ()) -> Program:
    return Program(expression, bound, shape=shape_of(expression))


def compiled_sides(*sides: Basic) -> list[Program]:
    """Beside a matrix, a plain 0 is a matrix too."""
    shape = next(filter(None, map(shape_of, sides)), None)
    return [Program(s, shape=shape) if shape and s.is_Number else compiled(s) for s in sides]


@lru_cache(maxsize=256)
def compiled_value(value: Basic) -> Program:
    """The value of an event, which may be a whole array."""
    return Program(value, whole=True)
