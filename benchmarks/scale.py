"""A backtest larger than memory: `python benchmarks/scale.py [MILLIONS...]`, by default 20 and 200.

The tables are written in parts, scored under a memory limit, and deleted. 200 million rows need
about 10 GB of disk, with what spills.
"""

import shutil
import sys

import jobs
import polars as pl
import tables
from processes import measure, print_table, run_of

SERIES_A_PART, ROWS_A_SERIES = 14_881, 336  # Five million forecasts.
SPEC = {
    **jobs.BACKTEST,
    "data": "forecasts",
    "actuals_from": "actuals",
    "lookups": [{"path": "products", "keys": ["id"]}],
    "metrics": ["mae", "rmse", "wmape", "bias"],
    "slices": ["store", "category", "horizon", "item"],
}


def write(folder, parts):
    made = tables.backtest(SERIES_A_PART)
    for name, frame in made.items():
        (folder / name).mkdir(parents=True)
        for part in range(parts):
            renamed = frame.with_columns(pl.col("id") + f"_{part}")
            renamed.write_parquet(folder / name / f"{part}.parquet")


if __name__ == "__main__":
    rows = []
    for millions in map(int, sys.argv[1:] or (20, 200)):
        folder, parts = tables.FOLDER / f"scale-{millions}", millions // 5
        try:
            write(folder, parts)
            cost = measure(run_of(SPEC, folder, "--memory-limit", "3GB"), folder)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
        count = parts * SERIES_A_PART * ROWS_A_SERIES
        each = f"{cost.seconds / count * 1e6:.2f}"
        rows.append([f"{count:,}", f"{cost.seconds:.1f}", each, f"{cost.megabytes:,.0f}"])
    print_table(["Forecast rows", "Seconds", "Seconds a million", "Peak MB"], rows)
