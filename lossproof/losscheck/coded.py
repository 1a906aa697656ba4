"""The user's callable: hand it fresh arrays, read what it returns, and differentiate it."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import cache, partial
from typing import Any

import numpy as np

from lossproof.losscheck.arrays import autodiff_library, to_numpy, type_name
from lossproof.losscheck.calling import Call
from lossproof.losscheck.layout import Layout, Slot

SUPPLIED = "the supplied gradient"


class Failure(Exception):
    """One point where the callable breaks, or two that it rates wrongly, the better one first."""

    def __init__(
        self, kind: str, what: str, layout: Layout, points: np.ndarray, slip: str = ""
    ) -> None:
        super().__init__(what)
        self.kind, self.what, self.layout, self.points, self.slip = kind, what, layout, points, slip
        self.misranks = kind in ("reversed", "tied")


class CodedLoss:
    def __init__(self, loss: Any, gradient: Any, call: Call) -> None:
        self.loss: Callable[..., Any] = partial(call, loss)
        self.supplied = partial(call, gradient) if gradient else None
        self.differentiate = gradient is not False
        self.returns_type, self.returns_library, self.returns_array = "float64", "", False
        self._derivatives = cache(self._jax_derivative)

    def compile(self) -> None:
        """With JAX, as training does. Otherwise it compiles each operation for each shape."""
        self.loss = _jitted(self.loss)

    def at(self, layout: Layout, point: np.ndarray) -> tuple[float, float]:
        """The loss and its size. An array of losses is added up."""
        whole = _call(self.loss, "it", layout, point)
        result = _value(whole)
        if self.differentiate and not self.supplied and _has_gradient(whole, layout):
            self.supplied = partial(_second, self.loss)
        losses = _numbers(result, "it", layout, point)
        self.returns_type, self.returns_library = type_name(result), autodiff_library(result)
        self.returns_array |= losses.size > 1
        if np.isnan(total := losses.sum()):
            raise Failure("nan", "it returns NaN inside the domain", layout, point[None])
        return total, np.abs(losses).sum()

    def gradients(self, layout: Layout, point: np.ndarray) -> dict[tuple[str, Slot], np.ndarray]:
        """Each gradient that can be had, by its source and argument."""
        learned = [slot for slot in layout.slots if slot.argument.learned]
        found: dict[tuple[str, Slot], Any] = {}
        if self.supplied:
            result = _call(self.supplied, SUPPLIED, layout, point, "gradient")
            several = isinstance(result, tuple) and len(result) <= len(learned)
            parts = zip(learned, result if several else [result], strict=False)
            found |= {(SUPPLIED, slot): part for slot, part in parts}
        if slots := self._differentiable(layout, point):
            who, positions = f"{self.returns_library}'s gradient", map(layout.slots.index, slots)
            autodiff = self._by_torch if self.returns_library == "PyTorch" else self._by_jax
            result = _call(partial(autodiff, tuple(positions)), who, layout, point, "gradient")
            found |= {(who, slot): part for slot, part in zip(slots, result, strict=True)}
        for (who, slot), part in found.items():
            values, name = _numbers(part, who, layout, point), slot.argument.name
            if values.size != slot.places.size:
                what = (
                    f"the gradient has shape {values.shape}, but the {name} has {slot.places.shape}"
                )
                raise Failure("gradient", what, layout, point[None])
            found[who, slot] = values.ravel()
        return found

    def values_only(self, *, swapped: bool = False) -> CodedLoss:
        twin = copy(self)
        twin.supplied, twin.differentiate = None, False
        if swapped:
            twin.loss = lambda first, second, *rest: self.loss(second, first, *rest)
        return twin

    def overwritten(self, layout: Layout, point: np.ndarray) -> list[str]:
        """The names of the arguments that a call changes in place."""
        arguments = _arguments(layout, point)
        self.loss(*arguments)
        triples = zip(layout.slots, arguments, _arguments(layout, point), strict=False)
        return [
            slot.argument.name
            for slot, after, before in triples
            if not np.array_equal(to_numpy(after), to_numpy(before), equal_nan=True)
        ]

    def _differentiable(self, layout: Layout, point: np.ndarray) -> list[Slot]:
        floats = [s for s in layout.slots if s.argument.learned and not s.type.integers]
        if not self.differentiate:
            return []
        if self.returns_library == "JAX" and not autodiff_library(layout.types[0].example):
            with suppress(TypeError, IndexError):  # on NumPy's arrays, the code may use NumPy too
                sys.modules["jax"].eval_shape(
                    lambda *u: _value(self.loss(*u)), *_arguments(layout, point)
                )
                return [s for s in floats if isinstance(s.type.example, np.ndarray)]
        if self.returns_library:
            return [s for s in floats if autodiff_library(s.type.example) == self.returns_library]
        if not self.supplied and any(getattr(s.type.example, "requires_grad", 0) for s in floats):
            what = "it returns no tensor, so no gradient flows, though `like` requires one"
            raise Failure("gradient", what, layout, point[None])
        return []

    def _by_torch(self, positions: Sequence[int], *arguments: Any) -> Sequence[Any]:
        torch = sys.modules["torch"]
        leaves = {n: arguments[n].detach().requires_grad_() for n in positions}
        with torch.enable_grad():
            # A model's output is no leaf, and may be changed in place.
            passed = (leaves[n].clone() if n in leaves else u for n, u in enumerate(arguments))
            total = _value(self.loss(*passed)).sum()
        if not total.requires_grad:
            return [torch.zeros_like(leaf) for leaf in leaves.values()]
        return torch.autograd.grad(total, list(leaves.values()), materialize_grads=True)

    def _by_jax(self, positions: tuple[int, ...], *arguments: Any) -> Sequence[Any]:
        return self._derivatives(positions)(*arguments)

    def _jax_derivative(self, positions: tuple[int, ...]) -> Callable[..., Any]:
        return _jitted(sys.modules["jax"].grad(lambda *u: _value(self.loss(*u)).sum(), positions))


def _jitted(function: Callable[..., Any]) -> Callable[..., Any]:
    quickest = sys.modules["jax"].jit(lambda *arguments: function(*arguments))

    def call(*arguments: Any) -> Any:
        nonlocal quickest
        with suppress(Exception):
            return quickest(*arguments)
        result = function(*arguments)  # code that branches on values cannot be compiled
        quickest = function
        return result

    return call


def _value(result: Any) -> Any:
    """The loss may come with a gradient, or with its parts and other things to log."""
    if isinstance(result, Mapping):
        return result.get("loss", result)
    return result[0] if isinstance(result, tuple) and result else result


def _has_gradient(result: Any, layout: Layout) -> bool:
    """A pair may be a value and a gradient, as SciPy's minimisers and JAX have it."""
    if not isinstance(result, tuple) or len(result) != 2 or isinstance(result[1], Mapping):
        return False
    first = result[1][0] if isinstance(result[1], tuple) else result[1]
    fits = np.ndim(result[0]) == 0 and math.prod(np.shape(first)) == layout.slots[0].places.size
    return fits or not autodiff_library(result[0])


def _second(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments)[1]


def _arguments(layout: Layout, point: np.ndarray) -> list[Any]:
    return [u.make(values) for u, values in zip(layout.types, layout.values(point), strict=False)]


def _call(
    function: Callable[..., Any], who: str, layout: Layout, point: np.ndarray, kind: str = ""
) -> Any:
    arguments = _arguments(layout, point)
    try:
        return function(*arguments)
    except Exception as error:
        raised = f"raises {type(error).__name__}"
        what = f"{who} {raised} inside the domain: {error}"
        raise Failure(kind or raised, what, layout, point[None]) from error


def _numbers(result: Any, who: str, layout: Layout, point: np.ndarray) -> np.ndarray:
    with suppress(TypeError, ValueError, RuntimeError):  # a ragged list, say
        if type_name(result).startswith(("float", "bfloat", "int", "uint", "bool")):
            return to_numpy(result)
    what = f"{who} returns {result!r:.60} ({type(result).__name__}), which is not a real number"
    raise Failure("type", what, layout, point[None])
