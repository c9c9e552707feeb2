import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from evalspec.cli import cli

ROOT = Path(__file__).parents[2]


class Desk:
    """An empty working folder, and the command as a user calls it there."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, name, text):
        """A spaced vertical bar is a line break."""
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text.replace(" | ", "\n") + "\n", encoding="utf-8")
        return name

    def __call__(self, *arguments, status=0):
        result = CliRunner().invoke(cli, [str(each) for each in arguments], prog_name="evalspec")
        assert result.exit_code == status, result.output
        return result

    def start(self, *arguments, before="", **options):
        """The command as a process of its own, which runs the Python `before` first."""
        code = f"{before}\nfrom evalspec.cli import main\nmain()"
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        return subprocess.Popen([sys.executable, "-c", code, *arguments], **pipes | options)

    def git(self, *arguments):
        who = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        subprocess.run(["git", *who, *arguments], cwd=self.folder, check=True, capture_output=True)

    def commit(self):
        self.git("init", "--initial-branch=main")
        self.git("add", ".")
        self.git("commit", "--message=Change the specs")


@pytest.fixture
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [*os.environ]:
        if name.startswith(("GIT_", "GITHUB_", "EVALSPEC_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    return Desk(tmp_path)


@pytest.fixture
def days(desk):
    """A spec whose MAE is 1 as of the 1st, 2 as of the 2nd and 4 as of the 3rd."""
    desk.write("d.csv", "t,y,p | 2025-03-01,10,11 | 2025-03-02,20,23 | 2025-03-03,30,38")
    spec = "data: d.csv | actual: y | predictions: p | time: t | gates: {metric: mae, max: 3}"
    return desk.write("days.yaml", spec)


@pytest.fixture
def root():
    return ROOT
