"""Check the arguments, and put the rows in an order that owes nothing to the one they came in."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from numerics.auditing.thresholds import RowCount
from numerics.inputs import (
    Array,
    Indices,
    Mask,
    column_labels,
    real_array,
    require_aligned,
    require_finite,
)

MAX_INPUTS = 1000
MAX_MAGNITUDE = 1e50
CHUNK_ROWS = 8192
_PARTS = ("x", "y", "prediction", "time")


@dataclass(frozen=True)
class AuditRows:
    """A data set. `x` is the caller's own array, and `index` says which of its rows these are."""

    x: Array
    names: tuple[str, ...]
    index: Indices
    y: Array
    prediction: Array | None
    time: Array | None
    group: Indices | None
    grouped_by: str | None = None  # what the rows of a group share, if the caller gave no groups

    def __len__(self) -> int:
        return len(self.y)

    def inputs(self, which: Indices | slice = slice(None)) -> Array:
        return self.x.take(self.index[which], axis=0)

    def take(self, which: Indices | Mask | slice) -> "AuditRows":
        if isinstance(which, slice) and which.indices(len(self)) == (0, len(self), 1):
            return self  # with what it has cached
        return replace(
            self,
            index=self.index[which],
            y=self.y[which],
            prediction=None if self.prediction is None else self.prediction[which],
            time=None if self.time is None else self.time[which],
            group=None if self.group is None else self.group[which],
        )

    @cached_property
    def by_time(self) -> Indices | None:
        return None if self.time is None else np.argsort(self.time, kind="stable")


def checked_rows(
    x: Any, y: Any, prediction: Any, time: Any, group: Any = None, *, of: str = ""
) -> AuditRows:
    require_aligned(x=x, y=y, prediction=prediction, time=time, group=group)
    inputs, names = _named_inputs(f"{of}x", x)
    rows, width = inputs.shape
    if not inputs.size:
        raise ValueError(f"{of}x is empty: its shape is {inputs.shape}")
    if width > MAX_INPUTS:
        raise ValueError(f"{of}x has {width} columns; the audit takes at most {MAX_INPUTS}")
    _require_in_range(f"{of}x", inputs)
    return AuditRows(
        inputs,
        names,
        np.arange(rows),
        _one_a_row(f"{of}y", y, rows),
        None if prediction is None else _one_a_row(f"{of}prediction", prediction, rows),
        None if time is None else _one_a_row(f"{of}time", time, rows),
        None if group is None else _group_numbers(group, rows),
    )


def checked_test_rows(test: Any, training: AuditRows, *, by_name: bool) -> AuditRows:
    if isinstance(test, tuple | list) and 2 <= len(test) <= len(_PARTS):
        test = dict(zip(_PARTS, test, strict=False))
    if not (isinstance(test, Mapping) and {"x", "y"} <= set(test) <= set(_PARTS)):
        raise TypeError(
            "test must be (x, y), (x, y, prediction), (x, y, prediction, time) or a dict with "
            f"those keys, but it is a {type(test).__name__} of another form"
        )
    x = test["x"]
    if by_name and has_names(x):
        labels = {str(label): label for label in x}
        if missing := [name for name in training.names if name not in labels]:
            raise ValueError(f"test x lacks the columns {missing}; it has {list(labels)}")
        wanted = [labels[name] for name in training.names]
        x = {label: x[label] for label in wanted} if isinstance(x, Mapping) else x[wanted]
    rows = checked_rows(x, test["y"], test.get("prediction"), test.get("time"), of="test ")
    if len(rows.names) != len(training.names):
        raise ValueError(f"test x has {len(rows.names)} columns, but x has {len(training.names)}")
    return replace(rows, names=training.names)


def has_names(x: Any) -> bool:
    return isinstance(x, Mapping) or hasattr(x, "columns")


class Fingerprint:
    """One number a row, equal for equal rows, and unchanged by units or the columns' order."""

    def __init__(self, rows: AuditRows) -> None:
        self._y_centre, self._y_scale = rows.y.mean(), rows.y.std()
        self._centres = rows.x.mean(axis=0)
        target = (rows.y - self._y_centre) / self._y_scale
        squares, products = np.zeros((2, len(rows.names)))
        for part in chunks(len(rows)):
            centred = rows.inputs(part) - self._centres
            squares += np.einsum("ij,ij->j", centred, centred)
            products += target[part] @ centred
        scales = np.sqrt(squares / len(rows))
        scales[(rows.x == rows.x[0]).all(axis=0)] = np.inf
        correlations = products / len(rows) / scales
        order = np.argsort(-np.abs(correlations).round(10), kind="stable")
        self.varying = order[np.isfinite(scales[order])]  # the inputs, most telling first
        weights = np.zeros(len(scales))
        weights[self.varying] = np.random.default_rng(0).uniform(1, 2, len(self.varying))
        self._weights = np.where(correlations < -1e-10, -weights, weights) / scales

    def of_inputs(self, rows: AuditRows) -> Array:
        # Not a matrix product: BLAS may round equal rows differently.
        parts = (rows.inputs(part) - self._centres for part in chunks(len(rows)))
        return np.concatenate([(part * self._weights).sum(axis=1) for part in parts])

    def of_rows(self, inputs: Array, y: Array) -> Array:
        return inputs + (y - self._y_centre) / self._y_scale


