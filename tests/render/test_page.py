"""The scorecard as people read it, small and huge."""

import polars as pl
import pytest

import evalspec
from evalspec import phrases

COMMENT = 65_536
TABLE = {"y": [10, 20, 30, 40, None], "a": [9, 19, 28, 38, 5], "b": [14, 23, 35, 44, 5]}


def card_of(table=TABLE, **spec):
    return evalspec.run({"actual": "y", "predictions": "a", **spec}, pl.DataFrame(table))


def test_the_page_runs_from_the_verdict_to_the_method():
    costs = {"if_20pct_high": 1, "if_20pct_low": 3}
    card = card_of(metrics="mae", costs=costs, slices="b", gates={"metric": "cost", "max": 1})
    lines = card.to_markdown().splitlines()
    assert lines[:5] == ["# spec", "", card.verdict, "", "1 of 1 gate failed."]
    assert [line[3:] for line in lines if line.startswith("## ")] == [
        "Findings",
        "Gates",
        "Overall",
        "Costs",
        "Where a loses the most",
        "Rows and method",
    ]
    assert "- 4 of 5 rows scored. Left out: 1 with no actual." in lines
    assert card.costs.in_words == (
        "Too low costs you 3 times as much as too high, so the cheapest forecast is the 75th "
        "percentile. That is a ratio, not money: add `when_actual_is` to see money."
    )


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"baseline": "none"}, "a scores 1.5 on MAE, over 4 rows. There is no baseline"),
        ({"baseline": {"column": "b"}}, "62.5% better than the baseline b, beyond chance"),
        ({"predictions": "b", "baseline": {"column": "a"}}, "166.7% worse than the baseline a"),
        ({"predictions": ["b", "a"]}, "a is the best of 2 models on MAE: 1.5 over 4 rows."),
        ({"predictions": ["b", "a"]}, "It leads b by 62.5%"),
        ({"predictions": {"a": "a", "twin": "a"}}, "twin does just as well."),
        ({"predictions": ["a", "b"], "baseline": {"model": "a"}}, "It is the baseline itself"),
        ({"metrics": "bias"}, "a scores 1.5 too low on bias"),
        ({"metrics": "coverage@0.8"}, "is undefined for a: a point forecast has no interval."),
    ],
)
def test_the_verdict(spec, words):
    assert words in card_of(**spec).verdict


def test_a_bias_has_its_side_at_both_ends_of_its_interval():
    assert "| 1.5 too low | 2.419 too low to 0.5813 too low |" in (
        card_of(metrics="bias").to_markdown()
    )


def test_an_undefined_score_and_a_missing_interval_say_why():
    text = str(card_of({"y": [0, 0], "a": [1, 2]}))
    assert "- WMAPE is undefined: every actual is 0." in text
    assert "There are no intervals: they need 3 blocks, and the data gives 2 rows." in text


@pytest.mark.parametrize(("top", "count"), [(0.75, 1), (0.9, 0)])
def test_quantiles_that_stop_short_of_the_costs_are_noted(top, count):
    models, costs = (
        {"m": {"quantiles": {0.5: "a", top: "b"}}},
        {"per_unit_high": 1, "per_unit_low": 9},
    )
    note = (
        "The quantiles of m do not reach the 90th percentile that the costs ask for, so its cost "
        "is that of its nearest level."
    )
    assert card_of(predictions=models, costs=costs).notes == [note] * count


@pytest.mark.parametrize("letter", ["x", "&", "需"])
def test_a_huge_scorecard_fits_a_pull_request_comment(letter):
    long = letter * 300
    columns = {f"{n}{long}": [f"{row % 6}{long}" for row in range(12)] for n in range(16)}
    card = card_of(
        {"y": range(12), "a": [50] * 12, **columns},
        description=letter * 100_000,
        predictions={f"{n}{long}": "a" for n in range(26)},
        metrics=["mae", *(f"within@{n}" for n in range(21))],
        slices=[[name, other] for name, other in zip(columns, [*columns][1:], strict=False)],
        gates=[{"metric": "mae", "max": n} for n in range(40)],
    )
    markdown = card.to_markdown()
    assert len(markdown.encode()) <= COMMENT
    assert markdown.count("\n## ") == 6
    assert ("The rest of this section does not fit here." in markdown) == (letter != "x")


