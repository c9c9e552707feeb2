import copy
import json
from pathlib import Path

import pytest
import yaml

from evalspec.changes.of_specs import spec_changes
from evalspec.scorecard import store
from evalspec.spec.costs import Costs
from evalspec.spec.forecasts import Prediction
from evalspec.spec.gates import Acceptance, Gate
from evalspec.spec.loader import parse_spec
from evalspec.spec.model import Spec
from evalspec.spec.scope import Dimension, Grain, Window
from evalspec.spec.source import Lookup, Source

BASE = {
    "data": "d.csv",
    "actual": "y",
    "predictions": ["p", "q"],
    "series": ["a", "b"],
    "time": "t",
}
RATIO = "costs: {if_20pct_high: 1, if_20pct_low: 3}"
ACCEPT = "accept: {finding: metric-cost-conflict, reason: Agreed}"


def spec(*parts):
    keys = copy.deepcopy(BASE)
    for part in parts:
        keys |= yaml.safe_load(part.replace(" | ", "\n")) or {}
    return yaml.safe_dump(keys, sort_keys=False)


def messages(desk, old, new):
    names = desk.write("old.yaml", spec(old)), desk.write("new.yaml", spec(new))
    changes = json.loads(desk("diff", *names, "--format", "json").stdout)["changes"]
    return [change["message"] for change in changes]


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        (
            f"{RATIO} | metrics: [wmape, cost]",
            f"{RATIO} | metrics: [cost, wmape]",
            "The headline moved from wmape to cost.",
        ),
        (RATIO, RATIO.replace("3", "9"), "The target quantile moved from 0.75 to 0.9."),
        ("", "data: {path: d.csv, where: y > 0}", "A filter on `data` now leaves rows out."),
        ("data: {path: d.csv, where: y > 0}", "", "The filter on `data` was removed."),
        (
            "metrics: mae",
            f"metrics: mae | {RATIO}",
            "The warning metric-cost-conflict on mae appeared.",
        ),
        (
            f"metrics: mae | {RATIO}",
            f"metrics: mae | {RATIO} | {ACCEPT}",
            "on mae was accepted: Agreed",
        ),
        (f"metrics: mae | {RATIO} | {ACCEPT}", f"metrics: mae | {RATIO}", "is no longer accepted."),
        (
            "baseline: [naive, mean]",
            "baseline: [mean, naive]",
            "is measured against moved from naive to mean.",
        ),
        ("", "season: 1", "is measured against moved from mean to seasonal_naive."),
        ("", "predictions: p", "The model q was removed"),
        (
            "lookups: [{path: l.csv, keys: a}, {path: m.csv, keys: a}]",
            "lookups: [{path: m.csv, keys: a}, {path: l.csv, keys: a}]",
            "another order",
        ),
    ],
)
def test_a_change_in_words(desk, old, new, says):
    assert says in " ".join(messages(desk, old, new))


@pytest.mark.parametrize(
    ("strict", "loose"),
    [
        ("metric: mae, max: 5", "metric: mae, max: 8"),
        ("metric: bias, min: -1", "metric: bias, min: -2"),
        ("metric: bias, min: -1, max: 1", "metric: bias, max: 1"),
        ("metric: mae, min_skill: 0.1", "metric: mae, min_skill: 0"),
        ("metric: mae, max: 5, confident: true", "metric: mae, max: 5"),
        ("metric: mae, max: 5, each: a", "metric: mae, max: 5, each: a, min_rows: 9"),
        ("metric: wape, max: 5", "metric: wmape, max: 5, model: p"),
        ("min_share_scored: 0.9", "min_share_scored: 0.5"),
        ("max_age: 36h", "max_age: 2d"),
        ("max_age: 3w", "max_age: 1mo"),
    ],
)
def test_a_gate_is_loosened_tightened_removed_or_added(desk, strict, loose):
    strict, loose = f"gates: {{{strict}}}", f"gates: {{{loose}}}"
    cases = {
        "loosened": (strict, loose),
        "tightened": (loose, strict),
        "removed": (loose, ""),
        "added": ("", loose),
    }
    for kind, sides in cases.items():
        (message,) = messages(desk, *sides)
        assert message.startswith(f"A gate was {kind}")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "",
            "predictions: {q: q, p: {column: p}} | series: [b, a]",
        ),
        ("", "confidence: 0.950 | data: [./d.csv]"),
        ("metrics: [wape, mae, bias]", "metrics: [wmape, bias, MAE]"),
        ("slices: [a, [b, c]]", "slices: [[c, b], {column: a}]"),
        ("window: {last: 14d}", "window: {last: 2w}"),
        (RATIO, "costs: {if_20pct_low: 30, if_20pct_high: 10}"),
        ("data: {path: d.csv, where: y>0 and p>0}", "data: {path: d.csv, where: p > 0 AND y > 0}"),
        (
            "gates: [{max_age: 7d}, {metric: bias, min: -1, max: 1}]",
            "gates: [{metric: bias, max: 1}, {metric: bias, min: -1}, {max_age: 1w}]",
        ),
    ],
)
def test_order_spelling_and_comments_are_no_change(desk, old, new):
    names = desk.write("old.yaml", spec(old)), desk.write("new.yaml", f"# Reviewed\n{spec(new)}")
    assert desk("diff", *names).stdout.endswith("\nNo change in meaning.\n")