def shuffled(rows: AuditRows, fingerprint: Fingerprint) -> tuple[AuditRows, Array]:
    """Return the rows in a random order that is the same however they came, and their x keys.

    From here on, any first so many rows are a fair and repeatable sample.
    """
    x_keys = fingerprint.of_inputs(rows)
    keys = fingerprint.of_rows(x_keys, rows.y)
    order = np.argsort(keys)
    others = [values for values in (rows.prediction, rows.time) if values is not None]
    if others and not np.diff(keys[order]).all():
        order = np.lexsort((*others, keys))
    np.random.default_rng(0).shuffle(order)
    return rows.take(order), x_keys[order]


def with_extremes_first(rows: AuditRows) -> AuditRows:
    """Move each input's least and greatest rows into the sample, which then spans all the rest."""
    if len(rows) <= RowCount.SAMPLE:
        return rows
    ends = np.zeros(len(rows), bool)
    for end in (rows.x.min(axis=0), rows.x.max(axis=0)):
        ends[(rows.x == end)[rows.index].argmax(axis=0)] = True
    order = np.argsort(~ends, kind="stable")
    np.random.default_rng(0).shuffle(order[: RowCount.SAMPLE])
    return rows.take(order)


def chunks(rows: int, *, start: int = 0) -> list[slice]:
    return [slice(first, first + CHUNK_ROWS) for first in range(start, rows, CHUNK_ROWS)]


def _named_inputs(name: str, x: Any) -> tuple[Array, tuple[str, ...]]:
    if has_names(x):
        labels = list(x)
        if len(set(map(str, labels))) < len(labels):
            raise ValueError(f"{name} has two columns of one name: {labels}")
        if not labels:
            raise ValueError(f"{name} has no columns")
        inputs = np.empty((np.size(x[labels[0]]), len(labels)))
        for j, label in enumerate(labels):
            inputs[:, j] = _one_a_row(f"{name}[{label!r}]", x[label], len(inputs))
        return inputs, tuple(map(str, labels))
    inputs = _numbers(name, x, row_axis=-2)
    if inputs.ndim == 1:
        return inputs[:, None], tuple(map(str, column_labels(x) or ["x"]))
    if inputs.ndim != 2:
        raise ValueError(f"{name} must be (rows,) or (rows, inputs), not {inputs.shape}")
    width = inputs.shape[1]
    return inputs, ("x",) if width == 1 else tuple(f"x[:, {j}]" for j in range(width))


def _one_a_row(name: str, value: Any, rows: int) -> Array:
    array = _numbers(name, value, row_axis=-1)
    if array.shape not in ((rows,), (rows, 1)):
        raise ValueError(
            f"{name} has shape {array.shape}, but must have one value a row: ({rows},)"
        )
    _require_in_range(name, array.reshape(rows))
    return array.reshape(rows)


def _group_numbers(group: Any, rows: int) -> Indices:
    labels = np.asarray(group)
    if labels.shape not in ((rows,), (rows, 1)):
        raise ValueError(
            f"group has shape {labels.shape}, but must have one label a row: ({rows},)"
        )
    labels = labels.reshape(rows)
    if labels.dtype == object:
        labels = labels.astype(str)
        missing = np.isin(labels, ("None", "nan", "<NA>", "NaT"))
    else:
        missing = labels != labels
    if missing.any():
        raise ValueError(f"group is missing at row {missing.argmax()}")
    distinct, numbers = np.unique(labels, return_inverse=True)
    if len(distinct) == 1:
        raise ValueError("group is the same in every row, so there are no groups to compare")
    return numbers


def _require_in_range(name: str, array: Array) -> None:
    largest = np.maximum(array.max(axis=0, initial=0), -array.min(axis=0, initial=0))
    for size in np.ravel(largest):
        if size and not 1 / MAX_MAGNITUDE <= size <= MAX_MAGNITUDE:
            require_finite(name, array, row_axis=-array.ndim)
            raise ValueError(f"{name} reaches {size:g}, whose powers leave float64; rescale it")


def _numbers(name: str, value: Any, *, row_axis: int) -> Array:
    """Like `real_array`, but dates and durations become seconds."""
    if getattr(getattr(value, "dtype", None), "kind", "") in ("M", "m") or _holds_dates(value):
        unit = "timedelta64[us]" if np.asarray(value).dtype.kind == "m" else "datetime64[us]"
        moments = np.asarray(value, dtype=unit)
        return np.where(np.isnat(moments), np.nan, moments.astype(np.int64) / 1e6)
    return real_array(name, value, row_axis=row_axis)


def _holds_dates(value: Any) -> bool:
    return hasattr(next(iter(value), None), "toordinal") if np.iterable(value) else False
