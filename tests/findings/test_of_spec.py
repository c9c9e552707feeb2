"""The findings that need no data."""

from pathlib import Path

import pytest

from evalspec.findings.of_spec import spec_findings
from evalspec.spec.loader import parse_spec
from tests.findings.cases import EQUAL, HIGH_IS_DEAR, LOW_IS_DEAR, without_data

CONFLICT = "metric-cost-conflict"
QUADRATIC = {"growth": "quadratic"}
BY_ROW = {"per_unit_high": "unit_cost", "per_unit_low": "price - unit_cost"}
QUANTILES = {"m": {"quantiles": {0.1: "lo", 0.9: "hi"}}}


@pytest.mark.parametrize(
    ("spec", "metrics"),
    [
        *(
            ({"metrics": name, "costs": LOW_IS_DEAR}, [name])
            for name in ("mae", "rmse", "wape", "mape", "smape", "r2", "bias", "within@0.2", "wis")
        ),
        ({"metrics": "pinball@0.5", "costs": LOW_IS_DEAR}, ["pinball@0.5"]),
        ({"metrics": "pinball@0.78", "costs": LOW_IS_DEAR}, ["pinball@0.78"]),
        ({"metrics": "pinball@0.77", "costs": LOW_IS_DEAR}, []),
        ({"metrics": "pinball@0.73", "costs": LOW_IS_DEAR}, []),
        ({"metrics": "pinball", "costs": LOW_IS_DEAR}, []),
        ({"metrics": "pinball@0.9", "costs": EQUAL}, ["pinball@0.9"]),
        ({"metrics": "mae", "costs": EQUAL}, []),
        ({"metrics": "mae", "costs": {"if_20pct_high": 100, "if_20pct_low": 101}}, ["mae"]),
        ({"metrics": "mae"}, []),
        ({"metrics": ["cost", "mae"], "costs": LOW_IS_DEAR}, []),
        ({"metrics": "wis", "predictions": QUANTILES, "costs": LOW_IS_DEAR}, []),
        ({"metrics": "mae", "costs": BY_ROW}, ["mae"]),
        ({"metrics": "mae", "costs": {"per_unit_high": "a+b", "per_unit_low": "(A + b)"}}, []),
        ({"costs": LOW_IS_DEAR, "gates": {"metric": "relative_bias", "max": 1}}, []),
        (
            {
                "metrics": "wmape",
                "costs": LOW_IS_DEAR,
                "gates": [{"metric": name, "max": 1} for name in ("wape", "mae", "mae", "bias")],
            },
            ["wmape", "mae"],
        ),
    ],
)
def test_which_metrics_conflict_with_the_costs(spec, metrics):
    assert [each.metric for each in without_data(CONFLICT, **spec)] == metrics


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (
            {"metrics": "rmse", "costs": HIGH_IS_DEAR},
            "Too high costs you 3 times as much as too low. RMSE counts both alike and rewards the "
            "mean forecast. Your costs are lowest at the 25th percentile, a forecast that covers "
            "the actual 25 times in 100, so RMSE understates the harm of too high. Put `cost` "
            "first in `metrics` (or train with quantile loss at 0.25).",
        ),
        (
            {"costs": LOW_IS_DEAR, "gates": {"metric": "pinball@0.9", "max": 1}},
            "Too low costs you 3 times as much as too high. pinball@0.9 rewards the 90th "
            "percentile. Your costs are lowest at the 75th percentile, a forecast that covers the "
            "actual 75 times in 100, so pinball@0.9 understates the harm of too high. Write "
            "`metric: cost` in this gate (or train with quantile loss at 0.75).",
        ),
        (
            {"metrics": "mae", "costs": BY_ROW},
            "Too high and too low cost you different amounts, row by row. MAE counts both alike "
            "and rewards the median forecast. So it understates the dearer side of each row. Put "
            "`cost` first in `metrics`.",
        ),
        (
            {"metrics": "mse", "costs": LOW_IS_DEAR | QUADRATIC},
            "Too low costs you 3 times as much as too high. MSE counts both alike and rewards the "
            "mean forecast. Your costs are lowest above the mean (the 0.75 expectile), so MSE "
            "understates the harm of too low. Put `cost` first in `metrics` (or train with "
            "expectile loss at 0.75).",
        ),
    ],
)
def test_the_conflict_says_what_to_write_instead(spec, message):
    assert [each.message for each in without_data(CONFLICT, **spec)] == [message]


