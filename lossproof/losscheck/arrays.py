"""The user's number types and array libraries. PyTorch and JAX are never imported here."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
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


def type_name(array: Any) -> str:
    dtype = array.dtype if hasattr(array, "dtype") else np.asarray(array).dtype
    return str(getattr(dtype, "name", dtype)).removeprefix("torch.").lower()


def to_numpy(array: Any) -> np.ndarray:
    if hasattr(array, "detach"):
        array = array.detach().cpu().double().numpy()
    return np.asarray(array, dtype=float)


@dataclass(frozen=True)
class Kind:
    """Makes arrays of the library and the type of an example."""

    example: Any
    name: str

    @classmethod
    def of(cls, example: Any, role: str) -> Kind:
        name = type_name(example)
        if not name.startswith(("bool", "int", "uint", *FLOATS, "float128")):
            raise InputError(f"like: the {role} must hold real numbers, not {name}")
        return cls(example, name)

    @property
    def integers(self) -> tuple[int, int] | None:
        """The range of an integer type."""
        if "float" in self.name:
            return None
        return (0, 1) if "bool" in self.name else (np.iinfo(self.name).min, np.iinfo(self.name).max)

    def as_floats(self) -> Kind:
        if not self.integers:
            return self
        if hasattr(self.example, "new_tensor"):
            return Kind.of(self.example.float(), "")
        return Kind(self.example, "float64")

    def make(self, values: np.ndarray) -> Any:
        """Always a fresh array, so that a callable may overwrite it."""
        example, name = self.example, self.name
        if hasattr(example, "new_tensor"):
            return example.new_tensor(values, requires_grad=example.requires_grad)
        if isinstance(example, list | tuple | int | float):
            return values.astype(name).tolist()
        if hasattr(example, "iloc"):
            return type(example)(values.astype(name))
        typed = values.astype(example.dtype if name == type_name(example) else name)
        return getattr(example, "__array_namespace__", lambda: np)().asarray(typed)
