"""Read a column as numbers, dates or categories, and never guess where that could go wrong."""

from collections import Counter
from dataclasses import dataclass
from functools import cache, cached_property

import duckdb
import numpy as np
from numpy.typing import NDArray

from lossproof.datafiles.sheet import Sheet, Spelling, folded

FEW_CATEGORIES = 50
MAX_CATEGORIES = 1000
ROWS_A_CATEGORY = 5
_DAYS = ("%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d.%m.%Y", "%Y.%m.%d")
_NAMED_DAYS = ("%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%b %d %Y")
_MONTHS = ("%Y-%m", "%m/%Y", "%b %Y", "%b-%Y")
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
_DATE_LIKE = (
    r"(?i)(\d{1,4}[-/.]\d\d?[-/.]\d{1,4}([ T].*)?|\d{4}-(\d\d|q\d)|\d\d?/\d{4}|\d\d?:\d\d.*"
    r"|(\d\d?[ -])?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[ -]\d.*)"
)
# A zone is an offset or a place. An abbreviation is refused: BST is in Britain, or in Bangladesh.
_ISO = r"\d{4}[-/][-+/:.\d T]*(Z|(UTC|GMT)[-+:\d]*|[A-Z][a-z]+/\S+)?"
_DECORATED = r"[^\pL\d]{0,3}\d[\d.,' ]*\D{0,8}"  # such as $12, 12 kg, 12% or (12)


@dataclass(frozen=True)
class Tally:
    """How many of a column's cells can be read in each way."""

    present: int
    point: int  # as a number with a decimal point
    comma: int  # as a number with a decimal comma
    differ: int  # as both, with different values


