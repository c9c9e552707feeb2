"""Parquet files, which the engine scans itself: their names, their clocks and what is skipped."""

import os
from datetime import UTC, date, datetime, timedelta

import polars as pl
import pyarrow.parquet as pq
import pytest

import evalspec
from evalspec.errors import DataError
from tests.engine.cards import PLAIN, accounts, near, numbers, one, table

POSIX = pytest.mark.skipif(os.name != "posix", reason="Windows has no such file names")


def write(path, frame):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as stream:
        frame.write_parquet(stream)


@pytest.mark.parametrize(
    ("path", "meant", "lookalike"),
    [
        ("f[1].parquet", "f[1].parquet", "f1.parquet"),
        ("t[1]/f.parquet", "t[1]/f.parquet", "t1/f.parquet"),
        ("t[1]", "t[1]/f[2].parquet", "t1/f2.parquet"),
        ("t/*].parquet", "t/f[1].parquet", "t/f1.parquet"),
        ("it's {a,b}.parquet", "it's {a,b}.parquet", "it's a.parquet"),
        pytest.param("f*.parquet", "f*.parquet", "f1.parquet", marks=POSIX),
        pytest.param("t?/f.parquet", "t?/f.parquet", "t1/f.parquet", marks=POSIX),
    ],
)
def test_a_name_with_glob_characters_is_only_itself(tmp_path, path, meant, lookalike):
    write(tmp_path / meant, table("y p", (1, 3)))
    write(tmp_path / lookalike, table("y p", (1, 100)))
    found = one(evalspec.run(PLAIN | {"data": str(tmp_path / path)}), "mae")
    assert (found.n, found.value) == (1, 2)


def test_a_glob_works_below_a_spec_whose_folder_has_brackets(tmp_path):
    for folder, prediction in (("run[1]", 3), ("run1", 100)):
        write(tmp_path / folder / "k=a/f.parquet", table("y p", (1, prediction)))
    spec = tmp_path / "run[1]/s.yaml"
    spec.write_text("{data: 'k=*/*.parquet', actual: y, predictions: p, slices: k}")
    found = one(evalspec.run(spec), "mae", k="a")
    assert (found.n, found.value) == (1, 2)


def autumn_hours(unit):
    """Twelve hours from midnight in Paris, where 02:00 comes twice. Hour i has the actual i²."""
    hours = [datetime(2025, 10, 25, 22, tzinfo=UTC) + timedelta(hours=i) for i in range(12)]
    times = pl.Series(hours).dt.convert_time_zone("Europe/Paris").dt.cast_time_unit(unit)
    actuals = pl.Series([i * i for i in range(12)])
    cutoffs = times - timedelta(hours=2)
    return pl.DataFrame({"t": times, "c": cutoffs, "y": actuals, "p": actuals + 1})


HOURLY = PLAIN | {"time": "t", "cutoff": "c", "metrics": "mae", "baseline": "seasonal_naive"}


def test_zoned_nanoseconds_keep_their_zone_through_a_clock_change(tmp_path):
    write(tmp_path / "d.parquet", autumn_hours("ns"))
    slices = {"slices": ["horizon", {"period": "hour"}, {"period": "day"}]}
    card = evalspec.run(HOURLY | slices, tmp_path / "d.parquet")
    found = one(card, "mae", "seasonal_naive", horizon="2")
    assert (found.n, found.value) == near(
        (10, sum(i * i - (i - 2) ** 2 for i in range(2, 12)) / 10)
    )
    assert card.window.model_dump(by_alias=True) == {
        "from": "2025-10-26T00:00:00",
        "to": "2025-10-26T10:00:00",
    }
    assert numbers(card) == near(numbers(evalspec.run(HOURLY | slices, autumn_hours("us"))))


