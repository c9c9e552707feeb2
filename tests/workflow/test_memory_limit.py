"""Past `--memory-limit` rows spill to a private folder, which goes however the run ends."""

import json
import os
import signal
import stat
import subprocess
import tempfile

import polars as pl
import pytest

ROWS = 1_000_000
SPEC = "actual: y | predictions: p | series: s | time: t | season: 7 | metrics: mae"
# Holds the process after the first query that spills, until its input is closed.
HOLD = """
import glob, os, signal, threading
from evalspec.engine.duck import DuckDB
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits "ignore".
fetch = DuckDB.fetch
def held(session, sql):
    rows = fetch(session, sql)
    if DuckDB.fetch is held and glob.glob("*/spill/*.tmp", root_dir=os.environ["TMPDIR"]):
        DuckDB.fetch = fetch
        print("held", flush=True)
        reader = threading.Thread(target=os.read, args=(0, 1), daemon=True)
        reader.start()
        while reader.is_alive():  # A signal that comes just before a long wait would be missed.
            reader.join(0.05)
    return rows
DuckDB.fetch = held
"""
posix = pytest.mark.skipif(os.name != "posix", reason="It needs POSIX signals and permissions")


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Every forecast is 2 too high. The last row's `w` is no weight."""
    path, i = tmp_path_factory.mktemp("large") / "d.parquet", pl.int_range(ROWS)
    y = (i * 7 % 13).cast(pl.Float64)
    pl.select(s=i % 500, t=i // 500, y=y, p=y + 2, w=ROWS - 2 - i).write_parquet(path)
    return path


@pytest.fixture
def temporary(tmp_path):
    (tmp_path / "tmp").mkdir()
    return tmp_path / "tmp"


@pytest.fixture
def spilling(desk, large, temporary):
    """Runs until rows are on disk, sends any signal, and gives the status, output and errors."""

    def run(more="", stop=None):
        spec = desk.write("s.yaml", f"data: {large} | {SPEC} | {more}")
        options = ("--memory-limit", "40MB", "--threads", "1", "--format", "json")
        environment = {**os.environ, "TMPDIR": str(temporary)}
        with desk.start(
            "run", spec, *options, before=HOLD, stdin=subprocess.PIPE, env=environment
        ) as process:
            try:
                assert process.stdout.readline() == "held\n"
                (private,) = temporary.iterdir()
                assert os.name != "posix" or stat.S_IMODE(private.stat().st_mode) == 0o700
                if stop:
                    process.send_signal(stop)
                    process.wait(120)
                shown, errors = process.communicate(timeout=120)
            finally:
                process.kill()
        return process.returncode, shown, errors

    return run


def test_a_run_that_spills_scores_every_row_and_leaves_nothing(spilling, temporary):
    status, shown, errors = spilling()
    assert status == 0, errors
    first = json.loads(shown)["scores"][0]
    assert (first["model"], first["n"], first["value"]) == ("p", ROWS, 2)
    assert list(temporary.iterdir()) == []


def test_a_data_error_after_a_spill_leaves_nothing(spilling, temporary):
    status, shown, errors = spilling("weight: w")
    assert (status, shown) == (3, "") and f"row {ROWS}" in errors
    assert list(temporary.iterdir()) == []


@posix
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=["ctrl-c", "terminate"])
def test_a_signal_after_a_spill_leaves_nothing(desk, spilling, temporary, stop):
    assert spilling(stop=stop) == (130, "", "Stopped.\n")
    assert list(temporary.iterdir()) == []
    assert not (desk.folder / "scorecards").exists()


def test_a_limit_too_small_to_spill_in_says_what_to_raise(desk, large, temporary, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    spec = desk.write("s.yaml", f"data: {large} | {SPEC}")
    assert "Raise --memory-limit" in desk("run", spec, "--memory-limit", "1MB", status=4).stderr
    assert list(temporary.iterdir()) == []


@pytest.mark.parametrize("limit", ["lots", "4", "4 gigs", "-1GB", "0GB", "50%", ""])
def test_a_limit_that_is_no_size_is_a_usage_error(desk, days, limit):
    result = desk("run", days, "--memory-limit", limit, status=2)
    assert "such as 4GB" in result.stderr and result.stdout == ""
    assert not (desk.folder / "scorecards").exists()