class Columns:
    def __init__(self, sheet: Sheet, spelling: Spelling) -> None:
        self.sheet, self._spelling = sheet, spelling
        self._tally = cache(self._count)
        self.numbers = cache(self._numbers)
        self._plain_numbers: dict[int, NDArray[np.float64]] = {}  # fetched while counting

    @cached_property
    def lines(self) -> NDArray[np.float64]:
        return self._fetch("line")

    def kind(self, j: int) -> str:
        """One of "empty", "numbers", "dates", "categories" and "text"."""
        tally = self._tally(j)
        if not tally.present:
            return "empty"
        if 2 * max(tally.point, tally.comma) >= tally.present:
            return "numbers"
        if 2 * self._matching(j, _DATE_LIKE) >= tally.present:
            return "dates"
        levels = self.levels(j)
        filled = levels <= max(len(self.lines) / ROWS_A_CATEGORY, 2)
        if filled and levels <= FEW_CATEGORIES:
            return "categories"
        if 2 * self._matching(j, _DECORATED) >= tally.present:
            return "numbers"
        return "categories" if filled and levels <= MAX_CATEGORIES else "text"

    def levels(self, j: int) -> int:
        return self.sheet.ask(f"SELECT count(DISTINCT lower(c{j}::VARCHAR)) FROM cells").fetchone()[
            0
        ]

    def fixed_by(self, j: int, key: int) -> bool:
        """Whether rows that agree in column `key` agree in column j."""
        query = f"SELECT 1 FROM cells GROUP BY c{key} HAVING min(c{j}) <> max(c{j}) LIMIT 1"
        return self.sheet.ask(query).fetchone() is None

    def _numbers(self, j: int) -> NDArray[np.float64]:
        """NaN where a value is missing."""
        value = f"c{j}" if j in self.sheet.typed else self._number(j)
        values = self._plain_numbers[j] if j in self._plain_numbers else self._fetch(value)
        if np.isinf(values).any():
            raise self._refuse(j, f"isinf({value})", "which is infinite")
        return values

    def dates(self, j: int) -> NDArray[np.float64]:
        """Days since 1970, and NaN where a value is missing."""
        cell, present = self.sheet.present(j), self._tally(j).present
        readings = self._date_readings(j)
        counts = {
            form: self.sheet.ask(f"SELECT count({sql}) FROM cells").fetchone()[0]
            for form, sql in readings.items()
        }
        complete = [readings[form] for form, count in counts.items() if count == present]
        if not complete:
            best = readings[max(counts, key=counts.__getitem__)] if counts else "NULL"
            why = (
                "which is not read as a date; write 2024-01-31, with any zone as in "
                "2024-01-31 09:00+01:00, or pass --date-format"
            )
            raise self._refuse(j, f"{cell} NOT NULL AND {best} IS NULL", why)
        differ = f"{complete[0]} <> {complete[-1]}"
        if self.sheet.ask(f"FROM cells WHERE {differ} LIMIT 1").fetchone():
            forms = " or ".join(repr(form) for form, count in counts.items() if count == present)
            why = f"where the day or the month may be first; pass --date-format {forms}"
            raise self._refuse(j, differ, why)
        return self._fetch(f"epoch({complete[0]}) / 86400")

    def categories(self, j: int) -> NDArray[np.object_]:
        """A missing value is a category of its own. Letter case and spacing do not count."""
        query = f"SELECT coalesce(c{j}::VARCHAR, '(blank)') AS v FROM cells"
        cells = self.sheet.ask(query).fetchnumpy()["v"]
        names = {text: folded(text) for text in Counter(cells)}
        return np.array([names[text] for text in cells], dtype=object)

    def missing(self, j: int) -> NDArray[np.bool_]:
        return self._fetch(f"({self.sheet.present(j)} IS NULL)::DOUBLE") > 0

    def is_one_of(self, j: int, pair: tuple[str, str]) -> NDArray[np.float64]:
        """0 or 1 for each of two words, and NaN where a value is missing."""
        cells = self.categories(j)
        given = ~self.missing(j)
        if len(other := np.flatnonzero(given & (cells != pair[0]) & (cells != pair[1]))):
            why = f"which is neither {pair[0]!r} nor {pair[1]!r}"
            raise self._refuse(j, f"line = {self.lines[other[0]]}", why)
        return np.where(given, cells == pair[1], np.nan)

    def _fetch(self, value: str) -> NDArray[np.float64]:
        # DuckDB keeps a table's rows in the order that they were inserted.
        query = f"SELECT coalesce({value}, 'NaN'::DOUBLE) AS v FROM cells"
        return self.sheet.ask(query).fetchnumpy()["v"]

    def _matching(self, j: int, pattern: str) -> int:
        query = f"SELECT count(*) FROM cells WHERE regexp_full_match(c{j}, ?)"
        return self.sheet.ask(query, pattern).fetchone()[0]

    def _refuse(self, j: int, condition: str, why: str) -> Exception:
        query = f"SELECT line, c{j}::VARCHAR FROM cells WHERE {condition} ORDER BY line LIMIT 1"
        line, text = self.sheet.ask(query).fetchone()
        name = self.sheet.names[j]
        return self.sheet.error(f"column {name!r} holds {text[:60]!r} in data row {line}, {why}")

    def _reading(self, j: int, decimal: str) -> str:
        """SQL for a cell's value under one convention, or NULL if it does not follow that one."""
        thousands = "," if decimal == "." else "."
        groups = f"[{thousands}'' ’\u00a0\u202f]"
        pattern = rf"[-+−]?([1-9]\d?\d?({groups}\d\d\d)+|\d*)([{decimal}]\d*)?([eE][-+]?\d+)?"
        bare = f"translate(regexp_replace(c{j}, '{groups}', '', 'g'), '−,', '-.')"
        spelled = (
            f"CASE WHEN regexp_full_match(c{j}, '{pattern}') THEN TRY_CAST({bare} AS DOUBLE) "
            f"WHEN lower(c{j}) IN ('true', 'false') THEN (lower(c{j}) = 'true')::DOUBLE END"
        )
        return (
            f"coalesce(nullif({_plain(j)}, 'NaN'::DOUBLE), {spelled})"
            if decimal == "."
            else spelled
        )

    def _count(self, j: int) -> Tally:
        if j in self.sheet.typed:
            (present,) = self.sheet.ask(f"SELECT count(c{j}) FROM cells").fetchone()
            return Tally(present, present, present, 0)
        # Most columns are plain, and one such as 0.25 shows the mark without any pattern matching.
        shows_point = f"'.' IN c{j} AND c{j}[-4] <> '.'"
        if self.sheet.ask(f"SELECT 1 FROM cells WHERE {shows_point} LIMIT 1").fetchone():
            (present,) = self.sheet.ask(f"SELECT count(c{j}) FROM cells").fetchone()
            values = self._fetch(_plain(j))
            if np.count_nonzero(~np.isnan(values)) == present:
                self._plain_numbers[j] = values
                return Tally(present, present, 0, 0)
        cell, point, comma = self.sheet.present(j), self._reading(j, "."), self._reading(j, ",")
        query = (
            "SELECT count(cell), count(point), count(comma), count(*) FILTER (point <> comma) FROM "
            f"(SELECT {cell} AS cell, {point} AS point, {comma} AS comma FROM cells)"
        )
        return Tally(*self.sheet.ask(query).fetchone())

    def _number(self, j: int) -> str:
        tally = self._tally(j)
        decimal = self._spelling.decimal or ("," if tally.comma > tally.point else ".")
        if not self._spelling.decimal and tally.differ and tally.point == tally.comma:
            decimal = self._decimal_of_other_columns(j)
        value = self._reading(j, decimal)
        if (tally.point if decimal == "." else tally.comma) < tally.present:
            why = "which is not a plain number; mend or remove it (--ignore leaves out an input)"
            raise self._refuse(j, f"{self.sheet.present(j)} NOT NULL AND {value} IS NULL", why)
        return value

    def _decimal_of_other_columns(self, j: int) -> str:
        """Column j holds only the likes of 1.234 or 1,234."""
        tallies = [self._tally(other) for other in range(len(self.sheet.names))]
        clear = {
            "." if each.point > each.comma else ","
            for each in tallies
            if each.point != each.comma and max(each.point, each.comma) == each.present
        }
        if len(clear) == 1:
            return clear.pop()
        if not clear and self.sheet.separator != ";" and not self._matching(j, ".*,.*"):
            return "."
        why = "where the mark may set off decimals or thousands; pass --decimal . or --decimal ,"
        raise self._refuse(j, f"{self._reading(j, '.')} <> {self._reading(j, ',')}", why)

    def _date_readings(self, j: int) -> dict[str, str]:
        """SQL for each format that some of the column's first cells follow."""

        def parsed(form: str) -> str:
            return f"try_strptime(c{j}, {duckdb.ConstantExpression(form)})"

        if form := self._spelling.date_format:
            if "%Z" in form:
                raise self.sheet.error("--date-format: %Z is ambiguous; use offsets, with %z")
            try:
                self.sheet.ask(f"SELECT {parsed(form)} FROM cells LIMIT 1")
            except duckdb.Error:
                raise self.sheet.error(f"--date-format {form!r} is not a date format") from None
            return {form: parsed(form)}
        named = [*_NAMED_DAYS, *(day.replace("%b", "%B") for day in _NAMED_DAYS)]
        # A spreadsheet leaves the clock off at midnight, so one column may mix the two.
        forms = {day: [day + clock for clock in _CLOCKS] for day in (*_DAYS, *named)}
        forms |= {month: [month] for month in (*_MONTHS, "%B %Y")}
        # Two-digit years are refused: their century would be a guess.
        readings = {
            day: rf"CASE WHEN regexp_matches(c{j}, '\d{{4}}') THEN try_strptime(c{j}, {each}) END"
            for day, each in forms.items()
        }
        iso = f"regexp_full_match(c{j}, '{_ISO}')"
        readings["ISO 8601"] = f"CASE WHEN {iso} THEN TRY_CAST(c{j} AS TIMESTAMPTZ) END"
        counts = ", ".join(f"count({sql})" for sql in readings.values())
        top = self.sheet.ask(f"SELECT {counts} FROM (FROM cells WHERE c{j} NOT NULL LIMIT 100)")
        return {form: readings[form] for form, n in zip(readings, top.fetchone(), strict=True) if n}


def _plain(j: int) -> str:
    """SQL for a cell that is a number as programs write it. DuckDB alone would accept 2024_01."""
    return f"CASE WHEN '_' NOT IN c{j} THEN TRY_CAST(c{j} AS DOUBLE) END"
