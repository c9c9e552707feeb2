"""Rare shapes of data, in which a plausible shortcut gives a wrong number without a word."""

from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest

from evalspec.errors import DataError, EvalspecError, NothingToScoreError
from tests.engine.cards import PLAIN, accounts, by, one, table
from tests.engine.ragged import PARIS

SPEC = PLAIN | {"time": "t", "metrics": "mae", "baseline": "none"}
MONDAYS = [date(2025, 3, 10) + timedelta(weeks=week) for week in range(3)]
TWICE_IN_A_WEEK = table(
    "s t c y p",
    ("a", MONDAYS[0], date(2025, 3, 4), 5, 7),
    ("a", MONDAYS[0], date(2025, 3, 5), 5, 9),
    ("a", MONDAYS[1], date(2025, 3, 5), 5, 5),
)


def test_an_actual_written_beside_one_cutoff_is_not_zero_for_another(score):
    rows = table("s t c y p", ("a", 3, 1, None, 11), ("a", 3, 2, 10, 13))
    rows = rows.cast({"t": pl.Int16, "c": pl.UInt8})
    card = score(SPEC | {"series": "s", "cutoff": "c", "when_actual_missing": "zero"}, rows)
    assert (one(card, "mae").value, accounts(card)) == (2, {"scored": 2})


def test_two_cutoffs_inside_one_step_are_not_summed_together(score):
    card = score(SPEC | {"series": "s", "cutoff": "c", "grain": {"series": []}}, TWICE_IN_A_WEEK)
    assert (one(card, "mae").value, one(card, "mae").n) == (2, 3)


def test_two_cutoffs_inside_one_step_are_not_paid_twice(score):
    costs = {"metrics": "total_cost", "costs": {"per_unit_high": 1, "per_unit_low": 1}}
    assert one(score(SPEC | costs | {"cutoff": "c"}, TWICE_IN_A_WEEK), "total_cost").value == 3


def test_weeks_that_start_on_different_days_are_not_filled_with_zeros(score):
    data = table("t p", *((day - timedelta(1), 5) for day in MONDAYS))
    actuals = table("t y", *((day, 5) for day in MONDAYS))
    with pytest.raises(DataError, match="2025-03-09"):
        score(SPEC | {"when_actual_missing": "zero"}, data, actuals)


def test_buckets_of_a_column_that_is_mostly_zero_and_deciles_of_tiny_series(score):
    rows = table("s t x y p", *((s, 1, int(s > 4), 0, s * 1e-11) for s in range(8)))
    slices = [{"column": "x", "buckets": 2}, "size_decile"]
    card = score(SPEC | {"series": "s", "slices": slices}, rows)
    assert list(by(card, "x", "mae", field="n").values()) == [5, 3]
    assert len(by(card, "size_decile", "mae")) == 8


def test_the_offset_of_a_windows_end_is_honoured_or_refused(score):
    times = [datetime(2025, 1, 1, hour, tzinfo=UTC) for hour in range(24)]
    spec = SPEC | {"window": {"from": "2025-01-01T12:00+09:00"}}
    try:
        scored = score(spec, table("t y p", *((time, 1, 2) for time in times))).rows.scored
    except EvalspecError as error:
        assert "offset" in str(error) or "zone" in str(error)
    else:
        assert scored == 21


def test_settling_for_days_does_not_shorten_a_window_of_month_ends(score):
    rows = table("t y p", *((date(2025, month, 1) - timedelta(1), 1, 2) for month in range(2, 10)))
    card = score(SPEC | {"window": {"last": "2mo", "settle": "3d"}}, rows)
    assert (card.window.start, card.window.end) == ("2025-06-30", "2025-07-31")


def test_a_cutoff_in_another_zone_is_the_same_moment_or_refused(score):
    days = [datetime(2025, 3, day, tzinfo=PARIS) for day in range(1, 5)]
    rows = table("t c y p", *((day, days[1].astimezone(UTC), day.day, None) for day in days))
    rows = rows.with_columns(p=pl.when(pl.col("y") == 4).then(4))
    try:
        card = score(SPEC | {"cutoff": "c", "baseline": "naive", "slices": "horizon"}, rows)
    except DataError as error:
        assert "zone" in str(error)
    else:
        assert by(card, "horizon", "mae", "naive") == {"2": 2}


def test_an_empty_actual_that_is_scored_as_zero_is_zero_in_the_mean_too(score):
    rows = table("t y p", (1, 6, 1), (1, None, 1), (2, 0, 1))
    card = score(SPEC | {"when_actual_missing": "zero", "baseline": "mean"}, rows)
    assert one(card, "mae", "mean").value == 3


def test_equal_forecasts_tie_on_total_cost_however_often_each_was_made(score):
    rows = table("s t c y p q", ("a", 3, 1, 9, 11, 11), ("a", 3, 2, 9, 11, None))
    spec = SPEC | {"series": "s", "cutoff": "c", "when_prediction_missing": "own_rows"}
    spec |= {"predictions": ["p", "q"], "metrics": "total_cost", "baseline": {"model": "q"}}
    card = score(spec | {"costs": {"per_unit_high": 1, "per_unit_low": 1}}, rows)
    assert [one(card, "total_cost", model).value for model in "pq"] == [2, 2]
    assert {one(card, "total_cost").skill, *(each.skill for each in card.comparisons)} == {0}


def test_two_slicings_that_only_unscored_rows_make_large_count_each_row_once(score):
    row = pl.int_range(6000)
    rows = pl.select(s=row // 4, k=row // 4, t=row % 4, y=pl.when(row < 400).then(1), p=2)
    card = score(SPEC | {"series": "s", "slices": ["s", "k"]}, rows)
    for name in "sk":
        assert by(card, name, "mae", field="n") == dict.fromkeys(map(str, range(100)), 4)


@pytest.mark.parametrize("baseline", ["mean", "naive", "seasonal_naive", "trailing_quantile"])
def test_a_window_with_no_forecast_says_so_whatever_the_baseline(score, baseline):
    spec = SPEC | {"baseline": baseline, "window": {"last": 1}}
    actuals = table("t y", (1, 1), (2, 1), (3, 1))
    with pytest.raises(NothingToScoreError, match=r"1 outside_window.*runs from 1 to 3"):
        score(spec, table("t p", (2, 1)), actuals)
