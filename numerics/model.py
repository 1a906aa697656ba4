"""A curve written in SymPy, compiled together with its exact derivatives."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import sympy as sp

from numerics.inputs import Array


class Model:
    """The curve y = expression(inputs; params), for `fit_curve`."""

    def __init__(self, expression: Any, inputs: Any, params: Sequence[sp.Symbol]) -> None:
        self.expression = expression
        self.inputs = (inputs,) if isinstance(inputs, sp.Symbol) else tuple(inputs)
        self.params = tuple(params)
        arguments = (*self.inputs, *self.params)
        self._value = sp.lambdify(arguments, expression, cse=True)
        self._slopes = sp.lambdify(arguments, [expression.diff(p) for p in self.params], cse=True)

    def __call__(self, x: Array, *params: Any) -> Array:
        return self._value(*x.reshape(len(x), -1).T, *params) + np.zeros(len(x))

    def jacobian(self, x: Array, *params: Any) -> Array:
        slopes = self._slopes(*x.reshape(len(x), -1).T, *params)
        return np.array([np.broadcast_to(slope, len(x)) for slope in slopes]).T
