"""Follows each page of the manual as a reader would, in a copy of the checkout."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.manual import PAGES, ROOT, blocks

# Their specs need tables or servers of their own: see the tests named for them.
TESTED_ELSEWHERE = {"tables.md", "databases.md"}
INSTALLS = "python3 -m venv"  # .ci/run runs these.


@pytest.fixture
def checkout(tmp_path):
    for folder in ("configs", "data", "benchmarks"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns(".*"))
    (tmp_path / "exports").mkdir()
    export = "date;café;units;forecast\n01/02/2025;a;-;2\n02/02/2025;a;4;3\n"
    (tmp_path / "exports" / "february.csv").write_text(export, encoding="cp1252")
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in (["init"], ["add", "configs"], [*author, "commit", "-m", "Add specs"]):
        printed(["git", *step], tmp_path)
    return tmp_path


def printed(command, folder, statuses=(0,)):
    programs = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        [shutil.which(command[0], path=programs), *command[1:]],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        env=os.environ | {"PYTHONUTF8": "1"},
        timeout=300,
    )
    assert done.returncode in statuses, f"{shlex.join(command)}\n{done.stdout}"
    return done.stdout


def run_spec(text, folder):
    named = re.match(r"# (\S+\.yaml)\n", text)
    path = named[1] if named else "configs/shown.yaml" if "../data/" in text else "shown.yaml"
    (folder / path).write_text(text, encoding="utf-8")
    printed(["evalspec", "run", path, "--out", "shown"], folder, (0, int("gates:" in text)))


def spaced(text):
    return " ".join(text.split())


@pytest.mark.parametrize("page", sorted(PAGES.keys() - TESTED_ELSEWHERE))
def test_what_a_page_shows_works(page, checkout):
    for kind, text, shown in blocks(page):
        if kind == "yaml":
            run_spec(text, checkout)
        elif kind == "sh" and not text.startswith(INSTALLS):
            commands = filter(
                None, (shlex.split(line, comments=True) for line in text.splitlines())
            )
            output = spaced("".join(printed(command, checkout) for command in commands))
            assert [line for line in shown.splitlines() if spaced(line) not in output] == []
    if program := "".join(block.text for block in blocks(page) if block.kind == "python"):
        assert printed(["python", "-c", program], checkout)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    text = PAGES[page].read_text(encoding="utf-8")
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
        target = PAGES[page].parent / path if path else PAGES[page]
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = PAGES["README.md"].read_text(encoding="utf-8")
    assert {*re.findall(r"^\| \[.*\]\(docs/(.*)\)", readme, re.MULTILINE), "README.md"} == {*PAGES}
