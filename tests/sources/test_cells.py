from contextlib import suppress
from datetime import date, datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalspec.errors import DataError
from evalspec.sources.table import ROW, Use


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,250", "2.5", "1,23,456"], [1250, 2.5, 123456]),
        (["1.250", "2,5", "1,5E+03"], [1250, 2.5, 1500]),
        (["1,250", "0,125"], [1.25, 0.125]),
        (["1.250", "1.000.000"], [1250, 1e6]),
        (["1\u00a0234,5", "1'234"], [1234.5, 1234]),
        (["($1,200.50)", "-£3", "€-3", "4-", "\u22125", "6 EUR"], [-1200.5, -3, -3, -4, -5, 6]),
        (["12.3%", "(5 %)", " 7 "], [0.123, -0.05, 7]),
        (["", " ", "NA", "n/a", "#N/A", "null", "NaN"], [None] * 7),
        pytest.param(["1.250"] * 900 + ["2,5"], [1250] * 900 + [2.5], id="settled late"),
    ],
)
def test_numbers(read, cells, numbers):
    assert read.column(cells, "number") == numbers


@pytest.mark.parametrize("cell", ["inf", "1e999", "#DIV/0!", "about 4", "1,2,3", "(-1)", "1 2"])
def test_other_text_is_no_number(read, refusal, cell):
    assert refusal(read.column, ["1.5", cell], "number") == (
        f"d.csv:3: column 'v' has {cell!r}, which is not a finite number. "
        "Correct it, or list it under `null_values` if it means a missing one, "
        "as in `data: {path: FILE, null_values: [WORD]}`."
    )


def test_one_decimal_mark_for_a_file(read, refusal):
    assert read.csv("y;p\n1.250;2,5\n") == [(1250, 2.5)]
    assert read.csv('y,p\n"1,250",1.250\n') == [(1250, 1.25)]
    assert read.csv("y,p\n" + "1.250,1\n" * 900 + '1,"2,5"\n')[0] == (1250, 1)
    assert read.csv("y,p\n1.250,1\n", decimal=",") == [(1250, 1)]
    assert "d.csv:3: column 'y' has '3,5', but" in refusal(read.csv, "y;p\n1.5;2.5\n3,5;4\n")
    assert refusal(read.csv, "y;p\n1;2\n1,250;3\n") == (
        "d.csv:3: column 'y' has '1,250', where the mark may stand for decimals or for thousands, "
        "and no other number settles it. Give `decimal: '.'` or `decimal: ','`."
    )


def test_words_for_zero_and_missing(read, refusal):
    words = {"zero_values": "-", "null_values": ["ND", "-999"]}
    assert read.column([" - ", "ND", "-999.0", "1"], "number", **words) == [0, None, None, 1]
    assert read.column(["-", "NA"], "text", **words) == ["-", "NA"]
    assert "`zero_values` or under `null_values`" in refusal(read.column, ["-"], "number")


def test_bad_cells_are_left_for_where_to_drop(read):
    table = read.open(read.write("d.csv", "k,q\na,0.5\nb,low\n"))
    number, text = Use("q", "number"), Use("q", "text")
    rows = table.read([number, text])
    columns = [ROW, rows.fields[number].name, rows.fields[text].name]
    assert rows.content.select(columns).rows() == [(2, 0.5, "0.5"), (3, None, "low")]
    assert rows.faults.rows.select(*columns, rows.faults.cells[number]).rows() == [
        (3, None, "low", True)
    ]


@pytest.mark.parametrize(
    "cell",
    [
        *("2025-03-17", "2025/3/17", "20250317", "17.03.2025", "3/17/2025", "3/17/25", "17-Mar-25"),
        *("Monday, March 17th, 2025", "17. März 2025", "2025年3月17日", "2025-W12"),
        "2025-03-17 00:00:00",
    ],
)
def test_a_day(read, cell):
    assert read.column([cell, ""], "time") == [date(2025, 3, 17), None]


