"""evalspec against its peers: `python benchmarks/run.py [--rounds N] [--series N] [PART...]`.

Whole processes run in turns on the same files, after their numbers are shown to agree.
"""

import argparse
import compileall
import shutil
import sys
from pathlib import Path

import jobs
import polars as pl
import tables
from processes import (
    HERE,
    evalspec,
    measure,
    print_table,
    python,
    ratio,
    run_of,
    side_by_side,
    usual,
)

import evalspec as library

SCAN = """
import duckdb, pathlib
connection = duckdb.connect(config={"autoinstall_known_extensions": False})
for name in ("forecasts.parquet", "actuals.parquet"):
    if pathlib.Path(name).exists():
        connection.execute(f"SELECT max(COLUMNS(*)) FROM '{name}'").fetchall()
"""
WITHOUT_FINDINGS = """
from evalspec.findings import rules
from evalspec.cli import launch
rules.RULES.clear()
launch()
"""


def check_agreement(folder: Path, peer: str) -> None:
    card = library.load_scorecard(folder / "out" / "job" / "latest.json")
    values = (
        pl.col("slice").str.extract_all(r':"[^"]*"').list.eval(pl.element().str.strip_chars(':"'))
    )
    is_month = pl.col("slicing") == "month"
    ours = card.to_polars().with_columns(
        group=values.list.join("|") + pl.when(is_month).then(pl.lit("-01")).otherwise(pl.lit(""))
    )
    theirs = pl.read_parquet(folder / f"{peer}.parquet")
    both = ours.join(theirs, on=["slicing", "group", "model", "metric"], suffix="_peer")
    ours_value, peer_value = pl.col("value"), pl.col("value_peer")
    is_close = (ours_value - peer_value).abs() <= 1e-8 * (1 + peer_value.abs())
    is_undefined = ours_value.is_null() & ~peer_value.is_finite().fill_null(False)
    wrong = both.filter(~(is_close.fill_null(False) | is_undefined))
    if not len(ours) == len(theirs) == len(both) or len(wrong):
        raise SystemExit(f"{peer} disagrees: {len(ours)} scores and {len(theirs)}.\n{wrong}")
    print(f"{len(both):,} scores agree with {peer}.", file=sys.stderr)


