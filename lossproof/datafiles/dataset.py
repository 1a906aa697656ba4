"""Give each column its role, and say what was left out."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lossproof.datafiles.columns import FEW_CATEGORIES, Columns
from lossproof.datafiles.sheet import Spelling, counted, folded, open_sheet
from lossproof.errors import InputError

_ROW_LABEL = re.compile(r"|id|index|row|rownames|unnamed: 0|__index_level_0__|.+[_ ]id")
_IDENTIFIER = re.compile(r"(.+[_ .-])?id|(subject|patient|participant|customer|user|person)(id)?")
MIN_GROUPS = 12  # fewer are better taken as categories
MAX_CELLS = 1e8  # of the 0/1 columns of one category that was not asked for


@dataclass(frozen=True)
class ColumnRoles:
    target: str
    prediction: str | None = None
    time: str | None = None
    inputs: tuple[str, ...] = ()  # by default, every other usable column
    ignore: tuple[str, ...] = ()
    group: str | None = None


@dataclass(frozen=True)
class Dataset:
    """`training` and `test` hold the arguments of `numerics.audit`. The lines number their rows."""

    training: dict[str, Any]
    test: dict[str, Any] | None
    target: str
    inputs: list[str]
    notes: list[str]
    training_lines: list[int]
    test_lines: list[int]


def load(
    path: Path, roles: ColumnRoles, *, test: Path | None = None, spelling: Spelling | None = None
) -> Dataset:
    try:
        return _load(path, roles, test, spelling or Spelling())
    except RuntimeError as error:
        # DuckDB catches Ctrl-C and raises this bare type. Its own errors are of other types.
        if type(error) is RuntimeError:
            raise KeyboardInterrupt from error
        raise


def _load(path: Path, roles: ColumnRoles, test: Path | None, spelling: Spelling) -> Dataset:
    tables = [
        Columns(open_sheet(each, roles.target, spelling.encoding), spelling)
        for each in (path, test)
        if each is not None
    ]
    training, sheet = tables[0], tables[0].sheet
    roles = replace(roles, group=roles.group or _identifier(training, roles))
    kinds, outcomes = _input_kinds(training, roles), _outcomes(training, roles.target)
    parts = [
        _read(table, roles, kinds, outcomes, is_test=table is not training) for table in tables
    ]
    for name in (name for name, kind in kinds.items() if kind == "categories"):
        _spread_out(name, [part["x"] for part in parts], training)
    lines = [part.pop("lines").tolist() for part in parts]
    for table in tables:
        table.sheet.database.close()
    return Dataset(
        training=parts[0],
        test=parts[1] if test else None,
        target=sheet.names[sheet.column(roles.target)],
        inputs=list(kinds),
        notes=[note for table in tables for note in table.sheet.notes],
        training_lines=lines[0],
        test_lines=lines[1] if test else [],
    )


def _outcomes(table: Columns, target: str) -> tuple[str, str] | None:
    """The words for 0 and 1, if the target is text. The later in the alphabet is 1, as "yes" is."""
    sheet, j = table.sheet, table.sheet.column(target)
    if table.kind(j) != "categories":
        return None
    words = sorted(set(table.categories(j)))
    if len(words) != 2:
        listed = ", ".join(repr(word[:30]) for word in words[:5])
        raise sheet.error(
            f"the target must hold numbers or two words, but has {len(words)}, such as {listed}"
        )
    sheet.note(f"{sheet.names[j]} was read as 1 for {words[1]!r} and 0 for {words[0]!r}.")
    return words[0], words[1]


def _identifier(table: Columns, roles: ColumnRoles) -> str | None:
    """Find a column that says which rows belong together, by its name or by the inputs it fixes."""
    sheet, rows = table.sheet, len(table.lines)
    used = (roles.target, roles.prediction, roles.time, *roles.inputs)
    taken = {sheet.column(name) for name in used if name}
    free = [j for j, name in enumerate(sheet.names) if name and j not in taken]
    ignored = {sheet.column(name) for name in roles.ignore}
    inputs = [sheet.column(name) for name in roles.inputs] or sorted(set(free) - ignored)
    for j in (j for j in free if j not in ignored):
        named = _IDENTIFIER.fullmatch(folded(sheet.names[j]))
        if not (named or table.kind(j) in ("text", "categories")):
            continue
        if not MIN_GROUPS <= (count := table.levels(j)) <= rows / 2:
            continue
        numbers = (k for k in inputs if table.kind(k) == "numbers" and table.levels(k) > count / 2)
        if named or any(table.fixed_by(k, j) for k in numbers):
            sheet.note(
                f"{sheet.names[j]} was taken to mark {count:,} groups of related rows; "
                "name it in --inputs or --ignore if it does not."
            )
            return sheet.names[j]
    return None


def _input_kinds(table: Columns, roles: ColumnRoles) -> dict[str, str]:
    sheet = table.sheet
    special = [sheet.column(name) for name in (roles.target, roles.prediction, roles.time) if name]
    asked = [sheet.column(name) for name in roles.inputs]
    outputs = special[: 2 if roles.prediction else 1]
    if len(set(special)) < len(special) or set(outputs) & set(asked):
        raise InputError(
            "one column has two roles; only the time or the group may also be an input"
        )
    ignored = {sheet.column(name) for name in roles.ignore}
    group = sheet.column(roles.group) if roles.group else None
    if group in outputs:
        raise InputError("the group cannot be the target or the prediction")
    others = [j for j in range(len(sheet.names)) if j not in (*special, group)]
    kinds = {j: table.kind(j) for j in asked or others if j not in ignored}
    objections = {
        j: why for j, kind in kinds.items() if (why := _objection(table, j, kind, bool(asked)))
    }
    if asked and objections:
        j = min(objections)
        raise sheet.error(f"column {sheet.names[j]!r} cannot be an input: {objections[j]}")
    if len(objections) == len(kinds):  # a bare series, whose only input is its time
        dates = [j for j, kind in kinds.items() if kind == "dates" and sheet.names[j]]
        for j in special[-1:] if roles.time else dates[:1]:
            kinds[j] = table.kind(j)
            objections.pop(j, None)
            sheet.note(f"{sheet.names[j]} is the input, as there is no other.")
    left_out = [f"{sheet.names[j] or f'column {j + 1}'}: {why}" for j, why in objections.items()]
    if len(objections) == len(kinds):
        raise sheet.error("; ".join(["no column is left to be an input", *left_out]))
    for each in left_out:
        sheet.note(f"left out {each}.")
    return {sheet.names[j]: kind for j, kind in kinds.items() if j not in objections}


def _objection(table: Columns, j: int, kind: str, asked_for: bool) -> str:
    name = table.sheet.names[j]
    if kind == "empty":
        return "it has no values"
    if kind == "text":
        return "it is text, with too many different values to be a category"
    if kind == "categories" and len(set(table.categories(j))) == 1:
        return "it is the same in every row"
    if asked_for:
        return ""
    if kind == "categories" and (count := table.levels(j)) > FEW_CATEGORIES:
        return "" if count * len(table.lines) <= MAX_CELLS else "it has too many categories"
    if not name:
        return "it has no name"
    if kind == "dates":
        return "it holds dates; name it with --time or --inputs to use it"
    if kind == "numbers":
        values = table.numbers(j)
        if np.isnan(values).mean() > 0.5:
            return "most of its values are missing"
        if _ROW_LABEL.fullmatch(folded(name)) and len(np.unique(values)) == len(values):
            return "it only labels the rows"
    return ""


def _read(
    table: Columns,
    roles: ColumnRoles,
    kinds: dict[str, str],
    outcomes: tuple[str, str] | None,
    *,
    is_test: bool,
) -> dict[str, Any]:
    sheet = table.sheet
    readers: dict[str, Callable[[int], NDArray[Any]]] = {
        "numbers": table.numbers,
        "dates": table.dates,
        "categories": table.categories,
    }
    x = {name: readers[kind](sheet.column(name)) for name, kind in kinds.items()}
    part: dict[str, NDArray[Any]] = {"lines": table.lines.astype(int)}
    if roles.group and not is_test:
        part["group"] = _group_numbers(table, sheet.column(roles.group))
    numeric = {name: x[name] for name, kind in kinds.items() if kind != "categories"}
    for role, name in (("y", roles.target), ("prediction", roles.prediction), ("time", roles.time)):
        if name and is_test and role != "y" and sheet.find(name) is None:
            sheet.note(f"it has no column {name}, so what needs one was not tested.")
        elif name:
            j = sheet.column(name)
            read: Callable[[int], NDArray[Any]] = table.numbers
            if table.kind(j) not in ("numbers", "empty") and role == "time":
                read = table.dates
            elif table.kind(j) not in ("numbers", "empty") and outcomes:
                read = partial(table.is_one_of, pair=outcomes)
            numeric[sheet.names[j]] = part[role] = read(j)

    gaps = {name: count for name, values in numeric.items() if (count := np.isnan(values).sum())}
    kept = np.ones(len(part["y"]), bool)
    for name in gaps:
        kept &= ~np.isnan(numeric[name])
    if gaps:
        where = ", ".join(f"{count:,} in {name}" for name, count in gaps.items())
        if not kept.any():
            raise sheet.error(f"every row has a missing value: {where}")
        first = f"first data row {table.lines[~kept][0]:.0f}"
        sheet.note(
            f"left out {counted(int((~kept).sum()), 'row')} with missing values ({where}; {first})."
        )
    if _ends_in_its_sum(part["y"]) and kept[-1]:
        kept[-1] = False
        sheet.note("left out the last row, whose target is the sum of the others.")
    whole = {role: values[kept] for role, values in part.items()}
    return whole | {"x": {name: values[kept] for name, values in x.items()}}


def _group_numbers(table: Columns, j: int) -> NDArray[np.intp]:
    """A row with no label is a group of its own."""
    labels = table.categories(j).astype(str)
    numbers = np.unique(labels, return_inverse=True)[1]
    return np.where(table.missing(j), len(labels) + np.arange(len(labels)), numbers)


def _ends_in_its_sum(values: NDArray[np.float64]) -> bool:
    rest = values[:-1]
    return bool(
        len(rest) >= 10
        and abs(values[-1]) > np.abs(rest).max()
        and np.isclose(values[-1], rest.sum(), rtol=1e-4, atol=0)
    )


def _spread_out(name: str, inputs: list[dict[str, Any]], training: Columns) -> None:
    """Replace a category by 0/1 columns. A level that only the test set has gets one too."""
    cells = [x.pop(name) for x in inputs]
    counts = Counter(cells[0])
    levels = sorted(set().union(*cells), key=lambda level: (-counts[level], level))
    for x, values in zip(inputs, cells, strict=True):
        x.update({f"{name} = {level}": values == level for level in levels[1:]})
    training.sheet.note(f"{name} is text, and was read as {len(counts)} categories.")
