"""Steps, windows and as-of, where the calendar is awkward. The oracle has the regular cases."""

from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest

from evalspec.errors import DataError
from tests.engine.cards import PLAIN, accounts, by, codes, one, table
from tests.engine.ragged import PARIS

TIMED = PLAIN | {"time": "t", "metrics": "bias"}


def counting(times):
    """Actuals that count from 0, so a baseline's bias is how many rows back it looked."""
    return table("t y p", *((time, index, index + 1) for index, time in enumerate(times)))


def days(first, count):
    return [first + timedelta(day) for day in range(count)]


def hours(first, count):
    return [(first + timedelta(hours=hour)).astimezone(PARIS) for hour in range(count)]


def test_months_by_first_day_meet_months_by_last_day(score):
    actuals = counting([date(2024, month, 1) for month in range(1, 7)]).drop("p")
    data = table(
        "t c p",
        (date(2024, 4, 30), date(2024, 2, 29), 4),
        (date(2024, 6, 30), date(2024, 3, 15), 7),  # March is not over, so February is the last.
    )
    card = score(TIMED | {"cutoff": "c", "baseline": "naive", "slices": "horizon"}, data, actuals)
    assert by(card, "horizon", "bias") == {"2": 1, "4": 2}
    assert by(card, "horizon", "bias", "naive") == {"2": -2, "4": -4}
    assert (card.window.start, card.window.end) == ("2024-04-30", "2024-06-30")


def test_a_cutoff_between_steps_rounds_the_horizon_up(score):
    mondays = [date(2025, 3, 3) + timedelta(weeks=week) for week in range(4)]
    cutoffs = [datetime(2025, 3, 9, 23, 59), datetime(2025, 3, 10), datetime(2025, 3, 20)]
    data = table("t c p", *((mondays[3], cutoff, 3) for cutoff in cutoffs))
    spec = TIMED | {"cutoff": "c", "baseline": "naive", "slices": "horizon"}
    card = score(spec, data, counting(mondays).drop("p"))
    assert by(card, "horizon", "bias", "naive") == {"1": -1, "2": -2, "3": -3}


def test_a_given_step_makes_gaps_of_what_looked_regular(score):
    rows = counting(days(date(2025, 3, 1), 9)[::2])
    card = score(TIMED | {"step": "1d", "season": 4}, rows)
    assert (one(card, "bias", "seasonal_naive").value, card.reference) == (-2, "seasonal_naive")
    assert one(card, "bias", "seasonal_naive").n == 3


def test_the_repeated_hour_in_a_text_file_is_two_times_and_as_of_is_local(score, tmp_path):
    times = [time.isoformat() for time in hours(datetime(2024, 10, 25, 22, tzinfo=UTC), 60)]
    counting(times).reverse().write_csv(tmp_path / "load.csv")
    slices = [{"period": "day"}, {"period": "hour"}]
    spec = TIMED | {"data": str(tmp_path / "load.csv"), "season": 24, "slices": slices}
    card = score(spec, as_of="2024-10-27")
    assert accounts(card) == {"scored": 49, "no_actual": 11}
    assert by(card, "day", "bias", field="n") == {"2024-10-26": 24, "2024-10-27": 25}
    assert by(card, "hour", "bias", field="n") == {str(h): 2 + (h == 2) for h in range(24)}
    assert one(card, "bias", "seasonal_naive").value == -24
    assert "missing-actuals" not in codes(card)


def test_the_last_hours_are_as_many_across_a_clock_change(score):
    rows = counting(hours(datetime(2024, 3, 30, 12, tzinfo=UTC), 16))
    card = score(TIMED | {"window": {"last": "6h"}}, rows)
    assert accounts(card) == {"scored": 6, "outside_window": 10}


def test_a_window_of_dates_takes_whole_days_and_keeps_the_history(score):
    rows = counting([datetime(2025, 3, 1) + timedelta(hours=6 * step) for step in range(20)])
    window = {"from": "2025-03-02", "to": "2025-03-03"}
    card = score(TIMED | {"window": window, "baseline": "naive"}, rows)
    assert (card.window.start, card.window.end) == ("2025-03-02T00:00:00", "2025-03-03T18:00:00")
    assert (one(card, "bias", "naive").n, card.rows.left_out) == (8, {"outside_window": 12})


def test_last_ends_at_the_latest_actual_less_settle_so_stopped_forecasts_show(score):
    rows = counting(days(date(2025, 1, 1), 60))
    data = rows.drop("y").filter(pl.col("t") <= date(2025, 2, 10))
    spec = TIMED | {"window": {"last": "4w", "settle": "3d"}}
    card = score(spec, data, rows.drop("p"), as_of=date(2025, 2, 20))
    assert (card.window.start, card.window.end) == ("2025-01-21", "2025-02-10")
    assert accounts(card) == {"scored": 21, "outside_window": 20}
    assert (card.intervals.blocks, card.run.as_of) == ("times", "2025-02-20")
    assert "missing-predictions" in codes(card)


@pytest.mark.parametrize(
    ("keys", "frames", "says"),
    [
        (
            {"step": "1w"},
            [counting([date(2025, 3, day) for day in (3, 10, 18, 24)])],
            "off the `step`, such as 2025-03-18, beside 2025-03-03",
        ),
        (
            {},
            [counting([1, 2]).drop("y"), counting(days(date(2025, 3, 1), 2)).drop("p")],
            "has whole numbers, but 't' in the actuals_from frame does not",
        ),
    ],
    ids=["off the step", "numbers beside dates"],
)
def test_times_that_do_not_fit_are_refused(score, keys, frames, says):
    with pytest.raises(DataError, match=says):
        score(TIMED | keys, *frames)
