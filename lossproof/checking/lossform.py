"""Which parts of a line are the arguments of a coded loss."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from sympy import Expr, Symbol

from lossproof.errors import InputError


@dataclass(frozen=True)
class LossForm:
    """The call is `loss(prediction, *further_predictions, target, *extra)`."""

    step: str
    prediction: Expr
    further_predictions: tuple[Expr, ...] = ()
    target: Expr | None = None
    extra: tuple[Expr, ...] = ()
    names: tuple[str, ...] = ()
    fixed: Mapping[str, float] = field(default_factory=dict)
    defaults: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        step: str,
        prediction: Any,
        target: Any = None,
        extra: Any = (),
        names: Any = (),
        fixed: Any = None,
        defaults: Any = None,
    ) -> LossForm:
        """From what a user wrote."""
        predictions, targets = _parts("prediction", prediction), _parts("target", target)
        if not predictions or len(targets) > 1:
            raise InputError("a loss takes one prediction or more, and one target or none")
        form = cls(
            step,
            predictions[0],
            predictions[1:],
            targets[0] if targets else None,
            _parts("extra", extra),
            tuple(map(str, names)),
            by_name("fixed", fixed),
            by_name("defaults", defaults),
        )
        count = len(form.arguments)
        if len(set(form.arguments)) < count:
            raise InputError(f"the arguments of a loss must differ, but they are {form.arguments}")
        if names and (isinstance(names, str) or not len(set(names)) == len(names) == count):
            raise InputError(f"names must be {count} different names, not {names!r}")
        return form

    @property
    def predictions(self) -> tuple[Expr, ...]:
        return self.prediction, *self.further_predictions

    @property
    def arguments(self) -> tuple[Expr, ...]:
        target = () if self.target is None else (self.target,)
        return *self.predictions, *target, *self.extra


def by_name(option: str, values: Any) -> dict[str, float]:
    """Hyperparameters, which a user may give by symbol or by name."""
    if values is None:
        return {}
    if not isinstance(values, Mapping):
        raise TypeError(f'{option} must be a mapping such as {{"delta": 1.35}}, not {values!r}')
    for key, value in values.items():
        is_number = value.is_comparable if isinstance(value, Expr) else isinstance(value, Real)
        if not isinstance(key, str | Symbol) or not is_number:
            raise InputError(f"{option} maps symbols to real numbers, not {key} to {value!r}")
    return {str(key): float(value) for key, value in values.items()}


def _parts(role: str, given: Any) -> tuple[Expr, ...]:
    if given is None:
        return ()
    parts = tuple(given) if isinstance(given, tuple | list) else (given,)
    for part in parts:
        if not isinstance(part, Expr):
            kind = type(part).__name__
            raise TypeError(f"{role} must be an expression like y[i], not {part!r} ({kind})")
    return parts
