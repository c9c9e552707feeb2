"""Spellings and sets of files that are easy to read as something slightly different."""

from datetime import date, datetime

import polars as pl


def test_twelve_am_is_midnight_and_twelve_pm_is_noon(read):
    clocks = {"12:30 AM": 0, "1:30 AM": 1, "11:30 a.m.": 11, "12:30 PM": 12, "1:30 pm": 13}
    found = read.column([f"2025-03-01 {clock}" for clock in clocks], "time")
    assert found == [datetime(2025, 3, 1, hour, 30) for hour in clocks.values()]


def test_two_digit_years_turn_at_69_as_they_do_under_a_date_format(read):
    cells, days = ["31-Dec-68", "01-Jan-69"], [date(2068, 12, 31), date(1969, 1, 1)]
    assert read.column(cells, "time") == days
    assert read.column(cells, "time", date_format="%d-%b-%y") == days


def test_a_file_that_two_paths_spell_differently_is_read_once(read):
    read.write("in/d.csv", "y,p\n1,2\n")
    assert read.file(["in/d.csv", "in/../in/*.csv"]) == [(1, 2)]


def test_whole_numbers_in_the_first_parquet_file_do_not_round_the_next(read):
    pl.DataFrame({"y": [1], "p": [2]}).write_parquet(read.folder / "a.parquet")
    pl.DataFrame({"y": [1], "p": [2.4]}).write_parquet(read.folder / "b.parquet")
    assert read.file("*.parquet") == [(1, 2), (1, 2.4)]
