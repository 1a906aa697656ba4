"""How the callable takes its arguments, and all that its signature and `like` show."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import sympy as sp

from lossproof.errors import InputError
from lossproof.losscheck.arrays import ArrayType, to_numpy, type_name
from lossproof.losscheck.domain import argument_interval, hyperparameter_interval
from lossproof.losscheck.layout import Labels, Layout
from lossproof.losscheck.objective import Objective

# What code calls the things that a derivation has other names for.
_SYNONYMS = {
    **dict.fromkeys(("y_true", "targets", "label", "labels"), "target"),
    **dict.fromkeys(("quantile", "q", "temperature"), "tau"),
    "total_count": "r",
    "df": "nu",
    "scale": "s",
    "power": "p",
}
_OFF_DEFAULT = 0.3  # how far a value that the check supplies lies from the default, often 1


@dataclass(frozen=True)
class Call:
    values: Mapping[str, Any]  # an example or a setting for each parameter, in their order
    arrays: tuple[str, ...]  # the parameters that take the objective's arguments, and any mask
    keywords: frozenset[str]

    def __call__(self, function: Callable[..., Any], *arrays: Any) -> Any:
        values = {**self.values, **dict(zip(self.arrays, arrays, strict=True))}
        by_name = {name: values.pop(name) for name in self.keywords}
        return function(*values.values(), **by_name)

    def check(self, role: str, function: Any, objective: Objective) -> None:
        if not callable(function):
            raise TypeError(
                f"{role} must be callable, not {function!r} ({type(function).__name__})"
            )
        if signature := _signature(function):
            try:
                self(signature.bind, *self.arrays)
            except TypeError as error:
                more = " and more from like" if len(self.values) > len(objective.arguments) else ""
                raise InputError(
                    f"{objective.name} calls {objective.call}{more}, but {role} takes {signature}: "
                    f"{error}. Wrap it in a lambda that takes these arguments."
                ) from None


def without_optional(objective: Objective, loss: Any, like: Any) -> Objective:
    """Such as the weights of a diffusion loss, which most code leaves at 1."""
    *arguments, last = objective.arguments
    if last.default is None:
        return objective
    taken = [p for p in _parameters(loss) if p.default is p.empty]
    if isinstance(like, tuple | list | Mapping):
        taken = [u for u in getattr(like, "values", lambda: like)() if _is_array(u)]
        taken = taken[:-1] if len(taken) > len(arguments) and _is_mask(taken[-1]) else taken
    if len(taken) > len(arguments):
        return objective
    position, value = len(arguments), sp.Float(last.default)
    return replace(
        objective,
        expression=objective.mapped(position, lambda _: value),
        arguments=tuple(arguments),
        conditions=tuple(c for c in objective.conditions if not c.has(objective.entry(position))),
        variant=f"every {last.name} at {last.default:g}",
    )


def plan_call(loss: Any, objective: Objective, like: Any, fixed: Mapping[str, float]) -> Call:
    """A parameter with an argument's name gets that argument. The others go in order."""
    wanted = [argument.name for argument in objective.arguments]
    symbols = {symbol.name: symbol for symbol in objective.hyperparameters}
    parameters = _parameters(loss)
    positional = [p.name for p in parameters if p.kind < p.VAR_POSITIONAL]
    required = [p.name for p in parameters if p.default is p.empty and "*" not in str(p)]
    names = list(dict.fromkeys(positional + required))
    if isinstance(like, Mapping):
        values, keywords = dict(like), set(like)
    elif like is None or isinstance(like, tuple | list):
        examples = [np.zeros(1)] * len(wanted) if like is None else like
        unnamed = (f"argument {n + 1}" for n in range(len(names), len(examples)))
        values = dict(zip([*names, *unnamed], examples, strict=False))
        keywords = set(values) & set(required) - set(positional)
    else:
        values, keywords = {}, set()

    candidates = [u for u, v in values.items() if _is_array(v) or _meant(u, symbols) is None]
    known = {name: name for name in wanted}
    if objective.target is not None:
        known.setdefault("target", wanted[objective.target])
    named = {known.get(_meant(name, known) or ""): name for name in candidates}
    others = [name for name in candidates if name not in map(named.get, wanted)]
    if len(candidates) < len(wanted):
        given = f"{len(candidates)} of them" if values else f"one {type(like).__name__}"
        raise InputError(
            f"like must be a tuple of {len(wanted)} example arguments for {objective.name}, "
            f"({', '.join(wanted)}), or a dict of them, not {given}"
        )
    arrays = [named.get(name) or others.pop(0) for name in wanted]
    arrays += [name for name in others if _is_array(values[name])]

    for name in required:
        if name not in values and (symbol := symbols.get(_meant(name, symbols) or "")) is not None:
            values[name] = fixed.get(symbol.name, _supplied_value(objective, symbol))
            keywords.add(name)
    return Call(values, tuple(arrays), frozenset(keywords))