class Bench:
    def __init__(self, rounds: int, series: int) -> None:
        self.rounds, self.series = rounds, series
        self.ratios, self.costs = [], []

    def race(
        self, title: str, folder: Path, commands: dict, rounds: int = 1
    ) -> dict[str, list[float]]:
        costs = side_by_side(commands, folder, self.rounds * rounds)
        shutil.rmtree(folder / "out", ignore_errors=True)
        for name, each in costs.items():
            seconds, megabytes = usual(each)
            self.costs.append([title, name, f"{seconds:.2f}", f"{megabytes:,.0f}"])
        self.memory = {name: [cost.megabytes for cost in each] for name, each in costs.items()}
        return {name: [cost.seconds for cost in each] for name, each in costs.items()}

    def job(self, name: str, spec: dict, make, peers: list[str], **more: list[str]) -> dict:
        folder = tables.stored(f"{name}-{self.series}", lambda: make(self.series))
        ours = run_of(spec, folder)
        theirs = {peer: [sys.executable, str(HERE / "peers.py"), peer] for peer in peers}
        measure(ours, folder)
        for peer, command in theirs.items():
            measure(command, folder)
            check_agreement(folder, peer)
        return self.race(name, folder, {"evalspec": ours, **theirs, "scan": python(SCAN), **more})

    def report(
        self, what: str, floor: str, goal: str, tops: list[float], bottoms: list[float]
    ) -> None:
        self.ratios.append([what, floor, goal, ratio(tops, bottoms)])

    def one_table(self) -> None:
        peer, by_hand = "utilsforecast_one_table", ["polars_by_hand", "duckdb_by_hand"]
        bare = [*python(WITHOUT_FINDINGS), "run", "job.yaml", "--out", "out"]
        times = self.job(
            "one_table", jobs.ONE_TABLE, tables.one_table, [peer, *by_hand], no_findings=bare
        )
        ours, faster = times["evalspec"], min((times[name] for name in by_hand), key=sum)
        self.report("Times as fast as utilsforecast: one table", "5", "10", times[peer], ours)
        self.report("Times as fast as the faster script by hand", "1.2", "2", faster, ours)
        memory = self.memory["evalspec"], self.memory[peer]
        self.report("Peak memory, over utilsforecast's", "0.25", "0.1", *memory)
        self.report("Time with findings, over without", "1.15", "", ours, times["no_findings"])

    def backtest(self) -> None:
        peer = "utilsforecast_backtest"
        times = self.job("backtest", jobs.BACKTEST, tables.backtest, [peer])
        self.report(
            "Times as fast as Polars joins and utilsforecast",
            "3",
            "6",
            times[peer],
            times["evalspec"],
        )

    def quantiles(self) -> None:
        peer = "utilsforecast_quantiles"
        times = self.job("quantiles", jobs.QUANTILES, tables.quantile_table, [peer])
        self.report(
            "Times as fast as utilsforecast: 9 quantiles", "3", "6", times[peer], times["evalspec"]
        )

    def demo(self) -> None:
        demo = HERE.parent / "configs" / "demand.yaml"
        one_model = "import click, pydantic\nclass Model(pydantic.BaseModel):\n  name: str"
        commands = {
            "run": evalspec("run", demo, "--out", "out"),
            "imports": python("import polars, duckdb, pydantic; pydantic.BaseModel"),
            "check": evalspec("check", demo),
            "--help": evalspec("--help"),
            "one model": python(one_model),
        }
        tables.FOLDER.mkdir(exist_ok=True)
        times = self.race("demo", tables.FOLDER, commands, rounds=3)
        self.report(
            "The demo's time, over its imports'", "2.5", "1.5", times["run"], times["imports"]
        )
        for name in ("check", "--help"):
            self.report(
                f"`{name}`, over click and one model", "1.5", "", times[name], times["one model"]
            )

    def csv(self) -> None:
        folder = tables.stored(f"one_table-{self.series}", lambda: tables.one_table(self.series))
        if not (folder / "european.csv").exists():
            frame = pl.read_parquet(folder / "forecasts.parquet")
            frame.write_csv(folder / "clean.csv")
            european = {"separator": ";", "decimal_comma": True, "date_format": "%d.%m.%Y"}
            frame.write_csv(folder / "european.csv", **european)
        sources = {"parquet": "forecasts.parquet", "clean": "clean.csv", "european": "european.csv"}
        commands = {
            k: run_of({**jobs.ONE_TABLE, "data": v}, folder, name=k) for k, v in sources.items()
        }
        commands["Polars read"] = python(
            "import polars; polars.read_csv('clean.csv', try_parse_dates=True)"
        )
        commands["Polars import"] = python("import polars")
        times = self.race("csv", folder, commands)

        def less(one: str, other: str) -> list[float]:
            return [a - b for a, b in zip(times[one], times[other], strict=True)]

        for name, floor in (("clean", "1.5"), ("european", "3")):
            what = f"A {name.capitalize()} CSV's added time, over a Polars read"
            self.report(
                what, floor, "", less(name, "parquet"), less("Polars read", "Polars import")
            )


if __name__ == "__main__":
    parts = ["one_table", "backtest", "quantiles", "demo", "csv"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--series", type=int, default=30_490, help="Each has about 335 rows")
    options = parser.parse_args()
    compileall.compile_dir(Path(library.__file__).parent, quiet=1)  # As an install does.
    bench = Bench(options.rounds, options.series)
    for part in options.parts or parts:
        getattr(bench, part)()
    print_table(["Ratio", "Floor", "Goal", "Measured (range)"], bench.ratios)
    print_table(["Job", "Process", "Seconds", "Peak MB"], bench.costs)
