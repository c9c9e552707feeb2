"""The three jobs, as evalspec's specs. The peers read their slicings from here too."""

HIERARCHY = [["state"], ["store"], ["category"], ["dept"], ["state", "category"], ["store", "dept"]]
PERCENTS = range(10, 100, 10)

ONE_TABLE = {
    "data": "forecasts.parquet",
    "actual": "y",
    "predictions": ["champion", "challenger"],
    "baseline": {"column": "legacy"},
    "series": "id",
    "time": "date",
    "metrics": ["mae", "rmse", "wmape", "bias", "smape", "pinball@0.75"],
    "slices": [*HIERARCHY, [{"period": "month"}], ["item"], ["id"]],
}
BACKTEST = {
    "data": "forecasts.parquet",
    "actuals_from": "actuals.parquet",
    "lookups": [{"path": "products.parquet", "keys": ["id"]}],
    "actual": "y",
    "predictions": ["champion", "challenger"],
    "baseline": "seasonal_naive",
    "series": "id",
    "time": "date",
    "cutoff": "cutoff",
    "season": 7,
    "metrics": ["mae", "rmse", "wmape", "bias", "mase"],
    "slices": [*HIERARCHY, ["horizon"], ["item"], ["id"]],
}
QUANTILES = {
    **ONE_TABLE,
    "predictions": {"net": {"quantiles": {p / 100: f"q{p}" for p in PERCENTS}}},
    "baseline": "none",
    "metrics": [f"pinball@{p / 100}" for p in PERCENTS] + ["coverage@0.8", "coverage@0.4"],
}


def slicings(spec: dict) -> list[list[str]]:
    """Overall first, then each slicing's names."""
    return [[], *([d if isinstance(d, str) else d["period"] for d in s] for s in spec["slices"])]