# For each part of a spec: where it stands, what it needs, and two values for each of its keys.
PARTS = {
    Spec: ("KEYS", "", {
        "name": "a b", "description": "a b", "data": "a b", "actuals_from": "a b", "actual": "a b",
        "predictions": "a b", "series": "a b", "time": "a b", "cutoff": "a b", "horizon": "a b",
        "step": "1d 2d", "season": "2 3", "weight": "a b", "metrics": "[mae,bias] [mae,r2]",
        "average": "rows series", "baseline": "[mean] [mean,naive]", "slices": "[a,b] [[a,b]]",
        "keep_forecasts": "all latest", "when_prediction_missing": "fail own_rows",
        "when_actual_missing": "zero fail", "confidence": "0.9 0.8", "tolerance": "0 1",
        "engine": "duckdb spark", "model_column": "a b", "quantile_column": "a b",
    }),
    Source: ("data: {KEYS}", "path: d.csv", {
        "path": "a b", "format": "csv tsv", "table": "a b", "query": "a b", "where": "a b",
        "columns": '{"x":a} {"x":b}', "sheet": "a b", "encoding": "utf-8 cp1252",
        "delimiter": "';' tab", "decimal": "'.' ','", "date_format": "'%Y' '%y'",
        "null_values": "a b", "zero_values": "a b",
    }),
    "database": ("actuals_from: {KEYS}", "table: t", {"database": "'${A}' '${B}'"}),
    Lookup: ("lookups: {KEYS}", "path: l.csv, keys: a", {
        "keys": "a b", "where": "a b", "path": "a/l.csv b/l.csv",
    }),
    Prediction: ("predictions: {p: {KEYS}}", "column: p", {
        "column": "a b", "aims_at": "mean median",
    }),
    "quantiles": ("predictions: {p: {KEYS}}", "", {"quantiles": '{"0.5":a} {"0.6":a}'}),
    Costs: ("costs: {KEYS}", "if_20pct_high: 1, if_20pct_low: 3", {
        "if_20pct_high": "1 2", "if_20pct_low": "1 2", "when_actual_is": "1 2",
        "growth": "linear quadratic", "currency": "a b", "note": "a b",
    }),
    "per unit": ("costs: {KEYS}", "per_unit_high: 1, per_unit_low: c", {
        "per_unit_high": "1 2", "per_unit_low": "a b",
    }),
    Window: ("window: {KEYS}", "", {
        "last": "1d 2d", "from": "1 2", "to": "1 2", "settle": "1d 2d",
    }),
    Grain: ("grain: {KEYS}", "step: 1w", {"series": "null []", "step": "1w 2w"}),
    Dimension: ("slices: {KEYS}", "column: a", {
        "column": "a b", "buckets": "2 3", "edges": "[1] [2]",
    }),
    "period": ("slices: {KEYS}", "", {"period": "day week"}),
    "own metric": ("metrics: {KEYS}", "name: m", {"mean_of": "a b"}),
    Gate: ("gates: {KEYS}", "metric: mae, min_skill: 0", {
        "metric": "mae mse", "model": "p mean", "each": "a b", "group": '{"a":x} {"a":z}',
        "min": "1 2", "max": "1 2", "min_skill": "0 1", "against": "p mean",
        "confident": "true false", "min_rows": "1 2",
    }),
    "row gates": ("gates: {KEYS}", "", {"min_share_scored": "0 1", "max_age": "1d 2d"}),
    Acceptance: ("accept: {KEYS}", "finding: biased, reason: a", {
        "finding": "biased weak-slice", "reason": "a b", "until": "2030-01-01 2031-01-01",
        "model": "p mean", "metric": "mae mse", "group": '{"a":x} {"a":z}',
    }),
}  # fmt: skip


def test_the_cases_name_every_key():
    named = {key for _, _, values in PARTS.values() for key in values}
    nested = {"version", "lookups", "costs", "window", "grain", "gates", "accept"}
    models = [part for part in PARTS if isinstance(part, type)]
    assert {
        f.alias or n for model in models for n, f in model.model_fields.items()
    } <= named | nested