@pytest.mark.parametrize("cell", ["2025-04", "04/2025", "Apr 2025", "2025-Q2", "2025Q2", "Q2 2025"])
def test_a_period_is_its_first_day(read, cell):
    assert read.column([cell], "time") == [date(2025, 4, 1)]


@pytest.mark.parametrize(
    "cell",
    [
        *("2025-03-17T13:30", "2025-03-17 13:30:00.000", "3/17/2025 1:30 PM"),
        "17.03.2025 13:30 - 17.03.2025 14:30",
    ],
)
def test_a_time_of_day(read, cell):
    assert read.column([cell], "time") == [datetime(2025, 3, 17, 13, 30)]


def test_offsets_give_the_wall_clock_and_the_instant(read):
    cells = ["2021-10-31T02:00:00+02:00", "2021-10-31T02:00-0130", "2021-10-31 02:00Z"]
    assert read.column(cells, "time") == [datetime(2021, 10, 31, 2)] * 3
    instants = read.last.content[read.fields["v"].instant]
    assert instants.dt.strftime("%H:%M").to_list() == ["00:00", "03:30", "02:00"]


def test_one_order_of_day_and_month_for_a_column(read, refusal):
    assert read.column(["01/06/2025", "13/06/2025"], "time")[0] == date(2025, 6, 1)
    assert read.column(["01/06/25", "13/06/25"], "time")[0] == date(2025, 6, 1)
    assert read.column(["01/06/2025"], "time", date_format="%m/%d/%Y") == [date(2025, 1, 6)]
    assert read.column(["2025-06-01"], "time", date_format="%m/%d/%Y") == [date(2025, 6, 1)]
    assert "'%y/%m/%d' for 2025-06-13" in refusal(read.column, ["25/06/13", "25/06/14"], "time")
    assert refusal(read.column, ["01/01/2025", "01/06/2025"], "time") == (
        "d.csv:3: column 'v' has '01/06/2025', and no other date settles the order of day and "
        "month. Give `date_format`: '%d/%m/%Y' for 2025-06-01 or '%m/%d/%Y' for 2025-01-06."
    )


@pytest.mark.parametrize(
    "cells",
    [
        ["2025-02-01", "2025-02-30"],
        ["2025-02-01 10:00", "2025-02-01 25:00"],
        ["2025-02-01 10:00Z", "2025-02-01 11:00"],
        ["13/01/2025", "01/14/2025", "15/01/2025"],
        ["Jan 2025", "Jan-25"],
        ["1", "2.5", "3"],
    ],
)
def test_a_bad_time_names_its_line(read, refusal, cells):
    assert refusal(read.column, cells, "time").startswith(f"d.csv:3: column 'v' has {cells[1]!r}")


def test_counters_flags_and_ordered_columns(read, refusal):
    assert read.column(["1", "-2", "3.0"], "time") == [1, -2, 3]
    assert read.fields["v"].dtype == pl.Int64
    assert read.column(["202512"], "time", date_format="%G%V") == [date(2025, 3, 17)]
    assert read.column(["9", "10,5"], "ordered") == [9, 10.5]
    assert read.column(["17.03.2025"], "ordered") == [date(2025, 3, 17)]
    assert read.column(["TRUE", " no", "1", ""], "flag") == [True, False, True, None]
    assert "neither true nor false" in refusal(read.column, ["maybe"], "flag")


PARTS = [*"0129.,-/: +%$()eTZQW", "2025", "13", "00", "Mar", "pm", "²", "٣", "\n", "10:30"]


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(
    st.lists(st.lists(st.sampled_from(PARTS), max_size=9).map("".join), max_size=4),
    st.sampled_from(["number", "time", "ordered", "flag"]),
)
def test_any_cell_is_parsed_or_refused(read_many, cells, kind):
    with suppress(DataError):
        assert len(read_many.column(cells, kind)) == len(cells)


def test_serial_numbers_are_counters_with_a_note(read):
    assert read.column(["45418", "45425"], "time") == [45418, 45425]
    assert "Excel's serial numbers" in read.notes[0]