def test_zoned_nanoseconds_meet_other_units_in_a_join_a_window_and_an_expression(tmp_path):
    write(tmp_path / "d.parquet", autumn_hours("ns").drop("y"))
    write(tmp_path / "a.parquet", autumn_hours("ms").select("t", "y"))
    data = {"path": str(tmp_path / "d.parquet"), "where": "hour(t) >= 2"}
    spec = HOURLY | {"data": data, "actuals_from": str(tmp_path / "a.parquet")}
    card = evalspec.run(spec | {"window": {"last": "3h"}})
    assert accounts(card) == {"scored": 3, "outside_window": 7}
    assert one(card, "mae", "seasonal_naive").value == near((32 + 36 + 40) / 3)


def month_of_folders(folder):
    """A folder for each of 30 days. The date is in its name alone."""
    files = []
    for index in range(30):
        files.append(folder / f"day={date(2025, 3, 1) + timedelta(index)}" / "part.parquet")
        write(files[-1], table("s y p", ("a", index * index, index), ("b", index % 4, 2)))
    return PLAIN | {"data": str(folder), "series": "s", "time": "day", "slices": "s"}, files


def spoil_pages(file):
    """Overwrites all but the marks at both ends and the footer, which counts the rows."""
    content = file.read_bytes()
    footer = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
    file.write_bytes(content[:4] + b"\xff" * (footer - 4) + content[footer:])


@pytest.mark.parametrize(
    ("keys", "needed"),
    [
        ({"baseline": "none"}, 3),
        ({"baseline": "seasonal_naive", "season": 7}, 3 + 7),
        ({"baseline": "trailing_quantile", "season": 2}, 3 + 8 * 2),
    ],
    ids=["no baseline", "one season", "eight seasons"],
)
def test_a_window_reads_only_the_days_that_it_and_its_baseline_need(tmp_path, keys, needed):
    spec, files = month_of_folders(tmp_path)
    spec |= keys | {"window": {"last": "3d"}}
    whole = evalspec.run(spec)
    for file in files[:-needed]:
        spoil_pages(file)
    card = evalspec.run(spec)
    assert accounts(card) == {"scored": 6, "outside_window": 54}
    assert numbers(card) == near(numbers(whole))
    spoil_pages(files[-needed])
    with pytest.raises(DataError):
        evalspec.run(spec)


def test_a_window_does_not_read_the_days_after_it_but_for_the_latest_actual(tmp_path):
    spec, files = month_of_folders(tmp_path)
    for file in files[:9] + files[12:-1]:
        spoil_pages(file)
    window = {"from": "2025-03-10", "to": "2025-03-12"}
    card = evalspec.run(spec | {"baseline": "none", "window": window})
    assert one(card, "mae", s="a").value == near((72 + 90 + 110) / 3)


@pytest.mark.parametrize(
    "keys", [{"baseline": "mean"}, {"baseline": "naive"}, {"baseline": "none", "metrics": "mase"}]
)
def test_what_looks_at_all_history_reads_the_first_day_too(tmp_path, keys):
    spec, files = month_of_folders(tmp_path)
    spec |= keys | {"window": {"last": "3d"}}
    assert evalspec.run(spec).rows.scored == 6
    spoil_pages(files[0])
    with pytest.raises(DataError):
        evalspec.run(spec)


def test_a_window_skips_old_files_that_hold_their_date_as_a_column(tmp_path):
    days = [date(2025, 3, 1) + timedelta(index) for index in range(30)]
    pl.DataFrame({"day": days, "y": 1.0, "p": 2.0}).write_parquet(tmp_path, partition_by="day")
    for file in sorted(tmp_path.glob("*/*.parquet"))[:-3]:
        column = pq.read_metadata(file).row_group(0).column(1)
        start = column.dictionary_page_offset or column.data_page_offset
        size = column.total_compressed_size
        content = file.read_bytes()
        file.write_bytes(content[:start] + b"\xff" * size + content[start + size :])
    spec = PLAIN | {"data": str(tmp_path), "time": "day", "baseline": "none"}
    card = evalspec.run(spec | {"window": {"last": "3d"}})
    assert accounts(card) == {"scored": 3, "outside_window": 27}


def test_a_damaged_page_is_traced_to_its_source(tmp_path):
    spec, files = month_of_folders(tmp_path)
    spoil_pages(files[-1])
    with pytest.raises(DataError, match=tmp_path.name):
        evalspec.run(spec)
