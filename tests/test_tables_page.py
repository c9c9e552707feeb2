"""Runs each spec of docs/tables.md on a small table of the shape that it is written for."""

import re
from datetime import date, datetime, timedelta
from pathlib import Path

import polars as pl

import evalspec
from tests.engine.cards import accounts, by, near, one, table

PAGE = (Path(__file__).parents[1] / "docs" / "tables.md").read_text(encoding="utf-8")
SPECS = dict(re.findall(r"^## ([^\n]+).*?```yaml\n(.*?)```", PAGE, re.MULTILINE | re.DOTALL))
DAYS = [datetime(2025, 1, 1) + timedelta(day) for day in range(60)]  # The actual is the index.


def run(heading, folder):
    (folder / "spec.yaml").write_text(SPECS[heading], encoding="utf-8")
    return evalspec.run(folder / "spec.yaml")


def test_every_spec_on_the_page_is_run_here():
    assert PAGE.count("```yaml") == len(SPECS) == 4


def test_nixtla(tmp_path):
    train = [(s, day, y) for s in ("H1", "H2") for y, day in enumerate(DAYS)]
    table("unique_id ds y", *train).write_parquet(tmp_path / "train.parquet")
    rows = (
        (s, DAYS[y], DAYS[cutoff], y, y + 1, y - 2 + y - cutoff, y + 4, cutoff)
        for s in ("H1", "H2")
        for cutoff in (54, 56)
        for y in range(cutoff + 1, cutoff + 4)
    )
    names = "unique_id ds cutoff y AutoETS AutoETS-lo-80 AutoETS-hi-80 Naive"
    table(names, *rows).write_parquet(tmp_path / "cross_validation.parquet")
    card = run("Nixtla's cross-validation", tmp_path)
    assert accounts(card) == {"scored": 12}
    assert by(card, "horizon", "mase", "Naive") == near({"1": 1 / 7, "2": 2 / 7, "3": 3 / 7})
    assert one(card, "mase", "AutoETS").skill == near(6 / 7)
    assert by(card, "horizon", "coverage@0.8", "AutoETS") == {"1": 1, "2": 1, "3": 0}


def test_prophet(tmp_path):
    pl.DataFrame({"ds": DAYS, "y": range(60)}).write_csv(tmp_path / "history.csv")
    rows = (
        (DAYS[y], y + 2, y - 1, y + 5, y, DAYS[cutoff])
        for cutoff in (28, 38)
        for y in range(cutoff + 1, cutoff + 22)
    )
    table("ds yhat yhat_lower yhat_upper y cutoff", *rows).write_csv(tmp_path / "prophet_cv.csv")
    card = run("Prophet's cross-validation", tmp_path)
    assert [one(card, name, "prophet").value for name in ("mae", "coverage@0.8")] == [2, 1]
    weeks = {"under 8": 7, "8 to under 15": 14, "15 and over": 21}
    assert by(card, "horizon", "mae", "seasonal_naive") == weeks


def test_hub(tmp_path):
    made, flu = date(2022, 11, 19), "wk inc flu hosp"
    weeks = [made + timedelta(weeks=horizon) for horizon in range(2)]
    sent = [("Flusight-baseline", "01", 108), ("Flusight-baseline", "US", 130), ("team", "01", 102)]
    outputs = [("quantile", "0.25", -4), ("quantile", "0.5", 0), ("quantile", "0.75", 4)]
    rows = (
        (model, made, flu, horizon, location, week, kind, level, median + shift)
        for model, location, median in sent
        for horizon, week in enumerate(weeks)
        for kind, level, shift in [*outputs, ("mean", "NA", 1), ("pmf", "high", 0)]
    )
    names = "model_id reference_date target horizon location target_end_date"
    table(f"{names} output_type output_type_id value", *rows).write_csv(
        tmp_path / "model_output.csv"
    )
    actuals = (
        (week, target, location, value)
        for week in weeks
        for location in ("01", "US")
        for target, value in ((flu, 100), ("wk flu hosp rate", 2))
    )
    table("target_end_date target location observation", *actuals).write_csv(
        tmp_path / "target_data.csv"
    )
    card = run("A forecast hub's quantiles", tmp_path)
    assert accounts(card) == {"scored": 4}
    assert by(card, "horizon", "wis", "team") == {"0": 2, "1": 2}
    assert (one(card, "mae", "team").skill, one(card, "mae", "Flusight-baseline").value) == (
        0.75,
        19,
    )


def test_planner(tmp_path):
    (shown,) = re.findall(r"```text\n(.*?)```", PAGE, re.DOTALL)
    more = "00123;North;01.02.2025;40,0;10,0;-;2,50\n00123;North;01.03.2025;9,0;9,0;;2,50\n"
    (tmp_path / "export.csv").write_text(shown + more, encoding="utf-8")
    card = run("A planner's export", tmp_path)
    assert accounts(card) == {"scored": 2, "outside_window": 1}
    assert one(card, "cost", "Final Fcst").value == (40 + 10) * 0.5 / 2
    assert one(card, "cost", "Stat Fcst").value == (110 * 2.5 + 40 * 0.5) / 2
    assert one(card, "wmape", "Final Fcst").skill == near(1 - 50 / 150)
