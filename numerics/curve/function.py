"""A user's model as the solvers see it: values and slopes for many parameter vectors at once."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from numerics.curve.derivatives import absorbing_chain, chain, differentiate
from numerics.curve.tape import Tape, TapeProgram, Traced
from numerics.inputs import Array, real_array
from numerics.matrices import EPS, norms

ALL = slice(None)


class ModelFunction:
    """Calls the model once for each parameter vector, with scalars, as `curve_fit` would."""

    recorded = False  # whether it can run on blocks of rows, and in threads
    precision = EPS  # a first guess at the values' relative error

    def __init__(
        self, model: Callable[..., Any], x: Array, jacobian: Callable[..., Any] | None = None
    ) -> None:
        self.model, self.x, self.jacobian = model, x, jacobian
        self.has_slopes = jacobian is not None

    def call(self, params: Array) -> Array:
        """Return the model's values for one parameter vector; its errors reach the caller."""
        rows = len(self.x)
        # A copy, because a model may change x in place.
        values = self.model(self.x.copy(), *params)
        if type(values) is np.ndarray and values.dtype.kind == "c" and not values.imag.any():
            values = values.real  # as from scipy.special.lambertw
        values = real_array("the model's result", values)
        if values.shape == (rows,):
            return values
        if values.shape not in ((), (1,), (rows, 1)):
            raise ValueError(f"the model returned shape {values.shape} for {rows} rows of x")
        return np.broadcast_to(values.ravel(), rows)

    def values(self, params: Array) -> Array:
        """Return (problems, n); a step outside the model's domain gives NaN."""
        out = np.empty((len(params), len(self.x)))
        for index, each in enumerate(params):
            try:
                out[index] = self.call(each)
            except (ArithmeticError, ValueError, TypeError):
                out[index] = np.nan
        return out

    def slopes(self, params: Array, rows: slice, out: Array) -> Array:
        """Write the derivatives into `out`, (p, problems, rows), and return the values."""
        values = self.values(params)
        out[:, ~(defined := np.isfinite(values).any(axis=-1))] = np.nan
        for index in np.flatnonzero(defined):
            out[:, index] = self._given_slopes(params[index]).T
        return values

    def repair_slopes(self, params: Array, rows: slice, out: Array) -> None:
        """Write the derivatives again, by a slower way that gives fewer NaN, if there is one."""

    def _given_slopes(self, params: Array) -> Array:
        slopes = real_array("jacobian's result", self.jacobian(self.x.copy(), *params))  # type: ignore[misc]
        if slopes.shape != (expected := (len(self.x), len(params))):
            raise ValueError(f"jacobian returned shape {slopes.shape}, not (rows, p) = {expected}")
        return slopes

    def notice_low_precision(self, start: Array) -> None:
        """Assume float32 if a tiny step does not change the model in proportion to a small one."""
        params = nearby(start)
        for line in np.diag(params):
            centre, tiny, small = self.values(params + np.outer((0, 1e-9, 1e-5), line))
            error, change, size = norms(
                np.array([1e4 * (tiny - centre) - (small - centre), small - centre, centre])
            )
            if error > 0.5 * change > 1e-9 * size:
                self.precision = float(np.finfo(np.float32).eps)
                return

    def check_jacobian(self, start: Array) -> None:
        """Compare the given derivatives with the model's change along one line near `start`."""
        params = nearby(start)
        centre = self.values(params[None])
        if not np.isfinite(centre).all():
            return
        slopes = self._given_slopes(params).T
        sizes = norms(slopes)
        if not (np.isfinite(sizes).all() and sizes.any()):
            return
        line = generic(len(params)) * norms(centre) / np.where(sizes > 0, sizes, np.inf)
        mismatches = []
        for length in 10.0 ** -np.arange(2, 13):
            ahead, behind = params + length * line, params - length * line
            expected = (ahead - behind) @ slopes
            change = np.subtract(*self.values(np.array([ahead, behind])))
            mismatches.append(np.divide(*norms(np.array([change - expected, expected]))))
            if mismatches[-1] < 1e-3:
                return
        if np.isfinite(mismatches).any():
            raise ValueError(
                "jacobian does not match the model: near the start, the change that it predicts "
                f"is off by {np.nanmin(mismatches):.1%}"
            )


class RecordedFunction(ModelFunction):
    """Runs a recording of the model on all parameter vectors together."""

    recorded = True

    def __init__(self, model: Callable[..., Any], x: Array, tape: Tape, output: int) -> None:
        super().__init__(model, x)
        factors = differentiate(tape, output)
        self.has_slopes = factors is not None
        self._tape, self._output = tape, output
        self._both = TapeProgram(tape, [output, *(each for pair in factors or () for each in pair)])
        self._value: TapeProgram | None = None

    def values(self, params: Array) -> Array:
        self._value = self._value or TapeProgram(self._tape, [self._output])
        (values,) = self._value.run(params, ALL)
        out = np.empty((len(params), len(self.x)))
        np.copyto(out, values)  # unlike assignment, it refuses complex values
        return out

    def slopes(self, params: Array, rows: slice, out: Array) -> Array:
        values, *factors = self._both.run(params, rows)
        for j in range(len(out)):  # iterating over an array ends with a slow IndexError
            np.multiply(factors[2 * j], factors[2 * j + 1], out[j])
        return values

    def repair_slopes(self, params: Array, rows: slice, out: Array) -> None:
        _, *factors = self._both.run(params, rows, {chain: absorbing_chain})
        for j, column in enumerate(out):
            column[...] = absorbing_chain(factors[2 * j], factors[2 * j + 1])


def prepare(
    model: Callable[..., Any], x: Array, start: Array, jacobian: Callable[..., Any] | None
) -> ModelFunction:
    """Record the model if that reproduces its values; otherwise it is simply called."""
    plain = ModelFunction(model, x, jacobian)
    at_start = plain.call(start).copy()
    if jacobian is not None:
        plain.check_jacobian(start)
        return plain
    if recorded := _record(plain, start, at_start):
        return recorded
    plain.notice_low_precision(start)
    return plain


def _record(plain: ModelFunction, start: Array, at_start: Array) -> RecordedFunction | None:
    model, x = plain.model, plain.x
    tape = Tape(len(start), len(x))
    try:
        output = tape.number(model(x.copy(), *(Traced(tape, j) for j in range(len(start)))))
        if tape.refused:
            return None
        recorded = RecordedFunction(model, x, tape, output)
        # A model may treat a stand-in differently, say by testing its type.
        points = np.array([start, nearby(start)])
        expected, got = np.array([at_start, plain.values(points[1:])[0]]), recorded.values(points)
    except Exception:  # any error is the stand-ins' doing: the model has just run without them
        return None
    return recorded if _agree(expected, got) else None


def _agree(expected: Array, got: Array) -> bool:
    if (expected == got).all():
        return True
    size = np.abs(expected).max(initial=0, where=np.isfinite(expected))
    return np.allclose(got, expected, rtol=0, atol=1e-13 * size, equal_nan=True)


@cache
def generic(size: int) -> Array:
    """Return a fixed unit vector that no symmetry of a model is likely to preserve."""
    index = np.arange(1, size + 1)
    vector = (0.5 + index * 0.7548776662466927 % 1) * np.where(index % 3 == 2, -1, 1)
    return vector / np.linalg.norm(vector)


def nearby(params: Array) -> Array:
    """Return a close point at which no parameter is zero, as a zero can hide a whole term."""
    return params + 1e-3 * np.abs(generic(params.shape[-1])) * np.where(params == 0, 1, params)
