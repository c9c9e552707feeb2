import json
import os
from datetime import date, timedelta
from pathlib import Path

import polars as pl
import pytest
import yaml

DAYS = [date(2025, 3, 1) + timedelta(n) for n in range(21)]


def written(desk, file, *flags):
    """The spec's keys, once it has run."""
    desk("init", file, "--out", "s.yaml", *flags)
    assert json.loads(desk("run", "s.yaml", "--format", "json").stdout)["rows"]["scored"]
    return yaml.safe_load(Path("s.yaml").read_text(encoding="utf-8"))


def table(desk, header, row, series="a", name="d.csv"):
    rows = [row.format(s=s, day=day, n=n + 1) for s in series for n, day in enumerate(DAYS)]
    return desk.write(name, " | ".join([header, *rows]))


def test_a_plain_regression(desk):
    desk.write("d.csv", "Index,Height,Actual,Predicted | 1,60,130,128 | 2,70,150,151")
    assert written(desk, "d.csv") == {
        "data": "d.csv",
        "actual": "Actual",
        "predictions": "Predicted",
    }


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_series_time_season_slices_and_costs(desk, kind):
    table(desk, "store,kind,day,unitsSold,forecast", "00{s},x,{day},{n},3", series="12")
    pl.read_csv("d.csv", schema_overrides={"store": pl.String, "day": pl.Date}).write_parquet(
        "d.parquet"
    )
    flags = "--if-20pct-high 40 --if-20pct-low 120 --when-actual-is 100 --currency NOK"
    assert written(desk, f"d.{kind}", *flags.split()) == {
        "data": f"d.{kind}",
        "actual": "unitsSold",
        "predictions": "forecast",
        "series": "store",
        "time": "day",
        "season": 7,
        "slices": "store",
        "costs": {
            "if_20pct_high": 40,
            "if_20pct_low": 120,
            "when_actual_is": 100,
            "currency": "NOK",
        },
    }


def test_nixtlas_cross_validation(desk):
    header = "unique_id,ds,cutoff,y,Naive,AutoETS,AutoETS-lo-80,AutoETS-hi-80"
    keys = written(desk, table(desk, header, "{s},{day},2025-02-28,{n},4,5,2,9", series="12"))
    assert keys["predictions"] == {
        "AutoETS": {"quantiles": {0.1: "AutoETS-lo-80", 0.5: "AutoETS", 0.9: "AutoETS-hi-80"}},
        "Naive": "Naive",
    }
    assert [keys[key] for key in ("actual", "series", "time", "cutoff")] == [
        "y",
        "unique_id",
        "ds",
        "cutoff",
    ]


def test_prophets_cross_validation(desk):
    file = table(desk, ",ds,yhat,yhat_lower,yhat_upper,y,cutoff", "{n},{day},5,2,9,{n},2025-02-28")
    keys = written(desk, file)
    assert [keys[key] for key in ("actual", "predictions", "time", "cutoff")] == [
        "y",
        "yhat",
        "ds",
        "cutoff",
    ]


def test_prophets_forecast_needs_a_file_of_actuals(desk):
    file = table(desk, "ds,trend,yhat_lower,yhat_upper,weekly,yhat", "{day},4,2,9,1,5")
    assert "--actuals-from" in desk("init", file, status=2).stderr
    keys = written(desk, file, "--actuals-from", table(desk, "ds,y", "{day},{n}", name="y.csv"))
    assert (keys["actuals_from"], keys["actual"], keys["predictions"]) == ("y.csv", "y", "yhat")


def test_a_long_table(desk):
    keys = written(
        desk, table(desk, "model,date,observed,predicted", "{s},{day},{n},3", series="ab")
    )
    assert (keys["model_column"], keys.get("series")) == ("model", None)


def test_a_european_export_with_awkward_names(desk):
    file = table(desk, "Date;Consommation: [MW] #1;Prévision, J-1", "{day:%d.%m.%Y};{n},5;3,25")
    keys = written(desk, file)
    assert (keys["actual"], keys["predictions"], keys["time"]) == (
        "Consommation: [MW] #1",
        "Prévision, J-1",
        "Date",
    )


