"""The user's number types and array libraries. PyTorch and JAX are never imported here."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from lossproof.errors import InputError


class Precision(NamedTuple):
    name: str
    digits: int  # binary
    smallest: float  # normal number
    largest: float

    @property
    def eps(self) -> float:
        return 2.0 ** (1 - self.digits)

    def slack(self, count: int) -> float:
        """The relative error allowed in a sum of `count` terms of a few operations each.

        The libraries add up 16-bit floats in 32 bits, so there the count does not matter.
        """
        return self.eps * (3 if self.digits < 24 else 12 + math.sqrt(count))

    def rounded(self, values: np.ndarray) -> np.ndarray:
        if self.digits == 53:
            return values
        exponent = np.frexp(np.maximum(np.abs(values), self.smallest))[1] - self.digits
        return np.ldexp(np.rint(np.ldexp(values, -exponent)), exponent)


FLOATS = {
    precision.name: precision
    for precision in (
        Precision("float64", 53, 2.0**-1022, 1.79e308),
        Precision("float32", 24, 2.0**-126, 3.4e38),
        Precision("float16", 11, 2.0**-14, 65504.0),
        Precision("bfloat16", 8, 2.0**-126, 3.38e38),
    )
}


def coarsest(names: Iterable[str]) -> Precision:
    """The digits and the range that all of these types have. Integers do not count."""
    floats = [FLOATS["float64"], *(FLOATS[name] for name in names if name in FLOATS)]
    narrowest = min(floats, key=lambda precision: precision.largest)
    fewest = min(floats, key=lambda precision: precision.digits)
    return fewest._replace(smallest=narrowest.smallest, largest=narrowest.largest)


def roundings(value: float, most: int = 17) -> list[float]:
    """The value to one digit, to two, and so on."""
    return [float(f"{value:.{digits}g}") for digits in range(1, most + 1)]


def type_name(array: Any) -> str:
    return _dtype_name(array.dtype if hasattr(array, "dtype") else np.asarray(array).dtype)


@cache  # NumPy works out a name anew each time
def _dtype_name(dtype: Any) -> str:
    return str(getattr(dtype, "name", dtype)).removeprefix("torch.").lower()


def autodiff_library(array: Any) -> str:
    """The array's library, if that can differentiate."""
    if hasattr(array, "new_tensor"):
        return "PyTorch"
    return "JAX" if type(array).__module__.startswith("jax") else ""


def to_numpy(array: Any) -> np.ndarray:
    if hasattr(array, "detach"):
        array = array.item() if array.ndim == 0 else array.detach().cpu().double().numpy()
    return np.asarray(array, dtype=float)


@dataclass(frozen=True)
class ArrayType:
    """Makes arrays of the library and the type of an example."""

    example: Any
    name: str

    @classmethod
    def of(cls, example: Any, role: str = "") -> ArrayType:
        name = type_name(example)
        if not name.startswith(("bool", "int", "uint", *FLOATS, "float128")):
            raise InputError(f"like: the {role} must hold real numbers, not {name}")
        return cls(example, name)

    @cached_property
    def integers(self) -> tuple[int, int] | None:
        """The range of an integer type."""
        if "float" in self.name:
            return None
        return (0, 1) if "bool" in self.name else (np.iinfo(self.name).min, np.iinfo(self.name).max)

    def of_type(self, name: str) -> ArrayType:
        return ArrayType(self.example, name)

    def make(self, values: np.ndarray) -> Any:
        """Always a fresh array, so that a callable may overwrite it."""
        example, name = self.example, self.name
        if hasattr(example, "new_tensor"):
            made = example.new_tensor(values, dtype=getattr(sys.modules["torch"], name))
            made.requires_grad_(example.requires_grad and "float" in name)
            return made if example.is_leaf else made.clone()
        if isinstance(example, list | tuple | int | float):
            return values.astype(name).tolist()
        if hasattr(example, "iloc"):
            return type(example)(values.astype(name))
        typed = values.astype(example.dtype if name == type_name(example) else name)
        if autodiff_library(example):
            return sys.modules["jax"].device_put(typed)
        return getattr(example, "__array_namespace__", lambda: np)().asarray(typed)