def settings_of(loss: Any, call: Call) -> dict[str, float]:
    """The numbers that the callable is given, has as defaults, or reads, by name."""
    found: dict[str, Any] = {}
    body = inspect.unwrap(getattr(loss, "forward", loss))
    body = body if inspect.isroutine(body) else body.__call__
    if hasattr(body, "__code__"):
        outer, owner = inspect.getclosurevars(body), getattr(body, "__self__", None)
        found |= {name.lower(): value for name, value in outer.globals.items()} | {
            **outer.nonlocals
        }
        found |= {u: getattr(owner, u) for u in body.__code__.co_names if hasattr(owner, u)}
    found |= {p.name: p.default for p in _parameters(loss)}
    found |= call.values
    numbers = {u: v for u, v in found.items() if isinstance(v, Real) and not isinstance(v, bool)}
    numbers = {u: v for u, v in numbers.items() if u not in call.arrays}
    return {name: float(v) for u, v in numbers.items() for name in (_SYNONYMS.get(u, u), u)}


def layout_like(objective: Objective, call: Call, ignore_index: float | None) -> Layout:
    """The examples' shapes and types. The layout's objective has any masks that they show."""
    examples = [call.values[name] for name in call.arrays]
    names = [argument.name for argument in objective.arguments]
    names += call.arrays[len(names) :]
    types = [ArrayType.of(example, name) for example, name in zip(examples, names, strict=True)]
    shapes = [tuple(np.shape(example)) for example in examples]
    for position, (name, shape) in enumerate(zip(names, shapes, strict=True)):
        if 0 in shape:
            raise InputError(f"like: the {name} is empty: its shape is {shape}")
        if position > objective.anchor:
            objective = _with_zeros(objective, position, name, examples[position])

    labels, target = Labels(), objective.target
    if target is None:
        return Layout(objective, types, shapes, labels)
    if objective.classes and shapes[0] == shapes[target] and len(shapes[0]) > 1:
        shapes[target] = shapes[target][:-1]
        return Layout(objective, types, shapes, Labels(one_hot=True))
    seen, fill = to_numpy(examples[target]), None
    low, high = argument_interval(objective, target, {})[:2]
    if objective.classes:
        count = math.prod(shapes[0]) // math.prod(shapes[target])
        labels = Labels(first=int(seen.max() == count and not np.any(seen == 0)))
        low, high = 0, count + labels.first - 1
    inside = (seen >= low) & (seen <= high)
    if inside.any() and len(outside := np.unique(seen[~inside])) == 1:
        fill = float(outside[0])
    elif objective.classes and ignore_index is not None and low <= ignore_index <= high:
        inside, fill = seen != ignore_index, ignore_index
        label = int(fill) + objective.classes.first - labels.first
        conditions = (*objective.conditions, sp.Ne(objective.entry(target), label))
        objective = replace(objective, conditions=conditions)
    if fill is not None:
        objective = objective.with_mask("padding", objective.arguments[target].axes, fill)
        types, shapes = [*types, ArrayType.of(inside)], [*shapes, shapes[target]]
    return Layout(objective, types, shapes, labels)


def _with_zeros(objective: Objective, position: int, name: str, example: Any) -> Objective:
    """An array beyond the arguments is a mask. Weights may be one too, or may have zeros."""
    if position < len(objective.arguments) and objective.arguments[position].learned:
        return objective
    values, arguments = set(np.unique(to_numpy(example))), list(objective.arguments)
    if position == len(arguments):
        if not values <= {0, 1}:
            raise InputError(
                f"like: {objective.name} calls {objective.call}, so {name} can only be a mask, "
                "but it holds other values than 0 and 1"
            )
        axes = arguments[objective.anchor].axes
        return objective.with_mask(name, axes[:1] if np.ndim(example) == 1 else axes, None)
    if _is_mask(example):
        arguments[position] = replace(arguments[position], is_mask=True)
    elif 0 in values and len(values) > 1 and arguments[position].written.is_positive:
        arguments[position] = replace(arguments[position], written=sp.Dummy(nonnegative=True))
    else:
        return objective
    positive = objective.entry(position) > 0
    conditions = tuple(condition for condition in objective.conditions if condition != positive)
    return replace(objective, arguments=tuple(arguments), conditions=conditions)


def _is_mask(example: Any) -> bool:
    return type_name(example) == "bool" or set(np.unique(to_numpy(example))) == {0, 1}


def _supplied_value(objective: Objective, symbol: sp.Symbol) -> float:
    value, interval = objective.hyperparameters[symbol], hyperparameter_interval(objective, symbol)
    if value is not None and symbol in objective.pinned:
        return value
    position = 0 if value is None else interval.position(value)
    return float(f"{interval.at(position + _OFF_DEFAULT):.3g}")


def _meant(parameter: str, names: Any) -> str | None:
    return next((u for u in (parameter, _SYNONYMS.get(parameter)) if u in names), None)


def _is_array(value: Any) -> bool:
    return np.ndim(value) > 0


def _parameters(function: Any) -> list[inspect.Parameter]:
    """Behind a decorator that passes everything on, such as `jax.jit`, those that it wraps."""
    signature = _signature(function)
    if signature and any(p.kind is p.VAR_POSITIONAL for p in signature.parameters.values()):
        signature = _signature(function, wrapped=True)
    return list(signature.parameters.values()) if signature else []


def _signature(function: Any, *, wrapped: bool = False) -> inspect.Signature | None:
    with suppress(TypeError, ValueError):  # a builtin does not tell
        return inspect.signature(getattr(function, "forward", function), follow_wrapped=wrapped)
    return None
