"""A curve written in SymPy."""

from collections.abc import Callable, Iterable
from functools import partial, reduce
from types import SimpleNamespace
from typing import Any

import numpy as np
import sympy as sp
from sympy.core.function import AppliedUndef

# SymPy prints And and Or as reductions over a tuple, which fit_curve could not record.
_PAIRWISE = {
    ufunc.__name__: SimpleNamespace(reduce=partial(reduce, ufunc))
    for ufunc in (np.logical_and, np.logical_or)
}


class Model:
    """The curve y = expression(inputs; params), callable as `model(x, *params)`.

    `x` is (n,) for one input, or (n, inputs) with columns in the order of `inputs`.

    >>> t, a, k = sp.symbols("t a k")
    >>> Model(a * sp.exp(-k * t), t, (a, k))([0, 1], 3, 0).tolist()
    [3.0, 3.0]
    """

    def __init__(self, expression: sp.Expr, inputs: Any, params: Any) -> None:
        if not isinstance(expression, sp.Expr) or expression.is_Matrix:
            raise TypeError(f"expression must be a scalar SymPy expression, not {expression!r}")
        self.expression = expression
        self.inputs, self.params = _symbols("inputs", inputs), _symbols("params", params)
        self.names = tuple(symbol.name for symbol in self.params)
        self._function = _compile(expression, self.inputs + self.params)

    def __call__(self, x: Any, *params: Any) -> Any:
        x = np.asarray(x, np.float64)
        columns = x.T if x.ndim == 2 else x[None]
        if x.ndim > 2 or len(columns) != len(self.inputs):
            raise ValueError(
                f"x has shape {x.shape}, but needs a column for each of the inputs {self.inputs}"
            )
        if len(params) != len(self.params):
            raise ValueError(f"got {len(params)} values for the parameters {self.params}")
        values = self._function(*columns, *params)
        return values if self.expression.has(*self.inputs) else values + np.zeros(columns[0].shape)

    def __repr__(self) -> str:
        return f"Model({self.expression}, inputs={self.inputs}, params={self.params})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.expression, self.inputs, self.params)


def _symbols(name: str, value: Any) -> tuple[sp.Symbol, ...]:
    if isinstance(value, set | frozenset):
        raise TypeError(f"{name} is a set, which has no order; pass a list")
    symbols = tuple(value) if isinstance(value, Iterable) else (value,)
    if not symbols or not all(isinstance(symbol, sp.Symbol) for symbol in symbols):
        raise TypeError(f"{name} must be one or more SymPy symbols, not {value!r}")
    return symbols


def _compile(expression: sp.Expr, symbols: tuple[sp.Symbol, ...]) -> Callable[..., Any]:
    names = [symbol.name for symbol in symbols]
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise ValueError(f"inputs and params name {repeated} more than once")
    if stray := sorted(map(str, expression.free_symbols - set(symbols))):
        clash = (
            "; a symbol with other assumptions is another symbol" if set(stray) & set(names) else ""
        )
        raise ValueError(f"the expression has {stray}, which are neither inputs nor params{clash}")
    if undefined := sorted(map(str, expression.atoms(AppliedUndef))):
        raise ValueError(f"the expression has undefined functions: {undefined}")
    # Fresh symbols keep a name such as `exp` out of the generated code, and 17 digits keep floats.
    fresh = {symbol: sp.Dummy() for symbol in symbols}
    floats = {number: sp.Float(number, 17) for number in expression.atoms(sp.Float)}
    body = expression.xreplace(fresh | floats)
    return sp.lambdify(
        list(fresh.values()), body, [_PAIRWISE, "scipy", "numpy"], cse=not body.has(sp.Sum)
    )
