"""Input validation: turn what users pass into float64 arrays, or say what is wrong and where."""

import math
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]


def real_array(name: str, value: Any, *, row_axis: int = -1, convert: bool = True) -> Array:
    """Return `value` as float64, without a copy if it is that already.

    With `convert` off, other real types stay as they are, for a caller that reads in blocks.
    """
    if type(value) is np.ndarray and value.dtype == np.float64:
        return value
    if hasattr(value, "toarray"):
        raise TypeError(f"{name} is a sparse matrix; pass {name}.toarray()")
    if isinstance(value, list | tuple) and np.ma.MaskedArray in set(map(type, value)):
        value = np.ma.array(value)  # np.asarray would drop the masks
    if hasattr(value, "mask") and np.ma.isMaskedArray(value) and value.mask.any():
        raise ValueError(
            f"{name} is masked at {_first(np.ma.getmaskarray(value), row_axis)}; "
            "drop the masked rows, or fill them and give them weight 0"
        )
    is_frame = hasattr(value, "iloc") and value.ndim == 2
    if is_frame and all(dtype.kind in "biuf" for dtype in value.dtypes):
        for column, dtype in enumerate(value.dtypes):
            if dtype in (np.int64, np.uint64):
                _require_room(f"column {column} of {name}", value.iloc[:, column].to_numpy(), -1)
        # NumPy would turn columns of mixed types into Python objects, one by one.
        return value.to_numpy(np.float64, na_value=np.nan)
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} is not a rectangular array: {error}") from None
    if array.dtype.kind == "c":
        where = f" at {_first(array.imag != 0, row_axis)}" if array.imag.any() else ""
        raise TypeError(f"{name} is complex{where}; only real numbers can be fitted")
    if array.dtype in (np.int64, np.uint64):
        _require_room(name, array, row_axis)
    if array.dtype.kind in "biuf":
        return array.astype(np.float64, copy=False) if convert or array.itemsize > 8 else array
    if array.dtype.kind == "O":
        strange = ~np.vectorize(_is_real, otypes=[bool])(array)
        if not strange.any():
            return array.astype(np.float64)
        raise TypeError(
            f"{name} holds {array[strange][0]!r} at {_first(strange, row_axis)}, "
            "which is not a real number"
        )
    raise TypeError(f"{name} must hold real numbers, but its type is {array.dtype}")


def _require_room(name: str, integers: NDArray[Any], row_axis: int) -> None:
    """Beyond 2⁵³ float64 rounds integers, which matters if they lie close together."""
    if not integers.size or max(-int(integers.min()), int(integers.max())) <= 2**53:
        return
    rounded = integers.astype(np.float64)
    spread = (
        np.ptp(rounded, axis=max(row_axis, -rounded.ndim), keepdims=True) if rounded.ndim else 0
    )
    step = np.spacing(abs(rounded))
    spoilt = (integers % np.maximum(step, 1).astype(integers.dtype) != 0) & (step > 1e-9 * spread)
    if spoilt.any():
        raise ValueError(
            f"{name} has integers too long for float64, first at {_first(spoilt, row_axis)}; "
            "subtract an origin from them"
        )


def require_finite(name: str, array: Array, *, row_axis: int = -1) -> None:
    finite = np.isfinite(array)
    if not finite.all():
        value = array[~finite][0]
        what = "NaN" if np.isnan(value) else f"infinite ({value})"
        raise ValueError(f"{name} is {what} at {_first(~finite, row_axis)}")


def per_row(name: str, value: Any, rows: int, source: str, *, convert: bool = True) -> Array:
    """Return an argument that has one entry for each row of `source`, shaped (..., rows)."""
    array = real_array(name, value, convert=convert)
    if array.ndim and array.shape[-1] == rows:
        if not array.size:
            raise ValueError(f"{name} is empty: its shape is {array.shape}")
        if rows > 1 and array.shape == (rows, rows) and hasattr(value, "columns"):
            raise ValueError(
                f"{name} is a square data frame, so its problems could be its rows or its columns; "
                f"pass {name}.to_numpy() for one a row, or {name}.to_numpy().T for one a column"
            )
        return array
    if array.shape == (rows, 1):
        return array[:, 0]
    hint = f"; for one problem a column, pass {name}.T" if array.shape[:-1] == (rows,) else ""
    raise ValueError(
        f"{name} has shape {array.shape}, but {source} has {rows} rows, "
        f"so it must be ({rows},) or (..., {rows}){hint}"
    )


