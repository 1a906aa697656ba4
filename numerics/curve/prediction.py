"""A fitted curve at new inputs: its values, and their derivatives by the parameters."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from numerics.curve import differences
from numerics.curve.function import ALL, ModelFunction, prepare
from numerics.inputs import Array, in_fitted_order, real_array, stacked_columns


@dataclass(frozen=True)
class ByColumns:
    """A function of x shaped (inputs, rows), as `curve_fit` passes a tuple, called with rows."""

    function: Callable[..., Any]

    def __call__(self, x: Array, *params: Any) -> Any:
        return self.function(x.T, *params)


@dataclass(frozen=True)
class CurvePredictor:
    model: Callable[..., Any]
    row_shape: tuple[int, ...]
    labels: tuple[Any, ...] | None
    in_columns: bool

    def values(self, params: Array, x: Any) -> Array:
        inputs, rows = self._inputs(x)
        flat = params.reshape(-1, params.shape[-1])
        if len(flat) == 1:
            values = ModelFunction(self.model, inputs).call(flat[0])
        else:
            with np.errstate(all="ignore"):
                values = prepare(self.model, inputs, flat[0], None).values(flat)
        return np.array(values).reshape(params.shape[:-1] + rows)

    def gradients(self, params: Array, x: Any) -> Array:
        inputs, _ = self._inputs(x)
        flat = params.reshape(-1, params.shape[-1])
        function = prepare(self.model, inputs, flat[0], None)
        slopes = np.empty((flat.shape[1], len(flat), len(inputs)))
        if function.has_slopes:
            function.repair_slopes(flat, ALL, slopes)
        else:
            differences.central(function, flat, differences.calibrate(function, flat).steps, slopes)
        return np.moveaxis(slopes, 0, -1).reshape(*params.shape[:-1], len(inputs), -1)

    def _inputs(self, x: Any) -> tuple[Array, tuple[int, ...]]:
        """Return the rows, and the shape of one problem's predictions."""
        x = stacked_columns("x", x) if self.in_columns else in_fitted_order("x", x, self.labels)
        given = real_array("x", x, row_axis=-2)
        if given.shape == self.row_shape:
            return given[None], ()
        if given.shape[1:] != self.row_shape or not given.ndim:
            raise ValueError(
                f"x has shape {given.shape}, but each fitted row had shape {self.row_shape}"
            )
        return given, given.shape[:1]
