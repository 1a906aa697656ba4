"""A model as a statement in lossproof's language. SymPy is told to evaluate nothing."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from lossproof.language import ArgMax, Given, Statement
from lossproof.language.matrices import AsMatrix, IndexedMatrix, Norm, Scalar, shape_of
from lossproof.proofreading.context.declarations import root
from lossproof.proofreading.modelling.densities import DENSITY
from lossproof.proofreading.modelling.measures import COUNT, OUTCOME, STAND_IN, WEIGHT
from lossproof.proofreading.modelling.models import Interpretation
from lossproof.proofreading.modelling.shapes import Misfit
from lossproof.proofreading.terms import parts
from lossproof.readers.syntax import Node
from lossproof.readers.vocabulary import words

RELATIONS = {"=": "==", "≠": "!=", "<": "<", "≤": "<=", ">": ">", "≥": ">="}
_FUNCTIONS = {"abs": sp.Abs, "max": sp.Max, "min": sp.Min} | {
    name: getattr(sp, name)
    for name in words(
        "exp log sin cos tan sinh cosh tanh coth atan erf erfc "
        "gamma factorial binomial floor ceiling sign"
    )
}
_RANGES = {"sum": sp.Sum, "prod": sp.Product, "integral": sp.Integral}
MADE_UP = ("#", "weight")  # how the counts and the weights of the finite sums are named
_PRINTED = str.maketrans(
    {COUNT: "#", WEIGHT: "weight_", "∫": "", DENSITY: "", STAND_IN: "", "#": "", "@": ""}
)


def statement_of(
    model: Interpretation, sign: str = "=", conditions: Sequence[Node] = ()
) -> Statement:
    lowering = Lowering(model)
    try:
        left, right = lowering.value(model.left), lowering.value(model.right)
        given = [sp.Eq(*map(lowering.value, sides), evaluate=False) for sides in model.equations]
        given += map(lowering.condition, conditions)
    except sp.ShapeError as error:
        raise Misfit(str(error)) from None
    return Statement(
        left, RELATIONS.get(sign, "=="), right, (*lowering.qualities, *map(Given, given))
    )


def ranking_of(
    model: Interpretation, variables: Sequence[Node], conditions: Sequence[Node]
) -> Statement:
    """Each side of the model is an objective, less its value at another point."""
    objectives = replace(model, left=model.left.args[0], right=model.right.args[0])
    lowering, over = Lowering(objectives), dict[Node, Any]()
    for node in parts([objectives.left, objectives.right], "symbol", "shaped"):
        inner = node.args[0] if node.kind == "shaped" else node
        if inner in [model.renamed.get(variable, variable) for variable in variables]:
            over.setdefault(inner, lowering.value(node))
    if not over or not all(isinstance(v, sp.Symbol | sp.MatrixSymbol) for v in over.values()):
        raise Misfit("what is optimised over is not a whole symbol")
    left, right = (
        ArgMax(lowering.value(side), *over.values()) for side in objectives.everything[:2]
    )
    given = [Given(lowering.condition(condition)) for condition in conditions]
    return Statement(left, "==", right, (*lowering.qualities, *given))


def optimiser_of(model: Interpretation, conditions: Sequence[Node]) -> Statement:
    """The model's one equation sets the variable beside the value that is to be best."""
    lowering = Lowering(model)
    variable, value = map(lowering.value, model.equations[0])
    if not isinstance(variable, sp.Symbol | sp.MatrixSymbol):
        raise Misfit("what is optimised over is not a whole symbol")
    optimum = ArgMax(lowering.value(model.left), variable)
    given = [Given(lowering.condition(condition)) for condition in conditions]
    return Statement(optimum, "==", value, (*lowering.qualities, *given))


def _raw(kind: type, *args: Any) -> Any:
    """Some constructors rewrite their arguments whatever they are told."""
    return sp.Expr.__new__(kind, *args)


def _sum(*terms: Any) -> Any:
    return sp.Add._from_args(terms, is_commutative=not any(map(shape_of, terms)))


