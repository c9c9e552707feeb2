"""The demo shows what it is there to show, and its script writes its data."""

import subprocess
import sys
from pathlib import Path

import polars as pl

import evalspec

ROOT = Path(__file__).parents[2]


def test_the_headlines_winner_is_not_the_cheapest():
    card = evalspec.run(ROOT / "configs/demand.yaml")
    assert (card.headline, card.leader) == ("wmape", "champion")
    assert "But challenger costs" in card.verdict
    assert [each.code for each in card.findings[:2]] == ["metric-cost-conflict", "ranking-reversal"]
    biased = [each.slice for each in card.findings if each.code == "biased-slice"]
    assert biased == [{"category": "frozen"}]
    assert all(gate.passed for gate in card.gates)


def test_the_fix_picks_the_cheapest():
    card = evalspec.run(ROOT / "configs/demand-by-cost.yaml")
    assert (card.headline, card.leader) == ("cost", "challenger")
    assert not {"metric-cost-conflict", "ranking-reversal"} & {each.code for each in card.findings}
    assert all(gate.passed for gate in card.gates)


def test_a_plain_regression_has_no_warning():
    card = evalspec.run(ROOT / "configs/weight.yaml")
    assert ([metric.name for metric in card.metrics], card.window) == (["mae", "mse", "rmse"], None)
    assert not any(each.trips_strict for each in card.findings)


def test_the_script_writes_the_same_small_tables(tmp_path):
    subprocess.run([sys.executable, ROOT / "data/simulate.py", tmp_path], check=True)
    kept = [path for path in (ROOT / "data").iterdir() if path.suffix in (".csv", ".parquet")]
    assert {path.name for path in tmp_path.iterdir()} == {path.name for path in kept}
    for path in kept:
        read = pl.read_parquet if path.suffix == ".parquet" else pl.read_csv
        assert read(tmp_path / path.name).equals(read(path)), path.name
    assert sum(path.stat().st_size for path in kept) < 3_000_000
