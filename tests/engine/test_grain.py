"""Sums to a coarser level come before the scores."""

from datetime import date, timedelta

import polars as pl
import pytest

from evalspec.errors import DataError, SpecError
from tests.engine.cards import PLAIN, accounts, by, near, numbers, one, table

SPEC = PLAIN | {"series": ["store", "sku"], "time": "t", "metrics": ["mae", "wmape", "r2"]}
SALES = table(
    "store sku t y p margin",
    *(
        (store, sku, date(2024, 12, 27) + timedelta(day), y, (y * 5 + day) % 13 or None, margin)
        for store in (1, 2)
        for sku, margin in (("a", 2), ("b", 5))
        for day in range(40)
        for y in [(day * 7 + store * margin) % 11]
    ),
)


def test_weeks_from_monday_equal_a_table_summed_beforehand(score):
    costs = {"costs": {"per_unit_high": 1, "per_unit_low": "margin"}, "slices": "sku"}
    spec = SPEC | costs | {"baseline": "none", "metrics": [*SPEC["metrics"], "total_cost"]}
    card = score(spec | {"grain": {"series": "sku", "step": "1w"}}, SALES)
    weeks = SALES.drop_nulls().group_by("sku", "margin", pl.col("t").dt.truncate("1w"))
    summed = score(spec | {"series": "sku"}, weeks.agg(pl.col("y", "p").sum()))
    assert numbers(card, ("n", "value")) == near(numbers(summed, ("n", "value")))
    missing = SALES["p"].null_count()
    assert accounts(card) == {"scored": 160 - missing, "no_prediction": missing}
    assert (one(card, "mae").n, card.window.end) == (14, "2025-02-04")


def test_overlapping_cutoffs_are_summed_apart_and_a_partial_baseline_is_missing(score):
    rows = table(
        "store sku t c y p",
        (1, "a", date(2025, 1, 29), None, 4, None),
        (1, "a", date(2025, 1, 30), None, 7, None),
        (2, "a", date(2025, 1, 30), None, 9, None),
        *((store, "a", date(2025, 1, 31), date(2025, 1, 29), 10, 14) for store in (1, 2)),
        *((store, "a", date(2025, 1, 31), date(2025, 1, 30), 10, 8 + store) for store in (1, 2)),
        (1, "a", date(2025, 2, 1), date(2025, 1, 30), 5, 8),
    )
    keys = {"cutoff": "c", "grain": {"series": [], "step": "1mo"}, "slices": {"period": "month"}}
    card = score(SPEC | keys | {"baseline": "naive"}, rows)
    assert by(card, "month", "mae") == {"2025-01": (8 + 1) / 2, "2025-02": 3}
    assert by(card, "month", "mae", "naive") == {"2025-01": 4, "2025-02": 2}
    assert (one(card, "mae").n, one(card, "mae", "naive").n, card.rows.scored) == (3, 2, 5)


def test_a_slice_that_varies_inside_a_sum_is_refused(score):
    with pytest.raises(DataError, match="The slice 'store' varies inside one sum"):
        score(SPEC | {"grain": {"series": "sku"}, "slices": "store"}, SALES)


@pytest.mark.parametrize(
    "keys",
    [
        {"weight": "margin"},
        {"predictions": {"p": {"quantiles": {0.5: "p"}}}},
        {"predictions": {"p": {"column": "p", "aims_at": 0.75}}},
        {"baseline": "trailing_quantile"},
    ],
)
def test_what_cannot_be_summed_is_refused(score, keys):
    with pytest.raises(SpecError, match="cannot be summed"):
        score(SPEC | keys | {"grain": {"step": "1w"}}, SALES)
