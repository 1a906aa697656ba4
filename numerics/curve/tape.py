"""Record a model as a list of elementwise operations, by calling it on stand-in parameters.

A stand-in allows nothing that could mix rows or problems, or hide a branch. So a recording is
safe to run on a whole batch, on blocks of rows and in threads, and can be differentiated.
"""

import operator
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from numerics.inputs import Array

# Recording a Python loop over the rows would cost more than it saves.
MAX_OPERATIONS_PER_PARAMETER = 200


class UntraceableError(Exception):
    """The model did something to a stand-in that is not elementwise arithmetic."""


class Tape:
    """Numbered values: the parameters, then constants and results in order of appearance."""

    def __init__(self, params: int, rows: int) -> None:
        self.params, self.rows = params, rows
        self.by_row = [False] * params
        self.constants: dict[int, Any] = {}
        self.operations: dict[int, tuple[Callable[..., Any], tuple[int, ...]]] = {}
        self.refused = False
        self._known: dict[Any, int] = {}

    def refuse(self) -> NoReturn:
        self.refused = True  # in case the model catches the error
        raise UntraceableError

    def number(self, value: Any) -> int:
        """Return the number of a stand-in, or give one to a constant."""
        if type(value) is Traced:
            return value.number if value.tape is self else self.refuse()
        if type(value) in (int, float):
            if (key := (type(value), repr(value))) not in self._known:
                self._known[key] = self._add_constant(value, by_row=False)
            return self._known[key]
        if not isinstance(value, np.generic) and type(value) not in (np.ndarray, bool, list, tuple):
            self.refuse()
        array = np.array(value)  # a copy, as the model may go on to overwrite it
        if array.dtype.kind not in "biuf" or array.shape not in ((), (1,), (self.rows,)):
            self.refuse()
        if array.size == 1:
            return self._add_constant(array.ravel()[0], by_row=False)
        return self._add_constant(array, by_row=True)

    def apply(self, operation: Callable[..., Any], *arguments: int) -> int:
        """Record an operation, unless the same one is there already."""
        key = (operation, arguments)
        if (number := self._known.get(key)) is None:
            number = self._known[key] = len(self.by_row)
            self.by_row.append(any([self.by_row[argument] for argument in arguments]))  # noqa: C419
            self.operations[number] = key
        return number

    def traced(self, operation: Callable[..., Any], *values: Any) -> "Traced":
        if len(self.by_row) > MAX_OPERATIONS_PER_PARAMETER * (self.params + 4):
            self.refuse()
        return Traced(self, self.apply(operation, *map(self.number, values)))

    def _add_constant(self, value: Any, *, by_row: bool) -> int:
        self.constants[len(self.by_row)] = value
        self.by_row.append(by_row)
        return len(self.by_row) - 1


class Traced(NDArrayOperatorsMixin):
    """Stands in for a value that depends on the parameters."""

    __slots__ = ("number", "tape")

    def __init__(self, tape: Tape, number: int) -> None:
        self.tape, self.number = tape, number

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *values: Any, **options: Any) -> Any:
        (out,) = options.pop("out", (None,)) if ufunc.nout == 1 else self.tape.refuse()
        if method != "__call__" or options or ufunc.signature:
            self.tape.refuse()
        if ufunc is np.power and type(values[1]) in (int, float) and values[1] in _POWERS:
            ufunc, values = _POWERS[values[1]], values[:1]
        result = self.tape.traced(ufunc, *values)
        if type(out) is Traced and self.tape.by_row[out.number]:
            out.number = result.number  # `+=` changes an array, but rebinds a scalar
            return out
        if type(out) is np.ndarray:
            if out is not values[0] or out.dtype != np.float64:
                self.tape.refuse()
            out.fill(np.nan)  # it cannot hold the result, so any further use of it must show
        return result

    def __array_function__(self, function: Any, types: Any, values: Any, options: Any) -> Any:
        if function is np.where and len(values) == 3:
            return self.tape.traced(np.where, *values)
        if function is np.clip and len(values) == 3 and not options:
            value, low, high = values
            value = value if low is None else np.maximum(value, low)
            return value if high is None else np.minimum(value, high)
        if function is np.select:
            return _select(*values, **options)
        self.tape.refuse()

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        # np.array(params) may hold stand-ins for scalars, to be indexed or unpacked again.
        if self.tape.by_row[self.number] or dtype not in (None, object):
            self.tape.refuse()
        box = np.empty((), object)
        box[()] = self
        return box

    def _refuse(self, *_: Any) -> NoReturn:
        self.tape.refuse()

    __bool__ = __float__ = __int__ = __index__ = __complex__ = __hash__ = _refuse


# On scalars, an operator is ten times quicker than its ufunc.
_OPERATORS: dict[Any, Callable[..., Any]] = {
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: operator.mul,
    np.negative: operator.neg,
}
_POWERS: dict[float, np.ufunc] = {1: np.positive, 2: np.square, 0.5: np.sqrt}


def _select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        default = np.where(condition, choice, default)
    return default


class TapeProgram:
    """The operations of a tape that some outputs need, ready to run."""

    def __init__(self, tape: Tape, outputs: list[int]) -> None:
        self._outputs = outputs
        self._blank = [tape.constants.get(number) for number in range(len(tape.by_row))]
        needed, self._steps = set(outputs), []
        for number, (operation, arguments) in reversed(tape.operations.items()):
            if number in needed:
                last_uses = [argument for argument in arguments if argument not in needed]
                needed.update(arguments)
                self._steps.append(
                    (number, _OPERATORS.get(operation, operation), operation, arguments, last_uses)
                )
        self._steps.reverse()
        self._columns = [each for each in tape.constants if each in needed and tape.by_row[each]]

    def run(self, params: Array, rows: slice, swap: dict[Any, Any] | None = None) -> list[Any]:
        """Return the outputs for params (problems, p); each broadcasts to (problems, rows)."""
        values = self._blank.copy()
        values[: params.shape[1]] = params.flat if len(params) == 1 else params.T[..., None]
        for number in self._columns:
            values[number] = self._blank[number][rows]  # type: ignore[index]
        fetch = values.__getitem__
        for number, quickest, operation, arguments, last_uses in self._steps:
            function = swap.get(operation, quickest) if swap else quickest
            values[number] = function(*map(fetch, arguments))
            for argument in last_uses:
                values[argument] = None  # its memory is reused while still in the cache
        return list(map(fetch, self._outputs))
