"""Each kind of slice, and its labels."""

from datetime import datetime

import polars as pl

from tests.engine.cards import PLAIN, by, codes, near, one, table

SPEC = PLAIN | {"metrics": "bias", "baseline": "none"}


def test_columns_crosses_and_ranges(score):
    rows = table(
        "region open size horizon price y p",
        (" NA", True, 2.0, "long", 5, 0, 1),
        ("NA", False, 2.5, "long", 10, 1, 3),
        ("", True, float("nan"), "short", 99.9, 2, 6),
        (None, None, None, "short", 100, 3, 11),
        ("010", True, 2.0, "short", None, 4, 20),
    )
    slices = ["region", "size", "horizon", ["region", "open"], {"column": "y", "buckets": 2}]
    card = score(SPEC | {"slices": [*slices, {"column": "price", "edges": [10, 100]}]}, rows)
    assert by(card, "region", "bias") == {"NA": 1.5, None: 6, "010": 16}
    assert by(card, "size", "bias") == {"2": 8.5, "2.5": 2, None: 6}
    assert by(card, "horizon", "bias", field="n") == {"long": 2, "short": 3}
    assert by(card, "region open", "bias") == {
        ("NA", "true"): 1,
        ("NA", "false"): 2,
        (None, "true"): 4,
        (None, None): 8,
        ("010", "true"): 16,
    }
    ranges = {"under 10": 1, "10 to under 100": 3, "100 and over": 8, None: 16}
    assert by(card, "price", "bias") == ranges
    assert by(card, "y", "bias", field="n") == {"under 2": 2, "2 and over": 3}
    assert [each.names for each in card.slicings if "actual itself" in (each.note or "")] == [["y"]]


def test_periods_across_a_new_year(score):
    times = [datetime(1969, 12, 28, 23), datetime(2024, 12, 30), datetime(2025, 1, 5, 23)]
    rows = table("t y p", *((time, 0, 2**index) for index, time in enumerate(times)))
    expected = {
        "day": {"1969-12-28": 1, "2024-12-30": 2, "2025-01-05": 4},
        "week": {"1969-12-22": 1, "2024-12-30": 3},
        "month": {"1969-12": 1, "2024-12": 2, "2025-01": 4},
        "quarter": {"1969-Q4": 1, "2024-Q4": 2, "2025-Q1": 4},
        "year": {"1969": 1, "2024": 2, "2025": 4},
        "weekday": {"Monday": 2, "Sunday": 2.5},
        "hour": {"0": 2, "23": 2.5},
    }
    card = score(SPEC | {"time": "t", "slices": [{"period": name} for name in expected]}, rows)
    assert {name: by(card, name, "bias") for name in expected} == expected


def test_deciles_of_rows_go_by_the_predictions_with_ties_in_the_lowest(score):
    rows = table("y p", *((100 - index, max(index, 4)) for index in range(20)))
    card = score(SPEC | {"slices": "size_decile"}, rows)
    sizes = {"1": 5, "3": 1, **{str(decile): 2 for decile in range(4, 11)}}
    assert by(card, "size_decile", "bias", field="n") == sizes
    assert one(card, "bias", size_decile="10").value == 18.5 - 81.5
    assert card.intervals.blocks == "rows"


def test_a_slicing_of_over_1000_groups_keeps_them_all_in_the_table(score):
    s, t = pl.int_range(1100 * 8) // 8, pl.int_range(1100 * 8) % 8
    rows = pl.select(s=s, t=t, y=pl.lit(10), p=10 + s * (t + 1))
    card = score(SPEC | {"series": "s", "time": "t", "slices": "s", "metrics": "mae"}, rows)
    assert by(card, "s", "mae") == near({str(s): s * 4.5 for s in range(1000, 1100)})
    every = card.to_polars().filter(slicing="s")
    assert every["value"].to_list() == near([s * 4.5 for s in range(1100)])
    assert every["slice"][10] == '{"s":"10"}'
    assert (every["low"] < every["value"]).sum() == 1099
    assert "missing-predictions" not in codes(card)


def test_minus_zero_is_the_group_zero(score):
    rows = table("g y p", (-0.0, 1, 1), (0.0, 2, 2), (1.5, 3, 4))
    card = score(PLAIN | {"metrics": "mae", "slices": "g"}, rows)
    assert by(card, "g", "mae", field="n") == {"0": 2, "1.5": 1}
