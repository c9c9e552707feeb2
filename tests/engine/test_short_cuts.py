"""Data that nearly qualifies for a faster plan, and must get the same scores as any other."""

from datetime import date, timedelta
from itertools import pairwise
from math import sqrt
from statistics import mean

import polars as pl
import pytest

from evalspec import DataError
from tests.engine.cards import PLAIN, accounts, by, near, one, table

BITS = 62  # The steps that one word of a series' bitmap holds.
SERIES = PLAIN | {"series": "s", "time": "t"}
STUDENT_3 = 3.182446305284  # The 97.5% point of Student's t with 3 degrees of freedom.


@pytest.mark.parametrize(
    "gap",
    [[5], [BITS - 1], [BITS], range(BITS, 2 * BITS)],
    ids=["inside a word", "at its end", "at its start", "a whole word"],
)
def test_a_gap_is_seen_wherever_it_falls_in_the_bitmap_of_steps(score, gap):
    """Each actual is its time, so every change over one step is 1, as is every miss."""
    times = [t for t in range(2 * BITS + 10) if t not in gap]
    rows = table("s t y p", *(("a", t, t, t + 1 if t > 2 * BITS + 5 else None) for t in times))
    card = score(SERIES | {"metrics": "mase", "baseline": "none"}, rows)
    assert one(card, "mase").value == near(1)


def test_an_empty_actual_in_a_series_without_gaps_is_a_zero_in_the_scale(score):
    rows = table(
        "s t y p", ("a", 1, 4, None), ("a", 2, None, None), ("a", 3, 2, None), ("a", 4, 1, 7)
    )
    card = score(SERIES | {"metrics": "mase", "when_actual_missing": "zero"}, rows)
    assert one(card, "mase").value == near(6 / ((4 + 2) / 2))


def test_a_full_panel_with_cutoffs_at_the_time_looks_one_step_back(score):
    actuals = table("s t y", *((s, t, t * t) for s in "ab" for t in range(8)))
    forecasts = table("s t c p", *((s, t, t, 0) for s in "ab" for t in (3, 6)))
    spec = SERIES | {"cutoff": "c", "metrics": "bias", "baseline": "naive", "slices": [["s", "t"]]}
    found = by(score(spec, forecasts, actuals), "s t", "bias", "naive")
    assert found == near({(s, str(t)): (t - 1) ** 2 - t * t for s in "ab" for t in (3, 6)})


@pytest.mark.parametrize(
    ("weeks", "ends"), [(4, [7, 14, 21, 28]), (5, [14, 21, 28, 35]), (6, [14, 21, 35, 42])]
)
def test_a_slicing_of_many_groups_has_four_blocks_of_whole_weeks(score, weeks, ends):
    misses = [day * day % 11 + day for day in range(7 * weeks)]
    start = date(2025, 3, 3)
    days = table("t y p", *((start + timedelta(day), 0, miss) for day, miss in enumerate(misses)))
    rows = pl.select(s=pl.int_range(1001)).join(days, how="cross")
    spec = SERIES | {"metrics": "bias", "baseline": "none", "slices": "s"}
    found = one(score(spec, rows), "bias", s="7")
    blocks = [misses[first:end] for first, end in pairwise([0, *ends])]
    squares = sum((sum(block) - len(block) * mean(misses)) ** 2 for block in blocks)
    reach = STUDENT_3 * sqrt(squares * 4 / 3) / len(misses)
    assert (found.low, found.high) == near((mean(misses) - reach, mean(misses) + reach))


def test_a_full_panel_keeps_its_rows_that_have_no_cutoff(score):
    actuals = table("s t y", *((s, t, t * t) for s in "ab" for t in range(8)))
    rows = [(s, t, c, 0) for s in "ab" for c in (2, 5) for t in (c + 1, c + 2)]
    spec = SERIES | {"cutoff": "c", "metrics": "bias", "baseline": "naive"}
    card = score(spec, table("s t c p", *rows, *((s, 0, None, None) for s in "ab")), actuals)
    assert accounts(card) == {"scored": 8, "history": 2}
    misses = [c * c - t * t for _, t, c, _ in rows]
    assert one(card, "bias", "naive").value == near(mean(misses))
    with pytest.raises(DataError, match="'c' is missing"):
        score(spec, table("s t c p", *rows, *((s, 0, None, 1) for s in "ab")), actuals)


@pytest.mark.parametrize("steps", [2**15, 2**15 + 1])
def test_lags_at_the_edge_of_a_narrow_type(score, steps):
    t = pl.int_range(steps)
    rows = pl.select(s=pl.lit("a"), t=t, y=t * 2, p=pl.when(t == steps - 1).then(t * 2 + 5))
    card = score(SERIES | {"metrics": "mase", "baseline": "none"}, rows)
    assert one(card, "mase").value == near(5 / 2)


def test_series_that_start_at_other_times_are_not_a_full_panel(score):
    actuals = table("s t y", *((s, t, 1) for s in "ab" for t in range(10)))
    forecasts = actuals.filter((pl.col("s") == "a") | (pl.col("t") > 3)).rename({"y": "p"})
    card = score(SERIES | {"metrics": "mae", "baseline": "none"}, forecasts, actuals)
    assert any("4 actuals" in finding.message for finding in card.findings)


def test_a_full_panel_whose_cutoffs_are_too_far_apart_to_number(score):
    cutoffs = [0, 3, 10**18]
    actuals = table("s t y", *((s, c + h, h) for s in range(20) for c in cutoffs for h in (0, 1)))
    forecasts = table("s t c p", *((s, c + 1, c, 5) for s in range(20) for c in cutoffs))
    spec = SERIES | {"cutoff": "c", "metrics": "bias", "baseline": "naive"}
    assert one(score(spec, forecasts, actuals), "bias", "naive").value == near(-1)
