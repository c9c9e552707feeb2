"""Thirty nights of the demo, with a model that degrades and a feed that stops."""

import json
from datetime import date, timedelta

import polars as pl

SPEC = """\
data: forecasts.parquet
actuals_from: sales.parquet
actual: units
predictions: champion
series: [store, sku]
time: date
cutoff: last_actual_date
keep_forecasts: latest
window: {last: 3d}
metrics: wmape
baseline: none
gates:
  - {metric: wmape, max: 0.6}
  - {min_share_scored: 0.95}
  - {max_age: 2d}
"""


def nights(first, last):
    return [date(2025, 5, 30) + timedelta(night) for night in range(first, last + 1)]


def test_the_gates_fail_on_the_bad_nights_and_on_no_others(desk, root):
    degraded, no_forecasts, no_sales = nights(6, 8), nights(15, 16), nights(25, 30)
    day = pl.col("date")
    forecasts = pl.read_parquet(root / "data/forecasts.parquet")
    factor = pl.when(day.is_in(degraded)).then(6).when(~day.is_in(no_forecasts)).then(1)
    forecasts.with_columns(pl.col("champion") * factor).write_parquet("forecasts.parquet")
    sales = pl.read_csv(
        root / "data/sales.csv", schema_overrides={"sku": pl.String, "date": pl.Date}
    )
    sales.filter(~day.is_in(no_sales)).write_parquet("sales.parquet")
    desk.write("demand.yaml", SPEC)

    # A bad day stays in the window for two more nights, and sales are stale on the third.
    expected = [nights(6, 10), nights(15, 18), nights(27, 30)]
    for night in nights(1, 30):
        passed = [night not in bad for bad in expected]
        result = desk(
            "run", "demand.yaml", "--as-of", night, "--format", "json", status=int(not all(passed))
        )
        assert [gate["passed"] for gate in json.loads(result.stdout)["gates"]] == passed, night

    runs = json.loads(desk("history", "demand.yaml", "--format", "json").stdout)["runs"]
    assert len(runs) == 30
    failed = [run["as_of"] for run in runs if run["failed_gates"]]
    assert failed == [str(night) for bad in expected for night in bad]
