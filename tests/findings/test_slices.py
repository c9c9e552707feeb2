"""Findings about groups: found, named once, counted, and cheap when there are none."""

import numpy as np
import polars as pl
import pytest

from benchmarks.findings import simulate
from evalspec.engine.duck import DuckDB
from evalspec.findings import rules
from tests.findings.cases import EQUAL, LOW_IS_DEAR, TIMED, demand, findings, found, scaled

SLICED = {"slices": ["category", "store", ["store", "category"], "item"], **TIMED}
THIRD = pl.col("category") == 3


def groups(code, table, **spec):
    return [each.slice for each in found(code, table, **SLICED | spec)]


def test_a_healthy_model_has_no_finding():
    assert findings(demand(), predictions="q75", costs=LOW_IS_DEAR, **SLICED) == []


def test_a_biased_category_is_not_listed_again_for_its_items():
    assert [
        each.message for each in found("biased-slice", scaled(demand(), 0.6, THIRD), **SLICED)
    ] == [
        "p is 38.9% too low where category = 3, clearly beyond the tolerance of 10%. That group "
        "makes 22% of its error. Raise the forecast there, or find what the model misses."
    ]
    assert groups("biased-slice", scaled(demand(), 0.92, THIRD)) == []


def test_rows_that_are_not_scored_do_not_blur_which_group_is_the_cause():
    table = scaled(demand(), 0.6, THIRD)
    elsewhere = table.filter(THIRD).with_columns(
        pl.col("category") * 0, pl.col("store") + 100, y=pl.lit(None, table.schema["y"])
    )
    with_unscored = pl.concat([table, elsewhere])
    assert groups("biased-slice", with_unscored, series=None) == [{"category": "3"}]


def test_one_biased_item_is_not_blamed_on_its_category():
    table = scaled(demand(), 0.2, pl.col("item") == 13)
    assert groups("biased-slice", table, slices=["category", "item"]) == [{"item": "13"}]


def test_a_bias_everywhere_is_not_listed_for_each_group():
    codes = [each.code for each in findings(scaled(demand(), 0.7), **SLICED)]
    assert "biased" in codes
    assert "biased-slice" not in codes


def test_a_group_far_worse_than_a_bias_everywhere_is_listed():
    table = scaled(scaled(demand(), 0.8), 0.5, THIRD)
    assert groups("biased-slice", table) == [{"category": "3"}]


def test_a_few_large_customers_that_move_the_total_are_named():
    table = scaled(scaled(demand(), 30, THIRD, ["y", "p"]), 0.7, THIRD)
    assert groups("biased-slice", table) == [{"category": "3"}]


def test_two_causes_are_both_listed_dearest_first():
    table = scaled(scaled(demand(), 0.5, THIRD), 1.4, pl.col("store") == 1)
    spec = {"slices": ["category", "store"]}
    assert groups("biased-slice", table, **spec) == [{"store": "1"}, {"category": "3"}]


@pytest.mark.parametrize("seed", range(4))
def test_the_luck_of_slow_sellers_is_not_bias(seed):
    table = demand(items=300, days=56)
    sold = np.random.default_rng(seed).poisson(0.2, table.height)
    assert groups("biased-slice", table.with_columns(y=sold, p=0.2), slices="item") == []


def test_no_finding_comes_from_cutting_by_the_actual():
    table = demand().with_columns(p=pl.col("y").mean(), copy="y")
    assert groups("biased-slice", table, slices={"column": "copy", "buckets": 4})
    assert groups("biased-slice", table, slices={"column": "Y", "buckets": 4}) == []


def seven_biased():
    factors = {0: 0.2, 1: 1.75, 2: 0.4, 3: 1.5, 4: 0.6, 5: 1.3, 6: 0.7}
    table = demand().with_columns(y=pl.col("y") / (20 + pl.col("item") % 7))
    return table.with_columns(
        p=pl.col("y") * pl.col("category").replace_strict(factors, default=1.0)
    )


def test_at_most_five_are_shown_with_the_count():
    raised = found("biased-slice", seven_biased(), slices="category", **TIMED)
    assert [each.slice["category"] for each in raised] == ["0", "1", "2", "3", "4"]
    assert {each.evidence["count"] for each in raised} == {7}
    assert raised[-1].message.endswith("These are the worst 5 of 7 groups.")


@pytest.mark.parametrize("lapsed", [[], [{"group": {"category": "6"}, "until": "2020-01-01"}]])
def test_accepted_groups_do_not_hide_an_open_one(lapsed):
    current = [{"group": {"category": str(number)}} for number in range(6)]
    accept = [{"finding": "biased-slice", "reason": "Known", **each} for each in current + lapsed]
    raised = found("biased-slice", seven_biased(), slices="category", accept=accept, **TIMED)
    assert [each.slice for each in raised if each.trips_strict] == [{"category": "6"}]


def test_a_group_that_misses_its_quantile():
    spec = {"predictions": "q75", "costs": LOW_IS_DEAR}
    table = scaled(demand(), 0.7, THIRD, "q75")
    assert groups("off-target-slice", table, **spec) == [{"category": "3"}]
    assert groups("off-target-slice", scaled(demand(), 0.99, THIRD, "q75"), **spec) == []


@pytest.mark.parametrize(("factor", "weak"), [(3, [{"category": "3"}]), (2.1, [])])
def test_a_group_that_loses_to_the_baseline(factor, weak):
    error = pl.col("p") - pl.col("y")
    table = demand().with_columns(
        b=pl.col("y") + 2 * error, p=pl.col("y") + pl.when(THIRD).then(factor).otherwise(1) * error
    )
    assert groups("weak-slice", table, baseline={"column": "b"}) == weak


def test_the_order_of_the_rows_does_not_matter():
    table = scaled(scaled(demand(), 0.5, THIRD), 1.4, pl.col("store") == 1).with_columns(twin="p")
    table[5, "y"] = 400
    spec = {"predictions": ["p", "twin"], "metrics": ["mape"], "costs": EQUAL, **SLICED}
    first = findings(table, **spec)
    assert len({each.code for each in first}) >= 5
    for seed in range(2):
        assert findings(table.sample(fraction=1, shuffle=True, seed=seed), **spec) == first


@pytest.mark.parametrize(
    "spec",
    [{}, {"predictions": "q75", "costs": LOW_IS_DEAR}, {"costs": EQUAL | {"growth": "quadratic"}}],
)
def test_a_healthy_model_takes_no_further_pass_over_the_rows(spec, monkeypatch):
    queries, start, find = [], DuckDB._start, rules.find

    def watched(*arguments):
        with monkeypatch.context() as patch:
            patch.setattr(DuckDB, "_start", lambda *call: queries.append(call) or start(*call))
            return list(find(*arguments))

    monkeypatch.setattr(rules, "find", watched)
    findings(demand(days=140), **SLICED, **spec)
    assert queries == []


@pytest.mark.parametrize("model", ["mean", "q75"])
def test_a_few_nights_of_the_simulation(model):
    assert simulate(3, model) == {"false": 0, "found": 3, "alone": 3}
