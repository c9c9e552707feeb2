"""`evalspec report`, without a browser."""

import sys
from pathlib import Path

import polars as pl
import pytest
from click.testing import CliRunner

from evalspec.cli import cli

SPEC = "data: d.csv\nactual: y\npredictions: [p, q]\ntime: t\n"


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("EVALSPEC_DEBUG", raising=False)
    Path("d.csv").write_text("t,y,p,q,g\n9,0,1,,a\n10,0,2,1,\n11,0,1,3,b\n")
    Path("s.yaml").write_text(SPEC)


def invoke(arguments):
    return CliRunner().invoke(cli, arguments.split())


def test_it_reads_stored_runs_and_no_data():
    invoke("run s.yaml")
    Path("d.csv").unlink()
    result = invoke("report s.yaml --file site/r.html")
    assert (Path(result.stdout.strip()), result.stderr) == (Path("site/r.html"), "")
    assert "best of 2 models on MAE" in Path("site/r.html").read_text(encoding="utf-8")


def test_with_no_run_it_says_how_to_make_one():
    result = invoke("report s.yaml")
    assert result.exit_code == 3
    assert "Run `evalspec run s.yaml` first" in result.stderr


def test_without_the_extra_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    result = invoke("report s.yaml")
    assert result.exit_code == 2
    assert 'pip install ".[report]"' in result.stderr


def test_a_file_that_cannot_be_written_is_named():
    invoke("run s.yaml")
    result = invoke("report s.yaml --file d.csv/r.html")
    assert result.exit_code == 4
    assert "r.html cannot be written" in result.stderr


def test_damaged_and_unlike_runs_stay_out_of_the_trend():
    for more in ("", "metrics: rmse", ""):
        Path("s.yaml").write_text(SPEC + more)
        invoke("run s.yaml")
    min(Path("scorecards/s").glob("*/scorecard.json")).write_text("{")
    Path("s.yaml").write_text(SPEC + "metrics: mse")
    result = invoke("report s.yaml")
    assert "is damaged" in result.stderr
    assert "s.yaml has changed since the run" in result.stderr
    page = Path(result.stdout.strip()).read_text(encoding="utf-8")
    assert "Left out: 1 run of a spec that scored differently. A trend shows from" in page


@pytest.mark.parametrize(
    ("more", "shows"),
    [
        ("metrics: wmape\nslices: [g, horizon]\nbaseline: none", "undefined"),
        ("when_prediction_missing: own_rows\nslices: g", "Actual on the rows of q"),
        ("metrics: r2\ncosts: {per_unit_high: 0 * p, per_unit_low: 0 * q}", "What a miss costs"),
    ],
)
def test_gaps_and_undefined_scores_are_reported(report_of, more, shows):
    Path("s.yaml").write_text(SPEC + more)
    assert shows in report_of("s.yaml").read_text(encoding="utf-8")


def test_thirty_thousand_series_stay_under_5_mb(report_of):
    row = pl.int_range(60_000)
    pl.select(
        sku=row // 2, t=row % 2, shelf=row // 60, y=row % 17, p=row % 13, q=row % 11
    ).write_csv("d.csv")
    Path("s.yaml").write_text(f"{SPEC}series: sku\nmetrics: mae\nslices: [sku, shelf]")
    file = report_of("s.yaml")
    assert file.stat().st_size < 5_000_000
    assert "Of its 30,000 groups" in file.read_text(encoding="utf-8")


def test_an_earlier_run_has_a_file_of_its_own():
    invoke("run s.yaml --as-of 10")
    invoke("run s.yaml")
    file = Path(invoke("report s.yaml --as-of 10").stdout.strip())
    assert file.name == "report-10.html"
    assert "as of 10," in file.read_text(encoding="utf-8")
    absent = invoke("report s.yaml --as-of 9")
    assert (absent.exit_code, "no run as of 9" in absent.stderr) == (3, True)


def test_each_pair_is_compared_once_and_many_groups_start_with_the_costliest():
    errors = range(1, 71)
    columns = {"t": errors, "y": 0, "p": errors, "q": [2 * error for error in errors]}
    pl.DataFrame(columns).with_columns(g=pl.format("g{}", "t")).write_csv("d.csv")
    Path("s.yaml").write_text(SPEC + "slices: g\n")
    invoke("run s.yaml")
    page = Path(invoke("report s.yaml").stdout.strip()).read_text(encoding="utf-8")
    assert "<tr><th>p</th><th>q</th>" in page
    assert "<tr><th>q</th><th>p</th>" not in page
    assert page.index("<th>g70</th>") < page.index("<th>g1</th>")