def test_each_conflict_is_placed_at_its_line():
    text = (
        "data: d.csv\nactual: y\npredictions: p\ncosts: {if_20pct_high: 1, if_20pct_low: 3}\n"
        "metrics:\n  - wmape\ngates:\n  - max: 3\n    metric: mae\n"
    )
    found = spec_findings(parse_spec(text.encode(), "s.yaml", Path()))
    assert [(each.metric, each.line) for each in found] == [("wmape", 6), ("mae", 9)]


@pytest.mark.parametrize(
    ("code", "spec", "severities"),
    [
        ("mape-aims-low", {"metrics": "mape"}, ["warning"]),
        ("mape-aims-low", {"metrics": "mape", "costs": HIGH_IS_DEAR}, ["warning"]),
        ("mape-aims-low", {"metrics": ["wmape", "mape"]}, []),
        ("costs-not-stated", {}, ["note"]),
        ("costs-not-stated", {"costs": EQUAL}, []),
        ("growth-mismatch", {"metrics": "rmse", "costs": EQUAL}, ["note"]),
        ("growth-mismatch", {"metrics": "mae", "costs": EQUAL | QUADRATIC}, ["note"]),
        ("growth-mismatch", {"metrics": "mae", "costs": EQUAL}, []),
        ("growth-mismatch", {"metrics": "rmse", "costs": EQUAL | QUADRATIC}, []),
        ("growth-mismatch", {"metrics": "rmse", "costs": LOW_IS_DEAR}, []),
    ],
)
def test_other_findings_of_the_spec(code, spec, severities):
    assert [each.severity for each in without_data(code, **spec)] == severities


@pytest.mark.parametrize(
    ("aim", "headline", "costs", "is_raised"),
    [
        ("mean", "mae", None, True),
        ("mean", "rmse", None, False),
        ("median", "rmse", None, True),
        ("median", "wmape", None, False),
        ("median", "mape", None, True),
        (0.5, "mae", None, False),
        (0.75, "mae", None, True),
        (0.75, "pinball@0.75", None, False),
        (0.75, "cost", LOW_IS_DEAR, False),
        (0.9, "cost", LOW_IS_DEAR, True),
        ("mean", "cost", LOW_IS_DEAR, True),
        ("mean", "cost", EQUAL | QUADRATIC, False),
        (0.75, "cost", LOW_IS_DEAR | QUADRATIC, True),
        (0.75, "cost", BY_ROW, False),
        ("mean", "max_error", None, False),
        (None, "mae", None, False),
    ],
)
def test_a_model_trained_on_one_loss_and_judged_on_another(aim, headline, costs, is_raised):
    models = {"m": {"column": "p", "aims_at": aim}}
    found = without_data("aim-mismatch", predictions=models, metrics=headline, costs=costs)
    assert [each.model for each in found] == ["m"] * is_raised


def test_a_long_tables_value_column_is_not_called_a_model():
    spec = {"predictions": {"v": {"column": "v", "aims_at": "mean"}}, "model_column": "m"}
    [finding] = without_data("aim-mismatch", time="t", **spec)
    assert finding.model is None
    assert finding.message.startswith("Each model was trained to predict the mean")


def test_the_aim_mismatch_names_the_metric_that_fits():
    models = {"m": {"column": "p", "aims_at": 0.9}}
    [finding] = without_data("aim-mismatch", predictions=models, metrics="mae")
    assert finding.message == (
        "m was trained to predict the 90th percentile, but MAE rewards the median forecast. It "
        "can lose to a worse model for that reason alone. Train it on the headline's loss, or put "
        "`pinball@0.9` first in `metrics`."
    )
