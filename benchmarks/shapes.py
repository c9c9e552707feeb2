"""Two of the jobs on tables of other shapes: `python benchmarks/shapes.py [ROUNDS]`."""

import sys

import jobs
import polars as pl
import tables
from processes import print_table, ratio
from run import Bench


def shuffled(table):
    return table.sample(fraction=1, shuffle=True, seed=1)


def biased(table):
    factor = pl.when(store="store_3").then(1.5).when(dept="dept_2").then(0.6).otherwise(1)
    return table.with_columns(pl.col("champion") * factor)


def numbered_with_gaps(table):
    kept = table.filter(pl.int_range(pl.len()).shuffle(1) % 20 > 0)
    return kept.with_columns(pl.col(pl.String).rank("dense").cast(pl.Int64))


ONE_TABLE = {
    "in order of time": lambda: tables.one_table().sort("date", maintain_order=True),
    "shuffled": lambda: shuffled(tables.one_table()),
    "5,000 series by 2,000 days": lambda: tables.one_table(5000, 2000),
    "100,000 series by 100 days": lambda: tables.one_table(100_000, 100),
    "with biased groups to find": lambda: biased(tables.one_table()),
    "integer keys, 5% of rows absent": lambda: numbered_with_gaps(tables.one_table()),
}
BACKTEST = {
    "shuffled": lambda: {name: shuffled(each) for name, each in tables.backtest().items()},
    "10,000 series, 36 cutoffs, 28 days ahead": lambda: tables.backtest(10_000, 36, 28, 500),
}

if __name__ == "__main__":
    bench, lines = Bench(int(sys.argv[1]) if sys.argv[1:] else 3, series=0), []
    for job, spec, shapes in (
        ("one_table", jobs.ONE_TABLE, ONE_TABLE),
        ("backtest", jobs.BACKTEST, BACKTEST),
    ):
        peer = f"utilsforecast_{job}"
        for index, (name, make) in enumerate(shapes.items()):
            times = bench.job(f"{job}-shape{index}", spec, lambda _, make=make: make(), [peer])
            lines.append([job, name, ratio(times[peer], times["evalspec"])])
    print_table(["Job", "Shape", "Times as fast as utilsforecast (range)"], lines)
