"""Each metric on four rows that can be worked on paper, and where it is undefined."""

from math import log, sqrt

import pytest

import evalspec
from tests.engine.cards import PLAIN, near, one, table
from tests.metrics.every import METRICS, forecasts, scored, values

ROWS = forecasts(
    y=[4, 9, 0, 16], p=[1, 9, 4, 25], lo=[0, 9, 2, 15], hi=[3, 18, 13, 34], w=[1, 2, 3, 4]
)
# The errors are -3, 0, 4 and 9. The actuals sum to 29, and their squared deviations to 142.75.
# Over the rows, the pinball losses sum to 2.15 at 0.05, to 8 at 0.5 and to 2.95 at 0.95.
# Between levels, the 0.75 quantile is 19/9, 14, 9 and 30, and the 0.9 is 25/9, 17, 12 and 33.
BY_HAND = {
    "mae": 4,
    "mse": 26.5,
    "rmse": sqrt(26.5),
    "wmape": 16 / 29,
    "mape": (3 / 4 + 0 + 9 / 16) / 3,
    "smape": (6 / 5 + 0 + 2 + 18 / 41) / 4,
    "bias": 2.5,
    "relative_bias": 10 / 29,
    "r2": 1 - 106 / 142.75,
    "explained_variance": 1 - 81 / 142.75,
    "median_ae": 3.5,
    "max_error": 9,
    "rmsle": sqrt((log(2 / 5) ** 2 + log(5) ** 2 + log(26 / 17) ** 2) / 4),
    "tweedie@1.5": (4 + 0 + 8 + 0.8) / 4,
    "within@0.2": 0.25,
    "share_low": 0.25,
    "mase": 4 / 3,
    "rmsse": sqrt(2.65),
    "pinball@0.9": (1.1 + 0.8 + 1.2 + 1.7) / 4,
    "wis": 2 * 13.1 / 3 / 4,
    "wql": 2 * 13.1 / 3 / 29,
    "coverage@0.9": 0.5,
    "interval_score@0.9": (23 + 9 + 51 + 19) / 4,
    "msis@0.9": 25.5 / 3,
    "cost": (17 / 3 + 5 + 9 + 14) / 4,
    "total_cost": 17 / 3 + 5 + 9 + 14,
}


@pytest.fixture(scope="module")
def card():
    return scored(ROWS)


def run(metrics, *rows, names="y p", **spec):
    return evalspec.run(PLAIN | {"metrics": metrics} | spec, table(names, *rows))


@pytest.mark.parametrize("name", METRICS)
def test_value_and_rows(card, name):
    found = one(card, name)
    assert (found.value, found.undefined) == (near(BY_HAND[name]), None)
    assert found.n == (3 if name == "mape" else 4)


@pytest.mark.parametrize("name", METRICS)
def test_skill_is_only_for_metrics_with_a_floor_of_zero(card, name):
    without = "bias relative_bias r2 explained_variance within@0.2 share_low coverage@0.9"
    found, rival = one(card, name), one(card, name, "naive").value
    if name in without.split() or rival is None:
        assert (found.skill, found.skill_low, found.skill_high) == (None, None, None)
    else:
        assert found.skill == near(1 - BY_HAND[name] / rival)


def test_a_point_forecast_stands_for_every_quantile_but_has_no_interval():
    card = scored(ROWS, predictions="p")
    expected = {"wis": 4, "wql": 16 / 29, "pinball@0.9": 1, "cost": 5.5, "total_cost": 22}
    assert {name: one(card, name).value for name in expected} == near(expected)
    undefined = {s.metric: s.undefined for s in card.scores if s.model == "p" and s.value is None}
    assert undefined == dict.fromkeys(
        ["coverage@0.9", "interval_score@0.9", "msis@0.9"], "a point forecast has no interval"
    )


def test_weights_change_neither_n_nor_the_total_cost():
    card = scored(ROWS, weight="w")
    expected = {"mae": 5.1, "wmape": 51 / 86, "mape": 3 / 7, "total_cost": BY_HAND["total_cost"]}
    assert {name: one(card, name).value for name in expected} == near(expected)
    assert one(card, "mae").n == 4


def test_negative_actuals_count_by_their_size():
    card = run(["wmape", "mape", "smape", "relative_bias", "within@0.2"], (-10, -8), (10, 5))
    expected = [0.35, 0.35, (4 / 18 + 10 / 15) / 2, -0.15, 0.5]
    assert list(values(card).values()) == near(expected)


