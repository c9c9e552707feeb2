"""Does the objective that `explain` prints pay? `python benchmarks/objective.py`

One LightGBM model is trained twice on the demo's sales, with that objective and with squared
error. Both forecast the last eight weeks, a week ahead, and evalspec scores them by the demo's
costs. It needs `pip install ".[bench]"`, and exits with 1 if the objective does not cost less.
"""

import json
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import polars as pl
from lightgbm import LGBMRegressor

import evalspec

ROOT = Path(__file__).parent.parent
SPEC = ROOT / "configs" / "demand-by-cost.yaml"
SERIES = ["store", "sku"]
AHEAD, HELD_OUT = 7, 56  # Days.
SETTINGS = {
    "n_estimators": 200,
    "learning_rate": 0.05,
    "num_leaves": 15,
    "random_state": 0,
    "deterministic": True,
    "n_jobs": 1,
    "verbose": -1,
}


def printed_objective() -> dict:
    command = [sys.executable, "-m", "evalspec", "explain", str(SPEC), "--format", "json"]
    explanation = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return explanation["training"]["objectives"]["LightGBM"]["parameters"]


def features() -> dict[str, pl.Expr]:
    """Each is known a week ahead: promotions are planned. The demo has no gaps in its dates."""
    known = pl.col("units").shift(AHEAD)
    past = {f"lag{AHEAD + days}": known.shift(days) for days in (0, 7, 14, 21)}
    past |= {f"mean{days}": known.rolling_mean(days) for days in (7, 28)}
    return {name: value.over(SERIES, order_by="date") for name, value in past.items()} | {
        "weekday": pl.col("date").dt.weekday(),
        "promoted": (pl.col("promotion") == "yes").cast(pl.Int8),
    }


def main() -> int:
    types = {"sku": pl.String, "date": pl.Date}
    sales = pl.read_csv(ROOT / "data" / "sales.csv", schema_overrides=types)
    table = sales.with_columns(**features()).drop_nulls().sort(*SERIES, "date")
    is_held_out = pl.col("date") > table["date"].max() - timedelta(HELD_OUT)
    train, test = table.filter(~is_held_out), table.filter(is_held_out)

    objectives = {"explained": printed_objective(), "squared_error": {"objective": "regression"}}
    for name, objective in objectives.items():
        model = LGBMRegressor(**objective, **SETTINGS)
        model.fit(train.select(*features()).to_numpy(), train["units"].to_numpy())
        forecast = model.booster_.predict(test.select(*features()).to_numpy())
        test = test.with_columns(pl.Series(name, forecast).clip(0))

    spec = {
        "name": "objective",
        "actual": "units",
        "predictions": list(objectives),
        "series": SERIES,
        "time": "date",
        "metrics": ["cost", "rmse", "wmape"],
        "baseline": {"model": "squared_error"},
        "costs": evalspec.load_spec(SPEC).as_json()["costs"],
    }
    card = evalspec.run(spec, data=test)
    print(f"explained: {objectives['explained']}\n\n{card}")
    return int(card.leader != "explained")


if __name__ == "__main__":
    sys.exit(main())
