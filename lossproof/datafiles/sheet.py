"""Find the table in a file: its header, and the rows beneath it that are data."""

import glob
import re
import shutil
import sys
import tempfile
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import duckdb

from lossproof.errors import InputError

HEADER_ROWS = 50  # the header is sought among this many
MAX_COLUMNS = 2000
STANDARD_INPUT = Path("-")
SEPARATORS = (",", ";", "\t", "|")
_MISSING = r"(?i)na|n/a|n\.a\.|<na>|nan|nat|null|none|[-–—?.]|#n/a|#[a-z/0]+[!?]"
_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|average|mean):?")


@dataclass(frozen=True)
class Spelling:
    """What the user has said about a file that would otherwise be ambiguous."""

    decimal: str | None = None
    date_format: str | None = None
    encoding: str = "utf-8"


@dataclass
class Sheet:
    """The table `cells`, with columns c0, c1, ... and `line`, which counts the data rows from 1."""

    path: Path
    database: duckdb.DuckDBPyConnection
    names: list[str]
    separator: str | None  # None for Parquet
    typed: set[int] = field(default_factory=set)  # columns that the file itself calls numbers
    notes: list[str] = field(default_factory=list)

    def ask(self, query: str, *values: object) -> Any:
        return self.database.execute(query, values)

    def find(self, name: str) -> int | None:
        """An exact match wins; otherwise letter case and spacing do not count."""
        for same in (str, folded):
            hits = [j for j, each in enumerate(self.names) if each and same(each) == same(name)]
            if len(hits) > 1:
                raise self.error(f"{len(hits)} columns are named {name!r}; rename all but one")
            if hits:
                return hits[0]
        return None

    def column(self, name: str) -> int:
        if (found := self.find(name)) is None:
            raise _no_column(self.path, name, self.names)
        return found

    def present(self, j: int) -> str:
        """SQL for a cell's text, or NULL if it is one of the usual marks for a missing value."""
        return f"CASE WHEN NOT regexp_full_match(c{j}::VARCHAR, '{_MISSING}') THEN c{j} END"

    def error(self, message: str) -> InputError:
        return _error(self.path, message)

    def note(self, message: str) -> None:
        self.notes.append(f"{display_name(self.path)}: {message}")


def display_name(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else path.name


def _error(path: Path, message: str) -> InputError:
    return InputError(f"{display_name(path) if path == STANDARD_INPUT else path}: {message}")


def folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def open_sheet(path: Path, target: str, encoding: str) -> Sheet:
    if path != STANDARD_INPUT and (path.is_dir() or not path.exists()):
        raise _error(path, "not a regular file" if path.exists() else "no such file")
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".json", ".zip"):
        raise _error(path, "only CSV, TSV and Parquet are read; save it as one of those")
    database = duckdb.connect(config={"autoinstall_known_extensions": False})
    database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
    with tempfile.TemporaryDirectory() as folder:
        stored = _stored(path, Path(folder) / "piped")
        with stored.open("rb") as file:
            is_parquet = file.read(4) == b"PAR1"
        if not is_parquet and encoding != "utf-8":
            stored = _as_utf8(path, stored, encoding, Path(folder) / "decoded")
        source = glob.escape(str(stored.resolve()))  # DuckDB reads a name as a pattern
        try:
            if is_parquet:
                sheet = _parquet(path, source, database)
            else:
                sheet = _delimited(path, source, database, target)
        except duckdb.Error as error:
            if not is_parquet:  # if the encoding is at fault, this raises a better message
                _as_utf8(path, stored, "utf-8", Path(folder) / "checked")
            cause = re.split(r"\n\s*(?:Possible|file =|LINE)", str(error))[0]
            raise _error(path, " ".join(cause.split())[:400]) from None
    _drop_rows_that_are_not_data(sheet, sheet.column(target))
    return sheet


def _stored(path: Path, copy: Path) -> Path:
    """A pipe can be read only once, so copy it."""
    if path != STANDARD_INPUT and path.is_file():
        return path
    if path == STANDARD_INPUT:
        with copy.open("wb") as file:
            shutil.copyfileobj(sys.stdin.buffer, file)
    else:
        copy.write_bytes(path.read_bytes())
    return copy


def _as_utf8(path: Path, stored: Path, encoding: str, copy: Path) -> Path:
    try:
        with (
            stored.open(encoding=encoding, newline="") as text,
            copy.open("w", encoding="utf-8", newline="") as file,
        ):
            shutil.copyfileobj(text, file)
    except LookupError:
        raise InputError(f"--encoding {encoding!r} is not a known text encoding") from None
    except UnicodeError:
        others = "cp1252, which Excel writes on Windows, or utf-16"
        raise _error(path, f"not {encoding} text; pass --encoding, such as {others}") from None
    return copy


def _parquet(path: Path, source: str, database: duckdb.DuckDBPyConnection) -> Sheet:
    table = database.read_parquet(source, hive_partitioning=False)
    numbers = r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|FLOAT|DOUBLE|DECIMAL\(.*\)|BOOLEAN"
    typed = {j for j, kind in enumerate(table.types) if re.fullmatch(numbers, str(kind))}
    cells = (
        f"nullif(#{j + 1}::DOUBLE, 'NaN'::DOUBLE) AS c{j}"
        if j in typed
        else f"nullif(trim(#{j + 1}::VARCHAR), '') AS c{j}"
        for j in range(len(table.columns))
    )
    table.project(f"{', '.join(cells)}, row_number() OVER () AS line").create("cells")
    return Sheet(path, database, _parquet_names(source, database), None, typed)


