"""A file as people save it gives the clean file's arrays, or a message that names the cause."""

import io
import os
import signal
import sys
import threading
from pathlib import Path

import duckdb
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lossproof.datafiles import ColumnRoles, Spelling, load
from lossproof.datafiles.sheet import Sheet
from lossproof.errors import InputError

DAYS = [f"2024-01-{day:02}" for day in range(5, 17)]
X = [1000.5 + 100.25 * k for k in range(12)]
Y = [k * k - 20.5 for k in range(12)]
ROLES = ColumnRoles("y", time="day")


def text(separator=",", number=str, day=str, header=("day", "x", "y")):
    rows = [header, *((day(d), number(x), number(y)) for d, x, y in zip(DAYS, X, Y, strict=True))]
    return "".join(separator.join(row) + "\n" for row in rows)


def day_as(form):
    return lambda day: np.datetime64(day).item().strftime(form)


def german(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


CLEAN = text()


@pytest.fixture
def read(tmp_path):
    def read(content, roles=ROLES, *, name="data.csv", test=None, **spelling):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        if test:
            (tmp_path / "test.csv").write_text(test)
        return load(path, roles, test=test and tmp_path / "test.csv", spelling=Spelling(**spelling))

    return read


def assert_clean(data):
    assert [list(column) for column in data.training["x"].values()] == [X]
    assert list(data.training["y"]) == Y
    assert list(data.training["time"]) == [np.datetime64(day).astype(int) for day in DAYS]


SAME = {
    "clean": CLEAN,
    "tabs": text("\t"),
    "decimal commas": text(";", lambda n: str(n).replace(".", ",")),
    "thousands points": text(";", german),
    "thousands commas": text(number=lambda n: f'"{n:,}"'),
    "thousands spaces": text(";", lambda n: german(n).replace(".", "\u00a0")),
    "typographic minus": text(number=lambda n: str(n).replace("-", "−")),
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "title": "Sales, by day\n\n" + text(";"),
    "title that is the target's name": "y\n" + CLEAN,
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,\n  \n", 3),
    "header case and spaces": text(", ", header=("Day ", "X", " Y")),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "labelled total": CLEAN + "Total,1,2\n",
    "bare total": CLEAN + f"2024-01-31,1,{sum(Y)}\n",
    "footnote": CLEAN + "Source: made up\n",
    "pandas index": "".join(f"{k or ''},{row}\n" for k, row in enumerate(CLEAN.splitlines())),
    "day first": text(day=day_as("%d/%m/%Y")),
    "month first": text(day=day_as("%m/%d/%Y")),
    "month name": text(day=day_as("%d %B %Y")),
    "named time zone": text(day=day_as("%Y-%m-%d 01:00:00 Europe/Paris")),
    "UTC": text(day=day_as("%Y-%m-%d 00:00:00 UTC")),
    "time zone": text(day=day_as("%Y-%m-%dT02:00:00+02:00")),
}


@pytest.mark.parametrize("name", SAME)
def test_the_same_table_saved_another_way(name, read):
    assert_clean(read(SAME[name]))


@pytest.mark.parametrize("name", ["a=1/d[1]*.CSV", "it's.tsv"])
def test_a_path_is_only_a_path(name, read):
    assert_clean(read(CLEAN, name=name))


def test_parquet(tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN + "2024-02-01,nan,1\n2024-02-02,1,\n")
    duckdb.read_csv(str(tmp_path / "a.csv")).write_parquet(str(tmp_path / "a.parquet"))
    data = load(tmp_path / "a.parquet", ROLES)
    assert_clean(data)
    assert len(data.notes) == 2


REFUSED = {
    "empty": ("", "the file is empty"),
    "header only": ("day,x,y\n", "no data row"),
    "no such column": (text(";", header=("day", "x", "z")), "'y'. The columns are 'day', 'x', 'z'"),
    "two of one name": (text(header=("day", "y", "y")), "2 columns are named 'y'"),
    "a word": (CLEAN.replace("1100.75", "about 1100"), "'x' holds 'about 1100' in data row 2"),
    "currency": (text(number=lambda n: f"${n}"), r"holds '\$1000.5' in data row 1"),
    "infinity": (CLEAN.replace("1100.75", "inf"), "data row 2, which is infinite"),
    "mixed marks": (text(";").replace("1100.75", "1100,75"), "'1100,75' in data row 2"),
    "unquoted commas": (CLEAN.replace("1100.75", "1,100.75"), "data row 2 has more fields"),
    "a late row with extra fields": (
        CLEAN + "2024-02-01,1,2\n" * 100 + "2024-02-02,1,2,,,,9\n",
        "data row 113 has more fields",
    ),
    "a zone's abbreviation": (
        text(day=day_as("%Y-%m-%d 09:00:00 BST")),
        "09:00:00 BST' in data row 1",
    ),
    "three words for a target": ("day,x,y\n" + "1,1,a\n2,2,b\n3,3,c\n" * 9, "two words, but has 3"),
    "an open quote": (CLEAN.replace("1100.75", '"1100.75'), "quote"),
    "decimals or thousands": ("day;x;y\n1;1.234;5\n2;987;6\n", "'1.234' .* --decimal"),
    "day or month": ("day,x,y\n01/02/2024,1,2\n03/02/2024,2,3\n", "--date-format '%d/%m/%Y'"),
    "two-digit year": (text(day=day_as("%d/%m/%y")), "'05/01/24' .* --date-format"),
    "impossible date": (CLEAN.replace("2024-01-06", "2024-02-31"), "'2024-02-31' in data row 2"),
    "Latin-1": (CLEAN.replace("x", "größe").encode("latin-1"), "--encoding"),
    "UTF-16": (CLEAN.encode("utf-16"), "--encoding"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_the_cause(name, read):
    content, message = REFUSED[name]
    with pytest.raises(InputError, match=message):
        read(content)


def test_an_option_settles_what_is_ambiguous(read):
    ambiguous = REFUSED["decimals or thousands"][0]
    assert list(read(ambiguous, decimal=",").training["x"]["x"]) == [1234, 987]
    assert list(read(ambiguous, decimal=".").training["x"]["x"]) == [1.234, 987]
    assert_clean(read(REFUSED["two-digit year"][0], date_format="%d/%m/%y"))
    assert_clean(read(REFUSED["Latin-1"][0], encoding="latin-1"))
    assert_clean(read(REFUSED["UTF-16"][0], encoding="utf-16"))


def test_any_encoding(read):
    data = read(CLEAN.replace("x", "x in €").encode("cp1252"), encoding="cp1252")
    assert data.inputs == ["x in €"]
    with pytest.raises(InputError, match="not a known text encoding"):
        read(CLEAN, encoding="cp9")


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    assert_clean(load(Path("-"), ROLES))


def test_parquet_columns_that_differ_only_in_case(tmp_path):
    path = tmp_path / "a.parquet"
    duckdb.sql("SELECT i AS qz, [i] AS list, -i AS QY FROM range(9) t(i)").write_parquet(str(path))
    path.write_bytes(path.read_bytes().replace(b"QY", b"QZ"))  # DuckDB will not write such names
    for name, sign in ("qz", 1), ("QZ", -1):
        assert list(load(path, ColumnRoles(name, ignore=("list",))).training["y"]) == [
            sign * i for i in range(9)
        ]


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
def test_ctrl_c_in_a_query_is_an_interruption(read, monkeypatch):
    def slow(sheet, *_):
        threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
        sheet.database.execute("SET threads = 1")  # or another would run on after the signal
        sheet.database.execute("SELECT sum(hash(i)) FROM range(10000000000) t(i)").fetchall()

    monkeypatch.setattr(Sheet, "ask", slow)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        read(CLEAN)
    signal.signal(signal.SIGINT, before)


def test_a_yes_or_no_target(read):
    rows = "x,y\n" + "".join(f"{k},{['Yes', 'no', 'NO', 'NA'][k % 4]}\n" for k in range(20))
    data = read(rows, ColumnRoles("y"), test="x,y\n1,no\n2,no\n")
    assert list(data.training["y"]) == [1, 0, 0] * 5 and list(data.test["y"]) == [0, 0]
    with pytest.raises(InputError, match="'maybe' in data row 2, which is neither"):
        read(rows, ColumnRoles("y"), test="x,y\n1,no\n2,maybe\n")


def test_many_well_filled_categories(read):
    rows = "town,y\n" + "".join(f"town {k % 120},{k % 7}\n" for k in range(1200))
    assert len(read(rows, ColumnRoles("y")).training["x"]) == 119


@pytest.mark.parametrize(("name", "fixed"), [("patient_id", False), ("farm", True)])
def test_an_identifier_marks_groups(name, fixed, read):
    rows = f"{name},x,y\n"
    rows += "".join(f"f{k % 20},{k % 20 if fixed else k},{k % 7}\n" for k in range(200))
    data = read(rows, ColumnRoles("y"))
    assert data.inputs == ["x"] and len(set(data.training["group"])) == 20
    assert "group" not in read(rows, ColumnRoles("y", inputs=(name, "x"))).training


def test_another_column_settles_the_decimal_mark(read):
    assert list(read("day;x;y\n1;1.234;5,5\n2;987;6\n").training["x"]["x"]) == [1234, 987]


def test_missing_values_are_counted_by_column(read):
    data = read(CLEAN.replace("1100.75", "n/a").replace("1201.0", "").replace("-20.5", "#DIV/0!"))
    assert list(data.training["y"]) == Y[3:]
    assert "1 row with no y (first data row 1)" in data.notes[0]
    assert "2 rows with missing values (2 in x; first data row 2)" in data.notes[1]


def test_text_becomes_categories_or_is_reported(read):
    rows = (f"{k},{['Oslo', 'oslo ', 'Rome'][k % 3]},name {k},,{k % 7}\n" for k in range(30))
    data = read(
        "id,town,who,void,y\n" + "".join(rows),
        ColumnRoles("y"),
        test="y,town\n1,Rome\n2,Bern\n3,Oslo\n",
    )
    assert data.inputs == ["town"]
    assert {name: column.sum() for name, column in data.training["x"].items()} == {
        "town = rome": 10,
        "town = bern": 0,
    }
    assert list(data.test["x"]["town = bern"]) == [False, True, False]
    assert all(any(name in note for note in data.notes) for name in ("id", "town", "who", "void"))


def test_time_is_an_input_only_if_asked_for_or_alone(read):
    assert read(CLEAN, ColumnRoles("y")).inputs == ["x"]
    assert read(CLEAN, ColumnRoles("y", time="day", inputs=("DAY", "x"))).inputs == ["day", "x"]
    assert read(CLEAN, ColumnRoles("y", time="day", ignore=("x",))).inputs == ["day"]
    assert read(CLEAN, ColumnRoles("y", ignore=("x",))).inputs == ["day"]
    with pytest.raises(InputError, match="two roles"):
        read(CLEAN, ColumnRoles("y", prediction="Y"))


PIECES = [*",;\t\n\r\" \0\\'", "1", "2.5", "3,5", "-", "y", "x", "NA", "é", "1/2/2024", "1e999"]


@settings(max_examples=40)
@given(body=st.lists(st.sampled_from(PIECES), max_size=25).map("".join), at=st.integers(0, 60))
def test_a_damaged_file_is_read_or_refused(body, at, tmp_path_factory):
    path = tmp_path_factory.mktemp("fuzz") / "data.csv"
    path.write_bytes((CLEAN[:at] + body + CLEAN[at:]).encode())
    try:
        data = load(path, ROLES)
    except InputError as error:
        assert "data.csv" in str(error)
    else:
        assert np.isfinite(data.training["y"]).all()
        assert list(data.training["y"][-8:]) == Y[-8:]