def test_it_says_so_when_the_names_do_not_tell(desk):
    desk.write("d.csv", "raw demand,cleaned demand,forecast demand | 1,2,3")
    assert (
        "Say so with --actual COLUMN. Choose from 'raw demand'"
        in desk("init", "d.csv", status=2).stderr
    )
    assert (
        "Did you mean 'raw demand'?"
        in desk("init", "d.csv", "--actual", "rawdemand", status=3).stderr
    )
    assert not Path("d.yaml").exists()
    assert written(desk, "d.csv", "--actual", "RAW demand")["actual"] == "raw demand"


def test_dates_that_cannot_be_read_are_left_out_with_the_reason(desk):
    desk.write("d.csv", "day,actual,forecast | 01/02/2025,1,2 | 03/04/2025,2,2 | 05/02/2025,2,2")
    assert "time" not in written(desk, "d.csv")
    assert "date_format" in Path("s.yaml").read_text(encoding="utf-8")


def test_a_spec_that_needs_an_edit_is_written_and_fails(desk):
    desk.write("d.csv", "actual,forecast | 1,2 | -,2")
    error = desk("init", "d.csv", status=3).stderr
    assert "Wrote d.yaml, but it needs an edit" in error
    assert "zero_values" in error


def test_it_never_overwrites_and_paths_start_at_the_spec(desk):
    desk.write("data/d.csv", "actual,forecast | 1,2")
    mine = desk.write("configs/d.yaml", "mine")
    assert "is there already" in desk("init", "data/d.csv", "-o", mine, status=2).stderr
    assert Path(mine).read_text() == "mine\n"
    assert "data: ../data/d.csv" in desk("init", "data/d.csv", "-o", "configs/e.yaml").stdout


@pytest.mark.parametrize(
    "flags", ["--if-20pct-high 1", "--if-20pct-high nan --if-20pct-low 1", "--currency EUR"]
)
def test_half_an_answer_is_refused(desk, flags):
    desk.write("d.csv", "actual,forecast | 1,2")
    assert "--if-20pct-high" in desk("init", "d.csv", *flags.split(), status=2).stderr


@pytest.mark.parametrize(
    ("answers", "costs"),
    [("lots\n0\n40\n120\n", {"if_20pct_high": 40, "if_20pct_low": 120}), ("\n", None)],
)
def test_the_questions_on_a_real_terminal(desk, answers, costs):
    keyboard, terminal = pytest.importorskip("pty").openpty()
    desk.write("d.csv", "a,b,c | 1,2,3 | 2,2,2")
    process = desk.start("init", "d.csv", stdin=terminal)
    os.write(keyboard, f"7\n2\n1, c\n{answers}".encode())
    output, asked = process.communicate(timeout=120)
    os.close(terminal)
    os.close(keyboard)
    assert process.returncode == 0, asked
    assert "Which column holds what really happened?" in asked
    assert "What does it cost you when the forecast is 20% high, at 120?" in asked
    assert ("when the forecast is 20% low, at 80?" in asked) == bool(costs)
    keys = yaml.safe_load(Path("d.yaml").read_text(encoding="utf-8"))
    assert (keys["actual"], keys["predictions"], keys.get("costs")) == ("b", ["a", "c"], costs)
    assert "actual: b" in output


def test_a_word_for_a_missing_number(desk):
    file = table(desk, "day,actual,forecast", "{day},{n},3")
    Path(file).write_text(Path(file).read_text() + "2025-03-22,4,MISSING\n")
    assert written(desk, file)["data"] == {"path": file, "null_values": ["MISSING"]}
    assert "max_age" in Path("s.yaml").read_text()


def test_a_long_table_whose_models_have_different_rows(desk):
    file = table(desk, "model,day,actual,forecast", "{s},{day},{n},3", ["a", "hub-baseline"])
    Path(file).write_text(Path(file).read_text() + "a,2025-03-22,4,5\n")
    keys = written(desk, file)
    assert keys["when_prediction_missing"] == "own_rows"
    assert keys["baseline"] == {"model": "hub-baseline"}


def test_an_unclear_actual_is_asked_of_the_file_that_holds_it(desk):
    file = table(desk, "day,forecast", "{day},3")
    sales = table(desk, "day,units,lost_units", "{day},{n},0", name="sales.csv")
    error = desk("init", file, "--actuals-from", sales, status=2).stderr
    assert "names of sales.csv" in error
    assert "--actuals-from" not in error
