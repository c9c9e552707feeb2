import csv
import json
from pathlib import Path

import pytest

import evalspec
from evalspec.scorecard import store

HOME = Path("scorecards/days")
PLAIN = "data: d.csv | actual: y | time: t | "


@pytest.fixture
def three_nights(desk, days):
    for night, status in (("01", 0), ("02", 0), ("03", 1)):
        desk("run", days, "--as-of", f"2025-03-{night}", status=status)
    return days


def since(desk, spec, night, status=0):
    result = desk("run", spec, "--as-of", night, "--format", "json", status=status)
    return json.loads(result.stdout)["since_last_run"]


def test_the_table_marks_where_the_definition_changed(desk, three_nights):
    desk.write("days.yaml", f"{PLAIN}predictions: p | metrics: wmape")
    desk("run", "days.yaml", "--as-of", "2025-03-04")
    lines = [" ".join(line.split()) for line in desk("history", "days.yaml").stdout.splitlines()]
    assert lines[3] == "As of Model MAE Skill Bias Rows Gates Findings"
    assert lines[6].startswith("2025-03-03 p 4 56.0% 20.0% too high 3 1 of 1 FAILED")
    assert lines[8] == "The definition changed here. Runs across this line cannot be compared."
    assert lines[10].startswith("As of Model WMAPE")
    assert lines[-1] == "p ▁▃█|▄"
    runs = json.loads(desk("history", HOME, "--format", "json", "--last", 2).stdout)["runs"]
    assert [(run["definition_changed"], run["models"][0]["value"]) for run in runs] == [
        (False, 4),
        (True, 0.2),
    ]


def test_csv_keeps_numbers_and_makes_no_formula_of_a_name(desk, days):
    desk.write("s.yaml", PLAIN + "predictions: {'=1+1': p, '@x,\"y\"': p} | metrics: bias")
    desk.write("d.csv", "t,y,p | 2025-03-01,10,8")
    desk("run", "s.yaml")
    rows = csv.DictReader(desk("history", "s.yaml", "--format", "csv").stdout.splitlines())
    assert {(row["model"], row["value"]) for row in rows} == {
        ("'=1+1", "-2.0"),
        ('\'@x,"y"', "-2.0"),
    }


@pytest.mark.parametrize(
    "damage", [lambda b: b[:-40], lambda b: b[:90], lambda b: b"", lambda b: b"[]"]
)
def test_a_damaged_run_is_named_and_skipped(desk, days, damage):
    card = evalspec.run(days, as_of="2025-03-01")
    for number in "12":
        run = card.run.model_copy(update={"id": card.run.id + number})
        file = store.save(card.model_copy(update={"run": run}), HOME.parent) / "scorecard.json"
    file.write_bytes(damage(file.read_bytes()))
    result = desk("history", days, "--format", "json")
    assert f"Skipped: {file} is damaged" in result.stderr
    assert [run["id"] for run in json.loads(result.stdout)["runs"]] == [card.run.id + "1"]


def test_history_parses_only_the_summary_yet_reads_any_spelling(desk, three_nights):
    whole = desk("history", three_nights).stdout
    first, second, _ = (folder / "scorecard.json" for folder in store.runs_in(HOME))
    first.write_bytes(first.read_bytes().replace(b'"scores":[', b'"scores":[never parsed'))
    second.write_text(json.dumps(json.loads(second.read_bytes()), indent=1, sort_keys=True))
    assert desk("history", three_nights).stdout == whole


def test_no_runs_and_an_unknown_model_are_explained(desk, days):
    assert "Run the spec first" in desk("history", days, status=3).stderr
    desk("run", days, status=1)
    assert (
        "has the model 'pp'. Did you mean 'p'?"
        in desk("history", days, "--model", "pp", status=2).stderr
    )


def test_a_scorecard_says_what_changed_since_the_last_comparable_run(desk, days):
    assert since(desk, days, "2025-03-02") == []
    desk.write("other.yaml", f"name: days | {PLAIN}predictions: p | metrics: rmse")
    assert since(desk, "other.yaml", "2025-03-02") == [
        "The definition changed, so no earlier run can be compared."
    ]
    assert since(desk, days, "2025-03-03", status=1)[:3] == [
        "Compared with the run as of 2025-03-02. That passes over 1 run with another definition.",
        "mae of p moved from 2 to 4.",
        "A gate now fails: mae of every model is at most 3. mae of p is 4, over the limit of 3.",
    ]
    assert "mae of p moved from 2 to 4." in (HOME / "latest.md").read_text(encoding="utf-8")
    assert since(desk, days, "2025-03-03", status=1)[1:] == [
        "The headline, rows, gates and findings are the same."
    ]
    assert since(desk, days, "2025-03-01") == []  # A backfill looks at no later run.


def test_a_range_of_days_is_backfilled_and_history_names_the_worst(desk, days):
    lines = desk("run", days, "--as-of", "2025-03-01..2025-03-03", status=1).stdout.splitlines()
    assert lines[0] == "- days as of 2025-03-01: MAE of p is 1."
    assert lines[2].startswith("- days as of 2025-03-03: MAE of p is 4, 1 failed gate")
    assert "The worst run of p is as of 2025-03-03: MAE is 4." in desk("history", days).stdout


def test_a_backfill_goes_on_past_a_day_with_nothing_to_score(desk, days):
    done = desk("run", days, "--as-of", "2025-02-28..2025-03-02", "--format", "json", status=3)
    assert "was not scored as of 2025-02-28" in done.stderr
    assert len(done.stdout.splitlines()) == 2


def test_a_backfill_reports_a_mistake_once(desk, days):
    for wrong in ("2025-03-02..2025-03-01", "2025-03-01..", "1..2..3"):
        assert "not a range of days" in desk("run", days, "--as-of", wrong, status=2).stderr
    done = desk("run", "absent.yaml", "--as-of", "2025-03-01..2025-03-03", status=2)
    assert done.stderr.count("Error:") == 1