def checked_weights(value: Any, rows: int, source: str, *, convert: bool = True) -> Array:
    weights = per_row("weights", value, rows, source, convert=convert)
    lowest, highest = weights.min(), weights.max()
    if not (lowest >= 0 and highest < math.inf):
        require_finite("weights", weights)
        negative = weights < 0
        raise ValueError(
            f"weights is negative ({weights[negative][0]}) at {_first(negative, row_axis=-1)}"
        )
    if lowest == 0 and not (some := weights.any(axis=-1)).all():
        where = f" in problem {_label(np.argwhere(~some)[0])}" if some.ndim else ""
        raise ValueError(f"weights are all zero{where}, which leaves nothing to fit")
    return weights


def batch_shape(**leading: tuple[int, ...]) -> tuple[int, ...]:
    """Broadcast the leading axes of the named arguments."""
    if not any(leading.values()):
        return ()
    try:
        return np.broadcast_shapes(*leading.values())
    except ValueError:
        shapes = ", ".join(f"{name} {shape}" for name, shape in leading.items() if shape)
        raise ValueError(f"the leading (batch) axes do not broadcast: {shapes}") from None


def require_aligned(**arguments: Any) -> None:
    """Refuse pandas objects that hold the same rows in different orders."""
    indexed = [(name, value) for name, value in arguments.items() if hasattr(value, "iloc")]
    for (first, reference), (name, other) in combinations(indexed, 2):
        if other.index.equals(reference.index):
            continue
        if len(other) == len(reference) and other.index.isin(reference.index).all():
            raise ValueError(
                f"{first} and {name} have the same index in different orders; "
                f"pass {name}.loc[{first}.index], or {name}.to_numpy() to pair rows by position"
            )


def holds_columns(x: Any, y: Any) -> bool:
    """Whether x is a tuple of inputs, as `curve_fit` takes, each with an entry for every y."""
    if type(x) is not tuple or not x or not np.ndim(x[0]):
        return False
    shape = real_array("y", y, convert=False).shape
    return np.size(x[0]) in shape[-1:] or shape == (np.size(x[0]), 1)


def stacked_columns(name: str, columns: Any, **others: Any) -> Array:
    """Return a tuple of inputs as (rows, inputs). A scalar repeats; a grid is flattened."""
    if type(columns) is not tuple:
        raise TypeError(f"{name} must be a tuple of inputs, as it was for the fit")
    named = {f"{name}[{j}]": column for j, column in enumerate(columns)}
    require_aligned(**named, **others)
    arrays = [real_array(label, column) for label, column in named.items()]
    if len({array.shape for array in arrays if array.ndim}) > 1:
        raise ValueError(f"the inputs in {name} differ in shape: {[each.shape for each in arrays]}")
    stacked = np.stack(np.broadcast_arrays(*arrays), axis=-1)
    return stacked.reshape(-1, len(arrays)) if stacked.ndim > 1 else stacked


def column_labels(value: Any) -> tuple[Any, ...] | None:
    """Return a data frame's column labels, or a named series' one label."""
    if hasattr(value, "columns"):
        return tuple(value.columns)
    if hasattr(value, "iloc") and value.name is not None:
        return (value.name,)
    return None


def in_fitted_order(name: str, value: Any, labels: tuple[Any, ...] | None) -> Any:
    """Pick from a data frame the columns that a fit was made on."""
    is_series = hasattr(value, "iloc") and value.ndim == 1
    if is_series and labels and len(labels) > 1 and value.index.isin(labels).sum() == len(labels):
        return value.loc[list(labels)]  # one row
    if labels is None or not hasattr(value, "columns") or tuple(value.columns) == labels:
        return value
    if missing := [label for label in labels if label not in value.columns]:
        raise ValueError(f"{name} lacks the fitted columns {missing}; it has {list(value.columns)}")
    return value[list(labels)]


def _is_real(value: Any) -> bool:
    if isinstance(value, str | bytes | complex):
        return False
    try:
        float(value)
    except (TypeError, ValueError, OverflowError):
        return False
    return True


def _first(where: Mask, row_axis: int) -> str:
    """Describe the first true entry, as in "row 3, column 1 of problem 7"."""
    if not where.ndim:
        return "its only entry"
    index = np.unravel_index(np.argmax(where), where.shape)
    row = max(where.ndim + row_axis, 0)
    column = f", column {index[-1]}" if row < where.ndim - 1 else ""
    problem = f" of problem {_label(index[:row])}" if row else ""
    return f"row {index[row]}{column}{problem}"


def _label(index: Any) -> str:
    return str(int(index[0])) if len(index) == 1 else str(tuple(map(int, index)))
