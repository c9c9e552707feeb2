"""Each finding about the whole table: a case that raises it, and a near one that does not."""

import polars as pl
import pytest

from tests.findings.cases import (
    EQUAL,
    HIGH_IS_DEAR,
    LOW_IS_DEAR,
    TIMED,
    demand,
    findings,
    found,
    scaled,
)

QUANTILES = {"m": {"quantiles": {0.1: "lo", 0.5: "mid", 0.9: "hi"}}}
RIVALS = {"y": [10, 20, 30], "under": [8, 18, 28], "over": [13, 23, 33]}


def messages(code, table, **spec):
    return [each.message for each in found(code, table, **spec)]


def test_with_data_the_conflict_says_by_how_much():
    table = {"y": [10, 20], "p": [8, 22]}
    assert messages("metric-cost-conflict", table, metrics="wmape", costs=LOW_IS_DEAR) == [
        "Too low costs you 3 times as much as too high. WMAPE counts both alike and rewards the "
        "median forecast. Your costs are lowest at the 75th percentile, a forecast that covers the "
        "actual 75 times in 100, so WMAPE understates the harm of too low. For p, 50% of the error "
        "is on the low side, and it makes 75% of the cost. Put `cost` first in `metrics` (or train "
        "with quantile loss at 0.75)."
    ]


@pytest.mark.parametrize(("low", "count"), [([1, 2], 0), ([1, 3], 1), ([2, 1], 1)])
def test_costs_by_row_conflict_if_they_differ_on_any_row(low, count):
    table = {"y": [10, 20], "p": [8, 22], "high": [1, 2], "low": low}
    costs = {"per_unit_high": "high", "per_unit_low": "low"}
    assert len(found("metric-cost-conflict", table, metrics="mae", costs=costs)) == count


def test_the_winner_is_not_the_cheapest():
    spec = {"predictions": ["under", "over"], "metrics": "mae"}
    assert messages("ranking-reversal", RIVALS, costs=LOW_IS_DEAR, **spec) == [
        "under wins on MAE (2 against 3), but over costs 50.0% less (1.5 against 3 per row). "
        "Choose by `cost`: put it first in `metrics`."
    ]
    assert not found("ranking-reversal", RIVALS, costs=HIGH_IS_DEAR, **spec)
    tied = {"if_20pct_high": 2, "if_20pct_low": 3}
    assert not found("ranking-reversal", RIVALS, costs=tied, **spec)


def test_a_baseline_can_be_the_cheapest_and_a_bias_has_its_side():
    spec = {"predictions": "under", "baseline": {"column": "over"}, "metrics": "bias"}
    [finding] = found("ranking-reversal", RIVALS, costs=LOW_IS_DEAR, **spec)
    assert finding.message.startswith("under wins on bias (2 too low against 3 too high), but over")


def test_mape_that_leaves_rows_out():
    table = {"y": [0, 10, 20], "p": [1, 11, 19]}
    assert messages("mape-zeros", table, metrics=["mae", "mape"]) == [
        "MAPE leaves out 1 of 3 rows, whose actual is 0. Use `wmape`, which counts every row."
    ]
    assert not found("mape-zeros", table, metrics="mae")
    assert not found("mape-zeros", table | {"y": [2, 10, 20]}, metrics="mape")


def test_mape_that_a_tiny_actual_decides():
    table = {"y": [0.01, *[100] * 9], "p": [5, *[110] * 9]}
    [finding] = found("mape-zeros", table, metrics="mape")
    assert finding.evidence["tiny_actuals"] == 1
    assert finding.evidence["their_share"] == pytest.approx(499 / 499.9)


@pytest.mark.parametrize(
    ("errors", "severities"),
    [
        ([3, 3, 3, 3], ["warning"]),
        ([2, 2, 2, 2], ["warning"]),
        ([0, 4, 0, 3], ["note"]),
        ([1, 1, 1, 1.1], []),
    ],
)
def test_a_model_against_its_baseline(errors, severities):
    table = {"y": [10] * 4, "p": [10.0 + error for error in errors], "b": [12] * 4}
    raised = found("no-better-than-baseline", table, baseline={"column": "b"})
    assert [each.severity for each in raised] == severities


def test_a_perfect_baseline_is_not_beaten():
    assert messages("no-better-than-baseline", {"y": [5, 5], "p": [4, 6]}) == [
        "p does not beat the baseline mean: MAE is 1 against 0. Find out why before you rely on "
        "it; the baseline did better."
    ]
    assert not found("no-better-than-baseline", {"y": [5, 5], "p": [4, 6]}, baseline="none")