def _parquet_names(source: str, database: duckdb.DuckDBPyConnection) -> list[str]:
    """As the file has them. DuckDB renames a column that differs from another only in case."""
    schema = database.execute("SELECT name, num_children FROM parquet_schema(?)", [source])
    names, nested = [], 0
    for name, children in schema.fetchall()[1:]:
        if not nested:
            names.append(name.strip())
        nested = max(nested - 1, 0) + (children or 0)
    return names


def _delimited(path: Path, source: str, database: duckdb.DuckDBPyConnection, target: str) -> Sheet:
    reader = (
        "read_csv($source, delim = $separator, columns = $columns, "
        "auto_detect = false, header = false, quote = '\"', escape = '\"', null_padding = true, "
        "strict_mode = false, parallel = false, hive_partitioning = false)"
    )

    def options(separator: str, width: int) -> dict[str, object]:
        columns = {f"c{j}": "VARCHAR" for j in range(width)}
        return {"source": source, "separator": separator, "columns": columns}

    # The header is the row that names the target, and its separator is the file's.
    lines = database.execute(f"FROM {reader} LIMIT {HEADER_ROWS}", options("\x1f", 1)).fetchall()
    candidates = []
    for separator in SEPARATORS:
        width = max(((line or "").count(separator) + 1 for (line,) in lines), default=1)
        if width > MAX_COLUMNS:
            raise _error(path, f"a row has more than {MAX_COLUMNS} fields")
        top = database.execute(f"FROM {reader} LIMIT {HEADER_ROWS}", options(separator, width))
        for above, row in enumerate(top.fetchall()):
            names = [(cell or "").strip() for cell in row]
            words = sum(bool(re.match(r"[^\W\d]", name)) for name in names)
            candidates.append(
                (folded(target) in map(folded, names), words, -above, separator, names)
            )
    if not candidates:
        raise _error(path, "the file is empty")
    named, _, above, separator, names = max(candidates, key=lambda each: each[:3])
    while names and not names[-1]:
        names.pop()
    if not named:
        raise _no_column(path, target, names)

    # DuckDB drops the fields beyond those asked for, so ask for as many as any row could have.
    most = f"SELECT max(strlen(c0) - strlen(replace(c0, '{separator}', ''))) FROM {reader}"
    (separators,) = database.execute(most, options("\x1f", 1)).fetchall()[0]
    width = max(min(separators, MAX_COLUMNS), len(names)) + 1
    fields = [f"nullif(trim(c{j}), '')" for j in range(width)]
    cells = ", ".join(f"{fields[j]} AS c{j}" for j in range(len(names)))
    extra = ", ".join(fields[len(names) :])
    database.execute(
        f"CREATE TABLE cells AS SELECT {cells}, coalesce({extra}) AS extra, "
        "row_number() OVER () AS line "
        f"FROM (FROM {reader} OFFSET {1 - above})",
        options(separator, width),
    )
    sheet = Sheet(path, database, names, separator)
    if above:
        sheet.note(f"skipped {counted(-above, 'row')} above the header.")
    _refuse_broken_rows(sheet, separator)
    return sheet


def _refuse_broken_rows(sheet: Sheet, separator: str) -> None:
    named = len(sheet.names)
    if hit := sheet.ask("SELECT line, extra FROM cells WHERE extra NOT NULL").fetchone():
        raise sheet.error(
            f"data row {hit[0]} has more fields than the header's {named}, first {hit[1]!r}; "
            f"name every column, and quote any value that holds {separator!r}"
        )
    # A quotation mark that is never closed makes one cell of the rows that follow it.
    whole_row = rf"[\r\n]([^\r\n{separator}]*[{separator}]){{{min(named - 1, 50)}}}\S"
    swallowed = " OR ".join(
        f"CASE WHEN chr(10) IN c{j} OR chr(13) IN c{j} THEN regexp_matches(c{j}, $1) END"
        for j in range(named)
    )
    if hit := sheet.ask(f"SELECT line FROM cells WHERE {swallowed}", whole_row).fetchone():
        raise sheet.error(f"data row {hit[0]} opens a quote that runs on over other rows")


def _drop_rows_that_are_not_data(sheet: Sheet, target: int) -> None:
    every = [f"c{j}" for j in range(len(sheet.names))]
    sheet.ask(f"DELETE FROM cells WHERE {' AND '.join(f'{cell} IS NULL' for cell in every)}")
    # Before any column is read, so that a footnote cannot turn one into text.
    absent = f"c{target}" if target in sheet.typed else sheet.present(target)
    gone = sheet.ask(f"DELETE FROM cells WHERE {absent} IS NULL RETURNING line").fetchall()
    if gone:
        where = f"first data row {min(gone)[0]}"
        sheet.note(f"left out {counted(len(gone), 'row')} with no {sheet.names[target]} ({where}).")
    last = "FROM cells WHERE line = (SELECT max(line) FROM cells)"
    while row := sheet.ask(f"SELECT {', '.join(every)} {last}").fetchone():
        for cell, text in zip(every, row, strict=True):
            if (
                isinstance(text, str)
                and _TOTAL.fullmatch(folded(text))
                and sheet.ask(f"SELECT count(*) FROM cells WHERE {cell} = ?", text).fetchone()[0]
                == 1
            ):
                sheet.ask(f"DELETE {last}")
                sheet.note(f"left out the closing {text!r} row.")
                break
        else:
            return
    raise sheet.error(f"no data row has a value for {sheet.names[target]}")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _no_column(path: Path, name: str, names: list[str]) -> InputError:
    listed = ", ".join(repr(each[:60]) for each in names if each)
    return _error(path, f"no column is named {name!r}. The columns are {listed or 'unnamed'}")