@pytest.mark.parametrize(("groups", "kept"), [(1000, 1000), (1001, 100)])
def test_a_slicing_of_over_1000_groups_keeps_its_worst_100(groups, kept):
    table = {"id": range(groups), "y": [0] * groups, "a": range(groups)}
    card = card_of(table, slices="id", metrics="mae", baseline="none")
    in_json = {int(score.slice["id"]) for score in card.scores if score.slice}
    assert in_json == set(range(groups - kept, groups))
    assert card.to_polars().height == groups + 1
    assert ("the JSON keeps the worst 100" in str(card)) == (kept < groups)


@pytest.mark.parametrize(
    ("phrase", "value", "text"),
    [
        (phrases.figure, 1234567.8, "1,234,568"),
        (phrases.figure, 0.00123456, "0.001235"),
        (phrases.figure, 9.99996, "10"),
        (phrases.figure, -1e20, "-1e+20"),
        (phrases.percent, 0.372, "37.2%"),
        (phrases.percent, -0.00003, "-0.003%"),
        (phrases.percent, 0.99996, "99.996%"),
        (phrases.percent, 1, "100.0%"),
        (phrases.lean, -0.05, "5.0% too low"),
        (phrases.percentile, 0.01, "1st percentile"),
        (phrases.percentile, 0.12, "12th percentile"),
        (phrases.percentile, 0.999, "99.9th percentile"),
    ],
)
def test_numbers_as_people_read_them(phrase, value, text):
    assert phrase(value) == text


OWN_ROWS = {"when_prediction_missing": "own_rows", "baseline": "none"}
LOW_IS_DEAR = {"per_unit_high": 1, "per_unit_low": 4, "currency": "EUR"}


def test_models_with_different_rows_are_compared_on_those_that_they_share():
    table = {"y": [10, 10, 10, 900], "a": [11, 11, 11, 500], "b": [12, 12, 12, None]}
    card = card_of(table, predictions=["a", "b"], **OWN_ROWS)
    assert "It leads b by 50.0% on the 3 rows that both have" in card.verdict
    assert "| a | b | 3 | 1 | 2 | 50.0% |" in card.to_markdown()
    assert "leaves out 1 row with a missing" in card_of(table, predictions=["a", "b"]).verdict


def test_a_ranking_that_shared_rows_do_not_settle_says_so():
    apart = {"y": [0, 0], "a": [1, None], "b": [None, 2]}
    assert "shares no scored row with b" in card_of(apart, predictions=[*"ab"], **OWN_ROWS).verdict
    circle = {"y": [0, 0, 0], "a": [2, 1, None], "b": [1, None, 3], "c": [None, 9, 2]}
    assert "But it loses to b" in card_of(circle, predictions=[*"abc"], **OWN_ROWS).verdict


def test_a_group_shows_its_money_and_the_cheaper_way_whatever_its_bias():
    table = {
        "g": [*"uuuuudddddkkkkk"],
        "y": [1, 1, 11, 11, 11, *[9] * 5, 9, 9, 9, 9, 11],
        "a": [10] * 15,
    }
    card = card_of(table, costs=LOW_IS_DEAR, metrics=["cost", "total_cost"], slices="g")
    ways = {group.slice["g"]: group.cheaper_if for group in card.slicings[0].groups}
    assert ways == {"u": "higher", "d": "lower", "k": None}
    assert "| 42.9% too high | 69.8% | 30.00 EUR | higher |" in card.to_markdown()
    assert "Cheaper if" not in str(card_of(table, slices="g"))


@pytest.mark.parametrize(("baseline", "count"), [("mean", 1), ("trailing_quantile", 0)])
def test_a_baseline_that_is_blind_to_the_costs_is_noted(baseline, count):
    card = card_of(TABLE | {"t": range(5)}, time="t", costs=LOW_IS_DEAR, baseline=baseline)
    assert sum("the fairer rival" in note for note in card.notes) == count
