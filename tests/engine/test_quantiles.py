"""Models with quantiles, in wide and in long tables."""

import polars as pl
import pytest

from evalspec.errors import DataError
from tests.engine.cards import accounts, by, codes, near, numbers, one, table

LEVELS = {0.9: "hi", 0.1: "lo", 0.5: "mid"}
WIDE = table(
    "t y lo mid hi under",
    (1, 10, 10, 14, 22, 1),  # On the interval's end.
    (2, 30, 10, 14, 22, 7),
    (3, 12, 15, 14, 18, 3),  # Its quantiles cross.
    (4, 12, None, 14, 18, 3),  # A model needs all of its levels.
    (5, None, 1, 2, 3, 3),
)
SPEC = {
    "actual": "y",
    "time": "t",
    "metrics": ["wis", "mae", "pinball@0.7", "coverage@0.8", "interval_score@0.8", "coverage@0.5"],
    "costs": {"per_unit_high": 1, "per_unit_low": "under"},
    "slices": "t",
}
LONG = SPEC | {"predictions": "value", "model_column": "model", "quantile_column": "level"}


def long(model="p", levels=LEVELS):
    return pl.concat(
        WIDE.select("t", "y", "under", value=name, level=pl.lit(level), model=pl.lit(model))
        for level, name in levels.items()
    )


def test_wide_by_hand_and_long_alike(score):
    card = score(SPEC | {"predictions": {"p": {"quantiles": LEVELS}}}, WIDE)
    expected = {
        "mae": [4, 16, 2],
        "wis": [(0 + 2 + 1.2) * 2 / 3, (2 + 8 + 7.2) * 2 / 3, (2.7 + 1 + 0.6) * 2 / 3],
        "pinball@0.7": [8 * 0.3, 12 * 0.7, 4 * 0.3],
        "coverage@0.8": [1, 0, 0],
        "interval_score@0.8": [12, 12 + 80, 3 + 30],
        "coverage@0.5": [None] * 3,
        "cost": [4, (30 - 21.5) * 7, 16.5 - 12],  # At each row's quantile: 0.5, 0.875 and 0.75.
    }
    assert {name: list(by(card, "t", name).values()) for name in expected} == near(expected)
    assert "0.25 and 0.75" in one(card, "coverage@0.5").undefined
    assert "quantiles-cross" in codes(card)

    # Levels match to 9 decimals, and a missing value may be an absent row.
    rows = long(levels={0.9 + 1e-12: "hi", 1 - 0.9: "lo", 0.5: "mid"}).drop_nulls("value")
    other = score(LONG, rows.reverse())
    assert numbers(other) == near(numbers(card))
    assert accounts(other) == accounts(card) == {"scored": 3, "no_actual": 1, "no_prediction": 1}


def test_long_models_keep_their_own_levels_and_rows_count_once(score):
    rows = pl.concat([long(), long("007", {0.5: "hi"}), long("tail", {0.9: "hi"})])
    keys = {"when_prediction_missing": "own_rows", "baseline": {"model": "007"}}
    card = score(LONG | keys | {"window": {"from": 2}}, rows)
    assert accounts(card) == {"scored": 3, "no_actual": 1, "outside_window": 1}
    assert (one(card, "wis", "007").value, one(card, "wis", "007").n) == (near(20 / 3), 3)
    assert (one(card, "mae").value, one(card, "mae").skill) == (9, near(1 - 9 / 7))
    assert one(card, "wis", "tail").value == near(2 * (7.2 + 0.6 + 0.6) / 3)
    assert "do not reach 0.5" in one(card, "mae", "tail").undefined


@pytest.mark.parametrize(
    ("rows", "says"),
    [
        (pl.concat([long(), long().head(1)]), "t = 1, model = 'p', level = 0.9 is there 2 times"),
        (long().with_columns(y=pl.col("y") + pl.col("level")), "'y' differs between the rows"),
        (long(levels={90.0: "hi"}), "the quantile level 90"),
    ],
    ids=["repeated level", "two actuals", "percent"],
)
def test_a_broken_long_table_is_refused(score, rows, says):
    with pytest.raises(DataError, match=says):
        score(LONG, rows)