@pytest.mark.parametrize(("part", "key"), [(part, key) for part in PARTS for key in PARTS[part][2]])
def test_no_change_of_meaning_goes_unreported(part, key):
    place, needs, values = PARTS[part]

    def loaded(value):
        keys = yaml.safe_load(f"{{{needs}}}") | {key: yaml.safe_load(value)}
        written = place.replace("KEYS", json.dumps(keys, default=str)[1:-1])
        return parse_spec(spec("predictions: p", written).encode(), "s.yaml", Path.cwd())

    old, new = map(loaded, values[key].split())
    assert spec_changes(old, new)
    assert not spec_changes(new, new)


def test_paths_are_compared_as_files(desk):
    here = desk.write("s.yaml", spec())
    assert "No change" in desk("diff", here, desk.write("a/s.yaml", spec("data: ../d.csv"))).stdout
    assert "names two files" in desk("diff", here, desk.write("b/s.yaml", spec())).stdout


def test_markdown_shows_a_users_text_as_text(desk):
    new = desk.write("new.yaml", spec("description: '<img src=x> [a](b) @team'"))
    page = desk("diff", desk.write("old.yaml", spec()), new, "--format", "markdown").stdout
    assert r"&lt;img src=x&gt; \[a\](b) @&#8288;team" in page


def test_with_data_says_whether_the_winner_changes(desk):
    desk.write("d.csv", "a,b,t,y,p,q | a,b,1,10,9,12 | a,b,2,10,9,12")
    old, new = desk.write("old.yaml", spec()), desk.write("new.yaml", spec(RATIO))
    assert "The winner changes from p to q." in desk("diff", old, new, "--with-data").stdout
    assert "The winner stays p." in desk("diff", old, old, "--with-data").stdout


def test_two_stored_runs_give_the_scores_and_gates_that_moved(desk, days):
    desk("run", days, "--as-of", "2025-03-02")
    desk("run", days, "--as-of", "2025-03-03", status=1)
    runs = store.runs_in(Path("scorecards/days"))[0], "scorecards/days/latest.json"
    difference = json.loads(desk("diff", *runs, "--format", "json").stdout)
    assert {"slice": {}, "model": "p", "metric": "mae", "old": 2, "new": 4} in difference["scores"]
    assert difference["changes"][0]["message"].startswith("A gate now fails")
    assert "| overall | p | MAE | 2 | 4 |" in desk("diff", *runs, "--format", "markdown").stdout
    assert "Name two specs, or two scorecards" in desk("diff", days, runs[1], status=2).stderr


@pytest.mark.parametrize("folder", ["repo", "repo/configs", "repo/docs", "."])
def test_base_reads_the_old_spec_from_git_in_any_folder(desk, monkeypatch, folder):
    repo = type(desk)(desk.folder / "repo")
    repo.write("docs/d.csv", "a,b,t,y,p,q | a,b,1,10,9,12")
    repo.write("configs/my spec.yaml", spec("data: ../docs/d.csv"))
    repo.commit()
    repo.write("configs/my spec.yaml", spec("data: ../docs/d.csv | name: my-spec", RATIO))
    monkeypatch.chdir(folder)
    file = {
        "repo": "configs/",
        "repo/configs": "",
        "repo/docs": "../configs/",
        ".": "repo/configs/",
    }
    text = desk("diff", f"{file[folder]}my spec.yaml", "--base", "main", "--with-data").stdout
    assert "The headline moved from mae to cost." in text
    assert "The winner changes from p to q." in text
    assert "`name`" not in text


def test_base_takes_a_spec_that_is_new_removed_or_mended(desk):
    desk.write("gone/s.yaml", spec())
    desk.write("mended.yaml", "data: d.csv")
    desk.commit()
    desk.git("rm", "-r", "gone")
    cases = {
        "gone/s.yaml": "The spec was removed",
        desk.write("new.yaml", spec()): "The spec is new",
        desk.write("mended.yaml", spec()): "The old spec was not valid",
    }
    for file, says in cases.items():
        assert says in desk("diff", file, "--base", "HEAD").stdout
    assert "cannot be read" in desk("diff", "never.yaml", "--base", "HEAD", status=2).stderr


def test_base_explains_what_git_cannot_find(desk, monkeypatch):
    file = desk.write("s.yaml", spec())
    assert "in a git repository" in desk("diff", file, "--base", "main", status=2).stderr
    desk.commit()
    for ref in ("absent", "--output=x"):
        assert "is not a commit" in desk("diff", file, f"--base={ref}", status=2).stderr
    assert "or one spec with --base" in desk("diff", file, status=2).stderr
    monkeypatch.setenv("PATH", "")
    assert "--base needs git" in desk("diff", file, "--base", "main", status=2).stderr
