"""The files that users copy: each is linted, and its commands are run."""

import os
import re
import shlex
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest
import yaml

EXAMPLES = Path(__file__).parents[2] / "docs/examples"
SPEC = "data: ../d.csv | actual: y | predictions: p | gates: {metric: mae, max: %d}"


@pytest.fixture
def shell(desk, days):
    if not shutil.which("bash"):
        pytest.skip("bash is not on PATH")
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path, "GITHUB_STEP_SUMMARY": "summary.md"}

    def run(script):
        command = ["bash", "-eo", "pipefail", "-c", script]
        return subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")

    return run


def loaded(file):
    return yaml.safe_load(file.read_text(encoding="utf-8"))


def steps(name):
    (job,) = loaded(EXAMPLES / name)["jobs"].values()
    return [s["run"] for s in job["steps"] if "run" in s and s["name"] != "Install evalspec"]


def test_the_workflows_pass_actionlint():
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not on PATH")
    files = [EXAMPLES / "nightly.yml", EXAMPLES / "pull-request.yml"]
    done = subprocess.run(["actionlint", *files], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


def test_the_nightly_workflow_fails_on_a_gate_and_still_writes_its_summary(desk, shell):
    desk.write("configs/a.yaml", SPEC % 3)
    desk.write("configs/b.yaml", SPEC % 9)
    score, history = map(shell, steps("nightly.yml"))
    assert (score.returncode, history.returncode) == (1, 0)
    assert re.findall(r"(?m)^# (\w)|(FAILED)", Path("summary.md").read_text(encoding="utf-8")) == [
        ("a", ""), ("", "FAILED"), ("b", "")
    ]  # fmt: skip
    assert "1 of 1 FAILED" in history.stdout


def test_the_pull_request_workflow_annotates_and_summarises(desk, shell):
    for name in ("loose one", "same", "gone"):
        desk.write(f"configs/{name}.yaml", SPEC % 3)
    desk.commit()
    desk.write("configs/loose one.yaml", SPEC % 9 + " | metrics: mape")
    desk.git("mv", "configs/gone.yaml", "configs/new.yaml")
    desk.commit()
    check, diff = map(shell, steps("pull-request.yml"))
    assert (check.returncode, diff.returncode) == (0, 0)
    assert "::warning file=configs/loose one.yaml,line=5,title=mape-aims-low::" in check.stdout
    summary = Path("summary.md").read_text(encoding="utf-8")
    assert all(says in summary for says in ("was loosened", "spec was removed", "spec is new"))
    assert "same.yaml" not in summary


@pytest.mark.parametrize("limit", [3, 9])
def test_the_cron_line_prints_only_when_it_fails(desk, shell, limit):
    desk.write("configs/a.yaml", SPEC % limit)
    line = (EXAMPLES / "crontab").read_text(encoding="utf-8").splitlines()[-1]
    done = shell(line.split(maxsplit=5)[5].replace("/srv/forecasts", ".").replace(".venv/bin/", ""))
    assert ("FAILED" in done.stdout, bool(done.stdout), done.stderr) == (limit == 3, limit == 3, "")
    assert Path("scorecards/a/latest.json").is_file()


def test_the_pre_commit_hook_stops_a_warning(desk, root):
    (hook,) = loaded(root / ".pre-commit-hooks.yaml")
    (use,) = loaded(EXAMPLES / "pre-commit-config.yaml")["repos"][0]["hooks"]
    file = desk.write("configs/a.yaml", SPEC % 3 + " | metrics: mape")
    program, *arguments = shlex.split(hook["entry"])
    assert (program, use["id"]) == ("evalspec", hook["id"])
    assert re.search(hook["files"], file)
    assert "mape-aims-low" in desk(*arguments, *use["args"], file, status=1).stderr
