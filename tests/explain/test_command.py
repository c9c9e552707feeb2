"""`evalspec explain` as a user meets it."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.optimize import brentq
from scipy.stats import expectile
from sklearn.ensemble import HistGradientBoostingRegressor

from evalspec.cli import cli

ROOT = Path(__file__).parents[2]
FILE = "d.csv --actual y"
COSTS = f"{FILE} --if-20pct-high 1 --if-20pct-low 3"
SKEWED = np.random.default_rng(0).gamma(2, 5, 500)


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("EVALSPEC_DEBUG", raising=False)
    Path("d.csv").write_text("y,m\n1,1\n2,1\n6,2\n,1\n11,5\n30,1\n")
    Path("bad.csv").write_text("y\n1\ninf\n")
    Path("blank.csv").write_text("y,m\n,1\n")
    usual = "data: d.csv\nactual: y\npredictions: m\n"
    Path("s.yaml").write_text(f"{usual}engine: spark\ncosts: {{per_unit_high: 2, per_unit_low: m}}")
    Path("negative.yaml").write_text(f"{usual}costs: {{per_unit_high: 1, per_unit_low: m - 2}}")


def explain(arguments):
    return CliRunner().invoke(cli, ["explain", *arguments.split()])


def as_json(arguments):
    return json.loads(explain(f"{arguments} --format json").stdout)


def test_a_bare_file_gives_the_constants_and_asks_for_costs():
    found = as_json(FILE)
    assert found["best_constant"].items() >= {"rmse": 10, "mae": 6, "mape": 1}.items()
    assert found["rows"] == {"read": 6, "scored": 5, "left_out": {"no_actual": 1}}
    assert "What does it cost when the forecast is 20% high" in explain(FILE).stdout


def test_flags_give_the_costs_in_money():
    text = explain(f"{COSTS} --when-actual-is 5 --currency EUR").stdout
    # 11 is too high by 10 + 9 + 5 at 1 a unit, and too low by 19 at 3.
    assert re.search(r"cost +the 75th percentile +11 .* 16\.20 EUR +0\.0%", text)
    assert 'LGBMRegressor(objective="quantile", alpha=0.75)' in text


def test_costs_that_vary_ask_for_sample_weights_whatever_the_engine():
    found = as_json("s.yaml")
    assert found["costs"]["target_quantile"] == 10 / 20
    assert "pass (2.0) + (m) as `sample_weight`" in found["training"]["notes"][0]


def test_the_printed_scikit_learn_objective_learns_the_costs_quantile():
    code = as_json(COSTS)["training"]["objectives"]["scikit-learn"]["code"]
    model = eval(code, {"HistGradientBoostingRegressor": HistGradientBoostingRegressor})
    (learnt,) = model.set_params(max_iter=2).fit(np.zeros((500, 1)), SKEWED).predict([[0]])
    assert learnt == pytest.approx(np.quantile(SKEWED, 0.75), rel=0.01)


def test_the_printed_gradient_vanishes_at_the_expectile():
    text, names = explain(f"{COSTS} --growth quadratic").stdout, {}
    exec(re.search(r"def expectile.*?\n\n", text, re.DOTALL)[0], names)
    root = brentq(lambda c: names["expectile"](SKEWED, c, SKEWED)[0].sum(), 0, 100)
    assert root == pytest.approx(expectile(SKEWED, 0.75, weights=SKEWED))


@pytest.mark.parametrize(
    ("arguments", "status", "says"),
    [
        ("d.csv", 2, "add --actual COLUMN"),
        ("s.yaml --actual y", 2, "Leave out --actual"),
        ("s.yaml --if-20pct-low 3", 2, "Write `costs` in s.yaml"),
        (f"{FILE} --if-20pct-low 3", 2, "Give both"),
        (f"{FILE} --if-20pct-low 3 --if-20pct-high 0", 2, "--if-20pct-high"),
        ("d.csv --actual yy", 3, "Did you mean 'y'?"),
        ("absent.csv --actual y", 3, "absent.csv"),
        ("bad.csv --actual y", 3, "bad.csv:3"),
        ("blank.csv --actual y", 3, "Nothing in blank.csv can be scored"),
        ("negative.yaml", 3, "d.csv:2"),
    ],
)
def test_bad_input_is_explained(arguments, status, says):
    result = explain(arguments)
    assert (result.exit_code, result.stdout) == (status, "")
    assert says in result.stderr
