"""Times every feature on tables of many shapes: `python benchmarks/survey.py [ROWS] [WORD]`.

Each case runs on a tenth of the rows and on all of them, to show what grows faster than its input.
"""

import shutil
import sys

import jobs
import numpy as np
import polars as pl
import tables
from processes import measure, run_of

PLAIN = {
    "data": "forecasts.parquet",
    "actual": "y",
    "predictions": ["champion", "challenger"],
    "series": "id",
    "time": "date",
    "baseline": "none",
    "slices": ["store"],
}
COSTS = {"if_20pct_high": 1, "if_20pct_low": 3}
MANY = [f"model{index}" for index in range(50)]


def usual(rows):
    return tables.one_table(max(rows // 334, 3))


def counted(frame):
    return frame.with_columns(pl.col("date", "^cutoff$").cast(pl.Int32))


def integer_keys(rows):
    return usual(rows).with_columns(pl.col(pl.String).rank("dense").cast(pl.Int64))


def many_models(rows):
    scaled = {name: pl.col("champion") * (0.9 + index / 250) for index, name in enumerate(MANY)}
    return usual(rows // 10).with_columns(**scaled)


def long_table(rows):
    levels = {f"q{percent}": str(percent / 100) for percent in jobs.PERCENTS}
    wide = tables.quantile_table(max(rows // 334 // 9, 3)).rename(levels)
    long = wide.unpivot(list(levels.values()), index=["id", "store", "date", "y"])
    return long.with_columns(level=pl.col("variable").cast(pl.Float64))


def one_long_backtest(rows):
    made = tables.backtest(series=1, cutoffs=rows // 14)
    return {name: counted(t) if "date" in t else t for name, t in made.items()}


SHAPES = {
    "usual": usual,
    "shuffled": lambda rows: usual(rows).sample(fraction=1, shuffle=True, seed=0),
    "integer_keys": integer_keys,
    "short_series": lambda rows: tables.one_table(rows // 10, 10),
    "one_series": lambda rows: counted(tables.one_table(1, rows)),
    "many_models": many_models,
    "long": long_table,
    "backtest": lambda rows: tables.backtest(max(rows // 336, 3)),
    "many_cutoffs": lambda rows: tables.backtest(30, max(rows // 420, 1)),
    "one_long_backtest": one_long_backtest,
    "gaps": lambda rows: usual(rows).filter(pl.Series(np.arange(len(usual(rows))) % 7 > 0)),
}
CASES = [
    ("plain", "usual", {}),
    ("no time", "usual", {"time": None}),
    ("no keys", "usual", {"time": None, "series": None, "baseline": "mean"}),
    *((name, "usual", {"baseline": name, "season": 7}) for name in ("mean", "naive")),
    *(
        (name, "usual", {"baseline": name, "season": 7})
        for name in ("seasonal_naive", "trailing_quantile")
    ),
    *(
        (name, "usual", {"metrics": name})
        for name in ("median_ae", "r2", "mape", "tweedie@1.5", "mase")
    ),
    ("costs", "usual", {"costs": COSTS}),
    ("costs by row", "usual", {"costs": {"per_unit_high": 1, "per_unit_low": "1 + legacy"}}),
    ("size_decile", "usual", {"slices": "size_decile"}),
    ("buckets", "usual", {"slices": {"column": "legacy", "buckets": 10}}),
    ("30,000 groups", "usual", {"slices": "id"}),
    ("grain", "usual", {"grain": {"series": "store", "step": "1w"}}),
    ("average: series", "usual", {"average": "series"}),
    ("window", "usual", {"window": {"last": "8w"}, "baseline": "seasonal_naive", "season": 7}),
    ("zero actuals", "gaps", {"when_actual_missing": "zero", "baseline": "mean"}),
    ("shuffled", "shuffled", jobs.ONE_TABLE),
    ("shuffled, mean", "shuffled", {"baseline": "mean"}),
    ("integer keys", "integer_keys", jobs.ONE_TABLE),
    ("short series", "short_series", {"baseline": "mean"}),
    ("short series, by series", "short_series", {"slices": "id"}),
    ("one series", "one_series", {"baseline": ["mean", "seasonal_naive"], "season": 7}),
    ("50 models, a tenth of the rows", "many_models", {"predictions": MANY}),
    ("long quantiles", "long", {"predictions": "value", "quantile_column": "level"}),
    ("backtest", "backtest", jobs.BACKTEST),
    ("backtest, latest", "backtest", {**jobs.BACKTEST, "keep_forecasts": "latest"}),
    ("backtest, costs", "backtest", {**jobs.BACKTEST, "costs": COSTS, "baseline": None}),
    ("backtest, many cutoffs", "many_cutoffs", jobs.BACKTEST),
    ("backtest, one series", "one_long_backtest", jobs.BACKTEST),
]


def cost_of(shape, changes, rows):
    folder = tables.stored(f"survey-{shape}-{rows}", lambda: SHAPES[shape](rows))
    cost = measure(run_of(PLAIN | changes, folder), folder)
    shutil.rmtree(folder / "out")
    return cost


if __name__ == "__main__":
    most, word = int(sys.argv[1]) if sys.argv[1:] else 10_000_000, "".join(sys.argv[2:3])
    print(f"| Case | Seconds, {most // 10:,} rows | {most:,} rows | Growth | Peak MB |")
    print("| --- | --- | --- | --- | --- |")
    for name, shape, changes in CASES:
        if word in name:
            few, many = (cost_of(shape, changes, rows) for rows in (most // 10, most))
            figures = f"{few.seconds:.2f} | {many.seconds:.2f} | {many.seconds / few.seconds:.1f}"
            print(f"| {name} | {figures} | {many.megabytes:,.0f} |", flush=True)