@pytest.mark.parametrize(("gaps", "evidence"), [(2, []), (3, [{"rows": 17, "share": 0.85}])])
def test_a_baseline_that_lacks_over_a_tenth_of_the_rows(gaps, evidence):
    table = {"y": range(20), "p": range(1, 21), "b": [*[5] * (20 - gaps), *[None] * gaps]}
    raised = found("baseline-incomplete", table, baseline={"column": "b"})
    assert [each.evidence for each in raised] == evidence


def test_forecasting_nothing_wins_on_slow_sellers():
    table = {"y": [0, 0, 0, 8], "p": [2] * 4}
    assert messages("zero-forecast-wins", table, metrics="mae") == [
        "Forecasting 0 everywhere would beat p on MAE: 2 against 3. If most actuals are 0, this "
        "metric rewards forecasting nothing: judge by `rmse` or `cost`, or sum to a coarser "
        "`grain`. If not, check the forecast's units and level."
    ]
    assert found("zero-forecast-wins", table, metrics="within@0.2")
    assert not found("zero-forecast-wins", table, metrics="rmse")
    assert not found("zero-forecast-wins", table | {"p": [0] * 4}, metrics="mae")


def test_a_forecast_that_leans():
    table = demand().with_columns(p=pl.col("y") * 0.8)
    assert messages("biased", table, tolerance=0.125, **TIMED) == [
        "p is 20.0% too low overall, clearly beyond the tolerance of 12.5%. Raise the forecast, or "
        "find what the model misses."
    ]


@pytest.mark.parametrize(
    ("factor", "spec", "count"),
    [
        (1.2, {}, 1),
        (1.09, {}, 0),
        (1.2, {"tolerance": 0.25}, 0),
        (1.2, {"costs": LOW_IS_DEAR}, 0),
        (0.8, {"costs": LOW_IS_DEAR}, 1),
        (1.2, {"costs": EQUAL}, 1),
        (1.2, {"predictions": {"p": {"column": "p", "aims_at": "mean"}}}, 1),
        (0.8, {"predictions": {"p": {"column": "p", "aims_at": "median"}}}, 0),
        (1.2, {"predictions": {"p": {"column": "p", "aims_at": 0.75}}}, 0),
    ],
)
def test_which_leans_count_as_bias(factor, spec, count):
    assert len(found("biased", scaled(demand(), factor), **TIMED, **spec)) == count


def test_a_lean_that_could_be_chance_is_not_bias():
    assert not found("biased", {"y": [10, 10, 10, 10], "p": [20, 4, 18, 8]})


def test_one_huge_actual_is_not_bias():
    assert not found("biased", {"y": [*[10] * 29, 900], "p": [11] * 30})


def test_a_range_that_is_too_narrow_names_its_quantile():
    table = demand().with_columns(lo=pl.col("p") * 0.95, mid="p", hi=pl.col("p") * 1.256)
    assert messages("off-target", table, predictions=QUANTILES, **TIMED) == [
        "The 10th percentile of m is too high: it exceeds the actual 41% of the time, not 10% as "
        "it should. Lower that quantile, or train with quantile loss at 0.1."
    ]


def test_a_forecast_that_misses_the_costs_quantile():
    assert messages("off-target", demand(), costs=LOW_IS_DEAR, **TIMED) == [
        "p is too low: it covers the actual 51% of the time, not 75% as your costs ask. Raise the "
        "forecast, or train with quantile loss at 0.75."
    ]
    assert not found("off-target", demand(), predictions="q75", costs=LOW_IS_DEAR, **TIMED)
    assert not found("off-target", demand(), **TIMED)


def test_a_models_own_quantile_comes_before_the_costs():
    spec = {"predictions": {"m": {"column": "q75", "aims_at": 0.975}}, "costs": LOW_IS_DEAR}
    [message] = messages("off-target", demand(), **spec, **TIMED)
    assert "not 97.5% as its 97.5th percentile should" in message
    assert message.endswith("quantile loss at 0.975.")


def test_ties_with_the_actual_are_not_held_against_a_quantile():
    table = {"y": [0, 0, 0, 0, 0, 0, 0, 0, 0, 3] * 30, "p": [0] * 300}
    assert not found("off-target", table, costs=LOW_IS_DEAR)
    assert found("off-target", table | {"p": [4] * 300}, costs=LOW_IS_DEAR)