def test_within_includes_its_edge_despite_binary_fractions():
    card = run(["within@0.2", "within@0"], (3, 3.6), (3, 2.4), (3, 3.6001), (0, 0), (0, 1e-9))
    assert values(card) == {"within@0.2": 0.6, "within@0": 0.2}


def test_spellings_share_one_id():
    costs = {"if_20pct_high": 1, "if_20pct_low": 3}
    card = run(["wape", "pinball", "pinball@0.750"], (10, 6), (10, 12), costs=costs)
    found = [(s.metric, s.metric_id, s.value) for s in card.scores if s.model == "p"]
    assert found == [
        ("wape", "wmape", 0.3),
        ("pinball", "pinball@0.75", 1.75),
        ("pinball@0.750", "pinball@0.75", 1.75),
        ("cost", "cost", 3.5),
    ]


def test_all_zero_rows_are_undefined_only_where_they_must_be():
    card = scored(forecasts([0, 0, 0], [0, 0, 0]), history=(0.0, 0.0, 0.0))
    reasons = {s.metric: s.undefined for s in card.scores if s.model == "p" and s.value is None}
    assert reasons == {
        **dict.fromkeys(["wmape", "mape", "relative_bias", "wql"], "every actual is 0"),
        **dict.fromkeys(["r2", "explained_variance"], "the actuals are constant"),
        **dict.fromkeys(
            ["mase", "rmsse", "msis@0.9"], "no series has a history that changes, to scale by"
        ),
        "tweedie@1.5": "a value is outside this power's domain",
    }
    assert one(card, "smape").value == 0
    assert {s.skill for s in card.scores} == {None}


def test_with_no_weight_at_all_that_is_the_reason():
    card = scored(forecasts([1, 2], [2, 4], w=[0, 0]), weight="w")
    reasons = {s.metric: s.undefined for s in card.scores if s.model == "p"}
    assert reasons == dict.fromkeys(METRICS, "every weight is 0") | {"total_cost": None}


def test_a_value_outside_the_domain_spoils_only_its_own_group():
    rows = [("in", 1, 1), ("in", 3, 3), ("out", 1, -1), ("out", 2, 2)]
    card = run(["rmsle", "tweedie@1"], *rows, names="g y p", slices="g")
    assert values(card) == values(card, g="out") == {"rmsle": None, "tweedie@1": None}
    assert values(card, g="in") == {"rmsle": 0, "tweedie@1": 0}


def test_overflow_is_undefined_and_never_infinite():
    card = scored(forecasts([1e200, 3e200, 2e200], [2e200, 1e200, 5e200]))
    assert one(card, "mae").value == near(2e200)
    assert one(card, "mse").undefined == "the numbers are too large to compute with"
    assert all((s.value is None) == bool(s.undefined) for s in card.scores)
    assert "Infinity" not in card.to_json()


@pytest.mark.parametrize("average", ["rows", "series"])
def test_variance_is_exact_for_large_and_nearly_constant_actuals(average):
    pairs = [(1, 2), (2, 1), (3, 3), (6, 5)]
    levels = {"high": 1e12, "low": 0, "minus": -1e9}
    rows = [(s, level + y, level + p) for s, level in levels.items() for y, p in pairs]
    spec = {"series": "s", "slices": "s", "average": average}
    card = run(["r2", "explained_variance"], *rows, names="s y p", **spec)
    for s in levels:
        assert values(card, s=s) == near({"r2": 11 / 14, "explained_variance": 11.25 / 14})


def test_explained_variance_forgives_a_huge_bias_and_nothing_else():
    card = run("explained_variance", *[(y, 1e9 + p) for y, p in [(1, 2), (2, 1), (3, 3), (6, 5)]])
    assert one(card, "explained_variance").value == near(11.25 / 14)


def test_errors_that_cancel_leave_no_dust():
    card = run(["bias", "relative_bias"], (0.3, 0.1), (0.1, 0.2), (0.2, 0.3))
    assert values(card) == {"bias": 0, "relative_bias": 0}


def test_own_metrics_see_the_actual_the_prediction_and_any_column():
    own = {
        "short": "prediction < actual",
        "lost": "greatest(actual - prediction, 0) * price",
        "ratio": "prediction / actual",
    }
    metrics = [{"name": name, "mean_of": sql} for name, sql in own.items()]
    rows = [(10, 6, 2, 3), (0, 1, 5, 1), (5, 4, None, 4)]
    card = run(metrics, *rows, names="y p price w", weight="w")
    assert values(card) == {"short": 7 / 8, "lost": 6, "ratio": None}
    assert (one(card, "lost").n, one(card, "lost").skill) == (2, None)
    assert one(card, "ratio").undefined == "the expression is infinite on a row"
