"""The user's callable: hand it fresh arrays, and read whatever it returns."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from copy import copy
from typing import Any

import numpy as np

from lossproof.errors import InputError
from lossproof.losscheck.arrays import to_numpy, type_name
from lossproof.losscheck.failure import Failure
from lossproof.losscheck.layout import Layout
from lossproof.losscheck.objective import Objective


class Subject:
    def __init__(self, loss: Any, gradient: Any, objective: Objective) -> None:
        self.loss = _checked("loss", loss, objective)
        self.gradient: Any = None if gradient is None else _checked("gradient", gradient, objective)
        self.returns_type = "float64"
        self.returns_array = False

    def at(self, layout: Layout, point: np.ndarray) -> tuple[float, float]:
        """The loss and its size. An array of losses is added up."""
        result = _call(self.loss, "it", layout, point, _arguments(layout, point))
        if _value(result) is not result:
            self.gradient = self.gradient or (lambda *arguments: self.loss(*arguments)[1])
            result = result[0]
        losses = _numbers(result, "it", layout, point)
        self.returns_type = type_name(result)
        self.returns_array |= losses.size > 1
        if np.isnan(total := losses.sum()):
            raise Failure("nan", "it returns NaN inside the domain", layout, point[None])
        return total, np.abs(losses).sum()

    def gradient_at(self, layout: Layout, point: np.ndarray) -> np.ndarray:
        """By the prediction, or by each argument that moves. NaN stands for what is not given."""
        who = "the gradient"
        result = _call(self.gradient, who, layout, point, _arguments(layout, point))
        moving = [slot for slot in layout.slots if slot.argument.moves]
        several = isinstance(result, tuple) and len(result) <= len(moving)
        gradient = np.full(layout.size, np.nan)
        for slot, part in zip(moving, result if several else [result], strict=False):
            values = _numbers(part, who, layout, point)
            if values.size != slot.places.size:
                shapes = f"{values.shape}, but the {slot.argument.name} has {slot.places.shape}"
                raise Failure("gradient", f"{who} has shape {shapes}", layout, point[None])
            if np.isnan(values).any():
                raise Failure("gradient", f"{who} is NaN inside the domain", layout, point[None])
            gradient[slot.span] = values.ravel()
        return gradient

    def values_only(self, *, swapped: bool = False) -> Subject:
        def loss(prediction: Any, target: Any, *extra: Any) -> Any:
            pair = (target, prediction) if swapped else (prediction, target)
            return _value(self.loss(*pair, *extra))

        twin = copy(self)
        twin.loss, twin.gradient = loss, None
        return twin

    def overwritten(self, layout: Layout, point: np.ndarray) -> list[str]:
        """The names of the arguments that a call changes in place."""
        arguments = _arguments(layout, point)
        _call(self.loss, "it", layout, point, arguments)
        return [
            slot.argument.name
            for slot, after, before in zip(
                layout.slots, arguments, _arguments(layout, point), strict=True
            )
            if not np.array_equal(to_numpy(after), to_numpy(before))
        ]


def _value(result: Any) -> Any:
    """A pair is a value and a gradient, as SciPy's minimisers and JAX have it."""
    return result[0] if isinstance(result, tuple) and len(result) == 2 else result


def _checked(name: str, function: Any, objective: Objective) -> Any:
    if not callable(function):
        raise TypeError(f"{name} must be callable, not {function!r} ({type(function).__name__})")
    try:
        signature = inspect.signature(getattr(function, "forward", function), follow_wrapped=False)
    except ValueError:  # a builtin does not tell
        return function
    try:
        signature.bind(*objective.arguments)
    except TypeError as error:
        raise InputError(
            f"{objective.name} calls {objective.call}, but {name} takes {signature}: {error}. "
            "Wrap it in a lambda that takes these arguments."
        ) from None
    return function


def _arguments(layout: Layout, point: np.ndarray) -> list[Any]:
    return [k.make(values) for k, values in zip(layout.kinds, layout.values(point), strict=True)]


def _call(
    function: Callable[..., Any], who: str, layout: Layout, point: np.ndarray, arguments: list[Any]
) -> Any:
    try:
        return function(*arguments)
    except Exception as error:
        what = f"{who} raises {type(error).__name__} inside the domain: {error}"
        raise Failure(f"raises {type(error).__name__}", what, layout, point[None]) from error


def _numbers(result: Any, who: str, layout: Layout, point: np.ndarray) -> np.ndarray:
    try:
        if type_name(result).startswith(("float", "bfloat", "int", "uint", "bool")):
            return to_numpy(result)
    except (TypeError, ValueError, RuntimeError):
        pass  # a ragged list, say
    what = f"{who} returns {result!r:.60} ({type(result).__name__}), which is not a real number"
    raise Failure("type", what, layout, point[None])