def test_one_wild_row_is_shown():
    table = demand().with_columns(y=pl.col("p").round() + 1, p=pl.col("p").round())
    assert not found("outliers-dominate", table, **TIMED)
    table[0, "y"] = 1020
    [finding] = found("outliers-dominate", table, **TIMED)
    assert finding.severity == "note"
    assert finding.message.startswith("Just 1 of 1,680 rows makes 99.8% of the squared error of p")
    [row] = finding.evidence["rows"]
    assert (row["actual"], row["prediction"]) == (1020, 20)
    assert "2025-01-06" in row["row"]


def test_rows_with_no_prediction():
    table = {"y": [10, 30, 60], "a": [9, None, 61], "b": [9, 31, 61]}
    assert messages("missing-predictions", table, predictions=["a", "b"]) == [
        "The scores leave out 1 row with no prediction (a lacks 1): 30.0% of the volume. Hard "
        "rows that go missing flatter a model. Supply those forecasts, or leave the rows out on "
        "purpose with `where`. "
        "To score each model on what it has, set `when_prediction_missing: own_rows`."
    ]
    assert not found("missing-predictions", table, predictions="b")


@pytest.mark.parametrize(("day", "shares"), [(2, [0.75]), (1, [])])
def test_actuals_at_scored_times_with_no_forecast_row(day, shares):
    actuals = pl.DataFrame({"item": ["a", "a", "b"], "day": [1, 2, day], "y": [5, 10, 30]})
    table = {"item": ["a"], "day": [2], "p": [9]}
    raised = found("missing-predictions", table, actuals=actuals, **TIMED)
    assert [each.evidence["share_of_volume"] for each in raised] == shares


@pytest.mark.parametrize(("actuals", "rows"), [([5, None, 7], [1]), ([5, 6, None], [])])
def test_an_actual_is_missing_only_once_later_ones_have_arrived(actuals, rows):
    raised = found("missing-actuals", {"day": [1, 2, 3], "y": actuals, "p": [6] * 3}, time="day")
    assert [each.evidence["rows"] for each in raised] == rows


@pytest.mark.parametrize(("low", "rows"), [(14, [1]), (13, [])])
def test_quantiles_out_of_order(low, rows):
    table = {"y": [10, 12], "lo": [9, low], "mid": [13, 13], "hi": [17, 17]}
    raised = found("quantiles-cross", table, predictions=QUANTILES)
    assert [each.evidence["rows"] for each in raised] == rows


@pytest.mark.parametrize("growth", ["linear", "quadratic"])
def test_a_factor_that_holds_on_later_dates(growth):
    spec = {"costs": EQUAL | {"growth": growth}, **TIMED}
    [finding] = found("rescale-saving", scaled(demand(), 0.5), **spec)
    assert finding.evidence["factors"] == [{"slice": {}, "factor": 2}]
    assert finding.message.startswith("Multiplying p by 2 would have cut its cost by ")
    assert not found("rescale-saving", demand(), **spec)
    mended = scaled(demand(), 0.5, pl.col("day") < pl.date(2025, 1, 27))
    assert not found("rescale-saving", mended, **spec)


def test_a_factor_for_one_group():
    table = scaled(demand(), 0.5, pl.col("store") == 2)
    [finding] = found("rescale-saving", table, costs=EQUAL, slices="store", **TIMED)
    assert finding.evidence["factors"] == [{"slice": {"store": "2"}, "factor": 2}]


@pytest.mark.parametrize(
    "table",
    [{"y": [0], "p": [0]}, {"y": [0] * 30, "p": [1] * 30}, {"y": [-5, 5] * 15, "p": [0] * 30}],
)
@pytest.mark.parametrize("headline", ["mape", "wmape", "r2", "share_low", "coverage@0.8", "cost"])
def test_no_message_shows_a_number_that_is_not_one(table, headline):
    table = pl.DataFrame(table).with_row_index("day").with_columns(g=pl.col("day") % 2)
    raised = findings(table, time="day", slices="g", metrics=headline, costs=LOW_IS_DEAR)
    words = {word.strip("%.,") for each in raised for word in each.message.split()}
    assert not words & {"nan", "inf", "None"}


def test_a_close_forecast_gets_a_small_factor():
    close = demand().with_columns(p=(0.9 * pl.col("y") + 0.1 * pl.col("p")) / 1.035)
    [finding] = found("rescale-saving", close, costs=EQUAL, **TIMED)
    assert finding.evidence["factors"] == [{"slice": {}, "factor": 1.035}]


def test_own_rows_is_not_advised_where_every_model_lacks_the_row():
    table = {"y": [1, 2, 3], "a": [1, 2, None], "b": [2, 2, None]}
    [message] = messages("missing-predictions", table, predictions=["a", "b"])
    assert "own_rows" not in message
