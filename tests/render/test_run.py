"""What `evalspec run` prints where, and how it exits."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from evalspec.cli import cli

SPEC = "data: d.csv\nactual: y\npredictions: p\n"
WARNS = "metrics: mae\ncosts: {if_20pct_high: 1, if_20pct_low: 3}\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("EVALSPEC_DEBUG", raising=False)
    Path("d.csv").write_text("y,p\n10,11\n20,19\n30,31\n40,39\n")

    def invoke(more, *options):
        Path("s.yaml").write_text(SPEC + more)
        return CliRunner().invoke(cli, ["run", "s.yaml", *options])

    return invoke


@pytest.mark.parametrize(
    ("more", "options", "status"),
    [
        (WARNS, [], 0),
        (WARNS, ["--strict"], 1),
        (WARNS + "accept: {finding: metric-cost-conflict, reason: Known}", ["--strict"], 0),
        ("", ["--strict"], 0),
        ("gates: {metric: mae, max: 1}", [], 0),
        ("gates: {metric: mae, max: 0.9}", [], 1),
    ],
)
def test_a_scored_run_is_stored_whatever_its_status(run, more, options, status):
    assert run(more, *options).exit_code == status
    assert json.loads(Path("scorecards/s/latest.json").read_text())["rows"]["scored"] == 4


@pytest.mark.parametrize(
    ("more", "options", "status"),
    [
        ("metrics: maee", [], 2),
        ("name: ../outside", [], 2),
        ("", ["--as-of", "yesterday"], 2),
        ("weight: absent", [], 3),
        ("", ["--data", "absent.csv"], 3),
    ],
)
def test_a_failure_is_one_message_and_stores_nothing(run, more, options, status):
    done = run(more, *options)
    assert (done.exit_code, done.stdout) == (status, "")
    assert done.stderr.startswith("Error: ")
    assert done.stderr.count("\n") == 1
    assert sorted(path.name for path in Path().iterdir()) == ["d.csv", "s.yaml"]


def test_text_sends_results_one_way_and_findings_the_other(run):
    done = run(WARNS)
    assert "p scores 1 on MAE" in done.stdout
    assert "metric-cost-conflict" not in done.stdout
    assert "Warning metric-cost-conflict at s.yaml:4: Too low costs" in done.stderr
    assert "\x1b" not in done.output


@pytest.mark.parametrize(("form", "file"), [("json", "latest.json"), ("markdown", "latest.md")])
def test_other_formats_print_what_is_stored(run, form, file):
    done = run(WARNS, "--format", form)
    assert done.stdout == Path("scorecards/s", file).read_text()
    assert "metric-cost-conflict" in done.stderr
