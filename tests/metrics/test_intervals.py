"""Intervals against textbook formulas, and against numerical derivatives of scikit-learn."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn import metrics as sk

import evalspec
from tests.engine.cards import PLAIN, near, one

WEIGHTED = {
    "mae": sk.mean_absolute_error,
    "rmse": sk.root_mean_squared_error,
    "mape": sk.mean_absolute_percentage_error,
    "rmsle": sk.root_mean_squared_log_error,
    "r2": sk.r2_score,
    "explained_variance": sk.explained_variance_score,
    "wmape": lambda y, p, sample_weight: abs(p - y) @ sample_weight / (y @ sample_weight),
    "bias": lambda y, p, sample_weight: np.average(p - y, weights=sample_weight),
}
SKILLED = ["mae", "rmse", "wmape"]


def sales(series, days):
    random, size = np.random.default_rng(2), series * days
    day, y = np.tile(np.arange(days), series), random.gamma(4, 10, size)
    return pl.DataFrame(
        {
            "s": np.repeat(np.arange(series), days),
            "day": day,
            "t": [date(2025, 3, 3) + timedelta(int(each)) for each in day],
            "y": y,
            "p": y * random.lognormal(0, 0.2, size),
            "old": y * random.lognormal(0, 0.4, size),
            "w": random.uniform(0.5, 2, size),
        }
    )


def by_nudging(statistic, weights, blocks, confidence=0.95):
    """The infinitesimal jackknife: how far the statistic moves as each block's weight does."""
    labels, nudge = np.unique(blocks), 1e-5
    pulls = [
        statistic(weights * (1 + nudge * (blocks == label)))
        - statistic(weights * (1 - nudge * (blocks == label)))
        for label in labels
    ]
    error = np.std(pulls, ddof=1) * np.sqrt(len(labels)) / (2 * nudge)
    ends = stats.t.interval(confidence, len(labels) - 1, statistic(weights), error)
    return pytest.approx(ends, rel=1e-6)


def test_independent_rows_give_the_one_sample_t_interval():
    rows = sales(1, 25)
    card = evalspec.run(PLAIN | {"metrics": "bias", "confidence": 0.8}, rows)
    expected = stats.ttest_1samp((rows["p"] - rows["y"]).to_numpy(), 0).confidence_interval(0.8)
    assert [one(card, "bias").low, one(card, "bias").high] == near(list(expected))
    assert (card.intervals.blocks, card.intervals.count) == ("rows", 25)


@pytest.mark.parametrize(
    ("keys", "kind", "block"),
    [
        ({}, "rows", pl.int_range(pl.len())),
        ({"series": "s"}, "series", pl.col("s")),
        ({"series": "s", "time": "t"}, "times", (pl.col("day") // 7).clip(upper_bound=4)),
    ],
    ids=["rows", "series", "weeks"],
)
def test_values_and_paired_skill(keys, kind, block):
    rows = sales(6, 38) if keys else sales(1, 30)
    rows = rows.with_columns(old=pl.when(pl.col("day") % 9 > 0).then("old"), block=block)
    spec = {"metrics": list(WEIGHTED), "weight": "w", "baseline": {"column": "old"}}
    card = evalspec.run(PLAIN | keys | spec, rows)
    assert (card.intervals.blocks, card.intervals.count) == (kind, rows["block"].n_unique())

    y, p, w, blocks = rows.select("y", "p", "w", "block").to_numpy().T
    for name, peer in WEIGHTED.items():
        expected = by_nudging(lambda w, f=peer: f(y, p, sample_weight=w), w, blocks)
        assert (one(card, name).low, one(card, name).high) == expected, name

    y, p, old, w, blocks = rows.drop_nulls().select("y", "p", "old", "w", "block").to_numpy().T
    for name in SKILLED:

        def log_ratio(w, f=WEIGHTED[name]):
            return np.log(f(y, p, sample_weight=w) / f(y, old, sample_weight=w))

        found = one(card, name)
        ends = tuple(np.log([1 - found.skill_high, 1 - found.skill_low]))
        assert ends == by_nudging(log_ratio, w, blocks), name
    (duel,), mae = card.comparisons, one(card, "mae")
    assert (duel.n, duel.low, duel.high) == (len(y), mae.skill_low, mae.skill_high)


def test_a_comparison_says_the_same_from_either_side():
    card = evalspec.run(PLAIN | {"predictions": ["p", "old"], "baseline": "none"}, sales(1, 12))
    there, back = card.comparisons
    assert [1 - there.low, 1 - there.high] == near([1 / (1 - back.high), 1 / (1 - back.low)])


def test_a_perfect_model_has_all_the_skill():
    rows = sales(1, 12).with_columns(p="y")
    found = one(evalspec.run(PLAIN | {"baseline": {"column": "old"}}, rows), "mae")
    assert (found.skill_low, found.skill, found.skill_high) == (1, 1, 1)


def test_a_mean_of_series_with_no_time_is_a_t_interval_over_their_scores():
    rows = sales(9, 12).filter(pl.col("day") <= pl.col("s") + 2)
    card = evalspec.run(PLAIN | {"series": "s", "average": "series", "metrics": "rmse"}, rows)
    each = [sk.root_mean_squared_error(part["y"], part["p"]) for _, part in rows.group_by("s")]
    expected = stats.ttest_1samp(each, 0).confidence_interval()
    assert [one(card, "rmse").low, one(card, "rmse").high] == near(list(expected))


def test_a_mean_of_series_over_time_is_linearised_by_block():
    rows = sales(4, 35)
    spec = {"series": "s", "time": "t", "average": "series", "metrics": "wmape"}
    found = one(evalspec.run(PLAIN | spec, rows), "wmape")
    s, y, p, day = rows.select("s", "y", "p", "day").to_numpy().T

    def statistic(w):
        return np.mean([WEIGHTED["wmape"](y, p, w * (s == each)) for each in range(4)])

    assert (found.low, found.high) == by_nudging(statistic, np.ones(len(y)), day // 7)


def test_a_total_has_the_interval_of_its_mean():
    spec = {"metrics": ["total_cost"], "costs": {"per_unit_high": 1, "per_unit_low": 3}}
    card = evalspec.run(PLAIN | spec | {"series": "s", "time": "t"}, sales(3, 28))
    total, mean = one(card, "total_cost"), one(card, "cost")
    assert [total.low, total.high] == near([mean.low * 84, mean.high * 84])


def test_there_is_none_under_three_blocks_or_for_what_is_not_a_sum():
    rows = sales(4, 28).filter(pl.col("day") // 7 <= pl.col("s"))  # From one week to four.
    spec = {"series": "s", "time": "t", "slices": "s", "metrics": ["mae", "median_ae", "max_error"]}
    card = evalspec.run(PLAIN | spec, rows)
    having = {(s.metric, s.slice.get("s")) for s in card.scores if s.low is not None}
    assert having == {("mae", None), ("mae", "2"), ("mae", "3")}