def _product(*factors: Any) -> Any:
    is_of_numbers = not any(map(shape_of, factors))
    found = sp.Mul._from_args(factors, is_commutative=is_of_numbers)
    return found if is_of_numbers else _settled(found)


def _settled(value: Any) -> Any:
    """A number, or a matrix expression that keeps its place in a product."""
    if shape_of(value):
        return value if isinstance(value, sp.MatrixExpr) else AsMatrix(value)
    return value if value.is_commutative else Scalar(value)


def _is_whole(value: Any) -> bool:
    if value.is_Add or value.is_Mul:
        return all(map(_is_whole, value.args))
    return bool(value.is_integer)


def _transposed(value: Any) -> Any:
    return sp.Transpose(value) if shape_of(value) else value


class Lowering:
    def __init__(self, model: Interpretation) -> None:
        self.model = model
        self.qualities: dict[Given, None] = {}
        self._names: dict[tuple, str] = {}
        self._done: dict[Node, Any] = {}

    def name(self, text: str, *role: Any) -> str:
        """Whatever differs in any way has a name of its own."""
        if (text, *role) not in self._names:
            name = (
                root(text.replace(OUTCOME, "").replace("@", "")).translate(_PRINTED).rstrip("_")
                or "u"
            )
            while name in self._names.values():
                name += "′"
            self._names[text, *role] = name
        return self._names[text, *role]

    def facts(self, text: str) -> dict[str, bool]:
        kind = "integer" if self.model.is_whole(text) else "real"
        return {kind: True} | ({"positive": True} if self.model.is_positive(text) else {})

    def value(self, node: Node) -> Any:
        if node not in self._done:
            self._done[node] = self._lowered(node)
        return self._done[node]

    def _lowered(self, node: Node) -> Any:
        kind, args, value = node.kind, node.args, self.value
        match kind:
            case "number":
                return sp.Rational(*Fraction(node.text).as_integer_ratio())
            case "symbol" | "apply":
                return self.named(node)
            case "add":
                return _settled(_sum(*map(value, args)))
            case "pos":
                return value(args[0])
            case "neg":
                inner = value(args[0])
                return -inner if inner.is_Number else _product(sp.S.NegativeOne, inner)
            case "mul":
                return _product(*map(value, args))
            case "div":
                top, bottom = map(value, args)
                if top.is_Rational and bottom.is_Rational and bottom != 0:
                    return top / bottom
                return _product(top, sp.Pow(bottom, -1, evaluate=False))
            case "pow":
                base, exponent = map(value, args)
                if shape_of(base):
                    return _raw(sp.MatPow, base, exponent)
                if exponent.is_number or base.is_number or _is_whole(exponent):
                    return sp.Pow(base, exponent, evaluate=False)
                # A real power is defined through the logarithm, and so for a positive base.
                return sp.exp(_product(exponent, sp.log(base, evaluate=False)), evaluate=False)
            case "builtin":
                return self.builtin(node.text, *map(value, args))
            case "transpose":
                return _transposed(value(args[0]))
            case "sum" | "prod" | "integral":
                found = _raw(_RANGES[kind], value(args[3]), sp.Tuple(*map(value, args[:3])))
                found.is_commutative = found.args[0].is_commutative
                return _settled(found)
            case "derivative":
                return _settled(
                    _raw(sp.Derivative, value(args[1]), sp.Tuple(value(args[0]), sp.S.One))
                )
            case "shaped":
                return self.matrix(node)
            case "entry" | "row" if not shape_of(value(args[0])):
                raise Misfit(
                    "a subscript stands on what is not known to be a vector: write the entry out"
                )
            case "entry":
                return _raw(MatrixElement, value(args[0]), value(args[1]) - 1, value(args[2]) - 1)
            case "row":
                matrix, row = map(value, args)
                return sp.Transpose(sp.MatrixSlice(matrix, (row - 1, row), (0, matrix.cols)))
            case "evaluated":
                return sp.Subs(value(args[2]), value(args[0]), value(args[1]))
            case "matrix":
                cells = [[value(cell) for cell in row.args] for row in args]
                return _settled(sp.ImmutableMatrix(cells))
            case "cases":
                pairs = [
                    sp.functions.elementary.piecewise.ExprCondPair(
                        value(row.args[0]), self.condition(row.args[1]) if row.args[1:] else sp.true
                    )
                    for row in args
                ]
                return sp.Piecewise(*pairs, evaluate=False)
        raise Misfit(f"{kind} has no value")

    def condition(self, node: Node) -> Any:
        left, right = node.args
        middle = left.args[1] if left.kind == "relation" else left
        last = sp.Rel(self.value(middle), self.value(right), RELATIONS[node.text], evaluate=False)
        return sp.And(self.condition(left), last, evaluate=False) if middle is not left else last

    def builtin(self, name: str, *values: Any) -> Any:
        if name in ("π", "∞"):
            return sp.pi if name == "π" else sp.oo
        if name in _FUNCTIONS:
            return _FUNCTIONS[name](*values, evaluate=False)
        first = values[0]
        if name == "inner":
            return self.builtin("tr", _product(_transposed(first), values[1]))
        if name == "squares":
            return sp.Pow(Norm(first) if shape_of(first) else first, 2, evaluate=False)
        if name in ("norm", "norm1"):
            return (
                Norm(first, 2 if name == "norm" else 1)
                if shape_of(first)
                else sp.Abs(first, evaluate=False)
            )
        return (
            _raw(sp.Trace if name == "tr" else sp.Determinant, first) if shape_of(first) else first
        )

    def arguments(self, node: Node) -> tuple[str, list[Any]]:
        """A matrix is passed as aᵀ M b. Some a and b tell any finitely many matrices apart."""
        head, arguments = (node.args[0], node.args[1:]) if node.kind == "apply" else (node, ())
        values = list(map(self.value, head.args + arguments))
        for at, value in enumerate(values):
            if size := shape_of(value):
                left, right = (
                    sp.MatrixSymbol(self.name("probe", head.text, at, side, n), n, 1)
                    if n != 1
                    else sp.S.One
                    for side, n in enumerate(size)
                )
                values[at] = _product(_transposed(left), value, right)
        return head.text, values

    def named(self, node: Node) -> Any:
        text, values = self.arguments(node)
        if not values:
            return sp.Symbol(self.name(text), **self.facts(text))
        if node.kind == "symbol" and all(map(_is_whole, values)):
            array = sp.IndexedBase(self.name(text, len(values)), **self.facts(text))
            return sp.Indexed(array, *values)
        return self.function(text, len(values))(*values)

    def function(self, text: str, *role: Any) -> Callable[..., Any]:
        return sp.Function(self.name(text, "function", *role), **self.facts(text))

    def matrix(self, node: Node) -> Any:
        size = tuple(map(self.value, node.args[1:]))
        if node.text in ("identity", "ones", "zeros"):
            constants = {"ones": sp.OneMatrix, "zeros": sp.ZeroMatrix}
            return sp.Identity(size[0]) if node.text == "identity" else constants[node.text](*size)
        text, values = self.arguments(node.args[0])
        name = self.name(text, size, len(values))
        if not all(map(_is_whole, values)):
            row, column = (
                sp.Symbol(self.name(n, "entry"), integer=True) for n in ("row", "column")
            )
            entry = sp.Function(self.name(text, "entries", size, len(values)), real=True)
            table = _raw(sp.Lambda, sp.Tuple(row, column), entry(row, column, *values))
            return _raw(sp.FunctionMatrix, *size, table)
        every = tuple(sp.Symbol(self.name("any", k), integer=True) for k in range(len(values)))
        found, each = (
            IndexedMatrix(name, *size, *at) if at else sp.MatrixSymbol(name, *size)
            for at in (values, every)
        )
        if node.text:
            quality = sp.Q.positive_definite if node.text == "definite" else sp.Q.symmetric
            self.qualities[Given(quality(each), every)] = None
        return found
